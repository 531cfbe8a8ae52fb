"""Reads the results that bvkit 0.1.0 stored.

Their one fingerprint mixed the submission, the assignment and that version's own code. It is worked out again
here, exactly as it was then, to tell whether the first two have changed. Nothing in this file may follow
later changes to the model.
"""

import json
import re
from functools import cached_property
from typing import Any

from autograder.files import read_folder
from autograder.model.results import Result
from autograder.model.versions import digest
from autograder.store.course import Course
from autograder.store.former_names import former_names
from autograder.submission.files import Submission

GRADER = "bvkit 0.1.0"
_CODE_DIGEST = "fed40fe3ca69db66ee0d7254b3a6d292"
_REOPENED_FLAG = "answer or points changed since it was marked by hand: "
_DEFAULT_LIMITS = {"seconds": 5, "memory_mb": 1024, "disk_mb": 64}
# By whether a cell is code, a solution, and graded.
_KINDS = {
    (False, False, False): "text",
    (True, False, False): "supplied",
    (True, True, False): "answer",
    (True, False, True): "selfcheck",
    (False, True, True): "written",
}
_CLUTTER = {"__MACOSX", "__pycache__", "venv", "node_modules", "Thumbs.db", "desktop.ini"}
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_MAX_DEPTH = 3
_MAX_MODULE_BYTES = 1 << 20


def convert(result: Result) -> tuple[Result, list[str]]:
    """The result as it would be stored now, and the questions whose marks it had reopened."""
    notes = [flag for flag in result.flags if flag.startswith(_REOPENED_FLAG)]
    flags = [flag for flag in result.flags if flag not in notes]
    reopened = [name for note in notes for name in note.removeprefix(_REOPENED_FLAG).split(", ")]
    return result.model_copy(update={"flags": flags, "grader": GRADER}), reopened


class OldFingerprints:
    def __init__(self, course: Course, assignment_id: str) -> None:
        self._course, self._id = course, assignment_id

    def of(self, submission: Submission) -> str:
        notebooks, modules, unread, links = {}, {}, [], []
        paths = {*submission.files, *submission.unread, *submission.links}
        for path, is_folder in sorted(set(filter(None, map(_as_listed, paths))), key=_in_walking_order):
            name = path.rpartition("/")[2]
            is_module = name.endswith(".py") and name[:-3].isidentifier()
            content = submission.files.get(path)
            if is_folder or not (is_module or _NOTEBOOK.search(name)):
                unread.append(path)
            elif path in submission.links:
                links.append(path)
            elif content is not None and not is_module:
                notebooks[path] = content
            elif content is not None and len(content) <= _MAX_MODULE_BYTES:
                modules[path] = content
        facts = ascii((self.assignment, links, unread, "")).encode()
        return digest({"": facts}, notebooks, modules, submission.receipt)

    @cached_property
    def assignment(self) -> str:
        """The part that is the same for every student."""
        course, settings = self._course, self._course.settings
        source = read_folder(course.source(self._id))
        if f"{self._id}.ipynb" not in source:
            return ""
        cells = ", ".join(map(_cell, json.loads(source[f"{self._id}.ipynb"])["cells"]))
        chosen = settings.limits.model_dump(exclude_unset=True)
        limits = ", ".join(f"{name}={chosen.get(name, value)!r}" for name, value in _DEFAULT_LIMITS.items())
        first_id = former_names(course).get(self._id, [self._id])[0]
        text = f"({first_id!r}, [{cells}], {settings.seed}, Limits({limits}), {_CODE_DIGEST!r})"
        files = {n: c for n, c in source.items() if ".ipynb" not in n.lower() and n != "selfchecks.json"}
        return digest({"": text.encode(), **files}, read_folder(course.checks(self._id)))


def _cell(raw: dict[str, Any]) -> str:
    marks = raw["metadata"].get("nbgrader", {})
    fields = {
        "id": raw.get("id"),
        "kind": _KINDS.get(
            (raw["cell_type"] == "code", bool(marks.get("solution")), bool(marks.get("grade")))
        ),
        "source": "".join(raw["source"]),
        "name": marks.get("grade_id", ""),
        "points": float(marks.get("points") or 0),
        "tags": tuple(raw["metadata"].get("tags", ())),
    }
    return f"Cell({', '.join(f'{name}={value!r}' for name, value in fields.items())})"


def _as_listed(path: str) -> tuple[str, bool] | None:
    """The file, or the folder too deep to enter that it is in, and whether it is a folder."""
    parts = path.split("/")
    seen = parts[: _MAX_DEPTH + 1]
    return None if _CLUTTER.intersection(seen) else ("/".join(seen), seen != parts)


def _in_walking_order(entry: tuple[str, bool]) -> list[tuple[int, str]]:
    *folders, name = entry[0].split("/")
    return [*((1, folder) for folder in folders), (-1 if entry[1] else 0, name)]
