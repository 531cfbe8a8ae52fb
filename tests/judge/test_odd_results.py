"""Whatever an answer returns, it can be compared, related and quoted."""

import ast
import warnings

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.judge import compare, effects
from autograder.judge.calls import Call
from autograder.judge.compare import Tolerance
from autograder.judge.effects import Observed
from autograder.judge.hints.closeness import closeness
from autograder.judge.hints.showing import MAX_SHOWN, quoted
from autograder.sandbox.shared.wire import Opaque, Use

TEXT = st.text(st.sampled_from("a `<b>*\n\\'\x00\ud800\u202eé1"), max_size=5)
NUMBERS = st.integers(-3, 3) | st.floats() | st.sampled_from([2**63, -(10**30), 10**400])
KEYS = st.none() | st.booleans() | st.integers(-3, 3) | TEXT


def values(dtypes, *others):
    shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=2)
    return st.recursive(
        st.one_of(
            KEYS, NUMBERS, st.sets(KEYS, max_size=2), arrays.arrays(st.sampled_from(dtypes), shapes), *others
        ),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.lists(inner, max_size=3).map(tuple)
            | st.dictionaries(KEYS, inner, max_size=2)
        ),
        max_leaves=5,
    )


RIGHT = values(["?", "i8", "f8", "c16"])
ODD = values(
    ["?", "u1", "i8", "f2", "f8", "c16", "M8[D]", "m8[ns]"],
    st.sampled_from([Opaque("`"), Use("itself"), print]),
)
QUICK = settings(max_examples=200, derandomize=True, deadline=None)


@QUICK
@given(ODD, RIGHT)
def test_any_result_is_compared_without_an_error_or_a_warning(got, right):
    with warnings.catch_warnings(action="error"):
        assert compare.difference(right, right, Tolerance()) is None
        said = compare.difference(got, right, Tolerance())
        observed = effects.difference(Observed(got, "", (got,)), Observed(right, "", (right,)), Tolerance())
    call = Call((), {}, expected=right, got=got, returned=True)
    assert bool(said) == bool(observed) == call.is_wrong and 0 <= closeness(call) <= 1


@QUICK
@given(ODD)
def test_a_quoted_result_stays_inside_its_quotes(got):
    text = quoted(got)
    assert text.isprintable() and "`" not in text[1:-1] and len(text) < MAX_SHOWN + 10


@given(TEXT)
def test_quoted_text_is_the_text_itself(text):
    assert ast.literal_eval(quoted(text)[1:-1]) == text


def test_whole_numbers_of_any_size_must_be_exact():
    for size in 10**17, 10**30, 10**400:
        assert not compare.difference([[1, size]], [[1, size]], Tolerance())
        assert compare.difference([[1, size + 1]], [[1, size]], Tolerance())


def test_complex_numbers_may_be_packed_as_real_ones_may():
    # This is how a list of them arrives from a fork.
    roots = [np.array(1j), np.array(-1j)]
    for right in np.array([1j, -1j]), [1j, -1j]:
        assert not compare.difference(roots, right, Tolerance())
        assert compare.difference(roots[::-1], right, Tolerance())
