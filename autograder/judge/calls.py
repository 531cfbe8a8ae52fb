"""What a check asked of an answer, and how to ask the same of a reference or a known mistake."""

import copy
import hashlib
import inspect
import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from autograder.judge import compare, effects
from autograder.judge.compare import Tolerance
from autograder.judge.effects import Effect, Observed, Raises
from autograder.judge.plots import plot_difference
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.frames import holds
from autograder.sandbox.shared.uses import Uses, observe
from autograder.sandbox.shared.wire import Use


class Wrong(Exception):
    """The check failed. The student may read `sentence`, or the hint of `mistake`."""

    def __init__(self, sentence: str = "", mistake: str | None = None) -> None:
        super().__init__(sentence or mistake)
        self.sentence, self.mistake = sentence, mistake


class Remote:
    """An answer in a fork. A `Use` in front of the arguments says what to do with it there."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._ask(*args, **kwargs)


@dataclass
class Call:
    """One use of the student's answer, kept for diagnosis and replay."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    tolerance: Tolerance = field(default_factory=Tolerance)
    # None for a plain call of a function, or a read of a variable.
    use: Use | None = None
    reference: Callable[..., Any] | None = None
    expected: Any = None
    got: Any = None
    raised: Raised | None = None
    returned: bool = False
    # If any count, `got` and `expected` are each an `Observed`.
    effects: frozenset[Effect] = frozenset()
    # Whether it was made up with numbers outside the tests' range, where the task may not say what is right.
    is_stretched: bool = False

    @property
    def is_plot(self) -> bool:
        return self.use is not None and self.use.action == "plot"

    @property
    def member(self) -> str:
        return self.use.member if self.use else ""

    @cached_property
    def key(self) -> bytes | None:
        """Equal for equal arguments. None if they hold a function or a generator, which a call can change."""
        given = (self.args, self.kwargs)
        if holds(given, lambda value: callable(value) or isinstance(value, np.random.Generator)):
            return None
        try:
            return hashlib.sha256(pickle.dumps((given, sorted(self.effects)))).digest()
        except (pickle.PicklingError, AttributeError, TypeError):
            return None

    @property
    def is_self_contained(self) -> bool:
        """Whether the reference carries no data of the check's with it."""
        reference = self.reference
        if inspect.isfunction(reference):
            return not reference.__closure__ and not (
                "<locals>" in reference.__qualname__ and reference.__defaults__
            )
        return not (inspect.ismethod(reference) or hasattr(reference, "func"))

    @cached_property
    def is_wrong(self) -> bool:
        """Whether the finished call's result differs from the expected one."""
        if isinstance(self.expected, Raises):
            return not self.expected.is_met_by(self.raised)
        return not self.returned or self.differs(self.got, self.expected)

    @property
    def parameters(self) -> list[str]:
        """The reference's names for its arguments, where it has them."""
        try:
            return list(inspect.signature(self.reference).parameters) if self.reference else []
        except ValueError:
            return []

    def repeat_with(self, answer: Any, uses: Uses | None = None) -> Any:
        """Ask the same of another answer. `uses` holds the objects that earlier calls built from it."""
        args, kwargs = copy.deepcopy((self.args, self.kwargs))
        with warnings.catch_warnings(action="ignore"):
            if self.effects:
                return Observed.read(self._observe(answer, uses, args, kwargs), self.effects)
            if isinstance(answer, Remote):
                return answer(*([self.use] if self.use else []), *args, **kwargs)
            if self.use is None or (uses is None and not self.is_plot):
                return answer(*args, **kwargs) if callable(answer) else answer
            use = self.use if uses else Use("plot")
            return (uses or Uses()).apply(answer, (use, *args), kwargs)

    def _observe(self, answer: Any, uses: Uses | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        use = replace(self.use or Use(""), action="observe")
        if isinstance(answer, Remote):
            return answer(use, *args, **kwargs)
        return uses.apply(answer, (use, *args), kwargs) if uses else observe(answer, args, kwargs)

    def answered_by(self, answer: Remote) -> "Call":
        """A copy, with what this answer does. Raises `Stopped` if it had to be."""
        answered = replace(self, got=None, raised=None, returned=False)
        try:
            answered.got, answered.returned = self.repeat_with(answer), True
        except Raised as raised:
            answered.raised = raised
        return answered

    def differs(self, got: Any, expected: Any) -> bool:
        if isinstance(expected, Observed | Raises):
            return bool(effects.difference(got, expected, replace(self.tolerance, explains=False)))
        judge = plot_difference if self.is_plot else compare.difference
        return bool(judge(got, expected, replace(self.tolerance, explains=False)))

    def difference(self, got: Any, expected: Any) -> str | None:
        if self.is_plot:
            return plot_difference(got, expected, self.tolerance)
        judge: Any = effects.difference if isinstance(expected, Observed | Raises) else compare.difference
        fault = judge(got, expected, self.tolerance)
        return f"`{self.member}`: {fault}" if fault and self.member else fault


@dataclass(frozen=True)
class Tried:
    """The calls that one check or test made."""

    calls: list[Call]
    # None if it passed.
    failure: BaseException | None
