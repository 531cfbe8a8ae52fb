"""Least squares on a few columns by QR, which serves every width at once and bears ill-conditioning."""

from functools import cache

import numpy as np
from sklearn.linear_model import LinearRegression

from bvcore._types import Array

EPSILON = np.finfo(float).eps
# Beyond this ratio of singular values, rounding shows in the seventh digit of a fit.
MAX_RATIO = 1e8


@cache
def singular_cutoff() -> float:
    """The share of the largest singular value under which LinearRegression drops one; 0 if only rounding.

    Newer versions of scikit-learn use `tol`, so this asks the installed one.
    """
    model = LinearRegression(fit_intercept=False).fit(np.diag([1, 1e-9]), [0, 0])
    return model.tol if model.rank_ == 1 else 0.0


def solve_nested(
    Z: Array, t: Array, alpha: float, widths: Array, offsets: Array, limit: float | None
) -> Array:
    """(D, T, K, p) weights on the first `widths` columns of Z (D, m, p), for outcomes t (D, m, T).

    `offsets` (D, p) are the squared sizes that centring took from each first so many columns. A ridge is
    solved only if its Gram matrix's condition is under `limit`. With None, the fit is of minimum norm.
    """
    D, m, p = Z.shape
    data = np.zeros((D, m + p * (alpha > 0 or m < p), p + t.shape[2]))
    data[:, :m, :p], data[:, :m, p:] = Z, t
    if alpha:
        data[:, m:, :p] = np.sqrt(alpha) * np.eye(p)
    if t.shape[2] == 1:
        both = np.asarray(np.linalg.qr(data, mode="r"))
        R, rotated = both[:, :p, :p], both[:, :p, p:]
    else:
        Q, R = np.linalg.qr(data[..., :p])
        rotated = Q.swapaxes(1, 2) @ data[..., p:]

    # The inverse of a corner of R is that corner of its inverse, so each width adds one term.
    inverse = np.zeros((D, p, p))
    for j in range(p):
        inverse[:, j, j] = 1 / R[:, j, j]
        inverse[:, :j, j] = np.einsum("dik,dk->di", inverse[:, :j, :j], R[:, :j, j]) * -inverse[:, j, j, None]
    terms = inverse.swapaxes(1, 2)[:, None] * rotated.swapaxes(1, 2)[..., None]
    w = terms.cumsum(axis=2)[:, :, widths - 1]

    size, inverse_size = (np.einsum("dij,dij->dj", each, each).cumsum(axis=1) for each in (R, inverse))
    cutoff = singular_cutoff()
    most = limit or (0.99 / cutoff if cutoff else MAX_RATIO) ** 2
    doubtful = ~((size + 1e-6 * offsets) * inverse_size < most)[:, widths - 1]
    for k in np.flatnonzero(doubtful.any(axis=0)).tolist():
        chosen, width = np.flatnonzero(doubtful[:, k]), widths[k]
        w[chosen, :, k] = 0 if limit is None else np.nan
        if limit is None:
            corner, noise = R[chosen, :width, :width], EPSILON * np.sqrt(offsets[chosen, width - 1, None])
            w[chosen, :, k, :width] = _truncated(corner, rotated[chosen, :width], noise, cutoff)
    return w


def _truncated(R: Array, rotated: Array, noise: Array, cutoff: float) -> Array:
    """Drop the singular values that LinearRegression would. NaN if rounding could sway the result."""
    if not np.isfinite(R).all():
        return np.array(np.nan)
    U, values, Vt = np.linalg.svd(R)
    edge = cutoff * values[:, :1]
    kept = values >= edge
    unclear = np.abs(values - edge) <= 1e-4 * edge + 1e3 * noise
    unclear |= kept & (values <= np.maximum(values[:, :1], noise / EPSILON) / MAX_RATIO)
    gain = np.where(unclear, np.nan, np.where(kept, 1 / values, 0))
    return (rotated.swapaxes(1, 2) @ U * gain[:, None]) @ Vt
