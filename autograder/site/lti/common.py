"""What the views for an LMS share. They import the LTI libraries only when they run, since that is slow."""

import json
import logging
from typing import TYPE_CHECKING, Any

from flask import Blueprint, Response, current_app, g, render_template, request
from itsdangerous import BadData, URLSafeTimedSerializer

from autograder.lti.claims import Refused
from autograder.model.person import is_valid_id
from autograder.site.defences import for_any_frame
from autograder.site.state import site
from autograder.store.lti import Connection, read_connection

if TYPE_CHECKING:
    from autograder.lti.registration import Tool

blueprint = Blueprint(
    "lti", __name__, template_folder="templates", static_folder="static", static_url_path="/lti-static"
)
log = logging.getLogger(__name__)
# In the cookie of whoever connected the course, until that sign-in ends: their account in the LMS.
OWN_ACCOUNT = "lms-account"
# How long a page keeps what a launch told it.
_SEALED_SECONDS = 3600


def this_tool() -> "Tool":
    from autograder.lti.registration import Tool

    return Tool(site.course.id, site.address.url)


def connected() -> Connection:
    if (connection := read_connection(site.course)) is None:
        raise Refused("This site is not connected to an LMS. Tell your instructor.", 404)
    return connection


def in_lms(template: str, status: int = 200, **values: object) -> Response:
    """These pages set no cookie. One that did would replace the sign-in that the browser held back."""
    return for_any_frame(render_template(f"lti/{template}.html", **values), status)


@blueprint.errorhandler(Refused)
def _explain(refused: Refused) -> Response:
    if request.endpoint in ("lti.login", "lti.launch", "lti.enter"):
        log_refusal(str(refused))
    return in_lms("notice", refused.status, title="That did not open", message=str(refused))


def log_refusal(why: str) -> None:
    """So that staff can check "I could not get in before the deadline"."""
    who = g.get("launched_by", "")
    plain = who if is_valid_id(who) else json.dumps(who) if who else "-"
    log.warning("launch refused student=%s why=%s", plain, json.dumps(why), extra={"student": who})


def seal(purpose: str, facts: object) -> str:
    """For a page to send back, so that the site need store nothing."""
    return _sealer(purpose).dumps(facts)


def unseal(purpose: str, sealed: str) -> Any:
    """None if it was altered, or is over an hour old."""
    try:
        return _sealer(purpose).loads(sealed, max_age=_SEALED_SECONDS)
    except BadData:
        return None


def _sealer(purpose: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=f"lti {purpose}")
