"""Sorts a student's files into copies of each of the assignment's notebooks, and the rest."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from autograder.errors import Held, Unreadable
from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.model.cells import ANSWER_KINDS
from autograder.submission.cells import MAX_CODE, SubmittedCell, origins, read_cells
from autograder.submission.documents import own_files, text_of
from autograder.submission.files import Submission, is_named_as_notebook
from autograder.submission.handout import Handout, handout_of
from autograder.submission.scripts import defined_in, script_cells

# Beyond the assignment's own number.
MAX_SPARE_NOTEBOOKS = 20
_NOTEBOOK_START = re.compile(rb'\W*\{.{0,5000}?"(cells|worksheets)"\s*:\s*\[', re.DOTALL)


@dataclass(frozen=True)
class Candidate:
    """A submitted notebook or script that may be the work on one of the assignment's notebooks."""

    path: str
    cells: list[SubmittedCell]
    # What staff should hear if this is the one that is graded.
    flags: list[str] = field(default_factory=list)


@dataclass
class SortedFiles:
    """A student's own files, by what they turned out to be."""

    # By the master notebook's name, the one with the most answers first.
    candidates: dict[str, list[Candidate]]
    # Notebooks that are not of this assignment.
    foreign: list[Candidate] = field(default_factory=list)
    damaged: dict[str, Held] = field(default_factory=dict)
    # Everything that is not a notebook.
    others: dict[str, bytes] = field(default_factory=dict)
    # What lies beyond the limits on reading.
    unread: list[str] = field(default_factory=list)


def sort_files(assignment: Assignment, submission: Submission) -> SortedFiles:
    """Each step of grading asks, so the submission keeps the answer. Callers must leave it as it is."""
    sorted_for, found = vars(submission).get("_sorted", (None, None))
    if sorted_for is not assignment:
        found = _sorted(assignment, submission)
        vars(submission)["_sorted"] = assignment, found
    return found


def _sorted(assignment: Assignment, submission: Submission) -> SortedFiles:
    if submission.problem:
        raise Unreadable(submission.problem)
    found = SortedFiles({name: [] for name in assignment.notebooks})
    handed_out = {HELPER_FILE, SELF_CHECK_FILE, *assignment.files}
    found.unread = [path for path in submission.unread if path not in handed_out]
    parts = {name: assignment.only(name) for name in assignment.notebooks}
    read: list[Candidate] = []
    for path, content in own_files(assignment, submission).items():
        if is_named_as_notebook(path) or _NOTEBOOK_START.match(content):
            try:
                read.append(Candidate(path, read_cells(path, content)))
            except Held as held:
                found.damaged[path] = held
        elif script := _answering_script(assignment, path, content):
            read.append(Candidate(path, script_cells(assignment, script)))
        elif content.strip():
            found.others[path] = content
        if len(read) + len(found.damaged) > (most := len(parts) + MAX_SPARE_NOTEBOOKS):
            raise Unreadable(f"The submission has over {most} notebooks. Remove all but those to grade.")
    for candidate in read:
        likeness = {name: _likeness(name, part, candidate) for name, part in parts.items()}
        best = max(likeness, key=likeness.__getitem__)
        (found.candidates[best] if likeness[best] else found.foreign).append(candidate)
    for name, candidates in found.candidates.items():
        if not candidates and len(parts) > 1:
            # Some students paste several notebooks into one.
            elsewhere = (c for other, part in parts.items() if other != name for c in part.cells)
            own = answer_names(parts[name]) - {n for c in elsewhere for n in (c.name, *defined_in(c.source))}
            candidates += [Candidate(c.path, c.cells) for c in read if own & _names_in(c)]
        if len(candidates) > 1:
            handout = handout_of(assignment)
            candidates.sort(key=lambda c: (-answers_in(parts[name], c, handout), c.path != f"{name}.ipynb"))
    return found


def _likeness(name: str, part: Assignment, candidate: Candidate) -> float:
    """How much a file looks like one master notebook. 0 if it is no copy of it."""
    answers = answer_names(part)
    labels = {cell.name for cell in candidate.cells if cell.is_solution and cell.is_code and cell.name}
    if labels and not labels & answers:
        return 0
    texts = {cell.source.strip() for cell in part.cells} - {""}
    ids = {cell.id for cell in part.cells}
    shared = sum((cell.source.strip() in texts) + (cell.id in ids) for cell in candidate.cells)
    score = shared + len(_names_in(candidate) & (answers | {cell.name for cell in part.cells if cell.name}))
    file_name = PurePosixPath(candidate.path).name.casefold()
    # Notebooks of one assignment often share their cells' ids and names, and then the file's name decides.
    is_named_so = re.match(rf"{re.escape(name.casefold())}(?![^\W_])", file_name)
    return score * 1.5 + len(name) / 1000 if is_named_so and (score or part.runs_whole) else score


def answer_names(part: Assignment) -> set[str]:
    """The nbgrader ids of the answers, and the functions and classes in them."""
    return {name for cell in part.of_kind(*ANSWER_KINDS) for name in (cell.name, *defined_in(cell.source))}


def _names_in(candidate: Candidate) -> set[str]:
    return {cell.name for cell in candidate.cells}.union(*(_names_in_cell(c.source) for c in candidate.cells))


@lru_cache(maxsize=256)
def _names_in_cell(source: str) -> frozenset[str]:
    return defined_in(source).union(re.findall(r"(?m)^(\w+) *=", source))


def answers_in(part: Assignment, candidate: Candidate, handout: Handout) -> int:
    """Roughly how many questions have an answer, without running anything."""
    asked = part.of_kind(*ANSWER_KINDS, "task")
    answered, is_written_in = set(), False
    for cell, origin in zip(candidate.cells, origins(part, candidate.cells), strict=True):
        master = None if origin is None else part.cells[origin]
        if handout.is_untouched(cell, master) or (master not in asked and not handout.new_lines(cell.source)):
            continue
        is_written_in = True
        defined = defined_in(cell.source)
        answered |= {each.key for each in asked if each is master or each.name in defined}
    return len(answered) or int(is_written_in)


def _answering_script(assignment: Assignment, path: str, content: bytes) -> str:
    """The text of a script that defines an answer, or "". Only hidden checks can judge one."""
    if not assignment.solutions or not re.search(r"\.py\b[^/]*$", path, re.IGNORECASE):
        return ""
    script = text_of(path, content)
    return script if len(script) <= MAX_CODE and defined_in(script) & assignment.solutions.keys() else ""
