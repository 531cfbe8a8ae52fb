"""The site's log answers "what happened to my hand-in?", and holds nothing that it should not."""

import logging
import re
import socket

import pytest
import tiny
from hub.running import wait_for
from hypothesis import given
from hypothesis import strategies as st
from tiny import Work
from visitors import Served, hand_in, press, token_of

from autograder.course import hand_in_log
from autograder.errors import CourseError
from autograder.site import arrivals, logs
from autograder.store.receipts import receipts_of

HAND_INS = "/api/assignments/tiny/hand-ins"
ENTRY = re.compile(
    r"\d{4}-\d\d-\d\dT[\d:]{8}Z INFO hand-in (\S+) student=(\S+) assignment=tiny receipt=(\S+)"
)


@pytest.fixture
def log(monkeypatch, tmp_path):
    """`log()` is what `bvkit serve` would have written."""
    handlers = []
    with (tmp_path / "log").open("w") as file:
        with monkeypatch.context() as patch:
            patch.setattr("sys.stderr", file)
            patch.setattr(logging, "basicConfig", lambda **given: handlers.extend(given["handlers"]))
            logs.log_to_stderr()
        logging.getLogger().addHandler(handlers[0])
        yield (tmp_path / "log").read_text
        logging.getLogger().removeHandler(handlers[0])
        hand_in_log.log.setLevel(logging.NOTSET)


def story(log):
    return [found.groups() for line in log().splitlines() if (found := ENTRY.match(line))]


def keys(course):
    return [receipt.key for receipt in receipts_of(course, "s1", "tiny")]


def test_a_hand_in_is_followed_to_its_feedback_and_undoing(log, course, instant, student):
    hand_in(student, Work(course))
    hand_in(student, Work(course))
    student.post("/api/assignments/tiny/undo", data={"receipt": (key := keys(course)[0])})
    events = "received", "graded", "feedback-given", "repeat", "undone"
    assert story(log) == [(event, "s1", key) for event in events]


def test_what_staff_do_later_is_there_too(log, course, handed_out, student, staff):
    hand_in(student, Work(course))
    for step in ("grade", "post"):
        press(staff, f"/staff/tiny/{step}")
    assert story(log) == [(event, "s1", *keys(course)) for event in ("received", "graded", "feedback-given")]
    assert log().endswith("by=ta1\n")


def test_a_hold_and_a_question_are_logged(log, course, instant, student):
    reader = f"def scale(x, factor):\n    open({str(course.master('tiny'))!r})"
    hand_in(student, Work(course, scale=reader))
    assert story(log)[-1] == ("held", "s1", *keys(course)) and "why=" in log()
    hand_in(student, Work(course, blank=True))
    assert story(log)[-1][0] == "asked"


def test_a_failure_to_grade_is_logged_once(log, app, course, instant, student, monkeypatch):
    def fail(*_):
        raise CourseError("The checks do not load.")

    monkeypatch.setattr(arrivals, "deal_with_arrivals", fail)
    monkeypatch.setattr(arrivals, "SECONDS_BEFORE_RETRY", 3600)
    hand_in(student, Work(course))
    hand_in(student, Work(course))
    assert [each for each in story(log) if each[0] == "failed"] == [("failed", "s1", *keys(course))]
    assert 'why="The checks do not load."' in log()


@pytest.mark.parametrize("path", [HAND_INS, HAND_INS.removeprefix("/api")])
def test_each_refusal_has_one_line_with_its_cause(log, app, course, handed_out, student, staff, path):
    def send(client):
        with (course.release("tiny") / tiny.FILE).open("rb") as file:
            client.post(path, data={"files": [(file, tiny.FILE)]})

    send(app.test_client())
    press(staff, "/staff/tiny/close")
    send(student)
    app.config["MAX_CONTENT_LENGTH"] = 10
    send(student)
    assert story(log) == [("refused", who, "-") for who in ("-", "s1", "s1")]
    for line, cause in zip(log().splitlines(), ("signed in", "not taking work", "100 MB"), strict=True):
        assert cause in line


def test_an_upload_that_breaks_off_is_logged(log, app, handed_out):
    head = f"POST {HAND_INS} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: token {token_of(app, 's1')}\r\n"
    with Served(app) as served:
        with socket.create_connection(("127.0.0.1", served.address.listen_port)) as connection:
            connection.sendall(f"{head}Content-Length: 900\r\nExpect: 100-continue\r\n\r\n".encode())
            connection.recv(100)
            connection.sendall(b"half")
        wait_for(log)
    assert story(log) == [("refused", "s1", "-")] and "broke off after 4 of 900 bytes" in log()


def test_strangers_cannot_fill_it_or_crowd_out_a_student(log, app, handed_out, student):
    for number in range(50):
        app.test_client().post(f"/api/assignments/{number}{'x' * 5000}/hand-ins")
    student.post(HAND_INS)
    *strangers, last = log().splitlines()
    assert len(strangers) == logs.LINES_A_MINUTE and "left out" in strangers[-1] and "student=s1" in last
    assert max(map(len, strangers)) < 600


def test_no_text_can_forge_a_line(log):
    @given(st.text(st.sampled_from('\n\r\x1b\x85\u2028"\\ =&?a') | st.characters()))
    def check(text):
        before, forged = len(log()), f"{text}\n2027-01-01T00:00:00Z INFO hand-in received"
        hand_in_log.tell("held", "s1", "tiny", why=forged)
        logging.getLogger("autograder").error(forged, exc_info=ValueError(forged))
        ours, other, *rest = log()[before:].splitlines()
        assert re.fullmatch(rf'{ENTRY.pattern} why="([^"\\]|\\.)*"', ours) and " ERROR " in other
        assert all(line.startswith("  | ") and line.isprintable() for line in rest)

    check()


@pytest.mark.parametrize(
    "text",
    [
        "https://stats.example/link/HUSH",
        "/sign-in?next=%2Flink%2FHUSH",
        "postgresql://marks:HUSH@db/marks",
        "postgresql://marks:a@b/HUSH@db/marks",
        "host=db password=HUSH",
        "/lti/register?openid_configuration=x&registration_token=HUSH",
        "{'access_token': 'HUSH'}",
        '{"client_secret":"HUSH"}',
        "Authorization: token HUSH",
        "{'Cookie': 'a=b; bvkit-course=HUSH'}",
        "Bearer HUSH",
        "The token eyJhbGciOiJSUzI1NiJ9.HUSH.HUSH has expired",
    ],
)
def test_a_secret_is_hidden_wherever_it_turns_up(log, text):
    logging.getLogger("a.library").error("%s", text, exc_info=ValueError(text))
    hand_in_log.tell("failed", "s1", "tiny", why=text)
    assert log().count("...") >= 3 and "HUSH" not in log()
