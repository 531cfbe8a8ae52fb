"""The staff's page for one student's work: its hold, scores, extension and feedback."""

from dataclasses import replace

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.course.by_hand.marking import Outdated, set_mark
from autograder.course.exchange.returning import grant_on, return_feedback, without_hand_marks
from autograder.course.extending import extend
from autograder.course.feedback import pages_of
from autograder.course.scoring.grading import grade
from autograder.course.scoring.settling import notebooks_in, settle
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import read_deadlines
from autograder.gradebook.people import read_person
from autograder.model.person import Person
from autograder.model.standing import Mark, Standing
from autograder.model.versions import digest
from autograder.site import forms
from autograder.site.defences import untrusted
from autograder.site.downloads import zip_download
from autograder.site.state import known_assignment, site, user
from autograder.site.wording import say
from autograder.store.receipts import receipts_of

blueprint = Blueprint("submissions", __name__, url_prefix="/staff/<assignment_id>/students/<student>")


@blueprint.get("/")
def work(assignment_id: str, student: str) -> str:
    course, person = site.course, _person(assignment_id, student)
    assignment, standing = course.assignment(assignment_id), _standing(assignment_id, student)
    with reading(course) as db:
        deadlines = read_deadlines(course, db, assignment_id)
    has_work = bool(course.submitters(assignment_id, [student]))
    return render_template(
        "staff/submission.html",
        id=assignment_id,
        person=person,
        standing=standing,
        questions=assignment.questions,
        has_page_per_notebook=assignment.runs_whole,
        seen={name: _as_seen(standing, mark) for name, mark in standing.marks.items()},
        deadlines=deadlines,
        has_work=has_work,
        notebooks=notebooks_in(course.submission(student, assignment_id)) if has_work else [],
        receipts=receipts_of(course, student, assignment_id),
        granted=grant_on(course, assignment_id, standing),
    )


@blueprint.get("/files")
def files(assignment_id: str, student: str) -> Response:
    _person(assignment_id, student)
    return zip_download(f"{student}-{assignment_id}", site.course.submission(student, assignment_id).files)


@blueprint.get("/hand-ins/<int:number>")
def handed_in(assignment_id: str, student: str, number: int) -> Response:
    receipts = receipts_of(site.course, _person(assignment_id, student).id, assignment_id)
    if not 1 <= number <= len(receipts):
        abort(404, "There is no such hand-in.")
    return zip_download(f"{student}-{assignment_id}-{number}", receipts[number - 1].files(site.course))


@blueprint.get("/feedback")
def preview(assignment_id: str, student: str) -> Response:
    """The page that they get when feedback is returned, or with `?posted=1` when only scores are posted."""
    course = site.course
    _person(assignment_id, student)
    with course.lock():
        if not (standing := _standing(assignment_id, student)).is_graded:
            abort(404, "Work has feedback once it is graded.")
        assignment = course.assignment(assignment_id)
        if "posted" in request.args:
            standing = without_hand_marks(assignment, standing)
        ((_, pages),) = pages_of(course, assignment, site.engine, {student: standing})
    return untrusted(pages.get(request.args.get("page", "")) or next(iter(pages.values())))


@blueprint.post("/grade")
def grade_one(assignment_id: str, student: str) -> ResponseReturnValue:
    _person(assignment_id, student)
    for result in grade(site.course, assignment_id, site.engine, [student]).values():
        say(f"It is {result.status}.", tone="info")
    return _back(assignment_id, student)


@blueprint.post("/settle")
def settle_hold(assignment_id: str, student: str) -> ResponseReturnValue:
    _person(assignment_id, student)
    result = settle(
        site.course,
        assignment_id,
        student,
        site.engine,
        by=user.id,
        accept="accept" in request.form,
        notebook=request.form.get("notebook") or None,
        score=forms.number("score"),
    )
    if result.status == "held":
        say("It is held.", tone="warn")
    else:
        say(f"It is settled, with an autograded score of {result.score:g}.")
    return _back(assignment_id, student)


@blueprint.post("/marks")
def override(assignment_id: str, student: str) -> ResponseReturnValue:
    _person(assignment_id, student)
    standing = _standing(assignment_id, student)
    question, score = forms.text("question"), forms.number("score")
    mark = standing.marks.get(question)
    if mark is None or forms.text("seen") != _as_seen(standing, mark):
        raise Outdated("This work or its mark has changed since you opened the page. Nothing was saved.")
    comment = forms.text("comment") if "comment" in request.form else None
    saved = set_mark(
        site.course, assignment_id, student, question, score, by=user.id, comment=comment, replaces=mark
    )
    say(f"{question} now awaits marking." if saved.score is None else f"{question} now has {saved.score:g}.")
    return _back(assignment_id, student)


@blueprint.post("/extension")
def extension(assignment_id: str, student: str) -> ResponseReturnValue:
    course = site.course
    _person(assignment_id, student)
    until = (
        None if "remove" in request.form else course.settings.read_time(forms.text("until"), "The new date")
    )
    say(*extend(course, assignment_id, [student], until))
    return _back(assignment_id, student)


@blueprint.post("/return")
def give_back(assignment_id: str, student: str) -> ResponseReturnValue:
    _person(assignment_id, student)
    returned = return_feedback(site.course, assignment_id, [student])
    if not returned.students:
        raise CourseError(f"It was not returned: {returned.left_out.get(student, 'nothing is handed in')}.")
    say(f"{student} can now read their feedback.")
    return _back(assignment_id, student)


def _person(assignment_id: str, student: str) -> Person:
    with reading(site.course) as db:
        person = read_person(db, student)
    if not (site.course.submitters(known_assignment(assignment_id), [student]) or person):
        abort(404, "The course has no such student.")
    return person or Person(student)


def _standing(assignment_id: str, student: str) -> Standing:
    return standings(site.course, assignment_id, [student])[student]


def _as_seen(standing: Standing, mark: Mark) -> str:
    """A form carries this, so that it cannot undo what a colleague or the student has done since."""
    work = standing.result.fingerprint if standing.result else ""
    return digest({work: ascii(replace(mark, given_at=None)).encode()})[:16]


def _back(assignment_id: str, student: str) -> ResponseReturnValue:
    return redirect(url_for(".work", assignment_id=assignment_id, student=student), 303)
