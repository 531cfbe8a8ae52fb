"""The engine's processes: how many, in what order, and on machines that lack something."""

import os
import shutil
from types import SimpleNamespace

import pytest
from machines import engine_on
from tiny import FILE, ID, Work, scores

from autograder.engine import Engine, Need
from autograder.engine.cores import usable_cores
from autograder.errors import CannotConfine, CourseError
from autograder.files import write_files
from autograder.sandbox.host import launch, requests
from autograder.submission.files import Submission


@pytest.mark.parametrize(
    ("listing", "files", "cores"),
    [
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/one", {"pod/one/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"}, 3),
        ("4:cpu,cpuacct:/docker/1", {"cpu,cpuacct/cpu.cfs_quota_us": "400000\n"}, 4),
        ("4:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
    ],
)
def test_a_containers_quota_limits_the_workers(tmp_path, monkeypatch, listing, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    files = files | {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}
    write_files(tmp_path / "sys/fs/cgroup", {name: text.encode() for name, text in files.items()})
    write_files(tmp_path, {"proc/self/cgroup": listing.encode()})
    assert usable_cores(tmp_path) == cores


def test_endless_loops_are_graded_after_everyone_else(course, engine):
    loop = Work(course, scale="def scale(x, factor):\n    while True: pass")
    works = [loop, loop, *[Work(course)] * 8]
    graded = [scores(result) for _, result in engine.map(lambda work: work.grade(engine), works)]
    assert graded == [[3, 3, 4]] * 8 + [[3, 3, 0]] * 2


@pytest.mark.parametrize(
    ("code", "is_light"),
    [
        ("import numpy as np, math\nfrom matplotlib import pyplot  # to import a plot", True),
        ("import os, seaborn as sns", False),
        ("def f():\n    from helpers.fit import g", False),
        ("__import__('sklearn')", False),
    ],
)
def test_heavy_libraries_are_loaded_only_for_code_that_may_use_them(code, is_light):
    assert (requests.Request.SCIENCE not in requests.fork_for([code])) == is_light


@pytest.mark.parametrize(
    ("mention", "loaded"),
    [
        ("", 0),
        ("ONE", 0),
        ("figure(", 1),
        ("import pandas", 0),
        ("import sklearn", 2),
        ("import sklearn; figure(", 3),
    ],
)
def test_a_fork_has_only_the_libraries_that_the_answers_mention(course, engine, mention, loaded):
    # Spelt in halves, which would otherwise count as mentions.
    count = "('matpl' 'otlib.pypl' 'ot' in sys.modules) + 2 * ('skl' 'earn' in sys.modules)"
    probe = (
        f"def scale(x, factor):\n    import sys  # {mention}\n    return x * factor * ({count} == {loaded})"
    )
    assert scores(Work(course, scale=probe).grade(engine)) == [3, 3, 4]


def test_a_supplied_name_is_there_however_an_answer_reaches_it(course, engine):
    hidden = "def scale(x, factor):\n    return x * factor * globals()['O' + 'NE']"
    assert scores(Work(course, scale=hidden).grade(engine)) == [3, 3, 4]


def test_only_a_batch_that_has_every_worker_keeps_each_to_one_core(course, monkeypatch):
    def work(cores):
        is_so = f"len(os.sched_getaffinity(0)) == {cores}"
        probe = f"import os\ndef scale(x, factor):\n    return x * factor * ({is_so})"
        return Submission({FILE: bytes(Work(course, scale=probe))})

    everywhere = os.sched_getaffinity(0)
    monkeypatch.setattr("autograder.engine.pool.core_for_each", lambda _: [min(everywhere)])
    with Engine(None, workers=1) as engine:
        for is_batch, cores in [(True, 1), (False, len(everywhere))]:
            jobs = engine.jobs_for(Need(is_batch))
            assert scores(jobs.grade(course.assignment(ID), work(cores))) == [3, 3, 4]


def test_unconfined_code_still_has_its_limits(course):
    hungry = "def scale(x, factor):\n    try:\n        bytes(4 << 30)\n"
    hungry += "    except MemoryError:\n        return x * factor"
    with Engine(None, confined=False, workers=1) as engine:
        result = Work(course, scale=hungry).grade(engine)
    assert (scores(result), result.confinement) == ([3, 3, 4], "none")


def test_where_nothing_confines_and_forking_is_unsafe_only_trusted_code_runs(course, monkeypatch):
    monkeypatch.setattr(launch, "FORK_IS_SAFE", False)
    with pytest.raises(CannotConfine, match="--scheduler.*Gradescope.*--unconfined"), engine_on("none"):
        pass
    # A fork would have the warm parent's longer command line.
    fresh = "def scale(x, factor):\n    import sys\n    return x * factor * (len(sys.argv) == 3)"
    with engine_on("none", trusted=True) as engine:
        result = engine.jobs.grade(
            course.assignment(ID), Submission({FILE: bytes(Work(course, scale=fresh))})
        )
    assert (scores(result), result.confinement) == ([3, 3, 4], "none")


def test_a_nearly_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 << 20))
    with Engine(None) as engine, pytest.raises(CourseError, match="3 MB free.*TMPDIR"):
        engine.jobs.ready()
