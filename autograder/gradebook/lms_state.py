"""How following an LMS's roster, and sending it grades, are going."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection

from autograder.gradebook.quizzes import read_models, save_models
from autograder.gradebook.tables import lms_state


class RosterState(BaseModel):
    # When it was last read whole, in UTC without a zone, and how many learners it had.
    read_at: datetime | None = None
    learners: int = 0
    # Why the last attempt failed, if it did.
    failure: str = ""


class _Sending(BaseModel):
    home: str = ""


def read_roster_state(db: Connection, lms_course: str) -> RosterState:
    name = f"roster of {lms_course}"
    return read_models(db, lms_state, RosterState, "name", [name]).get(name, RosterState())


def save_roster_state(db: Connection, lms_course: str, state: RosterState) -> None:
    save_models(db, lms_state, "name", {f"roster of {lms_course}": state})


def read_home(db: Connection) -> str:
    """Which copy of the course may send this gradebook's grades. See lti/sending_home.py."""
    return read_models(db, lms_state, _Sending, "name", ["sending"]).get("sending", _Sending()).home


def save_home(db: Connection, home: str) -> None:
    save_models(db, lms_state, "name", {"sending": _Sending(home=home)})
