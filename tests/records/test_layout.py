"""The course's folder is read as its nbgrader_config.py lays it out."""

import json
import os
import shutil
import subprocess
import sys

import plain
import pytest
from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable
from tiny import ID, Work, edit, master

from autograder.course.feedback import write_feedback
from autograder.course.record.assignments import rename_assignment
from autograder.course.scoring.grading import grade
from autograder.errors import CourseError
from autograder.files import read_folder, write_files
from autograder.gradebook import tables
from autograder.gradebook.connection import open_gradebook
from autograder.store.config import DEFAULTS
from autograder.store.course import Course


def configured(course, **options):
    path = course.root / "nbgrader_config.py"
    lines = "".join(f"c.CourseDirectory.{name} = {value!r}\n" for name, value in options.items())
    path.write_text(lines + path.read_text())
    return Course(course.root)


def test_our_tables_and_defaults_are_nbgraders(monkeypatch):
    def definition(table):
        text = str(CreateTable(table).compile(dialect=postgresql.dialect()))
        return [column.name for column in table.c], {line.strip(", \t") for line in text.splitlines()}

    ours = {name: table for name, table in tables.metadata.tables.items() if not name.startswith(tables.OURS)}
    del ours["alembic_version"]
    theirs = api.Base.metadata.tables
    assert {n: definition(t) for n, t in ours.items()} == {n: definition(t) for n, t in theirs.items()}
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0])
    assert api.get_alembic_version() == tables.NBGRADER_REVISION
    assert {name: getattr(CourseDirectory(), name) for name in DEFAULTS} | {"db_url": ""} == DEFAULTS


def test_folder_names_structure_database_and_exclusions_are_honoured(course, engine, monkeypatch):
    root, work = course.root, bytes(Work(course))
    (root / ID).mkdir()
    for old, new in (
        ("source/tiny", "tiny/masters"),
        ("release/tiny", "tiny/out"),
        ("gradebook.db", "marks.db"),
    ):
        shutil.move(root / old, root / new)
    write_files(root, {f"tiny/in/{student}/tiny.ipynb": work for student in ("s1", "test")})
    course = configured(
        course,
        directory_structure="{assignment_id}/{nbgrader_step}/{student_id}",
        source_directory="masters",
        release_directory="out",
        submitted_directory="in",
        db_url="sqlite:///marks.db",
        student_id_exclude="test",
        course_id="theirs",
    )
    monkeypatch.chdir(root / ID)
    assert {student: result.score for student, result in grade(course, ID, engine).items()} == {"s1": 10}
    assert (root / "tiny/autograded/s1/result.json").exists() and not (root / "gradebook.db").exists()
    assert course.id == "theirs"


def test_ignored_files_are_no_part_of_an_assignment_or_a_submission(course):
    files = {"data.csv": b"1", "big.csv": b"1" * 1001, "key.secret": b"", "private/notes.csv": b""}
    for folder in (course.source(ID), course.submitted("s1", ID)):
        write_files(folder, files)
    course = configured(course, ignore=["*.secret", "private"], include=["*.csv"], max_file_size=1)
    assert files.keys() & course.assignment(ID).files == {"data.csv", "big.csv"}
    assert course.submission("s1", ID).files.keys() == {"data.csv", "big.csv"}
    assert [
        n for n, content in files.items() if "/" not in n and course.config.hands_out(n, len(content))
    ] == ["data.csv"]


def test_a_broken_configuration_is_named(course):
    (course.root / "nbgrader_config.py").write_text("import missing_module")
    with pytest.raises(CourseError, match="nbgrader_config.py failed with ModuleNotFoundError"):
        course.assignment_ids()


@pytest.mark.parametrize("name", ["p1-Copy1", "p1 (2)", "solutions", "a", "old/p1"])
@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_copy_of_a_master_is_never_a_second_notebook(name, has_metadata, course):
    first = plain.notebook(*plain.THREE)
    second = plain.notebook(plain.answer("squares", "y = 1"), plain.graded("t1", "assert y"))
    copy = first if has_metadata else plain.notebook(*({**cell, "metadata": {}} for cell in plain.THREE))
    notebooks = {"p1": first, "p10": second, "reading": plain.notebook(plain.text("Read this.")), name: copy}
    write_files(course.source("ps"), {f"{n}.ipynb": json.dumps(nb).encode() for n, nb in notebooks.items()})
    found = set(course.assignment("ps").notebooks)
    # Of two identical notebooks with plain names, either may be the master.
    assert found == {"a" if (name, has_metadata) == ("a", True) else "p1", "p10", "reading"}
    assert len(course.left_out("ps")) == 1


def test_course_toml_can_list_notebooks_that_look_alike(course):
    write_files(
        course.source("ps"),
        dict.fromkeys(["b.ipynb", "a.ipynb"], json.dumps(plain.notebook(*plain.THREE)).encode()),
    )
    with (course.root / "course.toml").open("a") as file:
        file.write('[notebooks]\nps = ["b.ipynb", "a"]\n')
    assert list(course.assignment("ps").notebooks) == ["b", "a"]


@pytest.mark.parametrize("command", ["grade", "export"])
def test_a_run_with_nothing_to_grade_imports_nothing_slow(command, course, engine):
    Work(course).submit()
    grade(course, ID, engine)
    script = f"import sys; from autograder.cli import main; main([{command!r}], standalone_mode=False)"
    said = subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)"], cwd=course.root)
    slow = {"nbgrader", "nbformat", "numpy", "bs4", "jinja2", "IPython", "sqlalchemy.orm"}
    assert "s1" in said.decode() and not slow & set(said.decode().split())


def test_an_assignment_that_has_lost_its_checks_is_not_graded_by_its_self_checks(course):
    shutil.rmtree(course.checks(ID))
    with pytest.raises(CourseError, match="has no checks"):
        course.assignment(ID)


def test_untouched_work_is_not_read_and_an_edit_that_hides_its_time_is_seen(course, engine, monkeypatch):
    monkeypatch.setattr("autograder.store.stamps._TICK", 0)
    path = Work(course).submit()
    grade(course, ID, engine)
    with monkeypatch.context() as patch:
        patch.delattr(Course, "submission")
        assert grade(course, ID, engine)["s1"].score == 10
    before = path.stat()
    edit(path, "x * factor", "x + factor")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert grade(course, ID, engine)["s1"].score == 6


@pytest.mark.parametrize("damaged", ["[]", "null", '{"s1": 3}', '{"s1": ["stamp", []]}', "{"])
def test_a_damaged_cache_is_made_again(course, engine, damaged):
    Work(course).submit()
    write_files(course.root, {f".bvkit-cache/{ID}.json": damaged.encode()})
    assert grade(course, ID, engine)["s1"].score == 10
    assert (course.root / f".bvkit-cache/{ID}.json").read_text() != damaged


@pytest.mark.parametrize("damaged", ["[]", "null", '{"tiny/why": "text"}', '{"tiny/why": [3]}', "{"])
def test_a_damaged_record_of_releases_is_named(course, damaged):
    write_files(course.root, {f".released/{ID}.json": damaged.encode()})
    with pytest.raises(CourseError, match=f"{ID}.json is damaged. Restore it, or delete it"):
        course.assignment(ID)


def test_a_checked_assignment_may_have_several_notebooks_of_any_name(course, engine):
    cells = master()["cells"]
    extra = [{**cell, "id": f"b-{cell['id']}"} for cell in cells[:2]]
    parts = {"part one": [*cells[:6], *cells[9:]], "zwei": [*extra, *cells[6:8]]}
    shutil.copytree(course.checks(ID), course.checks("two"))
    for name, own in parts.items():
        write_files(course.source("two"), {f"{name}.ipynb": json.dumps({**master(), "cells": own}).encode()})
    write_files(course.submitted("s1", "two"), read_folder(course.source("two")))
    shutil.copy(course.source("two") / "zwei.ipynb", course.source("two") / "zwei-Copy1.ipynb")
    assert len(write_feedback(course, "two", engine)) == 1
    with open_gradebook(course) as gradebook:
        notebooks = gradebook.find_submission("two", "s1").notebooks
        assert {each.name: (each.score, each.max_score) for each in notebooks} == {
            "part one": (6, 8),
            "zwei": (4, 4),
        }
    assert {path.stem for path in course.autograded("s1", "two").glob("*.ipynb")} == parts.keys()


def test_files_that_students_edit_are_known_in_a_layout_that_starts_with_the_assignment(course):
    write_files(course.root, {"ps/source/p1.ipynb": json.dumps(plain.notebook(*plain.THREE)).encode()})
    path = course.root / "nbgrader_config.py"
    path.write_text('c.Autograde.exclude_overwriting = {"ps": ["own.py"]}\n' + path.read_text())
    course = configured(course, directory_structure="{assignment_id}/{nbgrader_step}/{student_id}")
    assert course.assignment("ps").options.editable_files == ("own.py",)


def test_a_rename_leaves_the_mode_of_the_settings_file(course):
    edit(path := course.root / "course.toml", "[due]", '[due]\ntiny = "2027-01-15 23:59 UTC"')
    path.chmod(0o600)
    rename_assignment(Course(course.root), ID, "small")
    assert "small" in path.read_text() and path.stat().st_mode & 0o777 == 0o600
