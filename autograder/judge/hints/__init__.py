"""Hints for mistakes that the bank does not know: their cause, a relation to the right answer, or an example.

Every number in a hint comes from made-up inputs, run in a fork that has seen no hidden one. The hidden calls
only confirm or rule out a guess.
"""

import contextlib
import logging
import warnings

from autograder.errors import Held
from autograder.judge.hints.chance import may_be_chance
from autograder.judge.hints.wrong_answer import WrongAnswer
from autograder.model.results import Verdict
from autograder.sandbox.host.session import Stopped
from autograder.sandbox.shared.channel import Raised

__all__ = ["WrongAnswer", "add_hint"]


def add_hint(answer: WrongAnswer, verdict: Verdict) -> None:
    """Add to a wrong answer's message what more can be said."""
    name, trials = answer.name, answer.trials
    if verdict.outcome not in ("wrong", "error"):
        return
    if verdict.mistake and not may_be_chance(trials):
        return
    # A concept question or a variable has no arguments, and any example of it would be its answer.
    if not any(call.args or call.kwargs for trial in trials for call in trial.calls):
        return
    # Most workers never get this far, so they do not load these.
    from autograder.judge.hints import explainers, known
    from autograder.judge.hints.evidence import Evidence

    try:
        # Most guesses do not fit, and numpy warns of some.
        with warnings.catch_warnings(action="ignore"), contextlib.closing(Evidence(answer)) as evidence:
            if verdict.mistake and not known.withdraw_if_refuted(verdict, evidence):
                return
            explainers.explain(verdict, evidence, answer.self_check)
    except (Held, Raised, Stopped):
        # The student's code or a busy machine got in the way. The score stands without a hint.
        return
    except Exception:
        logging.getLogger(__name__).exception("bvkit itself failed in a hint for %s. The score stands.", name)
