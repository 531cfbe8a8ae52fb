"""Assignment 8: evidence of bias and variance from one data set, where the truth is unknown."""

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array, Learner
from bvcore.course.knn import simulate


def error_curves(
    learner: Learner, X: ArrayLike, y: ArrayLike, sizes: ArrayLike, orders: ArrayLike
) -> tuple[Array, Array]:
    """Training and validation MSE at each training size, averaged over the orders.

    Parameters
    ----------
    learner : callable
        ``learner(X, y, X_new)`` gives the predictions at `X_new`.
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    sizes : array-like of int, shape (K,)
    orders : array-like of int, shape (R, n)
        Permutations. The first `size` rows of each train, and those after the largest size validate.

    Returns
    -------
    training, validation : ndarray of shape (K,)

    Examples
    --------
    >>> guess_the_mean = lambda X, y, X_new: np.full(len(X_new), y.mean())
    >>> error_curves(guess_the_mean, [[0], [0], [0]], [1, 3, 5], [1, 2], [[0, 1, 2]])
    (array([0., 1.]), array([16.,  9.]))
    """
    X, y, sizes, orders = map(np.asarray, (X, y, sizes, orders))
    if sizes.min() < 1 or sizes.max() >= len(y):
        raise ValueError(f"Each size must be from 1 to {len(y) - 1}, to leave rows to train and validate on.")

    def error(used: Array, scored: Array) -> float:
        return float(
            np.mean((np.asarray(learner(X[used], y[used], X[scored]), dtype=float) - y[scored]) ** 2)
        )

    training = [[error(order[:size], order[:size]) for size in sizes] for order in orders]
    validation = [[error(order[:size], order[sizes.max() :]) for size in sizes] for order in orders]
    return np.mean(training, axis=0), np.mean(validation, axis=0)


def bootstrap_variance(
    learner: Learner, X: ArrayLike, y: ArrayLike, X_new: ArrayLike, samples: ArrayLike
) -> Array:
    """The variance of the prediction at each point over resampled training sets. It divides by B.

    Parameters
    ----------
    learner : callable
        ``learner(X, y, X_new)`` gives the predictions at `X_new`.
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    X_new : array-like of shape (M, p)
    samples : array-like of int, shape (B, n)

    Returns
    -------
    ndarray of shape (M,)

    Examples
    --------
    >>> guess_the_mean = lambda X, y, X_new: np.full(len(X_new), y.mean())
    >>> bootstrap_variance(guess_the_mean, [[0], [0]], [1, 5], [[0]], [[0, 0], [1, 1]])
    array([4.])
    """
    X, y, samples = map(np.asarray, (X, y, samples))
    resampled = ((X[rows], y[rows]) for rows in samples)
    return simulate(resampled.__next__, learner, X_new, len(samples)).var(axis=0)
