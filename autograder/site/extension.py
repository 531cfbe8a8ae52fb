"""One student's own due date."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from autograder.course.extending import extend
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import read_deadlines
from autograder.model.standing import Standing
from autograder.site import forms
from autograder.site.state import known_student, site
from autograder.site.wording import say
from autograder.site.work_page import WORK, back_to_work

blueprint = Blueprint("extension", __name__, url_prefix=WORK)


def shown(assignment_id: str, standing: Standing) -> dict[str, object]:
    """For staff/work/extension.html."""
    with reading(site.course) as db:
        return {"deadlines": read_deadlines(site.course, db, assignment_id)}


@blueprint.post("/extension")
def change(assignment_id: str, student: str) -> ResponseReturnValue:
    course = site.course
    known_student(assignment_id, student)
    until = (
        None if "remove" in request.form else course.settings.read_time(forms.text("until"), "The new date")
    )
    say(*extend(course, assignment_id, [student], until))
    return back_to_work(assignment_id, student)
