"""A real scheduler and workers on loopback."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client
from tiny import ID, Work, run, start

import autograder
import bvcore
from autograder.engine.cluster import Cluster
from autograder.errors import CourseError
from autograder.files import write_files
from autograder.store.course import Course

WORKER = ("--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1")


@contextlib.contextmanager
def dask(folder, *arguments, **environment):
    command = [sys.executable, "-P", "-m", "dask", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def scheduler(folder, *options, **environment):
    file = folder / "scheduler.json"
    options = ("--host=127.0.0.1", "--port=0", "--dashboard-address=127.0.0.1:0", "--no-dashboard", *options)
    with dask(folder, "scheduler", f"--scheduler-file={file}", *options, **environment) as process:
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"]


@pytest.mark.slow
def test_scores_equal_a_local_runs_though_a_worker_is_killed(course, tmp_path):
    spy = f"def scale(x, factor):\n    open({str(course.master(ID))!r})\n    return x * factor"
    Work(course, scale=spy).submit("a-spy")
    Work(course).submit("b-cut").write_text("{")
    for number in range(70):
        work = Work(course, **({"centre": "centre = np.median"} if number % 3 else {}))
        work.add("import time; time.sleep(0.15)" if number > 25 else "").submit(f"s{number:02}")
    local = Course(shutil.copytree(course.root, tmp_path / "local"))
    with (
        scheduler(tmp_path) as address,
        dask(tmp_path, "worker", address, *WORKER) as doomed,
        dask(tmp_path, "worker", address, *WORKER),
    ):
        expected = json.loads(run(local.root, "bvkit", "grade", ID, "--json"))
        grader = start(course.root, "bvkit", "grade", ID, "--json", "--scheduler", address)
        while not course.result("a-spy", ID) and grader.poll() is None:
            time.sleep(0.01)
        assert grader.poll() is None
        doomed.kill()
        output, errors = grader.communicate(timeout=300)
    assert json.loads(output) == expected, errors
    assert expected[0]["status"] == "held" and "tiny.ipynb" in expected[0]["flags"][0], expected[0]


def test_a_worker_of_another_version_is_refused(course, tmp_path):
    Work(course).submit()
    for package in (autograder, bvcore):
        shutil.copytree(Path(package.__file__).parent, tmp_path / "other" / package.__name__)
    with (tmp_path / "other/autograder/judge/compare.py").open("a") as file:
        file.write("# Another version.\n")
    with (
        scheduler(tmp_path) as address,
        dask(tmp_path, "worker", address, *WORKER, PYTHONPATH=str(tmp_path / "other")),
    ):
        assert "was refused: it has bvkit" in run(
            course.root, "bvkit", "grade", "--scheduler", address, succeeds=False
        )
    assert course.result("s1", ID) is None


def test_workers_with_different_libraries_are_refused(tmp_path):
    write_files(tmp_path, {"more/fancy_plots-1.0.dist-info/METADATA": b"Name: Fancy_Plots\nVersion: 1.0\n"})
    with (
        scheduler(tmp_path) as address,
        dask(tmp_path, "worker", address, *WORKER),
        dask(tmp_path, "worker", address, *WORKER, PYTHONPATH=str(tmp_path / "more")),
    ):
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        with pytest.raises(CourseError, match="was refused: it has fancy-plots"):
            Cluster(address)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.slow
def test_tls_as_the_docs_set_it_up(course, tmp_path, monkeypatch):
    Work(course).submit()
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=bvkit -keyout key.pem -out cert.pem"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    files = {"cert": str(tmp_path / "cert.pem"), "key": str(tmp_path / "key.pem")}
    tls = {"ca-file": files["cert"], "scheduler": files, "worker": files, "client": files}
    (tmp_path / "tls.yaml").write_text(
        json.dumps({"distributed": {"comm": {"require-encryption": True, "tls": tls}}})
    )
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "tls.yaml"))
    with scheduler(tmp_path, "--protocol=tls") as address, dask(tmp_path, "worker", address, *WORKER):
        assert address.startswith("tls://")
        assert "1 graded" in run(course.root, "bvkit", "grade", "--scheduler", address)
        monkeypatch.delenv("DASK_CONFIG")
        assert "TLS" in run(course.root, "bvkit", "grade", "--scheduler", address, succeeds=False)
