"""The students' pages."""

import contextlib
from collections.abc import Iterator
from functools import partial

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Conflict, TooManyRequests, UnprocessableEntity

from autograder.course.exchange.handing_out import files_for
from autograder.course.exchange.receiving import LIMITS, Doubted, drop_drafts
from autograder.course.hand_in_log import tell
from autograder.site import own_work
from autograder.site.access import for_all_signed_in, for_members
from autograder.site.defences import untrusted
from autograder.site.downloads import download, zip_download
from autograder.site.feedback_in_parts import in_parts
from autograder.site.home import of_marker, of_staff
from autograder.site.refusals import log_refusal
from autograder.site.state import site, user
from autograder.site.wording import say

blueprint = Blueprint("students", __name__)


@blueprint.get("/")
@for_all_signed_in
def home() -> str:
    if user.role != "student":
        return of_staff() if user.is_staff else of_marker()
    return render_template("students/home.html", overviews=own_work.overviews())


@blueprint.get("/assignments/<assignment_id>/")
@for_members
def assignment(assignment_id: str) -> str:
    return render_template(
        "students/assignment.html",
        own=own_work.overview(assignment_id),
        is_repeat="repeat" in request.args,
        limits=LIMITS,
        may_download=own_work.may_download,
    )


@blueprint.get("/assignments/<assignment_id>/progress")
@for_members
def progress(assignment_id: str) -> ResponseReturnValue:
    return {"busy": own_work.overview(assignment_id).is_being_graded}


@blueprint.get("/assignments/<assignment_id>/files")
@for_members
def files(assignment_id: str) -> Response:
    own_work.overview(assignment_id)
    handed_out = files_for(site.course, assignment_id, user.id)
    if len(handed_out) == 1:
        return download(*handed_out.popitem())
    return zip_download(assignment_id, {f"{assignment_id}/{path}": data for path, data in handed_out.items()})


@blueprint.post("/assignments/<assignment_id>/hand-ins")
@for_members
def hand_in(assignment_id: str) -> ResponseReturnValue:
    return _hand_in(assignment_id)


@blueprint.post("/assignments/<assignment_id>/confirm")
@for_members
def confirm(assignment_id: str) -> ResponseReturnValue:
    """The answer to a question: `insist` or `cancel`, with the key of the work that was asked about."""
    asked = own_work.overview(assignment_id).question
    if asked is None or asked.key not in (request.form.get("insist"), request.form.get("cancel")):
        _refuse("That question no longer stands, so nothing was done. Look at what counts now.")
    elif "insist" in request.form:
        return _hand_in(assignment_id, asked.files(site.course))
    else:
        drop_drafts(site.course, user.id, assignment_id)
        tell("cancelled", user.id, assignment_id, asked.key)
        say("Nothing was handed in. Your earlier work stands.")
    return _back(assignment_id)


@blueprint.post("/assignments/<assignment_id>/undo")
@for_members
def undo(assignment_id: str) -> ResponseReturnValue:
    with _telling_refusals():
        say(own_work.undo(assignment_id, request.form.get("receipt", "")))
    return _back(assignment_id)


@blueprint.post("/assignments/<assignment_id>/put-back")
@for_members
def put_back(assignment_id: str) -> ResponseReturnValue:
    with _telling_refusals():
        own_work.put_back(assignment_id, request.form.get("receipt", ""))
        say("That hand-in counts again, with its own time.")
    return _back(assignment_id)


@blueprint.get("/assignments/<assignment_id>/hand-ins/<int:number>")
@for_members
def handed_in(assignment_id: str, number: int) -> Response:
    own = own_work.overview(assignment_id)
    return own_work.download(own, dict(enumerate(own.history.works, 1)).get(number))


@blueprint.get("/assignments/<assignment_id>/feedback")
@for_members
def feedback(assignment_id: str) -> str:
    found, pages, _ = own_work.feedback_pages(assignment_id)
    shown = request.args.get("page", "")
    return render_template(
        "students/feedback.html",
        assignment_id=assignment_id,
        feedback=found,
        pages=list(pages),
        shown=shown if shown in pages else next(iter(pages)),
    )


@blueprint.get("/assignments/<assignment_id>/feedback/<page>")
@for_members
def feedback_page(assignment_id: str, page: str) -> Response:
    pages = own_work.feedback_pages(assignment_id)
    if page not in pages.files:
        abort(404, "Your feedback has no such page.")
    finish = partial(own_work.with_figures, pages, site.engine, site.arrivals)
    if "download" in request.args:
        return download(page, finish().files[page])
    if pages.draw:
        return in_parts(pages.files[page], lambda: finish().files[page])
    return untrusted(pages.files[page])


def _hand_in(assignment_id: str, files: dict[str, bytes] | None = None) -> ResponseReturnValue:
    # The page asks about work that is doubted.
    with _telling_refusals(), contextlib.suppress(Doubted):
        return _back(assignment_id, own_work.hand_in(assignment_id, files).is_repeat)
    return _back(assignment_id)


def _back(assignment_id: str, is_repeat: bool = False) -> ResponseReturnValue:
    return redirect(url_for(".assignment", assignment_id=assignment_id, repeat=1 if is_repeat else None), 303)


@contextlib.contextmanager
def _telling_refusals() -> Iterator[None]:
    try:
        yield
    except (Conflict, UnprocessableEntity, TooManyRequests) as refused:
        _refuse(refused.description)


def _refuse(why: str) -> None:
    log_refusal(why)
    say(why, tone="bad")
