"""Brings back a backup of the gradebook, and records each score that moves with it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.course.due_dates import applying_own_change, follow_dates
from autograder.course.scoring.recording import amend
from autograder.course.standing import exported_ids, standings
from autograder.errors import CourseError
from autograder.gradebook import backups
from autograder.gradebook.book import Book
from autograder.gradebook.connection import writing
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.model.standing import Mark, Standing
from autograder.store.changes import Change
from autograder.store.course import Course

_CAUSE = "the gradebook was restored"


def restore(course: Course, backup: Path | None) -> tuple[Path | None, int]:
    """With None, the gradebook is emptied. Returns where the old one is, and how many scores moved."""
    with course.lock():
        with suppress(CourseError):
            follow_dates(course, sparingly=True)
        before = _everyone(course)
        replaced = backups.restore(course, backup)
        _apply_todays_dates(course)
        after = _everyone(course)
        moved = {key: list(_changes(old, after.get(key))) for key, old in before.items()}
        with writing(course) as db:
            for (assignment_id, _), changes in moved.items():
                note(db, course, assignment_id, changes=changes)
    return replaced, sum(map(bool, moved.values()))


def _apply_todays_dates(course: Course) -> None:
    """Or a date that was changed since the backup would be recorded again, with its late penalties."""

    def unrecorded(edits: Edits, book: Book) -> None:
        applying_own_change(course, assignment)(edits, book)
        edits.changes.clear()

    for name in exported_ids(course):
        with suppress(CourseError):
            amend(course, assignment := course.assignment(name), None, unrecorded)


def _everyone(course: Course) -> dict[tuple[str, str], Standing]:
    """By assignment and student."""
    try:
        return {
            (name, s): each for name in exported_ids(course) for s, each in standings(course, name).items()
        }
    except CourseError:
        # A gradebook that is lost is the usual reason to restore one.
        return {}


def _changes(old: Standing, new: Standing | None) -> Iterator[Change]:
    """Marks by hand are listed one by one, so that they can be given again."""
    new = new or Standing(old.student, "missing")
    for name in old.marks | new.marks:
        if (before := _by_hand(old.marks.get(name))) != (after := _by_hand(new.marks.get(name))):
            yield Change(old.student, name, before, after, _CAUSE)
    if _total(old) != _total(new):
        yield Change(old.student, "(all)", _total(old), _total(new), _CAUSE)


def _by_hand(mark: Mark | None) -> str:
    return f"{mark.score:g} of {mark.max:g}" if mark and mark.by_hand and mark.score is not None else ""


def _total(standing: Standing) -> str:
    return f"{standing.total:g}" if standing.is_graded or standing.is_final else standing.status
