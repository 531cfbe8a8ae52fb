"""The ways to use an answer: call it, read it, build an object and call its methods, or see what it draws.

Objects stay where they were made. Only a number that stands for each one crosses.
"""

import contextlib
import copy
import io
import secrets
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

import bvhelper
import numpy as np

from autograder.model.forms import Form
from autograder.sandbox.shared import frames, scripts, wire
from autograder.sandbox.shared.wire import Use

# Replies, in place of a value that cannot cross.
ITSELF, METHOD, MISSING = Use("itself"), Use("method"), Use("missing")
MAX_PRINTED = 1_000_000
# An argument that becomes a new matplotlib Axes.
NEW_AXES = Use("axes")
# Run these test cells on the answer. See inside/hints/reruns.py.
TEST = Use("test")


class Uses:
    """Does to an answer what a check asks. The student's fork has one, and so has each known mistake."""

    def __init__(self) -> None:
        self._objects: dict[int, Any] = {}
        self._script = scripts.Script()

    def apply(self, answer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A `Use` in front of the arguments says what to do. Without one, the answer is called or read."""
        given = (args, kwargs)
        # A check that passes bare arrays expects them in its callbacks too, and so does the solution.
        is_bare = frames.holds(given, _is_array) and not frames.holds(given, frames.is_labelled)
        with wire.dropping_labels(is_bare):
            if args and isinstance(args[0], Use):
                return self._follow(args[0], answer, args[1:], kwargs)
            return answer(*args, **kwargs) if callable(answer) or args or kwargs else answer

    def _follow(self, use: Use, answer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if use.action in (scripts.BEGIN, scripts.FINISH):
            return self._script.follow(use, answer if callable(answer) else kept(answer), args)
        owner = self._objects[use.number] if use.member else answer
        if use.member and not hasattr(owner, use.member):
            return MISSING
        target = getattr(owner, use.member) if use.member else answer
        if use.action == "plot":
            return _drawn_by(target, args, kwargs)
        if use.action == "build":
            self._objects[use.number] = answer(*args, **kwargs) if callable(answer) else kept(answer)
            return ITSELF
        if use.action == "read":
            return METHOD if callable(target) else target
        if use.action == "observe":
            result, *effects = observe(target, args, kwargs)
            return ITSELF if result is owner else result, *effects
        if use.action == "follow":
            return _followed(target, args, kwargs)
        result = target(*args, **kwargs)
        return ITSELF if result is owner else result


def observe(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """What a call returns, what it prints, and its arguments as it leaves them."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        result = function(*args, **kwargs)
    return result, printed.getvalue()[:MAX_PRINTED], (*args, *kwargs.values())


def _followed(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """What `observe` gives, and the lines that the outermost call reaches."""
    code, lines = getattr(function, "__code__", None), set[int]()

    def note(frame: FrameType, event: str, _: Any) -> Any:
        if event == "line":
            lines.add(frame.f_lineno)
        return note

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: note if frame.f_code is code and not lines else None)
    try:
        return *observe(function, args, kwargs), sorted(lines)
    finally:
        sys.settrace(before)


def is_test(args: tuple[Any, ...]) -> bool:
    return bool(args) and isinstance(args[0], Use) and args[0] == TEST


def kept(value: Any) -> Any:
    """A variable as it is now, safe from later cells that change it in place."""
    # A copy of a figure would be shown a second time.
    if type(value).__module__.startswith("matplotlib"):
        return value
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


def stand_in(form: Form, forward: Callable[..., Any]) -> Any:
    """What takes the place of a student's wrong answer. `forward` uses the solution, in another fork."""
    if form == "function":
        return forward

    class StandIn:
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            self._number = secrets.randbits(62)
            forward(Use("build", self._number), *args, **kwargs)

        def __getattr__(self, member: str) -> Any:
            found = MISSING if member.startswith("_") else forward(Use("read", self._number, member))
            if isinstance(found, Use) and found == MISSING:
                raise AttributeError(member)
            return partial(self._call, member) if isinstance(found, Use) else found

        def _call(self, member: str, /, *args: Any, **kwargs: Any) -> Any:
            result = forward(Use("call", self._number, member), *args, **kwargs)
            return self if isinstance(result, Use) else result

    if form == "class":
        return StandIn
    value = forward()
    return StandIn() if isinstance(value, wire.Opaque) else value


def is_for_a_stand_in(use: Use, form: Form, solution: Any) -> bool:
    """Whether `stand_in` itself might ask this of the solution."""
    if use.action == "build" and not use.member:
        # Plain data is sent whole. Kept here, its methods could be called, and a data frame's can run code.
        return form != "function" and (
            callable(solution) or isinstance(wire.as_received(solution), wire.Opaque)
        )
    return use.action in ("read", "call") and bool(use.member) and not use.member.startswith("_")


def _drawn_by(answer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    import matplotlib.pyplot as plt

    def filled(value: Any) -> Any:
        return plt.subplots()[1] if isinstance(value, Use) else value

    def draw() -> Any:
        if not callable(answer):
            return answer
        return answer(*map(filled, args), **{key: filled(value) for key, value in kwargs.items()})

    plt.switch_backend("agg")
    try:
        return bvhelper.describe_drawing(draw)
    finally:
        plt.close("all")


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)
