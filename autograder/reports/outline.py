"""What the master notebook says about itself and about each task, without the answers."""

import re
from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.model.question import Question
from autograder.model.regions import as_released
from autograder.reports.markup import headings, master_html, title_html
from autograder.reports.pictures import Pictures, among, attached, has_pictures

_POINTS = re.compile(r"\s*\([\d.]+ (points?|marks?)\)$")


@dataclass(frozen=True)
class Task:
    question: Question
    title: Markup
    prompt: Markup
    # A concept question: a function without arguments, whose value is the answer.
    is_concept: bool = False

    @property
    def name(self) -> str:
        return self.question.name

    @property
    def is_written(self) -> bool:
        return self.question.is_by_hand


# By assignment: the version that was last asked about, and its tasks.
_tasks: dict[str, tuple[tuple[str, ...], dict[str, Task]]] = {}


def title_of(assignment: Assignment) -> Markup:
    first = [as_released(cell, assignment.options, "python") for cell in assignment.of_kind("text")[:1]]
    found = [heading for text in first for heading, _ in headings(text)]
    return title_html(found[0]) if found else Markup.escape(assignment.id)


def tasks_of(assignment: Assignment) -> dict[str, Task]:
    """Each question, under the last heading of the text just above it. Equal titles are numbered."""
    # A page for each student asks for the same ones.
    version, tasks = _tasks.get(assignment.id, (None, {}))
    if version != (current := (assignment.fingerprint, *assignment.notebooks)):
        _tasks[assignment.id] = current, (tasks := _read_tasks(assignment))
    return tasks


def _read_tasks(assignment: Assignment) -> dict[str, Task]:
    places = {cell.key: at for at, cell in enumerate(assignment.cells)}
    found = []
    for question in assignment.questions.values():
        title, prompt = f"`{question.name}`", Markup()
        # A task's cell is its own prompt.
        at = places[question.cell.key] - (question.kind != "task")
        if at >= 0 and question.kind != "tested" and (text := _released_text(assignment, at)):
            title, text = [(title, text), *headings(text)][-1]
            prompt = master_html(text, pictures_of(assignment, assignment.cells[at], text))
        found.append((question, _POINTS.sub("", title), prompt))
    uses, seen, tasks = Counter(title for _, title, _ in found), Counter[str](), {}
    for question, title, prompt in found:
        seen[title] += 1
        numbered = title_html(f"{title} {seen[title]}" if uses[title] > 1 else title)
        is_concept = question.kind == "checked" and f"def {question.name}()" in question.cell.source
        tasks[question.name] = Task(question, numbered, prompt, is_concept)
    return tasks


def pictures_of(assignment: Assignment, cell: Cell, text: str) -> Pictures:
    """The attachments and the assignment's files that some of a master's cell's text shows."""
    if not has_pictures(text):
        return ()
    return attached(cell.raw.get("attachments") or {}, text) + among(assignment.files, text)


def _released_text(assignment: Assignment, at: int) -> str:
    """A Markdown cell as students read it, without any marking scheme."""
    cell = assignment.cells[at]
    return as_released(cell, assignment.options, "python") if cell.kind in ("text", "task") else ""
