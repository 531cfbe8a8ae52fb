"""The library's two entry points."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bvcore.engine import predict_universes
from bvcore.exact import exact_moments
from bvcore.results import Curve, Decomposition
from bvcore.rules import Rule, describe
from bvcore.sources import Loss, Resample, Source
from bvcore.tallies import SquaredTally, ZeroOneTally
from bvcore.validation import check_count, check_jobs

Seed = int | np.random.Generator | np.random.RandomState | None


def bias_variance(
    estimator: Any,
    source: Source,
    *,
    universes: int | None = None,
    loss: Loss | None = None,
    exact: bool = False,
    corrected: bool = True,
    return_predictions: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Decomposition:
    """Split a learning rule's expected loss into noise, bias and variance.

    Parameters
    ----------
    estimator : estimator or callable
        Anything with ``fit`` and ``predict``, which is copied and never changed, or a function
        ``f(X, y, X_test)`` that returns predictions. A function with an ``rng`` parameter is given a
        generator in each universe.
    source : Population, ClassPopulation or Resample
        Where the training sets and test points come from. See also `bvcore.populations`.
    universes : int, optional
        How many training sets to draw, at least 3. The default is 200, or all of a `Resample`'s `samples`.
    loss : {"squared", "zero_one"}, optional
        By default, 0-1 loss for a classifier and squared loss for a regressor.
    exact : bool, default=False
        Compute the terms without sampling. X must be fixed and the rule linear in y; both are checked.
    corrected : bool, default=True
        For squared loss, move ``variance / (universes - 1)`` from bias² to variance, which makes both
        unbiased. A bias² near zero may then be negative.
    return_predictions : bool, default=False
        Keep every prediction. Otherwise memory does not grow with `universes`.
    random_state : int, Generator or RandomState, optional
        Seeds the draws, and any ``random_state`` of the estimator that is None. An integer gives the
        same training sets to every estimator.
    n_jobs : int, optional
        Number of joblib workers. The result is the same for any number,
        but for rounding in threaded BLAS.

    Returns
    -------
    Decomposition

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from bvcore import bias_variance, populations
    >>> result = bias_variance(KNeighborsRegressor(10), populations.linear(), random_state=0)
    >>> round(result.variance, 2), round(result.se.variance, 2)
    (0.56, 0.01)
    """
    rule = Rule(estimator)
    moments, details = _measure(
        rule, source, universes, loss, exact, corrected, return_predictions, random_state, n_jobs
    )
    return Decomposition(moments, index=0, **details)


def bias_variance_curve(
    estimator: Any,
    source: Source,
    param_name: str,
    param_range: Iterable[Any],
    *,
    universes: int | None = None,
    loss: Loss | None = None,
    exact: bool = False,
    corrected: bool = True,
    return_predictions: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Curve:
    """Decompose the loss at each value of a parameter, on the same training sets.

    Parameters
    ----------
    estimator, source
        As for `bias_variance`.
    param_name : str
        A parameter of the estimator, such as ``"ridge__alpha"``, or a keyword of the function. Unless
        the rule has a parameter of that name, ``"n_features"`` shows it only the first so many columns.
    param_range : iterable
        The values to try.
    universes, loss, exact, corrected, return_predictions, random_state, n_jobs
        As for `bias_variance`.

    Returns
    -------
    Curve

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from bvcore import bias_variance_curve, populations
    >>> source = populations.linear(X_test=[[1, 1]])
    >>> knn = KNeighborsRegressor()
    >>> bias_variance_curve(knn, source, "n_neighbors", [1, 25, 200], random_state=0).best_param
    25
    """
    if not isinstance(param_name, str):
        raise TypeError(f"param_name must be the name of one parameter, got {param_name!r}.")
    if isinstance(param_range, np.ndarray):
        param_range = param_range.tolist()
    values = list(param_range) if isinstance(param_range, Iterable) else []
    if not values or isinstance(param_range, str):
        raise ValueError(f"param_range must list at least one value, got {param_range!r}.")
    rule = Rule(estimator, param_name, values)
    moments, details = _measure(
        rule, source, universes, loss, exact, corrected, return_predictions, random_state, n_jobs
    )
    return Curve(moments, param_name, values, **details)


def _measure(
    rule: Rule,
    source: Source,
    universes: int | None,
    loss: Loss | None,
    exact: bool,
    corrected: bool,
    return_predictions: bool,
    random_state: Seed,
    n_jobs: int | None,
) -> tuple[Any, dict[str, Any]]:
    if not isinstance(source, Source):
        raise TypeError(
            "source must be a Population, a ClassPopulation or, for real data, "
            f"Resample(X, y, X_test, y_test); got {type(source).__name__}."
        )
    if loss not in (None, "squared", "zero_one"):
        raise ValueError(f'loss must be "squared" or "zero_one", got {loss!r}.')
    if exact and (universes is not None or return_predictions):
        raise ValueError("exact=True draws no universes, so leave out universes and return_predictions.")
    loss = source._choose_loss(rule.first, loss)
    check_jobs(n_jobs)
    data_rng, rule_rng = _generators(random_state)
    experiment = source._experiment(loss, data_rng)
    rule.check_features(experiment.X_test)
    details = {"name": describe(rule.estimator), "loss": loss, "X_test": experiment.X_test}
    if exact:
        return exact_moments(rule, experiment, rule_rng, n_jobs), details | {
            "universes": None,
            "predictions": None,
        }

    universes, values, classes = _count_universes(universes, source), len(rule.values), experiment.classes
    tally = (
        SquaredTally(experiment, universes, values, corrected)
        if classes is None
        else ZeroOneTally(experiment, universes, values)
    )
    kept = []
    for predictions in predict_universes(rule, experiment, universes, rule_rng, n_jobs):
        tally.add(predictions)
        if return_predictions:
            kept.append(predictions if classes is None else classes[predictions.astype(int)])
    return tally, details | {"universes": universes, "predictions": np.concatenate(kept) if kept else None}


def _generators(random_state: Seed) -> list[np.random.Generator]:
    """One generator for the data and one for the rule. Each can spawn, which the caller's may not."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_count(random_state, "random_state", least=0)
    return [np.random.default_rng(s) for s in np.random.default_rng(random_state).integers(2**63, size=2)]


def _count_universes(universes: int | None, source: Source) -> int:
    listed = len(source.samples) if isinstance(source, Resample) and source.samples is not None else None
    universes = check_count((listed or 200) if universes is None else universes, "universes", least=3)
    if listed and universes > listed:
        raise ValueError(f"universes is {universes}, but samples lists only {listed} training sets.")
    return universes
