"""Marks and hints reach the reader while the figures are still being drawn."""

import contextlib
import socket
import threading
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import tiny
from tiny import Work

from autograder.course import feedback
from autograder.course.exchange.returning import prepare_pages, return_feedback
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.errors import CourseError, Held
from autograder.sandbox.host.session import Unloadable
from autograder.site.server import capacity

OWN, PREVIEW = "/assignments/tiny/feedback/tiny.html", "/staff/tiny/students/s1/feedback"
HINT = "That is the median"
READERS = pytest.mark.parametrize(("login", "path"), [("s1", OWN), ("ta1", PREVIEW)])


@pytest.fixture(autouse=True)
def returned(course, engine, handed_out):
    Work(course, centre="def centre(x):\n    return np.median(x)").submit()
    grade(course, tiny.ID, engine)
    return_feedback(course, tiny.ID, autograded_only=True)


@pytest.fixture
def may_draw(monkeypatch):
    """No figure is drawn until this is set."""
    allowed, draw = threading.Event(), feedback.draw_figures
    monkeypatch.setattr(feedback, "draw_figures", lambda *args: allowed.wait(30) and draw(*args))
    yield allowed
    allowed.set()


@READERS
def test_the_parts_make_the_page_that_is_downloaded(client_of, login, path):
    sent = client_of(login).get(path)
    first, rest = sent.iter_encoded()
    assert HINT.encode() in first and b"<img" not in first and b"<img" in rest
    assert sent.headers["Content-Security-Policy"].startswith("sandbox")
    assert first + rest == client_of("s1").get(f"{OWN}?download=1").data


@pytest.mark.parametrize("path", [f"{OWN}?download=1", "/api/assignments/tiny/feedback"])
def test_a_download_and_jupyterlab_wait_for_the_figures(student, path):
    assert "<img" in student.get(path).text


@READERS
def test_a_fault_in_drawing_ends_the_page_and_only_staff_learn_why(client_of, monkeypatch, login, path):
    def fail(*_):
        raise CourseError("checks.py is broken.")

    monkeypatch.setattr(feedback, "draw_figures", fail)
    page = client_of(login).get(path).text
    assert HINT in page and "could not be drawn" in page and page.endswith("</html>")
    assert ("checks.py is broken" in page) == (login == "ta1")


@pytest.mark.parametrize(("fault", "is_tried_again"), [(Held, True), (Unloadable, False)])
@pytest.mark.parametrize("ahead_of_need", [True, False])
def test_a_page_that_lacks_figures_by_chance_is_not_kept(
    course, engine, student, monkeypatch, fault, is_tried_again, ahead_of_need
):
    send = engine.send_for

    def send_unless_drawing(need, job, *args):
        if job == "draw":
            raise fault("It ended.")
        return send(need, job, *args)

    with monkeypatch.context() as patch:
        patch.setattr(engine, "send_for", send_unless_drawing)
        if ahead_of_need:
            prepare_pages(course, tiny.ID, engine, ["s1"])
        else:
            assert HINT in student.get(OWN).text
    assert ("could not be drawn" not in student.get(OWN).text) == is_tried_again


def test_work_that_replaced_the_graded_work_is_not_drawn(course, engine):
    marked = standings(course, tiny.ID, ["s1"])
    Work(course, centre="def centre(x):\n    return np.max(x)").submit()
    (made,) = feedback.pages_of(course, course.assignment(tiny.ID), engine, marked)
    assert b"drawn from your functions" not in made.pages["tiny.html"] and not made.is_final


def test_a_long_drawing_is_not_taken_for_a_stalled_reader(app, student, may_draw, monkeypatch, request):
    monkeypatch.setattr(capacity, "QUIET_SECONDS", 0.5)
    served, cookie = request.getfixturevalue("served"), student.get_cookie(app.config["SESSION_COOKIE_NAME"])
    connection = HTTPConnection("127.0.0.1", urlsplit(served.url).port, timeout=20)
    with contextlib.closing(connection):
        connection.request("GET", OWN, headers={"Cookie": f"{cookie.key}={cookie.value}"})
        response = connection.getresponse()
        time.sleep(1)
        may_draw.set()
        assert response.read().endswith(b"</html>")


@pytest.mark.parametrize(("version", "end"), [("1.1", b"</html>\r\n0\r\n\r\n"), ("1.0", b"</html>")])
def test_the_server_sends_the_hints_before_anything_is_drawn(app, served, student, may_draw, version, end):
    address, cookie = urlsplit(served.url), student.get_cookie(app.config["SESSION_COOKIE_NAME"])
    headers = f"Host: {address.netloc}\r\nConnection: keep-alive\r\nCookie: {cookie.key}={cookie.value}"
    with socket.create_connection(("127.0.0.1", address.port), timeout=20) as connection:
        connection.sendall(f"GET {OWN} HTTP/{version}\r\n{headers}\r\n\r\n".encode())
        got = b""
        while not got.endswith(end):
            assert (more := connection.recv(1 << 16))
            if HINT.encode() in (got := got + more):
                may_draw.set()
        assert b"<img" in got
        assert version == "1.1" or connection.recv(1) == b""


@pytest.mark.browser
@pytest.mark.parametrize("width", [1100, 375])
def test_without_scripts_nothing_moves_when_the_figures_arrive(page_of, may_draw, width):
    page = page_of("s1", java_script_enabled=False, viewport={"width": width, "height": 700})
    page.goto("/assignments/tiny/feedback", wait_until="commit")
    frame = page.frame_locator("iframe")
    (hint := frame.get_by_text(HINT)).scroll_into_view_if_needed()
    place = hint.bounding_box()
    assert not frame.locator("img").count()
    may_draw.set()
    frame.locator(".last").wait_for(state="attached")
    assert frame.locator("img").count() and hint.bounding_box() == place
