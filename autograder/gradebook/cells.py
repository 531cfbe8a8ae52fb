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
from autograder.model.history import Action
from autograder.model.mark_scheme import follow_master, is_behind, read_scheme
from autograder.store.changes import Change, out_of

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
                    f"{master.id} no longer has {name}, which has manual marks.",
                    by_command="Give the cell its old id back, or grade with --force to move them to "
                    "score-changes.csv.",
                    on_site="Give the cell its old id back, or tag it `dropped` to take it out of the marks.",
                )
            edits.changes += lost
        elif (columns := wanted.pop(key)) and columns["max_score"] != cell.points:
            edits.change(_TABLES[cell.type], cell.id, **columns)
            edits.changes += _revalued(book, cell, name, worth := float(columns["max_score"]))
            edits.actions.append(Action(f"Changed the points of {name} from {cell.points:g} to {worth:g}"))
    for (notebook, name, kind), columns in wanted.items():
        row = edits.add(tables.base_cell, name=name, notebook_id=notebook, type=kind)
        edits.add(_TABLES[kind], id=row, **columns)
    _set_source_cells(edits, db, master, notebooks)
    _offer_rubrics(edits, book, master)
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


def _offer_rubrics(edits: Edits, book: Book, master: Assignment) -> None:
    """Keep the master's changed rubric beside the one in use, to tell which marks it would move."""
    for name, question in master.questions.items():
        if name not in book.scored or (kept := book.rubrics.get(cell_id := book.scored[name].id)) is None:
            continue
        theirs = read_scheme(question, master.options).rubric
        now = follow_master(kept, theirs) if is_behind(kept, theirs) else None
        if (now and now.based_on) != (kept.master_now and kept.master_now.based_on):
            edits.change(
                tables.rubrics, cell_id, rubric=kept.model_copy(update={"master_now": now}).model_dump_json()
            )
            what = f"is now: {now}" if now else "is as it was"
            edits.actions.append(Action(f"The master notebook's rubric for {name} {what}"))


def _revalued(book: Book, cell: BookCell, name: str, worth: float) -> Iterator[Change]:
    for student, entry in book.entries.items():
        if (grade := entry.grades.get(cell.id)) and (mark := grade.manual_score) is not None:
            old, new = out_of(mark, cell.points), out_of(mark, worth)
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
