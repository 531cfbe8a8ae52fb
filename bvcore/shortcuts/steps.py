"""Scalers and polynomial features, for many universes at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import comb
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.options import COUNT, FLAG, Known, Sweep, understood

_KNOWN: Known = {
    StandardScaler: {"copy": FLAG},
    MinMaxScaler: {"copy": FLAG},
    PolynomialFeatures: {"degree": COUNT, "interaction_only": FLAG, "include_bias": FLAG},
}


@dataclass(frozen=True)
class Expansion:
    """Polynomial features. Those of a lower degree are the first columns of those of a higher one."""

    degrees: Sequence[int]
    interaction_only: bool
    constant: bool

    def widths(self, p: int) -> list[int]:
        def terms(degree: int) -> int:
            return comb(p if self.interaction_only else p + degree - 1, degree)

        return [self.constant + sum(map(terms, range(1, degree + 1))) for degree in self.degrees]

    def expand(self, X: Array) -> Array:
        features = np.ascontiguousarray(np.moveaxis(X, -1, 0))
        blocks = [np.ones((int(self.constant), *X.shape[:-1])), features]
        # The latest degree's terms, grouped by their first feature. Each feature multiplies its own group
        # and the later ones, which makes every product once.
        groups = np.split(features, len(features))
        for _ in range(max(self.degrees) - 1):
            latest, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
            groups = [x * latest[starts[j + self.interaction_only] :] for j, x in enumerate(features)]
            blocks += groups
        return np.moveaxis(np.concatenate(blocks), 0, -1)


@dataclass
class Steps:
    """Each function maps X and X_test to new ones. Either may have a leading axis of universes."""

    functions: list[Callable[[Array, Array], tuple[Array, Array]]] = field(default_factory=list)
    expansion: Expansion | None = None

    def widths(self, p: int) -> list[int]:
        """How many columns come out, for each degree if that is swept."""
        return [p] if self.expansion is None else self.expansion.widths(p)

    def apply(self, batch: Batch) -> Batch | None:
        """None where the result might not be scikit-learn's."""
        if not self.functions:
            return batch
        if batch.rows is not None:
            # Stored column by column, since numpy is slow along short rows.
            drawn = np.moveaxis(batch.X.T.take(batch.rows, axis=1), 0, -1)
            batch = Batch(drawn, batch.y[batch.rows], batch.X_test, None, batch.rows)
        X, X_test = np.asarray(batch.X), batch.X_test
        for function in self.functions:
            X, X_test = function(X, X_test)
        return replace(batch, X=X, X_test=X_test) if np.isfinite(X.sum() + X_test.sum()) else None


def find_steps(transformers: list[Any], sweeps: Mapping[Any, Sweep], centred: bool) -> Steps | None:
    """`sweeps` holds the sweep of a step under its position. `centred` says that an intercept follows."""
    # What rounding leaves of a constant column after one scaler, a second would blow up into a feature.
    if sum(type(step) is not PolynomialFeatures for step in transformers) > 1:
        return None
    steps = Steps()
    for position, step in enumerate(transformers):
        kind, sweep = type(step), sweeps.get(position, {})
        if sweep.keys() - {"degree"} or not understood(step, _KNOWN, sweep):
            return None
        if kind is not PolynomialFeatures:
            steps.functions.append(_standardise if kind is StandardScaler else _to_unit_range)
        elif steps.expansion is None:
            degrees = [int(degree) for degree in sweep.get("degree", [step.degree])]
            steps.expansion = Expansion(degrees, step.interaction_only, step.include_bias and not centred)
            steps.functions.append(partial(_expand, steps.expansion))
        else:
            return None
    return steps


def _expand(expansion: Expansion, X: Array, X_test: Array) -> tuple[Array, Array]:
    return expansion.expand(X), expansion.expand(X_test)


def _standardise(X: Array, X_test: Array) -> tuple[Array, Array]:
    n = X.shape[-2]
    mean = np.full((1, n), 1 / n) @ X
    Z = X - mean
    sd = np.sqrt(np.einsum("...ij,...ij->...j", Z, Z) / n)[..., None, :]
    if (flat := sd <= 1e-7 * np.abs(mean)).any():
        # A constant column is left unscaled. In one that is nearly so, rounding decides: NaN declines it.
        constant = np.ptp(X, axis=-2, keepdims=True) == 0
        mean, sd = np.where(constant, X[..., :1, :], mean), np.where(constant, 1, np.where(flat, np.nan, sd))
        Z = X - mean
    Z /= sd
    Z_test = X_test - mean
    Z_test /= sd
    return Z, Z_test


def _to_unit_range(X: Array, X_test: Array) -> tuple[Array, Array]:
    low = X.min(axis=-2, keepdims=True)
    span = X.max(axis=-2, keepdims=True) - low
    scale = 1 / np.where(span < 10 * np.finfo(float).eps, 1, span)
    return X * scale - low * scale, X_test * scale - low * scale
