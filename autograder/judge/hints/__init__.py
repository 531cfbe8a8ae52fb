"""Hints for mistakes that the bank does not know: two known ones at once, a relation, or a small example.

Every number in a hint comes from made-up inputs, run in a fork that has seen no hidden one. The hidden calls
only confirm or rule out a guess.
"""

import contextlib

from autograder.errors import Postponed
from autograder.judge.hints import arguments, behaviour, edits, example, known, pairs, parts, results, shapes
from autograder.judge.hints.evidence import Evidence
from autograder.judge.suite import Suite, Trial
from autograder.model.results import Verdict
from autograder.sandbox.session import Session, Stopped

# A simple cause comes before a compound one, which might fit only by a coincidence of algebra.
_WAYS = (
    behaviour.unsteady,
    behaviour.integers_only,
    pairs.side_by_side,
    results.rearranged,
    behaviour.ignored_argument,
    results.recomputed,
    arguments.changed_argument,
    edits.one_edit,
    arguments.rescaled_argument,
    pairs.one_upon_another,
    pairs.mistake_and_slip,
    behaviour.other_layout,
    behaviour.one_at_a_time,
    parts.one_by_one,
    pairs.change_and_slip,
    behaviour.equal_sizes,
    shapes.wrong_size,
    results.whole_numbers,
    behaviour.ignored_order,
)


def add_hint(
    suite: Suite,
    name: str,
    verdict: Verdict,
    trials: list[Trial],
    unseen: Session,
    solution: Session | None = None,
    self_check: str = "",
) -> None:
    """Add to a wrong answer's message what more can be said. `unseen` has been given no hidden input."""
    if verdict.outcome not in ("wrong", "error"):
        return
    if verdict.mistake and not known.may_be_chance(trials):
        return
    # A concept question or a variable has no arguments, and any example of it would be its answer.
    if not any(call.args or call.kwargs for trial in trials for call in trial.calls):
        return
    try:
        with contextlib.closing(Evidence(suite, name, trials, unseen, solution)) as evidence:
            if verdict.mistake and not known.withdraw_if_refuted(verdict, evidence):
                return
            _add(verdict, evidence, self_check)
    except Postponed:
        raise
    except (Exception, Stopped):
        # The score stands without a hint, whatever odd result or busy machine gets in the way of one.
        return


def _add(verdict: Verdict, evidence: Evidence, self_check: str) -> None:
    shown = example.smallest(evidence) or example.from_self_check(evidence, self_check)
    if shown:
        verdict.diagnosis = "example"
    before, verdict.message = verdict.message, f"{verdict.message} {shown}".strip()
    if evidence.failed and (hint := next(filter(None, (way(evidence) for way in _WAYS)), None)):
        verdict.diagnosis, verdict.pattern = "mistake" if hint.is_known else "pattern", hint.pattern
        verdict.message = f"{'' if hint.is_known else before} {hint.sentence} {shown}".strip()
