"""Renames an assignment, and keeps the running site in step with renames, wherever they were made."""

import logging
import threading
from typing import Any

from flask import Blueprint, Flask, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from autograder.course.record.assignments import rename_assignment
from autograder.course.record.changing import finish_change
from autograder.course.scoring.grading import grade
from autograder.course.scoring.renaming import follow_renames
from autograder.errors import CourseError
from autograder.site import forms
from autograder.site.state import known_assignment, site
from autograder.site.wording import say
from autograder.store import places
from autograder.store.course import Course
from autograder.store.former_names import current_name
from autograder.store.journal import stage_reached

log = logging.getLogger(__name__)

blueprint = Blueprint("renaming", __name__, url_prefix="/staff/<assignment_id>/rename")


@blueprint.get("")
def form(assignment_id: str) -> str:
    return render_template("staff/rename.html", id=known_assignment(assignment_id))


@blueprint.post("")
def rename(assignment_id: str) -> ResponseReturnValue:
    old, new = known_assignment(assignment_id), forms.text("name")
    # An old name leads here too, so a page from before another rename gets this far.
    if forms.text("was") not in ("", old):
        raise CourseError(f"It has been renamed {old} since you opened the page, so nothing was done.")
    site.long_steps.require_idle(old)
    if not rename_assignment(site.course, old, new):
        course, engine = site.course, site.engine
        site.long_steps.start(new, "Grading", lambda: [f"Graded again: {len(grade(course, new, engine))}."])
    say(f"{old} is now called {new}. Links to the old name lead here.")
    return redirect(url_for("staff.assignment", assignment_id=new), 303)


def follow_changes(app: Flask) -> None:
    """This runs ahead of all else in a request, so nothing sees a rename half done."""
    app.url_value_preprocessor(_Follower().before_request)


class _Follower:
    def __init__(self) -> None:
        self._names_seen: object = None
        self._tried: object = None
        self._trying, self._copying = threading.Lock(), threading.Lock()

    def before_request(self, endpoint: str | None, values: dict[str, Any] | None) -> None:
        if not endpoint or endpoint.endswith("static"):
            return
        course = site.course
        if stage_reached(course):
            finish_change(course, with_copies=False)
            if self._copying.acquire(blocking=False):
                threading.Thread(target=self._finish_copies, args=[course], daemon=True).start()
        self._follow_by_hand(course)
        names = [_changed_at(course, place) for place in (places.FORMER_NAMES, places.CHANGED_IDS)]
        seen, self._names_seen = self._names_seen, names
        if seen not in (None, names):
            # Work that was waiting to be graded is waiting under another name.
            site.arrivals.resume()
        if values and "assignment_id" in values:
            values["assignment_id"] = current_name(course, values["assignment_id"])

    def _follow_by_hand(self, course: Course) -> None:
        handed_out = (found.names["assignment"] for found in places.HANDED_OUT.find(course))
        if not (orphans := [name for name in handed_out if not course.source(name).exists()]):
            return
        # A master that was deleted leaves an orphan for good, so it is tried again only after a change.
        left = [(name, course.checks(name).exists(), len(course.submitters(name))) for name in orphans]
        state = left, course.assignment_ids(), _changed_at(course, places.SETTINGS)
        with self._trying:
            if state != self._tried:
                follow_renames(course, orphans)
                self._tried = state

    def _finish_copies(self, course: Course) -> None:
        try:
            finish_change(course)
        except CourseError as error:
            log.warning("%s", error)
        finally:
            self._copying.release()


def _changed_at(course: Course, place: places.Place) -> object:
    try:
        about = place.at(course).stat()
    except FileNotFoundError:
        return 0
    return about.st_ino, about.st_mtime_ns
