"""Says how a variable differs from the solution's in form. It never quotes or compares a number in words."""

from collections.abc import Iterator, Set
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.hints.evidence import Hint
from autograder.ordinary.hints.exercise import Exercise
from autograder.sandbox.inside.hints.changes import as_text
from autograder.sandbox.shared.wire import Opaque

_TYPES = {"list": "a list", "tuple": "a tuple", "set": "a set", "dict": "a dictionary", "str": "text"}
_TYPES |= {"ndarray": "an array", "DataFrame": "a DataFrame", "Series": "a Series", "NoneType": "`None`"}
_TYPES |= {"int": "a whole number", "float": "a number", "bool": "`True` or `False`"}
_ENTRIES = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "M": "dates", "m": "durations"}
MAX_NAMED = 4


class _Difference(NamedTuple):
    # What does the same to the solution's value, to see whether the tests mind.
    # See sandbox/inside/hints/changes.py.
    change: str
    pattern: str
    said: str


def in_form(exercise: Exercise, got: Any) -> Hint | None:
    """Of the solution's labels, only those that were released are repeated."""
    right, name = exercise.value, exercise.name
    subject = f"`{name}`" if exercise.part.form == "variable" else f"The result of `{name}`"
    found = _of_type(got, right)
    # Even the length or the order of a choice is a part of its answer.
    if type(got) is type(right) and not exercise.is_stated:
        found = _of_contents(got, right, exercise.bench.solved.words)
    for each in found:
        if exercise.minds(each.change):
            return Hint(each.pattern, f"{subject} {each.said}.")
    return None


def _of_type(got: Any, right: Any) -> Iterator[_Difference]:
    own, wanted = type(got).__name__, type(right).__name__
    if (
        own == wanted
        or {own, wanted} <= {"int", "float"}
        or isinstance(right, Opaque)
        or wanted not in _TYPES
    ):
        return
    if own in _TYPES:
        needed = "a number" if wanted == "int" else _TYPES[wanted]
        said = f"is {_TYPES[own]}, where the test needs {needed}"
        is_spread = np.iterable(got) and not isinstance(got, str) and not np.iterable(right)
        yield _plainly(
            "nested" if is_spread and own not in ("list", "tuple") else f"converted to {own}", said
        )


def _of_contents(got: Any, right: Any, words: Set[str]) -> Iterator[_Difference]:
    is_table = hasattr(right, "columns")
    if is_table:
        yield from _of_columns(list(got.columns), list(right.columns), words)
    elif isinstance(right, np.ndarray):
        if got.ndim != right.ndim:
            more = got.ndim > right.ndim
            yield _plainly("nested" if more else "flattened", f"has too {'many' if more else 'few'} axes")
            return
        if got.shape != right.shape and got.shape == right.shape[::-1]:
            yield _plainly("transposed", "has its axes in the wrong order")
        if got.ndim == 2 and (by := got.shape[1] - right.shape[1]):
            yield _plainly(
                "wider" if by > 0 else "narrower", f"has too {'many' if by > 0 else 'few'} columns"
            )
    if not isinstance(right, list | tuple | set | dict) and not np.ndim(right):
        return
    if isinstance(right, list | tuple) and len(kinds := {type(each).__name__ for each in right}) == 1:
        own, (wanted,) = {type(each).__name__ for each in got}, kinds
        if (
            len(own) == 1
            and own | kinds <= _TYPES.keys()
            and own != kinds
            and own | kinds != {"int", "float"}
        ):
            said = f"has {_TYPES[min(own)]} in each place, where the test needs {_TYPES[wanted]}"
            yield _plainly("entries to " + min(own), said)
    if isinstance(right, dict) and len(got) == len(right) and got.keys() != right.keys():
        yield _plainly("rekeyed", "has other keys than the test needs")
    rows = "rows" if getattr(right, "ndim", 1) > 1 else "entries"
    if _has_gaps(got) and not _has_gaps(right):
        yield _plainly("with a gap", "has missing values (NaN), and should have none")
    if by := len(got) - len(right):
        yield _plainly("longer" if by > 0 else "shorter", f"has too {'many' if by > 0 else 'few'} {rows}")
        return
    yield from _of_entries(got, right, words)
    if isinstance(right, list | tuple | np.ndarray) or hasattr(right, "iloc"):
        listed, due = _rows_of(got), _rows_of(right)
        if listed != due and sorted(listed) == sorted(due):
            yield _plainly("reversed", f"has the right {rows}, in the wrong order")
        elif listed == due and hasattr(right, "iloc") and not got.index.equals(right.index):
            yield _plainly("relabelled", "has the right values, but the wrong index")


def _of_columns(own: list[Any], wanted: list[Any], words: Set[str]) -> Iterator[_Difference]:
    def naming(columns: list[Any]) -> str:
        named = [f"`{each}`" for each in columns if each in words][:MAX_NAMED]
        return f", such as {', '.join(named)}" if named else ""

    missing, spare = (
        [each for each in wanted if each not in own],
        [each for each in own if each not in wanted],
    )
    if missing and len(missing) == len(spare):
        yield _Difference(
            "renamed", "has other columns", f"lacks columns that the test needs{naming(missing)}"
        )
    elif missing:
        yield _Difference("narrower", "lacks columns", f"lacks columns that the test needs{naming(missing)}")
    if spare and not missing:
        yield _Difference("wider", "has spare columns", f"has columns that it should not{naming(spare)}")
    if own != wanted and not missing and not spare:
        yield _plainly("columns reversed", "has the right columns, in the wrong order")


def _of_entries(got: Any, right: Any, words: Set[str]) -> Iterator[_Difference]:
    is_table = hasattr(right, "columns")
    if is_table and got.columns.is_unique and right.columns.is_unique:
        pairs = [(at, name, got[name], right[name]) for at, name in enumerate(right.columns) if name in got]
    else:
        pairs = [(0, "", got, right)] if hasattr(right, "dtype") else []
    for at, name, own, wanted in pairs:
        held, needed = (_ENTRIES.get(each.dtype.kind, "text or other objects") for each in (own, wanted))
        if held != needed:
            where = (f" in `{name}`" if name in words else " in one column") * is_table
            target = {"floats": "float", "integers": "int", "booleans": "bool"}.get(held, "str")
            said = f"holds {held}{where}, where the test needs {needed}"
            yield _Difference(f"cast to {target} {at}", "has the wrong type of entries", said)


def _plainly(change: str, said: str) -> _Difference:
    return _Difference(change, said, said)


def _has_gaps(value: Any) -> bool:
    if hasattr(value, "isna"):
        return bool(np.any(value.isna()))
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and bool(np.isnan(value).any())


def _rows_of(value: Any) -> list[str]:
    return [as_text(row) for row in (np.asarray(value).tolist() if hasattr(value, "shape") else value)]
