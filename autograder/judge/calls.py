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

from autograder.judge import compare
from autograder.judge.compare import Tolerance
from autograder.judge.plots import plot_difference
from autograder.sandbox.channel import Raised
from autograder.sandbox.frames import holds
from autograder.sandbox.uses import Uses
from autograder.sandbox.wire import Use


class Wrong(Exception):
    """The check failed. The student may read `sentence`, or the hint of `mistake`."""

    def __init__(self, sentence: str = "", mistake: str | None = None) -> None:
        super().__init__(sentence or mistake)
        self.sentence, self.mistake = sentence, mistake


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
            return hashlib.sha256(pickle.dumps(given)).digest()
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
            if self.use is None or (uses is None and not self.is_plot):
                return answer(*args, **kwargs) if callable(answer) else answer
            use = self.use if uses else Use("plot")
            return (uses or Uses()).apply(answer, (use, *args), kwargs)

    def differs(self, got: Any, expected: Any) -> bool:
        judge = plot_difference if self.is_plot else compare.difference
        return bool(judge(got, expected, replace(self.tolerance, explains=False)))

    def difference(self, got: Any, expected: Any) -> str | None:
        if self.is_plot:
            return plot_difference(got, expected, self.tolerance)
        fault = compare.difference(got, expected, self.tolerance)
        return f"`{self.member}`: {fault}" if fault and self.member else fault
