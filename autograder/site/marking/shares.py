"""The page on which staff share the marking out, and see how each marker is getting on."""

from collections import Counter

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.course.by_hand.allotment import Allotment, team_of
from autograder.course.by_hand.means import FEWEST_ANSWERS, means
from autograder.course.by_hand.progress import progress
from autograder.course.by_hand.sharing import copy_shares, give_share, previous_shares
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.sections import read_sections
from autograder.gradebook.shares import Share
from autograder.reports.outline import tasks_of
from autograder.site import forms
from autograder.site.marking.common import MARKING, blueprint
from autograder.site.sections import SectionFilter, section_filter
from autograder.site.stale_pages import unchanged
from autograder.site.state import known_assignment, site, user
from autograder.site.wording import say
from autograder.store.lms_team import whole_team

_WHAT = "The sharing out"


@blueprint.app_template_global()
def can_share(assignment_id: str, sections: SectionFilter) -> bool:
    """One instructor with one section has no use for it."""
    hub = whole_team(site.course)
    return bool(hub.markers or len(hub.staff) > 1 or sections.offered or _shares(assignment_id))


@blueprint.get(f"{MARKING}/shares")
def shares(assignment_id: str) -> str:
    assignment = (course := site.course).assignment(known_assignment(assignment_id))
    sections, allotment = section_filter(), Allotment.read(course, assignment_id)
    found = progress(course, assignment, sections.students)
    left, unshared, totals = {}, {}, Counter[str]()
    for name, students in found.awaiting.items():
        given = allotment.given(name, students)
        left[name] = {login: len(theirs) for login, theirs in given.items()}
        unshared[name] = len(students.difference(*given.values()))
        totals.update(left[name])
    with reading(course) as db:
        every_section = read_sections(db)
    return render_template(
        "marking/shares.html",
        assignment=assignment,
        tasks=tasks_of(assignment),
        sections=sections,
        every_section=every_section,
        shares=allotment.shares,
        previous=previous_shares(course, assignment_id),
        team=team_of(allotment.hub),
        choices=list(dict.fromkeys([*allotment.hub.team, user.id])),
        progress=found,
        left=left,
        unshared=unshared,
        totals=totals,
        means=means(course, assignment, found.graded),
        fewest=FEWEST_ANSWERS,
    )


@blueprint.post(f"{MARKING}/shares")
def give(assignment_id: str) -> ResponseReturnValue:
    if not (logins := tuple(dict.fromkeys(request.form.getlist("login")))):
        raise CourseError("Tick at least one person to give it to.")
    share = _save(assignment_id, logins)
    say(f"Gave {share.what} to {', '.join(logins)}.")
    return redirect(url_for(".shares", assignment_id=assignment_id))


@blueprint.post(f"{MARKING}/shares/take-back")
def take_back(assignment_id: str) -> ResponseReturnValue:
    say(f"Took back {_save(assignment_id, ()).what}. The marks that were given stay.")
    return redirect(url_for(".shares", assignment_id=assignment_id))


@blueprint.post(f"{MARKING}/shares/as-before")
def share_as_before(assignment_id: str) -> ResponseReturnValue:
    assignment = (course := site.course).assignment(known_assignment(assignment_id))
    with unchanged(_WHAT, lambda: [_shares(assignment_id), previous_shares(course, assignment_id)]):
        if not (previous := previous_shares(course, assignment_id)):
            raise CourseError("No earlier assignment has been shared out.")
        unfit = copy_shares(course, assignment, previous[0])
    say(f"Shared it out as in {previous[0]}.")
    if unfit:
        what = "; ".join(share.what for share in unfit)
        say(f"These had no question, section or marker to go to, and were left out: {what}.", tone="warn")
    return redirect(url_for(".shares", assignment_id=assignment_id))


def _save(assignment_id: str, logins: tuple[str, ...]) -> Share:
    assignment = site.course.assignment(known_assignment(assignment_id))
    share = Share(forms.text("question"), forms.text("section"), logins)
    with unchanged(_WHAT, lambda: _shares(assignment_id)):
        give_share(site.course, assignment, share)
    return share


def _shares(assignment_id: str) -> list[Share]:
    return Allotment.read(site.course, assignment_id).shares
