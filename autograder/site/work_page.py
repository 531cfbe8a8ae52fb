"""What the parts of the staff's page for one student's work share."""

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from autograder.course.standing import standings
from autograder.model.standing import Standing
from autograder.site.state import site

WORK = "/staff/<assignment_id>/students/<student>"


def standing_of(assignment_id: str, student: str) -> Standing:
    return standings(site.course, assignment_id, [student])[student]


def back_to_work(assignment_id: str, student: str) -> ResponseReturnValue:
    return redirect(url_for("submissions.work", assignment_id=assignment_id, student=student), 303)
