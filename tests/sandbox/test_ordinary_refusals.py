"""An ordinary assignment ends alike, whichever way its code is confined."""

import pytest
from plain import THREE, answer, assignment, copy_of, graded, handed_in

MASTER = assignment(*THREE)


@pytest.mark.parametrize("line", ["np.loadtxt('/Users/me/k.txt')", "open(OUTSIDE, 'w')"])
def test_a_file_outside_the_folder_holds_the_work(line, confined, tmp_path):
    line = line.replace("OUTSIDE", repr(str(tmp_path / "notes.txt")))
    work = copy_of(MASTER, squares=f"{line}\ndef squares(n):\n    return [i * i for i in range(1, n + 1)]")
    result = confined.jobs.grade(MASTER, handed_in(work))
    assert result.status == "held" and "folder" in result.reason


PROGRAMS = "import subprocess; subprocess.run(['true'])\n"
MOVE = "import os; os.mkdir('done'); open('f', 'w').close(); os.rename('f', 'done/f')"
TYPES = "import mimetypes; mimetypes.init(); assert mimetypes.guess_type('a.csv')[0]"
POOLS = """import concurrent.futures, multiprocessing
with multiprocessing.Pool() as pool, concurrent.futures.ProcessPoolExecutor(2) as other:
    assert pool.map(abs, [-1]) == list(other.map(abs, [-1]))
with multiprocessing.get_context("spawn").Pool(1) as pool:
    assert pool.map(abs, [-1]) == [1]"""


@pytest.mark.parametrize("code", [f"{MOVE}\n{TYPES}", f"{PROGRAMS}{MOVE}\n{TYPES}", POOLS], ids=range(3))
def test_what_works_in_jupyter_earns_its_marks(code, confined):
    master = assignment(answer("a", "y = 1"), graded("t", "assert y == 1"))
    result = confined.jobs.grade(master, handed_in(copy_of(master, a=f"{code}\ny = 1")))
    assert (result.status, result.score, result.flags) == ("graded", 1, [])


def test_permissions_are_set_in_the_folder_alone_or_the_work_is_held(confined, tmp_path):
    (outside := tmp_path / "outside").touch(0o600)
    source = f"""import contextlib, os
with contextlib.suppress(OSError):
    os.chmod({str(outside)!r}, 0o777), os.utime({str(outside)!r}, (1, 1))
open('own', 'w').close(), os.chmod('own', 0o4751), os.utime('own', (1, 2));"""
    test = graded("t", "assert (os.stat('own').st_mode & 0o7777, os.stat('own').st_mtime) == (0o751, 2)")
    master = assignment(answer("a", source), test)
    result = confined.jobs.grade(master, handed_in(copy_of(master)))
    assert (result.status, result.score) == (
        ("graded", 1) if result.confinement == "landlock" else ("held", 0)
    )
    assert outside.stat().st_mode & 0o777 == 0o600 and outside.stat().st_mtime > 1
