"""Least squares, ridge and minimum-norm fits through Gram matrices."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpocon, dposv

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.shortcuts.orthogonal import singular_cutoff, solve_nested

# A Gram solve loses digits in proportion to this. It also keeps well clear of the 1e12 at which
# LinearRegression starts to drop singular values.
MAX_CONDITION = 1e9
WORKING_FLOATS = 2**19
# Below this many features, numpy across universes beats a LAPACK call for each.
FEW_FEATURES = 24
# Up to this many features, QR across universes is the quicker way to a sweep of widths.
QR_FEATURES = 40
# An eigendecomposition costs about this many Cholesky solves.
FEW_PENALTIES = 6


class Designs(NamedTuple):
    """D regression problems with T outcomes each: one X for all universes, or one universe for each X.

    Repeated rows are merged and weighted, which keeps the Gram matrix of the rows invertible.
    """

    Z: Array  # (D, m, p) centred features times `root`, padded with rows of zeros
    t: Array  # (D, m, T) outcomes, likewise
    root: Array  # (D, m) square root of how often each row was drawn
    x_mean: Array  # (D, 1, p)
    y_mean: Array  # (D, 1, T)


def predict_linear(
    batch: Batch, alphas: Array, intercept: bool, min_norm: bool, widths: Array | None = None
) -> Array:
    """(B, K, M) predictions with each of `alphas`, or with one on each first `widths` features."""
    p = batch.X_test.shape[-1]
    w = b = None
    if widths is None and len(alphas) < FEW_PENALTIES and _suits_counting(batch):
        w, b = _by_counting(batch, alphas, intercept)
    if w is None or b is None or (min_norm and np.isnan(b).any()):
        step = len(batch) if batch.fixed_X else max(1, WORKING_FLOATS // (max(batch.n, p) * p))
        values = len(alphas if widths is None else widths)
        w, b = np.full((len(batch), values, p), np.nan), np.zeros((len(batch), values))
        for start in range(0, len(batch), step):
            part = slice(start, start + step)
            designs = _designs(batch[part], intercept)
            found = _weights(designs, alphas, widths, intercept, min_norm)
            shift = designs.y_mean.swapaxes(1, 2) - (found @ designs.x_mean[..., None])[..., 0]
            w[part], b[part] = found.reshape(w[part].shape), shift.reshape(b[part].shape)
            if start == 0 and np.isnan(b[part]).all():
                break  # the features are collinear, and the other universes would fare no better
    if batch.X_test.ndim == 2:
        predictions = (w.reshape(-1, p) @ batch.X_test.T).reshape(*b.shape, -1)
    else:
        predictions = w @ batch.X_test.swapaxes(1, 2)
    if intercept:
        predictions += b[..., None]
    return predictions


def _weights(designs: Designs, alphas: Array, widths: Array | None, intercept: bool, min_norm: bool) -> Array:
    """(D, T, K, p) weights, by the quickest method that is accurate enough."""
    p = designs.Z.shape[2]
    if widths is None and len(alphas) >= FEW_PENALTIES:
        return _by_eigenvalues(designs, alphas)
    if widths is None or p > QR_FEATURES or p >= np.count_nonzero(designs.root, axis=1).min():
        repeated = alphas if widths is None else alphas.repeat(len(widths))
        found = _by_cholesky(designs, repeated, widths, intercept, min_norm)
        if p > QR_FEATURES or not (min_norm and np.isnan(found).any()):
            return found
    offsets = (designs.root[0] @ designs.root[0] * designs.x_mean[:, 0] ** 2).cumsum(axis=1)
    widths = np.array([p]) if widths is None else widths
    return solve_nested(designs.Z, designs.t, alphas[0], widths, offsets, None if min_norm else MAX_CONDITION)


def _offset(squared_mean: Array, n: float) -> Array:
    """Added to a Gram matrix's size, so that what rounding leaves of a constant column is not trusted."""
    return 1e-6 * n * squared_mean


def _suits_counting(batch: Batch) -> bool:
    p = batch.X_test.shape[-1]
    if batch.rows is None or p > FEW_FEATURES or len(batch) < 2 * p:
        return False
    return 2 * p < batch.n and len(batch.y) <= 4 * batch.n and len(batch.y) * p**2 <= 8 * WORKING_FLOATS


def _by_counting(batch: Batch, alphas: Array, intercept: bool) -> tuple[Array, Array]:
    """For resampled data: every universe's Gram matrix is its row counts times one table of products."""
    data = np.column_stack([batch.X, batch.y])
    origin = data.mean(axis=0) * intercept
    data = (data - origin).T
    p, counts = len(data) - 1, batch.counts().astype(float).T
    upper = np.triu_indices(p + 1)
    moments = np.empty((p + 1, p + 1, len(batch)))
    moments[upper] = moments[upper[::-1]] = (data[upper[0]] * data[upper[1]]) @ counts
    size = np.trace(moments[:p, :p]) + _offset(origin[:p] @ origin[:p], batch.n)
    means = data @ counts / batch.n * intercept
    moments -= batch.n * means[:, None] * means
    means += origin[:, None]
    w = np.empty((len(batch), len(alphas), p))
    for k, alpha in enumerate(alphas):
        # Gauss-Jordan elimination in place, leaving the inverse and then the solution.
        system = moments[:p].copy()
        system[range(p), range(p)] += alpha
        for j in range(p):
            column = system[:, j].copy()
            system[:, j] = 0
            system[j, j] = 1
            row = system[j] / column[j]
            system -= column[:, None] * row
            system[j] = row
        condition = (size + alpha) * np.abs(system[range(p), range(p)]).sum(axis=0)
        w[:, k] = np.where(condition < MAX_CONDITION, system[:, p], np.nan).T
    return w, means[p][:, None] - np.einsum("bkp,pb->bk", w, means[:p])


def _designs(batch: Batch, intercept: bool) -> Designs:
    if batch.rows is not None:
        counts = batch.counts()
        drawn = np.argsort(counts == 0, axis=1, kind="stable")[:, : np.count_nonzero(counts, axis=1).max()]
        X, y, weight = batch.X[drawn], batch.y[drawn, None], np.take_along_axis(counts, drawn, axis=1)
    else:
        X, y = (
            (batch.X[None], batch.y.T[None]) if batch.shares_X else (np.asarray(batch.X), batch.y[..., None])
        )
        weight = np.ones(X.shape[:2])
    share, root = weight[:, None] * (intercept / batch.n), np.sqrt(weight)
    x_mean, y_mean = share @ X, share @ y
    Z = X - x_mean
    if batch.rows is not None:
        Z *= root[..., None]
    return Designs(Z, (y - y_mean) * root[..., None], root, x_mean, y_mean)


def _by_eigenvalues(designs: Designs, alphas: Array) -> Array:
    """(D, T, K, p) weights, from one eigendecomposition for all penalties."""
    Z, t = designs.Z, designs.t
    Zt = Z.swapaxes(1, 2)
    wide = Z.shape[1] < Z.shape[2]
    values, vectors = np.linalg.eigh(Z @ Zt if wide else Zt @ Z)
    back = vectors.swapaxes(1, 2)
    rotated = (back @ (t if wide else Zt @ t)).swapaxes(1, 2)
    shifted = values[:, None] + alphas[:, None]
    offset = _offset((designs.x_mean**2).sum(axis=2), designs.root[0] @ designs.root[0])
    least = alphas if wide else shifted[..., 0]
    shifted[~(shifted[..., -1] + offset < MAX_CONDITION * least)] = np.nan
    return (rotated[:, :, None] / shifted[:, None]) @ (back @ Z if wide else back)[:, None]


def _by_cholesky(
    designs: Designs, alphas: Array, widths: Array | None, intercept: bool, min_norm: bool
) -> Array:
    """(D, T, K, p) weights, each solved on the shorter side of its X."""
    w = np.zeros((len(designs.Z), designs.t.shape[2], len(alphas), designs.Z.shape[2]))
    widths = np.full(len(alphas), w.shape[3]) if widths is None else widths
    offsets = _offset(designs.x_mean[:, 0] ** 2, designs.root[0] @ designs.root[0]).cumsum(axis=1)
    order = np.argsort(widths).tolist()
    for d, rows in enumerate(np.count_nonzero(designs.root, axis=1).tolist()):
        Z, t, root = designs.Z[d, :rows], designs.t[d, :rows], designs.root[d, :rows]
        tall = Z[:, : widths[widths <= rows - intercept].max(initial=0)]
        gram, moment = tall.T @ tall, tall.T @ t
        kernel, included = None, 0
        for k in order:
            p = widths[k]
            if p <= len(gram):
                w[d, :, k, :p] = _solve(gram[:p, :p].copy(), moment[:p], alphas[k], offsets[d, p - 1]).T
                continue
            if min_norm and (intercept or root.max() > 1) and not singular_cutoff():
                w[d, :, k] = np.nan  # older versions may mistake rounding for the rank that X lacks
                continue
            added = Z[:, included:p]
            kernel, included = added @ added.T + (0 if kernel is None else kernel), p
            if not (min_norm or kernel.trace() < MAX_CONDITION * alphas[k]):
                w[d, :, k] = np.nan  # Ridge merges no rows, so its system is as good as singular
                continue
            # Centring leaves the kernel singular along `root`. The outcomes have no part in that
            # direction, so filling it in changes nothing else.
            filler = np.outer(root, root * (kernel.trace() / (rows * root @ root))) if intercept else 0
            w[d, :, k, :p] = _solve(kernel + filler, t, alphas[k], offsets[d, p - 1]).T @ Z[:, :p]
    return w


def _solve(system: Array, right: Array, alpha: float, offset: float) -> Array:
    """Solve with `alpha` added to the diagonal, overwriting `system`. NaN if it is ill-conditioned."""
    if alpha:
        system.flat[:: len(system) + 1] += alpha
    size = system.trace() + offset
    factor, solution, failed = dposv(system.T, right, lower=True, overwrite_a=True)
    if failed or not dpocon(factor, size, uplo="L")[0] * MAX_CONDITION > 1:
        return np.full(right.shape, np.nan)
    return solution
