"""The roster follows the LMS's."""

# The fixtures are imported by name.
# ruff: noqa: F811

import pytest
from lti.services_lms import ISSUER, Lms, app, as_json, learner, lms  # noqa: F401
from visitors import press, signed_in, words
from werkzeug import Response

from autograder.course.record.sections import change_sections
from autograder.course.record.students import add_student, drop_students, erase_student
from autograder.gradebook.connection import reading
from autograder.gradebook.history import Filter, count_history
from autograder.gradebook.people import enrolled_ids, read_people
from autograder.gradebook.sections import members
from autograder.lti.connecting import let_go_of_course
from autograder.model.person import Person
from autograder.store.lms_team import whole_team

CLASS = {f"s{n}" for n in range(8)}
TEACHER = learner("prof", roles=["Instructor"])


@pytest.fixture
def follow(course, app, lms):
    """The LMS lists the class. Calling this reads its roster, and returns ours."""

    def follow(*without):
        lms.members = [each for each in lms.members if each["user_id"].removeprefix("u-") not in without]
        app.extensions["lms"].wake(with_roster=True)
        app.extensions["lms"].look()
        with reading(course) as db:
            return enrolled_ids(db)

    lms.members = [TEACHER, *map(learner, sorted(CLASS))]
    assert follow() == CLASS
    return follow


def test_it_adds_drops_and_brings_back_only_those_from_the_lms(course, lms, follow):
    add_student(course, Person("auditor", email="auditor@uni.example"))
    drop_students(course, ["s2"])
    assert follow("s1", "s2") == CLASS - {"s1", "s2"} | {"auditor"}
    lms.members += [learner("s1"), learner("s2"), learner("s8", email="s8@uni.example")]
    lms.members += [learner("gone", status="Inactive"), learner("ta1"), learner("parent", roles=["Mentor"])]
    assert follow() == CLASS - {"s2"} | {"auditor", "s8"}
    assert all("rlid=c1" in call for call in lms.calls if call.startswith("/members"))


def test_an_unchanged_roster_adds_nothing_to_the_history(course, follow):
    with reading(course) as db:
        before = count_history(db, Filter())
    follow()
    with reading(course) as db:
        assert count_history(db, Filter()) == before


def test_a_bad_reply_drops_nobody_and_is_shown(app, lms, follow):
    staff, page = signed_in(app, "ta1"), {"context": {"id": "c1"}, "members": [learner("s1")]}
    with Lms().running() as elsewhere:
        for reply, said in [
            (Response(status=500), "answered 500"),
            (Response('{"members": ['), "cut short"),
            (as_json({"context": {"id": "c1"}}), "could not be understood"),
            (as_json(page | {"members": [{"user_id": "u-s1"}]}), "could not be understood"),
            (as_json(page | {"context": {"id": "c2"}}), "not this course's"),
            (as_json(page, link=f'<{lms.url}/members?from=3>; rel="next"'), "in a circle"),
            (as_json(page, link=f'<{elsewhere.url}/members>; rel="next"'), "another host"),
            (Response(status=302, headers={"Location": f"{elsewhere.url}/members"}), "answered 302"),
        ]:
            lms.meddle = lambda request, reply=reply: reply if "from" in request.args else None
            assert follow() == CLASS
            assert said in words(staff.get("/staff/lms"))
        assert not elsewhere.calls
    lms.meddle = lambda request: None
    assert follow("prof", *CLASS) == CLASS
    assert "roster could not be read" in words(staff.get("/"))
    lms.members = list(map(learner, CLASS))
    follow()
    assert "could not be read" not in words(staff.get("/"))


def test_someone_who_slips_between_two_pages_is_not_dropped(lms, follow):
    def leave_meanwhile(request):
        if "from" in request.args and TEACHER in lms.members:
            lms.members.remove(TEACHER)

    lms.meddle = leave_meanwhile
    assert follow() == CLASS


def test_a_teacher_who_slips_between_two_pages_stays_on_the_team(course, lms, follow):
    observer = learner("parent", roles=["Mentor"])
    lms.members = [observer, *lms.members[1:3], TEACHER, *lms.members[3:]]

    def leave_meanwhile(request):
        if "from" in request.args and observer in lms.members:
            lms.members.remove(observer)

    lms.meddle = leave_meanwhile
    follow()
    assert "Simulated prof (LMS)" in whole_team(course).staff


def test_a_roster_that_arrives_after_disconnecting_changes_nothing(course, lms, follow):
    lms.members.append(learner("s8"))
    lms.meddle = lambda request: let_go_of_course(course) if request.args.get("from") == "3" else None
    assert follow() == CLASS
    assert whole_team(course).staff == ["ta1"]


@pytest.mark.parametrize(("button", "gone"), [("drop", {"s1", "s2", "s3"}), ("keep", set())])
def test_a_large_fall_waits_for_staff(app, follow, button, gone):
    staff = signed_in(app, "ta1")
    assert follow("s1", "s2", "s3") == follow() == CLASS
    assert "no longer lists 3 students" in words(staff.get("/"))
    assert "has changed since" in press(staff, "/staff/lms/leavers", seen="stale", **{button: ""})
    press(staff, "/staff/lms/leavers", **{button: ""})
    assert follow() == CLASS - gone
    assert "no longer lists" not in words(staff.get("/"))


def test_an_erased_student_stays_erased(course, follow):
    erase_student(course, "s1")
    assert follow() == CLASS - {"s1"}


def test_sections_and_names_follow_but_what_staff_gave_stays(course, lms, follow):
    lms.members[1] = learner("s0", sections=["A, B"])
    follow()
    change_sections(course, "s0", ["A, B", "Resits"])
    lms.members[1] = learner("s0", sections=["C"], name="Simulated Anew", email="s0@uni.example")
    follow()
    with reading(course) as db:
        assert {name for name, students in members(db).items() if "s0" in students} == {"C", "Resits"}
        assert read_people(db)["s0"] == Person("s0", "Simulated", "Anew", "s0@uni.example")


def test_the_button_reads_it_now(course, app, lms, follow):
    lms.members.append(learner("s8"))
    assert "The LMS listed 9 students" in press(signed_in(app, "ta1"), "/staff/lms/roster")


def test_another_lms_course_drops_nobody(course, lms, follow):
    lms.connect(course, "c2", product="moodle")
    lms.calls.clear()
    assert follow("s1") == CLASS
    assert not any("rlid" in call for call in lms.calls)
