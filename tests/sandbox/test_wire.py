"""Values cross the sandbox's socket unchanged, and only as plain data."""

import contextlib
import datetime
import json
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.judge.compare import Tolerance, difference
from autograder.sandbox.shared import wire
from autograder.sandbox.shared.uses import Uses

leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
numeric = arrays.arrays(st.sampled_from("?bqQfdD"), arrays.array_shapes(min_dims=0, min_side=0))
values = st.recursive(
    leaves | numeric | st.sets(st.text(max_size=2)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)
tags = st.sampled_from(["array", "tuple", "set", "dict", "generator", "function", "opaque", "parts", "use"])
forgeries = st.recursive(
    leaves | st.sampled_from(["<f8", "|O", "series", "index", "date", "timestamp", 10**30, -1]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags, inner, max_size=1),
    max_leaves=10,
)


@given(values)
def test_plain_data_crosses_unchanged(value):
    crossed = wire.as_received(value)
    assert type(crossed) is type(value)
    np.testing.assert_equal(crossed, value)


@given(forgeries.map(lambda node: json.dumps(node).encode()) | st.binary(), st.binary())
def test_any_bytes_give_plain_data_or_garbled(text, raw):
    with contextlib.suppress(wire.Garbled):
        value = wire.Unpacker(str).unpack(text, raw)
        assert not (isinstance(value, np.ndarray) and value.dtype.hasobject)


def test_a_generator_crosses_with_its_state():
    rng = np.random.default_rng(5)
    rng.normal(size=3)
    assert wire.as_received(rng).random() == rng.random()


@pytest.mark.parametrize("spawned", [0, 3, 2500])
def test_a_generator_spawns_on_from_where_its_copy_stopped(spawned):
    ours, theirs = np.random.default_rng(5), np.random.default_rng(5)
    theirs.spawn(spawned)
    wire.advance(ours, wire.progress_of(theirs))
    assert ours.spawn(1)[0].random() == theirs.spawn(1)[0].random()


def test_other_objects_cross_as_their_type_name():
    assert wire.as_received(object()) == wire.Opaque("object")


def test_size_and_depth_are_bounded():
    loop = []
    loop.append(loop)
    for value in (loop, np.broadcast_to(0.0, (1 << 24,)), np.zeros((1 << 30, 0))):
        with pytest.raises(wire.TooLarge):
            wire.as_received(value)


DAYS = pd.date_range("2024-03-30", periods=3, tz="Europe/Paris", name="day")
FRAME = pd.DataFrame(
    {
        "number": [1.5, np.nan, 3],
        "count": pd.array([1, None, 3], "Int64"),
        "text": ["é", None, ""],
        "mixed": np.array([1, "a", datetime.date(2024, 1, 2)], object),
        "size": pd.Categorical(["s", None, "l"], ["s", "m", "l"], ordered=True),
        "band": pd.cut([1, 5, 9], 2),
        "when": pd.to_datetime(["2024-01-01", None, "2024-02-29"]),
        "zoned": DAYS,
        "wait": pd.to_timedelta([1, None, 3], "h"),
        "month": pd.period_range("2024-01", periods=3, freq="M"),
        ("a", 1): [True, False, True],
    }
)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.iloc[:0, :5],
        FRAME.iloc[[0, 0], [0, 2, 0]],
        FRAME.set_index(DAYS),
        FRAME.set_index(["size", "text"]),
        FRAME.groupby("band", observed=False)[["number"]].agg(["mean", "max"]),
        pd.DataFrame(np.eye(2)),
    ],
)
def test_frames_and_series_cross_unchanged(frame):
    pd.testing.assert_frame_equal(wire.as_received(frame), frame)
    for _, series in frame.items():
        pd.testing.assert_series_equal(wire.as_received(series), series)
    assert difference(wire.as_received(frame), frame, Tolerance()) is None
    assert difference(wire.as_received(frame).iloc[::-1, ::-1], frame, Tolerance(ignoring=("order",))) is None


@pytest.mark.parametrize(
    "value", [DAYS[1], pd.Timestamp("2024-01-01"), datetime.timedelta(1.5), pd.NA, pd.NaT]
)
def test_dates_and_missing_values_cross(value):
    assert repr(wire.as_received(value)) == repr(value)
    assert difference(wire.as_received(value), value, Tolerance()) is None and difference(
        1, value, Tolerance()
    )


def test_callbacks_of_a_check_that_passes_arrays_get_arrays():
    def answer(x):
        return wire.as_received(pd.Series(x))

    assert isinstance(Uses().apply(answer, (np.ones(2),), {}), np.ndarray)
    assert isinstance(Uses().apply(answer, (pd.Series([1.0]),), {}), pd.Series)


def test_keys_that_all_collide_are_refused():
    # Gathering a million of these would take the grader hours.
    members = [at * sys.hash_info.modulus for at in range(2000)]
    for node in ({"set": members}, {"dict": [[member, 0] for member in members]}):
        with pytest.raises(wire.Garbled):
            wire.Unpacker(str).unpack(json.dumps(node).encode(), b"")
