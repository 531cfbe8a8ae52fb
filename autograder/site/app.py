"""Puts the site together."""

from flask import Flask
from flask_wtf import CSRFProtect
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from autograder.course.exchange.handing_out import open_for_handing_out
from autograder.course.exchange.receiving import MAX_FILES
from autograder.engine import Runner
from autograder.site import (
    access,
    api,
    defences,
    exports,
    extension,
    hand_ins,
    history,
    home,
    lti,
    marking,
    people,
    quizzes,
    regrades,
    renaming,
    scores,
    sign_in,
    staff,
    students,
    submissions,
    wording,
)
from autograder.site.address import Address
from autograder.site.failures import explain_failures
from autograder.site.hub_sign_in import ByHub
from autograder.site.logs import hide_secrets
from autograder.site.lti.method import ByLms
from autograder.site.methods import ByLink
from autograder.site.server import MAX_REQUEST_BYTES
from autograder.site.state import Site
from autograder.store.course import Course
from autograder.store.links import cookie_key
from autograder.store.sign_ins import SIGNED_IN_FOR

BLUEPRINTS = [
    sign_in.blueprint,
    students.blueprint,
    home.blueprint,
    marking.blueprint,
    regrades.blueprint,
    staff.blueprint,
    submissions.blueprint,
    hand_ins.blueprint,
    scores.blueprint,
    extension.blueprint,
    exports.blueprint,
    people.blueprint,
    renaming.blueprint,
    history.blueprint,
    lti.blueprint,
    *quizzes.BLUEPRINTS,
    api.blueprint,
]


def create_app(course: Course, engine: Runner, address: Address) -> Flask:
    open_for_handing_out(course)
    app = Flask(__name__)
    app.extensions["bvkit"] = site = Site(course, engine, address)
    app.extensions["sign-in methods"] = [ByLink(site.links), ByLms(course)]
    if address.hub:
        app.extensions["sign-in methods"].append(ByHub(address, site.links.sign_ins))
    app.logger.addFilter(hide_secrets)
    # A browser lets no other host set a __Host- cookie, but sends it to every path on this one.
    is_host_only = address.is_https and address.has_own_host
    app.config.update(
        SECRET_KEY=cookie_key(course),
        SESSION_COOKIE_NAME=f"{'__Host-' if is_host_only else ''}bvkit-{course.settings.id}",
        SESSION_COOKIE_PATH="/" if is_host_only else f"{address.prefix}/",
        SESSION_COOKIE_SECURE=address.is_https,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=SIGNED_IN_FOR,
        # A page that was left open overnight still saves.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_CHECK_DEFAULT=False,
        # It would refuse a browser that sends no Referer. `check_route` refuses other sites' forms.
        WTF_CSRF_SSL_STRICT=False,
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_PARTS=2 * MAX_FILES,
    )
    CSRFProtect(app)
    renaming.follow_changes(app)
    app.before_request(defences.check_route)
    app.before_request(access.guard)
    app.before_request(defences.check_form)
    app.after_request(defences.add_headers)
    explain_failures(app)
    wording.add_to_templates(app)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    if address.prefix:
        app.wsgi_app = DispatcherMiddleware(NotFound(), {address.prefix: app.wsgi_app})  # type: ignore[method-assign]
    if address.is_https:
        app.wsgi_app = defences.over_tls(app.wsgi_app)  # type: ignore[method-assign, assignment]
    return app
