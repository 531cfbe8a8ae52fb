"""Writes values as Python source."""

import contextlib
import math
from typing import Any

import numpy as np

from autograder.sandbox.shared import frames, uses

KEPT = "_kept_"
# In characters. Nobody would paste a longer value into a test.
MAX_LENGTH = 240
_BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}"}


class _NoLiteral(Exception):
    pass


class Kept:
    """The values that have no literal. Source that needs one calls this, by the name `KEPT`."""

    def __init__(self) -> None:
        self._values: list[Any] = []

    def __call__(self, number: int) -> Any:
        return uses.kept(self._values[number])

    def source_of(self, value: Any) -> str:
        if text := literal(value):
            return text
        self._values.append(uses.kept(value))
        return f"{KEPT}({len(self._values) - 1})"


def literal(value: Any) -> str | None:
    """Short source that gives exactly this value, with numpy as `np` and pandas as `pd`."""
    with contextlib.suppress(_NoLiteral, RecursionError, ValueError):
        return _written(value)
    return None


def is_data(value: Any) -> bool:
    """Whether it is made only of numbers, text, containers, arrays and tables."""
    if type(value) is dict:
        return all(map(is_data, value.items()))
    if type(value) in _BRACKETS:
        return all(map(is_data, value))
    is_scalar = isinstance(value, int | float | complex | str | np.number | np.bool_ | None)
    return is_scalar or type(value) is np.ndarray or frames.is_labelled(value)


def _written(value: Any) -> str:
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    kind = type(value)
    if isinstance(value, list | tuple | set | dict) and len(value) > MAX_LENGTH:
        raise _NoLiteral
    if (kind is np.ndarray or frames.is_labelled(value)) and value.size > MAX_LENGTH:
        raise _NoLiteral
    if kind is float and not math.isfinite(value):
        text = f"float('{value}')"
    elif (
        value is None or kind in (bool, int, float, complex, str, bytes, range) or (kind is set and not value)
    ):
        text = repr(value)
    elif kind in _BRACKETS:
        items = sorted(map(_written, value)) if kind is set else map(_written, value)
        text = (", ".join(items) + "," * (kind is tuple and len(value) == 1)).join(_BRACKETS[kind])
    elif kind is dict:
        text = ", ".join(f"{_written(key)}: {_written(item)}" for key, item in value.items()).join("{}")
    elif kind is np.ndarray:
        text = f"np.array({_written(value.tolist())})"
    elif frames.is_labelled(value) and kind.__name__ in ("DataFrame", "Series"):
        data = value.to_dict("list") if value.ndim == 2 else value.tolist()
        labels = value.index.tolist()
        index = "" if labels == list(range(len(labels))) else f", index={_written(labels)}"
        text = f"pd.{kind.__name__}({_written(data)}{index})"
    else:
        raise _NoLiteral
    if len(text) > MAX_LENGTH:
        raise _NoLiteral
    return text
