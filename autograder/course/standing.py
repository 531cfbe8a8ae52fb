"""Where each student stands on an assignment: the gradebook's marks, joined with the stored result."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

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

    @property
    def total(self) -> float:
        """The marks so far, less the late penalty."""
        return max(0.0, sum(mark.score or 0.0 for mark in self.marks.values()) - self.penalty)
