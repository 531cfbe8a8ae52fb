"""Records who is excused from an assignment, and who was given a score for it."""

from sqlalchemy import Connection, select

from autograder.gradebook import tables
from autograder.gradebook.book import Book
from autograder.gradebook.connection import our_rows
from autograder.gradebook.edits import Edits
from autograder.model.ruling import Ruling


def save_ruling(edits: Edits, book: Book, student: str, ruling: Ruling | None) -> None:
    """It replaces any earlier one. None withdraws that."""
    edits.remove(tables.rulings, assignment=book.name, student=student)
    if ruling:
        edits.add(tables.rulings, assignment=book.name, student=student, ruling=ruling.model_dump_json())


def ruled_students(db: Connection, assignment_id: str) -> set[str]:
    rulings = tables.rulings
    query = select(rulings.c.student).where(rulings.c.assignment == assignment_id)
    return {row.student for row in our_rows(db, rulings, query)}
