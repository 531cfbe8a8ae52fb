"""Hints for mistakes that the bank does not know."""

from autograder.judge.suite import Suite, Trial
from autograder.model.results import Verdict
from autograder.sandbox.session import Session


def add_hint(
    suite: Suite,
    name: str,
    verdict: Verdict,
    trials: list[Trial],
    unseen: Session,
    solution: Session | None = None,
    self_check: str = "",
) -> None:
    """`unseen` runs the student's code in a fork that has been given no hidden input."""
    if verdict.mistake:
        verdict.diagnosis = "mistake"
