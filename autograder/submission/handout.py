"""Tells the instructor's text, in any release, and an editor's own from what a student wrote."""

import ast
import re
from collections.abc import Iterator

from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.model.regions import as_released, language_of
from autograder.submission import code
from autograder.submission.cells import SubmittedCell

_LINK = r"(?:<a\s[^<>]*>(?:(?!</a>).)*</a>|\[(?:!\[[^\]]*\]\([^)]*\)|[^\[\]]*)\]\([^)]*\))"
_CREDIT = (
    r"(?:made|created|built|generated|exported|powered|hosted|open|run|view|edit)\s+(?:in|with|by|on|using)\b"
)
# An editor's badge or footer is a link, and says where the notebook was made or can be opened.
_EDITORS_CELL = re.compile(
    rf"(?=.*\b{_CREDIT})[\W_]*(?:<(?:hr|br|p|div|center)\b[^<>]*>\s*)*(?:{_CREDIT}[^\n<\[]{{0,30}})?"
    rf"{_LINK}(?:\s|\.|[*_]|</\w+>)*",
    re.IGNORECASE | re.DOTALL,
)
_MAX_EDITORS_CELL = 20_000
_EXPORT_HEADER = re.compile(r"#!|# (-\*- )?coding[:=]")
# A string in code that has this many words may be prose, and not a label.
_SENTENCE_WORDS = 5


class Handout:
    """All that students were ever given in an assignment's notebooks."""

    def __init__(self, assignment: Assignment) -> None:
        self.released_text = assignment.released_text
        self.placeholder = assignment.options.text_stub
        self._versions = {
            cell.key: [
                *_as_ever_released(assignment, cell),
                *self.released_text.get(f"{cell.notebook}/{cell.id}", ()),
            ]
            for cell in assignment.cells
        }
        self._unanswered = {
            key: {_plain(text.replace(self.placeholder, "")) for text in versions} | {""}
            for key, versions in self._versions.items()
        }
        texts = [text for each in (*self._versions.values(), *self.released_text.values()) for text in each]
        self._cells = {_plain(text) for text in texts} | {""}
        # Comments in the solutions count too: the solved notebook is graded as a submission.
        texts += [comment for cell in assignment.cells if cell.is_code for comment in _comments(cell.source)]
        self._lines = {_plain(line) for text in texts for line in text.split("\n")} | {""}

    def is_untouched(self, cell: SubmittedCell, master: Cell | None) -> bool:
        """Whether the student wrote nothing in it. `master` is None for a cell that the master lacks."""
        if master is None:
            is_editors = len(cell.source) < _MAX_EDITORS_CELL and _EDITORS_CELL.fullmatch(cell.source.strip())
            # In a script, the instructor's Markdown is comments, and several cells run together.
            if cell.is_code and not self.new_lines(cell.source):
                return True
            return bool(is_editors) or cell.id == "due-date" or _plain(cell.source) in self._cells
        if cell.source in self._versions[master.key]:
            return True
        # Deleting or moving a line can be an answer too, as when one of several choices is kept.
        return _plain(cell.source.replace(self.placeholder, "")) in self._unanswered[master.key]

    def added_to(self, cell: SubmittedCell, master: Cell) -> tuple[str, bool]:
        """What is new in one of the instructor's cells, and whether the instructor's text is all there."""
        versions = [text.strip() for text in self._versions[master.key]]
        lines = {line.strip() for text in versions for line in text.split("\n")}
        kept = [text for text in versions if all(line.strip() in cell.source for line in text.split("\n"))]
        source = cell.source.replace(max(kept, key=len, default=""), "").replace(self.placeholder, "")
        added = (line for line in source.split("\n") if line.strip() not in lines)
        return "\n".join(added).strip(), bool(kept)

    def new_lines(self, text: str) -> str:
        return "\n".join(line for line in text.split("\n") if _plain(line) not in self._lines)

    def prose_in(self, source: str) -> str:
        """The student's comments and sentences in some code."""
        new = self.new_lines(source)
        return self.new_lines("\n".join([*_comments(new), *_sentences(source)])) if new else ""


_HANDOUTS: dict[str, Handout] = {}


def handout_of(assignment: Assignment) -> Handout:
    """Made once for a whole class."""
    known = _HANDOUTS.get(key := assignment.id + assignment.fingerprint)
    if known is None or known.released_text != assignment.released_text:
        known = _HANDOUTS[key] = Handout(assignment)
    return known


def _as_ever_released(assignment: Assignment, cell: Cell) -> list[str]:
    """Also with its rubric, since a release that nbgrader made elsewhere has left no record."""
    language = language_of(assignment.notebooks[cell.notebook])
    return [as_released(cell, assignment.options, language, with_rubric) for with_rubric in (False, True)]


def _plain(text: str) -> str:
    """Without what editors and exports change: spaces, and the signs of a comment or a long string."""
    return "".join(text.split()).replace('"""', "").lstrip("#")


def _comments(source: str) -> Iterator[str]:
    # A # at the start or after a space. Putting the # first in the pattern makes the search far quicker.
    for comment in re.finditer(r"#(?<!\S#)#*(.*)", source):
        text = comment[1].strip()
        is_old_code = re.search(r"[=(\[]|^import |^from ", text) and code.statements(text, magics=False)
        if re.search(r"\w", text) and not is_old_code and not _EXPORT_HEADER.match(comment[0]):
            yield text


def _sentences(source: str) -> Iterator[str]:
    if '"' not in source and "'" not in source:
        return
    for statement in code.statements(source) or ():
        for node in ast.walk(statement):
            match node:
                case ast.Constant(value=str(text)) if len(text.split()) >= _SENTENCE_WORDS:
                    yield text
                case ast.Expr(value=ast.Constant(value=str(text))) if len(text.split()) < _SENTENCE_WORDS:
                    yield text
