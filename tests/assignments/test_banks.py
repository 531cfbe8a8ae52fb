"""What `bvkit audit` does not prove about the checks and banks."""

import itertools
import json
import re
import sys
import types

import bvhelper
import numpy as np
import pytest
from assignments.shipped import (
    COURSE,
    bank,
    checks,
    each_assignment,
    functions,
    generator,
    master,
    student_with,
)

import bvcore
from autograder.judge.student import Student, Wrong
from autograder.judge.vocabulary import STANDARD_ERRORS

# The checks' marker is registered only in the judge, and some alternatives warn on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@each_assignment
def test_every_function_has_three_mistakes_and_two_alternatives(name):
    for exercise in master(name).solutions:
        assert len({entry.hint for entry in bank(name).mistakes(exercise)}) >= 3, exercise
    for exercise in functions(name):
        assert len(bank(name).alternatives(exercise)) >= 2, exercise


@each_assignment
@pytest.mark.parametrize("habit", ["for ", "pd.", "float32", "print("])
def test_alternatives_cover_common_habits(name, habit):
    assert any(habit in entry.code for entry in bank(name).entries if not entry.hint)


@each_assignment
def test_returning_the_self_checks_result_earns_nothing(name):
    for key, example in json.loads((COURSE.release(name) / "selfchecks.json").read_bytes()).items():
        for _, test in checks(name, key.partition(":")[0]):
            with pytest.raises(Wrong):
                test(Student(lambda *_, result=example["expected"]: result), generator(key))


@each_assignment
def test_self_checks_accept_every_valid_alternative(name, monkeypatch):
    assignment, notebook = master(name), types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    monkeypatch.chdir(COURSE.release(name))
    cells = {cell.name: cell.source for cell in assignment.cells}
    exec(cells["setup"], vars(notebook))
    refused = []
    for exercise, solution in assignment.solutions.items():
        # The solution goes last, so that later answers call it.
        for code in [*(entry.in_place_of(solution) for entry in bank(name).alternatives(exercise)), solution]:
            try:
                exec(f"{code}\n{cells[f'check_{exercise}']}", vars(notebook))
            except bvhelper.NotYet as complaint:
                refused.append(str(complaint))
    assert not refused


def as_received(function):
    """The function, with pandas objects turned into arrays as they are on the way to the judge."""

    def plain(value):
        if isinstance(value, tuple):
            return tuple(map(plain, value))
        return value.to_numpy() if hasattr(value, "to_numpy") else value

    return lambda *args: plain(function(*args))


@each_assignment
def test_valid_answers_stay_valid_when_they_call_one_another(name, monkeypatch):
    """The simulated class mixes them freely, and the audit tries each only among the solutions."""
    assignment, refused = master(name), []
    monkeypatch.chdir(COURSE.release(name))
    setup = next(cell.source for cell in assignment.cells if cell.name == "setup")
    valid = {
        exercise: {"the solution": solution}
        | {each.name: each.in_place_of(solution) for each in bank(name).alternatives(exercise)}
        for exercise, solution in assignment.solutions.items()
    }
    for callee, caller in itertools.combinations(valid, 2):
        for inner, outer in itertools.product(valid[callee], valid[caller]):
            if re.search(rf"\b{callee}\(", valid[caller][outer]):
                names = {}
                exec("\n".join([setup, *assignment.solutions.values()]), names)
                exec(f"{valid[callee][inner]}\n{valid[caller][outer]}", names)
                try:
                    for _, test in checks(name, caller):
                        answer = names[caller]
                        if callable(answer):
                            test(Student(as_received(answer)), generator(name))
                        else:
                            test(student_with(answer))
                except Exception as error:
                    refused.append(f"{caller} ({outer}) with {inner}: {error!r}")
    assert not refused


@pytest.mark.parametrize(
    ("name", "exercise"),
    [
        ("01-sample-mean", "sample_means"),
        ("02-knn", "draw_linear"),
        ("05-double-descent", "draw_noisy_copies"),
    ],
)
def test_statistical_checks_use_honest_standard_errors(name, exercise, monkeypatch):
    """The false failure rate rests on few comparisons, none noisier than its stated standard error."""
    scores = []

    def recording(estimate, expected, se):
        z = np.ravel(np.subtract(estimate, expected) / se)
        # A comparison with a known mistake's value is far out, and is meant to fail.
        if is_plausible := np.abs(z).max() <= STANDARD_ERRORS:
            scores[-1].extend(z)
        return is_plausible

    for _, test in checks(name, exercise):
        monkeypatch.setitem(test.__globals__, "plausible", recording)
    for seed in range(200):
        scores.append([])
        for _, test in checks(name, exercise):
            test(Student(getattr(bvcore, exercise)), generator(seed, test.__name__))
    assert len(scores[0]) <= 25
    assert np.sqrt(np.mean(np.square(scores), axis=0)).max() < 1.2
