"""A student's own definitions as text."""

import ast

from autograder.judge.edits.text import Text
from autograder.model.program import Program
from autograder.syntax.magics import parse_cell

MAX_LENGTH = 20_000
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


class Source(Text):
    """An answer and the helpers beside it that it uses, each on the lines that it has in its cell."""

    @classmethod
    def of(cls, name: str, program: Program) -> "Source | None":
        cell = program.cells[program.places[name].defined_in]
        if len(cell) > MAX_LENGTH:
            return None
        try:
            defined = {node.name: node for node in parse_cell(cell) if isinstance(node, _DEFINITIONS)}
            used = [defined.pop(name)]
            for definition in used:
                read = [node.id for node in ast.walk(definition) if isinstance(node, ast.Name)]
                used += [defined.pop(each) for each in read if each in defined and each not in program.forms]
            kept = {
                number
                for node in used
                for number in range([*node.decorator_list, node][0].lineno, (node.end_lineno or 0) + 1)
            }
            lines = cell.encode().splitlines()
            return cls(b"".join(line * (at in kept) + b"\n" for at, line in enumerate(lines, 1)))
        except (KeyError, SyntaxError, ValueError, RecursionError):
            return None

    @classmethod
    def of_cell(cls, name: str, program: Program) -> "Source | None":
        """All of the answer's cell, which can take that cell's place when tests are run again."""
        cell = program.cells[program.places[name].defined_in]
        try:
            return cls(cell.encode() + b"\n") if len(cell) <= MAX_LENGTH else None
        except (SyntaxError, ValueError, RecursionError):
            return None
