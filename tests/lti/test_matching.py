"""Who an LMS's person is taken to be."""

# The fixtures are imported by name.
# ruff: noqa: F811

import pytest
from lti.services_lms import ISSUER, app, lms  # noqa: F401
from visitors import press, signed_in, words

from autograder.course.record.students import add_student, change_id, drop_students, erase_student
from autograder.gradebook.connection import file_of, reading, writing
from autograder.gradebook.lms_accounts import Member
from autograder.gradebook.people import add_people, read_people
from autograder.lti.matching import CLAIM, match, member_of, sections_of
from autograder.model.person import Person

ONE = Person("ab1", "Simulated", "One", "one@uni.example", "101")


@pytest.fixture(autouse=True)
def one(course):
    with writing(course) as db:
        add_people(db, [ONE])


def student_for(course, account="u1", issuer=ISSUER, **said):
    found = match(course, issuer, Member(account=account, **said))
    return found.student or found.outcome


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ({"login": "AB1"}, "ab1"),
        ({"login": "other", "canvas_number": "101"}, "ab1"),
        ({"login": "ab1", "canvas_number": "102"}, "waiting"),
        ({"login": "cd2", "email": "ONE@uni.example"}, "waiting"),
        ({"login": "cd2", "email": "ab1@elsewhere.example"}, "waiting"),
        ({"login": "cd2", "email": "two@uni.example", "id_number": "ab1"}, "waiting"),
        (
            {"login": "cd2", "email": "two@uni.example", "first_name": "One", "last_name": "Simulated"},
            "waiting",
        ),
        ({"login": "ab1@uni.example", "email": "two@uni.example"}, "waiting"),
        ({"login": "../cd2", "email": "two@uni.example"}, "waiting"),
        ({}, "waiting"),
        ({"login": "CD2", "email": "two@uni.example"}, "cd2"),
    ],
)
def test_only_proof_matches_and_only_a_stranger_is_new(course, said, expected):
    assert student_for(course, **said) == expected


def test_a_link_outlasts_changes_and_belongs_to_one_account_of_one_lms(course):
    assert student_for(course, login="ab1") == "ab1"
    assert student_for(course, "u2", login="ab1") == "waiting"
    assert student_for(course, issuer="https://other.example") == "waiting"
    change_id(course, "ab1", "zz9")
    assert student_for(course, login="renamed") == "zz9"
    drop_students(course, ["zz9"])
    assert student_for(course, login="renamed") == "dropped"


def test_bare_ids_could_be_anybody_until_they_are_known_to_be_logins(course):
    add_student(course, Person("20260001"))
    assert student_for(course, login="cd2", email="two@uni.example") == "waiting"
    assert student_for(course, "u2", login="ab1") == "ab1"
    assert student_for(course, login="cd2") == "cd2"


def test_an_erased_student_is_not_made_again_until_staff_allow_it(course, app):
    said = {"account": "secret-account", "login": "cd2", "email": "two@uni.example"}
    assert student_for(course, **said) == "cd2"
    erase_student(course, "cd2")
    assert student_for(course, **said) == "dropped"
    assert not [
        each for each in said.values() if each.encode() in file_of(course).read_bytes() and each != "cd2"
    ]
    press(signed_in(app, "ta1"), "/staff/lms/erased")
    assert student_for(course, **said) == "cd2"


def test_staff_link_undo_add_and_ignore(course, app):
    staff, said = signed_in(app, "ta1"), {"login": "cd2", "first_name": "<b>Simulated", "email": ONE.email}
    assert student_for(course, **said) == "waiting"
    assert "1 LMS account must be matched" in words(staff.get("/"))
    assert "<b>Simulated login cd2" in (page := words(staff.get("/staff/lms"))) and "Link to ab1" in page
    assert "not the id of a student" in press(staff, "/staff/lms/link", account="u1", student="nobody")
    press(staff, "/staff/lms/link", account="u1", student="ab1")
    assert student_for(course, **said) == "ab1"
    assert "has been dealt with" in press(staff, "/staff/lms/link", account="u1", student="cd2", new="")
    assert "Is ab1 (Simulated One), as staff decided" in words(staff.get("/staff/lms/accounts?q=cd2"))

    own = signed_in(app, "ab1")
    press(staff, "/staff/lms/unlink", account="u1", student="ab1")
    assert own.get("/").status_code == 401
    assert student_for(course, login="ab1") == "waiting"
    press(staff, "/staff/lms/ignore", account="u1")
    assert student_for(course, **said) == "dropped"
    assert "must be matched" not in words(staff.get("/"))
    assert "must not be in use" in press(staff, "/staff/lms/link", account="u1", student="AB1", new="")
    press(staff, "/staff/lms/link", account="u1", student="cd2", new="")
    with reading(course) as db:
        assert read_people(db)["cd2"] == Person("cd2", "<b>Simulated")


def test_suggestions_leave_out_two_who_resemble_one_student(course, app):
    add_student(course, Person("ef3", email="three@uni.example"))
    for account, email in (("u1", ONE.email), ("u2", ONE.email), ("u3", "three@uni.example")):
        assert student_for(course, account, email=email) == "waiting"
    staff = signed_in(app, "ta1")
    assert "has changed since" in press(staff, "/staff/lms/suggestions", seen="stale")
    press(staff, "/staff/lms/suggestions")
    assert [student_for(course, each) for each in ("u1", "u2", "u3")] == ["waiting", "waiting", "ef3"]


def test_reading_what_canvas_and_moodle_say():
    custom = {"login": "$User.username", "canvas_number": 7, "sections": '["A, B"]'}
    launch = {
        "sub": "5",
        "name": "Simulated One",
        f"{CLAIM}custom": custom,
        f"{CLAIM}ext": {"user_username": "ab1"},
    }
    assert member_of(launch) == Member(
        account="5", login="ab1", canvas_number="7", first_name="Simulated", last_name="One"
    )
    assert sections_of(launch) == ["A, B"]
    listed = {"user_id": 5, "ext_user_username": "ab1", "email": None, "message": "nonsense"}
    assert (member_of(listed), sections_of(listed)) == (Member(account="5", login="ab1"), None)
