"""From one exercise's trials to its verdict: the score, and the sentence that says why."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.errors import Held
from autograder.judge import compare
from autograder.judge.bank import Entry
from autograder.judge.calls import Call, Tried, Wrong
from autograder.judge.errors import CHECK_WAS_ON, Fault, stop_sentence
from autograder.judge.hints.wrong_answer import Examiner
from autograder.judge.memory import Memory
from autograder.judge.suite import Suite, Trial
from autograder.model.results import CheckOutcome, Outcome, Verdict
from autograder.sandbox.host.session import Session, Stopped
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.frames import is_labelled, unlabelled
from autograder.sandbox.shared.uses import Uses
from autograder.sandbox.shared.wire import Opaque, Use

# What the known mistakes give is the same for every student.
_results = Memory()


def verdict(suite: Suite, name: str, trials: list[Trial], outcome: Outcome, message: str) -> Verdict:
    """Only checks that ran and passed earn their points."""
    passed = {trial.check.name for trial in trials if trial.failure is None}
    checks = [
        CheckOutcome(name=check.name, on=check.on, points=check.points, passed=check.name in passed)
        for check in suite.checks.get(name, ())
    ]
    score = sum(check.points for check in checks if check.passed)
    return Verdict(score=score, max=suite.points(name), outcome=outcome, message=message, checks=checks)


def diagnose(suite: Suite, name: str, trials: list[Trial], session: Session) -> Verdict:
    failed = [trial for trial in trials if trial.failure]
    if not failed:
        return verdict(suite, name, trials, "right", "Correct." if trials else "This exercise is not marked.")
    first = next((trial for trial in failed if isinstance(trial.failure, Stopped)), failed[0])
    outcome, message, evidence = _describe(name, first, session)
    known = known_mistake(suite, name, trials) if outcome != "stopped" else None
    if known and known.hint:
        # The line that raised is worth keeping beside the hint.
        message = f"{known.hint} {message}" if outcome == "error" else known.hint
    elif first.check.on:
        message += f" {CHECK_WAS_ON} {first.check.on}."
    found = verdict(suite, name, trials, outcome, message)
    if known:
        found.mistake, found.diagnosis = known.name, "mistake"
    found.signature = hashlib.sha256(ascii((first.check.name, evidence)).encode()).hexdigest()[:12]
    return found


def _describe(name: str, trial: Trial, session: Session) -> tuple[Outcome, str, Any]:
    match trial.failure:
        case Stopped(cause=cause):
            return "stopped", stop_sentence(cause, session.limits), cause
        case Raised(detail=detail):
            fault = Fault.read(detail, session.program.cells)
            return (
                "error",
                fault.sentence(session.program.places[name].defined_in),
                (fault.kind, fault.name or fault.line),
            )
    sentence = trial.failure.sentence if isinstance(trial.failure, Wrong) else ""
    evidence = _rounded(trial.calls[-1].got) if trial.calls else None
    return "wrong", sentence or "The result did not pass a check.", evidence


def known_mistake(suite: Examiner, name: str, trials: Sequence[Tried]) -> Entry | None:
    """The one mistake that reproduces everything the function did, or else one that a check named."""
    mistakes = suite.bank.mistakes(name)
    # The checks that failed come first, since they rule out the most.
    ordered = sorted(trials, key=lambda trial: trial.failure is None)
    # Raising the same kind of error is too weak a likeness, unless there are results to compare as well.
    if any(call.returned and not isinstance(call.got, Use) for trial in trials for call in trial.calls):
        matching = [e for e in mistakes if all(reproduces(suite.function_of(e), t.calls) for t in ordered)]
        if len({entry.hint for entry in matching}) == 1:
            return matching[0]
    for trial in trials:
        if isinstance(trial.failure, Wrong) and (named := trial.failure.mistake):
            if entry := next((entry for entry in mistakes if entry.name == named), None):
                return entry
            check = trial.check.name if isinstance(trial, Trial) else f"A check of {name}"
            raise Held(f"{check} names the mistake {named}, which bank.py lacks.")
    return None


def reproduces(answer: Any, calls: list[Call]) -> bool:
    """Whether this answer does all that the student's did in one check."""
    uses = Uses()
    return all(_does_the_same(answer, call, uses) for call in calls)


def _does_the_same(answer: Any, call: Call, uses: Uses) -> bool:
    try:
        if call.use is None and call.key:
            value = _results.get((answer, call.key), lambda: call.repeat_with(answer))
        else:
            value = call.repeat_with(answer, uses)
        if isinstance(call.got, Opaque):
            return call.got.type_name == type(value).__name__
        # A drawing may have more than is expected of it, so it is compared both ways.
        lacks = call.is_plot and call.differs(value, call.got)
        return call.returned and not lacks and not call.differs(call.got, value)
    except Exception as error:
        return call.raised is not None and Fault.read(call.raised.detail, []).kind == type(error).__name__


def _rounded(value: Any) -> Any:
    value = unlabelled(value) if is_labelled(value) else value
    if isinstance(value, dict):
        return [_rounded(item) for item in list(value.values())[:20]]
    if (array := compare.numbers(value)) is not None:
        return array.shape, [f"{number:.4g}" for number in np.round(array.flat[:200], 9) + 0.0]
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value[:20]]
    return value[:200] if isinstance(value, str) else type(value).__name__
