"""Time bvcore beside mlxtend and a plain scikit-learn loop, on the same work, and print the ratios.

Run ``python benchmarks/library.py [WORD ...]`` on a quiet machine; words select cases by name.
On a busy one, ``--cpu`` compares processor time instead, and leaves out the cases with two workers.
Every side gets one BLAS thread, and bvcore's time includes drawing the samples and its standard errors.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # must precede numpy; workers inherit it

import platform
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np
from joblib import cpu_count
from mlxtend.evaluate import bias_variance_decomp
from sklearn import clone, ensemble
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bvcore
from bvcore import Resample, bias_variance, bias_variance_curve, populations

Clock = Callable[[], float]

SEED = 0
TURNS = 3
SECONDS_PER_TURN = 0.03
# A side gets no further turn once it has taken this long.
SECONDS_PER_SIDE = 0.5


@dataclass
class Case:
    name: str
    estimator: Any
    data: Any  # (X, y, X_test, y_test), or a population
    universes: int
    sweep: tuple[str, Sequence[Any]] | None = None
    target: float | None = None  # against the faster of mlxtend and the loop
    n_jobs: int = 1
    random: bool = False  # the estimator is unseeded, so results agree only in distribution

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

    def samples(self) -> np.ndarray:
        """The rows that mlxtend draws from the same seed."""
        n = len(self.data[1])
        return np.random.RandomState(SEED).randint(n, size=(self.universes, n))


def linear(n: int, p: int, points: int) -> tuple:
    rng = np.random.default_rng(SEED)
    beta = rng.normal(size=p + 1)
    return *bvcore.draw_linear(n, beta, 5, rng), *bvcore.draw_linear(points, beta, 5, rng)


def labelled(n: int, p: int, points: int) -> tuple:
    X, y, X_test, y_test = linear(n, p, points)
    return X, (y > np.median(y)).astype(int), X_test, (y_test > np.median(y)).astype(int)


def last_step(*steps: Any, **sweep: Sequence[Any]) -> tuple[Any, tuple[str, Sequence[Any]]]:
    """A pipeline, and a sweep of one parameter of its last step."""
    pipeline, ((name, values),) = make_pipeline(*steps), sweep.items()
    return pipeline, (f"{pipeline.steps[-1][0]}__{name}", values)


def everyday_sweeps(n: int) -> list[Case]:
    """Common sweeps on `n` rows. The targets are for 300."""
    rng = np.random.default_rng(SEED)
    x = rng.random((n + 200, 1))
    y = rng.normal(np.sin(2 * np.pi * x[:, 0]), 0.3)
    wave, numbers, labels = (x[:n], y[:n], x[n:], y[n:]), linear(n, 10, 200), labelled(n, 10, 200)
    ks, alphas, depths = [1, 3, 5, 9, 15, 25, 35, 51], np.geomspace(1e-3, 1, 10), ("max_depth", range(1, 11))
    polynomial = make_pipeline(PolynomialFeatures(), LinearRegression())
    scaled_knn, scaled_ks = last_step(StandardScaler(), KNeighborsRegressor(), n_neighbors=ks)
    sizes = ("n_estimators", [2, 4, 6, 8, 10, 12])
    rounds = ("n_estimators", [5, 10, 15, 20, 25, 30])
    found = [
        Case(
            "Polynomial, 10 degrees", polynomial, wave, 50, ("polynomialfeatures__degree", range(1, 11)), 100
        ),
        Case("kNN classifier, 8 k", KNeighborsClassifier(), labels, 50, ("n_neighbors", ks), 40),
        Case("Scaler and kNN, 8 k", scaled_knn, numbers, 30, scaled_ks, 15),
        Case("Scaler and ridge", make_pipeline(StandardScaler(), Ridge()), numbers, 200, None, 10),
        Case("Scaler and OLS", make_pipeline(StandardScaler(), LinearRegression()), numbers, 200, None, 10),
        Case("Lasso, 10 penalties", Lasso(), numbers, 50, ("alpha", alphas), 10),
        Case("Elastic net, 10 penalties", ElasticNet(), numbers, 50, ("alpha", alphas), 10),
        Case("Tree, 10 depths", DecisionTreeRegressor(), numbers, 30, depths, 5, random=True),
        Case("Seeded tree, 10 depths", DecisionTreeRegressor(random_state=0), numbers, 20, depths),
        Case(
            "Boosting, 6 sizes", ensemble.GradientBoostingRegressor(random_state=0), numbers, 6, rounds, 2.7
        ),
        Case("Forest, 6 sizes", ensemble.RandomForestRegressor(random_state=0), numbers, 6, sizes, 1.8),
    ]
    for case in found:
        case.name += f", n {n:,}"
        if n > 300:
            case.target, case.universes = None, max(3, case.universes // 3)
    return found


def untuned_cases() -> list[Case]:
    """scikit-learn's own data sets, with rules for which no code was adjusted."""

    def halves(load: Callable) -> tuple:
        X, y = load(return_X_y=True)
        return X[::2], y[::2], X[1::2], y[1::2]

    diabetes, cancer, digits, wine = map(halves, (load_diabetes, load_breast_cancer, load_digits, load_wine))
    strengths, scale = np.geomspace(0.01, 100, 6), StandardScaler()
    pipelines = [
        (
            "PCA and kNN, 4 k, digits",
            digits,
            last_step(PCA(16), KNeighborsClassifier(), n_neighbors=[1, 3, 9, 27]),
        ),
        (
            "Splines and ridge, 6 penalties, diabetes",
            diabetes,
            last_step(SplineTransformer(), Ridge(), alpha=strengths),
        ),
        ("Scaler and lasso, 6 penalties, diabetes", diabetes, last_step(scale, Lasso(), alpha=strengths)),
        ("Scaler and logistic, 6 C, cancer", cancer, last_step(scale, LogisticRegression(), C=strengths)),
        ("Scaler and SVC, 6 C, cancer", cancer, last_step(scale, SVC(), C=strengths)),
    ]
    cubic = make_pipeline(scale, PolynomialFeatures(), Ridge())
    adaboost, forest = ensemble.AdaBoostClassifier(random_state=0), ensemble.RandomForestClassifier(10)
    seeded = ensemble.RandomForestClassifier(10, random_state=0)
    boosted = ensemble.GradientBoostingRegressor(n_estimators=10, random_state=0)
    weighted, weighted_ks = last_step(
        scale, KNeighborsClassifier(weights="distance"), n_neighbors=[1, 3, 9, 27]
    )
    return [
        *(Case(name, rule, data, 15, sweep) for name, data, (rule, sweep) in pipelines),
        Case(
            "Polynomial and ridge, 3 degrees, diabetes",
            cubic,
            diabetes,
            20,
            ("polynomialfeatures__degree", [1, 2, 3]),
        ),
        Case(
            "kNN on tied pixels, 4 k, digits",
            KNeighborsClassifier(),
            digits,
            10,
            ("n_neighbors", [1, 3, 9, 27]),
        ),
        Case("AdaBoost, 4 sizes, cancer", adaboost, cancer, 5, ("n_estimators", [2, 5, 10, 20])),
        Case("Forest, 4 depths, cancer", forest, cancer, 10, ("max_depth", [1, 2, 4, None]), random=True),
        Case("Seeded forest, 4 depths, cancer", seeded, cancer, 8, ("max_depth", [1, 2, 4, None])),
        Case("Seeded forest, 5 leaf sizes, wine", seeded, wine, 8, ("min_samples_leaf", [1, 2, 4, 8, 16])),
        Case("Seeded boosting, 4 depths, diabetes", boosted, diabetes, 5, ("max_depth", [1, 2, 3, 5])),
        Case(
            "Seeded tree, 8 depths, wine",
            DecisionTreeClassifier(random_state=0),
            wine,
            30,
            ("max_depth", range(1, 9)),
        ),
        Case("Scaler and weighted kNN, 4 k, wine", weighted, wine, 20, weighted_ks),
        Case(
            "Manhattan kNN, 8 k, diabetes",
            KNeighborsRegressor(p=1),
            diabetes,
            15,
            ("n_neighbors", range(1, 32, 4)),
        ),
        Case("Naive Bayes, wine", GaussianNB(), wine, 200),
    ]


def course_cases() -> list[Case]:
    """The course's experiments, larger ones like them, and some that no shortcut suits."""
    rng = np.random.default_rng(SEED)

    def copies(n: int, p: int, points: int) -> tuple:
        return *bvcore.draw_noisy_copies(n, p, 6, rng), *bvcore.draw_noisy_copies(points, p, 6, rng)

    def sine(n: int) -> tuple:
        x = rng.random(n)
        return bvcore.gaussian_basis(x, np.linspace(0, 1, 24), 0.1), rng.normal(np.sin(2 * np.pi * x), 0.3)

    def changed(data: tuple, X: Callable) -> tuple:
        return X(data[0]), data[1], X(data[2]), data[3]

    ols, knn, tree = LinearRegression(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)
    min_norm, ridge = LinearRegression(fit_intercept=False), Ridge(fit_intercept=False)
    alphas = ("alpha", np.exp(np.linspace(-6, 3, 40)))
    ks = ("n_neighbors", [1, 5, 10, 25, 50, 100, 200, 500])
    ps = ("n_features", range(10, 201, 10))
    repeated = changed(linear(200, 10, 200), X=lambda X: np.hstack([X, X]))
    return [
        Case("OLS, n 30, p 5", ols, linear(30, 5, 100), 2000, target=300),
        Case("Ridge, 40 penalties, n 25, p 25", ridge, (*sine(25), *sine(200)), 100, alphas, 300),
        Case("kNN, 8 k, n 500", knn, linear(500, 2, 500), 20, ks, 15),
        Case("Min-norm, 20 p to 200, n 100", min_norm, copies(100, 200, 200), 50, ps, 15),
        Case("Tree, n 1,000, p 10, two workers", tree, linear(1000, 10, 500), 400, target=1.7, n_jobs=2),
        Case("SVR, n 1,000, p 10, two workers", SVR(), linear(1000, 10, 500), 100, target=1.7, n_jobs=2),
        Case("Large OLS, n 3,000, p 20", ols, linear(3000, 20, 1000), 300),
        Case("Large OLS, n 5,000, p 200", ols, linear(5000, 200, 1000), 20),
        Case("Large ridge, 40 penalties, n 2,000, p 100", Ridge(), linear(2000, 100, 1000), 10, alphas),
        Case("Large kNN, 8 k, n 5,000", knn, linear(5000, 2, 2000), 5, ks),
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
        Case(
            "Tree, 0-1 loss, n 1,000, one worker",
            DecisionTreeClassifier(random_state=0),
            labelled(1000, 10, 500),
            100,
        ),
    ]


def run_bvcore(case: Case) -> Any:
    source = Resample(*case.data, samples=case.samples()) if isinstance(case.data, tuple) else case.data
    options = {"universes": case.universes, "corrected": False, "random_state": SEED, "n_jobs": case.n_jobs}
    options["full_fit"] = False  # the other sides make no such fit
    if case.sweep is None:
        result = bias_variance(case.estimator, source, **options)
    else:
        result = bias_variance_curve(case.estimator, source, *case.sweep, **options)
    assert np.all(result.se.total >= 0)
    return result


def run_mlxtend(case: Case) -> np.ndarray:
    X, y, X_test, y_test = case.data
    options = {
        "loss": "0-1_loss" if is_classifier(case.estimator) else "mse",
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


def race(case: Case, runs: list[Callable[[Case], Any]], clock: Clock) -> tuple[np.ndarray, list[Any]]:
    """The least time of each side, and its result. Sides take turns, so that drift hits all alike."""
    best, spent, results = np.full(len(runs), np.inf), np.zeros(len(runs)), [None] * len(runs)
    for _ in range(TURNS):
        for side in np.flatnonzero(spent < SECONDS_PER_SIDE):
            begun = clock()
            while (start := clock()) < begun + SECONDS_PER_TURN:
                results[side] = runs[side](case)
                best[side] = min(best[side], clock() - start)
            spent[side] += clock() - begun
    return best, results


def check_agreement(case: Case, ours: Any, theirs: np.ndarray) -> None:
    names = ["total", ours.summands[0], "variance"]
    found, errors = (np.column_stack([terms[name] for name in names]) for terms in (ours.terms, ours.se))
    allowed = 5 * errors if case.random else 1e-7 * np.abs(theirs)
    assert np.all(np.abs(found - theirs) <= allowed + 1e-12), (case.name, found, theirs)


def compare(case: Case, clock: Clock) -> str:
    resampled = isinstance(case.data, tuple)  # mlxtend cannot draw from a population
    if case.n_jobs > 1:
        run_bvcore(replace(case, universes=4))  # starts the workers
    times, results = race(case, [run_bvcore, run_loop] + [run_mlxtend] * resampled, clock)
    ratios = times[1:] / times[0]
    if resampled:
        check_agreement(case, results[0], results[2])
    cells = [
        case.name,
        f"{case.universes:,}",
        f"{times[0] * 1e3:,.1f}",
        f"{ratios[0]:.3g}x",
        f"{ratios[1]:.3g}x" if resampled else "-",
        f"{case.target:g}x, {'met' if ratios.min() >= case.target else 'missed'}" if case.target else "-",
    ]
    return f"| {' | '.join(cells)} |"


def main(arguments: list[str]) -> None:
    cpu, words = "--cpu" in arguments, [word.lower() for word in arguments if word != "--cpu"]
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "mlxtend"))
    print(f"{cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}.")
    print(f"Best {'processor' if cpu else 'wall'} time of up to {TURNS} turns, after workers start.")
    print("Results match mlxtend to 1e-7 or, for an unseeded rule, to five standard errors.\n")
    print("| Case | Universes | bvcore, ms | Against a loop | Against mlxtend | Target, against both |")
    print("|---|--:|--:|--:|--:|---|")
    groups = {
        "Everyday sweeps": everyday_sweeps(300),
        "Ten times the rows": everyday_sweeps(3000),
        "Untuned": untuned_cases(),
        "The course and beyond": course_cases(),
    }
    for title, cases in groups.items():
        cases = [case for case in cases if any(w in f"{title} {case.name}".lower() for w in words or [""])]
        if cases:
            print(f"| **{title}** | | | | | |")
        for case in cases:
            if not (cpu and case.n_jobs > 1):
                print(compare(case, time.process_time if cpu else time.perf_counter), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
