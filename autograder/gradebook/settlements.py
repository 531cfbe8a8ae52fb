"""Records what staff decided about a held submission."""

from autograder.gradebook import tables
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.model.settlement import Settlement


def save_settlement(edits: Edits, book: Book, student: str, settlement: Settlement | None) -> None:
    """It replaces any earlier one. None withdraws that."""
    edits.remove(tables.settlements, assignment=book.name, student=student)
    if settlement:
        edits.add(
            tables.settlements, assignment=book.name, student=student, settlement=settlement.model_dump_json()
        )
