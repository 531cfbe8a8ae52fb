"""Under any options, bvcore gives what a plain loop gives.

The options come from scikit-learn's own lists of what each estimator accepts, so new ones are tried too.
"""

from numbers import Integral

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from plain_loop import compare
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils._param_validation import Interval, Options, make_constraint

from bvcore import Resample, options
from bvcore.fits import Fit, choose_fit, known
from bvcore.readout import Readout
from bvcore.rules import Rule, steps_of
from bvcore.shortcuts import find_shortcut, kernels, steps

pytestmark = pytest.mark.filterwarnings("ignore")

TABLES = [known.KNOWN, kernels._KNOWN, steps._KNOWN]
KINDS = list(dict.fromkeys(kind for table in TABLES for kind in table))
SWEEPS = {
    "max_depth": [1, None, 3, 30],
    "n_estimators": [1, 3],
    "max_iter": [1, 3],
    "n_neighbors": [1, 6, 3],
    "alpha": [0.05, 0.5],
    "degree": [1, 2],
}
# Each option is offered those of these that it accepts. The lists pick out columns in the usual ways.
OFFERED = [None, True, False, [0], ["code"], [True, False, False], [1, 0, -1], {"x": 1}, {0: 1, 1: 4, 2: 2}]
NUMBERS = [0, 1, 2, 5, 0.0, 0.01, 0.3, 0.8, 2.5]


def values_of(kind, name):
    """Some values that scikit-learn accepts for one option."""
    found = []
    for constraint in map(make_constraint, kind._parameter_constraints[name]):
        if isinstance(constraint, Options):
            found += sorted(constraint.options, key=str)
        elif isinstance(constraint, Interval):
            whole = constraint.type is Integral
            found += [x for x in NUMBERS if isinstance(x, int) == whole and constraint.is_satisfied_by(x)]
        else:
            found += [x for x in OFFERED if constraint.is_satisfied_by(x)]
    return found


def choices(kind):
    """Seeds stay fixed so that the loop makes the same fits, and workers would only slow the test."""
    names = sorted(kind._parameter_constraints.keys() & kind().get_params().keys())
    found = {
        name: values_of(kind, name) for name in names if name not in ("random_state", "n_jobs", "verbose")
    }
    return {name: values for name, values in found.items() if values}


def small(kind):
    """A seeded estimator that is quick to fit, and not too cautious to learn from a few rows."""
    wanted = {"random_state": 0, "n_estimators": 3}
    wanted |= {"max_iter": 3, "min_samples_leaf": 3} if kind in known.BINNED_BOOSTERS else {}
    return kind(**{name: value for name, value in wanted.items() if name in kind().get_params()})


def source(labels, form):
    """The codes matter as categories, and not in their order. Codes and counts make ties."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"code": rng.integers(1, 7, 60), "x": rng.normal(size=60), "count": rng.poisson(2, 60)})
    y = np.array([0, 19, 6, 17, 10, 2, 13])[X["code"]] + np.exp(X["x"])
    X = {"frame": X, "array": X.to_numpy(), "singles": X.to_numpy(np.float32)}[form]
    return Resample(X, np.digitize(y, [9, 16]) % labels if labels else y)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
@settings(max_examples=8)
@given(data=st.data())
def test_drawn_options_agree_with_a_plain_loop(kind, data):
    rule, offered = small(kind), choices(kind)
    for name in data.draw(st.lists(st.sampled_from(list(offered)), min_size=1, max_size=3, unique=True)):
        rule.set_params(**{name: data.draw(st.sampled_from(offered[name]), label=name)})
    sweeps = [(name, values) for name, values in SWEEPS.items() if name in offered]
    name, values = data.draw(st.sampled_from([*sweeps, *sweeps, ("n_samples", [45, 30])]))
    if hasattr(rule, "transform") and not hasattr(rule, "predict"):
        rule, name = (
            Pipeline([("step", rule), ("last", Ridge())]),
            f"step__{name}" if name in offered else name,
        )
    labels = data.draw(st.sampled_from([2, 3])) if is_classifier(rule) else 0
    rows = source(labels, data.draw(st.sampled_from(["frame", "array", "singles"])))
    loss = data.draw(st.sampled_from(["log", "brier", "zero_one"])) if labels else None
    try:
        clone(rule).fit(rows.X, rows.y).predict(rows.X_test)
    except Exception:
        assume(False)  # scikit-learn itself refuses these options together
    compare(rule, rows, name, values, universes=3, loss=loss)


def saves_work(estimator):
    """Whether any sweep of it would get a shortcut or a shared fit."""
    rule = estimator if hasattr(estimator, "predict") else make_pipeline(estimator, Ridge())
    readout = Readout("zero_one", 1, np.arange(2)) if is_classifier(rule) else Readout("squared", 1)
    sweeps = [Rule(rule), *(Rule(rule, name, [1, 2]) for name in SWEEPS if name in rule.get_params())]
    return any(choose_fit(each) is not Fit or find_shortcut(each, readout) for each in sweeps)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_no_work_is_saved_for_what_is_not_known(monkeypatch, kind):
    assert saves_work(kind())
    assert not saves_work(type("Subclass", (kind,), {})())
    listed = {name for table in TABLES for name in table.get(kind, {})}
    for name, values in choices(kind).items():
        for value in values if name not in listed else []:
            assert repr(value) == repr(getattr(kind(), name)) or not saves_work(kind(**{name: value})), name

    later = kind()  # as if a later scikit-learn had one more option
    later.added, defaults = [0], options._defaults
    monkeypatch.setattr(options, "_defaults", lambda k: defaults(k) | ({"added": None} if k is kind else {}))
    assert not saves_work(later)


def test_a_fitted_estimator_is_still_understood():
    rows = source(0, "array")
    assert all(saves_work(kind().fit(rows.X, rows.y)) for kind in (Ridge, DecisionTreeRegressor))


@pytest.mark.skipif(not hasattr(StandardScaler, "set_callbacks"), reason="needs callbacks")
def test_a_setting_that_is_no_parameter_is_not_known():
    from sklearn.callback import ProgressBar

    pipeline = make_pipeline(StandardScaler(), Ridge())
    assert not saves_work(StandardScaler().set_callbacks(ProgressBar()))
    assert steps_of(pipeline.set_callbacks(ProgressBar())) == [pipeline]


def test_a_pipeline_with_an_unknown_option_is_fitted_whole():
    pipeline = Pipeline([("scale", StandardScaler()), ("ridge", Ridge())], transform_input=["other"])
    assert steps_of(pipeline) == [pipeline] and not saves_work(pipeline)
