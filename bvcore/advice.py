"""The sentences under a printed result. Each says only what the numbers and their errors support."""

from math import comb
from textwrap import wrap

import numpy as np

from bvcore.uncertainty import Estimate
from bvcore.wording import plus_minus

INSEPARABLE = "On real data the truth is unknown, so noise and bias cannot be separated."
FULL_FIT = "full_fit is the loss of one fit to all the training rows."


def on_noise_and_bias() -> list[str]:
    return _lines(
        INSEPARABLE,
        "A large sum may be nearly all noise, so it does not show that the rule is too simple.",
        "To see what lowers the loss, sweep a parameter or compare rules.",
    )


def on_changes_in_bias() -> list[str]:
    return _lines(
        INSEPARABLE,
        "The noise is the same in every row above, so their sum moves with the bias, but resampling can add "
        "to it, most of all for a flexible rule.",
    )


def on_totals_alone() -> list[str]:
    return _lines(
        "These totals are measured on resamples, which harm some rules more than others, so confirm the "
        "choice with a fit to all the training rows."
    )


def on_learning_curve() -> list[str]:
    return _lines(
        "A larger bootstrap repeats more of its rows, so its total can level off or rise where more data "
        "would help. Judge that from subsamples, as in Resample(X, y, n=largest_size, replace=False)."
    )


def on_gap(total: Estimate, full_fit: Estimate) -> list[str]:
    """How far the resampled fits are from the model that one would use."""
    sentences = [FULL_FIT]
    if np.isfinite(full_fit.se):
        two_digits = float(f"{full_fit.se:.2g}")
        sentences.append(f"Other test rows would move it by about {two_digits:g}.")
    return _lines(*sentences, _gap("The total", total, full_fit))


def on_sweep(settings: list[str], total: Estimate, full_fit: Estimate) -> list[str]:
    """Whether the fits to all the rows would choose as the total does."""
    by_total, by_fit = int(np.argmin(total.value)), int(np.argmin(full_fit.value))
    sentences = [FULL_FIT]
    if np.ptp(full_fit.value):
        chosen, best = full_fit.at(by_total), full_fit.at(by_fit)
        sentences.append(f"It is least at {settings[by_fit]}{' too' * (by_fit == by_total)}.")
        if by_fit != by_total:
            # The least of many is low partly by luck, so it must win by more.
            clear = chosen.exceeds(best, pairs=len(settings) - 1)
            verdict = f"so prefer {settings[by_fit]}" if clear else "which could be chance"
            sentences.append(f"At {settings[by_total]} it is {_shown(chosen - best)} higher, {verdict}.")
    gap = _gap(f"At {settings[by_total]}, the total", total.at(by_total), full_fit.at(by_total))
    return _lines(*sentences, gap)


def on_rules(estimates: dict[str, dict[str, Estimate]], best: str, measure: str) -> list[str]:
    """Which rules are clearly worse than the best, by `measure`."""
    pairs = comb(len(estimates), 2)
    least = estimates[best]
    others = {name: terms for name, terms in estimates.items() if name != best}
    worse = [name for name, terms in others.items() if terms[measure].exceeds(least[measure], pairs)]
    sentences = [FULL_FIT] if measure == "full_fit" else []
    sentences.append(f"{best!r} has the least {measure}.")
    if worse:
        sentences.append(f"It is clearly better than {_listed(worse)}.")
    tied = [name for name, terms in others.items() if terms[measure].value == least[measure].value]
    if tied:
        sentences.append(f"It ties with {_listed(tied)}.")
    if close := [name for name in others if name not in worse + tied]:
        sentences.append(f"Its lead over {_listed(close)} could be chance.")
    if rivals := [name for name, terms in others.items() if least["total"].exceeds(terms["total"], pairs)]:
        sentences.append(
            f"The total favours {_listed(rivals)} instead, but it is measured on resamples, which harm some "
            "rules more than others."
        )
    return _lines(*sentences)


def _gap(subject: str, total: Estimate, full_fit: Estimate) -> str:
    if total.exceeds(full_fit):
        return (
            f"{subject} is {_shown(total - full_fit)} above it. That gap comes from resampling, or from a "
            "lucky fit, so judge the model by full_fit: the terms overstate its loss."
        )
    if full_fit.exceeds(total):
        return (
            f"{subject} is {_shown(full_fit - total)} below it. That gap comes from resampling, or from an "
            "unlucky fit, so judge the model by full_fit: the terms understate its loss."
        )
    return f"{subject} differs from it by {_shown(total - full_fit)}, which could be chance."


def _shown(estimate: Estimate) -> str:
    return plus_minus(estimate.value, estimate.se)


def _listed(names: list[str]) -> str:
    *most, last = map(repr, names)
    return f"{', '.join(most)} and {last}" if most else last


def _lines(*sentences: str) -> list[str]:
    """A paragraph, in which a number stays on one line with its error."""
    text = " ".join(sentences).replace(" ± ", "\0±\0").replace(" = ", "\0=\0")
    return [line.replace("\0", " ") for line in wrap(text, 88, break_on_hyphens=False)]
