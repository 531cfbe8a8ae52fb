"""What a student's pages and the API both do, always for whoever is signed in."""

import contextlib
import threading
from collections.abc import Iterator
from typing import NamedTuple

from flask import abort, request

from autograder.course.exchange.handing_out import handed_out_ids, read_handout
from autograder.course.exchange.overview import Overview
from autograder.course.exchange.receiving import Received, Refused, receive
from autograder.course.exchange.returning import Feedback, update_pages
from autograder.course.feedback import plain_pages
from autograder.site.state import site, user
from autograder.store.returned import read_pages, saved_version

# Few enough that students who wait for a page leave threads for handing in and marking.
_MAKING_PAGES = threading.BoundedSemaphore(4)
_handing_in: dict[str, object] = {}


def overviews() -> list[Overview]:
    return [overview(assignment_id) for assignment_id in handed_out_ids(site.course)]


def overview(assignment_id: str) -> Overview:
    course = site.course
    if (handout := read_handout(course, assignment_id)) is None:
        abort(404, "No such assignment has been handed out.")
    return Overview(course, assignment_id, handout, user.id)


def hand_in(assignment_id: str) -> Received:
    """The request's `files`."""
    overview(assignment_id)
    if user.is_staff:
        abort(403, "Staff cannot hand in. To try it, add yourself to the roster under another id.")
    with _one_at_a_time(user.id):
        uploads = [upload for upload in request.files.getlist("files") if upload.filename]
        files = {upload.filename or "": upload.read() for upload in uploads}
        try:
            if len(files) < len(uploads):
                raise Refused("Two of the files have the same name. Send only the one that should count.")
            received = receive(site.course, assignment_id, user.id, files)
        except Refused as refused:
            abort(422, f"Nothing was handed in. {refused}")
    site.arrivals.add(assignment_id, user.id)
    return received


class Pages(NamedTuple):
    feedback: Feedback
    # By file name.
    files: dict[str, bytes]
    has_figures: bool = True


def feedback_pages(assignment_id: str) -> Pages:
    """Made again if a mark has changed. While others wait to be graded, that is without the figures."""
    course, feedback = site.course, overview(assignment_id).feedback
    is_stale = feedback and feedback.version != saved_version(course, user.id, assignment_id)
    is_quiet = not (site.arrivals.is_busy or site.jobs.running(assignment_id))
    if is_stale and is_quiet and _MAKING_PAGES.acquire(blocking=False):
        try:
            update_pages(course, assignment_id, site.engine, [user.id])
        finally:
            _MAKING_PAGES.release()
        feedback = overview(assignment_id).feedback
    if feedback is None:
        abort(404, "There is no feedback for you on this assignment yet.")
    version, files = read_pages(course, user.id, assignment_id)
    if version != feedback.version and feedback.standing:
        return Pages(
            feedback, plain_pages(course.assignment(assignment_id), feedback.standing), has_figures=False
        )
    return Pages(feedback, files)


@contextlib.contextmanager
def _one_at_a_time(student: str) -> Iterator[None]:
    if _handing_in.setdefault(student, turn := object()) is not turn:
        abort(429, "Your last hand-in is still arriving. Wait for its receipt.")
    try:
        yield
    finally:
        del _handing_in[student]
