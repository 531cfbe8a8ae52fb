"""Builds a notebook anew from what is known to be the student's, and says what a master keeps back."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from posixpath import normpath
from typing import Any
from urllib.parse import unquote

from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.model.regions import lines_of
from autograder.model.rubric_lines import HEADING
from autograder.store.course import Course

# Metadata that says how to run, show or grade a notebook, or which editor saved it. Any other may hold
# anything: saved widget state, for one, has the solution's output.
_OF_NOTEBOOK = """
    kernelspec language_info title authors celltoolbar jupytext jupyter kernel_info orig_nbformat interpreter
    accelerator colab gpuClass kaggle coursera anaconda-cloud vscode nteract deepnote_notebook_id
    toc varInspector latex_envs nbTranslate rise livereveal
"""
_OF_CELL = """
    nbgrader tags name format raw_mimetype jupyter slideshow cellView id cell_id colab colab_type outputId
    execution executionInfo ExecuteTime vscode pycharm nteract deepnote_cell_type deepnote_cell_height
    lines_to_next_cell lines_to_end_of_cell_marker code_folding run_control scrolled _uuid _cell_guid
"""
_KNOWN = frozenset((_OF_NOTEBOOK + _OF_CELL).split())
_FIELDS = ("id", "cell_type", "source")
_PICTURE = re.compile(r"""!\[[^\]]*\]\((?:<([^>]+)>|([^)"]+))|<img\s[^>]*?src=["']([^"']+)""", re.IGNORECASE)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def unknown_metadata(notebook: Mapping[str, Any], kept: Collection[str]) -> set[str]:
    """The names in a master's metadata that students do not get. A switch or an empty value says nothing."""
    records = (part.get("metadata", {}) for part in (notebook, *notebook["cells"]))
    telling = {name for each in records for name, value in each.items() if value and value is not True}
    return telling - _KNOWN - set(kept)


def kept_metadata(course: Course) -> list[str]:
    """What the course says that its students' extensions need."""
    return list(course.config.get("ReleaseMetadata", "keep", []))


def students_notebook(
    notebook: Mapping[str, Any], unknown: Collection[str], wholly_theirs: Collection[str]
) -> dict[str, Any]:
    """`notebook` has the released text. Only code that is `wholly_theirs` keeps any output that is left."""

    def metadata(part: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in part["metadata"].items() if name not in unknown}

    def cell(raw: Mapping[str, Any]) -> dict[str, Any]:
        made = {name: raw[name] for name in _FIELDS if name in raw} | {"metadata": metadata(raw)}
        if raw["cell_type"] == "code":
            is_theirs = raw["source"] in wholly_theirs
            made["outputs"] = raw["outputs"] if is_theirs else []
            made["execution_count"] = raw["execution_count"] if is_theirs else None
        elif "attachments" in raw:
            attached = raw["attachments"].items()
            made["attachments"] = {name: data for name, data in attached if _shows(raw["source"], name)}
        return made

    version = {name: notebook[name] for name in ("nbformat", "nbformat_minor")}
    return {**version, "metadata": metadata(notebook), "cells": list(map(cell, notebook["cells"]))}


def markers_pictures(assignment: Assignment) -> set[str]:
    """The files beside the master that a model answer or a rubric shows, and no released text names."""
    released = unquote("\n".join(_students_text(assignment, cell) for cell in assignment.cells))
    found = (each for cell in assignment.cells if not cell.is_code for each in _PICTURE.findall(cell.source))
    paths = {normpath(unquote("".join(forms).strip())) for forms in found}
    return {path for path in paths & assignment.files.keys() if path.rpartition("/")[2] not in released}


def kept_back(course: Course, assignment: Assignment) -> Iterator[str]:
    """For staff: all that nbgrader alone would release, and students do not get."""
    for cell in assignment.cells:
        lines, label = lines_of(cell, assignment.options), cell.name or _label(assignment, cell)
        cut = [
            line.text.removeprefix(line.released or "").strip()
            for line in lines
            if line.owner in ("rubric", "student")
        ]
        if first := next(filter(None, cut), None):
            yield f"the rubric of {label}, from “{first[:50]}”"
        text = _students_text(assignment, cell)
        for name in cell.raw.get("attachments") or ():
            if not _shows(text, name):
                yield f"the picture {name} in {label}"
    yield from (f"the picture {path}" for path in sorted(markers_pictures(assignment)))
    # With hidden checks alone, the notebook's own metadata is always replaced.
    parts = (
        each if assignment.runs_whole else {"cells": each["cells"]} for each in assignment.notebooks.values()
    )
    names = {name for each in parts for name in unknown_metadata(each, kept_metadata(course))}
    yield from (f"the metadata “{name}”" for name in sorted(names))


def refuse_unclear_lists(assignment: Assignment) -> None:
    """Under "Do these:", a list with points may be the task itself or the markers' rubric."""
    for cell in assignment.of_kind("task"):
        lines = [line for line in lines_of(cell, assignment.options) if line.text.strip()]
        for above, line in pairwise(lines):
            is_introduced = above.owner == "student" and above.text.rstrip(" *_").endswith(":")
            if is_introduced and line.owner == "rubric" and not HEADING.match(line.text):
                raise CourseError(
                    f"{assignment.id} was not released. In the task {cell.name}, “{line.text.strip()[:50]}” "
                    "may be for students or for markers. For markers, put the heading “Rubric” above it. "
                    "For students, write its points last, as in “Plot the data (2 points)”."
                )


def _label(assignment: Assignment, cell: Cell) -> str:
    return f"cell {assignment.only(cell.notebook).cells.index(cell) + 1} of {cell.notebook}.ipynb"


def _students_text(assignment: Assignment, cell: Cell) -> str:
    return "\n".join(line.released or "" for line in lines_of(cell, assignment.options))


def _shows(text: str, attachment: str) -> bool:
    shown = _HTML_COMMENT.sub("", text)
    address = rf"attachment:{re.escape(attachment)}(?=[)>\"'#?]|\s+[\"'()]|\s+\w+=|\s*$)"
    return any(re.search(address, each, re.MULTILINE) for each in (shown, unquote(shown)))
