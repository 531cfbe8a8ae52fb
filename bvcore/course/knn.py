"""Assignment 2: nearest neighbours, and the decomposition by simulation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array, Learner, Terms


def draw_linear(n: int, beta: ArrayLike, noise_var: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw a linear model with standard normal features and normal noise.

    Parameters
    ----------
    n : int
    beta : array-like of shape (1 + p,)
        The intercept, then the slopes.
    noise_var : float
        Variance of the noise.
    rng : numpy.random.Generator

    Returns
    -------
    X : ndarray of shape (n, p)
    y : ndarray of shape (n,)
    """
    beta = np.asarray(beta, dtype=float)
    X = rng.standard_normal((n, len(beta) - 1))
    return X, beta[0] + X @ beta[1:] + np.sqrt(noise_var) * rng.standard_normal(n)


def _labels_by_distance(X: ArrayLike, y: ArrayLike, X_new: ArrayLike, ks: Array) -> Array:
    """(M, n) labels, nearest first, once `ks` are known to be possible."""
    X, y, X_new = (np.asarray(a, dtype=float) for a in (X, y, X_new))
    if np.any((ks < 1) | (ks > len(y))):
        raise ValueError(f"k must be between 1 and the {len(y)} training points, got {ks}.")
    distance2 = np.zeros((len(X_new), len(X)))
    for new, old in zip(X_new.T, X.T, strict=True):
        distance2 += (new[:, None] - old) ** 2
    return y[np.argsort(distance2, axis=1)]


def knn_predict(X: ArrayLike, y: ArrayLike, X_new: ArrayLike, k: int) -> Array:
    """Mean label of the `k` nearest training points, by Euclidean distance.

    Parameters
    ----------
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    X_new : array-like of shape (M, p)
    k : int

    Returns
    -------
    ndarray of shape (M,)
    """
    return _labels_by_distance(X, y, X_new, np.asarray(k))[:, :k].mean(axis=1)


def rmse_curve(X: ArrayLike, y: ArrayLike, X_test: ArrayLike, y_test: ArrayLike, ks: ArrayLike) -> Array:
    """Test RMSE of nearest neighbours for each k.

    Parameters
    ----------
    X, y : array-like of shapes (n, p) and (n,)
    X_test, y_test : array-like of shapes (M, p) and (M,)
    ks : array-like of int, shape (K,)

    Returns
    -------
    ndarray of shape (K,)
    """
    ks = np.asarray(ks, dtype=int)
    predictions = _labels_by_distance(X, y, X_test, ks).cumsum(axis=1)[:, ks - 1] / ks
    return np.sqrt(((predictions.T - np.asarray(y_test, dtype=float)) ** 2).mean(axis=1))


def best_k(ks: ArrayLike, errors: ArrayLike) -> int:
    """The k with the least error; the first of them if several tie.

    Parameters
    ----------
    ks, errors : array-like of shape (K,)

    Returns
    -------
    int
    """
    return int(np.asarray(ks)[np.asarray(errors).argmin()])


def simulate(draw: Callable[[], tuple[Any, Any]], learner: Learner, X_new: Any, universes: int) -> Array:
    """Predict at the same points from a fresh training set in each universe.

    Parameters
    ----------
    draw : callable
        ``draw()`` returns ``(X, y)``.
    learner : callable
        ``learner(X, y, X_new)`` returns M predictions.
    X_new : array-like of shape (M, p)
    universes : int

    Returns
    -------
    ndarray of shape (universes, M)
    """
    # Each row is copied at once, since a learner may reuse its buffer.
    return np.array([np.array(learner(*draw(), X_new), dtype=float) for _ in range(universes)])


def pointwise_terms(predictions: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    """Signed bias and variance (dividing by R) at each query point.

    Parameters
    ----------
    predictions : array-like of shape (R, M)
    truth : array-like of shape (M,)
        The conditional mean of Y.

    Returns
    -------
    bias, variance : ndarray of shape (M,)
    """
    predictions = np.asarray(predictions, dtype=float)
    return predictions.mean(axis=0) - np.asarray(truth, dtype=float), predictions.var(axis=0)


def decompose(predictions: ArrayLike, truth: ArrayLike, noise_var: float) -> Terms:
    """The three terms, averaged over the query points.

    Parameters
    ----------
    predictions : array-like of shape (R, M)
    truth : array-like of shape (M,)
        The conditional mean of Y.
    noise_var : float

    Returns
    -------
    noise, bias2, variance : float
    """
    bias, variance = pointwise_terms(predictions, truth)
    return float(noise_var), float(np.mean(bias**2)), float(variance.mean())
