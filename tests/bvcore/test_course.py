"""The 49 reference functions, against hand-worked values, closed forms and scikit-learn."""

import doctest
import itertools
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict, learning_curve
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bvcore

seeds = st.integers(0, 2**32)
PREDICTIONS, TRUTH = [[1, 2, 9], [3, 0, 4], [2, 7, 5], [6, 3, 2]], [1, 5, 4]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    """Uncentred features of unequal scale."""
    X = rng.normal([3, -1, 8, 0], [1, 5, 0.3, 2], (48, 4))
    y = 4 + X @ [1, -0.5, 2, 0] + rng.normal(size=48)
    return X[:37], y[:37], X[37:], y[37:]


def test_import_loads_only_numpy():
    code = (
        "import sys, bvcore; print(*{'sklearn', 'scipy', 'matplotlib', 'joblib', 'pandas'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_exported_name_exists():
    modules = [getattr(getattr(bvcore, name), "__module__", "") for name in bvcore.__all__]
    assert sum(module.startswith("bvcore.course.") for module in modules) == 49


def test_sample_means_draw_with_replacement(rng):
    means = bvcore.sample_means([0, 0, 3], 3, 40_000, rng)
    assert (bvcore.bias(means, 1), bvcore.variance(means)) == approx((0, 2 / 3), abs=0.02)


def test_average_mse_is_the_mean_of_every_error(rng):
    guesses, members = rng.normal(2, 1, 7), rng.gamma(2, 3, 11)
    assert bvcore.average_mse(guesses, members) == approx(np.mean(np.subtract.outer(guesses, members) ** 2))
    assert bvcore.bias([1, 2], 4) == -2.5


@given(st.integers(-60, 60), st.integers(-60, 60), st.integers(0, 90))
def test_break_even_agrees_with_exact_arithmetic(c, mu, sigma):
    assume(c != mu)
    assert bvcore.break_even_n(c / 10, mu / 10, sigma / 10) == int(Fraction(sigma, c - mu) ** 2) + 1


def test_break_even_ties_go_to_the_guess():
    assert [bvcore.break_even_n(*case) for case in [(7, 5, 6), (0.1, 0, 0.3), (5.59, 5.49, 0.4)]] == [
        10,
        10,
        17,
    ]
    with pytest.raises(ValueError, match="no sample size"):
        bvcore.break_even_n(5, 5, 1)


def test_knn_matches_scikit_learn(data):
    X, y, X_test, y_test = data
    ks = [7, 1, 37]
    expected = np.array([KNeighborsRegressor(k).fit(X, y).predict(X_test) for k in ks])
    assert_allclose([bvcore.knn_predict(X, y, X_test, k) for k in ks], expected)
    assert_allclose(bvcore.rmse_curve(*data, ks), ((expected - y_test) ** 2).mean(axis=1) ** 0.5)
    assert bvcore.best_k([9, 4, 2], [3, 1, 1]) == 4
    with pytest.raises(ValueError, match="between 1 and the 37"):
        bvcore.knn_predict(X, y, X_test, 38)


def test_draw_linear_takes_a_variance(rng):
    X, y = bvcore.draw_linear(50_000, [1, 2, 3], 5, rng)
    assert_allclose(np.cov(X.T, y - 1 - X @ [2, 3]), np.diag([1, 1, 5]), atol=0.1)


def test_simulate_copies_a_reused_buffer():
    buffer, labels = np.zeros(2), iter(range(3))

    def learner(X, y, X_new):
        buffer[:] = y
        return buffer

    assert bvcore.simulate(lambda: (None, next(labels)), learner, None, 3).tolist() == [
        [0, 0],
        [1, 1],
        [2, 2],
    ]


def test_decomposition_by_hand():
    assert_allclose(bvcore.pointwise_terms(PREDICTIONS, TRUTH), [[2, -2, 1], [3.5, 6.5, 6.5]])
    assert bvcore.decompose(PREDICTIONS, TRUTH, 2) == approx((2, 3, 5.5))
    assert bvcore.corrected_bias2(PREDICTIONS, TRUTH) == approx(3 - 5.5 / 3)


def test_ols_and_its_rivals(data, rng):
    X, y, X_new, _ = data
    x, beta = X_new[0], rng.normal(size=4)
    assert_allclose(bvcore.ols_fit(X, y), LinearRegression(fit_intercept=False).fit(X, y).coef_)
    c = bvcore.ols_weights(X, x)
    assert c @ y == approx(x @ bvcore.ols_fit(X, y))
    least = 3 * x @ np.linalg.inv(X.T @ X) @ x
    assert bvcore.ols_variance(X, X_new, 3)[0] == approx(least)
    assert bvcore.linear_terms(c, X, x, beta, 3) == approx((0, least), abs=1e-10)
    bias, variance = bvcore.linear_terms(bvcore.unbiased_rival(X, x, rng), X, x, beta, 3)
    assert bias == approx(0, abs=1e-10) and variance > 1.01 * least
    assert bvcore.linear_terms([1, 2], [[1], [3]], [2], [10], 3) == (50, 15)


def test_subset_bias_is_the_omitted_part():
    X = [[1, 1], [1, -1], [0, 2]]
    assert_allclose(bvcore.subset_bias(X, [[4, 2]], [5, 3], [0]), [-6])
    assert_allclose(bvcore.subset_bias(X, [[4, 2]], [5, 3], []), [-26])


def test_ridge_matches_scikit_learn(data, rng):
    X, y, X_new, truth = data
    ridge, folds = Ridge(2.5, fit_intercept=False), rng.choice([2, 5, 9], 37)
    assert_allclose(bvcore.ridge_fit(X, y, 2.5), ridge.fit(X, y).coef_)
    held_out = cross_val_predict(ridge, X, y, cv=PredefinedSplit(folds))
    assert bvcore.cv_error(X, y, 2.5, folds) == approx(np.mean((held_out - y) ** 2))
    for n in (3, 12):
        Xs, ys = X[: 3 * n].reshape(3, n, 4), y[: 3 * n].reshape(3, n)
        fits = [ridge.fit(*pair).predict(X_new) for pair in zip(Xs, ys, strict=True)]
        swept = np.array(bvcore.ridge_sweep(Xs, ys, X_new, truth, [9, 2.5]))
        assert_allclose(swept[:, 1], bvcore.decompose(fits, truth, 0)[1:])


def test_basis_and_expected_loss_by_hand():
    assert_allclose(bvcore.gaussian_basis([0.3], [0.3, 0.5], 0.2), [[1, 1, np.exp(-0.5)]])
    assert bvcore.expected_loss(1, [0, 4], [0.75, 0.25]) == 3


@pytest.mark.parametrize(("penalty", "model"), [("ridge", Ridge), ("lasso", Lasso)])
def test_penalty_curve_matches_a_pipeline(data, penalty, model):
    X, y, X_test, y_test = data
    X[:, 3] = 0.1
    lams = [0.01, 0.4, 30]
    fits = [make_pipeline(StandardScaler(), model(lam, tol=1e-12)).fit(X, y).predict(X_test) for lam in lams]
    assert_allclose(
        bvcore.penalty_curve(*data, lams, penalty), ((fits - y_test) ** 2).mean(axis=1), rtol=1e-6
    )
    with pytest.raises(ValueError, match="penalty must be"):
        bvcore.penalty_curve(*data, lams, "l1")


@given(seeds, st.integers(2, 40), st.sampled_from([3, 20, 40, 500]), st.floats(-5, 0.5), st.booleans())
def test_lasso_closes_its_duality_gap(seed, n, p, log_lam, repeated):
    rng, lam = np.random.default_rng(seed), 10**log_lam
    X, y = bvcore.draw_noisy_copies(n, p, 10 ** rng.uniform(-1, 1), rng)
    if repeated:
        X[:, 0] = X[:, 1]
    intercept, w = bvcore.lasso_fit(X, y, lam)
    residual = y - intercept - X @ w
    primal = residual @ residual / (2 * n) + lam * np.abs(w) @ X.std(axis=0)
    feasible = residual / max(1, np.abs(StandardScaler().fit_transform(X).T @ residual).max() / (n * lam))
    assert (feasible @ (y - y.mean()) - feasible @ feasible / 2) / n == approx(primal, rel=1e-4)


def test_lasso_drops_the_features_that_scikit_learn_drops(rng):
    X, y = bvcore.draw_noisy_copies(40, 60, 3, rng)
    expected = Lasso(0.05, tol=1e-12, max_iter=10**5).fit(StandardScaler().fit_transform(X), y).coef_
    assert_allclose(bvcore.lasso_fit(X, y, 0.05)[1] * X.std(axis=0), expected, rtol=1e-5)


def test_noisy_copies_obey_their_formulas(rng):
    X, y = bvcore.draw_noisy_copies(200_000, 3, 2, rng)
    assert np.mean((y - bvcore.best_prediction(X, 2)) ** 2) == approx(
        bvcore.irreducible_error(3, 2), rel=0.02
    )
    w = np.array([0.5, -0.2, 0.1])
    assert np.mean((y - 0.7 - X @ w) ** 2) == approx(bvcore.rule_mse(0.7, w, 2), rel=0.02)
    assert_allclose(bvcore.descent_curve(X, y, [1, 3], 2, lambda X, y: (1, w[: X.shape[1]])), [2.25, 2.56])
    assert_allclose(bvcore.min_norm_fit([[3, 4]], [25]), [3, 4])


@given(seeds)
def test_descent_terms_add_up_to_the_mean_risk(seed):
    weights = np.random.default_rng(seed).normal(size=(5, 3))
    terms = bvcore.descent_terms(weights, 1.5)
    assert sum(terms) == approx(np.mean([bvcore.rule_mse(0, w, 1.5) for w in weights]))
    assert sum(terms[:2]) == approx(bvcore.rule_mse(0, weights.mean(axis=0), 1.5))


@given(seeds, st.integers(1, 6))
def test_zero_one_terms_give_the_expected_loss(seed, universes):
    rng = np.random.default_rng(seed)
    predictions, p_one = rng.integers(2, size=(universes, 9)), rng.integers(5, size=9) / 4
    direct = np.where(predictions, 1 - p_one, p_one).mean(axis=0)
    assert_allclose(bvcore.expected_zero_one(*bvcore.zero_one_terms(predictions, p_one)), direct, atol=1e-12)


def test_ties_and_bagging_by_hand():
    assert bvcore.main_prediction([[0, 1], [1, 1]]).tolist() == [0, 1]
    assert_allclose(bvcore.zero_one_terms([[0, 1], [1, 1]], [0.8, 0.5]), [[0.2, 0.5], [1, 1], [0.5, 0]])
    bagged = bvcore.bagged_predict([[1], [2]], [4, 8], [[0]], lambda X, y, _: [y.mean()], [[0, 0], [0, 1]])
    assert bagged.tolist() == [5]
    assert bvcore.ensemble_variance(8, 0.25, 3) == 4


@pytest.mark.parametrize("module", [bvcore.course.networks, bvcore.course.diagnosis])
def test_hand_worked_examples(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed


@given(seeds)
def test_averaged_variance_is_that_of_every_possible_pair_of_seeds(seed):
    table = np.random.default_rng(seed).exponential(size=(5, 4, 3))
    pairs = (table[:, :, None] + table[:, None, :]) / 2
    sources = bvcore.variance_sources(table)
    assert sum(sources) == approx(table.var(axis=(0, 1)).mean())
    assert bvcore.averaged_variance(*sources, 2) == approx(pairs.var(axis=(0, 1, 2)).mean())


def test_descent_from_zero_ends_at_the_minimum_norm_fit(rng):
    X, y = rng.normal(size=(4, 9)), rng.normal(size=4)
    assert_allclose(bvcore.gd_path(X, y, 0.1, 2000)[-1], bvcore.min_norm_fit(X, y), atol=1e-8)


@given(seeds, st.integers(1, 7), st.integers(0, 9))
def test_stopping_terms_are_those_of_descent_on_every_pattern_of_noise(seed, p, steps):
    rng = np.random.default_rng(seed)
    X, truth = rng.normal(size=(4, p)), rng.normal(size=4)
    noises = itertools.product([-1.5, 1.5], repeat=4)
    fits = [X @ bvcore.gd_path(X, truth + noise, 0.1, steps)[-1] for noise in noises]
    assert bvcore.stopping_terms(X, truth, 1.5**2, 0.1, steps) == approx(bvcore.decompose(fits, truth, 0)[1:])


def test_error_curves_match_scikit_learn(data, rng):
    X, y, _, _ = data
    orders = np.array([rng.permutation(37) for _ in range(3)])
    splits = [(order[:25], order[25:]) for order in orders]
    _, *scores = learning_curve(
        Ridge(), X, y, train_sizes=[9, 25], cv=splits, scoring="neg_mean_squared_error"
    )
    curves = bvcore.error_curves(lambda X, y, X_new: Ridge().fit(X, y).predict(X_new), X, y, [9, 25], orders)
    assert_allclose(curves, -np.mean(scores, axis=2))
    with pytest.raises(ValueError, match="from 1 to 36"):
        bvcore.error_curves(None, X, y, [37], orders)
