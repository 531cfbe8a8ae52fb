"""Ways to spoil a right result, to learn which of them its tests notice."""

import contextlib
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograder.sandbox.shared import uses

Change = Callable[[Any], Any]
SIZES = (1e-5, 1e-3, 1e-2, 1e-1)
_CONVERSIONS: dict[str, Change] = {"list": list, "tuple": tuple, "set": set, "ndarray": np.array, "str": str}
_CONVERSIONS |= {"int": int, "float": float, "dict": dict, "NoneType": lambda value: None}


def changed(value: Any, change: str) -> Any:
    """A change that does not fit the value leaves it as it is."""
    kind, _, target = change.partition(" to ")
    with contextlib.suppress(Exception):
        if kind == "converted":
            return _converted(value, target)
        if kind == "entries":
            return type(value)(_converted(each, target) for each in value)
        if kind == "cast":
            return _cast(value, *target.split())
        return _CHANGES[change](uses.kept(value))
    return value


def as_text(value: Any) -> str:
    """Equal for equal values."""
    if hasattr(value, "iloc"):
        return f"{type(value)} {value.to_csv()} {value.dtypes}"
    with np.printoptions(precision=12):
        return repr(value).replace("-0.0", "0.0")


def _each(change: Change, value: Any) -> Any:
    if type(value) in (list, tuple, set):
        return type(value)(_each(change, item) for item in value)
    if isinstance(value, dict):
        return {key: _each(change, item) for key, item in value.items()}
    if hasattr(value, "columns"):
        return value.apply(partial(_each, change))
    try:
        return change(value)
    except Exception:
        return value


def _is_truth(value: Any) -> bool:
    return isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_


def _altered(value: Any) -> Any:
    if _is_truth(value):
        return value ^ True
    return value + "?" if isinstance(value, str) else value * 2 + 1


def _negated(value: Any) -> Any:
    return value if _is_truth(value) else 0 - value


def _moved(times: float, plus: float, value: Any) -> Any:
    return value * times + plus if np.asarray(value).dtype.kind in "fc" else value


def _reversed(value: Any) -> Any:
    return value[::-1] if isinstance(value, list | tuple) or np.ndim(value) else value


def _of_parts(change: Change, places: tuple[int, ...], value: Any) -> Any:
    if type(value) is not tuple or places[-1] >= len(value):
        return value
    return tuple(_each(change, part) if at in places else part for at, part in enumerate(value))


def _at(place: int, value: Any) -> Any:
    if isinstance(value, dict):
        return value | {(key := list(value)[place]): _each(_altered, value[key])}
    items = value if isinstance(value, np.ndarray) else list(value)
    items[place] = _each(_altered, items[place])
    return items if items is value else "".join(items) if isinstance(value, str) else type(value)(items)


def _resized(by: int, value: Any) -> Any:
    if isinstance(value, dict):
        return dict(list(value.items())[:-1]) if by < 0 else value | {"?": next(iter(value.values()))}
    if isinstance(value, set):
        return set(sorted(value)[:-1]) if by < 0 else value | {"?"}
    rows = [*range(len(value)), 0][: len(value) + by]
    return value.take(rows, axis=0) if hasattr(value, "take") else type(value)(value[at] for at in rows)


def _widened(by: int, value: Any) -> Any:
    if by > 0 and hasattr(value, "columns"):
        return value.assign(**{"?": 0})
    return value.take([*range(value.shape[1]), 0][: value.shape[1] + by], axis=1)


def _with_a_gap(value: Any) -> Any:
    if hasattr(value, "iloc"):
        return value.mask(np.indices(value.shape)[0] == 0)
    return np.where(np.indices(np.shape(value))[0] == 0, np.nan, value)


def _cast(value: Any, kind: str, column: str) -> Any:
    return value.astype({value.columns[int(column)]: kind} if hasattr(value, "columns") else kind)


def _converted(value: Any, target: str) -> Any:
    if target in ("int", "float") and np.ndim(value):
        value = np.sum(np.asarray(value))
    if target in ("list", "tuple", "set") and not np.iterable(value):
        value = [value]
    if target not in ("DataFrame", "Series"):
        return _CONVERSIONS[target](value)
    import pandas as pd

    return value.iloc[:, 0] if hasattr(value, "columns") else getattr(pd, target)(value)


# If the tests miss one of these, more than one result may be right.
OF_MEANING: dict[str, Change] = {
    "altered": partial(_each, _altered),
    "negated": partial(_each, _negated),
    "reversed": _reversed,
    **{f"part {at} altered": partial(_of_parts, _altered, (at,)) for at in range(3)},
    # Two factors of a product, as in an SVD, may both change sign and still be right.
    **{
        f"parts {two} negated": partial(_of_parts, _negated, two)
        for two in itertools.combinations(range(3), 2)
    },
}
# If a test misses one of these, it does not tell its reader the whole result.
OF_DETAIL: dict[str, Change] = {
    "altered": OF_MEANING["altered"],
    "negated": OF_MEANING["negated"],
    "first altered": partial(_at, 0),
    "last altered": partial(_at, -1),
}
OF_PRECISION: dict[str, Change] = {
    **{f"scaled by {by}": partial(_each, partial(_moved, 1 + by, 0)) for by in SIZES},
    **{f"shifted by {by}": partial(_each, partial(_moved, 1, by / 10)) for by in SIZES},
}
_CHANGES: dict[str, Change] = {
    **OF_MEANING,
    **OF_DETAIL,
    **OF_PRECISION,
    "shorter": partial(_resized, -1),
    "longer": partial(_resized, 1),
    "narrower": partial(_widened, -1),
    "wider": partial(_widened, 1),
    "transposed": lambda value: value.T,
    "nested": lambda value: np.asarray(value)[..., None],
    "flattened": np.ravel,
    "rekeyed": lambda value: {f"{key}?": item for key, item in value.items()},
    "renamed": lambda value: value.rename(columns="{}?".format),
    "columns reversed": lambda value: value.iloc[:, ::-1],
    "relabelled": lambda value: value.set_axis(range(1, 2 * len(value), 2)),
    "with a gap": _with_a_gap,
}
