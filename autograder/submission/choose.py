"""Chooses the notebooks to grade, and holds a submission whose work may be somewhere else."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.errors import Unreadable
from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS
from autograder.submission import code
from autograder.submission.archive import is_archive
from autograder.submission.documents import text_of
from autograder.submission.files import Submission, is_named_as_notebook
from autograder.submission.handout import handout_of
from autograder.submission.pdf import pdf_text
from autograder.submission.rebuild import Rebuilt, rebuild
from autograder.submission.scripts import defined_in
from autograder.submission.sorting import Candidate, SortedFiles, answer_names, answers_in, sort_files

MAX_PDFS = 3
_STUB = re.compile(r"NotImplementedError|^\s*(?:pass|\.\.\.)\s*$", re.MULTILINE)


def choose_notebooks(assignment: Assignment, submission: Submission) -> dict[str, list[Candidate]]:
    """The copies of each master notebook, best first. Raises `Held` where there is nothing safe to grade.

    One of several notebooks that was not handed in has an empty list.
    """
    found = sort_files(assignment, submission)
    handout = handout_of(assignment)

    def worked(name: str) -> list[str]:
        return [c.path for c in found.candidates[name] if answers_in(assignment.only(name), c, handout)]

    # A damaged file may be the real work, unless the files with the right names have work in them.
    if found.damaged and not all(f"{name}.ipynb" in worked(name) for name in found.candidates):
        raise next(iter(found.damaged.values()))
    unopened = [*submission.links, *found.unread]
    unopened += [path for path in found.others if not _is_asked_for(assignment, path)]
    if not any(found.candidates.values()) or (unopened and not any(map(worked, found.candidates))):
        raise Unreadable(_nothing_to_grade(assignment, submission, found))
    ignored = {
        "unreadable file ignored": list(found.damaged),
        "link ignored": submission.links,
        "file not read": [
            *found.unread,
            *(path for path in found.others if path in submission.unpacked.unopened or _is_pdf(path)),
        ],
    }
    notes = [f"{why}: {', '.join(paths[:5])}" for why, paths in ignored.items() if paths]
    return {name: _with_flags(assignment, name, copies, notes) for name, copies in found.candidates.items()}


def _with_flags(
    assignment: Assignment, name: str, copies: list[Candidate], notes: list[str]
) -> list[Candidate]:
    """The copies of one notebook. Those that another copy only uses come last."""
    used = {copy.path for copy in copies if len(copies) > 1 and _is_used(copy.path, copies)}
    # Students who fetched it before the assignment was renamed have it under an older name.
    given_as = (name, *assignment.former_ids) if name == assignment.id else (name,)
    flagged = []
    for copy in sorted(copies, key=lambda copy: copy.path in used):
        flags = []
        if copy.path not in (f"{each}.ipynb" for each in given_as):
            flags.append("renamed file")
        if len(copies) - len(used) > 1:
            flags.append(f"several notebooks: graded {copy.path}")
        flagged.append(replace(copy, flags=flags + notes))
    return flagged


def readings_of(assignment: Assignment, submission: Submission, notebook: str | None = None) -> list[Rebuilt]:
    """The copy to grade of one notebook (by default the first), then any others with different code."""
    name = notebook or next(iter(assignment.notebooks))
    part, readings = assignment.only(name), []
    for candidate in (copies := choose_notebooks(assignment, submission)[name]):
        readings.append(reading := rebuild(part, candidate.path, candidate.cells))
        reading.flags[:0] = candidate.flags
    if not readings:
        return [replace(rebuild(part, f"{name}.ipynb", []), flags=[f"notebook not submitted: {name}"])]
    # Test cells are run on the first copy, and both kinds of question must be judged in the same one.
    if not assignment.runs_whole:
        # A script has no written answers, so a notebook with as much code in it goes first.
        readings.sort(
            key=lambda r: (
                _is_used(r.file_name, copies),
                -len(r.attempted),
                not is_named_as_notebook(r.file_name),
            )
        )
        if part.solutions and not readings[0].places and len(assignment.notebooks) == 1:
            raise Unreadable(_wrong_notebook(assignment, readings[0].file_name))
    chosen, *others = readings
    return [chosen, *(other for other in others if other.attempted and other.cells != chosen.cells)]


def unread_work(assignment: Assignment, submission: Submission) -> str | None:
    """Why a submission that lost marks must be held: a file that could not be graded may have better work."""
    found = sort_files(assignment, submission)
    doubts = [
        *(str(held).partition(". Ask")[0] for held in found.damaged.values()),
        *(why for path, why in submission.unpacked.unopened.items() if path in found.others),
        *(
            f"{path} is too large or too deep to read"
            for path in found.unread
            if is_archive(path) or not PurePosixPath(path).suffix or _is_named(path, found)
        ),
        *(
            f"{path} is a link, which is not followed"
            for path in filter(is_named_as_notebook, submission.links)
        ),
        *(
            f"{path} has other answers than the notebook, in a form that cannot be graded"
            for path, content in found.others.items()
            if _has_other_answers(assignment, found, path, content)
        ),
        *_printed_answers(assignment, found),
    ]
    if not doubts:
        return None
    return (
        f"Marks were lost, but the finished work may be in another file: {doubts[0]}. Put that work in the "
        "submitted folder as a notebook, or remove the file if it holds none."
    )


def _has_other_answers(assignment: Assignment, found: SortedFiles, path: str, content: bytes) -> bool:
    """Whether a file defines an answer, and is not just an export of a notebook that is graded."""
    notebooks = [candidate for candidates in found.candidates.values() for candidate in candidates]
    if PurePosixPath(path).name in assignment.files or _is_used(path, notebooks):
        return False
    text = text_of(path, content)
    if not (names := defined_in(text) & answer_names(assignment)):
        return False
    squeezed = "".join(text.split())
    cells = (cell for notebook in notebooks for cell in notebook.cells)
    same = (cell.source for cell in cells if "".join(cell.source.split()) in squeezed)
    return bool(names - {name for source in same for name in defined_in(source)})


def _printed_answers(assignment: Assignment, found: SortedFiles) -> Iterator[str]:
    """The PDFs that fill in an answer which the notebook leaves blank.

    Printing cuts and wraps lines, so a PDF's code cannot be compared more closely than that.
    """
    if not (paths := list(filter(_is_pdf, found.others))):
        return
    cells = (cell for copies in found.candidates.values() for copy in copies for cell in copy.cells)
    written = {name for cell in cells for name, is_done in code.functions(cell.source).items() if is_done}
    blank = {name for cell in assignment.of_kind("answer") for name in defined_in(cell.source)} - written
    for path in paths[:MAX_PDFS] if blank else ():
        if (text := pdf_text(found.others[path])) is None:
            yield f"{path} could not be read"
            continue
        # Spaces are often lost from a PDF's text.
        _, *pieces = re.split(r"(?:def|class)\s*(\w+)\s*[(:]", text)
        for name, body in zip(pieces[::2], pieces[1::2], strict=True):
            if name in blank and not _STUB.search(body):
                yield f"{path} has an answer to {name}, which is blank in the notebook"


def _is_used(path: str, notebooks: list[Candidate]) -> bool:
    """Whether another file's code runs, imports or opens this one, which is then a part of that work."""
    file = PurePosixPath(path)
    stems = "|".join(map(re.escape, {file.stem, file.parent.name or file.stem}))
    module = rf"|^[ \t]*(?:from|import|%?run) [^#\n]*\b(?:{stems})\b" if file.suffix == ".py" else ""
    use = re.compile(rf"(?:run |open\()[^#\n]{{0,200}}(?<![\w-]){re.escape(file.name)}{module}", re.MULTILINE)
    cells = (cell for notebook in notebooks if notebook.path != path for cell in notebook.cells)
    return any(cell.is_code and use.search(cell.source) for cell in cells)


def _is_named(path: str, found: SortedFiles) -> bool:
    cells = (cell for copies in found.candidates.values() for copy in copies for cell in copy.cells)
    return any(cell.is_code and PurePosixPath(path).name in cell.source for cell in cells)


def _is_asked_for(assignment: Assignment, path: str) -> bool:
    """Whether an ordinary assignment expects work in this file, so that its notebook may be untouched."""
    if not assignment.runs_whole:
        return False
    named = re.compile(rf"\b{re.escape(PurePosixPath(path).stem)}\b")
    return (
        not assignment.of_kind(*ANSWER_KINDS)
        or path in assignment.options.editable_files
        or any(named.search(cell.source) for cell in assignment.of_kind("test", "supplied"))
    )


def _is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")


def _nothing_to_grade(assignment: Assignment, submission: Submission, found: SortedFiles) -> str:
    if submission.links:
        return (
            f"{submission.links[0]} is a link or a special file, so it was not read. Ask for the file itself."
        )
    if extras := [*found.unread, *found.others]:
        return (
            f"No notebook has an answer to {assignment.id}, but the work may be in {', '.join(extras[:3])}. "
            "Put the student's notebook in the submitted folder, or remove those files if they hold no work."
        )
    if names := ", ".join(notebook.path for notebook in found.foreign):
        return _wrong_notebook(assignment, names)
    wanted = ", ".join(f"{name}.ipynb" for name in assignment.notebooks)
    return f"There is no notebook in the submitted folder. Put the student's {wanted} there."


def _wrong_notebook(assignment: Assignment, names: str) -> str:
    return f"None of the exercises of {assignment.id} is in {names}. Was the wrong notebook submitted?"
