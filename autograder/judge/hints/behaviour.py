"""What shows when the answer is called again: chance, an ignored argument, or trouble with integers."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.hints.chance import may_be_chance
from autograder.judge.hints.evidence import Evidence, Hint, parts_of, same
from autograder.judge.hints.trusted import FAILED, result_of
from autograder.submission import code

_READ_ANY = {"locals", "vars", "eval", "exec"}


def unsteady(evidence: Evidence) -> Hint | None:
    for call in evidence.to_repeat()[:2]:
        if (again := evidence.ask(call)) and again.returned and _differ(again.got, call.got, call):
            if _differ(call.repeat_with(call.reference), call.expected, call):
                return None
            unread = [f" It never reads the values in `{name}`." for name in _unread(evidence)]
            return Hint(
                "gives a different result each time",
                "Your function gives a different result each time for the same arguments."
                + "".join(unread[:1]),
                advice="Does it draw random numbers of its own, or keep something between calls?",
            )
    return None


def integers_only(evidence: Evidence) -> Hint | None:
    def whole(call: Call) -> set[int]:
        return {place for place, value in enumerate(call.args) if _has_type(value, "i")}

    if not all(whole(call) & evidence.float_places for call in evidence.failed):
        return None
    wrong = [call for call in evidence.wrong_probes or evidence.to_repeat() if call.is_wrong][:3]
    for call in wrong:
        args = tuple(
            v.astype(float) if place in whole(call) & evidence.float_places else v
            for place, v in enumerate(call.args)
        )
        if (again := evidence.ask(replace(call, args=args))) is None or again.is_wrong:
            return None
    sentence = "Your function is right for arrays of floats, and wrong for the same numbers as integers."
    advice = (
        "Look for a step that keeps its input's integer type, and so cuts off fractions, as "
        "`np.zeros_like` and `statistics.mean` do."
    )
    return Hint("wrong only for integer arrays", sentence, advice=advice) if wrong else None


def one_at_a_time(evidence: Evidence) -> Hint | None:
    """The answer is right for a single row or entry of an argument, and should handle them all."""

    def is_right_singly(place: int, call: Call) -> bool:
        rows, right = call.args[place] if place < len(call.args) else None, call.expected
        if not (isinstance(rows, np.ndarray) and rows.ndim and np.shape(right)[:1] == rows.shape[:1]):
            return False
        for row, wanted in zip(rows[:4], right[:4], strict=True):
            again = evidence.ask(replace(call, args=(*call.args[:place], row, *call.args[place + 1 :])))
            if not (again and again.returned and same(parts_of(again.got, call), parts_of(wanted, call))):
                return False
        return True

    wrong = [call for call in evidence.wrong_probes if isinstance(call.expected, np.ndarray)]
    wrong = [call for call in wrong if call.raised or _shapes(call.got, call) != [call.expected.shape]][-4:]
    for place, name in enumerate(evidence.names if len(wrong) == 4 else ()):
        if _is_confirmed(evidence, wrong, partial(is_right_singly, place)):
            unit = "row" if wrong[0].args[place].ndim > 1 else "entry"
            return Hint(
                f"handles only one {unit} of `{name}`",
                f"Your function is right for a single {unit} of `{name}`, but it is given them all at once.",
            )
    return None


def never_used(evidence: Evidence) -> Hint | None:
    """Arguments that the code does not mention, though every right answer does."""
    body = code.statements(evidence.right_code) or []
    rights = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == evidence.name]
    if not (rights and (own := evidence.definition)):
        return None
    count = min(len(right.args.args) for right in rights)
    places = _unmentioned(own).difference(*map(_unmentioned, rights)) & set(range(count))
    listed = " or ".join(f"`{own.args.args[place].arg[:40]}`" for place in sorted(places))
    return Hint(f"never uses {listed}", f"Your function never uses {listed}.") if places else None


def ignored_order(evidence: Evidence) -> Hint | None:
    """Labels or indices of which the answer uses only which values there are."""
    # Rounded results stay the same under most changes.
    for place, name in enumerate(() if may_be_chance(evidence.trials) else evidence.names):
        if all(_has_type(call.args[place], "i") for call in evidence.hidden if place < len(call.args)):
            calls = [*evidence.to_repeat(), *evidence.hidden_to_repeat()]
            pairs = list(_variations(calls, place, lambda value: [np.roll(value, 1), np.sort(value)]))
            if len(pairs) >= 4 and all(_is_unmoved(evidence, *pair) for pair in pairs[:6] + pairs[-2:]):
                sentence = (
                    f"Your result does not change when the entries of `{name}` are reordered, but it should."
                )
                return Hint(f"ignores the order of `{name}`", sentence)
    return None


def unread_argument(evidence: Evidence) -> Hint | None:
    """Unlike one that the code reads to no effect, this is a cause and not a symptom."""
    return ignored_argument(evidence, only_unread=True) if _unread(evidence) else None


def ignored_argument(evidence: Evidence, only_unread: bool = False) -> Hint | None:
    def ignores(place: int, calls: list[Call], enough: float) -> bool:
        """Each change that leaves the result as it was counts as evidence, which must add up to `enough`."""
        unmoved = 0.0
        for call, other in _variations(calls, place, _others):
            if not _is_unmoved(evidence, call, other):
                return False
            # Whole numbers stay the same by chance more easily.
            unmoved += 1 if any((part % 1).any() for part in parts_of(call.got, call) or ()) else 0.25
        return unmoved >= enough

    calls, unread, ignored = evidence.to_repeat(), _unread(evidence), []
    for place, name in enumerate(evidence.names):
        if name not in unread and (only_unread or may_be_chance(evidence.trials)):
            continue
        # On a small input, an argument that is used may be out of its range, so a full-sized one confirms it.
        if ignores(place, calls, 0.25 if name in unread else 2) and (
            name in unread or ignores(place, evidence.hidden_to_repeat(), 0.25)
        ):
            ignored.append(f"`{name}`")
    if not ignored:
        return None
    listed = " or ".join(ignored)
    sentence = f"Your result does not change when the values of {listed} do, but it should."
    if only_unread:
        sentence = f"Your function never uses the values of {listed}, but the result should depend on them."
    return Hint(f"ignores {listed}", sentence)


def _unmentioned(function: ast.FunctionDef) -> set[int]:
    names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    places = {place for place, each in enumerate(function.args.args) if each.arg not in names}
    return set() if names & _READ_ANY else places


def _is_confirmed(evidence: Evidence, probes: list[Call], holds: Callable[[Call], bool]) -> bool:
    """Small inputs can hide a second mistake, so the failed checks must agree."""
    return all(map(holds, probes)) and all(map(holds, evidence.hidden_to_confirm()))


def _is_unmoved(evidence: Evidence, call: Call, other: Call) -> bool:
    again = evidence.ask(other)
    return bool(again and again.returned and same(parts_of(call.got, call), parts_of(again.got, call)))


def _variations(
    calls: list[Call], place: int, others: Callable[[Any], list[Any]]
) -> Iterator[tuple[Call, Call]]:
    """Pairs of calls that differ in one argument, and in their right result."""
    for call in calls:
        for value in others(call.args[place]) if place < len(call.args) else ():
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


def _shapes(value: Any, call: Call) -> list[tuple[int, ...]]:
    return [part.shape for part in parts_of(value, call) or ()]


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
    given = [each.arg for each in evidence.definition.args.args if each.arg in evidence.names]
    return [] if read & _READ_ANY else [name for name in given if name not in read]
