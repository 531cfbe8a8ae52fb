"""Talks to the LMS, through pylti1p3. Importing this is slow, so do that where it is needed."""

import io
import time
from typing import Any
from urllib.parse import urlsplit

import requests
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from autograder.errors import CourseError
from autograder.model.urls import is_loopback
from autograder.store.course import Course
from autograder.store.lti import Connection, key_pair, read_connection

SECONDS_TO_CONNECT, SECONDS_TO_REPLY = 5, 30
LARGEST_REPLY = 16 * 2**20


def is_safe_address(url: str) -> bool:
    """Plain HTTP is only for this machine."""
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.port != 0 and "@" not in parts.netloc and "\\" not in url else None
    except ValueError:
        return False
    return bool(host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host))))


class LimitedSession(requests.Session):
    """The library sets no limits of its own. Going past one raises a `requests.RequestException`."""

    def __init__(self, seconds: float = SECONDS_TO_REPLY) -> None:
        super().__init__()
        self.max_redirects = 3
        # Canvas refuses a request that names no program.
        self.headers["User-Agent"] = "bvkit"
        for scheme in ("https://", "http://"):
            self.mount(scheme, _LimitedAdapter(seconds))


class _LimitedAdapter(HTTPAdapter):
    """Every request passes through here, each redirect too."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds = seconds

    def send(self, request: requests.PreparedRequest, *given: Any, **options: Any) -> requests.Response:
        if not is_safe_address(request.url or ""):
            raise requests.exceptions.InvalidURL("The LMS gave an address that does not start with https://.")
        deadline, content = time.monotonic() + self._seconds, bytearray()
        options["timeout"] = SECONDS_TO_CONNECT, self._seconds
        with super().send(request, *given, **options) as response:
            try:
                # Unlike `iter_content`, this returns as soon as anything arrives, so a trickle is noticed.
                while piece := response.raw.read1(2**16, decode_content=True):
                    content += piece
                    if len(content) > LARGEST_REPLY:
                        raise requests.RequestException(f"The LMS's reply is over {LARGEST_REPLY >> 20} MB.")
                    if time.monotonic() > deadline:
                        raise requests.Timeout(f"The LMS took over {self._seconds:g} seconds to reply.")
            except HTTPError as error:
                raise requests.ConnectionError(error) from error
            response.raw = io.BytesIO(content)
            _ = response.content
        return response


class Connector(ServiceConnector):
    """Keeps its access tokens until they are about to expire. Make a new one to forget them."""

    def __init__(self, registration: Registration) -> None:
        super().__init__(registration, LimitedSession())
        self._tokens: dict[str, tuple[str, float]] = {}

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, expires = self._tokens.get(scope_key, ("", 0.0))
        return token if time.monotonic() < expires else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._tokens[scope_key] = access_token, time.monotonic() + float(expires_in or 300) - 30


def registration_of(course: Course, connection: Connection) -> Registration:
    keys = key_pair(course)
    return (
        Registration()
        .set_issuer(connection.issuer)
        .set_client_id(connection.client_id)
        .set_auth_login_url(connection.login_url)
        .set_auth_token_url(connection.token_url)
        .set_auth_audience(connection.token_audience)
        .set_key_set_url(connection.key_set_url)
        .set_tool_private_key(keys.private)
        .set_tool_public_key(keys.public)
    )


def public_keys(course: Course) -> dict[str, object]:
    """The key set that the LMS checks the site's messages against."""
    return {"keys": [Registration.get_jwk(key_pair(course).public)]}


def service_connector(course: Course) -> Connector:
    """For the library's roster and grade services."""
    if (connection := read_connection(course)) is None:
        raise CourseError("This course is not connected to an LMS.")
    return Connector(registration_of(course, connection))
