"""Grades go back to the LMS."""

# The fixtures are imported by name.
# ruff: noqa: F811

import json
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
import tiny
import tiny_quiz
from hypothesis import given
from hypothesis import strategies as st
from lti.services_lms import app, as_json, learner, lms, site_of  # noqa: F401
from marking import Marker, set_rubric
from visitors import press, signed_in, words

from autograder.course.by_hand.marking import set_mark
from autograder.course.due_dates import set_dates
from autograder.course.exchange.handing_out import hand_out
from autograder.course.exchange.receiving import upload_for
from autograder.course.exchange.returning import return_feedback
from autograder.course.extending import extend
from autograder.course.quizzes import deciding
from autograder.course.quizzes.marks import read_quiz
from autograder.course.quizzes.papers import templates_in_use
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.students import add_student, change_id, drop_students
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.course.scoring.rulings import excuse, give_score, withdraw_excusal, withdraw_score
from autograder.gradebook.backups import back_up
from autograder.gradebook.connection import backups
from autograder.gradebook.lms_grades import Graded
from autograder.lti import following, sending
from autograder.lti.columns import note_column, tag_of
from autograder.lti.following import Follower
from autograder.model.person import Person

WORK = Graded(tiny.ID)


@pytest.fixture
def look(app, lms):
    """The LMS lists s1 to s5. Calling this does one round."""
    lms.members = [learner(f"s{n}") for n in range(1, 6)]
    app.extensions["lms"].look()
    return app.extensions["lms"].look


@pytest.fixture
def staff(app):
    return signed_in(app, "ta1")


def give(course, **scores):
    for student, score in scores.items():
        give_score(course, tiny.ID, student, score)


def hand_in(course, engine, student="s1", at="2026-01-02 10:00:00", **answers):
    tiny.Work(course, **answers).submit(student).with_name("timestamp.txt").write_text(f"{at} UTC")
    grade(course, tiny.ID, engine)


def refusing(account, status):
    def meddle(request):
        if request.path.endswith("/scores") and account in ("", json.loads(request.data)["userId"]):
            return as_json({"errors": {"message": "Simulated trouble"}}, status)
        return None

    return meddle


def test_only_what_is_returned_is_sent_and_then_each_change(course, engine, lms, look, staff):
    hand_in(course, engine)
    return_feedback(course, tiny.ID, autograded_only=True)
    look()
    set_mark(course, tiny.ID, "s1", "why", 1, by="ta1")
    look()
    assert not lms.scores and not lms.columns

    return_feedback(course, tiny.ID)
    look()
    set_mark(course, tiny.ID, "s1", "why", 2, by="ta1")
    look()
    (_, first), (_, second) = lms.scores
    assert [(each["scoreGiven"], each["scoreMaximum"]) for each in (first, second)] == [(11, 12), (12, 12)]
    assert first["submission"] == {"submittedAt": "2026-01-02T10:00:00.000+00:00"}
    assert "submission" not in second

    # An edit of the settings leaves no history.
    tiny.edit(settings := course.root / "course.toml", "\n[due]", '\n[due]\ntiny = "2026-01-01 23:00"')
    tiny.edit(settings, "# timezone =", "timezone =")
    tiny.edit(settings, "percent_per_day = 0", "percent_per_day = 50")
    look()
    assert lms.grades() == {"u-s1": 6}
    extend(type(course)(course.root), tiny.ID, ["s1"], timedelta(days=1))
    look()
    assert lms.grades() == {"u-s1": 12}

    hand_in(course, engine, at="2026-01-03 10:00:00", centre="def centre(x):\n    return 0")
    look()
    assert lms.grades() == {"u-s1": 12}
    assert "For 1 student the LMS has an earlier grade" in words(staff.get("/staff/lms"))


def test_an_edit_of_the_rubric_and_a_forced_regrade_are_sent(course, engine, lms, look, staff):
    set_rubric(course)
    hand_in(
        course, engine, why="Signs would cancel.", scale="def scale(x, factor):\n    return x * abs(factor)"
    )
    marker = Marker(staff)
    marker.save(marker.open("s1"), 1)
    return_feedback(course, tiny.ID)
    look()
    first, second = marker.items
    marker.edit((first, "1", "Signs"), (second, "1", "Large errors"))
    look()
    # A slip in a check holds everyone's work, which must not empty the column.
    tiny.edit(checks := course.checks(tiny.ID) / "checks.py", "np.var, data", "np.std, data")
    assert grade(course, tiny.ID, engine)["s1"].status == "held"
    look()
    tiny.edit(checks, "np.std, data", "np.var, data")
    tiny.edit(checks, "data(rng), -1.5", "data(rng), 1.5")
    grade(course, tiny.ID, engine, force=True)
    look()
    assert [each["scoreGiven"] for _, each in lms.scores] == [9.5, 9, 11]


def test_a_penalty_that_slip_days_move_to_another_assignment_is_sent(course, engine, lms, look):
    for place in (course.source, course.checks, course.release):
        shutil.copytree(place(tiny.ID), place("next"))
    tiny.edit(settings := course.root / "course.toml", "percent_per_day = 0", "percent_per_day = 25")
    tiny.edit(settings, "slip_days = 0", "slip_days = 3")
    for name, hours in ((tiny.ID, 60), ("next", 36)):
        hand_out(type(course)(course.root), name)
        due = datetime.now(UTC) - timedelta(hours=hours)
        set_dates(type(course)(course.root), name, {"due": f"{due:%Y-%m-%d %H:%M} +0000"})
    course, work = type(course)(course.root), {tiny.FILE: bytes(tiny.Work(course))}
    upload_for(course, "next", "s1", work)
    grade(course, "next", engine)
    set_mark(course, "next", "s1", "why", 2, by="ta1")
    return_feedback(course, "next")
    look()
    upload_for(course, tiny.ID, "s1", work)
    look()
    excuse(course, tiny.ID, "s1")
    look()
    assert [each["scoreGiven"] for _, each in lms.scores] == [12, 6, 12]


def test_a_change_to_a_returned_quiz_is_sent(course, lms, look):
    tiny_quiz.write_into(course)
    tiny_quiz.sit(course, "s1", right=[0])
    deciding.return_marks(course, tiny.ID)
    look()
    for is_excused in (True, False):
        deciding.set_excused(course, tiny.ID, "s1", is_excused)
        look()
    deciding.set_dropped(course, tiny.ID, templates_in_use(course, tiny.ID)[-1].name, True)
    look()
    returned = read_quiz(course, tiny.ID).standings()["s1"].total
    assert returned != 1
    assert [each.get("scoreGiven") for _, each in lms.scores] == [1, None, 1, returned]


def test_excused_and_held_work_is_taken_back_and_never_zero(course, engine, lms, look):
    hand_in(course, engine)
    set_mark(course, tiny.ID, "s1", "why", 1, by="ta1")
    return_feedback(course, tiny.ID)
    excuse(course, tiny.ID, "s2")
    look()
    excuse(course, tiny.ID, "s1")
    look()
    withdraw_excusal(course, tiny.ID, "s1")
    look()
    (course.submitted("s1", tiny.ID) / tiny.FILE).write_text("not a notebook")
    assert grade(course, tiny.ID, engine)["s1"].status == "held"
    look()
    sent = [(each["userId"], each.get("scoreGiven")) for _, each in lms.scores]
    assert sent == [("u-s1", 11), ("u-s1", None), ("u-s1", 11), ("u-s1", None)]


def test_a_quiz_has_its_own_column_and_a_retake_counts_once_returned(course, lms, look):
    tiny_quiz.write_into(course)
    tiny_quiz.sit(course, "s1", right=[0])
    look()
    assert not lms.scores
    deciding.return_marks(course, tiny.ID)
    deciding.allow_retake(course, tiny.ID, "s1")
    tiny_quiz.sit(course, "s1")
    look()
    assert lms.grades() == {"u-s1": 1}
    deciding.return_marks(course, tiny.ID)
    look()
    assert lms.grades() == {"u-s1": 3}
    assert [each["label"] for each in lms.columns.values()] == ["tiny (quiz)"]


def test_nothing_is_sent_twice_after_a_restart_or_a_rename(course, engine, lms, look):
    give(course, s1=0, s2=5)
    look()
    rename_assignment(course, tiny.ID, "small")
    change_id(course, "s2", "s22")
    look()
    (look := site_of(course, engine).extensions["lms"].look)()
    assert len(lms.scores) == 2
    lms.calls.clear()
    look()
    assert not lms.calls
    give_score(course, "small", "s22", 6)
    withdraw_score(course, "small", "s1")
    look()
    assert lms.grades() == {"u-s2": 6}


@pytest.mark.parametrize("status", [409, 500])
def test_one_failure_blocks_nobody_shows_and_survives_a_restart(
    course, engine, lms, look, staff, monkeypatch, status
):
    lms.meddle = refusing("u-s1", status)
    give(course, s1=1, s2=2)
    look()
    assert lms.grades() == {"u-s2": 2}
    assert "1 grade could not be sent" in words(staff.get("/"))
    assert f"answered {status}: Simulated trouble. Students: s1" in words(staff.get("/staff/lms"))
    lms.meddle = lambda request: None
    (look := site_of(course, engine).extensions["lms"].look)()
    assert lms.grades() == {"u-s2": 2}
    monkeypatch.setattr(
        following, "now", later := lambda: datetime.now(UTC).replace(tzinfo=None) + sending.FIRST_WAIT
    )
    monkeypatch.setattr(sending, "now", later)
    look()
    assert lms.grades() == {"u-s1": 1, "u-s2": 2}
    assert "could not be sent" not in words(staff.get("/"))


def test_an_lms_that_is_down_is_left_in_peace(course, lms, look, staff):
    lms.meddle = refusing("", 503)
    give(course, s1=1, s2=2, s3=3, s4=4, s5=5)
    look()
    look()
    assert sum("/scores" in call for call in lms.calls) == sending.MOST_UNANSWERED
    lms.meddle = lambda request: None
    press(staff, "/staff/lms/retry")
    look()
    assert len(lms.grades()) == 5


@pytest.mark.parametrize(("status", "is_cleared"), [(422, False), (504, True)])
def test_a_grade_is_taken_back_only_if_it_may_have_arrived(course, lms, look, status, is_cleared):
    lms.meddle = refusing("", status)
    give(course, s1=1)
    look()
    lms.meddle = lambda request: None
    excuse(course, tiny.ID, "s1")
    look()
    assert [each["gradingProgress"] for _, each in lms.scores] == ["NotReady"] * is_cleared


def test_a_dropped_students_grade_waits_for_their_return(course, lms, look, staff):
    lms.meddle = refusing("", 422)
    give(course, s1=1)
    look()
    drop_students(course, ["s1"])
    lms.meddle = lambda request: None
    look()
    assert "could not be sent" not in words(staff.get("/")) and not lms.scores
    add_student(course, Person("s1"))
    look()
    assert lms.grades() == {"u-s1": 1}


def test_undoing_a_link_takes_back_the_grade(course, lms, look, staff):
    give(course, s1=1, s2=2)
    look()
    press(staff, "/staff/lms/unlink", account="u-s1", student="s1")
    look()
    assert lms.grades() == {"u-s2": 2}
    press(staff, "/staff/lms/link", account="u-s1", student="s1")
    look()
    assert lms.grades() == {"u-s1": 1, "u-s2": 2}


def test_a_picked_column_is_found_on_any_page(course, lms, look):
    for _ in range(4):
        lms.add_column(tag="another")
    picked = lms.add_column(resourceId=tag_of(course, WORK), resourceLinkId="link")
    give(course, s1=1)
    look()
    assert (len(lms.columns), lms.grades(picked)) == (5, {"u-s1": 1})


def test_a_picked_column_takes_over_from_one_that_was_made(course, app, lms, look, staff):
    give(course, s1=1)
    look()
    (made,) = lms.columns
    note_column(course, WORK, lms.among, picked := lms.add_column(resourceLinkId="link"))
    look()
    assert lms.grades(picked) == {"u-s1": 1}
    assert "two columns" in words(staff.get("/"))
    del lms.columns[made]
    app.extensions["lms"].wake()
    look()
    assert "two columns" not in words(staff.get("/"))


def test_a_link_that_is_picked_anew_stops_taking_the_earlier_choices_grades(course, lms, look):
    tiny_quiz.write_into(course)
    # The LMS may keep the id that the first choice gave it.
    picked = lms.add_column(resourceId=tag_of(course, WORK), resourceLinkId="link")
    note_column(course, WORK, lms.among, picked)
    give(course, s1=1, s2=2)
    look()
    note_column(course, Graded(tiny.ID, "quiz"), lms.among, picked)
    tiny_quiz.sit(course, "s1")
    deciding.return_marks(course, tiny.ID)
    look()
    give(course, s1=11, s2=12)
    look()
    assert [lms.grades(url) for url in lms.columns] == [{"u-s1": 3}, {"u-s1": 11, "u-s2": 12}]


def test_a_fault_is_forgotten_with_its_assignments_name(course, app, look, staff):
    give(course, s1=1)
    app.extensions["lms"].faults = {tiny.ID: "Simulated trouble"}
    rename_assignment(course, tiny.ID, "small")
    look()
    assert "could not be worked out" not in words(staff.get("/"))


def test_a_deleted_column_is_made_again_only_when_asked(course, lms, look, staff):
    give(course, s1=1)
    look()
    lms.columns.clear()
    give(course, s2=2)
    look()
    assert "was deleted in the LMS" in words(staff.get("/")) and not lms.columns
    press(staff, "/staff/lms/columns/tiny/work")
    look()
    assert lms.grades() == {"u-s1": 1, "u-s2": 2}
    press(staff, "/staff/lms/columns/tiny/work", stop="")
    give(course, s2=3)
    look()
    assert lms.grades()["u-s2"] == 2


def test_grades_from_before_the_connection_wait_to_be_asked_for(course, lms, look, staff):
    give(course, s1=1)
    lms.connect(course, "c2")
    look()
    assert "returned before the LMS was connected" in words(staff.get("/staff/lms")) and not lms.columns
    press(staff, "/staff/lms/columns/tiny/work")
    look()
    assert lms.grades() == {"u-s1": 1}


def test_a_copy_sends_nothing_until_staff_say(course, engine, lms, look, tmp_path):
    give(course, s1=1)
    copy = type(course)(shutil.copytree(course.root, tmp_path / "copy"))
    (other := site_of(copy, engine)).extensions["lms"].look()
    assert not lms.scores
    assert "until you say so" in words((staff := signed_in(other, "ta1")).get("/"))
    press(staff, "/staff/lms/resume")
    other.extensions["lms"].look()
    assert lms.grades() == {"u-s1": 1}


def test_a_restored_gradebook_sends_nothing_until_staff_say(course, lms, look, staff):
    give(course, s1=1)
    back_up(course)
    earlier = backups(course)[-1]
    give(course, s1=2)
    look()
    restore(course, earlier)
    look()
    assert lms.grades() == {"u-s1": 2}
    press(staff, "/staff/lms/resume")
    look()
    assert lms.grades() == {"u-s1": 1}


def test_the_thread_gives_way_to_a_rush_and_then_sends(course, lms, look):
    give(course, s1=1)
    rush = [True]
    (follower := Follower(lambda: course, lambda: bool(rush))).look()
    assert not lms.scores
    rush.clear()
    with follower.running():
        deadline = time.monotonic() + 30
        while not lms.scores and time.monotonic() < deadline:
            time.sleep(0.02)
    assert lms.grades() == {"u-s1": 1}


@given(st.integers(1, 10**6))
def test_waits_grow_up_to_an_hour(tries):
    assert (
        sending.FIRST_WAIT <= sending.wait_after(tries) <= sending.wait_after(tries + 1) <= timedelta(hours=1)
    )
