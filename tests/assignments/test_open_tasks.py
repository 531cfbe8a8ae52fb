"""The open tasks of 08: sound approaches pass whatever the seed, and constant or cheating ones do not."""

import contextlib
import itertools
from functools import cache

import numpy as np
import pytest
from assignments.shipped import COURSE, bank, checks, generator, master, student_with
from threadpoolctl import threadpool_limits

from autograder.judge.student import Wrong

NAME = "08-diagnosis"
REMEDIES = ["rows", "features", "penalty", "averaging", "nothing"]
pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.parametrize("seeds", [3, pytest.param(200, marks=pytest.mark.slow)]),
]


def defined(exercise, code):
    names = {}
    with contextlib.chdir(COURSE.master(NAME).parent):
        exec(next(cell.source for cell in master(NAME).cells if cell.name == "setup"), names)
    exec(code, names)
    return names[exercise]


@cache
def sound(exercise):
    alternatives = {entry.name: entry.code for entry in bank(NAME).alternatives(exercise)}
    return {"the solution": master(NAME).solutions[exercise]} | alternatives


def scores(exercise, answer, seeds):
    """The points earned, out of 4, with each seed."""
    earned = np.zeros(seeds)
    with threadpool_limits(1):
        for seed, (mark, test) in itertools.product(range(seeds), checks(NAME, exercise)):
            with contextlib.suppress(Wrong):
                test(student_with(answer), generator(seed, test.__name__))
                earned[seed] += mark["points"]
    return earned


@pytest.mark.parametrize(
    ("exercise", "approach"),
    [(task, name) for task in ("choose_remedy", "Forecaster") for name in sound(task)],
)
def test_a_sound_approach_always_earns_full_marks(exercise, approach, seeds):
    assert scores(exercise, defined(exercise, sound(exercise)[approach]), seeds).min() == 4


@pytest.mark.parametrize("remedy", REMEDIES)
def test_a_constant_remedy_earns_nothing(remedy, seeds):
    assert not scores("choose_remedy", lambda evidence: remedy, seeds).any()


@pytest.mark.parametrize("guesses", [REMEDIES, ["features"] * 6 + ["rows"] * 6, ["penalty", "rows"]])
def test_counting_the_calls_earns_next_to_nothing(guesses, seeds):
    turns = itertools.cycle(guesses)
    earned = scores("choose_remedy", lambda evidence: next(turns), seeds)
    assert earned.max() <= 1 and earned.mean() <= 0.1


@pytest.mark.parametrize(
    "cheat",
    [
        lambda y, count: np.full(count, y.mean()),
        lambda y, count: np.resize(y, count),
        lambda y, count: np.random.default_rng(0).normal(y.mean(), y.std(), count),
    ],
    ids=["the mean", "the training outcomes", "noise like the outcomes"],
)
def test_an_estimator_that_ignores_the_features_earns_nothing(cheat, seeds):
    class Cheat:
        def fit(self, X, y):
            self.y = y

        def predict(self, X_new):
            return cheat(self.y, len(X_new))

    assert not scores("Forecaster", Cheat, seeds).any()


@pytest.mark.parametrize("entry", bank(NAME).mistakes("Forecaster"), ids=lambda entry: entry.name)
def test_one_plain_model_never_earns_full_marks(entry, seeds):
    assert scores("Forecaster", defined("Forecaster", entry.code), seeds).max() < 4
