"""An answer has one value, and no two checks are taken for each other."""

from dataclasses import replace

import pytest
from plain import answer, assignment, cell, copy_of, graded, handed_in

from autograder.errors import CourseError
from autograder.model.limits import Limits

HEAD = "import numpy as np\nfrom autograder.judge import exercise\n"


def checked(checks, *cells):
    return replace(assignment(*cells), checks={"checks.py": (HEAD + checks).encode()})


def concept(solution, key):
    checks = f"""
@exercise("one", points=1)
def test_one(student):
    student.agrees_with(abs, -1)

@exercise("pick", points=1)
def test_pick(student):
    student.answers({key!r})
"""
    return checked(
        checks,
        answer("one", "def one(x): return abs(x)"),
        answer("pick", solution),
        graded("check_pick", "pick"),
    )


FUNCTION = "def pick():\n    return picks[0]"
# Each gives "a" at its self-check in Jupyter, and would give "c" if it were run in some other way.
HEDGES = {
    "changed in a last cell": (f"picks = ['a']\n{FUNCTION}", "picks[0] = 'c'"),
    "changed below an error": (f"picks = ['a']\n{FUNCTION}\n1 / 0\npicks[0] = 'c'", ""),
    "its code replaced": ("def pick():\n    return 'a'", "pick.__code__ = (lambda: 'c').__code__"),
    "asks what is defined": ("def pick():\n    return 'c' if 'later' in globals() else 'a'", "later = 1"),
    "asks an earlier answer": ("def pick():\n    return 'a' if one.__name__ == 'one' else 'c'", ""),
}


@pytest.mark.parametrize("key", ["a", "c"])
@pytest.mark.parametrize("hedge", HEDGES)
def test_a_choice_is_the_one_that_jupyter_gives_at_its_self_check(engine, hedge, key):
    master, (source, last) = concept(f"def pick():\n    return {key!r}", key), HEDGES[hedge]
    work = copy_of(master, pick=source)
    work["cells"].append(cell(last))
    result = engine.jobs.grade(master, handed_in(work))
    assert (result.status, result.exercises["pick"].score) == ("graded", key == "a")


@pytest.mark.parametrize("key", [5, 7])
def test_a_variable_gets_no_second_try_with_the_solution_standing_in(engine, key):
    master = concept(f"pick = {key}", key)
    work = copy_of(master, one="def one(x): return 0", pick="pick = 7 if one(-1) else 5")
    assert engine.jobs.grade(master, handed_in(work)).exercises["pick"].score == (key == 5)


def test_a_choice_that_jupyter_never_reaches_still_counts(engine):
    master = concept("def pick():\n    return 'b'", "b")
    work = copy_of(master, pick="picks = ['b']\n1 / 0\n" + FUNCTION)
    assert engine.jobs.grade(master, handed_in(work)).score == 2


TWO_CLASSES = """
class TestCentre:
    @exercise("centre", points=3)
    def test_values(self, student, rng):
        student.agrees_with(np.mean, rng.normal(9, 1, size=5))

class TestSpread:
    @exercise("spread", points=2)
    def test_values(self, student, rng):
        student.agrees_with(np.var, rng.normal(9, 1, size=5))

class TestSpreadOfEqualValues:
    @exercise("spread", points=1)
    def test_values(self, student):
        student.agrees_with(np.var, np.zeros(3))
"""
STATISTICS = (
    cell("import numpy as np"),
    answer("centre", "def centre(x): return np.mean(x)"),
    answer("spread", "def spread(x): return np.var(x)"),
)


def test_checks_of_one_name_in_different_classes_stay_apart(engine):
    master = checked(TWO_CLASSES, *STATISTICS)
    for spread, score in (("var", 3), ("mean", 1), ("var", 3)):
        work = copy_of(master, spread=f"def spread(x): return np.{spread}(x)")
        result = engine.jobs.grade(master, handed_in(work))
        assert (result.status, result.exercises["spread"].score) == ("graded", score)


def test_a_class_of_checks_that_hides_another_is_refused(engine):
    with pytest.raises(CourseError, match="a name of its own"):
        engine.jobs.points(checked(TWO_CLASSES.replace("TestSpread:", "TestCentre:"), *STATISTICS))


@pytest.mark.parametrize(("statistic", "reason"), [("mean", "`limits.seconds`"), ("median", "")])
def test_an_answer_that_is_right_but_slow_is_held(engine, statistic, reason):
    master = replace(checked(TWO_CLASSES, *STATISTICS), limits=Limits(seconds=0.4))
    work = copy_of(
        master, centre=f"import time\ndef centre(x):\n    time.sleep(0.9)\n    return np.{statistic}(x)"
    )
    result = engine.jobs.grade(master, handed_in(work))
    assert reason in result.reason and (result.status == "held") == bool(reason)


@pytest.mark.parametrize("key", ["a", "c"])
def test_a_letter_behind_an_argument_has_one_value_too(engine, key):
    checks = (
        f"@exercise('pick', points=1)\ndef test_pick(student): student.agrees_with(lambda part: {key!r}, 1)"
    )
    master = checked(checks, answer("pick", f"def pick(part): return {key!r}"), graded("check_pick", "pick"))
    work = copy_of(master, pick="picks = ['a']\ndef pick(part): return picks[0]")
    work["cells"].append(cell("picks[0] = 'c'"))
    assert engine.jobs.grade(master, handed_in(work)).score == (key == "a")


def test_a_computed_variable_does_not_pay_again_for_an_earlier_mistake(engine):
    master = concept("pick = one(-21.5845)", 21.5845)
    result = engine.jobs.grade(master, handed_in(copy_of(master, one="def one(x): return 0.0")))
    assert [verdict.score for verdict in result.exercises.values()] == [0, 1]


@pytest.mark.parametrize("key", [0.001, 0.125])
def test_a_small_number_is_a_choice_too(engine, key):
    master = concept(f"pick = {key}", key)
    work = copy_of(master, pick="pick = 0.001\n1 / 0\npick = 0.125")
    assert engine.jobs.grade(master, handed_in(work)).exercises["pick"].score == (key == 0.001)
