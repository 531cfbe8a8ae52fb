"""What staff decide about the accounts that could not be matched, or were matched wrongly."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from autograder.course.record.students import ADDED
from autograder.errors import CourseError
from autograder.gradebook.backups import back_up
from autograder.gradebook.connection import writing
from autograder.gradebook.history import note
from autograder.gradebook.lms_accounts import Account, Database, forget_erasures, read_accounts, save_accounts
from autograder.gradebook.people import add_people
from autograder.lti.matching import Roster, likely_id, person_for
from autograder.model.history import Action
from autograder.model.person import ID_RULE, Person
from autograder.store.course import Course
from autograder.store.links import Links


class Choice(NamedTuple):
    account: str
    student: str
    # Whether that student is to be made.
    is_new: bool


class Waiting(NamedTuple):
    account: Account
    lookalikes: list[Person]
    # An id that is free, or "".
    new_id: str
    # Only where there is one obvious choice, which nobody else who waits would share.
    suggestion: Choice | None


def waiting_accounts(db: Database, issuer: str) -> list[Account]:
    found = (each for each in read_accounts(db, issuer, student="").values() if not each.is_ignored)
    return sorted(found, key=lambda each: (each.member.last_name, each.member.first_name, each.id))


def with_suggestions(db: Database, course: Course, issuer: str) -> list[Waiting]:
    if not (accounts := waiting_accounts(db, issuer)):
        return []
    roster, found = Roster(db, course, read_accounts(db, issuer).values()), []
    for account in accounts:
        like, new_id = roster.lookalikes(account.member), likely_id(account.member)
        new_id = new_id if roster.is_free(new_id) else ""
        choice = None
        if len(like) == 1 and like[0] in roster.unclaimed and not account.was_unlinked:
            choice = Choice(account.id, like[0], is_new=False)
        elif new_id and not like:
            choice = Choice(account.id, new_id, is_new=True)
        found.append(Waiting(account, [roster.people[student] for student in like], new_id, choice))
    claims = Counter(each.suggestion.student for each in found if each.suggestion)
    return [
        each._replace(suggestion=None) if each.suggestion and claims[each.suggestion.student] > 1 else each
        for each in found
    ]


def link(course: Course, issuer: str, choices: Iterable[Choice]) -> None:
    """All or none."""
    with writing(course) as db:
        accounts = read_accounts(db, issuer)
        roster = Roster(db, course, accounts.values())
        for key, student, is_new in choices:
            account = _still_waiting(accounts.get(key))
            if is_new:
                add_people(db, [person := _new_student(roster, account, student)])
                roster.add(person)
            elif student not in roster.people:
                raise CourseError(f'"{student[:80]}" is not the id of a student. Nothing was changed.')
            accounts[key] = account.but(student=student, proof="staff", is_ignored=False)
            save_accounts(db, issuer, [accounts[key]])
            what = f"{ADDED}, for an LMS account" if is_new else "Linked an LMS account to them"
            note(db, course, "", [Action(what, student)])
    back_up(course)


def unlink(course: Course, issuer: str, key: str, student: str) -> None:
    """Whoever came in by it is signed out, and any grades that it was sent are taken back."""
    with writing(course) as db:
        account = read_accounts(db, issuer, account=key, student=student).get(key)
        if not (account and student):
            raise CourseError("That link has changed since you opened the page, so nothing was done.")
        save_accounts(
            db, issuer, [Account(member=account.member, was_unlinked=True, listed_in=account.listed_in)]
        )
        note(db, course, "", [Action("Undid the link to their LMS account", student)])
    Links(course).sign_out(student)


def set_ignored(course: Course, issuer: str, key: str, is_ignored: bool) -> None:
    with writing(course) as db:
        account = _still_waiting(read_accounts(db, issuer, account=key).get(key))
        save_accounts(db, issuer, [account.but(is_ignored=is_ignored)])
        what = "Ignored an LMS account, as no student's" if is_ignored else "Stopped ignoring an LMS account"
        note(db, course, "", [Action(what)])


def readmit_erased(course: Course) -> None:
    with writing(course) as db:
        forget_erasures(db)
        note(db, course, "", [Action("Let erased students be added again from the LMS")])


def _still_waiting(account: Account | None) -> Account:
    if account is None or account.student:
        raise CourseError("That person has been dealt with since you opened the page, so nothing was done.")
    return account


def _new_student(roster: Roster, account: Account, student: str) -> Person:
    if not roster.is_free(student):
        raise CourseError(
            f'"{student[:80]}" cannot be a new student\'s id, which is {ID_RULE}, and must not be in use. '
            "Nothing was changed."
        )
    person = person_for(account.member, student)
    # No two students may share either.
    email = "" if roster.having("email", person.email) else person.email
    return replace(
        person,
        email=email,
        lms_user_id="" if roster.having("number", person.lms_user_id) else person.lms_user_id,
    )
