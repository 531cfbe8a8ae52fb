"""Staff change marks, settle holds, excuse students and give scores, and every view agrees."""

import base64
import io
import json

import plain
import pytest
from bs4 import BeautifulSoup
from tiny import ID, Work
from visitors import press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.releasing.release import release
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.files import write_whole
from autograder.gradebook.connection import open_gradebook, reading
from autograder.gradebook.history import Filter, read_history
from autograder.lms.grades import read_grades

PAGE = "/staff/tiny/students/s1/"
NEEDS_A_LIBRARY = "def scale(x, factor):\n    return times(x, factor)"
HELPER = "def times(x, factor):\n    import not_installed_here\n    return x * factor"
CANVAS = "Student,ID,SIS Login ID,Section,tiny (7)\nPoints Possible,,,,12\nSimulated,1,s1,A,\n"


def form_with(client, button):
    """The form that has this button, as a function that sends it as a browser would, with any changes."""
    page = BeautifulSoup(client.get(PAGE).text, "html.parser")
    form = page.find("button", string=lambda text: text and text.startswith(button)).find_parent("form")
    fields = {each["name"]: each.get("value", "") for each in form.select("input:not([type=radio])")}
    fields |= {each["name"]: each.text.replace("\n", "\r\n") for each in form.select("textarea")}
    return lambda **typed: press(
        client, form["action"], **fields | {name.replace("__", ":"): text for name, text in typed.items()}
    )


def standing(course):
    return standings(course, ID)["s1"]


def scores(course):
    return [mark.score for mark in standing(course).marks.values()]


def history(course):
    with reading(course) as db:
        return read_history(db, Filter(ID, "s1"))


def for_canvas(staff, text=CANVAS):
    return staff.post("/staff/tiny/lms", data={"lms": "canvas", "file": (io.BytesIO(text.encode()), "c.csv")})


@pytest.fixture
def graded(course, app, engine):
    Work(course, why="Because of the signs.").submit()
    grade(course, ID, engine)


@pytest.fixture
def held(course, app, engine):
    Work(course, scale=NEEDS_A_LIBRARY).add(HELPER, after="setup").submit()
    assert grade(course, ID, engine)["s1"].status == "held"


@pytest.mark.usefixtures("graded")
def test_all_that_was_changed_is_saved_or_nothing_is(course, staff):
    save = form_with(staff, "Save marks")
    assert "from 0 to 2" in save(score__centre="1", score__why="5")
    assert "not a number" in save(score__centre="1", score__why="nan")
    assert scores(course) == [3, 3, 4, None]
    assert "overridden by ta1" in save(
        score__centre="1,5", score__why="2", comment__why="A\r\nB", why="Appeal"
    )
    assert scores(course) == [1.5, 3, 4, 2] and not standing(course).marks["spread"].by_hand
    assert ("centre", "ta1", "Appeal") in [(event.question, event.by, event.why) for event in history(course)]
    assert "nothing to save" in form_with(staff, "Save marks")()
    form_with(staff, "Save marks")(score__centre="", comment__spread="Neat.")
    marks = standing(course).marks
    assert (marks["centre"].score, marks["spread"].comment, marks["spread"].by_hand) == (3, "Neat.", False)


@pytest.mark.usefixtures("graded")
def test_extra_credit_is_not_in_the_box_to_be_added_again(course, staff):
    set_mark(course, ID, "s1", "why", 1, by="ta1")
    with open_gradebook(course) as book:
        book.find_grade("why", ID, ID, "s1").extra_credit = 0.5
        book.db.commit()
    page = BeautifulSoup(staff.get(PAGE).text, "html.parser")
    assert page.find("input", {"name": "score:why"})["value"] == "1" and "Extra credit of 0.5" in page.text
    form_with(staff, "Save marks")(score__why="1.5")
    assert scores(course)[-1] == 2


@pytest.mark.usefixtures("graded")
def test_a_stale_page_leaves_a_colleagues_mark_alone(course, staff, client_of):
    save = form_with(staff, "Save marks")
    form_with(client_of("ta2"), "Save marks")(score__centre="1")
    assert "Nothing was saved" in save(score__centre="2", score__why="2")
    assert scores(course) == [1, 3, 4, None]
    save(score__why="2")
    assert scores(course) == [1, 3, 4, 2]


@pytest.mark.usefixtures("graded")
def test_reopened_marks_and_blank_answers_are_labelled(course, staff, engine):
    set_mark(course, ID, "s1", "why", 1.5, by="ta2", comment="Say more.")
    set_mark(course, ID, "s1", "centre", 1, by="ta2")
    stale, work = form_with(staff, "Save marks"), Work(course, blank=True, why="More.")
    work["centre"]["source"] = "def centre(x):\n    return x.mean()"
    work.submit()
    grade(course, ID, engine)
    assert "Nothing was saved" in stale(score__why="2")
    page = words(staff.get(PAGE))
    assert "ta2 gave it 1.5" in page and "ta2 overrode it with 1" in page and "Say more." in page
    assert page.count("Left blank") == 2
    form_with(staff, "Save marks")(reopened__why="keep", reopened__centre="withdraw")
    assert scores(course) == [3, 0, 0, 1.5]


@pytest.mark.usefixtures("held")
def test_a_hold_is_settled_question_by_question_with_the_code_in_view(course, staff):
    page = words(staff.get(PAGE))
    assert "import not_installed_here" in page and "return times(x, factor)" in page and "6 of 10" in page
    assert "GRID" not in page
    form_with(staff, "Settle with")(score__scale="3,5", why="It works at home")
    assert scores(course)[:3] == [3, 3, 3.5]
    report = words(staff.get("/staff/tiny/report/page"))
    assert "every answer that the grader scored has full marks" in report and "1 score that staff" in report
    assert "Why it is held" in form_with(staff, "Undo the settlement")(why="Too soon")
    assert [(event.what, event.why) for event in history(course) if event.by == "ta1" and not event.new] == [
        ("Undid the settlement of a hold", "Too soon"),
        ("Settled a hold with 3.5 for scale", "It works at home"),
    ]


def test_a_hold_that_reached_no_question_shows_the_files(course, staff, engine):
    (path := Work(course).submit()).write_text('{"cells": [<b>def centre')
    path.with_name("tools.py").write_text("def mine(): pass")
    grade(course, ID, engine)
    page = words(staff.get(PAGE))
    assert "<b>def centre" in page and "def mine" in page and "reached no score" in page
    assert "No score was reached for spread, scale" in form_with(staff, "Settle with")(score__centre="1")
    form_with(staff, "Settle with")(score__centre="1", score__spread="0", score__scale="4")
    assert scores(course)[:3] == [1, 0, 4]


def test_an_ordinary_assignment_is_settled_and_excused_too(course, staff, engine):
    solution = "### BEGIN SOLUTION\ny = 2\n### END SOLUTION"
    master = plain.notebook(plain.answer("a", solution), plain.graded("test_a", "assert y == 2", 2))
    write_whole(course.source("ps") / "ps.ipynb", json.dumps(master))
    release(course, "ps", engine)
    work = json.loads((course.release("ps") / "ps.ipynb").read_bytes())
    work["cells"][0]["source"] = "import not_installed_here\ny = not_installed_here.two"
    write_whole(course.submitted("s1", "ps") / "ps.ipynb", json.dumps(work))
    grade(course, "ps", engine)
    page = BeautifulSoup(staff.get("/staff/ps/students/s1/").text, "html.parser")
    assert page.find("code", string="test_a").find_parent("div").pre.text == work["cells"][0]["source"]
    press(staff, "/staff/ps/students/s1/settle", **{"score:test_a": "2"})
    press(staff, "/staff/ps/students/s2/excuse")
    header, *rows = read_grades(course, ["ps"]).totals(as_stock=True)
    assert [row[header.index("score")] for row in rows] == ["2.0", "", "0.0"]


@pytest.mark.usefixtures("held")
def test_a_stale_page_settles_nothing(course, staff, client_of, engine):
    accept, give = form_with(staff, "Settle with"), form_with(staff, "Give this score")
    form_with(client_of("ta2"), "Give this score")(score="9")
    assert "has changed" in accept() and "has changed" in give(score="2") and standing(course).total == 9
    form_with(staff, "Undo the settlement")()
    Work(course, scale=NEEDS_A_LIBRARY, centre="def centre(x):\n    return 0").add(HELPER, "setup").submit()
    assert "has changed" in accept()
    grade(course, ID, engine)
    assert "has changed" in accept() and standing(course).status == "held"


def test_excusing_and_giving_a_score(course, staff, client_of):
    give, excuse = form_with(staff, "Give this score"), form_with(staff, "Excuse")
    assert "from 0 to 12" in give(score="13")
    assert "8.5 / 12" in give(score="8,5", why="Oral")
    assert "has changed" in excuse() and "has changed" in give(score="1")
    form_with(client_of("ta2"), "Excuse")(why="Ill")
    assert "1 excused" in words(staff.get("/report/page"))
    form_with(staff, "Withdraw the excusal")()
    assert [(event.old, event.new, event.by, event.why) for event in history(course) if event.new] == [
        ("excused", "missing", "ta1", ""),
        ("8.5 of 12", "excused", "ta2", "Ill"),
        ("missing", "8.5 of 12", "ta1", "Oral"),
    ]


def test_work_that_follows_a_given_score_waits_for_staff(course, staff):
    form_with(staff, "Give this score")(score="0")
    Work(course).submit()
    assert "work has come in since" in form_with(staff, "Grade the work")()
    assert ("0 of 12", "held") in [(event.old, event.new) for event in history(course)]
    form_with(staff, "Give this score")(score="5")
    assert (standing(course).status, standing(course).total) == ("given", 5)
    form_with(staff, "Withdraw the score")()
    assert (standing(course).status, standing(course).total) == ("complete", 10)


@pytest.mark.usefixtures("graded")
def test_a_file_for_the_lms_is_never_empty_and_its_warnings_come_first(course, staff):
    refused = for_canvas(staff)
    assert refused.status_code == 409 and "left out, awaiting marking (1): s1" in words(refused)
    set_mark(course, ID, "s1", "why", 2, by="ta1")
    assert "attachment" in for_canvas(staff).headers["Content-Disposition"]
    warned = for_canvas(staff, CANVAS + "Stranger,9,s9,A,\n")
    assert "Not on the roster (1): Stranger" in words(warned)
    address = BeautifulSoup(warned.text, "html.parser").find("a", download=True)["href"]
    assert base64.b64decode(address.partition(",")[2]).decode() == for_canvas(staff).text


@pytest.mark.parametrize("path", ["/report", "/staff/tiny/report", "/staff/tiny/similar"])
def test_a_report_has_the_sites_header_round_a_sandbox(path, staff):
    page = BeautifulSoup(staff.get(path).text, "html.parser")
    assert page.select("header nav a")
    assert "sandbox" in staff.get(page.iframe["src"]).headers["Content-Security-Policy"]
