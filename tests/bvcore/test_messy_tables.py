"""Tables as people have them: with categories, gaps, large numbers and rows out of order."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from bvcore import Resample, bias_variance, bias_variance_curve, compare

FEW = {"universes": 4, "random_state": 0}
X = pd.DataFrame({"city": ["Oslo", "$^$", None] * 20, "size": np.arange(60.0)})
y = X["size"] * 10


@pytest.mark.parametrize("columns", [["city"], ["city", "size"]])
@pytest.mark.parametrize("kind", [object, "category", "string"])
def test_the_terms_are_drawn_along_categories_with_gaps(kind, columns):
    table = X.astype({"city": kind})[columns]
    result = bias_variance(DummyRegressor(), Resample(table, y, table, y, allow_nan=True), **FEW)
    ax = result.plot(Figure().subplots(), feature="city")
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["$^$", "Oslo", "(missing)"]
    assert ax.collections[0].get_offsets()[:, 0].tolist() == [1, 0, 2] * 20


def test_large_losses_are_labelled_in_plain_digits():
    result = bias_variance(DummyRegressor(), Resample(X[["size"]], y), **FEW)
    ax = result.plot(Figure().subplots())
    assert ax.texts[-1].get_text() == f"{round(result.total):,}"
    assert ax.get_legend().get_texts()[0].get_text().endswith(f"{round(result.full_fit):,}")


def test_the_heading_keeps_the_model_in_sight():
    rule = make_pipeline(make_column_transformer((OneHotEncoder(), ["city"])), DummyRegressor())
    result = bias_variance(rule, Resample(X, y, allow_nan=True), **FEW)
    assert str(result).startswith("Squared loss of ColumnTransformer(...) → DummyRegressor()\n")


def test_sorting_the_features_but_not_the_outcomes_is_warned_of():
    backwards = X[["size"]][::-1]
    with pytest.warns(UserWarning, match=r"y\.loc\[X\.index\]"):
        Resample(backwards, y)
    with pytest.warns(UserWarning, match=r"y_test\.loc\[X_test\.index\]"):
        Resample(backwards, y[::-1], backwards, y)
    with warnings.catch_warnings(action="error"):
        Resample(backwards, y.loc[backwards.index])
        Resample(backwards, y.to_numpy())
        Resample(backwards[:30], y[::-1][:30].reset_index(drop=True))


def test_a_learning_curve_on_real_data_warns_of_the_bootstrap():
    curve = bias_variance_curve(DummyRegressor(), Resample(X[["size"]], y), "n_samples", [5, 40], **FEW)
    assert "replace=False" in str(curve)


def test_a_tie_is_not_called_a_lead():
    comparison = compare({"a": DummyRegressor(), "b": DummyRegressor()}, Resample(X[["size"]], y), **FEW)
    said = " ".join(str(comparison).split())
    assert "It ties with 'b'." in said and "lead" not in said
