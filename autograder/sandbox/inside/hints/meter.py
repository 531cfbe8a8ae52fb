"""Counts what an edited copy of an answer does, and cuts off one that runs away."""

import contextlib
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

LABEL = "<edited>"
# A value that doubles on every turn of a loop fills the memory long before the steps have run out.
_MAX_BYTES = {int: 20_000, str: 4_000_000, list: 8_000_000, tuple: 8_000_000}
_LINES_BETWEEN_LOOKS = 8


class RanAway(BaseException):
    """It is no `Exception`, so that the code's own `except` lets it through."""


class Meter:
    def __init__(self) -> None:
        # Lines that the copy has run, and those together with all calls of Python functions.
        self.steps = self.work = 0
        # The lines of the copy and of the tests that were reached.
        self.lines: set[int] = set()
        self.test_lines: set[int] = set()

    @contextlib.contextmanager
    def counting(self, most_steps: int) -> Iterator[None]:
        self._most_steps, before = self.steps + most_steps, sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(before)

    def _on_call(self, frame: FrameType, _event: str, _value: Any) -> Any:
        self.work += 1
        file = frame.f_code.co_filename
        return self._on_line if file == LABEL else self._on_test_line if file.startswith("<test") else None

    def _on_line(self, frame: FrameType, event: str, _value: Any) -> Any:
        if event == "line":
            self.steps += 1
            self.work += 1
            self.lines.add(frame.f_lineno)
            if not self.steps % _LINES_BETWEEN_LOOKS and (
                self.steps > self._most_steps or _holds_a_huge_value(frame)
            ):
                raise RanAway
        return self._on_line

    def _on_test_line(self, frame: FrameType, _event: str, _value: Any) -> Any:
        self.work += 1
        self.test_lines.add(hash((frame.f_code.co_code, frame.f_lineno)))
        return self._on_test_line


def power(base: Any, exponent: Any) -> Any:
    """Python cannot be interrupted while it works out one huge whole number."""
    if type(base) is type(exponent) is int and (base.bit_length() - 1) * exponent > 8 * _MAX_BYTES[int]:
        raise RanAway
    return base**exponent


def _holds_a_huge_value(frame: FrameType) -> bool:
    own, code = frame.f_locals, frame.f_code
    for name in code.co_varnames or code.co_names:
        value = own.get(name)
        if type(value) in _MAX_BYTES and sys.getsizeof(value) > _MAX_BYTES[type(value)]:
            return True
    return False
