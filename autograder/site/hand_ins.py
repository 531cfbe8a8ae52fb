"""One student's hand-ins, for staff."""

from flask import Blueprint, Response, abort

from autograder.model.standing import Standing
from autograder.site.downloads import zip_download
from autograder.site.state import known_student, site
from autograder.site.work_page import WORK
from autograder.store.receipts import receipts_of

blueprint = Blueprint("hand_ins", __name__, url_prefix=WORK)


def shown(assignment_id: str, standing: Standing) -> dict[str, object]:
    """For staff/work/hand_ins.html."""
    return {"receipts": receipts_of(site.course, standing.student, assignment_id)}


@blueprint.get("/hand-ins/<int:number>")
def handed_in(assignment_id: str, student: str, number: int) -> Response:
    receipts = receipts_of(site.course, known_student(assignment_id, student).id, assignment_id)
    if not 1 <= number <= len(receipts):
        abort(404, "There is no such hand-in.")
    return zip_download(f"{student}-{assignment_id}-{number}", receipts[number - 1].files(site.course))
