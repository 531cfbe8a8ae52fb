"""What the site knows of the LMS that it is connected to, and the key that it signs its own messages with."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.store.course import Course
from autograder.store.links import private_folder
from autograder.store.places import SITE

_INVITATION = "lti-invitation.json"


class LmsCourse(BaseModel):
    """One course in the LMS, which LTI calls a context. An address is "" if the LMS does not offer it."""

    context_id: str
    title: str = ""
    memberships_url: str = ""
    line_items_url: str = ""

    @property
    def name(self) -> str:
        return self.title or self.context_id


class Connection(BaseModel):
    issuer: str
    client_id: str
    login_url: str
    token_url: str
    key_set_url: str
    # Whom a request for a token is addressed to, where that is not `token_url`.
    token_audience: str = ""
    # As the LMS names itself, such as "canvas" or "moodle". It may be "".
    product: str = ""
    # The installations in the LMS that staff have accepted.
    deployment_ids: list[str] = []
    # The one course that may launch. None until staff have chosen it.
    bound: LmsCourse | None = None
    # False where people sign in some other way, and the LMS is only for links, the roster and grades.
    signs_in: bool = True

    @property
    def lms_name(self) -> str:
        """For use within a sentence."""
        return {"canvas": "Canvas", "moodle": "Moodle"}.get(self.product.lower(), "your LMS")


class Invitation(BaseModel):
    """Lets whoever has its key register the site with an LMS, once."""

    key: str
    ends: datetime
    # The member of staff who made it.
    by: str


class KeyPair(NamedTuple):
    """Both in PEM."""

    private: str
    public: str


def read_connection(course: Course) -> Connection | None:
    try:
        return Connection.model_validate_json(_path(course).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise CourseError(
            f"{_path(course)} is damaged. Put back a copy, or delete it and connect the LMS again."
        ) from None


def save_connection(course: Course, connection: Connection | None) -> None:
    """None disconnects. To change a part, use `changing_connection`."""
    with connection_lock(course):
        if connection is None:
            _path(course).unlink(missing_ok=True)
        else:
            write_whole(_path(course), connection.model_dump_json(indent=1), durable=True)


@contextlib.contextmanager
def changing_connection(course: Course) -> Iterator[Connection]:
    """Change it in place. It is saved at the end, if it differs."""
    with connection_lock(course):
        if (before := read_connection(course)) is None:
            raise CourseError("This course is not connected to an LMS.")
        yield (connection := before.model_copy(deep=True))
        if connection != before:
            save_connection(course, connection)


def read_invitation(course: Course) -> Invitation | None:
    """None, too, if it has expired."""
    try:
        invitation = Invitation.model_validate_json((SITE.at(course) / _INVITATION).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return invitation if datetime.now(UTC) < invitation.ends else None


def save_invitation(course: Course, invitation: Invitation | None) -> None:
    path = private_folder(course) / _INVITATION
    if invitation is None:
        path.unlink(missing_ok=True)
    else:
        write_whole(path, invitation.model_dump_json())


def key_pair(course: Course) -> KeyPair:
    """Made at first need. It outlasts a connection, since the LMS may have been given a copy."""
    path = private_folder(course) / "lti-key.pem"
    if not path.exists():
        from pylti1p3.dynamic_registration import generate_key_pair

        with connection_lock(course):
            if not path.exists():
                write_whole(path, "".join(generate_key_pair(2048)), durable=True)
    private, start, public = path.read_text().partition("-----BEGIN PUBLIC KEY-----")
    return KeyPair(private, start + public)


def _path(course: Course) -> Path:
    return SITE.at(course) / "lti.json"


def connection_lock(course: Course) -> FileLock:
    """A thread may take it again."""
    return FileLock(private_folder(course) / "lti.lock", is_singleton=True)
