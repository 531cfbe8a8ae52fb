"""The roster: nbgrader's table of students, less those who have been dropped."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, fields

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, true, update

from autograder.gradebook import tables
from autograder.gradebook.connection import has_table, values_of
from autograder.gradebook.tables import student
from autograder.model.person import Person
from autograder.store.times import stored_now


def is_enrolled(db: Connection, column: ColumnElement[str]) -> ColumnElement[bool]:
    """For a query: the student in this column has not been dropped."""
    return column.not_in(select(tables.dropped.c.student)) if has_table(db, tables.dropped) else true()


def enrolled_ids(db: Connection) -> set[str]:
    return values_of(db, student.c.id, is_enrolled(db, student.c.id))


def dropped_ids(db: Connection) -> set[str]:
    return values_of(db, tables.dropped.c.student)


def departed_ids(db: Connection) -> set[str]:
    """Those who were dropped, and those whom nbgrader has removed."""
    ever = tables.ever_enrolled.c.id
    return dropped_ids(db) | values_of(db, ever, ever.not_in(select(student.c.id)))


def read_people(db: Connection, dropped: bool = False) -> dict[str, Person]:
    """Those on the roster, or else only those who were dropped."""
    enrolled = is_enrolled(db, student.c.id)
    return {person.id: person for person in _matching(db, ~enrolled if dropped else enrolled)}


def read_person(db: Connection, login: str, any_case: bool = False) -> Person | None:
    """None, too, for someone who was dropped, and where capitals are all that tell two students apart."""
    is_theirs = func.lower(student.c.id) == login.lower() if any_case else student.c.id == login
    found = _matching(db, is_theirs & is_enrolled(db, student.c.id))
    return found[0] if len(found) == 1 else None


def add_people(db: Connection, people: Iterable[Person]) -> None:
    if rows := [_row(person) for person in people]:
        db.execute(insert(student), rows)
        # nbgrader may have removed someone who had been dropped.
        undrop(db, dropped_ids(db).intersection(row["id"] for row in rows))
        _remember_everyone(db)


def update_people(db: Connection, people: Iterable[Person]) -> None:
    if rows := [{**_row(person), "who": person.id} for person in people]:
        db.execute(update(student).where(student.c.id == bindparam("who")), rows)


def drop(db: Connection, students: Collection[str]) -> None:
    now = stored_now()
    if students:
        db.execute(insert(tables.dropped), [{"student": each, "at": now} for each in students])
        _remember_everyone(db)


def undrop(db: Connection, students: Collection[str]) -> None:
    if students:
        db.execute(delete(tables.dropped).where(tables.dropped.c.student.in_(students)))


def _remember_everyone(db: Connection) -> None:
    """So that someone who is no longer on the roster is known to have left it."""
    ever = tables.ever_enrolled
    unlisted = select(student.c.id).where(student.c.id.not_in(select(ever.c.id)))
    db.execute(insert(ever).from_select(["id"], unlisted))


def _matching(db: Connection, condition: ColumnElement[bool]) -> list[Person]:
    rows = db.execute(select(*(student.c[field.name] for field in fields(Person))).where(condition))
    return [Person(*(cell or "" for cell in row)) for row in rows]


def _row(person: Person) -> dict[str, str | None]:
    return {column: value or None for column, value in asdict(person).items()}
