"""One fit of an estimator, and the other values of a sweep that follow from it with less work."""

from sklearn import ensemble
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from bvcore.ensembles import BAGS, FORESTS
from bvcore.fits.options import are_known
from bvcore.fits.plain import Fit
from bvcore.fits.searches import OneSearch
from bvcore.fits.stages import FirstMembers, FirstRounds
from bvcore.fits.trees import TREES, Trees
from bvcore.rules import Rule, steps_of
from bvcore.shortcuts.settings import COUNT

# Sweeps in which the model at each value holds those at all smaller ones.
_NESTED: list[tuple[tuple[type, ...], str, type[Fit]]] = [
    (FORESTS + BAGS, "n_estimators", FirstMembers),
    ((ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier), "n_estimators", FirstMembers),
    ((ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier), "n_estimators", FirstRounds),
    (
        (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
        "max_iter",
        FirstRounds,
    ),
    ((KNeighborsRegressor, KNeighborsClassifier), "n_neighbors", OneSearch),
]


def choose_fit(rule: Rule) -> type[Fit]:
    """The kind of fit that shares the most work for this rule. A subclass may do anything, so shares none."""
    if rule.sweeps_own and not rule.swept_param:  # whole steps are swapped
        return Fit
    model = steps_of(rule.estimator)[-1]
    last, sweep = type(model), {rule.last_param: rule.values} if rule.last_param else {}
    several_sizes = len(rule.values) > 1 and all(map(COUNT, rule.values))
    for kinds, name, fit in _NESTED:
        if last in kinds and rule.last_param == name and several_sizes:
            # Boosting is read by its own staged predictions, which see to its categories.
            also = ("categorical_features",) if fit is FirstRounds else ()
            return fit if are_known(model, sweep, also) else Fit
    return Trees if last in TREES + FORESTS and are_known(model, sweep) else Fit
