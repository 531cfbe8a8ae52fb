"""What a JupyterHub must know about the course, as plain data for templates/course_hub.py."""

import json
from collections.abc import Mapping
from pathlib import Path

from jupyterhub.utils import random_port

from autograder.files import write_whole
from autograder.hub.accounts import grader_account
from autograder.hub.environments import TEMPLATES
from autograder.hub.members import Members
from autograder.hub.site import Site
from autograder.hub.system import ENDS_WITH_PARENT, SYSTEM_PATH


def write_plan(site: Site, members: Members, accounts: Mapping[str, str]) -> None:
    scripts = site.staff_env / "bin"
    as_grader = {"user": grader_account(site), "cwd": str(site.course.root)}
    formgrader = {
        **as_grader,
        "name": site.service,
        "command": [*ENDS_WITH_PARENT, f"{scripts}/jupyterhub-singleuser"],
        "url": f"http://127.0.0.1:{random_port()}",
        "oauth_no_confirm": True,
        # JupyterHub gives up altogether if a busy machine takes longer than this to start it.
        "timeout": 180,
        "environment": {**_variables(site.staff_env), "JUPYTERHUB_DEFAULT_URL": "/lab?formgrader=true"},
    }
    watcher = {
        **as_grader,
        "name": f"{site.service}-watcher",
        # With -P, the course's own autograder/ folder is not taken for the package.
        "command": [*ENDS_WITH_PARENT, f"{scripts}/python", "-P", "-m", "autograder.hub.watcher"],
        "environment": _variables(site.staff_env),
        "display": False,
    }
    scopes = ("access:services", "list:services", "read:services")
    plan = {
        "services": [formgrader, watcher],
        "role": {
            "name": f"staff-of-{site.service}",
            "scopes": [f"{scope}!service={site.service}" for scope in scopes],
            "users": [login.lower() for login in members.staff if login in accounts],
        },
        "members": {login.lower(): {"login": login, "account": name} for login, name in accounts.items()},
        "student_command": [str(site.student_env / "bin/jupyterhub-singleuser")],
        "student_variables": _variables(site.student_env),
    }
    write_whole(site.plan, json.dumps(plan, indent=2))
    write_whole(site.hub_file, (TEMPLATES / site.hub_file.name).read_bytes())


def _variables(env: Path) -> dict[str, str]:
    # A class shares the machine's cores, and small problems run faster on one thread.
    return {"PATH": f"{env}/bin:{SYSTEM_PATH}", "LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}
