"""An answer that is right, but for another input: an argument rescaled, centred, widened or swapped."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints.evidence import Evidence, Hint, attempt
from autograder.judge.hints.results import FACTORS, sizes
from autograder.judge.hints.traits import is_number
from autograder.judge.hints.trusted import FAILED, remembered

# How many of FACTORS are tried. The likeliest come first there.
_FACTORS_OF_A_NUMBER, _FACTORS_OF_A_VECTOR = 8, 6
_OF_NUMBERS: dict[str, Callable[[Any], Any]] = {
    "squared": lambda value: value**2,
    "replaced by its square root": np.sqrt,
    "larger by one": lambda value: value + 1,
    "smaller by one": lambda value: value - 1,
    "of the opposite sign": lambda value: -value,
    "multiplied by 2": lambda value: 2 * value,
    "divided by 2": lambda value: value / 2,
    "replaced by one over it": lambda value: 1 / value,
    "replaced by one minus it": lambda value: 1 - value,
}
_OF_ARRAYS: dict[str, Callable[[np.ndarray], Any]] = {
    "centred on its mean": lambda array: array - array.mean(axis=0),
    "standardised": lambda array: (array - array.mean(axis=0)) / array.std(axis=0),
    "transposed": lambda array: array.T if array.ndim == 2 else None,
    "sorted": lambda array: np.sort(array, axis=0),
    "cut down to whole numbers": lambda array: array.astype(int),
    "stripped of its repeats": lambda array: np.unique(array, axis=-1),
    "stripped of its signs": np.abs,
}
_OF_TABLES: dict[str, Callable[[np.ndarray], Any]] = {
    "given an extra first column of ones, which is an intercept": lambda X: np.insert(X, 0, 1, axis=-1),
    "given an extra last column of ones, which is an intercept": lambda X: np.insert(
        X, X.shape[-1], 1, axis=-1
    ),
    "missing the first column": lambda X: X[..., 1:],
    "missing the last column": lambda X: X[..., :-1],
    "cut down to the first column": lambda X: X[..., :1],
}

# Ways to rescale a table by the first table's statistics, as test data is by the training data's.
_SCALINGS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "standardised by the columns of {}": lambda X, first: (X - first.mean(axis=0)) / first.std(axis=0),
    "rescaled so that each column of {} runs from 0 to 1": lambda X, first: (
        (X - first.min(axis=0)) / np.ptp(first, axis=0)
    ),
}


class Change(NamedTuple):
    # The words that follow "as if" in the hint.
    words: str
    arguments: Callable[[Call], dict[int, Any]]

    def applied(self, function: Any, call: Call) -> Any:
        def run() -> Any:
            changed = self.arguments(call)
            # LAPACK may never return from NaN, which is also the root of a penalty made negative.
            turned = any(is_number(value) and value < 0 < call.args[at] for at, value in changed.items())
            if turned or not all(np.isfinite(value).all() for value in changed.values()):
                return FAILED
            args = tuple(changed.get(place, value) for place, value in enumerate(call.args))
            return replace(call, args=args).repeat_with(function)

        return remembered((function, self.words), call, run)

    def on_reference(self, call: Call) -> Any:
        return self.applied(call.reference, call)


def changed_argument(evidence: Evidence) -> Hint | None:
    # A result that hardly varies is what many changes would give.
    has_variety = len({part.tobytes() for _, got in evidence.observed for part in got}) >= 3
    for change in changes(evidence) if has_variety or _has_fractions(evidence) else ():
        predict, is_intercept = change.on_reference, "intercept" in change.words
        if evidence.always(predict, _has_room_for_a_column if is_intercept else None):
            return as_if(change.words)
        for rest in (slice(1, None), slice(-1)) if is_intercept else ():
            if evidence.always(lambda call: predict(call)[rest], _has_room_for_a_column):  # noqa: B023
                return as_if(f"{change.words}, and its weight then left out")
    return None


def _has_fractions(evidence: Evidence) -> bool:
    return any((part % 1).any() for _, got in evidence.observed for part in got)


def _has_room_for_a_column(call: Call) -> bool:
    """With no more rows than columns, one more column leaves a fit open, and right methods then differ."""
    table = next(
        (value for value in call.args if isinstance(value, np.ndarray) and value.ndim > 1), np.eye(1)
    )
    widened = np.insert(table, 0, 1, axis=-1)
    return bool(np.all(np.linalg.matrix_rank(widened) == widened.shape[-1]))


def changes(evidence: Evidence) -> Iterator[Change]:
    args, names = evidence.failed[0].args, [f"`{name}`" for name in evidence.names]
    numbers = [place for place, value in enumerate(args) if is_number(value)]
    arrays = [
        at for at, value in enumerate(args) if isinstance(value, np.ndarray) and value.dtype.kind in "if"
    ]
    tables = [place for place in arrays if args[place].ndim >= 2]
    vectors = [place for place in arrays if args[place].ndim == 1]

    def each(places: list[int], words: str, change: Callable[[Any], Any]) -> Change:
        who = " and ".join(names[place] for place in places)
        return Change(f"{who} were {words}", lambda call: {at: change(call.args[at]) for at in places})

    def scaled(place: int, words: str, form: Callable[[Any], Any], of: Callable[[Call], Any]) -> Change:
        return Change(f"{names[place]} were {words}", lambda call: {place: call.args[place] * form(of(call))})

    def alike(words: str, scale: Callable[[Any, Any], Any]) -> Change:
        who = " and ".join(names[place] for place in tables)
        return Change(
            f"{who} were {words.format(names[tables[0]])}",
            lambda call: {at: scale(call.args[at], call.args[tables[0]]) for at in tables},
        )

    def swapped(one: int, other: int) -> Change:
        words = f"{names[one]} and {names[other]} were swapped"
        return Change(words, lambda call: {one: call.args[other], other: call.args[one]})

    # A count that is halved or squared is outside a test's task. The search finds slips in counts.
    amounts = [at for at in numbers if isinstance(args[at], float) or not evidence.answer.is_tested]
    for place in amounts + vectors:
        yield from (each([place], *pair) for pair in _OF_NUMBERS.items())
    for places in [[place] for place in tables] + [tables] * (len(tables) > 1):
        yield from (each(places, *pair) for pair in _OF_TABLES.items())
    for places in [[place] for place in arrays] + [arrays] * (len(arrays) > 1):
        yield from (each(places, *pair) for pair in _OF_ARRAYS.items())
    yield from (alike(*pair) for pair in _SCALINGS.items() if tables)
    for one, other in itertools.combinations(numbers + arrays, 2):
        if np.ndim(args[one]) == np.ndim(args[other]):
            yield swapped(one, other)
    # Several arrays often share one size, and the first of them names it.
    distinct = {
        tuple(attempt(q.of, call) for call, _ in evidence.observed): q for q in reversed([*sizes(evidence)])
    }
    for place in amounts + vectors:
        for name, of, _ in reversed(distinct.values()):
            for words, form in list(FACTORS.items())[
                : _FACTORS_OF_A_NUMBER if place in numbers else _FACTORS_OF_A_VECTOR
            ]:
                yield scaled(place, words.format(name), form, of)


def as_if(words: str) -> Hint:
    return Hint(f"as if {words}", f"Your function gives what the right one would if {words}.")
