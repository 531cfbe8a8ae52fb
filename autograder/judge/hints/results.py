"""Relations between an answer's result and the right one: its layout, a factor, an offset or a power."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints import naming
from autograder.judge.hints.evidence import Evidence, Hint, attempt, parts_of, same
from autograder.judge.hints.traits import is_number


class Relation(NamedTuple):
    # The rest of a sentence that begins "The result".
    words: str
    # From the right value and the call.
    predict: Callable[[np.ndarray, Call], Any]


class Quantity(NamedTuple):
    words: str
    of: Callable[[Call], Any]
    code: str


# How a quantity may enter by mistake.
FACTORS: dict[str, Callable[[Any], Any]] = {
    "multiplied by {}": lambda size: size,
    "divided by {}": lambda size: 1 / size,
    "multiplied by n / (n - 1), where n is {}": lambda size: size / (size - 1),
    "multiplied by (n - 1) / n, where n is {}": lambda size: (size - 1) / size,
    "multiplied by twice {}": lambda size: 2 * size,
    "divided by twice {}": lambda size: 0.5 / size,
    "multiplied by half {}": lambda size: size / 2,
    "divided by half {}": lambda size: 2 / size,
    "multiplied by the square root of {}": np.sqrt,
    "divided by the square root of {}": lambda size: 1 / np.sqrt(size),
    "multiplied by the square of {}": lambda size: size**2,
    "divided by the square of {}": lambda size: 1 / size**2,
    "multiplied by one less than {}": lambda size: size - 1,
    "divided by one less than {}": lambda size: 1 / (size - 1),
}
VALUE_MAPS: dict[str, Callable[[np.ndarray], Any]] = {
    "has the opposite sign to the right one": np.negative,
    "is the absolute value of the right one, so its sign is lost": np.abs,
    "is the square of the right one": np.square,
    "is the square root of the right one": np.sqrt,
    "is one minus the right one": lambda right: 1 - right,
    "is one over the right one": lambda right: 1 / right,
    "is the logarithm of the right one": np.log,
    "is the right one with its fraction cut off": np.trunc,
    "is the right one rounded up": np.ceil,
    "is the right one with negative values set to zero": lambda right: np.maximum(right, 0),
    "is the right one clipped to lie between 0 and 1": lambda right: np.clip(right, 0, 1),
    "is the right one rounded to a whole number": np.round,
    "is the right one rounded to 1 decimal": lambda right: right.round(1),
    **{f"is the right one rounded to {n} decimals": lambda right, n=n: right.round(n) for n in (2, 3)},
}
_LAYOUTS: dict[str, Callable[[np.ndarray], Any]] = {
    "has the right values, with rows and columns swapped": lambda right: right.T,
    "has the right values, with a spare last axis of length one": lambda right: right[..., None],
    "has the right values, with a spare first axis of length one": lambda right: right[None],
    "has the right values, but flattened": np.ravel,
    "has the right values in reverse order": lambda right: right[::-1],
    "has the right values, but sorted": np.sort,
    "lacks the first column, and the rest is right": lambda right: right[:, 1:],
    "lacks the last column, and the rest is right": lambda right: right[:, :-1],
    "lacks the first {unit}, and the rest is right": lambda right: right[1:],
    "lacks the last {unit}, and the rest is right": lambda right: right[:-1],
    "has the first column last": lambda right: np.roll(right, -1, axis=1),
    "has the last column first": lambda right: np.roll(right, 1, axis=1),
    "is the mean of the right values, and not each of them": np.mean,
    "is the mean of the squares of the right values, and not each of them": lambda right: np.mean(right**2),
    "is the mean of the right values' sizes, and not each of them": lambda right: np.mean(abs(right)),
    "is the square of the mean of the right values, and not each of them": lambda right: np.mean(right) ** 2,
    "is the sum of the right values, and not each of them": np.sum,
    "is the mean of the right rows, and not each of them": lambda right: right.mean(axis=0),
    "is the mean of the right columns, and not each of them": lambda right: right.mean(axis=1),
    "is only the first of the right {units}": lambda right: right[0],
    "is only the last of the right {units}": lambda right: right[-1],
}
# What would mend a result that has too much in it.
_REPAIRS: dict[str, Callable[[np.ndarray], Any]] = {
    "has an extra first column, and the rest is right": lambda got: got[:, 1:],
    "has an extra last column, and the rest is right": lambda got: got[:, :-1],
    "has an extra first {unit}, and the rest is right": lambda got: got[1:],
    "has an extra last {unit}, and the rest is right": lambda got: got[:-1],
    "has not been averaged: the mean of its entries is right": np.mean,
    "has not been added up: the sum of its entries is right": np.sum,
    "has not been averaged over its first axis": lambda got: got.mean(axis=0),
    "has not been averaged over its last axis": lambda got: got.mean(axis=-1),
    "has not been summed over its first axis": lambda got: got.sum(axis=0),
    "has not been summed over its last axis": lambda got: got.sum(axis=-1),
    "is a square matrix, of which only the diagonal is wanted": lambda got: (
        np.diag(got) if got.ndim == 2 else None
    ),
}
_OF_LISTS = {
    "with a spare last axis of length one": "but each in a list of its own",
    "with a spare first axis of length one": "but inside one list too many",
    "its entries": "its items",
}
# One part of each call's result: the call, what it gave, and what that is measured against.
Seen = list[tuple[Call, np.ndarray, np.ndarray]]


def rearranged(evidence: Evidence) -> Hint | None:
    """The right values, in another layout."""
    return _regrouped(evidence) or _by_part(evidence, _layout_of)


def _regrouped(evidence: Evidence) -> Hint | None:
    """The right values, with more, with fewer or in another order."""
    rows = [(got, parts_of(call.expected, call) or ()) for call, got in evidence.observed]
    if not rows or len({(len(got), len(right)) for got, right in rows}) > 1:
        return None
    count, wanted = map(len, rows[0])
    sources = [
        next((i for i in range(wanted) if all(same((got[at],), (right[i],)) for got, right in rows)), None)
        for at in range(count)
    ]
    found = {source for source in sources if source is not None}
    if count > wanted == len(found):
        is_in_order = [source for source in sources if source is not None] == sorted(found)
        rest = "Return only that." if is_in_order else "Return only what the docstring lists, in its order."
        return Hint("returns extra values", f"It returns the right result together with more. {rest}")
    if count == len(found) < wanted:
        return Hint("returns too few values", "What it returns is right, but one of the values is missing.")
    if count == wanted == len(found) and sources != sorted(found):
        return Hint(
            "returns the values in the wrong order", "Each value is right, and only their order is not."
        )
    return None


def recomputed(evidence: Evidence) -> Hint | None:
    """Each wrong part is a simple function of the right one."""
    return _by_part(evidence, partial(relation_of, evidence))


def always_zero(evidence: Evidence) -> Hint | None:
    """One of the values is zero whatever the input."""
    for index, seen in wrong_parts(evidence).items():
        is_zero = all(got.size and not got.any() for _, got, _ in seen)
        if is_zero and len({right.tobytes() for _, _, right in seen}) >= 3:
            subject = naming.subject(evidence, index, len(evidence.observed[0][1]))
            sentence = f"{subject} is 0 for every input that was tried, but should vary."
            return Hint(f"{naming.impersonal(subject)} is always 0", sentence)
    return None


def whole_numbers(evidence: Evidence) -> Hint | None:
    """A value that has only whole numbers where the right one has fractions, or the other way round."""

    def fractions(arrays: list[np.ndarray]) -> int:
        return sum(int(np.count_nonzero(abs(array - array.round()) > 1e-6)) for array in arrays)

    calls = evidence.hidden + evidence.probes
    rows = [[parts_of(value, call) or () for value in (call.got, call.expected)] for call in calls]
    counts = {len(parts) for row in rows for parts in row}
    for index in range(min(counts) if len(counts) == 1 else 0):
        got, right = ([row[side][index] for row in rows] for side in (0, 1))
        if any(a.shape != b.shape for a, b in zip(got, right, strict=True)):
            continue
        if not fractions(got) and fractions(right) >= 6:
            words = "holds only whole numbers, but the right one has fractions"
        elif not fractions(right) and fractions(got) >= 6 and sum(map(np.size, right)) >= 20:
            words = "has fractions, but the right one holds only whole numbers"
        else:
            continue
        subject = naming.subject(evidence, index, len(rows[0][1]))
        return Hint(f"{naming.impersonal(subject)} {words}", f"{subject} {words}.")
    return None


def relation_of(evidence: Evidence, seen: Seen) -> str | None:
    """How one part of the result follows from the right one."""
    return _layout_of(seen) or _formula_of(evidence, seen)


def quantities(evidence: Evidence) -> Iterator[Quantity]:
    """The single numbers among the arguments, and the sizes of the others."""
    for place, (name, value) in enumerate(zip(evidence.names, evidence.failed[0].args, strict=False)):
        if is_number(value):
            yield Quantity(f"`{name}`", lambda call, at=place: float(call.args[at]), name)  # type: ignore[misc]
    yield from sizes(evidence)


def sizes(evidence: Evidence, with_counts: bool = False) -> Iterator[Quantity]:
    for place, (name, value) in enumerate(zip(evidence.names, evidence.failed[0].args, strict=False)):
        if with_counts and type(value) is int:
            yield Quantity(f"`{name}`", lambda call, at=place: call.args[at], name)  # type: ignore[misc]
        axes = value.ndim if isinstance(value, np.ndarray) else int(isinstance(value, list | str))
        labels = {1: ["the length"], 2: ["the number of rows", "the number of columns"]}.get(axes)
        for axis, label in enumerate(labels or [f"the size of axis {axis}" for axis in range(axes)]):
            code = f"{name}.shape[{axis}]" if axis else f"len({name})"
            yield Quantity(f"{label} of `{name}`", partial(_length, place, axis), code)


def _length(place: int, axis: int, call: Call) -> int:
    return call.args[place].shape[axis] if axis else len(call.args[place])


def wrong_parts(evidence: Evidence) -> dict[int, Seen]:
    """Each part of the result that differs from the right one, with the calls where it does first."""
    rows = [(call, got, parts_of(call.expected, call) or ()) for call, got in evidence.observed]
    if len({len(parts) for _, *both in rows for parts in both}) != 1:
        return {}
    found = {}
    for index in range(len(rows[0][1])):
        seen = [(call, got[index], right[index]) for call, got, right in rows]
        if wrong := [row for row in seen if not same((row[1],), (row[2],))]:
            found[index] = wrong + [row for row in seen if same((row[1],), (row[2],))]
    return found


def _by_part(evidence: Evidence, explain: Callable[[Seen], str | None]) -> Hint | None:
    sentences = []
    for index, seen in wrong_parts(evidence).items():
        if not (words := explain(seen)):
            return None
        sentences.append(f"{naming.subject(evidence, index, len(evidence.observed[0][1]))} {words}.")
    pattern = " ".join(map(naming.impersonal, sentences)).rstrip(".")
    return Hint(pattern, " ".join(sentences)) if sentences else None


def _holds(seen: Seen, predict: Callable[[np.ndarray, Call], Any]) -> bool:
    return all(_equal(got, attempt(predict, right, call)) for call, got, right in seen)


def _equal(array: np.ndarray, other: Any) -> bool:
    return isinstance(other, np.ndarray | np.generic | float) and same((array,), (np.asarray(other),))


def _layout_of(seen: Seen) -> str | None:
    # A single number is its own mean.
    is_single = all(got.ndim == right.ndim == 0 for _, got, right in seen)
    for words, change in () if is_single else _LAYOUTS.items():
        if all(_equal(got, attempt(change, right)) for _, got, right in seen):
            return _in_terms_of(seen, words)
    for words, repair in _REPAIRS.items():
        if all(_equal(right, attempt(repair, got)) for _, got, right in seen):
            return _in_terms_of(seen, words)
    return None


def _in_terms_of(seen: Seen, words: str) -> str:
    call, got, right = seen[0]
    unit = naming.unit(call.expected, has_rows=right.ndim > 1)
    if naming.is_list(call.expected) or (isinstance(call.got, list) and not right.ndim):
        for of_arrays, of_lists in _OF_LISTS.items():
            words = words.replace(of_arrays, of_lists)
    return words.format(unit=unit, units=naming.plural(unit))


def _formula_of(evidence: Evidence, seen: Seen) -> str | None:
    wrong = sum(got.size for _, got, right in seen if not same((got,), (right,)))
    # One or two wrong numbers fit some formula by chance.
    if wrong < 3 or any(got.shape != right.shape for _, got, right in seen):
        return None
    return next((words for words, predict in _formulas(evidence, seen) if _holds(seen, predict)), None)


def _formulas(evidence: Evidence, seen: Seen) -> Iterator[Relation]:
    call, got, right = seen[0]
    if np.asarray(attempt(np.asarray, call.expected)).dtype == bool:
        if len({right.tobytes() for _, _, right in seen}) > 1:
            yield Relation("is always the opposite of the right one", lambda right, _: 1 - right)
        return
    for words, change in VALUE_MAPS.items():
        yield Relation(words, lambda right, _: change(right))  # noqa: B023
    if not (got.size and np.isfinite(got).all()):
        return
    # A result that never varies is any number of things away from another.
    if len({value for _, _, each in seen for value in each.flat[:9]}) < 3:
        return
    # A size may be told only if a made-up input gave it.
    may_tell = evidence.is_made_up(call)
    factor, offset = attempt(lambda: np.vdot(got, right) / np.vdot(right, right)), np.mean(got - right)
    if 1e-9 < abs(factor) < np.inf:
        size = f"{factor:.4g}" if may_tell else "one constant"
        yield Relation(f"is always the right one multiplied by {size}", lambda right, _: right * factor)
    size = f"{'plus' if offset > 0 else 'minus'} {abs(offset):.4g}" if may_tell else "plus one constant"
    yield Relation(f"is always the right one {size}", lambda right, _: right + offset)
    if not (_equal(got, right * factor) or _equal(got, right + offset)):
        return
    for name, of, _ in quantities(evidence):
        for words, form in FACTORS.items():
            yield Relation(f"is the right one {words.format(name)}", lambda r, call: r * form(of(call)))  # noqa: B023
        for words, sign in (("plus", 1), ("minus", -1)):
            for squared, power in (("", 1), (" squared", 2)):
                text = f"is the right one {words} {name}{squared}"
                yield Relation(text, lambda r, call: r + sign * of(call) ** power)  # noqa: B023
