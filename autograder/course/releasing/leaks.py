"""Refuses a release in which a file beside the notebooks holds answers."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from autograder.course.releasing.file_text import Unreadable, letters, texts_in
from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.cells import without_markers
from autograder.model.ordinary import NbgraderOptions
from autograder.model.regions import lines_inside

# A secret is looked for in runs of this many letters. A file holds it if it has this share of the runs.
RUN, SHARE = 24, 0.6
# A delimiter with fewer letters than this could be in any text.
SHORTEST_DELIMITER = 8
_TELLING_NAME = re.compile(r"(?i)(?<![a-z])(solutions?|solns?|solved|answers?|rubrics?|master)(?![a-z])")
# What a picture or a scan says cannot be read, so its name is all that there is to go by.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".tif", ".tiff", ".svg", ".pdf")
# An answer key is also known only by its name: its letters and numbers are too short to look for.
_KEY_NAME = re.compile(r"(?i)solutions?|answers|(answer[ _-]?)?key")
# By question or file, the sets of runs of which any one gives it away.
Secrets = dict[str, list[list[bytes]]]


def refuse_leaks(assignment: Assignment, released: Mapping[str, bytes]) -> None:
    """`released` is all that students would get, by path."""
    notebooks = [json.loads(released[f"{name}.ipynb"]) for name in assignment.notebooks]
    shown = "\n".join("".join(cell["source"]) for notebook in notebooks for cell in notebook["cells"])
    secrets = _secrets(assignment, letters(shown))
    for name in assignment.files.keys() & released.keys():
        if fault := _fault(assignment, PurePosixPath(name), released[name], secrets, shown):
            raise CourseError(
                f"{assignment.id} was not released: {name} {fault}, and every file beside the master goes to "
                "students. Move it out of that folder."
            )


def _fault(
    assignment: Assignment, path: PurePosixPath, content: bytes, secrets: Secrets, shown: str
) -> str | None:
    # The instructor meant students to have a file that the notebook names or imports.
    is_used = path.name in shown or bool(re.search(rf"(import|from) [\w.]*\b{re.escape(path.stem)}\b", shown))
    is_telling = path.suffix.lower() in _PICTURES and _TELLING_NAME.search(str(path))
    # An ordinary assignment's hidden tests may read such a file, and nbgrader has always released it.
    is_key = _KEY_NAME.fullmatch(path.stem) and not assignment.runs_whole
    if not is_used and (is_telling or is_key):
        return "is named like a solution and the notebook does not use it"
    held: set[str] = set()
    try:
        for text in texts_in(content):
            held |= {name for name, forms in secrets.items() if any(_holds(text, runs) for runs in forms)}
            if _has_delimiters(text, assignment.options) and (held or not is_used):
                return "holds a solution"
    except Unreadable as cause:
        return None if is_used else f"cannot be checked for answers ({cause})"
    # A module that students import may fairly share some code with one answer.
    allowed = 1 if is_used and path.suffix == ".py" and len(secrets) > 1 else 0
    if len(held) > allowed:
        return f"holds the solution of {min(held)}"
    return None


def _has_delimiters(text: bytes, options: NbgraderOptions) -> bool:
    """One of nbgrader's is enough. A course's own may be everyday words, so those count only in pairs."""
    if any(letters(begin) in text for begin, _ in NbgraderOptions().regions):
        return True
    pairs = ({letters(begin), letters(end)} for begin, end in options.regions)
    telling = (pair for pair in pairs if len(pair) == 2 and min(map(len, pair)) >= SHORTEST_DELIMITER)
    return any(all(delimiter in text for delimiter in pair) for pair in telling)


def _holds(text: bytes, runs: list[bytes]) -> bool:
    """Stops searching as soon as too many runs are missing."""
    spare = (1 - SHARE) * len(runs)
    return all((spare := spare - (run not in text)) >= 0 for run in runs)


def _secrets(assignment: Assignment, shown: bytes) -> Secrets:
    """For each answer, test and file of checks, the runs of its letters that students do not get anyway."""
    texts = {
        cell.name: without_markers(cell.source, assignment.options.solution)
        for cell in assignment.cells
        if cell.name
    }
    texts |= {
        name: code.decode(errors="replace") for name, code in assignment.checks.items() if ".py" in name
    }
    secrets: Secrets = {}
    for name, text in texts.items():
        whole = letters(text)
        # Counted from the end, where even the shortest answer differs from its stub.
        runs = (whole[end - RUN : end] for end in range(len(whole), RUN - 1, -RUN // 2))
        if hidden := [run for run in runs if run not in shown]:
            secrets[name] = [hidden]
    # A short answer copied without its docstring has few of those runs, but has its name and solved lines.
    for cell in assignment.of_kind("answer"):
        inside = lines_inside(cell.source, assignment.options.solution)
        lines = [line for at, line in enumerate(cell.source.split("\n"), 1) if at in inside]
        solved = [letters(line) for line in lines if not line.lstrip().startswith("#")]
        solved = [line for line in solved if len(line) >= RUN // 2 and line not in shown]
        if solved and (head := re.search(r"(?:def|class) \w+", cell.source)):
            secrets.setdefault(cell.name, []).append([letters(head[0]), *solved])
    return secrets
