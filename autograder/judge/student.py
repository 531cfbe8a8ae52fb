"""The `student` fixture: a check's handle on one of the student's functions."""

import copy
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.compare import Tolerance
from autograder.sandbox.channel import Raised

Shape = tuple[int, ...]
_signature = lru_cache(maxsize=256)(inspect.signature)


class Wrong(Exception):
    """The check failed. The student may read `sentence`, or the hint of `mistake`."""

    def __init__(self, sentence: str = "", mistake: str | None = None) -> None:
        super().__init__(sentence or mistake)
        self.sentence, self.mistake = sentence, mistake


@dataclass
class Call:
    """One call of the student's function, kept for diagnosis and replay."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    tolerance: Tolerance = field(default_factory=Tolerance)
    reference: Callable[..., Any] | None = None
    expected: Any = None
    got: Any = None
    raised: Raised | None = None
    returned: bool = False

    def repeat_with(self, function: Callable[..., Any]) -> Any:
        args, kwargs = copy.deepcopy((self.args, self.kwargs))
        with warnings.catch_warnings(action="ignore"):
            return function(*args, **kwargs)


class Student:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.calls: list[Call] = []

    def agrees_with(
        self,
        reference: Callable[..., Any],
        /,
        *args: Any,
        rtol: float = 1e-5,
        atol: float = 1e-6,
        **kwargs: Any,
    ) -> None:
        if kwargs:
            # Students may rename parameters, so pass by position whatever can be.
            bound = _signature(reference).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        call = self._record(args, kwargs, Tolerance(rtol, atol))
        # The reference goes first, so that a fault in it is never charged to the student.
        call.reference, call.expected = reference, call.repeat_with(reference)
        if fault := compare.difference(self._make(call, args, kwargs), call.expected, call.tolerance):
            raise Wrong(fault)

    def answers(self, expected: str | float, atol: float = 1e-6) -> None:
        call = self._record((), {}, Tolerance(atol=atol))
        call.expected, got = expected, self._make(call, (), {})
        if isinstance(expected, str):
            self.require(isinstance(got, str), "The answer should be one letter, in quotes.")
            # Read as the self-check reads it: "B", "(b)" and "b." are alike.
            call.got, call.expected = (text.strip("(). \n").lower() for text in (got, expected))
        elif fault := compare.form_fault(got, compare.numbers(got), ()):
            raise Wrong(fault)
        # No more is said, since even "too high" helps a guess.
        self.require(
            not compare.difference(call.got, call.expected, call.tolerance), "That is not the answer."
        )

    def returns(
        self, shape: Shape | list[Shape], /, *args: Any, rtol: float = 1e-5, atol: float = 1e-6, **kwargs: Any
    ) -> Any:
        """The tolerances say how near a known mistake must come to be named."""
        got = self._make(self._record(args, kwargs, Tolerance(rtol, atol)), args, kwargs)
        if not isinstance(shape, list):
            return _finite(got, shape, "The result")
        if fault := compare.count_fault(got, len(shape)):
            raise Wrong(fault)
        return tuple(_finite(got[index], each, compare.part(index)) for index, each in enumerate(shape))

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._make(self._record(args, kwargs, Tolerance()), args, kwargs)

    def require(self, condition: object, sentence: str = "", *, mistake: str | None = None) -> None:
        if not condition:
            raise Wrong(sentence, mistake)

    def _record(self, args: tuple[Any, ...], kwargs: dict[str, Any], tolerance: Tolerance) -> Call:
        self.calls.append(call := Call(*copy.deepcopy((args, kwargs)), tolerance))
        return call

    def _make(self, call: Call, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            call.got, call.returned = self._function(*args, **kwargs), True
        except Raised as raised:
            call.raised = raised
            raise
        return call.got


def _finite(got: Any, shape: Shape, subject: str) -> np.ndarray:
    array = compare.numbers(got)
    if fault := compare.form_fault(got, array, tuple(shape), subject):
        raise Wrong(fault)
    assert array is not None
    # Squares of anything larger overflow, and a check would then fail for a reason of its own.
    if not (np.abs(array) < 1e100).all():
        raise Wrong(compare.not_finite(subject))
    return array.copy()
