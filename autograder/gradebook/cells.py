"""Makes an assignment's notebooks and cells in the gradebook those of its master."""

import json
from collections.abc import Iterator, Mapping

from sqlalchemy import Connection, select

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.book import Book, BookCell
from autograder.gradebook.edits import Edits
from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS, SELF_CHECK_PREFIX
from autograder.store.changes import Change

# Stock autograding, which would trust a checked notebook, stops here if our configuration did not load.
_NO_KERNEL = "bvkit-needs-its-nbgrader_config.py"
_NO_KERNELSPEC = {"name": _NO_KERNEL, "display_name": _NO_KERNEL, "language": "python"}
_TABLES = {
    "GradeCell": tables.grade_cells,
    "TaskCell": tables.task_cells,
    "SolutionCell": tables.solution_cells,
}

# A cell's notebook id, name and type.
_Key = tuple[str, str, str]


def set_cells(
    db: Connection,
    book: Book,
    course_id: str,
    master: Assignment,
    points: Mapping[str, float],
    may_drop_marks: bool,
) -> Edits:
    """`points` are those of the checked questions. `book` must have every student's entry."""
    edits = Edits()
    assignment = book.id or edits.add(tables.assignment, name=master.id, course_id=course_id)
    notebooks = _set_notebooks(edits, book, assignment, master)
    wanted = dict(_wanted(master, notebooks, points))
    questions = {cell.id: name for cells in (book.scored, book.commented) for name, cell in cells.items()}
    withdrawn = {cell.name for cell in master.cells if cell.is_dropped}
    for cell in book.cells:
        name = questions.get(cell.id, cell.name)
        if (key := (cell.notebook_id, cell.name, cell.type)) not in wanted:
            lost = _drop(edits, book, cell, name)
            if lost and not may_drop_marks and name not in withdrawn:
                raise CourseError(
                    f"{master.id} no longer has {name}, which has manual marks. "
                    "Give the cell its old id back, or grade with --force to move them to score-changes.csv."
                )
            edits.changes += lost
        elif (columns := wanted.pop(key)) and columns["max_score"] != cell.points:
            edits.change(_TABLES[cell.type], cell.id, **columns)
            edits.changes += _revalued(book, cell, name, float(columns["max_score"]))
    for (notebook, name, kind), columns in wanted.items():
        row = edits.add(tables.base_cell, name=name, notebook_id=notebook, type=kind)
        edits.add(_TABLES[kind], id=row, **columns)
    _set_source_cells(edits, db, master, notebooks)
    return edits


def _set_notebooks(edits: Edits, book: Book, assignment: str, master: Assignment) -> dict[str, str]:
    """Returns their ids by name."""
    rows = dict(book.notebooks)
    gone, new = rows.keys() - master.notebooks.keys(), master.notebooks.keys() - rows.keys()
    if len(gone) == len(new) == 1:
        # It was renamed, and its marks go with it.
        rows[name := new.pop()] = rows.pop(gone.pop())
        edits.change(tables.notebook, rows[name].id, name=name)
    for name in gone:
        for table in (tables.source_cell, tables.submitted_notebook):
            edits.remove(table, notebook_id=rows[name].id)
        edits.remove(tables.notebook, id=rows[name].id)
    ids = {}
    for name, notebook in master.notebooks.items():
        own = notebook.get("metadata", {}).get("kernelspec", {})
        kernel, row = _NO_KERNELSPEC if master.checks else own, rows.get(name)
        if row and json.loads(row.kernelspec or "{}") != kernel:
            edits.change(tables.notebook, row.id, kernelspec=json.dumps(kernel))
        values = {"name": name, "assignment_id": assignment, "kernelspec": json.dumps(kernel)}
        ids[name] = row.id if row else edits.add(tables.notebook, **values)
    return ids


def _wanted(
    master: Assignment, notebooks: Mapping[str, str], points: Mapping[str, float]
) -> Iterator[tuple[_Key, dict[str, float | str]]]:
    """Each cell, with the columns of its own table."""
    for name, question in master.questions.items():
        kind = "TaskCell" if question.kind == "task" else "GradeCell"
        worth = points.get(name, 0.0) if question.points is None else question.points
        cell_type = "code" if question.cell.is_code else "markdown"
        key = notebooks[question.notebook], question.grade_cell, kind
        yield key, {"max_score": worth, "cell_type": cell_type}
    for cell in master.of_kind(*ANSWER_KINDS):
        yield (notebooks[cell.notebook], cell.name, "SolutionCell"), {}


def _set_source_cells(edits: Edits, db: Connection, master: Assignment, notebooks: Mapping[str, str]) -> None:
    """Only stock nbgrader reads these. Those that its release wrote stay as they are."""
    table = tables.source_cell
    wanted = {
        (notebooks[cell.notebook], name): "code" if cell.is_code else "markdown"
        for cell in master.cells
        if any(map(cell.raw["metadata"].get("nbgrader", {}).get, ("grade", "solution", "locked", "task")))
        for name in {cell.name, SELF_CHECK_PREFIX + cell.name if cell.name in master.solutions else cell.name}
    }
    query = select(table.c.id, table.c.notebook_id, table.c.name)
    for row in db.execute(query.where(table.c.notebook_id.in_(notebooks.values()))):
        if not wanted.pop((row.notebook_id, row.name), None):
            edits.remove(table, id=row.id)
    for (notebook, name), cell_type in wanted.items():
        edits.add(table, notebook_id=notebook, name=name, cell_type=cell_type, checksum="0" * 32)


def _revalued(book: Book, cell: BookCell, name: str, worth: float) -> Iterator[Change]:
    for student, entry in book.entries.items():
        if (grade := entry.grades.get(cell.id)) and (mark := grade.manual_score) is not None:
            old, new = f"{mark:g} of {cell.points:g}", f"{mark:g} of {worth:g}"
            yield Change(student, name, old, new, "marked by hand, and the points changed")


def _drop(edits: Edits, book: Book, cell: BookCell, name: str) -> list[Change]:
    """Returns what people had given it."""
    for table in (tables.grade, tables.comment):
        edits.remove(table, cell_id=cell.id)
    for table in (_TABLES[cell.type], tables.base_cell):
        edits.remove(table, id=cell.id)
    return [
        Change(student, name, str(value), "", f"{column} of a removed question")
        for student, entry in book.entries.items()
        for row in (entry.grades.get(cell.id), entry.comments.get(cell.id))
        for column in ("manual_score", "extra_credit", "manual_comment")
        if (value := getattr(row, column, None)) not in (None, "")
    ]
