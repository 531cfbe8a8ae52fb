"""Standardising, and a lasso solver that converges where coordinate descent crawls."""

from collections.abc import Callable

import numpy as np

from bvcore._types import Array

RELATIVE_GAP = 1e-10
MAX_STEPS = 100


def standardise(X: Array) -> tuple[Array, Array, Array]:
    """Return ``(Z, mean, sd)``. A constant column becomes zeros, with sd 1."""
    constant = np.ptp(X, axis=0) == 0
    mean = np.where(constant, X[0], X.mean(axis=0))
    sd = np.where(constant, 1.0, X.std(axis=0))
    return (X - mean) / sd, mean, sd


def solve_lasso(X: Array, y: Array, lam: float) -> Array:
    """Minimise ``|y - Xw|² / (2n) + lam |w|₁`` by Mehrotra's primal-dual interior point method.

    It takes 10 to 25 Newton steps however ill-conditioned X is. Coordinate descent needs many thousands
    of passes near p = n, and stopping it early draws a false peak.
    """
    if not lam >= 0:
        raise ValueError(f"lam must be zero or more, got {lam}.")
    if lam == 0:
        return np.linalg.lstsq(X, y)[0]
    n, p = X.shape
    if np.abs(X.T @ y).max() <= n * lam:
        return np.zeros(p)
    scale = np.sqrt(np.mean(y**2))
    A, b, lam = X / np.sqrt(n), y / (scale * np.sqrt(n)), lam / scale
    factorise = _newton_system(A)
    # w is parts[0] - parts[1], and each part is complementary to its slack, lam ± the gradient.
    sign = np.array([[1.0], [-1.0]])
    parts, slacks = np.full((2, p), 1 / np.sqrt(p)), np.full((2, p), lam)
    for _ in range(MAX_STEPS):
        w = parts[0] - parts[1]
        residual = A @ w - b
        infeasibility = lam + sign * (A.T @ residual) - slacks
        gap = np.vdot(parts, slacks)
        objective = residual @ residual / 2 + lam * np.abs(w).sum()
        if max(gap, np.abs(infeasibility * parts).sum() / 1e3) < RELATIVE_GAP * objective:
            unused = np.abs(w) * lam < slacks.min(axis=0) * np.abs(w).max() * 1e-7
            return scale * np.where(unused, 0.0, w)
        ratio = parts / slacks
        spread = ratio.sum(axis=0)
        solve = factorise(spread)
        target = np.zeros((2, p))
        for correcting in (False, True):
            free = target / slacks - parts - ratio * infeasibility
            d_slacks = infeasibility + sign * solve(free[0] - free[1])
            d_parts = target / slacks - parts - ratio * d_slacks
            step = 1 / max(1.0, (-d_parts / parts).max() / 0.995, (-d_slacks / slacks).max() / 0.995)
            if not correcting:
                shrink = np.vdot(parts + step * d_parts, slacks + step * d_slacks) / gap
                target = shrink**3 * gap / (2 * p) - d_parts * d_slacks
        parts, slacks = parts + step * d_parts, slacks + step * d_slacks
    raise RuntimeError(f"The lasso did not converge in {MAX_STEPS} steps. Try a larger lam.")


def _newton_system(A: Array) -> Callable[[Array], Callable[[Array], Array]]:
    """``f(d)(r)`` is ``G (I + diag(d) G)⁻¹ r`` with G = A'A, found on the shorter side of A."""
    from scipy.linalg import cho_factor, cho_solve

    n, p = A.shape
    root = np.linalg.qr(A, mode="r") if n > p else A

    def factorise(d: Array) -> Callable[[Array], Array]:
        scaled = root * np.sqrt(d)
        system = scaled @ scaled.T
        system.flat[:: len(system) + 1] += 1
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        return lambda r: root.T @ cho_solve(factor, root @ r, check_finite=False)

    return factorise
