"""What is said of how a wrong result stands to the right one must be true."""

from types import SimpleNamespace

import pandas as pd
import pytest

from autograder.judge.calls import Call
from autograder.judge.hints.relations import related


def told(*pairs):
    calls = [Call((at,), {}, got=got, expected=right, returned=True) for at, (got, right) in enumerate(pairs)]
    known = {"hidden": calls, "failed": calls, "probes": [], "wrong_probes": [], "names": ["n"]}
    hint = related(SimpleNamespace(answer=SimpleNamespace(is_strict=True), is_function=True, **known))
    return hint.sentence if hint else ""


@pytest.mark.parametrize(
    ("got", "right", "words"),
    [
        ("Born in {0:.0f}1", "Born in {0:.0f}4", "the wrong numbers"),
        ("It costs {0:.1f}", "It costs {0:.2f}", "the wrong form"),
        ("It costs {0}", "It costs {0:.0f}", "the wrong form"),
    ],
)
def test_numbers_in_text_are_right_only_if_they_agree_as_far_as_both_go(got, right, words):
    assert words in told(*((got.format(n), right.format(n)) for n in (201.237, 198.512, 187.049)))


@pytest.mark.parametrize(
    ("got", "right", "words"),
    [([0, 1], [0, 1, 1], "but lacks some"), ([0, 1, 1], [0, 1], "but also others")],
)
def test_a_row_that_repeats_counts_each_time(got, right, words):
    def table(rows, start):
        return pd.DataFrame({"a": [start + row for row in rows]})

    assert words in told(*((table(got, start), table(right, start)) for start in (1, 4, 7)))
