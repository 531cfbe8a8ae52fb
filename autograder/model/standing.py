"""Where one student stands on one assignment: their marks, lateness and status."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from autograder.model.results import Result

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
