"""Counts the lines that code runs. Unlike a time, it is the same on a busy machine."""

import contextlib
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

# A file's name as it was compiled, and a line in it.
Line = tuple[str, int]
# Work that takes this much more of the processor than its lines explain is in compiled code, as numpy's is.
UNEXPLAINED_SECONDS, SECONDS_A_LINE = 0.05, 1e-6


class OutOfSteps(BaseException):
    pass


def cost(work: Callable[[], Any], most: int) -> int:
    """The lines run, those of libraries too. It is above `most` for work that is any heavier."""

    def quietly() -> None:
        with contextlib.suppress(Exception):
            work()

    began = time.process_time()
    steps = counted(quietly, most, "")[0]
    is_compiled = time.process_time() - began > UNEXPLAINED_SECONDS + steps * SECONDS_A_LINE
    return most + 1 if is_compiled else steps


def counted(work: Callable[[], Any], most: int, files: str) -> tuple[int, Any, set[Line]]:
    """The lines run in files whose names begin with `files`, and the result.

    After `most` lines the work is ended. Then there is no result, but the lines that its second half ran.
    """
    steps, late = 0, set[Line]()

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal steps
        if event == "call":
            return count if frame.f_code.co_filename.startswith(files) else None
        steps += 1
        if 2 * steps > most:
            late.add((frame.f_code.co_filename, frame.f_lineno))
            if steps > most:
                raise OutOfSteps
        return count

    value = None
    sys.settrace(count)
    try:
        value = work()
    except BaseException:
        # A test's runner may have caught ours, and raised its own.
        if steps <= most:
            raise
    finally:
        sys.settrace(None)
    return (steps, value, set()) if steps <= most else (steps, None, late)
