"""What the views for an LMS share. They import the LTI libraries only when they run, since that is slow."""

from typing import TYPE_CHECKING, Any

from flask import Blueprint, Response, current_app, render_template
from itsdangerous import BadData, URLSafeTimedSerializer

from autograder.lti.claims import Refused
from autograder.site.defences import for_any_frame
from autograder.site.state import site
from autograder.store.lti import Connection, read_connection

if TYPE_CHECKING:
    from autograder.lti.registration import Tool

blueprint = Blueprint(
    "lti", __name__, template_folder="templates", static_folder="static", static_url_path="/lti-static"
)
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
    return in_lms("notice", refused.status, title="That did not open", message=str(refused))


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
