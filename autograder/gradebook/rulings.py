"""Records who is excused from an assignment, and who was given a score for it."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from autograder.gradebook import tables
from autograder.gradebook.book import Book
from autograder.gradebook.connection import our_rows
from autograder.gradebook.edits import Edits
from autograder.model.results import Result
from autograder.model.ruling import Ruling
from autograder.store.changes import ALL_QUESTIONS, Change


def save_ruling(edits: Edits, book: Book, student: str, ruling: Ruling | None) -> None:
    """It replaces any earlier one. None withdraws that."""
    edits.remove(tables.rulings, assignment=book.name, student=student)
    if ruling:
        edits.add(tables.rulings, assignment=book.name, student=student, ruling=ruling.model_dump_json())


def ruled_students(db: Connection, assignment_id: str) -> set[str]:
    rulings = tables.rulings
    query = select(rulings.c.student).where(rulings.c.assignment == assignment_id)
    return {row.student for row in our_rows(db, rulings, query)}


def moved_by_work(book: Book, student: str, old: Result | None, new: Result) -> list[Change]:
    """For the history: a given score that this result puts in doubt, or no longer does."""
    if not (ruling := book.rulings.get(student)):
        return []
    return _moved(student, ruling, ruling.doubt(old, book.points), ruling.doubt(new, book.points))


def moved_by_points(book: Book, points: Mapping[str, float]) -> list[Change]:
    """As `moved_by_work`, for a change from the book's points to these."""
    return [
        change
        for student, ruling in book.rulings.items()
        for change in _moved(student, ruling, ruling.doubt(None, book.points), ruling.doubt(None, points))
    ]


def _moved(student: str, ruling: Ruling, doubt_before: str, doubt: str) -> list[Change]:
    if bool(doubt_before) == bool(doubt):
        return []
    old, new = (str(ruling), "held") if doubt else ("held", str(ruling))
    return [
        Change(student, ALL_QUESTIONS, old, new, doubt or "the score that staff gave is no longer in doubt")
    ]
