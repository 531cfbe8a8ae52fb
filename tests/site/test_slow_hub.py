"""A Hub that is slow, dead or has changed its mind. It is a mock, on a port of our own."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from hub.running import wait_for
from visitors import Served, csrf_token, free_port

from autograder.site import hub_lookups
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.site.server.capacity import THREADS
from autograder.store.course import Course
from autograder.store.links import Links

TOKEN = "the-hubs-token-for-s1"


class MockHub(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answers)
        self.logins, self.asked, self.awake = {TOKEN: "s1"}, [], threading.Event()
        self.awake.set()

    def handle_error(self, *_):
        """The site hangs up on a Hub that is too slow."""


class Answers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(token := self.headers["Authorization"].split()[1])
        self.server.awake.wait()
        login = self.server.logins.get(token)
        scopes = ["access:services!service=bvkit"]
        self.answer(200 if login else 403, {"kind": "user", "name": login, "scopes": scopes})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, {"access_token": TOKEN})

    def answer(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with MockHub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("JUPYTERHUB_API_URL", f"http://127.0.0.1:{hub.server_port}/hub/api")
        monkeypatch.setenv("JUPYTERHUB_SERVICE_NAME", "bvkit")
        monkeypatch.setenv("JUPYTERHUB_CLIENT_ID", "service-bvkit")
        monkeypatch.setenv("JUPYTERHUB_API_TOKEN", "the service's")
        # Longer than any test waits, so that only a request which does not wait for the Hub can pass.
        monkeypatch.setattr(hub_lookups, "TIMEOUT", 600)
        yield hub
        hub.awake.set()
        hub.shutdown()


@pytest.fixture
def start(app, course, engine, hub):
    port = free_port()
    address = Address(f"http://127.0.0.1:{port}/stats/", listen_port=port, hub="http://localhost")
    return lambda: Served(create_app(Course(course.root), engine, address))


def sign_in(site):
    browser = requests.Session()
    browser.cookies["jupyterhub-session-id"] = "this-visit"
    asked = parse_qs(urlsplit(browser.get(site.url, allow_redirects=False).headers["Location"]).query)
    home = browser.get(f"{site.url}oauth_callback", params={"state": asked["state"][0], "code": "any"})
    browser.headers["X-CSRFToken"] = csrf_token(home.text)
    return browser


def page(site, cookies):
    return requests.get(site.url, cookies=cookies, allow_redirects=False, timeout=60).status_code


def api(site, token=TOKEN):
    headers = {"Authorization": f"token {token}"}
    return requests.get(f"{site.url}api/assignments", headers=headers, timeout=60).status_code


def test_the_cookie_holds_no_token_and_a_copy_stops_at_sign_out(start):
    with start() as site:
        copied = (browser := sign_in(site)).cookies.get_dict()
        signer = site.app.session_interface.get_signing_serializer(site.app)
        assert TOKEN not in repr(signer.loads(copied[site.app.config["SESSION_COOKIE_NAME"]]))
        assert page(site, copied) == 200
        left = browser.post(f"{site.url}sign-out", allow_redirects=False)
        assert left.headers["Location"] == "http://localhost/hub/logout" and page(site, copied) == 302


def test_a_silent_hub_and_made_up_tokens_stop_nobody_who_is_signed_in(start, hub, monkeypatch):
    monkeypatch.setattr(hub_lookups, "FRESH_FOR", 0)
    made_up = {f"made-up-{number}" for number in range(2 * THREADS + 1)}
    with start() as site, ThreadPoolExecutor(len(made_up)) as strangers:
        cookies = sign_in(site).cookies
        assert api(site) == 200
        hub.awake.clear()
        try:
            refusals = strangers.map(lambda token: api(site, token), made_up)
            wait_for(lambda: made_up <= set(hub.asked), seconds=60)
            assert [page(site, cookies), api(site), page(site, cookies), api(site)] == [200] * 4
            assert requests.get(site.link("s2"), timeout=60).ok
        finally:
            hub.awake.set()
        assert set(refusals) == {401} and all(hub.asked.count(token) == 1 for token in made_up)


def test_sign_ins_that_wait_for_the_hub_wait_side_by_side_and_hold_up_no_link(start, hub):
    with start() as site, ThreadPoolExecutor(THREADS) as class_at_once:
        hub.awake.clear()
        try:
            browsers = class_at_once.map(sign_in, [site] * THREADS)
            wait_for(lambda: len(hub.asked) == THREADS, seconds=60)
            assert requests.get(site.link("s2"), timeout=60).ok
        finally:
            hub.awake.set()
        assert {page(site, browser.cookies) for browser in browsers} == {200}


def test_a_sign_in_outlasts_a_restart_while_the_hub_is_silent_but_not_for_ever(start, hub, monkeypatch):
    with start() as site:
        cookies = sign_in(site).cookies.get_dict()
    hub.awake.clear()
    monkeypatch.setattr(hub_lookups, "TIMEOUT", 0.1)
    with start() as site:
        assert page(site, cookies) == 200
        assert api(site, "never seen") == page(site, cookies | {"jupyterhub-session-id": ""}) == 502
        monkeypatch.setattr(hub_lookups, "STANDS_FOR", 0)
        assert page(site, cookies) == 502


def test_what_the_hub_has_revoked_stops_and_stays_stopped(start, hub, monkeypatch):
    monkeypatch.setattr(hub_lookups, "PATIENCE", 60)
    with start() as site:
        cookies = sign_in(site).cookies.get_dict()
        assert api(site) == 200
        asked = len(hub.asked)
        assert api(site) == page(site, cookies) == 200 and len(hub.asked) == asked
        hub.logins.clear()
        monkeypatch.setattr(hub_lookups, "FRESH_FOR", 0)
        assert (api(site), page(site, cookies)) == (401, 302)
    hub.awake.clear()
    with start() as site:
        assert page(site, cookies) == 302


def test_signing_someone_out_everywhere_has_their_tokens_checked_at_once(course, start, hub, monkeypatch):
    monkeypatch.setattr(hub_lookups, "PATIENCE", 60)
    with start() as site:
        cookies = sign_in(site).cookies
        assert api(site) == 200
        Links(course).sign_out("S1")
        assert page(site, cookies) == 302
        hub.logins.clear()
        assert api(site) == 401
