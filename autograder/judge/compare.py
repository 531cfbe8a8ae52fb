"""Compares type, then shape, then values, and says what differs.

The sentences hold no number and no text from the result: a student's function could put hidden inputs there.
"""

import datetime
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from autograder.sandbox.shared.frames import holds, is_labelled, unlabelled
from autograder.sandbox.shared.wire import Use

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_WHOLE = "The result"
NO_ROUNDING = "Do not round or approximate."


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-5
    atol: float = 1e-6
    # For pandas objects: any of "index", "order" and "categories".
    ignoring: tuple[str, ...] = ()
    # Finding the words for a difference takes far longer than finding the difference.
    explains: bool = True
    # Whether a whole number too need only be near.
    is_rough: bool = False

    def close(self, got: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.isclose(got, expected, self.rtol, self.atol, equal_nan=True)

    def all_close(self, got: np.ndarray, expected: np.ndarray) -> bool:
        """Most results are right, and the plain test takes a quarter of the time of numpy's."""
        with np.errstate(all="ignore"):
            is_plainly_so = (abs(got - expected) < self.atol + self.rtol * abs(expected)).all()
            return bool(is_plainly_so or self.close(got, expected).all())


def numbers(value: Any, kind: type = float) -> np.ndarray | None:
    """The value as an array, or None if it is not a number or a regular array of them."""
    if not _is_numeric(value, kind) and not _is_numeric(value := unlabelled(value), kind):
        return None
    try:
        return np.asarray(value, dtype=kind)
    except (ValueError, OverflowError):
        return None


def difference(got: Any, expected: Any, tolerance: Tolerance, subject: str = _WHOLE) -> str | None:
    """A sentence on how `got` differs from `expected`, or None if it does not."""
    if got is None and expected is not None:
        return _nothing(subject)
    if is_labelled(expected):
        # It loads pandas, which most checks never need.
        from autograder.judge.tables import Rule, table_difference

        rule = Rule(tolerance.ignoring, partial(difference, tolerance=tolerance))
        return table_difference(got, expected, rule, subject)
    if is_labelled(got):
        got = unlabelled(got)
    if isinstance(expected, Use):
        return None if isinstance(got, Use) and got == expected else f"{subject} should be the object itself."
    if isinstance(expected, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64) or (
        type(expected).__module__.startswith("pandas")
    ):
        from autograder.judge.tables import Rule, same_cell

        rule = Rule(tolerance.ignoring, partial(difference, tolerance=tolerance))
        return None if same_cell(got, expected, rule) else f"{subject} is not the expected one."
    if isinstance(expected, tuple):
        return _tuple_difference(got, expected, tolerance, subject)
    if isinstance(expected, bool | np.bool_):
        answer = numbers(got)
        if answer is None or answer.shape or answer not in (0, 1):
            return f"{subject} should be `True` or `False`."
        return None if answer == expected else f"{subject} is the opposite of the right one."
    if isinstance(expected, complex | np.ndarray | np.generic) and np.iscomplexobj(expected):
        own, right = numbers(got, complex), np.asarray(expected)
        is_close = own is not None and own.shape == right.shape and tolerance.all_close(own, right)
        return None if is_close else f"{subject} has the wrong values."
    if not holds(expected, is_labelled) and (wanted := numbers(expected)) is not None:
        array = numbers(got)
        if fault := form_fault(got, array, wanted.shape, subject):
            return _list_fault(array, wanted, subject) if isinstance(expected, list) else fault
        assert array is not None
        if not tolerance.all_close(array, wanted):
            with np.errstate(all="ignore"):
                return _values(array, wanted, tolerance, subject) if tolerance.explains else "It differs."
        is_miscounted = not tolerance.is_rough and _miscounts(got, expected)
        return f"{subject} is close, but a whole number must be exact." if is_miscounted else None
    # Too large for a float.
    if isinstance(expected, int):
        return None if isinstance(got, int) and got == expected else f"{subject} is not the expected number."
    if isinstance(expected, np.ndarray | list):
        if count_fault(got, len(expected)):
            return f"{subject} should be a list with the right number of items."
        faults = (difference(*pair, tolerance, "An item") for pair in zip(got, expected, strict=True))
        return next(filter(None, faults), None)
    if isinstance(expected, set | frozenset):
        if not isinstance(got, set):
            return f"{subject} should be a set."
        return None if got == expected else f"{subject} does not have the right members."
    if isinstance(expected, dict):
        if not isinstance(got, dict) or got.keys() != expected.keys():
            return f"{subject} should be a dictionary, with the keys that the docstring describes."
        faults = (difference(got[key], expected[key], tolerance, "An entry") for key in expected)
        return next(filter(None, faults), None)
    if expected is None or isinstance(expected, str):
        if isinstance(got, str | None) and got == expected:
            return None
        return f"{subject} should be `None`." if expected is None else f"{subject} is not the expected text."
    raise TypeError(f"a reference returned {type(expected).__name__}, which cannot be compared")


def count_fault(got: Any, count: int, subject: str = _WHOLE) -> str | None:
    if got is None:
        return _nothing(subject)
    got = unlabelled(got) if is_labelled(got) else got
    is_sequence = isinstance(got, list | tuple) or (isinstance(got, np.ndarray) and got.ndim > 0)
    if is_sequence and len(got) == count:
        return None
    return f"{subject} does not have the right number of parts. Return the values that the docstring lists."


def form_fault(
    got: Any, array: np.ndarray | None, shape: tuple[int, ...], subject: str = _WHOLE
) -> str | None:
    """What is wrong with the type or shape of `got`, whose numbers are `array`."""
    if got is None:
        return _nothing(subject)
    if array is None:
        kind = "text" if isinstance(got, str) else "not made of real numbers in a regular shape"
        if isinstance(got, tuple) and len(got) > 1:
            kind = "several values at once"
        return f"{subject} should be {_form(shape)}, but it is {kind}."
    if array.shape == shape:
        return None
    if array.ndim != len(shape):
        spare = array.ndim > len(shape) and array.squeeze().shape == np.empty(shape).squeeze().shape
        advice = (
            "It has a spare axis of length one."
            if spare
            else "Check the axes that you sum or broadcast over."
        )
        forms = f"it should be {_form(shape)}, but is {_form(array.shape)}"
        return f"{subject} has the wrong shape: {forms}. {advice}"
    if array.shape == shape[::-1]:
        return f"{subject} has the wrong shape: its rows and columns are swapped."
    size = (
        "too many"
        if array.size > np.prod(shape)
        else "too few"
        if array.size < np.prod(shape)
        else "misplaced"
    )
    return f"{subject} has the wrong shape: {size} entries. Compare it with the shape in the docstring."


def part(index: int) -> str:
    return f"The {_ORDINALS[index]} value" if index < len(_ORDINALS) else "One of the values"


def not_finite(subject: str = _WHOLE) -> str:
    return f"{subject} has NaN or infinity. Look for a division by zero, an empty slice or a negative root."


def _list_fault(got: np.ndarray | None, wanted: np.ndarray, subject: str) -> str:
    if got is not None and got.ndim == wanted.ndim and got.size != wanted.size:
        return f"{subject} has too {'many' if got.size > wanted.size else 'few'} items."
    form = "a list" + " of lists" * (wanted.ndim - 1) + " of numbers" * bool(wanted.size)
    return f"{subject} should be {form}, laid out as the docstring says."


def _tuple_difference(got: Any, expected: tuple, tolerance: Tolerance, subject: str) -> str | None:
    if fault := count_fault(got, len(expected), subject):
        return fault
    faults = (difference(*pair, tolerance, part(i)) for i, pair in enumerate(zip(got, expected, strict=True)))
    if not (fault := next(filter(None, faults), None)):
        return None
    if (
        tolerance.explains
        and len(expected) <= len(_ORDINALS)
        and all(any(not difference(item, wanted, tolerance) for item in got) for wanted in expected)
    ):
        return "The values are right, but in the wrong order. The docstring gives the order."
    return fault


def _miscounts(got: Any, expected: Any) -> bool:
    """A relative tolerance would let a large count be off by a few."""
    if isinstance(expected, int) and isinstance(got, int):
        return got != expected
    if isinstance(expected, float) or (isinstance(expected, np.ndarray) and expected.dtype.kind == "f"):
        return False
    wanted = np.asarray(expected)
    if (abs(wanted.astype(float)) > 2**53).any():
        # A float cannot tell whole numbers of this size from their neighbours.
        pairs = zip(np.array(unlabelled(got), object).flat, np.array(expected, object).flat, strict=True)
        return any(isinstance(own, int) and isinstance(right, int) and own != right for own, right in pairs)
    return wanted.dtype.kind in "iu" and bool(
        (np.abs(np.asarray(unlabelled(got), dtype=float) - wanted) >= 0.5).any()
    )


def _values(got: np.ndarray, expected: np.ndarray, tolerance: Tolerance, subject: str) -> str:
    same = tolerance.all_close
    if not np.isfinite(got[np.isfinite(expected)]).all():
        return not_finite(subject)
    if same(-got, expected):
        return f"{subject} has the right size, but the wrong sign."
    if np.allclose(got, expected, rtol=2e-3, atol=0) or any(same(got, expected.round(d)) for d in range(5)):
        return f"{subject} is close, but not close enough. {NO_ROUNDING}"
    if same(got, expected**2):
        return f"{subject} is the square of the right one. Is a square root missing?"
    if same(got**2, expected):
        return f"{subject} is the square root of the right one. Is a square missing?"
    if got.size == 1:
        return f"{subject} is too {'high' if got > expected else 'low'}."
    if same(np.sort(got, axis=None), np.sort(expected, axis=None)):
        return f"{subject} has the right numbers in the wrong order."
    if same(got, got.flat[0]) and not same(expected, expected.flat[0]):
        return f"{subject} has the same number in every entry, but the entries should differ."
    scale = np.vdot(got, expected) / np.vdot(expected, expected)
    if same(got / scale, expected):
        return f"{subject} is off in scale: every entry is wrong by one factor. Check what you divide by."
    if same(got - np.mean(got - expected), expected):
        return f"{subject} is shifted: every entry is wrong by the same amount. Is a term missing?"
    if tolerance.close(got, expected).any():
        return f"{subject} has the right shape, but only some entries are right."
    return f"{subject} has the right shape, but the wrong values."


def _nothing(subject: str) -> str:
    return f"{subject} is `None`. Is a `return` missing?"


def _form(shape: tuple[int, ...]) -> str:
    forms = ("a single number", "a 1-D array", "a 2-D array", "a 3-D array")
    return forms[len(shape)] if len(shape) < len(forms) else "an array with many axes"


def _is_numeric(value: Any, kind: type) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in ("biufc" if kind is complex else "biuf")
    if isinstance(value, list | tuple):
        return set(map(type, value)) <= {int, float} or all(_is_numeric(item, kind) for item in value)
    return isinstance(value, int | float | kind)
