"""What grading produces. A `Result` is stored as JSON beside the student's graded notebook."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from autograder.model.ordinary import RanNotebooks, Shown

Outcome = Literal["right", "wrong", "blank", "error", "stopped"]
# How much a wrong answer was told: its mistake, its relation to the right answer, or a small example.
Diagnosis = Literal["mistake", "pattern", "example", "none"]
# The grader of scores that were in the gradebook before bvkit was.
STOCK = "nbgrader"


class CheckOutcome(BaseModel):
    name: str
    on: str
    points: float
    passed: bool


class Verdict(BaseModel):
    """One exercise's marks. Only `message`, the points and each check's `on` are for the student's eyes."""

    score: float
    max: float
    outcome: Outcome
    # Plain text, with code in `backticks`. It may quote a line of the student's own source.
    message: str = ""
    # The name of the known mistake, if the output matched one.
    mistake: str | None = None
    diagnosis: Diagnosis = "none"
    # A wrong answer's relation to the right one, as a short phrase for staff. The class report groups by it.
    pattern: str | None = None
    # Equal for students whose wrong answers gave equal output.
    signature: str | None = None
    # The student's wrong earlier functions that were replaced to earn this score.
    stood_in: list[str] = []
    checks: list[CheckOutcome] = []


class Result(BaseModel):
    format: Literal[1, 2] = 2
    status: Literal["graded", "held"]
    # Why it is held. For staff only: it may quote a check.
    reason: str = ""
    # Held by a fault of the grader or the machine, so the next run tries again.
    retry: bool = False
    flags: list[str] = []
    # The autograded exercises, in notebook order. In a held result: the scores reached, which do not count.
    exercises: dict[str, Verdict] = {}
    # The student's untrusted text for each code and written answer. A written answer that was left
    # blank is "", and one that could not be found is absent.
    answers: dict[str, str] = {}
    # The hand-marked questions that are blank in their own place, and whose text is from elsewhere.
    found_elsewhere: list[str] = []
    # By question: the submitted files that may hold its answer, and pasted pictures as untrusted data: URIs.
    attachments: dict[str, list[str]] = {}
    pictures: dict[str, list[str]] = {}
    # What the student wrote outside the answers, in case one says "see above".
    other_text: str = ""
    # An ordinary assignment's cells and outputs, while the result is fresh. They are not stored with it.
    ran: RanNotebooks = Field(default={}, exclude=True)
    # Code of the student's that is not in an answer cell.
    helpers: list[str] = []
    # Identifies the submitted files and the assignment that gave this result.
    fingerprint: str = ""
    # What graded it: bvkit and its main libraries with their versions, or "nbgrader".
    grader: str = ""
    # How staff settled its hold, in words.
    settled: str = ""
    # The way in which the student's code was confined.
    confinement: str = ""
    # When it was submitted, in UTC without a zone, as nbgrader stores it.
    timestamp: datetime | None = None

    @property
    def score(self) -> float:
        return sum(verdict.score for verdict in self.exercises.values())

    @property
    def score_in_words(self) -> str:
        return "held" if self.status == "held" else f"{self.score:g}"

    @property
    def points(self) -> dict[str, float]:
        return {name: verdict.max for name, verdict in self.exercises.items()}


# What supplied cells showed with a student's functions, by the master's key. It is free of hidden inputs.
Drawn = dict[str, list[Shown]]
