"""What a source of training sets hands to the rest of the library."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils import _safe_indexing

from bvcore._types import Array


@dataclass(frozen=True)
class Batch:
    """The training sets of several universes, in one of three forms.

    - Random X: `X` is a list of tables, and `y` is (B, n).
    - Fixed X: `X` is one table, and `y` is (B, n).
    - Resampled: `X` and `y` are the whole data set, and `rows` is (B, n).
    """

    X: Any
    y: Array
    X_test: Any
    rows: Array | None = None

    def __len__(self) -> int:
        return len(self.y if self.rows is None else self.rows)

    def __getitem__(self, part: slice) -> Self:
        if self.rows is not None:
            return replace(self, rows=self.rows[part])
        return replace(self, X=self.X if self.shares_X else self.X[part], y=self.y[part])

    @property
    def shares_X(self) -> bool:
        return not isinstance(self.X, list)

    @property
    def n(self) -> int:
        return (self.y if self.rows is None else self.rows).shape[1]

    def universe(self, index: int) -> tuple[Any, Array]:
        """One training set, as a copy that a fit may overwrite."""
        if self.rows is not None:
            rows = self.rows[index]
            X = self.X.take(rows, axis=0) if isinstance(self.X, np.ndarray) else _safe_indexing(self.X, rows)
            return X, self.y[rows]
        return deepcopy(self.X if self.shares_X else self.X[index]), self.y[index].copy()

    def counts(self) -> Array:
        """(B, N): how often each universe drew each row of resampled data."""
        assert self.rows is not None
        size = len(self) * len(self.y)
        cells = self.rows + np.arange(0, size, len(self.y))[:, None]
        return np.bincount(cells.ravel(), minlength=size).reshape(len(self), -1)


@dataclass(frozen=True)
class Experiment:
    """A source with its seed applied: the test points are chosen, and draws can begin.

    Successive calls to `draw` give the same universes however they are split into batches.
    """

    draw: Callable[[int], Batch]
    floats_per_universe: int
    X_test: Any
    # For squared loss, the (M,) conditional mean; for 0-1 loss, the (M, C) probabilities of `classes`.
    # On real data the observed outcomes stand in.
    truth: Array
    truth_known: bool = True
    noise: Array | None = None
    classes: Array | None = None
    # X, and the mean and variance of y at its rows, where X is fixed.
    design: tuple[Any, Array, Array] | None = None
