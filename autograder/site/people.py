"""The roster, and each student's page: their details, personal link, standing extension and leaving."""

from dataclasses import replace
from datetime import timedelta

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.course import linking
from autograder.course.extending import extend_always
from autograder.course.record import students
from autograder.course.record.sections import change_sections
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import empty_sections
from autograder.gradebook.people import departed_ids, read_people, read_person
from autograder.gradebook.sections import dividing_sections, members, read_sections
from autograder.hub.removal import erase_member
from autograder.lms.roster import enrol
from autograder.lms.sections import could_be_split
from autograder.model.person import Person
from autograder.model.sections import in_order
from autograder.site import forms, term
from autograder.site.downloads import download
from autograder.site.sections import section_filter
from autograder.site.stale_pages import unchanged
from autograder.site.state import site
from autograder.site.wording import say
from autograder.store.extensions import EVERY_ASSIGNMENT, read_extensions
from autograder.store.links import OWNER
from autograder.store.tables import write_safe_rows

blueprint = Blueprint("people", __name__, url_prefix="/people")
_DETAILS = ("first_name", "last_name", "email")


@blueprint.get("/")
def roster() -> str:
    hub = site.course.settings.hub
    people, revoked = _students(), site.links.revoked()
    sections = section_filter()
    with reading(site.course) as db:
        in_use = read_sections(db)
    listed = [person for person in people if person.id in sections]
    return render_template(
        "staff/people.html",
        sections=sections,
        listed=len(listed),
        may_split=bool(site.course.settings.sections) or any(map(could_be_split, sections.offered)),
        empty_sections=empty_sections(site.course, in_use),
        total=len(people),
        page=forms.Page(list(filter(forms.is_sought, listed))),
        tokens=site.links.tokens(),
        revoked=revoked.intersection(person.id for person in people),
        unaddressed=sum(not person.email and person.id not in revoked for person in people),
        hours=_hours(),
        departed=len(_departed()),
        markers=[login for login in hub.team if login not in hub.staff],
    )


@blueprint.get("/dropped")
def dropped() -> str:
    people = [person for person in _departed().values() if forms.is_sought(person)]
    return render_template("staff/dropped.html", page=forms.Page(people))


@blueprint.get("/students/<student>/")
def person(student: str) -> str:
    if gone := _departed().get(student):
        return render_template("staff/person.html", person=gone, has_left=True)
    return render_template(
        "staff/person.html",
        person=_student(student),
        link=_link(student),
        is_revoked=student in site.links.revoked(),
        hours=_hours().get(student),
        section_names=_section_names(),
        own_sections=_sections_of(student),
        **term.shown(_student(student)),
    )


@blueprint.post("/")
def add() -> ResponseReturnValue:
    is_back = students.add_student(site.course, new := _typed(forms.text("id")))
    say(f"1 added: {new.id}{', who had been dropped and is back with their marks' * is_back}.")
    return redirect(url_for(".roster"), 303)


@blueprint.post("/upload")
def upload() -> ResponseReturnValue:
    with forms.uploaded() as path:
        say(*enrol(site.course, path, "split" in request.form))
    return redirect(url_for(".roster"), 303)


@blueprint.post("/links.csv")
def all_links() -> Response:
    """Issues a link to each student who has none, unless theirs was revoked."""
    people = {person.id: person for person in _students()}
    tokens = linking.issue_links(site.course, people, skip_revoked=True)
    rows = [
        (p.id, p.first_name, p.last_name, p.email, site.address.link(tokens[p.id]))
        for p in map(people.__getitem__, tokens)
    ]
    table = write_safe_rows([("id", "first_name", "last_name", "email", "link"), *rows])
    return download(f"{site.course.id}-links.csv", table.encode(), "text/csv")


@blueprint.post("/students/<student>/<any(issue, revoke):change>")
def link(student: str, change: str) -> ResponseReturnValue:
    with unchanged("Their link", lambda: _link(student)):
        if change == "issue":
            linking.replace_link(site.course, _student(student).id)
            say("The new link is below. Any earlier one has stopped.")
        else:
            was_live = linking.revoke_link(site.course, _student(student).id)
            say("The link has stopped." if was_live else "They had no link.")
    return _their_page(student)


@blueprint.post("/students/<student>/extension")
def standing_extension(student: str) -> ResponseReturnValue:
    hours = forms.number("hours")
    with unchanged("Their standing extension", lambda: _hours().get(student)):
        say(*extend_always(site.course, [_student(student).id], timedelta(hours=hours) if hours else None))
    return _their_page(student)


@blueprint.post("/students/<student>/edit")
def edit(student: str) -> ResponseReturnValue:
    with unchanged("This student's record", lambda: _student(student)):
        is_changed = students.edit_student(site.course, _typed(student, _student(student)))
    say("Saved." if is_changed else "Nothing was different.")
    return _their_page(student)


@blueprint.post("/students/<student>/sections")
def sections(student: str) -> ResponseReturnValue:
    typed = (*request.form.getlist("section"), forms.text("new_section"))
    names = filter(None, (" ".join(name.split()) for name in typed))
    with unchanged("The list of their sections", lambda: _sections_of(student)):
        say(*change_sections(site.course, _student(student).id, names))
    return _their_page(student)


@blueprint.post("/students/<student>/id")
def change_id(student: str) -> ResponseReturnValue:
    with unchanged("This student's record", lambda: _student(student)):
        students.change_id(site.course, _student(student).id, new := forms.text("new_id"))
    say(f"Their id is now {new}. Their work, marks and personal link have followed.")
    return _their_page(new)


@blueprint.post("/students/<student>/drop")
def drop(student: str) -> ResponseReturnValue:
    with unchanged("This student's record", lambda: _anyone(student)):
        is_new = students.drop_students(site.course, [_anyone(student).id])
    say("They have been dropped. Their work and marks are kept." if is_new else "They had already left.")
    return _their_page(student)


@blueprint.post("/students/<student>/add-again")
def add_again(student: str) -> ResponseReturnValue:
    with unchanged("This student's record", lambda: _anyone(student)):
        students.add_student(site.course, _anyone(student))
    say("They are on the roster again.")
    return _their_page(student)


@blueprint.post("/students/<student>/erase")
def erase(student: str) -> ResponseReturnValue:
    with unchanged("This student's record", lambda: _anyone(student)):
        if forms.text("confirm") != _anyone(student).id:
            raise CourseError("Nothing was erased. To confirm, type their id exactly.")
        say(*erase_member(site.course, student))
    return redirect(url_for(".roster"), 303)


def _their_page(student: str) -> ResponseReturnValue:
    return redirect(url_for(".person", student=student), 303)


def _typed(student: str, known: Person | None = None) -> Person:
    """A field that the form lacks keeps what is known."""
    typed = {field: " ".join(request.form[field].split()) for field in _DETAILS if field in request.form}
    return replace(known or Person(student), **typed)


def _students() -> list[Person]:
    """Staff and markers on the roster are left out, or their links would be handed round with the rest."""
    with reading(site.course) as db:
        people = read_people(db)
    team = _team()
    return [people[login] for login in sorted(people) if login not in team]


def _student(login: str) -> Person:
    with reading(site.course) as db:
        found = read_person(db, login)
    if found is None or login in _team():
        abort(404, "The course has no such student.")
    return found


def _departed() -> dict[str, Person]:
    with reading(site.course) as db:
        people, logins = read_people(db, dropped=True), departed_ids(db) - _team()
    return {login: people.get(login) or Person(login) for login in sorted(logins)}


def _anyone(login: str) -> Person:
    return _departed().get(login) or _student(login)


def _team() -> set[str]:
    return {OWNER, *site.course.settings.hub.team}


def _section_names() -> list[str]:
    """Empty for a class that has no use for sections."""
    with reading(site.course) as db:
        declared = site.course.settings.sections
        return in_order({*read_sections(db), *declared}) if declared or dividing_sections(db) else []


def _sections_of(student: str) -> list[str]:
    with reading(site.course) as db:
        return in_order(members(db, student))


def _link(student: str) -> str:
    return site.address.link(token) if (token := site.links.tokens().get(student)) else ""


def _hours() -> dict[str, float]:
    """Each standing extension, by student."""
    return {
        student: longer / timedelta(hours=1)
        for (assignment_id, student), longer in read_extensions(site.course).items()
        if assignment_id == EVERY_ASSIGNMENT and isinstance(longer, timedelta)
    }
