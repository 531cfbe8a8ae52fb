"""The columns of an LMS's gradebook, and the grades that are in each or on their way."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, Select, func, select, update

from autograder.gradebook.connection import has_table, our_rows
from autograder.gradebook.edits import Edits
from autograder.gradebook.tables import lms_columns, lms_sent
from autograder.quiz.sitting import SUFFIX

# A database limits how many values one query may list.
_MOST_LISTED = 500
_IN_OWN_COLUMNS = {"account", "student", "due", "failure"}


class Graded(NamedTuple):
    """What one column is for."""

    assignment: str
    part: Literal["work", "quiz"] = "work"

    @property
    def name(self) -> str:
        """As in the exports."""
        return self.assignment + SUFFIX * (self.part == "quiz")


class GradeColumn(BaseModel):
    model_config = ConfigDict(frozen=True)

    # The address of the LMS course's list of columns, so that another course's is never used.
    among: str
    # Its line item's address, or "" while there is none.
    url: str = ""
    # Whether bvkit made it, and not the LMS's picker.
    is_made: bool = False
    # The addresses of further columns for the same thing, which get no grades.
    others: tuple[str, ...] = ()
    # Why no grade is sent. With "earlier", they were returned before the LMS was connected.
    stopped: Literal["", "deleted", "earlier", "by staff"] = ""

    def but(self, **changes: object) -> "GradeColumn":
        return self.model_copy(update=changes)


class Grade(NamedTuple):
    score: float
    out_of: float
    # When the work was handed in. Times are in UTC without a zone.
    handed_in: datetime | None = None
    # Staff gave it for the whole assignment.
    is_given: bool = False


class Delivery(BaseModel):
    """What one account should have in one column, and how far that has got."""

    model_config = ConfigDict(frozen=True)

    account: str
    student: str
    # None takes back a grade.
    grade: Grade | None
    # When to try next. None once it is through, or while the student is dropped.
    due: datetime | None
    failure: str = ""
    # Those that have not got it through.
    tries: int = 0
    # The column that may hold a grade of ours. It is noted before sending, since the reply may never come.
    url: str = ""
    # The hand-in that the LMS has been told of in that column.
    told_of: datetime | None = None
    # The student's work has changed since this was returned, and has no returned grade yet.
    is_outdated: bool = False

    def but(self, **changes: object) -> "Delivery":
        return self.model_copy(update=changes)


class Trouble(NamedTuple):
    graded: Graded
    failure: str
    students: list[str]
    next_try: datetime


def read_columns(db: Connection, among: str) -> dict[Graded, GradeColumn]:
    rows = our_rows(db, lms_columns, select(lms_columns))
    found = {Graded(row.assignment, row.part): GradeColumn.model_validate_json(row.facts) for row in rows}
    return {graded: column for graded, column in found.items() if column.among == among}


def save_column(db: Connection, graded: Graded, column: GradeColumn) -> None:
    edits = Edits()
    edits.remove(lms_columns, **graded._asdict())
    edits.add(lms_columns, **graded._asdict(), facts=column.model_dump_json(exclude_defaults=True))
    edits.write(db)


def read_deliveries(
    db: Connection, among: str, graded: Graded, students: Collection[str] | None = None
) -> dict[str, Delivery]:
    """By account."""
    query = select(lms_sent).filter_by(among=among, **graded._asdict())
    if students is not None and len(students) <= _MOST_LISTED:
        query = query.where(lms_sent.c.student.in_(students))
    return {
        each.account: each for each in _deliveries(db, query) if students is None or each.student in students
    }


def due_columns(db: Connection, among: str, now: datetime) -> list[Graded]:
    """The one that has waited longest is first."""
    query = select(lms_sent.c.assignment, lms_sent.c.part).filter_by(among=among).where(lms_sent.c.due <= now)
    return [Graded(*row) for row in dict.fromkeys(our_rows(db, lms_sent, query.order_by(lms_sent.c.due)))]


def due_deliveries(db: Connection, among: str, graded: Graded, now: datetime, most: int) -> list[Delivery]:
    """Those that have not failed are first."""
    query = select(lms_sent).filter_by(among=among, **graded._asdict()).where(lms_sent.c.due <= now)
    return _deliveries(db, query.order_by(lms_sent.c.failure != "", lms_sent.c.due, "account").limit(most))


def save_deliveries(
    db: Connection, among: str, graded: Graded, saved: Iterable[Delivery], removed: Iterable[str] = ()
) -> None:
    edits = Edits()
    for account in removed:
        edits.remove(lms_sent, **graded._asdict(), account=account)
    for each in saved:
        facts = each.model_dump_json(exclude=_IN_OWN_COLUMNS, exclude_defaults=True)
        edits.remove(lms_sent, **graded._asdict(), account=each.account)
        edits.add(
            lms_sent, **graded._asdict(), **each.model_dump(include=_IN_OWN_COLUMNS), among=among, facts=facts
        )
    edits.write(db)


def make_due(db: Connection, among: str, now: datetime, everything_in: Graded | None = None) -> None:
    """Those that have failed, or else all of one column's."""
    wanted = update(lms_sent).filter_by(among=among).values(due=now)
    db.execute(
        wanted.filter_by(**everything_in._asdict())
        if everything_in
        else wanted.where(lms_sent.c.failure != "")
    )


def count_deliveries(db: Connection, among: str) -> dict[Graded, tuple[int, int, int]]:
    """How many are through, how many are not, and how many are outdated."""
    column = lms_sent.c.assignment, lms_sent.c.part
    outdated = func.count().filter(lms_sent.c.facts.contains('"is_outdated":true', autoescape=True))
    query = select(*column, func.count(), func.count(lms_sent.c.due), outdated).filter_by(among=among)
    rows = db.execute(query.group_by(*column)).all() if has_table(db, lms_sent) else []
    return {Graded(name, part): (every - due, due, old) for name, part, every, due, old in rows}


def read_troubles(db: Connection, among: str) -> list[Trouble]:
    sent, found = lms_sent.c, dict[tuple[Graded, str], Trouble]()
    query = select(sent.assignment, sent.part, sent.failure, sent.student, sent.due).filter_by(among=among)
    query = query.where(sent.due >= datetime.min, sent.failure != "").order_by(sent.due)
    for row in our_rows(db, lms_sent, query):
        trouble = Trouble(Graded(row.assignment, row.part), row.failure, [], row.due)
        found.setdefault((trouble.graded, row.failure), trouble).students.append(row.student)
    return sorted(found.values())


def _deliveries(db: Connection, query: Select[Any]) -> list[Delivery]:
    return [
        Delivery.model_validate(
            {**json.loads(row.facts), **{name: getattr(row, name) for name in _IN_OWN_COLUMNS}}
        )
        for row in our_rows(db, lms_sent, query)
    ]
