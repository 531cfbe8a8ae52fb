"""Trees and forests at other settings: cut from deeper ones, or grown again without repeating the set-up."""

from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from bvcore._types import Array
from bvcore.ensembles import read_values
from bvcore.fits.plain import Fit
from bvcore.rules import steps_of
from bvcore.shortcuts.settings import COUNT
from bvcore.tables import as_numbers

TREES = (DecisionTreeRegressor, DecisionTreeClassifier, ExtraTreeRegressor, ExtraTreeClassifier)
# The parameters that a forest only hands on to its trees. They change neither their seeds nor their rows.
GROWTH = {
    "ccp_alpha",
    "max_depth",
    "max_features",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "min_samples_leaf",
    "min_samples_split",
    "min_weight_fraction_leaf",
}
# On more rows than this, a forest's set-up costs too little to be worth keeping each tree's draws.
FEW_ROWS = 10_000


class Trees(Fit):
    """A tree cut at a depth has the distribution of one grown to that depth.

    Under a fixed seed it may not be the same tree: equally good features are chosen between at random, and
    the deeper nodes use up random numbers. So a seeded tree that has such a choice is grown again.
    """

    def _fit(self) -> None:
        self.alone = type(self.model) in TREES
        X, X_test = _as_singles(self.X), _as_singles(self.X_test)
        # Only on plain data may a tree skip its checks: they also find NaN, and counts below zero.
        self.plain = False
        if X is not None and X_test is not None and X.shape[1] == X_test.shape[1]:
            self.X, self.X_test, self.plain = X, X_test, self.model.criterion != "poisson"
        self.options = {"check_input": False} if self.plain and self.alone else {}
        self.model.fit(self.X, self.y, **self.options)
        self.trees = [self.model] if self.alone else self.model.estimators_

    def rows(self) -> Array:
        return self._read(self.model, **self.options)

    def at(self, value: Any) -> Array | None:
        name = self.rule.last_param
        nested = name == "max_depth" and self._nests
        if nested and COUNT(value) and self._may_cut:
            return self._cuts[value]
        # A limit on depth that a tree never reached changed nothing.
        stale = [not (nested and COUNT(value) and tree.get_depth() < value) for tree in self.trees]
        if any(stale):
            if name not in GROWTH or not self._may_regrow:
                return None
            self._regrow(np.flatnonzero(stale).tolist(), name, value)
        return self.rows()

    @cached_property
    def _nests(self) -> bool:
        model = self.model
        if not all(depth is None or COUNT(depth) for depth in self.rule.values):
            return False
        # Each of these lets what happens deep in a tree change its top.
        return model.ccp_alpha == 0 and model.max_leaf_nodes is None and model.monotonic_cst is None

    @cached_property
    def _may_cut(self) -> bool:
        seeded = steps_of(self.rule.estimator)[-1].random_state is not None
        no_choice = self.model.n_features_in_ == 1 and self.trees[0].splitter == "best"
        return not self.members and (no_choice or not seeded)

    @cached_property
    def _cuts(self) -> dict[int, Array]:
        depths = sorted(set(self.rule.values) - {None}, reverse=True)
        X_test = self.X_test.tocsr() if sparse.issparse(self.X_test) else self.X_test
        leaves = self.model.apply(X_test, **self.options).reshape(-1, len(self.trees)).T
        pairs = zip(self.trees, leaves, strict=True)
        totals = sum(np.array(list(_values_at(tree.tree_, nodes, depths))) for tree, nodes in pairs)
        means = zip(depths, np.divide(totals, len(self.trees)), strict=True)
        return {depth: read_values(values, self.model, self.readout) for depth, values in means}

    @cached_property
    def _may_regrow(self) -> bool:
        if self.alone:
            return self.plain and isinstance(self.model.random_state, Integral)
        # A forest weighs classes in its own way, and may have threads that a loop here would lack.
        ordinary = self.model.class_weight is None and self.model.n_jobs in (None, 1)
        return self.plain and ordinary and len(self.y) <= FEW_ROWS

    @cached_property
    def _recipe(self) -> tuple[Array, list[int], list[Array | None], np.random.RandomState]:
        """The trees' outcomes, each one's seed and how often it drew each row, and a generator to reseed."""
        y = self.y
        counts: list[Array | None] = [None]
        if not self.alone:
            y = np.searchsorted(self.model.classes_, y) if hasattr(self.model, "classes_") else y
            counts = [np.bincount(rows, minlength=len(y)) for rows in self.model.estimators_samples_]
        return y, [tree.random_state for tree in self.trees], counts, np.random.RandomState(0)

    def _regrow(self, positions: list[int], name: str, value: Any) -> None:
        y, seeds, counts, generator = self._recipe
        valid = get_config()["skip_parameter_validation"]
        for position in positions:
            tree = self.trees[position]
            generator.seed(seeds[position])  # much quicker than making a new one
            tree.random_state = generator
            setattr(tree, name, value)
            with config_context(skip_parameter_validation=valid):
                tree.fit(self.X, y, sample_weight=counts[position], check_input=False)
            valid = True


def _as_singles(table: Any) -> Array | None:
    """The table in the single precision that trees work in, if it is all finite numbers."""
    array = as_numbers(table)
    if array is None or array.ndim != 2 or not array.size:
        return None
    with np.errstate(over="ignore"):
        array = array.astype(np.float32)
    return array if np.isfinite(array).all() else None


def _values_at(structure: Any, nodes: Array, depths: list[int]) -> Iterator[Array]:
    """Climb from the leaves `nodes`, and yield the (M, C) values at each of the falling `depths`."""
    inner = np.flatnonzero(structure.children_left >= 0)
    parent = np.zeros(structure.node_count, dtype=int)
    parent[structure.children_left[inner]] = parent[structure.children_right[inner]] = inner
    level = structure.compute_node_depths() - 1
    for depth in depths:
        while (deeper := level[nodes] > depth).any():
            nodes = np.where(deeper, parent[nodes], nodes)
        yield structure.value[nodes, 0]
