"""Where each student stands on an assignment: the gradebook's marks, joined with the stored result."""

from collections.abc import Iterable

from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.times import from_stored


def standings(
    course: Course, assignment_id: str, students: Iterable[str] | None = None
) -> dict[str, Standing]:
    """For `students`, or for the roster and every submitter. Penalties follow today's settings."""
    # Workers import this module for its types, and nbgrader takes seconds to load.
    from nbgrader.api import Student
    from sqlalchemy import select

    from autograder.course.grading import is_current
    from autograder.gradebook.connection import open_gradebook
    from autograder.gradebook.deadlines import read_deadlines
    from autograder.gradebook.marks import marks_for, read_marks, read_points

    assignment = course.assignment(assignment_id)
    chosen = None if students is None else set(students)
    with open_gradebook(course) as gradebook:
        roster = set(gradebook.db.scalars(select(Student.id)))
        deadlines = read_deadlines(course, gradebook, assignment.id)
        points = read_points(gradebook, assignment)
        marks = read_marks(gradebook, assignment.id, points, chosen)
    submitters = set(course.submitters(assignment.id))

    def standing(student: str) -> Standing:
        due = deadlines.due(student)
        if student not in submitters:
            return Standing(student, "missing", due=due)
        result = course.result(student, assignment.id)
        if result is None or not is_current(course, assignment, student, result):
            return Standing(student, "ungraded", due=due)
        submitted_at = from_stored(result.timestamp, course.settings.zone) if result.timestamp else None
        if result.status == "held":
            return Standing(student, "held", result, submitted_at=submitted_at, due=due)
        if (own := marks_for(result, marks.get(student))) is None:
            return Standing(student, "ungraded", due=due)
        late = deadlines.lateness(student, result.timestamp)
        return Standing(
            student,
            "pending" if any(mark.score is None for mark in own.values()) else "complete",
            result,
            own,
            submitted_at,
            late_by=late.by,
            penalty=late.penalty(course.settings.late, sum(points.values())),
            days_late=late.days,
            lateness_assumed=late.assumed,
            due=due,
        )

    return {
        student: standing(student) for student in sorted(roster | submitters if chosen is None else chosen)
    }
