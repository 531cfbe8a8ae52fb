"""What the inputs of an exercise's calls are like.

A trait is something that a task might rule out, such as an empty list or a negative number. An input is taken
to be allowed if each of its traits is found in some call that the instructor wrote.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from autograder.judge.hints.made_up_arrays import STRUCTURES, facts_of
from autograder.sandbox.shared.frames import is_labelled

# The arguments by place or keyword.
Inputs = dict[int | str, Any]
# An argument, and then the steps into it: ITEM, KEY, or the label of a field.
Path = tuple[Hashable, ...]
ITEM, KEY = ("item",), ("key",)
COLLECTIONS = (list, tuple, set, frozenset)
# Of a long collection, only so many items are looked at, and its extremes.
MAX_ITEMS = 60
_ARRAY_FACTS = {"sums to one", "symmetric", "ones first", *STRUCTURES}


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0


def is_container(value: Any) -> bool:
    return isinstance(value, (*COLLECTIONS, dict)) or is_array(value) or is_labelled(value)


def items_of(value: Any) -> list[Any]:
    """In an order that is the same in every process. An array's are its entries."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return np.ravel(value).tolist() if is_array(value) else list(value)


class Domain:
    """The inputs that are like these."""

    def __init__(self, inputs: Sequence[Inputs]) -> None:
        self.inputs = inputs
        # The places of tuples and dictionaries that always have the same fields, such as (name, age).
        self.records: set[Path] = set()
        self.seen: dict[Path, list[Any]] = defaultdict(list)
        for each in inputs:
            for name, value in each.items():
                self.seen[name,].append(value)
        for path in (waiting := list(self.seen)):
            if _are_records(self.seen[path], is_nested=len(path) > 1):
                self.records.add(path)
            for value in self.seen[path][: 20 * MAX_ITEMS]:
                for inner, part in self.parts(value, path):
                    waiting += [inner] * (inner not in self.seen)
                    self.seen[inner].append(part)
        self.seen = dict(self.seen)
        self._traits = {trait for each in inputs for trait in self._traits_of(each)}
        self._allowed: dict[tuple[Path, type, Any], bool] = {}

    def parts(self, value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
        if is_labelled(value) and value.ndim == 2:
            yield from (((*path, label), column) for label, column in value.items())
        elif path in self.records and isinstance(value, dict | list | tuple):
            fields = value.items() if isinstance(value, dict) else enumerate(value)
            yield from (((*path, label), part) for label, part in fields)
        elif isinstance(value, dict):
            yield from (((*path, KEY), key) for key in _some(list(value)))
            yield from (((*path, ITEM), item) for item in _some(list(value.values())))
        elif is_container(value):
            yield from (((*path, ITEM), item) for item in _some(items_of(value)))

    def walk(self, value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
        yield path, value
        for inner, part in self.parts(value, path):
            yield from self.walk(part, inner)

    def allows(self, inputs: Inputs) -> bool:
        return all(trait in self._traits for trait in self._traits_of(inputs))

    def allows_at(self, path: Path, atom: Any) -> bool:
        if (key := (path, type(atom), atom)) not in self._allowed:
            self._allowed[key] = all(self.has(path, trait) for trait in _of_value(atom))
        return self._allowed[key]

    def has(self, path: Path, trait: Hashable) -> bool:
        return (path, trait) in self._traits

    def _traits_of(self, inputs: Inputs) -> Iterator[Hashable]:
        atoms: dict[Path, set[Any]] = defaultdict(set)
        for name, argument in inputs.items():
            for path, value in self.walk(argument, (name,)):
                yield from ((path, trait) for trait in _of_value(value, path in self.records))
                if isinstance(value, str | int):
                    atoms[path].add(value)
                elif path in self.records and isinstance(value, tuple | list) and len(value) == 2:
                    yield from ((path, trait) for trait in _of_pair(*value))
                    yield from ((path, "reversed", trait) for trait in _of_pair(*value[::-1]))
        for a, b in itertools.permutations(inputs, 2):
            yield from ((a, b, trait) for trait in _of_pair(inputs[a], inputs[b]))
        # A key that is looked up, or a neighbour in a graph, is always one of those in another place.
        for inner, outer in itertools.permutations(itertools.islice(self.seen, 12), 2):
            if outer[0] in inputs and not atoms[inner] <= atoms[outer]:
                yield inner, outer, "not among"


def _some(items: list[Any]) -> list[Any]:
    if len(items) <= MAX_ITEMS:
        return items
    numbers = [item for item in items if is_number(item) and item == item]
    return items[:MAX_ITEMS] + ([min(numbers), max(numbers)] if numbers else [])


def _are_records(values: list[Any], is_nested: bool) -> bool:
    values = [value for value in values if is_container(value)]
    if values and all(isinstance(value, dict) for value in values):
        is_mixed = len({type(item) for item in values[0].values()} - {int}) > 1
        has_names = all(isinstance(key, str) for key in values[0]) and 0 < len(values[0]) <= 12
        return (
            has_names and all(v.keys() == values[0].keys() for v in values) and (is_mixed or bool(values[1:]))
        )
    if not all(isinstance(value, list | tuple) for value in values) or len(set(map(len, values))) != 1:
        return False
    is_mixed = all(len({is_number(item) or type(item) for item in value}) > 1 for value in values)
    is_short_tuple = isinstance(values[0], tuple) and len(values[0]) <= (4 if is_nested else 2)
    return is_short_tuple or (is_mixed and len(values) > 1 and len(values[0]) <= 6)


def _of_value(value: Any, is_record: bool = False) -> Iterator[Any]:
    yield type(value)
    if is_number(value):
        yield from _of_number(value)
    elif isinstance(value, str):
        yield from _of_text(value)
    elif isinstance(value, bool):
        yield value
    elif is_container(value) and not is_record:
        yield "length", min(len(value), 2)
        if np.ndim(value) > 1 if is_array(value) or is_labelled(value) else isinstance(value, list | tuple):
            yield from _of_rows(value)
        if isinstance(value, dict):
            yield from (trait for trait in _of_items(list(value.values()), False) if trait == "repeats")
        elif getattr(value, "ndim", 1) == 1:
            yield from _of_items(items_of(value), not isinstance(value, set | frozenset))


def _of_number(number: Any) -> Iterator[Hashable]:
    if number != number or abs(number) == float("inf"):
        yield "not finite"
        return
    yield "negative" if number < 0 else "positive" if number > 0 else "zero"
    yield from (("beyond", limit) for limit in (0.9999, 100) if abs(number) > limit)
    if number % 1:
        yield "fraction"


def _of_text(text: str) -> Iterator[Hashable]:
    if not text:
        yield "empty"
    for char in set(text):
        kind = "capital" if char.isupper() else "letter" if char.isalpha() else char.isdigit() and "digit"
        yield kind or char, char.isascii()
    if text != text.strip() or "  " in text:
        yield "spare space"
    if not _is_balanced(text):
        yield "unbalanced"


def _is_balanced(text: str) -> bool:
    brackets, count = re.sub(r"[^][(){}]", "", text), 1
    while count:
        brackets, count = re.subn(r"\(\)|\[]|\{}", "", brackets)
    return not brackets


def _of_items(items: list[Any], has_order: bool) -> Iterator[Hashable]:
    if len(set(map(repr, items))) < len(items):
        yield "repeats"
    # A tie, such as two people of one age, may leave more than one right result.
    if items and all(isinstance(item, tuple | list) for item in items):
        for place, column in enumerate(zip(*items, strict=False)):
            if len(set(map(repr, column))) < len(column):
                yield "repeats in field", place
    if all(map(is_number, items)) and items and abs(sum(items) - 1) > 1e-9:
        yield "sum is not one"
    if has_order and (all(map(is_number, items)) or all(isinstance(item, str) for item in items)):
        if any(a > b for a, b in itertools.pairwise(items)):
            yield "falls"
        if any(a < b for a, b in itertools.pairwise(items)):
            yield "rises"


def _of_rows(rows: Any) -> Iterator[Hashable]:
    if (
        is_labelled(rows)
        or not len(rows)
        or not all(isinstance(r, list | tuple) or is_array(r) for r in rows)
    ):
        return
    lengths = set(map(len, rows))
    if lengths != {len(rows)}:
        yield "ragged" if len(lengths) > 1 else "oblong"
    if is_array(rows) and rows.dtype.kind in "if" and rows.size:
        yield from (("not", fact) for fact in _ARRAY_FACTS - facts_of(rows))


def _of_pair(a: Any, b: Any) -> Iterator[Hashable]:
    if isinstance(a, str) and isinstance(b, str) and a not in b:
        yield "not within"
    if is_number(a) and is_number(b) and a >= b:
        yield "greater" if a > b else "equal"
    for (axis, size), (other, limit) in itertools.product(enumerate(_sizes(a)), enumerate(_sizes(b))):
        if not is_number(b) and (size > limit or (size == limit and is_number(a))):
            yield axis, other, "longer" if size > limit else "as long"


def _sizes(value: Any) -> tuple[int, ...]:
    if isinstance(value, int | np.integer):
        return (abs(int(value)),)
    if is_array(value) or is_labelled(value):
        return tuple(value.shape)
    if isinstance(value, list) and value and all(isinstance(row, list) for row in value):
        return len(value), len(value[0])
    return (len(value),) if isinstance(value, str) or is_container(value) else ()
