"""The order in which hand-ins are dealt with. The dealing itself is stood in for."""

import queue
import threading
from types import SimpleNamespace

import pytest

from autograder.site import arrivals as module
from autograder.site.arrivals import BATCH, Arrivals
from autograder.store.course import Course


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """`desk.next()` is the next call that has begun. It goes on until its `end` is given an error or None."""
    begun = queue.SimpleQueue()

    def deal(course, assignment_id, students, engine, done):
        begun.put(
            call := SimpleNamespace(work=(assignment_id, *students), done=done, end=queue.SimpleQueue())
        )
        if error := call.end.get(timeout=60):
            raise error

    monkeypatch.setattr(module, "deal_with_arrivals", deal)
    monkeypatch.setattr(module, "SECONDS_FOR_A_BATCH", 0.001)
    arrivals = Arrivals(lambda: Course(tmp_path), engine := SimpleNamespace(set_aside=0))
    yield SimpleNamespace(
        arrivals=arrivals, engine=engine, add=arrivals.add, next=lambda: begun.get(timeout=60)
    )
    arrivals.wait()
    assert begun.empty()


def test_a_student_waits_only_for_their_own_earlier_hand_in(desk):
    desk.add("a", "s1")
    first = desk.next()
    desk.add("a", "s1")
    for work in [("a", "s2"), ("b", "s1")]:
        desk.add(*work)
        assert (other := desk.next()).work == work
        other.end.put(None)
    first.end.put(None)
    assert (second := desk.next()).work == ("a", "s1")
    second.end.put(None)


def test_a_student_is_free_again_before_the_rest_of_their_batch(desk):
    desk.add("a", "loops", "quick")
    (batch := desk.next()).done(["quick"])
    desk.add("a", "loops", "quick")
    assert (second := desk.next()).work == ("a", "quick")
    batch.end.put(None)
    assert (third := desk.next()).work == ("a", "loops")
    for call in (second, third):
        call.end.put(None)


def test_a_backlog_is_started_in_batches_and_keeps_no_other_assignment_waiting(desk, monkeypatch):
    backlog = {("a", f"s{number:02}") for number in range(BATCH + 5)} | {("b", "s1")}
    monkeypatch.setattr(module, "unfinished", lambda _: backlog)
    desk.arrivals.resume()
    calls = [desk.next(), desk.next()]
    assert sorted(len(call.work) - 1 for call in calls) == [1, BATCH]
    # Work that has proved slow makes room for the rest.
    desk.engine.set_aside = BATCH
    assert len((rest := desk.next()).work) - 1 == 5
    for call in (*calls, rest):
        call.end.put(None)


def test_a_failure_is_shown_and_tried_again_alone_until_it_has_gone(desk, monkeypatch):
    retries = []
    monkeypatch.setattr(
        threading, "Timer", lambda _, add, work: SimpleNamespace(start=lambda: retries.append(work))
    )
    desk.add("a", "bad", "good")
    desk.next().end.put(OSError("No space left"))
    for call in (desk.next(), desk.next()):
        call.end.put(OSError("No space left") if call.work == ("a", "bad") else None)
    desk.arrivals.wait()
    assert (desk.arrivals.faults, retries) == ({"a": "No space left"}, [("a", "bad")])
    desk.add(*retries[0])
    desk.next().end.put(None)
    desk.arrivals.wait()
    assert not desk.arrivals.faults
