"""What checks are written with, beside the `student` and `rng` fixtures."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pytest
from numpy.typing import ArrayLike

STANDARD_ERRORS = 6


def exercise(name: str, points: float, on: str = "", numpy_only: bool = False) -> pytest.MarkDecorator:
    """Mark a test as a check of the answer `name`. `on` tells the student what kind of input it uses.

    >>> @exercise("bias", points=1, on="skewed predictions")
    ... def test_bias(student, rng):
    ...     student.agrees_with(bvcore.bias, rng.exponential(3, size=9), 2.5)
    """
    if not 0 <= points < float("inf"):
        raise ValueError(f"points must be zero or more, not {points}")
    return pytest.mark.exercise(name=name, points=float(points), on=on, numpy_only=numpy_only)


def plausible(estimate: ArrayLike, expected: ArrayLike, se: ArrayLike) -> bool:
    """Whether every estimate is within six standard errors.

    >>> plausible(estimate=5.52, expected=5.49, se=0.03)
    True
    """
    return bool(np.all(np.abs(np.subtract(estimate, expected)) <= STANDARD_ERRORS * np.asarray(se)))


def in_turn(items: Iterable[Any]) -> Callable[..., Any]:
    """A function that gives the next item on each call. The student and the reference each start afresh.

    >>> draw = in_turn(["first", "second"])
    >>> draw(), draw(), draw()
    ('first', 'second', 'first')
    """
    return _Turns(list(items))


class _Turns:
    def __init__(self, items: list[Any]) -> None:
        self._items, self._calls = items, 0

    def __call__(self, *_args: Any, **_kwargs: Any) -> Any:
        self._calls += 1
        return self._items[(self._calls - 1) % len(self._items)]

    def __repr__(self) -> str:
        return f"in_turn({self._items!r})"
