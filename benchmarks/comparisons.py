"""How often the intervals of `bvcore.compare` hold the truth, and its processor time against a plain loop.

Run it as `python benchmarks/comparisons.py`. All the data are simulated.
"""

from time import process_time
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from bvcore import Resample, compare

REPEATS = 400


def draw(rows: int, loss: str, rng: np.random.Generator) -> tuple[Any, Any]:
    X = rng.normal(size=(rows, 3))
    y = X.sum(axis=1) + 2 * rng.normal(size=rows)
    return X, y if loss == "squared" else y > 0


def coverage(loss: Any, rules: dict[str, Any]) -> None:
    """The training rows stay, and the test rows and draws change. A far larger run stands for the truth."""
    rng = np.random.default_rng(0)
    training = draw(60, loss, rng)

    def difference(test_rows: int, universes: int) -> Any:
        source = Resample(*training, *draw(test_rows, loss, rng))
        found = compare(rules, source, loss=loss, universes=universes, random_state=rng, progress=False)
        return found.differences("a").loc["b"]

    truth: Any = sum(difference(5000, 100) for _ in range(10)) / 10
    runs = [difference(200, 20) for _ in range(REPEATS)]
    for name in truth.index[~truth.index.str.endswith("_se")]:
        held = np.mean([abs(run[name] - truth[name]) <= 2 * run[f"{name}_se"] for run in runs])
        print(f"{loss} loss, {name}: two standard errors held the truth in {held:.0%} of runs", flush=True)


def timing(rules: dict[str, Any], universes: int = 100) -> None:
    rng = np.random.default_rng(0)
    source = Resample(*draw(1000, "squared", rng))
    start = process_time()
    compare(rules, source, universes=universes, progress=False).to_frame()
    middle = process_time()
    for rows in rng.integers(len(source.y), size=(universes, source.n)):
        for rule in rules.values():
            clone(rule).fit(source.X[rows], source.y[rows]).predict(source.X_test)
    print(f"{', '.join(rules)}: compare {middle - start:.2f} s, loop {process_time() - middle:.2f} s")


if __name__ == "__main__":
    timing({"ridge": Ridge(), "kNN": KNeighborsRegressor()})
    timing({"ridge": Ridge(), "kNN": KNeighborsRegressor(), "tree": DecisionTreeRegressor()})
    coverage("squared", {"a": Ridge(1), "b": Ridge(30)})
    for each in ("zero_one", "brier"):
        coverage(each, {"a": KNeighborsClassifier(3), "b": KNeighborsClassifier(15)})
