"""Lets the solution stand in for a reference, where a check judges a result without naming one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.judge.calls import Call, Remote, Tried
from autograder.judge.hints.trusted import FAILED, result_of
from autograder.judge.hints.wrong_answer import Examiner
from autograder.sandbox.host.session import Session


@dataclass(frozen=True)
class Solution(Remote):
    """One exercise's solution as a function. It is equal for every student, so its results are remembered."""

    suite: Examiner
    name: str
    session: Session = field(compare=False)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.session.ask("call", self.name, *args, **kwargs)


def compared_with(solution: Solution, trials: Sequence[Tried], alternatives: list[Any]) -> list[Call]:
    """The calls with the solution as their reference, or none if there may be several right results."""
    compared = []
    for trial in trials:
        for call in trial.calls:
            if call.use or call.key is None:
                return []
            other = replace(call, reference=solution, expected=result_of(solution, call))
            results = [value for each in alternatives if (value := result_of(each, call)) is not FAILED]
            if (
                other.expected is FAILED
                or not results
                or any(other.differs(r, other.expected) for r in results)
            ):
                return []
            # The check must have failed just where the result is not the solution's.
            if other.is_wrong != bool(trial.failure and call is trial.calls[-1]):
                return []
            compared.append(other)
    return compared
