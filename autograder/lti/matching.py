"""Turns a person in the LMS into a student, for launches and for the roster alike.

Only three things are proof: an account that is already linked, a Canvas number that the roster holds, and a
login that is a student's id. A name, an address or an ID number may be the student's own to edit, so a
likeness in those only makes the person wait for staff.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from autograder.course.record.students import ADDED, ADDED_AGAIN
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.gradebook.lms_accounts import (
    Account,
    Database,
    Member,
    Proof,
    erased_among,
    read_accounts,
    save_accounts,
)
from autograder.gradebook.people import add_people, departed_ids, read_people, read_person, undrop
from autograder.lms.people import split_name
from autograder.model.history import AUTOMATIC, Action
from autograder.model.person import Person, is_valid_id
from autograder.store.course import Course
from autograder.store.former_names import changed_id
from autograder.store.tables import squeeze

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
# The custom parameters to ask for when the site is registered. An LMS fills in those that it knows.
CUSTOM_PARAMETERS = {
    "login": "$User.username",
    "canvas_number": "$Canvas.user.id",
    "sections": "$com.instructure.User.sectionNames",
}
FROM_THE_LMS = ", following the LMS"
WAITING = (
    "You are signed in to your course, but its staff must confirm who you are before this site can open. "
    "They will see that when they next visit it, so write to them now if a deadline is near. "
    "Then click the link in your course again."
)
DROPPED = "You are not on this course's roster at present. If you should be, write to its staff."
_LONGEST_DETAIL = 128
_PROOFS = {"login": "by their login", "number": "by their Canvas number"}


class Match(NamedTuple):
    outcome: Literal["student", "waiting", "dropped"]
    # Their id, if they may come in.
    student: str = ""

    @property
    def message(self) -> str:
        """For someone who may not come in."""
        return WAITING if self.outcome == "waiting" else DROPPED


def member_of(said: Mapping[str, Any]) -> Member:
    """From a launch's claims, or from one of a roster's `members`."""
    custom = _custom(said)
    names = _text(said, "given_name"), _text(said, "family_name")
    first, last = names if any(names) else split_name(_text(said, "name"))
    return Member(
        account=str(said.get("sub") or said["user_id"]),
        login=_text(custom, "login")
        or _text(said.get(f"{CLAIM}ext"), "user_username")
        or _text(said, "ext_user_username"),
        canvas_number=_text(custom, "canvas_number"),
        first_name=first,
        last_name=last,
        email=_text(said, "email"),
        id_number=_text(said.get(f"{CLAIM}lis"), "person_sourcedid") or _text(said, "lis_person_sourcedid"),
    )


def sections_of(said: Mapping[str, Any]) -> list[str] | None:
    """None where the LMS does not say. Canvas gives a list, written as JSON."""
    try:
        names = json.loads(_custom(said).get("sections", ""))
    except (ValueError, TypeError):
        return None
    return names if isinstance(names, list) and all(isinstance(name, str) for name in names) else None


def match(course: Course, issuer: str, member: Member) -> Match:
    """For a launch by a learner. Someone who is already linked costs two small reads."""
    with reading(course) as db:
        known = read_accounts(db, issuer, account=member.account).get(member.account)
        if known and known.student and read_person(db, known.student):
            return Match("student", known.student)
    with writing(course) as db:
        account = match_all(db, course, issuer, [member]).get(member.account)
        if account and not account.student and not account.is_ignored:
            return Match("waiting")
        return (
            Match("student", account.student)
            if account and read_person(db, account.student)
            else Match("dropped")
        )


def match_all(db: Database, course: Course, issuer: str, members: Sequence[Member]) -> dict[str, Account]:
    """Link, enrol or hold back each of these learners. Those who were erased are left out."""
    before = read_accounts(db, issuer)
    erased = erased_among(db, issuer, [member.account for member in members])
    accounts = {
        member.account: _updated(before.get(member.account), member)
        for member in members
        if member.account not in erased
    }
    roster = Roster(db, course, before.values())
    back = {each.student for each in accounts.values() if each.left == "dropped"} & roster.dropped
    actions = [Action(ADDED_AGAIN + FROM_THE_LMS, student) for student in sorted(back)]
    open_ones = [
        each for each in accounts.values() if not (each.student or each.was_unlinked or each.is_ignored)
    ]
    # Proofs go first, since each one leaves fewer students whom a stranger might be.
    for account in open_ones:
        if proven := roster.proven(account.member):
            student, proof = proven
            roster.claim(student, proof)
            accounts[account.id] = account.but(student=student, proof=proof)
            actions.append(Action(f"Linked their LMS account, {_PROOFS[proof]}", student))
    new = []
    for account in open_ones:
        if not accounts[account.id].student and (person := roster.newcomer(account.member)):
            roster.add(person)
            new.append(person)
            accounts[account.id] = account.but(student=person.id, proof="new")
            actions.append(Action(ADDED + FROM_THE_LMS, person.id))
    accounts = {key: each.but(left="") if each.left else each for key, each in accounts.items()}
    add_people(db, new)
    undrop(db, back)
    save_accounts(db, issuer, (each for each in accounts.values() if each != before.get(each.id)))
    note(db, course.acting(AUTOMATIC), "", actions)
    return accounts


def person_for(member: Member, student: str) -> Person:
    return Person(student, member.first_name, member.last_name, member.email, member.canvas_number)


def likely_id(member: Member) -> str:
    """As a Hub would spell their login, or else what their login most likely is. It may be ""."""
    student = (member.login or member.email.partition("@")[0]).lower()
    return student if is_valid_id(student) else ""


class Roster:
    """Everyone who is or was a student, and which of them have no account in this LMS yet."""

    def __init__(self, db: Database, course: Course, accounts: Iterable[Account]) -> None:
        self._course = course
        dropped = read_people(db, dropped=True)
        self.people, self.dropped = read_people(db) | dropped, set(dropped)
        self.unclaimed = dict(self.people)
        self._taken = {each.casefold() for each in (*departed_ids(db), *course.settings.hub.team)}
        self._ids_are_logins = False
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        for person in self.people.values():
            self._list(person)
        for account in accounts:
            self.claim(account.student, account.proof)

    def claim(self, student: str, proof: Proof | None) -> None:
        self.unclaimed.pop(student, None)
        self._ids_are_logins |= proof == "login"

    def is_free(self, student: str) -> bool:
        """Whether a new student may have this id."""
        return (
            is_valid_id(student) and student.casefold() not in self._taken and not self.having("id", student)
        )

    def add(self, person: Person) -> None:
        self.people[person.id] = person
        self._list(person)

    def proven(self, member: Member) -> tuple[str, Proof] | None:
        """None, too, if the proofs disagree, or the student already has another account."""
        by_number, by_login = self.having("number", member.canvas_number), self.having("id", member.login)
        found = by_number | by_login
        if len(found) != 1 or not (person := self.unclaimed.get(min(found))):
            return None
        if _differ(person.lms_user_id, member.canvas_number):
            return None
        return person.id, "login" if by_login else "number"

    def lookalikes(self, member: Member) -> list[str]:
        """The students whom they might be, the likeliest first."""
        mailbox, login_start = (each.partition("@")[0] for each in (member.email, member.login))
        found = [
            self.having("number", member.canvas_number),
            self.having("id", member.login),
            self.having("id", member.login and changed_id(self._course, member.login) or ""),
            *(self.having("email", each) for each in (member.email, member.login)),
            self.having("id", member.email),
            # Someone who has an account already is only a namesake, or has a like address elsewhere.
            *(self.having("id", e) & self.unclaimed.keys() for e in (member.id_number, login_start, mailbox)),
            self.having("name", squeeze(member.name)) & self.unclaimed.keys(),
        ]
        return list(dict.fromkeys(student for students in found for student in sorted(students)))

    def newcomer(self, member: Member) -> Person | None:
        """The student to make of them, if they can be nobody who is here already."""
        student = likely_id(member)
        if not self.is_free(student):
            return None
        # On a Hub, whoever has that login would get in as this student.
        if not member.login and self._course.settings.hub.team:
            return None
        if self.lookalikes(member):
            return None
        # Ids that are not logins, with no address beside them, could be anybody's.
        is_told_apart = (member.login and self._ids_are_logins) or all(
            _differ(other.email, member.email) or _differ(other.lms_user_id, member.canvas_number)
            for other in self.unclaimed.values()
            if other.id not in self.dropped
        )
        return person_for(member, student) if is_told_apart else None

    def _list(self, person: Person) -> None:
        names = (person.first_name + person.last_name, person.last_name + person.first_name)
        keys = [("id", person.id), ("number", person.lms_user_id), ("email", person.email)]
        for kind, value in (*keys, *(("name", squeeze(name)) for name in names)):
            if value:
                self._index[kind, value.casefold()].add(person.id)

    def having(self, kind: str, value: str) -> set[str]:
        return self._index.get((kind, value.casefold()), set())


def _updated(known: Account | None, member: Member) -> Account:
    """A roster may say less of someone than their launch did."""
    if known is None:
        return Account(member=member)
    return known.but(member=known.member.model_copy(update=member.model_dump(exclude_defaults=True)))


def _custom(said: Mapping[str, Any]) -> Mapping[str, Any]:
    messages = said.get("message")
    for each in (said, *(messages if isinstance(messages, list) else [messages])):
        if isinstance(each, dict) and isinstance(custom := each.get(f"{CLAIM}custom"), dict):
            return custom
    return {}


def _text(said: object, key: str) -> str:
    """An LMS leaves a parameter that it cannot fill in as it was, with its $."""
    value = said.get(key) if isinstance(said, dict) else None
    text = " ".join(str(value).split()) if isinstance(value, str | int) else ""
    # A database can store neither a zero byte nor half a character.
    text = text.replace("\0", "").encode(errors="replace").decode()
    return "" if text.startswith("$") else text[:_LONGEST_DETAIL]


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one.casefold() != other.casefold()
