"""Turns a check's arguments into integer arrays, on which careless code cuts off its fractions."""

from collections.abc import Iterator
from typing import Any

import numpy as np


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
