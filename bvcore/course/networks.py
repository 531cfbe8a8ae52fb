"""Assignment 7: random-feature networks, the sources of their variance, and early stopping."""

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array


def relu_features(X: ArrayLike, W: ArrayLike, b: ArrayLike) -> Array:
    """The output of m hidden units, ``max(0, X W + b) / sqrt(m)``.

    Parameters
    ----------
    X : array-like of shape (n, p)
    W : array-like of shape (p, m)
    b : array-like of shape (m,)

    Returns
    -------
    ndarray of shape (n, m)

    Examples
    --------
    >>> relu_features([[2]], [[1, -2, 3, 0]], [1, 1, -1, 2]).tolist()
    [[1.5, 0.0, 2.5, 1.0]]
    """
    inputs = np.asarray(X, dtype=float) @ np.asarray(W) + np.asarray(b)
    return np.maximum(0, inputs) / np.sqrt(inputs.shape[1])


def variance_sources(predictions: ArrayLike) -> tuple[float, float, float]:
    """Split the variance of D training sets crossed with S seeds, averaged over the M points.

    Parameters
    ----------
    predictions : array-like of shape (D, S, M)

    Returns
    -------
    data : float
        The variance of the means over seeds. It divides by D.
    seed : float
        The variance of the means over training sets. It divides by S.
    both : float
        The rest of the total.

    Examples
    --------
    >>> variance_sources([[[1], [5]], [[5], [1]]])
    (0.0, 0.0, 4.0)
    """
    table = np.asarray(predictions, dtype=float)
    centred = table - table.mean(axis=(0, 1))
    data, seed = centred.mean(axis=1, keepdims=True), centred.mean(axis=0, keepdims=True)
    return float(np.mean(data**2)), float(np.mean(seed**2)), float(np.mean((centred - data - seed) ** 2))


def averaged_variance(data: float, seed: float, both: float, size: int) -> float:
    """The variance of the mean of `size` networks with independent seeds, on one training set.

    Examples
    --------
    >>> averaged_variance(3, 2, 12, size=4)
    6.5
    """
    return data + (seed + both) / size


def gd_path(X: ArrayLike, y: ArrayLike, rate: float, steps: int) -> Array:
    """The weights of gradient descent from zero on the loss ``mean((X w - y)^2) / 2``.

    Parameters
    ----------
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    rate : float
    steps : int

    Returns
    -------
    ndarray of shape (steps + 1, p)

    Examples
    --------
    >>> gd_path([[1]], [4], rate=0.5, steps=2).tolist()
    [[0.0], [2.0], [3.0]]
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    path = np.zeros((steps + 1, X.shape[1]))
    for step in range(steps):
        path[step + 1] = path[step] - rate * (X.T @ (X @ path[step] - y)) / len(y)
    return path


def stopping_terms(
    X: ArrayLike, truth: ArrayLike, noise_var: float, rate: float, steps: int
) -> tuple[float, float]:
    """Exact terms of `gd_path`'s last weights, averaged over the training rows, with X fixed.

    Parameters
    ----------
    X : array-like of shape (n, p)
    truth : array-like of shape (n,)
    noise_var, rate : float
    steps : int

    Returns
    -------
    bias2, variance : float

    Examples
    --------
    >>> stopping_terms([[1]], [4], noise_var=1, rate=0.5, steps=2)
    (1.0, 0.5625)
    """
    X, truth = np.asarray(X, dtype=float), np.asarray(truth, dtype=float)
    directions, singular, _ = np.linalg.svd(X, full_matrices=False)
    # Along each direction, every step fits the same share of what is still unfitted.
    fitted = 1 - (1 - rate * singular**2 / len(X)) ** steps
    bias = directions @ (fitted * (truth @ directions)) - truth
    return float(np.mean(bias**2)), float(noise_var * np.sum(fitted**2) / len(X))
