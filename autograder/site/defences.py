"""What every request must pass, and every response carries, whoever is asking."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response, abort, current_app, request

from autograder.model.urls import is_loopback
from autograder.site.access import View, is_api
from autograder.site.state import site

# Where the server leaves the OSError that kept it from storing a request's body.
DISK_FAULT = "bvkit.disk_fault"
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# For whatever holds students' text: it runs nothing, loads nothing, and belongs to no origin.
UNTRUSTED_POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox allow-downloads; default-src 'none'; "
    "img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_HEADERS = {
    "Content-Security-Policy": PAGE_POLICY,
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def from_other_sites(view: View) -> View:
    """For a view that another site's form is meant to reach. It must itself prove who sent the form."""
    vars(view)["from_other_sites"] = True
    return view


def over_tls(app: WSGIApplication) -> WSGIApplication:
    """The web server in front speaks plain HTTP to the site, which would otherwise redirect to http://."""

    def told_the_scheme(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["wsgi.url_scheme"] = "https"
        return app(environ, start_response)

    return told_the_scheme


def check_route() -> None:
    """Refuse what came unencrypted, under another name, or from another site's page."""
    address = site.address
    scheme = request.headers.get("X-Forwarded-Proto", "").partition(",")[0].strip()
    is_local = not scheme and is_loopback(request.remote_addr or "")
    if address.is_https and scheme != "https" and not is_local:
        abort(403, f"Use {address.url}. The web server in front must set X-Forwarded-Proto.")
    if is_api():
        return
    asked = urlsplit(f"//{request.host}").hostname
    if asked != address.hostname and not {asked, address.hostname} <= {"localhost", "127.0.0.1"}:
        abort(421, f"This site is at {address.url}. A web server in front must pass on the Host header.")
    # A student's server on the same Hub counts as the same site, so SameSite cookies would not stop it.
    is_from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
    if request.method not in ("GET", "HEAD") and is_from_elsewhere and not _takes_other_sites():
        abort(403, "Another site's page sent this. Nothing was changed.")


def check_form() -> None:
    """Refuse what did not arrive whole, or came from no page of this sign-in."""
    if fault := request.environ.get(DISK_FAULT):
        raise fault
    if not (is_api() or _takes_other_sites()):
        current_app.extensions["csrf"].protect()


def add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def untrusted(content: bytes | str | Iterable[bytes], mimetype: str = "text/html") -> Response:
    """A page or picture that a student had a hand in."""
    # A browser will not open a sandboxed page that has an opener policy.
    headers = {"Content-Security-Policy": UNTRUSTED_POLICY, "Cross-Origin-Opener-Policy": "unsafe-none"}
    return Response(content, mimetype=mimetype, headers=headers)


def for_any_frame(page: str, status: int = 200) -> Response:
    """A page that an LMS shows in its own frame or window. It must show and use nobody's sign-in."""
    headers = {
        # Canvas's pages are on a host that it never names to the site.
        "Content-Security-Policy": PAGE_POLICY.replace("frame-ancestors 'none'", "frame-ancestors *"),
        "Cross-Origin-Opener-Policy": "unsafe-none",
        "Cross-Origin-Resource-Policy": "cross-origin",
    }
    return Response(page, status, headers)


def _takes_other_sites() -> bool:
    return getattr(current_app.view_functions.get(request.endpoint or ""), "from_other_sites", False)
