"""The configuration of the JupyterHub that `bvkit hub` runs. A campus's Hub has its own."""

import pwd
import runpy
from collections.abc import Callable
from typing import Any

from jupyterhub.auth import PAMAuthenticator
from jupyterhub.spawner import LocalProcessSpawner, SpawnException
from jupyterhub.utils import random_port
from traitlets import Dict
from traitlets.config import Config

from autograder.hub.system import ENDS_WITH_PARENT


class MemberAuthenticator(PAMAuthenticator):
    """Checks a member's password against their Unix account, whose name is not their login."""

    accounts = Dict(config=True)

    async def authenticate(self, handler: Any, data: dict[str, str]) -> str | None:
        login = self.normalize_username(data["username"].strip())
        if login not in self.accounts:
            return None
        attempt = {"username": self.accounts[login], "password": data["password"]}
        return login if await super().authenticate(handler, attempt) else None

    def system_user_exists(self, user: Any) -> bool:
        # Former members stay in the Hub's database, and are refused above and below.
        return True


class MemberSpawner(LocalProcessSpawner):
    @property
    def account(self) -> pwd.struct_passwd:
        # A login cookie can outlast a place on the roster.
        if self.user.name not in self.authenticator.accounts:
            raise SpawnException("You are not on this course's roster.", reason="roster", status_code=403)
        return pwd.getpwnam(self.authenticator.accounts[self.user.name])

    def make_preexec_fn(self, name: str) -> Callable[[], None]:
        return super().make_preexec_fn(self.account.pw_name)

    def user_env(self, env: dict[str, str]) -> dict[str, str]:
        return {
            **env,
            "USER": self.account.pw_name,
            "HOME": self.account.pw_dir,
            "SHELL": self.account.pw_shell,
        }


def configure(c: Config, hub_file: str, proxy: list[str]) -> None:
    course = runpy.run_path(hub_file)
    plan = course["PLAN"]
    c.JupyterHub.authenticator_class = MemberAuthenticator
    c.MemberAuthenticator.accounts = {login: member["account"] for login, member in plan["members"].items()}
    c.Authenticator.allowed_users = set(plan["members"])
    c.Authenticator.allow_existing_users = False

    c.JupyterHub.spawner_class = MemberSpawner
    c.LocalProcessSpawner.shell_cmd = [*ENDS_WITH_PARENT, "bash", "-c"]
    c.Spawner.disable_user_config = True
    # A whole class may log in at once.
    c.Spawner.http_timeout = 180

    c.ConfigurableHTTPProxy.command = [*ENDS_WITH_PARENT, *proxy]
    c.ConfigurableHTTPProxy.api_url = f"http://127.0.0.1:{random_port()}"
    c.JupyterHub.hub_bind_url = f"http://127.0.0.1:{random_port()}"

    def landing_page(handler: Any) -> str:
        if not handler.current_user:
            return f"{handler.base_url}hub/login"
        is_staff = handler.current_user.name in plan["role"]["users"]
        return handler.base_url + (f"services/{plan['services'][0]['name']}/" if is_staff else "hub/spawn")

    c.JupyterHub.default_url = landing_page
    course["add_course"](c)
