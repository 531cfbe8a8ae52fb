"""What instructors put in ordinary assignments."""

import json
import shutil

import pytest
from plain import (
    answer,
    assignment,
    by_hand,
    cell,
    copy_of,
    graded,
    handed_in,
    hidden,
    locked,
    notebook,
    task,
    text,
)

from autograder.errors import Held
from autograder.submission.files import Submission

AUTOTESTS = """
python3:
  setup: "from hashlib import sha1"
  hash: 'sha1({{snippet}}.encode() + b"{{salt}}").hexdigest()'
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
  templates:
    default:
      - {test: "{{snippet}}", fail: "{{snippet}} is wrong"}
"""


def scores(engine, master, **answers):
    result = engine.jobs.grade(master, handed_in(copy_of(master, **answers)))
    assert result.status == "graded", result.reason
    return [verdict.score for verdict in result.exercises.values()]


@pytest.mark.parametrize(
    ("source", "score"),
    [
        ("x / 2", 1.5),
        ("x - 3", 0),
        ("x / 2;", 4),
        ("-x", 4),
        ("'fine'", 4),
        ("float('nan')", 4),
        ("import sys; print('no', file=sys.stderr)", 0),
        ("import logging; logging.error('no')", 0),
        ("import sys, IPython.display as d; print('no', file=sys.stderr, flush=True); d.clear_output()", 4),
        ("import sys; print('no', file=sys.stderr); [display(k) for k in range(500)];", 0),
        ("import os; assert os.environ['NBGRADER_EXECUTION'] == 'autograde'", 4),
        ("%%time\nassert x == 2", 0),
        ("%%capture\nassert x == 2", 0),
        ("import asyncio\nawait asyncio.sleep(0)\nx", 3),
    ],
)
def test_a_test_cell_is_scored_as_nbgrader_scores_it(engine, source, score):
    assert scores(engine, assignment(answer("a", "x = 3"), graded("t", source, 4))) == [score]


def test_a_score_above_the_points_is_held(engine):
    master = assignment(answer("a", "x = 3"), graded("t", "x", 2))
    assert "Mend the test" in engine.jobs.grade(master, handed_in(copy_of(master))).reason


def test_the_courses_own_delimiters_and_ignored_output(engine):
    master = assignment(
        answer("a", "# <<\nx = 3\n# >>"),
        graded("t", "import sys; print('noise', file=sys.stderr)\n# SECRET ON\nassert x == 3\n# SECRET OFF"),
        solution=("# <<", "# >>"),
        hidden_tests=("SECRET ON", "SECRET OFF"),
        ignored_stderr="noi.e",
    )
    assert scores(engine, master) == [1]
    wrong = engine.jobs.grade(master, handed_in(copy_of(master, a="x = 4")))
    assert wrong.exercises["t"].message == "A hidden test failed."


def test_autotest_lines_are_expanded_from_the_solution(engine):
    master = assignment(
        answer("a", "x, y = 3, 'b'"),
        graded("t1", "### AUTOTEST x"),
        graded("t2", hidden("### HASHED AUTOTEST y")),
        autotests=AUTOTESTS,
    )
    assert scores(engine, master) == [1, 1]
    assert scores(engine, master, a="x, y = 3, 'c'") == [1, 0]


def test_the_masters_data_wins_unless_students_edit_it(engine):
    cells = (answer("a", "import mine"), graded("t", "assert open('data/in/x.txt').read() == mine.X"))
    files = {"data/in/x.txt": b"real", "mine.py": b"X = 'real'"}
    master = assignment(*cells, files=files, editable_files=("mine.py",))
    for own, score in ((b"X = 'real'", 1), (b"X = 'forged'", 0)):
        submission = handed_in(copy_of(master), **{"data/in/x.txt": b"forged", "mine.py": own})
        assert engine.jobs.grade(master, submission).score == score


def test_several_notebooks_share_their_folder_and_one_may_be_missing(engine):
    master = assignment(
        notebooks={
            "part one": notebook(answer("a", "open('x', 'w').write('1');"), graded("t", "open('x')")),
            "zwei é": notebook(answer("b", "y = open('x').read()"), graded("t", "assert y == '1'", 2)),
        }
    )
    files = {f"{name}.ipynb": json.dumps(copy_of(master, name)).encode() for name in master.notebooks}
    assert engine.jobs.grade(master, Submission(files)).score == 3
    del files["zwei é.ipynb"]
    result = engine.jobs.grade(master, Submission(files))
    assert {name: verdict.score for name, verdict in result.exercises.items()} == {
        "part one/t": 1,
        "zwei é/t": 0,
    }
    assert "notebook not submitted: zwei é" in result.flags


def test_work_for_a_marker_is_run_and_kept(engine):
    master = assignment(
        cell("%matplotlib inline\nimport matplotlib.pyplot as plt, pandas as pd"),
        by_hand("plot", "plt.plot([1, 2])\npd.DataFrame({'a': [1]})", 2, "code"),
        text("Why?"),
        by_hand("why", "Because.", 1),
        task("tidy", "Keep it tidy.", 1),
    )
    result = engine.jobs.grade(master, handed_in(copy_of(master, why=None)))
    assert (result.status, result.exercises) == ("graded", {})
    assert result.answers == {"plot": master.cells[1].source, "why": ""}
    table, figure = result.ran["p1"][1].outputs
    assert "<table" in table.html
    assert figure.images["image/png"].startswith("iVBOR")


def test_a_course_that_runs_nothing_shows_saved_outputs_but_still_runs_tests(engine):
    master = assignment(by_hand("fit", "train()", 1, "code"), execute=False)
    work = copy_of(master)
    work["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": ["loss ", "0.1"]}]
    assert engine.jobs.grade(master, handed_in(work)).ran["p1"][0].outputs[0].text == "loss 0.1"
    assert scores(engine, assignment(answer("a", "x = 1"), graded("t", "assert x == 2"), execute=False)) == [
        0
    ]


@pytest.mark.parametrize("files", [{}, {"mine.py": b"def twice(x):\n    pass"}])
@pytest.mark.parametrize("factor", [2, 3])
def test_all_the_work_may_be_in_a_module(engine, files, factor):
    test = graded("t", "from mine import twice\nassert twice(2) == 4")
    master = assignment(text("Write mine.py."), test, files=files, editable_files=tuple(files))
    submission = handed_in(copy_of(master), **{"mine.py": b"def twice(x):\n    return %d * x" % factor})
    result = engine.jobs.grade(master, submission)
    assert (result.status, result.score) == ("graded", factor == 2), result.reason


def test_a_notebook_with_no_question_is_graded(engine):
    master = assignment(text("Read this."), cell("print(1)"))
    assert engine.jobs.grade(master, handed_in(copy_of(master), **{"notes.txt": b"read"})).status == "graded"


def test_a_test_that_the_solution_has_no_time_for_is_held(engine):
    master = assignment(answer("a", "x = 1"), graded("t", "import time; time.sleep(5)"), seconds=0.3)
    assert "Execute.timeout" in engine.jobs.grade(master, handed_in(copy_of(master))).reason


@pytest.mark.parametrize(
    ("source", "cause"),
    [("os.environ['COURSE_DATA']", "COURSE_DATA"), ("open(os.path.expanduser('~/data.csv'))", "home folder")],
)
def test_what_the_instructors_account_has_and_the_sandbox_hides_is_held(engine, source, cause):
    master = assignment(cell(f"import os\ndata = {source}"), answer("a", "x = 1"), graded("t", "assert data"))
    assert cause in engine.jobs.grade(master, handed_in(copy_of(master))).reason


def test_a_library_that_the_course_needs_and_we_lack_is_held(engine):
    master = assignment(answer("a", "x = 1"), graded("t", "from not_here import same\nsame(x, 1)"))
    assert "`not_here`" in engine.jobs.grade(master, handed_in(copy_of(master))).reason


def test_a_supplied_cell_that_the_sandbox_stops_holds_only_those_who_needed_it(engine):
    master = assignment(cell("import not_here as extra"), answer("a", "x = 1"), graded("t", "assert x == 1"))
    assert scores(engine, master, a="x = 2") == [0]
    assert engine.jobs.grade(master, handed_in(copy_of(master, a="x = extra.one()"))).status == "held"


def test_other_programs_run_in_a_real_kernel_that_is_confined(engine, tmp_path):
    (tmp_path / "secret").write_text("leaked")
    master = assignment(
        locked("imports", "import subprocess, sys"),
        answer("a", "%%writefile hello.py\nprint('hello')"),
        graded("t1", "assert subprocess.check_output([sys.executable, 'hello.py']) == b'hello\\n'"),
        graded("t2", f"!cat {tmp_path}/secret\nassert _exit_code"),
        graded("t3", "assert 'ipykernel' in sys.modules\n0.5"),
        graded("t4", "from unittest.mock import ANY\nassert 1 == 2"),
    )
    assert scores(engine, master) == [1, 1, 0.5, 0]


def test_a_solution_that_passes_only_in_a_real_kernel_moves_the_class_there(engine):
    test = "assert type(get_ipython()).__name__ == 'ZMQInteractiveShell' and x == 1"
    assert scores(engine, assignment(answer("a", "x = 1"), graded("t", test))) == [1]


@pytest.mark.skipif(not shutil.which("R"), reason="needs R and IRkernel")
def test_r(engine):
    master = assignment(
        answer("a", "twice <- function(x) 2 * x"),
        graded("t1", "stopifnot(twice(2) == 4)"),
        graded("t2", "warning('just so you know')\n" + hidden("stopifnot(twice(3) == 6)")),
        kernel={"name": "ir", "display_name": "R", "language": "R"},
    )
    assert scores(engine, master) == [1, 1]
    assert scores(engine, master, a="twice <- function(x) x ^ 2") == [1, 0]


def test_a_kernel_that_is_not_installed_is_named(engine):
    master = assignment(answer("a", "1"), graded("t", "1"), kernel={"name": "cobol9", "language": "cobol"})
    with pytest.raises(Held, match="cobol9 is not installed"):
        engine.jobs.grade(master, handed_in(copy_of(master)))
