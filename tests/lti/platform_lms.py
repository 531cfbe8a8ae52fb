"""A small LMS for tests, which behaves like Canvas or like Moodle. It is neither, and asks for no password.

To click through it, start `bvkit serve`, and then run this from the repository's root:

    PYTHONPATH=tests python -m lti.platform_lms canvas 8090

It is at http://localhost:8090, which to a browser is another site than http://127.0.0.1:8080.

platform_protocol.py says what a third party's library does. The pages here are our own glue. So are dynamic
registration, which that library lacks, and the checks of the login hint, the return address and the audience.
"""

import secrets
import sys
import threading
from urllib.parse import urlencode

import jwt
from flask import Flask, abort, redirect, render_template_string, request, session
from lti.platform_protocol import FlaskRequest, Grades, Launch, Login, Platform, Roster, answer
from lti.platform_school import School
from werkzeug.serving import make_server

TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
HEAD = '<!doctype html><html lang="en"><title>Test LMS</title>'
HOME = """<h1>Test LMS, like {{ school.product }}</h1>
<p>You are {{ session.login or "nobody" }}. Become:
{% for login in school.logins %}<a href="/become/{{ login }}">{{ login }}</a> {% endfor %}
{% for course in school.courses.values() %}<p><a href="/courses/{{ course.id }}">{{ course.title }}</a>
{% endfor %}
<h2>Add a tool by its address</h2>
<form action="/register"><label>Registration address <input name="url" size="80"></label>
<button>Register</button></form>
<h2>Add a tool by hand</h2>
<form method="post">{% for name in ("login", "launch", "picker", "keys") %}
<p><label>Tool's {{ name }} address
<input name="{{ name }}" value="{{ school.tool[name] }}" size="60"></label>
{% endfor %}<p><label>Custom parameters <textarea name="custom"></textarea></label>
<button>Save</button></form>
<dl><dt>Issuer<dd>{{ school.issuer }}<dt>Client id<dd>{{ school.client_id }}
<dt>Deployment id<dd>{{ school.deployment_id }}<dt>Login<dd>{{ school.url }}/authorize
<dt>Token<dd>{{ school.url }}/token<dt>Keys<dd>{{ school.url }}/keys</dl>"""
COURSE = """<h1>{{ course.title }}</h1><p><a href="/">Home</a> You are {{ session.login }}.
<ul>{% for id, title in links %}{% set start = "/courses/%s/start/%s" % (course.id, id) %}
<li><a href="/frame?src={{ start }}">{{ title }}</a>
(<a href="{{ start }}" target="_blank">{{ title }} in a new window</a>){% endfor %}</ul>
<table><tr><th>Grades{% for item in course.items.values() %}<th>{{ item.label }} ({{ item.scoreMaximum }})
{% endfor %}{% for login in course.roles %}<tr><td>{{ login }}
{% for item in course.items %}<td>{{ course.grade(item, login) }}{% endfor %}{% endfor %}</table>"""
FRAME = """<p><a href="/">Home</a></p><iframe src="{{ src }}" title="Tool" width="900" height="600"></iframe>
<script>addEventListener("message", event => {
  if (event.data.subject === "org.imsglobal.lti.close") location = "/" })</script>"""
FORM = """<form method="post" action="{{ address }}">{% for name, value in fields.items() %}
<input type="hidden" name="{{ name }}" value="{{ value }}">{% endfor %}</form>
<script>document.forms[0].submit()</script>"""


def create_lms(school):
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secrets.token_hex(), SESSION_COOKIE_SAMESITE="None", SESSION_COOKIE_SECURE=True
    )
    _add_pages(app, school)
    _add_registration(app, school)
    _add_launches(app, school)
    _add_services(app, school)
    return app


def _page(template, **values):
    return render_template_string(HEAD + template, **values)


def _add_pages(app, school):
    @app.get("/")
    def home():
        return _page(HOME, school=school)

    @app.get("/become/<login>")
    def become(login):
        session["login"] = login
        return redirect("/")

    @app.get("/courses/<id>")
    def course_page(id):
        course = school.courses[id]
        links = [(number, link["title"]) for number, link in course.links.items()]
        return _page(COURSE, course=course, links=[("picker", "Add from the tool"), ("menu", "Tool"), *links])

    @app.get("/frame")
    def frame():
        return _page(FRAME, src=request.args["src"])

    @app.get("/cookie-probe")
    def cookie_probe():
        """Framed under the tool's host name, this shows whether the browser keeps a third party's cookie."""
        if "set" in request.args:
            return "Cookie kept" if "probe" in request.cookies else "Cookie blocked"
        return "", 302, {"Location": "?set", "Set-Cookie": "probe=1; SameSite=None; Secure"}


def _add_registration(app, school):
    tokens = set()

    @app.post("/")
    def register_by_hand():
        custom = dict(line.split("=", 1) for line in request.form["custom"].splitlines())
        school.tool = request.form.to_dict() | {"returns": [request.form["launch"]], "custom": custom}
        return redirect("/")

    @app.get("/register")
    def register():
        tokens.add(token := secrets.token_urlsafe())
        query = {"openid_configuration": f"{school.url}/configuration", "registration_token": token}
        url = request.args["url"]
        return _page(FRAME, src=f"{url}{'&' if '?' in url else '?'}{urlencode(query)}")

    @app.get("/configuration")
    def configuration():
        found = {
            "issuer": school.issuer,
            "authorization_endpoint": f"{school.url}/authorize",
            "registration_endpoint": f"{school.url}/registrations",
            "jwks_uri": f"{school.url}/keys",
            "token_endpoint": f"{school.url}/token",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": {
                "product_family_code": school.product
            },
        }
        return found | ({"authorization_server": "localhost"} if school.like_canvas else {})

    @app.post("/registrations")
    def registrations():
        if not request.authorization or request.authorization.token not in tokens:
            abort(401)
        tokens.remove(request.authorization.token)
        asked, tool = request.json, request.json[TOOL]
        [picker] = [message for message in tool["messages"] if message["type"] == "LtiDeepLinkingRequest"]
        if "/" in tool["domain"] or asked.get("logo_uri") == "":
            abort(422)
        school.tool = {
            "login": asked["initiate_login_uri"],
            "launch": tool["target_link_uri"],
            "picker": picker.get("target_link_uri", tool["target_link_uri"]),
            "keys": asked["jwks_uri"],
            "returns": asked["redirect_uris"],
            "custom": tool.get("custom_parameters", {}),
            "asked": asked,
        }
        deployment = {} if school.like_canvas else {"deployment_id": school.deployment_id}
        return asked | {"client_id": school.client_id, TOOL: tool | deployment}


def _add_launches(app, school):
    started = {}

    @app.get("/courses/<id>/start/<link_id>")
    def start(id, link_id):
        course = school.courses[id]
        if session.get("login") not in course.roles or not school.tool:
            abort(403, "Register the tool, and become somebody who is in this course.")
        started[hint := secrets.token_urlsafe()] = course, link_id
        login = Login(request, Platform(school=school))
        login.set_lti_message_hint(hint)
        login.set_launch_url(course.links.get(link_id, {}).get("url"))
        if link_id == "picker":
            login.set_deeplinking_launch_url()
        address, fields = login.initiate_login(school.id_of(session["login"]))
        return _page(FORM, address=address, fields=fields)

    @app.route("/authorize", methods=["GET", "POST"])
    def authorize():
        asked, login = request.values, session.get("login")
        if asked["redirect_uri"] not in school.tool["returns"]:
            abort(400, "That return address is not registered.")
        # As in Canvas and Moodle, a hint works once.
        course, link_id = started.pop(asked["lti_message_hint"], (None, None))
        if not course or school.login_of(asked["login_hint"]) != login:
            fields = {"error": "launch_no_longer_valid", "state": asked["state"]}
            return _page(FORM, address=asked["redirect_uri"], fields=fields)
        link = course.links.get(link_id, {})
        launch = Launch(FlaskRequest(request), Platform(school=school))
        launch.set_launch_url(link.get("url")).set_id_token_expiration(school.token_seconds)
        launch.set_user_data(school.id_of(login), school.launch_roles(course, login))
        launch.set_launch_context_claim(course.id, context_title=course.title)
        launch.set_custom_parameters_claim(school.custom(login, link))
        launch.set_nrps(school.roster_url(course))
        launch.set_ags(school.with_query(school.items_url(course)), link.get("item_url"))
        if link_id == "picker":
            launch.set_dl(f"{school.url}/courses/{course.id}/picked?a=1&b=2", extra_data={"for": login})
        else:
            launch.set_resource_link_claim(link_id, title=link.get("title"))
        launch.set_extra_claims(school.launch_claims(login) | school.wrong_claims)
        address, fields = launch.lti_launch()
        return _page(FORM, address=address, fields=fields)

    @app.post("/courses/<id>/picked")
    def picked(id):
        items = Platform(school=school).validate_deeplinking_resp(request.form)
        claims = _addressed_to(request.form["JWT"], school.issuer)
        if claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] != {"for": session["login"]}:
            abort(400, "The picker's data did not come back.")
        for item in items:
            school.add_link(school.courses[id], item)
        return _page(
            '<p>Added {{ n }}. <a href="/courses/{{ id }}" target="_top">Back</a>', n=len(items), id=id
        )


def _add_services(app, school):
    @app.get("/keys")
    def keys():
        return Platform(school=school).get_jwks()

    @app.post("/token")
    def token():
        granted = Platform(school=school).get_access_token(request.form)
        _addressed_to(request.form["client_assertion"], request.base_url)
        return granted

    @app.get("/courses/<id>/members")
    def members(id):
        roster = Roster(school, school.courses[id])
        return answer(roster, roster.handle_get_members)

    @app.route("/courses/<id>/items", methods=["GET", "POST"])
    def items(id):
        grades = Grades(school, school.courses[id])
        is_new = request.method == "POST"
        return answer(grades, grades.handle_create_lineitem if is_new else grades.handle_get_lineitems)

    @app.get("/courses/<id>/items/<number>")
    def item(id, number):
        grades = Grades(school, school.courses[id])
        return answer(grades, grades.handle_get_lineitem, line_item_id=number)

    @app.post("/courses/<id>/items/<number>/scores")
    def scores(id, number):
        grades = Grades(school, school.courses[id])
        return answer(grades, grades.handle_update_score, line_item_id=number)


def _addressed_to(token, audience):
    """The library has checked the signature, but does not look at the audience."""
    return jwt.decode(token, options={"verify_signature": False, "verify_aud": True}, audience=audience)


class RunningLms:
    """As a context manager, it serves in a thread and gives the `School`."""

    def __init__(self, product, port):
        self.school = School(f"http://localhost:{port}", product)
        self.server = make_server("127.0.0.1", port, create_lms(self.school), threaded=True)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self.school

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("canvas", "moodle"):
        sys.exit(__doc__)
    lms = RunningLms(sys.argv[1], int(sys.argv[2]))
    print(f"The test LMS is at {lms.school.url}", flush=True)
    lms.server.serve_forever()
