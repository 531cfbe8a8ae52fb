"""An estimator or a function, at one or several values of a parameter, fitted one universe at a time."""

import inspect
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.utils import _safe_indexing
from threadpoolctl import ThreadpoolController

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.validation import check_column, check_count, check_numbers

FIRST_FEATURES = "n_features"


@dataclass
class Rule:
    """The learning rule under study. Without a sweep, `param_name` is None and there is one value."""

    estimator: Any
    param_name: str | None = None
    values: Sequence[Any] = (None,)

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type):
            raise TypeError(f"Pass an instance, such as {self.estimator.__name__}(), not the class.")
        self.is_function = not hasattr(self.estimator, "fit")
        if not (callable(self.estimator) if self.is_function else _may_predict(self.estimator)):
            raise TypeError(
                "estimator must have fit and predict methods, or be a function f(X, y, X_test); "
                f"got {self.estimator!r}."
            )
        self.params = _parameters(self.estimator)
        self._templates: dict[int, Template] = {}
        self.sweeps_features = self.param_name == FIRST_FEATURES and FIRST_FEATURES not in self.params
        takes_any = self.is_function and inspect.Parameter.VAR_KEYWORD in self.params.values()
        if not (
            self.param_name is None or self.param_name in self.params or self.sweeps_features or takes_any
        ):
            raise ValueError(
                f"{describe(self.estimator)} has no parameter {self.param_name!r}. "
                f"Choose from: {', '.join([*self.params, FIRST_FEATURES])}."
            )

    @property
    def first(self) -> Any:
        """The estimator at the first value. A sweep may replace the step that makes it a classifier."""
        replaces_step = not self.is_function and hasattr(self.values[0], "fit")
        return Template(self.estimator, self.setting(0)).estimator if replaces_step else self.estimator

    def check_features(self, X: Any) -> None:
        """Refuse a sweep over more features than there are."""
        available = X.shape[1] if len(X.shape) == 2 else 0
        if self.sweeps_features and max(check_count(p, FIRST_FEATURES) for p in self.values) > available:
            raise ValueError(f"{FIRST_FEATURES} goes up to {max(self.values)}, but X has only {available}.")

    def setting(self, index: int) -> dict[str, Any]:
        """The parameter to set for one value of the sweep."""
        return (
            {} if self.param_name is None or self.sweeps_features else {self.param_name: self.values[index]}
        )

    def predict(self, batch: Batch, universe: int, index: int, seed: int, classes: Array | None) -> Array:
        """(M,) predictions of one fit: numbers, or positions in `classes`."""
        X, y = batch.universe(universe)
        X_test = deepcopy(batch.X_test)  # a rule may overwrite what it is given
        if self.sweeps_features:
            X, X_test = (_safe_indexing(table, slice(self.values[index]), axis=1) for table in (X, X_test))
        try:
            predicted = check_column(self._fit(X, y, X_test, index, seed), "The predictions", X_test.shape[0])
        except Exception as error:
            value = "" if self.param_name is None else f" with {self.param_name}={self.values[index]!r}"
            error.add_note(f"Raised by {describe(self.estimator)}{value} on a drawn set of {len(y)} rows.")
            raise
        return check_numbers(predicted, "the predictions") if classes is None else _encode(predicted, classes)

    def _fit(self, X: Any, y: Array, X_test: Any, index: int, seed: int) -> Any:
        if self.is_function:
            rng = {"rng": np.random.default_rng(seed)} if "rng" in self.params else {}
            return self.estimator(X, y, X_test, **rng | self.setting(index))
        if index not in self._templates:
            self._templates[index] = Template(self.estimator, self.setting(index))
        return self._templates[index].predict(X, y, X_test, seed)


class Template:
    """An unfitted estimator, copied for each fit so that no state passes between universes."""

    def __init__(self, estimator: Any, setting: dict[str, Any]) -> None:
        estimator = clone(estimator, safe=False)
        if setting:
            estimator.set_params(**clone(setting, safe=False))
        # deepcopy's memo lists every nested object, even splitters and grids that get_params leaves out.
        parts: dict[int, Any] = {}
        self.estimator = deepcopy(estimator, parts)
        self.unseeded = [
            p for p in parts.values() if getattr(p, "__dict__", {}).get("random_state", 0) is None
        ]
        self.has_neighbours = any(hasattr(type(part), "kneighbors") for part in parts.values())
        self.validated = False

    def repeatable(self) -> AbstractContextManager:
        """scikit-learn breaks ties between neighbours by its number of threads, which `n_jobs` changes."""
        return _openmp().limit(limits=1) if self.has_neighbours else nullcontext()

    def fresh(self, seed: int) -> Any:
        """A copy, with `seed` in each ``random_state`` that the caller left as None."""
        estimator, unseeded = deepcopy((self.estimator, self.unseeded))
        for offset, part in enumerate(unseeded):
            part.random_state = seed + offset
        return estimator

    def predict(self, X: Any, y: Array, X_test: Any, seed: int) -> Any:
        """Fit a fresh copy and predict at the test points."""
        estimator = self.fresh(seed)
        # The parameters are the same in every universe, so once they have passed they need no more checks.
        with self.repeatable(), config_context(skip_parameter_validation=self.validated or None):
            estimator.fit(X, y)
            self.validated = True
            return estimator.predict(X_test)


def describe(estimator: Any) -> str:
    """A short name for an estimator or a function."""
    if hasattr(estimator, "steps"):
        return " → ".join(describe(step) for _, step in estimator.steps)
    return getattr(estimator, "__name__", None) or textwrap.shorten(repr(estimator), 100, placeholder=" ...")


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _may_predict(estimator: Any) -> bool:
    """Some estimators, such as stacks, hide `predict` until they are fitted."""
    return hasattr(type(estimator), "predict") or hasattr(estimator, "predict")


def _parameters(estimator: Any) -> dict[str, Any]:
    if hasattr(estimator, "fit"):
        return estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {name: param.kind for name, param in list(inspect.signature(estimator).parameters.items())[3:]}


def _encode(labels: Array, classes: Array) -> Array:
    if isinstance(labels[0], str) == isinstance(classes[0], str):
        codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
        labels = labels[classes[codes] != labels]
        if not labels.size:
            return codes
    raise ValueError(f"0-1 loss needs predictions among the classes {classes}, but got {labels[0]!r}.")
