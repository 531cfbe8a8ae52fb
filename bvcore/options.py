"""The one guard on saving work: it is saved only for the classes and the options that we know."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import inf
from numbers import Integral, Real
from typing import Any

from sklearn import clone
from sklearn.pipeline import Pipeline

Test = Callable[[Any], bool]
Sweep = Mapping[str, Sequence[Any]]  # the swept parameter and its values, or empty
Known = Mapping[type, Mapping[str, Test]]  # for each class, the values other than defaults that are known


def one_of(*allowed: Any) -> Test:
    return lambda value: any(type(value) is type(other) and value == other for other in allowed)


def number(least: float, most: float = inf, kind: type = Real) -> Test:
    """A test for a finite number in a range."""

    def test(value: Any) -> bool:
        is_number = isinstance(value, kind) and type(value) is not bool
        return is_number and least <= value <= most and value < inf

    return test


def anything(names: str) -> dict[str, Test]:
    """Tests that pass every value of these options."""
    return dict.fromkeys(names.split(), lambda _: True)


FLAG = one_of(True, False)
COUNT = number(1, kind=Integral)


def understood(estimator: Any, known: Known, sweep: Sweep) -> bool:
    """Whether the class is listed, and each option either passes its test or is at its default.

    So a subclass is not understood, and nor is any use of an option that scikit-learn adds later.
    """
    kind: type = type(estimator)
    if kind not in known:
        return False
    # Some settings, such as callbacks, are not parameters. A clone keeps those, and drops what was fitted.
    if _has_extras(estimator) and _has_extras(clone(estimator)):
        return False
    tests = known[kind]
    return all(
        (name in tests and tests[name](value)) or one_of(default)(value)
        for name, default in _defaults(kind).items()
        for value in sweep.get(name, [getattr(estimator, name)])
    )


def _has_extras(estimator: Any) -> bool:
    """`set_output` leaves an attribute too, but changes no numbers."""
    kind: type = type(estimator)
    return bool(vars(estimator).keys() - vars(_blank(kind)).keys() - {"_sklearn_output_config"})


@cache
def _blank(kind: type) -> Any:
    return kind([]) if kind is Pipeline else kind()


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return _blank(kind).get_params(deep=False)
