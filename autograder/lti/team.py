"""Keeps the staff and markers who come from the LMS as the LMS says they are."""

import re
from collections.abc import Container, Iterable
from itertools import count
from typing import Literal, NamedTuple

from autograder.gradebook.connection import writing
from autograder.gradebook.history import note
from autograder.lti.roles import Role
from autograder.model.history import AUTOMATIC, Action
from autograder.store.course import Course
from autograder.store.links import Links
from autograder.store.lms_team import Colleague, changing_lms_team, read_lms_team
from autograder.store.lti import Connection, read_connection

# Where the LMS said it: in a click on a link, or in the picker or the roster.
Source = Literal["link", "picker", "roster"]
_LONGEST_NAME = 40
_WORDS = {"staff": "Made {} staff", "marker": "Made {} a marker", None: "Took {} off the team"}


class TeamListing(NamedTuple):
    account: str
    name: str
    role: Role | None


def follow_team(course: Course, listed: Iterable[TeamListing]) -> None:
    """After the LMS's whole roster is read. Whoever it lacks loses their rights at once."""
    if connection := read_connection(course):
        everyone = list(listed)
        _follow(course, connection, everyone, "roster", is_whole=bool(everyone))


def follow_launch(course: Course, connection: Connection, person: TeamListing, source: Source) -> str | None:
    """Their login, if they are on the team now."""
    if person.role in ("staff", "marker") or login_of(course, connection.issuer, person.account):
        _follow(course, connection, [person], source, is_whole=False)
    return login_of(course, connection.issuer, person.account)


def is_previewing(course: Course, connection: Connection, person: TeamListing) -> bool:
    """A teacher who has switched their role in Moodle launches just as a student does."""
    if connection.product.lower() != "moodle" or person.role != "student":
        return False
    return (
        Colleague(issuer=connection.issuer, account=person.account, role="staff")
        in read_lms_team(course).values()
    )


def dismiss_team(course: Course, connection: Connection) -> None:
    _follow(course, connection, [], "roster", is_whole=True)


def login_of(course: Course, issuer: str, account: str) -> str | None:
    """None unless they are on the team now."""
    team = read_lms_team(course).items()
    return next((login for login, e in team if e.role and (e.issuer, e.account) == (issuer, account)), None)


def _follow(
    course: Course, connection: Connection, listed: list[TeamListing], source: Source, is_whole: bool
) -> None:
    with changing_lms_team(course) as team:
        before, issuer = dict(team), connection.issuer
        logins = {each.account: login for login, each in team.items() if each.issuer == issuer}
        if is_whole:
            team.update({login: each.model_copy(update={"role": None}) for login, each in before.items()})
        for person in listed:
            login = logins.get(person.account)
            role = _role(connection, person.role, before[login].role if login in before else None, source)
            if role or login:
                taken = {each.lower() for each in (*team, *course.settings.hub.team)}
                login = logins[person.account] = login or _new_login(person.name, taken)
                team[login] = Colleague(issuer=issuer, account=person.account, role=role)
        changed = [login for login in team if team[login] != before.get(login)]
        # Otherwise the list gives no rights, and only keeps teachers off the roster.
        if changed and connection.signs_in:
            with writing(course) as db:
                words = (f"{_WORDS[team[login].role].format(login)}, following the LMS" for login in changed)
                note(db, course, "", (Action(each, by=AUTOMATIC) for each in words))
    for login in changed:
        if team[login].role is None:
            Links(course).sign_out(login)


def _role(
    connection: Connection, said: Role | None, had: Literal["staff", "marker"] | None, source: Source
) -> Literal["staff", "marker"] | None:
    # Moodle calls a non-editing teacher an Instructor in a link's launch, and a Learner everywhere else.
    if connection.product.lower() == "moodle":
        if source == "link" and said == "staff":
            return had or "marker"
        if source != "link" and said == "student" and had:
            return "marker"
    return None if said == "student" else said


def _new_login(name: str, taken: Container[str]) -> str:
    """No student's id has a space or a bracket. It stays the same if their name changes."""
    name = " ".join(re.sub(r"[^\w'-]", " ", name).split())[:_LONGEST_NAME].strip() or "Teacher"
    logins = (f"{name} (LMS{f' {number}' if number > 1 else ''})" for number in count(1))
    return next(login for login in logins if login.lower() not in taken)
