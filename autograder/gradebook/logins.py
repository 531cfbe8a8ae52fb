"""Finds the student who has a login."""

from dataclasses import fields

from sqlalchemy import Connection, func, select

from autograder.gradebook.tables import student
from autograder.model.person import Person


def read_person(db: Connection, login: str, any_case: bool = False) -> Person | None:
    """None, too, where capitals are all that tell two students apart."""
    matches = func.lower(student.c.id) == login.lower() if any_case else student.c.id == login
    rows = db.execute(select(*(student.c[field.name] for field in fields(Person))).where(matches)).all()
    return Person(*(cell or "" for cell in rows[0])) if len(rows) == 1 else None
