"""Handing in on the site: receipts, refusals and limits."""

import io
import json
import pickle
import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import tiny
from archives import zipped
from hypothesis import given
from hypothesis import strategies as st
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.exchange import receiving
from autograder.files import read_folder
from autograder.store.receipts import receipts_of

pytestmark = pytest.mark.usefixtures("handed_out")
MEDIAN = "def centre(x):\n    return np.median(x)"


def listed(client):
    return client.get("/api/assignments").json["assignments"][0]


def test_the_receipt_names_blank_answers_and_the_work_is_in_submitted(course, student):
    work = Work(course, blank=True, centre=tiny.RIGHT["centre"]).add(tiny.RIGHT["scale"])
    receipt = hand_in(student, work).json
    assert (
        receipt["blank"] == ["spread", "why"]
        and "2 answers left blank: spread, “Why square?”." in receipt["lines"]
    )
    stored = course.submission("s1", "tiny")
    assert stored.files == {"tiny.ipynb": bytes(work)}
    assert stored.timestamp.replace(tzinfo=UTC) == datetime.fromisoformat(receipt["timestamp"])


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "no notebook"),
        ({"notes.txt": b"hello"}, "no notebook"),
        ({"tiny.ipynb": b'{"cells": ['}, "cannot be read"),
        ({"other.ipynb": b'{"cells": []}'}, "not a notebook of tiny"),
        ({"work.zip": b"PK"}, "could not be opened"),
        ({"../tiny.ipynb": b"{}"}, "cannot be a file's name"),
        ({"/tiny.ipynb": b"{}"}, "cannot be a file's name"),
        ({"a": b"1", "a/b": b"2"}, "both a file and a folder"),
        ({f"{n}.txt": b"1" for n in range(2001)}, "2,000 files"),
    ],
)
def test_refused_work_displaces_nothing(course, student, files, reason):
    hand_in(student, Work(course))
    before = read_folder(course.submitted("s1", "tiny"))
    answer = hand_in(student, files=files)
    assert answer.status_code == 422 and reason in answer.json["error"]
    assert read_folder(course.submitted("s1", "tiny")) == before and len(receipts_of(course, "s1")) == 1


@given(st.lists(st.text("ab./\\\0é ", max_size=6), max_size=4))
def test_no_name_leads_out_of_the_folder(names):
    try:
        kept = receiving._own_files(dict.fromkeys(names, b""))
    except receiving.Refused:
        return
    assert all(part and part[0] != "." for name in kept for part in name.split("/"))


def test_an_oversized_request_is_refused_in_words(app, course, student):
    app.config["MAX_CONTENT_LENGTH"] = 100
    answer = hand_in(student, Work(course))
    assert answer.status_code == 413 and "100 MB" in answer.json["error"]


def test_hand_ins_are_limited(course, student, monkeypatch):
    monkeypatch.setattr(receiving, "MAX_HAND_INS", 1)
    hand_in(student, Work(course))
    assert "1 hand-ins" in hand_in(student, Work(course, centre=MEDIAN)).json["error"]


def test_a_student_cannot_choose_their_time(course, student):
    hand_in(student, files={"tiny.ipynb": bytes(Work(course)), "timestamp.txt": b"2001-01-01 00:00:00 UTC"})
    assert course.submission("s1", "tiny").timestamp.year > 2001


def test_a_broken_master_turns_nobody_away(course, student):
    work = Work(course)
    course.master("tiny").write_text("{")
    assert hand_in(student, work).status_code == 201


def test_a_closed_or_withdrawn_assignment_takes_no_work(course, staff, student):
    press(staff, "/staff/tiny/close")
    assert "not taking work" in hand_in(student, Work(course)).json["error"]
    press(staff, "/staff/tiny/reopen")
    assert hand_in(student, Work(course)).status_code == 201
    press(staff, "/staff/tiny/withdraw")
    assert hand_in(student, Work(course)).status_code == 404
    assert student.get("/api/assignments/tiny/files").status_code == 404


@pytest.mark.usefixtures("instant")
def test_running_a_notebook_again_is_the_same_work(course, student):
    first, work = hand_in(student, Work(course)).json, Work(course)
    work["centre"]["execution_count"] = 7
    again = hand_in(student, work).json
    assert (
        again["is_repeat"] and again["timestamp"] == first["timestamp"] and "same work" in again["lines"][0]
    )
    assert listed(student)["attempts_left"] == 1


@pytest.mark.usefixtures("instant")
@pytest.mark.parametrize("name", ["week 1/tiny (1).ipynb", "work.zip"])
def test_a_notebook_in_a_folder_or_a_zip_gets_its_feedback(course, student, name):
    work = bytes(Work(course))
    hand_in(student, files={name: zipped({"a/tiny.ipynb": work}) if name == "work.zip" else work})
    assert "10 of 12 points" in words(student.get("/assignments/tiny/feedback/tiny.html"))


@pytest.mark.usefixtures("instant")
def test_work_after_the_last_attempt_counts_and_shows_no_score(course, student):
    for number in range(2):
        hand_in(student, Work(course, centre=f"{MEDIAN} + {number}"))
    hand_in(student, Work(course))
    assert [each.outcome for each in receipts_of(course, "s1")] == ["returned", "returned", "graded"]
    assert course.result("s1", "tiny").score == 10
    page = words(student.get("/assignments/tiny/"))
    assert "0 of 2 left" in page and "Your score" not in page
    assert "no longer count" in words(student.get("/assignments/tiny/feedback"))
    assert "7 of 12 points" in words(student.get("/assignments/tiny/feedback/tiny.html"))


@pytest.mark.usefixtures("instant")
def test_a_held_submission_uses_no_attempt(course, student):
    hand_in(student, files={"tiny.ipynb": bytes(Work(course, blank=True)), "answers.pdf": b"%PDF-1"})
    assert listed(student)["attempts_left"] == 2 and "not a zero" in words(student.get("/assignments/tiny/"))


@pytest.mark.usefixtures("instant")
def test_an_attempt_is_spent_only_when_its_page_exists(app, course, student):
    checks = course.checks("tiny") / "checks.py"
    checks.write_text("broken(")
    assert hand_in(student, Work(course)).status_code == 201
    assert listed(student)["attempts_left"] == 2 and listed(student)["feedback"] is None
    checks.write_text(tiny.CHECKS)
    app.extensions["bvkit"].arrivals.resume()
    app.extensions["bvkit"].arrivals.wait()
    assert listed(student)["attempts_left"] == 1 and listed(student)["feedback"]


def test_a_student_sees_their_own_date_on_the_page_and_in_the_notebook(course, staff, student, client_of):
    def notice(client):
        with zipfile.ZipFile(io.BytesIO(client.get("/api/assignments/tiny/files").data)) as archive:
            return "".join(json.loads(archive.read("tiny.ipynb"))["cells"][0]["source"])

    press(staff, "/staff/tiny/due", due="2099-07-01T17:00")
    press(staff, "/staff/tiny/students/s1/extension", until="2099-07-03T09:00")
    assert "with your extension Fri 3 Jul 2099, 09:00 EDT" in words(student.get("/assignments/tiny/"))
    assert "3 July 2099 at 09:00 (America/New_York)" in notice(student)
    assert "1 July 2099 at 17:00" in notice(client_of("s2"))


def test_lateness_and_its_cost_are_said_before_and_after(course, staff, student):
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 10")
    press(staff, "/staff/tiny/due", due=f"{datetime.now(UTC) - timedelta(hours=30):%Y-%m-%d %H:%M} UTC")
    assert "late, which costs 20% of the points" in words(student.get("/assignments/tiny/"))
    receipt = hand_in(student, Work(course)).json
    assert receipt["is_late"] and "costs 20%" in receipt["lines"][1]


def test_a_slip_in_the_settings_stops_no_hand_in(course, staff, student):
    work = Work(course)
    tiny.edit(course.root / "course.toml", "[late]", "[late")
    assert hand_in(student, work).status_code == 201
    assert "last settings that worked" in words(staff.get("/"))
    assert "not valid TOML" in press(staff, "/staff/tiny/due", due="2099-07-01T17:00")


@pytest.mark.usefixtures("instant")
def test_in_a_rush_feedback_comes_first_and_figures_later(app, course, student, monkeypatch):
    hand_in(student, Work(course, centre=MEDIAN))
    with monkeypatch.context() as rush:
        rush.setattr(type(app.extensions["bvkit"].arrivals), "is_busy", True)
        page = student.get("/assignments/tiny/feedback/tiny.html").text
        assert "That is the median" in page and "<img" not in page and "figures are left out" in page
    assert "<img" in student.get("/assignments/tiny/feedback/tiny.html").text


def test_an_assignment_can_be_sent_to_a_worker_while_it_is_being_read(course):
    class Reader:
        def __reduce__(self):
            return list, (list(assignment.questions),)

    assignment = replace(course.assignment("tiny"), released_text=Reader())
    assert pickle.loads(pickle.dumps(assignment)).released_text == ["centre", "spread", "scale", "why"]
