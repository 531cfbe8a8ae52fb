"""A site, and just enough of an LMS to sign whatever a test wants. The browser tests use a fuller one."""

import functools
import threading
import time
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from flask import Flask, request
from jwcrypto.jwk import JWK
from visitors import csrf_token, signed_in
from werkzeug.serving import make_server

from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.model.person import Person
from autograder.site.address import Address
from autograder.site.app import create_app
from autograder.store.links import OWNER
from autograder.store.lti import Connection, LmsCourse, save_connection

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = f"{SPEC}lti/claim/"
MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, TEACHER = [f"{MEMBERSHIP}#Learner"], [f"{MEMBERSHIP}#Instructor"]
ASSISTANT = [*TEACHER, f"{MEMBERSHIP}/Instructor#TeachingAssistant"]
SITE = "http://localhost:8080/"


@functools.cache
def key_named(name):
    return JWK.generate(kty="RSA", size=2048, kid=name)


@functools.cache
def signer(name):
    return jwt.PyJWK(key_named(name).export_private(as_dict=True))


class Stage:
    def __init__(self, course, engine):
        with writing(course) as db:
            add_people(db, [Person(f"s{n}", "Simulated", f"Student {n}") for n in (1, 2)])
        self.course, self.app = course, create_app(course, engine, Address(SITE))
        self.app.testing = True
        # What the LMS answers, by path, and what it was asked.
        self.replies, self.asked = {"keys": lambda: self.key_set("first")}, []
        lms = Flask(__name__)
        lms.add_url_rule("/<path>", view_func=self._reply, methods=["GET", "POST"])
        self.server = make_server("127.0.0.1", 0, lms, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}"
        self.connection = Connection(
            issuer="https://lms.invalid",
            client_id="tool",
            login_url=f"{self.url}/authorize",
            token_url=f"{self.url}/token",
            key_set_url=f"{self.url}/keys",
            product="canvas",
        )

    def _reply(self, path):
        self.asked.append((path, request.headers.get("Authorization"), request.get_json(silent=True)))
        return self.replies[path]()

    def key_set(self, *names):
        return {"keys": [key_named(name).export_public(as_dict=True) for name in names]}

    def connect(self, **changes):
        bound = LmsCourse(context_id="c1", title="Statistics", line_items_url=f"{self.url}/items")
        changes = {"deployment_ids": ["d1"], "bound": bound} | changes
        save_connection(self.course, self.connection.model_copy(update=changes))

    def owner(self):
        return signed_in(self.app, OWNER)

    def begin(self, browser, target="", frame="document"):
        """What the site asks the LMS for."""
        said = {
            "iss": self.connection.issuer,
            "login_hint": "1",
            "target_link_uri": f"{SITE}lti/launch{target}",
        }
        headers = {"Sec-Fetch-Dest": frame, "Sec-Fetch-Site": "cross-site"}
        return dict(
            parse_qsl(urlsplit(browser.post("/lti/login", data=said, headers=headers).location).query)
        )

    def claims(self, asked, who="s1", roles=LEARNER, target=""):
        return {
            "iss": self.connection.issuer,
            "aud": "tool",
            "sub": f"account of {who}",
            "name": f"Simulated {who.title()}",
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "nonce": asked["nonce"],
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}resource_link": {"id": "1"},
            f"{CLAIM}deployment_id": "d1",
            f"{CLAIM}context": {"id": "c1", "title": "Statistics"},
            f"{CLAIM}roles": roles,
            f"{CLAIM}custom": {"login": who},
            f"{CLAIM}target_link_uri": f"{SITE}lti/launch{target}",
        }

    def sign(self, claims, key="first"):
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, signer(key), "RS256", {"kid": key})

    def send(self, asked, token):
        """With no cookie, as from another site."""
        form = {"id_token": token, "state": asked["state"]}
        return self.app.test_client().post("/lti/launch", data=form, headers={"Sec-Fetch-Site": "cross-site"})

    def launch(self, who="s1", roles=LEARNER, target="", changes=(), key="first", browser=None):
        """The browser, and the page that it ends on."""
        browser = browser or self.app.test_client()
        asked = self.begin(browser, target)
        page = self.send(asked, self.sign(self.claims(asked, who, roles, target) | dict(changes), key))
        if page.location:
            page = browser.get(page.location, follow_redirects=True)
        if "csrf-token" in page.text:
            browser.environ_base["HTTP_X_CSRFTOKEN"] = csrf_token(page.text)
        return browser, page

    def picker(self, who="teacher", roles=TEACHER, **settings):
        settings = {
            "deep_link_return_url": f"{self.url}/picked?a=1&b=2",
            "accept_types": ["ltiResourceLink"],
            "accept_presentation_document_targets": ["window"],
        } | settings
        asked = self.begin(self.app.test_client(), "?pick=1", frame="iframe")
        claims = self.claims(asked, who, roles) | {
            f"{CLAIM}message_type": "LtiDeepLinkingRequest",
            f"{SPEC}lti-dl/claim/deep_linking_settings": settings,
        }
        return self.send(asked, self.sign(claims))


@pytest.fixture(name="stage")
def stage_fixture(course, engine):
    stage = Stage(course, engine)
    threading.Thread(target=stage.server.serve_forever, args=[0.01], daemon=True).start()
    yield stage
    stage.server.shutdown()
    stage.server.server_close()
