"""The list of places under other layouts, and what is kept private with it."""

import grp
import json
import os
import pwd
import shutil
import stat
import subprocess
from functools import partial

import plain
import pytest
import tiny
from tiny import ID, Work, edit

from autograder.course.by_hand.marking import set_mark
from autograder.course.exchange.handing_out import hand_out, handed_out_ids, open_for_handing_out
from autograder.course.exchange.receiving import receive
from autograder.course.feedback import write_feedback
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.students import change_id, erase_student
from autograder.course.releasing.release import release
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.course.starting.create import create_course
from autograder.course.starting.joining import join_course
from autograder.course.starting.new_term import start_term
from autograder.course.starting.privacy import make_private
from autograder.course.upgrade import plan
from autograder.errors import CourseError
from autograder.files import write_files
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.model.person import Person
from autograder.store import places
from autograder.store.course import Course
from autograder.store.journal import stage_reached
from autograder.store.receipts import receipts_of

LAYOUTS = [
    "{nbgrader_step}/{assignment_id}/{student_id}",
    "{assignment_id}/{nbgrader_step}/{student_id}",
    "{student_id}/{nbgrader_step}/{assignment_id}",
    "{nbgrader_step}/{student_id}-{assignment_id}",
]
SAVED_BY_HAND = [
    "grades.csv",
    "marks final.xlsx",
    "lms/canvas.csv",
    "course-links.csv",
    "a.ipynb",
    "source/a.csv",
]


def taken_by_git(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    return set(
        subprocess.run(
            ["git", "ls-files"], cwd=root, check=True, capture_output=True, text=True
        ).stdout.splitlines()
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_renamed_erased_and_kept_from_git(layout, tmp_path, engine):
    root = create_course(tmp_path / "course", []).root
    edit(
        root / "nbgrader_config.py",
        "\nconfigure(",
        f"\nget_config().CourseDirectory.directory_structure = {layout!r}\nconfigure(",
    )
    tiny.write_into(course := Course(root))
    release(course, ID, engine)
    for student in ("ann", "ann-b", "zed"):
        Work(course).submit(student)
    grade(course, ID, engine)
    make_private(course)
    taken = taken_by_git(root)
    assert course.shown(course.master(ID)) in taken and not [path for path in taken if "ann" in path]

    assert rename_assignment(course, ID, "first")
    change_id(Course(root), "ann", "bea")
    erase_student(Course(root), "zed")
    assert {s: each.earned for s, each in standings(Course(root), "first").items()} == {
        "ann-b": 10,
        "bea": 10,
    }
    names = {path.name.replace("ann-b", "") for path in root.rglob("*") if ".git" not in path.parts}
    assert {name for name in names if "tiny" in name or "ann" in name or "zed" in name} == {"tiny.ipynb"}


def test_a_renamed_shipped_assignment_is_upgraded_and_not_added_again(tmp_path, monkeypatch):
    name, shipped = "01-sample-mean", plan.shipped_files
    course = create_course(tmp_path / "course", [name])
    rename_assignment(course, name, "week1")
    rename_assignment(course, "week1", "week2")
    for each in (course, start_term(tmp_path / "next", course.root)[0]):
        assert plan.plans(each) == []

    def mended(assignment_id):
        files, path = shipped(assignment_id), f"source/{name}.ipynb"
        return files | {path: files[path].replace(b'"# ', b'"# Mended: ', 1)} if path in files else files

    monkeypatch.setattr(plan, "shipped_files", mended)
    (found,) = plan.plans(course, "week2")
    plan.apply(course, found)
    assert [path.name for path in course.source("week2").iterdir()] == ["week2.ipynb"]
    assert "Mended: " in course.master("week2").read_text()
    assert course.assignment_ids() == ["week2"] and plan.plans(course) == []


@pytest.mark.parametrize("way", ["new", "joined", "new term"])
def test_a_course_is_private_from_the_start(way, course, tmp_path):
    (root := tmp_path / "made").mkdir()
    root.chmod(0o775)
    if way == "joined":
        write_files(root, {"source/tiny/tiny.ipynb": course.master(ID).read_bytes()})
        join_course(root, [])
    elif way == "new":
        tiny.write_into(create_course(root, []))
    else:
        (course.root / ".gitignore").write_text("/submitted/\n")
        start_term(root, course.root)
    assert stat.S_IMODE(root.stat().st_mode) == 0o700
    teaching, made = taken_by_git(root), Course(root)
    assert {
        "course.toml",
        "nbgrader_config.py",
        "source/tiny/tiny.ipynb",
        "autograder/origin.json",
    } <= teaching
    private = [place.at(made, "s1", ID, "x") for place in places.PLACES if not place.is_teaching]
    files = [made.shown(path if path.suffix else path / "file") for path in private]
    write_files(root, dict.fromkeys([*files, *SAVED_BY_HAND, "gradebook.db"], b"s1"))
    assert taken_by_git(root) == teaching


def test_an_older_course_keeps_its_own_lines_and_is_told_what_git_has(bvkit, course):
    write_files(course.root, {".gitignore": b"/release/\n", "grades.csv": b"s1"})
    taken_by_git(course.root)
    assert "grades.csv" in bvkit("init", "--private", ".").partition("git already has")[2]
    written = (course.root / ".gitignore").read_text()
    assert written.endswith("\n/release/\n") and "Told git" not in bvkit("init", "--private", ".")


def as_an_earlier_bvkit_left_it(root, mode):
    (root / ".gitignore").write_text("/submitted/\n")
    root.chmod(mode)


def test_an_older_course_is_closed_by_the_first_command_and_only_once(bvkit, course, caplog):
    as_an_earlier_bvkit_left_it(course.root, 0o755)
    bvkit("export")
    (course.root / "marks.csv").write_text("s1")
    assert stat.S_IMODE(course.root.stat().st_mode) == 0o700 and "Closed the folder" in caplog.text
    assert {"marks.csv", "course.toml"} & taken_by_git(course.root) == {"course.toml"}
    course.root.chmod(0o755)
    bvkit("export")
    assert stat.S_IMODE(course.root.stat().st_mode) == 0o755


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give files away.")
@pytest.mark.parametrize(("is_by_group", "before", "after"), [(True, 0o2775, 0o2770), (False, 0o777, 0o777)])
def test_a_colleague_is_not_shut_out_of_an_older_course(bvkit, course, caplog, is_by_group, before, after):
    colleague = pwd.getpwnam("nobody")
    os.chown(course.root / "course.toml", colleague.pw_uid, -1)
    if is_by_group:
        os.chown(course.root, -1, colleague.pw_gid)
    as_an_earlier_bvkit_left_it(course.root, before)
    bvkit("export")
    assert stat.S_IMODE(course.root.stat().st_mode) == after
    assert (grp.getgrgid(colleague.pw_gid).gr_name if is_by_group else "shut out nobody") in caplog.text


def test_an_older_course_stays_open_for_an_exchange_inside_it(bvkit, course, caplog):
    edit(
        course.root / "nbgrader_config.py", "\nconfigure(", "\nget_config().Exchange.root = 'in'\nconfigure("
    )
    as_an_earlier_bvkit_left_it(course.root, 0o755)
    bvkit("export")
    assert stat.S_IMODE(course.root.stat().st_mode) == 0o755 and "nbgrader's exchange" in caplog.text


def test_a_student_is_not_half_erased_by_someone_who_cannot_reach_the_links(course, monkeypatch):
    with writing(course) as db:
        add_people(db, [Person("ann")])
    places.SITE.at(course).mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode, **_: path != places.SITE.at(course))
    for deed in (partial(erase_student, course, "ann"), partial(change_id, course, "ann", "bea")):
        with pytest.raises(CourseError, match="account that runs the site"):
            deed()
    assert stage_reached(course) is None


@pytest.mark.parametrize(("other", "question", "page"), [("how", "why", "week1"), ("why", "ps/why", "ps")])
def test_an_ordinary_assignment_of_two_notebooks_keeps_its_marks(
    course, engine, bvkit, other, question, page
):
    first = plain.answer("x", "x = 1"), plain.graded("q", "assert x == 1"), plain.by_hand("why", "So.", 2)
    second = plain.answer("y", "y = 2"), plain.graded("r", "assert y == 2"), plain.by_hand(other, "Thus.", 2)
    files = {
        f"{name}.ipynb": json.dumps(plain.notebook(*cells))
        for name, cells in (("ps", first), ("more", second))
    }
    write_files(course.source("ps"), {name: text.encode() for name, text in files.items()})
    write_files(
        course.submitted("s1", "ps"),
        {name: text.replace("So.", "Mine.").encode() for name, text in files.items()},
    )
    edit(course.root / "course.toml", "[due]\n", '[notebooks]\nps = ["ps", "more"]\n\n[due]\n')
    write_feedback(course := Course(course.root), "ps", engine)
    set_mark(course, "ps", "s1", question, 1.5, by="ta1")
    bvkit("rename", "ps", "week1")
    course = Course(course.root)
    for _ in ("as it is", "graded again"):
        assert standings(course, "week1")["s1"].total == 3.5
        assert {path.stem for path in write_feedback(course, "week1", engine)} == {page, "more"}
        grade(course, "week1", engine, force=True)


def test_where_both_names_have_work_the_later_counts_and_neither_is_lost(course, bvkit):
    Work(course).submit().with_name("timestamp.txt").write_text("2027-01-02 12:00 UTC")
    shutil.copytree(course.submitted("s1", ID), earlier := course.submitted("s1", "first"))
    (earlier / "timestamp.txt").write_text("2027-01-01 12:00 UTC")
    for place in (course.source, course.checks):
        place(ID).rename(place("first"))
    bvkit("rename", ID, "first")
    assert standings(Course(course.root), "first")["s1"].submitted_at.day == 2
    assert "01-01" in (places.SUPERSEDED.at(course, "s1", "first") / "1/timestamp.txt").read_text()
    assert places.orphans(course) == set()


def test_what_an_earlier_bvkit_left_under_the_old_name_follows_with_no_regrade(
    course, engine, bvkit, monkeypatch
):
    open_for_handing_out(course)
    hand_out(course, ID)
    with writing(course) as db:
        add_people(db, [Person("s1")])
    receive(course, ID, "s1", {tiny.FILE: bytes(Work(course))})
    for place in (course.source, course.checks, partial(course.submitted, "s1")):
        place(ID).rename(place("first"))
    with monkeypatch.context() as patch:
        patch.setattr("autograder.course.scoring.grading.follow_rename", lambda *_: None)
        grade(course, "first", engine)
    set_mark(course, "first", "s1", "why", 1.5, by="ta1")
    assert [line[:9] for line in bvkit("export").splitlines() if ",s1," in line] == ["first,,20"]
    assert standings(course, "first")["s1"].total == 11.5
    assert handed_out_ids(course) == ["first"] and len(receipts_of(course, "s1", "first")) == 1


def test_a_rename_that_the_gradebook_refuses_leaves_nothing(course, bvkit, monkeypatch):
    def refuse(*_):
        raise CourseError("The disk is full.")

    monkeypatch.setattr("autograder.gradebook.renaming.change_rows", refuse)
    assert "disk is full" in bvkit("rename", ID, "first", succeeds=False)
    assert course.assignment_ids() == [ID] and stage_reached(course) is None
