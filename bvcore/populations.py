"""The populations of the course. Each takes the `X_test` and `fixed_X` options of `Population`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from bvcore._types import Array
from bvcore.course.double_descent import best_prediction, draw_noisy_copies, irreducible_error
from bvcore.sources import ClassPopulation, Population
from bvcore.validation import check_count


def _check_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < np.inf:
            raise ValueError(f"{name} must be finite and above zero, got {value}.")


def rookies(n: int = 10, mu: float = 5.49, sigma: float = 4.31, **options: Any) -> Population:
    """Synthetic points per game: a gamma distribution. X is a column of zeros, and tells nothing.

    Examples
    --------
    >>> from bvcore import populations
    >>> populations.rookies(n=5)
    <Population: 5 rows, random X>
    """
    _check_positive(mu=mu, sigma=sigma)
    shape = (mu / sigma) ** 2
    return Population(
        lambda rows, rng: np.zeros((rows, 1)),
        lambda X: np.full(len(X), mu),
        sigma**2,
        n=n,
        draw_noise=lambda rows, rng: (rng.standard_gamma(shape, rows) - shape) / np.sqrt(shape),
        X_test=options.pop("X_test", 1),
        **options,
    )


def linear(
    n: int = 500, beta: Sequence[float] = (1, 2, 3), noise_var: float = 5.0, **options: Any
) -> Population:
    """A linear truth on independent standard normal features. ``beta[0]`` is the intercept.

    Examples
    --------
    >>> from bvcore import populations
    >>> populations.linear(n=30, beta=[0, 1, -1], fixed_X=True)
    <Population: 30 rows, fixed X>
    """
    weights = np.array(beta, dtype=float)
    if weights.ndim != 1 or len(weights) < 2 or not np.isfinite(weights).all():
        raise ValueError(f"beta must list an intercept and at least one slope, all finite, got {beta}.")
    return Population(
        lambda rows, rng: rng.standard_normal((rows, len(weights) - 1)),
        lambda X: weights[0] + X @ weights[1:],
        noise_var,
        n=n,
        **options,
    )


def sine(n: int = 25, noise_var: float = 0.09, **options: Any) -> Population:
    """sin(2πx) with x uniform on [0, 1], measured at 200 evenly spaced points.

    Examples
    --------
    >>> from bvcore import populations
    >>> populations.sine().truth([[0.25]])
    array([1.])
    """
    return Population(
        lambda rows, rng: rng.random((rows, 1)),
        lambda X: np.sin(2 * np.pi * np.asarray(X)[:, 0]),
        noise_var,
        n=n,
        X_test=options.pop("X_test", (np.arange(200)[:, None] + 0.5) / 200),
        **options,
    )


def noisy_copies(n: int = 100, p: int = 200, tau: float = 6.0, **options: Any) -> Population:
    """A standard normal Y, and p features that are each Y plus noise of standard deviation `tau`.

    Examples
    --------
    >>> from bvcore import populations
    >>> populations.noisy_copies(p=4, tau=2).noise_var
    0.5
    """
    _check_positive(p=check_count(p, "p"), tau=tau)
    return Population(
        lambda rows, rng: draw_noisy_copies(rows, p, tau, rng)[0],
        lambda X: best_prediction(X, tau),
        irreducible_error(p, tau),
        n=n,
        **options,
    )


def two_classes(n: int = 200, sharpness: float = 6.0, **options: Any) -> ClassPopulation:
    """Points on [-1, 1]², with log-odds of ``sharpness * (x2 - sin(π x1) / 2)`` for class 1.

    Examples
    --------
    >>> from bvcore import populations
    >>> populations.two_classes().probabilities([[0, 0]])
    array([0.5])
    """
    _check_positive(sharpness=sharpness)

    def p_one(X: Any) -> Array:
        x1, x2 = np.asarray(X).T
        return expit(sharpness * (x2 - np.sin(np.pi * x1) / 2))

    return ClassPopulation(lambda rows, rng: rng.uniform(-1, 1, (rows, 2)), p_one, n=n, **options)
