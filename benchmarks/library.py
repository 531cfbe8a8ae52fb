"""Time bvcore beside mlxtend and a plain scikit-learn loop, on the same work, and print the ratios.

Run ``python benchmarks/library.py [WORD ...]`` on a quiet machine; words select cases by name.
Every side gets one BLAS thread, and bvcore's time includes drawing the samples and its standard errors.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # must precede numpy; workers inherit it

import platform
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from joblib import cpu_count
from mlxtend.evaluate import bias_variance_decomp
from sklearn import clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bvcore
from bvcore import Resample, bias_variance, bias_variance_curve, populations

SEED = 0
TURNS = 3
SECONDS_PER_TURN = 0.1


@dataclass
class Case:
    name: str
    estimator: Any
    data: Any  # (X, y, X_test, y_test), or a population
    universes: int
    sweep: tuple[str, Sequence[Any]] | None = None
    target: float | None = None  # against mlxtend
    n_jobs: int = 1

    def variants(self) -> Iterator[tuple[Any, slice]]:
        """Each estimator of the sweep, and the columns that it sees."""
        if self.sweep is None:
            yield clone(self.estimator), slice(None)
            return
        name, values = self.sweep
        for value in values:
            if name == "n_features":
                yield clone(self.estimator), slice(value)
            else:
                yield clone(self.estimator).set_params(**{name: value}), slice(None)

    @property
    def classifies(self) -> bool:
        return isinstance(self.estimator, DecisionTreeClassifier)

    def samples(self) -> np.ndarray:
        """The rows that mlxtend draws from the same seed."""
        n = len(self.data[1])
        return np.random.RandomState(SEED).randint(n, size=(self.universes, n))


def cases() -> list[Case]:
    rng = np.random.default_rng(SEED)

    def linear(n: int, p: int, points: int) -> tuple:
        beta = rng.normal(size=p + 1)
        return *bvcore.draw_linear(n, beta, 5, rng), *bvcore.draw_linear(points, beta, 5, rng)

    def copies(n: int, p: int, points: int) -> tuple:
        return *bvcore.draw_noisy_copies(n, p, 6, rng), *bvcore.draw_noisy_copies(points, p, 6, rng)

    def sine(n: int) -> tuple:
        x = rng.random(n)
        return bvcore.gaussian_basis(x, np.linspace(0, 1, 24), 0.1), rng.normal(np.sin(2 * np.pi * x), 0.3)

    def changed(data: tuple, X: Callable = np.asarray, y: Callable = np.asarray) -> tuple:
        return X(data[0]), y(data[1]), X(data[2]), y(data[3])

    ols, knn, tree = LinearRegression(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)
    min_norm, ridge = LinearRegression(fit_intercept=False), Ridge(fit_intercept=False)
    alphas = ("alpha", np.exp(np.linspace(-6, 3, 40)))
    ks = ("n_neighbors", [1, 5, 10, 25, 50, 100, 200, 500])
    ps = ("n_features", range(10, 201, 10))
    labelled = changed(linear(1000, 10, 500), y=lambda y: (y > np.median(y)).astype(int))
    repeated = changed(linear(200, 10, 200), X=lambda X: np.hstack([X, X]))
    return [
        Case("OLS, n 30, p 5", ols, linear(30, 5, 100), 2000, target=300),
        Case("Ridge, 40 penalties, n 25, p 25", ridge, (*sine(25), *sine(200)), 100, alphas, 300),
        Case("kNN, 8 k, n 500", knn, linear(500, 2, 500), 20, ks, 15),
        Case("Min-norm, 20 p to 200, n 100", min_norm, copies(100, 200, 200), 50, ps, 15),
        Case("Tree, n 1,000, p 10, two workers", tree, linear(1000, 10, 500), 400, target=1.7, n_jobs=2),
        Case("SVR, n 1,000, p 10, two workers", SVR(), linear(1000, 10, 500), 100, target=1.7, n_jobs=2),
        Case("Large OLS, n 3,000, p 20", ols, linear(3000, 20, 1000), 500),
        Case("Large OLS, n 5,000, p 200", ols, linear(5000, 200, 1000), 20),
        Case("Large ridge, 40 penalties, n 2,000, p 100", Ridge(), linear(2000, 100, 1000), 20, alphas),
        Case("Large kNN, 8 k, n 5,000", knn, linear(5000, 2, 2000), 10, ks),
        Case(
            "Large min-norm, 10 p to 1,000, n 500",
            min_norm,
            copies(500, 1000, 500),
            5,
            (ps[0], range(100, 1001, 100)),
        ),
        Case("kNN, one k, n 500", knn, linear(500, 2, 500), 200),
        Case("kNN, one k, n 5,000, p 30", knn, linear(5000, 30, 1000), 40),
        Case("kNN, one k, fresh draws, n 500", knn, populations.linear(X_test=500), 200),
        Case("kNN, one k, fresh draws, n 2,000, p 30", knn, populations.linear(2000, [1] * 31), 40),
        Case("kNN, tied distances, n 500", knn, changed(linear(500, 2, 500), X=np.round), 200),
        Case("OLS, repeated columns, n 200", ols, repeated, 500),
        Case("Tree, n 50, one worker", tree, linear(50, 2, 100), 1000),
        Case("Tree, 0-1 loss, n 1,000, one worker", DecisionTreeClassifier(random_state=0), labelled, 100),
    ]


def run_bvcore(case: Case) -> Any:
    source = Resample(*case.data, samples=case.samples()) if isinstance(case.data, tuple) else case.data
    options = {"universes": case.universes, "corrected": False, "random_state": SEED, "n_jobs": case.n_jobs}
    if case.sweep is None:
        result = bias_variance(case.estimator, source, **options)
    else:
        result = bias_variance_curve(case.estimator, source, *case.sweep, **options)
    assert np.all(result.se.total >= 0)
    return result


def run_mlxtend(case: Case) -> np.ndarray:
    X, y, X_test, y_test = case.data
    options = {
        "loss": "0-1_loss" if case.classifies else "mse",
        "num_rounds": case.universes,
        "random_seed": SEED,
    }
    return np.array(
        [
            bias_variance_decomp(e, X[:, kept], y, X_test[:, kept], y_test, **options)
            for e, kept in case.variants()
        ]
    )


def run_loop(case: Case) -> np.ndarray:
    """Draw, clone, fit and predict, and nothing else."""
    if isinstance(case.data, tuple):
        X, y, X_test, _ = case.data
        sets = ((X[rows], y[rows]) for rows in case.samples())
    else:
        rng, source = np.random.default_rng(SEED), case.data
        X_test = source.X(source.X_test, rng)
        tables = (source.X(source.n, rng) for _ in range(case.universes))
        sets = ((X, rng.normal(source.truth(X), source.noise_var**0.5)) for X in tables)
    variants = list(case.variants())
    return np.array(
        [[clone(e).fit(X[:, kept], y).predict(X_test[:, kept]) for e, kept in variants] for X, y in sets]
    )


def race(case: Case, runs: list[Callable[[Case], Any]]) -> tuple[np.ndarray, list[Any]]:
    """The least wall time of each side, and its result. Sides take turns, so that drift hits all alike."""
    best, results = np.full(len(runs), np.inf), []
    for _ in range(TURNS):
        results = []
        for side, run in enumerate(runs):
            end = time.perf_counter() + SECONDS_PER_TURN
            while (start := time.perf_counter()) < end:
                result = run(case)
                best[side] = min(best[side], time.perf_counter() - start)
            results.append(result)
    return best, results


def compare(case: Case) -> str:
    resampled = isinstance(case.data, tuple)  # mlxtend cannot draw from a population
    times, results = race(case, [run_bvcore, run_loop] + [run_mlxtend] * resampled)
    ratios = times / times[0]
    against = verdict = "-"
    if resampled:
        ours = results[0]
        found = np.column_stack([ours.total, ours.terms[ours.summands[0]], ours.variance])
        np.testing.assert_allclose(found, results[2], rtol=1e-7, err_msg=case.name)
        against = f"{ratios[2]:.3g}x"
        if case.target:
            verdict = f"{case.target:g}x, {'met' if ratios[2] >= case.target else 'missed'}"
    cells = [
        case.name,
        f"{case.universes:,}",
        f"{times[0] * 1e3:,.1f}",
        against,
        verdict,
        f"{ratios[1]:.3g}x",
    ]
    return f"| {' | '.join(cells)} |"


def main(words: list[str]) -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "mlxtend"))
    print(f"{cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}.")
    print(f"Best wall time of {TURNS} turns, after workers start. Results match mlxtend to 1e-7.\n")
    print("| Case | Universes | bvcore, ms | Against mlxtend | Target | Against a loop (target 1x) |")
    print("|---|--:|--:|--:|---|--:|")
    for case in cases():
        if not words or any(word.lower() in case.name.lower() for word in words):
            print(compare(case), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
