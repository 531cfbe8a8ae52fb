"""A student's page says what is so today, and what the grader sees."""

from datetime import UTC, datetime

import pytest
import tiny
from archives import zipped
from bs4 import BeautifulSoup
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.exchange.handing_out import take_back
from autograder.course.exchange.receiving import check, upload_for
from autograder.course.scoring.grading import grade
from autograder.course.scoring.settling import settle
from autograder.files import write_whole
from autograder.submission.choose import readings_of
from autograder.submission.files import in_reading_order, read_submission

pytestmark = pytest.mark.usefixtures("handed_out")
MEDIAN = "def centre(x):\n    return np.median(x)"
PAGE, API = "/assignments/tiny/", "/api/assignments/tiny"


def two_copies(course, *names):
    works = {"final.ipynb": Work(course), "draft.ipynb": Work(course, centre=MEDIAN)}
    return {name: bytes(works[name]) for name in names or works}


def listed(answer):
    rows = BeautifulSoup(answer.text, "html.parser").select("ol.history > li > div")
    return [row.find(["a", "span"]).text for row in rows]


def told(student):
    return words(student.get(PAGE))


def test_sent_files_are_put_in_the_order_in_which_a_folder_is_read(tmp_path):
    files = dict.fromkeys(["z", "a/z", "a b/c", "a/b/c", "a.txt", "B", "a/a", "a-b/c"], b"x")
    for path, content in files.items():
        write_whole(tmp_path / "work" / path, content)
    assert list(in_reading_order(files)) == list(read_submission(tmp_path / "work").files)


@pytest.mark.parametrize("pack", [dict, lambda files: {"work.zip": zipped(files)}], ids=["loose", "zip"])
@pytest.mark.parametrize("names", [("final.ipynb", "draft.ipynb"), ("draft.ipynb", "final.ipynb")])
def test_the_receipt_names_the_copy_that_is_graded_in_any_order(course, student, pack, names):
    lines = hand_in(student, files=(files := pack(two_copies(course, *names)))).json["lines"]
    graded = readings_of(course.assignment("tiny"), course.submission("s1", "tiny"))[0].file_name
    assert any(line.startswith(f"{graded} is what is graded") for line in lines)
    assert check(course, "tiny", files).taken == [graded]
    # The grader keeps a zip's own order, so another order there is other work.
    again = hand_in(student, files=pack(two_copies(course, *reversed(names)))).json
    now = readings_of(course.assignment("tiny"), course.submission("s1", "tiny"))[0].file_name
    assert again["is_repeat"] == (pack is dict) == (now == graded)
    assert any(line.startswith(f"{now} is what is graded") for line in again["lines"])


@pytest.mark.usefixtures("instant")
def test_the_page_follows_a_settlement(course, engine, student):
    hand_in(student, files=two_copies(course))
    assert "waiting for staff" in told(student)
    settle(course, "tiny", "s1", engine, by="ta1", notebook="final.ipynb")
    page = told(student)
    assert "Staff chose final.ipynb" in page and "draft.ipynb is what is graded" not in page
    assert "waiting for staff" not in page and "The marks come when staff return them" in page
    settle(course, "tiny", "s1", engine, by="ta1")
    assert "waiting for staff" in told(student) and "Staff chose" not in told(student)
    settle(course, "tiny", "s1", engine, by="ta1", notebook="final.ipynb")
    hand_in(student, Work(course))
    assert "Staff chose" not in told(student)


@pytest.mark.usefixtures("instant")
def test_work_that_waits_for_staff_is_not_said_to_be_being_graded(course, engine, student):
    hand_in(student, Work(course))
    tiny.edit(course.source("tiny") / tiny.FILE, "np.mean(x)", "np.mean(x) + 0")
    assert "once staff have graded it" in told(student) and "being graded" not in told(student)
    grade(course, "tiny", engine)
    assert "Your feedback is ready" in told(student)


def test_hand_ins_of_one_minute_can_be_told_apart(course, staff, student):
    for second, why in enumerate(("One.", "Two."), 1):
        upload_for(
            course,
            "tiny",
            "s1",
            {tiny.FILE: bytes(Work(course, why=why))},
            datetime(2020, 1, 1, 0, 0, second, tzinfo=UTC),
        )
    hand_in(student, Work(course, why="Three."))
    labels = listed(student.get(PAGE))
    assert labels[1:] == [f"Tue 31 Dec 2019, 19:00:0{n} EST" for n in (2, 1)]
    assert "Your earlier work, number 2 below, would count again" in told(student)
    assert listed(staff.get("/staff/tiny/students/s1", follow_redirects=True)) == labels


def test_only_those_who_handed_in_hear_of_a_withdrawal(course, student, client_of):
    hand_in(student, Work(course))
    Work(course).submit("s2")
    take_back(course, "tiny")
    for path in (PAGE, API):
        for client in (student, client_of("s2")):
            assert "withdrawn tiny. The work that you handed in is kept" in client.get(path).text
        assert "No such assignment" in client_of("s3").get(path).text


def test_an_upload_by_staff_reveals_no_assignment_before_it_opens(course, staff, student):
    press(staff, "/staff/tiny/due", open="2099-01-01 09:00")
    upload_for(course, "tiny", "s1", {tiny.FILE: bytes(Work(course))})
    assert "No such assignment" in student.get(PAGE).text
    take_back(course, "tiny")
    assert "No such assignment" in student.get(PAGE).text


@pytest.mark.usefixtures("instant")
def test_work_that_cannot_be_looked_over_replaces_none_unasked(course, student, client_of):
    hand_in(student, done := Work(course))
    (course.source("tiny") / tiny.FILE).write_text("{")
    assert hand_in(client_of("s2"), done).status_code == 201
    assert hand_in(student, done).json["is_repeat"]
    answer = hand_in(student, blank := Work(course, blank=True))
    assert answer.status_code == 409 and "could not be checked" in told(student)
    assert course.submission("s1", "tiny").files[tiny.FILE] == bytes(done)
    press(student, f"{PAGE}confirm", insist=answer.json["insist"])
    assert course.submission("s1", "tiny").files[tiny.FILE] == bytes(blank)
