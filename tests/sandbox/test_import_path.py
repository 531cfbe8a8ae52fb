"""Libraries that Python reaches by a .pth file, PYTHONPATH or an editable install."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import matplotlib
import pytest

from autograder.files import write_files
from autograder.sandbox.confining.import_path import importable

HOOK = """
import importlib.util, sys, types
where = {!r}
find = lambda name, *_: importlib.util.spec_from_file_location(name, where) if name == "hooked" else None
sys.meta_path.append(types.SimpleNamespace(find_spec=find))
"""
GRADE = """
import sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from machines import engine_on
from plain import answer, assignment, copy_of, graded, handed_in

top = Path(sys.argv[3])
hidden = ["project/.env", "project/notes/key.txt", "home/diary.py", "course/lib/model.py", "hook/key.txt"]
test = f'''
import by_pth, by_variable, hooked, pytest
for path in {[str(top / path) for path in hidden] + [sys.argv[1] + "/plain.py"]}:
    with pytest.raises(OSError):
        open(path)
for name in ("bvcore.rules", "autograder.errors"):
    with pytest.raises((ImportError, OSError)):
        __import__(name)
'''
with engine_on(sys.argv[2], private=top / "course") as engine:
    for code in ("y = 1", "import subprocess; subprocess.run(['true'])"):
        master = assignment(answer("a", code), graded("t", test))
        result = engine.jobs.grade(master, handed_in(copy_of(master)))
        assert (result.status, result.score) == ("graded", 1), result
"""


def test_such_an_environment_grades_and_shows_only_its_libraries(machine, confined, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = tmp_path.glob("env/lib/python*/site-packages")
    empty = "project/by_pth/__init__.py project/.env project/notes/key.txt loose/by_variable.py home/diary.py"
    empty += " course/lib/model.py hook/hooked/__init__.py hook/key.txt"
    write_files(tmp_path, dict.fromkeys(empty.split(), b""))
    checkout = Path(__file__).parents[2]
    entries = [sysconfig.get_path("purelib"), checkout, checkout / "autograder/student", tmp_path / "project"]
    files = {
        "others.pth": "\n".join([*map(str, entries), "import hook"]),
        "hook.py": HOOK.format(str(tmp_path / "hook/hooked/__init__.py")),
        "hooked-1.dist-info/METADATA": "Name: hooked\nVersion: 1",
        "hooked-1.dist-info/direct_url.json": '{"dir_info": {"editable": true}}',
    }
    write_files(packages, {name: text.encode() for name, text in files.items()})
    env = {"HOME": str(tmp_path / "home"), "PYTHONPATH": "loose:home:course/lib"}
    env["MPLCONFIGDIR"] = matplotlib.get_cachedir()
    command = [tmp_path / "env/bin/python", "-c", GRADE, checkout / "tests", machine, tmp_path]
    run = subprocess.run(command, env=os.environ | env, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("entry", [".", "course", "course/lib", "old", "old/lib", "home", "/"])
def test_no_course_or_home_is_taken_for_a_library(entry, tmp_path, monkeypatch):
    names = ["a.py", "course/a.py", "course/lib/a.py", "old/nbgrader_config.py", "old/lib/a.py", "home/a.py"]
    write_files(tmp_path, dict.fromkeys(names, b""))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert importable([tmp_path / entry], [tmp_path / "course"]) == ([], [])


def test_a_link_among_libraries_does_not_open_the_course(tmp_path):
    write_files(tmp_path, {"course/lib/__init__.py": b"", "libs/fine.py": b""})
    (tmp_path / "libs/sly").symlink_to(tmp_path / "course/lib")
    assert importable([tmp_path / "libs"], [tmp_path / "course"])[0] == [tmp_path / "libs/fine.py"]
