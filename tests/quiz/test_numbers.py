"""Answers as people type them."""

from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from autograder.quiz.numbers import NotAnAnswer, could_be_confused, is_tidy, matches, num, read_answer

tidy = st.builds(
    lambda top, bottom: top / bottom, st.integers(-999, 999), st.sampled_from([1, 2, 3, 4, 7, 8, 10, 100])
).filter(is_tidy)


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        (1 / 3, ["1/3", "2 / 6", "⅓", "0.33", ",333", "33%", "≈0.3333"], ["0.3", "0.34", "3", "-1/3", ""]),
        (2 / 3, ["0.67", "0.66", "0,667"], ["0.7", "0.68", "0.65"]),
        (0.5, ["0,5", ".5", "0.50", "½", "50 %", "= 0.5", "+0.5", "1÷2"], ["5", "0.49", "0.51", "a", "x"]),
        (-2, ["−2", "-2", "– 2", "(-2)", "-2.", "-2,0", "－２", "'-2", "4/-2"], ["2", "-", "-2.01"]),
        (1.5, ["1½", "1 1/2", "3/2", "1,500"], ["11/2", "2", "1"]),
        (0.004, ["0.004"], ["0", "0.00"]),
        (0, ["0", "-0", "0,0"], ["", "-", "0.001"]),
        ("b", ["b", "B", "(b)", "b)", " b. "], ["a", "2", ""]),
    ],
)
def test_what_is_right(key, right, wrong):
    assert [typed for typed in right + wrong if matches(read_answer(typed), key)] == right


@pytest.mark.parametrize(
    "typed", ["six", "1/0", "3²", "3²/4", "2² / 3", "1e400", "nan", "03-Jan", "1/3/2027", "1 2", "9" * 99]
)
def test_what_cannot_be_read_is_never_guessed_at(typed):
    with pytest.raises(NotAnAnswer, match="not a number"):
        read_answer(typed)


@given(st.text() | st.text("0123456789.,/-+% ½"))
def test_any_text_is_read_or_refused(typed):
    try:
        answer = read_answer(typed)
    except NotAnAnswer as refusal:
        assert "Type one such as" in str(refusal)
    else:
        assert not (matches(answer, 1 / 3) and matches(answer, 0.5))


@given(tidy)
def test_a_key_is_right_however_it_is_spelt(key):
    spellings = num(key), num(key).replace(".", ","), repr(key), str(Fraction(key).limit_denominator(1000))
    assert all(matches(read_answer(typed), key) for typed in spellings)


@given(tidy, st.floats(-0.03, 0.03), st.integers(0, 5))
def test_no_answer_matches_two_keys_that_are_told_apart(key, gap, places):
    assume(not could_be_confused(key, key + gap))
    answer = read_answer(f"{key + gap:.{places}f}")
    assert not (matches(answer, key) and matches(answer, key + gap))
