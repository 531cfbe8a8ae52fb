"""Tells an assignment's master notebooks from the copies and drafts that lie beside them."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from autograder.errors import CourseError
from autograder.model.cells import read_cell, without_markers

SUFFIX = ".ipynb"
# What editors, file managers and people add to the name of a copy.
_COPY_WORDS = re.compile(
    r"copy|\(\d+\)|(?<![a-z])(old|new|bak|backup|orig(inal)?|draft|final|v\d+|sol(n|ution|ved)?s?|answers|key"
    r"|executed|nbconvert|checkpoint|conflict(ed)?)(?![a-z])",
    re.IGNORECASE,
)

Notebook = dict[str, Any]


class Masters(NamedTuple):
    # By file name, without .ipynb.
    notebooks: dict[str, Notebook]
    # Why each other notebook is no part of the assignment, by its path in the folder.
    left_out: dict[str, str]


def choose_masters(
    folder: Path,
    files: Mapping[str, bytes],
    assignment_id: str,
    has_checks: bool,
    released: Collection[str],
    listed: Collection[str] | None,
) -> Masters:
    """`files` are the folder's notebooks. Some are `released`, and course.toml may have `listed` some."""
    if absent := [name for name in listed or () if name + SUFFIX not in files]:
        raise CourseError(f"course.toml lists {absent[0]} under [notebooks], but it is not in {folder}.")

    def likeliest_first(path: str) -> tuple[object, ...]:
        name = path.removesuffix(SUFFIX)
        is_plain, is_named_as_copy = b'"grade_id"' not in files[path], bool(_COPY_WORDS.search(name))
        return name != assignment_id, name not in released, is_plain, is_named_as_copy, len(name), name

    notebooks: dict[str, Notebook] = {}
    left_out = {}
    for path in sorted(files, key=likeliest_first):
        name = path.removesuffix(SUFFIX)
        if "/" in path or name == path:
            left_out[path] = f"only {SUFFIX} files at the top of the folder are masters"
        elif listed is not None and name not in listed:
            left_out[path] = "course.toml does not list it under [notebooks]"
        elif listed is not None or not notebooks or (name in released and not has_checks):
            notebooks[name] = _read(folder / path, files[path])
        elif why := _why_not(
            name, _read(folder / path, files[path], may_be_scrap=has_checks), notebooks, has_checks
        ):
            left_out[path] = f"{why}. If it belongs, list the notebooks under [notebooks] in course.toml"
        else:
            notebooks[name] = _read(folder / path, files[path])
    order = list(listed or sorted(notebooks))
    return Masters({name: notebooks[name] for name in order}, left_out)


def _why_not(name: str, notebook: Notebook, masters: Mapping[str, Notebook], has_checks: bool) -> str | None:
    own = _graded_cells(notebook)
    texts = {_bare(cell) for cell in notebook["cells"]}
    for master_name, master in masters.items():
        theirs = _graded_cells(master)
        # Ordinary notebooks may each have a cell q1, so there a shared id alone proves nothing.
        shares_ids = own.keys() & theirs.keys() and (has_checks or _COPY_WORDS.search(name))
        wanted = set(theirs.values() or map(_bare, master["cells"])) - {""}
        if shares_ids or 2 * len(wanted & texts) > len(wanted):
            return f"it looks like a copy of {master_name}{SUFFIX}"
    return "it has no answer cell" if has_checks and not own else None


def _graded_cells(notebook: Notebook) -> dict[str, str]:
    marked = ((cell["metadata"].get("nbgrader", {}), cell) for cell in notebook["cells"])
    return {
        marks.get("grade_id", ""): _bare(cell)
        for marks, cell in marked
        if marks.get("solution") or marks.get("grade") or marks.get("task")
    }


def _bare(cell: Mapping[str, Any]) -> str:
    return "".join(without_markers("".join(cell["source"])).split())


def _read(path: Path, content: bytes, may_be_scrap: bool = False) -> Notebook:
    try:
        notebook: Notebook = json.loads(content)
        # Whatever is amiss in a cell shows here, where the file can be named.
        for place, cell in enumerate(notebook["cells"]):
            read_cell(cell, place, path.stem, prefix="", checked=())
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if may_be_scrap:
            return {"cells": []}
        raise CourseError(
            f"{path} is not a readable notebook ({error!r}). Mend it in Jupyter, or move it away."
        ) from None
    return notebook
