"""The limit on a student's files, with a few megabytes and processes of this test's own."""

import os
import pwd
import subprocess
import sys

import psutil
import pytest

from autograder.hub import disk

ACCOUNT, MB = pwd.getpwuid(os.getuid()).pw_name, 2**20
OBEYS = """
import sys
for line in sys.stdin:
    try: exec(line); print("done", flush=True)
    except OSError as error: print(error.strerror, flush=True)
"""


class Student:
    """A server and a kernel, which are all that the limit sees."""

    def __init__(self, hub, shared):
        self.home, self.shared, self.said = hub.homes / ACCOUNT, shared, []
        for folder in (self.home, shared):
            folder.mkdir(parents=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": self.home}
        self.server, self.kernel = (psutil.Popen([sys.executable, "-Sc", OBEYS], **pipes) for _ in range(2))
        self.limit, self.notice = (
            disk.DiskLimit(hub, 4, self.said.append),
            disk.notice_file(hub.root, ACCOUNT),
        )

    def pids(self):
        return [process.pid for process in (self.server, self.kernel) if process.poll() is None]

    def look(self):
        self.limit.enforce({ACCOUNT: "s1"})
        return self.notice.read_text() if self.notice.exists() else ""


def run(process, code):
    print(code, file=process.stdin, flush=True)
    return process.stdout.readline().strip()


def write(process, name, size):
    return run(process, f"import pathlib; pathlib.Path({str(name)!r}).write_bytes(b'x' * {size})")


@pytest.fixture
def student(hub_folder, tmp_path, monkeypatch):
    student = Student(hub_folder, tmp_path / "shared")
    monkeypatch.setattr(psutil, "pids", student.pids)
    monkeypatch.setattr(disk, "run_as", lambda _, *command: subprocess.run(list(map(str, command))))
    for name, value in {"SHARED": [student.shared], "SLACK": MB, "_RECOUNT_SECONDS": 0}.items():
        monkeypatch.setattr(disk, name, value)
    monkeypatch.setattr(disk, "_FOR_PROGRAMS", 4096)
    yield student
    for process in (student.server, student.kernel):
        process.communicate()


def test_over_the_limit_programs_cannot_write_until_files_are_deleted(student):
    write(student.kernel, "data.csv", 3 * MB)
    (student.home / "link").symlink_to(sys.prefix)
    os.link(student.home / "data.csv", student.shared / "the same file")
    assert student.look() == ""
    write(student.kernel, student.shared / "more", 2 * MB)
    assert (
        "the limit is 4 MB" in student.look() and f"data.csv (3 MB), {student.shared}/more" in student.look()
    )
    assert len(student.said) == 1 and "s1 went over disk_mb" in student.said[0]
    assert write(student.kernel, "again", MB) == "File too large"
    assert write(student.server, "work.ipynb", MB // 2) == "done"

    # This is how JupyterLab deletes.
    (trash := student.home / disk.TRASH / "files").mkdir(parents=True)
    (student.shared / "more").rename(trash / "more")
    assert student.look() == ""
    assert write(student.kernel, "again", MB) == "done"
    assert (student.home / "work.ipynb").exists() and student.kernel.poll() is None


def test_going_over_the_limit_deletes_nothing_that_was_in_the_trash_and_no_notebook(student):
    (trash := student.home / disk.TRASH / "files").mkdir(parents=True)
    write(student.kernel, trash / "by mistake.csv", 2 * MB)
    (student.home / "rough").mkdir()
    for name, size in {"rough/big.csv": 3 * MB, "rough/work.ipynb": 10}.items():
        write(student.kernel, name, size)
    assert "in a terminal empties (2 MB)" in student.look()
    (student.home / "rough").rename(trash / "rough")
    assert student.look() == ""
    assert {path.name for path in trash.rglob("*.*")} == {"by mistake.csv", "work.ipynb"}


def test_a_program_that_goes_on_with_small_files_is_ended_and_the_server_is_not(student):
    run(
        student.kernel,
        "import tempfile; held = tempfile.TemporaryFile(dir='.'); held.write(b'x' * 5 * 2**20)",
    )
    assert "a running kernel holds open (5 MB)" in student.look()
    assert run(student.kernel, "for n in range(300): open(str(n), 'w').close()") == "done"
    student.look()
    assert student.kernel.wait() == -9 and student.server.poll() is None
    assert student.look() == ""
