import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.sandbox import wire

leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
numeric = arrays.arrays(st.sampled_from("?bqQfdD"), arrays.array_shapes(min_dims=0, min_side=0))
values = st.recursive(
    leaves | numeric | st.sets(st.text(max_size=2)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)
tags = st.sampled_from(["array", "tuple", "set", "dict", "generator", "function", "opaque"])
forgeries = st.recursive(
    leaves | st.sampled_from(["<f8", "|O", 10**30, -1]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags, inner, max_size=1),
    max_leaves=10,
)


def across(value):
    message = wire.Packer().pack(value)
    end = wire.HEADER.size + wire.HEADER.unpack_from(message)[0]
    return wire.Unpacker(str).unpack(message[wire.HEADER.size : end], message[end:])


@given(values)
def test_plain_data_crosses_unchanged(value):
    crossed = across(value)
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
    assert across(rng).random() == rng.random()


def test_other_objects_cross_as_their_type_name():
    assert across(object()) == wire.Opaque("object")


def test_size_and_depth_are_bounded():
    loop = []
    loop.append(loop)
    for value in (loop, np.broadcast_to(0.0, (1 << 24,))):
        with pytest.raises(wire.TooLarge):
            across(value)
