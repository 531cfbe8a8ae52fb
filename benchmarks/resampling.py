"""Measure how far each way of resampling one data set is from the true terms, on known populations.

Run ``python benchmarks/resampling.py``. It takes about two minutes on one core, and prints the table in
docs/bvcore.md. ``--each`` also prints every population's own figures, with their standard errors.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import clone
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from bvcore import Resample, bias_variance

ROWS, POINTS, FEATURES = 200, 500, 5
TRUE_UNIVERSES, DATA_SETS, UNIVERSES = 150, 25, 8
RULES = {
    "Ridge": Ridge(),
    "kNN": KNeighborsRegressor(),
    "Tree": DecisionTreeRegressor(),
    "Forest": RandomForestRegressor(30),
    "Boosting": GradientBoostingRegressor(n_estimators=50),
}
TERMS = ["total", "noise + bias²", "variance"]


def friedman(X: np.ndarray) -> np.ndarray:
    a, b, c, d, e = X.T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


# The mean of y, and its variance. None stands for a yes-or-no outcome, whose squared loss is Brier loss.
POPULATIONS = {
    "linear": (lambda X: X @ [4, 3, 2, 1, 0], 2.5),
    "Friedman": (friedman, 1.0),
    "yes or no": (lambda X: expit(6 * X[:, 0] * X[:, 1] + 3 * X[:, 2] - 3), None),
}


def draw(population: str, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    mean, variance = POPULATIONS[population]
    X = rng.random((rows, FEATURES))
    return X, rng.binomial(1, mean(X)) if variance is None else rng.normal(mean(X), variance**0.5)


def estimates(rule: Any, data: tuple, seed: int) -> Iterator[tuple[str, float, float]]:
    """Each way's total, less the noise, and its variance, from one data set."""

    def run(**way: Any) -> Any:
        options = {"universes": UNIVERSES, "return_predictions": True, "progress": False}
        return bias_variance(rule, Resample(*data, **way), random_state=seed, **options)

    bootstrap = run()
    yield "Bootstrap", bootstrap.total, bootstrap.variance
    X, y, X_test, truth = data
    np.random.seed(seed)
    full_fit = np.mean((clone(rule).fit(X, y).predict(X_test) - truth) ** 2)
    yield "Bootstrap, with `full_fit` as the total", full_fit, bootstrap.variance

    most = run(n=ROWS * 4 // 5, replace=False)
    yield "80% of the rows", most.total, most.variance

    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(ROWS), (UNIVERSES // 2, 1)), axis=1)
    halves = run(samples=orders.reshape(UNIVERSES, -1))
    first, second = halves.predictions[::2], halves.predictions[1::2]
    # Halves from different shuffles are independent draws, and those from one shuffle share no row.
    yield "Half of the rows", halves.total, np.var([first, second], axis=1, ddof=1).mean()
    yield "Disjoint halves", halves.total, np.mean((first - second) ** 2) / 2


def errors(population: str, name: str) -> Iterator[dict[str, Any]]:
    """How far each way is from the true terms, in percent, on each data set."""
    rng, (mean, variance) = np.random.default_rng(0), POPULATIONS[population]
    X_test = rng.random((POINTS, FEATURES))
    # Scoring against the known mean, and adding the known noise, keeps the luck of test outcomes out.
    truth = mean(X_test)
    noise = np.mean(truth * (1 - truth)) if variance is None else variance

    def terms(total: float, variance: float) -> np.ndarray:
        return np.array([noise + total, noise + total - variance, variance])

    fresh = np.arange(ROWS * TRUE_UNIVERSES).reshape(TRUE_UNIVERSES, ROWS)
    source = Resample(*draw(population, fresh.size, rng), X_test, truth, samples=fresh)
    true = bias_variance(RULES[name], source, random_state=0, progress=False)
    for seed in range(DATA_SETS):
        for way, *found in estimates(RULES[name], (*draw(population, ROWS, rng), X_test, truth), seed):
            percent = 100 * (terms(*found) / terms(true.total, true.variance) - 1)
            yield {"population": population, "rule": name, "way": way} | dict(
                zip(TERMS, percent, strict=True)
            )


def main() -> None:
    found = pd.DataFrame(row for each in POPULATIONS for name in RULES for row in errors(each, name))
    groups = found.groupby(["way", "rule", "population"], sort=False)
    if "--each" in sys.argv:
        print(groups.agg(["mean", "sem"]).round(1).to_string(), end="\n\n")
    ranges = groups.mean().groupby(["way", "rule"], sort=False).agg(["min", "max"]).round().astype(int)
    print("| Term | Way |", " | ".join(RULES), "|\n|---|---|" + "--:|" * len(RULES))
    for term in TERMS:
        for way in found["way"].unique():
            if term == "variance" and "full_fit" in way:
                continue  # it is the bootstrap's
            cells = (
                "{:+} to {:+}".format(*ranges.loc[(way, name), term]).replace("+0", "0") for name in RULES
            )
            print(f"| {term} | {way} |", " | ".join(cells), "|")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
