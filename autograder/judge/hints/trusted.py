"""Runs the author's code on inputs that it was not written for, and remembers the results."""

import contextlib
import site
import sys
import sysconfig
from collections.abc import Callable, Hashable
from types import FrameType
from typing import Any

import numpy as np

from autograder.errors import Held
from autograder.judge.calls import Call
from autograder.judge.memory import Memory
from autograder.sandbox.shared.channel import Raised

# Lines of the author's own code. Counted and not timed, so that every worker gives the same hint.
MAX_STEPS = 100_000
# In place of the result of a run that raised or did not end.
FAILED = object()
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
# Python's own importing and generated code. A library whose import is cut short may never load again.
_LIBRARIES += ("<frozen ", "<string>")
_memory = Memory()


class _TooLong(BaseException):
    pass


def remembered(key: Hashable, call: Call, work: Callable[[], Any]) -> Any:
    """What `work` gives, or FAILED. It is done once for each key and each call's arguments."""
    return _bounded(work) if call.key is None else _memory.get((key, call.key), lambda: _bounded(work))


def result_of(function: Any, call: Call) -> Any:
    return remembered(function, call, lambda: call.repeat_with(function))


def raises_as_expected(call: Call) -> bool:
    """For a call that is expected to raise: whether its reference does."""

    def work() -> bool:
        try:
            call.repeat_with(call.reference)
        except Raised as raised:
            return bool(call.expected.is_met_by(raised))
        except Exception as error:
            return call.expected.kind in (kind.__name__ for kind in type(error).__mro__)
        return False

    return remembered((call.reference, call.expected), call, work) is True


def _bounded(work: Callable[[], Any]) -> Any:
    steps = 0

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal steps
        if event == "call":
            file = frame.f_code.co_filename
            return None if file.startswith(_LIBRARIES) and "bvcore" not in file else count
        if (steps := steps + 1) > MAX_STEPS:
            raise _TooLong
        return count

    before = sys.gettrace()
    with np.errstate(all="ignore"), contextlib.redirect_stdout(None):
        sys.settrace(count)
        try:
            return work()
        except Held:
            raise
        except (Exception, _TooLong):
            return FAILED
        finally:
            sys.settrace(before)
