"""The lasso and the elastic net at every penalty, from one reduction of each training set."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.linear_model import enet_path

from bvcore._types import Array
from bvcore.batch import Batch

# A QR factorisation costs about as much as one fit for each so many features.
FEATURES_PER_FIT = 12
# On more values than this, one fit's checks cost less than the copies made here.
SMALL_TABLE = 50_000


def predict_lasso(batch: Batch, estimator: Any, penalties: list[tuple[float, float]]) -> Array:
    """(B, K, M) predictions at each (alpha, l1_ratio).

    scikit-learn's solver stops short of the optimum, so a path of warm starts would give other numbers.
    Each penalty therefore starts from zero, as a fit does, and takes the same steps.
    """
    options = {name: getattr(estimator, name) for name in ("max_iter", "tol", "positive")}
    points, p = batch.X_test.shape[-2:]
    predictions = np.full((len(batch), len(penalties), points), np.nan)
    reduces = p < min(batch.n - 1, FEATURES_PER_FIT * len(penalties))
    if len(penalties) == 1 and batch.n * p > SMALL_TABLE:
        return predictions
    for index in range(len(batch)):
        data = np.column_stack(batch.universe(index))
        means = data.mean(axis=0) * estimator.fit_intercept
        data -= means
        # The solver sees only inner products of columns, and the few rows of R have the same ones.
        data = np.asfortranarray(np.linalg.qr(data, mode="r") if reduces else data)
        X, y, rescale = data[:, :-1], data[:, -1], batch.n / len(data)
        with config_context(skip_parameter_validation=True):
            paths = [
                enet_path(
                    X,
                    y,
                    alphas=[alpha * rescale],
                    l1_ratio=ratio,
                    precompute=False,
                    check_input=False,
                    **options,
                )
                for alpha, ratio in penalties
            ]
        weights = np.hstack([path[1] for path in paths]).T
        predictions[index] = weights @ (batch.test_points(index) - means[:-1]).T + means[-1]
    return predictions
