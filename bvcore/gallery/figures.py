"""Each figure fills a left and a right panel, and returns its numbers as text."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bvcore
from bvcore import bias_variance, bias_variance_curve, populations
from bvcore.gallery.descent import lasso_curve, min_norm_terms
from bvcore.style import BIAS, COLOURS, LABELS, NOISE, TOTAL, VARIANCE

SEED = 0
DOTS: dict[str, Any] = {"marker": "o", "linestyle": "", "alpha": 0.45}


def sample_mean(left: Axes, right: Axes) -> str:
    mu, sigma, n = 5.49, 4.31, 10
    result = bias_variance(
        DummyRegressor(), populations.rookies(), universes=100_000, return_predictions=True, random_state=SEED
    )
    x = np.linspace(0, 12, 200)
    left.hist(
        np.ravel(result.predictions),
        x[::3].tolist(),
        density=True,
        color=VARIANCE,
        alpha=0.45,
        label="simulated",
    )
    left.plot(x, stats.gamma(n * (mu / sigma) ** 2, scale=sigma**2 / (n * mu)).pdf(x), TOTAL, label="theory")
    left.axvline(mu, color=NOISE, linestyle="--", label="population mean")
    left.set(title="100,000 means of 10 rookies", xlabel="mean points per game", ylabel="density")
    left.legend()
    sizes, fine = range(2, 31, 2), np.linspace(2, 30, 200)
    totals = [
        bias_variance(DummyRegressor(), populations.rookies(size), universes=5000, random_state=size).total
        for size in sizes
    ]
    right.plot(sizes, totals, color=VARIANCE, label="sample mean, simulated", **DOTS)
    right.plot(fine, sigma**2 * (1 + 1 / fine), VARIANCE, label="sample mean: noise + variance")
    right.axhline(sum(bvcore.constant_terms(7, mu, sigma)), color=BIAS, label="guess of 7: noise + bias²")
    right.axhline(sigma**2, color=NOISE, label="noise")
    right.set(title=f"The mean beats a guess of 7 from n = {bvcore.break_even_n(7, mu, sigma)}")
    right.set(xlabel="sample size n", ylabel="expected squared error")
    right.legend()
    return f"{result}\nStandard error of the mean: {result.variance**0.5:.3f}"


def knn(left: Axes, right: Axes) -> str:
    ks = [1, 2, 3, 5, 10, 18, 25, 50, 100, 200, 500]
    sweep = partial(bias_variance_curve, param_name="n_neighbors", param_range=ks, random_state=SEED)
    everywhere = sweep(KNeighborsRegressor(), populations.linear(X_test=2000), universes=100)
    everywhere.plot(left).set(title="Averaged over 2,000 test points", xlabel="neighbours k")
    point = sweep(
        KNeighborsRegressor(), populations.linear(X_test=[[1, 1]]), universes=10_000, return_predictions=True
    )
    errors = np.squeeze(point.predictions) - 6
    right.plot(ks, errors[:10].T, color=VARIANCE, linewidth=0.8, alpha=0.6)
    right.lines[0].set_label("ten training sets")
    right.plot(ks, point.pointwise.bias, color=BIAS, linewidth=2.5, label="bias, over 10,000")
    right.axhline(0, color=NOISE)
    right.set(title="At (1, 1), where the truth is 6", xscale="log")
    right.set(xlabel="neighbours k", ylabel="prediction less truth")
    right.legend()
    columns = {"k": ks, "RMSE": everywhere.total**0.5, "bias at (1, 1)": point.pointwise.bias[:, 0]}
    return _table(columns | {"variance at (1, 1)": point.variance})


def ols(left: Axes, right: Axes) -> str:
    n, ps, fine = 30, np.arange(5, 21), np.linspace(5, 20, 100)
    beta = [0, 1, -1, 0.5, 0.5, 0.25] + [0] * 15
    rule = LinearRegression(fit_intercept=False)
    sweep = partial(bias_variance_curve, rule, param_name="n_features", param_range=ps, random_state=SEED)
    random = sweep(populations.linear(n, beta, 1, X_test=10_000), universes=10_000)
    X = np.random.default_rng(SEED).standard_normal((n, 20))
    fixed = sweep(bvcore.Population(X, lambda X: X @ beta[1:], 1), universes=2000)
    left.plot(ps, random.variance, color=VARIANCE, label="simulated", **DOTS)
    left.plot(ps, fixed.variance, color=VARIANCE, **DOTS)
    left.plot(fine, fine / (n - fine - 1), VARIANCE, label="random X: σ²p / (n − p − 1)")
    left.plot(fine, fine / n, VARIANCE, linestyle="--", label="fixed X, at its rows: σ²p / n")
    left.set(
        title="Useless features add only variance", xlabel="features p, of which 5 matter", xticks=ps[::5]
    )
    left.set(ylabel="variance of OLS")
    left.legend()
    source = populations.linear(n, [0] + [0.25] * 20, 1)
    ridge = bias_variance_curve(
        Ridge(fit_intercept=False),
        source,
        "alpha",
        2.0 ** np.arange(-6, 10),
        universes=2000,
        random_state=SEED,
    )
    ridge.plot(right).axhline(1 + 20 / 9, color=TOTAL, linestyle=":", label="total of OLS, theory")
    right.set(title="Ridge beats OLS by accepting bias", xlabel="penalty λ", ylim=(0, 4.4))
    right.legend(ncols=3, loc="upper center")
    table = _table({"p": ps, "random X": random.variance, "fixed X": fixed.variance})
    return f"Variance of OLS\n{table}\n{ridge}"


def sine(left: Axes, right: Axes) -> str:
    basis = FunctionTransformer(partial(bvcore.gaussian_basis, centres=np.linspace(0, 1, 24), width=0.1))
    rule, logs = make_pipeline(basis, Ridge(fit_intercept=False)), np.linspace(-3, 3, 61)
    sweep = partial(bias_variance_curve, rule, populations.sine(), "ridge__alpha", random_state=SEED)
    fits = sweep(np.exp([-6, 2.6]), universes=20, return_predictions=True)
    x = fits.X_test[:, 0]
    for curves, colour, label in zip(
        np.swapaxes(fits.predictions, 0, 1), (VARIANCE, BIAS), ("−6", "2.6"), strict=True
    ):
        left.plot(x, curves.T, colour, linewidth=0.7, alpha=0.5)[0].set_label(f"ln λ = {label}")
    left.plot(x, np.sin(2 * np.pi * x), TOTAL, linewidth=2, label="sin 2πx")
    left.set(title="Twenty fits at each of two penalties", xlabel="x", ylabel="t", ylim=(-2, 2))
    left.legend()
    result = sweep(np.exp(logs), universes=2000)
    crossing, best = np.interp(0, result.bias2 - result.variance, logs), np.log(result.best_param)
    result.plot(right).axvline(np.exp(best), color=TOTAL, linestyle=":")
    right.set(title=f"Least error at ln λ = {best:.1f}; the terms cross at {crossing:.2f}", xlabel="ln λ")
    right.set_xticks(np.exp(logs[::10]), [f"{log:.0f}" for log in logs[::10]])
    right.minorticks_off()
    return f"Least test MSE {result.total.min():.4f} at ln lambda {best:.1f}; crossing at {crossing:.2f}"


def min_norm(left: Axes, right: Axes) -> str:
    n, ps, fine = 100, [p for p in range(10, 201, 10) if p != 100], range(5, 201)
    table = {"p": np.array(ps)}
    for ax, tau, top in ((left, 0.6, 0.06), (right, 6.0, 4.0)):
        rng = np.random.default_rng(SEED)
        sets = [bvcore.draw_noisy_copies(n, max(ps), tau, rng) for _ in range(200)]
        found = np.array(
            [bvcore.descent_terms([bvcore.min_norm_fit(X[:, :p], y) for X, y in sets], tau) for p in ps]
        )
        theory = np.array([min_norm_terms(n, p, tau) for p in fine])
        for index, name in enumerate(("noise", "bias2", "variance", "total")):
            dots, line = (
                terms.sum(axis=1) if name == "total" else terms[:, index] for terms in (found, theory)
            )
            ax.plot(ps, dots, color=COLOURS[name], **DOTS)
            ax.plot(fine, line, COLOURS[name], label=LABELS[name])
        ax.set(title=f"Minimum norm, n = {n}, τ = {tau:g}", ylim=(-top / 30, top))
        ax.set(xlabel="features p", ylabel="expected squared error")
        ax.legend(title="dots: simulated\nlines: theory")
        table[f"total, tau {tau:g}"] = found.sum(axis=1)
    return _table(table)


def lasso(left: Axes, right: Axes) -> str:
    ps = range(100, 2001, 100)
    table = {"p": np.array(ps)}
    for ax, tau in ((left, 2), (right, 20)):
        errors = table[f"test MSE, tau {tau}"] = lasso_curve(tau, ps, SEED, n_jobs=-1)
        ax.plot(ps, errors, color=TOTAL, marker=".", label="exact test MSE")
        ax.plot(ps, [bvcore.irreducible_error(p, tau) for p in ps], NOISE, label="noise, τ² / (τ² + p)")
        ax.axvline(1000, color=NOISE, linestyle=":", label="p = n")
        ax.set(title=f"Lasso, n = 1000, λ = 0.001, τ = {tau}", ylim=(0, None))
        ax.set(xlabel="features p", ylabel="expected squared error")
        ax.legend()
    return _table(table)


def bagging(left: Axes, right: Axes) -> str:
    tree = DecisionTreeRegressor()
    right.sharey(left)
    text = []
    for ax, rule, title in ((left, tree, "One tree"), (right, BaggingRegressor(tree, 20), "20 bagged trees")):
        result = bias_variance(rule, populations.sine(50), universes=300, random_state=SEED, n_jobs=-1)
        result.plot(ax, feature=0).set(title=title, xlabel="x", ylim=(-0.01, 0.3))
        ax.legend(ncols=2, loc="upper center")
        text.append(repr(result))
    return "\n".join(text)


def zero_one(left: Axes, right: Axes) -> str:
    source, depths = populations.two_classes(X_test=4000), range(1, 11)
    result = bias_variance_curve(DecisionTreeClassifier(), source, "max_depth", depths, random_state=SEED)
    result.plot(left).set(title="Trees under 0-1 loss", xlabel="depth", ylim=(None, 0.3))
    left.legend(ncols=2, loc="upper center")
    x1, x2 = result.X_test.T
    effect = result.pointwise.variance_effect[1]
    dots = right.scatter(x1, x2, c=effect, s=8, cmap="PuOr_r", vmin=-0.3, vmax=0.3)
    right.figure.colorbar(dots, label="effect of variance", extend="both")
    x = np.linspace(-1, 1, 100)
    right.plot(x, np.sin(np.pi * x) / 2, TOTAL, label="Bayes boundary")
    right.set(
        title="Depth 2: variance helps where the tree is biased",
        xlabel="x₁",
        ylabel="x₂",
        xticks=[-1, 0, 1],
        yticks=[-1, 0, 1],
    )
    right.legend()
    return repr(result)


def _table(columns: dict) -> str:
    return pd.DataFrame(columns).to_string(index=False, float_format="{:.4f}".format)


FIGURES = {
    draw.__name__.replace("_", "-"): draw
    for draw in (sample_mean, knn, ols, sine, min_norm, lasso, bagging, zero_one)
}
