"""What a fork's watch, its channel and its stand-ins do with awkward code, whichever way confines it."""

import subprocess
import sys
import time
from functools import wraps
from pathlib import Path

import psutil
import pytest

from autograder.model.limits import Limits
from autograder.model.program import Place, Program
from autograder.sandbox.host.enclosure import Enclosure
from autograder.sandbox.host.session import Host, Session, Stopped
from autograder.sandbox.shared import scripts
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.obstacles import obstacle_in
from autograder.sandbox.shared.wire import Use

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def host(engine):
    parent = engine.start_parent()
    parent.wait_until_ready()
    return Host(parent.control, parent.base, Limits(seconds=1, disk_mb=4))


def session(host, source, form="function"):
    return Session(host, Program([source], {"f": Place(0, 0)}, {"f": form}, {}, may_show_cells=False))


def has_ended(process, seconds=20):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize(
    ("form", "source", "use", "args"),
    [
        ("function", "def f(x): return x", Use(scripts.BEGIN), ("f", [("pass", False)], {}, [])),
        ("function", "def f(x): return x", Use("plot"), (1,)),
        ("class", "class f: pass", Use(scripts.FINISH), ("6 * 7", False)),
        ("class", "class f: pass", Use("read", 1, "__dict__"), ()),
        ("variable", "f = [1, 2]", Use("build", 1), ()),
    ],
)
def test_a_solution_that_stands_in_does_only_its_own_job(host, form, source, use, args):
    with session(host, source, form) as solution:
        if form == "class":
            solution.ask("call_as_stand_in", "f", Use("build", 1))
        with pytest.raises(Raised, match="stand-in"):
            solution.ask("call_as_stand_in", "f", use, *args)


def test_an_object_that_stands_in_can_be_used(host):
    source = "class Model:\n    def twice(self, x): return 2 * x\nf = Model()"
    with session(host, source, "variable") as solution:
        solution.ask("call_as_stand_in", "f", Use("build", 1))
        assert solution.ask("call_as_stand_in", "f", Use("call", 1, "twice"), 4) == 8


def test_an_error_that_cannot_be_printed_keeps_its_kind(host):
    source = "class Bad(ValueError):\n    def __str__(self): return self.text\ndef f(): raise Bad('no')"
    with session(host, source) as student, pytest.raises(Raised) as raised:
        student.ask("call", "f")
    assert "ValueError" in raised.value.detail["kinds"] and raised.value.detail["text"] == "no"


def test_sets_may_be_keys_and_members(host):
    source = "def f(): return {frozenset('ab'): 1, (1, frozenset('c')): 2}, {frozenset('a')}"
    with session(host, source) as student:
        assert student.ask("call", "f") == ({frozenset("ab"): 1, (1, frozenset("c")): 2}, {frozenset("a")})


def test_an_assignment_that_hangs_does_not_take_other_statements_with_it(host):
    source = "import time\nK = 1 + 1\n{}[time.sleep(30)] = 0\ndef f(): return K"
    with session(host, source) as student:
        assert student.ask("call", "f") == 2


@on_linux
def test_a_thread_that_waits_for_a_core_is_not_charged(host, monkeypatch):
    source = """
import time
from concurrent.futures import ThreadPoolExecutor
def work():
    end = time.monotonic() + 1.5
    while time.monotonic() < end: pass
    return 1
def f(): return ThreadPoolExecutor().submit(work).result()
"""
    # As on a crowded machine, the thread is ready to run all along and is given no processor time.
    monkeypatch.setattr(psutil.Process, "cpu_times", wraps(psutil.Process.cpu_times)(lambda _: (0.0, 0.0)))
    with session(host, source) as student:
        assert student.ask("call", "f") == 1


def test_sleep_is_charged(host):
    with (
        session(host, "import time\ndef f(): time.sleep(30)") as student,
        pytest.raises(Stopped, match="time"),
    ):
        student.ask("call", "f")


@on_linux
def test_a_fork_ends_with_its_worker(host):
    worker = """
import os, socket, sys
from pathlib import Path
from autograder.model.limits import Limits
from autograder.model.program import Place, Program
from autograder.sandbox.host.session import Host, Session
host = Host(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]), Limits())
source = "import time\\ndef f(begun):\\n    try: begun()\\n    finally: time.sleep(60)"
session = Session(host, Program([source], {"f": Place(0, 0)}, {"f": "function"}, {}, may_show_cells=False))
session.ask("call", "f", lambda: (print(session._watch.process.pid, flush=True), input()))
"""
    command = [sys.executable, "-c", worker, str(host.control.fileno()), host.base]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, pass_fds=[host.control.fileno()], **pipes) as process:
        fork = psutil.Process(int(process.stdout.readline()))
        process.kill()
    if not has_ended(fork):
        fork.kill()
        pytest.fail("the fork outlived its worker")


@on_linux
def test_a_deleted_file_counts_once_however_often_it_is_open(host):
    code = "import os, tempfile, time; f = tempfile.TemporaryFile(); f.truncate(3 << 20); os.dup(f.fileno())"
    with Enclosure(host) as box:
        box.start([sys.executable, "-c", f"{code}; time.sleep(0.5)"])
        while not box.ended():
            time.sleep(0.02)
        assert (box.ended(), box.output()) == ("exited", "")


@pytest.mark.parametrize("name", ["numpi", "nupmy", "nmpy", "Numpy", "pandass", "simpy", "tslearn"])
def test_a_real_library_is_not_taken_for_a_typo(name):
    is_obstacle = bool(obstacle_in(ModuleNotFoundError(name=name), Path.cwd()))
    assert is_obstacle == (name in ("simpy", "tslearn"))
