"""What staff do to the connection with an LMS. Each is in the history."""

import secrets
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from autograder.errors import CourseError
from autograder.gradebook.history import noted
from autograder.lti.team import dismiss_team
from autograder.model.history import Action
from autograder.store.course import Course
from autograder.store.lti import (
    Connection,
    Invitation,
    LmsCourse,
    changing_connection,
    connection_lock,
    read_connection,
    save_connection,
    save_invitation,
)

# The LMS's administrator may take some days to get to it.
INVITED_FOR = timedelta(days=7)
_CONNECTED = "This site is connected to an LMS already. Disconnect that one first."


class Offer(BaseModel):
    """A course in the LMS, whose instructor has launched the site. Only the site's staff can accept it."""

    issuer: str
    client_id: str
    deployment_id: str
    course: LmsCourse
    product: str
    # The instructor's name.
    by: str


def invite(course: Course) -> None:
    """Any earlier registration address stops."""
    if read_connection(course):
        raise CourseError(_CONNECTED)
    invitation = Invitation(
        key=secrets.token_urlsafe(24), ends=datetime.now(UTC) + INVITED_FOR, by=course.actor.by
    )
    with noted(course, "", Action("Made an address for registering with an LMS")):
        save_invitation(course, invitation)


def connect(course: Course, connection: Connection) -> None:
    with connection_lock(course):
        if read_connection(course):
            raise CourseError(_CONNECTED)
        with noted(course, "", Action(f"Registered the site with the LMS {connection.issuer}")):
            save_connection(course, connection)
            save_invitation(course, None)


def accept(course: Course, offer: Offer) -> None:
    with changing_connection(course) as connection:
        if (offer.issuer, offer.client_id) != (connection.issuer, connection.client_id):
            raise CourseError("That course is from an earlier registration. Open the site from it again.")
        if connection.bound and connection.bound.context_id != offer.course.context_id:
            raise CourseError("This site serves another course in the LMS, so nothing was changed.")
        with noted(course, "", Action(f'Connected the LMS course "{offer.course.name}"')):
            connection.deployment_ids = list(dict.fromkeys([*connection.deployment_ids, offer.deployment_id]))
            connection.bound, connection.product = offer.course, offer.product or connection.product
            save_connection(course, connection)


def follow_course(course: Course, connection: Connection, launched: LmsCourse) -> None:
    """Its title may change, and the LMS may begin to offer a service."""
    if connection.bound and _updated(connection.bound, launched) != connection.bound:
        with changing_connection(course) as now:
            if now.bound and now.bound.context_id == launched.context_id:
                now.bound = _updated(now.bound, launched)


def _updated(known: LmsCourse, launched: LmsCourse) -> LmsCourse:
    """An address stays, since Canvas gives them under whichever of its host names a person used."""
    return LmsCourse(
        context_id=known.context_id,
        title=launched.title or known.title,
        memberships_url=known.memberships_url or launched.memberships_url,
        line_items_url=known.line_items_url or launched.line_items_url,
    )


def let_sign_in(course: Course, signs_in: bool) -> None:
    words = "Let the LMS sign people in" if signs_in else "Stopped the LMS from signing people in"
    with noted(course, "", Action(words)), changing_connection(course) as connection:
        connection.signs_in = signs_in


def let_go_of_course(course: Course) -> None:
    """The registration stays, so that another course can be chosen."""
    with noted(course, "", Action("Disconnected the LMS course")), changing_connection(course) as connection:
        connection.bound, connection.deployment_ids = None, []
    dismiss_team(course, connection)


def disconnect(course: Course) -> None:
    if connection := read_connection(course):
        with noted(course, "", Action(f"Removed the registration with the LMS {connection.issuer}")):
            save_connection(course, None)
        dismiss_team(course, connection)
