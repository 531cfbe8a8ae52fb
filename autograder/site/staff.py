"""The staff's page for an assignment, and the steps that concern the whole class."""

import threading
from contextlib import AbstractContextManager

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from autograder.course.due_dates import dates_in_force, reopen
from autograder.course.exchange import handing_out
from autograder.course.exchange.class_list import ClassList
from autograder.course.exchange.returning import prepare_pages, return_feedback
from autograder.course.exchange.still_working import still_working_in
from autograder.course.releasing.preview import as_built, rubrics_in_use
from autograder.course.releasing.staleness import is_stale
from autograder.course.releasing.students_part import kept_back
from autograder.course.scoring.grading import grade
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.model.unpacking import UNPACKING_ID
from autograder.reports.outline import pictures_of
from autograder.site import dates, forms
from autograder.site.downloads import zip_download
from autograder.site.sections import section_filter
from autograder.site.stale_pages import unchanged
from autograder.site.state import known_assignment, site
from autograder.site.wording import say
from autograder.store import handouts
from autograder.store.course import Course
from autograder.store.lateness import policy_in_words
from autograder.store.times import zone_names

blueprint = Blueprint("staff", __name__, url_prefix="/staff/<assignment_id>")
blueprint.register_blueprint(dates.blueprint)


@blueprint.record_once
def _compile_the_lists(state: BlueprintSetupState) -> None:
    """At start-up, so that the first opening of a class's list does not wait for it."""
    for name in ("base.html", "parts.html", "sections.html", "staff/assignment.html", "staff/dates.html"):
        state.app.jinja_env.get_template(name)


@blueprint.get("/")
def assignment(assignment_id: str) -> str:
    course = site.course
    running = site.long_steps.running(known_assignment(assignment_id))
    finished = site.long_steps.take_finished(assignment_id)
    master, handout = course.assignment(assignment_id), handing_out.read_handout(course, assignment_id)
    everyone, wanted = ClassList(course, assignment_id), request.args.get("show", "")
    sections = section_filter()

    def is_wanted(student: str) -> bool:
        return student in sections and (not wanted or wanted in everyone.groups[student])

    listed = list(filter(is_wanted, everyone.groups))
    if request.args.get("q"):
        listed = [student for student in listed if forms.is_sought(everyone.people[student])]
    page = forms.Page(listed)
    rows = [row for row in everyone.rows(page.items) if is_wanted(row.person.id)]
    return render_template(
        "staff/assignment.html",
        id=assignment_id,
        master=master,
        handout=handout,
        is_behind=handout and _is_behind(course, assignment_id),
        has_marking=any(each.is_by_hand for each in master.questions.values()),
        dates=dates_in_force(course, assignment_id),
        late_policy=policy_in_words(course.settings.late),
        zones=[] if course.settings.timezone else zone_names(),
        size=len(everyone.groups),
        counts=everyone.counts,
        sections=sections,
        listed=everyone.counts_among(sections),
        still_working=still_working_in(*everyone.dates),
        **dates.of_sections(assignment_id, sections),
        has_hidden_feedback=everyone.has_hidden_feedback
        or any(row.granted and not row.standing.is_graded for row in rows),
        covered={what: _covered(everyone, what) for what in ("post", "return")},
        page=page,
        rows=rows,
        running=running,
        finished=finished,
    )


@blueprint.get("/progress")
def progress(assignment_id: str) -> ResponseReturnValue:
    return {"busy": bool(site.long_steps.running(assignment_id))}


@blueprint.get("/preview")
def preview(assignment_id: str) -> str:
    course, master = site.course, site.course.assignment(known_assignment(assignment_id))
    running = site.long_steps.running(assignment_id)
    return render_template(
        "staff/preview.html",
        id=assignment_id,
        running=running,
        finished=site.long_steps.take_finished(assignment_id),
        built=None if is_stale(course, assignment_id) else as_built(course, master),
        kept_back=list(kept_back(course, master)),
        rubrics=rubrics_in_use(course, master),
        shows_source="source" in request.args,
        pictures_of=pictures_of,
        unpacking_id=UNPACKING_ID,
    )


@blueprint.get("/preview/files")
def built_files(assignment_id: str) -> Response:
    files = handouts.built_files(site.course, known_assignment(assignment_id))
    return zip_download(assignment_id, {f"{assignment_id}/{path}": data for path, data in files.items()})


@blueprint.post("/preview")
def build(assignment_id: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine
    site.long_steps.start(
        known_assignment(assignment_id), "Building", lambda: _build(course, assignment_id, engine)
    )
    return redirect(url_for(".preview", assignment_id=assignment_id), 303)


@blueprint.post("/hand-out")
def hand_out(assignment_id: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine

    def step() -> list[str]:
        summary = _build(course, assignment_id, engine)
        handing_out.hand_out(course, assignment_id)
        return [handing_out.in_words(course, assignment_id), *summary]

    with _same_handout(known_assignment(assignment_id)):
        site.long_steps.start(assignment_id, "Handing out", step)
    return _back(assignment_id)


@blueprint.post("/<any(close, reopen, withdraw):change>")
def availability(assignment_id: str, change: str) -> ResponseReturnValue:
    course = site.course
    with _same_handout(known_assignment(assignment_id)):
        if change == "withdraw":
            handing_out.take_back(course, assignment_id)
            say("Students can no longer see it. What they handed in is kept.")
        elif change == "close":
            handing_out.set_open(course, assignment_id, False)
            later = ", or whose section is due after the class" * bool(
                course.settings.section_dates(assignment_id)
            )
            say(f"It takes no more work, except from students whose extension has not ended{later}.")
        else:
            cleared = " Its closing date had passed, and is cleared." * reopen(course, assignment_id)
            handout = handing_out.read_handout(site.course, assignment_id)
            say(
                ("It takes work again." if handout and handout.is_open else "It is no longer closed.")
                + cleared
            )
    return _back(assignment_id)


@blueprint.post("/grade")
def grade_all(assignment_id: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine

    def step() -> list[str]:
        grade(course, assignment_id, engine)
        counts = ClassList(course, assignment_id).counts
        return [f"Graded: {counts['pending'] + counts['complete']}. Held: {counts['held']}."]

    known_assignment(assignment_id)
    with unchanged("The master", lambda: course.assignment(assignment_id).fingerprint):
        site.long_steps.start(assignment_id, "Grading", step)
    return _back(assignment_id)


@blueprint.post("/<any(post, return):what>")
def give_back(assignment_id: str, what: str) -> ResponseReturnValue:
    course, engine = site.course, site.engine
    if not (handout := handing_out.read_handout(course, known_assignment(assignment_id))):
        raise CourseError("Students see only an assignment that is handed out. Hand it out first.")
    if handout.hidden_until:
        raise CourseError("Students see nothing of it until it opens. Change its opening date first.")

    def step() -> list[str]:
        returned = return_feedback(course, assignment_id, autograded_only=what == "post")
        # A student who comes sooner has their own page made at once.
        ahead = (course, assignment_id, engine, returned.students)
        threading.Thread(target=prepare_pages, args=ahead, daemon=True).start()
        return returned.in_words()

    with unchanged("Whose work is ready", lambda: _covered(ClassList(course, assignment_id), what)):
        site.long_steps.start(
            assignment_id, "Posting scores" if what == "post" else "Returning feedback", step
        )
    return _back(assignment_id)


def _covered(everyone: ClassList, what: str) -> list[str]:
    """The students whom posting scores, or returning feedback, would reach."""
    statuses = ("pending", "complete") if what == "post" else ("complete",)
    return [student for student, (status, *_) in everyone.groups.items() if status in statuses]


def _same_handout(assignment_id: str) -> AbstractContextManager[None]:
    return unchanged(
        "What students can see", lambda: handing_out.read_handout(site.course, assignment_id) or ""
    )


def _is_behind(course: Course, assignment_id: str) -> bool:
    return is_stale(course, assignment_id, dates_matter=False) or not handing_out.is_as_built(
        course, assignment_id
    )


def _build(course: Course, assignment_id: str, engine: Runner) -> list[str]:
    # It loads nbgrader, which takes seconds. After a restart, students must not wait for that.
    from autograder.course.releasing.release import release

    return release(course, assignment_id, engine) if is_stale(course, assignment_id) else []


def _back(assignment_id: str) -> ResponseReturnValue:
    return redirect(url_for("staff.assignment", assignment_id=assignment_id), 303)
