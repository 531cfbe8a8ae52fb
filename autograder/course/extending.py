"""Grants an extension, and carries it through to the gradebook."""

import difflib
from datetime import datetime, timedelta

from autograder.course.scoring.recording import amend, keeping_deadlines
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.gradebook.book import Book, assignment_names, roster
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import deadlines_in, withdraw_extensions
from autograder.gradebook.edits import Edits
from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.extensions import EVERY_ASSIGNMENT, save_extensions
from autograder.store.times import in_words


def extend(
    course: Course, assignment_id: str, students: list[str], due: datetime | timedelta | None
) -> list[str]:
    """`due` is the new date, or how long after the class's it is, or None to withdraw. Says what it did.

    extend(course, "02-knn", ["ang1"], timedelta(days=2))
    """
    assignment = course.assignment(assignment_id)

    def save(edits: Edits, book: Book) -> None:
        _refuse_strangers(students, book.roster.union(course.submitters(assignment.id)))
        if (class_due := deadlines_in(course, book).due()) is None:
            raise CourseError(
                f"{assignment.id} has no due date to extend. Give it one under [due] in course.toml."
            )
        new_due = class_due + due if isinstance(due, timedelta) else due
        if new_due and new_due.timestamp() <= class_due.timestamp():
            raise CourseError(
                f"{in_words(new_due)} is no extension: {assignment.id} is due {in_words(class_due)}. "
                "Give a later date."
            )
        save_extensions(course, assignment.id, students, new_due)

    # This is the instructor's latest word, so it also replaces an extension granted through nbgrader.
    amend(course, assignment, students, withdraw_extensions, save, keeping_deadlines(course, assignment))
    return [
        f"{student}: {assignment.id} is due {in_words(standing.due)}.{_effect(standing)}"
        for student, standing in standings(course, assignment.id, students).items()
        if standing.due
    ]


def extend_always(course: Course, students: list[str], longer: timedelta | None) -> list[str]:
    """Give students this much longer on every assignment, past and future, or with None stop. Says so.

    extend_always(course, ["ang1"], timedelta(hours=48))
    """
    if longer is not None and longer <= timedelta():
        raise CourseError("An extension must be longer than no time.")
    with reading(course) as db:
        known, recorded = roster(db), assignment_names(db)
    ids = course.assignment_ids()
    _refuse_strangers(students, known.union(*map(course.submitters, ids)))
    save_extensions(course, EVERY_ASSIGNMENT, students, longer)
    for assignment in (course.assignment(name) for name in ids if name in recorded):
        amend(course, assignment, students, keeping_deadlines(course, assignment))
    hours = longer and longer / timedelta(hours=1)
    state = f"{hours:g} hours longer on every assignment" if hours else "no standing extension"
    return [f"{student} has {state}." for student in students]


def _refuse_strangers(students: list[str], known: set[str]) -> None:
    for student in students:
        if student not in known:
            close = difflib.get_close_matches(student, known, n=1)
            advice = f"Did you mean {close[0]}?" if close else "Add them with `bvkit roster FILE`."
            raise CourseError(f"{student} is not on the roster. {advice}")


def _effect(standing: Standing) -> str:
    if not standing.marks:
        return ""
    return (
        f" The late penalty is now {standing.penalty:g}."
        if standing.penalty
        else " There is no late penalty."
    )
