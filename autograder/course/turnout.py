"""Who has handed each assignment in, and who has stopped handing in. No result is read."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import NamedTuple

from autograder.course.exchange.handing_out import handed_out_ids, has_passed
from autograder.course.scoring.unplaced import unplaced
from autograder.course.standing import Outline, standings
from autograder.gradebook.book import read_book
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import Deadlines, deadlines_in
from autograder.store.course import Course
from autograder.store.handouts import read_edition
from autograder.store.misfiled import strays
from autograder.store.times import from_stored
from autograder.store.work_history import time_of

# How many assignments in a row someone must miss to have stopped. The pages and the docs say "two".
MISSED_IN_A_ROW = 2


class Turnout(NamedTuple):
    """The numbers are a `ClassList`'s. Those who are excused are in neither."""

    handed_in: int
    expected: int
    deadlines: Deadlines
    # Everyone who has work there, even if it is set aside.
    with_work: set[str]
    # Those who have no work, no excusal and no given score.
    missing: set[str]


class Stopped(NamedTuple):
    student: str
    # The assignments that they have missed in a row, the earliest first.
    missed: list[str]
    # The last that they handed in, or "", and when, if that is known.
    last: str
    last_at: datetime | None


class _Due(NamedTuple):
    seconds: float
    is_handed_in: bool
    assignment_id: str


def turnouts(course: Course) -> dict[str, Turnout]:
    """By assignment."""
    found, misfiled = {}, strays(course)
    for name in course.assignment_ids():
        with reading(course) as db:
            book = read_book(db, name, students=())
        submitters = set(course.submitters(name))
        held, strangers = unplaced(course, book, submitters, misfiled)
        excused = {student for student, ruling in book.rulings.items() if ruling.is_excused}
        with_work = (submitters - strangers) | held.keys()
        without = book.roster - strangers - with_work - excused
        # A score from stock nbgrader stands though its files have gone.
        if scored := without & book.submitters:
            with_work |= {
                s for s, each in standings(course, name, scored).items() if Outline.of(each).has_work
            }
        counted, missing = with_work - excused, without - with_work - book.rulings.keys()
        found[name] = Turnout(
            len(counted), len(counted | without), deadlines_in(course, book), with_work, missing
        )
    return found


def who_has_stopped(course: Course, turnouts: Mapping[str, Turnout]) -> list[Stopped]:
    """Those who missed the latest two assignments that fell due for them, and have handed in nothing since.

    Those who have missed the fewest come first, since they are the news.
    """
    # Where nobody has work, it may be in the LMS still.
    counting = {n: each for n, each in turnouts.items() if each.with_work and not _is_withdrawn(course, n)}
    suspects = {student for each in counting.values() for student in each.missing}
    is_past, found = cache(has_passed), []
    for student in suspects.difference(course.settings.hub.team):
        # Of two that are due together, one that was handed in sorts last, and so ends the run.
        fallen_due = sorted(
            _Due(due.timestamp(), student in each.with_work, name)
            for name, each in counting.items()
            if student in each.with_work or student in each.missing
            if (due := each.deadlines.due(student)) and is_past(due)
        )
        missed: list[_Due] = []
        while fallen_due and not fallen_due[-1].is_handed_in:
            missed.insert(0, fallen_due.pop())
        if len(missed) >= MISSED_IN_A_ROW:
            seconds, last, last_at = _last_hand_in(course, turnouts, student)
            if seconds <= missed[-MISSED_IN_A_ROW].seconds:
                found.append(Stopped(student, [each.assignment_id for each in missed], last, last_at))
    return sorted(found, key=lambda each: (not each.last, len(each.missed), each.student))


def _last_hand_in(
    course: Course, turnouts: Mapping[str, Turnout], student: str
) -> tuple[float, str, datetime | None]:
    """When in seconds, the assignment, and when. Work that has no time counts as just in time."""
    found: list[tuple[float, str, datetime | None]] = [(0, "", None)]
    for name, each in turnouts.items():
        if student in each.with_work:
            stored = time_of(course, course.submitted(student, name))
            at = stored and from_stored(stored, course.settings.zone)
            about = at or each.deadlines.due(student)
            found.append((about.timestamp() if about else 0, name, at))
    return max(found)


def _is_withdrawn(course: Course, assignment_id: str) -> bool:
    return bool(read_edition(course, assignment_id).version) and assignment_id not in handed_out_ids(course)
