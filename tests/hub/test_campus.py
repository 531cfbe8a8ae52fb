"""What is printed for a campus's Hub, as JupyterHub itself loads it."""

import asyncio
import re

import pytest
from jupyterhub import orm
from jupyterhub.app import JupyterHub
from jupyterhub.spawner import Spawner
from traitlets.config import Config

from autograder.hub.campus import instructions

FIRST, SECOND = "https://first.example.edu", "https://second.example.edu"


@pytest.mark.parametrize(
    "their_own",
    [
        "c.JupyterHub.extra_user_scopes = {'shares!user'}",
        "c.JupyterHub.extra_user_scopes = ['shares!user']",
        "c.JupyterHub.extra_user_scopes.add('shares!user')",
        "c.JupyterHub.load_roles = [{'name': 'user', 'scopes': ['self', 'shares!user']}]",
        "c.JupyterHub.load_roles.append({'name': 'user', 'scopes': ['self', 'shares!user']})",
    ],
)
def test_two_courses_join_and_the_hub_keeps_its_own_settings(course, their_own):
    printed = re.search(r"(?s)^1\..*?\n(.*)\n2\. Install", instructions(course, FIRST, None))[1]
    name = re.search(r"'name': '(bvkit-.*?)'", printed)[1]
    second = printed.replace(name, "bvkit-second").replace(FIRST, SECOND)
    spawner = "c.Spawner.environment.update({'OWN': 'kept'}); c.Spawner.server_token_scopes = ['read:hub']"
    exec("\n".join([their_own, spawner, printed, second]), {"c": (config := Config())})

    hub = JupyterHub(config=config, db_url="sqlite://")
    hub.init_db()
    asyncio.run(hub.init_role_creation())
    both = {f"access:services!service={each}" for each in (name, "bvkit-second")}
    assert set(orm.Role.find(hub.db, "user").scopes) == {"self", "shares!user", *both}
    assert set(orm.Role.find(hub.db, "server").scopes) > {"users:activity!user", *both}
    hub.db.close()
    assert [service["name"] for service in hub.services] == [name, "bvkit-second"]
    spawner = Spawner(config=config)
    assert set(spawner.server_token_scopes) == {"read:hub", *both}
    assert spawner.environment == {"OWN": "kept", "BVKIT_SITE": FIRST, "BVKIT_SITE_BVKIT_SECOND": SECOND}
