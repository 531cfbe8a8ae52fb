"""The roster: nbgrader's table of students."""

from collections.abc import Iterable
from dataclasses import asdict, fields

from sqlalchemy import Connection, bindparam, insert, select, update

from autograder.gradebook.tables import student
from autograder.model.person import Person


def read_people(db: Connection) -> dict[str, Person]:
    rows = db.execute(select(*(student.c[field.name] for field in fields(Person))))
    return {row.id: Person(*(cell or "" for cell in row)) for row in rows}


def add_people(db: Connection, people: Iterable[Person]) -> None:
    if rows := [_row(person) for person in people]:
        db.execute(insert(student), rows)


def update_people(db: Connection, people: Iterable[Person]) -> None:
    if rows := [{**_row(person), "who": person.id} for person in people]:
        db.execute(update(student).where(student.c.id == bindparam("who")), rows)


def _row(person: Person) -> dict[str, str | None]:
    return {column: value or None for column, value in asdict(person).items()}
