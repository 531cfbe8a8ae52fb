"""Batched paths must give what the estimator gives, and step aside where they cannot."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import clone
from sklearn.dummy import DummyRegressor
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bvcore import Population, Resample, bias_variance, bias_variance_curve, engine, populations
from bvcore.rules import Rule
from bvcore.shortcuts import linear, neighbours

pytestmark = pytest.mark.filterwarnings("ignore:.*([Ii]ll-conditioned|[Ss]ingular)")

FEATURES = {
    "plain": lambda X: X,
    "lopsided": lambda X: 50 + X * np.geomspace(0.01, 100, X.shape[1]),
    "far from zero": lambda X: 1e6 + X,
    "integers": lambda X: X.round().astype(int),
    "repeated column": lambda X: np.column_stack([X, X[:, 0]]),
    "nearly repeated column": lambda X: np.column_stack([X[:, 1:], X[:, -1] + 1e-7 * X[:, 0]]),
    "constant column": lambda X: np.column_stack([np.full(len(X), 0.1), X]),
    "rare indicator": lambda X: np.column_stack([X[:, 0] > 1.5, X[:, 1:]]),
    "single precision": lambda X: X.astype(np.float32),
}
SOURCES = ["bootstrap", "subsample", "small sample", "random X", "fixed X"]


def make_source(kind, n, p, features="plain", seed=0, points=7):
    rng = np.random.default_rng(seed)

    def draw(rows, rng):
        return FEATURES[features](rng.normal(size=(rows, p)))

    if kind.endswith("X"):
        return Population(draw, lambda X: np.sin(X[:, -1]), 2, n=n, X_test=points, fixed_X=kind == "fixed X")
    rows = {"bootstrap": n, "subsample": 2 * n, "small sample": 6 * n}[kind]
    data = draw(rows, rng), rng.normal(3, 2, rows), draw(points, rng), rng.normal(size=points)
    return Resample(*data, n=n, replace=kind != "subsample")


def compare(estimator, source, *sweep, universes=5):
    """Check the predictions against fitting one by one, and return how many fits the estimator did."""
    run, fits, predict = bias_variance_curve if sweep else bias_variance, [], Rule.predict
    options = {"universes": universes, "random_state": 1, "return_predictions": True}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "predict", lambda *args: fits.append(1) or predict(*args))
        found = run(estimator, source, *sweep, **options).predictions
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "find_shortcut", lambda rule: None)
        expected = run(estimator, source, *sweep, **options).predictions
    size = np.abs(expected).max(axis=-1, keepdims=True) + 1
    assert_allclose(found / size, expected / size, atol=1e-6)
    return len(fits)


@st.composite
def sources(draw):
    n, p = draw(st.sampled_from([2, 6, 13, 40])), draw(st.sampled_from([1, 2, 5, 12, 30]))
    kind, features = draw(st.sampled_from(SOURCES)), draw(st.sampled_from(list(FEATURES)))
    return make_source(kind, n, p, features, draw(st.integers(0, 999))), n, p


@settings(max_examples=100)
@given(sources(), st.booleans(), st.booleans())
def test_least_squares_agrees(drawn, intercept, sweep):
    source, _, p = drawn
    widths = ("n_features", [p, 1, p // 2 + 1]) if sweep else ()
    compare(LinearRegression(fit_intercept=intercept), source, *widths, universes=4 if sweep else 14)


@given(sources(), st.booleans(), st.sampled_from([[0.3], [0, 5], [1e-13, 0, 1e-3, 1, 40, 1e6]]))
def test_ridge_agrees(drawn, intercept, alphas):
    compare(Ridge(fit_intercept=intercept), drawn[0], "alpha", alphas, universes=12 // len(alphas) + 2)


@given(sources(), st.sampled_from(["auto", "brute"]), st.booleans())
def test_neighbours_agree(drawn, algorithm, sweep):
    source, n, _ = drawn
    compare(KNeighborsRegressor(algorithm=algorithm), source, "n_neighbors", [2, n, 1][: 1 + 2 * sweep])


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize(
    "case",
    [
        (LinearRegression(),),
        (LinearRegression(), "n_features", [2, 5]),
        (Ridge(3), "n_features", [2, 5]),
        (Ridge(), "alpha", [1, 2, 3, 4, 5, 6]),
        (KNeighborsRegressor(), "n_neighbors", [1, 9, 30]),
        (DummyRegressor(),),
        (make_pipeline(StandardScaler(), RBFSampler(n_components=9), Ridge()), "ridge__alpha", [1, 2]),
    ],
)
def test_ordinary_data_needs_no_fits(case, kind):
    assert compare(case[0], make_source(kind, 30, 5), *case[1:], universes=10) == 0


@pytest.mark.parametrize("intercept", [False, True])
def test_min_norm_needs_no_fits_despite_repeated_rows(intercept):
    source = make_source("bootstrap", 20, 40)
    assert compare(LinearRegression(fit_intercept=intercept), source, "n_features", [40, 4, 19, 25]) == 0


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("p", [2, 20])
def test_large_inputs_are_taken_in_blocks(monkeypatch, kind, p):
    source = make_source(kind, 3001, p, points=450)
    monkeypatch.setattr(neighbours, "WORKING_FLOATS", 1000 if kind.endswith("X") else 10_000)
    monkeypatch.setattr(linear, "WORKING_FLOATS", 1000)
    assert compare(KNeighborsRegressor(), source, "n_neighbors", [1, 3], universes=3) == 0
    assert compare(Ridge(), source, universes=3) == 0


def test_a_universe_that_skips_every_near_row_is_refitted():
    X = np.arange(300.0)[:, None]
    source = Resample(X, X[:, 0] ** 2, [[0.1]], [0], samples=[range(100), range(200, 300), range(1, 101)])
    assert compare(KNeighborsRegressor(2), source, universes=3) == 1


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_declined_fits_are_made_up_in_every_batch(monkeypatch, n_jobs):
    source = make_source("bootstrap", 30, 3, "rare indicator")
    options = {"universes": 60, "random_state": 1, "return_predictions": True}
    assert 0 < compare(LinearRegression(), source, universes=60) < 50
    whole = bias_variance(LinearRegression(), source, **options)
    monkeypatch.setattr(engine, "BATCH_FLOATS", 300)
    assert_allclose(
        bias_variance(LinearRegression(), source, n_jobs=n_jobs, **options).predictions, whole.predictions
    )


@pytest.mark.parametrize("kind", ["bootstrap", "small sample", "random X"])
def test_data_that_suit_no_shortcut_are_given_up_early(monkeypatch, kind):
    monkeypatch.setattr(linear, "WORKING_FLOATS", 1)
    calls, designs, search = [], linear._designs, neighbours._search
    monkeypatch.setattr(linear, "_designs", lambda *args: calls.append(1) or designs(*args))
    monkeypatch.setattr(neighbours, "_search", lambda *args: calls.append(1) or search(*args))
    assert compare(LinearRegression(), make_source(kind, 40, 3, "repeated column"), universes=20) == 20
    assert compare(KNeighborsRegressor(), make_source(kind, 80, 1, "integers"), universes=20) == 20
    assert len(calls) <= 1 + neighbours.PATIENCE


class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    "estimator",
    [
        Shifted(),
        Ridge(positive=True),
        Ridge(solver="sag"),
        Ridge(alpha=np.array([2.0])),
        LinearRegression(positive=True),
        KNeighborsRegressor(weights="distance"),
        KNeighborsRegressor(p=1),
        DummyRegressor(strategy="median"),
    ],
)
def test_other_settings_use_the_estimator(estimator):
    assert compare(clone(estimator), populations.linear(20, X_test=5)) == 5


def test_other_sweeps_and_sparse_data_use_the_estimator():
    assert compare(Ridge(), populations.linear(20, X_test=5), "fit_intercept", [True, False]) == 10
    X = sparse.random(30, 4, density=0.6, random_state=0)
    assert compare(Ridge(), Resample(X, np.arange(30.0), X, np.arange(30.0))) == 5
