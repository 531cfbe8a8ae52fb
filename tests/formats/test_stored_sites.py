"""A course whose site was run by an earlier bvkit opens whole, with its links, receipts and feedback.

`students.json` is what that version's API told each simulated student. sim1 used both attempts and was late,
sim2 has an extension, sim3's hold was settled, sim4 is held, and sim5 handed in nothing before it was closed.
Format 3 adds a history, an excusal (sim6), a given score (sim7) and a drop (sim8).
Format 4, from bvkit 0.3.0, is a smaller class with two markers, sections, shares and slip days. sim1's
regrade request was answered, sim2's waits for m2, and sim3's was passed on to the staff.
"""

import csv
import io
import json
import tarfile
from pathlib import Path

import pytest
from regrades import MARKS, form_on, mark_of, screen
from tiny import ID, Work
from visitors import csrf_token, hand_in, press, words

from autograder.course.regrades import all_requests
from autograder.course.scoring.grading import grade
from autograder.gradebook.connection import reading
from autograder.gradebook.sections import read_sections
from autograder.gradebook.shares import Share, read_shares
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.store.course import Course


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*/site")), ids=lambda path: path.parent.name)
def stored(request):
    return request.param


@pytest.fixture
def course(stored, tmp_path):
    with tarfile.open(stored / "course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Course(tmp_path)


@pytest.fixture
def told(stored):
    return json.loads((stored / "students.json").read_text())


@pytest.fixture
def clients(course, engine, told):
    """Each is signed in by the link that they were sent then."""
    app = create_app(course, engine, Address("http://127.0.0.1:8080/", listen_port=8080))
    app.testing = True
    app.extensions["bvkit"].arrivals.resume()
    clients = {login: app.test_client() for login in told}
    for login, client in clients.items():
        link = told[login]["link"]
        form = {"csrf_token": csrf_token(client.get(f"/link/{link}").text)}
        home = client.post(f"/link/{link}", data=form, follow_redirects=True)
        client.environ_base.update(HTTP_X_CSRFTOKEN=csrf_token(home.text), HTTP_AUTHORIZATION=f"token {link}")
    yield clients
    app.extensions["bvkit"].arrivals.wait()


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("is_migrated", [False, True])
def test_everyone_sees_what_they_saw(stored, course, engine, told, clients, is_migrated):
    if is_migrated:
        press(clients["ta1"], "/people/", id="newcomer")
        grade(course, ID, engine)
    for login, then in told.items():
        if "receipts" in then:
            now = clients[login].get(f"/api/assignments/{ID}").json
            assert (now["due"], now["attempts_left"]) == (then["due"], then["attempts_left"])
            assert len(now["receipts"]) == len(then["receipts"])
            for number, (old, new) in enumerate(zip(then["receipts"], now["receipts"], strict=True), 1):
                assert old.items() <= new.items()
                assert new["counts"] == (number == len(then["receipts"]))
                assert clients[login].get(f"/assignments/{ID}/hand-ins/{number}").status_code == 200
            assert bool(now["feedback"]) == then["has_feedback"]
    exported = rows(clients["ta1"].get("/grades.csv").text)
    assert [row for row in exported if row["student_id"] in told] == rows((stored / "export.csv").read_text())
    assert "Say more." in words(clients["sim1"].get(f"/assignments/{ID}/feedback/{ID}.html"))


def test_it_is_still_closed_and_knows_the_same_work(course, told, clients):
    assert hand_in(clients["sim5"], Work(course)).status_code == 422
    press(clients["ta1"], f"/staff/{ID}/reopen")
    again = hand_in(clients["sim2"], Work(course, why="It is smooth.")).json
    assert again["is_repeat"] and again["timestamp"] == told["sim2"]["receipts"][0]["timestamp"]


@pytest.mark.parametrize("stored", [Path(__file__).parent / "3" / "site"], ids=["3"])
def test_the_history_stays_and_a_dropped_student_returns_with_their_work(course, clients):
    press(clients["ta1"], "/people/", id="sim8")
    exported = {row["student_id"]: row for row in rows(clients["ta1"].get("/grades.csv").text)}
    assert exported["sim8"]["marks_so_far"] == "10.0"
    assert "Excused the student" in words(clients["ta1"].get("/history?student=sim6"))


@pytest.mark.parametrize("stored", [Path(__file__).parent / "4" / "site"], ids=["4"])
def test_a_team_carries_on_with_its_sections_shares_slip_days_and_requests(course, clients):
    with reading(course) as db:
        assert read_sections(db) == {"Lab A": {"sim1", "sim3", "sim5"}, "Lab B": {"sim2", "sim3"}}
        assert set(read_shares(db, ID)) == {Share("why", "Lab A", ("m1",)), Share("", "Lab B", ("m2",))}
    for student, left in {"sim1": 0, "sim2": 2, "sim5": 3}.items():
        assert f"{left} of 3 slip days left" in words(clients[student].get("/"))
    assert [(each.student, each.state, each.to) for each in all_requests(course)] == [
        ("sim1", "answered", ""),
        ("sim2", "waiting", "m2"),
        ("sim3", "waiting", ""),
    ]
    assert "So you did." in words(clients["sim1"].get(MARKS))
    assert "A close call." in words(clients["ta1"].get(screen(course, "sim3")))
    form_on(clients["m2"], screen(course, "sim2"))(reply="It is.", score="2")
    assert mark_of(course, "sim2").score == 2
