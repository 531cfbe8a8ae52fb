"""The limits, on a few small processes of this test's own."""

import os
import subprocess
import sys
from functools import partial

import psutil
import pytest
from hub.running import wait_for

from autograder.hub import limits


@pytest.fixture
def start(monkeypatch):
    """Starts Python code. The limits see no process but these."""
    started = []

    def start(code, then="input()"):
        command = [sys.executable, "-S", "-c", f"{code}\nprint(flush=True)\n{then}"]
        # A session of its own, since the limits slow a whole session.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(process := psutil.Popen(command, **pipes, start_new_session=True))
        process.stdout.readline()
        return process

    monkeypatch.setattr(psutil, "pids", lambda: [each.pid for each in started])
    yield start
    for process in started:
        if process.poll() is None:
            process.kill()
        process.communicate()


def test_the_largest_process_goes_first_and_the_server_last(start):
    server, large, small = (start(f"held = b'x' * {mb} * 2**20") for mb in (70, 50, 20))
    assert limits.AccountLimits(memory_mb=1000).enforce([os.getuid()]) == []
    assert limits.AccountLimits(memory_mb=140).enforce([os.getuid() + 1]) == []
    assert limits.AccountLimits(memory_mb=140).enforce([os.getuid()]) == [os.getuid()]
    assert large.wait() == -9 and server.poll() is None and small.poll() is None


def test_memory_that_forks_share_counts_once(start, monkeypatch):
    parent = start(
        "import os\nheld = b'x' * 60 * 2**20\nfor _ in range(3): os.fork() or os._exit(len(os.read(0, 1)))"
    )
    family = [parent, *parent.children()]
    assert sum(each.memory_info().rss for each in family) > 240 * 2**20
    with monkeypatch.context() as patch:
        patch.setattr(psutil, "pids", lambda: [each.pid for each in family])
        assert limits.AccountLimits(memory_mb=120).enforce([os.getuid()]) == []


def test_another_thread_may_look_at_the_processes_meanwhile(start, monkeypatch):
    """The limit on files does so every second, and a failure here would stop the whole Hub."""
    start("")

    def share_of_memory(process):
        list(psutil.process_iter(["username"]))
        return 0

    monkeypatch.setattr(limits, "_share_of_memory", share_of_memory)
    assert limits.AccountLimits(memory_mb=1).enforce([os.getuid()]) == []


def test_many_busy_processes_get_only_spare_time(start, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BUSY_THREADS", 2)
    server, busy = start(""), [start("", then="while True: pass") for _ in range(2)]
    (watching := limits.AccountLimits(memory_mb=1000)).enforce([os.getuid()])
    assert {os.sched_getscheduler(each.pid) for each in busy} == {os.SCHED_OTHER}
    busy.append(start("", then="while True: pass"))
    watching.enforce([os.getuid()])
    assert {os.sched_getscheduler(each.pid) for each in busy} == {os.SCHED_IDLE}
    wait_for(lambda: server.status() == psutil.STATUS_SLEEPING)
    assert os.sched_getscheduler(server.pid) == os.SCHED_OTHER


def test_one_huge_array_is_a_memory_error():
    limited = partial(limits.limit_this_process, memory_mb=100, processes=64, disk_mb=1)
    done = subprocess.run(
        [sys.executable, "-c", "b'x' * 200 * 2**20"], preexec_fn=limited, capture_output=True
    )
    assert b"MemoryError" in done.stderr
