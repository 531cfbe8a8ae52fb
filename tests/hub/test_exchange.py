import os
import shutil
from datetime import UTC, datetime

import pytest
import tiny
from hub.students import Student
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nbgrader.apps import NbGraderAPI
from traitlets.config import Config

from autograder.course.feedback import write_feedback
from autograder.course.grading import grade
from autograder.course.nbgrader_setup import configure
from autograder.errors import CourseError
from autograder.hub import mailbox
from autograder.hub.exchange import hand_out
from autograder.hub.receipts import receipts_of, receive
from autograder.store.course import Course

# nbgrader's API misspells an argument of its own.
pytestmark = pytest.mark.filterwarnings("ignore:Passing unrecognized arguments")

MEDIAN = "def centre(x):\n    return np.median(x)"


@pytest.fixture
def formgrader(site):
    config = Config()
    configure(config, site.course.root)
    return NbGraderAPI(config=config)


def collected(site, student="s1"):
    return sorted(path.name for path in site.course.submitted(student, tiny.ID).iterdir())


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def test_nothing_is_handed_out_without_a_hub_or_from_a_copy_of_the_course(site, tmp_path):
    copy = Course(shutil.copytree(site.course.root, tmp_path / "copy"))
    assert not hand_out(copy, tiny.ID)
    site.course_link.unlink()
    assert not hand_out(site.course, tiny.ID)


def test_an_unbuilt_release_leaves_the_last_one_handed_out(site):
    shutil.rmtree(site.course.release(tiny.ID))
    with pytest.raises(CourseError, match="bvkit release tiny"):
        hand_out(site.course, tiny.ID)
    assert (site.outbound / tiny.ID / tiny.FILE).is_file()


def test_formgrader_withdraws_and_releases_without_opening_the_exchange(site, formgrader):
    mode = site.exchange.stat().st_mode
    assert formgrader.unrelease(tiny.ID)["success"]
    assert formgrader.get_released_assignments() == set()
    assert formgrader.release_assignment(tiny.ID)["success"]
    assert formgrader.get_released_assignments() == {tiny.ID}
    assert site.exchange.stat().st_mode == mode


def test_the_latest_is_collected_and_only_its_student_gets_its_feedback(site, formgrader, engine):
    first, second = Student(site, "s1"), Student(site, "s2")
    first.submit()
    first.submit(centre=MEDIAN)
    second.submit()
    assert "tiny: 2" in formgrader.collect(tiny.ID)["log"]
    assert "tiny: 0" in formgrader.collect(tiny.ID)["log"]
    assert "Generate it first" in formgrader.release_feedback(tiny.ID)["log"]
    write_feedback(site.course, tiny.ID, engine)
    assert formgrader.release_feedback(tiny.ID, "s1")["success"]
    older, newer = first.feedback()
    assert older is None and "That is the median." in newer
    assert second.feedback() == [None]


def test_feedback_is_offered_although_another_notebook_was_submitted_too(site, formgrader, engine):
    student = Student(site, "s1")
    (student.folder / "Untitled.ipynb").write_text('{"cells": [], "metadata": {}, "nbformat": 4}')
    student.submit(centre=MEDIAN)
    formgrader.collect(tiny.ID)
    write_feedback(site.course, tiny.ID, engine)
    formgrader.release_feedback(tiny.ID)
    assert "That is the median." in student.feedback()[0]


def test_work_from_elsewhere_is_named_and_stops_nobodys_feedback(site, formgrader, engine):
    tiny.Work(site.course).submit("imported")
    student = Student(site, "s1")
    student.submit()
    formgrader.collect(tiny.ID)
    write_feedback(site.course, tiny.ID, engine)
    assert "not returned here: imported" in formgrader.release_feedback(tiny.ID)["log"]
    assert student.feedback()[0]


def test_who_and_when_come_from_the_system(site, formgrader, engine):
    folder = Student(site, "s1").submit()
    (folder / "timestamp.txt").write_text("2001-01-01 00:00:00 UTC")
    for path in (*folder.iterdir(), folder):
        os.utime(path, (0, 0))
    folder.rename(folder.with_name("s2+tiny+2001-01-01 00:00:00.000000 UTC+abc"))
    formgrader.collect(tiny.ID)
    results = grade(site.course, tiny.ID, engine)
    assert list(results) == ["s1"]
    assert 0 <= (now() - results["s1"].timestamp).total_seconds() < 3600


def test_a_change_before_it_is_received_moves_its_time(site):
    folder = Student(site, "s1").submit()
    submitted = folder.stat().st_ctime_ns
    while (folder / tiny.FILE).stat().st_ctime_ns <= submitted:
        (folder / tiny.FILE).write_text("later")
    assert mailbox.read_parcel(folder).changed_ns == (folder / tiny.FILE).stat().st_ctime_ns


def test_once_received_it_cannot_be_changed_or_withdrawn(site, formgrader, engine):
    student = Student(site, "s1")
    withdrawn, changed = student.submit(), student.submit(centre=MEDIAN)
    receive(site)
    shutil.rmtree(withdrawn)
    (changed / tiny.FILE).write_bytes(bytes(tiny.Work(site.course)))
    formgrader.collect(tiny.ID)
    assert len(receipts_of(site, "s1", tiny.ID)) == 2
    assert tiny.scores(grade(site.course, tiny.ID, engine)["s1"]) == [0, 3, 4]


def test_an_instructors_repair_survives_the_next_collection(site, formgrader):
    Student(site, "s1").submit(centre=MEDIAN)
    formgrader.collect(tiny.ID)
    repaired = tiny.Work(site.course).submit("s1")
    formgrader.collect(tiny.ID)
    assert "median" not in repaired.read_text()


def test_links_and_pipes_are_left_and_named(site, formgrader):
    folder = Student(site, "s1").submit()
    (folder / "answers.ipynb").symlink_to(site.course.master(tiny.ID))
    (folder / "checks").symlink_to(site.course.checks(tiny.ID))
    os.mkfifo(folder / "pipe")
    log = formgrader.collect(tiny.ID)["log"]
    assert "'answers.ipynb': it is a link" in log and "'pipe': it is not an ordinary file" in log
    assert not {"answers.ipynb", "checks", "pipe"} & set(collected(site))
    assert {tiny.FILE, "not-collected.txt"} <= set(collected(site))


def test_a_link_to_another_students_submission_is_not_one(site):
    folder = Student(site, "s1").submit()
    (site.inbound("s2") / folder.name).symlink_to(folder)
    receive(site)
    assert receipts_of(site, "s2", tiny.ID) == []


def test_it_waits_until_submit_has_finished(site):
    folder = Student(site, "s1").submit()
    folder.chmod(0o755)
    receive(site)
    assert receipts_of(site, "s1", tiny.ID) == []
    folder.chmod(0o777)
    receive(site)
    assert len(receipts_of(site, "s1", tiny.ID)) == 1


def test_an_assignment_that_is_not_handed_out_cannot_be_submitted(site):
    Student(site, "s1").submit()
    shutil.rmtree(site.outbound / tiny.ID)
    receive(site)
    assert receipts_of(site, "s1", tiny.ID) == []


def test_bulk_is_left_behind_but_never_the_notebook(site, formgrader, monkeypatch):
    monkeypatch.setattr(mailbox, "MAX_ENTRIES", 10)
    folder = Student(site, "s1").submit()
    with (folder / "a-huge.csv").open("wb") as sparse:
        sparse.truncate(mailbox.MAX_BYTES)
    for number in range(20):
        (folder / f"b{number}.txt").touch()
    log = formgrader.collect(tiny.ID)["log"]
    assert "over 100 MB" in log and "over 10 files" in log
    assert tiny.FILE in collected(site) and "a-huge.csv" not in collected(site)


names = (
    st.binary(min_size=1, max_size=80)
    .filter(lambda n: not {0, 47} & set(n) and n.strip(b"."))
    .map(os.fsdecode)
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    ending=names,
    file=names | st.sampled_from(["timestamp.txt", "receipt.json", "x.ipynb"]),
    nested=st.booleans(),
)
def test_no_name_stops_the_receiving(site, ending, file, nested):
    shutil.rmtree(site.received / "s1", ignore_errors=True)
    folder = site.inbound("s1") / f"s1+tiny+{ending}"
    path = folder / file / "inner" if nested else folder / file
    path.parent.mkdir(parents=True)
    path.write_text("text")
    (folder / mailbox.SECRET_FILE).write_bytes(b"\xff" * 128)
    folder.chmod(0o777)
    receive(site)
    shutil.rmtree(folder)
    assert len(receipts_of(site, "s1", tiny.ID)) == ending.isprintable()
