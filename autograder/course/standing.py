"""Where each student stands on an assignment: the gradebook's marks, joined with the stored result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from autograder.course.folder import Course
from autograder.course.times import from_stored
from autograder.results import Result

# "ungraded": submitted, but the gradebook has nothing for these files yet. "pending": awaiting marking.
Status = Literal["missing", "ungraded", "held", "pending", "complete"]


@dataclass(frozen=True)
class Mark:
    # What counts: the manual score if there is one, else the automatic one, plus extra credit.
    # None while it awaits marking.
    score: float | None
    max: float
    by_hand: bool = False
    comment: str = ""
    # nbgrader's "needs manual grade", which formgrader clears when a mark is saved.
    unconfirmed: bool = False


@dataclass(frozen=True)
class Standing:
    student: str
    status: Status
    result: Result | None = None
    # By exercise name, or by the id of a written answer.
    marks: dict[str, Mark] = field(default_factory=dict)
    # In the course's time zone.
    submitted_at: datetime | None = None
    late_by: timedelta = timedelta()
    penalty: float = 0.0
    # The days that the penalty charges for.
    days_late: int = 0
    # The LMS called it late without saying by how much, so it counts as one day.
    lateness_assumed: bool = False
    # This student's own, with any extension, in the course's time zone.
    due: datetime | None = None

    @property
    def earned(self) -> float:
        """The marks so far."""
        return sum(mark.score or 0.0 for mark in self.marks.values())

    @property
    def total(self) -> float:
        """The marks so far, less the late penalty."""
        return max(0.0, self.earned - self.penalty)


def standings(
    course: Course, assignment_id: str, students: Iterable[str] | None = None
) -> dict[str, Standing]:
    """For `students`, or for the roster and every submitter. Penalties follow today's settings."""
    # Workers import this module for its types, and nbgrader takes seconds to load.
    from nbgrader.api import Student
    from sqlalchemy import select

    from autograder.course.deadlines import read_deadlines
    from autograder.course.gradebook import open_gradebook
    from autograder.course.grading import is_current
    from autograder.course.marks import marks_for, read_marks, read_points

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
