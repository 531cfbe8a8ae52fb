"""The home pages of staff and of markers: what waits for them, and who has stopped handing in."""

from flask import Blueprint, render_template

from autograder.course.exchange.handing_out import read_handout
from autograder.course.regrades import waiting_for
from autograder.course.turnout import turnouts, who_has_stopped
from autograder.course.waiting import waiting_work
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.people import enrolled_ids, read_people, read_person
from autograder.model.person import Person
from autograder.site import forms
from autograder.site.access import for_markers
from autograder.site.sections import section_filter
from autograder.site.state import site, user
from autograder.store.links import OWNER

blueprint = Blueprint("home", __name__)

# With more hand-ins than this in the term, the page shows first and then fetches what waits.
MOST_COUNTED_AT_ONCE = 1500
MOST_STOPPED_SHOWN = 5


def of_staff() -> str:
    course = site.course
    everyone = turnouts(course)
    stopped = who_has_stopped(course, everyone)
    with reading(course) as db:
        enrolled = len(enrolled_ids(db))
        people = {each.student: read_person(db, each.student) for each in stopped[:MOST_STOPPED_SHOWN]}
    return render_template(
        "staff/home.html",
        rows=[{"id": n, "handout": read_handout(course, n), "turnout": each} for n, each in everyone.items()],
        enrolled=enrolled,
        stopped=stopped[:MOST_STOPPED_SHOWN],
        stopped_in_all=len(stopped),
        people=people,
        **_waiting_if_quick(sum(each.handed_in for each in everyone.values())),
    )


def of_marker() -> str:
    course = site.course
    sizes = {name: len(course.submitters(name)) for name in course.assignment_ids()}
    names = [name for name, size in sizes.items() if size and _has_marking(name)]
    return render_template(
        "staff/marker_home.html",
        handouts={name: read_handout(course, name) for name in names},
        **_waiting_if_quick(sum(sizes[name] for name in names)),
    )


@blueprint.app_template_test("with_term_page")
def has_term_page(person: Person) -> bool:
    """Work may also come from the team, or from someone who is not on the roster."""
    with reading(site.course) as db:
        return person.id not in (OWNER, *site.course.settings.hub.team) and bool(read_person(db, person.id))


@blueprint.get("/waiting")
@for_markers
def waiting() -> str:
    """The home page of a large class takes its list from here."""
    return render_template("staff/waiting.html", **_waiting())


@blueprint.get("/people/stopped")
def stopped() -> str:
    course, sections = site.course, section_filter()
    with reading(course) as db:
        people = read_people(db)
    found = [each for each in who_has_stopped(course, turnouts(course)) if each.student in sections]
    return render_template("staff/stopped.html", page=forms.Page(found), people=people, sections=sections)


def _has_marking(assignment_id: str) -> bool:
    try:
        return any(each.is_by_hand for each in site.course.assignment(assignment_id).questions.values())
    except CourseError:
        # Staff are told of a master that cannot be read. A marker could do nothing about it.
        return False


def _waiting_if_quick(hand_ins: int) -> dict[str, object]:
    return _waiting() if hand_ins <= MOST_COUNTED_AT_ONCE else {"is_deferred": True}


def _waiting() -> dict[str, object]:
    who = site.course, user.id, user.is_staff
    return {"waiting": waiting_work(*who), "requests": len(waiting_for(*who))}
