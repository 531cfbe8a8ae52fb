"""An answer that is right for a special kind of input, such as centred data, and wrong for the rest.

Such inputs have to be built. For kinds that turn up among the made-up inputs anyway, see wrong_when.py.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints import variations
from autograder.judge.hints.evidence import Evidence, Hint, parts_of
from autograder.judge.hints.made_up_arrays import Size
from autograder.judge.hints.naming import plural
from autograder.judge.hints.traits import is_number
from autograder.judge.hints.variations import Variation, each, listed

RESHUFFLES = 10
# The words after "when", the key of the advice, and the change.
_OF_LABELS = [
    ("the values in {} are 0, 1, 2 and so on", "positions", lambda a: np.unique(a, return_inverse=True)[1]),
    (
        "the values in {} are 1, 2, 3 and so on",
        "positions",
        lambda a: np.unique(a, return_inverse=True)[1] + 1,
    ),
    ("{} is sorted", "order", np.sort),
    ("each value in {} occurs equally often", "counts", lambda a: 5 * _in_equal_groups(a) + 2),
    ("{} holds 0, 1, 2 and so on, each equally often", "positions and counts", lambda a: _in_equal_groups(a)),
]
_ADVICE = {
    "positions": "Check whether you use a position where the value itself is needed.",
    "counts": "Check how much each group counts for.",
    "positions and counts": "Check how you find the groups, and how much each counts for.",
    "ties": "Check what you do at a tie, or where there is no middle one.",
    "shape": "Check which of your steps rely on that shape.",
    "order": "It may come in any order.",
    "means": variations.ON_MEANS,
    "scales": "Check whether you standardise or rescale it, and whether the task asks for that.",
    "axes": "Look at the step that deals with several of them.",
}


def special_case(evidence: Evidence) -> Hint | None:
    calls = evidence.to_vary()
    for variation, advice in _cases(evidence) if len(calls) >= 3 else ():
        if _is_right_on(evidence, variation, calls) and not _is_mostly_right_elsewhere(evidence, variation):
            sentence = f"Your function is right when {variation.words}, but not in general."
            return Hint(f"right only when {variation.words}", sentence, advice=advice)
    return None


def _is_mostly_right_elsewhere(evidence: Evidence, variation: Variation) -> bool:
    """Then it is the wrong inputs that are special, and this case would lead the student astray."""

    def is_outside(call: Call) -> bool:
        special = variation.of(call)
        return not (special and all(map(np.array_equal, call.args, special.args)))

    return 2 * sum(not call.is_wrong and is_outside(call) for call in evidence.hidden) > len(evidence.hidden)


def _is_right_on(evidence: Evidence, variation: Variation, calls: list[Call]) -> bool:
    results = set()
    # The calls that it got right are changed too, since the claim is about all such inputs.
    known = {id(one): one for one in [*calls, *evidence.probes, *evidence.hidden]}.values()
    for call in itertools.chain(known, _reshuffled(evidence)):
        if (special := variation.of(call)) is None:
            if any(call is one for one in calls):
                return False
            continue
        if not (answered := evidence.ask(special)) or answered.is_wrong:
            return False
        if call.raised or (call.returned and call.is_wrong):
            right, before = (_flat(value, call) for value in (special.expected, call.expected))
            # A result of zero shows nothing, and a huge one hides any error within the tolerance.
            if 0.01 < abs(right).max(initial=0) < 20 * abs(before).max(initial=0):
                results.add(right.round(6).tobytes())
    return len(results) >= 3


def _flat(value: Any, call: Call) -> np.ndarray:
    return np.concatenate([part.ravel() for part in parts_of(value, call) or [np.zeros(0)]])


def _reshuffled(evidence: Evidence) -> Iterator[Call]:
    """More inputs of full size, since a second mistake may show on only a few of them."""
    call, (arrays, _) = evidence.failed[0], variations.measurements(evidence)
    rng = np.random.default_rng(0)
    for _ in range(RESHUFFLES if arrays else 0):
        args = (rng.permuted(value, axis=0) if at in arrays else value for at, value in enumerate(call.args))
        yield replace(call, args=tuple(args), returned=False, raised=None)


def _cases(evidence: Evidence) -> Iterator[tuple[Variation, str]]:
    """Those that change the least come first."""
    args = evidence.failed[0].args
    arrays, _ = variations.measurements(evidence)
    tables = [place for place in arrays if args[place].ndim == 2]
    vectors = [at for at, value in enumerate(args) if isinstance(value, np.ndarray) and value.ndim == 1]

    counts = [at for at, value in enumerate(args) if isinstance(value, int | np.integer)]

    def case(places: Any, words: str, topic: str, change: Any) -> tuple[Variation, str]:
        words = words.format(listed(evidence, places))
        if len(places) > 1:
            words = words.replace(" has ", " have ").replace(" is ", " are ").replace(" holds ", " hold ")
        return each(places, words, change), _ADVICE.get(topic, topic)

    for place in vectors:
        if place not in evidence.float_places and args[place].dtype.kind == "i":
            yield from (case([place], *row) for row in _OF_LABELS)
    groups = [[place] for place in arrays] + [tables] * (len(tables) > 1) + [arrays] * (len(arrays) > 1)
    yield from (case(group, "{} has a mean of 0", "means", lambda a: a - a.mean(axis=0)) for group in groups)
    if tables:
        for words, is_centred in (
            ("a standard deviation of 1", False),
            ("mean 0 and standard deviation 1", True),
        ):
            words = f"each column of {listed(evidence, tables[:1])} has {words}"
            yield _standardised(words, tables, is_centred), _ADVICE["scales"]
    for place in (place for place, value in enumerate(args) if is_number(value)):
        name = listed(evidence, [place])
        # A count is seldom allowed to be zero.
        for number in [1] if place in counts else [1, 0]:
            advice = f"So the fault is in a step that makes no difference when {name} is {number}."
            yield case([place], f"{{}} is {number}", advice, lambda given, to=number: type(given)(to))
    for one, other in itertools.combinations(arrays, 2):
        if args[one].ndim == args[other].ndim:
            words = f"{listed(evidence, [one, other])} are the same"
            yield Variation(words, partial(_copied, one, other)), "Check where you use each."
    for axes in variations.shared_axes(evidence):
        name, unit = listed(evidence, [axes[0][0]]), variations.unit_of(evidence, axes[0])
        along = f" along axis {axes[0][1]}" * (unit == "slice")
        words = f"{name} has an odd number of {plural(unit)}{along}"
        yield variations.along(axes, words, _cut_to_odd), _ADVICE["ties"]
        place, axis = axes[0]
        if args[place].ndim == 2:
            words = f"{name} has no more {plural(unit)} than {['columns', 'rows'][axis]}"
            yield Variation(words, partial(_cut_to_square, axes)), _ADVICE["shape"]
        # One row of training data leaves nothing to work out. One column or one query point does.
        results = [
            (parts_of(call.expected, call) or (), call.args[place].shape[axis]) for call in evidence.failed
        ]
        if axis or all(any(length in part.shape for part in parts) for parts, length in results):
            words = f"{name} has a single {unit}{along}"
            yield variations.along(axes, words, lambda array, axis: array.take([0], axis)), _ADVICE["axes"]


def _copied(source: int, target: int, call: Call) -> dict[int, Any]:
    return {target: call.args[source]}


def _cut_to_square(axes: list[Size], call: Call) -> dict[int, Any]:
    kept = range(min(call.args[axes[0][0]].shape))
    return variations.along(axes, "", lambda array, axis: array.take(kept, axis)).arguments(call)


def _cut_to_odd(array: np.ndarray, axis: int) -> np.ndarray:
    return array.take(range((array.shape[axis] - 1) // 2 * 2 + 1), axis)


def _in_equal_groups(labels: np.ndarray) -> np.ndarray:
    count = next((count for count in range(2, len(labels)) if len(labels) % count == 0), len(labels))
    return np.arange(len(labels)) % count


def _standardised(words: str, tables: list[int], is_centred: bool) -> Variation:
    def arguments(call: Call) -> dict[int, Any]:
        first = call.args[tables[0]]
        return {at: (call.args[at] - is_centred * first.mean(axis=0)) / first.std(axis=0) for at in tables}

    return Variation(words, arguments)
