"""Finds the notebook to grade among the submitted files."""

from pathlib import PurePosixPath

from autograder.errors import Held
from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.submission.cells import SubmittedCell, read_cells
from autograder.submission.files import Submission, is_named_as_notebook
from autograder.submission.rebuild import Rebuilt, rebuild

_DOCUMENTS = (
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".pages",
    ".tex",
    ".txt",
    ".md",
    ".jpg",
    ".jpeg",
    ".png",
    ".heic",
)


def readings_of(assignment: Assignment, submission: Submission) -> list[Rebuilt]:
    """The notebook to grade, followed by any others with different code in them."""
    if submission.problem:
        raise Held(submission.problem)
    expected = f"{assignment.id}.ipynb"
    readings, unreadable = [], {}
    notebooks = {p: c for p, c in submission.unpacked.files.items() if is_named_as_notebook(p)}
    for name, content in notebooks.items():
        try:
            cells = read_cells(name, content)
        except Held as held:
            unreadable[name] = held
            continue
        if not _is_another_assignment(assignment, cells):
            readings.append(rebuild(assignment, name, cells))
    readings = [reading for reading in readings if reading.places]
    # A damaged file may be the real work, unless the file with the right name has work in it.
    if unreadable and not any(r.file_name == expected and r.attempted for r in readings):
        raise unreadable.get(expected) or next(iter(unreadable.values()))
    released = {HELPER_FILE, SELF_CHECK_FILE, *(PurePosixPath(name).name for name in assignment.files)}
    extras = [
        path
        for path in (*submission.unread, *submission.unpacked.files)
        if PurePosixPath(path).name not in released and path not in notebooks
    ]
    if not readings or ((submission.links or extras) and not any(reading.attempted for reading in readings)):
        raise Held(_nothing_to_grade(assignment, submission, extras))
    chosen, *others = sorted(readings, key=lambda r: (-len(r.attempted), r.file_name != expected))
    flags = {
        "renamed file": chosen.file_name != expected,
        f"several notebooks: graded {chosen.file_name}": others,
        f"unreadable file ignored: {', '.join(unreadable)}": unreadable,
        f"link ignored: {', '.join(submission.links[:5])}": submission.links,
    }
    chosen.flags[:0] = [flag for flag, applies in flags.items() if applies]
    for cell in assignment.of_kind("written"):
        _gather_written(
            cell.name, chosen, others, [path for path in extras if path.lower().endswith(_DOCUMENTS)]
        )
    return [chosen, *(other for other in others if other.attempted and other.cells != chosen.cells)]


def _gather_written(name: str, chosen: Rebuilt, others: list[Rebuilt], documents: list[str]) -> None:
    """The marker sees every version of a written answer, and hears of any file that may hold it."""
    for other in others:
        if (text := other.answers.get(name, "")) not in (own := chosen.answers.get(name, "")):
            chosen.answers[name] = f"{own}\n\n(In {other.file_name}:)\n\n{text}".strip()
    if documents and chosen.answers.get(name) == "":
        del chosen.answers[name]
        chosen.flags.append(f"written answer is blank, but may be in {documents[0]}: {name}")


def _is_another_assignment(assignment: Assignment, cells: list[SubmittedCell]) -> bool:
    names = {cell.name for cell in cells if cell.is_solution and cell.is_code and cell.name}
    return bool(names) and not names & assignment.solutions.keys()


def _nothing_to_grade(assignment: Assignment, submission: Submission, extras: list[str]) -> str:
    if submission.links:
        return (
            f"{submission.links[0]} is a link or a special file, so it was not read. Ask for the file itself."
        )
    if extras:
        return (
            f"No notebook has an answer to {assignment.id}, but the work may be in {', '.join(extras[:3])}. "
            "Put the student's notebook in the submitted folder, or remove those files if they hold no work."
        )
    if names := ", ".join(filter(is_named_as_notebook, submission.files)):
        return f"None of the exercises of {assignment.id} is in {names}. Was the wrong notebook submitted?"
    return f"There is no notebook in the submitted folder. Put the student's {assignment.id}.ipynb there."
