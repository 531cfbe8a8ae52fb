"""Strangers who stall, over real connections to a site of our own."""

import contextlib
import errno
import io
import os
import socket
import tempfile

import pytest
import requests
from hub.running import wait_for
from tiny import Work
from visitors import Served, session_at, token_of

from autograder.site import server
from autograder.site.server import capacity, exchange
from autograder.store.receipts import receipts_of

HAND_INS = "api/assignments/tiny/hand-ins"
HOST = "HTTP/1.1\r\nHost: 127.0.0.1\r\n"
STALLS = {
    "no bytes": "",
    "slow headers": f"GET / {HOST}X-Slow: ",
    "slow body": f"POST /sign-out {HOST}Content-Length: 1000\r\n\r\nx",
    "huge body": f"POST /{HAND_INS} {HOST}Authorization: token made-up\r\nContent-Length: 99000000\r\n\r\nx",
    "never reads": f"GET /static/site.css {HOST}\r\n" * 20,
}


@pytest.fixture
def send(app):
    """`send(text)` opens a connection, and leaves it open."""
    with contextlib.ExitStack() as opened:

        def send(text):
            address = "127.0.0.1", app.extensions["bvkit"].address.listen_port
            opened.enter_context(connection := socket.create_connection(address, timeout=60))
            connection.sendall(text.encode())
            return connection

        yield send


@pytest.fixture
def spooled(monkeypatch):
    """The temporary files that are opened."""
    files, opener = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **how: files.append(opener(**how)) or files[-1])
    return files


def upload_by(app, login, work, extra=0):
    """The request's head, and its body."""
    files = [("files", ("tiny.ipynb", bytes(work))), ("files", ("data.bin", os.urandom(extra)))]
    made = requests.Request("POST", "http://127.0.0.1/", files=files).prepare()
    headers = {**made.headers, "Authorization": f"token {token_of(app, login)}"}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST /{HAND_INS} {HOST}{lines}\r\n", made.body


def begin(send, head):
    """Returns once the site knows whose it is."""
    connection = send(head.replace("\r\n\r\n", "\r\nExpect: 100-continue\r\n\r\n"))
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    return connection


def status(connection):
    return int(connection.recv(12).split()[1])


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        while connection.recv(1 << 16):
            pass
    return True


@pytest.mark.parametrize("stall", STALLS)
@pytest.mark.usefixtures("handed_out")
def test_more_strangers_than_there_is_room_for_stop_nobody(app, course, send, monkeypatch, stall):
    monkeypatch.setattr(server, "OPEN_FILES", 4 * 20)
    with Served(app) as served:
        head, body = upload_by(app, "s1", Work(course), extra=1 << 20)
        (slow := begin(send, head)).sendall(body[:1000])
        strangers = [send(STALLS[stall]) for _ in range(100)]
        assert is_closed(strangers[0])
        assert session_at(served.link("ta1")).get(f"{served.url}people/", timeout=60).ok
        slow.sendall(body[1000:])
        assert status(slow) < 300 and len(receipts_of(course, "s1", "tiny")) == 1


@pytest.mark.parametrize("body", [bytes(2 << 20), iter([bytes(1 << 20)] * 2)], ids=["whole", "chunked"])
def test_a_strangers_body_never_reaches_the_disk_and_they_are_told_why(served, spooled, body):
    answer = requests.post(served.url + HAND_INS, data=body, headers={"Authorization": "token made-up"})
    assert answer.status_code == 401 and "not signed in" in answer.json()["error"] and not spooled


@pytest.mark.usefixtures("handed_out")
def test_a_chunked_hand_in_arrives(app, course, served):
    head, body = upload_by(app, "s1", Work(course))
    headers = dict(line.split(": ") for line in head.splitlines()[2:-1] if "Length" not in line)
    assert requests.post(served.url + HAND_INS, data=iter([body[:99], body[99:]]), headers=headers).ok


@pytest.mark.usefixtures("handed_out")
def test_a_body_that_is_far_too_large_is_refused_unread(app, course, served, send):
    head, body = upload_by(app, "s1", Work(course))
    assert status(send(head.replace(f"Length: {len(body)}", f"Length: {1 << 40}"))) == 413


@pytest.mark.usefixtures("handed_out")
def test_a_link_that_is_revoked_during_an_upload_hands_in_nothing(app, course, served, send):
    head, body = upload_by(app, "s1", Work(course))
    slow = begin(send, head)
    app.extensions["bvkit"].links.revoke("s1")
    slow.sendall(body)
    assert status(slow) == 401


@pytest.mark.usefixtures("handed_out")
def test_one_persons_abandoned_uploads_make_way_for_their_next(
    app, course, served, send, spooled, monkeypatch
):
    monkeypatch.setattr(capacity, "MOST_UPLOADS", 1)
    head, body = upload_by(app, "s1", Work(course), extra=2 * exchange.IN_MEMORY_BYTES)
    (abandoned := send(head)).sendall(body[: exchange.IN_MEMORY_BYTES + 1])
    wait_for(lambda: spooled)
    (again := send(head)).sendall(body)
    assert status(again) < 300 and is_closed(abandoned) and spooled[0].closed


@pytest.mark.usefixtures("handed_out")
def test_an_upload_that_the_disk_has_no_room_for_says_so(app, course, served, send, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    head, body = upload_by(app, "s1", Work(course), extra=2 * exchange.IN_MEMORY_BYTES)
    (connection := send(head)).sendall(body)
    assert status(connection) == 503 and b"No space left" in connection.recv(1 << 16)
    assert not receipts_of(course, "s1", "tiny")


def test_a_connection_that_falls_quiet_is_closed(app, course, send, monkeypatch):
    monkeypatch.setattr(capacity, "QUIET_SECONDS", 0.2)
    with Served(app):
        assert is_closed(send("")) and is_closed(send(upload_by(app, "s1", Work(course))[0]))


def test_a_member_keeps_their_connection_and_head_has_no_body(app, served, send):
    asking = f"/api/assignments {HOST}Authorization: token {token_of(app, 's1')}\r\n"
    connection = send(f"HEAD {asking}\r\nGET {asking}Connection: close\r\n\r\n")
    first, second, body = connection.makefile("rb").read().split(b"\r\n\r\n")
    assert first[:12] == second[:12] == b"HTTP/1.1 200" and body.startswith(b"{")
