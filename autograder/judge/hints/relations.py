"""How a wrong result stands to the right one, for text, collections, truth values and tables."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.calls import Call
from autograder.judge.effects import Observed, Raises, can_change, lines_of
from autograder.judge.hints.evidence import Evidence, Hint, attempt
from autograder.judge.hints.made_up import inputs_of
from autograder.judge.hints.runs import value_of
from autograder.judge.hints.traits import is_array, is_number, items_of
from autograder.judge.hints.trusted import FAILED
from autograder.sandbox.shared.frames import is_labelled
from autograder.sandbox.shared.wire import Opaque

# A relation must have been seen on this many wrong results, or on all that there are.
ENOUGH = 3
# The answer's value and the right one, with the call that they are from.
Pair = tuple[Any, Any, Call]
# The words after the subject, and what to make of the two values so that they are equal.
Relation = tuple[str, Callable[[Any, Any], tuple[Any, Any]]]


def related(evidence: Evidence) -> Hint | None:
    calls = list({call.key or id(call): call for call in [*evidence.probes, *evidence.hidden]}.values())
    calls = [call for call in calls if call.returned and not isinstance(call.expected, Raises)]
    if not (
        evidence.answer.is_strict
        and evidence.is_function
        and set(map(id, calls)) & set(map(id, evidence.failed))
    ):
        return None
    found = []
    for subject, pairs in _outcomes(evidence, calls):
        wrong = sum(not is_same(*pair) for pair in pairs)
        if wrong and (words := _relation(evidence, pairs, wrong, is_printed=subject == _PRINTED)):
            found.append(f"{subject} {words}.")
    sentence = " ".join(found)
    if found and any(call.raised for call in evidence.failed + evidence.wrong_probes):
        sentence = f"Where no error is raised, {sentence[0].lower()}{sentence[1:]}"
    # A call that raises has a fault of its own.
    is_partial = any(call.raised or isinstance(call.expected, Raises) for call in evidence.failed)
    return Hint(found[0][0].lower() + found[0][1:-1], sentence, is_partial=is_partial) if found else None


_PRINTED = "What it prints"


def _outcomes(evidence: Evidence, calls: list[Call]) -> Iterator[tuple[str, list[Pair]]]:
    yield "Your result", [(value_of(call.got), value_of(call.expected), call) for call in calls]
    if not all(isinstance(call.got, Observed) and isinstance(call.expected, Observed) for call in calls):
        return
    if "printed" in calls[0].effects:
        texts = [["\n".join(lines_of(each.printed)) for each in (call.got, call.expected)] for call in calls]
        yield _PRINTED, [(got, right, call) for (got, right), call in zip(texts, calls, strict=True)]
    for at, name in enumerate(evidence.names if "arguments" in calls[0].effects else ()):
        able = [call for call in calls if at < len(call.args) and can_change(call.args[at])]
        yield (
            f"What it leaves in `{name}`",
            [(c.got.arguments[at], c.expected.arguments[at], c) for c in able],
        )


def _relation(evidence: Evidence, pairs: list[Pair], wrong: int, is_printed: bool) -> str | None:
    if wrong < min(ENOUGH, len(pairs)) or any(got is None for got, _, _ in pairs):
        return None
    if len({repr(right) for _, right, _ in pairs}) == 1 and not is_printed:
        # Any relation to a constant would give it away.
        return None
    for at, name in enumerate(evidence.names):
        if all(at < len(c.args) and is_same(got, inputs_of(c)[at], c) for got, _, c in pairs):
            return f"is always just `{name}`, as it was given"
    if len(pairs) > 2 * ENOUGH and len({repr(got) for got, _, _ in pairs}) == 1:
        got = pairs[0][0]
        if isinstance(got, bool):
            return f"is `{got}` for every input that was tried"
        return f"is {'empty' if repr(got) in _EMPTY else 'the same'} for every input that was tried"
    for words, change in _relations(pairs, is_printed):
        if all(_holds(change, *pair) for pair in pairs):
            return words
    have, want = ({kind_of(pair[side]) for pair in pairs} for side in (0, 1))
    # Numbers that are packed in another way are a matter of shape.
    is_shape = all(compare.numbers(each) is not None for each in pairs[0][:2])
    if len(have) == len(want) == 1 and have != want and not is_shape:
        return f"is {have.pop()}, where {want.pop()} is wanted"
    return _first_wrong_line(evidence, pairs) if is_printed else None


def _relations(pairs: list[Pair], is_printed: bool) -> Iterator[Relation]:
    got, right, _ = next(pair for pair in pairs if not is_same(*pair))
    if kind_of(got) != kind_of(right) and all(kind_of(each) == kind_of(right) for _, each, _ in pairs):
        yield (
            f"has the right content, but is {kind_of(got)} where {kind_of(right)} is wanted",
            _both(content_of),
        )
    if is_labelled(right):
        yield from _OF_TABLES if is_labelled(got) else ()
        return
    if isinstance(right, bool):
        yield "is always the opposite of the right one", lambda got, right: (got, not right)
        return
    if is_number(right):
        yield from _OF_NUMBERS
        return
    yield from _OF_TEXT
    if isinstance(right, dict):
        yield from _OF_DICTIONARIES
        return
    if is_printed:
        yield from _of_parts("line", lambda text: text.split("\n") if text else [])
    elif isinstance(right, str):
        yield from _of_parts("character", list)
        yield from _of_parts("word", str.split)
    else:
        yield "is inside a list of its own, which it should not be", lambda got, right: (got, [right])
        yield from _of_parts("item", items_of)
        yield "has the right values, but they are nested in the wrong way", _both(_flat)
        yield from _OF_ITEMS


def kind_of(value: Any) -> str:
    names = {bool: "a truth value", str: "text", dict: "a dictionary", frozenset: "a set"}
    if is_number(value):
        return "a number"
    if callable(value) or (isinstance(value, Opaque) and re.search("function|method", value.type_name)):
        return "a function that has not been called"
    if isinstance(value, np.generic):
        return kind_of(value.item()) if type(value.item()) in names else "another kind of object"
    known = isinstance(value, list | tuple | set) or is_labelled(value)
    other = (
        f"a {type(value).__name__}" if known else "an array" if is_array(value) else "another kind of object"
    )
    return names.get(type(value), other)


def _holds(change: Callable[[Any, Any], Any], got: Any, right: Any, call: Call) -> bool:
    if (changed := attempt(change, got, right)) is FAILED:
        # An empty result has no last item to lose.
        return is_same(got, right, call) and repr(right) in _EMPTY
    return is_same(changed[0], changed[1], call)


def is_same(got: Any, right: Any, call: Call) -> bool:
    tolerance = replace(call.tolerance, explains=False)
    return attempt(compare.difference, got, right, tolerance) is None


def _both(change: Callable[[Any], Any]) -> Callable[[Any, Any], tuple[Any, Any]]:
    return lambda got, right: (change(got), change(right))


def _each(change: Callable[[Any], Any], kind: Any) -> Callable[[Any], Any]:
    """The change, made to every value of one kind, however deep."""

    # The change may make two keys or members equal, so they go in lists, under a label that keeps the type.
    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {"dict": sorted(([changed(key), changed(item)] for key, item in value.items()), key=repr)}
        if isinstance(value, list | tuple | set) or is_array(value):
            items = map(changed, items_of(value))
            return {"set": sorted(items, key=repr)} if isinstance(value, set) else list(items)
        return change(value) if isinstance(value, kind) else value

    return changed


def _flat(value: Any) -> list[Any]:
    is_nested = isinstance(value, list | tuple | set) or is_array(value)
    return [leaf for item in items_of(value) for leaf in _flat(item)] if is_nested else [value]


def content_of(value: Any) -> str:
    """The same for "12", 12, [1, 2] and ("1", "2")."""
    value = (
        list(value.items()) if isinstance(value, dict) else value.to_numpy() if is_labelled(value) else value
    )
    return re.sub(r"[\s,]", "", "".join(map(str, _flat(value))))


def _of_parts(unit: str, split: Callable[[Any], list[Any]]) -> Iterator[Relation]:
    def relation(words: str, change: Callable[[list[Any], list[Any]], tuple[Any, Any]]) -> Relation:
        return words.format(unit), lambda got, right: change(split(got), split(right))

    def unique(items: list[Any]) -> list[str]:
        return sorted(set(map(repr, items)))

    def among(few: list[Any], many: list[Any]) -> tuple[bool, bool]:
        # Each search uses up the iterator, so the items must also come in the same order.
        rest = map(repr, many)
        return all(repr(item) in rest for item in few), True

    yield relation("has the right {}s, but in reverse order", lambda got, right: (got, right[::-1]))
    yield relation("has the right {}s, but in the wrong order", _both(lambda v: sorted(map(repr, v))))
    yield relation("lacks the last {}", lambda got, right: (got, right[:-1]))
    yield relation("lacks the first {}", lambda got, right: (got, right[1:]))
    yield relation("has one {} too many, at the end", lambda got, right: (got[:-1], right))
    yield relation("has one {} too many, at the start", lambda got, right: (got[1:], right))
    yield relation("has only the first of the right {}s", lambda got, right: (got, right[:1]))
    yield relation("has only the last of the right {}s", lambda got, right: (got, right[-1:]))
    if unit != "character":
        yield relation(
            "repeats {}s that should be there once", lambda g, r: (unique(g), sorted(map(repr, r)))
        )
        yield relation("leaves out {}s that repeat", lambda g, r: (sorted(map(repr, g)), unique(r)))
        yield relation("has only right {}s, but leaves some out", among)
        yield relation("has all the right {}s, but keeps some that do not belong", lambda g, r: among(r, g))


def _first_wrong_line(evidence: Evidence, pairs: list[Pair]) -> str | None:
    """Its number is taken from a made-up call, and the hidden ones only confirm it."""

    def count_right(got: str, right: str) -> int:
        same = [a == b for a, b in zip(got.split("\n"), right.split("\n"), strict=False)]
        return [*same, False].index(False)

    counts = {count_right(got, right) for got, right, _ in pairs if got != right}
    made_up = {call.key for call in evidence.probes}
    is_shown = any(call.key in made_up for got, right, call in pairs if got != right)
    return f"is right until line {min(counts) + 1}" if is_shown and len(counts) == 1 and min(counts) else None


def _sorted_rows(table: Any) -> list[str]:
    return sorted(map(repr, table.to_numpy().tolist()))


def _has_more_rows(table: Any, other: Any) -> tuple[Any, Any]:
    """A pair that is equal if the table is the other, or has all of the other's rows and more."""
    has_more = Counter(_sorted_rows(other)) < Counter(_sorted_rows(table))
    return (True, True) if has_more else (table, other)


def _without_agreeing_numbers(got: Any, right: Any) -> tuple[Any, Any]:
    """Numbers in text agree if one is the other with fewer decimals, as "2.5" is "2.46"."""
    written = (_DIGITS.findall("\n".join(_texts_in(value))) for value in (got, right))
    for one, other in zip(*written, strict=True):
        decimals = min(len(number.partition(".")[2]) for number in (one, other))
        if abs(Decimal(one) - Decimal(other)) > Decimal("0.5").scaleb(-decimals):
            raise ValueError("the numbers differ")
    return _both(_each(lambda text: _DIGITS.sub("0", text), str))(got, right)


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        return _texts_in(sorted(value.items(), key=repr))
    if isinstance(value, list | tuple | set) or is_array(value):
        return [text for item in items_of(value) for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _without(pattern: str) -> Callable[[Any, Any], tuple[Any, Any]]:
    return _both(_each(lambda text: re.sub(pattern, "", text), str))


_EMPTY = ("''", "[]", "()", "{}", "set()")
_NUMBER = int | float
_DIGITS = re.compile(r"\d+\.?\d*")
_OF_NUMBERS: list[Relation] = [
    ("is always 1 too high", lambda got, right: (got - 1, right)),
    ("is always 1 too low", lambda got, right: (got + 1, right)),
    ("is rounded down to a whole number, which it should not be", lambda g, r: (g, math.floor(r))),
    ("is rounded to a whole number, which it should not be", lambda got, right: (got, round(right))),
    ("is not rounded down to a whole number, as it should be", lambda g, r: (math.floor(g), r)),
    ("is not rounded up to a whole number, as it should be", lambda got, right: (math.ceil(got), right)),
    *(
        ("is not rounded as it should be", lambda got, right, to=digits: (round(got, to), right))
        for digits in range(5)
    ),
]
_OF_TEXT: list[Relation] = [
    ("differs from the right one only in capital and small letters", _both(_each(str.lower, str))),
    ("differs from the right one only in spaces at the start or the end", _both(_each(str.strip, str))),
    ("differs from the right one only in its spaces", _without(" ")),
    ("differs from the right one only in its spaces and line breaks", _without(r"\s")),
    ("differs from the right one only in its punctuation", _without(r"[^\w\s]")),
    ("differs from the right one only in its spaces and punctuation", _without(r"\W")),
    (
        "differs from the right one only in capitals, spaces and punctuation",
        _both(_each(lambda text: re.sub(r"\W", "", text.lower()), str)),
    ),
    ("has the right numbers, but writes them in the wrong form", _without_agreeing_numbers),
    (
        "has the right words, but the wrong numbers",
        _both(lambda text: re.sub(r"-?\d+\.?\d*", "0", _worded(text))),
    ),
]
_OF_ITEMS: list[Relation] = [
    ("has every number 1 too high", lambda got, right: (_each(lambda n: n - 1, _NUMBER)(got), right)),
    ("has every number 1 too low", lambda got, right: (_each(lambda n: n + 1, _NUMBER)(got), right)),
    ("has the right items, but as text where numbers are wanted, or the reverse", _both(_each(str, _NUMBER))),
    ("has the parts of each item in reverse order", lambda got, right: (got, [v[::-1] for v in right])),
]
_OF_DICTIONARIES: list[Relation] = [
    ("has its keys and values exchanged", lambda got, right: (got, {v: k for k, v in right.items()})),
    ("has the right keys, but every value is 1 too high", lambda g, r: (g, {k: r[k] + 1 for k in r})),
    ("has the right keys, but every value is 1 too low", lambda g, r: (g, {k: r[k] - 1 for k in r})),
    ("has the right keys, but every value is 1", lambda got, right: (got, dict.fromkeys(right, 1))),
    ("has only right entries, but lacks some keys", lambda got, right: (got, {k: right[k] for k in got})),
    ("has all the right entries, but also keys that do not belong", lambda g, r: ({k: g[k] for k in r}, r)),
    ("has the right keys, but wrong values", _both(lambda value: set(value.keys()))),
    (
        "has the right values, but under the wrong keys",
        _both(lambda value: sorted(map(repr, value.values()))),
    ),
]
_OF_TABLES: list[Relation] = [
    ("has the right values, but the wrong index", _both(lambda table: table.reset_index(drop=True))),
    (
        "has the right rows, but in the wrong order",
        _both(lambda t: [_sorted_rows(t), list(map(str, t.T.index))[: t.size * (t.ndim - 1)]]),
    ),
    (
        "has the right values, but the wrong column names",
        _both(lambda t: t.set_axis(range(t.shape[1]), axis=1)),
    ),
    ("has the right columns, but in the wrong order", _both(lambda table: table[sorted(table.columns)])),
    ("has all the right columns, but also others", lambda got, right: (got[list(right.columns)], right)),
    ("has only right columns, but lacks some", lambda got, right: (got, right[list(got.columns)])),
    ("has its rows and columns swapped", lambda got, right: (got.T, right)),
    ("has as a column what should be its index", lambda got, right: (got, right.reset_index())),
    ("has as its index what should be a column", lambda got, right: (got.reset_index(), right)),
    ("keeps rows with missing values, which it should not", lambda g, r: _both(_sorted_rows)(g.dropna(), r)),
    ("drops rows with missing values, which it should not", lambda g, r: _both(_sorted_rows)(g, r.dropna())),
    ("has missing values where it should have none", lambda got, right: (got.fillna(right), right)),
    ("fills in values that should stay missing", lambda got, right: (got.where(right.notna()), right)),
    ("has all the right rows, but also others", _has_more_rows),
    ("has only right rows, but lacks some", lambda got, right: _has_more_rows(right, got)),
]


def _worded(text: str) -> str:
    if not re.search(r"[^\W\d]{2}", text):
        raise ValueError("it has no words")
    return text
