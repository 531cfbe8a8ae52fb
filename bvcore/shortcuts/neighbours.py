"""Nearest-neighbour means for every k from one search."""

import numpy as np
from scipy.spatial import KDTree
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors

from bvcore._types import Array
from bvcore.batch import Batch

WORKING_FLOATS = 2**20
# Squared distances closer than this share of the points' squared norms may be ranked either way.
TIE = 1e-13
TREE_FEATURES = 6
SMALL_TABLE = 20_000


def predict_neighbours(batch: Batch, ks: Array) -> Array:
    """(B, K, M) predictions. Where the k-th neighbour is tied, the choice is scikit-learn's to make."""
    predictions = np.full((len(batch), len(ks), len(batch.X_test)), np.nan)
    if ks.max() > batch.n:
        return predictions
    if not batch.shares_X:
        for index, X in enumerate(batch.X):
            _fill(predictions[index : index + 1], X, batch.y[index : index + 1], None, batch.X_test, ks)
    elif batch.rows is None:
        _fill(predictions, batch.X, batch.y, None, batch.X_test, ks)
    elif len(batch.y) <= 4 * batch.n:
        _fill(predictions, batch.X, batch.y, batch.counts(), batch.X_test, ks)
    else:  # small samples of a large data set share too few rows for one search to serve them all
        for index, rows in enumerate(batch.rows):
            drawn, counts = np.unique(rows, return_counts=True)
            _fill(
                predictions[index : index + 1], batch.X[drawn], batch.y[drawn], counts[None], batch.X_test, ks
            )
    predictions[np.isnan(predictions).any(axis=2)] = np.nan
    return predictions


def _fill(out: Array, X: Array, y: Array, counts: Array | None, X_test: Array, ks: Array) -> None:
    """Search X once for universes that differ in `y` (B, N), or in `counts` (B, N) of one `y`."""
    reach = ks.max()
    if counts is not None:  # look far enough that a universe all but surely drew k of the rows seen
        reach = (reach + 7 * np.sqrt(reach) + 20) * len(X) / counts[0].sum()
    depth = min(len(X), int(reach) + 1)
    step = max(1, WORKING_FLOATS // (len(X) if _sorts_all(X, X_test, depth) else depth))
    for start in range(0, len(X_test), step):
        block = slice(start, start + step)
        near, gaps = _search(X, X_test[block], depth)
        if counts is None:
            usable = np.flatnonzero(gaps[:, ks - 1].all(axis=0))
            for index in range(len(y) if usable.size else 0):
                sums = y[index][near].cumsum(axis=1)[:, ks[usable] - 1]
                out[index, usable, block] = (sums / ks[usable]).T
        else:
            clear = gaps.copy()
            clear[:, 1:] &= gaps[:, :-1]
            _fill_counted(out[:, :, block], y[near], near, clear, counts, ks)


def _fill_counted(out: Array, labels: Array, near: Array, clear: Array, counts: Array, ks: Array) -> None:
    """Take rows in order of distance, each as often as it was drawn, until there are k."""
    ends = np.arange(1, len(near) + 1)[:, None] * near.shape[1]
    for index, drawn in enumerate(counts):
        copies = drawn.take(near)
        seen = copies.cumsum()
        wanted = np.append(0, seen[ends[:-1] - 1])[:, None] + ks
        last = seen.searchsorted(wanted)
        reached = last < ends
        last[~reached] = 0
        sums = (copies * labels).cumsum(axis=1).take(last) - (seen[last] - wanted) * labels.take(last)
        usable = (reached & clear.take(last)).all(axis=0)
        out[index, usable] = (sums / ks).T[usable]


def _sorts_all(X: Array, X_test: Array, depth: int) -> bool:
    """A full sort beats a tree only for a small table, or when many neighbours are wanted."""
    return 12 * depth > len(X) or len(X) * len(X_test) <= SMALL_TABLE


def _search(X: Array, X_test: Array, depth: int) -> tuple[Array, Array]:
    """The (M, depth) nearest rows, and whether each is clearly nearer than the next."""
    norms = np.einsum("ij,ij->i", X, X)
    if _sorts_all(X, X_test, depth):
        distance2 = (-2 * X_test) @ X.T + norms  # less a constant in each row
        near = np.ascontiguousarray(distance2.argsort(axis=1)[:, :depth])
        distance2 = np.take_along_axis(distance2, near, axis=1)
    else:
        if X.shape[1] <= TREE_FEATURES:
            distance, near = KDTree(X).query(X_test, depth)
        else:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                distance, near = NearestNeighbors(n_neighbors=depth).fit(X).kneighbors(X_test)
        distance2 = distance**2
    gaps = np.full(near.shape, depth == len(X))
    scale = norms.max() + np.einsum("ij,ij->i", X_test, X_test)
    gaps[:, :-1] = np.diff(distance2, axis=1) > TIE * scale[:, None]
    return near, gaps
