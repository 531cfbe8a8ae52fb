"""An assignment as plain data: all that a worker needs, with no reference to the course folder."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from autograder.errors import CourseError
from autograder.limits import Limits

Kind = Literal["text", "supplied", "answer", "selfcheck", "written"]
SELF_CHECK_PREFIX = "check_"
HELPER_FILE = "bvhelper.py"
SELF_CHECK_FILE = "selfchecks.json"


@dataclass(frozen=True)
class Cell:
    id: str
    kind: Kind
    source: str
    # nbgrader's grade_id, or "".
    name: str
    points: float
    tags: tuple[str, ...]

    @property
    def checked_answer(self) -> str:
        """The answer that a self-check cell belongs to."""
        return self.name.removeprefix(SELF_CHECK_PREFIX)


@dataclass(frozen=True)
class Assignment:
    id: str
    # The master notebook's JSON, solutions included.
    notebook: dict[str, Any]
    # What students get beside the notebook.
    files: dict[str, bytes]
    # checks.py and bank.py.
    checks: dict[str, bytes]
    seed: int
    limits: Limits

    @cached_property
    def cells(self) -> list[Cell]:
        cells = [self._read_cell(raw) for raw in self.notebook["cells"]]
        for labels in ([cell.id for cell in cells], [cell.name for cell in cells if cell.name]):
            if repeated := sorted({label for label in labels if labels.count(label) > 1}):
                raise CourseError(f"{self.id}: more than one cell has the id {repeated[0]}. Rename one.")
        expected = {SELF_CHECK_PREFIX + cell.name for cell in cells if cell.kind == "answer"}
        for cell in cells:
            if cell.kind == "selfcheck" and cell.name not in expected:
                raise CourseError(
                    f"{self.id}: the test cell {cell.name} belongs to no answer. Its id must be "
                    f"{SELF_CHECK_PREFIX}NAME, where NAME is an answer cell's id."
                )
        return cells

    def of_kind(self, kind: Kind) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind == kind]

    @cached_property
    def solutions(self) -> dict[str, str]:
        """The master's code for each exercise, in notebook order."""
        return {cell.name: cell.source for cell in self.of_kind("answer")}

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a result could."""
        files = {name: content for name, content in self.files.items() if name != SELF_CHECK_FILE}
        settings = repr((self.id, self.cells, self.seed, self.limits, kit_version()))
        return digest({"": settings.encode(), **files}, self.checks)

    def with_self_checks(self, points: Mapping[str, float]) -> dict[str, Any]:
        """The master notebook, with a self-check cell worth `points` for each exercise."""
        names = {cell.name for cell in self.cells}
        cells = []
        for cell, raw in zip(self.cells, self.notebook["cells"], strict=True):
            cells.append({**raw, "source": cell.source})
            if cell.kind == "selfcheck":
                marks = {
                    **raw["metadata"]["nbgrader"],
                    "points": points[cell.checked_answer],
                }
                cells[-1]["metadata"] = {**raw["metadata"], "nbgrader": marks}
            if cell.kind == "answer" and SELF_CHECK_PREFIX + cell.name not in names:
                cells.append(_plain_self_check(cell.name, points[cell.name]))
        return {**self.notebook, "cells": cells}

    def _read_cell(self, raw: dict[str, Any]) -> Cell:
        marks = raw["metadata"].get("nbgrader", {})
        name, is_code = marks.get("grade_id", ""), raw["cell_type"] == "code"
        kinds: dict[tuple[bool, bool, bool], Kind] = {
            (False, False, False): "text",
            (True, False, False): "supplied",
            (True, True, False): "answer",
            (True, False, True): "selfcheck",
            (False, True, True): "written",
        }
        kind = kinds.get((is_code, bool(marks.get("solution")), bool(marks.get("grade"))))
        if kind is None or marks.get("task"):
            raise CourseError(
                f"{self.id}: the cell {name} has an nbgrader type that bvkit does not grade. Use "
                "'Autograded answer' for code, or 'Manually graded answer' in a Markdown cell."
            )
        if "id" not in raw:
            raise CourseError(f"{self.id}: the notebook's cells have no ids. Save it in JupyterLab 4.")
        tags = tuple(raw["metadata"].get("tags", ()))
        return Cell(raw["id"], kind, "".join(raw["source"]), name, float(marks.get("points") or 0), tags)


def _plain_self_check(name: str, points: float) -> dict[str, Any]:
    label = SELF_CHECK_PREFIX + name
    marks = {"grade": True, "grade_id": label, "locked": True, "points": points, "solution": False}
    return {
        "cell_type": "code",
        "id": label[:64],
        "metadata": {"nbgrader": {**marks, "schema_version": 3, "task": False}},
        "source": f"from bvhelper import check_defined\n\ncheck_defined({json.dumps(name)})",
        "execution_count": None,
        "outputs": [],
    }


def without_markers(source: str) -> str:
    """A solution or model answer, less the lines that nbgrader takes for its delimiters."""
    lines = source.split("\n")
    return "\n".join(line for line in lines if "BEGIN SOLUTION" not in line and "END SOLUTION" not in line)


def digest(*folders: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for files in folders:
        for name, content in sorted(files.items()):
            total.update(f"{name!a}{len(content)}:".encode())
            total.update(content)
    return total.hexdigest()[:32]


def installed_at(module: str) -> Path:
    spec = find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)


@cache
def kit_version() -> str:
    """A digest of the code that decides scores, so that a mended reference or judge causes a regrade."""
    kit = Path(__file__).parent
    folders = [installed_at("bvcore").parent, *(kit / name for name in ("judge", "sandbox", "submission"))]
    folders += [folders[0] / "course", kit / "engine"]
    sources = {f"{at.name}/{path.name}": path.read_bytes() for at in folders for path in at.glob("*.py")}
    return digest(sources, {HELPER_FILE: installed_at("bvhelper").read_bytes()})
