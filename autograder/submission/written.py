"""Finds the answers that a person marks. A blank one gets zero unseen, so any doubt sends it to a marker."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from autograder.model.assignment import Assignment
from autograder.model.identity import only_says_who
from autograder.model.question import Question
from autograder.submission import code
from autograder.submission.cells import SubmittedCell, origins, storable
from autograder.submission.documents import text_of
from autograder.submission.files import Submission
from autograder.submission.handout import Handout, handout_of
from autograder.submission.scripts import defined_in
from autograder.submission.sorting import Candidate, SortedFiles, sort_files

# Of the text from outside the answer cells. The marker can open the files for more.
MAX_OTHER_TEXT = 20_000
MAX_FILES_LISTED = 50
# Of one answer's pasted pictures, in base64.
MAX_PICTURE_CHARACTERS = 4_000_000
_DATA = (".csv", ".tsv", ".json")
_SECOND_PART = re.compile(r"(?i)(?:^|[\s(*])(?:[2-9b][.):](?!\d)|(?:q|question |part )[1-9ab]\b|second\b)")


@dataclass
class HandMarked:
    """By question name. All of it is untrusted."""

    # "" for an answer that is surely blank. Absent where a person must look, though no text was found.
    answers: dict[str, str] = field(default_factory=dict)
    # Those that are blank in their own place. Their text is from elsewhere, and may be no answer at all.
    found_elsewhere: list[str] = field(default_factory=list)
    # The paths, among the submission's unpacked files, of those that may hold the answer.
    attachments: dict[str, list[str]] = field(default_factory=dict)
    # The pictures pasted into the answer, as data: URIs.
    pictures: dict[str, list[str]] = field(default_factory=dict)
    # What the student wrote outside the answers, in case one says "see above".
    other_text: str = ""
    flags: list[str] = field(default_factory=list)


class _Passage(NamedTuple):
    """Something that the student wrote, and where."""

    text: str
    path: str
    cell: SubmittedCell | None = None


def hand_marked(assignment: Assignment, submission: Submission) -> HandMarked:
    """The student's written answers, hand-marked code and work on tasks, in all the notebooks."""
    marked = HandMarked()
    if not (questions := [question for question in assignment.questions.values() if question.is_by_hand]):
        return marked
    found, handout = sort_files(assignment, submission), handout_of(assignment)
    copies = {
        name: [_Copy(assignment.only(name), candidate, handout) for candidate in candidates]
        for name, candidates in found.candidates.items()
    }
    foreign = [_Copy(assignment, notebook, handout) for notebook in found.foreign]
    everywhere = [copy for group in (*copies.values(), foreign) for copy in group]
    stray_text = [passage for copy in everywhere for passage in copy.stray_text()]
    stray_text += _text_in_files(found, handout)

    def stray_code(notebook: str) -> list[_Passage]:
        return [passage for copy in (*copies[notebook], *foreign) for passage in copy.stray_code()]

    files = [*found.others, *found.damaged, *found.unread, *submission.links][:MAX_FILES_LISTED]
    placed = {q.name: [p for copy in copies[q.notebook] for p in copy.answer(q)] for q in questions}
    claimed = {passage.text for passages in placed.values() for passage in passages}
    for question in questions:
        name, own = question.name, copies[question.notebook]
        home = own[0].path if own else ""
        # A module's comments are among the stray text already.
        paths = [path for path in files if question.kind != "written" or not path.endswith(".py")]
        strays = stray_text if question.kind == "written" else stray_code(question.notebook)
        if assignment.runs_whole and own and own[0].has_cell_for(question):
            # nbgrader gives an untouched answer zero. Code, data and other answers are no reason to differ.
            paths = [path for path in paths if not path.lower().endswith((".py", *_DATA))]
            notebooks = {copy.path for copy in (*own, *foreign)}
            strays = [
                passage
                for passage in strays
                if question.kind != "code"
                and passage.text not in claimed
                and (passage.path in paths or (passage.cell and passage.path in notebooks))
            ]
        elif question.kind == "written":
            strays = strays + [
                _Passage(f"(In the answer to {other.name}:)\n\n{passage.text}", passage.path, passage.cell)
                for other in questions
                for passage in placed[other.name]
                if other.kind == "written" and _may_also_answer(question, other, passage.text)
            ]
        if passages := placed[name]:
            marked.answers[name] = _joined(passages, home)
        elif passages := strays:
            marked.answers[name] = _joined(passages, home)[:MAX_OTHER_TEXT]
        elif paths:
            marked.flags.append(f"written answer is blank, but may be in {paths[0]}: {name}")
        elif not own or (question.kind != "task" and own[0].has_cell_for(question)):
            marked.answers[name] = ""
        elif question.kind != "task":
            marked.flags.append(f"written answer not found: {name}")
        if passages and all(only_says_who(passage.text) for passage in placed[name]):
            marked.found_elsewhere.append(name)
        pictures, too_large = _pictures(passages)
        if paths := list(dict.fromkeys(paths + too_large)):
            marked.attachments[name] = paths
        if pictures:
            marked.pictures[name] = pictures
    unused = (p for p in stray_text if not any(p.text in answer for answer in marked.answers.values()))
    marked.other_text = _joined(unused, everywhere[0].path if everywhere else "")[:MAX_OTHER_TEXT]
    return marked


class _Copy:
    """One submitted notebook, lined up with its master."""

    def __init__(self, part: Assignment, notebook: Candidate, handout: Handout) -> None:
        self.path, self._cells, self._handout = notebook.path, notebook.cells, handout
        self._part, self._origins = part, origins(part, notebook.cells)
        self._masters = [None if origin is None else part.cells[origin] for origin in self._origins]
        pairs = enumerate(zip(self._cells, self._masters, strict=True))
        self._touched = {index for index, pair in pairs if not handout.is_untouched(*pair)}

    def has_cell_for(self, question: Question) -> bool:
        near = (self._cells[index].source for index in self._near(question))
        return question.cell in self._masters or any(self._handout.placeholder in text for text in near)

    def answer(self, question: Question) -> list[_Passage]:
        """What is in the question's cell, or was typed next to it."""
        sure, possible = [], []
        for index in self._near(question):
            cell, master = self._cells[index], self._masters[index]
            if index not in self._touched:
                continue
            if master == question.cell and question.kind != "task":
                sure.append(self._whole(cell))
            elif master is None:
                if question.kind == "task" or (question.kind == "written") == _is_prose(cell):
                    sure.append(self._whole(cell))
                elif question.kind == "code" or not code.functions(cell.source):
                    possible.append(self._whole(cell))
            elif master.kind in ("text", "task") and question.kind != "code":
                # Where the instructor's text is not all there, a release that is not on record may differ.
                text, is_addition = self._handout.added_to(cell, master)
                (sure if is_addition else possible).append(_Passage(text, self.path, cell))
        # Concept questions are answered with a function, and some students carry on that way.
        names = {question.cell.name} | (
            defined_in(question.cell.source) if question.kind == "code" else set()
        )
        sure += [
            self._whole(c)
            for i, c in enumerate(self._cells)
            if i in self._touched and names & defined_in(c.source)
        ]
        return [p for p in sure if p.text] or [p for p in possible if p.text]

    def stray_text(self) -> list[_Passage]:
        """All the student's prose, but for what is in the cell of a written answer."""
        passages = []
        for index in sorted(self._touched):
            cell, master = self._cells[index], self._masters[index]
            if master is None and not cell.is_code:
                passages.append(self._whole(cell))
            elif master is None and code.statements(cell.source) is None and _is_prose(cell):
                passages.append(_Passage(self._handout.new_lines(cell.source), self.path))
            elif master is None or master.is_code:
                passages.append(_Passage(self._handout.prose_in(cell.source), self.path))
            elif master.kind != "written":
                passages.append(_Passage(self._handout.added_to(cell, master)[0], self.path, cell))
        return [passage for passage in passages if passage.text.strip()]

    def stray_code(self) -> list[_Passage]:
        """The code cells that the student added, and supplied ones in which they defined something."""
        places = ((self._cells[index], self._masters[index]) for index in sorted(self._touched))
        return [
            self._whole(cell)
            for cell, master in places
            if cell.is_code
            and (
                master is None
                or master.kind == "supplied"
                and defined_in(self._handout.new_lines(cell.source))
            )
        ]

    def _whole(self, cell: SubmittedCell) -> _Passage:
        return _Passage(cell.source.replace(self._handout.placeholder, "").strip(), self.path, cell)

    def _near(self, question: Question) -> list[int]:
        """The answer's cell, its neighbours in the master, and new cells between them."""
        place = self._part.cells.index(question.cell)
        # The work on a task comes after it.
        last = place + (question.kind == "task")
        near: list[int] = []
        added: list[int] = []
        before = -1
        for index, origin in enumerate(self._origins):
            if origin is None:
                added.append(index)
                continue
            if before <= place and last <= origin:
                near += added
            if abs(origin - place) <= 1:
                near.append(index)
            added, before = [], origin
        return near + added if before <= place else near


def _may_also_answer(question: Question, other: Question, text: str) -> bool:
    """Whether an answer to `other` has several parts, or uses words that belong to `question`."""
    telling = _long_words(question.cell.source) - _long_words(other.cell.source)
    return "\n" in text or bool(_SECOND_PART.search(text)) or len(telling & _long_words(text)) >= 2


@lru_cache(maxsize=64)
def _long_words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w{5,}", text.casefold()))


def _text_in_files(found: SortedFiles, handout: Handout) -> list[_Passage]:
    passages = []
    for path, content in list(found.others.items())[:MAX_FILES_LISTED]:
        text = "" if path.lower().endswith(_DATA) else text_of(path, content)
        # An export of the notebook would bury the answers. The marker gets it as a file.
        if handout.placeholder in text and defined_in(text):
            continue
        text = handout.prose_in(text) if path.endswith(".py") else handout.new_lines(text)
        if text := text[:MAX_OTHER_TEXT].strip():
            passages.append(_Passage(text, path))
    return passages


def _is_prose(cell: SubmittedCell) -> bool:
    """An answer typed into a new cell is often left as code: bare, in quotes or as comments."""
    if not cell.is_code:
        return True
    return not code.functions(cell.source) and (
        not code.statements(cell.source) or code.is_blank(cell.source)
    )


def _joined(passages: Iterable[_Passage], home: str) -> str:
    """Each text once, saying where it is from if that is not the notebook `home`."""
    sources: dict[str, str] = {}
    for passage in passages:
        sources.setdefault(passage.text.strip(), passage.path)
    parts, last = [], home
    for text, path in sources.items():
        parts += [text] if path == last else [f"(In {path}:)", text]
        last = path
    return storable("\n\n".join(parts))


def _pictures(passages: list[_Passage]) -> tuple[list[str], list[str]]:
    """The pasted pictures that there is room for, and the notebooks that have more."""
    pasted = {
        f"data:{kind};base64,{''.join(data.split())}": passage.path
        for passage in passages
        if passage.cell
        for forms in passage.cell.attachments.values()
        for kind, data in forms.items()
    }
    kept, too_large, room = [], [], MAX_PICTURE_CHARACTERS
    for picture, path in pasted.items():
        if len(picture) <= room:
            kept.append(picture)
            room -= len(picture)
        else:
            too_large.append(path)
    return kept, too_large
