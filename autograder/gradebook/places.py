"""Which rows of the gradebook are about a student or an assignment. store/places.py lists the files."""

from typing import Any

from sqlalchemy import Column, Table

from autograder.gradebook import tables


def _our_columns(name: str) -> list[Column[Any]]:
    ours = (table for table in tables.metadata.sorted_tables if table.name.startswith(tables.OURS))
    return [table.c[name] for table in ours if name in table.c]


# The columns that hold a student's id, and those that hold an assignment's name.
STUDENT_COLUMNS = [
    tables.student.c.id,
    tables.submitted_assignment.c.student_id,
    tables.ever_enrolled.c.id,
    *_our_columns("student"),
]
ASSIGNMENT_COLUMNS = [tables.assignment.c.name, *_our_columns("assignment")]
# Our rows that belong to one of nbgrader's, by the column that holds its id. nbgrader leaves them behind.
LOOSE_PARTS: dict[Column[Any], Table] = {
    tables.graded.c.id: tables.submitted_assignment,
    tables.ticks.c.id: tables.grade,
    tables.rubrics.c.id: tables.base_cell,
}
PART_OF: dict[Column[Any], Table] = LOOSE_PARTS | {
    key.parent: key.column.table
    for table in tables.metadata.sorted_tables
    for key in table.foreign_keys
    if key.column.table is not tables.course
}
ABOUT_NEITHER = {tables.course, tables.lms_state, *tables.VERSIONS}


def unlisted_tables() -> set[str]:
    """A rename or an erasure would miss these. A test keeps it empty."""
    listed = {column.table for column in (*STUDENT_COLUMNS, *ASSIGNMENT_COLUMNS, *PART_OF)}
    return {table.name for table in set(tables.metadata.tables.values()) - listed - ABOUT_NEITHER}
