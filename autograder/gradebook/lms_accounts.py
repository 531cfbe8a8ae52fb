"""Whose each account in an LMS is. An LMS is known by its issuer, and an account by the LMS's id for it."""

import re
from collections.abc import Collection, Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, delete, insert, select

from autograder.gradebook.connection import our_rows
from autograder.gradebook.edits import Edits
from autograder.gradebook.tables import lms_accounts
from autograder.model.versions import digest

# For the layers above, which pass a connection along and speak no SQL.
Database = Connection
# In place of the issuer, in the row that an erasure leaves.
_ERASED = "erased"

# Why an account is taken to be a student's. With "new", the student was made for it.
Proof = Literal["login", "number", "new", "staff"]


class Member(BaseModel):
    """What an LMS says of one person. What it does not say is ""."""

    model_config = ConfigDict(frozen=True)

    account: str
    # The institution issues these two.
    login: str = ""
    canvas_number: str = ""
    # A student may be able to edit these, depending on the LMS.
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    id_number: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Account(BaseModel):
    model_config = ConfigDict(frozen=True)

    member: Member
    # "" while it waits for staff.
    student: str = ""
    proof: Proof | None = None
    # Staff have undone its link, so only they may make another.
    was_unlinked: bool = False
    # Staff said that it is no student's.
    is_ignored: bool = False
    # As the LMS last gave them, so that only a change there overrules staff.
    sections: tuple[str, ...] | None = None
    # The LMS course whose roster has listed it.
    listed_in: str = ""
    # That roster has stopped listing it, and what became of the student.
    left: Literal["", "undecided", "dropped", "kept"] = ""

    @property
    def id(self) -> str:
        return self.member.account

    def but(self, **changes: object) -> "Account":
        return self.model_copy(update=changes)


def read_accounts(db: Connection, issuer: str, **where: str) -> dict[str, Account]:
    """By their ids. `where` may give an `account` or a `student`."""
    rows = our_rows(db, lms_accounts, select(lms_accounts).filter_by(issuer=issuer, **where))
    return {row.account: Account.model_validate_json(row.facts).but(student=row.student) for row in rows}


def undecided_accounts(db: Connection, issuer: str) -> list[Account]:
    """The home page asks, so the others are not read."""
    query = (
        select(lms_accounts)
        .filter_by(issuer=issuer)
        .where(lms_accounts.c.facts.contains('"left":"undecided"'))
    )
    rows = our_rows(db, lms_accounts, query.order_by(lms_accounts.c.student))
    return [Account.model_validate_json(row.facts).but(student=row.student) for row in rows]


def linked_students(db: Connection, issuer: str) -> dict[str, str]:
    """By account. Far quicker than reading them whole."""
    query = select(lms_accounts.c.account, lms_accounts.c.student).filter_by(issuer=issuer)
    return {row.account: row.student for row in our_rows(db, lms_accounts, query) if row.student}


def save_accounts(db: Connection, issuer: str, accounts: Iterable[Account]) -> None:
    edits = Edits()
    for account in accounts:
        facts = account.model_dump_json(exclude={"student"}, exclude_defaults=True)
        edits.remove(lms_accounts, issuer=issuer, account=account.id)
        edits.add(lms_accounts, issuer=issuer, account=account.id, student=account.student, facts=facts)
    edits.write(db)


def remove_accounts(db: Connection, issuer: str, ids: Iterable[str]) -> None:
    edits = Edits()
    for account in ids:
        edits.remove(lms_accounts, issuer=issuer, account=account)
    edits.write(db)


def erase_accounts(db: Connection, student: str, mention: re.Pattern[str]) -> None:
    """Theirs each leave a digest, so that the LMS's roster does not bring the student back unasked.

    A waiting account that mentions them is taken to be theirs.
    """
    query = select(lms_accounts).where(lms_accounts.c.student.in_([student, ""]))
    for row in our_rows(db, lms_accounts, query.where(lms_accounts.c.issuer != _ERASED)):
        member = Account.model_validate_json(row.facts).member
        details = member.login, member.name, member.email, member.id_number
        if row.student or any(map(mention.search, details)):
            remove_accounts(db, row.issuer, [row.account])
            mark = _mark(row.issuer, row.account)
            remove_accounts(db, _ERASED, [mark])
            db.execute(insert(lms_accounts).values(issuer=_ERASED, account=mark, student="", facts="{}"))


def erased_among(db: Connection, issuer: str, ids: Collection[str]) -> set[str]:
    query = select(lms_accounts.c.account).filter_by(issuer=_ERASED)
    marks = {mark for (mark,) in our_rows(db, lms_accounts, query)}
    return {account for account in ids if marks and _mark(issuer, account) in marks}


def count_erased(db: Connection) -> int:
    return len(our_rows(db, lms_accounts, select(lms_accounts.c.account).filter_by(issuer=_ERASED)))


def forget_erasures(db: Connection) -> None:
    db.execute(delete(lms_accounts).filter_by(issuer=_ERASED))


def _mark(issuer: str, account: str) -> str:
    return digest({issuer: account.encode()})
