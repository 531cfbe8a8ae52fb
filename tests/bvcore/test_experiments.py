"""The course's experiments, against values computed independently of this project.

Simulated figures must agree within four standard errors, ours and the reference's combined.
"""

from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bvcore
from bvcore import Population, bias_variance, bias_variance_curve, populations
from bvcore.gallery.__main__ import main
from bvcore.gallery.descent import lasso_curve, min_norm_terms

KS = [1, 5, 10, 25, 50, 100, 200, 500]
OLS = LinearRegression(fit_intercept=False)


def agrees(found, se, expected, expected_se=0.0):
    np.testing.assert_array_less(np.abs(np.subtract(found, expected)), 4 * np.hypot(se, expected_se))


def isotropic(p):
    """Test points with the mean and covariance of standard normals: exact for linear rules."""
    return np.sqrt(p) * np.vstack([np.eye(p), -np.eye(p)])


def test_sample_mean():
    result = bias_variance(DummyRegressor(), populations.rookies(), universes=40_000, random_state=0)
    agrees(result.variance, result.se.variance, 1.8576)
    agrees(result.total, result.se.total, 20.4337)
    assert result.variance**0.5 == approx(1.363, abs=0.015)
    assert bvcore.mean_terms(4.31, 10) == approx((18.5761, 0, 1.8576), abs=1e-4)
    assert bvcore.constant_terms(10, 5.49, 4.31) == approx((18.5761, 20.3401, 0))


@pytest.mark.parametrize(("c", "n", "w"), [(10, 1, 0.9163), (7, 9, 0.5511), (6, 72, 0.1228), (0, 1, 0.9419)])
def test_break_even_and_shrinkage(c, n, w):
    assert bvcore.break_even_n(c, 5.49, 4.31) == n
    assert bvcore.best_shrinkage(c, 5.49, 4.31, 10) == approx(w, abs=5e-5)


def test_knn_at_one_point():
    source = populations.linear(X_test=[[1, 1]])
    result = bias_variance_curve(
        KNeighborsRegressor(), source, "n_neighbors", KS, universes=6000, random_state=0
    )
    bias = [-0.027, -0.082, -0.147, -0.337, -0.637, -1.182, -2.139, -5]
    agrees(result.pointwise.bias[:, 0], result.pointwise_se.bias[:, 0], bias, 0.001)
    agrees(
        result.variance, result.se.variance, [5.070, 1.043, 0.539, 0.237, 0.137, 0.085, 0.057, 0.036], 0.0005
    )
    assert result.best_param == 25


@pytest.mark.parametrize(
    ("noise_var", "expected"),
    [
        (5, [3.186, 2.481, 2.393, 2.380, 2.445, 2.605, 2.941, 4.246]),
        (25, [7.082, 5.491, 5.266, 5.144, 5.136, 5.195, 5.362, 6.170]),
    ],
)
def test_knn_rmse_table(noise_var, expected):
    draw = partial(bvcore.draw_linear, 500, [1, 2, 3], noise_var, np.random.default_rng(0))
    mse = np.array([bvcore.rmse_curve(*draw(), *draw(), KS) for _ in range(100)]) ** 2
    agrees(mse.mean(axis=0) ** 0.5, stats.sem(mse**0.5), expected, 0.004)


def test_ols_variance_formulas():
    beta = [0, 1, -1, 0.5, 0.5, 0.25]
    assert bias_variance(OLS, populations.linear(30, beta, 1, fixed_X=True), exact=True).bias2 < 1e-20
    X = np.random.default_rng(0).normal(size=(30, 5))
    assert bias_variance(OLS, Population(X, lambda X: X @ beta[1:], 1), exact=True).variance == approx(5 / 30)
    source = populations.linear(30, beta + [0] * 10, 1, X_test=isotropic(15))
    random = bias_variance_curve(OLS, source, "n_features", [5, 6, 10, 15], universes=4000, random_state=0)
    agrees(random.variance, random.se.variance, [0.2083, 0.2609, 0.5263, 1.0714])
    centred = bias_variance_curve(
        LinearRegression(), source, "n_features", [5], universes=4000, random_state=0
    )
    agrees(centred.variance, centred.se.variance, 0.2580)


@pytest.mark.parametrize(
    ("rho", "bias2", "variance"), [(0, 9, 0.3571), (0.5, 6.75, 0.2768), (0.9, 1.71, 0.0968)]
)
def test_omitted_variable(rho, bias2, variance):
    mix = np.linalg.cholesky([[1, rho], [rho, 1]]).T
    source = Population(
        lambda n, rng: rng.normal(size=(n, 2)) @ mix, lambda X: X @ [2, 3], 1, n=30, X_test=isotropic(2) @ mix
    )
    result = bias_variance_curve(OLS, source, "n_features", [1, 2], universes=3000, random_state=0)
    agrees(result.bias2, result.se.bias2, [bias2, 0])
    agrees(result.variance, result.se.variance, [variance, 0.0741])


def test_ridge_beats_ols():
    source = populations.linear(30, [0] + [0.25] * 20, 1, X_test=isotropic(20))
    ridge = Ridge(fit_intercept=False)
    result = bias_variance_curve(ridge, source, "alpha", [0, 4, 16, 64], universes=3000, random_state=0)
    agrees(result.bias2, result.se.bias2, [0, 0.063, 0.264, 0.656], 0.001)
    agrees(result.variance, result.se.variance, [2.221, 0.732, 0.310, 0.089], [0.014, 0.003, 0.002, 0.001])


def test_sine():
    basis = FunctionTransformer(partial(bvcore.gaussian_basis, centres=np.linspace(0, 1, 24), width=0.1))
    rule, logs = make_pipeline(basis, Ridge(fit_intercept=False)), np.arange(-40, 27) / 10
    result = bias_variance_curve(
        rule, populations.sine(), "ridge__alpha", np.exp(logs), universes=1500, random_state=0
    )
    rows = result.to_frame()[np.isin(logs, [-4, -2.4, -1, -0.3, 0.5, 1, 2.6])]
    agrees(rows.bias2, rows.bias2_se, [0.00028, 0.00049, 0.0011, 0.00198, 0.0048, 0.00913, 0.07155], 5e-5)
    agrees(rows.variance, rows.variance_se, [0.0564, 0.0384, 0.028, 0.0236, 0.019, 0.0165, 0.0107], 2e-4)
    agrees(result.total.min(), result.se.total[result.total.argmin()], 0.1138, 1e-4)
    assert np.log(result.best_param) == approx(0.4, abs=0.11)
    assert np.interp(0, result.bias2 - result.variance, logs) == approx(1.36, abs=0.06)


@pytest.mark.parametrize(
    ("n", "tau", "p", "bias2", "variance"),
    [
        (100, 6, 20, 0, 0.1627),
        (100, 6, 120, 0.0015, 1.2236),
        (100, 2, 200, 0.0004, 0.0204),
        (10, 2, 20, 0.0216, 0.2192),
    ],
)
def test_min_norm(n, tau, p, bias2, variance):
    assert min_norm_terms(n, p, tau)[1:] == approx((bias2, variance), abs=2e-4)
    X_test = isotropic(p) @ np.linalg.cholesky(tau**2 * np.eye(p) + 1).T
    result = bias_variance(
        OLS, populations.noisy_copies(n, p, tau, X_test=X_test), universes=600, random_state=0
    )
    agrees([result.bias2, result.variance], [result.se.bias2, result.se.variance], [bias2, variance], 5e-5)


@pytest.mark.parametrize(
    ("tau", "expected", "se"),
    [
        (0.6, [0.0394, 0.0167, 0.0123, 0.0084, 0.0066, 0.0061], 1e-4),
        (6, [0.880, 0.779, 0.814, 1.794, 0.679, 0.481], [0.005, 0.007, 0.011, 0.055, 0.010, 0.005]),
    ],
)
def test_small_lasso(tau, expected, se):
    rng, fit, ps = np.random.default_rng(0), partial(bvcore.lasso_fit, lam=0.001), [10, 30, 50, 100, 150, 200]
    curves = [
        bvcore.descent_curve(*bvcore.draw_noisy_copies(100, 200, tau, rng), ps, tau, fit) for _ in range(30)
    ]
    agrees(np.mean(curves, axis=0), stats.sem(curves), expected, se)


def test_full_size_lasso():
    # The reference for tau 20 used this very draw; that for tau 2 is a mean of four, with sd up to 0.0004.
    ps = [100, 400, 800, 1000, 1500, 2000]
    assert_allclose(lasso_curve(20, ps, seed=0), [0.891, 0.775, 1.041, 1.105, 0.620, 0.496], atol=6e-4)
    assert_allclose(lasso_curve(2, ps, seed=0), [0.0430, 0.0149, 0.0099, 0.0087, 0.0073, 0.0073], atol=4e-4)


def test_gallery_command(tmp_path):
    result = CliRunner().invoke(main, ["sine", "--out", str(tmp_path / "new")])
    assert "at ln lambda 0.4" in result.output
    assert imread(tmp_path / "new" / "sine.png").std() > 0.05
    assert CliRunner().invoke(main, ["cosine"]).exit_code == 2
