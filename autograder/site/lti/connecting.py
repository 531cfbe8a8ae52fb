"""Staff connect the site to an LMS, and choose the course there."""

from flask import render_template
from flask.typing import ResponseReturnValue

from autograder.site.access import for_anyone
from autograder.site.lti.common import blueprint
from autograder.site.state import site
from autograder.store.lti import read_connection


@blueprint.get("/staff/lms")
def lms() -> ResponseReturnValue:
    return render_template("lti/lms.html", connection=read_connection(site.course))


@blueprint.get("/lti/keys")
@for_anyone
def keys() -> ResponseReturnValue:
    from autograder.lti.platform import public_keys

    return public_keys(site.course)
