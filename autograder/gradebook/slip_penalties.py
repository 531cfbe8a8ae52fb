"""Keeps the gradebook's penalties in step where slip days have moved from one assignment to another."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.book import Book, read_book, read_cells
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.penalties import Penalties
from autograder.gradebook.slip_days import SlipDays, may_be_from, read_term
from autograder.gradebook.terms import POLICY_CHANGED, moved_terms, with_todays_settings
from autograder.store.course import Course
from autograder.store.lateness import Lateness
from autograder.store.settings import LatePolicy


def move_penalties(
    db: Connection,
    course: Course,
    students: Collection[str] | None,
    cause: str = "",
    before: Book | None = None,
    only: str | None = None,
) -> dict[str, Book]:
    """Write and record each of these students' penalties that slip days have moved. Returns the term.

    `before` is an assignment as it was before this transaction changed it. `cause` is given only where no
    date, policy or ruling explains the move.
    """
    course = with_todays_settings(course)
    slip_days = SlipDays(course, students, term := read_term(db, course, students))
    seen = term | ({before.name: before} if before else {})
    try:
        lagging = out_of_step(db, slip_days, students, only)
    except CourseError:
        # Some date is in dispute. The caller may be about to settle it, and the penalties then follow.
        return term
    for name, moved in lagging.items():
        book, deadlines = read_book(db, name, students=moved), slip_days.deadlines[name]
        causes = {
            student: moved_terms(seen[name], deadlines, student)
            or _moved_elsewhere(slip_days, seen, name, student)
            or f"their slip days moved, as {cause or _otherwise(slip_days, student)}"
            for student in moved
        }
        Penalties(book, deadlines, False, slip_days).set_all(edits := Edits(), causes.__getitem__)
        edits.write(db)
        note(db, course, name, changes=edits.changes)
    return term


def out_of_step(
    db: Connection, slip_days: SlipDays, students: Collection[str] | None, only: str | None = None
) -> dict[str, list[str]]:
    """By assignment: those whose stored penalty is the one for another number of slip days than they have.

    Any other difference comes from that assignment's own dates or points, and is recorded with those.
    """
    policy, found = slip_days.course.settings.late, defaultdict(list)
    for name in slip_days.term.keys() & ([only] if only else slip_days.term):
        if not (late_work := _late_work(db, slip_days, name, students)):
            continue
        read_cells(db, book := replace(slip_days.term[name]), None)
        worths, stored = _worth_of_notebooks(book), _stored_penalties(db, book, late_work)
        by_days = {
            days: _possible(policy, worths, days) for days in {late.days for _, late in late_work.values()}
        }
        for entry_id, (student, late) in late_work.items():
            old, possible = round(stored[entry_id], 4), by_days[late.days]
            # Where slip days can make no difference, their other work need not be read.
            may_lag = old in possible and possible[0] != possible[-1]
            if may_lag and old != possible[slip_days.cover(name, student, late).slip_days]:
                found[name].append(student)
    return dict(sorted(found.items()))


def _possible(policy: LatePolicy, worths: list[float], days_late: int) -> list[float]:
    """The penalty with no slip days, with one, and so on."""
    cases = (Lateness(days=days_late, slip_days=n) for n in range(min(days_late, policy.slip_days) + 1))
    return [round(sum(late.penalty(policy, worth) for worth in worths), 4) for late in cases]


def _moved_elsewhere(slip_days: SlipDays, seen: Mapping[str, Book], assignment_id: str, student: str) -> str:
    for name, book in seen.items():
        if name == assignment_id or not slip_days.course.submitted(student, name).exists():
            continue
        if book.rulings.get(student) != slip_days.term[name].rulings.get(student):
            return "their slip days moved, as their excusal or given score changed on another assignment"
        cause = moved_terms(book, slip_days.deadlines[name], student)
        # The policy is the whole course's, so this assignment has taken it up already.
        if book.id and cause not in ("", POLICY_CHANGED):
            return f"their slip days moved, as {cause} on another assignment"
    return ""


def _otherwise(slip_days: SlipDays, student: str) -> str:
    # The gradebook remembers no dates of an assignment that has been neither released nor graded.
    unknown = (name for name, book in slip_days.term.items() if book.id is None)
    if any(slip_days.course.submitted(student, name).exists() for name in unknown):
        return "their work on another assignment, or its due date, changed"
    return "their work on another assignment changed"


def _late_work(
    db: Connection, slip_days: SlipDays, name: str, students: Collection[str] | None
) -> dict[str, tuple[str, Lateness]]:
    """By the id of its entry in the gradebook: whose it is, and how late."""
    submitted, wanted = tables.submitted_assignment.c, None if students is None else set(students)
    query = select(*submitted["id", "student_id", "timestamp"])
    query = query.where(submitted.assignment_id == slip_days.term[name].id, may_be_from(students))
    return {
        entry_id: (student, late)
        for entry_id, student, time in db.execute(query).all()
        if (wanted is None or student in wanted)
        and (late := slip_days.deadlines[name].lateness(student, time)).days
    }


def _stored_penalties(db: Connection, book: Book, entry_ids: Collection[str]) -> dict[str, float]:
    rows, found = tables.submitted_notebook.c, dict.fromkeys(entry_ids, 0.0)
    # It names the master's notebooks, since nbgrader's only index begins with those.
    query = select(rows.assignment_id, rows.late_submission_penalty).where(
        rows.notebook_id.in_([each.id for each in book.notebooks.values()]), rows.late_submission_penalty > 0
    )
    for entry_id, penalty in db.execute(query):
        if entry_id in found:
            found[entry_id] += penalty
    return found


def _worth_of_notebooks(book: Book) -> list[float]:
    worth: dict[str, float] = defaultdict(float)
    for cell in book.scored.values():
        worth[cell.notebook_id] += cell.points
    return list(worth.values())
