"""Cuts a Python script, such as a notebook's export, back into cells."""

import re
from functools import lru_cache

from autograder.model.assignment import Assignment
from autograder.model.unpacking import without_unpacking
from autograder.submission.cells import SubmittedCell

# The line that starts a cell in an export from Jupyter, and from VS Code, Spyder or Jupytext.
_CELL_MARK = r"^# ?(?:In ?\[[ \d]*\]:|%%.*)$"


def script_cells(assignment: Assignment, script: str) -> list[SubmittedCell]:
    """Some exports have no marks between cells, so the master's own cells are cut out too."""
    supplied = {cell.source.strip() for cell in assignment.of_kind("supplied", "selfcheck")} - {""}
    whole_cells = "|".join(map(re.escape, sorted(supplied, key=len, reverse=True))) or "(?!)"
    pieces = re.split(f"{_CELL_MARK}|^({whole_cells})$", without_unpacking(script), flags=re.MULTILINE)
    return [
        SubmittedCell(piece.strip("\n"), True, "", "", False) for piece in pieces if piece and piece.strip()
    ]


# Most cells are the same for the whole class.
@lru_cache(maxsize=256)
def defined_in(text: str) -> frozenset[str]:
    """The functions and classes whose definitions a text has, whether or not all of it is Python."""
    found = re.findall(
        r"\b(?:def|class)[ \xa0]+(\w+) ?[(:]|^([\w.]+) *(?:<-|=) *function\b", text, re.MULTILINE
    )
    return frozenset(python or r for python, r in found)
