"""The library's entry points."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from sklearn.base import is_classifier, is_regressor

from bvcore._types import Array, Loss
from bvcore.comparison import Comparison
from bvcore.engine import predict_universes
from bvcore.ensembles import member_weights
from bvcore.exact import exact_moments
from bvcore.fitting import Fitter
from bvcore.full_fit import full_fit_losses
from bvcore.readout import Readout
from bvcore.results import Curve, Decomposition
from bvcore.rules import Rule, describe, steps_of
from bvcore.sources import Resample, Source
from bvcore.splits import MemberSplit, SeedSplit, Split
from bvcore.tallies import start_tally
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
    diversity: bool = False,
    seeds: int | None = None,
    full_fit: bool = True,
    return_predictions: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Decomposition:
    """Split a learning rule's expected loss into noise, bias and variance.

    Parameters
    ----------
    estimator : estimator or callable
        Anything with ``fit`` and ``predict``, which is copied and never changed, or a function
        ``f(X, y, X_test)`` that returns predictions. A function with an ``rng`` parameter is given a
        generator in each universe.
    source : Population, ClassPopulation, CountPopulation or Resample
        Where the training sets and test points come from. See also `bvcore.populations`.
    universes : int, optional
        How many training sets to draw, at least 3. The default is 200, or all of a `Resample`'s `samples`.
    loss : {"squared", "zero_one", "log", "brier", "poisson"}, optional
        By default, 0-1 loss for a classifier, Poisson loss on a `CountPopulation`, and otherwise squared
        loss. Log and Brier loss score ``predict_proba``; a function must then return probabilities.
    exact : bool, default=False
        Compute the terms without sampling. X must be fixed and the rule linear in y; both are checked.
    corrected : bool, default=True
        For squared and Brier loss, move ``variance / (universes - 1)`` from bias² to variance, which makes
        both unbiased. A bias² near zero may then be negative.
    diversity : bool, default=False
        For a forest, bagging or voting, add the terms of its average member, and the diversity by which
        the ensemble's loss is less than theirs.
    seeds : int, optional
        Fit this many times in each universe, at least 2, and split the variance into ``data_variance``
        and ``seed_variance``. The estimator's ``random_state`` must be None. Not for 0-1 loss.
    full_fit : bool, default=True
        On a `Resample`, also fit the rule once to all the training rows, and give its loss as ``full_fit``.
    return_predictions : bool, default=False
        Keep every prediction. Otherwise memory does not grow with `universes`.
    random_state : int, Generator or RandomState, optional
        Seeds the draws, and any ``random_state`` of the estimator that is None. An integer gives the
        same training sets to every estimator.
    n_jobs : int, optional
        Number of joblib workers. The result is the same for any number,
        but for rounding in threaded BLAS.
    progress : bool, default=True
        In a terminal or a notebook, show a progress bar once a run has taken two seconds.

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
    options = _Options(
        universes,
        loss,
        exact,
        corrected,
        diversity,
        seeds,
        full_fit,
        return_predictions,
        n_jobs,
        progress,
    )
    moments, details = _measure(Rule(estimator), source, options, _generators(random_state))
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
    diversity: bool = False,
    seeds: int | None = None,
    full_fit: bool = True,
    return_predictions: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Curve:
    """Decompose the loss at each value of a parameter, on the same training sets.

    Parameters
    ----------
    estimator, source
        As for `bias_variance`.
    param_name : str
        A parameter of the estimator, such as ``"ridge__alpha"``, or a keyword of the function. Unless
        the rule has a parameter of that name, ``"n_features"`` shows it only the first so many columns,
        and ``"n_samples"`` only the first so many rows of each training set.
    param_range : iterable
        The values to try.
    universes, loss, exact, corrected, diversity, seeds, full_fit, return_predictions
        As for `bias_variance`.
    random_state, n_jobs, progress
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
    options = _Options(
        universes,
        loss,
        exact,
        corrected,
        diversity,
        seeds,
        full_fit,
        return_predictions,
        n_jobs,
        progress,
    )
    moments, details = _measure(
        Rule(estimator, param_name, values), source, options, _generators(random_state)
    )
    return Curve(moments, param_name, values, **details)


def compare(
    rules: Mapping[str, Any],
    source: Source,
    *,
    universes: int | None = None,
    loss: Loss | None = None,
    exact: bool = False,
    corrected: bool = True,
    full_fit: bool = True,
    return_predictions: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Decompose the loss of several rules on the same training sets, and measure their differences.

    Parameters
    ----------
    rules : dict
        A name for each of two or more estimators or functions.
    source, universes, loss, exact, corrected, full_fit, return_predictions, random_state, n_jobs, progress
        As for `bias_variance`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from bvcore import compare, populations
    >>> compare({"ridge": Ridge(), "kNN": KNeighborsRegressor()}, populations.linear(), random_state=0).best
    'ridge'
    """
    if not isinstance(rules, Mapping):
        raise TypeError(
            'rules must be a dictionary that names each rule, such as {"ridge": Ridge(), "tree": '
            f"DecisionTreeRegressor()}}; got {type(rules).__name__}."
        )
    if len(rules) < 2:
        raise ValueError(f"compare needs at least two rules, got {len(rules)}. For one, use bias_variance.")
    options = _Options(
        universes=universes,
        loss=loss,
        exact=exact,
        corrected=corrected,
        diversity=False,
        seeds=None,
        full_fit=full_fit,
        return_predictions=return_predictions,
        n_jobs=n_jobs,
        progress=progress,
    )
    _check_source(source)
    checked = {}
    for name, estimator in rules.items():
        with _naming(name):
            checked[name] = Rule(estimator)
    options = replace(options, loss=_common_loss(checked, source, loss))
    generators, results = _generators(random_state), {}
    truths = []
    for name, rule in checked.items():
        with _naming(name):
            moments, details = _measure(rule, source, options, deepcopy(generators))
        results[name] = Decomposition(moments, index=0, **details)
        truths.append(moments.truth)
        if not np.allclose(truths[0], truths[-1]):
            raise ValueError(
                "The population gave each rule different test points, so their losses cannot be paired. "
                "Its X(n, rng) must draw from the rng that it is given, and from nothing else."
            )
    return Comparison(results)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"The rule at fault is {name!r}.")
        raise


def _common_loss(rules: dict[str, Rule], source: Source, loss: Loss | None) -> Loss:
    """A function does not say what it predicts, so it takes the loss of the estimators beside it."""
    tagged = {name: rule.first for name, rule in rules.items() if hasattr(rule.first, "__sklearn_tags__")}
    classifiers = [name for name, estimator in tagged.items() if is_classifier(estimator)]
    regressors = [name for name, estimator in tagged.items() if is_regressor(estimator)]
    if classifiers and regressors:
        raise ValueError(
            f"{classifiers[0]!r} is a classifier and {regressors[0]!r} is a regressor, so no one loss "
            "scores both. Compare classifiers with classifiers, and regressors with regressors."
        )
    leader = [*classifiers, *regressors, *rules][0]
    return source._choose_loss(rules[leader].first, loss)


@dataclass(frozen=True)
class _Options:
    universes: int | None
    loss: Loss | None
    exact: bool
    corrected: bool
    diversity: bool
    seeds: int | None
    full_fit: bool
    return_predictions: bool
    n_jobs: int | None
    progress: bool

    def __post_init__(self) -> None:
        if self.loss not in (None, *get_args(Loss)):
            raise ValueError(f"loss must be one of {get_args(Loss)}, got {self.loss!r}.")
        sampled = self.universes is not None or self.seeds is not None
        if self.exact and (sampled or self.diversity or self.return_predictions):
            raise ValueError(
                "exact=True draws no universes, so leave out universes, diversity, seeds and "
                "return_predictions."
            )
        if self.diversity and self.seeds is not None:
            raise ValueError("Ask for diversity and for seeds in separate calls.")
        check_jobs(self.n_jobs)


def _check_source(source: Any) -> None:
    if not isinstance(source, Source):
        raise TypeError(
            "source must be a Population, a ClassPopulation, a CountPopulation or, for real data, "
            f"Resample(X, y); got {type(source).__name__}."
        )


def _measure(
    rule: Rule, source: Source, options: _Options, generators: list[np.random.Generator]
) -> tuple[Any, dict[str, Any]]:
    _check_source(source)
    loss = source._choose_loss(rule.first, options.loss)
    if options.exact and loss != "squared":
        raise ValueError(f"exact=True is for squared loss, not {loss} loss.")
    if rule.sweeps_samples:
        source = source._with_at_least(max(rule.values))
    data_rng, rule_rng = generators
    experiment = source._experiment(loss, data_rng)
    rule.check_features(experiment.X_test)
    readout = Readout(loss, experiment.X_test.shape[0], experiment.classes)
    fitter = Fitter(rule, readout, _choose_split(rule, loss, options))
    details = {
        "name": describe(rule.estimator),
        "loss": loss,
        "X_test": experiment.X_test,
        "classes": experiment.classes,
        "sampled_points": isinstance(source, Resample) or isinstance(source.X_test, int),
    }
    if isinstance(source, Resample) and source.test_rows is not None:
        details["held_out"] = np.isin(np.arange(len(source.y) + len(source.y_test)), source.test_rows)
    if options.exact:
        moments = exact_moments(fitter, experiment, rule_rng, options.n_jobs, options.progress)
        return moments, details | {"universes": None, "predictions": None}

    universes, kept = _count_universes(options.universes, source), []
    tally = start_tally(experiment, universes, fitter.split, readout, options.corrected)
    for rows in predict_universes(fitter, experiment, universes, rule_rng, options.n_jobs, options.progress):
        if options.seeds and not tally.added:
            _check_seeds_matter(rule, fitter.split.kept(rows))
        tally.add(rows)
        if options.return_predictions:
            kept.append(readout.decode(fitter.split.kept(rows)))
    if options.full_fit and isinstance(source, Resample):
        details["full_fit"] = full_fit_losses(rule, source, experiment, readout, rule_rng.spawn(1)[0])
    return tally, details | {"universes": universes, "predictions": np.concatenate(kept) if kept else None}


def _choose_split(rule: Rule, loss: Loss, options: _Options) -> Split:
    indices = range(len(rule.values))
    if options.diversity:
        estimators = [rule.estimator if rule.is_function else rule.template(i).estimator for i in indices]
        return MemberSplit([member_weights(steps_of(estimator)[-1]) for estimator in estimators])
    if options.seeds is None:
        return Split([np.empty(0)] * len(indices))
    seeds = check_count(options.seeds, "seeds", least=2)
    if loss == "zero_one":
        raise ValueError('The variance of 0-1 loss has no parts that add up. With seeds, pass loss="log".')
    return SeedSplit([np.full(seeds, 1 / seeds)] * len(indices), bool(options.corrected))


def _check_seeds_matter(rule: Rule, fits: Array) -> None:
    """One fixed seed can override the rest, as an ensemble's does. Only the (B, K, S, W) fits show that."""
    seeded = not rule.is_function and all(rule.template(i).has_seed for i in range(len(rule.values)))
    if seeded and np.allclose(fits, fits[:, :, :1], rtol=1e-12, atol=0):
        raise ValueError(
            f"{describe(rule.estimator)} has a fixed random_state, so every seed gives the same fit. "
            "Set it to None, and pass random_state to this call instead."
        )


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
