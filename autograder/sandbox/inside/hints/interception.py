"""Stands between the tests and a function, to note its calls or to change what they do."""

import contextlib
import functools
import hashlib
import inspect
import io
from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.sandbox.inside.hints.changes import OF_MEANING, OF_PRECISION, as_text, changed
from autograder.sandbox.shared import frames, uses, wire

MAX_RECORDED = 60
# The most characters of a call's arguments and result, as text.
MAX_LENGTH = 200_000
# So many different calls are noted, each with its arguments if their text is no longer than this.
MAX_INPUTS, MAX_INPUT_LENGTH = 5000, 2000
Function = Callable[..., Any]
Args = tuple[Any, ...]
Kwargs = dict[str, Any]


def around(function: Function, handle: Callable[[Function, Args, Kwargs], Any]) -> Function:
    depth = 0

    @functools.wraps(function)
    def intercepted(*args: Any, **kwargs: Any) -> Any:
        nonlocal depth
        depth += 1
        try:
            # A function's calls of itself are not the tests' calls.
            return function(*args, **kwargs) if depth > 1 else handle(function, args, kwargs)
        finally:
            depth -= 1

    intercepted.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return intercepted


def digest_of(args: Args, kwargs: Kwargs) -> str:
    """Identifies a call by its arguments, so that it is recognised in another run."""
    return hashlib.sha256(ascii(as_text((args, kwargs))).encode()).hexdigest()[:16]


def answering(results: dict[str, Any], function: Function, args: Args, kwargs: Kwargs) -> Any:
    digest = digest_of(args, kwargs)
    return uses.kept(results[digest]) if digest in results else function(*args, **kwargs)


class Inputs:
    """Far more calls than a `Recorder` takes, but only what each was given."""

    def __init__(self) -> None:
        self.by_digest: dict[str, tuple[Args, Kwargs] | None] = {}

    @property
    def is_full(self) -> bool:
        return len(self.by_digest) >= MAX_INPUTS

    def __call__(self, function: Function, args: Args, kwargs: Kwargs) -> Any:
        if not self.is_full and (digest := digest_of(args, kwargs)) not in self.by_digest:
            bound = inspect.signature(function).bind(*args, **kwargs)
            given = bound.args, bound.kwargs
            is_small = len(as_text(given)) <= MAX_INPUT_LENGTH and not frames.holds(
                given, _is_unlike_an_example
            )
            self.by_digest[digest] = uses.kept(given) if is_small else None
        return function(*args, **kwargs)


def _is_unlike_an_example(value: Any) -> bool:
    """The text of a large array is short, since most of it is left out."""
    return callable(value) or (isinstance(value, np.ndarray) and value.size > MAX_INPUT_LENGTH // 10)


class Recorder:
    def __init__(self) -> None:
        # Each call's digest, arguments, the keywords that it used, its error's kind and its result.
        self.calls: list[tuple[str, Args, Kwargs, list[str], str, Any]] = []
        # The changes that `Changer` could make to some call.
        self.differences: set[str] = set()
        self._digests: set[str] = set()

    def __call__(self, function: Function, args: Args, kwargs: Kwargs) -> Any:
        if len(self._digests) >= MAX_RECORDED or (digest := digest_of(args, kwargs)) in self._digests:
            return function(*args, **kwargs)
        self._digests.add(digest)
        bound = inspect.signature(function).bind(*args, **kwargs)
        given, raised, value = uses.kept((bound.args, bound.kwargs)), "", None
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                value = function(*args, **kwargs)
            return value
        except Exception as error:
            raised = type(error).__name__
            raise
        finally:
            if printed.getvalue():
                self.differences.add("printed")
                print(printed.getvalue(), end="")
            if digest_of(args, kwargs) != digest:
                self.differences.add("arguments")
            text = as_text(value)
            if len(text) + len(as_text(given)) <= MAX_LENGTH:
                untried = (OF_MEANING.keys() | OF_PRECISION.keys()) - self.differences
                self.differences |= {each for each in untried if as_text(changed(value, each)) != text}
                if not frames.holds((given, value), callable) and _crosses_whole(given):
                    self.calls.append((digest, given[0], given[1], list(kwargs), raised, uses.kept(value)))


def _crosses_whole(value: Any) -> bool:
    """An array of text arrives as a list, for one, and an answer must not be blamed for failing on that."""
    try:
        arrived = wire.as_received(value)
    except (ValueError, wire.Garbled):
        return False
    # That way, numpy's numbers are written as Python's are.
    with np.printoptions(legacy="1.25" if np.__version__ >= "2" else False):
        return as_text(_sorted_sets(arrived)) == as_text(_sorted_sets(value))


def _sorted_sets(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_sorted_sets, value))
    if type(value) is dict:
        return {key: _sorted_sets(item) for key, item in value.items()}
    return sorted(map(repr, value)) if type(value) is set else value


class Changer:
    """Makes one of the changes to a result, or one to a call's effects: "printed", "noisy" or "arguments"."""

    def __init__(self, change: str, only: str) -> None:
        self._change, self._only, self.has_changed = change, only, False

    def applied_to(self, answer: Any) -> Any:
        return around(answer, self._call) if callable(answer) else self._changed(answer)

    def _call(self, function: Function, args: Args, kwargs: Kwargs) -> Any:
        if self._only and digest_of(args, kwargs) != self._only:
            return function(*args, **kwargs)
        if self._change == "arguments":
            copies = uses.kept((args, kwargs))
            value = function(*copies[0], **copies[1])
            self.has_changed |= as_text(copies) != as_text((args, kwargs))
        elif self._change == "printed":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                value = function(*args, **kwargs)
            self.has_changed |= bool(printed.getvalue())
        elif self._change == "noisy":
            value, self.has_changed = function(*args, **kwargs), True
            print("?")
        else:
            value = self._changed(function(*args, **kwargs))
        return value

    def _changed(self, value: Any) -> Any:
        other = changed(value, self._change)
        self.has_changed |= as_text(other) != as_text(value)
        return other
