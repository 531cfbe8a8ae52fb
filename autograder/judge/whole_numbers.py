"""Integer arrays, on which careless code cuts off its fractions: makes them, and finds the untried."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.calls import Call


def with_whole_numbers(*args: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the arguments with each float array in turn rounded to integers, then with all of them rounded.

    One at a time, since `np.zeros_like(y)` may go wrong only when the other arrays hold fractions. Give
    values large enough to stay apart when rounded.

    >>> for args in with_whole_numbers(np.array([1.2, 6.7]), 0.5):
    ...     print(args)
    (array([1, 7]), 0.5)
    """
    floats = [i for i, arg in enumerate(args) if isinstance(arg, np.ndarray) and arg.dtype.kind == "f"]
    choices = [[i] for i in floats]
    if len(floats) != 1:
        choices.append(floats)
    for chosen in choices:
        yield tuple(arg.round().astype(int) if i in chosen else arg for i, arg in enumerate(args))


def untried_arguments(calls: Iterable[Call]) -> list[str]:
    """The array arguments that no call gives as integers, though the reference has an answer for those."""
    tried: set[tuple[str, int]] = set()
    could_be: dict[tuple[str, int], str] = {}
    for call in calls:
        member, names = call.member, call.parameters
        for place, value in enumerate(call.args):
            kind = value.dtype.kind if isinstance(value, np.ndarray) and value.ndim else ""
            if kind in ("i", "u"):
                tried.add((member, place))
            elif kind == "f" and (member, place) not in could_be and _may_be_whole(call, place):
                name = names[place] if place < len(names) else f"argument {place + 1}"
                could_be[member, place] = f"{member}: {name}" if member else name
    return [name for key, name in could_be.items() if key not in tried]


def _may_be_whole(call: Call, place: int) -> bool:
    value = call.args[place]
    # Probabilities, correlations and the like mean nothing once they are rounded.
    if call.reference is None or call.is_plot or not np.isfinite(value).all() or (abs(value) <= 1).all():
        return False

    def result_with(array: np.ndarray) -> Any:
        args = (*call.args[:place], array, *call.args[place + 1 :])
        return replace(call, args=args).repeat_with(call.reference)

    try:
        result = result_with(value.round())
        parts = (compare.numbers(part) for part in (result if isinstance(result, tuple) else [result]))
        return all(part is None or np.isfinite(part).all() for part in parts)
    except Exception:
        return False
