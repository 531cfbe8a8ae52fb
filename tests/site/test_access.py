"""Every route, in every role. New routes are found in the URL map."""

import io
import re
import zipfile
from urllib.parse import unquote

import pytest
from tiny import Work
from visitors import hand_in, press, token_of

from autograder.files import read_folder
from autograder.site.access import audience_of

SECRET = "only s1 wrote this"
# A route is opened beyond staff by listing it here too.
FOR_ANYONE = {
    *("sign_in.by_link", "sign_in.from_hub", "sign_in.sign_out", "api.health"),
    *(f"lti.{name}" for name in ("keys", "register", "login", "launch", "enter", "pick")),
}
# An LMS may post to these, or frame them. They use no sign-in.
IN_AN_LMS = {f"lti.{name}" for name in ("register", "login", "launch", "enter", "pick")}
FOR_ALL_SIGNED_IN = {"students.home", "lti.onward"}
# Markers and staff.
FOR_MARKERS = {
    *(f"regrades.{name}" for name in ("inbox", "one", "skip")),
    "home.waiting",
    *(f"marking.{name}" for name in ("questions", "mark", "answers", "submission", "submitted_file")),
    *(f"marking.{name}" for name in ("next_answer", "open_answer", "hold", "save", "run", "comments")),
}
# Students and staff.
FOR_MEMBERS = {
    "regrades.marks",
    *(f"api.{name}" for name in ("assignments", "assignment", "progress", "files", "hand_in", "feedback")),
    *(f"students.{name}" for name in ("assignment", "progress", "files", "hand_in", "handed_in")),
    *(f"api.{name}" for name in ("handed_in", "undo", "check_work")),
    *(f"students.{name}" for name in ("feedback", "feedback_page", "confirm", "undo", "put_back")),
    *(f"quiz_practice.{name}" for name in ("everything", "question", "answer", "solution")),
    *("quiz_results.quiz", "quiz_answering.start", "quiz_answering.save"),
}
OPEN_TO_STUDENTS = FOR_ANYONE | FOR_ALL_SIGNED_IN | FOR_MEMBERS
OPEN_TO_MARKERS = FOR_ANYONE | FOR_ALL_SIGNED_IN | FOR_MARKERS
# `tiny` has no templates here.
NEED_TEMPLATES = {"quiz_results.quiz", "quiz_practice.question", "quiz_practice.solution"}
VALUES = {"assignment_id": "tiny", "student": "s1", "question": "why", "page": "tiny.html"}


@pytest.fixture
def routes(app, course, instant, staff, student):
    """(endpoint, method, path) of every route, once s1 has feedback."""
    hand_in(student, Work(course, why=SECRET))

    def paths(rule):
        choices = re.search(r"<any\((.*?)\)", rule)
        for choice in choices[1].split(", ") if choices else [""]:
            yield re.sub(
                r"<(any)?[^>]*?(\w+)>", lambda m, c=choice: c if m[1] else VALUES.get(m[2], "1"), rule
            )

    return [
        (rule.endpoint, method, path)
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        for path in paths(rule.rule)
        if not rule.endpoint.endswith("static")
    ]


def content_of(answer):
    if answer.mimetype != "application/zip":
        return answer.data
    with zipfile.ZipFile(io.BytesIO(answer.data)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_only_listed_routes_are_open_beyond_staff(app, routes):
    listed = {
        "anyone": FOR_ANYONE,
        "signed in": FOR_ALL_SIGNED_IN,
        "markers": FOR_MARKERS,
        "members": FOR_MEMBERS,
    }
    with app.app_context():
        assert {who: {e for e, _, _ in routes if audience_of(e) == who} for who in listed} == listed


def test_a_stranger_gets_nothing(app, routes):
    for endpoint, method, path in routes:
        answer = app.test_client().open(path, method=method, headers={"Authorization": "token made-up"})
        assert endpoint in FOR_ANYONE or answer.status_code == 401, path
        assert SECRET not in answer.text


def test_another_student_reads_and_changes_nothing(course, routes, client_of):
    other = client_of("s2")
    before = read_folder(course.root)
    for endpoint, method, path in routes:
        if endpoint != "sign_in.sign_out":
            answer = other.open(path, method=method, query_string={"student": "s1"})
            assert endpoint in OPEN_TO_STUDENTS or answer.status_code == 403, path
            assert answer.status_code < 500, path
            assert not re.search(f"{SECRET}|Student 1|The model answer".encode(), content_of(answer)), path
    assert read_folder(course.root) == before


def test_a_marker_reads_and_changes_nothing_by_any_route_but_their_own(course, routes, marker):
    before = read_folder(course.root)
    for endpoint, method, path in routes:
        if endpoint not in OPEN_TO_MARKERS:
            answer = marker.open(path, method=method)
            assert answer.status_code == 403 and "A marker can" in answer.text, path
            assert SECRET not in answer.text, path
    assert read_folder(course.root) == before


def test_a_markers_own_routes_open_and_lead_to_no_other(app, routes, marker):
    find = app.url_map.bind("").match
    for endpoint, method, path in sorted(routes, key=lambda route: route[1]):
        if endpoint in FOR_ALL_SIGNED_IN | FOR_MARKERS:
            answer = marker.open(path, method=method)
            assert answer.status_code not in (401, 403) and answer.status_code < 500, path
            assert b"/link/" not in content_of(answer), path
            for kind, target in re.findall(r' (href|src|action|formaction)="(/[^"?#]*)', answer.text):
                posts = kind.endswith("action") and ("POST", target) in {route[1:] for route in routes}
                onward, _ = find(unquote(target), "POST" if posts else "GET")
                assert onward in OPEN_TO_MARKERS or onward.endswith("static"), (path, target)


def test_a_dropped_student_reads_and_changes_nothing(course, routes, staff, student):
    press(staff, "/people/students/s1/drop")
    before = read_folder(course.root)
    for endpoint, method, path in routes:
        if endpoint not in FOR_ANYONE:
            answer = student.open(path, method=method)
            # Their browser is signed out. Their link is still theirs, for if they come back.
            assert answer.status_code == (403 if path.startswith("/api/") else 401), path
            assert SECRET not in answer.text, path
    assert read_folder(course.root) == before


def test_the_owner_reads_their_own(routes, student):
    for endpoint, method, path in routes:
        if endpoint in FOR_ALL_SIGNED_IN | FOR_MEMBERS and method == "GET":
            status = student.get(path, follow_redirects=endpoint == "lti.onward").status_code
            assert status == (404 if endpoint in NEED_TEMPLATES else 200), path
    assert SECRET in student.get("/assignments/tiny/feedback/tiny.html").text


def test_staff_reach_every_route_and_empty_forms_break_none(routes, staff):
    for endpoint, method, path in sorted(routes, key=lambda route: (route[1], "withdraw" in route[2])):
        if endpoint not in FOR_ANYONE and not endpoint.endswith(".hand_in"):
            assert staff.open(path, method=method).status_code in (
                200,
                204,
                302,
                303,
                400,
                404,
                409,
                415,
                422,
            ), path
            if job := staff.application.extensions["bvkit"].long_steps.running("tiny"):
                job.done.wait()


def test_no_page_takes_a_post_from_elsewhere(routes, staff):
    for endpoint, method, path in routes:
        if method != "GET" and not path.startswith("/api/") and endpoint not in IN_AN_LMS:
            assert staff.open(path, method=method, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
            without = {"HTTP_X_CSRFTOKEN": ""}
            assert staff.open(path, method=method, environ_overrides=without).status_code == 400, path


def test_the_api_takes_no_cookie_and_pages_take_no_token(app, routes, staff):
    token = {"Authorization": f"token {token_of(app, 'ta1')}"}
    for endpoint, method, path in routes:
        if endpoint not in FOR_ANYONE and path.startswith("/api/"):
            assert (
                staff.open(path, method=method, environ_overrides={"HTTP_AUTHORIZATION": ""}).status_code
                == 401
            )
        elif endpoint not in FOR_ANYONE:
            assert app.test_client().open(path, method=method, headers=token).status_code == 401


def test_nothing_served_can_run_a_script_or_be_framed_elsewhere(routes, staff, student):
    for client in (staff, student):
        for path in (path for each, method, path in routes if method == "GET" and each not in IN_AN_LMS):
            policy = client.get(path).headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and re.search("frame-ancestors '(none|self)'", policy), path
            assert policy.startswith("sandbox") or "script-src 'self';" in policy


def test_removed_staff_lose_their_rights_at_once(course, staff):
    settings = course.root / "course.toml"
    settings.write_text(settings.read_text().replace('"ta1", ', ""))
    assert staff.get("/people/").status_code == 403


def test_revoking_a_link_signs_its_student_out(staff, student):
    press(staff, "/people/students/s1/revoke")
    assert student.get("/").status_code == student.get("/api/assignments").status_code == 401
