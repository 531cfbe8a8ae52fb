"""A gradebook on a real PostgreSQL server, which these tests start."""

import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from lti.services_lms import Lms, as_json, learner, site_of
from sqlalchemy import text
from tiny import ID, Work, edit, run
from visitors import press, signed_in, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.by_hand.marking_desk import Desk
from autograder.course.by_hand.pile import Marker, Pile
from autograder.course.by_hand.progress import progress
from autograder.course.extending import extend
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.students import change_id, drop_students, erase_student
from autograder.course.scoring.grading import grade
from autograder.course.scoring.rulings import give_score
from autograder.course.standing import Sheet, standings
from autograder.course.whole_backup.taking import take_backup
from autograder.course.whole_backup.unpacking import course_from_backup
from autograder.errors import CourseError
from autograder.gradebook import backups
from autograder.gradebook.connection import GradebookLost, connect, open_gradebook, writing
from autograder.store.course import Course
from autograder.store.links import OWNER


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("psycopg")
    # Debian keeps the server's programs off the PATH.
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        assert not os.environ.get("CI"), "CI must install PostgreSQL."
        pytest.skip("PostgreSQL is not installed.")
    programs, user = Path(found).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *words):
            command = [programs / program, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        call("initdb", "--auth=trust", "--username=staff", "--no-sync", "--encoding=UTF8", "--locale=C")
        call("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-l", f"{folder}/log")
        try:
            yield f"postgresql+psycopg://staff:hush@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


def on(course, url):
    (course.root / "gradebook.db").unlink(missing_ok=True)
    edit(
        course.root / "nbgrader_config.py",
        "\nconfigure(",
        f"\nc.CourseDirectory.db_url = {url!r}\nconfigure(",
    )
    return Course(course.root)


def test_a_whole_term(course, engine, server):
    edit(
        course.root / "course.toml", '# 01-sample-mean = "2027-01-15 23:59"', 'tiny = "2027-01-15 23:59 UTC"'
    )
    edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 10")
    course, students = on(course, server), ["s1", "s2", "s3"]
    for student in students:
        Work(course, why="Because.").submit(student).with_name("timestamp.txt").write_text("2027-01-17 12:00")
    grade(course, ID, engine)
    with ThreadPoolExecutor() as markers:
        list(markers.map(lambda student: set_mark(course, ID, student, "why", 2, by="al"), students))
    extend(course, ID, ["s1"], timedelta(days=1))
    Work(course, why="Another reason.").submit("s2")
    Work(course).submit("s4").write_text("{")
    run(course.root, "nbgrader", "autograde", ID)
    expected = [("complete", 10.8), ("pending", 7.6), ("complete", 9.6), ("held", 0)]
    assert [(each.status, each.total) for each in standings(course, ID).values()] == expected
    assert [each.status for each in Sheet(course, ID).outlines().values()] == [each for each, _ in expected]
    with open_gradebook(course) as gradebook:
        assert gradebook.find_submission(ID, "s1").extension == timedelta(days=1)
    run(course.root, "nbgrader", "export")
    assert ",10.8," in (course.root / "grades.csv").read_text()

    with writing(course) as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    with pytest.raises(GradebookLost) as lost:
        grade(course, ID, engine)
    assert "hush" not in str(lost.value)
    backups.restore(course, backups.newest_sound_backup(course))
    assert [(each.status, each.total) for each in standings(course, ID).values()] == expected
    assert not (course.root / "gradebook.db").exists()


def test_a_wrong_database_is_named_without_the_password(course, server):
    with pytest.raises(CourseError, match="does not exist.*db_url") as error:
        standings(on(course, f"{server}_absent"), ID)
    assert "hush" not in str(error.value)


def test_marking_with_a_rubric(course, engine, server):
    with connect(on_server := on(course, server)) as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        db.commit()
    course, pile = on_server, Pile()
    for student, answer in (("s1", "Same."), ("s2", "Same."), ("s3", "Other.")):
        Work(course, why=answer).submit(student)
    grade(course, ID, engine)

    def desk():
        return Desk(course, course.assignment(ID), "why", pile)

    (item,) = desk().rubric.items
    while opened := desk().take(Marker("al", ""), [], [], ""):
        seen = {"work": opened.work.version, "replaces": opened.given.version}
        desk().save(opened.given.id, {item.id: 1}, comment="Good.", by="al", **seen)
    lower = item.model_copy(update={"points": 1.5})
    rest = item.model_copy(update={"id": "rest", "points": 0.5})
    assert desk().change_rubric([lower, rest], by="bo", replaces=desk().rubric.version) == (0, 3)
    assert desk().keep_ticks(desk().pending, by="bo", edition="") == 3
    Work(course, why="New.").submit("s3")
    grade(course, ID, engine)
    assert [each.marks["why"].score for each in standings(course, ID).values()] == [1.5, 1.5, None]
    assert progress(course, course.assignment(ID)).counts == {"why": (3, 1)}
    assert desk().comments() == ["Good."]
    assert sorted(bool(each.is_pending) for each in desk().overview()) == [False, False, True]


def test_rename_drop_and_erase(course, engine, server):
    """A server checks foreign keys, which SQLite leaves alone."""
    with connect(course := on(course, server)) as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        db.commit()
    for student in ("s1", "s2", "s3"):
        Work(course, why="Because.").submit(student)
    grade(course, ID, engine)
    for student in ("s1", "s2"):
        set_mark(course, ID, student, "why", 1.5, by="ta1")
    drop_students(course, ["s3"])
    rename_assignment(course, ID, "first")
    change_id(course := Course(course.root), "s1", "ada")
    erase_student(course, "s2")
    for _ in ("as it is", "restored"):
        assert {s: each.total for s, each in standings(course, "first").items()} == {"ada": 11.5}
        backups.restore(course, backups.newest_sound_backup(course))


def test_a_whole_backup_makes_a_course_that_needs_no_server(course, engine, server, tmp_path, monkeypatch):
    with connect(course := on(course, server)) as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        db.commit()
    Work(course, why="Because.").submit("s1")
    grade(course, ID, engine)
    set_mark(course, ID, "s1", "why", 1.5, by="ta1")
    copy_rows = backups._copy_rows

    def marked_meanwhile(source, target):
        monkeypatch.setattr(backups, "_copy_rows", copy_rows)
        set_mark(course, ID, "s1", "why", 1, by="ta1")
        copy_rows(source, target)

    monkeypatch.setattr(backups, "_copy_rows", marked_meanwhile)
    take_backup(course, tmp_path / "backup")
    with (tmp_path / "backup").open("rb") as file:
        course_from_backup(tmp_path / "copy", file, None)
    assert standings(copy := Course(tmp_path / "copy"), ID)["s1"].total == 11.5
    set_mark(copy, ID, "s1", "why", 0, by="ta1")
    run(copy.root, "nbgrader", "db", "student", "add", "s2")
    assert [standings(each, ID)["s1"].total for each in (course, copy)] == [11, 10]
    with connect(course) as db:
        assert db.scalars(text("SELECT id FROM student")).all() == ["s1"]
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        db.commit()
    edit(copy.root / "nbgrader_config.py", "sqlite:///gradebook.db", server)
    run(copy.root, "bvkit", "restore")
    assert standings(Course(copy.root), ID)["s1"].total == 11.5


def test_following_an_lms(course, engine, server):
    with connect(course := on(course, server)) as db:
        db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        db.commit()
    Work(course).submit("s0")
    grade(course, ID, engine)
    with Lms().running() as lms:
        lms.connect(course)
        lms.members = [learner(f"s{n}", sections=["A"]) for n in range(8)]
        app = site_of(course, engine)
        staff, look = signed_in(app, OWNER), app.extensions["lms"].look
        look()
        lms.meddle = lambda request: as_json({}, 422) if b"u-s1" in request.data else None
        for number in (1, 2):
            give_score(course, ID, f"s{number}", number)
        look()
        assert "1 grade could not be sent" in words(staff.get("/"))
        lms.meddle, lms.members = lambda request: None, lms.members[:4]
        assert "no longer lists 4 students" in press(staff, "/staff/lms/roster") + words(staff.get("/"))
        press(staff, "/staff/lms/leavers", drop="")
        rename_assignment(course, ID, "small")
        change_id(course, "s1", "s11")
        erase_student(course, "s3")
        backups.restore(course, backups.newest_sound_backup(course))
        for button in ("resume", "retry", "columns/small/work"):
            press(staff, f"/staff/lms/{button}")
        look()
        assert lms.grades() == {"u-s1": 1, "u-s2": 2}
        assert "s11" in words(staff.get("/staff/lms/accounts"))
