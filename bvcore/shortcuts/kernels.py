"""Which batched computation stands in for which estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.options import COUNT, FLAG, Known, Sweep, number, one_of, understood
from bvcore.readout import Readout
from bvcore.shortcuts.lasso import predict_lasso
from bvcore.shortcuts.linear import predict_linear
from bvcore.shortcuts.neighbours import predict_means, predict_votes


@dataclass(frozen=True)
class Kernel:
    """`predict` maps a batch of doubles to (B, K, W) predictions."""

    predict: Callable[..., Array]
    centres: bool = False  # it fits an intercept, so a constant column changes nothing
    batched: bool = False  # it works on many different X at once, and takes `widths`
    costly: bool = False

    def on_widths(self, batch: Batch, widths: Sequence[int]) -> Array:
        """Predictions from only the first so many columns, for each of `widths`."""
        if self.batched:
            return self.predict(batch, widths=np.array(widths))
        X = np.asarray(batch.X)
        narrowed = (replace(batch, X=X[..., :p], X_test=batch.X_test[..., :p]) for p in widths)
        return np.concatenate([self.predict(each) for each in narrowed], axis=1)


_JOBS = number(-inf, kind=Integral)
_LINEAR = {"fit_intercept": FLAG, "copy_X": FLAG}
# These solvers draw no random numbers, so the seed is unused.
_SEEDED = _LINEAR | {"random_state": number(0, 2**32 - 1, Integral)}
_LASSO = _SEEDED | {"alpha": number(1e-300), "max_iter": COUNT, "tol": number(0), "positive": FLAG}
_NEIGHBOURS = {
    "n_neighbors": COUNT,
    "algorithm": one_of("brute", "kd_tree", "ball_tree"),
    "metric": one_of("euclidean"),
    "n_jobs": _JOBS,
}
_KNOWN: Known = {
    LinearRegression: _LINEAR | {"n_jobs": _JOBS},
    Ridge: _SEEDED | {"alpha": number(0), "solver": one_of("cholesky", "svd")},
    Lasso: _LASSO,
    ElasticNet: _LASSO | {"l1_ratio": number(1e-300, 1)},
    KNeighborsRegressor: _NEIGHBOURS,
    KNeighborsClassifier: _NEIGHBOURS,
    DummyRegressor: {},
}
_SWEEPABLE = {"alpha", "l1_ratio", "n_neighbors"}


def find_kernel(estimator: Any, sweep: Sweep, readout: Readout) -> Kernel | None:
    kind = type(estimator)
    if not (sweep.keys() <= _SWEEPABLE and understood(estimator, _KNOWN, sweep)):
        return None
    if (kind is KNeighborsClassifier) != (readout.classes is not None):
        return None

    def values(name: str) -> Array:
        return np.array(sweep.get(name, [getattr(estimator, name, 0)]), dtype=float)

    if kind is DummyRegressor:
        return Kernel(_predict_mean)
    if kind is KNeighborsRegressor:
        return Kernel(partial(predict_means, ks=values("n_neighbors").astype(int)))
    if kind is KNeighborsClassifier:
        return Kernel(partial(predict_votes, ks=values("n_neighbors").astype(int), readout=readout))
    intercept = estimator.fit_intercept
    if kind in (Lasso, ElasticNet):
        penalties = list(np.broadcast(values("alpha"), values("l1_ratio")))
        return Kernel(
            partial(predict_lasso, estimator=estimator, penalties=penalties), intercept, costly=True
        )
    linear = partial(predict_linear, alphas=values("alpha"), intercept=intercept, min_norm=kind is not Ridge)
    return Kernel(linear, intercept, batched=True)


def _predict_mean(batch: Batch) -> Array:
    means = (batch.y if batch.rows is None else batch.y[batch.rows]).mean(axis=1)
    return np.repeat(means[:, None, None], batch.X_test.shape[-2], axis=2)
