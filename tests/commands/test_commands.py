"""The installed commands, ours and nbgrader's, run as an instructor would run them."""

import csv
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner
from machines import BVKIT_WITHOUT_CONFINEMENT
from tiny import FILE, ID, Work, run, start

from autograder.cli import main
from autograder.course.scoring.grading import grade
from autograder.files import read_folder
from autograder.gradebook.connection import open_gradebook

MEDIAN = "def centre(x):\n    return np.median(x)"


def totals(course):
    with open_gradebook(course) as gradebook:
        return {row.student_id: row.score for row in gradebook.assignment_submissions(ID)}


@pytest.fixture
def small_class(course):
    Work(course).submit("right", "tiny (1).ipynb")
    Work(course, centre=MEDIAN).submit("wrong")
    Work(course).submit("cut").write_text("{")
    return course


def test_json_lists_every_submission(small_class):
    cut, right, wrong = json.loads(run(small_class.root, "bvkit", "grade", ID, "--json"))
    assert (cut["status"], cut["exercises"]) == ("held", {}) and "unreadable" in cut["flags"][0]
    assert (right["student"], right["status"], right["flags"]) == ("right", "graded", ["renamed file"])
    told = {"score": 0, "max": 3, "message": "That is the median.", "diagnosis": "mistake"}
    assert wrong["exercises"]["centre"] == told


def test_replay_shows_the_input_both_outputs_and_the_verdict(small_class):
    shown = run(small_class.root, "bvkit", "replay", "wrong", ID, "centre")
    assert all(text in shown for text in ("input a = array([12", "student: ", "reference: ", "0 of 3"))


def test_nbgraders_own_commands_use_the_engine(small_class):
    root = small_class.root
    (small_class.release(ID) / FILE).unlink()
    run(root, "nbgrader", "generate_assignment", ID)
    assert (small_class.release(ID) / FILE).exists()
    run(root, "nbgrader", "autograde", ID)
    assert totals(small_class) == {"right": 10, "wrong": 7}
    run(root, "nbgrader", "generate_feedback", ID)
    assert "That is the median." in (small_class.feedback("wrong", ID) / "tiny.html").read_text()
    run(root, "nbgrader", "export")
    with (root / "grades.csv").open(encoding="utf-8-sig") as file:
        exported = {row["student_id"]: row["score"] for row in csv.DictReader(file)}
    assert (float(exported["right"]), float(exported["wrong"]), exported.get("cut", "")) == (10, 7, "")


def test_validate_works_for_students(course):
    folder = course.release(ID)
    (folder / "mine.ipynb").write_bytes(bytes(Work(course, why="Because.")))
    assert "Success" in run(folder, "nbgrader", "validate", "mine.ipynb")


def test_stock_grading_without_our_configuration_awards_nothing(course):
    Work(course).submit()
    (course.root / "nbgrader_config.py").write_text("import missing_module")
    assert "bvkit-needs-its-nbgrader_config" in run(course.root, "nbgrader", "autograde", ID, succeeds=False)
    assert not any(totals(course).values())


def test_stock_feedback_without_our_configuration_publishes_nothing(course, engine):
    Work(course).submit()
    grade(course, ID, engine)
    (course.root / "nbgrader_config.py").unlink()
    errors = run(course.root, "nbgrader", "generate_feedback", ID, succeeds=False)
    assert "bvkit-needs-its-nbgrader_config" in errors and not list(course.root.glob("feedback/**/*.html"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_is_finished_by_two_graders_at_once(ending, course):
    for number in range(60):
        Work(course).add("import time; time.sleep(0.1)" if number > 25 else "").submit(f"s{number:02}")
    submitted = read_folder(course.root / "submitted")
    grader = start(
        course.root, "bvkit", "grade", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not course.result("s00", ID) and grader.poll() is None:
        time.sleep(0.01)
    children = psutil.Process(grader.pid).children(recursive=True)
    grader.send_signal(ending)
    assert "Traceback" not in grader.communicate()[1]
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert set(totals(course).values()) == {10}
    for grader in [start(course.root, "bvkit", "grade") for _ in range(2)]:
        assert "60 graded" in grader.communicate()[0]
    assert list(totals(course).values()) == [10] * 60 and read_folder(course.root / "submitted") == submitted


def test_a_kernel_that_cannot_confine_is_refused(small_class):
    script = BVKIT_WITHOUT_CONFINEMENT
    assert "cannot be confined" in run(small_class.root, "python", "-c", script, "grade", succeeds=False)
    assert totals(small_class) == {} and not small_class.result("right", ID)
    run(small_class.root, "python", "-c", script, "grade", "--unconfined")
    assert totals(small_class) == {"right": 10, "wrong": 7}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("grade tyni", "The assignments are: tiny"),
        ("grade tiny --student nobody", "submitted/nobody"),
        ("replay right tiny center", "centre, spread, scale"),
        ("new ../up", "letters, digits"),
        ("init .", "not empty"),
    ],
)
def test_errors_name_the_way_out(arguments, said, small_class, monkeypatch):
    monkeypatch.chdir(small_class.root)
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == 1 and said in result.output


def test_help_imports_nothing_heavy():
    script = "import sys; from autograder.cli import main; main(['-h'], standalone_mode=False)"
    script += "; print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "replay" in words and not {"numpy", "nbgrader", "pydantic", "rich"} & set(
        words[words.index("sys") :]
    )
