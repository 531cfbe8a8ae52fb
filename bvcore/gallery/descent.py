"""Double descent on noisy copies: the lasso at full size, and the theory of minimum-norm least squares."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from bvcore._types import Array, Terms
from bvcore.course.double_descent import descent_curve, draw_noisy_copies, irreducible_error, lasso_fit


def lasso_curve(tau: float, ps: Sequence[int], seed: int, n_jobs: int | None = None) -> Array:
    """Exact test MSE of the converged lasso (n = 1000, lambda 0.001) on the first p features of one draw."""
    X, y = draw_noisy_copies(1000, max(ps), tau, np.random.default_rng(seed))
    fit = partial(lasso_fit, lam=0.001)
    # The widest fits go first, so that the workers finish together.
    errors = Parallel(n_jobs)(delayed(descent_curve)(X, y, [p], tau, fit) for p in reversed(ps))
    return np.concatenate(errors)[::-1]


def min_norm_terms(n: int, p: int, tau: float) -> Terms:
    """Exact terms of minimum-norm least squares with no intercept. NaN near p = n, where it blows up."""
    noise = irreducible_error(p, tau)
    if p <= n - 2:
        return noise, 0.0, noise * p / (n - p - 1)
    if p < n + 3:
        return noise, np.nan, np.nan
    # Rotate the signal onto one axis. The fit recovers a share h of it, a function of one Beta variable.
    b = stats.beta((p - n) / 2, n / 2).ppf((np.arange(2000) + 0.5) / 2000)
    h = (1 - b) / (noise * b + 1 - b)
    bias2 = (1 - noise) * np.mean(1 - h) ** 2
    missed = (1 - noise) * np.mean((1 - h) ** 2 + noise * h * (1 - h))
    fitted = noise * (n / (p - n - 2) + np.mean(h * ((1 / noise - 1) * (1 - h) - 1) / b) / (p - n - 1))
    return noise, float(bias2), float(missed + fitted - bias2)
