"""The exchange over HTTP, for JupyterLab and nbgrader's commands. docs/site.md lists the calls."""

from datetime import datetime
from typing import Any
from urllib.parse import quote

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue

from autograder.course.exchange.choosing import Refused
from autograder.course.exchange.handing_out import files_for, hand_out, handed_out_ids, in_words, take_back
from autograder.course.exchange.overview import Overview
from autograder.course.exchange.receiving import LIMITS, Doubted, check
from autograder.course.exchange.returning import return_feedback
from autograder.course.scoring.unplaced import current_submitters
from autograder.site import own_work
from autograder.site.access import for_anyone, for_members
from autograder.site.downloads import zip_download
from autograder.site.state import known_assignment, site, user
from autograder.store.former_names import former_ids, former_names, lasting_key
from autograder.store.times import from_stored
from autograder.store.work_history import Work, time_of

blueprint = Blueprint("api", __name__, url_prefix="/api")
Json = dict[str, Any]


@blueprint.get("/health")
@for_anyone
def health() -> ResponseReturnValue:
    if fault := site.health.fault(site.course):
        return {"course": site.course.id, "error": fault}, 503
    return {"course": site.course.id}


@blueprint.get("/assignments")
@for_members
def assignments() -> Json:
    who = {"course": site.course.id, "user": user.id, "is_staff": user.is_staff, "site": site.address.url}
    return {**who, "limits": LIMITS, "assignments": [_assignment(own) for own in own_work.overviews()]}


@blueprint.get("/assignments/<assignment_id>")
@for_members
def assignment(assignment_id: str) -> Json:
    return _assignment(own_work.overview(assignment_id))


@blueprint.get("/assignments/<assignment_id>/progress")
@for_members
def progress(assignment_id: str) -> Json:
    return {"busy": own_work.overview(assignment_id).is_being_graded}


@blueprint.get("/assignments/<assignment_id>/files")
@for_members
def files(assignment_id: str) -> Response:
    own_work.overview(assignment_id)
    return zip_download(assignment_id, files_for(site.course, assignment_id, user.id))


@blueprint.post("/assignments/<assignment_id>/hand-ins")
@for_members
def hand_in(assignment_id: str) -> ResponseReturnValue:
    try:
        received = own_work.hand_in(assignment_id)
    except Doubted as doubted:
        own, key = own_work.overview(assignment_id), doubted.draft.key
        doubts = own.doubts(doubted.draft)
        way = f"If you mean it, confirm it on {_page(own)} or send it again with the field insist=yes."
        error = " ".join(("Nothing was handed in, and your earlier work stands.", *doubts, way))
        return {"error": error, "doubts": doubts, "insist": key}, 409
    receipt, main = _receipt(own_work.overview(assignment_id), *received), request.form.get("main")
    if main and received.work.receipt and main in received.work.receipt.passed_over:
        receipt["lines"].append(f"You had {main} open. To have it graded, hand it in without the other copy.")
    return receipt, 201


@blueprint.get("/assignments/<assignment_id>/hand-ins/<receipt>")
@for_members
def handed_in(assignment_id: str, receipt: str) -> Response:
    """By its id or, as on the student's page, its number."""
    own = own_work.overview(assignment_id)
    numbered = {str(number): work for number, work in enumerate(own.history.works, 1)}
    return own_work.download(own, numbered.get(receipt) or own.history.find(_key(own, receipt)))


@blueprint.post("/assignments/<assignment_id>/undo")
@for_members
def undo(assignment_id: str) -> Json:
    key = _key(own_work.overview(assignment_id), request.form.get("receipt", ""))
    return {"lines": [own_work.undo(assignment_id, key)], **_assignment(own_work.overview(assignment_id))}


@blueprint.post("/assignments/<assignment_id>/check")
@for_members
def check_work(assignment_id: str) -> Json:
    own = own_work.overview(assignment_id)
    try:
        blank = check(site.course, assignment_id, own_work.sent_files()).blank
    except Refused as refused:
        abort(422, str(refused))
    lines = [sentence for _, sentence in own.blank_lines(blank)]
    return {"blank": blank, "names": dict(zip(blank, own.named(blank), strict=True)), "lines": lines}


@blueprint.get("/assignments/<assignment_id>/feedback")
@for_members
def feedback(assignment_id: str) -> Json:
    opened = own_work.feedback_pages(assignment_id)
    found, pages, yet_to_draw = own_work.with_figures(opened, site.engine, site.arrivals)
    texts = {name: page.decode() for name, page in pages.items()}
    # A client that compares versions then asks again later.
    version = f"{found.version}-plain" if yet_to_draw else found.version
    return {"timestamp": _time(found.timestamp), "version": version, "pages": texts}


@blueprint.post("/assignments/<assignment_id>/hand-out")
def release(assignment_id: str) -> Json:
    hand_out(site.course, known_assignment(assignment_id))
    return {"lines": [in_words(site.course, assignment_id)]}


@blueprint.post("/assignments/<assignment_id>/withdraw")
def withdraw(assignment_id: str) -> Json:
    # One whose master has been deleted can still be withdrawn.
    if assignment_id not in handed_out_ids(site.course):
        known_assignment(assignment_id)
    take_back(site.course, assignment_id)
    return {"lines": [f"Students can no longer see {assignment_id}."]}


@blueprint.post("/assignments/<assignment_id>/return")
def release_feedback(assignment_id: str) -> Json:
    asked = request.get_json() if request.data else {}
    students = asked.get("students") if isinstance(asked, dict) else ""
    if not (students is None or (isinstance(students, list) and all(isinstance(s, str) for s in students))):
        abort(400, 'Send {"students": ["ID", ...]}, or nothing for the whole class.')
    chosen = current_submitters(site.course, known_assignment(assignment_id), students)
    returned = return_feedback(site.course, assignment_id, chosen)
    warning = {"warning": returned.warning} if returned.warning else {}
    return {"returned": returned.students, "left_out": returned.left_out, **warning}


@blueprint.get("/assignments/<assignment_id>/submissions")
def submissions(assignment_id: str) -> Json:
    course = site.course
    students = current_submitters(course, known_assignment(assignment_id))
    times = ((student, time_of(course, course.submitted(student, assignment_id))) for student in students)
    return {"submissions": [{"student": student, "timestamp": _time(time)} for student, time in times]}


@blueprint.get("/assignments/<assignment_id>/submissions/<student>")
def submission(assignment_id: str, student: str) -> Response:
    if not current_submitters(site.course, known_assignment(assignment_id), [student]):
        abort(404, f"{student} has not handed in {assignment_id}.")
    work = site.course.submission(student, assignment_id)
    return zip_download(f"{student}-{assignment_id}", work.files | work.receipt)


def _assignment(own: Overview) -> Json:
    return {
        "id": own.id,
        "notebooks": own.handout.notebooks,
        "due": own.due and own.due.isoformat(),
        "summary": own.summary,
        "attempts_left": own.attempts_left,
        "slip_days": _slip_days(own),
        "is_open": own.handout.is_open,
        "closes": own.handout.closes and own.handout.closes.isoformat(),
        "version": own.handout.version,
        "mended_at": own.handout.mended_at and own.handout.mended_at.isoformat(),
        "due_notice": _due_notice(own),
        "former_ids": list(former_ids(own.course, own.id)),
        "all_former_ids": list(former_names(own.course).get(own.id, ())),
        "key": lasting_key(own.course, own.id),
        "page": _page(own),
        "receipts": [_receipt(own, work) for work in own.history.works],
        "feedback": own.feedback
        and {"timestamp": _time(own.feedback.timestamp), "version": own.feedback.version},
    }


def _slip_days(own: Overview) -> Json | None:
    if own.account is None:
        return None
    return {
        "allowed": own.account.allowed,
        "left": own.account.left,
        "spent": own.account.spent.get(own.id, 0),
        "would_spend": own.slip_days_now,
        "warning": own.warning_now,
    }


def _due_notice(own: Overview) -> str | None:
    """For the top of the notebook. An ordinary assignment's are exactly what nbgrader would release."""
    if not own.course.has_checks(own.id):
        return None
    return own.deadlines.notice(own.student) if own.handout.is_open and not own.ruled else own.summary


def _receipt(own: Overview, work: Work, is_repeat: bool = False) -> Json:
    counts = work.key == own.history.counting_key
    return {
        "id": _id(work),
        "timestamp": _time(work.time),
        "notebooks": work.receipt.notebooks if work.receipt else [],
        "blank": work.receipt.blank if work.receipt else [],
        "is_late": own.is_late(work),
        "is_repeat": is_repeat,
        "counts": counts,
        "can_undo": counts and own.can_undo,
        "lines": [sentence for _, sentence in own.receipt_lines(work, is_repeat)],
        "page": _page(own),
    }


def _id(work: Work) -> str:
    return work.receipt.name if work.receipt else work.key


def _key(own: Overview, given: str) -> str:
    """An id from before a rename still ends in its key."""
    return next((work.key for work in own.history.works if given.endswith(work.key)), given)


def _page(own: Overview) -> str:
    return f"{site.address.url}assignments/{quote(own.id)}/"


def _time(stored: datetime | None) -> str | None:
    return from_stored(stored, site.course.settings.zone).isoformat() if stored else None
