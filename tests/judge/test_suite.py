"""What running checks many times relies on in pytest, and which checks have their work done only once."""

import copy
import shutil
from pathlib import Path

import pytest

import autograder
from autograder.judge.calls import Wrong
from autograder.judge.student import Student
from autograder.judge.suite import Suite, _repeat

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
        "try:\n    student.agrees_with(double, x)\nexcept* Exception:\n    pass",
        "from contextlib import suppress as s\nwith s(Exception):\n    student.agrees_with(double, x)",
        "import time\nstudent.agrees_with(double, x)",
    ],
)
def test_a_check_that_could_learn_of_the_student_runs_each_time(body, tmp_path):
    assert events_and_passes(tmp_path, body, right, right)[0].count("reference") == 2


@pytest.mark.filterwarnings("ignore")
def test_a_repeated_check_says_what_pytest_would_of_every_answer_in_a_bank(tmp_path):
    shutil.copytree(Path(autograder.__file__).parent / "checks" / "03-gauss-markov", tmp_path / "checks")
    suite, said = Suite(tmp_path / "checks"), []

    def as_if_in_a_fork(entry):
        return lambda *args, **kwargs: suite.function_of(entry)(*copy.deepcopy(args), **copy.deepcopy(kwargs))

    for name, checks in suite.checks.items():
        for check in checks:
            seed, entries = check.name, [*suite.bank.alternatives(name), *suite.bank.mistakes(name)]
            suite._run_with_pytest(check, first := Student(as_if_in_a_fork(entries[0])), seed)
            for entry in entries if first.steps and len(first.steps) == len(first.calls) else ():
                afresh, repeated = (Student(as_if_in_a_fork(entry)) for _ in range(2))
                failure = suite._run_with_pytest(check, afresh, seed)
                assert repr(_repeat(first.steps, repeated)) == repr(failure), entry
                assert [call.key for call in repeated.calls] == [call.key for call in afresh.calls]
                said.append(failure)
    assert said.count(None) > 20 and sum(isinstance(failure, Wrong) for failure in said) > 20
