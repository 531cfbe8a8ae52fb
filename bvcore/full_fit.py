"""The loss of the model that one would really use: the rule fitted once to all the training rows."""

import warnings
from dataclasses import replace

import numpy as np

from bvcore._types import Array
from bvcore.batch import Batch, Experiment
from bvcore.engine import predict_universes
from bvcore.fitting import Fitter
from bvcore.readout import Readout
from bvcore.rules import Rule, describe
from bvcore.sources import Resample
from bvcore.splits import Split
from bvcore.tallies import start_tally


def full_fit_losses(
    rule: Rule, source: Resample, experiment: Experiment, readout: Readout, rng: np.random.Generator
) -> Array | None:
    """The (K, M) loss at each value of a sweep and each test row, or None if that fit fails."""
    values = len(rule.values)
    if rule.sweeps_samples:  # all the rows are the same rows at every size
        rule = Rule(rule.estimator)
    split = Split([np.empty(0)] * len(rule.values))
    everything = Batch(source.X, source.y, source.X_test, np.arange(len(source.y))[None])
    once = replace(experiment, draw=lambda _: everything)
    tally = start_tally(once, 1, split, readout, corrected=False)
    try:
        for rows in predict_universes(Fitter(rule, readout, split), once, 1, rng, None, progress=False):
            tally.add(rows)
    except Exception as error:  # the terms may have taken hours, and they still stand
        warnings.warn(
            f"There is no full_fit, since {describe(rule.estimator)} failed on all {len(source.y):,} rows: "
            f"{error!r}. Pass full_fit=False to skip that fit.",
            stacklevel=4,
        )
        return None
    return np.broadcast_to(tally.terms(averaged=False)["total"], (values, readout.points))
