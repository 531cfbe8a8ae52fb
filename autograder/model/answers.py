"""A record of a student's answers, from which to tell later whether one of them has changed.

The text alone cannot tell: another version of the grader, or of the assignment, may find another text in the
same notebook. So the record also has digests of the submitted cells and files, and says which a text is from.
"""

import ast
import contextlib
import json
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import BaseModel

from autograder.model.versions import digest

# Stands in for the digest of a cell or file that is no longer there, and so equals none of today's.
_GONE = "gone"


class Answer(BaseModel):
    # None where the grader found no text, so that a marker has looked at the whole submission.
    text: str | None
    # The digests of the cells and files that it is from.
    origins: set[str]
    # A digest of the pictures and files that are shown with it.
    enclosed: str = ""


class Answers(BaseModel):
    # Equal where the same grader read them for the same assignment.
    reader: str = ""
    # The digests of all the submission's cells and files.
    pieces: set[str] = set()
    by_question: dict[str, Answer] = {}

    def only(self, question: str) -> "Answers":
        own = {question: self.by_question[question]} if question in self.by_question else {}
        return Answers(reader=self.reader, pieces=self.pieces, by_question=own)

    def text(self, question: str) -> str | None:
        return self.by_question[question].text if question in self.by_question else None


def has_changed(marked: Answers, now: Answers, question: str) -> bool:
    """Whether the student changed this answer. `marked` holds it alone, perhaps under an earlier name."""
    old, new = next(iter(marked.by_question.values()), None), now.by_question.get(question)
    if old is None or new is None:
        return False
    if _is_nested_otherwise(old.text or "", new.text or ""):
        return True
    if marked.pieces == now.pieces:
        return False
    is_same_reader = bool(marked.reader) and marked.reader == now.reader
    if old.text is not None and new.text is not None:
        if _lines(old.text) == _lines(new.text) and (old.enclosed == new.enclosed or not marked.reader):
            return False
        if is_same_reader:
            return True
    return not (old.origins <= now.pieces and new.origins <= marked.pieces)


def unknown_answer(question: str) -> Answers:
    """An answer of which it is known only that it was not the present one."""
    return Answers(pieces={_GONE}, by_question={question: Answer(text=None, origins={_GONE})})


class Piece(NamedTuple):
    digest: str
    lines: set[str]


class Pieces:
    """The cells of a submission's notebooks, and its other files."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._all = [piece for path, content in files.items() for piece in _pieces(path, content)]
        self._lines = {line for piece in self._all for line in piece.lines}

    def holds(self, text: str) -> bool:
        return self._lines.issuperset(_lines(text))

    def answers(
        self,
        reader: str,
        texts: Mapping[str, str | None],
        attachments: Mapping[str, list[str]] | None = None,
        pictures: Mapping[str, list[str]] | None = None,
    ) -> Answers:
        """The record of texts that were found in these very files."""
        found = Answers(reader=reader, pieces={piece.digest for piece in self._all})
        for name, text in texts.items():
            files = {path: self._files.get(path, b"") for path in (attachments or {}).get(name, ())}
            pasted = "".join((pictures or {}).get(name, ()))
            origins = self._origins(text) | {_digest(content) for content in files.values()} & found.pieces
            enclosed = digest(files, {"": pasted.encode()}) if files or pasted else ""
            found.by_question[name] = Answer(text=text, origins=origins, enclosed=enclosed)
        return found

    def earlier_answer(self, question: str, text: str) -> Answers:
        """The record of a text that was found in files which may since have changed, and are not kept."""
        lines = set(_lines(text))
        origins = self._origins(text) if self.holds(text) else {_GONE}
        surely_there = {piece.digest for piece in self._all if piece.lines <= lines}
        answer = Answer(text=text, origins=origins)
        return Answers(pieces=surely_there | {_GONE}, by_question={question: answer})

    def _origins(self, text: str | None) -> set[str]:
        if text == "":
            return set()
        # Lines such as "$$" are in many cells, and say nothing about where a text is from.
        lines = {line for line in _lines(text or "") if any(map(str.isalnum, line))}
        sharing = {piece.digest for piece in self._all if not lines.isdisjoint(piece.lines)}
        return sharing or {piece.digest for piece in self._all}


def _pieces(path: str, content: bytes) -> Iterator[Piece]:
    cells = None
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if ".ipynb" in path.lower():
            cells = [
                (cell.get("metadata", {}).get("nbgrader", {}).get("grade_id"), "".join(cell["source"]), cell)
                for cell in json.loads(content)["cells"]
            ]
    if cells is None:
        yield Piece(_digest(content), {_GONE + path})
    for label, source, cell in cells or ():
        lines = _lines(source)
        yield Piece(_digest(ascii((label, lines, cell.get("attachments") or None)).encode()), set(lines))


def _digest(content: bytes) -> str:
    return digest({"": content})[:12]


def _lines(text: str) -> list[str]:
    """Without blank lines and the spaces at their ends, which editors add and remove unasked."""
    return [line.strip() for line in text.splitlines() if line.strip()]


def _is_nested_otherwise(old: str, new: str) -> bool:
    """Whether the same lines are in other blocks, as when a `return` leaves a loop. No digest shows that."""
    return old != new and _lines(old) == _lines(new) and _blocks(old) != _blocks(new)


def _blocks(text: str) -> list[tuple[int, int | None]]:
    """The first and last line of each `def`, loop and the like. Text that is not Python has none."""
    code = textwrap.dedent("\n".join(line for line in text.splitlines() if line.strip()))
    without_magics = re.sub(r"(?m)^([ \t]*)[%!]+[A-Za-z].*", r"\1pass", code)
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(without_magics))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    blocks = (node for node in nodes if isinstance(node, ast.stmt) and hasattr(node, "body"))
    return [(node.lineno, node.end_lineno) for node in blocks]
