"""Staff see how the LMS's roster and grades are going, and decide what bvkit will not guess."""

import contextlib
from typing import Literal, cast

from flask import abort, current_app, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from autograder.course.quizzes.marks import now
from autograder.errors import CourseError
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.gradebook.lms_accounts import Account, count_erased, read_accounts
from autograder.gradebook.lms_grades import (
    GradeColumn,
    Graded,
    count_deliveries,
    make_due,
    read_columns,
    read_troubles,
)
from autograder.gradebook.lms_state import read_roster_state
from autograder.gradebook.people import read_people
from autograder.lti import matching_by_staff, roster, sending_home
from autograder.lti.columns import change_column
from autograder.lti.following import Follower
from autograder.lti.matching_by_staff import Choice, waiting_accounts, with_suggestions
from autograder.lti.service_calls import Bound, Services, bound_course
from autograder.model.history import Action
from autograder.model.person import Person
from autograder.reports.pages import counted
from autograder.site import forms
from autograder.site.lti.common import blueprint
from autograder.site.stale_pages import unchanged
from autograder.site.state import site
from autograder.site.wording import say

# In place of an assignment's name, among the site's long steps.
_ROSTER_STEP = "/lms-roster"


@blueprint.record_once
def _add_follower(state: BlueprintSetupState) -> None:
    """`bvkit serve` sets it running."""
    own = state.app.extensions["bvkit"]
    state.app.extensions["lms"] = Follower(lambda: own.course, lambda: own.arrivals.is_busy)


@blueprint.app_template_global()
def lms_services() -> dict[str, object]:
    """For lti/services.html."""
    course, bound = site.course, _bound()
    with reading(course) as db:
        waiting = with_suggestions(db, course, bound.issuer)
        columns, counts = read_columns(db, bound.among), count_deliveries(db, bound.among)
        blank = GradeColumn(among=bound.among)
        shown = {
            "roster": read_roster_state(db, bound.key),
            "leavers": [each.student for each in roster.undecided(db, bound)],
            "erased": count_erased(db),
            "troubles": [
                each for each in read_troubles(db, bound.among) if not columns.get(each.graded, blank).stopped
            ],
        }
    finished = site.long_steps.take_finished(_ROSTER_STEP)
    return shown | {
        "bound": bound,
        "waiting": waiting[: forms.PAGE_SIZE],
        "waiting_in_all": len(waiting),
        "suggestions": [each.suggestion for each in waiting[: forms.PAGE_SIZE] if each.suggestion],
        "columns": [
            (each, columns.get(each, blank), counts.get(each, (0, 0, 0)))
            for each in sorted({*columns, *counts})
        ],
        "is_paused": sending_home.is_paused(course, bound),
        "faults": _follower().faults,
        "is_reading": bool(site.long_steps.running(_ROSTER_STEP)),
        "job_lines": finished.lines if finished else [],
    }


@blueprint.app_template_global()
def lms_needs() -> list[str]:
    """For the home page: what waits for staff, as sentences."""
    try:
        if not (bound := bound_course(course := site.course)):
            return []
    except CourseError as error:
        return [error.on_site]
    with reading(course) as db:
        waiting, leavers = len(waiting_accounts(db, bound.issuer)), len(roster.undecided(db, bound))
        columns = read_columns(db, bound.among)
        stopped = {graded: column.stopped for graded, column in columns.items()}
        failed = sum(
            len(each.students) for each in read_troubles(db, bound.among) if not stopped.get(each.graded)
        )
        is_unread = bool(read_roster_state(db, bound.key).failure)
    needs = {
        "No grades are being sent to the LMS until you say so.": sending_home.is_paused(course, bound),
        f"{counted(failed, 'grade')} could not be sent to the LMS yet.": failed,
        "Some grades for the LMS could not be worked out.": _follower().faults,
        "A column that took grades was deleted in the LMS.": "deleted" in stopped.values(),
        "The LMS has two columns for the same grades.": any(
            each.others and not each.stopped for each in columns.values()
        ),
        f"{counted(waiting, 'LMS account')} must be matched to a student.": waiting,
        f"The LMS no longer lists {counted(leavers, 'student')}.": leavers,
        "The LMS's roster could not be read.": is_unread,
    }
    return [sentence for sentence, applies in needs.items() if applies]


@blueprint.post("/staff/lms/roster")
def read_roster() -> ResponseReturnValue:
    course, bound, follower = site.course, _bound(), _follower()
    if not bound.members:
        raise CourseError("The LMS does not offer this site its roster.")

    def step() -> list[str]:
        with contextlib.closing(Services(course, bound)) as services:
            follower.read_roster(services)
        follower.wake()
        return []

    site.long_steps.start(_ROSTER_STEP, "Reading the roster", step)
    return _back("roster")


@blueprint.get("/staff/lms/roster/progress")
def roster_progress() -> ResponseReturnValue:
    return {"busy": bool(site.long_steps.running(_ROSTER_STEP))}


@blueprint.post("/staff/lms/leavers")
def decide_leavers() -> ResponseReturnValue:
    course, bound, drops = site.course, _bound(), "drop" in request.form
    with reading(course) as db:
        leavers = roster.undecided(db, bound)
    with unchanged("The list of those who have left", lambda: [each.student for each in leavers]):
        roster.decide(course, bound, leavers, drops)
    return _back(said=f"{'Dropped' if drops else 'Kept'} {counted(len(leavers), 'student')}.")


@blueprint.post("/staff/lms/link")
def link_account() -> ResponseReturnValue:
    choice = Choice(request.form["account"], forms.text("student"), "new" in request.form)
    matching_by_staff.link(site.course, _bound().issuer, [choice])
    return _back(said=f"{'Added' if choice.is_new else 'Linked'} {choice.student}.")


@blueprint.post("/staff/lms/suggestions")
def accept_suggestions() -> ResponseReturnValue:
    course, issuer = site.course, _bound().issuer
    with reading(course) as db:
        shown = with_suggestions(db, course, issuer)[: forms.PAGE_SIZE]
    choices = [each.suggestion for each in shown if each.suggestion]
    with unchanged("The list of those who wait", lambda: choices):
        matching_by_staff.link(course, issuer, choices)
    return _back(said=f"Matched {counted(len(choices), 'account')}.")


@blueprint.post("/staff/lms/ignore")
def ignore_account() -> ResponseReturnValue:
    is_ignored = "undo" not in request.form
    matching_by_staff.set_ignored(site.course, _bound().issuer, request.form["account"], is_ignored)
    return _back(said="That account is ignored." if is_ignored else "That account waits to be matched again.")


@blueprint.get("/staff/lms/accounts")
def accounts() -> ResponseReturnValue:
    with reading(site.course) as db:
        people = read_people(db) | read_people(db, dropped=True)
        found = [
            each for each in read_accounts(db, _bound().issuer).values() if each.student or each.is_ignored
        ]

    def is_sought(account: Account) -> bool:
        said = account.member
        in_lms = Person(said.login, said.first_name, said.last_name, said.email)
        return forms.is_sought(in_lms) or forms.is_sought(people.get(account.student, in_lms))

    # Those that rest on someone's judgement are first.
    listed = sorted(
        filter(is_sought, found), key=lambda each: (each.proof not in (None, "staff"), each.student)
    )
    return render_template("lti/services_accounts.html", page=forms.Page(listed), people=people)


@blueprint.post("/staff/lms/unlink")
def unlink_account() -> ResponseReturnValue:
    student = request.form["student"]
    matching_by_staff.unlink(site.course, _bound().issuer, request.form["account"], student)
    return _back(said=f"That account is no longer {student}'s. Check any work that was handed in through it.")


@blueprint.post("/staff/lms/erased")
def readmit_erased() -> ResponseReturnValue:
    with reading(site.course) as db:
        erased = count_erased(db)
    with unchanged("The number of erased students", lambda: erased):
        matching_by_staff.readmit_erased(site.course)
    _follower().wake(with_roster=True)
    return _back(said="Any who are still in the LMS's course will be added again, with no work or marks.")


@blueprint.post("/staff/lms/resume")
def resume_sending() -> ResponseReturnValue:
    sending_home.resume(site.course, _bound())
    return _back(said="This copy of the course now sends grades.")


@blueprint.post("/staff/lms/retry")
def retry_sending() -> ResponseReturnValue:
    with writing(site.course) as db:
        make_due(db, _bound().among, now())
    return _back(said="They are being tried again. Reload the page in a moment.")


@blueprint.post("/staff/lms/columns/<assignment_id>/<any(work, quiz):part>")
def set_column(assignment_id: str, part: Literal["work", "quiz"]) -> ResponseReturnValue:
    course, among, graded = site.course, _bound().among, Graded(assignment_id, part)
    with reading(course) as db:
        column = read_columns(db, among).get(graded)
        if not (column or graded in count_deliveries(db, among)):
            abort(404, "The LMS has no column for that.")
    with unchanged("That column", lambda: column.stopped if column else ""):
        if "stop" in request.form:
            change_column(
                course,
                graded,
                among,
                "Stopped sending {} to the LMS",
                lambda old: old.but(stopped="by staff"),
            )
            return _back(said=f"No more grades for {graded.name} are sent. The LMS keeps those that it has.")
        change_column(course, graded, among, "Began sending {} to the LMS", lambda old: old.but(stopped=""))
        with writing(course) as db:
            make_due(db, among, now(), everything_in=graded)
            note(
                db,
                course,
                assignment_id,
                [Action(f"Had all the {'quiz ' * (part == 'quiz')}grades sent to the LMS")],
            )
    return _back(said=f"Every returned grade for {graded.name} is being sent.")


def _bound() -> Bound:
    if not (bound := bound_course(site.course)):
        abort(404, "This course is not connected to a course in an LMS.")
    return bound


def _follower() -> Follower:
    return cast(Follower, current_app.extensions["lms"])


def _back(part: str = "", said: str = "") -> ResponseReturnValue:
    if said:
        say(said)
        _follower().wake()
    return redirect(url_for("lti.lms", _anchor=part or None))
