"""Standardising, and a lasso solver that converges where coordinate descent crawls."""

import numpy as np

from bvcore._types import Array

RELATIVE_GAP = 1e-11
MAX_STEPS = 200


def standardise(X: Array) -> tuple[Array, Array, Array]:
    """Return ``(Z, mean, sd)``. A constant column becomes zeros, with sd 1."""
    constant = np.ptp(X, axis=0) == 0
    mean = np.where(constant, X[0], X.mean(axis=0))
    sd = np.where(constant, 1.0, X.std(axis=0))
    return (X - mean) / sd, mean, sd


def solve_lasso(X: Array, y: Array, lam: float) -> Array:
    """Minimise ``|y - Xw|² / (2n) + lam |w|₁``, for columns of about unit scale."""
    if not lam >= 0:
        raise ValueError(f"lam must be zero or more, got {lam}.")
    if not (np.isfinite(X).all() and np.isfinite(y).all()):
        raise ValueError("The lasso needs X and y without NaN or infinity.")
    if lam == 0:
        return np.linalg.lstsq(X, y)[0]
    n, p = X.shape
    w, working = np.zeros(p), np.zeros(p, dtype=bool)
    # At most n weights are non-zero, so a wide X is admitted a few columns at a time.
    while (pull := np.abs(X.T @ (y - X @ w)) * ~working).max() > n * lam:
        working[np.argsort(-pull)[: max(2 * n, 200)]] = True
        w[working] = y.std() * _interior_point(X[:, working], y / y.std(), lam / y.std())
    return w


def _interior_point(X: Array, y: Array, lam: float) -> Array:
    """Mehrotra's primal-dual method, which takes 10 to 30 Newton steps however ill-conditioned X is.

    Coordinate descent needs many thousands of passes near p = n, and stopping it early draws a false peak.
    """
    from scipy.linalg import cho_factor, cho_solve

    n, p = X.shape
    gram = X.T @ X / n
    # w is parts[0] - parts[1], and each part is complementary to its slack, lam ± the gradient.
    sign = np.array([[1.0], [-1.0]])
    parts, slacks = np.full((2, p), 1 / np.sqrt(p)), np.full((2, p), lam)
    unsettled = 1.0
    for _ in range(MAX_STEPS):
        w = parts[0] - parts[1]
        residual = X @ w - y
        gap = np.vdot(parts, slacks)
        if max(unsettled, gap / (residual @ residual / (2 * n) + lam * np.abs(w).sum())) < RELATIVE_GAP:
            return np.where(np.abs(w) < 1e-3 * slacks.min(axis=0), 0.0, w)
        infeasibility = lam + sign * (X.T @ residual / n) - slacks
        ratio = parts / slacks
        spread = ratio.sum(axis=0)
        system = gram.copy()
        system.flat[:: p + 1] += 1 / spread + 1e-12  # the floor keeps repeated columns solvable
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        target = np.zeros((2, p))
        for correcting in (False, True):
            free = target / slacks - parts - ratio * infeasibility
            d_w = cho_solve(factor, (free[0] - free[1]) / spread, check_finite=False)
            # Written so that a huge ratio never multiplies a rounding error.
            d_parts = (ratio[::-1] * free + ratio * free[::-1] + sign * ratio * d_w) / spread
            d_slacks = target / parts - slacks - d_parts / ratio
            step = 0.995 / max(0.995, (-d_parts / parts).max(), (-d_slacks / slacks).max())
            if not correcting:
                shrink = np.vdot(parts + step * d_parts, slacks + step * d_slacks) / gap
                target = shrink**3 * gap / (2 * p) - step * d_parts * d_slacks
        parts, slacks = parts + step * d_parts, slacks + step * d_slacks
        unsettled *= 1 - step
    raise RuntimeError(f"The lasso did not converge in {MAX_STEPS} steps. Try a larger lam.")
