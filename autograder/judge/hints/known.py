"""Takes back a known mistake's hint where it matched the hidden calls only by chance."""

import numpy as np

from autograder.judge import compare
from autograder.judge.hints.evidence import Evidence, parts_of, same
from autograder.judge.hints.trusted import result_of
from autograder.judge.suite import Trial
from autograder.model.results import Verdict


def may_be_chance(trials: list[Trial]) -> bool:
    """Whether the results are only whole numbers or picked from the inputs. Few such results are possible."""
    calls = [call for trial in trials for call in trial.calls if call.reference and call.returned]
    for call in calls:
        if (got := compare.numbers(call.got)) is None:
            return False
        inputs = (value for value in call.args if isinstance(value, np.ndarray) and value.dtype.kind == "f")
        if (got % 1).any() and not any(np.isin(got, value).all() for value in inputs):
            return False
    return bool(calls)


def withdraw_if_refuted(verdict: Verdict, evidence: Evidence) -> bool:
    suite, evidence.is_thorough = evidence.suite, True
    mistake = next(
        suite.function_of(e) for e in suite.bank.mistakes(evidence.name) if e.name == verdict.mistake
    )
    for probe in evidence.probes:
        its, got = (parts_of(value, probe) for value in (result_of(mistake, probe), probe.got))
        # At a tie, two ways to make the same mistake may part.
        near = (parts_of(result_of(mistake, call), probe) for call in evidence.nudged(probe))
        if same(got, got) and not same(got, its) and all(same(other, its) for other in near):
            first = evidence.failed[0]
            verdict.mistake, verdict.diagnosis = None, "none"
            verdict.message = (first.returned and first.difference(first.got, first.expected)) or ""
            return True
    return False
