"""Nearest-neighbour means and votes for every k from one search."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
from scipy.spatial import KDTree

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.readout import Readout

WORKING_FLOATS = 2**20
# Squared distances closer than this share of the points' squared norms may be ranked either way.
TIE = 1e-13
TREE_FEATURES = 4
TREE_QUERIES = 200
# How many universes in a row ties may spoil before the search is given up.
PATIENCE = 4
# Counting the votes for this many classes costs about as much as one of scikit-learn's searches.
CLASSES_PER_FIT = 10


def predict_means(batch: Batch, ks: Array) -> Array:
    """(B, K, M) predictions of a regressor."""
    return _sums(batch, batch.y[None], ks)[0] / ks[:, None]


def predict_votes(batch: Batch, ks: Array, readout: Readout) -> Array:
    """(B, K, W) predictions of a classifier, whose labels are positions among the classes."""
    assert readout.classes is not None
    if len(readout.classes) > CLASSES_PER_FIT * len(ks):
        return np.full((len(batch), len(ks), readout.width), np.nan)
    others = np.equal.outer(np.arange(1, max(2, len(readout.classes))), batch.y)
    votes = _sums(batch, others, ks)
    votes = np.concatenate([ks[:, None] - votes.sum(axis=0, keepdims=True), votes])[: len(readout.classes)]
    if readout.of_probabilities:
        return np.moveaxis(votes / ks[:, None], 0, -1).reshape(len(batch), len(ks), -1)
    return np.where(np.isnan(votes[0]), np.nan, votes.argmax(axis=0))


def _sums(batch: Batch, y: Array, ks: Array) -> Array:
    """(C, B, K, M) sums over the k nearest rows, for C outcomes that are each shaped like `batch.y`.

    Where the k-th neighbour is tied, the choice is scikit-learn's to make, so the sums are NaN.
    """
    points, p = batch.X_test.shape[-2:]
    out = np.full((len(y), len(batch), len(ks), points), np.nan)
    # With no work to share, scikit-learn's own scan of a short, wide table is the faster.
    unshared = len(ks) == 1 and not batch.shares_X and batch.X_test.ndim == 2
    if ks.max() > batch.n or (unshared and batch.n < 500 and p > 15):
        return out
    if batch.fixed_X:
        _fill(out, batch.X, y, None, batch.X_test, ks)
    elif batch.rows is not None and len(batch.y) <= 4 * batch.n:
        _fill(out, batch.X, y, batch.counts(), batch.X_test, ks)
    else:  # each universe has its own X, or shares too few rows with the others for one search to serve all
        for index in _while_useful(out):
            _fill(out[:, index : index + 1], *_distinct_rows(batch, y, index), batch.test_points(index), ks)
    out[:, np.isnan(out[0]).any(axis=2)] = np.nan
    return out


def _distinct_rows(batch: Batch, y: Array, index: int) -> tuple[Array, Array, Array | None]:
    """One universe's X, y and counts. Copies of a row are merged, or they would pass for ties."""
    if batch.rows is not None:
        drawn, counts = np.unique(batch.rows[index], return_counts=True)
        return batch.X[drawn], y[:, drawn], counts[None]
    X = batch.X[index]
    if batch.origins is not None:
        _, first, copies, counts = np.unique(batch.origins[index], True, True, True)
        # A transformer that is random, or that cross-fits, may have sent the copies to different places.
        if np.abs(X[first[copies]] - X).max() <= TIE / 50 * np.abs(X).max():
            return X[first], y[:, index, first], counts[None]
    return X, y[:, index : index + 1], None


def _while_useful(out: Array) -> Iterator[int]:
    """Each universe in turn, unless ties spoil the first few: the rest would then be wasted work."""
    for index in range(out.shape[1]):
        if index == PATIENCE and np.isnan(out[0, :index]).any(axis=2).all():
            return
        yield index


def _fill(out: Array, X: Array, y: Array, counts: Array | None, X_test: Array, ks: Array) -> None:
    """Search X once for universes that differ in `y` (C, B, N), or in `counts` (B, N) of one `y` (C, N)."""
    reach = ks.max()
    if counts is not None and not counts.all():  # far enough that a universe all but surely drew k of them
        reach = (reach + 7 * np.sqrt(reach) + 20) * len(X) / counts[0].sum()
    depth = min(len(X), int(reach) + 1)
    step = max(1, WORKING_FLOATS // (depth * len(y)))
    for start in range(0, len(X_test), step):
        block = slice(start, start + step)
        near, gaps = _search(X, X_test[block], depth)
        if counts is None:
            usable = np.flatnonzero(gaps[:, ks - 1].all(axis=0))
            for index in range(y.shape[1] if usable.size else 0):
                sums = y[:, index].take(near, axis=1).cumsum(axis=2)[..., ks[usable] - 1]
                out[:, index][:, usable, block] = sums.swapaxes(1, 2)
        else:
            clear = gaps.copy()
            clear[:, 1:] &= gaps[:, :-1]
            _fill_counted(out[..., block], y.take(near, axis=1), near, clear, counts, ks)


def _fill_counted(out: Array, labels: Array, near: Array, clear: Array, counts: Array, ks: Array) -> None:
    """Take rows in order of distance, each as often as it was drawn, until there are k."""
    ends = np.arange(1, len(near) + 1)[:, None] * near.shape[1]
    for index in _while_useful(out):
        copies = counts[index].take(near)
        # One running count through all test points lets one binary search find every k-th neighbour.
        seen = copies.cumsum()
        wanted = np.append(0, seen[ends[:-1] - 1])[:, None] + ks
        last = seen.searchsorted(wanted)
        reached = last < ends
        last[~reached] = 0
        usable, surplus = (reached & clear.take(last)).all(axis=0), seen[last] - wanted
        for sums, outcome in zip(out[:, index], labels, strict=True):
            found = (copies * outcome).cumsum(axis=1).take(last) - surplus * outcome.take(last)
            sums[usable] = found.T[usable]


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
