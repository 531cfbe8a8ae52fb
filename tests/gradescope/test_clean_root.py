"""The real setup.sh and run_autograder, in a new Debian that is laid out as Gradescope's container is.

Needs root, debootstrap, and a way to Debian's and Python's packages. BVKIT_TEST_DEBIAN may name a folder that
debootstrap has filled, to copy instead.
"""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from machines import MACHINES
from nbformat import v4

from autograder.course.releasing.release import release
from autograder.course.simulate import simulate_class
from autograder.course.starting.create import create_course
from autograder.files import read_folder, replace_folder, write_whole
from autograder.gradescope.bundle import bundle
from autograder.submission.files import Submission

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() or not shutil.which("debootstrap"), reason="needs root and debootstrap"),
]
ID = "02-knn"
MEMORY_MB = 768
# How this machine reaches its packages.
NETWORK = [
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/pip.conf",
    *map(str, Path("/etc/apt/apt.conf.d").glob("9*")),
]
DOCKERS_CAPABILITIES = (
    "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+sys_chroot,+mknod,+setfcap"
)


def inside(root, *command, machine="landlock"):
    """Run as root in its own /proc, with a container's capabilities. Returns the most memory used, in MB."""
    denying = [
        sys.executable,
        "-c",
        f"import os, sys\n{MACHINES[machine]}os.execvp(sys.argv[1], sys.argv[1:])",
    ]
    start = ["unshare", "--pid", "--fork", "--kill-child", f"--mount-proc={root}/proc", *denying]
    start += ["setpriv", f"--bounding-set={DOCKERS_CAPABILITIES}", "chroot", root, "env", "-C", "/autograder"]
    names = {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "SSL_CERT_FILE": "/trusted.pem",
        "PIP_CERT": "/trusted.pem",
    }
    names |= {name: value for name, value in os.environ.items() if "INDEX" in name or "proxy" in name.lower()}
    process, most = psutil.Popen([*start, *command], env=names), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            most = max(most, sum(each.memory_full_info().pss for each in process.children(recursive=True)))
        time.sleep(0.25)
    assert process.returncode == 0
    return most >> 20


def unpack(root, content):
    zipfile.ZipFile(io.BytesIO(content)).extractall(root / "autograder/source")
    shutil.copy(root / "autograder/source/run_autograder", root / "autograder")
    (root / "autograder/run_autograder").chmod(0o755)


def submit(root, files, machine):
    replace_folder(root / "autograder/submission", files)
    replace_folder(root / "autograder/results", {})
    write_whole(root / "autograder/submission_metadata.json", '{"id": 1, "previous_submissions": []}')
    assert inside(root, "./run_autograder", machine=machine) < MEMORY_MB
    return json.loads((root / "autograder/results/results.json").read_text())


@pytest.fixture(scope="module")
def real_course(tmp_path_factory, engine):
    course = create_course(tmp_path_factory.mktemp("real") / "course", assignments=[ID])
    release(course, ID, engine)
    return course


@pytest.fixture(scope="module")
def root(tmp_path_factory, real_course, engine):
    root = tmp_path_factory.mktemp("image") / "root"
    if ready := os.environ.get("BVKIT_TEST_DEBIAN"):
        subprocess.run(["cp", "-a", ready, root], check=True)
    else:
        release_name = {11: "bookworm"}.get(sys.version_info.minor, "trixie")
        subprocess.run(["debootstrap", "--variant=minbase", release_name, root], check=True)
    for path in filter(os.path.isfile, NETWORK):
        shutil.copyfile(path, root / path[1:])
    shutil.copyfile(
        os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"), root / "trusted.pem"
    )
    unpack(root, bundle(real_course, ID, engine, 3)[0])
    inside(root, "bash", "source/setup.sh")
    yield root
    shutil.rmtree(root)


@pytest.mark.parametrize("machine", ["landlock", "chroot"])
def test_a_wrong_answer_scores_as_in_the_course(root, real_course, engine, machine):
    student = next(student for student, wrong in simulate_class(real_course, ID, 6).items() if wrong)
    files = read_folder(real_course.submitted(student, ID))
    here, found = (
        engine.jobs.grade(real_course.assignment(ID), Submission(files)),
        submit(root, files, machine),
    )
    assert [test["score"] for test in found["tests"] if "score" in test] == [
        verdict.score for verdict in here.exercises.values()
    ]
    assert 0 < found["score"] < sum(here.points.values()) and found["extra_data"]["confinement"] == machine
    assert any("data:image/png" in test["output"] for test in found["tests"])


def test_an_ordinary_assignment_runs_in_a_kernel_that_cannot_read_its_tests(root, real_course, engine):
    def cell(name, source, **marks):
        marks = {"grade": False, "solution": False, "locked": False, "task": False} | marks
        return v4.new_code_cell(
            source, metadata={"nbgrader": marks | {"grade_id": name, "schema_version": 3}}
        )

    answer = (
        "import os, subprocess, matplotlib.pyplot as plt\n### BEGIN SOLUTION\n"
        "said = subprocess.getoutput('echo 42')\nplt.plot([1, 2]);\n### END SOLUTION"
    )
    cells = [
        cell("answer", answer, solution=True),
        cell("runs", "assert said == '42'", grade=True, locked=True, points=2),
        cell("reads", "open('/autograder/source/assignment.pickle');", grade=True, locked=True, points=1),
    ]
    cells[2].source = f"import pytest\nwith pytest.raises(OSError):\n    {cells[2].source}"
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    master = json.dumps(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})).encode()
    write_whole(real_course.master("ps1"), master)
    release(real_course, "ps1", engine)
    unpack(root, bundle(real_course, "ps1", engine, 3)[0])
    found = submit(root, {"ps1.ipynb": master}, "chroot")
    assert found["score"] == 3 and "data:image/png" in found["tests"][-1]["output"], found
