"""Assignment 4: expected loss, and ridge on Gaussian basis functions."""

import numpy as np
from numpy.typing import ArrayLike

from bvcore._types import Array
from bvcore.course.double_descent import lasso_fit
from bvcore.course.knn import decompose
from bvcore.solvers import standardise


def expected_loss(guess: float, values: ArrayLike, probabilities: ArrayLike) -> float:
    """Expected squared loss of one guess at a discrete outcome.

    Parameters
    ----------
    guess : float
    values, probabilities : array-like of shape (K,)

    Returns
    -------
    float
    """
    return float(np.asarray(probabilities, dtype=float) @ (np.asarray(values, dtype=float) - guess) ** 2)


def gaussian_basis(x: ArrayLike, centres: ArrayLike, width: float) -> Array:
    """A column of ones, then ``exp(-(x - c)² / (2 width²))`` for each centre c.

    Parameters
    ----------
    x : array-like of shape (n,)
    centres : array-like of shape (K,)
    width : float

    Returns
    -------
    ndarray of shape (n, 1 + K)
    """
    offsets = np.asarray(x, dtype=float).reshape(-1, 1) - np.asarray(centres, dtype=float)
    return np.column_stack([np.ones(len(offsets)), np.exp(-(offsets**2) / (2 * width**2))])


def ridge_fit(Phi: ArrayLike, t: ArrayLike, lam: float) -> Array:
    """The weights that minimise ``|t - Phi w|² + lam |w|²``; all are penalised.

    Parameters
    ----------
    Phi : array-like of shape (n, K)
    t : array-like of shape (n,)
    lam : float

    Returns
    -------
    ndarray of shape (K,)
    """
    Phi = np.asarray(Phi, dtype=float)
    return np.linalg.solve(Phi.T @ Phi + lam * np.eye(Phi.shape[1]), Phi.T @ np.asarray(t, dtype=float))


def ridge_sweep(
    Phis: ArrayLike, ts: ArrayLike, Phi_new: ArrayLike, truth: ArrayLike, lams: ArrayLike
) -> tuple[Array, Array]:
    """Mean squared bias and mean variance of ridge over R data sets, for each penalty.

    Parameters
    ----------
    Phis : array-like of shape (R, n, K)
    ts : array-like of shape (R, n)
    Phi_new : array-like of shape (M, K)
    truth : array-like of shape (M,)
    lams : array-like of shape (L,)

    Returns
    -------
    bias2, variance : ndarray of shape (L,)
    """
    Phis, ts, Phi_new, lams = (np.asarray(a, dtype=float) for a in (Phis, ts, Phi_new, lams))
    U, s, Vt = np.linalg.svd(Phis, full_matrices=False)
    rotated = s * np.einsum("rnk,rn->rk", U, ts)
    weights = (rotated[:, None] / (s[:, None] ** 2 + lams[:, None])) @ Vt
    terms = np.array([decompose(w @ Phi_new.T, truth, 0.0) for w in weights.swapaxes(0, 1)])
    return terms[:, 1], terms[:, 2]


def corrected_bias2(predictions: ArrayLike, truth: ArrayLike) -> float:
    """Mean squared bias less ``variance / (R - 1)``, the excess that a finite R leaves in it.

    Parameters
    ----------
    predictions : array-like of shape (R, M)
    truth : array-like of shape (M,)

    Returns
    -------
    float
        An unbiased estimate, which may be negative.
    """
    predictions = np.asarray(predictions, dtype=float)
    _, bias2, variance = decompose(predictions, truth, 0.0)
    return bias2 - variance / (len(predictions) - 1)


def cv_error(Phi: ArrayLike, t: ArrayLike, lam: float, folds: ArrayLike) -> float:
    """Held-out MSE of ridge, pooled over all rows.

    Parameters
    ----------
    Phi : array-like of shape (n, K)
    t : array-like of shape (n,)
    lam : float
    folds : array-like of shape (n,)
        The label of each row's fold.

    Returns
    -------
    float
    """
    Phi, t, folds = np.asarray(Phi, dtype=float), np.asarray(t, dtype=float), np.asarray(folds)
    predictions = np.empty(len(t))
    for fold in np.unique(folds):
        held = folds == fold
        predictions[held] = Phi[held] @ ridge_fit(Phi[~held], t[~held], lam)
    return float(np.mean((predictions - t) ** 2))


def penalty_curve(
    X: ArrayLike, y: ArrayLike, X_test: ArrayLike, y_test: ArrayLike, lams: ArrayLike, penalty: str
) -> Array:
    """Test MSE of ``Ridge(alpha=lam)`` or a converged ``Lasso(alpha=lam)``, for each lam.

    Features are standardised with the training mean and standard deviation (dividing by n), and an
    unpenalised intercept is fitted.

    Parameters
    ----------
    X, y : array-like of shapes (n, p) and (n,)
    X_test, y_test : array-like of shapes (M, p) and (M,)
    lams : array-like of shape (L,)
    penalty : {"ridge", "lasso"}

    Returns
    -------
    ndarray of shape (L,)
    """
    if penalty not in ("ridge", "lasso"):
        raise ValueError(f'penalty must be "ridge" or "lasso", got {penalty!r}.')
    X, y, X_test, y_test, lams = (np.asarray(a, dtype=float) for a in (X, y, X_test, y_test, lams))
    Z, mean, sd = standardise(X)
    weights = [
        ridge_fit(Z, y - y.mean(), lam) / sd if penalty == "ridge" else lasso_fit(X, y, lam)[1]
        for lam in lams
    ]
    predictions = y.mean() + np.array(weights) @ (X_test - mean).T
    return ((predictions - y_test) ** 2).mean(axis=1)
