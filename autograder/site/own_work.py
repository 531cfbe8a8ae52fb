"""What a student's pages and the API both do, always for whoever is signed in."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from flask import Response, abort, request

from autograder.course.exchange import choosing
from autograder.course.exchange.choosing import Refused
from autograder.course.exchange.handing_out import handed_out_ids, has_seen_and_handed_in, read_handout
from autograder.course.exchange.opening_feedback import Pages, open_feedback
from autograder.course.exchange.overview import Overview
from autograder.course.exchange.receiving import Doubted, Received, receive
from autograder.course.hand_in_log import tell
from autograder.course.slip_days import Account, account_of
from autograder.engine import Runner
from autograder.reports.feedback import with_note
from autograder.site.arrivals import Arrivals
from autograder.site.downloads import zip_download
from autograder.site.state import site, user
from autograder.store.work_history import Work

# Few enough that students who wait for a page leave threads for handing in and marking.
_MAKING_PAGES = threading.BoundedSemaphore(4)
_TOO_BUSY = "The site is busy, so your figures are left out. Come back in a few minutes for them."
_handing_in: dict[str, object] = {}


def overviews() -> list[Overview]:
    read_account = _account_reader()
    return [overview(name, read_account) for name in handed_out_ids(site.course, _student())]


def overview(assignment_id: str, read_account: Callable[[], Account | None] | None = None) -> Overview:
    course = site.course
    if (handout := read_handout(course, assignment_id, _student())) is None:
        if has_seen_and_handed_in(course, assignment_id, user.id):
            abort(404, f"Staff have withdrawn {assignment_id}. The work that you handed in is kept.")
        abort(404, "No such assignment has been handed out.")
    return Overview(course, assignment_id, handout, user.id, read_account or _account_reader())


def sent_files() -> dict[str, bytes]:
    """The request's `files`."""
    uploads = [upload for upload in request.files.getlist("files") if upload.filename]
    files = {upload.filename or "": upload.read() for upload in uploads}
    if len(files) < len(uploads):
        raise Refused("Two of the files have the same name. Send only the one that should count.")
    return files


def hand_in(assignment_id: str, files: Mapping[str, bytes] | None = None) -> Received:
    """By default the request's files. Raises `Doubted` where the student must be asked first."""
    overview(assignment_id)
    if user.is_staff:
        abort(403, "Staff cannot hand in. To try it, add yourself to the roster under another id.")
    with _one_at_a_time(user.id):
        try:
            insist = request.form.get("insist", "")
            received = receive(site.course, assignment_id, user.id, files or sent_files(), insist)
        except Refused as refused:
            abort(422, f"Nothing was handed in. {refused}")
        except Doubted as doubted:
            tell("asked", user.id, assignment_id, doubted.draft.key)
            raise
    tell("repeat" if received.is_repeat else "received", user.id, assignment_id, received.work.key)
    site.arrivals.add(assignment_id, user.id)
    return received


def undo(assignment_id: str, key: str) -> str:
    """Says what counts now."""
    overview(assignment_id)
    with _as_conflict():
        work = choosing.undo(site.course, assignment_id, user.id, key)
    tell("undone", user.id, assignment_id, key)
    site.arrivals.add(assignment_id, user.id)
    if work is None:
        return "That hand-in is undone. You now have nothing handed in."
    time = f" of {work.time_in_words(site.course)}" if work.time else ""
    return f"That hand-in is undone. Your earlier work{time} counts again."


def put_back(assignment_id: str, key: str) -> None:
    overview(assignment_id)
    with _as_conflict():
        choosing.put_back(site.course, assignment_id, user.id, key)
    tell("put-back", user.id, assignment_id, key)
    site.arrivals.add(assignment_id, user.id)


def may_download(own: Overview, work: Work) -> bool:
    """What staff put there and then replaced may have been someone else's."""
    return work is own.history.counting or bool(work.receipt and not work.receipt.by_staff)


def download(own: Overview, work: Work | None) -> Response:
    if work is None or not may_download(own, work):
        abort(404, "You have no such hand-in.")
    return zip_download(f"{own.id}-hand-in-{own.history.number(work)}", work.files(own.course))


def feedback_pages(assignment_id: str) -> Pages:
    """On the work that the address names, or else what their page leads with. No figures are drawn."""
    own, named = overview(assignment_id), request.args.get("on")
    if (feedback := own.feedback_named(named) if named else own.feedback) is None:
        abort(404, "There is no feedback for you on this work yet.")
    with _as_conflict():
        return open_feedback(own.course, own.id, user.id, feedback)


def with_figures(pages: Pages, engine: Runner, arrivals: Arrivals) -> Pages:
    """In a rush they are still not drawn, and each page says so. It needs no request's context."""
    if pages.draw is None:
        return pages
    if not arrivals.is_busy and _MAKING_PAGES.acquire(blocking=False):
        try:
            if whole := pages.draw(engine):
                return Pages(pages.feedback, whole)
        finally:
            _MAKING_PAGES.release()
    return pages._replace(files={name: with_note(page, _TOO_BUSY) for name, page in pages.files.items()})


def _account_reader() -> Callable[[], Account | None]:
    return cache(partial(account_of, site.course, user.id))


def _student() -> str | None:
    """Staff see an assignment before it opens."""
    return None if user.is_staff else user.id


@contextlib.contextmanager
def _as_conflict() -> Iterator[None]:
    try:
        yield
    except Refused as refused:
        abort(409, str(refused))


@contextlib.contextmanager
def _one_at_a_time(student: str) -> Iterator[None]:
    if _handing_in.setdefault(student, turn := object()) is not turn:
        abort(429, "Your last hand-in is still arriving. Wait for its receipt.")
    try:
        yield
    finally:
        del _handing_in[student]
