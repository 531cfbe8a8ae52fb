"""Smaller models read from one large fit: the first members or rounds of an ensemble, the top of a tree."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble, tree

from bvcore._types import Array
from bvcore.ensembles import BAGS, FORESTS
from bvcore.readout import Readout
from bvcore.rules import Rule, steps_of
from bvcore.shortcuts.settings import COUNT

Read = Callable[[Any, Any], Array]  # of a fitted model and the test points

TREES = (
    tree.DecisionTreeRegressor,
    tree.DecisionTreeClassifier,
    tree.ExtraTreeRegressor,
    tree.ExtraTreeClassifier,
)


@dataclass
class Nesting:
    """A sweep in which the model at each value is a part of the model at any larger one."""

    sizes: Sequence[float]

    def size(self, index: int) -> float:
        return self.sizes[index]

    def read(
        self, model: Any, X_test: Any, wanted: list[int], readout: Readout, read: Read
    ) -> dict[int, Array]:
        """Predictions from `model`, fitted at the largest `wanted` value, for it and any others it holds."""
        raise NotImplementedError


class FirstMembers(Nesting):
    """These ensembles draw their members' seeds in order, so a smaller one has the same first members."""

    def read(
        self, model: Any, X_test: Any, wanted: list[int], readout: Readout, read: Read
    ) -> dict[int, Array]:
        found = {}
        for index in wanted:
            part = copy(model)
            part.n_estimators = self.sizes[index]
            for name in {"estimators_", "estimators_features_", "estimator_weights_"} & vars(model).keys():
                setattr(part, name, getattr(model, name)[: part.n_estimators])
            found[index] = read(part, X_test)
        return found


class FirstRounds(Nesting):
    """Gradient boosting. A fit that stops early would stop at the same round under any higher limit."""

    def read(
        self, model: Any, X_test: Any, wanted: list[int], readout: Readout, read: Read
    ) -> dict[int, Array]:
        if not hasattr(model, readout.method):
            return dict.fromkeys(wanted, read(model, X_test))  # raises the usual error
        stages = {}
        for rounds, last in enumerate(getattr(model, f"staged_{readout.method}")(X_test), start=1):
            if rounds in self.sizes:
                stages[rounds] = last.copy()
        classes = getattr(model, "classes_", None)
        return {index: readout.encode(stages.get(int(self.sizes[index]), last), classes) for index in wanted}


@dataclass
class TopLevels(Nesting):
    """A tree cut at a depth has the distribution of one grown to that depth.

    Under a fixed seed it may not be the same tree: equally good features are chosen between at random, and
    the deeper nodes use up random numbers. So a seeded tree is cut only if it has no such choice.
    """

    seeded: bool

    def read(
        self, model: Any, X_test: Any, wanted: list[int], readout: Readout, read: Read
    ) -> dict[int, Array]:
        trees = getattr(model, "estimators_", [model])
        largest = max(self.sizes[index] for index in wanted)
        depth = max(each.get_depth() for each in trees)
        # A limit that no tree reached changed nothing.
        whole = [index for index in wanted if self.sizes[index] > depth or self.sizes[index] == largest]
        found = dict.fromkeys(whole, read(model, X_test))
        no_choice = model.n_features_in_ == 1 and trees[0].splitter == "best"
        cut = sorted(set(wanted) - set(whole), key=self.size, reverse=True)
        if not cut or (self.seeded and not no_choice):
            return found
        leaves = model.apply(X_test.tocsr() if sparse.issparse(X_test) else X_test).reshape(-1, len(trees))
        depths = [int(self.sizes[index]) for index in cut]
        totals = sum(np.array(list(_values_at(t.tree_, leaves[:, i], depths))) for i, t in enumerate(trees))
        classes = getattr(model, "classes_", None)
        for index, values in zip(cut, np.divide(totals, len(trees)), strict=True):
            if readout.loss != "log":
                values = values[:, 0] if classes is None else classes[values.argmax(axis=1)]
            found[index] = readout.encode(values, classes)
        return found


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


_NESTED: list[tuple[tuple[type, ...], str, type[Nesting]]] = [
    (
        (*FORESTS, *BAGS, ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier),
        "n_estimators",
        FirstMembers,
    ),
    ((ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier), "n_estimators", FirstRounds),
    (
        (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
        "max_iter",
        FirstRounds,
    ),
]


def find_nesting(rule: Rule, with_members: bool) -> Nesting | None:
    """How to read this sweep's models from one fit, if they are nested."""
    *steps, last = steps_of(rule.estimator)
    if rule.swept_step not in (None, len(steps)):
        return None
    for kinds, name, nesting in _NESTED:
        if type(last) in kinds and rule.swept_param == name and all(map(COUNT, rule.values)):
            return nesting(rule.values)
    if type(last) not in TREES + FORESTS or rule.swept_param != "max_depth" or with_members:
        return None
    # Each of these lets what happens deep in a tree change its top.
    if last.ccp_alpha != 0 or last.max_leaf_nodes is not None or last.monotonic_cst is not None:
        return None
    if not all(depth is None or COUNT(depth) for depth in rule.values):
        return None
    return TopLevels([depth or inf for depth in rule.values], seeded=last.random_state is not None)
