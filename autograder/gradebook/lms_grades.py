"""The columns of an LMS's gradebook, and what was sent to each."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, select

from autograder.gradebook.connection import our_rows
from autograder.gradebook.edits import Edits
from autograder.gradebook.tables import lms_columns


class Graded(NamedTuple):
    """What one column is for."""

    assignment: str
    part: Literal["work", "quiz"] = "work"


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
    # It was deleted in the LMS, or staff said not to send these grades.
    stopped: Literal["", "deleted", "by staff"] = ""

    def but(self, **changes: object) -> "GradeColumn":
        return self.model_copy(update=changes)


def read_columns(db: Connection, among: str) -> dict[Graded, GradeColumn]:
    rows = our_rows(db, lms_columns, select(lms_columns))
    found = {Graded(row.assignment, row.part): GradeColumn.model_validate_json(row.facts) for row in rows}
    return {graded: column for graded, column in found.items() if column.among == among}


def save_column(db: Connection, graded: Graded, column: GradeColumn) -> None:
    edits = Edits()
    edits.remove(lms_columns, **graded._asdict())
    edits.add(lms_columns, **graded._asdict(), facts=column.model_dump_json(exclude_defaults=True))
    edits.write(db)
