"""Batched stand-ins for a few plain scikit-learn estimators.

A shortcut maps a batch to (universes, values, M) predictions. It leaves NaN throughout any fit on which
it might disagree with the estimator, and the estimator then does that fit itself.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.rules import Rule, Template
from bvcore.shortcuts.linear import predict_linear
from bvcore.shortcuts.neighbours import predict_neighbours

Kernel = Callable[[Batch], Array]


class Shortcut(NamedTuple):
    predict: Callable[[Batch, Array], Array]  # of a batch and its seeds
    costly: bool  # it still fits something in each universe


# The parameter that may be swept, and the values of others that leave the predictions as they are.
# Every other parameter must be at its default, so one added to scikit-learn later is safe too.
_UNDERSTOOD: dict[type, tuple[str | None, dict[str, tuple[Any, ...]]]] = {
    LinearRegression: (None, {"fit_intercept": (False,), "copy_X": (False,)}),
    Ridge: ("alpha", {"fit_intercept": (False,), "copy_X": (False,), "solver": ("cholesky", "svd")}),
    KNeighborsRegressor: (
        "n_neighbors",
        {"algorithm": ("brute", "kd_tree", "ball_tree"), "metric": ("euclidean",)},
    ),
    DummyRegressor: (None, {}),
}


def find_shortcut(rule: Rule) -> Shortcut | None:
    """A faster way to this rule's predictions, if there is one."""
    if type(rule.estimator) is not Pipeline:
        kernel = _find_kernel(rule)
        return None if kernel is None else Shortcut(partial(_direct, kernel, len(rule.values)), False)
    *steps, (name, last) = rule.estimator.steps
    owner, _, param = (rule.param_name or "").partition("__")
    if not steps or owner != name or not param or len(rule.values) == 1 or type(last) not in _UNDERSTOOD:
        return None
    kernel = _find_kernel(Rule(last, param, rule.values))
    if kernel is None:
        return None
    return Shortcut(partial(_after_transform, Template(rule.estimator, {}), kernel, len(rule.values)), True)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return kind().get_params()


def _find_kernel(rule: Rule) -> Kernel | None:
    kind: type = type(rule.estimator)  # a subclass may do anything
    if kind not in _UNDERSTOOD:
        return None
    main, harmless = _UNDERSTOOD[kind]
    for name, value in rule.params.items():
        allowed = (_defaults(kind)[name], *harmless.get(name, ()))
        if name != main and not any(type(value) is type(other) and value == other for other in allowed):
            return None
    if rule.param_name not in (None, main) and not (
        rule.sweeps_features and kind in (LinearRegression, Ridge)
    ):
        return None
    if kind is DummyRegressor:
        return _predict_mean
    values = [
        rule.setting(i).get(main or "", rule.params.get(main or "", 0)) for i in range(len(rule.values))
    ]
    if kind is KNeighborsRegressor:
        return partial(predict_neighbours, ks=np.array(values)) if _all_are(Integral, values, 1) else None
    if not _all_are(Real, values, 0):
        return None
    return partial(
        predict_linear,
        alphas=np.array(values, dtype=float),
        widths=np.array(rule.values) if rule.sweeps_features else None,
        intercept=rule.params["fit_intercept"],
        min_norm=kind is LinearRegression,
    )


def _all_are(kind: type, values: Sequence[Any], least: int) -> bool:
    return all(isinstance(value, kind) for value in values) and all(least <= v < np.inf for v in values)


def _predict_mean(batch: Batch) -> Array:
    means = (batch.y if batch.rows is None else batch.y[batch.rows]).mean(axis=1)
    return np.repeat(means[:, None, None], len(batch.X_test), axis=2)


def _as_doubles(values: Any) -> Array | None:
    """None where scikit-learn would work in another way: sparse, single precision, text or NaN."""
    if sparse.issparse(values):
        return None
    array = np.asarray(values)
    if array.dtype != np.float64 and array.dtype.kind not in "iub":
        return None
    return array.astype(float, copy=False) if np.isfinite(array).all() else None


def _direct(kernel: Kernel, values: int, batch: Batch, seeds: Array) -> Array:
    X = _as_doubles(batch.X) if batch.shares_X else [_as_doubles(X) for X in batch.X]
    y, X_test = _as_doubles(batch.y), _as_doubles(batch.X_test)
    tables = X if isinstance(X, list) else [X]
    if y is None or X_test is None or any(t is None or t.shape[1:] != X_test.shape[1:] for t in tables):
        return np.full((len(batch), values, batch.X_test.shape[0]), np.nan)
    with np.errstate(all="ignore"):
        return kernel(replace(batch, X=X, y=y, X_test=X_test))


def _after_transform(pipeline: Template, kernel: Kernel, values: int, batch: Batch, seeds: Array) -> Array:
    """Fit a pipeline's transformers once in each universe, for all values of its last step's parameter."""
    predictions = []
    for index, seed in enumerate(seeds.tolist()):
        X, y = batch.universe(index)
        transformers = pipeline.fresh(seed)[:-1]
        with pipeline.repeatable():
            X = transformers.fit_transform(X, y)
            transformed = Batch([X], y[None], transformers.transform(deepcopy(batch.X_test)))
        predictions.append(_direct(kernel, values, transformed, seeds))
    return np.concatenate(predictions)
