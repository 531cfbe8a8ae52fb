"""Refuses a release in which a file beside the notebooks holds answers."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from autograder.course.file_text import Unreadable, letters, texts_in
from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.cells import without_markers

# A secret is looked for in runs of this many letters. A file holds it if it has this share of the runs.
RUN, SHARE = 24, 0.6
_MARKERS = (letters("BEGIN SOLUTION"), letters("BEGIN HIDDEN TESTS"), letters("BEGIN MARK SCHEME"))
_TELLING_NAME = re.compile(r"(?i)(?<![a-z])(solutions?|solns?|solved|answers?|rubrics?|master)(?![a-z])")
# What a picture or a scan says cannot be read, so its name is all that there is to go by.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".tif", ".tiff", ".svg", ".pdf")


def refuse_leaks(assignment: Assignment, released: Mapping[str, bytes]) -> None:
    """`released` is all that students would get, by path."""
    notebooks = [json.loads(released[f"{name}.ipynb"]) for name in assignment.notebooks]
    shown = "\n".join("".join(cell["source"]) for notebook in notebooks for cell in notebook["cells"])
    secrets = _secrets(assignment, letters(shown))
    for name in assignment.files.keys() & released.keys():
        if fault := _fault(PurePosixPath(name), released[name], secrets, shown):
            raise CourseError(
                f"{assignment.id} was not released: {name} {fault}, and every file beside the master goes to "
                "students. Move it out of that folder."
            )


def _fault(path: PurePosixPath, content: bytes, secrets: dict[str, list[bytes]], shown: str) -> str | None:
    # The instructor meant students to have a file that the notebook names or imports.
    is_used = path.name in shown or bool(re.search(rf"(import|from) [\w.]*\b{re.escape(path.stem)}\b", shown))
    if not is_used and path.suffix.lower() in _PICTURES and _TELLING_NAME.search(str(path)):
        return "is named like a solution and the notebook does not use it"
    held: set[str] = set()
    try:
        for text in texts_in(content):
            held |= {name for name, runs in secrets.items() if _holds(text, runs)}
            if any(marker in text for marker in _MARKERS) and (held or not is_used):
                return "holds a solution"
    except Unreadable as cause:
        return None if is_used else f"cannot be checked for answers ({cause})"
    # A module that students import may fairly share some code with one answer.
    if len(held) > (is_used and path.suffix == ".py" and len(secrets) > 1):
        return f"holds the solution of {min(held)}"
    return None


def _holds(text: bytes, runs: list[bytes]) -> bool:
    spare = (1 - SHARE) * len(runs)
    return all((spare := spare - (run not in text)) >= 0 for run in runs)


def _secrets(assignment: Assignment, shown: bytes) -> dict[str, list[bytes]]:
    """For each answer, test and file of checks, the runs of its letters that students do not get anyway."""
    texts = {cell.name: without_markers(cell.source) for cell in assignment.cells if cell.name}
    texts |= {
        name: code.decode(errors="replace") for name, code in assignment.checks.items() if ".py" in name
    }
    secrets = {}
    for name, text in texts.items():
        whole = letters(text)
        # Counted from the end, where even the shortest answer differs from its stub.
        runs = (whole[end - RUN : end] for end in range(len(whole), RUN - 1, -RUN // 2))
        if hidden := [run for run in runs if run not in shown]:
            secrets[name] = hidden
    return secrets
