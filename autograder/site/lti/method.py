"""Signing in by a launch from the LMS."""

import time
from typing import Literal

from autograder.site.methods import FutureLogin, Method, answered
from autograder.store.course import Course
from autograder.store.lms_team import read_lms_team
from autograder.store.lti import Connection, read_connection
from autograder.store.sign_ins import SignIn, digest

# The LMS says nothing when it takes a role away, so staff and markers must come through it again.
TEAM_SECONDS = 12 * 3600


class ByLms(Method):
    # It does not vouch for anyone in course.toml, so no student's launch can make them one of those.
    name = "lms"

    def __init__(self, course: Course) -> None:
        self._course = course

    @classmethod
    def sign_in(cls, connection: Connection, login: str, is_on_team: bool) -> SignIn:
        until = str(time.time() + TEAM_SECONDS) if is_on_team else ""
        return SignIn(cls.name, login.lower(), (login, _stamp(connection), until))

    def confirm(self, sign_in: SignIn) -> FutureLogin:
        login, stamp, until = sign_in.details
        stands = stamp == _stamp(read_connection(self._course))
        if until:
            stands = stands and time.time() < float(until) and bool(self.own_team_role(login))
        return answered(login if stands else None)

    def own_team_role(self, login: str) -> Literal["staff", "marker"] | None:
        colleague = read_lms_team(self._course).get(login) if " " in login else None
        return colleague.role if colleague else None

    def advice(self) -> str | None:
        if not (connection := read_connection(self._course)) or not _stamp(connection):
            return None
        return f"To sign in, click this site's link in {connection.lms_name} again. Or use a personal link."


def _stamp(connection: Connection | None) -> str:
    """A sign-in stands only while the course that it came from may sign people in."""
    if not (connection and connection.bound and connection.signs_in):
        return ""
    return digest(f"{connection.issuer} {connection.client_id} {connection.bound.context_id}")
