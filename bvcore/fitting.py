"""Fit a rule to one universe at a time, and share what the values of a sweep have in common."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from bvcore._types import Array, Data
from bvcore.batch import Batch
from bvcore.fits import Fit, choose_fit
from bvcore.options import COUNT
from bvcore.readout import Readout
from bvcore.rules import Rule, describe, steps_of
from bvcore.shortcuts import find_shortcut
from bvcore.splits import MemberSplit, SeedSplit, Split
from bvcore.tables import as_numbers, first_columns, take_rows


class Fitter:
    """A pipeline's steps before the swept one are fitted once in each universe.

    The values are then served by a shortcut, or read from one fit, or else fitted one by one.
    """

    def __init__(self, rule: Rule, readout: Readout, split: Split) -> None:
        self.rule, self.readout, self.split = rule, readout, split
        self.members = isinstance(split, MemberSplit)
        self.shared = rule.swept_step or 0
        self.fit = choose_fit(rule)
        self.shortcut = None
        if len(rule.values) > 1 and self.shared and not self.members:
            rest = Rule(rule.estimator[self.shared :], rule.param_name, rule.values)
            self.shortcut = find_shortcut(rest, readout)

    def complete(self, batch: Batch, seeds: Array, known: Array | None = None) -> Array:
        """(B, rows, W) predictions, fitted wherever `known` has NaN."""
        if known is None:
            known = np.full((len(batch), self.split.rows, self.readout.width), np.nan)
        missing = np.isnan(known[:, self.split.wholes, 0])
        predictions = np.array(known) if missing.any() else known  # joblib may hand over a read-only array
        for universe in np.flatnonzero(missing.any(axis=1)).tolist():
            indices = np.flatnonzero(missing[universe]).tolist()
            fit = self._fit_each_seed if isinstance(self.split, SeedSplit) else self._fit
            for index, rows in fit(batch, universe, indices, int(seeds[universe])).items():
                first = self.split.wholes[index]
                predictions[universe, first : first + 1 + len(self.split.weights[index])] = rows
        return predictions

    def _fit_each_seed(self, batch: Batch, universe: int, indices: list[int], seed: int) -> dict[int, Array]:
        seeds = np.random.default_rng(seed).integers(2**30, size=len(self.split.weights[0])).tolist()
        fits = [self._fit(batch, universe, indices, each) for each in seeds]
        parts = {index: np.array([fit[index] for fit in fits]) for index in indices}
        return {index: np.vstack([self.readout.centre(rows), rows]) for index, rows in parts.items()}

    def _fit(self, batch: Batch, universe: int, indices: list[int], seed: int) -> dict[int, Array]:
        data = (*batch.universe(universe), deepcopy(batch.X_test))  # a rule may overwrite what it is given
        if isinstance(data[0], pd.DataFrame) and self._ignores_names:
            data = _as_arrays(data)
        if self.shared:
            template = self.rule.template(indices[0])
            with self._fitting(indices[0], batch.n, seed):
                data = _transform(steps_of(template.fresh(seed))[: self.shared], data)
        found: dict[int, Array] = {}
        if self.shortcut is not None:
            origins = None if batch.rows is None else batch.rows[universe, None]
            rows = self.shortcut.predict(Batch([data[0]], data[1][None], data[2], origins=origins))[0]
            found = {index: rows[index] for index in indices if not np.isnan(rows[index, 0])}
        left = sorted((index for index in indices if index not in found), key=self._size, reverse=True)
        fit = None
        for index in left:
            with self._fitting(index, batch.n, seed):
                if fit is None or (rows := fit.at(self.rule.values[index])) is None:
                    fit = None  # frees one large model before the next is made
                    fit, rows = self._fit_value(data if index == left[-1] else deepcopy(data), index, seed)
            found[index] = rows
            if not self.rule.is_function:
                self.rule.template(index).validated = True
        return found

    def _fit_value(self, data: Data, index: int, seed: int) -> tuple[Fit | None, Array]:
        """Fit at one value. An estimator's fit comes back with its rows, since it may serve other values."""
        rule, (X, y, X_test) = self.rule, data
        value = rule.values[index]
        if rule.sweeps_features:
            X, X_test = first_columns(X, value), first_columns(X_test, value)
        elif rule.sweeps_samples:
            X, y = take_rows(X, np.arange(value)), y[:value]
        if rule.is_function:
            rng = {"rng": np.random.default_rng(seed)} if "rng" in rule.params else {}
            return None, self.readout.encode(rule.estimator(X, y, X_test, **rng | rule.setting(index)))
        *steps, model = steps_of(rule.template(index).fresh(seed))[self.shared :]
        fit = self.fit(model, _transform(steps, (X, y, X_test)), rule, self.readout, self.members)
        return fit, fit.rows()

    def _size(self, index: int) -> float:
        """Larger models are fitted first, since they may hold the smaller ones. None sets no limit."""
        value = self.rule.values[index]
        return 0 if self.fit is Fit else value if COUNT(value) else inf

    @cached_property
    def _ignores_names(self) -> bool:
        templates = map(self.rule.template, range(len(self.rule.values)))
        return not self.rule.is_function and all(template.ignores_names for template in templates)

    @contextmanager
    def _fitting(self, index: int, rows: int, seed: int) -> Iterator[None]:
        """Work at one value, and add to any error which fit raised it."""
        rule = self.rule
        try:
            with nullcontext() if rule.is_function else rule.template(index).settings(seed):
                yield
        except Exception as error:
            value = "" if rule.param_name is None else f" with {rule.param_name}={rule.values[index]!r}"
            rows = rule.values[index] if rule.sweeps_samples else rows
            error.add_note(f"Raised by {describe(rule.estimator)}{value} on a drawn set of {rows} rows.")
            raise


def _as_arrays(data: Data) -> Data:
    """scikit-learn checks a data frame at every call, which can take longer than a small fit."""
    X, X_test = as_numbers(data[0]), as_numbers(data[2])
    return data if X is None or X_test is None else (X.copy("K"), data[1], X_test.copy("K"))


def _transform(steps: list[Any], data: Data) -> Data:
    """Fit transformers and pass the data through them, as a pipeline does."""
    X, y, X_test = data
    for step in steps:
        if step is not None and step != "passthrough":
            X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
            X_test = step.transform(X_test)
    return X, y, X_test
