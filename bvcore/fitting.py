"""Fit a rule to one universe at a time, and share what the values of a sweep have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from bvcore._types import Array
from bvcore.batch import Batch
from bvcore.ensembles import read_members
from bvcore.readout import Readout
from bvcore.rules import Rule, describe, steps_of
from bvcore.shortcuts import find_shortcut
from bvcore.shortcuts.nested import find_nesting
from bvcore.splits import MemberSplit, SeedSplit, Split
from bvcore.tables import first_columns, take_rows

Data = tuple[Any, Array, Any]  # X, y and X_test


class Fitter:
    """A pipeline's steps before the swept one are fitted once in each universe.

    The values are then served by a shortcut, or read from one fit, or else fitted one by one.
    """

    def __init__(self, rule: Rule, readout: Readout, split: Split) -> None:
        self.rule, self.readout, self.split = rule, readout, split
        self.members = isinstance(split, MemberSplit)
        self.shared = rule.swept_step or 0
        several = len(rule.values) > 1
        self.shortcut = self.nesting = None
        if several and self.shared and not self.members:
            rest = Rule(rule.estimator[self.shared :], rule.param_name, rule.values)
            self.shortcut = find_shortcut(rest, readout)
        if several:
            self.nesting = find_nesting(rule, self.members)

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
        if self.shared:
            template = self.rule.template(indices[0])
            with self._explained(indices[0], batch.n), template.settings():
                data = _transform(steps_of(template.fresh(seed))[: self.shared], data)
        found: dict[int, Array] = {}
        if self.shortcut is not None:
            origins = None if batch.rows is None else batch.rows[universe, None]
            rows = self.shortcut.predict(Batch([data[0]], data[1][None], data[2], origins=origins))[0]
            found = {index: rows[index] for index in indices if not np.isnan(rows[index, 0])}
        while left := [index for index in indices if index not in found]:
            index = left[0] if self.nesting is None else max(left, key=self.nesting.size)
            with self._explained(index, batch.n):
                found |= self._fit_value(data if len(left) == 1 else deepcopy(data), index, left, seed)
        return found

    def _fit_value(self, data: Data, index: int, wanted: list[int], seed: int) -> dict[int, Array]:
        """Fit at one value. Where models are nested, that gives other `wanted` values too."""
        rule, (X, y, X_test) = self.rule, data
        value = rule.values[index]
        if rule.sweeps_features:
            X, X_test = first_columns(X, value), first_columns(X_test, value)
        elif rule.sweeps_samples:
            X, y = take_rows(X, np.arange(value)), y[:value]
        if rule.is_function:
            rng = {"rng": np.random.default_rng(seed)} if "rng" in rule.params else {}
            return {index: self.readout.encode(rule.estimator(X, y, X_test, **rng | rule.setting(index)))}
        template = rule.template(index)
        *steps, model = steps_of(template.fresh(seed))[self.shared :]
        with template.settings():
            X, y, X_test = _transform(steps, (X, y, X_test))
            model.fit(X, y)
            template.validated = True
            if self.nesting is None:
                return {index: self._read(model, X_test)}
            return self.nesting.read(model, X_test, wanted, self.readout, self._read)

    def _read(self, model: Any, X_test: Any) -> Array:
        if not self.members:
            return self.readout.read(model, X_test)
        whole = self.readout.read(model, deepcopy(X_test))
        return np.array([whole, *read_members(model, X_test, self.readout)])

    @contextmanager
    def _explained(self, index: int, rows: int) -> Iterator[None]:
        """Add to any error which fit raised it."""
        try:
            yield
        except Exception as error:
            rule = self.rule
            value = "" if rule.param_name is None else f" with {rule.param_name}={rule.values[index]!r}"
            rows = rule.values[index] if rule.sweeps_samples else rows
            error.add_note(f"Raised by {describe(rule.estimator)}{value} on a drawn set of {rows} rows.")
            raise


def _transform(steps: list[Any], data: Data) -> Data:
    """Fit transformers and pass the data through them, as a pipeline does."""
    X, y, X_test = data
    for step in steps:
        if step is not None and step != "passthrough":
            X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
            X_test = step.transform(X_test)
    return X, y, X_test
