"""Exact terms, with no sampling, for a rule that is linear in y on a fixed X."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bvcore._types import Array, Table
from bvcore.batch import Batch, Experiment
from bvcore.engine import predict_universes
from bvcore.fitting import Fitter
from bvcore.rules import describe
from bvcore.tables import in_double_precision
from bvcore.tallies import squared_terms

# The sizes of the random outcomes, in standard deviations of the noise. The large ones expose a rule
# that is linear only piece by piece, such as the lasso.
PROBES = np.array([1.0, 4, 30, 1000])
TOLERANCE = 1e-6


@dataclass
class ExactMoments:
    """The (K, M) mean and variance of the predictions, read in the same way as a tally."""

    mean: Array
    variance: Array
    truth: Array
    noise: Array | None

    def main_prediction(self) -> Array:
        return self.mean

    def terms(self, averaged: bool) -> Table:
        bias = self.mean - self.truth
        terms = squared_terms(bias**2, self.variance, self.noise)
        return (
            {name: term.mean(axis=1) for name, term in terms.items()} if averaged else terms | {"bias": bias}
        )

    def replicas(self, averaged: bool) -> Iterator[Table]:
        """One replica has no spread, so every standard error is zero."""
        yield self.terms(averaged)


def exact_moments(
    fitter: Fitter, experiment: Experiment, rng: np.random.Generator, n_jobs: int | None, progress: bool
) -> ExactMoments:
    """Fit once to the noiseless outcomes, which gives the mean, and once with each outcome moved by its sd.

    The variance is the sum of the squared responses. Those responses must also foretell the fits to a few
    random outcomes, or else the rule is not linear.
    """
    if experiment.design is None:
        raise ValueError("exact=True needs a Population with fixed X: pass it fixed_X=True, or a table as X.")
    X, mean, noise_var = experiment.design
    # A fit in single precision would lose the response to one outcome in its rounding.
    X, X_test = in_double_precision(X), in_double_precision(experiment.X_test)
    sd, n = np.sqrt(noise_var), len(mean)
    shocks = rng.standard_normal((len(PROBES), n)) * PROBES[:, None]

    def outcome(fit: int) -> Array:
        return mean + sd * (np.arange(n) == fit)

    def with_outcomes(make: Callable[[int], Array], fits: int) -> Iterator[Array]:
        order = iter(range(fits))

        def draw(size: int) -> Batch:
            return Batch(X, np.array([make(next(order)) for _ in range(size)]), X_test)

        return predict_universes(fitter, replace(experiment, draw=draw), fits, rng, n_jobs, progress)

    moves = np.vstack([np.zeros(n), shocks, -shocks])
    fits = np.concatenate(list(with_outcomes(lambda i: mean + sd * moves[i], len(moves))))
    centre = fits[0]
    unexplained, mirrored = np.split(fits[1:] - centre, 2)
    size = (np.abs(unexplained).max(axis=2) / PROBES[:, None]).max(axis=0)
    allowed = np.outer(PROBES, TOLERANCE * size + 1e-11 * np.abs(centre).max(axis=1))

    def require_zero(error: Array) -> None:
        if (np.abs(error) > allowed[..., None]).any():
            raise ValueError(
                f"{describe(fitter.rule.estimator)} is not linear in y, is random, or rounds too coarsely "
                "for exact terms. Leave out exact=True."
            )

    require_zero(mirrored + unexplained)  # most such rules fail here, before the n fits
    variance, done = np.zeros_like(centre), 0
    for predictions in with_outcomes(outcome, n):
        responses = predictions - centre
        variance += np.einsum("bkm,bkm->km", responses, responses)
        unexplained -= np.tensordot(shocks[:, done : done + len(responses)], responses, 1)
        done += len(responses)
    require_zero(unexplained)
    return ExactMoments(centre, variance, experiment.truth, experiment.noise)
