"""Work that is right in Jupyter earns its marks, and a limit of ours is never charged to the student."""

import contextlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from nbformat import v4
from tiny import FILE, ID, RIGHT, Work, grade_files, scores

from autograder.errors import Held
from autograder.model.figures import LEFT_OUT
from autograder.model.ordinary import failure
from autograder.submission.files import Submission

FULL = [3, 3, 4]
WRONG_SCALE = "def scale(x, factor):\n    return x + factor"
USES_ONE = "def scale(x, factor):\n    return x * factor * one()"
ONE = "def one():\n    return 1"
ON_3_11 = pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python has what 3.11 lacks")


def graded(work, engine, files=None, name=FILE):
    encoded = {path: text.encode() for path, text in (files or {}).items()}
    return grade_files(work.course, engine, Submission({name: bytes(work), **encoded}))


def scale_that(*lines):
    return "\n    ".join(["def scale(x, factor):", *lines])


@pytest.mark.parametrize(
    ("added", "files"),
    [
        ("%run helpers.py", {"helpers.py": ONE}),
        ("%run my-helpers.py", {"my-helpers.py": ONE}),
        ("from lib.helpers import one", {"lib/helpers.py": ONE}),
        ("%pylab inline\none = lambda: cos(0)", {}),
        ("from bvhelper import one", {"bvhelper.py": f"{ONE}\ncheck = figure = print"}),
        ("import absent, math\none = lambda: math.cos(0)", {}),
        ("from multiprocessing.pool import ThreadPool\none = lambda: ThreadPool(2).map(abs, [1])[0]", {}),
        ("one = lambda k=np.loadtxt('data/k.csv'): k", {"data/k.csv": "1"}),
    ],
)
def test_what_is_added_to_the_set_up_cell_counts(added, files, released_course, engine):
    work = Work(released_course, scale=USES_ONE)
    work["setup"]["source"] = [*work["setup"]["source"], f"\n{added}"]
    assert scores(graded(work, engine, files)) == FULL


@pytest.mark.parametrize("later", ["from numpy import *", "def max(*_): return 9", "K.clear()", "K[0] += 1"])
@pytest.mark.parametrize("has_self_checks", [True, False])
def test_a_later_cell_does_not_touch_an_earlier_answer(later, has_self_checks, released_course, engine):
    work = Work(released_course, scale="K = [1]\n" + scale_that("return x * factor * max(K[0], 0.5)")).add(
        later
    )
    if not has_self_checks:
        work.cells[:] = [cell for cell in work.cells if cell.get("id", "scale") in RIGHT]
    result = graded(work, engine)
    assert scores(result) == FULL and not (has_self_checks and result.flags)


def test_timeit_costs_no_time(released_course, engine):
    result = graded(Work(released_course).add("%timeit -r 9 -n 10000000 centre(GRID)"), engine)
    assert (scores(result), result.flags) == (FULL, [])


def test_a_notebook_in_a_folder_reaches_the_files_above_it(released_course, engine):
    work = Work(released_course, scale=USES_ONE).add("%run ../helpers.py", "setup")
    assert scores(graded(work, engine, {"helpers.py": ONE}, f"work/{FILE}")) == FULL


def test_an_unused_missing_import_under_a_magic_costs_nothing(released_course, engine):
    assert (
        scores(graded(Work(released_course, scale=f"%%time\nimport absent\n{RIGHT['scale']}"), engine))
        == FULL
    )


def test_one_bug_costs_points_once_in_a_run_from_the_top(released_course, engine):
    spread = "def spread(x):\n    return max(np.mean((x - centre(x)) ** 2), 0.5)"
    work = Work(released_course, centre="def centre(x):\n    while True: pass", spread=spread)
    result = graded(work.add("from numpy import *"), engine)
    assert scores(result) == [0, 3, 4] and result.exercises["spread"].stood_in == ["centre"]


def test_results_kept_from_a_stand_in_earn_nothing(released_course, engine):
    keep = "kept = {}\nseen = []\ndef centre(x):\n    seen.append(x)\n    return kept.get(len(x), 0)"
    spread = "def spread(x):\n    kept.update({len(each): centre(each) for each in list(seen)})\n    return 0"
    work = Work(released_course, centre=keep, spread=spread)
    work.cells.append(dict(work["check_centre"]))
    assert scores(graded(work, engine)) == [0, 0, 4]


def test_a_deleted_self_check_gives_no_try_to_each_version(released_course, engine):
    work = Work(released_course, scale=WRONG_SCALE).add(RIGHT["scale"])
    work.remove("check_scale")
    assert "several versions" in graded(work, engine).reason


RESCUED = "except Exception:\n        return x"


@pytest.mark.parametrize(
    ("above", "answer", "cause"),
    [
        ("from absent import bar", scale_that("return [v * factor for v in bar(x)]"), "`absent`"),
        ("from absent import *", scale_that("return times(x, factor)"), "`absent`"),
        ("import uses_absent", scale_that("return uses_absent.times(x, factor)"), "`absent`"),
        ("%run uses_absent.py", scale_that("return times(x, factor)"), "`absent`"),
        ("K = [2]\nimport absent\nabsent.fill(K)", scale_that("return x * factor * K[0]"), "`absent`"),
        ("", scale_that("try:\n        import absent", RESCUED), "`absent`"),
        (
            "",
            scale_that("import subprocess", "try:\n        subprocess.run('true')", RESCUED),
            "another process",
        ),
        ("", scale_that("import socket", "try:\n        socket.socket()", RESCUED), "the network"),
        ("!unzip data.zip\nK = np.loadtxt('k.txt')", scale_that("return x * factor * K"), "unzip data.zip"),
        ("K = np.loadtxt('/home/me/k.txt')", scale_that("return x * factor * K"), "/home/me/k.txt"),
        ("%run ../../mine.py", scale_that("return times(x, factor)"), "outside its folder"),
        (
            "import os\nK = open(os.path.expanduser('~/Downloads/k.txt'))",
            scale_that("return x * factor * int(K.read())"),
            "file ~/Downloads/k.txt, which is outside",
        ),
        ("", scale_that("open('Newer.PY')", "return x * factor"), "only Windows or macOS"),
        ("", scale_that(r"open('.\\newer.py')", "return x * factor"), "only Windows or macOS"),
        ("", scale_that("return np.minimum(x * factor, np.Inf)"), "`np.Inf`"),
        ("!cp a.txt got.py\n%run got.py", scale_that("return times(x, factor)"), "cp a.txt"),
        (
            "from importlib.util import find_spec\nK = bool(find_spec('absent'))",
            scale_that("return x * factor * K"),
            "`absent`",
        ),
        (
            "import threading\nK = [0]\ndef fill():\n    import absent\n    K[0] = 1\n"
            "if True:\n    (t := threading.Thread(target=fill)).start()\n    t.join()",
            scale_that("return x * factor * K[0]"),
            "`absent`",
        ),
        ("%load_ext absent", f"%%absent\n{RIGHT['scale']}", "`absent`"),
        ("%%bash\necho 1 > k.txt", scale_that("return x * factor * np.loadtxt('k.txt')"), "another process"),
        ("K = np.ones(1 << 30)[0]", scale_that("return x * factor * K"), "limits.memory_mb"),
        ("K = sum(1 for _ in iter(int, 1))", scale_that("return x * factor * K"), "limits.seconds"),
        pytest.param(
            "", scale_that('print(f"{dict(v=1)["v"]}")', "return x * factor"), "3.12", marks=ON_3_11
        ),
        pytest.param("from newer import times", scale_that("return times(x, factor)"), "3.12", marks=ON_3_11),
        pytest.param(
            "import math", scale_that("return x * math.sumprod([factor], [1])"), "sumprod", marks=ON_3_11
        ),
    ],
)
def test_a_limit_of_ours_holds_the_work_with_its_cause_and_verdicts(
    above, answer, cause, released_course, engine
):
    times = "def times{}(a, b):\n    return a * b"
    files = {"uses_absent.py": f"import absent\n{times.format('')}", "newer.py": times.format("[T]")}
    result = graded(Work(released_course, scale=answer, why="Because.").add(above, "setup"), engine, files)
    assert result.status == "held" and "scale" in result.reason and cause in result.reason
    assert [verdict.score for verdict in result.exercises.values()] == [3, 3, 0]
    assert (result.answers["scale"], result.answers["why"]) == (answer, "Because.")


@pytest.mark.parametrize(
    ("above", "answer"),
    [
        ("import absent as ab\nab.set_theme()", WRONG_SCALE),
        ("!pip install absent\n%pip install absent", scale_that("return x * facter")),
        ("from google.colab import drive\ndrive.mount('/content')", WRONG_SCALE),
        ("try:\n    import absent\nexcept ImportError:\n    pass", WRONG_SCALE),
        ("", f"%%time\nimport absent\n{WRONG_SCALE}"),
        ('print(f"{dict(v=1)["v"]}")', WRONG_SCALE),
        ("while True: pass", WRONG_SCALE),
        ("", scale_that("while GRID.any(): pass") + "\nscale(GRID, 2)"),
        ("import nunpy as n", scale_that("return n.multiply(x, factor)")),
        ("from scipy.linalgg import norm", scale_that("return norm(x)")),
        ("from numpy import multipy", scale_that("return multipy(x, factor)")),
        ("", scale_that('print(f"{x")', "return x * factor")),
        ("", scale_that("return x * factor * np.loadtxt('not handed in.txt')")),
    ],
)
def test_a_plain_mistake_stays_a_wrong_answer(above, answer, released_course, engine):
    assert scores(graded(Work(released_course, scale=answer).add(above, "setup"), engine)) == [3, 3, 0]


@pytest.mark.parametrize("kills", [1, 2])
def test_a_fork_that_is_killed_from_outside_is_tried_again(kills, released_course, engine):
    # It leaves its process id in its folder and waits.
    waits = "import os, time\nopen(f'{os.getpid()}.waiting', 'w').close()\ntime.sleep(0.4)"
    submission = Submission({FILE: bytes(Work(released_course).add(waits, "setup"))})
    with ThreadPoolExecutor(1) as threads:
        grading, killed = threads.submit(engine.jobs.grade, released_course.assignment(ID), submission), set()
        while len(killed) < kills and not grading.done():
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error, OSError):
                    if (
                        child.pid not in killed
                        and Path(f"/proc/{child.pid}/cwd/{child.pid}.waiting").exists()
                    ):
                        child.kill()
                        killed.add(child.pid)
    assert len(killed) == kills
    if kills == 1:
        assert (scores(grading.result()), grading.result().flags) == (FULL, [])
    else:
        with pytest.raises(Held, match="killed from outside"):
            grading.result()


@pytest.mark.parametrize(
    ("line", "said", "not_said"),
    [
        ("return x[np.argpartition(x, len(x))]", "past the end", "shapes"),
        ("return np.ones((3000, 3000))", "far larger", "do not fit"),
        ("return x * np.ones(2)", "shapes", "past the end"),
    ],
)
def test_an_error_points_the_right_way(line, said, not_said, released_course, engine):
    message = graded(Work(released_course, scale=scale_that(line)), engine).exercises["scale"].message
    assert said in message and not_said not in message


def with_experiments(course, **sources):
    assignment = course.assignment(ID)
    cells = [
        *assignment.notebooks[ID]["cells"],
        *(v4.new_code_cell(text, id=key) for key, text in sources.items()),
    ]
    limits = assignment.limits.model_copy(update={"seconds": 1})
    return replace(assignment, notebooks={ID: {**assignment.notebooks[ID], "cells": cells}}, limits=limits)


def drawn(assignment, work, engine):
    submission = Submission({FILE: bytes(work)})
    return engine.jobs.draw(assignment, submission, engine.jobs.grade(assignment, submission).exercises)


def test_an_experiment_after_one_that_was_stopped_has_the_earlier_values(released_course, engine):
    experiments = {"data": "m = 35", "loops": "while spread(GRID) == 7: pass", "later": "m + spread(GRID)"}
    assignment = with_experiments(released_course, **experiments)
    outputs = drawn(assignment, Work(released_course, spread="def spread(x):\n    return 7"), engine)
    assert "takes over" in outputs["loops"][0].text and outputs["later"][0].text == "42"


def test_only_experiments_that_use_a_faulty_answer_are_drawn(released_course, engine):
    experiments = {
        "data": "m = centre(GRID)",
        "uses": "s = spread(GRID) + m",
        "later": "s",
        "apart": "centre([1])",
    }
    assignment = with_experiments(released_course, **experiments)
    assert drawn(assignment, Work(released_course), engine) == {}
    outputs = drawn(assignment, Work(released_course, spread="def spread(x):\n    return 7"), engine)
    assert list(outputs) == ["uses", "later"] and "8.0" in outputs["later"][0].text


def test_an_answer_that_needs_its_notebook_as_written_is_drawn_from_that(released_course, engine):
    work = Work(released_course, centre="def centre(x):\n    return np.mean(x) * one()", scale=WRONG_SCALE)
    work["setup"]["source"] = [
        *work["setup"]["source"],
        "\none = np.vectorize(lambda: 1)\n%time one = lambda: 1",
    ]
    output = drawn(released_course.assignment(ID), work, engine)["plot"]
    assert [list(shown.images) for shown in output] == [["image/png"]]


def test_a_slow_experiment_is_not_called_an_endless_loop(released_course, engine):
    assignment = with_experiments(released_course, slow="import time\nscale(GRID, 1), time.sleep(9)")
    error = drawn(assignment, Work(released_course, scale=WRONG_SCALE), engine)["slow"][-1].text
    assert "costs no marks" in error and "never ends" not in error


def test_a_figure_has_its_description_and_one_too_large_has_a_notice(released_course, engine):
    figure = "import matplotlib.pyplot as plt\nplt.figure(figsize=({}, 0.1), dpi=100).set_label('A line.')"
    outputs = engine.jobs.draw_solution(
        released_course.assignment(ID), {"a": figure.format(1), "b": figure.format(51)}
    )
    assert (outputs["a"][0].alt, outputs["b"]) == ("A line.", failure(LEFT_OUT))


def test_an_assignment_may_have_several_notebooks(released_course, engine):
    assignment, work = (
        released_course.assignment(ID),
        Work(released_course, spread="def spread(x):\n    return 0"),
    )

    def halves(notebook):
        cells = notebook["cells"]
        cut = next(index for index, cell in enumerate(cells) if cell["id"] == "scale")
        setup = [cell for cell in cells if cell["id"] == "setup"]
        second = [cell for cell in cells[cut:] if cell["id"] != "plot"]
        return {"first": {**notebook, "cells": cells[:cut]}, "second": {**notebook, "cells": setup + second}}

    assignment = replace(assignment, notebooks=halves(assignment.notebooks[ID]))
    files = {f"{name}.ipynb": json.dumps(half).encode() for name, half in halves(work.notebook).items()}
    assert scores(engine.jobs.grade(assignment, Submission(files))) == [3, 0, 4]
    assert "4 of 4" in engine.jobs.replay(assignment, Submission(files), "scale")
    del files["second.ipynb"]
    result = engine.jobs.grade(assignment, Submission(files))
    assert scores(result) == [3, 0, 0] and "notebook not submitted: second" in result.flags
