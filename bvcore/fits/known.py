"""The estimators whose fits may be shared, and the options under which that is known to be right."""

from sklearn import ensemble, neighbors, tree

from bvcore.ensembles import BAGS, FORESTS
from bvcore.options import Known, anything, one_of

TREES = (
    tree.DecisionTreeRegressor,
    tree.DecisionTreeClassifier,
    tree.ExtraTreeRegressor,
    tree.ExtraTreeClassifier,
)
ADABOOSTS = (ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier)
BOOSTERS = (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier)
BINNED_BOOSTERS = (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)
NEIGHBOURS = (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier)

_TREE = anything(
    "ccp_alpha class_weight max_depth max_features max_leaf_nodes min_impurity_decrease min_samples_leaf "
    "min_samples_split min_weight_fraction_leaf monotonic_cst random_state"
) | {
    "criterion": one_of(
        "squared_error", "friedman_mse", "absolute_error", "poisson", "gini", "entropy", "log_loss"
    ),
    "splitter": one_of("best", "random"),
}
_AVERAGE = anything("bootstrap max_samples n_estimators n_jobs oob_score random_state verbose warm_start")
_BOOSTING = anything("learning_rate loss n_iter_no_change tol validation_fraction verbose warm_start")
_FAMILIES = {
    TREES: _TREE,
    FORESTS: _TREE | _AVERAGE,
    BAGS: _AVERAGE | anything("bootstrap_features estimator max_features"),
    ADABOOSTS: anything("estimator learning_rate loss n_estimators random_state"),
    BOOSTERS: _TREE | _BOOSTING | anything("alpha init n_estimators subsample"),
    BINNED_BOOSTERS: _BOOSTING
    | anything(
        "categorical_features class_weight early_stopping interaction_cst l2_regularization max_bins "
        "max_depth max_features max_iter max_leaf_nodes min_samples_leaf monotonic_cst quantile "
        "random_state scoring"
    ),
    NEIGHBOURS: anything("algorithm leaf_size metric metric_params n_jobs n_neighbors p")
    | {"weights": one_of("uniform", "distance")},
}
KNOWN: Known = {kind: tests for kinds, tests in _FAMILIES.items() for kind in kinds}
