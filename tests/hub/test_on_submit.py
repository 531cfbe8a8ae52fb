import pytest
import tiny
from hub.running import set_hub
from hub.students import Student

from autograder.engine import Engine
from autograder.hub import on_submit, watcher
from autograder.hub.receipts import Receipt, receipts_of
from autograder.hub.watcher import Watcher

MEDIAN = "def centre(x):\n    return np.median(x)"


class Crash(BaseException):
    pass


@pytest.fixture
def look(site, engine, monkeypatch):
    """One round of a newly started watcher, with these settings. Returns what became of s1's submissions."""
    monkeypatch.setattr(watcher, "Engine", lambda root: engine)
    monkeypatch.setattr(Engine, "close", lambda self: None)

    def look(**settings):
        set_hub(site.course.root, folder=str(site.root), **settings)
        Watcher(site.course.root).look()
        return [receipt.outcome for receipt in receipts_of(site, "s1", tiny.ID)]

    return look


def scores(site, student="s1"):
    return tiny.scores(site.course.result(student, tiny.ID))


def test_by_default_it_only_keeps_and_turning_it_on_returns_nothing_old(site, look):
    student = Student(site, "s1")
    student.submit()
    assert look() == ["kept"]
    assert look(grade_on_submit=True, feedback_attempts=1) == ["kept"]
    assert site.course.result("s1", tiny.ID) is None and student.feedback() == [None]


def test_it_grades_without_telling_the_student_unless_asked(site, look):
    student = Student(site, "s1")
    student.submit(centre=MEDIAN)
    assert look(grade_on_submit=True) == ["graded"]
    assert scores(site) == [0, 3, 4] and student.feedback() == [None]
    assert "image/png" in (site.course.autograded("s1", tiny.ID) / tiny.FILE).read_text()


def test_past_the_last_attempt_work_counts_but_gets_only_a_note(site, look):
    student, other = Student(site, "s1"), Student(site, "s2")
    student.submit(centre=MEDIAN)
    assert look(grade_on_submit=True, feedback_attempts=1) == ["returned"]
    student.submit()
    other.submit(centre=MEDIAN)
    assert look(grade_on_submit=True, feedback_attempts=1) == ["returned", "graded"]
    first, second = student.feedback()
    assert "That is the median." in first
    assert "You have used your 1 attempt " in second and "centre" not in second
    assert scores(site) == [3, 3, 4]
    assert "That is the median." in other.feedback()[0]


def test_a_held_or_replaced_submission_uses_no_attempt(site, look):
    student = Student(site, "s1")
    (student.submit() / tiny.FILE).write_text("not a notebook")
    assert look(grade_on_submit=True, feedback_attempts=1) == ["held"]
    student.submit()
    student.submit(centre=MEDIAN)
    assert look(grade_on_submit=True, feedback_attempts=1) == ["held", "replaced", "returned"]
    held, replaced, returned = student.feedback()
    assert "not a zero" in held and "submitted again" in replaced and "That is the median." in returned


@pytest.mark.parametrize(
    "owner, step",
    [
        (on_submit, "collect"),
        (on_submit, "write_feedback"),
        (on_submit, "return_feedback"),
        (Receipt, "settle"),
    ],
)
def test_a_crash_at_any_step_loses_and_repeats_nothing(site, look, monkeypatch, owner, step):
    def crash(*args):
        raise Crash

    student = Student(site, "s1")
    student.submit(centre=MEDIAN)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(owner, step, crash)
        look(grade_on_submit=True, feedback_attempts=1)
    assert look(grade_on_submit=True, feedback_attempts=1) == ["returned"]
    (page,) = site.feedback("s1").iterdir()
    sent = page.stat().st_ino, page.stat().st_mtime_ns
    assert look(grade_on_submit=True, feedback_attempts=1) == ["returned"]
    assert (page.stat().st_ino, page.stat().st_mtime_ns) == sent
    assert "That is the median." in student.feedback()[0]


def test_work_waits_while_the_course_is_broken(site, look):
    checks = site.course.checks(tiny.ID) / "checks.py"
    Student(site, "s1").submit()
    checks.unlink()
    assert look(grade_on_submit=True, feedback_attempts=1) == ["waiting"]
    checks.write_text(tiny.CHECKS)
    assert look(grade_on_submit=True, feedback_attempts=1) == ["returned"]
