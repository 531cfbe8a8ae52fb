"""What shows when the answer is called again: chance, an ignored argument, or trouble with integers."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints.evidence import Evidence, Hint, parts_of, same
from autograder.judge.hints.trusted import FAILED, result_of


def unsteady(evidence: Evidence) -> Hint | None:
    for call in evidence.to_repeat()[:2]:
        if (again := evidence.ask(call)) and again.returned and _differ(again.got, call.got, call):
            if _differ(call.repeat_with(call.reference), call.expected, call):
                return None
            unread = [f" It never reads the values in `{name}`." for name in _unread(evidence)]
            return Hint(
                "gives a different result each time",
                "Your function gives a different result each time for the same arguments, so it draws random "
                f"numbers of its own or keeps something between calls.{''.join(unread[:1])}",
            )
    return None


def integers_only(evidence: Evidence) -> Hint | None:
    def whole(call: Call) -> set[int]:
        return {place for place, value in enumerate(call.args) if _has_type(value, "i")}

    # Indices and labels are never floats.
    data = {
        place for call in evidence.hidden for place, value in enumerate(call.args) if _has_type(value, "f")
    }
    if not all(whole(call) & data for call in evidence.failed):
        return None
    wrong = [call for call in evidence.wrong_probes or evidence.to_repeat() if call.is_wrong][:3]
    for call in wrong:
        args = tuple(
            v.astype(float) if place in whole(call) & data else v for place, v in enumerate(call.args)
        )
        if (again := evidence.ask(replace(call, args=args))) is None or again.is_wrong:
            return None
    sentence = (
        "It is right for arrays of floats, and wrong for the same numbers as integers. An array that is made "
        "like an integer array, or changed in place, cannot hold fractions."
    )
    return Hint("wrong only for integer arrays", sentence) if wrong else None


def ignored_argument(evidence: Evidence) -> Hint | None:
    def ignores(place: int, calls: list[Call], enough: float) -> bool:
        unmoved = 0.0
        for call, other in _variations(calls, place):
            again, got = evidence.ask(other), parts_of(call.got, call)
            if not (got and again and again.returned and same(got, parts_of(again.got, call))):
                return False
            # Whole numbers stay the same by chance more easily.
            unmoved += 1 if any((part % 1).any() for part in got) else 0.25
            if unmoved >= 4:
                break
        return unmoved >= enough

    calls, unread, ignored = evidence.to_repeat(), _unread(evidence), []
    for place, name in enumerate(evidence.names):
        # On a small input, an argument that is used may be out of its range, so a full-sized one confirms it.
        if ignores(place, calls, 0.25 if name in unread else 2) and (
            name in unread or ignores(place, evidence.hidden_to_repeat(), 0.25)
        ):
            ignored.append(f"`{name}`")
    if not ignored:
        return None
    listed = " or ".join(ignored)
    return Hint(
        f"ignores {listed}", f"Your result does not change when the values of {listed} do, but it should."
    )


def _variations(calls: list[Call], place: int) -> Iterator[tuple[Call, Call]]:
    """Pairs of calls that differ in one argument, and in their right result."""
    for call in calls:
        for value in _others(call.args[place]) if place < len(call.args) else ():
            other = replace(call, args=(*call.args[:place], value, *call.args[place + 1 :]))
            if (right := result_of(call.reference, other)) is not FAILED and _differ(
                right, call.expected, call
            ):
                yield call, other


def _others(value: Any) -> list[Any]:
    if _has_type(value, "f") or isinstance(value, float):
        uneven = np.linspace(0.3, 0.9, np.size(value)).reshape(np.shape(value))
        return [value * uneven[()], np.flip(value)[()] * 7.3 + 0.4]
    if _has_type(value, "i") and value.size:
        return [np.maximum(value - 1, value.min()), np.roll(value, 1)]
    return [value + 1, value - 1] if type(value) is int else []


def _differ(one: Any, other: Any, call: Call) -> bool:
    first, second = parts_of(one, call), parts_of(other, call)
    return same(first, first) and same(second, second) and not same(first, second)


def _has_type(value: Any, kind: str) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.kind == kind


def _unread(evidence: Evidence) -> list[str]:
    """The parameters of which the function uses no more than the size."""
    if evidence.definition is None:
        return []
    nodes, measured = list(ast.walk(evidence.definition)), []
    for node in nodes:
        match node:
            case (
                ast.Call(func=ast.Name(id="len"), args=[inner])
                | ast.Attribute(attr="shape" | "size", value=inner)
            ):
                measured.append(inner)
    read = {node.id for node in nodes if isinstance(node, ast.Name) and node not in measured}
    return [
        each.arg
        for each in evidence.definition.args.args
        if each.arg in evidence.names and each.arg not in read
    ]
