"""Returns feedback. What is returned is the right to read it: the page always has today's marks."""

import contextlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from autograder.course.feedback import pages_of
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.standing import Mark, Standing
from autograder.model.versions import digest
from autograder.store.course import Course
from autograder.store.returned import Grant, read_grant, save_grant, save_pages, saved_version

# A class's pages are made a few at a time, with a pause in which others can take the course's lock.
_AT_A_TIME = 8
_SECONDS_FOR_OTHERS = 0.1
_WHY_LEFT_OUT = {
    "ungraded": "not graded yet",
    "held": "held",
    "pending": "awaiting marking",
    "excused": "excused",
}


class Returned(NamedTuple):
    students: list[str]
    # Why, by student. Those who handed in nothing are not among them.
    left_out: dict[str, str]

    def in_words(self) -> list[str]:
        lines = [f"Students who can now read it: {len(self.students)}."]
        for why in dict.fromkeys(self.left_out.values()):
            names = [student for student, own in self.left_out.items() if own == why]
            lines.append(f"Left out, {why} ({len(names)}): {', '.join(names)}")
        return lines


@dataclass(frozen=True)
class Feedback:
    """What one student may read now."""

    # When the work that it is about was handed in, in UTC without a zone.
    timestamp: datetime | None
    # Changes whenever its pages should.
    version: str
    # Only what the student may see. None once they have handed in newer work: the last pages then stay.
    standing: Standing | None


def return_feedback(
    course: Course, assignment_id: str, students: Iterable[str] | None = None, autograded_only: bool = False
) -> Returned:
    """Let students read the feedback on their present work.

    With `autograded_only` it need not be marked yet, and they see no marker's mark or comment.
    """
    returned = Returned([], {})
    for student, standing in standings(course, assignment_id, students).items():
        if standing.status == "complete" or (autograded_only and standing.is_graded):
            grant(course, assignment_id, standing, autograded_only)
            returned.students.append(student)
        elif standing.status != "missing":
            returned.left_out[student] = _WHY_LEFT_OUT[standing.status]
    return returned


def grant(course: Course, assignment_id: str, standing: Standing, autograded_only: bool) -> None:
    """It never hides what the student can already read."""
    old = grant_on(course, assignment_id, standing)
    if old is None or (old.autograded_only and not autograded_only):
        new = Grant(timestamp=_timestamp(standing), autograded_only=autograded_only)
        save_grant(course, standing.student, assignment_id, new)


def keep_returned(
    course: Course, assignment_id: str, student: str, granted: Grant, pages: dict[str, bytes]
) -> None:
    """Return these very pages. They stand until they can be made afresh."""
    save_pages(course, student, assignment_id, _about(granted.timestamp), pages)
    save_grant(course, student, assignment_id, granted)


def grant_on(course: Course, assignment_id: str, standing: Standing) -> Grant | None:
    """The one that covers this very work."""
    found = read_grant(course, standing.student, assignment_id) if standing.is_graded else None
    return found if found and found.timestamp == _timestamp(standing) else None


def feedback_of(course: Course, assignment_id: str, student: str) -> Feedback | None:
    """None, too, while the work that it is about is held or waits to be graded again."""
    if (granted := read_grant(course, student, assignment_id)) is None:
        return None
    if course.submission(student, assignment_id).timestamp != granted.timestamp:
        version = saved_version(course, student, assignment_id)
        is_its_page = version.startswith(_about(granted.timestamp))
        return Feedback(granted.timestamp, version, None) if is_its_page else None
    standing = standings(course, assignment_id, [student])[student]
    if not standing.is_graded or _timestamp(standing) != granted.timestamp:
        return None
    shown = _as_shown(course.assignment(assignment_id), standing, granted)
    return Feedback(granted.timestamp, _version(shown), shown)


def update_pages(course: Course, assignment_id: str, engine: Runner, students: list[str]) -> None:
    """Make the pages that these students may read, where they are missing or their marks have changed."""
    with course.lock(assignment_id, students):
        assignment = course.assignment(assignment_id)
        shown = {
            student: _as_shown(assignment, standing, granted)
            for student, standing in standings(course, assignment_id, students).items()
            if (granted := grant_on(course, assignment_id, standing))
        }
        stale = {
            s: each for s, each in shown.items() if saved_version(course, s, assignment.id) != _version(each)
        }
        for student, pages in pages_of(course, assignment, engine, stale) if stale else ():
            save_pages(course, student, assignment.id, _version(stale[student]), pages)


def prepare_pages(course: Course, assignment_id: str, engine: Runner, students: list[str]) -> None:
    """For a class, ahead of need. A fault is reported only when someone opens that page."""
    with contextlib.suppress(CourseError, RuntimeError):
        for start in range(0, len(students), _AT_A_TIME):
            update_pages(course, assignment_id, engine, students[start : start + _AT_A_TIME])
            time.sleep(_SECONDS_FOR_OTHERS)


def without_hand_marks(assignment: Assignment, standing: Standing) -> Standing:
    """As it was before any marker saw it. An override of an automatic score shows."""
    by_hand = {name for name, question in assignment.questions.items() if question.is_by_hand}
    marks = {
        name: Mark(None, mark.max)
        if name in by_hand and (mark.by_hand or mark.comment or mark.score is None)
        else mark
        for name, mark in standing.marks.items()
    }
    is_pending = any(mark.score is None for mark in marks.values())
    return replace(standing, status="pending" if is_pending else "complete", marks=marks, comments={})


def _as_shown(assignment: Assignment, standing: Standing, granted: Grant) -> Standing:
    return without_hand_marks(assignment, standing) if granted.autograded_only else standing


def _timestamp(standing: Standing) -> datetime | None:
    return standing.result.timestamp if standing.result else None


def _version(shown: Standing) -> str:
    return _about(_timestamp(shown)) + digest({"": ascii(shown).encode()})[:16]


def _about(timestamp: datetime | None) -> str:
    return f"{timestamp:%Y%m%dT%H%M%S.%f}-" if timestamp else "undated-"
