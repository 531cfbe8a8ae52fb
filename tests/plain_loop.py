"""Sets bvcore's predictions beside those of a plain loop over scikit-learn's fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import clone

from bvcore import bias_variance, bias_variance_curve
from bvcore.fitting import Fitter


def compare(estimator, source, name=None, values=(None,), universes=5, loss=None):
    """Check the predictions against a plain loop, and return how many fits the estimator did."""
    options = {"universes": universes, "random_state": 1, "return_predictions": True, "loss": loss}
    options["full_fit"] = False  # so that only the universes' fits are counted
    fits, fit = [], Fitter._fit_value
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Fitter, "_fit_value", lambda *args: fits.append(1) or fit(*args))
        if name is None:
            found = bias_variance(estimator, source, **options)
        else:
            found = bias_variance_curve(estimator, source, name, values, **options)

    def loop(X, y, X_test, value):
        model = clone(estimator)
        if name == "n_features":
            X, X_test = X[:, :value], X_test[:, :value]
        elif name == "n_samples":
            X, y = X[:value], y[:value]
        elif name:
            model.set_params(**{name: value})
        if loss not in ("log", "brier"):
            return model.fit(X, y).predict(X_test)
        table = pd.DataFrame(model.fit(X, y).predict_proba(X_test), columns=model.classes_)
        return table.reindex(columns=found.classes, fill_value=0)

    expected = bias_variance_curve(
        loop, source, "value", values, **options | {"loss": found.loss}
    ).predictions
    predictions = found.predictions.reshape(expected.shape)
    if found.loss == "zero_one":
        assert (predictions == expected).all()
    else:
        size = np.abs(expected).max(axis=-1, keepdims=True) + 1
        assert_allclose(predictions / size, expected / size, atol=1e-6)
    return len(fits)
