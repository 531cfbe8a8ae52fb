"""The staff's pages say what is so of work that waits, of work that is set aside, and of what was saved."""

import io
import json
import re

import pytest
import tiny
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.releasing.release import release
from autograder.course.releasing.staleness import is_stale

LIST, WORK = "/staff/tiny/", "/staff/tiny/students/s1/"


def change_points(course, cell_id, points):
    master = json.loads(course.master("tiny").read_bytes())
    next(cell for cell in master["cells"] if cell["id"] == cell_id)["metadata"]["nbgrader"]["points"] = points
    course.master("tiny").write_text(json.dumps(master))


@pytest.fixture
def returned(course, handed_out, staff, student):
    hand_in(student, Work(course, why="Because of the signs."))
    press(staff, f"{LIST}grade")
    set_mark(course, "tiny", "s1", "why", 1, by="ta1")
    press(staff, f"{LIST}return")


def test_returned_feedback_is_called_hidden_while_the_work_waits(course, returned, staff):
    change_points(course, "why", 4)
    page = words(staff.get(LIST))
    assert "was returned is hidden until the work is graded again" in page
    assert "No marks have been returned" not in page and "Not returned" not in page
    assert "No marks until it is graded again" in words(staff.get(WORK))
    page = press(staff, f"{LIST}grade")
    assert "1 returned" in page and "graded again" not in page
    assert "since the question's points changed from 2 to 4: why" in page


def test_new_work_has_no_feedback_to_come_back(course, returned, staff, student):
    hand_in(student, Work(course, why="Another reason."))
    assert "graded again" not in words(staff.get(LIST)) + words(staff.get(WORK))


def test_work_to_grade_shows_its_time_and_lateness(course, handed_out, staff):
    press(staff, f"{LIST}due", due="2020-01-01T12:00")
    press(
        staff, f"{WORK}upload", files=(io.BytesIO(bytes(Work(course))), "tiny.ipynb"), time="2020-01-02T09:00"
    )
    assert "To grade Thu 2 Jan 2020, 09:00 EST Late" in words(staff.get(LIST))
    assert "Handed in, late</dt><dd>Thu 2 Jan 2020, 09:00 EST" in staff.get(WORK).text


@pytest.mark.parametrize(("ruling", "obstacle"), [("excuse", "the excusal"), ("score", "the score")])
def test_an_upload_under_a_ruling_is_not_said_to_count(course, handed_out, staff, ruling, obstacle):
    press(staff, f"{WORK}{ruling}", score="5")
    page = press(staff, f"{WORK}upload", files=(io.BytesIO(bytes(Work(course))), "tiny.ipynb"))
    assert f"counts only if you withdraw {obstacle}" in page and "now counts" not in page
    assert "does not count. It is not graded yet." in page


def test_a_comment_alone_is_not_reported_as_a_mark(returned, staff):
    page = press(staff, f"{WORK}marks", **{"score:why": "1", "comment:why": "Say more."})
    assert "The comment on why is saved." in page and "now has" not in page


def test_a_settlement_is_shown_in_the_courses_zone_and_exported_as_stored(course, handed_out, staff, student):
    hand_in(student, files={"tiny.ipynb": bytes(Work(course, blank=True)), "answers.pdf": b"%PDF-1"})
    press(staff, f"{LIST}grade")
    for page in (press(staff, f"{WORK}settle", score="7"), words(staff.get(LIST))):
        assert re.search(r"settled on \w{3} \d+ \w{3} \d{4}, [\d:]+ E[SD]T by ta1", page)
    assert " UTC by ta1" in staff.get(f"{LIST}grades.csv").text


def test_release_says_that_a_self_checks_points_are_ignored(course, engine):
    assert "ignored" not in " ".join(release(course, tiny.ID, engine))
    change_points(course, "check_centre", 5)
    assert "centre is worth 3, not 5. Change them in checks.py." in release(course, tiny.ID, engine)[-1]
    assert not is_stale(course, tiny.ID)
