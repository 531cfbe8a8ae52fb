"""Grants an extension, and carries it through to the gradebook."""

import difflib
from dataclasses import replace
from datetime import datetime, timedelta

from autograder.course.due_dates import applying_own_change, follow_dates
from autograder.course.exchange.handing_out import closing_time, usual_close
from autograder.course.scoring.recording import amend
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.gradebook.book import Book, assignment_names
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.deadlines import Deadlines, deadlines_in, withdraw_extensions
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.people import departed_ids, enrolled_ids
from autograder.model.history import Action
from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.extensions import EVERY_ASSIGNMENT, read_extensions, save_extensions
from autograder.store.lateness import MINUTE, slip_days_in_words
from autograder.store.times import in_words


def extend(
    course: Course, assignment_id: str, students: list[str], due: datetime | timedelta | None
) -> list[str]:
    """`due` is the new date, or how long after their section's or the class's it is, or None to withdraw.

    Where nothing is due, it extends the close. It says what it did.

    extend(course, "02-knn", ["ang1"], timedelta(days=2))
    """
    assignment, students = course.assignment(assignment_id), list(dict.fromkeys(students))
    _refuse_strangers(course, students, [assignment.id])
    follow_dates(course, assignment.id)
    changed = set()

    def save(edits: Edits, book: Book) -> None:
        deadlines, before = deadlines_in(course, replace(book, extensions={})), read_extensions(course)
        dates = {student: _later_date(deadlines, student, due) for student in students}
        for student, new_due in dates.items():
            seen, in_nbgrader = book.deadlines_seen.get(student), book.extensions.get(student)
            is_nbgraders = in_nbgrader and not (seen and seen.in_files == in_nbgrader.total_seconds())
            if is_nbgraders or before.get((assignment.id, student)) != new_due:
                changed.add(student)
                what = f"Gave an extension until {in_words(new_due)}" if new_due else "Removed the extension"
                edits.actions.append(Action(what, student))
        for date in set(dates.values()):
            save_extensions(course, assignment.id, [each for each in students if dates[each] == date], date)
        # This is the instructor's latest word, so it also replaces an extension granted through nbgrader.
        withdraw_extensions(edits, book)

    amend(course, assignment, students, save, applying_own_change(course, assignment))
    always, lines = standing_extensions(course), []
    for student, standing in standings(course, assignment.id, students).items():
        if standing.due:
            words = [f"{student}: {assignment.id} is due {in_words(standing.due)}."]
        elif until := closing_time(course, assignment.id, student):
            words = [f"{student}: {assignment.id} takes their work until {in_words(until)}."]
        else:
            words = [f"{student}: {assignment.id} has no due date."]
        if due is None and student not in changed:
            words.append("There was no extension of this assignment to remove.")
        if student in always:
            words.append(f"They still have {longer_in_words(always[student])}.")
        lines.append(" ".join([*words, *_effect(standing)]))
    return lines


def extend_always(course: Course, students: list[str], longer: timedelta | None) -> list[str]:
    """Give students this much longer on every assignment, past and future, or with None stop. Says so.

    extend_always(course, ["ang1"], timedelta(hours=48))
    """
    if longer is not None and longer < MINUTE:
        raise CourseError("An extension must be at least a minute. Nothing was changed.")
    _refuse_strangers(course, students, ids := course.assignment_ids())
    follow_dates(course)
    what = f"Gave {longer_in_words(longer)}" if longer else "Removed the standing extension"
    with writing(course) as db:
        before, recorded = standing_extensions(course), assignment_names(db)
        note(db, course, "", [Action(what, s) for s in dict.fromkeys(students) if before.get(s) != longer])
        save_extensions(course, EVERY_ASSIGNMENT, students, longer)
    for assignment in (course.assignment(name) for name in ids if name in recorded):
        amend(course, assignment, students, applying_own_change(course, assignment))
    state = longer_in_words(longer) if longer else "no standing extension"
    return [f"{student} has {state}." for student in students]


def standing_extensions(course: Course) -> dict[str, timedelta]:
    """By student."""
    return {
        student: due for (_, student), due in read_extensions(course).items() if isinstance(due, timedelta)
    }


def longer_in_words(longer: timedelta) -> str:
    return f"{longer / timedelta(hours=1):g} hours longer on every assignment"


def _later_date(deadlines: Deadlines, student: str, due: datetime | timedelta | None) -> datetime | None:
    if due is None:
        return None
    assignment_id, usual_due = deadlines.assignment_id, deadlines.usual_due(student)
    if (usual := usual_due or usual_close(deadlines, student)) is None:
        raise CourseError(
            f"{assignment_id} has no due date to extend.",
            by_command="Give it one under [due] in course.toml.",
            on_site="Give it one on its page.",
        )
    date = usual + due if isinstance(due, timedelta) else due
    if date.timestamp() <= usual.timestamp():
        whose = f" for {student}'s section" * bool(
            deadlines.of_section(student, "due" if usual_due else "close")
        )
        raise CourseError(
            f"{in_words(date)} is no extension: {assignment_id} {'is due' if usual_due else 'closes'} "
            f"{in_words(usual)}{whose}. Give a later date."
        )
    return date


def _refuse_strangers(course: Course, students: list[str], assignment_ids: list[str]) -> None:
    with reading(course) as db:
        known, departed = enrolled_ids(db), departed_ids(db)
    known = known.union(*(course.submitters(name, students) for name in assignment_ids)) - departed
    for student in (student for student in students if student not in known):
        if student not in departed and (close := difflib.get_close_matches(student, known, n=1)):
            raise CourseError(f"{student} is not on the roster. Did you mean {close[0]}?")
        raise CourseError(
            f"{student} is {'no longer' if student in departed else 'not'} on the roster.",
            by_command="Add them with `bvkit roster FILE`.",
            on_site="Add them on the People page.",
        )


def _effect(standing: Standing) -> list[str]:
    if not standing.marks:
        return []
    penalty = (
        f"The late penalty is now {standing.penalty:g}." if standing.penalty else "There is no late penalty."
    )
    return (
        [f"It spends {slip_days_in_words(standing.slip_days)}.", penalty] if standing.slip_days else [penalty]
    )
