"""Renames an assignment in the gradebook."""

from sqlalchemy import Connection, delete, update

from autograder.gradebook import tables
from autograder.gradebook.book import read_book
from autograder.gradebook.edits import Edits


def rename_assignment(db: Connection, old: str, new: str) -> None:
    """`new` has no submissions. Its rows, which a release may have made, give way."""
    book, edits = read_book(db, new), Edits()
    for cell in book.cells:
        for table in (tables.grade_cells, tables.task_cells, tables.solution_cells, tables.base_cell):
            edits.remove(table, id=cell.id)
    for notebook in book.notebooks.values():
        edits.remove(tables.source_cell, notebook_id=notebook.id)
        edits.remove(tables.notebook, id=notebook.id)
    edits.remove(tables.assignment, name=new)
    edits.write(db)
    db.execute(update(tables.assignment).where(tables.assignment.c.name == old).values(name=new))
    for table in (tables.deadlines, tables.settlements):
        db.execute(delete(table).where(table.c.assignment == new))
    for table in (tables.deadlines, tables.settlements, tables.marks):
        db.execute(update(table).where(table.c.assignment == old).values(assignment=new))
