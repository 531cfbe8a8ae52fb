"""Runs JupyterHub until it is stopped."""

import ipaddress
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.hub.installers import install_proxy
from autograder.hub.site import Site
from autograder.hub.system import ENDS_WITH_PARENT, tool_path

_LAST_LINE_OF_START_UP = b"JupyterHub is now running"


@dataclass(frozen=True)
class Address:
    ip: str
    port: int
    certificate: Path | None = None
    key: Path | None = None

    @property
    def url(self) -> str:
        host = f"[{self.ip}]" if ":" in self.ip else self.ip
        return f"{'https' if self.certificate else 'http'}://{host}:{self.port}"

    def check(self) -> None:
        try:
            ip = ipaddress.ip_address(self.ip)
        except ValueError:
            raise CourseError(f"{self.ip} is not an IP address. Give one such as 127.0.0.1.") from None
        if bool(self.certificate) != bool(self.key):
            raise CourseError("Give both --certificate and --key.")
        if not ip.is_loopback and not self.certificate:
            raise CourseError(
                f"On {ip}, passwords would cross the network as plain text. Give --certificate and --key, "
                "or keep the default address behind a web server that has TLS."
            )

    def check_free(self) -> None:
        try:
            family = socket.AF_INET6 if ":" in self.ip else socket.AF_INET
            socket.create_server((self.ip, self.port), family=family).close()
        except OSError as error:
            raise CourseError(f"Cannot listen at {self.url}: {error.strerror}. Try another --port.") from None


def serve(site: Site, address: Address, extra: Path | None, say: Callable[[str], None], welcome: str) -> None:
    """`extra` is the instructor's own JupyterHub configuration. `welcome` is said once the Hub answers."""
    lines = [
        "# Written at each start. Put your own settings in a file for `bvkit hub --config`.",
        "from autograder.hub.own_hub import configure",
        f"configure(c, {str(site.hub_file)!r}, {install_proxy(site, say)!r})",
        f"c.JupyterHub.bind_url = {address.url!r}",
        f"c.JupyterHub.ssl_cert = {str(address.certificate or '')!r}",
        f"c.JupyterHub.ssl_key = {str(address.key or '')!r}",
        extra.read_text() if extra else "",
    ]
    write_whole(site.private / "jupyterhub_config.py", "\n".join(lines))
    command = [*ENDS_WITH_PARENT, sys.executable, "-m", "jupyterhub", "--config=jupyterhub_config.py"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with site.log.open("ab") as log:
        start = log.tell()
        # Servers inherit from this environment, so it holds nothing of the instructor's.
        hub = subprocess.Popen(
            command,
            cwd=site.private,
            env={"PATH": tool_path(), "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while hub.poll() is None and not _is_ready(site, start):
            time.sleep(0.2)
        if hub.poll() is None:
            say(welcome)
        hub.wait()
    except KeyboardInterrupt:
        say("Stopping the Hub.")
        hub.terminate()
        hub.wait()
    else:
        ending = _logged(site, start).decode(errors="replace").splitlines()[-8:]
        raise CourseError("\n".join([f"JupyterHub stopped. {site.log} ends:", *ending]))


def _logged(site: Site, start: int) -> bytes:
    with site.log.open("rb") as log:
        log.seek(start)
        return log.read()


def _is_ready(site: Site, start: int) -> bool:
    formgrader = urlparse(site.formgrader_url())
    with socket.socket() as probe:
        answers = probe.connect_ex((formgrader.hostname, formgrader.port)) == 0
    return answers and _LAST_LINE_OF_START_UP in _logged(site, start)
