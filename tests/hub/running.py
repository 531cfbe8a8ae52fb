"""Starts and stops a real Hub for the tests."""

import contextlib
import json
import secrets
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from autograder.hub.accounts import account_name, read_passwords
from autograder.hub.site import Site
from autograder.hub.system import run_as
from autograder.store.course import Course

SCRIPTS = Path(sys.executable).parent


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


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
    def site(self):
        return Site(Course(self.root))

    def configure(self, **settings):
        set_hub(self.root, folder=str(self.root.with_name("site")), **settings)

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

    def password(self, login):
        return read_passwords(self.site)[login]

    def account(self, login):
        return account_name(self.site, login)

    def home(self, login):
        return self.site.homes / self.account(login)

    def as_student(self, login, *command):
        """Run a command as the student's own terminal would."""
        variables = (f"BVKIT_LOGIN={login}", f"PATH={self.site.student_env}/bin:/usr/bin:/bin")
        return run_as(self.account(login), "env", *variables, *command, cwd=self.home(login))


CAMPUS_CONFIG = """
c.JupyterHub.bind_url = {url!r}
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.ConfigurableHTTPProxy.command = {proxy!r}
c.Authenticator.allow_all = True
c.Spawner.http_timeout = 180
c.JupyterHub.services = [{{"name": "its-own-service", "api_token": "{token}"}}]
c.Spawner.pre_spawn_hook = lambda spawner: spawner.environment.update(CAMPUS="its-own-hook")
"""


@contextlib.contextmanager
def campus_hub(hub, lines, folder):
    """A stock JupyterHub, with its default authenticator and spawner, and `lines` added."""
    from autograder.hub.installers import install_proxy

    ports = {"hub_port": free_port(), "proxy_port": free_port()}
    own = CAMPUS_CONFIG.format(
        url=hub.url, proxy=install_proxy(hub.site, print), token=secrets.token_hex(), **ports
    )
    (folder / "jupyterhub_config.py").write_text(own + lines)
    log = folder / "campus.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterhub"], cwd=folder, stdout=output, stderr=output
        )
    try:
        wait_for(lambda: process.poll() is not None or "is now running" in log.read_text())
        assert process.poll() is None, log.read_text()
        assert "its-own-service" in log.read_text()
        yield
    finally:
        process.terminate()
        process.wait()
