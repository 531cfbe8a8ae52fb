"""One fit of an estimator, and the other values of a sweep that follow from it with less work."""

from bvcore.ensembles import BAGS, FORESTS
from bvcore.fits.known import ADABOOSTS, BINNED_BOOSTERS, BOOSTERS, KNOWN, NEIGHBOURS, TREES
from bvcore.fits.plain import Fit
from bvcore.fits.searches import OneSearch
from bvcore.fits.stages import FirstMembers, FirstRounds
from bvcore.fits.trees import Trees
from bvcore.options import COUNT, understood
from bvcore.rules import Rule, steps_of

# Sweeps in which the model at each value holds those at all smaller ones.
_NESTED: list[tuple[tuple[type, ...], str, type[Fit]]] = [
    (FORESTS + BAGS + ADABOOSTS, "n_estimators", FirstMembers),
    (BOOSTERS, "n_estimators", FirstRounds),
    (BINNED_BOOSTERS, "max_iter", FirstRounds),
    (NEIGHBOURS, "n_neighbors", OneSearch),
]


def choose_fit(rule: Rule) -> type[Fit]:
    """The kind of fit that shares the most work for this rule."""
    if rule.sweeps_own and not rule.swept_param:  # whole steps are swapped
        return Fit
    model = steps_of(rule.estimator)[-1]
    if not understood(model, KNOWN, {rule.last_param: rule.values} if rule.last_param else {}):
        return Fit
    several_sizes = len(rule.values) > 1 and all(map(COUNT, rule.values))
    for kinds, name, fit in _NESTED:
        if type(model) in kinds and rule.last_param == name and several_sizes:
            return fit
    return Trees if type(model) in TREES + FORESTS else Fit
