"""The notebooks that formgrader shows for an ordinary assignment: the student's own, as they were graded."""

from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.model.ordinary import RanCell, Shown
from autograder.model.question import Question
from autograder.model.results import Result
from autograder.reports.code import code_html
from autograder.reports.formgrader import (
    Json,
    code_cell,
    display,
    html_cell,
    new_cell,
    notebook_bytes,
    stream,
)
from autograder.reports.markup import answer_html, master_html
from autograder.reports.outline import images_of
from autograder.reports.outputs import safe_output
from autograder.reports.pages import templates
from autograder.reports.text import excerpt


def marking_notebooks(assignment: Assignment, result: Result) -> dict[str, bytes]:
    """By file name. For staff only: they have the hidden tests and the model answers."""
    return {f"{name}.ipynb": _notebook(assignment, name, result) for name in assignment.notebooks}


def _notebook(assignment: Assignment, name: str, result: Result) -> bytes:
    shared, parts = _macros("marking.html"), _macros("ordinary_marking.html")
    masters = {cell.key: (at, cell) for at, cell in enumerate(assignment.cells) if cell.notebook == name}
    questions = {question.cell.key: question for question in assignment.questions.values()}
    ran = _with_every_question([cell for _, cell in masters.values()], result.ran.get(name, []), questions)
    last_copy = {cell.key: index for index, cell in enumerate(ran)}
    cells = [html_cell(new_cell("summary"), parts.summary(result, bool(result.ran.get(name))))]
    cells[0]["source"] = f"{shared.style()}\n{cells[0]['source']}"
    for index, cell in enumerate(ran):
        at, master = masters.get(cell.key, (0, None))
        identity, question = new_cell(str(index)), None
        # Formgrader gives each cell with nbgrader's metadata a box for its score.
        if master and master.name and last_copy[cell.key] == index:
            identity["metadata"] = {"nbgrader": master.raw["metadata"]["nbgrader"]}
            question = questions.get(cell.key)
        if cell.is_code:
            outputs = [_output(shown) for shown in cell.outputs]
            if question and (verdict := result.exercises.get(question.name)):
                outputs.append(display({"text/html": str(shared.verdict(verdict))}))
            cells.append(code_cell(identity, "\n".join(filter(None, excerpt(cell.source))), outputs))
        elif question and question.kind == "written":
            cells.append(html_cell(identity, shared.written(result.answers.get(question.name))))
        elif master and (cell.is_supplied or master.kind == "task"):
            cells.append(html_cell(identity, master_html(master.source, images_of(assignment, at))))
        else:
            cells.append(html_cell(identity, answer_html(cell.source)))
        if question and question.is_by_hand:
            cells.append(html_cell(new_cell(f"notes-{index}"), _notes(question, cell, result)))
    return notebook_bytes(cells, assignment.notebooks[name]["metadata"])


def _macros(template: str) -> Any:
    return templates.get_template(template).module


def _notes(question: Question, cell: RanCell, result: Result) -> str:
    """What the marker needs below an answer: work from outside its cell, and the model answer."""
    shared, answer = _macros("marking.html"), result.answers.get(question.name, "")
    notes = [shared.attached(result, question.name)]
    if question.kind == "code" and answer.strip() not in cell.source:
        notes.append(_macros("ordinary_marking.html").elsewhere(code_html(answer, coloured=False)))
    if question.kind != "task":
        notes.append(
            shared.model(
                code_html(question.rubric) if question.cell.is_code else master_html(question.rubric)
            )
        )
    return "".join(notes)


def _with_every_question(
    masters: list[Cell], ran: list[RanCell], questions: dict[str, Question]
) -> list[RanCell]:
    """A question whose cell the student lost gets an empty one, above the next cell of the master's."""
    cells, before = list(ran), len(ran)
    for master in reversed(masters):
        places = [index for index, cell in enumerate(cells) if cell.key == master.key]
        if places:
            before = places[0]
        elif master.key in questions:
            source = master.source if master.kind in ("test", "task") else ""
            cells.insert(before, RanCell(source=source, is_code=master.is_code, key=master.key))
    return cells


def _output(shown: Shown) -> Json:
    output = safe_output(shown)
    if output.base64:
        return display(
            {output.media_type: output.base64}, {output.media_type: {"alt": "The student's figure"}}
        )
    if output.table:
        return display({"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{output.table}</div>'})
    return stream("stderr" if output.is_error else "stdout", output.text + "\n")
