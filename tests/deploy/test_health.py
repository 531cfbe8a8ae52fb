"""The health address fails when the site cannot take work."""

import threading

import pytest
from visitors import Served

from autograder.gradebook.backups import back_up
from autograder.hub.doctor.reach import check_site
from autograder.hub.folder import HubFolder
from autograder.site import health


@pytest.fixture
def ask(app, monkeypatch):
    monkeypatch.setattr(health, "SECONDS_KEPT", 0)
    monkeypatch.setattr(health, "SECONDS_WAITED", 60)
    return lambda: ((answer := app.test_client().get("/api/health")).status_code, answer.json)


@pytest.mark.parametrize("content", [None, b"", b"no database" * 99], ids=["missing", "empty", "damaged"])
def test_it_fails_while_the_gradebook_is_lost(course, ask, caplog, content):
    back_up(course, 0)
    whole = (path := course.root / "gradebook.db").read_bytes()
    path.unlink() if content is None else path.write_bytes(content)
    assert ask() == ask() == (503, {"course": course.id, "error": "The gradebook cannot be used."})
    assert caplog.text.count("cannot take work") == 1 and str(path) in caplog.text
    path.write_bytes(whole)
    assert ask() == (200, {"course": course.id})


def test_it_fails_on_a_full_disk_and_doctor_says_so(app, course, ask, monkeypatch):
    monkeypatch.setattr(health, "ROOM_NEEDED", 1 << 62)
    assert ask() == (503, {"course": course.id, "error": "The disk cannot be used."})
    with Served(app) as served:
        (finding,) = check_site(HubFolder(course), served.url)
    assert finding.level == "FAULT" and "disk" in finding.text


def test_doctor_says_that_a_healthy_site_answers(app, course):
    with Served(app) as served:
        (finding,) = check_site(HubFolder(course), served.url)
    assert finding.level == "ok" and "The site answers" in finding.text


def test_a_gradebook_that_hangs_fails_it_and_is_asked_once(ask, monkeypatch):
    looks, answers = [], threading.Event()
    monkeypatch.setattr(health, "SECONDS_WAITED", 0.05)
    monkeypatch.setattr(health, "_try_gradebook", lambda _: looks.append(answers.wait(60)))
    assert {ask()[0] for _ in range(5)} == {503}
    monkeypatch.setattr(health, "SECONDS_KEPT", 600)
    monkeypatch.setattr(health, "SECONDS_WAITED", 60)
    answers.set()
    assert {ask()[0] for _ in range(5)} == {200} and len(looks) == 1
