"""The examples in the library's docstrings and on its page run, and print what they show."""

import doctest
import inspect
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import bvcore
from bvcore import course, populations

EXPORTS = [getattr(bvcore, name) for name in bvcore.__all__ if name not in (*course.__all__, "populations")]
MEMBERS = [
    member
    for owner in (populations, bvcore.Decomposition, bvcore.Curve, bvcore.Comparison)
    for name, member in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_")
    and member.__module__ in ("bvcore.populations", "bvcore.results", "bvcore.comparison")
]


def run_examples(text):
    plt.switch_backend("agg")
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(doctest.DocTestParser().get_doctest(text, {}, "examples", None, 0))
    plt.close("all")
    return outcome


@pytest.mark.parametrize("public", EXPORTS + MEMBERS, ids=lambda public: public.__qualname__)
def test_everything_public_has_an_example_that_runs(public):
    outcome = run_examples(public.__doc__)
    assert outcome.attempted and not outcome.failed


def test_the_page_is_true():
    outcome = run_examples(
        (Path(__file__).parents[2] / "docs/bvcore.md").read_text("utf-8").replace("```", "")
    )
    assert outcome.attempted and not outcome.failed
