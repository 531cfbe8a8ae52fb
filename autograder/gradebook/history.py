"""Records every change of score and every staff action. Who did it, and why, is the course's `actor`."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from autograder.errors import CourseError
from autograder.gradebook.connection import our_rows, writing
from autograder.gradebook.tables import history
from autograder.model.history import Action, Event
from autograder.store.changes import Change, log_changes
from autograder.store.course import Course
from autograder.store.times import stored_now


def note(
    db: Connection,
    course: Course,
    assignment_id: str,
    actions: Iterable[Action] = (),
    changes: Sequence[Change] = (),
) -> list[str]:
    """Call it in the transaction that makes the change. The assignment may be "". Returns the rows' ids."""
    now, (by, why) = stored_now(), course.actor
    events = [Event(now, a.by or by, assignment_id, a.student, a.what, "" if a.by else why) for a in actions]
    events += (
        Event(now, c.by or by, assignment_id, c.student, c.why, "" if c.by else why, c.exercise, c.old, c.new)
        for c in changes
    )
    # Ids rise within one call, which keeps events of one instant in order.
    call = uuid.uuid4().hex[:24]
    if rows := [{"id": f"{call}{number:08x}", **event._asdict()} for number, event in enumerate(events)]:
        db.execute(insert(history), rows)
    log_changes(course, assignment_id, changes)
    return [str(row["id"]) for row in rows]


@contextlib.contextmanager
def noted(course: Course, assignment_id: str, *actions: Action) -> Iterator[None]:
    """For a change to files. It is recorded first, so not even a crash leaves it unrecorded.

    with noted(course, "02-knn", Action("Withdrew the assignment")):
        shutil.rmtree(folder)
    """
    with writing(course) as db:
        ids = note(db, course, assignment_id, actions)
    try:
        yield
    except Exception:
        with contextlib.suppress(CourseError), writing(course) as db:
            db.execute(delete(history).where(history.c.id.in_(ids)))
        raise


class Filter(NamedTuple):
    """A field that is "" matches all. A student's history includes what was done to the whole class."""

    assignment: str = ""
    student: str = ""
    by: str = ""
    # "scores" or "actions".
    kind: str = ""


def read_history(db: Connection, wanted: Filter, part: range | None = None) -> list[Event]:
    """The newest first."""
    query = select(*(history.c[name] for name in Event._fields)).where(*_conditions(wanted))
    query = query.order_by(history.c.at.desc(), history.c.id.desc())
    rows = our_rows(db, history, query if part is None else query.slice(part.start, part.stop))
    return list(map(Event._make, rows))


def count_history(db: Connection, wanted: Filter) -> int:
    query = select(func.count()).select_from(history).where(*_conditions(wanted))
    return sum(count for (count,) in our_rows(db, history, query))


def touched_since(db: Connection, since: datetime) -> dict[tuple[str, str], datetime]:
    """Each assignment and student that an event after this time was about, with the last such time."""
    about = history.c.assignment, history.c.student
    # Grouping in SQL would make SQLite walk another index than that of the times.
    query = select(*about, history.c.at).where(history.c.at > since).order_by(history.c.at)
    return {(row.assignment, row.student): row.at for row in our_rows(db, history, query)}


def _conditions(wanted: Filter) -> Iterator[ColumnElement[bool]]:
    if wanted.assignment:
        # What was done to a student on every assignment bears on this one.
        yield history.c.assignment.in_([wanted.assignment, ""] if wanted.student else [wanted.assignment])
    if wanted.student:
        yield history.c.student.in_([wanted.student, ""])
    if wanted.by:
        yield func.lower(history.c.by) == wanted.by.lower()
    if wanted.kind:
        yield history.c.question != "" if wanted.kind == "scores" else history.c.question == ""
