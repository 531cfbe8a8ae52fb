"""Makes up small calls by shrinking and varying the released ones.

A hidden call lends only its structure. Every number and every piece of text in it is replaced.
"""

import contextlib
import copy
import math
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.effects import Raises
from autograder.judge.hints import atoms, traits
from autograder.judge.hints.made_up_arrays import made_up_arrays
from autograder.judge.hints.traits import ITEM, KEY, Domain, Inputs, Path, is_container, is_number
from autograder.judge.hints.trusted import FAILED, raises_as_expected, result_of
from autograder.judge.memory import Memory
from autograder.sandbox.shared.frames import holds, is_labelled

ATTEMPTS, MAX_INPUTS = 400, 80
# With fewer inputs than this, numbers outside the tests' range are tried too.
TOO_FEW = 12
MAX_LENGTH = 6
_memory = Memory()


class _Unfit(Exception):
    """Nothing that may be shown fits here."""


def made_up(
    public: Sequence[Call], calls: Sequence[Call], shown: str = "", solution: str = ""
) -> Iterator[Call]:
    """Calls that have yet to be made, smallest first, and any outside the tests' range last.

    `calls` are all that the tests make. A label or an option may be used if it is a word of `shown`.
    Text that `solution` spells out is an option, and is not varied.
    """
    calls = [call for call in [*public, *calls] if call.key and not call.use]
    released = {call.key for call in public}

    def work() -> tuple[list[Domain], set[str]]:
        domains = [Domain([inputs_of(call) for call in group]) for group in groups]
        return domains, {text for domain in domains for text in _texts_in(domain)}

    by_outcome: dict[Raises | None, dict[bytes | None, Call]] = {}
    for call in calls:
        outcome = call.expected if isinstance(call.expected, Raises) else None
        by_outcome.setdefault(outcome, {}).setdefault(call.key, call)
    groups = [list(group.values()) for group in by_outcome.values()]
    key = tuple((outcome, each, each in released) for outcome, group in by_outcome.items() for each in group)
    domains, texts = _memory.get(key, work)
    words = frozenset(t for t in texts if t in shown and re.search(rf"(?<!\w){re.escape(t)}(?!\w)", shown))
    options = frozenset(t for t in texts if t and (f"'{t}'" in solution or f'"{t}"' in solution))

    def draw() -> list[tuple[bool, float, int, Inputs]]:
        hidden = {_text(inputs_of(call)) for call in calls if call.key not in released}
        found = []
        for place, domain in enumerate(domains):
            maker = _Maker(domain, [inputs_of(call) for call in public], words, options)
            # A few calls are enough to show that it should raise.
            most = TOO_FEW // 2 if isinstance(groups[place][0].expected, Raises) else MAX_INPUTS
            for is_stretched, inputs in maker.all_but(hidden, most):
                found.append((is_stretched, size_of(list(inputs.values())), place, inputs))
        return sorted(found, key=lambda row: row[:3])

    for is_stretched, _, place, inputs in _memory.get((key, words, options), draw):
        like = groups[place][0]
        yield Call(
            tuple(value for name, value in inputs.items() if isinstance(name, int)),
            {name: value for name, value in inputs.items() if isinstance(name, str)},
            like.tolerance,
            reference=like.reference,
            expected=like.expected if isinstance(like.expected, Raises) else None,
            effects=like.effects,
            is_stretched=is_stretched,
        )


def like_checks(failed: list[Call], calls: list[Call], shown: str, solution: str) -> Iterable[Call]:
    """For hidden checks, which release no calls. If `made_up_arrays` can make their inputs, it does."""
    keys = {call.key for call in calls}
    if small := [call for call in made_up_arrays(failed, calls, shown) if call.key not in keys]:
        return small
    reference = failed[0].reference
    # A reference made inside a check may hold hidden data.
    alike = [call for call in calls if call.reference == reference and call.is_self_contained]
    return made_up([], alike, shown, solution)


def with_results(blanks: Iterable[Call]) -> Iterator[Call]:
    """Those calls that the reference can answer, each with what is expected of it."""
    for call in blanks:
        if isinstance(call.expected, Raises):
            if raises_as_expected(call):
                yield call
        elif (expected := result_of(call.reference, call)) is not FAILED and _can_compare(expected, call):
            yield replace(call, expected=expected)


def _can_compare(value: Any, call: Call) -> bool:
    """On an input that it was not written for, a solution may give a complex number, say."""
    try:
        return not holds(value, lambda each: isinstance(each, complex)) and not call.differs(value, value)
    except (TypeError, ValueError, OverflowError):
        return False


def inputs_of(call: Call) -> Inputs:
    return dict([*enumerate(call.args), *call.kwargs.items()])


def as_read(call: Call) -> str:
    """Equal for two calls that a reader would take for the same."""
    return _text(inputs_of(call))


def size_of(value: Any) -> float:
    if is_number(value):
        return 1 + atoms.weight(value)
    if isinstance(value, str):
        return 1 + len(value) / 2
    if is_labelled(value):
        return 2.0 * value.size
    if isinstance(value, dict):
        return size_of([*value, *value.values()])
    return 1 + sum(map(size_of, traits.items_of(value))) if is_container(value) else 1


def _text(value: Any) -> str:
    """The same for inputs that a reader would call equal, however they are packed or passed."""
    if is_labelled(value):
        return _text(value.to_numpy())
    if isinstance(value, dict):
        is_call = all(isinstance(name, int | str) for name in value) and 0 in value
        return _text(list(value.values()) if is_call else {_text(pair) for pair in value.items()})
    if is_container(value):
        return f"[{','.join(map(_text, traits.items_of(value)))}]"
    return str(int(value)) if is_number(value) and abs(value) < math.inf and not value % 1 else str([value])


def _texts_in(domain: Domain) -> Iterator[str]:
    for path, values in domain.seen.items():
        yield from (each for each in [*path[1:], *values] if isinstance(each, str) and len(each) <= 40)


class _Maker:
    def __init__(self, domain: Domain, public: list[Inputs], shown: Set[str], options: Set[str]) -> None:
        self._domain, self._public = domain, public
        # Text that names a field or a column is an option too.
        self._options = {
            *options,
            *(step for path in domain.seen for step in path[1:] if isinstance(step, str)),
        }
        self._released: dict[Path, list[Any]] = {}
        for inputs in public:
            for name, argument in inputs.items():
                for path, value in domain.walk(argument, (name,)):
                    self._released.setdefault(path, []).append(value)
        self._shown = {*shown, *(step for path in self._released for step in path if isinstance(step, str))}
        self._rng, self._is_stretched = Random(0), False
        self._pools: dict[tuple[Path, bool], list[Any]] = {}
        # For the call that is being made: the share of its model's values to replace, the greatest length,
        # and the values and lengths so far. Of a hidden model, every value is replaced.
        self._share_replaced, self._longest = 1.0, MAX_LENGTH
        self._drawn: list[Any] = []
        self._lengths: dict[int, int] = {}

    def all_but(self, hidden: Set[str], most: int) -> list[tuple[bool, Inputs]]:
        found: dict[str, tuple[bool, Inputs]] = {}
        public = {_text(inputs) for inputs in self._public}
        templates = [(inputs, _text(inputs) in public - hidden) for inputs in self._domain.inputs[:200]]
        released = [pair for pair in templates if pair[1]]
        for self._is_stretched in False, True:
            if self._is_stretched:
                if len(found) >= min(TOO_FEW, most) and not self._has_a_constant():
                    break
                most = min(most, 2 * TOO_FEW) + len(found)
            for attempt in range(ATTEMPTS):
                like, is_public = self._rng.choice(released if released and attempt % 2 else templates)
                self._share_replaced = self._rng.choice([0.2, 0.6, 1]) if is_public else 1
                self._longest, self._drawn, self._lengths = 2 + attempt // 2 % (MAX_LENGTH - 1), [], {}
                with contextlib.suppress(_Unfit):
                    # The collections go first, so that a single value can be one of their items.
                    order = sorted(like, key=lambda name: -len(like[name]) if _has_length(like[name]) else 1)
                    values = {name: self._value(like[name], (name,)) for name in order}
                    inputs = {name: values[name] for name in like}
                    text = _text(inputs)
                    if text not in hidden and text not in found and self._domain.allows(inputs):
                        found[text] = self._is_stretched, inputs
                if len(found) >= most - len(released[:5]) and found:
                    break
        return list((found | {_text(inputs): (False, inputs) for inputs, _ in released[:5]}).values())

    def _has_a_constant(self) -> bool:
        arguments = (values for path, values in self._domain.seen.items() if len(path) == 1)
        return any(all(map(is_number, values)) and len(set(values)) == 1 for values in arguments)

    def _keeps(self) -> bool:
        return self._rng.random() >= self._share_replaced

    def _value(self, like: Any, path: Path) -> Any:
        if is_labelled(like):
            return self._table(like, path)
        if traits.is_array(like):
            return self._array(like, path)
        if not is_container(like):
            return self._atom(like, path)
        if path in self._domain.records:
            fields = {inner[-1]: self._value(part, inner) for inner, part in self._domain.parts(like, path)}
            return self._named(fields) if isinstance(like, dict) else _packed(like, fields.values())
        length = self._length(len(like), [len(v) for v in self._domain.seen[path] if is_container(v)])
        if isinstance(like, dict):
            keys = self._items(list(like), (*path, KEY), length, may_repeat=False)
            return dict(zip(keys, self._items(list(like.values()), (*path, ITEM), length), strict=False))
        items = self._items(traits.items_of(like), (*path, ITEM), length, self._domain.has(path, "repeats"))
        return _packed(like, self._arranged(items, path))

    def _named(self, fields: dict[Any, Any]) -> dict[Any, Any]:
        if not all(label in self._shown or isinstance(label, int) for label in fields):
            raise _Unfit
        return fields

    def _length(self, own: int, seen: list[int]) -> int:
        """Lengths that match in the call that is being varied mostly go on matching."""
        if not own or (len(set(seen)) == 1 and len(seen) > 1 and own <= 3):
            return own
        if own not in self._lengths or self._rng.random() < 0.1:
            least = 1 if min(seen) <= 1 else 2
            length = self._rng.randint(least, max(least, min(self._longest, max(*seen, 3))))
            self._lengths[own] = own if own <= 2 * MAX_LENGTH and self._keeps() else length
        return self._lengths[own]

    def _items(self, likes: list[Any], path: Path, length: int, may_repeat: bool = True) -> list[Any]:
        places = sorted(self._rng.sample(range(len(likes)), min(length, len(likes))))
        items: list[Any] = []
        for place in places + [self._rng.randrange(len(likes)) for _ in range(length - len(places))]:
            if may_repeat and items and self._rng.random() < 0.15 * self._share_replaced:
                items.append(copy.deepcopy(self._rng.choice(items)))
                continue
            tries = (self._value(likes[place], path) for _ in range(5))
            items += [next((v for v in tries if may_repeat or repr(v) not in map(repr, items)), _Unfit)]
            if items[-1] is _Unfit:
                raise _Unfit
        return items

    def _arranged(self, items: list[Any], path: Path) -> list[Any]:
        has = self._domain.has
        if all(isinstance(item, float) and item > 0 for item in items) and not has(path, "sum is not one"):
            cuts = [0, *sorted(self._rng.sample(range(1, 20), max(len(items) - 1, 0))), 20]
            items = [(cuts[at + 1] - cuts[at]) / 20 for at in range(len(items))]
        has_order = all(map(is_number, items)) or all(isinstance(item, str) for item in items)
        if has_order and not (has(path, "falls") and has(path, "rises")):
            return sorted(items, reverse=has(path, "falls"))
        return items

    def _array(self, like: np.ndarray, path: Path) -> np.ndarray:
        alike = [each.shape for each in self._domain.seen[path] if np.ndim(each) == like.ndim]
        shape = [self._length(own, [each[axis] for each in alike]) for axis, own in enumerate(like.shape)]
        if math.prod(shape) > MAX_LENGTH**2:
            raise _Unfit
        may_repeat = like.ndim > 1 or self._domain.has(path, "repeats")
        items = self._items(like.flat[:200].tolist(), (*path, ITEM), math.prod(shape), may_repeat)
        items = self._arranged(items, path) if like.ndim == 1 else items
        array = np.array(items, None if like.dtype.kind == "U" else like.dtype).reshape(shape)
        if like.ndim == 2 and like.dtype.kind in "if" and like.size:
            if not self._domain.has(path, ("not", "symmetric")) and shape[0] == shape[1]:
                array = np.triu(array) + np.triu(array, 1).T
            if not self._domain.has(path, ("not", "ones first")):
                array[:, 0] = 1
        return array

    def _table(self, like: Any, path: Path) -> Any:
        """Some rows of a released table, or new rows."""
        import pandas as pd

        if isinstance(like, pd.Index) or (like.ndim == 2 and not like.columns.is_unique):
            raise _Unfit
        length = min(self._length(len(like), [len(like), MAX_LENGTH]), len(like))
        is_numbered = like.index.equals(pd.RangeIndex(len(like)))
        if self._share_replaced < 1:
            rows = like.iloc[sorted(self._rng.sample(range(len(like)), length))]
            return rows.reset_index(drop=True) if is_numbered else rows
        columns = {}
        for inner, column in self._domain.parts(like, path) if like.ndim == 2 else [(path, like)]:
            may_repeat = self._domain.has(inner, "repeats")
            items = self._items(column.head(200).tolist(), (*inner, ITEM), length, may_repeat)
            dtype = "category" if column.dtype.name == "category" else column.dtype
            columns[inner[-1]] = pd.Series(self._arranged(items, inner), dtype=dtype)
        table = pd.DataFrame(self._named(columns)) if like.ndim == 2 else columns[path[-1]]
        if not (is_numbered or like.index.dtype.kind == "i"):
            raise _Unfit
        return table if is_numbered else table.set_axis(range(2 * length, 0, -2))

    def _atom(self, like: Any, path: Path) -> Any:
        if like is None or isinstance(like, bool | np.bool_) or (is_number(like) and like != like):
            return like if like is None or like != like else self._rng.choice(self._seen_like(like, path))
        if not (pool := self._pool(path, isinstance(like, str))) and self._share_replaced == 1:
            raise _Unfit
        if pool and not self._keeps() and (is_number(like) or isinstance(like, str)):
            again = [each for each in self._drawn if type(each) is type(like) and each in pool]
            if again and self._rng.random() < (0.4 if len(path) == 1 else 0.15):
                like = self._rng.choice(again)
            else:
                like = pool[int(len(pool) * self._rng.random() ** (1.5 if len(path) == 1 else 3))]
        elif self._share_replaced == 1:
            raise _Unfit
        self._drawn.append(like)
        if isinstance(like, str):
            # A second text is often a part of the first, or has the same letters.
            self._drawn += [*like.split(), *like[:3], like[::-1], like[1:] + like[:1], like.swapcase()]
        return like

    def _seen_like(self, like: Any, path: Path) -> list[Any]:
        return [each for each in self._domain.seen.get(path, [like]) if type(each) is type(like)] or [like]

    def _pool(self, path: Path, is_text: bool) -> list[Any]:
        if (key := ((*path, is_text), self._is_stretched)) not in self._pools:
            seen, released = self._domain.seen.get(path, []), self._released.get(path, [])
            if is_text:
                pool = atoms.texts(released, seen, self._options, self._shown)
            else:
                pool = atoms.numbers(released, seen, self._is_stretched)
            self._pools[key] = [each for each in pool if self._domain.allows_at(path, each)]
        return self._pools[key]


def _has_length(value: Any) -> bool:
    return isinstance(value, str) or is_container(value)


def _packed(like: Any, items: Iterable[Any]) -> Any:
    return next(kind for kind in traits.COLLECTIONS if isinstance(like, kind))(items)
