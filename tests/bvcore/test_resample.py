"""The split that `Resample` makes for itself."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge

from bvcore import Resample, bias_variance

X = np.random.default_rng(0).normal(size=(40, 2))
y = X[:, 0] + X[:, 1] ** 2


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=3, max_size=6), st.floats(0.01, 0.33), st.integers(0, 99))
def test_each_class_is_held_out_in_proportion(sizes, share, seed):
    labels = np.repeat(list("abcdef")[: len(sizes)], sizes)
    numbered = np.arange(len(labels))[:, None]
    source = Resample(numbered, labels, test_size=share, random_state=seed)
    assert sorted([*source.X[:, 0], *source.X_test[:, 0]]) == list(range(len(labels)))
    assert (source.y == labels[source.X[:, 0]]).all() and (source.y_test == labels[source.test_rows]).all()
    assert abs(len(source.y_test) - share * len(labels)) < 1
    for label, size in zip("abcdef", sizes, strict=False):
        assert abs((source.y_test == label).sum() - size * len(source.y_test) / len(labels)) < 1


def test_the_split_is_seeded_and_acts_as_one_that_was_given():
    source = Resample(X, y)
    assert (len(source.y), source.n, len(source.y_test)) == (30, 30, 10)
    assert (source.test_rows == Resample(X, y, test_size=10).test_rows).all()
    assert len({tuple(Resample(X, y, random_state=seed).test_rows) for seed in range(20)}) == 20
    by_hand = Resample(source.X, source.y, source.X_test, source.y_test)
    assert len({bias_variance(Ridge(), each, random_state=0).total for each in (source, by_hand)}) == 1


def test_a_frame_keeps_its_types_and_its_index():
    frame = pd.DataFrame({"kind": pd.Categorical(["a", "b", None, "c"] * 10), "x": y}, index=range(40, 0, -1))
    source = Resample(frame, frame["x"], allow_nan=True)
    pd.testing.assert_frame_equal(source.X_test, frame.iloc[source.test_rows])
    assert (source.X["x"] == source.y).all()


@pytest.mark.parametrize("table", [sparse.coo_matrix(X), X.tolist(), [f"word {i}" for i in range(40)]])
def test_any_table_can_be_split(table):
    source = Resample(table, list(y))
    assert (source.X.shape[0], source.X_test.shape[0]) == (30, 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X_test": X}, "both X_test and y_test"),
        ({"X_test": X, "y_test": y, "test_size": 0.5}, "leave test_size out"),
        ({"samples": [[0, 1]] * 3}, "give X_test and y_test"),
        ({"random_state": "a"}, "random_state must be"),
        *[({"test_size": size}, "test_size must be") for size in (0, 1.0, 39, 0.99, -1, True, "a", np.nan)],
    ],
)
def test_a_split_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Resample(X, y, **options)
