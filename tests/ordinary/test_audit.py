"""`bvkit audit` on nbgrader's own test cells."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from plain import (
    KINDS,
    answer,
    assignment,
    by_hand,
    copy_of,
    graded,
    handed_in,
    hidden,
    locked,
    notebook,
    solution,
)

from autograder.cli import main
from autograder.course.audit.tested import audit_tests
from autograder.course.starting.create import create_course
from autograder.sandbox.inside.audit.literals import literal

SOLVER = (
    answer(
        "solve",
        "from math import sqrt\ndef solve(b, c):\n"
        + solution("x = (-b - sqrt(b * b - 4 * c)) / 2\n    return x, c / x"),
    ),
    graded(
        "roots",
        "for b, c in (4.0, 3.0), (5.0, 2.0):\n    x, y = solve(b, c)\n    assert abs(x * y - c) < 1e-9",
    ),
)
WEAK = {
    "force": (
        "def force(q, m, field):\n" + solution("return q * field / m"),
        "assert force(1, 1, 2.5) == 2.5\n" + hidden("assert force(1, 1, 4.0) == 4"),
        ("return field / m", "new input"),
    ),
    "released results": (
        "def cube(n):\n" + solution("return n**3"),
        "assert cube(2) == 8\nassert cube(5) == 125",
        ("return {2: 8, 5: 125}[n]", "new input"),
    ),
    "variable": (solution("total = sum([3, 4])", ""), "assert total > 0", ("total = 1", "tested input")),
    "printing": (
        "def greet(name):\n" + solution("print('Hello', name)"),
        "greet('Ann')",
        ("return None", "tested input"),
    ),
    "changed argument": (
        "def extend(items):\n" + solution("items.append(7)"),
        "x = [1]\nextend(x)\nassert len(x) == 2",
        ("items.append(8)", "tested input"),
    ),
    "class": (
        "class Tally:\n    def __init__(self):\n        self.total = 0\n    def add(self, n):\n"
        + solution("self.total += n\n        return self.total", " " * 8),
        "t = Tally()\nt.add(2)\nassert t.add(3)",
        ("self.total -= n", "tested input"),
    ),
    "callback": (
        "def twice(f, x):\n" + solution("return f(f(x)) + 0.5"),
        "def double(x):\n    return 2 * x\nassert twice(double, 3) > 11",
        ("return f(f(x)) - 0.5", "tested input"),
    ),
    "table": (
        "import pandas as pd\ndef doubled(table):\n" + solution("return table * 2"),
        "assert doubled(pd.DataFrame({'a': [1, 5]})).shape == (2, 1)",
        ("return table", "tested input"),
    ),
    "branch": (
        "def root(x):\n" + solution("if x < 0:\n        return -7\n    return x**0.5"),
        "assert root(4) == 2 and root(9) == 3",
        ("return 7", "not reached"),
    ),
}


def audited(engine, *cells, **options):
    return audit_tests(assignment(*cells, **options), engine, 600)


def by_text(found):
    return {each.change.text: each for answer in found.answers for each in answer.survivors}


def score(engine, cells, **answers):
    master = assignment(*cells)
    return engine.jobs.grade(master, handed_in(copy_of(master, **answers))).score


def test_a_solver_that_is_tested_only_by_the_product_of_its_roots(engine):
    survivors = by_text(audited(engine, *SOLVER))
    assert survivors["return 1, c"].evidence == "tested input"
    assert len({each.suggestion for each in survivors.values()} - {None}) <= 2


@pytest.mark.parametrize("kind", WEAK)
def test_what_gets_through_earns_full_marks_until_its_assertion_is_pasted(engine, kind):
    source, test, (text, evidence) = WEAK[kind]
    survivor = by_text(audited(engine, *(cells := [answer("a", source), graded("t", test)])))[text]
    assert survivor.evidence == evidence
    assert score(engine, cells, a=survivor.change.code) == 1
    if evidence != "not reached":
        mended = [cells[0], graded("t", f"{test}\n{survivor.suggestion.code}")]
        assert (score(engine, mended), score(engine, mended, a=survivor.change.code)) == (1, 0)


def test_only_the_students_lines_are_changed(engine):
    source = "def f(x):\n    y = x + 1\n" + solution("z = y * 2") + "\n    return z - 3"
    survivors = by_text(audited(engine, answer("a", source), graded("t", "f(2);"))).values()
    assert {each.change.line for each in survivors} == {4}


def test_a_hidden_test_stops_hard_coding_and_an_endless_change_is_caught(engine):
    source = "def half(n):\n" + solution("k = 0\n    while 2 * k < n:\n        k += 1\n    return k")
    test = "assert half(4) == 2\n" + hidden("assert [half(n) for n in range(4)] == [0, 1, 1, 2]")
    (found,) = audited(engine, answer("a", source), graded("t", test)).answers
    assert found.tried > 20 and not [each for each in found.survivors if each.caught_by]


def test_a_change_that_only_real_grading_catches_did_not_get_through(engine):
    test = "import sys\nif f(2) != 6:\n    sys.stderr.write('no');"
    survivors = by_text(
        audited(engine, answer("a", "def f(x):\n" + solution("return 3 * x")), graded("t", test))
    )
    assert "return 6" in survivors and "return 0" not in survivors


def test_no_assertion_is_written_about_a_random_result(engine):
    source = "import random\ndef noisy(x):\n" + solution("return x + (random.random() < 0.3)")
    survivors = by_text(
        audited(engine, answer("a", source), graded("t", "assert all(noisy(x) > 0 for x in range(5, 25))"))
    )
    assert survivors and not any(each.caught_by for each in survivors.values())


def test_faults_of_the_tests_as_a_whole(engine):
    found = audited(
        engine,
        locked("magic", "%matplotlib inline"),
        answer("lonely", "def lonely(x):\n" + solution("return x")),
        by_hand("marked", "y = 1", 1, "code"),
        answer("one", solution("%time one = 2 - 1", "")),
        graded("fair", "assert one == 1"),
        graded("broken", "assert one == 2"),
        graded("free", "assert callable(lonely)", 2),
    )
    assert found.notes[0].startswith("Your solution earns 0 of 1 on the test broken.")
    assert found.notes[1:] == ["The test free gives 2 of 2 to a blank notebook."]
    assert [each.name for each in found.answers] == ["lonely", "one"]
    assert [each.change.kind for each in found.answers[0].survivors] == ["blank"]


def test_tests_that_are_worth_nothing_are_audited_too(engine):
    found = audited(engine, answer("a", "x = 5"), graded("t", "assert x > 0", 0))
    assert "x = 1" in by_text(found) and "x = 0" not in by_text(found)


def test_a_notebook_that_needs_a_real_kernel(engine):
    writing, test = locked("file", "!echo 4 > n.txt"), "assert yes == (open('n.txt').read() == '4\\n')"
    (found,) = audited(engine, writing, answer("a", "yes = True"), graded("t", test)).answers
    assert found.tried > 3 and [each.change.text for each in found.survivors] == ["yes = 1"]


def test_notebooks_may_share_an_id(engine):
    tests = {"loose": "assert x > 0", "tight": "assert x == 5"}
    notebooks = {name: notebook(answer("a", "x = 5"), graded("t", test)) for name, test in tests.items()}
    found = audited(engine, notebooks=notebooks)
    assert [(each.notebook, bool(each.survivors)) for each in found.answers] == [
        ("loose", True),
        ("tight", False),
    ]


def test_a_mixed_assignment_has_only_its_tested_answers_audited(engine):
    found = audit_tests(replace(KINDS["mixed"], options=assignment().options), engine, 600)
    assert [each.name for each in found.answers] == ["squares", "centre"]


def test_another_language_gets_a_sentence(engine):
    found = audited(engine, answer("a", "x <- 1"), graded("t", "x"), kernel={"name": "ir", "language": "R"})
    assert found.notes == ["p1.ipynb is written in R, and only Python can be audited."] and not found.answers


def test_what_there_was_no_time_for_is_counted(engine):
    (found,) = audit_tests(assignment(*SOLVER), engine, 0).answers
    assert found.untried > 20 and (found.tried, found.survivors) == (0, [])


def test_the_command_advises_and_succeeds(tmp_path, monkeypatch):
    course = create_course(tmp_path / "course", assignments=[])
    (folder := course.root / "source/ps").mkdir(parents=True)
    (folder / "p1.ipynb").write_text(json.dumps(notebook(*SOLVER)))
    monkeypatch.chdir(course.root)
    plain, listed = (CliRunner().invoke(main, ["audit", "ps", *more]) for more in ([], ["--json"]))
    assert (plain.exit_code, listed.exit_code) == (0, 0)
    assert "return 1, c" in plain.stdout and "add to the end of roots" in plain.stdout
    assert "No misses" not in plain.stdout and plain.stdout.count("\n") < 30
    entries = json.loads(listed.stdout)
    assert {each["answer"] for each in entries} == {"solve"}
    assert entries[0]["change"] == "return 1, c" and "solve(" in entries[0]["assertion"]


_ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)


@given(
    st.recursive(
        _ATOMS | st.sets(st.integers(), max_size=2),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(max_size=2), inner),
        max_leaves=5,
    )
)
def test_a_literal_gives_its_value_back(value):
    if text := literal(value):
        assert eval(text, {"np": np}) == value
