"""The library's interface, terms and standard errors."""

import pickle
import re
import tracemalloc
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy import sparse
from sklearn import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingRegressor
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LinearRegression, Ridge, SGDRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from sklearn.utils import _safe_indexing
from threadpoolctl import threadpool_limits

import bvcore
from bvcore import (
    ClassPopulation,
    Population,
    Resample,
    bias_variance,
    bias_variance_curve,
    engine,
    populations,
)

SMALL = populations.linear(20, X_test=6)
FIXED = populations.linear(20, X_test=6, fixed_X=True)
KEEP = {"return_predictions": True, "random_state": 0}
X, y = bvcore.draw_linear(40, [1, 2, 3], 1, np.random.default_rng(0))
REAL = Resample(X[:30], y[:30], X[30:], y[30:])
FRAME = pd.DataFrame(X, columns=["a", "b"], index=range(80, 0, -2))


def nearest(X, y, X_test, k=3):
    return bvcore.knn_predict(X, y, X_test, k)


def jittered(X, y, X_test, rng):
    return rng.normal(y.mean(), size=len(X_test))


def test_terms_are_those_of_the_course():
    plain = bias_variance(nearest, SMALL, universes=47, corrected=False, **KEEP)
    truth = SMALL.truth(plain.X_test)
    assert (plain.noise, plain.bias2, plain.variance) == approx(bvcore.decompose(plain.predictions, truth, 5))
    assert_allclose(
        [plain.pointwise.bias, plain.pointwise.variance], bvcore.pointwise_terms(plain.predictions, truth)
    )
    corrected = bias_variance(nearest, SMALL, universes=47, random_state=0)
    assert corrected.predictions is None
    assert corrected.bias2 == approx(bvcore.corrected_bias2(plain.predictions, truth))
    assert_allclose(corrected.pointwise.variance, plain.predictions.var(axis=0, ddof=1))
    assert corrected.total == approx(plain.total) == 5 + np.mean((plain.predictions - truth) ** 2)


def test_a_large_offset_costs_no_digits():
    near, far = (bias_variance(nearest, populations.linear(20, [b, 2], X_test=5), **KEEP) for b in (0, 1e9))
    assert far.terms == approx(near.terms, rel=1e-5)


def test_real_data_gives_only_the_sum_of_noise_and_bias():
    result = bias_variance(Ridge(), REAL, **KEEP)
    assert result.total == approx(np.mean((result.predictions - y[30:]) ** 2))
    assert result.summands == ["noise_plus_bias2", "variance"]
    assert "cannot be separated" in repr(result)
    for name in ("noise", "bias2"):
        with pytest.raises(AttributeError, match="cannot be separated"):
            getattr(result, name)


def test_zero_one_terms_are_those_of_the_course():
    source = populations.two_classes(30, X_test=50)
    result = bias_variance(DecisionTreeClassifier(max_depth=1), source, universes=24, **KEEP)
    terms = bvcore.zero_one_terms(result.predictions, source.probabilities(result.X_test))
    assert_allclose([result.pointwise[name] for name in ("noise", "bias", "variance")], terms, atol=1e-12)
    assert_allclose(result.pointwise.total, bvcore.expected_zero_one(*terms))
    assert_array_equal(result.main_prediction, bvcore.main_prediction(result.predictions))
    assert result.total == approx(result.noise + result.bias_effect + result.variance_effect)
    assert result.pointwise.variance_effect.min() < 0


def test_three_classes_are_drawn_with_their_probabilities():
    source = ClassPopulation([[0.0]], lambda X: [[0.2, 0.5, 0.3]])
    result = bias_variance(lambda X, y, X_test: y, source, universes=4000, random_state=0)
    assert (result.noise, result.bias) == (0.5, 0)
    assert result.total == approx(1 - 0.38, abs=4 * result.se.total)


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_text_labels_and_a_class_seen_only_in_testing(dtype):
    labels = pd.Series([*np.where(y[:-1] > 1, "high", "low"), "rare"], dtype=dtype)
    result = bias_variance(
        DecisionTreeClassifier(), Resample(X[:30], labels[:30], X[30:], labels[30:]), universes=9, **KEEP
    )
    assert result.total == approx(np.mean(result.predictions != labels[30:].to_numpy()))
    assert result.noise_plus_bias == approx(np.mean(result.main_prediction != labels[30:].to_numpy()))
    assert sum(result.terms[name] for name in result.summands) == approx(result.total)


@pytest.mark.parametrize("loss", ["squared", "zero_one"])
def test_standard_errors_match_the_spread_of_repeats(loss):
    if loss == "squared":
        rule, source = KNeighborsRegressor(10), populations.linear(20, X_test=X, fixed_X=False)
    else:
        rule, source = lambda *data: nearest(*data, k=9) > 0.5, populations.two_classes(20, X_test=X / 3)
    results = [bias_variance(rule, source, universes=50, random_state=seed) for seed in range(120)]
    for name in results[0].terms.keys() - {"noise"}:
        spread = np.std([result.terms[name] for result in results])
        ratio = np.mean([result.se[name] for result in results]) / spread
        # The jackknife overstates the error of a term that jumps with the majority vote.
        assert 0.8 < ratio < (1.25 if loss == "squared" or name in ("total", "variance") else 2), name
    spread = np.std([result.pointwise.total for result in results], axis=0).mean()
    assert np.mean([result.pointwise_se.total for result in results]) == approx(spread, rel=0.15)


def test_a_sweep_shares_its_draws_with_single_runs():
    curve = bias_variance_curve(nearest, SMALL, "k", np.array([1, 4]), universes=30, random_state=3)
    single = bias_variance(KNeighborsRegressor(4), SMALL, universes=30, random_state=3)
    row = curve.to_frame().loc[4]
    assert (row.bias2, row.variance_se) == approx((single.bias2, single.to_frame().se["variance"]))
    assert curve.pointwise.variance.shape == (2, 6)


def test_sweeping_whole_steps_and_mixed_values():
    steps = [DummyRegressor(), Ridge()]
    curve = bias_variance_curve(Pipeline([("model", Lasso())]), SMALL, "model", steps, universes=5)
    assert curve.best_param is steps[1] and not hasattr(steps[1], "coef_")
    depths = bias_variance_curve(DecisionTreeRegressor(), SMALL, "max_depth", [1, None], universes=5)
    assert depths.to_frame().index.tolist() == [1, None]
    assert [text.get_text() for text in depths.plot(Figure().subplots()).get_xticklabels()] == ["1", "None"]


@pytest.mark.parametrize("placeholder", ["passthrough", Ridge()])
def test_sweeping_the_last_step_takes_its_loss_from_the_step(placeholder):
    rule = Pipeline([("scale", StandardScaler()), ("model", placeholder)])
    labels, stump = np.digitize(y, [-1, 2]), DecisionTreeClassifier(max_depth=1, random_state=0)
    source = Resample(X[:30], labels[:30], X[30:], labels[30:])
    curve = bias_variance_curve(rule, source, "model", [stump, stump], universes=4, **KEEP)
    assert curve.loss == "zero_one"
    assert curve.total[0] == bias_variance(stump, source, universes=4, **KEEP).total


WORDS = [f"w{i % 7} x{i % 3}" for i in range(40)]


@pytest.mark.parametrize(
    ("first", "inputs"),
    [
        (CountVectorizer(), WORDS),
        (CountVectorizer(), pd.Series(WORDS, FRAME.index)),
        (DictVectorizer(sparse=False), FRAME.to_dict("records")),
        (FunctionTransformer(lambda X: np.negative(X, out=X)), X),
        (StandardScaler(with_mean=False), sparse.csc_array(X)),
        ("passthrough", FRAME.astype("Float64")),
    ],
)
def test_pipelines_get_what_they_would_in_a_loop(first, inputs):
    rule, samples = make_pipeline(first, Ridge()), np.random.default_rng(0).integers(40, size=(3, 40))
    source = Resample(inputs, y, inputs, y, samples=samples)
    expected = [
        clone(rule).fit(_safe_indexing(inputs, rows), y[rows]).predict(deepcopy(inputs)) for rows in samples
    ]
    assert_allclose(bias_variance(rule, source, **KEEP).predictions, expected)
    swept = bias_variance_curve(rule, source, "ridge__alpha", [5, 1], **KEEP)
    assert_allclose(swept.predictions[:, 1], expected)


def test_an_estimator_that_hides_predict_until_fitted():
    stack = StackingRegressor([("ridge", Ridge()), ("mean", DummyRegressor())])
    found = bias_variance(stack, Resample(X, y, X, y, samples=[range(40)] * 3), **KEEP)
    assert_allclose(found.main_prediction, stack.fit(X, y).predict(X))


def test_a_failed_fit_says_which_value_failed():
    with pytest.raises(ValueError, match="n_neighbors=21 on a drawn set of 20 rows"):
        bias_variance_curve(KNeighborsRegressor(), SMALL, "n_neighbors", [1, 21], n_jobs=2)


def test_heavy_tailed_noise_is_accepted():
    source = populations.linear(20, draw_noise=lambda n, rng: rng.standard_t(3, n) / 3**0.5, fixed_X=True)
    assert bias_variance(LinearRegression(), source, exact=True).noise == 5


def test_data_frames_reach_the_pipeline_with_names_text_and_gaps():
    frame = FRAME.assign(team=["x", "y"] * 20, b=FRAME.b.mask(FRAME.b > 1))
    columns = make_column_transformer((OneHotEncoder(), ["team"]), (SimpleImputer(), ["a", "b"]))
    rule, samples = make_pipeline(columns, Ridge()), np.random.default_rng(0).integers(30, size=(3, 30))
    outcome = pd.Series(y, frame.index)
    source = Resample(frame[:30], outcome[:30], frame[30:], outcome[30:], samples=samples, allow_nan=True)
    found = bias_variance(rule, source, **KEEP).predictions
    swept = bias_variance_curve(rule, source, "ridge__alpha", [5, 1], **KEEP).predictions
    assert_allclose(found, [rule.fit(frame.iloc[rows], y[rows]).predict(frame[30:]) for rows in samples])
    assert_allclose(swept[:, 1], found)


@pytest.mark.parametrize("rule", [Ridge(), Lasso(0.1)])
def test_a_population_of_data_frames(rule):
    frames = Population(
        lambda n, rng: pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"]),
        lambda X: 1 + 2 * X.a + 3 * X.b,
        5,
        n=20,
        X_test=6,
    )
    found, expected = (
        bias_variance_curve(rule, s, "n_features", [1, 2], universes=5, **KEEP) for s in (frames, SMALL)
    )
    assert_allclose(found.predictions, expected.predictions)


@pytest.mark.parametrize(
    "rule",
    [
        ExtraTreeRegressor(),
        jittered,
        Ridge(),
        GridSearchCV(Ridge(), {"alpha": [1, 3, 9]}, cv=KFold(2, shuffle=True)),
    ],
)
def test_any_number_of_workers_gives_the_same_bits(rule, monkeypatch):
    monkeypatch.setattr(engine, "BATCH_FLOATS", 200)
    one, two = (bias_variance(rule, SMALL, universes=12, n_jobs=jobs, **KEEP) for jobs in (1, 2))
    assert_array_equal(one.predictions, two.predictions)
    assert (one.terms, one.se) == (two.terms, two.se)


def test_tied_neighbours_do_not_depend_on_the_number_of_threads():
    rng = np.random.default_rng(0)
    table, outcome = rng.integers(3, size=(3000, 20)).astype(float), rng.normal(size=3000)
    source, found = Resample(table, outcome, table[:50] + 1, outcome[:50]), []
    for threads in (1, 2):
        with threadpool_limits(threads, "openmp"):
            found.append(bias_variance(KNeighborsRegressor(), source, universes=3, **KEEP).predictions)
    assert_array_equal(*found)


def test_a_random_rule_varies_unless_the_caller_seeded_it():
    source = Population(X, lambda X: X[:, 0], 0, X_test=X + 0.3)
    assert bias_variance(ExtraTreeRegressor(), source, universes=5).variance > 0
    assert bias_variance(ExtraTreeRegressor(random_state=1), source, universes=5).variance == 0


@pytest.mark.parametrize("seed", [np.random.default_rng, np.random.RandomState])
def test_generators_serve_as_seeds(seed):
    first, again, other = (bias_variance(Ridge(), SMALL, random_state=seed(s)).total for s in (1, 1, 2))
    assert first == again != other


def test_the_callers_estimator_and_data_are_left_alone():
    rule = make_pipeline(StandardScaler(copy=False), SGDRegressor(warm_start=True, tol=None, max_iter=5))
    table, points = X.copy(), X[:4].copy()
    before = pickle.dumps(rule)
    source = Population(table, lambda X: X[:, 0], 1, X_test=points)
    bias_variance_curve(rule, source, "sgdregressor__alpha", [0.1, 1], universes=3)
    assert pickle.dumps(rule) == before
    assert_array_equal(table, X)
    assert_array_equal(points, X[:4])


def test_any_object_with_fit_and_predict():
    class Counter:
        fits = 0

        def fit(self, X, y):
            self.fits += 1

        def predict(self, X):
            return np.full((len(X), 1), self.fits)

    assert np.all(bias_variance(Counter(), REAL, **KEEP).predictions == 1)


@pytest.mark.parametrize("rule", [Ridge(), lambda X, y, X_test: X_test[:, 0] + y[0]])
def test_memory_does_not_grow_with_universes(rule, monkeypatch):
    monkeypatch.setattr(engine, "BATCH_FLOATS", 2**15)
    peaks = []
    for universes in (200, 2000):
        tracemalloc.start()
        bias_variance(rule, populations.linear(10, X_test=2000), universes=universes)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_exact_ridge_is_the_closed_form():
    beta, lams = [2, -3], [0.5, 20]
    source = Population(X[:30], lambda X: X @ beta, 4, X_test=X[30:])
    curve = bias_variance_curve(Ridge(fit_intercept=False), source, "alpha", lams, exact=True)
    expected = np.array([bvcore.ridge_terms(X[:30], X[30:], beta, 4, lam) for lam in lams])
    assert_allclose(curve.pointwise.bias, expected[:, 0])
    assert_allclose(curve.pointwise.variance, expected[:, 1])
    assert not curve.se.total.any() and "exact" in repr(curve)


def test_exact_shrinkage_towards_a_constant():
    def shrink(X, y, X_test):
        return [0.5511 * y.mean() + 0.4489 * 7]

    result = bias_variance(shrink, populations.rookies(fixed_X=True), exact=True)
    assert (result.bias2, result.variance, result.total) == approx((0.4596, 0.5641, 19.5997), abs=2e-4)


@pytest.mark.parametrize(
    "rule", [nearest, KernelRidge(kernel="rbf"), make_pipeline(StandardScaler(), Ridge())]
)
def test_exact_agrees_with_simulation_under_unequal_noise(rule):
    source = Population(X[:12], lambda X: X[:, 0] ** 2, lambda X: np.exp(X[:, 1]), X_test=X[30:])
    exact, simulated = bias_variance(rule, source, exact=True), bias_variance(rule, source, random_state=0)
    assert exact.noise == approx(np.exp(X[30:, 1]).mean())
    for name in ("bias2", "variance"):
        assert simulated.terms[name] == approx(exact.terms[name], abs=4 * simulated.se[name])


def cubic(X, y, X_test):
    """Odd about the noiseless outcomes, so only the full check can tell that it is not linear."""
    return np.full(len(X_test), np.sum((y - FIXED.truth(X)) ** 3))


@pytest.mark.parametrize("rule", [Lasso(), Lasso(0.05), DecisionTreeRegressor(max_depth=2), jittered, cubic])
def test_exact_refuses_other_rules(rule):
    for seed in range(10):
        with pytest.raises(ValueError, match="not linear in y"):
            bias_variance(rule, FIXED, exact=True, random_state=seed)


@pytest.mark.parametrize(("intercept", "noise_var"), [(1e8, 1), (1, 1e-12), (0, 1e12), (1, 0)])
def test_exact_accepts_linear_rules_at_any_scale(intercept, noise_var):
    source = Population(X, lambda X: intercept + X[:, 0], noise_var)
    result = bias_variance(make_pipeline(StandardScaler(), LinearRegression()), source, exact=True)
    assert result.variance == approx(noise_var * 3 / 40, rel=1e-5, abs=1e-20)


@pytest.mark.parametrize("table", [np.asarray, pd.DataFrame])
def test_exact_accepts_single_precision(table):
    source = Population(table(X.astype(np.float32)), lambda X: 50 + np.asarray(X)[:, 0], 2)
    assert bias_variance(LinearRegression(), source, exact=True).variance == approx(2 * 3 / 40)


@pytest.mark.parametrize(("library", "make"), [("pyarrow", "table"), ("polars", "DataFrame")])
def test_other_kinds_of_table_give_what_pandas_gives(library, make):
    table = getattr(pytest.importorskip(library), make)(dict(zip("ab", np.float32(X.T), strict=True)))
    for sweep in [("n_features", [1, 2]), ("n_samples", [9, 20])]:
        found, expected = (
            bias_variance_curve(Ridge(), Resample(t, y, t, y), *sweep, universes=3, **KEEP)
            for t in (table, FRAME)
        )
        assert_allclose(found.predictions, expected.predictions, atol=1e-4)
    exact = bias_variance(LinearRegression(), Population(table, lambda X: X["a"], 2), exact=True)
    assert exact.variance == approx(2 * 3 / 40)
    assert_allclose(exact.plot(Figure().subplots(), feature="b").collections[0].get_offsets()[:, 0], X[:, 1])


def with_nan(values):
    return np.where(values == values.max(), np.nan, values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Resample(y, y, y, y), "single feature"),
        (lambda: Resample(X, y[1:], X, y), r"y must have shape \(40,\)"),
        (lambda: Resample(X, X, y, y), "The order is"),
        (lambda: Resample(X[:30, :1], X[30:, :1], y[:30], y[30:]), "train_test_split"),
        (lambda: Resample(WORDS, y, X, y), "both be tables"),
        (lambda: Resample([*WORDS[1:], None], y, WORDS, y), "X contains NaN"),
        (lambda: bias_variance(Ridge(), Resample(X, y + 1j, X, y)), "complex"),
        (
            lambda: bias_variance(KernelRidge(kernel="precomputed"), Resample(X @ X.T, y, X @ X.T, y)),
            "scramble",
        ),
        (lambda: bias_variance(DecisionTreeClassifier(), Resample(X, WORDS, X, y > 0)), "mixed"),
        (lambda: bias_variance(Ridge(), SMALL, random_state=-1), "random_state must be"),
        (lambda: populations.linear(noise_var=y), "noise_var must be"),
        (lambda: populations.linear(draw_noise=lambda n, rng: rng.exponential(size=n)), "mean 0"),
        (lambda: populations.linear(draw_noise=lambda n, rng: rng.laplace(size=n)), "variance 1"),
        (lambda: Resample(X, y, X[:, :1], y), "2 features but X_test has 1"),
        (lambda: Resample(X, y, X[:0], y[:0]), "not be empty"),
        (lambda: Resample(FRAME, y, FRAME[["b", "a"]], y), "same order"),
        (lambda: Resample(with_nan(X), y, X, y), "X contains NaN"),
        (lambda: Resample(X, y, X + np.inf, y), "X_test contains infinity"),
        (lambda: Resample(X, y, X, with_nan(y)), "y_test must not contain NaN"),
        (lambda: Resample(X, [None, *"a" * 39], X, y), "y must not contain NaN"),
        (lambda: Resample(X, y, X, y, replace=False), "less than the 40 rows"),
        (lambda: Resample(X, y, X, y, samples=[[0, 40]]), "from 0 to 39"),
        (lambda: Resample(X, y, X, y, samples=[0, 1]), "table of row numbers"),
        (lambda: populations.linear(0), "n must be an integer"),
        (lambda: populations.linear(noise_var=-1), "noise_var must be"),
        (lambda: populations.noisy_copies(tau=np.nan), "tau must be"),
        (lambda: Population(X, y, 1), "use Resample"),
        (lambda: Population(X, np.sum, 1, n=3), "Leave n out"),
        (lambda: bias_variance(Ridge(), Population(X, np.sum, 1)), r"truth\(X\) must have shape"),
        (lambda: bias_variance(Ridge(), Population(X, lambda X: y, lambda X: y)), "zero or more"),
        (lambda: bias_variance(nearest, ClassPopulation(X, lambda X: y)), "between 0 and 1"),
        (lambda: bias_variance(Ridge, SMALL), "not the class"),
        (lambda: bias_variance(StandardScaler(), SMALL), "fit and predict"),
        (lambda: bias_variance(Ridge(), X), "source must be"),
        (lambda: bias_variance(Ridge(), SMALL, universes=2), "at least 3"),
        (lambda: bias_variance(Ridge(), Resample(X, y, X, y, samples=[[0]] * 3), universes=4), "only 3"),
        (lambda: bias_variance(Ridge(), SMALL, n_jobs=0), "n_jobs"),
        (lambda: bias_variance(Ridge(), SMALL, loss="mse"), "loss must be"),
        (lambda: bias_variance(Ridge(), SMALL, loss="zero_one"), "scored by squared"),
        (lambda: bias_variance(Ridge(), REAL, loss="zero_one"), "continuous"),
        (lambda: bias_variance(Ridge(), populations.two_classes()), "among the classes"),
        (lambda: bias_variance(Ridge(), Resample(X, ["a"] * 40, X, y)), "needs numbers"),
        (lambda: bias_variance(nearest, Resample(X, y > 0, X, y > 0)), "Say which"),
        (lambda: bias_variance(DecisionTreeClassifier(), SMALL), "use a ClassPopulation"),
        (lambda: bias_variance(Ridge(), SMALL, exact=True), "fixed X"),
        (lambda: bias_variance(Ridge(), FIXED, exact=True, universes=9), "draws no universes"),
        (lambda: bias_variance(Ridge(-1), SMALL), "alpha"),
        (lambda: bias_variance(KNeighborsRegressor(21), SMALL), "n_neighbors <= n_samples_fit"),
        (lambda: bias_variance(lambda X, y, X_test: y, SMALL), r"predictions must have shape \(6,\)"),
        (lambda: bias_variance(lambda X, y, X_test: [np.nan] * 6, SMALL), "predictions must not contain NaN"),
        (lambda: bias_variance(lambda X, y, X_test: [None] * 6, SMALL), "predictions must not contain NaN"),
        (lambda: bias_variance_curve(Ridge(), SMALL, "lam", [1]), "Choose from: alpha"),
        (lambda: bias_variance_curve(nearest, SMALL, "n", [1]), "Choose from: k"),
        (lambda: bias_variance_curve(make_pipeline(StandardScaler(), Ridge()), SMALL, "ridge", "ab"), "list"),
        (lambda: bias_variance_curve(Ridge(), SMALL, "alpha", []), "at least one value"),
        (lambda: bias_variance_curve(Ridge(), SMALL, "alpha", [1, np.nan]), "alpha"),
        (lambda: bias_variance_curve(LinearRegression(), SMALL, "n_features", [3]), "only 2"),
    ],
)
def test_refusals_name_their_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_results_print_pickle_and_plot():
    result = pickle.loads(pickle.dumps(bias_variance(Ridge(), Resample(FRAME, y, FRAME, y), random_state=0)))
    shown = re.search(r"variance +(\S+) ± (\S+)", repr(result))
    assert tuple(map(float, shown.groups())) == approx((result.variance, result.se.variance), rel=0.06)
    bars = result.plot(Figure().subplots()).patches
    assert [bar.get_height() for bar in bars] == list(result.terms.values())
    dots = result.plot(Figure().subplots(), feature="b").collections[1].get_offsets()
    assert_allclose(dots.T, [FRAME.b, result.pointwise.variance])
    curve = bias_variance_curve(Ridge(), SMALL, "alpha", [100, 0.1, 1])
    ax = curve.plot(Figure().subplots())
    assert [line.get_color() for line in ax.lines] == ["#999999", "#D55E00", "#0072B2", "#000000"]
    assert_array_equal(ax.lines[3].get_ydata(), curve.total[[1, 2, 0]])
    assert ax.get_xscale() == "log"


def test_plots_show_every_value():
    from_zero = bias_variance_curve(Ridge(), SMALL, "alpha", [0, 0.01, 1, 100]).plot(Figure().subplots())
    assert from_zero.get_xscale() == "symlog" and -0.01 < from_zero.get_xlim()[0] < 0
    endless = bias_variance_curve(lambda X, y, X_test, c: y[:6] / c, SMALL, "c", [1, np.inf])
    assert [text.get_text() for text in endless.plot(Figure().subplots()).get_xticklabels()] == ["1", "inf"]
    table = sparse.csr_array(X)
    ax = bias_variance(Ridge(), Resample(table, y, table, y), universes=3).plot(
        Figure().subplots(), feature=1
    )
    assert_array_equal(ax.collections[0].get_offsets()[:, 0], X[:, 1])
