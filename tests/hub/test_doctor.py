import http.server
import json
import threading

import pytest
import tiny

from autograder.files import write_whole
from autograder.hub.doctor.frames import check_frames, forbidding
from autograder.hub.doctor.grading import check_releases, check_routes
from autograder.hub.site import SERVER_CONFIG, Site

ALLOWING = {"Content-Security-Policy": "frame-ancestors 'self'; report-uri /x"}


def faults(findings):
    return [f"{finding.text} {finding.remedy}" for finding in findings if finding.level == "FAULT"]


def test_a_sound_course_passes(course):
    output = tiny.run(course.root, "bvkit", "doctor")
    assert "can be confined" in output and "the same scores on tiny" in output


def test_routes_that_miss_our_configuration_are_named(course):
    (course.root / "nbgrader_config.py").unlink()
    command, button = faults(check_routes(Site(course)))
    assert command.startswith("`nbgrader autograde` failed") and "Restore nbgrader_config.py" in command
    assert button.startswith("formgrader's button failed")


def test_a_stale_release_and_a_stale_hand_out_are_told_apart(site):
    assert faults(check_releases(site)) == []
    (site.outbound / tiny.ID / "solutions.txt").touch()
    assert "What students fetch" in faults(check_releases(site))[0]
    tiny.edit(site.course.master(tiny.ID), "Why square?", "Why?")
    assert faults(check_releases(site)) == [
        "release/tiny does not match its source. Run `bvkit release tiny`."
    ]


@pytest.mark.parametrize(
    "headers, is_forbidden",
    [
        ({}, False),
        (ALLOWING, False),
        ({"X-Frame-Options": "SAMEORIGIN"}, False),
        (ALLOWING | {"X-Frame-Options": "DENY"}, False),
        ({"X-Frame-Options": "deny"}, True),
        ({"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}, True),
        ({"Content-Security-Policy": "frame-ancestors 'self', frame-ancestors 'none'"}, True),
    ],
)
def test_which_headers_forbid_the_frame(headers, is_forbidden):
    assert bool(forbidding(headers)) == is_forbidden


def test_a_header_added_by_a_web_server_is_found(site, monkeypatch):
    class Front(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("X-Frame-Options", "DENY")
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_whole(
        site.staff_env / SERVER_CONFIG, json.dumps({"ServerApp": {"tornado_settings": {"headers": ALLOWING}}})
    )
    with http.server.HTTPServer(("127.0.0.1", 0), Front) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        (fault,) = faults(check_frames(site, f"http://127.0.0.1:{server.server_port}"))
    assert "X-Frame-Options: DENY" in fault and "web server in front" in fault
