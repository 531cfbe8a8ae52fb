"""Every k from one of scikit-learn's own neighbour searches, under any metric and despite ties."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from bvcore._types import Array
from bvcore.fits.plain import Fit
from bvcore.tables import as_numbers, take_rows

# Neighbours looked at beyond the largest k, to see where a tie ends.
SPARE = 8
# Distances, or weighted votes, closer than this share of their size count as tied.
TIE = 1e-6
# scikit-learn's `algorithm="auto"` builds a tree up to this many features, if k is under half of the rows.
TREE_FEATURES = 15


class OneSearch(Fit):
    """Which of several tied rows is the k-th neighbour depends on k, in a way that only scikit-learn knows.

    So the estimator predicts the test points at which that choice could matter, and the search does the rest.
    """

    def rows(self) -> Array:
        rows = self.at(self.model.n_neighbors)
        return super().rows() if rows is None else rows

    def at(self, value: int) -> Array | None:
        if self._search is None:
            return None
        distances, outcomes = self._search
        weights = np.ones((len(distances), value))
        if self.model.weights == "distance":
            touching = distances[:, :value] == 0
            with np.errstate(divide="ignore"):
                weights = np.where(touching[:, :1], touching, 1 / distances[:, :value])
        total = weights.sum(axis=1)
        tied = np.abs(distances - distances[:, value - 1, None]) <= TIE * distances[:, value - 1, None]
        # A tie is harmless if it is among rows with one outcome, as the copies in a bootstrap are.
        mixed = (tied & (outcomes != outcomes[:, value - 1, None])).any(axis=1)
        doubtful = tied[:, value] & (mixed | tied[:, -1])

        if self.readout.classes is None:
            found = np.vecdot(weights, outcomes[:, :value]) / total
        else:
            shape = len(weights), max(2, len(self.readout.classes))
            cells = outcomes[:, :value] + shape[1] * np.arange(shape[0])[:, None]
            votes = np.bincount(cells.ravel(), weights.ravel(), shape[0] * shape[1]).reshape(shape)
            if self.readout.of_probabilities:
                found = votes[:, : len(self.readout.classes)] / total[:, None]
            else:
                found, (second, first) = votes.argmax(axis=1), np.sort(votes)[:, -2:].T
                doubtful &= first - second <= (2 + TIE) * np.vecdot(weights, tied[:, :value])
                doubtful |= (first - second <= TIE * total) & (self.model.weights == "distance")
        if doubtful.any():
            self.model.n_neighbors = value
            if not self._pointwise:
                return super().rows()
            some = replace(self.readout, points=int(doubtful.sum()))
            asked = some.read(self.model, take_rows(self.X_test, np.flatnonzero(doubtful)))
            found[doubtful] = asked.reshape(found[doubtful].shape)
        return found.ravel()

    @cached_property
    def _search(self) -> tuple[Array, Array] | None:
        """The distances and outcomes of each test point's nearest rows, if one search can serve."""
        model, labels = self.model, self.readout.classes is not None
        if is_classifier(model) != labels:
            return None
        # From half of the rows on, scikit-learn searches in another way than it would for a smaller k.
        if model.n_neighbors >= len(self.y) // 2 or model.metric == "precomputed":
            return None
        distances, near = model.kneighbors(self.X_test, min(len(self.y), model.n_neighbors + SPARE))
        outcomes = self.readout.positions(self.y) if labels else self.y.astype(float)
        return (distances, outcomes[near]) if np.isfinite(distances).all() else None

    @cached_property
    def _pointwise(self) -> bool:
        """Whether a test point gets the same neighbours alone as among the others.

        A scan gets Euclidean distances from a matrix product, whose rounding may depend on its shape.
        """
        tables: list[Any] = [as_numbers(self.X), as_numbers(self.X_test)]
        metric, algorithm = self.model.effective_metric_, self.model.algorithm
        if any(table is None for table in tables) or metric not in ("euclidean", "manhattan", "chebyshev"):
            return False
        by_tree = algorithm != "brute" and (algorithm != "auto" or tables[0].shape[1] <= TREE_FEATURES)
        small_integers = all((table == table.astype(np.int16)).all() for table in tables)
        return by_tree or small_integers or metric != "euclidean"
