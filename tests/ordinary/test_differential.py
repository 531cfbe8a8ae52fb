"""Our scores against stock nbgrader's, on generated assignments.

`BVKIT_NOTEBOOKS=1000 pytest tests/ordinary/test_differential.py` tries that many, and `100-200` that range.
"""

import os
import re

import pytest
from ordinary.generator import EXERCISES, FAMILIES, NO_EFFECT, POINTS, SHADOW, generate, solved
from ordinary.stock import Stock

SEEDS = range(*map(int, os.environ.get("BVKIT_NOTEBOOKS", str(len(FAMILIES))).split("-")))


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    yield (stock := Stock(tmp_path_factory.mktemp("stock")))
    stock.close()


def assert_agreement(case, engine, stock):
    """Gives nbgrader's scores. Each branch but the last is a row of the table in docs/nbgrader.md."""
    # What the student's code writes to standard error must change no score.
    theirs = stock.grade(case.master, case.without(NO_EFFECT), case.files)
    result = engine.jobs.grade(case.master, case.submission)
    ours = {name.split("/")[-1]: verdict.score for name, verdict in result.exercises.items()}
    differences = {name: (score, ours.get(name)) for name, score in theirs.items() if score != ours.get(name)}
    story = f"{case}\n\n(nbgrader, ours): {differences}\n{result.status}: {result.reason}\n{result.flags}"

    if None in theirs.values():
        assert result.status == "held", story
    elif result.status == "held" and any(re.search(cause, result.reason) for cause in case.obstacles):
        assert sum(ours.values()) < POINTS * len(theirs), story
    elif "only for text on standard error" in result.reason:
        # The test starts a process, and an answer that it calls writes to the descriptor.
        assert re.search(rf"os\.write\(2.*{NO_EFFECT}", str(case)), story
    elif case.must_be_held:
        assert result.status == "held", story
    elif result.status == "held":
        # Only if a score depends on a name that the student replaced.
        assert stock.grade(case.master, case.without(NO_EFFECT, SHADOW), case.files) != theirs, story
    else:
        assert all(name in case.may_pass and ours[name] == POINTS for name in differences), story
        assert ours.keys() == theirs.keys(), story
    return theirs


@pytest.mark.parametrize("seed", SEEDS)
def test_each_cell_scores_as_in_nbgrader(seed, engine, stock):
    assert_agreement(generate(seed), engine, stock)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, each in EXERCISES.items() if not each.get("lenient")])
def test_each_solution_earns_marks(name, engine, stock):
    """An exercise that nobody can pass would agree for ever."""
    assert all(assert_agreement(solved(name), engine, stock).values())
