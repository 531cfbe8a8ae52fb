"""An estimator or a function, at one or several values of a parameter, and fresh copies of it to fit."""

import inspect
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from bvcore.options import Known, anything, understood
from bvcore.validation import check_count

FIRST_FEATURES = "n_features"
FIRST_SAMPLES = "n_samples"
# The parts of scikit-learn whose estimators begin by turning a data frame into an array.
_ON_ARRAYS = re.compile(
    r"sklearn\.(decomposition|discriminant_analysis|ensemble|gaussian_process|impute|kernel_ridge"
    r"|linear_model|naive_bayes|neighbors|neural_network|pipeline|preprocessing|svm|tree)\b"
)
_PIPELINE: Known = {Pipeline: anything("steps memory verbose")}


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
        self.sweeps_samples = self.param_name == FIRST_SAMPLES and FIRST_SAMPLES not in self.params
        self.sweeps_own = not (self.param_name is None or self.sweeps_features or self.sweeps_samples)
        takes_any = self.is_function and inspect.Parameter.VAR_KEYWORD in self.params.values()
        if self.sweeps_own and self.param_name not in self.params and not takes_any:
            names = [*self.params, FIRST_FEATURES, FIRST_SAMPLES]
            ending = "__" + str(self.param_name).rpartition("__")[2]
            meant = " or ".join(repr(name) for name in names if f"__{name}".endswith(ending))
            advice = f"Did you mean {meant}?" if meant else f"Choose from: {', '.join(names)}."
            raise ValueError(f"{describe(self.estimator)} has no parameter {self.param_name!r}. {advice}")
        if self.sweeps_features or self.sweeps_samples:
            self.values = [check_count(value, str(self.param_name)) for value in self.values]
        # The position of the pipeline's step that is swept, and the parameter's name within its estimator.
        self.swept_step: int | None = None
        self.swept_param = self.param_name if self.sweeps_own else None
        if self.swept_param and understood(self.estimator, _PIPELINE, {}):
            owner, _, param = self.swept_param.partition("__")
            names = [name for name, _ in self.estimator.steps]
            self.swept_step = names.index(owner) if owner in names else None
            self.swept_param = param or None
        in_last = self.swept_step in (None, len(steps_of(self.estimator)) - 1)
        self.last_param = self.swept_param if in_last else None

    @property
    def first(self) -> Any:
        """The estimator at the first value. A sweep may replace the step that makes it a classifier."""
        replaces_step = not self.is_function and hasattr(self.values[0], "fit")
        return self.template(0).estimator if replaces_step else self.estimator

    def check_features(self, X: Any) -> None:
        """Refuse a sweep over more features than there are."""
        available = X.shape[1] if len(X.shape) == 2 else 0
        if self.sweeps_features and max(self.values) > available:
            raise ValueError(f"{FIRST_FEATURES} goes up to {max(self.values)}, but X has only {available}.")

    def setting(self, index: int) -> dict[str, Any]:
        """The parameter to set for one value of the sweep."""
        return {str(self.param_name): self.values[index]} if self.sweeps_own else {}

    def template(self, index: int) -> "Template":
        """The estimator at one value of the sweep."""
        if index not in self._templates:
            self._templates[index] = Template(self.estimator, self.setting(index))
        return self._templates[index]


class Template:
    """An unfitted estimator, copied for each fit so that no state passes between universes."""

    def __init__(self, estimator: Any, setting: dict[str, Any]) -> None:
        estimator = clone(estimator, safe=False)
        if setting:
            estimator.set_params(**clone(setting, safe=False))
        # deepcopy's memo lists every nested object, even splitters and grids that get_params leaves out.
        parts: dict[int, Any] = {}
        self.estimator = deepcopy(estimator, parts)
        random = [part for part in parts.values() if "random_state" in getattr(part, "__dict__", {})]
        # Text, such as "deprecated", is no seed. Such an estimator draws from numpy's global generator.
        random = [part for part in random if not isinstance(part.random_state, str)]
        self.unseeded = [part for part in random if part.random_state is None]
        self.has_seed = len(self.unseeded) < len(random)
        self.has_neighbours = any(hasattr(type(part), "kneighbors") for part in parts.values())
        self.ignores_names = all(_ignores_names(p) for p in parts.values() if hasattr(type(p), "fit"))
        self.validated = False

    @contextmanager
    def settings(self, seed: int) -> Iterator[None]:
        """The conditions under which to fit a copy."""
        # scikit-learn breaks ties between neighbours by its number of threads, which `n_jobs` changes.
        threads = _openmp().limit(limits=1) if self.has_neighbours else nullcontext()
        # The parameters are the same in every universe, so once they have passed they need no more checks.
        with threads, _global_seed(seed), config_context(skip_parameter_validation=self.validated or None):
            yield

    def fresh(self, seed: int) -> Any:
        """A copy, with `seed` in each ``random_state`` that the caller left as None."""
        estimator, unseeded = deepcopy((self.estimator, self.unseeded))
        for offset, part in enumerate(unseeded):
            part.random_state = seed + offset
        return estimator


def steps_of(estimator: Any) -> list[Any]:
    """The steps of a plain pipeline, or else the estimator alone. A subclass may fit in its own way."""
    return [step for _, step in estimator.steps] if understood(estimator, _PIPELINE, {}) else [estimator]


def describe(estimator: Any) -> str:
    """A short name for an estimator or a function."""
    if hasattr(estimator, "steps"):
        return " → ".join(describe(step) for _, step in estimator.steps)
    if isinstance(estimator, ColumnTransformer):  # in full, it would crowd out the model after it
        return f"{type(estimator).__name__}(...)"
    return getattr(estimator, "__name__", None) or textwrap.shorten(repr(estimator), 100, placeholder=" ...")


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """For randomness that no parameter reaches, such as that of `TargetEncoder`'s folds."""
    state = np.random.get_state(legacy=False)
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _ignores_names(estimator: Any) -> bool:
    """A function among the options may be handed the frame, and a list or dictionary may name its columns."""
    if understood(estimator, _PIPELINE, {}):
        return True
    return bool(_ON_ARRAYS.match(type(estimator).__module__)) and not any(
        callable(value) or _holds_text(value) for value in vars(estimator).values()
    )


def _holds_text(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "OUT"
    listed = isinstance(value, Collection) and not isinstance(value, str)
    return listed and any(isinstance(item, str) for item in value)


def _may_predict(estimator: Any) -> bool:
    """Some estimators, such as stacks, hide `predict` until they are fitted."""
    return hasattr(type(estimator), "predict") or hasattr(estimator, "predict")


def _parameters(estimator: Any) -> dict[str, Any]:
    if hasattr(estimator, "fit"):
        return estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {name: param.kind for name, param in list(inspect.signature(estimator).parameters.items())[3:]}
