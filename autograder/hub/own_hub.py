"""The configuration of the JupyterHub that `bvkit hub` runs. A campus's Hub has its own."""

from pathlib import Path
from typing import Any

from jupyterhub.utils import random_port
from traitlets.config import Config

from autograder.hub.accounts import site_account
from autograder.hub.authenticator import MemberAuthenticator
from autograder.hub.folder import SERVICE, HubFolder
from autograder.hub.gate import GatedProxy
from autograder.hub.joining import add_bvkit_course
from autograder.hub.members import TRIAL
from autograder.hub.spawner import MemberSpawner
from autograder.hub.system import ENDS_WITH_PARENT, TEMPLATES, variables_for
from autograder.store.course import Course


def configure(c: Config, course: str, url: str, proxy: str, site_port: int, is_trial: bool) -> None:
    hub = HubFolder(Course(Path(course)))
    c.JupyterHub.public_url = url
    c.JupyterHub.authenticator_class = MemberAuthenticator
    c.MemberAuthenticator.update(logins_file=hub.logins, passwords_file=hub.passwords)
    # The authenticator itself admits only members.
    c.Authenticator.update(allow_all=True, auth_refresh_age=30)
    c.JupyterHub.template_paths = [str(TEMPLATES)]

    c.JupyterHub.proxy_class = GatedProxy
    c.ConfigurableHTTPProxy.command = [*ENDS_WITH_PARENT, "node", proxy]
    c.ConfigurableHTTPProxy.api_url = f"http://127.0.0.1:{random_port()}"
    c.JupyterHub.hub_bind_url = f"http://127.0.0.1:{random_port()}"

    _add_servers(c, hub)
    _add_site(c, hub, site_port, is_trial)


def _add_servers(c: Config, hub: HubFolder) -> None:
    settings = hub.course.settings.hub
    c.JupyterHub.spawner_class = MemberSpawner
    c.MemberSpawner.update(course=hub.course.root, student_env=hub.student_env, staff_env=hub.staff_env)
    c.MemberSpawner.update(memory_mb=settings.memory_mb, processes=settings.processes)
    c.MemberSpawner.update(disk_mb=settings.disk_mb, hub_root=hub.root)
    c.LocalProcessSpawner.shell_cmd = [*ENDS_WITH_PARENT, "bash", "-c"]
    c.Spawner.disable_user_config = True
    # A whole class may sign in at once.
    c.Spawner.start_timeout = c.Spawner.http_timeout = 180
    # The port of a server that has died is free for any account to take, so its route must go soon.
    c.Spawner.poll_interval = 1
    # Opening an assignment starts the server with no second click.
    c.JupyterHub.implicit_spawn_seconds = 0.1


def _add_site(c: Config, hub: HubFolder, port: int, is_trial: bool) -> None:
    variables = {**variables_for(hub.staff_env), "BVKIT_HUB_GUARDED": "1"}
    if is_trial:
        variables["BVKIT_TRIAL_STAFF"] = TRIAL.staff[0]
    site: dict[str, Any] = {
        "name": SERVICE,
        "command": [*ENDS_WITH_PARENT, f"{hub.staff_env}/bin/bvkit", "serve"],
        "url": f"http://127.0.0.1:{port}",
        "user": site_account(hub),
        "cwd": str(hub.course.root),
        "environment": variables,
        "oauth_redirect_uri": f"{c.JupyterHub.public_url}/services/{SERVICE}/oauth_callback",
        "oauth_no_confirm": True,
        # JupyterHub gives up altogether if a busy machine takes longer than this to start it.
        "timeout": 180,
    }
    # As a role, which a file for --config cannot take away by setting extra_user_scopes.
    c.JupyterHub.load_roles = [{"name": "user", "scopes": ["self"]}]
    add_bvkit_course(c, site, f"{site['url']}/services/{SERVICE}/")
    c.JupyterHub.default_url = f"/services/{SERVICE}/"
