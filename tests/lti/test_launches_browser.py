"""Whole launches in a browser, from an LMS whose protocol work is a third party's (platform_protocol.py)."""

import shutil

import pytest
import tiny

from autograder.course.exchange.handing_out import hand_out
from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_people
from autograder.store.course import Course

pytestmark = pytest.mark.browser
pytest.importorskip("playwright")
pytest.importorskip("lti1p3platform")

from lti.platform_school import CLAIM, STUDENTS  # noqa: E402
from lti.platform_visits import campus_of, eventually, press, shows  # noqa: E402


def students_of(course):
    with reading(course) as db:
        return sorted(read_people(db))


@pytest.mark.parametrize("product, way", [("canvas", "register_by_address"), ("moodle", "register_by_hand")])
def test_from_registration_to_a_changed_grade(strict_browser, course, product, way):
    with campus_of(strict_browser, course, product) as campus:
        hand_out(course, tiny.ID)
        getattr(campus, way)()
        campus.bind()
        title, statistics = campus.pick(campus.owner), campus.school.courses["2"]
        [column] = statistics.items
        assert statistics.items[column]["scoreMaximum"] == 12
        assistant = campus.from_frame(campus.visitor("assistant"), title)
        shows(assistant, "mark")
        assert assistant.context.request.get(f"{campus.url}staff/lms").status == 403

        for login, launch in (("s1", campus.from_frame), ("s2", campus.in_window)):
            page = launch(campus.visitor(login), title)
            page.wait_for_url(f"{campus.url}assignments/tiny/")
            work = bytes(tiny.Work(course, why=f"Signs cancel, says {login}."))
            page.locator("input[type=file]").set_input_files(
                {"name": tiny.FILE, "mimeType": "text/plain", "buffer": work}
            )
            press(page, "Hand in")
            shows(page, "eceipt")

        # The roster has three to a page, and most of these students have never clicked.
        staff = campus.owner
        staff.goto(f"{campus.url}staff/lms")
        press(staff, "Read the roster now")
        eventually(lambda: students_of(course), STUDENTS)

        staff.goto(f"{campus.url}staff/tiny/")
        press(staff, "Grade all")
        shows(staff, "2 of 2 graded")

        def mark(score):
            staff.goto(f"{campus.url}staff/tiny/students/s1/")
            staff.locator("input[name='score:why']").fill(score)
            press(staff, "Save marks")

        mark("1.5")
        assert not statistics.scores
        # Canvas refuses grades until the assignment is published.
        campus.school.refuses_scores = True
        staff.goto(f"{campus.url}staff/tiny/")
        press(staff, "Return feedback")
        eventually(lambda: "still unpublished" in campus.status(), True)
        campus.school.refuses_scores = False
        staff.goto(f"{campus.url}staff/lms")
        press(staff, "Try again now")
        eventually(lambda: statistics.grade(column, "s1"), 11.5)
        mark("2")
        eventually(lambda: statistics.grade(column, "s1"), 12)
        # Or else Canvas would call the work late, and count the change as a second attempt.
        first, second = statistics.scores[column, "s1"]
        assert first["submission"]["submittedAt"] < first["timestamp"]
        assert second["https://canvas.instructure.com/lti/submission"] == {"new_submission": False}
        # Unmarked work and missing work have no grade, not a zero.
        assert list(statistics.scores) == [(column, "s1")]
        assert list(statistics.items) == [column]
        assert students_of(course) == STUDENTS


@pytest.fixture(scope="module")
def connected(strict_browser, released_course, tmp_path_factory):
    course = Course(shutil.copytree(released_course.root, tmp_path_factory.mktemp("lti") / "course"))
    with campus_of(strict_browser, course, "moodle") as campus:
        campus.register_by_address()
        campus.bind()
        yield campus


@pytest.fixture
def campus(connected):
    yield connected
    connected.school.behave()


@pytest.fixture(scope="module")
def page(connected):
    """It never gets in, so the tests can share it. A new one is slow."""
    return connected.visitor("s1")


def test_this_browser_really_blocks_a_third_partys_cookies(campus, page):
    lms = campus.school.url
    probe = f"{lms.replace('localhost', '127.0.0.1')}/cookie-probe"
    page.goto(f"{lms}/frame?src={probe}")
    assert page.frame_locator("iframe").get_by_text("Cookie").inner_text() == "Cookie blocked"
    page.goto(probe)
    assert page.inner_text("body") == "Cookie kept"


@pytest.mark.parametrize(
    "claims, seconds, words",
    [
        ({}, -300, "has expired"),
        ({"aud": "another-tool", "azp": "another-tool"}, 60, "meant for another tool"),
        ({"iss": "https://another.invalid"}, 60, "came from another LMS"),
        ({CLAIM + "deployment_id": "8"}, 60, "opens nothing"),
    ],
    ids=["expired", "audience", "issuer", "deployment"],
)
def test_a_wrong_token_gets_nothing(campus, page, claims, seconds, words):
    campus.school.wrong_claims, campus.school.token_seconds = claims, seconds
    campus.launch(page, "s1")
    shows(page, words)
    assert not campus.is_signed_in(page)


def test_a_replayed_token_gets_nothing(campus, page):
    student, posts = campus.visitor("s1"), []
    student.on("request", lambda sent: sent.url.endswith("/lti/launch") and posts.append(sent))
    campus.launch(student, "s1")
    student.wait_for_url(campus.url)
    assert campus.is_signed_in(student)

    [sent] = posts
    page.goto(campus.school.url)
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in sent.post_data_json.items())
    page.set_content(f'<form method="post" action="{sent.url}">{inputs}<button>Again</button></form>')
    press(page, "Again")
    shows(page, "used already")
    assert not campus.is_signed_in(page)


@pytest.mark.parametrize("login", ["s1", "outsider", "teacher"])
def test_another_course_gets_nothing(campus, page, login):
    campus.launch(page, login, course="3")
    shows(page, "serves another course")
    assert not campus.is_signed_in(page)
    assert "outsider" not in students_of(campus.course)


def test_a_roster_that_breaks_halfway_drops_nobody(campus):
    eventually(lambda: set(STUDENTS) - set(students_of(campus.course)), set())
    before, campus.school.broken_roster_page = students_of(campus.course), 3
    campus.owner.goto(f"{campus.url}staff/lms")
    press(campus.owner, "Read the roster now")
    eventually(lambda: "nobody was dropped" in campus.status(), True)
    assert students_of(campus.course) == before


def test_a_teacher_who_tries_moodle_as_a_student_is_not_enrolled(campus, page):
    eventually(lambda: "Simulated Teacher (LMS)" in campus.status(), True)
    campus.school.wrong_claims = {
        CLAIM + "roles": ["http://purl.imsglobal.org/vocab/lis/v2/membership#Learner"]
    }
    campus.launch(page, "teacher")
    shows(page, "preview")
    assert "teacher" not in students_of(campus.course)
    assert "Simulated Teacher (LMS)" in campus.status()
