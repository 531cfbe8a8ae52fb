"""What staff do on the site, and what students then see."""

import csv
import io
import json

import plain
import pytest
import tiny
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.standing import standings
from autograder.files import write_whole
from autograder.store.course import Course

WORK = "/staff/tiny/students/s1/"


@pytest.fixture
def graded(course, handed_out, staff, student, client_of):
    """s1 awaits marking, s2 is held, and s3 has handed in nothing."""
    hand_in(student, Work(course, why="Because of the signs."))
    hand_in(client_of("s2"), files={"tiny.ipynb": bytes(Work(course, blank=True)), "answers.pdf": b"%PDF-1"})
    assert "Graded: 1. Held: 1." in press(staff, "/staff/tiny/grade")


def feedback(client):
    return words(client.get("/assignments/tiny/feedback/tiny.html"))


def test_students_see_nothing_until_it_is_handed_out(staff, student):
    assert "Nothing to do yet" in words(student.get("/"))
    assert student.get("/assignments/tiny/files").status_code == 404
    assert "Students can now fetch tiny" in press(staff, "/staff/tiny/hand-out")
    assert "Tiny" in words(student.get("/"))


def test_handing_out_again_builds_a_changed_master(course, handed_out, staff, student):
    tiny.edit(course.master("tiny"), "# Tiny", "# Small")
    assert "has changed since it was handed out" in words(staff.get("/staff/tiny/"))
    press(staff, "/staff/tiny/hand-out")
    assert "Small" in words(student.get("/"))


def test_a_due_date_is_kept_in_the_settings_in_the_courses_zone(course, staff):
    assert "due Thu 1 Jul 2027, 17:00 EDT" in press(staff, "/staff/tiny/due", due="2027-07-01T17:00")
    assert 'tiny = "2027-07-01 17:00"' in (text := (course.root / "course.toml").read_text())
    assert "# Fixes the hidden checks" in text
    assert "not a clear date" in press(staff, "/staff/tiny/due", due="2027-07-01 17:00 EST")
    press(staff, "/staff/tiny/due", due="")
    assert standings(Course(course.root), "tiny")["s1"].due is None


def test_the_first_due_date_needs_a_zone(course, staff):
    tiny.edit(course.root / "course.toml", 'timezone = "America/New_York"', "")
    assert "no time zone" in press(staff, "/staff/tiny/due", due="2027-07-01T17:00")
    assert "17:00 JST" in press(staff, "/staff/tiny/due", due="2027-07-01T17:00", zone="Asia/Tokyo")


@pytest.mark.usefixtures("graded")
def test_a_hold_shows_its_cause_and_no_score_and_can_be_settled(staff):
    held = words(staff.get("/staff/tiny/?show=held"))
    assert "answers.pdf" in held and "/ 12" not in held
    assert "autograded score of 7.5" in press(staff, "/staff/tiny/students/s2/settle", score="7,5")
    assert "Why it is held" in press(staff, "/staff/tiny/students/s2/settle")


@pytest.mark.usefixtures("graded")
def test_posted_scores_hide_marking_until_feedback_is_returned(course, staff, student):
    set_mark(course, "tiny", "s1", "why", 1, by="ta1", comment="Say more.")
    assert student.get("/assignments/tiny/feedback").status_code == 404
    assert "Left out, held (1): s2" in press(staff, "/staff/tiny/post")
    assert "10 of 12 points so far" in feedback(student) and "Say more" not in feedback(student)
    press(staff, "/staff/tiny/return")
    assert "11 of 12 points" in feedback(student) and "Say more" in feedback(student)
    press(staff, "/staff/tiny/post")
    assert "Say more" in feedback(student)


@pytest.mark.usefixtures("graded")
def test_returned_feedback_follows_marks_and_penalties(course, staff, student):
    assert "Left out, awaiting marking (1): s1" in press(staff, "/staff/tiny/return")
    set_mark(course, "tiny", "s1", "why", 1, by="ta1")
    press(staff, f"{WORK}return")
    set_mark(course, "tiny", "s1", "why", 2, by="ta1")
    assert "12 of 12 points" in feedback(student)
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    tiny.edit(course.root / "course.toml", "cap_percent = 100", "cap_percent = 25")
    press(staff, "/staff/tiny/due", due="2020-01-01T12:00")
    assert "9 of 12 points" in feedback(student) and "9 / 12" in words(staff.get("/staff/tiny/"))
    hand_in(student, Work(course, why="Copied from the feedback."))
    press(staff, "/staff/tiny/grade")
    assert "Your score" not in words(student.get("/assignments/tiny/"))


@pytest.mark.usefixtures("graded")
def test_exports_and_the_report(staff):
    rows = list(csv.DictReader(io.StringIO(staff.get("/staff/tiny/grades.csv").text)))
    assert [row["status"] for row in rows] == ["awaiting marking", "held", "missing"]
    assert "centre" in staff.get("/grades.csv?by_exercise=1").text
    assert "sandbox" in staff.get("/staff/tiny/report/page").headers["Content-Security-Policy"]
    assert "10 of 12" in words(staff.get(f"{WORK}feedback"))
    canvas = "Student,ID,SIS Login ID,Section,tiny (7)\nPoints Possible,,,,12\nSimulated,1,s1,A,\n"
    press(staff, f"{WORK}marks", **{"score:why": "2"})
    filled = staff.post(
        "/staff/tiny/lms", data={"lms": "canvas", "file": (io.BytesIO(canvas.encode()), "c.csv")}
    )
    assert "12.00" in filled.text


@pytest.mark.usefixtures("graded")
def test_advice_on_an_uploaded_file_is_for_the_site_and_not_a_terminal(staff):
    canvas = b"Student,ID,SIS Login ID,Section,Essay (7)\nPoints Possible,,,,12\nSimulated,1,s1,A,\n"
    said = words(staff.post("/staff/tiny/lms", data={"lms": "canvas", "file": (io.BytesIO(canvas), "c.csv")}))
    assert "c.csv has no column" in said and "/c.csv" not in said
    assert "title for this one" in said and "bvkit export" not in said


def test_the_api_does_not_claim_to_have_withdrawn_a_mistyped_id(staff, student, handed_out):
    assert staff.post("/api/assignments/tinny/withdraw").status_code == 404
    assert staff.post("/api/assignments/tiny/withdraw").status_code == 200
    assert student.get("/assignments/tiny/").status_code == 404


def test_a_new_student_can_sign_in_at_once(staff, client_of, handed_out):
    assert "cannot be a student id" in press(staff, "/people/", id="two words")
    assert "1 added" in press(staff, "/people/", id="s4", first_name="<b>Bold</b>")
    assert "<b>Bold" not in staff.get("/people/").text
    assert "2 added" in press(staff, "/people/upload", file=(io.BytesIO(b"s5\nta2\n"), "class.txt"))
    assert "Tiny" in words(client_of("s5").get("/"))
    links = list(csv.DictReader(io.StringIO(staff.post("/people/links.csv").text)))
    assert [row["id"] for row in links] == ["s1", "s2", "s3", "s4", "s5"]


def test_a_standing_extension_reaches_every_assignment(staff, student, handed_out):
    press(staff, "/people/students/s1/extension", hours="48")
    press(staff, "/staff/tiny/due", due="2099-07-01T17:00")
    assert "3 Jul 2099, 17:00 EDT, with your extension" in words(student.get("/"))


@pytest.mark.usefixtures("instant")
def test_an_ordinary_assignment_goes_from_release_to_feedback(course, staff, student):
    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    tests = "assert double(1) == 2\n### BEGIN HIDDEN TESTS\nassert double(77) == 154\n### END HIDDEN TESTS"
    master = plain.notebook(plain.answer("double", solution), plain.graded("test_double", tests, 2))
    for name, function in (("p1", "double"), ("p2", "twice")):
        write_whole(course.source("ps") / f"{name}.ipynb", json.dumps(master).replace("double", function))
    assert "can now fetch ps" in press(staff, "/staff/ps/hand-out")
    work = json.loads((course.release("ps") / "p1.ipynb").read_bytes())
    work["cells"][0]["source"] = "def double(x):\n    return x + x"
    receipt = hand_in(student, files={"p1.ipynb": json.dumps(work).encode()}, assignment="ps").json
    assert "Not included: p2.ipynb." in receipt["lines"] and not receipt["blank"]
    assert student.get("/api/assignments/ps").json["attempts_left"] == 1
    assert "Preview p2" in words(staff.get("/staff/ps/students/s1/"))
    assert staff.post("/api/assignments/ps/return").json["returned"] == ["s1"]
    pages = student.get("/api/assignments/ps/feedback").json["pages"]
    assert list(pages) == ["p1.html", "p2.html"] and "double(77)" not in pages["p1.html"]
    assert "2 / 4" in words(student.get("/"))


@pytest.mark.usefixtures("graded")
def test_a_large_classs_rows_are_never_old(course, staff, monkeypatch):
    monkeypatch.setattr("autograder.site.forms.PAGE_SIZE", 1)
    set_mark(course, "tiny", "s1", "why", 2, by="ta1")
    first = words(staff.get("/staff/tiny/"))
    assert "12 / 12" in first and "Page 1 of 3" in first and "Student 2" not in first
    assert "Student 3" in words(staff.get("/staff/tiny/?page=99"))
    assert "Student 2" in words(staff.get("/staff/tiny/?q=S2"))
