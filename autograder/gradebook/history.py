"""Records every change of score and every staff action. Who did it, and why, is the course's `actor`."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, func, insert, select

from autograder.errors import CourseError
from autograder.gradebook.connection import our_rows, writing
from autograder.gradebook.tables import history
from autograder.model.history import Action, Event
from autograder.store.changes import Change, log_changes
from autograder.store.course import Course


def note(
    db: Connection,
    course: Course,
    assignment_id: str,
    actions: Iterable[Action] = (),
    changes: Sequence[Change] = (),
) -> list[str]:
    """Call it in the transaction that does the deed. The assignment may be "". Returns the rows' ids."""
    now, (by, why) = datetime.now(UTC).replace(tzinfo=None), course.actor
    events = [Event(now, by, assignment_id, action.student, action.what, why) for action in actions]
    events += (
        Event(now, by, assignment_id, c.student, c.why, why, c.exercise, c.old, c.new) for c in changes
    )
    # Ids rise within one call, which keeps events of one instant in order.
    call = uuid.uuid4().hex[:24]
    if rows := [{"id": f"{call}{number:08x}", **event._asdict()} for number, event in enumerate(events)]:
        db.execute(insert(history), rows)
    log_changes(course, assignment_id, changes)
    return [str(row["id"]) for row in rows]


@contextlib.contextmanager
def noted(course: Course, assignment_id: str, *actions: Action) -> Iterator[None]:
    """For a deed that is done to files. It is recorded first, so not even a crash leaves it unrecorded.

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


def read_history(
    db: Connection, assignment_id: str = "", student: str = "", skip: int = 0, most: int | None = None
) -> tuple[list[Event], int]:
    """The newest first, and how many there are in all. A student's has what was done to the whole class."""
    wanted = []
    if assignment_id:
        wanted.append(history.c.assignment.in_([assignment_id, ""] if student else [assignment_id]))
    if student:
        wanted.append(history.c.student.in_([student, ""]))
    query = select(*(history.c[name] for name in Event._fields)).where(*wanted)
    rows = our_rows(
        db, history, query.order_by(history.c.at.desc(), history.c.id.desc()).offset(skip).limit(most)
    )
    counted = our_rows(db, history, select(func.count()).select_from(history).where(*wanted))
    return [Event._make(row) for row in rows], counted[0][0] if counted else 0
