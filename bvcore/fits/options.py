"""The options of scikit-learn's estimators under which one fit is known to serve a whole sweep."""

from typing import Any

from bvcore.shortcuts.settings import Sweep, understood

_OF_ALL = "random_state n_jobs verbose class_weight"
_OF_TREES = """
    criterion splitter max_depth min_samples_split min_samples_leaf min_weight_fraction_leaf max_features
    max_leaf_nodes min_impurity_decrease ccp_alpha monotonic_cst
"""
_OF_ENSEMBLES = "estimator n_estimators bootstrap bootstrap_features max_samples oob_score warm_start"
_OF_BOOSTING = """
    loss learning_rate subsample init alpha quantile max_iter max_bins l2_regularization interaction_cst
    early_stopping scoring validation_fraction n_iter_no_change tol
"""
_OF_NEIGHBOURS = "n_neighbors weights algorithm leaf_size metric metric_params p"
_KNOWN = " ".join([_OF_ALL, _OF_TREES, _OF_ENSEMBLES, _OF_BOOSTING, _OF_NEIGHBOURS]).split()


def are_known(estimator: Any, sweep: Sweep, also: tuple[str, ...] = ()) -> bool:
    """Any other option must be at its default, so one that scikit-learn adds later is safe."""
    return understood(estimator, dict.fromkeys([*_KNOWN, *also], lambda _: True), sweep)
