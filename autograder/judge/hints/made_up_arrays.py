"""Makes up small arrays, tables and numbers for hidden checks. All other inputs come from made_up.py.

They keep what all of a check's inputs have in common (types, which sizes match, signs, ranges, sums of one),
since a task may rely on any of that. No value is copied.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.judge.calls import Call
from autograder.sandbox.shared.frames import is_labelled

TRIES = 48
MAX_ENTRIES = 64
# An argument's place and one of its axes. A whole number, such as k, is a size too, with the axis -1.
Size = tuple[int, int]
# A task whose tables are all like this may well rely on it.
STRUCTURES = {"lower triangular", "upper triangular", "unit columns"}


@dataclass(frozen=True)
class _Kind:
    """What one argument is like."""

    # "f" for floats, "i" for integers, "b" for booleans, "text", "frame", "series", or "fixed" for an option.
    type: str
    axes: int = 0
    is_list: bool = False
    facts: frozenset[str] = frozenset()
    # For indices and counts: the size that bounds them, and how far below it they stay.
    bound: tuple[Size, int] | None = None
    # An option's value, or each column's label and kind.
    detail: Any = None


@dataclass(frozen=True)
class _Recipe:
    """What a check's inputs have in common."""

    kinds: tuple[_Kind, ...]
    # Each size's least and greatest value.
    ranges: tuple[tuple[Size, int, int], ...]
    # (a, b, least, greatest) for a - b.
    gaps: tuple[tuple[Size, Size, int, int], ...]


def made_up_arrays(failed: list[Call], calls: list[Call], public: str) -> Iterator[Call]:
    """Calls like those that failed, smallest first. Text is kept only if it is in `public`."""
    recipes: dict[_Recipe, Call] = {}
    for call in failed:
        # A reference made inside a check may hold hidden data.
        if call.is_self_contained and call.args and not call.kwargs:
            alike = [other.args for other in calls if _layout(other.args) == _layout(call.args)]
            if recipe := _recipe(call.args, alike, public):
                recipes.setdefault(recipe, call)
    made = [(args, call) for recipe, call in list(recipes.items())[:3] for args in _inputs_from(recipe)]
    for args, call in sorted(made, key=lambda pair: _entries(pair[0])):
        yield Call(args, {}, call.tolerance, reference=call.reference, effects=call.effects)


def _layout(args: tuple[Any, ...]) -> list[int]:
    return [len(_shape(value)) for value in args]


def _shape(value: Any) -> tuple[int, ...]:
    if is_labelled(value):
        return (len(value),)
    try:
        return np.shape(value)
    except ValueError:
        return ()


def _entries(args: tuple[Any, ...]) -> int:
    return sum(np.size(value) for value in args)


def _recipe(args: tuple[Any, ...], alike: list[tuple[Any, ...]], public: str) -> _Recipe | None:
    sizes: dict[Size, np.ndarray] = {}
    for place, values in enumerate(zip(*alike, strict=True)):
        for axis, lengths in enumerate(zip(*map(_shape, values), strict=True)):
            sizes[place, axis] = np.array(lengths)
        if all(isinstance(v, int | np.integer) and not isinstance(v, bool) and v >= 0 for v in values):
            sizes[place, -1] = np.array(values, float)
    kinds = [_kind(value, [each[place] for each in alike], sizes, public) for place, value in enumerate(args)]
    if None in kinds or all(kind and kind.type == "fixed" for kind in kinds):
        return None
    ranges = []
    for size, seen in sizes.items():
        is_fixed = size[1] >= 0 and not np.ptp(seen) and seen[0] <= 3
        ranges.append(
            (size, int(seen[0]), int(seen[0])) if is_fixed else (size, 1 if seen.min() <= 1 else 2, 9)
        )
    gaps = []
    for a, b in itertools.permutations(sizes, 2):
        gap, are_axes = sizes[a] - sizes[b], min(a[1], b[1]) >= 0
        if not np.ptp(gap) and gap[0] in (0, 1):
            gaps.append((a, b, int(gap[0]), int(gap[0])))
        elif are_axes and a[0] == b[0] and gap.min() > 0:
            gaps.append((a, b, 1, 9))
        elif a[1] >= 0 > b[1] and gap.min() >= 0:
            gaps.append((a, b, 0, 9))
    return _Recipe(tuple(kind for kind in kinds if kind), tuple(ranges), tuple(gaps))


def _kind(value: Any, alike: list[Any], sizes: dict[Size, np.ndarray], public: str) -> _Kind | None:
    if value is None or isinstance(value, bool) or (isinstance(value, str) and value in public):
        return _Kind("fixed", detail=value)
    if is_labelled(value):
        return _table_kind(value, public)
    if not isinstance(value, int | float | np.number | np.ndarray | list):
        return None
    try:
        arrays, own = [np.asarray(each) for each in alike], np.asarray(value)
    except ValueError:
        return None
    if own.dtype.kind == "U" and own.ndim:
        return _Kind("text", own.ndim, is_list=True)
    if not all(array.dtype.kind in "biuf" and array.size for array in arrays):
        return None
    bound = None
    if own.ndim and all(array.dtype.kind in "iu" and array.min() >= 0 for array in arrays):
        tops = np.array([array.max() for array in arrays])
        bounds = [(size, int((tops < seen).all())) for size, seen in sizes.items() if (tops <= seen).all()]
        bound = min(bounds, key=lambda pair: sizes[pair[0]].sum(), default=None)
    facts = frozenset.intersection(*map(facts_of, arrays)) | ({"gaps"} if np.isnan(own).any() else set())
    return _Kind(own.dtype.kind.replace("u", "i"), own.ndim, isinstance(value, list), facts, bound)


def _table_kind(table: Any, public: str) -> _Kind | None:
    columns = []
    for label, column in table.items() if table.ndim == 2 else [("", table)]:
        if not isinstance(label, str):
            return None
        kind = column.dtype.kind if column.dtype.kind in "bifM" else "text"
        facts = (
            facts_of(column.to_numpy(float, na_value=np.nan)) & {"positive"} if kind in "if" else frozenset()
        )
        if label in public:
            is_category = column.dtype.name == "category"
            columns.append((label, _Kind(kind, 1, facts=facts), bool(column.isna().any()), is_category))
    return _Kind("frame" if table.ndim == 2 else "series", 1, detail=tuple(columns)) if columns else None


def facts_of(array: np.ndarray) -> frozenset[str]:
    known = array[~np.isnan(array)].astype(float)
    rows = np.sort(np.atleast_1d(array).astype(float), axis=-1)
    is_square = array.ndim == 2 and array.shape[0] == array.shape[1]
    is_table = array.ndim == 2 and min(array.shape) > 1
    facts = {
        "positive": (known > 0).all(),
        "not negative": (known >= 0).all(),
        "at most one": (abs(known) <= 1).all(),
        "at most a half": (abs(known) <= 0.5).all(),
        "binary": array.ndim and np.isin(known, (0, 1)).all(),
        "signs": array.ndim and np.isin(known, (-1, 1)).all(),
        "whole": (known % 1 == 0).all(),
        "distinct": (np.diff(rows) != 0).all(),
        "sorted": array.ndim == 1 and (rows == array).all(),
        "sums to one": array.ndim and np.allclose(rows.sum(axis=-1), 1),
        "symmetric": is_square and np.allclose(array, array.T),
        "ones first": array.ndim == 2 and (array[:, 0] == 1).all(),
        "lower triangular": is_table and not np.triu(array, 1).any(),
        "upper triangular": is_table and not np.tril(array, -1).any(),
        "unit columns": is_table and np.allclose(np.square(array, dtype=float).sum(axis=0), 1),
    }
    return frozenset(fact for fact, is_so in facts.items() if is_so)


@lru_cache(maxsize=256)
def _inputs_from(recipe: _Recipe) -> list[tuple[Any, ...]]:
    rng, made = np.random.default_rng(0), {}
    for attempt in range(TRIES):
        if (sizes := _sizes(recipe, 3 + attempt * 4 // TRIES, rng)) is not None:
            args = tuple(_value(kind, place, sizes, rng) for place, kind in enumerate(recipe.kinds))
            if _entries(args) <= MAX_ENTRIES and all(map(_is_ordinary, recipe.kinds, args)):
                made[repr(args)] = args
    return list(made.values())


def _sizes(recipe: _Recipe, top: int, rng: np.random.Generator) -> dict[Size, int] | None:
    for _ in range(20):
        sizes: dict[Size, int] = {}
        for size, least, most in recipe.ranges:
            most = min(most, top)
            for a, b, low, high in recipe.gaps:
                if a == size and b in sizes:
                    least, most = max(least, sizes[b] + low), min(most, sizes[b] + high)
                elif b == size and a in sizes:
                    least, most = max(least, sizes[a] - high), min(most, sizes[a] - low)
            if least > most:
                break
            sizes[size] = int(rng.integers(least, most + 1))
        else:
            return sizes
    return None


def _value(kind: _Kind, place: int, sizes: dict[Size, int], rng: np.random.Generator) -> Any:
    if kind.type == "fixed":
        return kind.detail
    if (place, -1) in sizes:
        return sizes[place, -1]
    shape = tuple(sizes[place, axis] for axis in range(kind.axes))
    if kind.type in ("frame", "series"):
        return _table(kind, shape, rng)
    array = _array(kind, shape, sizes, rng)
    return array.tolist() if kind.is_list or not shape else array


def _array(
    kind: _Kind, shape: tuple[int, ...], sizes: dict[Size, int], rng: np.random.Generator
) -> np.ndarray:
    facts = kind.facts
    choices: Any = range(1 if "positive" in facts else 0 if "not negative" in facts else -2, 7)
    if kind.type == "text":
        return rng.choice(list("abc"), shape)
    if kind.type == "M":
        return np.datetime64("2024-01-30", "s") + rng.integers(4, size=shape) * np.timedelta64(1, "D")
    if "binary" in facts or "signs" in facts or kind.type == "b":
        choices = [-1, 1] if "signs" in facts and "binary" not in facts else [0, 1]
    elif "sums to one" in facts:
        return (1 + rng.multinomial(10 - shape[-1], np.ones(shape[-1]) / shape[-1], shape[:-1])) / 10
    elif kind.bound:
        choices = range(int("positive" in facts), max(2, sizes[kind.bound[0]] + 1 - kind.bound[1]))
    elif "at most one" in facts and kind.type == "f":
        choices = [0.1, 0.2, 0.25, 0.4, 0.5] + [0.75, 0.8] * ("at most a half" not in facts)
    elif not shape and kind.type == "f":
        # 0 and 1 hide most mistakes.
        choices = [value for value in choices if value not in (0, 1)] + [0.5] * ("whole" not in facts)
    elif kind.type == "f" and "whole" not in facts and rng.random() < 0.3:
        choices = [value + half for value in choices for half in (0, 0.5)]
    array = rng.choice(choices, shape)
    if shape and "distinct" in facts and len(choices) >= shape[-1] and (kind.type == "i" or len(shape) == 1):
        array = rng.permuted(np.broadcast_to(choices, (*shape[:-1], len(choices))), axis=-1)[..., : shape[-1]]
    array = np.array(array, {"f": float, "i": int, "b": bool}[kind.type])
    if "sorted" in facts:
        array = np.sort(array)
    if "symmetric" in facts:
        array = array @ array.T + np.eye(len(array), dtype=array.dtype)
    if "ones first" in facts:
        array[:, 0] = 1
    if "gaps" in facts and shape:
        array.flat[rng.integers(array.size)] = np.nan
    return array


def _table(kind: _Kind, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
    import pandas as pd

    columns = {}
    for label, each, has_gaps, is_category in kind.detail:
        column = pd.Series(_array(each, shape, {}, rng), dtype="category" if is_category else None)
        columns[label] = column.mask(column.index == rng.integers(len(column))) if has_gaps else column
    return pd.DataFrame(columns) if kind.type == "frame" else columns[""]


def _is_ordinary(kind: _Kind, value: Any) -> bool:
    """A singular matrix or a constant column is a special case that the task may not cover."""
    if kind.type not in "fi" or kind.axes < 2 or kind.bound or kind.facts & {"binary", "signs", "gaps"}:
        return True
    array = np.asarray(value)
    varies = array.shape[-2] == 1 or np.ptp(array[..., int("ones first" in kind.facts) :], axis=-2).all()
    return bool(varies and np.all(np.linalg.matrix_rank(array) == min(array.shape[-2:])))
