"""What one way of judging, by hidden checks or by test cells, finds in a submission."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.model.ordinary import RanNotebooks
from autograder.model.results import Verdict


class OtherVersion(NamedTuple):
    """Answers that were submitted beside those that were graded."""

    graded_path: str
    path: str
    # Gives its verdicts, by question.
    judge: Callable[[], dict[str, Verdict]]


@dataclass
class Judged:
    """Facts only. Whether they amount to a grade is decided in one place, for both ways."""

    # By question.
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    # By question: what stopped its code here, and may not have on the student's computer.
    obstacles: dict[str, str] = field(default_factory=dict)
    # Other reasons not to trust the verdicts, as sentences for staff.
    doubts: list[str] = field(default_factory=list)
    # Those that might win back lost marks.
    other_versions: list[OtherVersion] = field(default_factory=list)
    helpers: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    ran: RanNotebooks = field(default_factory=dict)
