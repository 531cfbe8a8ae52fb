"""The student's page, the API, the staff's page and the grader agree on the work that counts."""

import errno
import io
import itertools
import os
import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from archives import zipped
from tiny import Work
from visitors import hand_in, press, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.exchange import choosing, receiving
from autograder.course.exchange.on_submit import unfinished
from autograder.course.scoring.grading import grade
from autograder.course.scoring.rulings import excuse, give_score
from autograder.course.standing import standings
from autograder.files import read_folder
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import Filter, read_history
from autograder.gradebook.people import add_people
from autograder.lms.importing import import_download
from autograder.model.person import Person
from autograder.store import hand_ins
from autograder.store.course import Course
from autograder.store.hand_ins import HandIn, store
from autograder.store.receipts import receipts_of, split_name
from autograder.store.work_history import work_history

pytestmark = pytest.mark.usefixtures("handed_out")
MEDIAN = "def centre(x):\n    return np.median(x)"
PAGE, API, STAFF = "/assignments/tiny/", "/api/assignments/tiny", "/staff/tiny/students/s1/"


def history(course):
    return work_history(course, "s1", "tiny")


def graded_file(course):
    return course.submission("s1", "tiny").files.get("tiny.ipynb")


def wait(client):
    client.application.extensions["bvkit"].arrivals.wait()


def bring(course, work, time=None):
    return store(course, "s1", "tiny", HandIn({"tiny.ipynb": bytes(work)}, time))


class Killed(BaseException):
    pass


def fail_from(patch, step, failure):
    """Each change to the disk fails from this step on. Returns a list that says whether one did."""
    steps, failed = itertools.count(), []

    def failing(real, is_change=lambda *_, **__: True):
        def call(*arguments, **options):
            if is_change(*arguments, **options) and next(steps) >= step:
                failed.append(True)
                raise failure
            return real(*arguments, **options)

        return call

    # Deleting needs no room.
    for name in ("rename", "replace", *(("unlink", "rmdir") if isinstance(failure, Killed) else ())):
        patch.setattr(os, name, failing(getattr(os, name)))
    patch.setattr(os, "mkdir", failing(os.mkdir, lambda path, *_, **__: not os.path.lexists(path)))
    patch.setattr(io, "open", failing(io.open, lambda _, mode="r", *__, **___: "w" in mode))
    patch.setattr(Path, "touch", failing(Path.touch))
    return failed


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), Killed()])
@pytest.mark.parametrize("deed", ["first", "again", "again without a swap", "undo"])
def test_a_failure_at_any_step_leaves_the_old_work_or_the_new(course, monkeypatch, tmp_path, failure, deed):
    old, new = ({"tiny.ipynb": bytes(Work(course, why=why))} for why in ("Old.", "New."))
    monkeypatch.setattr(os, "fsync", lambda _: None)
    if deed == "again without a swap":
        monkeypatch.setattr(hand_ins, "_swap", lambda *_: False)
    earlier = {"first": [], "undo": [new, old]}.get(deed, [old])
    keys = [receiving.receive(course, "tiny", "s1", files).work.key for files in earlier]
    saved = shutil.copytree(course.root, tmp_path / "saved")
    for step in itertools.count():
        for folder in ("received", "submitted", "superseded"):
            shutil.rmtree(course.root / folder, ignore_errors=True)
            if (saved / folder).exists():
                shutil.copytree(saved / folder, course.root / folder)
        with monkeypatch.context() as patch:
            failed = fail_from(patch, step, failure)
            try:
                if deed == "undo":
                    choosing.undo(course, "tiny", "s1", keys[-1])
                else:
                    receiving.receive(course, "tiny", "s1", new)
                outcomes = [new]
            except OSError:
                outcomes = [old if earlier else {}]
            except Killed:
                outcomes = [new, old if earlier else {}]
        if deed == "again without a swap" and not course.submitters("tiny"):
            # Cut short between two renames, which a restart finishes.
            outcomes = [new]
            unfinished(course)
        for _ in ("before a restart", "after it"):
            files, found = course.submission("s1", "tiny").files, history(course)
            assert files in outcomes
            assert (found.counting.receipt.files(course) if found.counting else {}) == files
            assert len(found.works) == len(found.receipts) == len(keys) + (files == new and deed != "undo")
            unfinished(course)
            outcomes = [files]
        if not failed:
            break
    assert step > 3


def test_an_undated_import_never_replaces_work_with_a_receipt(course, student):
    hand_in(student, sent := Work(course))
    assert bring(course, imported := Work(course, centre=MEDIAN)) == "undated"
    assert bring(course, sent, datetime(2099, 1, 1)) == "unchanged"
    assert graded_file(course) == bytes(sent) and "Came outside this site" in words(student.get(PAGE))
    assert bring(course, imported, datetime(2099, 1, 1)) == "replaced"
    assert [each["counts"] for each in student.get(API).json["receipts"]] == [False, False, True]
    assert hand_in(student, sent).json["counts"] and graded_file(course) == bytes(sent)


def test_a_canvas_download_names_what_it_sets_aside_and_keeps_the_same_works_time(
    course, client_of, tmp_path
):
    with writing(course) as db:
        add_people(
            db, [Person("al", "Al", "Ng", lms_user_id="101"), Person("wei", "Wei", "Li", lms_user_id="102")]
        )
    sent = {student: hand_in(client_of(student), Work(course)).json for student in ("al", "wei")}
    other, same = bytes(Work(course, centre=MEDIAN)), bytes(Work(course).add(""))
    files = {"ngal_101_501_tiny.ipynb": other, "liwei_102_502_mine.ipynb": same}
    (download := tmp_path / "submissions.zip").write_bytes(zipped(files))
    (times := tmp_path / "times.csv").write_text("student,time\nwei,2099-01-01 09:30\n")
    report = "\n".join(import_download(Course(course.root), "tiny", download, times=times))
    assert "0 replaced, 1 unchanged" in report and re.search(r"Set aside.*\(1\): al", report)
    for student, receipt in sent.items():
        assert work_history(course, student, "tiny").counting.receipt.name == receipt["id"]


def test_feedback_on_undated_work_does_not_cover_the_next(course, engine, staff, student):
    for work in (Work(course, centre=MEDIAN), Work(course)):
        bring(course, work)
        grade(course, "tiny", engine)
        assert student.get(API).json["feedback"] is None
        press(staff, f"{STAFF}return")
        assert student.get(API).json["feedback"]


def test_files_put_there_by_hand_are_listed_asked_about_and_restored(course, student):
    (by_hand := Work(course, why="Signs.")).submit()
    assert "outside this site" in words(student.get(PAGE))
    assert hand_in(student, by_hand).json["is_repeat"]
    assert hand_in(student, Work(course)).status_code == 409
    receipt = hand_in(student, Work(course, why="Other.")).json
    student.post(f"{API}/undo", data={"receipt": receipt["id"]})
    assert graded_file(course) == bytes(by_hand) and len(history(course).works) == 2


def test_a_repair_by_staff_is_not_taken_for_the_receipts_files(course, student):
    hand_in(student, Work(course, centre=MEDIAN))
    wait(student)
    (repaired := Work(course)).submit()
    receiving.collect(course, "tiny")
    assert [each["counts"] for each in student.get(API).json["receipts"]] == [False, True]
    assert "Changed by staff" in words(student.get(PAGE))
    student.post(f"{API}/undo", data={"receipt": hand_in(student, Work(course, why="More.")).json["id"]})
    assert graded_file(course) == bytes(repaired)


@pytest.mark.parametrize("damage", [b"", b'{"time": 3', b"\xff\0", None])
def test_a_damaged_receipt_stops_nothing_and_staff_are_told(app, course, staff, student, damage):
    sent = hand_in(student, Work(course)).json
    file = receipts_of(course, "s1")[0].folder(course) / "receipt.json"
    file.unlink() if damage is None else file.write_bytes(damage)
    for _ in range(2):
        (listed,) = student.get(API).json["receipts"]
        assert (listed["timestamp"], listed["counts"]) == (sent["timestamp"], True)
        assert "A receipt was damaged" in words(staff.get(STAFF))
        app.extensions["bvkit"].arrivals.resume()
    with reading(course) as db:
        assert sum("damaged" in event.what for event in read_history(db, Filter())) == 1


def test_earlier_work_counts_again_with_its_time_marks_and_feedback(app, course, engine, staff, student):
    hand_in(student, first := Work(course, why="Signs."))
    grade(course, "tiny", engine)
    set_mark(course, "tiny", "s1", "why", 2, by="ta1")
    press(staff, f"{STAFF}return")
    assert bring(course, imported := Work(course, centre=MEDIAN, why="No idea."), datetime(2099, 1, 1))
    grade(course, "tiny", engine)
    assert "Your score" not in words(student.get(PAGE))
    earlier = history(course).works[0]
    assert "now counts" in press(staff, f"{STAFF}count", work=earlier.key, why="A slip.")
    app.extensions["bvkit"].arrivals.resume()
    receiving.collect(course, "tiny")
    assert bring(course, imported, datetime(2099, 1, 1)) == "overruled"
    wait(staff)
    standing = standings(course, "tiny")["s1"]
    assert graded_file(course) == bytes(first) and standing.result.timestamp == earlier.time
    assert (standing.status, standing.total) == ("complete", 12)
    assert "Your score12 / 12" in words(student.get(PAGE))
    with reading(course) as db:
        events = [(e.by, e.what.split()[0], e.why) for e in read_history(db, Filter("tiny", "s1"))]
    assert {("ta1", "Made", "A slip."), ("ta1", "Returned", "")} <= set(events)


def test_staff_choose_nothing_from_a_stale_page(course, staff, student):
    for why in ("One.", "Two."):
        hand_in(student, Work(course, why=why))
    seen = re.search(r'/count">.*?name="seen" value="(\w+)"', staff.get(STAFF).text, re.DOTALL)[1]
    hand_in(student, last := Work(course, why="Three."))
    staff.post(f"{STAFF}count", data={"work": history(course).works[0].key, "seen": seen})
    assert graded_file(course) == bytes(last)


@pytest.mark.usefixtures("instant")
def test_staff_upload_after_the_close_with_a_time_and_no_attempt(course, staff, student):
    def upload(work, time):
        return press(staff, f"{STAFF}upload", files=(io.BytesIO(bytes(work)), "tiny.ipynb"), time=time)

    hand_in(student, Work(course, centre=MEDIAN))
    press(staff, "/staff/tiny/close")
    before = read_folder(course.submitted("s1", "tiny"))
    assert "still to come" in upload(Work(course), f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%dT%H:%M}")
    assert "cannot be read" in upload(b"{", "") and "not a clear date" in upload(Work(course), "soon")
    assert read_folder(course.submitted("s1", "tiny")) == before
    upload(Work(course), "2020-01-15T09:30")
    wait(staff)
    result, listed = standings(course, "tiny")["s1"].result, student.get(API).json
    assert (result.score, result.timestamp) == (10, datetime(2020, 1, 15, 14, 30))
    assert listed["attempts_left"] == 1 and listed["summary"].startswith("Closed")
    assert [(each["counts"], each["can_undo"]) for each in listed["receipts"]] == [
        (True, False),
        (False, False),
    ]


@pytest.mark.usefixtures("instant")
def test_an_excusal_and_a_given_score_are_shown(course, staff, student, client_of):
    press(staff, "/staff/tiny/due", due="2020-01-01T17:00")
    excuse(course, "tiny", "s1")
    give_score(course, "tiny", "s2", 8)
    assert "You are excused" in words(student.get(PAGE)) and "Overdue" not in words(student.get("/"))
    assert hand_in(student, Work(course)).status_code == 201
    assert student.get(API).json["attempts_left"] == 2 and not student.get(f"{API}/progress").json["busy"]
    page = words(student.get(PAGE))
    assert page.count("You are excused") == 1 and "Set aside" in page and "hand-in counts" not in page
    assert "Set aside" in words(staff.get(STAFF))
    assert "Staff gave you 8 of 12" in words(client_of("s2").get("/"))
    assert set(staff.post(f"{API}/return").json["left_out"]) == {"s1"}
    assert "given a score" in press(staff, "/staff/tiny/return")


@pytest.mark.parametrize(
    ("student", "name", "parts"),
    [
        ("a+b", "a+b+c++1+20270101T101010.000001+ab", ("c++1", "20270101T101010.000001+ab")),
        ("s1", "login+ps+2027-01-01 10:00:00.1 UTC+x-y", ("ps", "2027-01-01 10:00:00.1 UTC+x-y")),
    ],
)
def test_a_receipts_folder_says_whose_it_is(student, name, parts):
    assert split_name(student, name) == parts
