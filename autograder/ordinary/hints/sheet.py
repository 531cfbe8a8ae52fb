"""A notebook as the hints run it: with no hidden line, and with the student's modules as cells."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autograder.model.forms import Form
from autograder.ordinary import cutting
from autograder.ordinary.layout import Role, Step, is_skipped
from autograder.ordinary.master import Master
from autograder.ordinary.running import without_installing
from autograder.submission import code

_WRITES_MODULE = re.compile(r"\A(\s*)%%(?:write)?file +(\w+)\.py[ \t]*$", re.MULTILINE)
# The module's code has run as a cell, so whoever imports it must get the notebook's own names.
# Every run starts afresh, so there is nothing to reload.
_ALIAS = """__import__('sys').modules[{!r}] = __import__('__main__')
__import__('importlib').reload = lambda module: module"""


class Piece(NamedTuple):
    source: str
    role: Role
    # The key of the master's cell, or a module's path, or "" for a cell that the student added.
    key: str = ""
    is_module: bool = False
    is_untouched: bool = False


@dataclass(frozen=True)
class Part:
    """A name that one of the master's answers defines."""

    name: str
    form: Form
    # The key of the piece that defines it.
    key: str


class Sheet:
    """The code of the solution's notebook or of a student's, as a list of pieces."""

    def __init__(self, master: Master, steps: list[Step], files: dict[str, bytes]) -> None:
        self.files = files
        self._released = {cell.key: text for cell, text in zip(master.cells, master.released, strict=True)}
        self._answers = {cell.key for cell in master.cells if cell.kind in ("answer", "code")}
        modules = [path for path in master.options.editable_files if re.fullmatch(r"\w+\.py", path)]
        self.pieces = [
            *(
                piece
                for path in modules
                if path in files
                for piece in _module(path[:-3], Piece(files[path].decode(errors="replace"), "own", path))
            ),
            *(piece for step in steps for piece in self._pieces_of(step)),
        ]
        self.test_cells = [at for at, piece in enumerate(self.pieces) if piece.role == "test"]

    def place_of(self, part: Part, before: int) -> int:
        """The last cell to define it: its own, or one that the student added below."""
        found = [at for at, piece in enumerate(self.pieces[:before]) if piece.key == part.key][-1:]
        for at in range(found[0] + 1 if found else 0, before):
            piece = self.pieces[at]
            if piece.role == "own" and part.name in code.reads_of(piece.source):
                if found and piece.key in self._answers:
                    break
                found.append(at)
        own = [at for at, piece in enumerate(self.pieces[:before]) if piece.role == "own"]
        return (found or own or [0])[-1]

    def _pieces_of(self, step: Step) -> Iterator[Piece]:
        cell = step.cell
        if step.role == "text" or (cell and step.role != "test" and is_skipped(cell)):
            return
        source = self._released[cell.key] if cell and step.role != "own" else step.source
        piece = Piece(
            without_installing(source), step.role, cell.key if cell else "", False, step.is_untouched
        )
        if step.role == "own" and (written := _WRITES_MODULE.match(source)):
            yield from _module(written[2], piece._replace(source=_WRITES_MODULE.sub(r"\1", source, 1)))
        else:
            yield piece


def _module(name: str, piece: Piece) -> Iterator[Piece]:
    if (body := code.statements(piece.source)) is not None:
        kept = [
            each for each in body if not (isinstance(each, ast.If) and "__main__" in ast.unparse(each.test))
        ]
        piece = piece._replace(source=cutting.only(piece.source, kept))
    yield piece._replace(is_module=True)
    yield Piece(_ALIAS.format(name), "supplied", is_module=True)
