"""Assignment 6: the decomposition of 0-1 loss (Domingos, 2000) for labels 0 and 1, and bagging."""

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array, Learner
from bvcore.course.knn import simulate


def main_prediction(predictions: ArrayLike) -> Array:
    """The majority label at each point; a tie gives 0.

    Parameters
    ----------
    predictions : array-like of shape (R, M)

    Returns
    -------
    ndarray of int, shape (M,)
    """
    return (np.asarray(predictions).mean(axis=0) > 0.5).astype(int)


def zero_one_terms(predictions: ArrayLike, p_one: ArrayLike) -> tuple[Array, Array, Array]:
    """The terms of 0-1 loss at each point.

    Parameters
    ----------
    predictions : array-like of shape (R, M)
    p_one : array-like of shape (M,)
        P(Y = 1). The Bayes label is 1 where this exceeds 0.5.

    Returns
    -------
    noise : ndarray of shape (M,)
        The error rate of the Bayes label.
    bias : ndarray of shape (M,)
        1 where the main prediction is not the Bayes label, else 0.
    variance : ndarray of shape (M,)
        The share of universes that differ from the main prediction.
    """
    predictions, p_one = np.asarray(predictions), np.asarray(p_one, dtype=float)
    main = main_prediction(predictions)
    bias = (main != (p_one > 0.5)).astype(float)
    return np.minimum(p_one, 1 - p_one), bias, (predictions != main).mean(axis=0)


def expected_zero_one(noise: ArrayLike, bias: ArrayLike, variance: ArrayLike) -> Array:
    """Expected 0-1 loss at each point, from its terms.

    Parameters
    ----------
    noise, bias, variance : array-like of shape (M,)

    Returns
    -------
    ndarray of shape (M,)
    """
    noise, bias, variance = (np.asarray(a, dtype=float) for a in (noise, bias, variance))
    off_bayes = bias + (1 - 2 * bias) * variance
    return noise + (1 - 2 * noise) * off_bayes


def bagged_predict(
    X: ArrayLike, y: ArrayLike, X_new: ArrayLike, learner: Learner, samples: ArrayLike
) -> Array:
    """Mean prediction of a learner over resampled training sets.

    Parameters
    ----------
    X, y : array-like of shapes (n, p) and (n,)
    X_new : array-like of shape (M, p)
    learner : callable
        ``learner(X, y, X_new)`` returns M predictions.
    samples : array-like of int, shape (B, m)
        Each row lists the rows of one training set.

    Returns
    -------
    ndarray of shape (M,)
    """
    features, labels, samples = np.asarray(X), np.asarray(y), np.asarray(samples)
    bags = ((features[rows], labels[rows]) for rows in samples)
    return simulate(lambda: next(bags), learner, X_new, len(samples)).mean(axis=0)


def ensemble_variance(variance: float, rho: float, size: int) -> float:
    """Variance of the mean of equally correlated predictors.

    Parameters
    ----------
    variance : float
        Variance of one predictor.
    rho : float
        Correlation between any two.
    size : int

    Returns
    -------
    float
    """
    return variance * (rho + (1 - rho) / size)
