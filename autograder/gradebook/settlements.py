"""Records what staff decided about a held submission."""

from sqlalchemy import Connection, select

from autograder.gradebook import tables
from autograder.gradebook.book import Book, our_rows
from autograder.gradebook.edits import Edits
from autograder.model.settlement import Settlement


def read_settlement(db: Connection, name: str, student: str) -> Settlement | None:
    settled = tables.settlements
    own = select(settled).where(settled.c.assignment == name, settled.c.student == student)
    return next((Settlement.model_validate_json(row.settlement) for row in our_rows(db, settled, own)), None)


def save_settlement(edits: Edits, book: Book, student: str, settlement: Settlement | None) -> None:
    """It replaces any earlier one. None withdraws that."""
    edits.remove(tables.settlements, assignment=book.name, student=student)
    if settlement:
        edits.add(
            tables.settlements, assignment=book.name, student=student, settlement=settlement.model_dump_json()
        )
