"""What a cookie holds, and each thing that makes a copy of it worthless."""

import contextlib
import json
import logging
import os
import pty
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tiny
from flask import redirect, request
from visitors import csrf_token, free_port, signed_in, started, token_of

from autograder.course.linking import issue_links, replace_link, revoke_link
from autograder.course.record.students import add_student, drop_students, erase_student
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.history import Filter, read_history
from autograder.model.person import Person
from autograder.site import access
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.site.defences import from_other_sites
from autograder.site.methods import Method, answered
from autograder.store import sign_ins
from autograder.store.course import Course
from autograder.store.links import Links


def cookie_of(client):
    return client.get_cookie(client.application.config["SESSION_COOKIE_NAME"])


def copy_of(client, app=None):
    thief = (app or client.application).test_client()
    thief.set_cookie(cookie_of(client).key, cookie_of(client).value)
    return thief


def kept_by_site(course):
    paths = (course.root / ".site").rglob("*")
    return "".join(f"{path.name} {path.read_text() if path.is_file() else ''}" for path in paths)


def test_neither_the_cookie_nor_the_disk_alone_gives_the_other_away(app, course, student):
    with student.session_transaction() as held:
        assert token_of(app, "s1") not in repr(dict(held))
        assert held["sign-in"].partition("/")[2] not in kept_by_site(course)


@pytest.mark.parametrize(
    "ending",
    [
        lambda course, client: client.post("/sign-out"),
        lambda course, client: revoke_link(course, "s1"),
        lambda course, client: replace_link(course, "s1"),
        lambda course, client: drop_students(course, ["s1"]),
        lambda course, client: (drop_students(course, ["s1"]), erase_student(course, "s1")),
        lambda course, client: client.post(f"/link/{token_of(client.application, 's2')}"),
    ],
)
def test_a_copied_cookie_stops_for_good(app, course, student, client_of, ending):
    thief, classmate = copy_of(student), client_of("s3")
    assert thief.get("/").status_code == 200
    ending(course, student)
    with contextlib.suppress(CourseError):
        add_student(course, Person("s1"))
    client_of("s1")
    assert (thief.get("/").status_code, classmate.get("/").status_code) == (401, 200)


def test_signing_out_leaves_their_other_browser(student, client_of):
    other = client_of("s1")
    student.post("/sign-out")
    assert other.get("/").status_code == 200


def test_a_sign_in_outlasts_a_restart_and_expires(app, course, engine, student, monkeypatch):
    restarted = copy_of(student, create_app(Course(course.root), engine, app.extensions["bvkit"].address))
    assert restarted.get("/").status_code == 200
    with student.session_transaction() as held:
        key, stored, now = held["sign-in"], Links(course).sign_ins, time.time()
    monkeypatch.setattr(time, "time", lambda: now + 29 * 86400)
    stored.clear_expired()
    assert stored.find(key)
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86400)
    assert stored.find(key) is None
    stored.clear_expired()
    assert not list(course.root.glob(".site/sign-ins/*/*"))


def test_one_person_has_only_so_many_sign_ins(course, client_of, monkeypatch):
    monkeypatch.setattr(sign_ins, "MOST_BROWSERS", 3)
    latest = [client_of("s1") for _ in range(5)][-1]
    assert len(list(course.root.glob(".site/sign-ins/*/*"))) == 3 and latest.get("/").status_code == 200


def test_a_link_and_its_sign_ins_follow_a_new_login(app, course, student):
    token = token_of(app, "s1")
    for _ in range(2):
        Links(course).rename("s1", "s2")
    assert Links(course).tokens() == {"s2": token} and "Student 2" in student.get("/").text


def test_a_revoked_link_is_remembered_until_it_is_replaced_or_forgotten(app, course):
    logins, links = ["s1", "s2", "to-be-erased"], Links(course)
    issue_links(course, logins)
    links.sign_ins.begin(sign_ins.SignIn("hub", "to-be-erased", ("to-be-erased",)))
    assert revoke_link(course, "s1") and revoke_link(course, "to-be-erased")
    assert list(issue_links(course, logins, skip_revoked=True)) == ["s2"]
    replace_link(course, "s1")
    links.forget("to-be-erased")
    assert not links.revoked() and "to-be-erased" not in kept_by_site(course)


def test_damaged_links_are_named_and_never_overwritten(app, course):
    (path := course.root / ".site/links.json").write_text('{"s1": "cut o')
    with pytest.raises(CourseError, match="links.json is damaged"):
        Links(course).issue(["s2"])
    assert path.read_text() == '{"s1": "cut o'


@pytest.mark.usefixtures("app")
def test_the_command_is_in_the_history_and_no_link_is(course):
    (course.root / ".site/address").write_text("http://127.0.0.1:8080/")
    said = "".join(
        tiny.run(course.root, "bvkit", "link", "s1", *options)
        for options in ([], [], ["--renew", "--why", "Lost it"], ["--revoke"], ["--revoke"])
    )
    with reading(course) as db:
        events = [event for event in read_history(db, Filter()) if "link" in event.what]
    assert [(event.student, event.what, event.why) for event in reversed(events)] == [
        ("s1", "Issued a personal link", ""),
        ("s1", "Replaced a personal link", "Lost it"),
        ("s1", "Revoked a personal link", ""),
    ]
    assert said.count("/link/") == 3 and "has no link" in said


def test_serve_prints_the_link_only_to_a_terminal(course):
    with started(course, free_port()) as (process, link):
        process.terminate()
        said = process.stdout.read() + process.stderr.read()
    assert 'bvkit link "the instructor"' in said and "/link/" not in said and process.returncode == 0

    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("bvkit"), "serve", f"--port={free_port()}"]
    with subprocess.Popen(command, cwd=course.root, stdout=theirs) as process, os.fdopen(ours) as terminal:
        os.close(theirs)
        try:
            shown = next(line for line in terminal if "/link/" in line)
        finally:
            process.terminate()
    assert shown.strip().rpartition("/")[2] == link.rpartition("/")[2]


def test_a_failure_at_a_link_logs_no_token(app, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError(f"It failed at {request.url}")

    monkeypatch.setattr(access, "member", fail)
    app.testing, token = False, token_of(app, "s1")
    with caplog.at_level(logging.DEBUG):
        assert app.test_client().get(f"/link/{token}").status_code == 500
    assert "RuntimeError: It failed at" in caplog.text and token not in caplog.text


@pytest.mark.parametrize("path", ["/stats", "/stats/people"])
def test_behind_tls_every_redirect_is_to_https(app, course, engine, path):
    client = create_app(Course(course.root), engine, Address("https://stats.example/stats/")).test_client()
    answer = client.get(f"http://stats.example{path}", headers={"X-Forwarded-Proto": "https"})
    assert answer.location.startswith("https://stats.example/stats/")


def test_behind_tls_a_browser_that_sends_no_referer_can_sign_in(app, course, engine):
    client = create_app(Course(course.root), engine, Address("https://stats.example/")).test_client()
    link = f"https://stats.example/link/{token_of(app, 's1')}"
    assert client.post(link, data={"csrf_token": csrf_token(client.get(link).text)}).status_code == 302


def test_another_way_to_sign_in_needs_only_a_method_and_a_view(app, course):
    class ByPortal(Method):
        name = "portal"

        def confirm(self, sign_in):
            return answered(sign_in.account)

    @app.post("/launch")
    @access.for_anyone
    @from_other_sites
    def launch():
        access.member_behind(sign_in := sign_ins.SignIn(ByPortal.name, request.form["login"]))
        access.sign_in_as(sign_in)
        return redirect("/")

    app.extensions["sign-in methods"].append(ByPortal())
    client, elsewhere = app.test_client(), {"Sec-Fetch-Site": "cross-site"}
    for login in ("ta1", "the instructor", "guest"):
        assert client.post("/launch", data={"login": login}, headers=elsewhere).status_code == 403
    assert client.post("/launch", data={"login": "s1"}, headers=elsewhere).status_code == 302
    assert "Student 1" in client.get("/").text
    Links(course).sign_out("s1")
    assert client.get("/").status_code == 401


def test_links_that_an_earlier_release_stored_still_sign_in(app, course):
    (course.root / ".site/links.json").write_text(json.dumps({"s1": "x" * 32}))
    assert signed_in(app, "s1").get("/").status_code == 200 and token_of(app, "s1") == "x" * 32
