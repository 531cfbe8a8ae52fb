"""Variables, classes, data frames and plots: graded, self-checked, audited and replayed."""

import json

import pytest
from nbformat import v4

from autograder.course.audit.trial import audit
from autograder.course.releasing.release import release
from autograder.course.releasing.selfchecks import record_self_checks
from autograder.course.simulate import submission_with
from autograder.course.starting.create import create_course
from autograder.errors import Held
from autograder.files import write_files

DATA = 'players = pd.DataFrame({"team": ["b", "a", "b", "c"], "pay": [1.25, 20.5, 300.125, None]})'
SETUP = f"import matplotlib.pyplot as plt, numpy as np, pandas as pd\nfrom bvhelper import *\n{DATA}"
BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
TABLES = {
    "total": (f"{BEGIN}\ntotal = players['pay'].sum()\n{END}", 'check_value("total", shape=())'),
    "share": (f"{BEGIN}\nshare = players['pay'] / total\n{END}", 'check_value("share", shape=(4,))'),
    "by_team": (
        f"def by_team(table):\n    {BEGIN}\n    return table.groupby('team')['pay'].mean()\n    {END}",
        'check("by_team", pd.DataFrame({"team": ["x", "x", "y"], "pay": [1, 3, 5]}))',
    ),
}
MODELS = {
    "Shrunk": (
        f"""class Shrunk:
    def __init__(self, weight):
        self.weight = weight

    def fit(self, y):
        {BEGIN}
        self.level_ = self.weight * np.mean(y)
        return self
        {END}

    def predict(self, x):
        {BEGIN}
        return self.level_ + x
        {END}""",
        'check_result("Shrunk", "predict", lambda: Shrunk(0.5).fit(np.array([2, 6])).predict(np.array([1])))',
    ),
    "halved": (f"def halved(y):\n    {BEGIN}\n    return Shrunk(0.5).fit(y).level_\n    {END}", ""),
    "curve": (
        f"""def curve(x, y):
    {BEGIN}
    plt.plot(x, y, lw=2)
    plt.xscale("log")
    plt.xlabel("n")
    {END}""",
        'check_plot("curve", [1, 10], [3, 2])',
    ),
}
CHECKS = f"""
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from autograder.judge import exercise, with_whole_numbers
{DATA}

@exercise("total", points=1)
def test_total(student):
    student.equals(players["pay"].sum())

@exercise("share", points=1)
def test_share(student):
    student.equals(players["pay"] / players["pay"].sum())

@exercise("by_team", points=1)
def test_by_team(student, rng):
    table = pd.DataFrame({{"team": list("babcbc"), "pay": [*rng.uniform(1, 9, size=5), np.nan]}})
    student.agrees_with(lambda table: table.groupby("team")["pay"].mean(), table, ignoring="order")

@exercise("Shrunk", points=1)
def test_shrunk(student, rng):
    for y, x in with_whole_numbers(rng.exponential(9, size=7), rng.normal(0, 9, size=3)):
        model = student.build(0.3)
        model.fit(y).predict.agrees_with(lambda x: 0.3 * y.mean() + x, x)
        model.level_.equals(0.3 * y.mean())

@exercise("halved", points=1)
def test_halved(student, rng):
    student.agrees_with(lambda y: y.mean() / 2, rng.integers(99, size=6))

def drawn(x, y):
    plt.semilogx(x, y)
    plt.xlabel("size")

@exercise("curve", points=1)
def test_curve(student, rng):
    student.draws_like(drawn, np.array([1, 10, 100]), rng.normal(size=3))
"""
BANK = f"""
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from autograder.judge import alternative, mistake
{DATA}

@mistake("total", "That is the mean.")
def mean_pay():
    return players["pay"].mean()

@alternative("total")
def in_steps():
    known = players["pay"].dropna()
    return sum(known)

@mistake("by_team", "That is each team's total.")
def summed(table):
    return table.groupby("team")["pay"].sum()

@alternative("by_team")
def unsorted(table):
    return table.groupby("team", sort=False).pay.agg("mean").rename("average")

@mistake("Shrunk", "The weight is not used.")
class Unweighted:
    def __init__(self, weight):
        pass
    def fit(self, y):
        self.level_ = np.mean(y)
        return self
    def predict(self, x):
        return self.level_ + x

@mistake("curve", "The sizes need a log scale.")
def linear(x, y):
    plt.plot(x, y)
    plt.xlabel("n")

@alternative("curve")
def with_pandas(x, y):
    pd.Series(y, x).plot(logx=True, xlabel="rows", marker="o").axhline(0)
    plt.show()
    plt.close()
"""


def notebook(exercises):
    def cell(source, name, **marks):
        plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        return v4.new_code_cell(source, id=name, metadata={"nbgrader": {**plain, "grade_id": name, **marks}})

    cells = [v4.new_code_cell(SETUP, id="setup", metadata={"tags": ["setup"]})]
    for name, (solution, self_check) in exercises.items():
        cells.append(cell(solution, name, solution=True))
        if self_check:
            cells.append(cell(self_check, f"check_{name}", grade=True, locked=True, points=1))
    return json.dumps(v4.new_notebook(cells=cells)).encode()


def write(folder, tables=TABLES):
    course = create_course(folder / "course", assignments=[])
    write_files(course.master("kinds").parent, {"one.ipynb": notebook(tables), "two.ipynb": notebook(MODELS)})
    write_files(course.checks("kinds"), {"checks.py": CHECKS.encode(), "bank.py": BANK.encode()})
    return course


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    return write(tmp_path_factory.mktemp("kinds"))


def grade(course, engine, **answers):
    assignment = course.assignment("kinds")
    result = engine.jobs.grade(assignment, submission_with(assignment, answers))
    assert result.status == "graded", result.reason
    return {name: verdict.message for name, verdict in result.exercises.items() if verdict.score < 1}


def test_the_audit_is_clean(kinds, engine):
    findings = audit(kinds.assignment("kinds"), engine)
    assert not findings.misses
    assert all(counts["mutants"][0] for counts in findings.counts.values())


def test_self_checks_hold_hints_and_no_variable(kinds, engine):
    release(kinds, "kinds", engine)
    text = (kinds.release("kinds") / "selfchecks.json").read_text()
    assert {key.partition(":")[0] for key in json.loads(text)} == {"by_team", "Shrunk", "curve"}
    assert all(hint in text for hint in ("team's total", "weight is not used", "log scale"))


@pytest.mark.parametrize("self_check", ['check("total")', 'check("by_team", players.assign(pay=share))'])
def test_a_self_check_that_would_give_a_variable_away_is_refused(self_check, tmp_path, engine):
    name = self_check.split('"')[1]
    with pytest.raises(Held, match="give (it|that) away"):
        course = write(tmp_path, TABLES | {name: (TABLES[name][0], self_check)})
        record_self_checks(course.assignment("kinds"), engine)


SHRUNK = MODELS["Shrunk"][0]


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("total", "total = 7", "too low"),
        ("share", "share = (players['pay'] / total).to_numpy()", "pandas Series"),
        ("by_team", "def by_team(t):\n    return t.groupby('team')[['pay']].mean()", "not a DataFrame"),
        (
            "by_team",
            "def by_team(t):\n    return t.groupby('team').pay.mean().reset_index(drop=True)",
            "label",
        ),
        (
            "by_team",
            "def by_team(t):\n    return t.groupby('team').pay.max()",
            "by_team(t=pd.DataFrame({'team'",
        ),
        ("Shrunk", SHRUNK.replace("return self\n", "\n"), "`return self`"),
        ("Shrunk", SHRUNK.replace("level_", "mean_"), "no `level_`"),
        ("Shrunk", SHRUNK.replace("self.weight * ", ""), "The weight is not used."),
        ("curve", "def curve(x, y):\n    plt.semilogx(x, y)", "no label"),
        ("curve", "def curve(x, y):\n    plt.semilogx(y, x)", "swapped"),
        ("curve", "def curve(x, y):\n    return 1", "Nothing was drawn"),
    ],
)
def test_one_wrong_answer_is_explained_and_costs_its_own_points_only(name, code, said, kinds, engine):
    lost = grade(kinds, engine, **{name: code})
    assert list(lost) == [name] and said in lost[name]


@pytest.mark.parametrize(
    ("name", "shown"), [("share", "0.9"), ("by_team", "team"), ("Shrunk", "call predict"), ("curve", "log")]
)
def test_replay_shows_each_kind(name, shown, kinds, engine):
    assignment = kinds.assignment("kinds")
    text = engine.jobs.replay(assignment, submission_with(assignment, {}), name)
    assert shown in text and "Verdict: 1 of 1" in text
