"""Assignment 3: rules that are linear in y. X is fixed, and no function adds an intercept."""

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array
from bvcore.course.regularization import ridge_fit


def ols_fit(X: ArrayLike, y: ArrayLike) -> Array:
    """Ordinary least squares.

    Parameters
    ----------
    X : array-like of shape (n, p)
    y : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (p,)
    """
    return np.linalg.lstsq(np.asarray(X, dtype=float), np.asarray(y, dtype=float))[0]


def ols_weights(X: ArrayLike, x: ArrayLike) -> Array:
    """The weights c for which the OLS prediction at `x` is ``c @ y``.

    Parameters
    ----------
    X : array-like of shape (n, p)
    x : array-like of shape (p,)

    Returns
    -------
    ndarray of shape (n,)
    """
    return np.asarray(x, dtype=float) @ np.linalg.pinv(np.asarray(X, dtype=float))


def linear_terms(
    c: ArrayLike, X: ArrayLike, x: ArrayLike, beta: ArrayLike, noise_var: float
) -> tuple[float, float]:
    """Signed bias and variance at `x` of the rule ``c @ y``.

    Parameters
    ----------
    c : array-like of shape (n,)
    X : array-like of shape (n, p)
    x, beta : array-like of shape (p,)
    noise_var : float

    Returns
    -------
    bias, variance : float
    """
    c, X, x, beta = (np.asarray(a, dtype=float) for a in (c, X, x, beta))
    return float((c @ X - x) @ beta), float(noise_var * c @ c)


def unbiased_rival(X: ArrayLike, x: ArrayLike, rng: np.random.Generator) -> Array:
    """Random weights, other than those of OLS, that are unbiased at `x` for every beta.

    Parameters
    ----------
    X : array-like of shape (n, p), with n > p
    x : array-like of shape (p,)
    rng : numpy.random.Generator

    Returns
    -------
    ndarray of shape (n,)
        Weights c with ``c @ X == x``.
    """
    X = np.asarray(X, dtype=float)
    n, p = X.shape
    if n <= p:
        raise ValueError(f"A rival needs more rows than columns, but X is {n} by {p}.")
    step = rng.standard_normal(n) / n
    return ols_weights(X, x) + step - X @ ols_fit(X, step)


def ols_variance(X: ArrayLike, X_new: ArrayLike, noise_var: float) -> Array:
    """Variance of the OLS prediction at each new point.

    Parameters
    ----------
    X : array-like of shape (n, p)
    X_new : array-like of shape (M, p)
    noise_var : float

    Returns
    -------
    ndarray of shape (M,)
    """
    return noise_var * (ols_weights(X, X_new) ** 2).sum(axis=1)


def subset_bias(X: ArrayLike, X_new: ArrayLike, beta: ArrayLike, kept: ArrayLike) -> Array:
    """Signed bias of OLS on some of the columns, against the truth that uses them all.

    Parameters
    ----------
    X : array-like of shape (n, p)
    X_new : array-like of shape (M, p)
    beta : array-like of shape (p,)
    kept : array-like of int
        The columns that the fit may use.

    Returns
    -------
    ndarray of shape (M,)
    """
    X, X_new, beta = (np.asarray(a, dtype=float) for a in (X, X_new, beta))
    columns = np.asarray(kept).tolist()
    return X_new[:, columns] @ ols_fit(X[:, columns], X @ beta) - X_new @ beta


def ridge_terms(
    X: ArrayLike, X_new: ArrayLike, beta: ArrayLike, noise_var: float, lam: float
) -> tuple[Array, Array]:
    """Signed bias and variance of ridge, with loss ``|y - Xb|² + lam |b|²``.

    Parameters
    ----------
    X : array-like of shape (n, p)
    X_new : array-like of shape (M, p)
    beta : array-like of shape (p,)
    noise_var, lam : float

    Returns
    -------
    bias, variance : ndarray of shape (M,)
    """
    X, X_new, beta = (np.asarray(a, dtype=float) for a in (X, X_new, beta))
    weights = X_new @ ridge_fit(X, np.eye(len(X)), lam)
    return (weights @ X - X_new) @ beta, noise_var * (weights**2).sum(axis=1)
