"""Renames, drops and erasures, tried on a small term that has left something in every place."""

import csv
import errno
import io
import os
import shutil
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import tiny
from click.testing import CliRunner
from tiny import Work
from visitors import hand_in, press, signed_in, token_of, words

from autograder.cli import main
from autograder.course.by_hand.marking import set_mark
from autograder.course.by_hand.progress import progress
from autograder.course.standing import standings
from autograder.gradebook.connection import backups, open_gradebook, reading
from autograder.gradebook.history import Filter, read_history
from autograder.gradebook.places import unlisted_tables
from autograder.store import places
from autograder.store.course import Course
from autograder.store.journal import stage_reached
from autograder.store.moving import held_under

# Strings that nothing else has. The work of OTHER is as the other's, but for one answer.
WHO, OTHER, ADDRESS, SURNAME, ESSAY = "zq7k", "s2", "inbox77@example.org", "Quillfeather", "Only mine."


@pytest.fixture
def bvkit(course, engine, monkeypatch):
    monkeypatch.chdir(course.root)
    monkeypatch.setattr("autograder.engine.Engine", lambda *_, **__: engine)
    monkeypatch.setattr(engine, "close", lambda: None)

    def run(*words, succeeds=True, typed=None):
        result = CliRunner().invoke(main, list(map(str, words)), input=typed, catch_exceptions=False)
        assert (result.exit_code == 0) == succeeds, result.output
        return result.stdout if succeeds else result.output

    return run


@pytest.fixture
def roster(tmp_path):
    (path := tmp_path / "roster.csv").write_text(
        f"id,first_name,last_name,email\n{WHO},Simulated,{SURNAME},{ADDRESS}\n"
    )
    return path


@pytest.fixture
def term(app, course, instant, staff, bvkit, roster):
    """The student's client, after two hand-ins, a mark, an extension, a restore, and every kind of output."""
    tiny.edit(course.root / "course.toml", "[due]\n", '[due]\ntiny = "2099-01-01 12:00"  # firm\n')
    bvkit("roster", roster)
    student = signed_in(app, WHO)
    hand_in(student, Work(course, why=ESSAY, centre="def centre(x):\n    return np.median(x)"))
    hand_in(student, Work(course, why=ESSAY))
    hand_in(signed_in(app, OTHER), Work(course, why="Another answer."))
    set_mark(Course(course.root), "tiny", WHO, "why", 1.5, by="ta1", comment="Nearly.")
    press(staff, f"/people/students/{WHO}/extension", hours="24", why=f"{WHO} was ill")
    press(staff, f"/people/students/{OTHER}/extension", hours="2", why=f"Partner of Simulated {SURNAME}")
    press(staff, "/staff/tiny/return")
    assert student.get("/assignments/tiny/feedback/tiny.html").status_code == 200
    for command in ("grade", "feedback", "report", "similar tiny", "restore --yes"):
        bvkit(*command.split())
    places.GRADES.at(course).write_text(bvkit("export"))
    return student


def mentions(root, *texts):
    """Every path in the course whose name or bytes have one of these, archives opened."""
    found = set()
    for path in root.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(path) as archive:
                content = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
        if any(text.encode() in path.name.encode() + content for text in texts):
            found.add(path.relative_to(root).as_posix())
    return found


def exported(bvkit):
    rows = csv.DictReader(io.StringIO(bvkit("export")))
    return {(row.pop("assignment"), row.pop("student_id")): row for row in rows}


def view(client, name):
    """What a student is told of their hand-ins."""
    shown = client.get(f"/api/assignments/{name}").json
    return shown["attempts_left"], [each["timestamp"] for each in shown["receipts"]], shown["version"]


def history(course, **wanted):
    with reading(Course(course.root)) as db:
        return read_history(db, Filter(**wanted))


def test_every_table_is_listed():
    assert unlisted_tables() == set()


def test_all_of_an_assignment_follows_its_name(course, term, staff, bvkit):
    bvkit("release", "tiny")
    before, seen, events = exported(bvkit), view(term, "tiny"), len(history(course, assignment="tiny"))
    assert bvkit("rename", "tiny", "first", "--why", "Syllabus") == "tiny is now called first.\n"

    assert exported(bvkit) == {("first", student): row for (_, student), row in before.items()}
    assert view(term, "first") == view(term, "tiny") == seen
    assert [each["id"] for each in term.get("/api/assignments").json["assignments"]] == ["first"]
    assert "Nearly." in term.get("/assignments/first/feedback/first.html").text
    assert 'first = "2099-01-01 12:00"  # firm' in (course.root / "course.toml").read_text()
    last, *earlier = history(course, assignment="first")
    assert (last.why, len(earlier)) == ("Syllabus", events)
    bvkit("release", "first", "--check")
    # Students' own files keep their names, which their receipts give.
    left = {path for path in mentions(course.root, "tiny") if not path.endswith(".db")}
    assert {(path.split("/")[0], path.split("/")[-1]) for path in left} == {
        ("autograder", "renamed.json"),
        ("received", "receipt.json"),
        *((folder, "tiny.ipynb") for folder in ("received", "submitted", "superseded")),
    }
    for file in course.root.rglob("*.db"):
        with closing(sqlite3.connect(file)) as db:
            assert all("which was called tiny" in line for line in db.iterdump() if "tiny" in line)

    bvkit("grade", "--force")
    bvkit("restore", backups(Course(course.root))[-2], "--yes")
    assert exported(bvkit) == {("first", student): row for (_, student), row in before.items()}
    notebook = (
        (course.release("first") / "first.ipynb").read_bytes().replace(b"raise NotImplementedError", b"pass")
    )
    assert hand_in(signed_in(staff.application, "s3"), files={"tiny.ipynb": notebook}).status_code == 201
    result = standings(Course(course.root), "first")["s3"].result
    assert result.status == "graded" and "renamed file" not in result.flags


@pytest.mark.parametrize("is_graded", [True, False])
def test_a_rename_by_hand_is_finished_before_the_next_grading(
    app, course, handed_out, student, bvkit, is_graded
):
    hand_in(student, Work(course))
    if is_graded:
        bvkit("grade")
    seen = view(student, "tiny")
    shutil.move(course.source("tiny"), course.source("first"))
    assert hand_in(student, Work(course, why="Half way.")).status_code >= 400
    shutil.move(course.checks("tiny"), course.checks("first"))
    shutil.move(course.submitted("s1", "tiny"), course.submitted("s1", "first"))
    assert [each["id"] for each in student.get("/api/assignments").json["assignments"]] == ["first"]
    assert view(student, "first") == seen
    notebook = (course.release("first") / "tiny.ipynb").read_text()
    work = course.submission("s1", "first").files["tiny.ipynb"].replace(b"x * factor", b"x")
    assert notebook and hand_in(student, files={"tiny.ipynb": work}).status_code == 201
    bvkit("grade")
    assert {key: row["status"] for key, row in exported(bvkit).items() if key[1] == "s1"}.keys() == {
        ("first", "s1")
    }
    assert standings(Course(course.root), "first")["s1"].marks["scale"].score == 0


def test_another_assignment_does_not_inherit_a_deleted_one(course, handed_out, student, bvkit):
    bvkit("new", "other")
    shutil.rmtree(course.source("tiny"))
    shutil.rmtree(course.checks("tiny"))
    student.get("/")
    bvkit("export")
    assert not places.HANDED_OUT.at(course, assignment="other").exists()


def test_all_of_a_student_follows_their_id(app, course, term, staff, bvkit):
    before, seen, token = exported(bvkit), view(term, "tiny"), token_of(app, WHO)
    assert "Their id is now ada" in press(staff, f"/people/students/{WHO}/id", new_id="ada")
    after = {(name, "ada" if student == WHO else student): row for (name, student), row in before.items()}
    assert exported(bvkit) == after
    assert (view(term, "tiny"), token_of(app, "ada")) == (seen, token)
    assert "Nearly." in term.get("/assignments/tiny/feedback/tiny.html").text
    # What staff typed as a reason is left as they typed it.
    for path in mentions(course.root, WHO):
        assert WHO.encode() not in (course.root / path).read_bytes().replace(
            f"{WHO} was ill".encode(), b""
        ), path
    bvkit("restore", backups(Course(course.root))[-1], "--yes")
    assert exported(bvkit) == after


def test_an_erasure_leaves_no_byte(course, term, staff, bvkit):
    before = exported(bvkit)
    listed = [found.path for place in places.PLACES for found in place.find(course)]
    unlisted = (path for path in course.root.rglob("*") if not any(map(path.is_relative_to, listed)))
    names = {course.shown(path) for path in unlisted if path.is_file() and path.suffix != ".lock"}
    assert names == {".gitignore", "gradebook.db", "nbgrader_config.py"}
    (places.BACKUPS.at(course) / "replaced" / "damaged.db").write_text(f"not a database {WHO}")
    (course.submitted(WHO, "tiny").parent / "misfiled.ipynb").write_text(ESSAY)
    (course.root / "upload.csv").write_bytes(f"id\n{ADDRESS}\n".encode("utf-16"))
    assert "nothing was erased" in bvkit("roster", "--erase", WHO, typed="y\n", succeeds=False)
    assert "Nothing was erased" in press(staff, f"/people/students/{WHO}/erase", confirm="")
    assert exported(bvkit) == before

    said = bvkit("roster", "--erase", WHO, "--why", f"{WHO} asked", typed=f"{WHO}\n")
    assert "Edit or delete each: upload.csv." in said
    assert mentions(course.root, WHO, ADDRESS, SURNAME, ESSAY, "Nearly.") == set()
    assert exported(bvkit) == {key: row for key, row in before.items() if key[1] != WHO}
    assert history(course)[0][2:6] == ("", "", "Erased a student", "(erased) asked")
    assert term.get("/api/assignments").status_code == 401


def test_a_dropped_student_is_nowhere_and_comes_back_whole(app, course, term, staff, bvkit, roster):
    before = exported(bvkit)
    assert "nobody was dropped" in bvkit("roster", "--drop", WHO, "--drop", "nobody", succeeds=False)
    bvkit("roster", "--drop", WHO, "--why", "Withdrew")
    assert term.get("/api/assignments").status_code == 403 and term.get("/").status_code in (401, 403)
    bvkit("report")
    pages = [
        staff.get(path).text
        for path in ("/", "/people/", "/staff/tiny/", "/api/assignments/tiny/submissions")
    ]
    pages += [staff.post("/people/links.csv").text, places.REPORT.at(course).read_text()]
    pages += [bvkit(command) for command in ("grade", "export", "feedback")]
    assert [number for number, page in enumerate(pages) if WHO in page or SURNAME in page] == []
    assert "1 of 3" in words(staff.get("/"))
    assert progress(Course(course.root), course.assignment("tiny")).counts == {"why": (1, 1)}
    assert WHO in staff.get("/people/dropped").text
    assert history(course, student=WHO)[0][4:6] == ("Dropped them from the course", "Withdrew")

    assert f"Had been dropped, and are now back on the roster (1): {WHO}" in bvkit("roster", roster)
    assert exported(bvkit) == before and term.get("/api/assignments").status_code == 200
    press(staff, f"/people/students/{WHO}/drop")
    assert "on the roster again" in press(staff, f"/people/students/{WHO}/add-again")
    assert exported(bvkit) == before


@pytest.mark.parametrize(
    "words",
    [
        ("rename", "tiny", "first"),
        ("roster", "--change-id", "s1", "ada"),
        ("roster", "--erase", "s1", "--yes"),
    ],
)
def test_a_change_that_is_cut_short_is_undone_or_finished(
    course, instant, student, bvkit, words, monkeypatch, tmp_path
):
    hand_in(student, Work(course))
    bvkit("grade")
    start = shutil.copytree(course.root, tmp_path / "start")

    def state():
        root, rows = Course.around(course.root.cwd()).root, exported(bvkit)
        paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
        return rows, {path for path in paths if path.parts[0][0] != "." or "changing" in path.name}

    outcomes = [state()]
    calls = []

    def counted(real):
        def call(*given, **named):
            calls.append(real)
            if len(calls) == fails_at:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*given, **named)

        return call

    def attempt():
        monkeypatch.chdir(shutil.copytree(start, tmp_path / f"try-{fails_at}"))
        calls.clear()
        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "rmdir"):
                patch.setattr(os, name, counted(getattr(os, name)))
            CliRunner().invoke(main, words)

    fails_at = 0
    attempt()
    outcomes.append(state())
    assert outcomes[0] != outcomes[1]
    for fails_at in range(1, len(calls) + 1, 3):  # noqa: B007
        attempt()
        assert state() in outcomes
        assert stage_reached(Course.around(course.root.cwd())) is None


def test_clashes_are_refused(course, app, staff, bvkit, roster):
    bvkit("new", "Other")
    bvkit("roster", roster)
    Work(course).submit("Filed")
    refusals = {
        ("rename", "tiny", "other"): "only in letter case",
        ("rename", "tiny", "../up"): "letters, digits",
        ("rename", "none", "third"): "no notebook in",
        ("roster", "--change-id", "s1", "S2"): "only in letter case",
        ("roster", "--change-id", "s1", "filed"): "submitted/Filed",
        ("roster", "--change-id", "s1", "TA1"): "staff",
        ("roster", "--change-id", "s1", "../up"): "cannot be a student id",
        ("roster", "--erase", "..", "--yes"): "no record",
    }
    for command, why in refusals.items():
        assert why in bvkit(*command, succeeds=False)
    assert "already has the id s1" in press(staff, "/people/", id="S1", email="new@example.org")
    assert f"{WHO} already has the email" in press(staff, "/people/", id="new", email=ADDRESS.upper())
    assert f"{WHO} already has the email" in press(staff, "/people/students/s1/edit", email=ADDRESS)
    assert [event for event in history(course) if event.student == "s1"] == []
    bvkit("roster", "--change-id", "s1", "S1")


def test_a_person_is_edited_but_not_from_a_stale_page(course, staff):
    seen = staff.get("/people/students/s1/").text.partition('name="seen" value="')[2].partition('"')[0]
    assert "Saved." in press(staff, "/people/students/s1/edit", seen=seen, email="a@example.org")
    assert "has changed since" in press(staff, "/people/students/s1/edit", seen=seen, email="b@example.org")
    assert "s1,Simulated,Student 1,a@example.org," in staff.post("/people/links.csv").text
    assert ("ta1", "Changed their email") in [
        (event.by, event.what) for event in history(course, student="s1")
    ]


def test_everyones_links_leave_out_the_revoked_and_tell_of_missing_addresses(staff):
    assert "3 students of 3 have no email address" in words(staff.get("/people/"))
    staff.post("/people/links.csv")
    press(staff, "/people/students/s1/revoke")
    assert [line[:2] for line in staff.post("/people/links.csv").text.splitlines()] == ["id", "s2", "s3"]
    assert "leaves out 1 student whose link was revoked" in words(staff.get("/people/"))


def test_no_receipt_is_lost_to_a_rename_while_work_arrives(app, course, instant, client_of, staff):
    clients = {name: client_of(name) for name in ("s1", "s2", "s3")}
    works = [bytes(Work(course, why=f"Version {number}.")) for number in range(4)]

    def send(name):
        return [work for work in works if hand_in(clients[name], work).status_code == 201]

    with ThreadPoolExecutor() as pool:
        sending = {name: pool.submit(send, name) for name in clients}
        while not any(places.RECEIVED.find(course)) and not all(each.done() for each in sending.values()):
            time.sleep(0.01)
        assert "is now called first" in press(staff, "/staff/tiny/rename", name="first", was="tiny")
    assert "has been renamed first" in press(staff, "/staff/tiny/rename", name="second", was="tiny")
    app.extensions["bvkit"].arrivals.wait()
    now = Course(course.root)
    assert list(held_under(now, "assignment", "tiny")) == []
    for name, sent in sending.items():
        assert len(view(clients[name], "first")[1]) == len(sent.result())
        assert now.submission(name, "first").files["tiny.ipynb"] == sent.result()[-1]
        assert standings(now, "first")[name].is_graded


def test_a_student_whom_nbgrader_removed_counts_nowhere_and_can_be_erased(
    course, instant, student, staff, bvkit
):
    hand_in(student, Work(course, why=ESSAY))
    with open_gradebook(course) as gradebook:
        gradebook.remove_student("s1")
    assert "s1" not in bvkit("grade") and "0 of 2" in words(staff.get("/"))
    assert "has been erased" in press(staff, "/people/students/s1/erase", confirm="s1")
    assert mentions(course.root, ESSAY) == set()
