"""The members of scikit-learn's averaging and voting ensembles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble

from bvcore._types import Array
from bvcore.readout import Readout
from bvcore.validation import check_count

FORESTS = (
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
)
BAGS = (ensemble.BaggingRegressor, ensemble.BaggingClassifier)
COMMITTEES = (ensemble.VotingRegressor, ensemble.VotingClassifier)


def member_weights(estimator: Any) -> Array:
    """The share that each member of an unfitted ensemble will have."""
    if isinstance(estimator, FORESTS + BAGS):
        weights = np.ones(check_count(estimator.n_estimators, "n_estimators"))
    elif isinstance(estimator, COMMITTEES):
        given = [1] * len(estimator.estimators) if estimator.weights is None else estimator.weights
        pairs = zip(estimator.estimators, given, strict=False)  # the fit refuses lists of unequal length
        weights = np.array([weight for (_, member), weight in pairs if member != "drop"], dtype=float)
    else:
        raise ValueError(
            "diversity=True needs a random forest, extra trees, bagging or voting, alone or as the last "
            f"step of a pipeline; got {type(estimator).__name__}."
        )
    return weights / weights.sum()


def read_members(model: Any, X_test: Any, readout: Readout) -> Iterator[Array]:
    """The row of predictions of each member of a fitted ensemble."""
    if isinstance(model, FORESTS):
        yield from _read_trees(model, X_test, readout)
        return
    if isinstance(model, BAGS):  # it fits its members to arrays, with no column names
        X_test = X_test.tocsr() if sparse.issparse(X_test) else np.asarray(X_test)
    for index, member in enumerate(model.estimators_):
        shown = X_test[:, model.estimators_features_[index]] if isinstance(model, BAGS) else X_test
        predicted = getattr(member, readout.method)(shown)
        # A classifier's members know each label only by its position in the ensemble's `classes_`.
        if not hasattr(model, "classes_"):
            yield readout.encode(predicted)
        elif readout.of_probabilities:
            yield readout.encode(predicted, model.classes_[member.classes_.astype(int)])
        else:
            yield readout.encode(model.classes_[predicted.astype(int)])


def _read_trees(forest: Any, X_test: Any, readout: Readout) -> Iterator[Array]:
    """The forest finds the leaves, since only it knows how it prepares a table for its trees."""
    for tree, leaves in zip(forest.estimators_, forest.apply(X_test).T, strict=True):
        yield read_values(tree.tree_.value[leaves, 0], forest, readout)


def read_values(values: Array, model: Any, readout: Readout) -> Array:
    """The row of predictions for the (M, C) values that nodes of a tree hold."""
    classes = getattr(model, "classes_", None)
    if not readout.of_probabilities:
        values = values[:, 0] if classes is None else classes[values.argmax(axis=1)]
    return readout.encode(values, classes)
