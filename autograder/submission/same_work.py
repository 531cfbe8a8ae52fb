"""Tells whether two submissions are the same work: the same answers and own files, however they were sent."""

import posixpath
from collections.abc import Iterator

from autograder.errors import Held
from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.model.versions import digest
from autograder.submission.cells import SubmittedCell, origins, read_cells
from autograder.submission.files import RECEIPT_FILES, Submission, is_named_as_notebook
from autograder.submission.handout import Handout, handout_of
from autograder.submission.sorting import sort_files


def work_digest(assignment: Assignment | None, submission: Submission) -> str:
    """It differs wherever the grade could. With no assignment to go by, only outputs are left out."""
    try:
        found = sort_files(assignment, submission).candidates if assignment else {}
    except Held:
        found = {}
    copies = {name: [c for c in each if is_named_as_notebook(c.path)] for name, each in found.items()}
    notebooks = [copy for each in copies.values() for copy in each]
    files = submission.unpacked.files
    if not (assignment and notebooks):
        return digest({path: _as_written(path, content) for path, content in files.items()})
    home = posixpath.dirname(notebooks[0].path)

    def from_home(path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{home}")

    handout = handout_of(assignment)
    code = "\n".join(handout.new_lines(cell.source) for c in notebooks for cell in c.cells if cell.is_code)
    work = {}
    for name, each in copies.items():
        # A notebook's own name matters only to code that mentions it.
        versions = (
            (
                from_home(posixpath.dirname(copy.path)),
                posixpath.basename(copy.path) in code and posixpath.basename(copy.path),
                *_own_cells(assignment.only(name), handout, copy.cells),
            )
            for copy in each
        )
        work[name] = ascii(list(dict.fromkeys(versions))).encode()
    paths = {copy.path for copy in notebooks}
    others = {from_home(path): content for path, content in files.items() if path not in paths}
    own = _without_handed_out(assignment, others, code)
    return digest(work, {path: _as_written(path, content) for path, content in own.items()})


def _own_cells(
    part: Assignment, handout: Handout, cells: list[SubmittedCell]
) -> Iterator[tuple[object, ...]]:
    for cell, origin in zip(cells, origins(part, cells), strict=True):
        master = None if origin is None else part.cells[origin]
        # The instructor's text, such as the due date, is not the work. Code is, down to its spaces.
        text = "" if not cell.is_code and handout.is_untouched(cell, master) else cell.source.rstrip()
        if text or master:
            yield origin, cell.is_code, text, ascii(cell.attachments)


def _without_handed_out(assignment: Assignment, files: dict[str, bytes], code: str) -> dict[str, bytes]:
    """Less the files that the grader supplies itself. `code` is what the student wrote."""
    editable = assignment.options.editable_files
    given = Submission({p: data for p, data in assignment.files.items() if p not in editable}).unpacked.files
    by_name = {(posixpath.basename(path), content) for path, content in given.items()}
    ours = (*RECEIPT_FILES, *((HELPER_FILE, SELF_CHECK_FILE) if assignment.checks else ()))

    def is_given(path: str, content: bytes) -> bool:
        name = posixpath.basename(path)
        # A browser sends files without their folders.
        is_only_moved = (name, content) in by_name and name not in code
        return name in ours or given.get(path) == content or is_only_moved

    return {path: content for path, content in files.items() if not is_given(path, content)}


def _as_written(path: str, content: bytes) -> bytes:
    try:
        if is_named_as_notebook(path):
            return ascii([cell for cell in read_cells(path, content) if cell.source.strip()]).encode()
    except Held:
        pass
    return content
