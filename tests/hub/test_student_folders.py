"""A student's folder, against a running site: what is fetched into it, and what is sent from it."""

import io
import json
import os
import shutil
import zipfile

import pytest
import tiny
from visitors import free_port

from autograder.course.exchange.handing_out import hand_out
from autograder.course.record.assignments import rename_assignment
from autograder.course.releasing.release import release
from autograder.files import read_folder, write_files
from autograder.store.course import Course
from autograder.store.former_names import remember_rename

ROUGH = json.dumps({"cells": []}).encode()


@pytest.fixture
def home(course, served, kit, tmp_path, monkeypatch):
    hand_out(course, tiny.ID)
    monkeypatch.setenv("BVKIT_SITE", served.link("s1"))
    return tmp_path / "home"


def assignment():
    from bvkit_student.courses import courses, named

    return named(tiny.ID, courses())


def test_the_copy_on_the_screen_is_the_one_handed_in(course, home):
    from bvkit_student.work import work_on_screen

    notebooks = ("tiny/tiny.ipynb", "tiny/old/Copy.ipynb", "renamed/tiny.ipynb", "tiny.ipynb")
    others = ("tiny/rough.ipynb", "tiny/data/a.csv", "renamed/helpers.py", "diary.txt")
    litter = ("tiny/feedback/a.html", "tiny/.ipynb_checkpoints/a.ipynb", "tiny/env/pyvenv.cfg")
    write_files(
        home, dict.fromkeys(notebooks, bytes(tiny.Work(course))) | dict.fromkeys(others + litter, ROUGH)
    )
    sent = {
        "tiny/tiny.ipynb": {"tiny.ipynb", "rough.ipynb", "data/a.csv"},
        "tiny/old/Copy.ipynb": {"old/Copy.ipynb", "rough.ipynb", "data/a.csv"},
        "tiny/rough.ipynb": {"tiny.ipynb", "old/Copy.ipynb", "rough.ipynb", "data/a.csv"},
        "renamed/tiny.ipynb": {"tiny.ipynb", "helpers.py"},
        "tiny.ipynb": {"tiny.ipynb"},
    }
    assert {shown: set(work_on_screen(home / shown, home).files) for shown in sent} == sent


def test_a_copy_is_a_rival_only_if_it_has_work_that_is_not_sent(course, home):
    from bvkit_student.work import work_on_screen

    copies = {
        "tiny/tiny.ipynb": tiny.Work(course, why="Signs would cancel."),
        "tiny/tiny-Copy1.ipynb": tiny.Work(course),
        "tiny/untouched.ipynb": tiny.Work(course, blank=True),
        "tiny.ipynb": tiny.Work(course),
    }
    write_files(home, {path: bytes(work) for path, work in copies.items()})
    assert work_on_screen(home / "tiny/tiny.ipynb", home).rivals() == []
    for older in ("tiny/tiny-Copy1.ipynb", "tiny.ipynb"):
        assert work_on_screen(home / older, home).rivals() == [home / "tiny/tiny.ipynb"]


def test_a_stray_notebook_and_a_huge_folder_are_refused(home):
    from bvkit_student.site import Refused
    from bvkit_student.work import work_on_screen

    write_files(home, {"notes.ipynb": ROUGH, "tiny/tiny.ipynb": ROUGH})
    with pytest.raises(Refused, match="Move it into one of these: tiny"):
        work_on_screen(home / "notes.ipynb", home)
    with (home / "tiny/huge.csv").open("wb") as sparse:
        sparse.truncate(101 << 20)
    with pytest.raises(Refused, match="such as huge.csv"):
        work_on_screen(home / "tiny/tiny.ipynb", home)


def test_check_asks_the_grader_and_says_when_it_cannot(course, home, monkeypatch):
    from bvkit_student.check import ask_the_grader

    work = tiny.Work(course, blank=True).add(tiny.RIGHT["centre"], after="centre")
    write_files(home, {"tiny/tiny.ipynb": bytes(work)})
    blank, note = ask_the_grader(home / "tiny/tiny.ipynb", home)
    assert (set(blank), note) == ({"spread", "scale", "why"}, "")
    monkeypatch.setenv("BVKIT_SITE", f"http://127.0.0.1:{free_port()}/link/any")
    blank, note = ask_the_grader(home / "tiny/tiny.ipynb", home)
    assert blank is None and "did not answer" in note


@pytest.mark.parametrize("has_record", [True, False])
def test_a_mended_version_comes_beside_the_work_and_replaces_none_of_it(course, home, has_record):
    from bvkit_student.fetching import fetch, fetch_mended, mended_since_fetched

    write_files(course.release(tiny.ID), {"data.csv": b"1", "helpers.py": b"given"})
    hand_out(course, tiny.ID)
    fetch(assignment(), folder := home / tiny.ID)
    assert not mended_since_fetched(assignment(), folder)
    write_files(folder, own := {tiny.FILE: bytes(tiny.Work(course)), "helpers.py": b"their own"})
    if not has_record:
        (folder / ".bvkit.json").unlink()
        os.utime(folder / "data.csv", (0, 0))
    write_files(course.release(tiny.ID), {"data.csv": b"2", "helpers.py": b"mended", "new.csv": b"3"})
    tiny.edit(course.release(tiny.ID) / tiny.FILE, "Why square", "Why not cube")
    hand_out(course, tiny.ID)

    assert mended_since_fetched(assignment(), folder)
    assert fetch_mended(assignment(), folder)["notebooks"] == ["tiny-mended.ipynb"]
    files = read_folder(folder)
    assert files.items() >= {**own, "helpers-mended.py": b"mended", "new.csv": b"3"}.items()
    assert b"Why not cube" in files["tiny-mended.ipynb"]
    assert files["data.csv" if has_record else "data-mended.csv"] == b"2"
    assert not mended_since_fetched(assignment(), folder)
    assert fetch_mended(assignment(), folder)["notebooks"] == []


@pytest.mark.parametrize("sent_as", ["tiny.ipynb", "tiny (1).ipynb", "work.zip"])
def test_a_hand_in_is_brought_back_under_the_notebooks_own_name(course, home, sent_as):
    from bvkit_student.fetching import bring_back

    work = bytes(tiny.Work(course))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("tiny/tiny.ipynb", work)
    files = {sent_as: packed.getvalue() if sent_as == "work.zip" else work, "helpers.py": b"old = 1"}
    receipt = assignment().course.site.hand_in(tiny.ID, files)
    write_files(folder := home / tiny.ID, {"helpers.py": b"newer = 2"})
    bring_back(assignment(), folder, receipt["id"])
    assert read_folder(folder).items() > {tiny.FILE: work, "helpers.py": b"newer = 2"}.items()
    assert (folder / "bvhelper.py").exists()


def test_a_folder_is_found_under_the_assignments_former_name_and_under_any_new_one(course, home):
    from bvkit_student.courses import locate
    from bvkit_student.fetching import fetch

    write_files(home, {"before/before.ipynb": bytes(tiny.Work(course))})
    remember_rename(course, "before", tiny.ID, is_graded_anew=False)
    assert assignment().folder(home) == home / "before"
    assert locate(home / "before/before.ipynb", home)[0].id == tiny.ID
    fetch(assignment(), home / "my homework")
    shutil.copy(home / "before/before.ipynb", mine := home / "my homework/mine.ipynb")
    assert locate(mine, home)[0].id == tiny.ID


def test_work_stays_with_its_assignment_when_another_is_given_its_name(course, home, engine):
    from bvkit_student.courses import courses, locate, named
    from bvkit_student.fetching import fetch

    fetch(assignment(), old := home / tiny.ID)
    rename_assignment(course, tiny.ID, "later")
    tiny.write_into(course := Course(course.root))
    assert locate(old / tiny.FILE, home)[0].id == "later"
    release(course, tiny.ID, engine)
    hand_out(course, tiny.ID)
    fetch(assignment(), new := assignment().folder(home))
    assert [named(name, courses()).folder(home) for name in ("later", tiny.ID)] == [old, home / "tiny-new"]
    assert [locate(folder / tiny.FILE, home)[0].id for folder in (old, new)] == ["later", tiny.ID]


def test_a_second_course_has_its_own_folder_and_never_gets_the_firsts_work(course, home, served, monkeypatch):
    from bvkit_student.fetching import fetch
    from bvkit_student.site import Refused
    from bvkit_student.work import work_on_screen

    monkeypatch.setenv("BVKIT_SITE_SECOND", served.link("s2"))
    monkeypatch.setenv("BVKIT_SITE", f"{served.url}link/of-no-member")
    fetch(assignment(), folder := assignment().folder(home))
    assert folder == home / course.id / tiny.ID

    monkeypatch.setenv("BVKIT_SITE", f"http://127.0.0.1:{free_port()}/link/away")
    assert work_on_screen(folder / tiny.FILE, home).assignment.course.overview["user"] == "s2"
    write_files(home, {"tiny/tiny.ipynb": bytes(tiny.Work(course))})
    with pytest.raises(Refused, match="did not answer"):
        work_on_screen(home / "tiny/tiny.ipynb", home)
