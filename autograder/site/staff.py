"""The staff's page for an assignment, and the steps that concern the whole class."""

import threading
from collections import Counter
from collections.abc import Callable

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.course.exchange import handing_out
from autograder.course.exchange.class_list import class_list
from autograder.course.exchange.returning import prepare_pages, return_feedback
from autograder.course.releasing.preview import as_built, rubrics_in_use
from autograder.course.releasing.staleness import is_stale
from autograder.course.releasing.students_part import kept_back
from autograder.course.scoring.grading import grade
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.files import read_folder
from autograder.gradebook.book import roster
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import read_deadlines
from autograder.model.unpacking import UNPACKING_ID
from autograder.reports.outline import pictures_of
from autograder.site import dates, forms
from autograder.site.downloads import zip_download
from autograder.site.state import known_assignment, site
from autograder.site.wording import say
from autograder.store.course import Course
from autograder.store.lateness import policy_in_words
from autograder.store.times import zone_names

blueprint = Blueprint("staff", __name__, url_prefix="/staff/<assignment_id>")
blueprint.register_blueprint(dates.blueprint)


def assignments() -> str:
    """The staff's home page."""
    course, rows = site.course, []
    with reading(course) as db:
        enrolled = len(roster(db))
        for name in course.assignment_ids():
            handout, due = handing_out.read_handout(course, name), read_deadlines(course, db, name).due()
            rows.append(
                {"id": name, "handout": handout, "due": due, "handed_in": len(course.submitters(name))}
            )
    return render_template("staff/home.html", rows=rows, enrolled=enrolled)


@blueprint.get("/")
def assignment(assignment_id: str) -> str:
    course = site.course
    running = site.jobs.running(known_assignment(assignment_id))
    finished = site.jobs.take_finished(assignment_id)
    handout = handing_out.read_handout(course, assignment_id)
    everyone, seconds_old = site.lists.of(course, assignment_id)
    with reading(course) as db:
        deadlines = read_deadlines(course, db, assignment_id)
    wanted = request.args.get("show", "")
    listed = [row for row in everyone if (not wanted or wanted in row.groups) and forms.is_sought(row.person)]
    page = forms.Page(listed)
    return render_template(
        "staff/assignment.html",
        id=assignment_id,
        handout=handout,
        is_behind=handout
        and (is_stale(course, assignment_id) or not handing_out.is_as_built(course, assignment_id)),
        has_marking=any(each.is_by_hand for each in course.assignment(assignment_id).questions.values()),
        deadlines=deadlines,
        late_policy=policy_in_words(course.settings.late),
        zones=[] if course.settings.timezone else zone_names(),
        everyone=everyone,
        counts=Counter(group for row in everyone for group in row.groups),
        page=page,
        # Only the counts may be old.
        rows=class_list(course, assignment_id, [row.person.id for row in page.items])
        if seconds_old
        else page.items,
        seconds_old=seconds_old,
        running=running,
        finished=finished,
    )


@blueprint.get("/progress")
def progress(assignment_id: str) -> ResponseReturnValue:
    return {"busy": bool(site.jobs.running(assignment_id))}


@blueprint.get("/preview")
def preview(assignment_id: str) -> str:
    course, master = site.course, site.course.assignment(known_assignment(assignment_id))
    running = site.jobs.running(assignment_id)
    return render_template(
        "staff/preview.html",
        id=assignment_id,
        running=running,
        finished=site.jobs.take_finished(assignment_id),
        built=None if is_stale(course, assignment_id) else as_built(course, master),
        kept_back=list(kept_back(course, master)),
        rubrics=rubrics_in_use(course, master),
        shows_source="source" in request.args,
        pictures_of=pictures_of,
        unpacking_id=UNPACKING_ID,
    )


@blueprint.get("/preview/files")
def built_files(assignment_id: str) -> Response:
    files = read_folder(site.course.release(known_assignment(assignment_id)))
    return zip_download(assignment_id, {f"{assignment_id}/{path}": data for path, data in files.items()})


@blueprint.post("/preview")
def build(assignment_id: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine
    _start(known_assignment(assignment_id), "Building", lambda: _build(course, assignment_id, engine))
    return redirect(url_for(".preview", assignment_id=assignment_id), 303)


@blueprint.post("/hand-out")
def hand_out(assignment_id: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine

    def step() -> list[str]:
        summary = _build(course, assignment_id, engine)
        handing_out.hand_out(course, assignment_id)
        return [f"Students can now fetch {assignment_id}.", *summary]

    _start(known_assignment(assignment_id), "Handing out", step)
    return _back(assignment_id)


@blueprint.post("/<any(close, reopen, withdraw):change>")
def availability(assignment_id: str, change: str) -> ResponseReturnValue:
    known_assignment(assignment_id)
    if change == "withdraw":
        handing_out.take_back(site.course, assignment_id)
        say("Students can no longer see it. What they handed in is kept.")
    else:
        handing_out.set_open(site.course, assignment_id, change == "reopen")
        say(
            "It takes work again." if change == "reopen" else "It takes no more work, even with an extension."
        )
    return _back(assignment_id)


@blueprint.post("/grade")
def grade_all(assignment_id: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine

    def step() -> list[str]:
        statuses = Counter(result.status for result in grade(course, assignment_id, engine).values())
        return [f"Graded: {statuses['graded']}. Held: {statuses['held']}."]

    _start(known_assignment(assignment_id), "Grading", step)
    return _back(assignment_id)


@blueprint.post("/<any(post, return):what>")
def give_back(assignment_id: str, what: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine
    if not handing_out.read_handout(course, known_assignment(assignment_id)):
        raise CourseError("Students see only an assignment that is handed out. Hand it out first.")

    def step() -> list[str]:
        returned = return_feedback(course, assignment_id, autograded_only=what == "post")
        # A student who comes sooner has their own page made at once.
        ahead = (course, assignment_id, engine, returned.students)
        threading.Thread(target=prepare_pages, args=ahead, daemon=True).start()
        return returned.in_words()

    _start(assignment_id, "Posting scores" if what == "post" else "Returning feedback", step)
    return _back(assignment_id)


def _build(course: Course, assignment_id: str, engine: Runner) -> list[str]:
    # It loads nbgrader, which takes seconds. After a restart, students must not wait for that.
    from autograder.course.releasing.release import release

    return release(course, assignment_id, engine) if is_stale(course, assignment_id) else []


def _start(assignment_id: str, doing: str, step: Callable[[], list[str]]) -> None:
    course, lists = site.course, site.lists

    def then_count() -> list[str]:
        lines = step()
        lists.read(course, assignment_id)
        return lines

    site.jobs.start(assignment_id, doing, then_count)


def _back(assignment_id: str) -> ResponseReturnValue:
    return redirect(url_for("staff.assignment", assignment_id=assignment_id), 303)
