"""What a wrong answer is told when the bank does not know its mistake."""

import json
import re

import numpy as np
import pytest
from nbformat import v4

from autograder.course.simulate import submission_with
from autograder.course.starting.create import create_course
from autograder.files import write_files

SOLUTIONS = {
    "ridge": "def ridge(X, y, lam):\n    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)",
    "spread": "def spread(table):\n    return np.mean((table - table.mean(axis=0)) ** 2, axis=0)",
    "nearest": "def nearest(x, y, k):\n    return y[np.argsort(abs(x))[:k]].mean()",
    "applied": "def applied(rule, x, rows):\n    return rule(x[rows])",
    "majority": "def majority(votes):\n    return (votes.mean(axis=0) > 0.5).astype(int)",
    "gaps": "def gaps(x, centres):\n    return abs(x[:, None] - centres)",
    "ends": "def ends(x):\n    return x.mean() - x.min(), x.max() - x.mean()",
    "choice": "def choice():\n    return 2.75",
}
CHECKS = """
import numpy as np
from autograder.judge import exercise, with_whole_numbers
{solutions}

@exercise("ridge", points=1)
def test_ridge(student, rng):
    for n, p in (9, 4), (13, 5):
        for args in with_whole_numbers(rng.normal(2, 5, (n, p)), rng.normal(2, 5, n), 6.54321):
            student.agrees_with(ridge, *args)

@exercise("spread", points=1)
def test_spread(student, rng):
    student.agrees_with(spread, 123.456 + rng.normal(size=(7, 5)))

@exercise("nearest", points=1)
def test_nearest(student, rng):
    student.agrees_with(nearest, rng.normal(size=31), rng.normal(size=31), 6)

@exercise("applied", points=1)
def test_applied(student, rng):
    student.agrees_with(applied, np.cumsum, rng.normal(size=9), rng.integers(9, size=7))

@exercise("majority", points=1)
def test_majority(student):
    student.agrees_with(majority, np.array([[1, 1, 0, 0], [1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]]))

@exercise("gaps", points=1)
def test_gaps(student, rng):
    for n, k in (7, 4), (1, 5), (6, 6), (3, 8):
        student.agrees_with(gaps, rng.normal(size=n), rng.normal(size=k))

@exercise("ends", points=1)
def test_ends(student, rng):
    student.agrees_with(ends, rng.normal(size=11))

@exercise("choice", points=1)
def test_choice(student):
    student.answers(2.75)
""".format(solutions="\n".join(SOLUTIONS.values()))
BANK = """
import numpy as np
from autograder.judge import mistake

@mistake("majority", "A tie gives 1.")
def tie_gives_one(votes):
    return (votes.mean(axis=0) >= 0.5).astype(int)

@mistake("ridge", "The data were centred.")
def centred(X, y, lam):
    X, y = X - X.mean(axis=0), y - y.mean()
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)

@mistake("spread", "It divides by one too few.")
def one_too_few(table):
    return table.var(axis=0, ddof=1)

@mistake("spread", "It is the standard deviation.")
def deviation(table):
    return table.std(axis=0)
"""


@pytest.fixture(scope="module")
def told(tmp_path_factory, engine):
    def cell(name, source, **marks):
        return v4.new_code_cell(source, id=name, metadata={"nbgrader": {"grade_id": name, **marks}})

    cells = [v4.new_code_cell("import numpy as np\nfrom bvhelper import check", id="setup")]
    cells += [cell(name, source, solution=True) for name, source in SOLUTIONS.items()]
    example = 'check("applied", np.cumsum, np.array([1, 2, 4]), np.array([2, 0]))'
    cells.append(cell("check_applied", example, grade=True, points=1))
    course = create_course(tmp_path_factory.mktemp("hints") / "course", assignments=[])
    master = course.master("hints")
    write_files(master.parent, {master.name: json.dumps(v4.new_notebook(cells=cells)).encode()})
    write_files(course.checks("hints"), {"checks.py": CHECKS.encode(), "bank.py": BANK.encode()})
    assignment = course.assignment("hints")

    def told(name, body):
        code = f"{SOLUTIONS[name].splitlines()[0]}\n    {body}"
        return engine.jobs.grade(assignment, submission_with(assignment, {name: code})).exercises[name]

    return told


SOLVE = "return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)"


@pytest.mark.parametrize(
    ("name", "body", "said"),
    [
        ("ridge", f"lam *= 2 * len(y); {SOLVE}", "`lam` were multiplied by twice the number of rows of `X`"),
        ("ridge", f"lam *= 0.37; {SOLVE}", "`lam` were multiplied by 0.37"),
        ("ridge", f"lam = 1; {SOLVE}", "values of `lam`"),
        ("ridge", f"X = np.c_[np.ones(len(y)), X]; {SOLVE}", "column of ones"),
        ("ridge", f"{SOLVE}[1:]", "lacks the first"),
        ("ridge", f"{SOLVE}.astype(y.dtype)", "as integers"),
        ("spread", "return 3.5 * table.var(axis=0)", "multiplied by 3.5"),
        ("spread", "return table.var(axis=0) - 0.25", "minus 0.25"),
        ("spread", "return table.var(axis=0) * len(table)", "the number of rows of `table`"),
        ("spread", "return np.mean((table - table.mean(axis=0)) ** 2, axis=1)", "wrong axis"),
        ("spread", "return np.ptp(table, axis=1)", "as many entries as the number of rows of `table`"),
        ("ridge", "return np.ones(X.shape[1] + 1) * lam * X.sum() / y.std()", "one entry too many"),
        ("spread", "return np.clip(table.var(axis=0), 0, 1)", "between 0 and 1"),
        ("ridge", f"X = (X - X.min(axis=0)) / np.ptp(X, axis=0); {SOLVE}", "runs from 0 to 1"),
        ("ridge", f"lam *= len(y); {SOLVE}, 0.5", "rows of `X`. Once that is mended: It returns the right"),
        ("gaps", "return abs(float(x) - centres)", "right for a single entry of `x`"),
        ("gaps", "return (x - centres) ** 2", "runs only when the length of `x` equals"),
        ("gaps", "return abs(x - centres)", "given `x` as a column"),
        ("ends", "return np.ptp(x) ** 2, x.mean() - x.min()", "second value is what the first value should"),
        ("nearest", "return y[np.argsort(abs(x))[: k + 1]].mean()", "`k` were larger by one"),
        ("applied", "return rule(x[np.random.randint(len(x), size=len(rows))])", "values in `rows`"),
    ],
)
def test_a_relation_to_the_right_answer_is_named(name, body, said, told):
    verdict = told(name, body)
    assert said in verdict.message and verdict.diagnosis == "pattern" and verdict.pattern


def test_two_known_mistakes_are_both_named(told):
    verdict = told("spread", "return table.std(axis=0, ddof=1)")
    assert "one too few" in verdict.message and "standard deviation" in verdict.message
    assert (verdict.diagnosis, verdict.pattern) == ("mistake", "one_too_few + deviation")


def test_a_known_mistake_that_fits_only_by_chance_is_not_named(told):
    assert told("majority", "return votes.mean(axis=0) >= 0.5").mistake == "tie_gives_one"
    first_wins = told("majority", "return [max(each, key=each.count) for each in votes.T.tolist()]")
    assert first_wins.mistake is None and "tie gives" not in first_wins.message
    assert first_wins.diagnosis == "example"


def test_a_known_mistake_that_explains_only_some_entries_is_not_named(told):
    free_intercept = "np.linalg.solve(A.T @ A + np.diag([lam] * X.shape[1] + [0]), A.T @ y)"
    verdict = told("ridge", f"A = np.c_[X, np.ones(len(y))]; return {free_intercept}")
    assert "centred" not in verdict.message and "one entry too many" in verdict.message


def test_a_result_that_is_only_rounded_is_not_said_to_ignore_an_order(told):
    message = told("applied", "return rule(x[rows]) > -100").message
    assert "only whole numbers" in message and "reordered" not in message


def test_a_layout_that_mends_only_small_inputs_is_not_called_right(told):
    assert "would be right" not in told("gaps", "return abs(x - centres) * (len(x) < 7)").message


def test_the_example_fails_as_the_checks_did(told):
    body = "return np.argsort(np.diff(x, 3))[0] + y.max() + k"
    assert "` gives `" in told("nearest", body).message


def test_the_example_is_small_and_true(told):
    verdict = told("spread", "return np.ptp(table, axis=0) ** 1.5")
    call, got, right = re.search(
        r"`(spread.*)` gives `(.*)`, but should give `(.*)`", verdict.message
    ).groups()
    table = eval(call, {"np": np, "spread": lambda table: table})
    assert verdict.diagnosis == "example" and table.size <= 12
    assert np.allclose(eval(got), np.ptp(table, axis=0) ** 1.5, rtol=1e-3)
    assert np.allclose(eval(right), table.var(axis=0), rtol=1e-3)


def test_the_self_check_gives_the_example_where_none_can_be_made_up(told):
    verdict = told("applied", "return rule(x[rows] ** 3)")
    assert verdict.diagnosis == "example" and "gives `[64, 65]`, but should give `[4, 5]`" in verdict.message


@pytest.mark.parametrize(
    "body",
    [
        "return np.full(table.shape[1], vars(np).setdefault('seen', table[0, 0]))",
        "return table.var(axis=0) * vars(np).setdefault('seen', table[0, 0])",
        "open('seen', 'a').write(str(table[0, 0])); return open('seen').read()",
    ],
)
def test_nothing_of_a_hidden_input_reaches_the_message(body, told):
    message = told("spread", body).message
    assert "For example" in message and not re.search(r"12\d", message)


def test_a_concept_question_gets_no_hint(told):
    verdict = told("choice", "return 5.5")
    assert (verdict.diagnosis, verdict.message) == ("none", "That is not the answer.")


def test_a_crash_on_a_small_input_changes_no_score(told):
    verdict = told("spread", "return table[0] if table.size > 34 else __import__('os')._exit(0)")
    assert (verdict.outcome, verdict.score) == ("wrong", 0)
