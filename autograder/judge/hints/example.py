"""Puts into words the smallest input on which an answer is wrong."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.judge.calls import Call
from autograder.judge.edits.text import printable
from autograder.judge.effects import Observed, Raises, can_change, lines_of
from autograder.judge.errors import Fault
from autograder.judge.hints.evidence import Evidence, loosened
from autograder.judge.hints.made_up import size_of
from autograder.judge.hints.relations import is_same
from autograder.judge.hints.runs import value_of
from autograder.judge.hints.showing import MAX_SHOWN, call_as_code, quoted, shown

# A result no larger than this, such as a truth value, a letter or 12, says nothing of a hidden call.
MAX_COMMONPLACE = 3


def smallest(evidence: Evidence) -> str:
    failed_by_raising = any(call.raised for call in evidence.failed[:1])
    # One that fails in the way that the checks did comes first. A crash is explained on the telling call.
    telling = evidence.telling_call if failed_by_raising else None
    found = []
    for probe in evidence.wrong_probes:
        if _may_be_right(evidence, probe):
            continue
        if difference := next(_differences(evidence, probe), None):
            is_secret = _gives_away(evidence, probe, verb=difference[1])
            rank = bool(probe.raised) != failed_by_raising, is_secret, probe is not telling
            found.append((rank, _sentence(evidence, probe, *difference, is_secret)))
    return next((sentence for _, sentence in sorted(found, key=lambda pair: pair[0]) if sentence), "")


def _may_be_right(evidence: Evidence, probe: Call) -> bool:
    """Of several right results, another one is no example of an answer that failed by giving none."""

    def gave_nothing(call: Call) -> bool:
        return bool(call.raised) or call.got is None

    has_failed_so = bool(evidence.failed) and all(map(gave_nothing, evidence.failed))
    is_open = not evidence.answer.is_strict and not isinstance(probe.expected, Raises)
    return is_open and has_failed_so and not gave_nothing(probe)


def _sentence(evidence: Evidence, probe: Call, did: str, verb: str, right: str, is_secret: bool) -> str:
    opening = f"For example, `{call_as_code(evidence.name, evidence.names, probe)}` {did}"
    is_sure = evidence.answer.is_strict and not probe.is_stretched
    if probe.raised and not isinstance(probe.expected, Raises) and (is_secret or not is_sure):
        return f"{opening}."
    if is_secret:
        return f"{opening}, which is wrong." if is_sure else ""
    # Tests that accept several results may accept this one, unless it is no result at all.
    if not (evidence.answer.is_strict or probe.raised or probe.got is None):
        return ""
    if not probe.raised and not _is_repeatable(evidence, probe):
        opening = f"{opening} on one occasion"
    if is_sure:
        return f"{opening}, but should {verb} {right}."
    return f"{opening}, where the instructor's solution {verb}s {right}. Other results may be right too."


def _is_repeatable(evidence: Evidence, probe: Call) -> bool:
    again = evidence.ask(probe)
    return not again or shown(again.got) == shown(probe.got)


def _differences(evidence: Evidence, probe: Call) -> Iterator[tuple[str, str, str]]:
    """What the answer does, and what is right as a verb and its object. Only what a reader could see."""
    loose = replace(probe, tolerance=loosened(probe.tolerance))
    did = (
        f"raises `{Fault.read(probe.raised.detail, []).kind}`"
        if probe.raised
        else f"gives {quoted(value_of(probe.got))}"
    )
    if isinstance(probe.expected, Raises):
        yield did, "raise", f"`{probe.expected.kind}`"
        return
    for verb, got, right, words in _outcomes(evidence, probe):
        if probe.raised:
            # Of a function that only prints or changes something, the value is not worth saying.
            if verb == "give" and right is None and probe.effects:
                continue
            yield did, verb, words(right)
        elif not is_same(got, right, loose) and words(got) != words(right):
            yield f"{verb}s {words(got)}", verb, words(right)


def _outcomes(evidence: Evidence, probe: Call) -> Iterator[tuple[str, Any, Any, Any]]:
    right = probe.expected
    if not isinstance(right, Observed):
        yield "give", probe.got, right, quoted
        return
    got = probe.got if isinstance(probe.got, Observed) else Observed(None, "", ())
    if right.value is not None:
        yield "give", got.value, right.value, quoted
    if right.printed is not None:
        own, wanted = ("\n".join(lines_of(each.printed or "")) for each in (got, right))
        yield "print", own, wanted, lambda text: quoted(text) if text else "nothing"
    names = [*evidence.names[: len(probe.args)], *probe.kwargs]
    for at, (name, left) in enumerate(zip(names, right.arguments or (), strict=False)):
        if can_change(left):
            as_left = next(iter((got.arguments or ())[at:]), None)
            yield "leave", as_left, left, lambda value, name=name: f"`{name}` as {quoted(value)}"
    yield "give", got.value, right.value, quoted


def _gives_away(evidence: Evidence, probe: Call, verb: str) -> bool:
    """Whether what it should give, print or leave is a constant, or what only a hidden call expects."""

    def told_of(call: Call) -> Any:
        if not isinstance(right := call.expected, Observed):
            return right
        return {"give": right.value, "print": right.printed, "leave": right.arguments}[verb]

    told = None if isinstance(probe.expected, Raises) else told_of(probe)
    right = shown(told)
    # That it should raise, or give or print nothing, is no answer.
    if isinstance(probe.expected, Raises | Observed) and right in ("None", "''"):
        return False
    others = [call for call in evidence.hidden + evidence.probes if not isinstance(call.expected, Raises)]
    if all(shown(told_of(call)) == right for call in others):
        return True
    if size_of(told) <= MAX_COMMONPLACE:
        return False
    # Text that the task itself spells out is no secret.
    if verb == "give" and isinstance(told, str) and any(told in c for c in evidence.unseen.program.cells):
        return False
    is_released = any(shown(told_of(call)) == right for call in evidence.answer.public)
    return not is_released and any(shown(told_of(call)) == right for call in evidence.hidden)


def from_self_check(evidence: Evidence, source: str) -> str:
    """The author's own example, for an answer whose inputs cannot be made up."""
    import bvhelper

    if not (source and evidence.solution):
        return ""
    recorded, error = evidence.unseen.ask("record", source)
    right = dict(evidence.solution.ask("record", source)[0]) if recorded else {}
    for key, got in recorded:
        if key in right and not bvhelper.same(got, right[key]) and not isinstance(right[key], dict):
            return (
                f"On an example in its self-check it gives {quoted(got)}, "
                f"but should give {quoted(right[key])}."
            )
    is_its_own = isinstance(error, str) and error.startswith(f"{evidence.name}: ")
    if not is_its_own:
        return ""
    said = printable(error.partition(": ")[2].replace("`", ""), MAX_SHOWN)
    return f"It fails the small example in its self-check too: {said}"
