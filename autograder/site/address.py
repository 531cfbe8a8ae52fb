"""Where browsers reach the site, and whether that place is safe from what students can serve."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from autograder.errors import CourseError
from autograder.model.urls import is_loopback, read_url

DEFAULT_PORT = 8080


@dataclass(frozen=True)
class Address:
    # What people type. It ends with a slash.
    url: str
    listen_host: str = "127.0.0.1"
    listen_port: int = DEFAULT_PORT
    # The origin of the JupyterHub that signs people in, or "".
    hub: str = ""
    # False where students' servers share the Hub's origin. A student's page can then take over the Hub
    # account of whoever opens it, so that account must not carry the rights of staff.
    hub_vouches_for_staff: bool = False
    # `bvkit hub` keeps the port for the site's account, so that nobody takes it while the site is down.
    is_port_reserved: bool = False

    @property
    def hostname(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def prefix(self) -> str:
        return urlsplit(self.url).path.rstrip("/")

    @property
    def is_https(self) -> bool:
        return self.url.startswith("https:")

    @property
    def has_own_host(self) -> bool:
        return self.hostname != urlsplit(self.hub).hostname

    def link(self, token: str) -> str:
        return f"{self.url}link/{token}"


def find_address(environ: Mapping[str, str], url: str | None, host: str | None, port: int | None) -> Address:
    """From the command's options, and the variables that JupyterHub gives a service."""
    name = environ.get("JUPYTERHUB_SERVICE_NAME")
    service = urlsplit(environ.get("JUPYTERHUB_SERVICE_URL", "") if name else "")
    host, port = host or service.hostname or "127.0.0.1", port or service.port or DEFAULT_PORT
    if name:
        address = _on_hub(environ, name, url, host, port)
    else:
        address = Address(_with_slash(url or f"http://127.0.0.1:{port}"), host, port)
    plain = [urlsplit(each).hostname or "" for each in (address.url, address.hub) if each.startswith("http:")]
    # A container must listen on its own network. deploy/bvkit sets this, and publishes the port on loopback.
    stays_here = is_loopback(host) or environ.get("BVKIT_PUBLISHED_ON_LOOPBACK") == "1"
    if not all(map(is_loopback, plain)) or not (address.is_https or stays_here):
        raise CourseError(
            "Plain HTTP would show sign-ins and marks to the network, so it is only for this machine. Put a "
            "web server with TLS in front, and give its address with --url https://NAME. See docs/serving.md."
        )
    return address


def _on_hub(environ: Mapping[str, str], name: str, url: str | None, host: str, port: int) -> Address:
    from jupyterhub.utils import subdomain_hook_idna, subdomain_hook_legacy

    with_domains = environ.get("JUPYTERHUB_HOST", "")
    hub = urlsplit(with_domains or environ.get("JUPYTERHUB_PUBLIC_HUB_URL", ""))
    own = urlsplit(url := url or environ.get("JUPYTERHUB_PUBLIC_URL", ""))
    origin = f"{hub.scheme}://{hub.netloc}"
    # `bvkit hub` says so of its own Hub, whose proxy shows a student's server to that student alone.
    if hub.hostname and environ.get("BVKIT_HUB_GUARDED") == "1":
        return Address(
            _with_slash(url), host, port, origin, hub_vouches_for_staff=True, is_port_reserved=True
        )
    # Cookies ignore the port, so another port on the Hub's name is no separation.
    if not hub.hostname or own.hostname in (None, hub.hostname):
        raise CourseError(
            "On this Hub the site would share its address with students' servers, and a student's page could "
            "act as whoever opened it. Either set c.JupyterHub.subdomain_host, or give the site a host "
            "name of its own with `bvkit hub --hub-url ADDRESS --url ADDRESS`. See docs/hub.md."
        )
    # The Hub gives a service one of these names only when every student's server has its own too.
    names = [hook(name, hub.hostname, "service") for hook in (subdomain_hook_idna, subdomain_hook_legacy)]
    is_apart = bool(with_domains) and own.hostname in names
    return Address(_with_slash(url), host, port, origin, is_apart)


def _with_slash(url: str) -> str:
    return read_url(url).geturl().rstrip("/") + "/"
