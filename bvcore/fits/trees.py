"""Trees and forests at lesser depths, cut from deeper ones."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from bvcore._types import Array
from bvcore.ensembles import read_values
from bvcore.fits.known import TREES
from bvcore.fits.plain import Fit
from bvcore.options import COUNT
from bvcore.rules import steps_of
from bvcore.tables import as_numbers


class Trees(Fit):
    """A tree cut at a depth has the distribution of one grown to that depth.

    Under a fixed seed it may not be the same tree: equally good features are chosen between at random, and
    the deeper nodes use up random numbers. So a seeded tree that has such a choice is fitted at each depth.
    """

    def _fit(self) -> None:
        alone = type(self.model) in TREES
        self.options: dict[str, bool] = {}
        X, X_test = _as_singles(self.X), _as_singles(self.X_test)
        if X is not None and X_test is not None and X.shape[1] == X_test.shape[1]:
            self.X, self.X_test = X, X_test
            # A tree's checks cost as much as a small fit. Under Poisson loss they also find negative y.
            if alone and self.model.criterion != "poisson":
                self.options = {"check_input": False}
        self.model.fit(self.X, self.y, **self.options)
        self.trees = [self.model] if alone else self.model.estimators_

    def rows(self) -> Array:
        return self._read(self.model, **self.options)

    def at(self, value: Any) -> Array | None:
        if not (self.rule.last_param == "max_depth" and COUNT(value) and self._nests):
            return None
        if self._may_cut:
            return self._cuts[value]
        # A limit on depth that no tree reached changed nothing.
        return self.rows() if all(tree.get_depth() < value for tree in self.trees) else None

    @cached_property
    def _nests(self) -> bool:
        """Whether a shallower tree is the top of a deeper one."""
        model = self.model
        if not all(depth is None or COUNT(depth) for depth in self.rule.values):
            return False
        # With pruning, a limit on leaves or monotonic constraints, the top depends on what lies below it.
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
