"""The order in which explainers are tried. Each looks for one kind of fault, and gives a `Hint` or None.

A cause accounts for the wrong results, and ends the search. A clue shows only one side of a fault.
"""

import itertools
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

from autograder.errors import Held
from autograder.judge.hints import (
    arguments,
    behaviour,
    callbacks,
    crashes,
    drawings,
    example,
    flaws,
    forms,
    known,
    laws,
    nearly,
    pairs,
    parts,
    relations,
    repair,
    results,
    right_when,
    shapes,
    side_effects,
    slips,
    wrong_when,
)
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.judge.hints.message import Message
from autograder.model.results import Verdict
from autograder.sandbox.host.session import Stopped
from autograder.sandbox.shared.channel import Raised

# Short of a cause, a student is told no more things than this.
MAX_CLUES = 2
T = TypeVar("T")


def explain(verdict: Verdict, evidence: Evidence, self_check: str) -> None:
    message = Message(verdict, evidence)
    if shown := tried(example.smallest, evidence) or tried(example.from_self_check, evidence, self_check):
        message.show(shown)
    message.write()
    if fault := tried(crashes.cause, evidence):
        message.crash = message.crash or crashes.sentence(evidence)
    if fault := fault or tried(crashes.not_finite, evidence):
        message.symptom = fault
        message.tell(fault, fault.pattern)
    # A repair would only hide these behind some edit that happens to copy or convert a value.
    if cause := tried(side_effects.changes_argument, evidence) or tried(side_effects.wrong_type, evidence):
        return message.tell(cause, cause.pattern)
    if cause := next(filter(None, _simple_causes(evidence)), None):
        # These say what the function does, and a repair says which line makes it do so.
        if evidence.answer.is_tested and (mending := tried(repair.search, evidence)):
            if repaired := tried(mending.one_edit):
                return message.tell(repaired, repaired.pattern)
            if flaw := tried(flaws.first, evidence):
                message.tell(flaw, flaw.pattern)
        return message.tell(cause, cause.pattern)
    if packing := next(filter(None, _packings(evidence)), None):
        message.tell(packing, packing.pattern)
        if not evidence.failed:
            return None
    search = cache(partial(tried, repair.search, evidence))
    cause = next(filter(None, _causes(evidence, search)), None)
    # With several faults no repair passes, but one of them can often be pointed out.
    if slip := None if cause else next(filter(None, _one_of_several(evidence, search())), None):
        message.tell(replace(slip, is_partial=True), slip.pattern)
    if cause := cause or tried(relations.related, evidence):
        if packing:
            pattern, sentence = f"{packing.pattern} + {cause.pattern}", f"Apart from that: {cause.sentence}"
            cause = replace(cause, pattern=pattern, sentence=sentence)
        message.tell(cause, (slip or cause).pattern)
        if not cause.is_partial:
            return None
    room = MAX_CLUES + bool(slip) - len(message.hints)
    for clue in itertools.islice(filter(None, _clues(evidence)), max(room, 0)):
        # The class report groups by the first thing found.
        message.tell(replace(clue, is_partial=True), (message.hints and verdict.pattern) or clue.pattern)
    if not cause and (found := search()) and found.place:
        message.tell(found.place, (message.hints[:1] or [found.place])[0].pattern)
    return None


def tried(explainer: Callable[..., T], *args: Any) -> T | None:
    """What one explainer finds. If it fails, the others still have their turn."""
    try:
        return explainer(*args)
    except Held:
        raise
    except (Raised, Stopped):
        return None
    except Exception:
        logging.getLogger(__name__).exception("bvkit itself failed in a hint. The score stands.")
        return None


def _each(evidence: Evidence, *explainers: Callable[[Evidence], Hint | None]) -> Iterator[Hint | None]:
    return (tried(explainer, evidence) for explainer in explainers)


def _simple_causes(evidence: Evidence) -> Iterator[Hint | None]:
    yield from _each(
        evidence,
        drawings.all_faults,
        side_effects.misplaced_result,
        forms.nothing_returned,
        side_effects.keeps_state,
    )
    if evidence.has_numbers:
        yield from _each(
            evidence, behaviour.unsteady, behaviour.integers_only, pairs.side_by_side, results.rearranged
        )


def _packings(evidence: Evidence) -> Iterator[Hint | None]:
    if evidence.has_numbers:
        yield from _each(evidence, forms.in_a_dictionary, forms.repacked)


def _causes(evidence: Evidence, begin_search: Callable[[], repair.Search | None]) -> Iterator[Hint | None]:
    """A single cause comes before a compound one, which might fit only by a coincidence of algebra."""
    # This is one iterator, so whichever `yield from` comes first uses it up.
    of_numbers = _numeric_relations(evidence)
    # On the few whole numbers of a test, a relation may hold and still be far from the cause.
    yield from () if evidence.answer.is_tested else of_numbers
    if search := begin_search():
        yield tried(search.one_edit)
    yield from of_numbers
    if evidence.has_numbers:
        yield from _each(
            evidence,
            slips.one_slip,
            pairs.one_upon_another,
            behaviour.one_at_a_time,
        )
    if search:
        yield tried(search.edit_and_mistake) or tried(search.more_edits)
    if evidence.has_numbers:
        yield from _each(
            evidence,
            nearly.known_mistake,
            nearly.changed_argument,
            parts.one_by_one,
            behaviour.ignored_argument,
        )
    yield tried(side_effects.does_not_raise, evidence)


def _one_of_several(evidence: Evidence, search: repair.Search | None) -> Iterator[Hint | None]:
    yield tried(search.one_of_several) if search else None
    yield from _each(evidence, flaws.first, behaviour.never_used)


def _numeric_relations(evidence: Evidence) -> Iterator[Hint | None]:
    if evidence.has_numbers:
        yield tried(known.alone, evidence) if evidence.is_repacked else None
        yield from _each(
            evidence,
            behaviour.unread_argument,
            results.recomputed,
            arguments.changed_argument,
            crashes.passing_nan,
        )


def _clues(evidence: Evidence) -> Iterator[Hint | None]:
    """Each of these shows only one side of a mistake."""
    if evidence.answer.is_strict:
        yield tried(shapes.wrong_size, evidence)
    yield tried(wrong_when.failing_inputs, evidence)
    if evidence.has_numbers:
        yield tried(results.always_zero, evidence) or tried(results.whole_numbers, evidence)
        yield from _each(
            evidence,
            laws.ignored_part,
            callbacks.use_of_function,
            right_when.special_case,
            laws.broken_law,
            behaviour.ignored_order,
        )
