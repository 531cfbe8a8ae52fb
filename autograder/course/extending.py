"""Grants an extension, and carries it through to the gradebook."""

import difflib
from datetime import datetime, timedelta

from nbgrader.api import Assignment, Student, SubmittedAssignment
from sqlalchemy import select, update

from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.gradebook.deadlines import apply_deadlines, read_deadlines
from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.extensions import save_extensions
from autograder.store.times import in_words


def extend(
    course: Course, assignment_id: str, students: list[str], due: datetime | timedelta | None
) -> list[str]:
    """`due` is the new date, or how long after the class's it is, or None to withdraw. Says what it did."""
    with open_gradebook(course) as gradebook:
        known = {*gradebook.db.scalars(select(Student.id)), *course.submitters(assignment_id)}
        _refuse_strangers(students, known)
        # This is the instructor's latest word, so it also replaces an extension granted through nbgrader.
        assignment = select(Assignment.id).where(Assignment.name == assignment_id).scalar_subquery()
        gradebook.db.execute(
            update(SubmittedAssignment)
            .where(
                SubmittedAssignment.assignment_id == assignment, SubmittedAssignment.student_id.in_(students)
            )
            .values(extension=None)
        )
        class_due = read_deadlines(course, gradebook, assignment_id).due()
        if class_due is None:
            raise CourseError(
                f"{assignment_id} has no due date to extend. Give it one under [due] in course.toml."
            )
        new_due = class_due + due if isinstance(due, timedelta) else due
        if new_due and new_due.timestamp() <= class_due.timestamp():
            raise CourseError(
                f"{in_words(new_due)} is no extension: {assignment_id} is due {in_words(class_due)}. "
                "Give a later date."
            )
        save_extensions(course, assignment_id, students, new_due)
        apply_deadlines(course, gradebook, assignment_id)
        gradebook.db.commit()
    return [
        f"{student}: {assignment_id} is due {in_words(new_due or class_due)}.{_effect(standing)}"
        for student, standing in standings(course, assignment_id, students).items()
    ]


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
