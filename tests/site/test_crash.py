"""`bvkit serve` as a real process."""

import contextlib
import itertools
import threading
import time

import pytest
import requests
import tiny
from tiny import Work
from visitors import free_port, session_at, started

from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.model.person import Person
from autograder.store.links import Links
from autograder.store.receipts import receipts_of

pytestmark = pytest.mark.slow
RUSHING = [f"rush{number}" for number in range(6)]


def test_a_kill_in_mid_rush_loses_no_receipt_or_mark(course, engine, instant):
    with writing(course) as db:
        add_people(db, map(Person, RUSHING))
    Work(course, why="Signs.").submit("s1")
    grade(course, "tiny", engine)
    tokens, port = Links(course).issue([*RUSHING, "ta1"]), free_port()
    url, receipts, comments = f"http://127.0.0.1:{port}/", {}, []

    def hand_in(student):
        for number in itertools.count():
            work = bytes(Work(course, why=f"Try {number}."))
            answer = requests.post(
                f"{url}api/assignments/tiny/hand-ins",
                files={"files": ("tiny.ipynb", work)},
                headers={"Authorization": f"token {tokens[student]}"},
            )
            receipts[answer.json()["id"]] = work
            time.sleep(0.3 * (number + 1))

    def mark(_):
        staff, desk = session_at(f"{url}link/{tokens['ta1']}"), f"{url}staff/tiny/marking/why/-/"
        shown = staff.post(f"{desk}next", json={"tab": "1"}).json()["answer"]
        for number in itertools.count():
            seen = {"answer": shown["id"], "work": shown["work"], "replaces": shown["version"]}
            staff.post(
                f"{desk}save", json=seen | {"shares": {}, "score": "1", "comment": str(number)}
            ).raise_for_status()
            comments.append(number)
            time.sleep(0.05 * number)
            shown = staff.post(f"{desk}open", json={"tab": "1", "answer": shown["id"]}).json()["answer"]

    def until_cut_off(visit, who):
        with contextlib.suppress(requests.RequestException):
            visit(who)

    with started(course, port) as (site, _):
        visitors = [threading.Thread(target=until_cut_off, args=(hand_in, each)) for each in RUSHING]
        visitors.append(threading.Thread(target=until_cut_off, args=(mark, "ta1")))
        for visitor in visitors:
            visitor.start()
        while len(comments) < 2 or not any(course.root.glob("autograded/rush*/tiny/result.json")):
            assert all(visitor.is_alive() for visitor in visitors)
            time.sleep(0.02)
        site.kill()
        for visitor in visitors:
            visitor.join()

    with started(course, port):
        while any(each.outcome == "waiting" for student in RUSHING for each in receipts_of(course, student)):
            time.sleep(0.1)

    kept = {each.name: each.files(course)["tiny.ipynb"] for s in RUSHING for each in receipts_of(course, s)}
    assert receipts and receipts.items() <= kept.items()
    now = standings(course, "tiny")
    for student in RUSHING:
        history = receipts_of(course, student)
        assert now[student].result.timestamp == history[-1].time and now[student].result.score == 10
        assert 1 <= sum(each.outcome == "returned" for each in history) <= 2
    saved = [
        mark.comment for standing in now.values() if (mark := standing.marks.get("why")) and mark.comment
    ]
    # The save that was cut off may have got there too.
    assert saved in ([str(comments[-1])], [str(comments[-1] + 1)])


@pytest.mark.usefixtures("app")
def test_the_commands(course):
    assert "has no site yet" in tiny.run(course.root, "bvkit", "link", "s1", succeeds=False)
    with started(course, free_port()) as (_, own_link):
        assert session_at(own_link).get(own_link.partition("link/")[0] + "people/").ok
        link = tiny.run(course.root, "bvkit", "link", "s1").split()[1]
        assert requests.get(link).ok
        tiny.run(course.root, "bvkit", "link", "s1", "--revoke")
        assert requests.get(link).status_code == 404
        assert "already running" in tiny.run(
            course.root, "bvkit", "serve", "--port", str(free_port()), succeeds=False
        )
