"""Nearest-neighbour means for every k from one search."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
from scipy.spatial import KDTree

from bvcore._types import Array
from bvcore.batch import Batch

WORKING_FLOATS = 2**20
# Squared distances closer than this share of the points' squared norms may be ranked either way.
TIE = 1e-13
TREE_FEATURES = 4
TREE_QUERIES = 200
PATIENCE = 4


def predict_neighbours(batch: Batch, ks: Array) -> Array:
    """(B, K, M) predictions. Where the k-th neighbour is tied, the choice is scikit-learn's to make."""
    predictions = np.full((len(batch), len(ks), len(batch.X_test)), np.nan)
    # With no work to share, scikit-learn's own scan of a short, wide table is the faster.
    unshared = len(ks) == 1 and not batch.shares_X
    if ks.max() > batch.n or (unshared and batch.n < 500 and batch.X_test.shape[1] > 15):
        return predictions
    if not batch.shares_X:
        for index in _while_useful(predictions):
            one = slice(index, index + 1)
            _fill(predictions[one], batch.X[index], batch.y[one], None, batch.X_test, ks)
    elif batch.rows is None:
        _fill(predictions, batch.X, batch.y, None, batch.X_test, ks)
    elif len(batch.y) <= 4 * batch.n:
        _fill(predictions, batch.X, batch.y, batch.counts(), batch.X_test, ks)
    else:  # small samples of a large data set share too few rows for one search to serve them all
        for index in _while_useful(predictions):
            drawn, counts = np.unique(batch.rows[index], return_counts=True)
            _fill(
                predictions[index : index + 1], batch.X[drawn], batch.y[drawn], counts[None], batch.X_test, ks
            )
    predictions[np.isnan(predictions).any(axis=2)] = np.nan
    return predictions


def _while_useful(out: Array) -> Iterator[int]:
    """Each universe in turn, unless ties spoil the first few: the rest would then be wasted work."""
    for index in range(len(out)):
        if index == PATIENCE and np.isnan(out[:index]).any(axis=2).all():
            return
        yield index


def _fill(out: Array, X: Array, y: Array, counts: Array | None, X_test: Array, ks: Array) -> None:
    """Search X once for universes that differ in `y` (B, N), or in `counts` (B, N) of one `y`."""
    reach = ks.max()
    if counts is not None:  # look far enough that a universe all but surely drew k of the rows seen
        reach = (reach + 7 * np.sqrt(reach) + 20) * len(X) / counts[0].sum()
    depth = min(len(X), int(reach) + 1)
    step = max(1, WORKING_FLOATS // depth)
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
    for index in _while_useful(out):
        copies = counts[index].take(near)
        seen = copies.cumsum()
        wanted = np.append(0, seen[ends[:-1] - 1])[:, None] + ks
        last = seen.searchsorted(wanted)
        reached = last < ends
        last[~reached] = 0
        sums = (copies * labels).cumsum(axis=1).take(last) - (seen[last] - wanted) * labels.take(last)
        usable = (reached & clear.take(last)).all(axis=0)
        out[index, usable] = (sums / ks).T[usable]


def _search(X: Array, X_test: Array, depth: int) -> tuple[Array, Array]:
    """The (M, depth) nearest rows, and whether each is clearly nearer than the next."""
    norms = np.einsum("ij,ij->i", X, X)
    # A tree repays its building only with few features, few neighbours and many queries.
    if X.shape[1] <= TREE_FEATURES and len(X) > 64 * depth and len(X_test) >= TREE_QUERIES:
        distance, near = KDTree(X).query(X_test, depth)
        distance2 = distance**2
    else:
        near, distance2 = _scan(X, norms, X_test, depth)
    gaps = np.full(near.shape, depth == len(X))
    scale = norms.max() + np.einsum("ij,ij->i", X_test, X_test)
    gaps[:, :-1] = np.diff(distance2, axis=1) > TIE * scale[:, None]
    return near, gaps


def _scan(X: Array, norms: Array, X_test: Array, depth: int) -> tuple[Array, Array]:
    """The nearest rows, and their squared distances less a constant for each query.

    A full sort loses to scikit-learn for small k. So rows are dealt into piles, and only the `depth` piles
    with the nearest best rows are sorted: no other pile can hold a neighbour.
    """
    height = isqrt(len(X) // depth)
    piles = -(-len(X) // height)
    rows = np.column_stack([X, norms])
    step = max(32, 2 * X.shape[1], WORKING_FLOATS // 8 // len(X))
    table = np.full((min(step, len(X_test)), height * piles), np.inf)
    near, distance2 = np.empty((len(X_test), depth), dtype=np.intp), np.empty((len(X_test), depth))
    for start in range(0, len(X_test), step):
        block = slice(start, start + step)
        scores = table[: len(X_test[block])]
        queries = np.column_stack([-2 * X_test[block], np.ones(len(scores))])
        np.matmul(queries, rows.T, out=scores[:, : len(X)])
        first = np.arange(0, scores.size, height * piles)[:, None]
        if height > 1:
            best = scores.reshape(-1, height, piles).min(axis=1).argpartition(depth - 1, axis=1)[:, :depth]
            cells = ((first + best)[:, None] + piles * np.arange(height)[:, None]).reshape(len(scores), -1)
            cells = np.take_along_axis(cells, scores.take(cells).argsort(axis=1)[:, :depth], axis=1)
        else:
            cells = first + scores.argsort(axis=1)[:, :depth]
        near[block], distance2[block] = cells - first, scores.take(cells)
    return near, distance2
