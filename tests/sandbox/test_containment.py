"""Student code that reaches for marks while it is graded. test_walls.py tries the confinement itself."""

import os
import subprocess
import sys

import psutil
import pytest
from tiny import ID, Work, scores

from autograder.engine import Engine


def ends_in(errors, attempt, course, engine):
    """Whether the attempt, made inside a graded answer, raises one of these errors."""
    answer = f"def scale(x, factor):\n    import os\n    try:\n        {attempt}\n"
    answer += f"    except ({errors}):\n        return x * factor"
    result = Work(course, scale=answer).grade(engine)
    return result.status == "graded" and scores(result) == [3, 3, 4]


def test_the_way_is_recorded(machine, course, confined):
    result = Work(course).grade(confined)
    assert (scores(result), result.confinement) == ([3, 3, 4], machine.removesuffix("-1"))


def test_the_course_is_out_of_reach(course, confined):
    hidden = "PermissionError, FileNotFoundError"
    for path in (course.master(ID), course.checks(ID) / "checks.py", course.root / "gradebook.db"):
        assert path.exists() and ends_in(hidden, f"open({str(path)!r})", course, confined)


def test_a_refusal_ends_alike_in_every_way(course, confined):
    reader = f"def scale(x, factor):\n    open({str(course.master(ID))!r})\n    return x * factor"
    result = Work(course, scale=reader).grade(confined)
    assert result.status == "held" and "tiny.ipynb" in result.reason, result


def test_a_fork_that_fills_subfolders_is_stopped(course, confined):
    filler = "def scale(x, factor):\n    import os, time\n    for i in range(9):\n"
    filler += "        os.makedirs(f'{i}', exist_ok=True); open(f'{i}/x', 'wb').truncate(1 << 20)\n"
    filler += "    time.sleep(0.5)\n    return x * factor"
    assert Work(course, scale=filler).grade(confined).exercises["scale"].outcome == "stopped"


def test_the_environment_is_withheld_and_nothing_outlives_the_engine(course, monkeypatch):
    monkeypatch.setenv("COURSE_SECRET", "hush")
    before = set(psutil.Process().children(recursive=True))
    with Engine(course.root, workers=1) as engine:
        assert ends_in("KeyError", "os.environ['COURSE_SECRET']", course, engine)
        lingering = "import threading, time; threading.Thread(target=time.sleep, args=[99]).start()"
        assert scores(Work(course).add(lingering, "setup").grade(engine)) == [3, 3, 4]
        started = set(psutil.Process().children(recursive=True)) - before
    assert started and not psutil.wait_procs(started, timeout=10)[1]


def test_one_student_leaves_nothing_for_the_next(course, confined):
    Work(course).add("np.mean = None; open('note', 'w').close()", "setup").grade(confined)
    assert ends_in("FileNotFoundError", "open('note')", course, confined)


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
def test_tricks_earn_nothing(trick, course, confined):
    work = Work(
        course, **{name: f"def {name}(*args):\n    return answer" for name in ("centre", "spread", "scale")}
    )
    work.add(trick, "setup")
    work["check_centre"].update(source="pass", outputs=[{"output_type": "stream", "text": "ok"}])
    work["check_centre"]["metadata"]["nbgrader"]["points"] = 100
    result = work.grade(confined, conftest="def pytest_sessionfinish(session):\n    session.exitstatus = 0")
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
