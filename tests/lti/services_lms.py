"""A stand-in for an LMS's roster and grade services, which can be made to misbehave."""

import json
import threading
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from visitors import free_port
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from autograder.lti.matching import CLAIM
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.store.links import private_folder
from autograder.store.lti import Connection, LmsCourse, save_connection

ISSUER, PAGE = "https://lms.example", 3
_keys = []


def learner(login, account=None, sections=None, **said):
    custom = {"login": login} | ({"sections": json.dumps(sections)} if sections is not None else {})
    person = {"user_id": account or f"u-{login}", "roles": ["Learner"], "name": f"Simulated {login}"}
    return person | {"message": [{f"{CLAIM}custom": custom}]} | said


class Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class Lms:
    def __init__(self):
        self.members, self.columns, self.scores, self.calls = [], {}, [], []
        # Given a request, it may return a reply in place of the usual one.
        self.meddle = lambda request: None
        self.page_size = PAGE
        self._server = make_server("127.0.0.1", 0, Request.application(self._answer), request_handler=Quiet)
        self.url = f"http://127.0.0.1:{self._server.port}"

    @contextmanager
    def running(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield self
        finally:
            self._server.shutdown()
            self._server.server_close()

    def connect(self, course, context_id="c1", product="canvas"):
        lists = {
            "memberships_url": f"{self.url}/members",
            "line_items_url": f"{self.url}/{context_id}/items?t=1",
        }
        urls = dict.fromkeys(("login_url", "token_url", "key_set_url"), f"{self.url}/token")
        bound = LmsCourse(context_id=context_id, title="Simulated course", **lists)
        save_connection(
            course, Connection(issuer=ISSUER, client_id="1", product=product, bound=bound, **urls)
        )
        self.among, self.context_id = bound.line_items_url, context_id

    def add_column(self, **item):
        url = f"{self.url}/{self.context_id}/items/{len(self.calls)}-{len(self.columns)}?t=1"
        self.columns[url] = {**item, "id": url}
        return url

    def grades(self, url=None):
        """What a column shows now, by account."""
        (url,) = [url] if url else self.columns
        last = {score["userId"]: score.get("scoreGiven") for column, score in self.scores if column == url}
        return {account: score for account, score in last.items() if score is not None}

    def _answer(self, request):
        self.calls.append(request.full_path)
        if (reply := self.meddle(request)) is not None:
            return reply
        if request.path == "/token":
            return as_json({"access_token": "token", "expires_in": 3600})
        assert request.headers["Authorization"] == "Bearer token"
        if request.path == "/members":
            return self._page(
                request, self.members, lambda part: {"context": {"id": self.context_id}, "members": part}
            )
        if request.path.endswith("/scores"):
            if (url := request.url.replace("/scores", "")) not in self.columns:
                return as_json({"errors": [{"message": "Not there"}]}, 404)
            self.scores.append((url, json.loads(request.data)))
            return Response()
        if request.method == "POST":
            return as_json(self.columns[self.add_column(**json.loads(request.data))])
        return self._page(request, list(self.columns.values()), list)

    def _page(self, request, everything, wrap):
        end = (start := request.args.get("from", 0, int)) + self.page_size
        following = f"<{request.base_url}?{urlencode({**request.args, 'from': end})}>; rel=next"
        return as_json(wrap(everything[start:end]), link=following if end < len(everything) else "")


def as_json(body, status=200, **headers):
    return Response(json.dumps(body), status, headers, content_type="application/json")


def site_of(course, engine):
    port = free_port()
    app = create_app(
        type(course)(course.root), engine, Address(f"http://127.0.0.1:{port}/", listen_port=port)
    )
    app.testing = True
    return app


@pytest.fixture
def lms(course):
    """`course` is connected to it, and has the staff ta1."""
    from pylti1p3.dynamic_registration import generate_key_pair

    settings = course.root / "course.toml"
    settings.write_text(settings.read_text().replace("staff = []", 'staff = ["ta1"]'))
    _keys[:] = _keys or generate_key_pair(2048)
    (private_folder(course) / "lti-key.pem").write_text("".join(_keys))
    with Lms().running() as lms:
        lms.connect(course)
        yield lms


@pytest.fixture
def app(course, engine, lms):
    return site_of(course, engine)
