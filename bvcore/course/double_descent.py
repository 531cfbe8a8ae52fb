"""Assignment 5: Y is standard normal, and every feature is Y plus noise of standard deviation tau."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array, Terms
from bvcore.solvers import solve_lasso, standardise


def draw_noisy_copies(n: int, p: int, tau: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw n outcomes and p independently noisy copies of each.

    Parameters
    ----------
    n, p : int
    tau : float
        Standard deviation of the noise in each copy.
    rng : numpy.random.Generator

    Returns
    -------
    X : ndarray of shape (n, p)
    y : ndarray of shape (n,)
    """
    y = rng.standard_normal(n)
    return y[:, None] + tau * rng.standard_normal((n, p)), y


def best_prediction(X: ArrayLike, tau: float) -> Array:
    """The conditional mean of Y given each row.

    Parameters
    ----------
    X : array-like of shape (n, p)
    tau : float

    Returns
    -------
    ndarray of shape (n,)
    """
    X = np.asarray(X, dtype=float)
    return X.sum(axis=1) / (tau**2 + X.shape[1])


def irreducible_error(p: int, tau: float) -> float:
    """The conditional variance of Y given p copies.

    Parameters
    ----------
    p : int
    tau : float

    Returns
    -------
    float
    """
    return tau**2 / (tau**2 + p)


def min_norm_fit(X: ArrayLike, y: ArrayLike) -> Array:
    """The least-squares weights of least norm, with no intercept.

    Parameters
    ----------
    X : array-like of shape (n, p), for any n and p
    y : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (p,)
    """
    return np.linalg.lstsq(np.asarray(X, dtype=float), np.asarray(y, dtype=float))[0]


def lasso_fit(X: ArrayLike, y: ArrayLike, lam: float) -> tuple[float, Array]:
    """The converged lasso on standardised features, reported on the raw scale.

    The loss is scikit-learn's, ``|y - b - Zw|² / (2n) + lam |w|₁``, where the columns of Z have mean 0
    and standard deviation 1 (dividing by n).

    Parameters
    ----------
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    lam : float

    Returns
    -------
    intercept : float
    w : ndarray of shape (p,)
    """
    y = np.asarray(y, dtype=float)
    Z, mean, sd = standardise(np.asarray(X, dtype=float))
    w = solve_lasso(Z, y - y.mean(), lam) / sd
    return float(y.mean() - mean @ w), w


def rule_mse(intercept: float, w: ArrayLike, tau: float) -> float:
    """Exact test MSE of the rule ``intercept + w @ x``.

    Parameters
    ----------
    intercept : float
    w : array-like of shape (p,)
    tau : float

    Returns
    -------
    float
    """
    w = np.asarray(w, dtype=float)
    return float((1 - w.sum()) ** 2 + tau**2 * (w @ w) + intercept**2)


def descent_curve(
    X: ArrayLike, y: ArrayLike, ps: ArrayLike, tau: float, fit: Callable[[Array, Array], tuple[float, Any]]
) -> Array:
    """Exact test MSE of a rule fitted on the first p features, for each p.

    Parameters
    ----------
    X : array-like of shape (n, P)
    y : array-like of shape (n,)
    ps : array-like of int, shape (K,)
    tau : float
    fit : callable
        ``fit(X, y)`` returns ``(intercept, w)``.

    Returns
    -------
    ndarray of shape (K,)
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    return np.array([rule_mse(*fit(X[:, :p], y), tau) for p in np.asarray(ps)])


def descent_terms(weights: ArrayLike, tau: float) -> Terms:
    """Terms of a linear rule with no intercept, averaged exactly over new points.

    Parameters
    ----------
    weights : array-like of shape (R, p)
        The fitted weights in each universe.
    tau : float

    Returns
    -------
    noise, bias2, variance : float
    """
    weights = np.asarray(weights, dtype=float)
    noise = float(irreducible_error(weights.shape[1], tau))
    variance = weights.sum(axis=1).var() + tau**2 * weights.var(axis=0).sum()
    return noise, rule_mse(0.0, weights.mean(axis=0), tau) - noise, float(variance)
