"""The two notebooks that are generated from a master: the students' and the solved one."""

import base64
import logging
from collections.abc import Mapping
from typing import Any

import nbformat
from nbformat import NotebookNode, v4
from nbgrader import preprocessors
from nbgrader.nbgraderformat import ValidationError

from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.cells import without_markers
from autograder.model.results import Drawn

_STEPS = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
    preprocessors.CheckCellMetadata,
)
# The steps log what they then raise, with a traceback.
_SILENT = logging.Logger("silent", logging.CRITICAL)


def student_notebook(assignment: Assignment, points: Mapping[str, float], notice: str | None) -> bytes:
    notebook = _master(assignment, points)
    try:
        for step in _STEPS:
            notebook, _ = step(log=_SILENT).preprocess(notebook, {})
    except (RuntimeError, ValueError, ValidationError) as error:
        raise CourseError(f"{assignment.id}: nbgrader cannot make the students' notebook: {error}") from None
    if notice:
        notebook.cells.insert(0, v4.new_markdown_cell(f"**{notice}**", id="due-date"))
    return _bytes(notebook)


def solved_notebook(assignment: Assignment, points: Mapping[str, float], drawn: Drawn, stamp: str) -> bytes:
    notebook = _master(assignment, points)
    notebook.metadata["bvkit"] = {"stamp": stamp}
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
        cell.source = without_markers(cell.source)
        cell.execution_count, cell.outputs = count, []
        if shown := drawn.get(cell.id):
            cell.outputs += [v4.new_output("stream", text=shown.text)] if shown.text else []
            images = ({"image/png": base64.b64encode(png).decode()} for png in shown.pngs)
            cell.outputs += [v4.new_output("display_data", image) for image in images]
    return _bytes(notebook)


def _master(assignment: Assignment, points: Mapping[str, float]) -> Any:
    notebook = nbformat.from_dict(assignment.with_self_checks(assignment.id, points))
    # The rest, such as saved widget state, can hold the solution's output.
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook.metadata = nbformat.from_dict({"kernelspec": kernel, "language_info": {"name": "python"}})
    return notebook


def _bytes(notebook: NotebookNode) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()
