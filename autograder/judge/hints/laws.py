"""A law that the right result obeys and the answer breaks, such as not to mind a shift of its data."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints import naming, variations
from autograder.judge.hints.evidence import Evidence, Hint, Parts, parts_of, same
from autograder.judge.hints.trusted import FAILED, result_of
from autograder.judge.hints.variations import Variation

SHIFT = 10
# A hint and its rank, of which 0 says the most.
Ranked = tuple[int, Hint]
# One part of the result, before and after a change, in each call.
Pairs = list[tuple[np.ndarray, np.ndarray]]
_ENDS = {"first": 0, "last": -1}
_SAME = "stay the same"
# How a result may answer a change: the words after "should", and the new result from the old.
Responses = dict[str, Callable[[np.ndarray], Any]]
_TO_A_SHIFT: Responses = {
    _SAME: lambda value: value,
    f"rise by {SHIFT}": lambda value: value + SHIFT,
    f"fall by {SHIFT}": lambda value: value - SHIFT,
}
_TO_DOUBLING: Responses = {
    _SAME: lambda value: value,
    "double": lambda value: 2 * value,
    "grow 4 times": lambda value: 4 * value,
    "grow 16 times": lambda value: 16 * value,
    "grow by the square root of 2": lambda value: 2**0.5 * value,
    "halve": lambda value: value / 2,
    "fall to a quarter": lambda value: value / 4,
}
_TO_REVERSING: Responses = {_SAME: lambda value: value, "be reversed too": lambda value: value[::-1]}


class Advice(NamedTuple):
    """What to look at, if the answer's result moves by another law, by none, or if either stays still."""

    another_law: str
    no_law: str
    one_is_still: str


_ON_SCALE = Advice(
    "Check your squares, your square roots and what you divide by.",
    "Look for a term, a constant or a function that does not scale as the rest does.",
    "Check which steps depend on the units, such as standardising, a penalty or a step size.",
)
_ON_MEANS = Advice("Check your signs.", variations.ON_MEANS, variations.ON_MEANS)
_POSITION = "Look for a step in which position decides, or in which one turn of a loop affects the next."
_ON_ORDER = Advice(_POSITION, _POSITION, _POSITION)


class Experiment(NamedTuple):
    variation: Variation
    responses: Responses
    advice: Advice


def broken_law(evidence: Evidence) -> Hint | None:
    calls = evidence.to_vary()
    if len(calls) < 3 or not all(call.returned for call in calls):
        return None
    best = None
    for experiment in _experiments(evidence):
        if found := _finding(evidence, calls, experiment, to_beat=best[0] if best else 3):
            best = found
            if best[0] == 0:
                break
    return best[1] if best else None


def ignored_part(evidence: Evidence) -> Hint | None:
    """A value that depends only on the first or last row or column of an argument, and should on all."""
    calls = evidence.to_vary()
    for place in variations.measurements(evidence)[0] if len(calls) >= 3 else ():
        for axis, (end, kept) in itertools.product(range(calls[0].args[place].ndim), _ENDS.items()):
            variation = variations.along([(place, axis)], "", partial(_shifted_at_random, kept))
            some = [call for call in calls if call.args[place].shape[axis] > 1]
            if len(some) < 3 or not _unmoved(evidence, some[:1], variation):
                continue
            whole = variations.each([place], "", lambda array: _shifted_at_random(None, array, 0))
            # A value that ignores all of the argument is another matter.
            if found := _unmoved(evidence, some, variation) - _unmoved(evidence, some, whole):
                part = naming.subject(evidence, min(found), len(parts_of(calls[0].expected, calls[0]) or ()))
                unit = variations.unit_of(evidence, (place, axis))
                unit += f" along axis {axis}" * (unit == "slice")
                words = f"depends only on the {end} {unit} of `{evidence.names[place]}`"
                return Hint(words, f"{part} {words}, but the others should count too.")
    return None


def _shifted_at_random(kept: int | None, array: np.ndarray, axis: int) -> np.ndarray:
    """The array with a random amount added to each value, but for those at the place `kept` on the axis."""
    moves = np.random.default_rng(0).uniform(0.5, 3, array.shape) * (1 + np.ptp(array))
    if kept is not None:
        np.moveaxis(moves, axis, 0)[kept] = 0
    return array + moves


def _unmoved(evidence: Evidence, calls: list[Call], variation: Variation) -> set[int]:
    """The places of the values that stay the same in every call, though the right ones mostly move."""
    return {
        index
        for index, (right, got) in enumerate(_before_and_after(evidence, calls, variation))
        if all(same((old,), (new,)) for old, new in got) and _is_broken(lambda value: value, right)
    }


def _before_and_after(
    evidence: Evidence, calls: list[Call], variation: Variation
) -> list[tuple[Pairs, Pairs]]:
    """For each part of the result, how the right one and the answer's take the change."""
    varied = [variation.of(call) for call in calls]
    rights = _paired(calls, [call.expected for call in calls], [call and call.expected for call in varied])
    answers = [call and evidence.ask(call) for call in varied] if rights else varied
    yours = rights and _paired(calls, [call.got for call in calls], [call and call.got for call in answers])
    return list(zip(rights, yours, strict=True)) if rights and yours and len(yours) == len(rights) else []


def _experiments(evidence: Evidence) -> Iterator[Experiment]:
    arrays, numbers = variations.measurements(evidence)
    groups = [group for size in (1, 2) for group in itertools.combinations(arrays + numbers, size)]
    groups += [tuple(arrays), tuple(arrays + numbers)]
    groups = [group for group in dict.fromkeys(groups) if group]
    for group in groups:
        names = variations.listed(evidence, group)
        is_one_number = len(group) == 1 and group[0] in numbers
        where = Advice(*[f"Check each place where {names} enters."] * 3) if is_one_number else None
        words = f"{names} {'are' if len(group) > 1 else 'is'} doubled"
        yield Experiment(
            variations.each(group, words, lambda value: 2 * value), _TO_DOUBLING, where or _ON_SCALE
        )
        words = f"{SHIFT} is added to {names}"
        yield Experiment(
            variations.each(group, words, lambda value: value + SHIFT), _TO_A_SHIFT, where or _ON_MEANS
        )
    for axes in variations.shared_axes(evidence):
        words = f"{variations.axes_in_words(evidence, axes)} are put in reverse order"
        yield Experiment(variations.along(axes, words, np.flip), _TO_REVERSING, _ON_ORDER)


def _finding(evidence: Evidence, calls: list[Call], experiment: Experiment, to_beat: int) -> Ranked | None:
    found = None
    # One call shows whether the rest are worth making.
    for some in calls[:1], calls:
        found = min(_compare(evidence, some, experiment), key=lambda pair: pair[0], default=None)
        if not found or found[0] >= to_beat:
            return None
    varied = filter(None, map(experiment.variation.of, calls))
    return found if _all_right_answers_agree(evidence, list(varied)) else None


def _compare(evidence: Evidence, calls: list[Call], experiment: Experiment) -> Iterator[Ranked]:
    """How each wrong part of the result takes the change, beside how the right one does."""
    parts = _before_and_after(evidence, calls, experiment.variation)
    responses, advice = experiment.responses, experiment.advice
    for index, (right, got) in enumerate(parts):
        is_in_shape = got[0][0].shape == right[0][0].shape
        if same(got[0][:1], right[0][:1]) or index in evidence.explained:
            continue
        if responses is _TO_REVERSING and not is_in_shape:
            continue
        # Zero obeys every law.
        if not all(2 * sum(before.any() for before, _ in side) > len(side) for side in (right, got)):
            continue
        law, its = _law(responses, right), _law(responses, got)
        subject = naming.impersonal(naming.subject(evidence, index, len(parts)))
        opening = f"When {experiment.variation.words}, {subject} should"
        if law and _is_broken(responses[law], got):
            topic = (
                advice.one_is_still if _SAME in (law, its) else advice.another_law if its else advice.no_law
            )
            if its:
                yield 0, _hint(f"{opening} {law}, and not {its} as yours does", topic)
            else:
                yield 1 + (law != _SAME), _hint(f"{opening} {law}, but yours does not", topic)
        elif (
            its == _SAME and not law and responses is not _TO_REVERSING and _is_broken(responses[its], right)
        ):
            yield 1, _hint(f"{opening} change, but yours stays the same", advice.one_is_still)


def _paired(calls: list[Call], before: list[Any], after: list[Any]) -> list[Pairs] | None:
    """For each part of the result, its value before and after the change in each call."""
    rows: list[tuple[Parts, Parts]] = []
    for call, *values in zip(calls, before, after, strict=True):
        one, other = (parts_of(value, call) or () for value in values)
        if not (same(one, one) and same(other, other)) or [p.shape for p in one] != [p.shape for p in other]:
            return None
        rows.append((one, other))
    if len({len(one) for one, _ in rows}) != 1:
        return None
    return [[(one[index], other[index]) for one, other in rows] for index in range(len(rows[0][0]))]


def _law(responses: Responses, pairs: Pairs) -> str | None:
    def holds(response: Callable[[np.ndarray], Any]) -> bool:
        return all(same((np.atleast_1d(new),), (response(np.atleast_1d(old)),)) for old, new in pairs)

    return next((words for words, response in responses.items() if holds(response)), None)


def _is_broken(response: Callable[[np.ndarray], Any], pairs: Pairs) -> bool:
    """By more than a solver's leeway, and in most calls."""
    gaps = [not np.allclose(after, response(np.atleast_1d(before)), 1e-2, 1e-3) for before, after in pairs]
    return 2 * sum(gaps) >= len(gaps)


def _all_right_answers_agree(evidence: Evidence, calls: list[Call]) -> bool:
    """Otherwise the change has left the inputs that the task covers."""
    results = ((result_of(other, call), call) for other in evidence.alternatives for call in calls)
    return all(value is FAILED or not call.differs(value, call.expected) for value, call in results)


def _hint(text: str, advice: str) -> Hint:
    return Hint(text[0].lower() + text[1:].replace("yours", "theirs"), f"{text}.", advice=advice)
