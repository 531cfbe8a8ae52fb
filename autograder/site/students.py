"""The students' pages."""

from flask import Blueprint, render_template

from autograder.site.access import for_members
from autograder.site.state import site

blueprint = Blueprint("students", __name__)


@blueprint.get("/")
@for_members
def home() -> str:
    return render_template(
        "message.html", title="Assignments", message=", ".join(site.course.assignment_ids())
    )
