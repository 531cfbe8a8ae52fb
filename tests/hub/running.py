"""Starts and stops a real Hub for the tests."""

import contextlib
import json
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
from visitors import free_port

from autograder.hub.accounts import account_name
from autograder.hub.folder import HubFolder
from autograder.hub.installers import PROXY, install_proxy
from autograder.hub.passwords import first_passwords
from autograder.hub.system import run_as
from autograder.store.course import Course

SCRIPTS = Path(sys.executable).parent


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return found


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def set_hub(root, **settings):
    """Replace the [hub] table, which is the last in a new course.toml."""
    path = root / "course.toml"
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    draft = path.with_suffix(".new")
    draft.write_text("\n".join([path.read_text().partition("\n[hub]")[0], "[hub]", *lines, ""]))
    draft.replace(path)


class Hub:
    def __init__(self, root):
        self.root, self.port, self.process = root, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def folder(self):
        return HubFolder(Course(self.root))

    def configure(self, **settings):
        set_hub(self.root, folder=str(self.root.with_name("hub")), **settings)

    def bvkit(self, *args, command="bvkit"):
        return subprocess.run([SCRIPTS / command, *args], cwd=self.root, capture_output=True, text=True)

    def start(self, *options):
        command = [SCRIPTS / "bvkit", "hub", "--port", str(self.port), *options]
        self.process = subprocess.Popen(command, cwd=self.root, stdout=subprocess.PIPE, text=True)
        said = ""
        for line in self.process.stdout:
            said += line
            if "The Hub is ready" in line:
                return said
        raise AssertionError(f"The Hub did not start: {said}")

    def stop(self, how=signal.SIGINT):
        if self.process:
            self.process.send_signal(how)
            self.process.communicate(timeout=300)
        self.process = None

    def first_password(self, login):
        return first_passwords(self.folder.passwords).get(self.account(login))

    def account(self, login):
        return account_name(self.folder, login)

    def home(self, login):
        return self.folder.homes / self.account(login)

    def run_as(self, login, *command):
        return run_as(self.account(login), *command, cwd=self.home(login))


# It signs in anyone, and runs every server as one account that cannot enter the course.
CAMPUS_CONFIG = """
from jupyterhub.spawner import SimpleLocalProcessSpawner, set_user_setuid

class Spawner(SimpleLocalProcessSpawner):
    def make_preexec_fn(self, name):
        return set_user_setuid({account!r})

    def user_env(self, env):
        return {{**env, "HOME": {home!r}, "PATH": "{env}/bin:/usr/bin:/bin"}}

c.JupyterHub.spawner_class = Spawner
c.JupyterHub.authenticator_class = "dummy"
c.JupyterHub.bind_url = {url!r}
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.ConfigurableHTTPProxy.command = [{proxy!r}]
c.Authenticator.allow_all = True
c.Spawner.cmd = ["{env}/bin/jupyterhub-singleuser"]
c.Spawner.http_timeout = 180
c.Spawner.environment = {{"CAMPUS": "its-own-variable"}}
c.JupyterHub.services = [{{"name": "its-own-service", "api_token": "{token}"}}]
"""


def campus_config(hub, login):
    """A stock JupyterHub. It borrows the proxy, an environment and the account of `login` from ours."""
    return CAMPUS_CONFIG.format(
        url=hub.url,
        proxy=str(install_proxy(hub.folder, print) / "node_modules/.bin" / PROXY),
        env=hub.folder.student_env,
        account=hub.account(login),
        home=str(hub.home(login)),
        token=secrets.token_hex(),
        hub_port=free_port(),
        proxy_port=free_port(),
    )


@contextlib.contextmanager
def running(command, folder, log, ready, **options):
    """Until the block ends. `ready` is what it says once it has started."""
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **options)
    try:
        wait_for(lambda: process.poll() is not None or ready in log.read_text())
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.terminate()
        process.wait()
