"""The catalogue of edits, and the meter that cuts off an edited copy."""

import pytest

from autograder.judge.edits.mutants import mutants
from autograder.sandbox.inside.hints.edited import Edited
from autograder.sandbox.shared.uses import Uses

SOURCE = """def longest(words):
    # The first of the longest.
    best = ""

    for word in words[1:]:
        if word and len(word) > len(best):
            best = word.lower()
    return best"""


def test_wide_mutants_run_and_say_where_and_what():
    found = mutants(SOURCE, wide=True)
    assert {mutant.code for mutant in mutants(SOURCE)} < {mutant.code for mutant in found}
    assert all(mutant.kind and compile(mutant.code, "", "exec") for mutant in found)
    told = {(mutant.number, mutant.line, mutant.kind) for mutant in found}
    assert (7, "best = word", "a step left out") in told
    assert (5, "for word in words[2:]:", "a bound moved") in told


def test_mutants_keep_to_the_given_lines():
    assert {mutant.number for mutant in mutants(SOURCE, wide=True, lines={6})} == {6}


@pytest.mark.parametrize(
    "body",
    [
        "while True: n += 1",
        "return f(n) + f(n)",
        "for _ in range(40): n *= n",
        "return n ** (n * 10_000_000)",
        "while True:\n        try:\n            n += 1\n        except:\n            pass",
    ],
)
def test_a_copy_that_runs_away_is_cut_off(body):
    edited = Edited(lambda name: None, {}, Uses())
    with pytest.raises(RecursionError):
        edited.call_edited("f", f"def f(n):\n    {body}", 1000, 3)
