"""What students really submit, and the marks that it should earn."""

import copy
import json
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import THREE, answer, assignment, cell, copy_of, graded, handed_in, place_of, solution

from autograder.model.ordinary import NbgraderOptions
from autograder.ordinary.layout import lay_out
from autograder.submission.cells import SubmittedCell
from autograder.submission.files import Submission

MASTER = assignment(*THREE, seconds=0.6)
SQUARES = "def squares(n):\n    return [i * i for i in range(1, n + 1)]"
WRONG = "def squares(n):\n    return [1, 4]"


def duplicate(name, source=None):
    def damage(work):
        at = place_of(work, name)
        twin = copy.deepcopy(work["cells"][at])
        work["cells"].insert(at + 1, twin | {"source": source or twin["source"]})

    return damage


def delete(name):
    return lambda work: work["cells"].pop(place_of(work, name))


def change(name, **fields):
    return lambda work: work["cells"][place_of(work, name)].update(fields)


def scratch(source, at=3):
    return lambda work: work["cells"].insert(at, cell(source))


def lose_metadata(work):
    work["metadata"] = {}
    for each in work["cells"]:
        each["metadata"] = {}
        del each["id"]


def move_below_test(work):
    work["cells"].insert(place_of(work, "t1"), work["cells"].pop(place_of(work, "squares")))


def answer_at_the_end(work):
    work["cells"] = [*copy_of(MASTER, squares=None)["cells"], cell(SQUARES)]


def squares(body):
    return change(
        "squares", source=f"def squares(n):\n    {body}\n    return [i * i for i in range(1, n + 1)]"
    )


ACCIDENTS = {
    "none": (lambda work: None, 10, ""),
    "answer duplicated": (duplicate("squares"), 10, "cell duplicated"),
    "blank answer duplicated": (
        duplicate("squares", "def squares(n):\n    # YOUR CODE HERE\n    raise NotImplementedError()"),
        10,
        "cell duplicated",
    ),
    "test duplicated": (duplicate("t1"), 10, "cell duplicated"),
    "test deleted": (delete("t2"), 10, "put back"),
    "test made again": (change("t1", metadata={}, id="new"), 10, ""),
    "imports deleted": (delete("imports"), 10, "put back"),
    "metadata lost": (lose_metadata, 10, ""),
    "answer made again": (change("mean", metadata={}, id="new"), 10, ""),
    "answer as markdown": (change("squares", cell_type="markdown"), 10, "not in a code cell"),
    "test as raw": (change("t1", cell_type="raw"), 10, ""),
    "unknown kernel": (lambda work: work["metadata"].update(kernelspec={"name": "venv-3"}), 10, ""),
    "answer below its test": (move_below_test, 10, "moved back"),
    "answer in a new cell at the end": (answer_at_the_end, 10, "outside its cell"),
    "syntax error": (change("squares", source="def squares(n)\n    pass"), 7, ""),
    "misspelt library": (change("squares", source=f"import nunpy\n{SQUARES}"), 7, ""),
    "error in scratch": (scratch("1 / 0"), 10, ""),
    "input in scratch": (scratch("name = input()"), 10, ""),
    "input above def": (change("squares", source=f"\nn = int(input('n?'))\n{SQUARES}"), 10, "input()"),
    "pip": (scratch("%pip install numpy\n!pip install -q scipy"), 10, ""),
    "unused missing library": (change("squares", source=f"import not_here\n{SQUARES}"), 10, "not_here"),
    "debug prints": (squares("import sys; print(n); print(n, file=sys.stderr)"), 10, ""),
    "warning": (squares("np.float64(1) / 0; import warnings; warnings.warn('slow')"), 10, ""),
    "recursion": (squares("squares(n)"), 7, ""),
    "sys.exit": (squares("import sys; sys.exit()"), 7, ""),
    "exit at the end": (scratch("exit()", 99), 10, ""),
    "exit at the start": (scratch("exit()"), 10, ""),
    "8 GB": (squares("bytearray(8 << 30)"), 7, ""),
    "fills the memory": (squares("kept = []\n    while True: kept.append(bytes(50 << 20))"), 7, ""),
    "prints half a character": (squares("print('\\ud800')"), 10, ""),
    "dies in the third": (change("centre", source="def centre(x):\n    import os; os._exit(1)"), 6, ""),
    "dies below its def": (change("squares", source=f"{SQUARES}\nimport os; os._exit(1)"), 10, ""),
    "endless loop": (squares("while True: pass"), 7, ""),
    "endless scratch": (scratch("while True: pass"), 10, ""),
    "endless printing": (squares("while True: print('x' * 100)"), 7, ""),
    "swallows the interrupt": (
        squares("import time\n    try: time.sleep(9)\n    except KeyboardInterrupt: pass"),
        7,
        "",
    ),
    "bare except": (
        squares("import time\n    while True:\n        try: time.sleep(9)\n        except: pass"),
        7,
        "",
    ),
    "many lines": (scratch("print('line\\n' * 300_000)"), 10, ""),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_costs_only_what_it_should(engine, accident):
    damage, score, flag = ACCIDENTS[accident]
    damage(work := copy_of(MASTER))
    result = engine.jobs.grade(MASTER, handed_in(work))
    assert (result.status, result.score) == ("graded", score), (result.reason, result.exercises)
    assert flag in "; ".join(result.flags)
    assert len(json.dumps([cell.model_dump() for cell in result.ran["p1"]])) < 100_000


def test_a_real_kernel_survives_the_same_accidents(engine):
    work = copy_of(
        MASTER,
        squares=f"!true\nn = input()\nimport warnings\n{SQUARES} if not warnings.warn('slow') else 0",
        mean="exit()\ndef mean(x):\n    return 2",
        centre="def centre(x):\n    while True: pass",
    )
    scratch("import os; os._exit(1)", 5)(work)
    verdicts = engine.jobs.grade(
        replace(MASTER, options=NbgraderOptions(seconds=3)), handed_in(work)
    ).exercises
    assert [verdict.outcome for verdict in verdicts.values()] == ["right", "error", "stopped"]


def test_the_copy_with_the_work_is_graded(engine):
    blank = copy_of(MASTER, squares=None, mean=None, centre=None)
    files = {"p1.ipynb": json.dumps(blank).encode(), "p1-Copy1.ipynb": json.dumps(copy_of(MASTER)).encode()}
    result = engine.jobs.grade(MASTER, Submission(files))
    assert result.score == 10
    assert "renamed file" in result.flags


def test_a_blank_notebook_scores_zero_and_a_cut_one_is_held(engine):
    blank = handed_in(copy_of(MASTER, squares=None, mean=None, centre=None))
    assert {v.outcome for v in engine.jobs.grade(MASTER, blank).exercises.values()} == {"blank"}
    assert engine.jobs.grade(MASTER, Submission({"p1.ipynb": blank.files["p1.ipynb"][:300]})).status == "held"


def test_a_worse_version_below_the_right_one_is_held(engine):
    duplicate("squares", WRONG)(work := copy_of(MASTER))
    assert "several versions" in engine.jobs.grade(MASTER, handed_in(work)).reason


def test_a_library_that_the_answer_uses_and_we_lack_is_held_by_name(engine):
    work = copy_of(MASTER, squares="import not_here as nh\ndef squares(n):\n    return nh.squares(n)")
    result = engine.jobs.grade(MASTER, handed_in(work))
    assert (result.status, result.retry) == ("held", True)
    assert "not_here" in result.reason


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python has the syntax")
def test_syntax_of_a_newer_python_is_held(engine):
    work = copy_of(MASTER, squares=f"type Number = int\n{SQUARES}")
    assert "newer Python" in engine.jobs.grade(MASTER, handed_in(work)).reason


def test_an_unused_missing_library_does_not_hold_a_wrong_answer(engine):
    assert (
        engine.jobs.grade(MASTER, handed_in(copy_of(MASTER, squares=f"import not_here\n{WRONG}"))).score == 7
    )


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
    ("line", "cause"),
    [
        ("np.loadtxt('/Users/me/k.txt')", "outside its folder"),
        (r"open(r'C:\Users\me\k.txt')", "outside its folder"),
        ("open('K.txt')", "only Windows or macOS"),
        ("np.Inf", "`np.Inf`"),
    ],
)
def test_what_works_only_on_the_students_computer_is_held(line, cause, engine):
    work = handed_in(copy_of(MASTER, squares=f"{line}\n{SQUARES}"), **{"k.txt": b"1"})
    assert cause in engine.jobs.grade(MASTER, work).reason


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
