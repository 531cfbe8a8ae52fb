"""The notebooks that formgrader shows. They have the hidden tests and model answers: keep them to staff."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.results import Drawn, Result
from autograder.reports.code import code_html
from autograder.reports.formgrader import Json, code_cell, display, html_cell, new_cell, notebook_bytes
from autograder.reports.markup import master_html
from autograder.reports.outline import pictures_of
from autograder.reports.pages import templates
from autograder.reports.shown import Answer, Files, ShownCell, ShownSubmission

MAX_HELPERS = 30


def marking_notebooks(
    assignment: Assignment, result: Result, drawn: Drawn, files: Files = dict
) -> dict[str, bytes]:
    """By file name."""
    shown = ShownSubmission(assignment, result, ran=result.ran, drawn=drawn, files=files, for_staff=True)
    return {
        f"{name}.ipynb": notebook_bytes(list(_cells(shown, name)), notebook["metadata"])
        for name, notebook in assignment.notebooks.items()
    }


def _cells(shown: ShownSubmission, notebook: str) -> Iterator[Json]:
    assignment, parts = shown.assignment, _parts()
    summary = html_cell(new_cell("summary"), parts.summary(shown, notebook))
    yield summary | {"source": f"{parts.style()}\n{summary['source']}"}
    helpers = [] if assignment.runs_whole else shown.result.helpers
    released = assignment.with_self_checks(notebook, shown.result.points)["cells"]
    by_name = {raw["metadata"].get("nbgrader", {}).get("grade_id"): raw for raw in released}
    for index, cell in enumerate(shown.cells(notebook)):
        master, answer = cell.master, cell.answer
        is_dropped = bool(assignment.checked and master and master.is_dropped)
        if master and is_dropped and master.kind != "answer":
            continue
        if helpers and master and master.kind == "answer":
            yield html_cell(new_cell("helpers"), parts.helpers(len(helpers), MAX_HELPERS))
            yield from (
                code_cell(new_cell(f"helper-{n}"), own) for n, own in enumerate(helpers[:MAX_HELPERS])
            )
            helpers = []
        # Formgrader gives a cell with nbgrader's metadata its boxes, and looks for it in the gradebook.
        identity = {**master.raw, "id": master.id} if master and not is_dropped else new_cell(str(index))
        yield _cell(identity, cell)
        if answer and answer.task.question.kind != "tested" and (notes := _notes(shown, answer, cell)):
            yield html_cell(new_cell(f"notes-{index}"), notes)
        if answer and answer.task.question.kind == "checked":
            # The score's box is on the self-check, which the student's notebook need not have.
            check = by_name[answer.task.question.grade_cell]
            yield code_cell(check, check["source"], more=_verdict(answer))


def _cell(identity: Json, cell: ShownCell) -> Json:
    answer = cell.answer
    kind = answer.task.question.kind if answer else ""
    if answer and kind == "written":
        return html_cell(identity, _parts().written(answer))
    if not cell.is_code:
        return html_cell(identity, cell.html)
    if answer and kind == "tested":
        return code_cell(identity, cell.source, cell.outputs, _verdict(answer))
    is_lost = answer and answer.text is None and not cell.source
    return code_cell(identity, "# No answer was found." if is_lost else cell.source, cell.outputs)


def _verdict(answer: Answer) -> list[Json]:
    return [display({"text/html": str(_parts().verdict(answer))})] if answer.verdict else []


def _notes(shown: ShownSubmission, answer: Answer, cell: ShownCell) -> str:
    """What the marker needs below an answer: work from outside its cell, and the model answer."""
    parts, question, notes = _parts(), answer.task.question, []
    if cell.is_code and (answer.text or "").strip() not in cell.source:
        notes.append(parts.elsewhere(code_html(answer.text or "", coloured=False)))
    if question.kind == "task" and answer.text and not shown.assignment.runs_whole:
        notes.append(parts.elsewhere(answer.prose))
    if question.is_by_hand:
        notes.append(parts.attached(answer, shown.other_text))
    if question.kind == "code":
        notes.append(parts.model(code_html(question.rubric)))
    elif question.kind == "written":
        pictures = pictures_of(shown.assignment, question.cell, question.rubric)
        notes.append(parts.model(master_html(question.rubric, pictures)))
    return "".join(notes).strip()


@cache
def _parts() -> Any:
    return templates.get_template("marking.html").module
