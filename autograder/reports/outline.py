"""What the master notebook says about itself and about each task, without the answers."""

import mimetypes
import re
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.reports.markup import Images, headings, master_html, title_html

_POINTS = re.compile(r"\s*\([\d.]+ (points?|marks?)\)$")


@dataclass(frozen=True)
class Task:
    name: str
    title: Markup
    prompt: Markup
    is_written: bool
    # A concept question: a function without arguments, whose value is the answer.
    is_concept: bool


def title_of(assignment: Assignment) -> Markup:
    found = [heading for cell in assignment.of_kind("text")[:1] for heading, _ in headings(cell.source)]
    return title_html(found[0]) if found else Markup.escape(assignment.id)


def tasks_of(assignment: Assignment) -> dict[str, Task]:
    """Each answer, under the last heading of the text just above it. Equal titles are numbered."""
    found = []
    for at, cell in enumerate(assignment.cells):
        if cell.kind in ("answer", "written"):
            title, prompt = f"`{cell.name}`", Markup()
            if at and (above := assignment.cells[at - 1]).kind == "text":
                title, text = [(title, above.source), *headings(above.source)][-1]
                prompt = master_html(text, images_of(assignment, at - 1))
            found.append((cell, _POINTS.sub("", title), prompt))
    uses, seen, tasks = Counter(title for _, title, _ in found), Counter[str](), {}
    for cell, title, prompt in found:
        seen[title] += 1
        numbered = title_html(f"{title} {seen[title]}" if uses[title] > 1 else title)
        tasks[cell.name] = Task(cell.name, numbered, prompt, cell.kind == "written", _is_concept(cell))
    return tasks


def images_of(assignment: Assignment, at: int) -> Images:
    """The attachments and the assignment's files that a Markdown cell may show."""
    images = [
        (f"attachment:{name}", f"data:{kind};base64,{''.join(content)}")
        for name, bundle in assignment.cells[at].raw.get("attachments", {}).items()
        for kind, content in bundle.items()
    ]
    for name, content in assignment.files.items():
        if (
            name in assignment.cells[at].source
            and (kind := mimetypes.guess_type(name)[0] or "")[:5] == "image"
        ):
            images.append((name, f"data:{kind};base64,{b64encode(content).decode()}"))
    return tuple(images)


def _is_concept(cell: Cell) -> bool:
    return cell.kind == "answer" and f"def {cell.name}()" in cell.source
