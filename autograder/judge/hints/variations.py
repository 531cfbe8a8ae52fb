"""Ways to change a call's arguments, to see how the answer and the reference each take it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints.evidence import Evidence, attempt, parts_of, same
from autograder.judge.hints.made_up_arrays import STRUCTURES, Size, facts_of
from autograder.judge.hints.naming import in_a_row, plural
from autograder.judge.hints.traits import is_number
from autograder.judge.hints.trusted import FAILED, result_of

ON_MEANS = "Check where a mean is subtracted or an intercept is fitted, and what the task asks for."
# Shifting or scaling such an array gives an input that the task does not cover.
_CONSTRAINTS = {"at most one", "sums to one", "ones first", *STRUCTURES}


class Variation(NamedTuple):
    # The words that follow "when" in the hint.
    words: str
    arguments: Callable[[Call], dict[int, Any]]

    def of(self, call: Call) -> Call | None:
        """The changed call with its right result, not yet answered. None if it has no such result."""
        changed = attempt(self.arguments, call)
        if changed is FAILED or not all(np.isfinite(value).all() for value in changed.values()):
            return None
        args = tuple(changed.get(place, value) for place, value in enumerate(call.args))
        other = replace(call, args=args, got=None, raised=None, returned=False)
        other.expected = result_of(call.reference, other)
        right = parts_of(other.expected, call)
        return other if same(right, right) else None


def each(places: Iterable[int], words: str, change: Callable[[Any], Any]) -> Variation:
    return Variation(words, lambda call: {place: change(call.args[place]) for place in places})


def along(axes: list[Size], words: str, change: Callable[[np.ndarray, int], Any]) -> Variation:
    def arguments(call: Call) -> dict[int, Any]:
        changed: dict[int, Any] = {}
        for place, axis in axes:
            changed[place] = change(changed.get(place, call.args[place]), axis)
        return changed

    return Variation(words, arguments)


def measurements(evidence: Evidence) -> tuple[list[int], list[int]]:
    """The places of the arrays, and of the single numbers, that may take any size."""
    arrays, numbers = [], []
    for place, values in enumerate(zip(*(call.args for call in evidence.hidden), strict=False)):
        if all(isinstance(value, np.ndarray) and value.dtype.kind in "if" for value in values):
            if place in evidence.float_places and not _CONSTRAINTS.intersection(*map(facts_of, values)):
                arrays.append(place)
        # A number that never passes 1 may be a share.
        elif all(map(is_number, values)) and any(isinstance(v, float) and abs(v) > 1 for v in values):
            numbers.append(place)
    return arrays, numbers


def shared_axes(evidence: Evidence) -> list[list[Size]]:
    """The arrays' axes, grouped where their lengths always match, as those of X's rows and of y do."""
    groups: dict[tuple[Any, ...], list[Size]] = {}
    for place, value in enumerate(evidence.failed[0].args):
        for axis in range(value.ndim if isinstance(value, np.ndarray) else 0):
            calls = evidence.hidden + evidence.probes
            lengths = tuple(attempt(lambda call: call.args[place].shape[axis], call) for call in calls)  # noqa: B023
            groups.setdefault(lengths, []).append((place, axis))
    # To reorder or cut a triangular table would give an input that the task does not cover.
    return [axes for axes in groups.values() if not any(_has_structure(evidence, at) for at, _ in axes)]


def _has_structure(evidence: Evidence, place: int) -> bool:
    values = [call.args[place] for call in evidence.hidden if place < len(call.args)]
    are_numbers = all(isinstance(value, np.ndarray) and value.dtype.kind in "if" for value in values)
    return are_numbers and bool(STRUCTURES.intersection(*map(facts_of, values)))


def unit_of(evidence: Evidence, size: Size) -> str:
    """What one step along an axis is called."""
    place, axis = size
    return {1: ["entry"], 2: ["row", "column"]}.get(evidence.failed[0].args[place].ndim, ["slice"] * 32)[axis]


def axes_in_words(evidence: Evidence, axes: list[Size]) -> str:
    def words(size: Size) -> str:
        units = plural(unit_of(evidence, size))
        return f"the {units}{f' along axis {size[1]}' * (units == 'slices')} of `{evidence.names[size[0]]}`"

    return in_a_row(list(map(words, axes)))


def listed(evidence: Evidence, places: Iterable[int]) -> str:
    return in_a_row([f"`{evidence.names[place]}`" for place in places])
