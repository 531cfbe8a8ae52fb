"""Every shortcut must give what a plain loop gives, and step aside where it cannot."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from plain_loop import compare
from scipy import sparse
from sklearn import clone, ensemble
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PolynomialFeatures,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

from bvcore import (
    ClassPopulation,
    Population,
    Resample,
    bias_variance,
    bias_variance_curve,
    engine,
    populations,
    shortcuts,
)
from bvcore.shortcuts import linear, neighbours, orthogonal

pytestmark = pytest.mark.filterwarnings("ignore:.*([Ii]ll-conditioned|[Ss]ingular|converge|max_samples)")

FEATURES = {
    "plain": lambda X: X,
    "lopsided": lambda X: 50 + X * np.geomspace(0.01, 100, X.shape[1]),
    "far from zero": lambda X: 1e6 + X,
    "integers": lambda X: X.round().astype(int),
    "tenths": lambda X: 5 + X.round() / 10,
    "repeated column": lambda X: np.column_stack([X, X[:, 0]]),
    "nearly repeated column": lambda X: np.column_stack([X[:, 1:], X[:, -1] + 1e-7 * X[:, 0]]),
    "constant column": lambda X: np.column_stack([np.full(len(X), 0.1), X]),
    "rare indicator": lambda X: np.column_stack([X[:, 0] > 1.5, X[:, 1:]]),
    "single precision": lambda X: X.astype(np.float32),
}
SOURCES = ["bootstrap", "subsample", "small sample", "random X", "fixed X"]


def make_source(kind, n, p, features="plain", seed=0, points=7, classes=0):
    rng = np.random.default_rng(seed)

    def draw(rows, rng):
        return FEATURES[features](rng.normal(size=(rows, p)))

    if kind.endswith("X") and classes:
        even = np.full(classes, 1 / classes)
        return ClassPopulation(draw, lambda X: [even] * len(X), n=n, X_test=points, fixed_X=kind == "fixed X")
    if kind.endswith("X"):
        return Population(draw, lambda X: np.sin(X[:, -1]), 2, n=n, X_test=points, fixed_X=kind == "fixed X")
    rows = {"bootstrap": n, "subsample": 2 * n, "small sample": 6 * n}[kind]
    data = draw(rows, rng), rng.normal(3, 2, rows), draw(points, rng), rng.normal(size=points)
    if classes:
        labels = np.array(list("dbca"))[rng.integers(classes, size=rows + points)]
        data = data[0], labels[:rows], data[2], labels[rows:]
    return Resample(*data, n=n, replace=kind != "subsample")


@st.composite
def sources(draw, classes=0, most_features=30):
    n, p = draw(st.sampled_from([2, 6, 13, 40])), draw(st.sampled_from([1, 2, 5, 12, 30]))
    kind, features = draw(st.sampled_from(SOURCES)), draw(st.sampled_from(list(FEATURES)))
    p = min(p, most_features)
    return make_source(kind, n, p, features, draw(st.integers(0, 999)), classes=classes), n, p


SCALERS = st.lists(st.sampled_from([StandardScaler(), MinMaxScaler()]), max_size=1)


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


@given(st.integers(1, 4).flatmap(lambda c: sources(max(c, 2))), SCALERS, st.sampled_from(["zero_one", "log"]))
def test_votes_of_neighbours_agree(drawn, scalers, loss):
    source, n, _ = drawn
    rule = make_pipeline(*scalers, KNeighborsClassifier())
    compare(rule, source, "kneighborsclassifier__n_neighbors", [2, n, 1], universes=3, loss=loss)


@given(
    sources(),
    st.sampled_from([StandardScaler(), MinMaxScaler()]),
    st.sampled_from(
        [
            LinearRegression(),
            LinearRegression(fit_intercept=False),
            Ridge(),
            Lasso(0.1),
            KNeighborsRegressor(2),
        ]
    ),
    st.sampled_from([None, "n_features", "n_samples"]),
)
def test_a_scaler_and_then_a_rule_agree(drawn, scaler, last, name):
    source, n, p = drawn
    values = {None: [None], "n_features": [p, 1], "n_samples": [2, n]}[name]
    compare(make_pipeline(scaler, last), source, name, values, universes=3)


@given(
    sources(most_features=3),
    st.builds(PolynomialFeatures, include_bias=st.booleans(), interaction_only=st.booleans()),
    SCALERS,
    SCALERS,
    st.sampled_from([LinearRegression(), LinearRegression(fit_intercept=False), Ridge(0.01), Lasso(0.1)]),
)
def test_polynomial_degrees_agree(drawn, polynomial, before, after, last):
    source, _, p = drawn
    rule = make_pipeline(*before, polynomial, *map(clone, after), last)
    compare(rule, source, "polynomialfeatures__degree", [3, 1, 9 if p == 1 else 5], universes=3)


@given(
    sources(),
    st.sampled_from([Lasso(), Lasso(positive=True), ElasticNet(fit_intercept=False), ElasticNet(max_iter=3)]),
)
def test_penalties_of_the_lasso_and_elastic_net_agree(drawn, rule):
    compare(rule, drawn[0], "alpha", [0.3, 1e-3, 20], universes=3)


@settings(max_examples=25)
@given(
    sources(most_features=2),
    st.sampled_from([DecisionTreeRegressor, ExtraTreeRegressor]),
    st.sampled_from([{}, {"min_samples_leaf": 2}, {"ccp_alpha": 0.05}, {"max_leaf_nodes": 5}]),
)
def test_depths_of_a_seeded_tree_agree(drawn, kind, options):
    compare(kind(random_state=3, **options), drawn[0], "max_depth", [2, None, 1, 4, 30], universes=3)


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        (ensemble.RandomForestRegressor(max_features=1), "n_estimators"),
        (ensemble.ExtraTreesClassifier(), "n_estimators"),
        (ensemble.BaggingRegressor(max_features=2), "n_estimators"),
        (ensemble.BaggingClassifier(KNeighborsClassifier(3)), "n_estimators"),
        (ensemble.AdaBoostRegressor(), "n_estimators"),
        (ensemble.AdaBoostClassifier(), "n_estimators"),
        (ensemble.GradientBoostingRegressor(subsample=0.7), "n_estimators"),
        (ensemble.GradientBoostingRegressor(n_iter_no_change=1, learning_rate=1), "n_estimators"),
        (ensemble.GradientBoostingClassifier(max_features=1), "n_estimators"),
        (ensemble.HistGradientBoostingRegressor(min_samples_leaf=3, max_features=0.5), "max_iter"),
        (ensemble.HistGradientBoostingClassifier(min_samples_leaf=3), "max_iter"),
    ],
)
def test_ensembles_of_every_size_come_from_one_fit(rule, name):
    classifies = "Classifier" in type(rule).__name__
    source, rule = (
        make_source("subsample", 40, 3, classes=3 * classifies),
        clone(rule).set_params(random_state=5),
    )
    for loss in ["zero_one", "log"] if classifies else ["squared"]:
        assert compare(rule, source, name, [2, 5, 1], universes=3, loss=loss) == 3


@pytest.mark.parametrize(
    ("rule", "loss"),
    [
        (DecisionTreeRegressor(criterion="absolute_error", random_state=0), "squared"),
        (DecisionTreeClassifier(class_weight="balanced", random_state=0), "zero_one"),
        (ensemble.RandomForestClassifier(3, random_state=0), "log"),
    ],
)
def test_a_seeded_tree_is_cut_only_if_it_has_no_choice_of_feature(rule, loss):
    for p, fits in [(1, 3), (4, 9)]:
        source = make_source("bootstrap", 60, p, classes=3 * (loss != "squared"))
        assert compare(rule, source, "max_depth", [1, None, 3, 60], universes=3, loss=loss) == fits


def test_trees_still_handle_missing_values_and_refuse_negative_counts():
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40.0)
    holed = np.where(X > 1, np.nan, X)
    rule = DecisionTreeRegressor(random_state=0)
    compare(rule, Resample(holed, y, holed, y, allow_nan=True), "max_depth", [2, 4], universes=3)
    with pytest.raises(ValueError, match="negative"):
        bias_variance(rule.set_params(criterion="poisson"), Resample(X, y - 9, X, y))


def test_diversity_at_each_depth_is_that_of_a_forest_grown_to_it():
    forest, source = ensemble.RandomForestClassifier(3, random_state=0), populations.two_classes(40, X_test=9)
    options = {"diversity": True, "universes": 3, "random_state": 0}
    curve = bias_variance_curve(forest, source, "max_depth", [2, None], **options)
    alone = bias_variance(forest.set_params(max_depth=2), source, **options)
    assert {name: term[0] for name, term in curve.terms.items()} == pytest.approx(alone.terms)


@settings(max_examples=50)
@given(
    st.sampled_from(SOURCES),
    st.sampled_from([1, 3, 20]),
    st.sampled_from(["integers", "tenths", "plain", "single precision"]),
    st.sampled_from(["squared", "zero_one", "log"]),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from([{}, {"p": 1}, {"metric": "chebyshev"}, {"metric": "cosine"}, {"algorithm": "brute"}]),
    st.integers(0, 999),
)
def test_one_search_serves_every_k_despite_ties(kind, p, features, loss, weights, options, seed):
    source = make_source(kind, 50, p, features, seed, points=30, classes=3 * (loss != "squared"))
    rule = (KNeighborsRegressor if loss == "squared" else KNeighborsClassifier)(weights=weights, **options)
    # scikit-learn 1.6 itself raises on labels that are text, when it scans with these metrics.
    is_broken = sklearn.__version__.startswith("1.6.") and options in ({"p": 1}, {"metric": "chebyshev"})
    assume(not (is_broken and loss != "squared"))
    assert compare(rule, source, "n_neighbors", [4, 1, 30, 11, 4], universes=3, loss=loss) <= 6


def test_an_odd_value_leaves_the_others_to_the_shortcut():
    rule = make_pipeline(PolynomialFeatures(), LinearRegression())
    assert compare(rule, populations.sine(), "polynomialfeatures__degree", [2, 0, 1], universes=4) == 4


def frames(**kinds):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.normal(size=40), "rooms": rng.integers(5, size=40), "own": rng.random(40) > 0.5}
    )
    X, y = X.astype(kinds), rng.normal(size=40)
    return Resample(X[:30], y[:30], X[30:], y[30:])


@pytest.mark.parametrize("kinds", [{}, {"age": "Float64", "rooms": "Int64", "own": "boolean"}])
def test_frames_of_mixed_numbers_need_no_fits(kinds):
    assert compare(make_pipeline(StandardScaler(), Ridge()), frames(**kinds)) == 0
    assert compare(make_pipeline(StandardScaler(), SVR()), frames(**kinds)) == 5


@pytest.mark.parametrize(
    "rule",
    [
        make_pipeline(make_column_transformer((StandardScaler(), ["age"])), SVR()),
        make_pipeline(FunctionTransformer(lambda X: X[["age"]]), SVR()),
        ensemble.HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=3, monotonic_cst={"age": 1}),
        ensemble.VotingRegressor(
            [("a", make_pipeline(make_column_transformer(("passthrough", ["own"])), SVR()))]
        ),
        make_pipeline(StandardScaler(), FunctionTransformer(lambda X: X[["age"]]), SVR()).set_output(
            transform="pandas"
        ),
    ],
)
def test_rules_that_name_columns_still_get_the_frame(rule):
    assert compare(rule, frames(), universes=3) == 3


def test_an_unseeded_tree_cut_at_a_depth_has_the_distribution_of_one_grown_to_it():
    source = populations.linear(30, X_test=20, fixed_X=True)
    cut = bias_variance_curve(ExtraTreeRegressor(), source, "max_depth", [2, None], random_state=0)
    grown = bias_variance(ExtraTreeRegressor(max_depth=2), source, random_state=0)
    for name in ("bias2", "variance"):
        assert abs(cut.terms[name][0] - grown.terms[name]) < 4 * grown.se[name]


class Jitter(TransformerMixin, BaseEstimator):
    """Sends the copies of a row to different places, and counts its fits."""

    fits = 0

    def fit(self, X, y):
        Jitter.fits += 1
        return self

    def transform(self, X):
        return X + np.random.default_rng(0).normal(size=X.shape)


def test_steps_before_the_swept_one_are_fitted_once_in_each_universe():
    source, Jitter.fits = make_source("bootstrap", 30, 3), 0
    rule = make_pipeline(Jitter(), PCA(), DecisionTreeRegressor())
    curve = bias_variance_curve(rule, source, "pca__n_components", [1, 2], universes=4, random_state=0)
    assert Jitter.fits == 4 + 1  # and once to all the rows
    single = bias_variance(rule.set_params(pca__n_components=2), source, universes=4, random_state=0)
    assert curve.total[1] == pytest.approx(single.total)


def test_a_second_scaler_magnifies_the_same_rounding():
    rule = make_pipeline(StandardScaler(), PolynomialFeatures(), MinMaxScaler(), Ridge(0.001))
    compare(rule, make_source("subsample", 25, 2, "constant column"), "polynomialfeatures__degree", [1, 3])


def test_high_degrees_need_few_fits(monkeypatch):
    monkeypatch.setattr(shortcuts, "WORKING_FLOATS", 10_000)
    rule = make_pipeline(PolynomialFeatures(), LinearRegression())
    assert compare(rule, populations.sine(), "polynomialfeatures__degree", range(1, 9), universes=10) == 0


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
        (
            make_pipeline(StandardScaler(), RBFSampler(n_components=9, random_state=0), Ridge()),
            "ridge__alpha",
            [1, 2],
        ),
        (make_pipeline(StandardScaler(), LinearRegression()),),
        (make_pipeline(PCA(3), KNeighborsRegressor()), "kneighborsregressor__n_neighbors", [1, 4]),
        (make_pipeline(Jitter(), KNeighborsRegressor()), "kneighborsregressor__n_neighbors", [1, 4]),
        (make_pipeline(PCA(3), PolynomialFeatures(), Ridge()), "polynomialfeatures__degree", [1, 2]),
        (ElasticNet(0.1), "l1_ratio", [0.2, 1]),
        (Ridge(), "n_samples", [30, 9]),
    ],
)
def test_ordinary_data_needs_no_fits(case, kind):
    assert compare(case[0], make_source(kind, 30, 5), *case[1:], universes=4) == 0


@pytest.mark.skipif(not orthogonal.singular_cutoff(), reason="this version leaves the rank to rounding")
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
    assert 0 < compare(Ridge(0), source, universes=60) < 50
    whole = bias_variance(Ridge(0), source, **options)
    monkeypatch.setattr(engine, "BATCH_FLOATS", 300)
    assert_allclose(bias_variance(Ridge(0), source, n_jobs=n_jobs, **options).predictions, whole.predictions)


@pytest.mark.parametrize("kind", ["bootstrap", "small sample", "random X"])
def test_data_that_suit_no_shortcut_are_given_up_early(monkeypatch, kind):
    monkeypatch.setattr(linear, "WORKING_FLOATS", 1)
    calls, designs, search = [], linear._designs, neighbours._search
    monkeypatch.setattr(linear, "_designs", lambda *args: calls.append(1) or designs(*args))
    monkeypatch.setattr(neighbours, "_search", lambda *args: calls.append(1) or search(*args))
    assert compare(LinearRegression(), make_source(kind, 120, 45, "repeated column"), universes=20) == 20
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
        Ridge(solver="sag", random_state=0),
        Ridge(alpha=np.array([2.0])),
        LinearRegression(positive=True),
        KNeighborsRegressor(weights="distance"),
        KNeighborsRegressor(p=1),
        Lasso(selection="random", random_state=0),
        make_pipeline(StandardScaler(with_mean=False), Ridge()),
        DummyRegressor(strategy="median"),
    ],
)
def test_other_settings_use_the_estimator(estimator):
    assert compare(clone(estimator), populations.linear(20, X_test=5)) == 5


def test_other_sweeps_and_sparse_data_use_the_estimator():
    assert compare(Ridge(), populations.linear(20, X_test=5), "fit_intercept", [True, False]) == 10
    X = sparse.random(30, 4, density=0.6, random_state=0)
    assert compare(Ridge(), Resample(X, np.arange(30.0), X, np.arange(30.0))) == 5


def coded():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"code": rng.integers(1, 7, 150), "x": rng.normal(size=150)})
    y = np.array([0, 9, -4, 7, 0, -8, 3])[X["code"]] + rng.normal(size=150)
    return Resample(X[:120], y[:120], X[120:], y[120:])


@pytest.mark.skipif(not hasattr(DecisionTreeRegressor(), "categorical_features"), reason="needs 1.10")
@pytest.mark.parametrize("columns", [[0], ["code"]])
def test_trees_with_categories_agree(columns):
    options = {"categorical_features": columns, "random_state": 0}
    forest = ensemble.RandomForestRegressor(4, **options)
    for rule in (forest, DecisionTreeRegressor(**options)):
        compare(rule, coded(), "max_depth", [1, 2, None])
    compare(forest, coded(), "n_estimators", [1, 4])
    whole, parts = (
        bias_variance(forest, coded(), universes=4, random_state=0, diversity=asked)
        for asked in (False, True)
    )
    assert parts.total == pytest.approx(whole.total)
    members = sum(getattr(parts, name) for name in parts.terms if name.startswith("member_"))
    assert members - parts.diversity == pytest.approx(whole.total)


@pytest.mark.filterwarnings("error")
def test_randomness_that_no_parameter_reaches_is_repeatable():
    rule = make_pipeline(make_column_transformer((TargetEncoder(), ["code"])), Ridge())
    np.random.seed(5)
    first, again = (bias_variance(rule, coded(), universes=4, random_state=0).total for _ in range(2))
    assert first == again and np.random.rand() == np.random.RandomState(5).rand()
