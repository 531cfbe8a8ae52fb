"""Whose turn it is: first with no processes, then with real endless loops."""

import threading
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import KINDS, copy_of, handed_in, place_of

from autograder.engine import Engine, Need, Unwanted, lanes
from autograder.engine.lanes import LANES, Lanes, Ticket


@pytest.fixture
def queue():
    """One worker in each lane."""
    return Lanes([[f"worker {number}"] for number in range(len(LANES))])


def entered(queue, count=1, is_batch=False):
    tickets = [Ticket("grade", is_batch) for _ in range(count)]
    for ticket in tickets:
        queue.enter(ticket)
    return tickets


def gives_way(queue, ticket, used):
    if must := queue.must_give_way(ticket, used):
        queue.give_way(ticket)
    return must


def test_a_slow_job_keeps_its_place_until_another_needs_it(queue):
    (slow,) = entered(queue)
    assert not gives_way(queue, slow, 100)
    (new,) = entered(queue)
    assert gives_way(queue, slow, 100)
    assert (new.worker, slow.worker) == ("worker 0", "worker 1")


def test_quick_jobs_go_in_order_and_people_before_a_batch(queue):
    batch, people = entered(queue, 3, is_batch=True), entered(queue, 2)
    for ticket in [batch[0], *people, *batch[1:]]:
        assert ticket.worker == "worker 0"
        queue.leave(ticket, has_finished=True)


def test_a_newcomer_waits_for_one_loop_however_many_came_first(queue):
    first, *_, newcomer = entered(queue, 20)
    assert gives_way(queue, first, 0.3) and newcomer.worker == "worker 0"


def test_work_that_takes_a_while_does_not_wait_for_a_loop_to_end(queue):
    loop, longish, quick = entered(queue, 3)
    assert gives_way(queue, loop, 0.3)
    queue.leave(quick, has_finished=True)
    entered(queue)
    assert gives_way(queue, longish, 0.3) and gives_way(queue, loop, 3)
    assert (longish.worker, loop.worker) == ("worker 1", "worker 2")


def test_loops_that_ran_to_their_limit_earn_the_next_no_patience(queue):
    for _ in range(3):
        (loop,) = entered(queue)
        assert not gives_way(queue, loop, 35)
        queue.leave(loop, has_finished=True)
    assert gives_way(queue, entered(queue, 2)[0], 0.3)


def test_a_class_whose_work_is_all_slow_is_not_all_started_twice(queue):
    restarts = 0
    for ticket in entered(queue, 30, is_batch=True):
        if any(gives_way(queue, ticket, tenths / 10) for tenths in range(50)):
            restarts += 1
        else:
            queue.leave(ticket, has_finished=True)
    assert restarts == 1


def test_a_batch_makes_room_for_a_person_and_keeps_its_lane(queue):
    (starting_a_kernel,) = entered(queue, is_batch=True)
    starting_a_kernel.began -= 1
    (person,) = entered(queue)
    assert gives_way(queue, starting_a_kernel, 0) and person.worker == "worker 0"
    queue.leave(person, has_finished=True)
    assert starting_a_kernel.worker == "worker 0"


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0.1, 0.5, 3, 35])), max_size=12), st.integers(1, 3))
def test_every_job_ends_and_no_worker_has_two(jobs, workers):
    queue = Lanes([[(lane, number) for number in range(workers)] for lane in range(len(LANES))])
    coming, needs = list(jobs), {}
    for _ in range(1000):
        if coming:
            is_batch, seconds = coming.pop()
            needs[entered(queue, is_batch=is_batch)[0]] = seconds
        running = [ticket for ticket in needs if ticket.worker]
        assert len({ticket.worker for ticket in running}) == len(running) >= bool(needs)
        for ticket in running:
            if ticket.used >= needs[ticket]:
                queue.leave(ticket, has_finished=True)
                del needs[ticket]
            else:
                gives_way(queue, ticket, min(needs[ticket], 2 * ticket.used + 0.1))
    assert not needs and not queue.set_aside


def work_with(master, body):
    work = copy_of(master)
    answer = f"def squares(n):\n    {body}\n    return [i * i for i in range(1, n + 1)]"
    work["cells"][place_of(work, "squares")]["source"] = answer
    return handed_in(work)


def patient(master):
    """With limits that no test lives to see."""
    limits = master.limits.model_copy(update={"seconds": 600})
    return replace(master, limits=limits, options=replace(master.options, seconds=600))


@pytest.fixture(scope="module")
def small_engine():
    with Engine(None, workers=1) as engine:
        yield engine


def until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_right_answer_passes_endless_loops_of_every_kind(small_engine):
    over, asked = threading.Event(), []

    def start(kind, body):
        asked.append(is_in := threading.Event())
        jobs = small_engine.jobs_for(Need(False, is_wanted=lambda: is_in.set() or not over.is_set()))
        return small_engine.submit(jobs.grade, patient(KINDS[kind]), work_with(KINDS[kind], body))

    loops = [
        start("checked", "while True: pass"),
        start("checked", "import time; time.sleep(1e6)"),
        start("tested", "import time; time.sleep(1e6)"),
        start("tested", "import subprocess; subprocess.run(['sleep', '1000'])"),
    ]
    try:
        until(lambda: all(each.is_set() for each in asked))
        right = small_engine.submit(
            small_engine.jobs.grade, KINDS["mixed"], handed_in(copy_of(KINDS["mixed"]))
        )
        assert right.result(timeout=120).score == 10
        assert small_engine.set_aside == 4 and not any(loop.done() for loop in loops)
    finally:
        over.set()
    assert all(isinstance(loop.exception(timeout=120), Unwanted) for loop in loops)


@pytest.mark.parametrize("kind", ["checked", "tested"])
def test_giving_way_costs_no_marks(small_engine, monkeypatch, kind):
    tries = []

    def always(_, ticket):
        tries.append(ticket.lane)
        return ticket.lane + 1 if ticket.lane + 1 < len(LANES) else None

    monkeypatch.setattr(lanes.Lanes, "_where_to_go", always)
    result = small_engine.jobs.grade(KINDS[kind], work_with(KINDS[kind], "import time; time.sleep(0.15)"))
    assert (result.status, result.score, set(tries)) == ("graded", 10, {0, 1, 2})


def test_no_slow_job_starts_again_for_one_that_is_patient(queue):
    slow, waiting = (Ticket("draw", is_batch=True, is_patient=True) for _ in range(2))
    queue.enter(slow)
    queue.enter(waiting)
    assert not gives_way(queue, slow, 5)
    entered(queue, is_batch=True)
    assert gives_way(queue, slow, 5)
