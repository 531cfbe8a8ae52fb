"""What happens to a result when the course changes while the student's code is running."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomlkit
from tiny import ID, Work, edit, scores

from autograder.course.feedback import write_feedback
from autograder.course.scoring.grading import grade, grade_in_groups
from autograder.course.scoring.recording import book_of
from autograder.course.scoring.settling import settle
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.gradebook.backups import restore
from autograder.store.course import Course

WRONG = "def scale(x, factor):\n    return x"


class Meanwhile(Runner):
    """Once the first job of this name has its result, and before the caller has, something else happens."""

    def __init__(self, engine, deed, job="grade"):
        super().__init__(workers=1)
        self.engine, self.deeds, self.sent = engine, {job: deed}, []

    def send(self, job, /, *args):
        self.sent.append(job)
        value = self.engine.send(job, *args)
        self.deeds.pop(job, lambda: None)()
        return value

    def _stop(self):
        pass


def allow_seconds(course, seconds):
    settings = tomlkit.parse((path := course.root / "course.toml").read_text())
    settings["limits"]["seconds"] = seconds
    path.write_text(tomlkit.dumps(settings))


def alone(course, deed):
    """As restoring, renaming and erasing are done. It would never end if the run held any lock."""

    def locked():
        with course.lock():
            deed()

    return locked


def test_a_result_for_replaced_work_never_overwrites_the_newer_one(course, engine):
    def hand_in_again():
        Work(course).submit()
        grade(course, ID, engine)

    Work(course, scale=WRONG).submit()
    assert scores(grade(course, ID, Meanwhile(engine, hand_in_again))["s1"]) == [3, 3, 4]
    assert scores(standings(course, ID)["s1"].result) == [3, 3, 4]


def test_two_runs_that_grade_the_same_work_record_its_change_once(course, engine):
    Work(course, scale=WRONG).submit()
    grade(course, ID, engine)
    Work(course).submit()
    busy = Meanwhile(engine, lambda: grade(course, ID, engine))
    assert scores(grade(course, ID, busy)["s1"]) == [3, 3, 4]
    assert (course.root / "score-changes.csv").read_text().count("scale") == busy.sent.count("grade") == 1


@pytest.mark.parametrize("is_graded_meanwhile", [False, True])
def test_a_result_from_an_older_master_is_worked_out_again(course, engine, is_graded_meanwhile):
    def mend():
        edit(course.checks(ID) / "checks.py", "data(rng), -1.5)", "data(rng), 1.0)")
        if is_graded_meanwhile:
            grade(course, ID, engine)

    Work(course, scale=WRONG).submit()
    assert scores(grade(course, ID, Meanwhile(engine, mend))["s1"]) == [3, 3, 2]
    assert scores(standings(course, ID)["s1"].result) == [3, 3, 2]


def test_a_result_under_older_limits_never_overwrites_the_newer_one(course, engine):
    def raise_limit():
        allow_seconds(course, 7)
        grade(Course(course.root), ID, engine)

    Work(course).submit()
    grade(course, ID, Meanwhile(engine, raise_limit))
    assert standings(Course(course.root), ID)["s1"].is_graded


def test_a_hold_that_is_settled_meanwhile_stays_settled(course, engine):
    Work(course, scale="def scale(x, factor):\n    import not_here").submit()
    busy = Meanwhile(engine, lambda: settle(course, ID, "s1", engine, accept=True))
    assert scores(grade(course, ID, busy)["s1"]) == [3, 3, 0]
    assert standings(course, ID)["s1"].is_graded


@pytest.mark.parametrize(("step", "job"), [(grade, "grade"), (write_feedback, "draw")])
def test_a_student_who_is_erased_meanwhile_does_not_come_back(course, engine, step, job):
    def erase():
        for folder in (*course.root.glob("*/gone"), course.root / ".bvkit-cache"):
            shutil.rmtree(folder, ignore_errors=True)

    Work(course, scale=WRONG).submit("gone")
    assert not step(course, ID, Meanwhile(engine, alone(course, erase), job))
    assert not list(course.root.rglob("gone"))
    assert step is write_feedback or "gone" not in book_of(course, course.assignment(ID)).roster


def test_an_assignment_that_is_renamed_meanwhile_does_not_come_back(course, engine):
    Work(course).submit()
    rename = alone(course, lambda: course.source(ID).rename(course.source("other")))
    with pytest.raises(CourseError, match="no notebook in source/tiny"):
        grade(course, ID, Meanwhile(engine, rename))
    assert not course.autograded("s1", ID).exists()


def test_scores_reach_a_gradebook_that_is_restored_meanwhile(course, engine):
    Work(course).submit()
    grade(course, ID, Meanwhile(engine, alone(course, lambda: restore(course, None))))
    assert scores(standings(course, ID)["s1"].result) == [3, 3, 4]


def test_a_loop_holds_up_neither_its_batch_nor_its_own_mended_work(course, engine):
    allow_seconds(course, 600)
    for student in ("loops", "mends"):
        Work(course, scale="def scale(x, factor):\n    import time; time.sleep(1e6)").submit(student)
    Work(course).submit("right")
    groups = grade_in_groups(Course(course.root), ID, engine, ["loops", "mends", "right"])
    with ThreadPoolExecutor(1) as thread:
        try:
            assert list(thread.submit(next, groups).result(timeout=120)) == ["right"]
            Work(course).submit("mends")
            assert scores(thread.submit(next, groups).result(timeout=120)["mends"]) == [3, 3, 4]
        finally:
            shutil.rmtree(course.root / "submitted")
        assert thread.submit(list, groups).result(timeout=120) == []


@pytest.mark.parametrize(("line", "runs"), [("import time; time.sleep(0.5)", 1), ("import not_here", 2)])
def test_a_hold_is_run_again_only_if_its_cause_can_go_away(course, engine, line, runs):
    allow_seconds(course, 0.25)
    Work(course, scale=f"def scale(x, factor):\n    {line}\n    return x * factor").submit()
    counting = Meanwhile(engine, lambda: None)
    for _ in range(2):
        assert grade(Course(course.root), ID, counting)["s1"].status == "held"
    assert counting.sent.count("grade") == runs
