"""Whether an estimator's settings are ones that a shortcut understands."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import inf
from numbers import Integral, Real
from typing import Any

Test = Callable[[Any], bool]
Sweep = Mapping[str, Sequence[Any]]  # the swept parameter and its values, or empty


def one_of(*allowed: Any) -> Test:
    return lambda value: any(type(value) is type(other) and value == other for other in allowed)


def number(least: float, most: float = inf, kind: type = Real) -> Test:
    """A test for a finite number in a range."""

    def test(value: Any) -> bool:
        is_number = isinstance(value, kind) and type(value) is not bool
        return is_number and least <= value <= most and value < inf

    return test


FLAG = one_of(True, False)
COUNT = number(1, kind=Integral)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return kind().get_params()


def understood(estimator: Any, tests: Mapping[str, Test], sweep: Sweep) -> bool:
    """Each parameter must pass its test or be at its default, so one that scikit-learn adds later is safe."""
    kind: type = type(estimator)
    return all(
        (name in tests and tests[name](value)) or one_of(default)(value)
        for name, default in _defaults(kind).items()
        for value in sweep.get(name, [getattr(estimator, name)])
    )
