"""Adds one course to a JupyterHub. `bvkit hub` copies this beside plan.json; it needs no bvkit to run."""

import inspect
import json
from pathlib import Path
from typing import Any

PLAN = json.loads(Path(__file__).with_name("plan.json").read_text())


def add_course(c: Any) -> None:
    """Call this last, since it builds on the services, roles and hook that are already set."""
    c.JupyterHub.services.extend(PLAN["services"])
    c.JupyterHub.load_roles.append(PLAN["role"])
    earlier_hook = c.Spawner.get("pre_spawn_hook")

    async def use_student_environment(spawner: Any) -> None:
        if callable(earlier_hook) and inspect.isawaitable(outcome := earlier_hook(spawner)):
            await outcome
        if member := PLAN["members"].get(spawner.user.name):
            spawner.cmd = PLAN["student_command"]
            spawner.environment = {
                **spawner.environment,
                **PLAN["student_variables"],
                "BVKIT_LOGIN": member["login"],
            }

    c.Spawner.pre_spawn_hook = use_student_environment
