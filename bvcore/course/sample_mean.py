"""Assignment 1: the sample mean against a constant guess."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array, Terms


def sample_means(population: ArrayLike, n: int, universes: int, rng: np.random.Generator) -> Array:
    """Draw one sample with replacement in each universe and average it.

    Parameters
    ----------
    population : array-like of shape (N,)
    n : int
        Size of each sample.
    universes : int
    rng : numpy.random.Generator

    Returns
    -------
    ndarray of shape (universes,)
    """
    return rng.choice(np.asarray(population, dtype=float), size=(universes, n)).mean(axis=1)


def bias(predictions: ArrayLike, mu: float) -> float:
    """Signed bias: the mean prediction less the truth.

    Parameters
    ----------
    predictions : array-like of shape (R,)
    mu : float
        The population mean.

    Returns
    -------
    float
    """
    return float(np.asarray(predictions, dtype=float).mean() - mu)


def variance(predictions: ArrayLike) -> float:
    """Variance over universes, dividing by R.

    Parameters
    ----------
    predictions : array-like of shape (R,)

    Returns
    -------
    float
    """
    return float(np.asarray(predictions, dtype=float).var())


def average_mse(predictions: ArrayLike, population: ArrayLike) -> float:
    """Squared error averaged over every universe and every member of the population.

    Parameters
    ----------
    predictions : array-like of shape (R,)
    population : array-like of shape (N,)

    Returns
    -------
    float
    """
    members = np.asarray(population, dtype=float)
    # The decomposition is exact here, and spares the R by N table of errors.
    return float(members.var() + bias(predictions, members.mean()) ** 2 + variance(predictions))


def mean_terms(sigma: float, n: int) -> Terms:
    """Exact terms of the sample mean.

    Parameters
    ----------
    sigma : float
        The population's standard deviation.
    n : int
        Sample size.

    Returns
    -------
    noise, bias2, variance : float
    """
    return float(sigma**2), 0.0, float(sigma**2 / n)


def constant_terms(c: float, mu: float, sigma: float) -> Terms:
    """Exact terms of always guessing `c`.

    Parameters
    ----------
    c : float
    mu, sigma : float
        The population's mean and standard deviation.

    Returns
    -------
    noise, bias2, variance : float
    """
    return float(sigma**2), float((c - mu) ** 2), 0.0


def break_even_n(c: float, mu: float, sigma: float) -> int:
    """The least sample size at which the mean has strictly lower MSE than guessing `c`.

    Parameters
    ----------
    c : float
        The guess, which must differ from `mu`.
    mu, sigma : float
        The population's mean and standard deviation.

    Returns
    -------
    int
    """
    if c == mu:
        raise ValueError("c equals mu, so no sample size beats it.")
    level = (sigma / (c - mu)) ** 2
    # Rounding can leave an exact tie just under its integer: (0.3 / 0.1)**2 is 8.999999999999996.
    tied = math.isclose(level, round(level), rel_tol=1e-11)
    return int(round(level) if tied else math.floor(level)) + 1


def best_shrinkage(c: float, mu: float, sigma: float, n: int) -> float:
    """The w that minimises the MSE of ``w * mean + (1 - w) * c``.

    Parameters
    ----------
    c : float
        The guess to shrink towards.
    mu, sigma : float
        The population's mean and standard deviation.
    n : int
        Sample size.

    Returns
    -------
    float
    """
    miss2 = (c - mu) ** 2
    return float(miss2 / (miss2 + sigma**2 / n))
