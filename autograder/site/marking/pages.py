"""The pages: an assignment's questions, the marking screen, the list of answers, and a whole submission."""

from collections.abc import Callable
from operator import attrgetter
from pathlib import PurePosixPath

from flask import Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.course.by_hand.allotment import Allotment
from autograder.course.by_hand.progress import progress
from autograder.course.scoring.graded_folder import files_of
from autograder.course.standing import standings
from autograder.gradebook.marksheet import Listed
from autograder.reports.outline import pictures_of, tasks_of
from autograder.reports.pages import counted
from autograder.reports.shown import as_saved, place_of
from autograder.site import forms
from autograder.site.access import for_markers
from autograder.site.defences import untrusted
from autograder.site.forms import Page
from autograder.site.marking.common import MARKING, QUESTION, blueprint, desk_for, require_work, student_of
from autograder.site.sections import SectionFilter, section_filter
from autograder.site.stale_pages import unchanged
from autograder.site.state import known_assignment, site, user
from autograder.site.wording import say
from autograder.store.lms_team import whole_team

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
@for_markers
def questions(assignment_id: str) -> str:
    assignment = site.course.assignment(known_assignment(assignment_id))
    require_work(assignment_id)
    sections, allotment = section_filter(), Allotment.read(site.course, assignment_id)
    found = progress(site.course, assignment, sections.students)
    return render_template(
        "marking/questions.html",
        assignment=assignment,
        progress=found,
        tasks=tasks_of(assignment),
        sections=sections,
        mine={name: len(allotment.offered(user.id, name, each)) for name, each in found.awaiting.items()},
    )


@blueprint.get(f"{QUESTION}/")
@for_markers
def mark(assignment_id: str, question: str) -> str:
    """With `?show=`, it steps through the answers of that list."""
    desk, sections = desk_for(assignment_id, question), section_filter()
    return render_template(
        "marking/mark.html",
        desk=desk,
        tasks=tasks_of(desk.assignment),
        pictures=pictures_of(desk.assignment, desk.question.cell, desk.scheme.model),
        review=[each.id for each in _chosen(desk.overview(), sections)] if "show" in request.args else [],
        filters=_filters(),
    )


@blueprint.get(f"{QUESTION}/list")
@for_markers
def answers(assignment_id: str, question: str) -> str:
    desk = desk_for(assignment_id, question)
    everything, sections, hub = desk.overview(), section_filter(), whole_team(site.course)
    page = Page(_chosen(everything, sections))
    markers = {each.marker for each in everything} if len(hub.team) > 1 or hub.markers else set()
    return render_template(
        "marking/answers.html",
        desk=desk,
        title=tasks_of(desk.assignment)[question].title,
        marks=desk.marks(ids := [each.id for each in page.items]),
        works=desk.works(ids),
        standings=standings(desk.course, assignment_id, [each.student for each in page.items]),
        has_pending=any(each.is_pending and each.student in sections for each in everything),
        sections=sections,
        markers=sorted((markers | {request.args.get("by", "")}) - {""}),
        filters=_filters(),
        reopened=_reopened(everything),
        page=page,
        show=request.args.get("show", ""),
        shows_names=bool(request.args.get("names")),
    )


@blueprint.post(f"{QUESTION}/keep-ticks")
def keep_ticks(assignment_id: str, question: str) -> ResponseReturnValue:
    desk = desk_for(assignment_id, question)
    with unchanged("The list of marks that were sent back", lambda: _reopened(desk.overview())):
        ids = _reopened(desk.overview())
        kept = desk.keep_ticks(ids, by=user.id, edition=forms.text("edition"))
    say(f"Confirmed {counted(kept, 'mark')}.")
    if left := len(ids) - kept:
        say(f"That leaves {left} to look at, whose answer changed or whose score was typed.", tone="info")
    return redirect(url_for(".answers", assignment_id=assignment_id, question=question, show="again"))


def _filters() -> dict[str, str]:
    """Those of the address, which the list and the screen that steps through it pass to each other."""
    return {name: value for name in ("show", "by", "section", "names") if (value := request.args.get(name))}


def _chosen(everything: list[Listed], sections: SectionFilter) -> list[Listed]:
    """Those that the address asks for."""
    show, by, login = request.args.get("show", ""), request.args.get("by"), user.id
    kinds: dict[str, Callable[[Listed], bool]] = {
        "": lambda each: True,
        "unmarked": lambda each: each.is_pending,
        "again": lambda each: each.is_pending and each.score is not None,
        "mine": lambda each: each.by == login,
    }
    within = (each for each in everything if each.student in sections and (not by or each.marker == by))
    chosen = filter(kinds.get(show, lambda each: each.has(show)), within)
    # The order of the ids says nothing of the students.
    return sorted(chosen, key=attrgetter("student" if request.args.get("names") else "id"))


def _reopened(everything: list[Listed]) -> list[str]:
    return sorted(each.id for each in everything if each.is_pending and each.score is not None)


@blueprint.get(f"{QUESTION}/submission/<answer>")
@for_markers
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
        asked=place_of(desk.question, cells[:MOST_CELLS], desk.open(answer).work.text or ""),
        is_cut=len(cells) > MOST_CELLS,
    )


@blueprint.get(f"{QUESTION}/submission/<answer>/<int:number>")
@for_markers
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
