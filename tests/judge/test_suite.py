"""What running checks many times relies on in pytest, and which checks have their work done only once."""

import pytest

from autograder.judge.suite import Suite

HEAD = """
import numpy as np
import pytest
from autograder.judge import exercise

def note(event):
    with open({log!r}, "a") as file:
        file.write(event + " ")

def double(x):
    note("reference")
    return 2 * x

@pytest.fixture
def x(rng):
    note("setup")
    yield rng.normal(size=3)
    note("teardown")

@exercise("f", points=1)
def test_f(student, x, rng):
"""


def events_and_passes(folder, body, *answers):
    log = folder / "log"
    (folder / "checks.py").write_text(HEAD.format(log=str(log)) + "    " + body.replace("\n", "\n    "))
    suite = Suite(folder)
    passes = [not trial.failure for answer in answers for trial in suite.run("f", answer, "seed")]
    return log.read_text().split(), passes


def right(x, *_):
    return x + x


def test_pytest_runs_a_held_item_again_from_another_thread_with_fresh_fixtures(tmp_path):
    events, passes = events_and_passes(tmp_path, "assert student.call(1) == 2", right, abs, right)
    assert events == ["setup", "teardown"] * 3 and passes == [True, False, True]


def test_a_check_that_only_compares_does_its_work_once(tmp_path):
    events, passes = events_and_passes(tmp_path, "student.agrees_with(double, x)", right, abs, right)
    assert events == ["setup", "reference", "teardown"] and passes == [True, False, True]


def test_a_check_that_ended_early_is_not_repeated(tmp_path):
    body = "student.agrees_with(double, 3.0)\nstudent.agrees_with(double, -3.0)"
    assert events_and_passes(tmp_path, body, abs, lambda x: 6.0, right)[1] == [False, False, True]


@pytest.mark.parametrize(
    "body",
    [
        "student.agrees_with(double, student.call(x))",
        "student.agrees_with(lambda x, rng: double(x), x, rng)",
        "student.agrees_with(lambda x, callback: double(x), x, note)",
        "try:\n    student.agrees_with(double, x)\nexcept Exception:\n    pass",
        "import time\nstudent.agrees_with(double, x)",
    ],
)
def test_a_check_that_could_learn_of_the_student_runs_each_time(body, tmp_path):
    assert events_and_passes(tmp_path, body, right, right)[0].count("reference") == 2
