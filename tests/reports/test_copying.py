"""Similar work, among simulated students who each pick their own way to answer."""

import ast
import json
import random
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import ID, Work, run

from autograder.judge.bank import load_bank
from autograder.model.cells import without_markers
from autograder.reports.copying.groups import similar_groups
from autograder.reports.copying.page import similar_page
from autograder.reports.copying.phrases import code_phrases
from autograder.store.course import Course

CHECKOUT = Course(Path(__file__).parents[2])
ESSAY = (
    "When the sample is tiny the average jumps about from one draw to the next, so pulling it towards a "
    "fixed guess gives up a little accuracy in return for much steadier behaviour in any one season."
)


def renamed(source, prefix="my_"):
    tree = ast.parse(source)
    own = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    own |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in ast.walk(tree):
        for field in {ast.arg: ["arg"], ast.Name: ["id"]}.get(type(node), ()):
            if getattr(node, field) in own:
                setattr(node, field, prefix + getattr(node, field))
    return ast.unparse(tree)


@cache
def ways(name):
    bank = load_bank(CHECKOUT.checks(name) / "bank.py")[0]
    solutions = CHECKOUT.assignment(name).solutions
    return {
        e: [renamed(code, ""), *(way.code for way in bank.alternatives(e))] for e, code in solutions.items()
    }


def honest_class(name, size, first_way=0):
    rng = random.Random(name)
    return {
        f"s{n}": {e: rng.choice(codes[first_way:] or codes) for e, codes in ways(name).items()}
        for n in range(size)
    }


def found(name, answers):
    return [(g.students, g.matches_solutions) for g in similar_groups(CHECKOUT.assignment(name), answers)]


@pytest.mark.parametrize("name", CHECKOUT.assignment_ids())
@pytest.mark.parametrize("size", [0, 30])
def test_only_the_copies_of_the_solutions_are_found(name, size):
    assignment = CHECKOUT.assignment(name)
    solved = {cell.name: without_markers(cell.source) for cell in assignment.cells}
    disguised = {exercise: renamed(code) for exercise, code in assignment.solutions.items()}
    answers = honest_class(name, size, first_way=1) | {
        "as-is": solved,
        "disguised": disguised,
        "blank": {},
        "blank2": {},
    }
    assert found(name, answers) == [(["as-is", "disguised"], True)]


@pytest.mark.parametrize("name", ["04-regularization", "05-double-descent"])
def test_forms_that_many_students_reach_are_no_evidence(name):
    assert found(name, honest_class(name, 150)) == []


def test_a_copied_essay_is_found_and_the_question_is_no_evidence():
    assignment = CHECKOUT.assignment(name := "01-sample-mean")
    answers, essay = honest_class(name, 60), assignment.of_kind("written")[0].name
    for student in ("s1", "s2", "s3"):
        answers[student][essay] = f"{student} thinks: {ESSAY}"
    for student in ("s4", "s5"):
        answers[student][essay] = assignment.of_kind("text")[3].source
    assert found(name, answers) == [(["s1", "s2", "s3"], False)]
    answers["s1"][essay] += "<script>attack()</script>"
    page = similar_page(name, similar_groups(assignment, answers))
    assert page.count("steadier behaviour") == 2 and "<script" not in page


@pytest.mark.parametrize("copiers", [3, 25])
def test_two_who_copy_the_solutions_and_each_others_essay_are_a_pair(copiers):
    assignment = CHECKOUT.assignment(name := "01-sample-mean")
    solved = {cell.name: without_markers(cell.source) for cell in assignment.cells}
    answers, essay = honest_class(name, 30, first_way=1), assignment.of_kind("written")[0].name
    answers |= {f"c{n:02}": dict(solved) for n in range(copiers)}
    everyone = (sorted(student for student in answers if student.startswith("c")), True)
    assert found(name, answers) == [everyone]
    answers["c00"][essay], answers["c01"][essay] = f"I think: {ESSAY}", f"{ESSAY} So it is."
    assert found(name, answers) == [everyone, (["c00", "c01"], False)]


def invented_class(exercises, size):
    """Each answer has lines from a small common stock, and some of the student's own."""
    rng = random.Random(0)

    def line():
        calls = (f"np.f{rng.randrange(10**6)}(x)" for _ in range(2))
        return f"x = {' + '.join(calls)}"

    stock = [line() for _ in range(12)]
    return {
        f"s{n}": {e: "\n".join([*rng.sample(stock, 4), line(), line()]) for e in exercises}
        for n in range(size)
    }


def test_a_copy_of_some_answers_is_found():
    exercises = list(CHECKOUT.assignment(name := "02-knn").solutions)
    answers = invented_class(exercises, 60)
    answers["s9"] |= {exercise: renamed(answers["s4"][exercise]) for exercise in exercises[:3]}
    assert found(name, answers) == [(["s4", "s9"], False)]


def test_a_long_answer_that_three_share_is_found():
    exercises = list(CHECKOUT.assignment(name := "02-knn").solutions)
    answers = invented_class(exercises, 60)
    long = "\n".join(f"y = np.g{n}(x) * np.h{n}(y)" for n in range(20))
    for student in ("s1", "s2", "s3"):
        answers[student][exercises[0]] = long
    assert found(name, answers) == [(["s1", "s2", "s3"], False)]


def test_common_code_does_not_hide_a_copied_essay():
    assignment = CHECKOUT.assignment(name := "02-knn")
    answers = invented_class(assignment.solutions, 60)
    for student in ("s40", "s50"):
        answers[student][assignment.of_kind("written")[0].name] = ESSAY
    assert found(name, answers) == [(["s40", "s50"], False)]


@given(st.from_regex(r"[a-z]{1,5}_", fullmatch=True))
def test_renaming_changes_no_phrase(prefix):
    source = "def f(a, b):\n    total = sum(x * b for x in a)\n    return np.sqrt(total / len(a))"
    assert code_phrases(renamed(source, prefix)) == code_phrases(source)


def test_the_command_lists_groups_and_records_nothing(course):
    for student, why in {"a": ESSAY, "b": ESSAY.upper(), "c": "No idea."}.items():
        Work(course, why=why).submit(student)
    groups = json.loads(run(course.root, "bvkit", "similar", ID, "--json"))
    assert [group["students"] for group in groups] == [["a", "b"]] and course.result("a", ID) is None


def test_a_team_is_not_a_match_but_is_named_whole_beside_whoever_shares_its_work():
    assignment = CHECKOUT.assignment(name := "01-sample-mean")
    answers, essay = honest_class(name, 60), assignment.of_kind("written")[0].name
    answers["s1"][essay] = ESSAY
    answers["s2"] = answers["s1"]
    teams = {"s1": "one", "s2": "one", "s3": "other"}
    assert found(name, answers) == [(["s1", "s2"], False)]
    assert similar_groups(assignment, answers, teams) == []
    answers["s3"][essay] = ESSAY
    assert [group.students for group in similar_groups(assignment, answers, teams)] == [["s1", "s2", "s3"]]
