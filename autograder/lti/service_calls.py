"""Calls the LMS's roster and grade services.

The library gets the tokens. Its own calls would take a broken page for the last, miss a legal form of the
link to the next, and follow that link anywhere.
"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from autograder.errors import CourseError
from autograder.store.course import Course
from autograder.store.lti import Connection, read_connection

if TYPE_CHECKING:
    from requests import Response

MOST_PAGES = 1000
_LONGEST_QUOTE = 160


class Bound(NamedTuple):
    """The LMS course that this one is connected to."""

    connection: Connection
    context_id: str
    # The addresses of its lists of people and of columns. Either may be "".
    members: str
    among: str

    @property
    def issuer(self) -> str:
        return self.connection.issuer

    @property
    def key(self) -> str:
        return f"{self.issuer} {self.context_id}"


def bound_course(course: Course) -> Bound | None:
    connection = read_connection(course)
    if not (connection and (bound := connection.bound)):
        return None
    return Bound(connection, bound.context_id, bound.memberships_url, bound.line_items_url)


class ServiceFailure(CourseError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """The LMS is working, and did not do this one thing."""
        return 400 <= self.status < 500 and self.status not in (401, 408, 429)


class Services:
    """For one thread. Whatever goes wrong is a `ServiceFailure`."""

    def __init__(self, course: Course, bound: Bound) -> None:
        # A class with no LMS should not wait for these to load.
        from autograder.lti.platform import LimitedSession, service_connector

        self.bound, self._session = bound, LimitedSession()
        self._connect = lambda: service_connector(course)
        self._connector = self._connect()

    def close(self) -> None:
        self._session.close()

    def pages(self, scope: str, url: str, kind: str) -> Iterator[Any]:
        """The body of each. `kind` is its media type."""
        first, seen = url, set[str]()
        while url:
            if url in seen or len(seen) == MOST_PAGES:
                raise ServiceFailure(f"The LMS's pages go round in a circle, or are over {MOST_PAGES:,}.")
            seen.add(url)
            reply = self._call("GET", scope, url, first, headers={"Accept": kind})
            yield _body(reply)
            url = urljoin(url, following["url"]) if (following := reply.links.get("next")) else ""

    def post(self, scope: str, url: str, kind: str, body: dict[str, Any]) -> Any:
        """To the list of columns, or to one of them. Returns the reply's body, if it has one."""
        headers = {"Content-Type": kind, "Accept": f"{kind}, application/json"}
        reply = self._call("POST", scope, url, self.bound.among, headers=headers, data=json.dumps(body))
        return _body(reply) if reply.content.strip() else None

    def _call(self, method: str, scope: str, url: str, beside: str, **options: Any) -> "Response":
        from requests import RequestException

        if _origin(url) != _origin(beside):
            raise ServiceFailure(
                "The LMS gave an address on another host, which is not trusted with a token."
            )
        try:
            options["headers"]["Authorization"] = f"Bearer {self._token(scope)}"
            reply = self._session.request(method, url, allow_redirects=False, **options)
        except RequestException as error:
            # Its text may hold an address with a secret in it.
            raise ServiceFailure(f"The LMS could not be reached ({type(error).__name__}).") from None
        if reply.status_code == 401:
            self._connector = self._connect()
        if not 200 <= reply.status_code < 300:
            raise ServiceFailure(f"The LMS answered {_in_words(reply)}", reply.status_code)
        return reply

    def _token(self, scope: str) -> str:
        from pylti1p3.exception import LtiServiceException

        try:
            return self._connector.get_access_token([scope])
        except LtiServiceException as error:
            said = _in_words(error.response)
        except (KeyError, TypeError, ValueError):
            said = "with no token."
        raise ServiceFailure(
            f'Asked for the right "{scope.rpartition("/")[2]}", the LMS answered {said} '
            "Its administrator can check that the tool is switched on, and has that right."
        )


def _origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    return parts.scheme, parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")


def _body(reply: "Response") -> Any:
    try:
        return reply.json()
    except ValueError:
        raise ServiceFailure("The LMS's reply was cut short, or is not JSON.") from None


def _in_words(reply: "Response") -> str:
    """Canvas gives its reason in the body, and Moodle in the status line."""
    try:
        said = reply.json()
    except ValueError:
        said = None
    while said and isinstance(said, dict | list):
        keys = "errors", "message", "error_description", "reason", "error"
        said = said[0] if isinstance(said, list) else next(filter(None, map(said.get, keys)), None)
    reason = "".join(filter(str.isprintable, str(said or reply.reason or "")))[:_LONGEST_QUOTE].rstrip(". ")
    return f"{reply.status_code}: {reason}." if reason else f"{reply.status_code}."
