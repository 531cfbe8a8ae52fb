"""The `student` fixture: a check's handle on one of the student's answers."""

import copy
import inspect
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.judge import compare, plots
from autograder.judge.calls import Call, Remote, Wrong
from autograder.judge.compare import Tolerance
from autograder.judge.effects import Raises
from autograder.sandbox.shared import frames
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.uses import ITSELF, MISSING
from autograder.sandbox.shared.wire import Use

Shape = tuple[int, ...]
_IGNORABLE = ("index", "order", "categories")
_signature = lru_cache(maxsize=256)(inspect.signature)


class Student:
    """A function, class or variable of the student's, or one method or attribute of an `Instance`."""

    def __init__(
        self, function: Callable[..., Any], calls: list[Call] | None = None, number: int = 0, member: str = ""
    ) -> None:
        self._function, self._number, self._member = function, number, member
        self.calls = [] if calls is None else calls
        # How to repeat each call that passed, and of whose result the check learned nothing else.
        self.steps: list[Callable[[Student], None]] = []

    def agrees_with(
        self,
        reference: Callable[..., Any],
        /,
        *args: Any,
        rtol: float = 1e-5,
        atol: float = 1e-6,
        ignoring: str | Iterable[str] = (),
        **kwargs: Any,
    ) -> None:
        """Call the answer and the reference, and compare type, then shape, then values.

        For pandas results, `ignoring` may hold "index", "order" and "categories".

        >>> student.agrees_with(np.mean, rng.normal(3, 1, size=11))
        """
        self._agree("call", reference, args, kwargs, _tolerance(rtol, atol, ignoring))

    def draws_like(
        self,
        reference: Callable[..., Any],
        /,
        *args: Any,
        rtol: float = 1e-5,
        atol: float = 1e-6,
        **kwargs: Any,
    ) -> None:
        """Require the reference's lines, points, bars and scales, and a label wherever it has one.

        >>> student.draws_like(plot_errors, np.array([10, 20, 40]), rng.uniform(1, 2, size=3))
        """
        self._agree("plot", reference, args, kwargs, Tolerance(rtol, atol))

    def equals(
        self, expected: Any, rtol: float = 1e-5, atol: float = 1e-6, ignoring: str | Iterable[str] = ()
    ) -> None:
        """Compare a variable, or an object's attribute, as `agrees_with` compares a result.

        >>> student.equals(players.groupby("team")["salary"].mean(), ignoring="order")
        """
        call = self._record("read", (), {}, _tolerance(rtol, atol, ignoring))
        call.expected = copy.deepcopy(expected)
        self._compare(call, (), {})

    def answers(self, expected: str | float, atol: float = 1e-6) -> None:
        """Mark a concept question, and say nothing that would help a guess.

        >>> student.answers("b")
        >>> student.answers(1.363, atol=0.005)
        """
        call = self._record("read", (), {}, Tolerance(atol=atol))
        call.expected, got = expected, self._make(call, (), {})
        if isinstance(expected, str):
            self.require(isinstance(got, str), "The answer should be one letter, in quotes.")
            # Read as the self-check reads it: "B", "(b)" and "b." are alike.
            call.got, call.expected = (text.strip("(). \n").lower() for text in (got, expected))
        elif fault := compare.form_fault(got, compare.numbers(got), ()):
            raise Wrong(fault)
        self.require(not call.difference(call.got, call.expected), "That is not the answer.")
        self.steps.append(lambda student: student.answers(expected, atol))

    def raises(self, kind: type[Exception], /, *args: Any, **kwargs: Any) -> None:
        """Call the answer, and require that it raises this kind of exception, or one derived from it.

        >>> student.raises(ValueError, np.array([]))
        """
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            raise TypeError("student.raises takes the kind of exception first, and then the arguments")
        use = Use("call", self._number, self._member) if self._member else None
        self.does(Call(*copy.deepcopy((args, kwargs)), use=use, expected=Raises(kind.__name__)))

    def does(self, wanted: Call) -> None:
        """Make this call, and require what it expects: a result, its effects too, or an exception."""
        self.calls.append(call := copy.copy(wanted))
        try:
            call.got, call.returned = call.repeat_with(Remote(self._function)), True
        except Raised as raised:
            call.raised = raised
            # What an unanswered exercise raises is a kind of RuntimeError.
            is_unwritten = Raises("NotImplementedError").is_met_by(raised)
            if call.is_wrong or is_unwritten != (call.expected == Raises("NotImplementedError")):
                raise
        if call.returned and (fault := call.difference(call.got, call.expected)):
            raise Wrong(fault)
        self.steps.append(lambda student: student.does(wanted))

    def returns(
        self, shape: Shape | list[Shape], /, *args: Any, rtol: float = 1e-5, atol: float = 1e-6, **kwargs: Any
    ) -> Any:
        """Call the answer, and give back a finite float array of this shape, or one for each of a list.

        The tolerances say how near a known mistake must come to be named.

        >>> X, y = student.returns([(50, 2), (50,)], 50, beta, rng)
        """
        call = self._record("call", args, kwargs, Tolerance(rtol, atol))
        got = self._make(call, args, kwargs)
        got = frames.unlabelled(got) if frames.is_labelled(got) else got
        subject = f"The result of `{self._member}`" if self._member else "The result"
        if not isinstance(shape, list):
            return _finite(got, shape, subject)
        if fault := compare.count_fault(got, len(shape), subject):
            raise Wrong(fault)
        return tuple(_finite(got[index], each, compare.part(index)) for index, each in enumerate(shape))

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the answer, and give back whatever it returned. `require` its type before you use it.

        A pandas result keeps its labels if you passed a pandas object, and is otherwise an array.

        >>> remedy = student.call(training_errors, validation_errors)
        """
        got = self._make(self._record("call", args, kwargs, Tolerance()), args, kwargs)
        if self._member and isinstance(got, Use) and got == ITSELF:
            return Instance(self._function, self.calls, self._number)
        return got if frames.holds((args, kwargs), frames.is_labelled) else frames.unlabelled(got)

    __call__ = call

    def frame(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the answer, or read the variable, and give back a pandas DataFrame.

        >>> student.require("salary" in student.frame(players), "Keep the column `salary`.")
        """
        got = self._make(self._record("call", args, kwargs, Tolerance()), args, kwargs)
        self.require(frames.is_labelled(got) and got.ndim == 2, "The result should be a pandas DataFrame.")
        return got

    def value(self) -> Any:
        """A variable, or an object's attribute, whatever it holds. `require` its type before you use it.

        >>> student.require(isinstance(student.value(), str), "Name the column, in quotes.")
        """
        return self._make(self._record("read", (), {}, Tolerance()), (), {})

    def build(self, /, *args: Any, **kwargs: Any) -> "Instance":
        """Make an object of the student's class. For a variable that holds an object, take a copy of it.

        >>> model = student.build(0.5)
        >>> model.fit(X, y)
        >>> model.predict.agrees_with(Ridge(0.5).fit(X, y).predict, X_new)
        """
        call = self._record("build", args, kwargs, Tolerance())
        call.use = Use("build", len(self.calls))
        self._make(call, args, kwargs)
        return Instance(self._function, self.calls, call.use.number)

    def plot(self, /, *args: Any, **kwargs: Any) -> plots.Axes:
        """Call the answer, and give back the one plot that it drew, as data.

        >>> student.require(student.plot(sizes, errors).xscale == "log", "Use a log scale for the size.")
        """
        return self.plots(1, *args, **kwargs)[0]

    def plots(self, count: int, /, *args: Any, **kwargs: Any) -> list[plots.Axes]:
        """The same as `plot`, for a drawing with `count` sets of axes.

        >>> left, right = student.plots(2, sizes, errors)
        """
        drawn = plots.read_plots(self._make(self._record("plot", args, kwargs, Tolerance()), args, kwargs))
        if fault := plots.count_fault(drawn or [], count):
            raise Wrong(fault)
        return drawn or []

    def require(self, condition: object, sentence: str = "", *, mistake: str | None = None) -> None:
        """Fail the check unless the condition holds, with this sentence or the hint of a known mistake.

        >>> student.require(np.ptp(means) > 0, "Each universe needs a sample of its own.")
        """
        if not condition:
            raise Wrong(sentence, mistake)

    def _agree(
        self,
        action: str,
        reference: Callable[..., Any],
        args: tuple,
        kwargs: dict[str, Any],
        tolerance: Tolerance,
    ) -> None:
        if kwargs:
            # Students may rename parameters, so pass by position whatever can be.
            bound = _signature(reference).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        call = self._record(action, args, kwargs, tolerance)
        # The reference goes first, so that a fault in it is never charged to the student.
        call.reference, call.expected = reference, call.repeat_with(reference)
        if self._member and call.expected is getattr(reference, "__self__", ITSELF):
            call.expected = ITSELF
        self._compare(call, args, kwargs)

    def _compare(self, call: Call, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        is_fixed, blank = call.key is not None, copy.copy(call)
        if fault := call.difference(self._make(call, args, kwargs), call.expected):
            raise Wrong(fault if call.reference else fault.removesuffix(" Is a `return` missing?"))
        if is_fixed:
            self.steps.append(lambda student: student._repeat(copy.copy(blank)))

    def _repeat(self, call: Call) -> None:
        self.calls.append(call)
        self._compare(call, call.args, call.kwargs)

    def _record(
        self, action: str, args: tuple[Any, ...], kwargs: dict[str, Any], tolerance: Tolerance
    ) -> Call:
        use = Use(action, self._number, self._member) if self._member or action == "plot" else None
        self.calls.append(call := Call(*copy.deepcopy((args, kwargs)), tolerance, use))
        return call

    def _make(self, call: Call, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            call.got, call.returned = self._function(*([call.use] if call.use else []), *args, **kwargs), True
        except Raised as raised:
            call.raised = raised
            raise
        if self._member and isinstance(call.got, Use) and call.got == MISSING:
            raise Wrong(
                f"The object has no `{self._member}`. Check the spelling, and that it is set on `self`."
            )
        return call.got


class Instance:
    """An object in the student's process. Each of its methods and attributes is used as `student` is.

    >>> predictions = model.fit(X, y).predict.returns((5,), X_new)
    >>> model.coef_.equals(weights)
    """

    def __init__(self, function: Callable[..., Any], calls: list[Call], number: int) -> None:
        self.__parts = function, calls, number

    def __getattr__(self, member: str) -> Student:
        if member.startswith("__"):
            raise AttributeError(member)
        return Student(*self.__parts, member)


def _tolerance(rtol: float, atol: float, ignoring: str | Iterable[str]) -> Tolerance:
    ignored = (ignoring,) if isinstance(ignoring, str) else tuple(ignoring)
    if unknown := set(ignored) - set(_IGNORABLE):
        raise ValueError(f"ignoring takes {', '.join(_IGNORABLE)}, not {min(unknown)}")
    return Tolerance(rtol, atol, ignored)


def _finite(got: Any, shape: Shape, subject: str) -> np.ndarray:
    array = compare.numbers(got)
    if fault := compare.form_fault(got, array, tuple(shape), subject):
        raise Wrong(fault)
    assert array is not None
    # Squares of anything larger overflow, and a check would then fail for a reason of its own.
    if not (np.abs(array) < 1e100).all():
        raise Wrong(compare.not_finite(subject))
    return array.copy()
