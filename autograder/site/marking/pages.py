"""The pages: an assignment's questions, the marking screen, the list of answers, and a whole submission."""

from pathlib import PurePosixPath

from flask import Response, abort, render_template, request

from autograder.course.by_hand.marking_desk import progress
from autograder.course.scoring.graded_folder import files_of
from autograder.gradebook.marksheet import Given
from autograder.reports.outline import pictures_of, tasks_of
from autograder.reports.shown import as_saved
from autograder.site.defences import untrusted
from autograder.site.forms import Page
from autograder.site.marking.common import MARKING, QUESTION, blueprint, desk_for, student_of
from autograder.site.state import known_assignment, site, user

MOST_CELLS = 500
# Only these are shown in the browser. Any other file is downloaded.
PICTURE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


@blueprint.app_template_filter()
def file_ending(path: str) -> str:
    """All that is shown of a file's name while names are hidden."""
    ending = PurePosixPath(path).suffix.lower()
    return ending if ending[1:].isascii() and ending[1:].isalnum() and len(ending) <= 6 else ""


blueprint.add_app_template_test(lambda path: file_ending(path) in PICTURE_TYPES, "picture_file")


@blueprint.get(f"{MARKING}/")
def questions(assignment_id: str) -> str:
    assignment = site.course.assignment(known_assignment(assignment_id))
    counts = progress(site.course, assignment)
    return render_template(
        "marking/questions.html", assignment=assignment, counts=counts, tasks=tasks_of(assignment)
    )


@blueprint.get(f"{QUESTION}/")
def mark(assignment_id: str, question: str) -> str:
    desk = desk_for(assignment_id, question)
    assignment = desk.assignment
    left = [name for name, (_, pending) in progress(desk.course, assignment).items() if pending]
    return render_template(
        "marking/mark.html",
        desk=desk,
        tasks=tasks_of(assignment),
        pictures=pictures_of(assignment, desk.question.cell, desk.scheme.model),
        following=next((name for name in left if name != question), None),
    )


@blueprint.get(f"{QUESTION}/list")
def answers(assignment_id: str, question: str) -> str:
    desk, show = desk_for(assignment_id, question), request.args.get("show", "")
    shows_names = bool(request.args.get("names"))

    def is_shown(given: Given) -> bool:
        kinds = {"": True, "unmarked": given.is_pending, "mine": given.by == user.id}
        return kinds.get(show, bool(given.ticks and show in given.ticks.shares))

    # The order of the ids says nothing of the students.
    rows = [(student, given) for student, given in desk.marks().items() if is_shown(given)]
    rows.sort(key=lambda row: row[0] if shows_names else row[1].id)
    page = Page(rows)
    return render_template(
        "marking/answers.html",
        desk=desk,
        title=tasks_of(desk.assignment)[question].title,
        texts=desk.texts([given.id for _, given in page.items]),
        page=page,
        show=show,
        shows_names=shows_names,
    )


@blueprint.get(f"{QUESTION}/submission/<answer>")
def submission(assignment_id: str, question: str, answer: str) -> str:
    desk = desk_for(assignment_id, question)
    files = files_of(desk.course, desk.assignment, student_of(desk, answer))()
    cells = as_saved(desk.assignment, files, MOST_CELLS + 1)
    return render_template(
        "marking/submission.html",
        desk=desk,
        answer=answer,
        files=list(files),
        cells=cells[:MOST_CELLS],
        is_cut=len(cells) > MOST_CELLS,
    )


@blueprint.get(f"{QUESTION}/submission/<answer>/<int:number>")
def submitted_file(assignment_id: str, question: str, answer: str, number: int) -> Response:
    """`number` counts the answer's own files, or with `?all=1` the submission's."""
    desk = desk_for(assignment_id, question)
    files = files_of(desk.course, desk.assignment, student_of(desk, answer))()
    paths = list(files) if request.args.get("all") else desk.open(answer).work.files
    if not 1 <= number <= len(paths) or (path := paths[number - 1]) not in files:
        abort(404, "This file cannot be shown. It is a link, is too large, or has been replaced.")
    if (ending := file_ending(path)) in PICTURE_TYPES:
        return untrusted(files[path], f"image/{PICTURE_TYPES[ending]}")
    response = untrusted(files[path], "application/octet-stream")
    response.headers.set("Content-Disposition", "attachment", filename=f"file-{number}{ending}")
    return response
