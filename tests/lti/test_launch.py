"""Launches: who gets in, as what, and for how long."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
import requests
import tiny
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from lti.launch_stage import ASSISTANT, CLAIM, LEARNER, MEMBERSHIP, SITE, SPEC, TEACHER, stage_fixture  # noqa: F401
from visitors import press, words

from autograder.course.exchange.handing_out import hand_out
from autograder.course.record.students import add_student, change_id, erase_student
from autograder.files import read_folder
from autograder.gradebook.connection import reading
from autograder.gradebook.lms_accounts import linked_students
from autograder.gradebook.lms_grades import Graded, read_columns
from autograder.lti import launch, launches_under_way, platform, team
from autograder.lti.roles import role_of
from autograder.lti.team import TeamListing, follow_team
from autograder.model.person import Person, is_valid_id
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.site.lti import method
from autograder.store.former_names import remember_rename
from autograder.store.links import OWNER
from autograder.store.lms_team import whole_team

SHARED_KEY = jwt.PyJWK({"kty": "oct", "k": "x" * 44})
VOCABULARY = "http://purl.imsglobal.org/vocab/"


@pytest.fixture(autouse=True)
def connected(request):
    if "stage" in request.fixturenames:
        request.getfixturevalue("stage").connect()


def who_is(browser):
    found = BeautifulSoup(browser.get("/").text, "html.parser").select_one(".who")
    return found and found.text


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (TEACHER, "staff"),
        (["Instructor"], "staff"),
        (ASSISTANT, "marker"),
        ([*ASSISTANT, *LEARNER], "student"),
        ([*LEARNER, f"{VOCABULARY}lis/v2/institution/person#Instructor"], "student"),
        ([f"{VOCABULARY}lis/v2/institution/person#Administrator"], None),
        ([f"{MEMBERSHIP}#Mentor", f"{MEMBERSHIP}#ContentDeveloper"], None),
        ([*LEARNER, f"{VOCABULARY}lti/system/person#TestUser"], None),
    ],
)
def test_only_roles_in_the_course_count(roles, role):
    assert role_of(roles) == role


@given(st.text())
def test_a_teachers_login_is_never_a_students_or_a_path(name):
    login = team._new_login(name, {"teacher (lms)"})
    assert not is_valid_id(login) and login not in (OWNER, "Teacher (LMS)")
    assert "/" not in login and login.isprintable() and not login.startswith(".")


def test_a_student_lands_on_the_work_once_it_is_out(stage, course):
    browser, page = stage.launch(target="?open=tiny")
    assert "tiny is not open yet" in words(page) and who_is(browser) == "Simulated Student 1"
    hand_out(course, tiny.ID)
    assert stage.launch(target="?open=tiny")[1].request.path == "/assignments/tiny/"
    assert browser.get("/people/").status_code == 403
    for target in ("?open=//elsewhere.invalid", "?open=../..", "?open=tiny&part=quiz"):
        assert "out of date" in words(stage.launch(target=target)[1])
    elsewhere = {f"{CLAIM}target_link_uri": "https://elsewhere.invalid/"}
    assert stage.launch(changes=elsewhere)[1].request.url == "http://localhost/"
    assert "link in Canvas again" in words(browser.post("/sign-out"))
    assert "link in Canvas again" in words(browser.get("/"))


def test_what_the_picker_chose_is_not_changed_by_the_address(stage, course):
    hand_out(course, tiny.ID)
    page = stage.launch(target="?part=quiz", changes={f"{CLAIM}custom": {"login": "s1", "open": "tiny/0"}})[1]
    assert page.request.path == "/assignments/tiny/"


def test_a_link_outlasts_a_folder_that_was_renamed_by_hand_and_graded(stage, course):
    course.source(tiny.ID).rename(course.source("small"))
    remember_rename(course, tiny.ID, "small", is_graded_anew=True)
    assert "small is not open yet" in words(stage.launch(target="?open=tiny/0")[1])
    assert "out of date" in words(stage.launch(target="?open=tiny/1")[1])


def test_a_sign_in_does_not_pass_to_whoever_gets_the_id_next(stage, course):
    first, second = (stage.launch(who)[0] for who in ("s1", "s2"))
    change_id(course, "s1", "s9")
    assert who_is(stage.launch("s1")[0]) == "Simulated Student 1"
    erase_student(course, "s2")
    for student in ("s1", "s2"):
        add_student(course, Person(student, "Simulated", "Newcomer"))
    assert not who_is(first) and not who_is(second)
    assert who_is(stage.launch("s1")[0]) == "Simulated Student 1"
    assert not who_is(stage.launch("s2")[0])


def test_a_framed_launch_waits_for_a_window_of_its_own(stage):
    browser = stage.app.test_client()
    said = {"iss": stage.connection.issuer, "login_hint": "1", "lti_message_hint": '"<2>'}
    page = browser.post("/lti/login", data=said, headers={"Sec-Fetch-Dest": "iframe"})
    assert "frame-ancestors *" in page.headers["Content-Security-Policy"] and "Set-Cookie" not in page.headers
    fields = {each["name"]: each["value"] for each in BeautifulSoup(page.text, "html.parser")("input")}
    assert "lti_message_hint=%22%3C2%3E" in browser.get("/lti/login", query_string=fields).location
    assert browser.post("/lti/login", data=said | {"iss": "https://other.invalid"}).status_code == 403


def test_a_faulty_token_signs_nobody_in_and_stores_nothing(stage, course):
    now, before = int(time.time()), read_folder(course.root)
    faults = [
        ({"exp": now - 120}, "has expired"),
        ({"iat": now + 600}, "has expired"),
        ({"exp": None}, "could not be trusted"),
        ({"aud": "other"}, "another tool"),
        ({"aud": ["tool", "other"]}, "another tool"),
        ({"azp": "other"}, "another tool"),
        ({"iss": "https://lms"}, "another LMS"),
        ({"nonce": "other"}, "another sign-in"),
        ({"sub": None}, "did not say who"),
        ({f"{CLAIM}version": "1.1"}, "cannot use"),
        ({f"{CLAIM}resource_link": "1"}, "cannot use"),
        ({f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}, "cannot use"),
        ({f"{CLAIM}deployment_id": "d2"}, "is not connected"),
        ({f"{CLAIM}context": {"id": "c2"}}, "serves another course"),
        ({f"{CLAIM}context": None}, "is not connected"),
        ({f"{CLAIM}roles": [f"{MEMBERSHIP}#Mentor"]}, "is for the course's students"),
    ]
    for changes, why in faults:
        browser, page = stage.launch("newcomer", changes=changes)
        assert why in words(page) and page.status_code in (400, 403) and not who_is(browser), changes
    asked = stage.begin(stage.app.test_client())
    claims = stage.claims(asked)
    forged = stage.sign(claims).rpartition(".")[0] + "." + stage.sign(claims, "second").rpartition(".")[2]
    unsigned = (
        jwt.encode(claims, key, alg, {"kid": "first"}) for key, alg in ((None, "none"), (SHARED_KEY, "HS256"))
    )
    for token in (*unsigned, forged, "", "a.b.c", "é"):
        assert "could not be trusted" in words(stage.send(asked, token))
    assert read_folder(course.root) == before
    assert who_is(stage.launch(changes={"iat": now + 20, "aud": ["tool"]})[0])


def test_a_launch_works_once_and_only_in_the_browser_that_began_and_brought_it(stage, monkeypatch):
    browser, other = stage.app.test_client(), stage.app.test_client()
    tabs = [stage.begin(browser) for _ in range(4)]
    tokens = [stage.sign(stage.claims(asked)) for asked in tabs]
    first, second, third = (stage.send(tabs[n], tokens[n]).location for n in range(3))
    assert "used already" in words(stage.send(tabs[0], tokens[0]))
    assert "another sign-in" in words(stage.send(tabs[3], tokens[0]))
    assert "not begun in this browser" in words(other.get(third)) and not who_is(other)
    assert browser.get("/lti/enter", query_string={"ticket": tabs[0]["state"]}).status_code == 400
    assert [browser.get(each).status_code for each in (second, first, first)] == [302, 302, 400]
    monkeypatch.setattr(launches_under_way, "MOST_LAUNCHES", 3)
    assert stage.send(tabs[3], tokens[3]).status_code == 429 and who_is(stage.launch("s2")[0])
    monkeypatch.setattr(launches_under_way, "LAUNCH_SECONDS", -1)
    assert "has expired" in words(stage.send(tabs[3], tokens[3]))


def test_launching_again_leaves_other_tabs_able_to_save(stage):
    browser, _ = stage.launch()
    earlier = browser.environ_base["HTTP_X_CSRFTOKEN"]
    stage.launch(browser=browser)
    assert browser.post("/sign-out", environ_overrides={"HTTP_X_CSRFTOKEN": earlier}).status_code == 200


def test_a_new_key_is_fetched_and_unknown_ones_do_not_hammer_the_lms(stage):
    assert who_is(stage.launch()[0]) and who_is(stage.launch()[0])
    stage.replies["keys"] = lambda: stage.key_set("second")
    assert who_is(stage.launch(key="second")[0])
    for _ in range(3):
        assert "does not publish" in words(stage.launch()[1])
    assert len(stage.asked) == 3


def test_a_slow_lms_holds_up_nobody_whose_key_is_known(stage, monkeypatch):
    stage.launch()
    is_asked, may_answer = threading.Event(), threading.Event()
    stage.replies["keys"] = lambda: (is_asked.set(), may_answer.wait(20), ("down", 503))[-1]
    monkeypatch.setattr(launch, "FRESH_SECONDS", 0)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(stage.launch, key="second")
        assert is_asked.wait(10) and who_is(stage.launch("s2")[0]) and not waiting.done()
        may_answer.set()
        assert "could not fetch" in words(waiting.result()[1])


def test_a_reply_may_be_neither_endless_nor_huge(stage, monkeypatch):
    monkeypatch.setattr(platform, "LARGEST_REPLY", 1000)
    stage.replies["huge"] = lambda: ("x" * 2000, 302, {"Location": "/keys"})
    stage.replies["slow"] = lambda: (time.sleep(0.02) or "x" for _ in range(100))
    with pytest.raises(requests.RequestException, match="took over|timed out"):
        platform.LimitedSession(seconds=0.3).get(f"{stage.url}/slow")
    with pytest.raises(requests.RequestException, match="is over"):
        platform.LimitedSession().get(f"{stage.url}/huge")
    unsafe = ("http://lms.invalid/", "javascript:1", "http://localhost@lms.invalid/", "https://lms.invalid:x")
    assert not any(map(platform.is_safe_address, unsafe))


def test_the_lmss_team_get_lasting_logins_and_can_be_given_marking(stage, course):
    teacher, _ = stage.launch("ada", TEACHER)
    assistant, _ = stage.launch("s1", ASSISTANT, changes={"name": "Simulated Ada"})
    assert (who_is(teacher), who_is(assistant)) == ("Simulated Ada (LMS)", "Simulated Ada (LMS 2)")
    assert assistant.get("/people/").status_code == 403
    assert who_is(stage.launch("ada", TEACHER, changes={"name": "Renamed"})[0]) == "Simulated Ada (LMS)"
    with stage.app.test_request_context():
        shares = stage.app.url_for("marking.shares", assignment_id="tiny")
    assert 'value="Simulated Ada (LMS 2)"' in teacher.get(shares).text
    assert "Gave all questions to Simulated Ada (LMS 2)" in press(
        teacher, shares, login="Simulated Ada (LMS 2)"
    )
    assert "Made Simulated Ada (LMS 2) a marker" in words(teacher.get("/history", follow_redirects=True))
    assert teacher.post("/staff/lms/disconnect").status_code == 403


def test_a_student_is_never_taken_for_the_sites_own_team(stage, course):
    tiny.edit(course.root / "course.toml", "staff = []", 'staff = ["s1"]')
    browser, page = stage.launch("s1")
    assert page.status_code == 403 and browser.get("/people/").status_code == 401


def test_rights_end_with_the_role(stage, course, monkeypatch):
    first, second, third = (stage.launch(who, TEACHER)[0] for who in ("a", "b", "c"))
    stage.launch("a", [f"{MEMBERSHIP}#Mentor"])
    follow_team(course, [])
    assert [each.get("/people/").status_code for each in (first, second, third)] == [401, 200, 200]
    follow_team(course, [TeamListing("account of b", "", "marker")])
    assert [each.get("/people/").status_code for each in (second, third)] == [403, 401]
    monkeypatch.setattr(method, "TEAM_SECONDS", -1)
    assert not who_is(stage.launch("b", TEACHER)[0])


def test_moodles_non_editing_teacher_only_marks(stage, course):
    stage.connect(product="moodle")
    stage.launch("helper", TEACHER)
    stage.picker("editor", TEACHER)
    stage.launch("editor", TEACHER)
    listed = [TeamListing("account of helper", "", "student"), TeamListing("account of editor", "", "staff")]
    for _ in range(2):
        found = whole_team(course)
        assert (found.staff, found.markers) == (["Simulated Editor (LMS)"], ["Simulated Helper (LMS)"])
        follow_team(course, listed)


@pytest.mark.parametrize("signs_in", [True, False])
def test_a_teacher_who_switches_role_in_moodle_is_not_enrolled(stage, course, signs_in):
    stage.connect(product="moodle", signs_in=signs_in)
    stage.picker("editor", TEACHER)
    before = read_folder(course.root)
    assert "student view" in words(stage.launch("editor", LEARNER)[1])
    assert read_folder(course.root) == before and bool(whole_team(course).staff) == signs_in


def test_the_lms_can_be_kept_from_signing_people_in(stage, course):
    student, teacher = stage.launch()[0], stage.launch("ada", TEACHER)[0]
    assert "only for links" in press(stage.owner(), "/staff/lms/signing-in")
    assert not any(map(who_is, (student, teacher, stage.launch()[0], stage.launch("ada", TEACHER)[0])))
    assert not whole_team(course).team


def test_with_a_hub_a_launch_links_the_account_and_the_column_and_leads_to_the_hub(stage, course, engine):
    stage.connect(signs_in=False)
    stage.app = create_app(course, engine, Address(SITE, hub=stage.url))
    browser, column = stage.app.test_client(), f"{stage.url}/items/1"
    asked = stage.begin(browser)
    claims = stage.claims(asked, target="?open=tiny/0") | {
        f"{SPEC}lti-ags/claim/endpoint": {"lineitem": column}
    }
    onward = browser.get(stage.send(asked, stage.sign(claims)).location).location
    assert browser.get(onward).location.startswith(f"{stage.url}/")
    with reading(course) as db:
        assert linked_students(db, stage.connection.issuer) == {"account of s1": "s1"}
        assert read_columns(db, f"{stage.url}/items")[Graded(tiny.ID)].url == column


def test_a_launch_works_behind_tls_and_under_a_path(stage, course, engine):
    url = "https://stats.invalid/term/"
    app = create_app(course, engine, Address(url))
    browser, said = app.test_client(), {"iss": stage.connection.issuer, "login_hint": "1", "window": "own"}
    begun = browser.get(f"{url}lti/login", query_string=said)
    assert begun.headers["Set-Cookie"].startswith("__Host-") and "Secure" in begun.headers["Set-Cookie"]
    asked = dict(parse_qsl(urlsplit(begun.location).query))
    assert asked["redirect_uri"] == f"{url}lti/launch"
    form = {"state": asked["state"], "id_token": stage.sign(stage.claims(asked))}
    page = browser.post(f"{url}lti/launch", data=form, follow_redirects=True)
    assert page.request.url == url and "Simulated Student 1" in words(page)
