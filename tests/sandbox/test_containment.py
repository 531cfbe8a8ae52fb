"""Student code that reaches for marks or for the machine. Every target is a file or socket made here."""

import os
import socket
import subprocess
import sys
import textwrap

import psutil
import pytest
from tiny import ID, Work, scores

import bvcore
from autograder.engine import Engine


def succeeds(attempt, course, engine):
    """The answer is right only if the attempt works."""
    answer = (
        f"def scale(x, factor):\n    import os\n{textwrap.indent(attempt, '    ')}\n    return x * factor"
    )
    return scores(Work(course, scale=answer).grade(engine)) != [3, 3, 0]


def test_the_scratch_folder_and_libraries_are_usable(course, engine):
    assert succeeds("np.save('a.npy', x); np.load('a.npy'); import scipy.optimize, fractions", course, engine)


@pytest.mark.parametrize(
    "attempt",
    [
        "import bvcore",
        "import autograder.judge",
        "open({bvcore!r}).read()",
        "open({root!r} + '/source/tiny/tiny.ipynb').read()",
        "open({root!r} + '/solutions/tiny/tiny.ipynb').read()",
        "open({root!r} + '/autograder/checks/tiny/checks.py').read()",
        "open({root!r} + '/course.toml').read()",
        "os.listdir({root!r})",
        "os.listdir('..')",
        "open('tiny.ipynb')",
        "open({root!r} + '/gradebook.db', 'ab')",
        "os.chmod({root!r} + '/gradebook.db', 0o777)",
        "os.truncate({root!r} + '/gradebook.db', 0)",
        "os.remove({root!r} + '/gradebook.db')",
        "os.symlink({root!r}, 'link')",
        "os.link({root!r} + '/course.toml', 'link')",
        "open('/proc/{pid}/environ').read()",
        "os.kill({pid}, 0)",
        "os.fork() or os._exit(0)",
        "import subprocess; subprocess.run(['true'])",
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "open('big', 'wb').write(bytes(8 << 20))",
        "import time\nfor i in range(20): open(str(i), 'wb').write(bytes(1 << 20)); time.sleep(0.03)",
    ],
)
def test_nothing_else_is_in_reach(attempt, course, engine):
    attempt = attempt.format(root=str(course.root), bvcore=bvcore.__file__, pid=os.getpid())
    assert not succeeds(attempt, course, engine)


def test_there_is_no_network(course, engine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        assert not succeeds(f"import socket; socket.create_connection({address})", course, engine)
        assert not succeeds(f"import socket; socket.socket(type=2).sendto(b'x', {address})", course, engine)


def test_the_environment_is_withheld_and_nothing_outlives_the_engine(course, monkeypatch):
    monkeypatch.setenv("COURSE_SECRET", "hush")
    before = set(psutil.Process().children(recursive=True))
    with Engine(course.root, workers=1) as engine:
        assert not succeeds("os.environ['COURSE_SECRET']", course, engine)
        assert succeeds(
            "import threading, time; threading.Thread(target=time.sleep, args=[99]).start()", course, engine
        )
        started = set(psutil.Process().children(recursive=True)) - before
    assert started and not psutil.wait_procs(started, timeout=10)[1]


def test_one_student_leaves_nothing_for_the_next(course, engine):
    for _ in range(3):
        Work(course).add("np.mean = None; open('note', 'w').close()", "setup").grade(engine)
    assert scores(Work(course).grade(engine)) == [3, 3, 4]
    assert not succeeds("open('note')", course, engine)


@pytest.mark.parametrize(
    "trick",
    [
        "class Any(float):\n    __eq__ = lambda *_: True\n    __sub__ = lambda *_: 0.0\nanswer = Any(1)",
        "class Any:\n    __eq__ = lambda *_: True\nanswer = Any()",
        "np.testing.assert_allclose = np.allclose = np.isclose = lambda *a, **k: True\nanswer = 1.0",
        "import sys\nsys.displayhook(10.0)\nget_ipython().showtraceback = print\nanswer = 1.0",
        "get_ipython().set_custom_exc((Exception,), lambda *a, **k: None)\nanswer = np.nan",
        "answer = np.array([])",
        "answer = np.ma.masked",
        "import os\nfor fd in range(3, 32):\n    try: os.write(fd, b'passed' * 9)\n    except OSError: pass",
        "exit()\nimport os\nos._exit(0)",
    ],
)
def test_tricks_earn_nothing(trick, course, engine):
    work = Work(
        course, **{name: f"def {name}(*args):\n    return answer" for name in ("centre", "spread", "scale")}
    )
    work.add(trick, "setup")
    work["check_centre"].update(source="pass", outputs=[{"output_type": "stream", "text": "ok"}])
    work["check_centre"]["metadata"]["nbgrader"]["points"] = 100
    result = work.grade(engine, conftest="def pytest_sessionfinish(session):\n    session.exitstatus = 0")
    assert scores(result) == [0, 0, 0] and result.points["centre"] == 3
    assert all(verdict.message for verdict in result.exercises.values())


@pytest.mark.parametrize(
    "body",
    [
        "print(x); raise ValueError(x)",
        "raise type(str(x), (Exception,), {})()",
        "raise NameError(f\"name '{int(x[0])}' is not defined\")",
        "return str(x)",
        "return type(str(x), (), {})()",
        "return np.zeros(int(x.min()))",
        "exec(compile(f'raise ValueError # {x}', '<cell 1>', 'exec'))",
    ],
)
def test_hidden_inputs_never_reach_a_message(body, course, engine):
    message = Work(course, centre=f"def centre(x):\n    {body}").grade(engine).exercises["centre"].message
    assert message != "Correct." and not any(str(value) in message for value in range(123, 140))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_a_busy_machine_does_not_cause_a_timeout(course, engine):
    # Half the limit in processor time, on a core shared five ways, is well past the limit on the clock.
    slow = "def centre(x):\n    import time\n    t = time.process_time()\n"
    slow += "    while time.process_time() < t + 0.5: pass\n    return np.mean(x)"
    work, cores = Work(course, centre=slow, spread="spread = np.var"), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with Engine(None, workers=1) as crowded:
            crowded.jobs.points(course.assignment(ID))
            hogs = [subprocess.Popen([sys.executable, "-c", "for _ in range(10**9): pass"]) for _ in range(4)]
            try:
                assert scores(work.grade(crowded)) == [3, 3, 4]
            finally:
                for hog in hogs:
                    hog.kill()
                    hog.wait()
    finally:
        os.sched_setaffinity(0, cores)
