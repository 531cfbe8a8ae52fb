"""Says what went wrong: as a page to a browser, and as JSON to a program."""

from flask import Flask, current_app, g, jsonify, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from autograder.course.exchange.receiving import TOO_LARGE
from autograder.errors import CourseError
from autograder.site.access import advice, entrance, is_api
from autograder.site.refusals import log_refusal
from autograder.site.state import site
from autograder.site.wording import say

_TITLES = {401: "Please sign in", 403: "You cannot open this", 404: "Not found", 500: "Something went wrong"}


def explain_failures(app: Flask) -> None:
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(CourseError, _course_fault)
    app.register_error_handler(OSError, _disk_fault)


def _refused(error: HTTPException) -> ResponseReturnValue:
    status, message = error.code or 500, error.description or ""
    if isinstance(error, CSRFError):
        message = "This page is from an earlier sign-in, so nothing was saved. Reload it, and try again."
    if status == 413:
        message = f"Nothing was received. {TOO_LARGE}"
    if status == 401 and not _wants_json():
        if request.method == "GET" and (page := entrance()):
            return redirect(page)
        if not site.address.hub:
            message = advice() or "Open the personal link that your instructor sent you."
    return _failure(status, message)


def _course_fault(error: CourseError) -> ResponseReturnValue:
    # A marker must be told why a mark was refused.
    if "user" in g and g.user.role != "student":
        if (
            request.method == "POST"
            and not _wants_json()
            and (request.referrer or "").startswith(site.address.url)
        ):
            say(error.on_site, tone="bad")
            return redirect(request.referrer or "")
        return _failure(409, error.on_site)
    # The message may quote a check, or name another student.
    current_app.logger.error("%s: %s", request.endpoint, error)
    return _failure(503, "The course has a fault that its staff must mend. Tell them, and try again later.")


def _disk_fault(error: OSError) -> ResponseReturnValue:
    current_app.logger.exception("%s failed", request.endpoint)
    cause = error.strerror or "unknown cause"
    return _failure(503, f"The site could not use its disk ({cause}), so this was not saved. Tell the staff.")


def _failure(status: int, message: str) -> ResponseReturnValue:
    log_refusal(f"Not signed in. {message}" if status == 401 and not _wants_json() else message)
    if _wants_json():
        return jsonify(error=message), status
    title = _TITLES.get(status, "That did not work")
    return render_template("message.html", title=title, message=message), status


def _wants_json() -> bool:
    return is_api() or request.is_json or request.accept_mimetypes.best == "application/json"
