"""One student's hand-ins, for staff."""

import contextlib
from collections.abc import Iterator

from flask import Blueprint, Response, abort
from flask.typing import ResponseReturnValue

from autograder.course.exchange.choosing import Refused, make_count
from autograder.course.exchange.receiving import LIMITS, upload_for
from autograder.course.hand_in_log import tell
from autograder.errors import CourseError
from autograder.gradebook.book import read_rulings
from autograder.gradebook.connection import reading
from autograder.model.standing import Standing
from autograder.site.downloads import zip_download
from autograder.site.forms import text
from autograder.site.own_work import sent_files
from autograder.site.stale_pages import unchanged
from autograder.site.state import known_student, site, user
from autograder.site.wording import say, when
from autograder.site.work_page import WORK, back_to_work
from autograder.store.times import read_time
from autograder.store.work_history import WorkHistory, work_history

blueprint = Blueprint("hand_ins", __name__, url_prefix=WORK)


def shown(assignment_id: str, standing: Standing) -> dict[str, object]:
    """For staff/work/hand_ins.html."""
    return {"handed_in": work_history(site.course, standing.student, assignment_id), "limits": LIMITS}


@blueprint.get("/hand-ins/<int:number>")
def handed_in(assignment_id: str, student: str, number: int) -> Response:
    works = _history(assignment_id, student).works
    if not 1 <= number <= len(works):
        abort(404, "There is no such hand-in.")
    return zip_download(f"{student}-{assignment_id}-{number}", works[number - 1].files(site.course))


@blueprint.post("/count")
def count(assignment_id: str, student: str) -> ResponseReturnValue:
    with _as_it_was_seen(assignment_id, student):
        work = make_count(site.course, assignment_id, student, text("work"))
    tell("chosen", student, assignment_id, work.key, by=user.id)
    site.arrivals.add(assignment_id, student)
    _say_whether_it_counts(
        assignment_id,
        student,
        f"The work {f'of {when(work.time, with_seconds=True)}' if work.time else 'with no time'}",
    )
    return back_to_work(assignment_id, student)


@blueprint.post("/upload")
def upload(assignment_id: str, student: str) -> ResponseReturnValue:
    try:
        files, time = (
            sent_files(),
            read_time(typed, site.course.settings.zone) if (typed := text("time")) else None,
        )
    except (Refused, ValueError) as error:
        raise CourseError(f"Nothing was uploaded: {str(error).rstrip('.')}.") from None
    with _as_it_was_seen(assignment_id, student):
        receipt = upload_for(site.course, assignment_id, student, files, time)
    tell("received", student, assignment_id, receipt.key, by=user.id)
    site.arrivals.add(assignment_id, student)
    _say_whether_it_counts(
        assignment_id, student, f"{', '.join(receipt.taken)}, as handed in {when(receipt.time)},"
    )
    return back_to_work(assignment_id, student)


def _say_whether_it_counts(assignment_id: str, student: str, work: str) -> None:
    with reading(site.course) as db:
        ruling = read_rulings(db, assignment_id).get(student)
    if ruling is None:
        say(f"{work} now counts.")
    else:
        obstacle = "the excusal" if ruling.is_excused else "the score that staff gave"
        say(f"{work} is kept. It counts only if you withdraw {obstacle}.", tone="warn")


def _history(assignment_id: str, student: str) -> WorkHistory:
    return work_history(site.course, known_student(assignment_id, student).id, assignment_id)


@contextlib.contextmanager
def _as_it_was_seen(assignment_id: str, student: str) -> Iterator[None]:
    """The lock keeps the student from handing in between the look and the deed."""
    known_student(assignment_id, student)
    with (
        site.course.handing_in(student),
        unchanged("The work that counts", lambda: _history(assignment_id, student).counting_key),
    ):
        yield
