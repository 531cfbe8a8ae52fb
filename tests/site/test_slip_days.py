"""Slip days: what students are told, and one assignment's penalty moving because of another."""

import shutil
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
import tiny
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.due_dates import follow_dates, set_dates
from autograder.course.exchange.choosing import make_count
from autograder.course.exchange.handing_out import hand_out
from autograder.course.exchange.receiving import upload_for
from autograder.course.exchange.returning import return_feedback
from autograder.course.extending import extend, extend_always
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.sections import change_sections
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.course.scoring.recording import book_of
from autograder.course.scoring.rulings import excuse, withdraw_excusal
from autograder.course.slip_days import account_of
from autograder.course.standing import standings
from autograder.files import write_files
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import Filter, read_history
from autograder.gradebook.people import update_people
from autograder.gradebook.sections import set_sections
from autograder.lms.grades import read_grades
from autograder.lms.importing import import_download
from autograder.model.person import Person
from autograder.store.course import Course

TAKES = (
    "It would take 2 slip days from next, which is due later, and its late penalty would rise from 0% to 50%."
)


def ago(hours):
    return datetime.now(UTC) - timedelta(hours=hours)


class Record:
    """Of s1's work on `next`."""

    def __init__(self, root):
        self.root, self._read = root, 0

    @property
    def course(self):
        return Course(self.root)

    def moved(self, penalty, *causes):
        """Checks the penalty everywhere, and all that the history has said of it since the last call."""
        course = self.course
        (stored,) = book_of(course, course.assignment("next")).entries["s1"].notebooks.values()
        with reading(course) as db:
            events = read_history(db, Filter("next", "s1", kind="scores"))[::-1]
        said = [each.what for each in events if "late penalty" in each.what or "restored" in each.what]
        new, self._read = said[self._read :], len(said)
        assert len(new) == len(causes) and all(map(str.endswith, new, causes)), new
        assert (stored.late_submission_penalty or 0) == standings(course, "next")["s1"].penalty == penalty

    def due(self, name, hours_ago):
        set_dates(self.course, name, {"due": f"{ago(hours_ago):%Y-%m-%d %H:%M} +0000"})


@pytest.fixture
def record(course, engine, handed_out):
    """Of 3 slip days, s1 has spent 2 on `next`. `tiny` is 3 days overdue. A day costs 3 points of 12."""
    for place in (course.source, course.checks, course.release):
        shutil.copytree(place("tiny"), place("next"))
    tiny.edit(course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    tiny.edit(course.root / "course.toml", "slip_days = 0", "slip_days = 3")
    hand_out((record := Record(course.root)).course, "next")
    record.due("tiny", 60)
    record.due("next", 36)
    upload_for(record.course, "next", "s1", {"tiny.ipynb": bytes(Work(course))})
    grade(record.course, "next", engine)
    record.moved(0)
    return record


def test_a_student_is_told_before_and_after(course, record, student, staff, client_of):
    home = words(student.get("/"))
    assert "You have 1 of 3 slip days left" in home and "2 slip days spent" in home
    assert f"spends 3 slip days and costs no points here. You would have 0 slip days left. {TAKES}" in words(
        student.get("/assignments/tiny/")
    )
    assert "spends 3 slip days, taking from a later assignment" in home
    assert "spent those slip days here already" in words(student.get("/assignments/next/"))
    facts = student.get("/api/assignments/tiny").json
    assert TAKES in facts["summary"] and TAKES in facts["slip_days"].pop("warning")
    assert facts["slip_days"] == {"allowed": 3, "left": 1, "spent": 0, "would_spend": 3}
    assert "each student has 3 slip days" in facts["due_notice"]
    assert "3 of 3 slip days left" in words(client_of("s2").get("/"))
    return_feedback(record.course, "next", autograded_only=True)

    def feedback():
        return "".join(student.get("/api/assignments/next/feedback").json["pages"].values())

    assert "spent 2 slip days. It lost no points" in feedback()
    assert "Slip days 2 spent here" in words(staff.get("/staff/next/students/s1/"))

    receipt = hand_in(student, Work(course)).json
    assert "You have 0 of 3 slip days left." in receipt["lines"]
    record.moved(6, "as they handed in another assignment")
    assert "the late penalty is 6" in feedback()
    student.post("/api/assignments/tiny/undo", data={"receipt": receipt["id"]})
    record.moved(0, "as they undid a hand-in of another assignment")
    hand_in(student, Work(course))
    record.moved(6, "as they put back a hand-in of another assignment")

    upload_for(record.course, "tiny", "s1", {"tiny.ipynb": bytes(Work(course, why="In time."))}, ago(70))
    record.moved(0, "as staff uploaded their work on another assignment")
    (doubt,) = hand_in(student, Work(course, why="Too late.")).json["doubts"]
    assert "spends 3 slip days" in doubt and TAKES in doubt

    press(staff, "/staff/tiny/close")
    assert hand_in(student, Work(course, why="Closed.")).status_code == 422
    assert student.get("/api/assignments/tiny").json["slip_days"]["would_spend"] == 0


def test_each_move_is_recorded_once_with_its_cause(course, record, staff, engine):
    back_up(record.course)
    late = upload_for(record.course, "tiny", "s1", {"tiny.ipynb": bytes(Work(course))})
    record.moved(6, "uploaded their work on another assignment")
    grade(record.course, "tiny", engine)
    record.moved(6)
    extend(record.course, "tiny", ["s1"], timedelta(days=1))
    record.moved(3, "their extension changed on another assignment")
    extend(record.course, "tiny", ["s1"], None)
    record.moved(6, "their extension changed on another assignment")
    extend_always(record.course, ["s1"], timedelta(days=1))
    record.moved(0, "their extension changed")
    extend_always(record.course, ["s1"], None)
    record.moved(6, "their extension changed")
    record.due("tiny", 10)
    record.moved(0, "the due date changed on another assignment")
    assert account_of(record.course, "s1").spent == {"next": 2, "tiny": 1}
    record.due("tiny", 60)
    record.moved(6, "the due date changed on another assignment")

    back_up(record.course)
    backup = shutil.copy(newest_sound_backup(record.course), course.root.parent)
    excuse(record.course, "tiny", "s1")
    record.moved(0, "their excusal or given score changed on another assignment")
    withdraw_excusal(record.course, "tiny", "s1")
    excuse(record.course, "tiny", "s1")
    record.moved(0, "on another assignment", "on another assignment")
    restore(record.course, course.root.parent / backup)
    record.moved(6, "the gradebook was restored")

    for old, new, penalty in ((3, 4, 3), (4, 0, 6), (0, 4, 3)):
        tiny.edit(course.root / "course.toml", f"slip_days = {old}", f"slip_days = {new}")
        read_grades(record.course, ["next"])
        record.moved(penalty, "the late policy changed")

    # By hand, behind bvkit's back.
    write_files(course.submitted("s1", "tiny"), {"timestamp.txt": f"{ago(70):%Y-%m-%d %H:%M} UTC".encode()})
    staff.get("/history")
    record.moved(0, "their work on another assignment changed")
    make_count(record.course, "tiny", "s1", late.key)
    record.moved(3, "staff chose other work of theirs on another assignment")
    shutil.rmtree(course.submitted("s1", "tiny"))
    grade(record.course, "next", engine)
    record.moved(0, "their work on another assignment changed")


def test_an_import_moves_them_and_a_section_has_its_own_order(course, record, tmp_path):
    with writing(course) as db:
        update_people(db, [Person("s1", "Simulated", "Student 1", lms_user_id="11")])
        set_sections(db, {"s1": ["A"]})
    tiny.edit(course.root / "course.toml", "slip_days = 3", "slip_days = 2")
    follow_dates(record.course)
    with zipfile.ZipFile(download := tmp_path / "download.zip", "w") as archive:
        archive.writestr("simulated_LATE_11_7_tiny.ipynb", bytes(Work(course)))
    import_download(record.course, "tiny", download)
    record.moved(3, "their work on another assignment was imported")
    set_dates(record.course, "tiny", {"due": f"{ago(10):%Y-%m-%d %H:%M} +0000"}, section="A")
    record.moved(0, "their section's due date changed on another assignment")
    change_sections(record.course, "s1", [])
    record.moved(3, "as their sections changed")
    # The move is not blamed for what was done by hand before it.
    shutil.rmtree(course.submitted("s1", "tiny"))
    change_sections(record.course, "s1", ["B"])
    record.moved(0, "their work on another assignment changed")


def test_a_rename_leaves_a_tie_as_it_was(course, record):
    due = f"{ago(36):%Y-%m-%d %H:%M} +0000"
    for name in ("tiny", "next"):
        set_dates(record.course, name, {"due": due})
    upload_for(record.course, "tiny", "s1", {"tiny.ipynb": bytes(Work(course))})
    rename_assignment(record.course, "tiny", "first")
    assert account_of(record.course, "s1").spent == {"next": 2, "first": 1}


def test_a_course_without_them_never_mentions_them(course, handed_out, student, staff):
    set_dates(Course(course.root), "tiny", {"due": "2020-01-10"})
    hand_in(student, Work(course))
    pages = student.get("/"), student.get("/assignments/tiny/"), staff.get("/staff/tiny/students/s1/")
    assert not any("slip day" in words(page).lower() for page in pages)
    assert student.get("/api/assignments/tiny").json["slip_days"] is None


@pytest.mark.browser
def test_the_pages_are_accessible_and_fit_a_phone(record, page_of, axe):
    for login, path in (("s1", "/"), ("s1", "/assignments/tiny/"), ("ta1", "/staff/next/students/s1/")):
        page = page_of(login, viewport={"width": 375, "height": 800})
        page.goto(path)
        assert "slip days" in page.inner_text("main").lower() and not axe(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
