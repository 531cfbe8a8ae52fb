"""What the hints start from, whether hidden checks or test cells found the answer wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from autograder.judge.bank import Bank, Entry
from autograder.judge.calls import Call, Tried
from autograder.sandbox.host.session import Session


class Examiner(Protocol):
    """A suite of hidden checks, or an exercise's test cells."""

    @property
    def bank(self) -> Bank: ...

    def function_of(self, entry: Entry) -> Callable[..., Any]: ...

    def run(self, exercise: str, function: Callable[..., Any], seed: str) -> Iterator[Tried]: ...


@dataclass(frozen=True)
class WrongAnswer:
    suite: Examiner
    name: str
    trials: Sequence[Tried]
    # The student's code, in a fork that has been given no hidden input.
    unseen: Session
    solution: Session | None = None
    self_check: str = ""
    seed: str = ""
    # The calls that students have been shown. Only their values may be copied into an example.
    public: Sequence[Call] = ()
    # False if a result that differs from the reference's may be right too.
    is_strict: bool = True
    # Whether test cells judged it. Its examples then come from the public calls alone.
    is_tested: bool = False
    # Whether a made-up call is sure to be none that the tests hide. They may make more than `trials` holds.
    may_show: Callable[[Call], bool] = lambda call: True
