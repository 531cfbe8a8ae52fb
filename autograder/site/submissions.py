"""The staff's page for one student's work. Its hand-ins, scores and extension each have a module."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from autograder.course.exchange.class_list import row_of
from autograder.course.exchange.handing_out import read_handout
from autograder.course.exchange.returning import grant_on, return_feedback, without_hand_marks
from autograder.course.exchange.still_working import still_working
from autograder.course.feedback import pages_of, plain_pages
from autograder.course.scoring.graded_folder import files_of
from autograder.course.scoring.grading import grade
from autograder.course.slip_days import account_of
from autograder.errors import CourseError
from autograder.gradebook.book import read_dates
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import deadlines_in
from autograder.site import extension, hand_ins, history, scores
from autograder.site.downloads import zip_download
from autograder.site.feedback_in_parts import in_parts
from autograder.site.state import known_student, site
from autograder.site.wording import say
from autograder.site.work_page import WORK, back_to_work, standing_of

blueprint = Blueprint("submissions", __name__, url_prefix=WORK)


@blueprint.get("/")
def work(assignment_id: str, student: str) -> str:
    course, person = site.course, known_student(assignment_id, student)
    assignment, standing = course.assignment(assignment_id), standing_of(assignment_id, student)
    has_work = bool(course.submitters(assignment_id, [student]))
    with reading(course) as db:
        deadlines = deadlines_in(course, read_dates(db, assignment_id, student))
    row = row_of(deadlines, assignment_id, person, standing, grant_on(course, assignment_id, standing))
    can_return = standing.status == "complete" and (not row.granted or row.granted.autograded_only)
    return render_template(
        "staff/submission.html",
        id=assignment_id,
        person=person,
        standing=standing,
        questions=assignment.questions,
        has_page_per_notebook=assignment.runs_whole,
        has_work=has_work,
        slip_days=account_of(course, student),
        row=row,
        granted=row.granted,
        can_return=can_return,
        still_working=still_working(course, assignment_id) if can_return else "",
        handout=read_handout(course, assignment_id, student),
        **scores.shown(assignment_id, standing),
        **extension.shown(assignment_id, standing),
        **hand_ins.shown(assignment_id, standing),
        **history.shown(assignment_id, student),
    )


@blueprint.get("/files")
def files(assignment_id: str, student: str) -> Response:
    known_student(assignment_id, student)
    return zip_download(f"{student}-{assignment_id}", site.course.submission(student, assignment_id).files)


@blueprint.get("/feedback")
def preview(assignment_id: str, student: str) -> Response:
    """The page that they get when feedback is returned, or with `?posted=1` when only scores are posted."""
    course = site.course
    known_student(assignment_id, student)
    if not (standing := standing_of(assignment_id, student)).is_graded:
        abort(404, "Work has feedback once it is graded.")
    assignment = course.assignment(assignment_id)
    if "posted" in request.args:
        standing = without_hand_marks(assignment, standing)
    plain, engine = plain_pages(assignment, standing, files_of(course, assignment, student)), site.engine
    page = asked if (asked := request.args.get("page", "")) in plain else next(iter(plain))

    def make_whole() -> bytes:
        (made,) = pages_of(course, assignment, engine, {student: standing})
        return made.pages[page]

    return in_parts(plain[page], make_whole)


@blueprint.post("/grade")
def grade_one(assignment_id: str, student: str) -> ResponseReturnValue:
    known_student(assignment_id, student)
    for result in grade(site.course, assignment_id, site.engine, [student]).values():
        say(f"It is {result.status}.", tone="info")
    return back_to_work(assignment_id, student)


@blueprint.post("/return")
def give_back(assignment_id: str, student: str) -> ResponseReturnValue:
    known_student(assignment_id, student)
    returned = return_feedback(site.course, assignment_id, [student])
    if not returned.students:
        raise CourseError(f"It was not returned: {returned.left_out.get(student, 'nothing is handed in')}.")
    say(f"{student} can now read their feedback.")
    if returned.warning:
        say(returned.warning, tone="warn")
    return back_to_work(assignment_id, student)
