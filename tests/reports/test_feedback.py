"""What a student's feedback page shows, and what it keeps back."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from reports import made_up
from reports.made_up import (
    BLANK,
    RIGHT,
    assert_inert,
    hostile_result,
    hostile_text,
    outputs,
    parsed,
    png,
    words,
)

from autograder.model.ordinary import Shown
from autograder.model.results import Result
from autograder.model.standing import Mark, Standing
from autograder.reports.feedback import feedback_pages

RED, BLUE = png("red"), png("blue")


def page(standing=None, drawn=None, expected=None, assignment=None):
    drawn, expected = ({"plot": output} if output else {} for output in (drawn, expected))
    assignment, standing = assignment or made_up.assignment(), standing or made_up.standing()
    return feedback_pages(assignment, standing, drawn=drawn, expected=expected)["darts.html"].decode()


def task(name, standing):
    return words(parsed(page(standing)).select_one(f"#task-{name}"))


def test_a_wrong_answer_is_explained():
    text = task("bias", made_up.standing())
    assert "Exercise: bias0.5 /out of 2" in text
    assert "The sign is reversed in a < b." in text
    assert "Passed: symmetric data" in text
    assert "Not passed: lopsided data" in text
    assert "return b - a" in text


def test_nothing_for_staff_reaches_the_student():
    standing = made_up.standing(graded=made_up.result(flags=["STAFF flag"], reason="STAFF reason"))
    html = page(
        standing, outputs(text="mine"), outputs(text="SECRET table", error="SECRET error", pngs=[RED])
    )
    assert [word for word in ("SECRET", "STAFF", "MODEL", "RUBRIC") if word in html] == []


def test_an_unmarked_answer_is_pending_and_not_zero():
    main = parsed(page()).main
    assert "1.5 of 5 points so far" in words(main.section)
    assert "worth 2 points are still waiting" in words(main.section)
    assert "pending" in words(main.select_one("#task-essay header"))
    assert main.select("#task-essay math")


def test_manual_marks_and_comments_count():
    marks = {"essay": Mark(1.5, 2, True, "Say *why* $x$ grows."), "bias": Mark(2, 2, True, "Fair enough.")}
    standing = made_up.standing(marks=marks)
    assert words(parsed(page(standing)).select_one(".total")) == "4.5 of 5 points"
    assert "Say why x grows." in task("essay", standing)
    assert "by hand. The automatic checks gave 0.5 points" in task("bias", standing)
    assert "Fair enough." in task("bias", standing)


def test_a_mark_given_to_an_earlier_answer_is_pending():
    text = task("bias", made_up.standing(marks={"bias": Mark(None, 2, True, "Nearly.")}))
    assert "yet to look at this version" in text
    assert "on an earlier answer" in text


@pytest.mark.parametrize(("verdict", "reassured"), [(RIGHT, True), (made_up.REVERSED, False)])
def test_a_right_student_is_not_left_to_worry_about_a_different_figure(verdict, reassured):
    html = page(made_up.standing(graded=made_up.result(verdict)), outputs(pngs=[RED]), outputs(pngs=[BLUE]))
    assert ("passed their checks" in html) == reassured


def test_follow_through_points_to_the_first_slip():
    verdict = RIGHT.model_copy(update={"stood_in": ["pick"]})
    note = parsed(page(made_up.standing(graded=made_up.result(verdict)))).select_one("#task-bias .note")
    assert "only once" in words(note)
    assert note.a["href"] == "#task-pick"


def test_blank_answers_are_called_blank():
    standing = made_up.standing(graded=made_up.result(BLANK, essay=""), marks={"essay": Mark(0, 2)})
    assert len(parsed(page(standing)).select(".answer.blank")) == 2


@pytest.mark.parametrize(
    ("fields", "said", "unsaid"),
    [
        (
            {"penalty": 0.5},
            "1 day 2 hours late. You earned 1.5 points, and the late penalty is 0.5.",
            "no pen",
        ),
        ({"penalty": 0.5, "lateness_assumed": True}, "counts as one day", "2 hours"),
        ({}, "but there is no penalty", "late penalty"),
    ],
)
def test_lateness(fields, said, unsaid):
    due, late = datetime(2027, 1, 15, 12, tzinfo=UTC), timedelta(hours=26)
    text = words(
        parsed(page(made_up.standing(due=due, submitted_at=due + late, late_by=late, **fields))).main
    )
    assert said in text
    assert unsaid not in text
    assert f"{1.5 - fields.get('penalty', 0):g} of 5 points" in text


def test_held_work_shows_no_score_and_no_reason():
    text = words(parsed(page(Standing("s", "held", Result(status="held", reason="STAFF")))).main)
    assert "has no score" in text
    assert "STAFF" not in text
    assert "0" not in text


@pytest.mark.parametrize(
    ("drawn", "captions"),
    [
        (outputs(pngs=[RED]), ["Yours", "Expected"]),
        (outputs(pngs=[BLUE]), ["Yours, exactly as expected"]),
        (outputs(error="ValueError: bad shape"), ["Expected"]),
        ([Shown(kind="display", images={"image/png": '" onload="'})], ["Expected"]),
        (outputs(error="NotImplementedError"), []),
        (None, ["Drawn with the solution"]),
    ],
)
def test_figures_stand_beside_the_expected_ones(drawn, captions):
    html = parsed(page(drawn=drawn, expected=outputs(pngs=[BLUE])))
    assert [caption.text for caption in html.select("figcaption")] == captions
    assert len(html.select("img[alt]")) == len(captions)


def test_an_expected_figure_that_uses_a_concept_answer_is_withheld():
    html = page(None, outputs(pngs=[RED]), outputs(pngs=[BLUE]), made_up.assignment(plot="title(pick())"))
    assert b64encode(RED).decode() in html
    assert b64encode(BLUE).decode() not in html


@given(hostile_text)
def test_student_text_stays_text(text):
    standing = made_up.standing(text, hostile_result(text), {"essay": Mark(1, 2, True, text)})
    html = parsed(page(standing, outputs(text=text, error=text), outputs(pngs=[RED])))
    assert_inert(html.body)
    assert len(html.select("main > .answer")) == 3
