"""What a source of training sets hands to the rest of the library."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bvcore._types import Array
from bvcore.tables import take_rows


@dataclass(frozen=True)
class Batch:
    """The training sets of several universes, in one of three forms.

    - Random X: `X` is a list or a stack of tables, and `y` is (B, n).
    - Fixed X: `X` is one table, and `y` is (B, n).
    - Resampled: `X` and `y` are the whole data set, and `rows` is (B, n).

    After a transformer, `X_test` may be a stack too, and `origins` (B, n) says which resampled row each
    row came from.
    """

    X: Any
    y: Array
    X_test: Any
    rows: Array | None = None
    origins: Array | None = None

    def __len__(self) -> int:
        return len(self.y if self.rows is None else self.rows)

    def __getitem__(self, part: slice) -> Self:
        if self.rows is not None:
            return replace(self, rows=self.rows[part])
        origins = None if self.origins is None else self.origins[part]
        X_test = self.X_test[part] if _is_stack(self.X_test) else self.X_test
        X = self.X if self.shares_X else self.X[part]
        return replace(self, X=X, y=self.y[part], X_test=X_test, origins=origins)

    @property
    def shares_X(self) -> bool:
        return not (isinstance(self.X, list) or _is_stack(self.X))

    @property
    def fixed_X(self) -> bool:
        return self.shares_X and self.rows is None

    @property
    def n(self) -> int:
        return (self.y if self.rows is None else self.rows).shape[1]

    def universe(self, index: int) -> tuple[Any, Array]:
        """One training set, as a copy that a fit may overwrite."""
        if self.rows is not None:
            return take_rows(self.X, self.rows[index]), self.y[self.rows[index]]
        return deepcopy(self.X if self.shares_X else self.X[index]), self.y[index].copy()

    def test_points(self, index: int) -> Any:
        return self.X_test[index] if _is_stack(self.X_test) else self.X_test

    def first_rows(self, n: int) -> Self:
        """The same universes, with only the first `n` rows of each training set."""
        if self.rows is not None:
            return replace(self, rows=self.rows[:, :n])
        first = np.arange(n)
        X = take_rows(self.X, first) if self.shares_X else [take_rows(X, first) for X in self.X]
        return replace(self, X=X, y=self.y[:, :n])

    def counts(self) -> Array:
        """(B, N): how often each universe drew each row of resampled data."""
        assert self.rows is not None
        size = len(self) * len(self.y)
        cells = self.rows + np.arange(0, size, len(self.y))[:, None]
        return np.bincount(cells.ravel(), minlength=size).reshape(len(self), -1)


def _is_stack(tables: Any) -> bool:
    return isinstance(tables, np.ndarray) and tables.ndim == 3


@dataclass(frozen=True)
class Experiment:
    """A source with its seed applied: the test points are chosen, and draws can begin.

    Successive calls to `draw` give the same universes however they are split into batches.
    """

    draw: Callable[[int], Batch]
    floats_per_universe: int
    X_test: Any
    # For numbers, the (M,) conditional mean; for labels, the (M, C) probabilities of `classes`.
    # On real data the observed outcomes stand in.
    truth: Array
    truth_known: bool = True
    noise: Array | None = None
    classes: Array | None = None
    # X, and the mean and variance of y at its rows, where X is fixed.
    design: tuple[Any, Array, Array] | None = None
