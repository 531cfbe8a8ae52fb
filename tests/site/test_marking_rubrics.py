"""Rubrics as instructors write them, and the marks that they add up to."""

import json
from pathlib import Path

import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.model.doubts import rubric_doubts
from autograder.model.mark_scheme import WHOLE_ANSWER, read_scheme
from autograder.model.rubric import Item, Rubric, Ticks, read_points


def scheme_of(source, kind="markdown", points=2):
    master = plain.assignment(plain.by_hand("q", source, points, kind))
    return read_scheme(master.questions["q"], master.options)


@pytest.mark.parametrize(
    ("line", "item"),
    [
        ("- 1 point: names it. Half for a guess.", (1, "Names it", "Half for a guess.")),
        ("* 1,5 marks for $a. B$, e.g. This", (1.5, "$a. B$, e.g. This", "")),
        ("1. **Half a point**: k is odd (accept any k)", (0.5, "k is odd", "(accept any k)")),
        ("- Right axes (2 pts)", (2, "Right axes", "")),
        ("- right axes (0.15)  ", (0.15, "Right axes", "")),
        ("- Right axes (**0.35 pts**)", (0.35, "Right axes", "")),
        ("Right axes [2]", (2, "Right axes", "")),
        ("[1 mark] right axes; do not insist on units", (1, "Right axes", "do not insist on units")),
        ("+0.5 for a title", (0.5, "A title", "")),
        ("- 1 point: a long\n  line", (1, "A long line", "")),
        ("- -0.5 points: no units", (-0.5, "No units", "")),
        ("| Item | Points |\n|---|---|\n| A title | 1 |\n| Total | 1 |", (1, "A title", "")),
    ],
)
def test_an_item_in_each_usual_form(line, item):
    for text in (
        f"Model.\n\n### Rubric\n{line}",
        f"Model.\n=== BEGIN MARK SCHEME ===\n{line}\n=== END MARK SCHEME ===",
    ):
        scheme = scheme_of(text)
        last = scheme.rubric.items[-1]
        assert (scheme.model, (last.points, last.text, last.note)) == ("Model.", item)


def test_a_scheme_in_comments():
    scheme = scheme_of("plot(x)\n# Rubric:\n# - 2 points: a line\nshow()", "code")
    assert (scheme.model, [item.text for item in scheme.rubric.items]) == ("plot(x)\nshow()", ["A line"])


@pytest.mark.parametrize(
    "source", ["It is 2.", "- 3 points lie on the line", "Rubric\n- Uses equation (2)", ""]
)
def test_a_master_with_no_items_gets_one(source):
    assert [(item.points, item.text) for item in scheme_of(source).rubric.items] == [(2, WHOLE_ANSWER)]


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("source/*/*.ipynb")), ids=lambda path: path.stem
)
def test_the_courses_rubrics_add_up(path):
    master = plain.assignment(notebooks={"p1": json.loads(path.read_text())})
    for question in (question for question in master.questions.values() if question.is_by_hand):
        items = read_scheme(question, master.options).rubric.items
        assert len(items) > 1 and sum(item.points for item in items) == question.points


def test_whoever_has_a_level_has_not_missed_a_lower_one():
    rubric = scheme_of("Rubric\n2 points: a proof\n1 point: a sketch\n0.5 points: an idea").rubric
    lines = rubric.lines(Ticks(shares={rubric.items[1].id: 1}), 2)
    assert lines == (("A proof", 0, 2), ("A sketch", 1, 1))


QUARTERS = st.integers(-12, 12).map(lambda n: n / 4)


@given(st.lists(st.tuples(QUARTERS, st.sampled_from([0, 0.5, 1]))), st.none() | QUARTERS.map(abs))
def test_what_the_student_reads_adds_up_to_the_mark(chosen, typed):
    rubric = Rubric(items=[Item(id=str(n), points=points, text="x") for n, (points, _) in enumerate(chosen)])
    ticks = rubric.ticks({str(n): share for n, (_, share) in enumerate(chosen) if share}, typed, 3)
    score, lines = rubric.score(ticks, 3), rubric.lines(ticks, 3)
    assert 0 <= score <= 3 and typed in (None, score)
    assert sum(line.earned for line in lines) == score or not (lines or ticks.shares)


@given(st.lists(st.tuples(QUARTERS, st.sampled_from([0, 0.5, 1]))), QUARTERS)
def test_a_new_item_that_could_move_a_mark_puts_it_in_doubt_and_is_never_missed(chosen, added):
    rubric = Rubric(items=[Item(id=str(n), points=points, text="x") for n, (points, _) in enumerate(chosen)])
    ticks = rubric.ticks({str(n): share for n, (_, share) in enumerate(chosen) if share}, None, 3)
    assert not rubric_doubts(rubric, ticks, 3)
    rubric.items.append(Item(id="new", points=added, text="New"))
    would_move = rubric.score(Ticks(shares=ticks.shares | {"new": 1}), 3) != rubric.score(ticks, 3)
    assert rubric_doubts(rubric, ticks, 3) or not would_move
    assert "New" not in [line.text for line in rubric.lines(ticks, 3)]


@given(QUARTERS)
def test_a_comma_is_a_decimal_point(number):
    assert read_points(f" {number}".replace(".", ",")) == number


def test_a_courses_own_delimiters_are_not_shown_as_the_model_answer():
    source = "<<< answer\nSigns would cancel.\n>>> answer"
    master = plain.assignment(plain.by_hand("why", source, 2), solution=("<<< answer", ">>> answer"))
    assert read_scheme(master.questions["why"], master.options).model == "Signs would cancel."
