"""Names answers by what students see in the notebook. They never see nbgrader's ids."""

import re
import textwrap

from autograder.course.exchange.arrival import answer_cells
from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.model.regions import as_released, language_of

_DEFINED = re.compile(r"(?m)^(?:(?:async )?def|class) +(\w+)")
_HEADING = re.compile(r"(?m)^#+ +(.+)")
_POINTS = re.compile(r"\s*\([\d.]+ (points?|marks?)\)")
_LONGEST = 60


def answer_names(assignment: Assignment) -> dict[str, str]:
    """By the names of `answer_cells`. Equal ones are numbered."""
    names = {name: _in_words(assignment, cell) for name, cell in answer_cells(assignment).items()}
    alike = {words: [name for name in names if names[name] == words] for words in names.values()}
    return {
        name: _numbered(words, alike[words].index(name) + 1) if len(alike[words]) > 1 else words
        for name, words in names.items()
    }


def _numbered(words: str, number: int) -> str:
    """As the feedback numbers equal headings."""
    return words.replace("”", f" {number}”") if "”" in words else f"{words} ({number})"


def _in_words(assignment: Assignment, cell: Cell) -> str:
    """The function that it asks for, or else the heading or the first words of the text above it."""
    language = language_of(assignment.notebooks[cell.notebook])
    where = f" in {cell.notebook}.ipynb" if len(assignment.notebooks) > 1 else ""
    if cell.name in assignment.checked:
        return cell.name + where
    if cell.is_code and (defined := _DEFINED.search(as_released(cell, assignment.options, language))):
        return defined[1] + where
    cells = [each for each in assignment.cells if each.notebook == cell.notebook]
    for above in reversed(cells[: cells.index(cell) + 1]):
        if above.kind in ("text", "task") and (
            text := as_released(above, assignment.options, language).strip()
        ):
            plain = re.sub(r"[*`$]", "", _POINTS.sub("", [text, *_HEADING.findall(text)][-1]))
            return f"“{textwrap.shorten(plain, _LONGEST, placeholder=' …')}”{where}"
    return f"cell {cells.index(cell) + 1}{where}"
