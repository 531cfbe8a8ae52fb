"""Accidents that only a notebook with test cells can have. tests/grading has those of both kinds."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import THREE, answer, assignment, cell, copy_of, graded, handed_in, solution

from autograder.model.ordinary import NbgraderOptions
from autograder.ordinary.layout import lay_out
from autograder.submission.cells import SubmittedCell

MASTER = assignment(*THREE, seconds=0.6)
SQUARES = "def squares(n):\n    return [i * i for i in range(1, n + 1)]"


def test_a_real_kernel_survives_the_same_accidents(engine):
    work = copy_of(
        MASTER,
        squares=f"!true\nn = input()\nimport warnings\n{SQUARES} if not warnings.warn('slow') else 0",
        mean="exit()\ndef mean(x):\n    return 2",
        centre="def centre(x):\n    while True: pass",
    )
    work["cells"].insert(5, cell("import os; os._exit(1)"))
    verdicts = engine.jobs.grade(
        replace(MASTER, options=NbgraderOptions(seconds=3)), handed_in(work)
    ).exercises
    assert [verdict.outcome for verdict in verdicts.values()] == ["right", "error", "stopped"]


@given(st.lists(st.none() | st.integers(0, len(THREE) - 1), max_size=20))
def test_however_cells_are_shuffled_each_test_runs_once_and_after_its_answers(origins):
    masters = MASTER.cells
    cells = [SubmittedCell(f"x = {at}", True, "", "", False) for at in range(len(origins))]
    steps = lay_out(masters, [cell.source for cell in masters], cells, origins).steps
    names = [step.cell.name if step.cell else "" for step in steps]
    assert [name for name in names if name in ("imports", "t1", "t2", "t3")] == ["imports", "t1", "t2", "t3"]
    for name, test in (("squares", "t1"), ("mean", "t2"), ("centre", "t3")):
        assert name not in names[names.index(test) :] + names[: names.index("imports")]


@pytest.mark.parametrize(
    ("source", "score"),
    [
        ("def one():\n    import not_here\n    return 1", None),
        ("import not_here as nh\ndef one():\n    return nh.one()", None),
        ("import not_here\ndef one():\n    return 2", 0),
        ("def one():\n    return 2", 0),
    ],
)
def test_a_test_that_catches_errors_does_not_hide_a_missing_library(source, score, engine):
    optional = "try:\n    import not_needed\nexcept ImportError:\n    pass"
    test = f"{optional}\ntry:\n    score = int(one() == 1)\nexcept Exception:\n    score = 0\nscore"
    master = assignment(answer("one", "def one():\n" + solution("return 1")), graded("t", test))
    result = engine.jobs.grade(master, handed_in(copy_of(master, one=source)))
    assert "not_here" in result.reason if score is None else (result.status, result.score) == ("graded", 0)


def test_a_file_that_a_test_knows_to_be_missing_holds_nobody(engine):
    read = answer("read", "def read(path):\n" + solution("return None"))
    master = assignment(read, graded("t", "assert read('/no/such/file') is None"))
    result = engine.jobs.grade(master, handed_in(copy_of(master, read="read = open")))
    assert (result.status, result.score) == ("graded", 0)


def test_code_that_swallows_the_interrupt_is_still_out_of_time(engine):
    body = "    import time\n    try: time.sleep(9)\n    except KeyboardInterrupt: pass\n"
    work = copy_of(MASTER, squares=SQUARES.replace("\n", "\n" + body))
    assert engine.jobs.grade(MASTER, handed_in(work)).score == 7
