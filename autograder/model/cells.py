"""The cells of a master notebook, and what each is for."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from autograder.model.ordinary import NbgraderOptions

# "answer" is judged by checks or tests, "written" (Markdown) and "code" are marked by hand, and a "task"
# is marked by hand and has no cell to answer in. A "selfcheck" helps the student, and a "test" earns points.
CellKind = Literal["text", "supplied", "answer", "selfcheck", "test", "written", "code", "task"]
# The cells that a student fills in.
ANSWER_KINDS: tuple[CellKind, ...] = ("answer", "written", "code")
SELF_CHECK_PREFIX = "check_"
DUE_DATE_ID = "due-date"


@dataclass(frozen=True)
class Cell:
    # Unique in its notebook. It is made from the cell's place where an old notebook has none.
    id: str
    kind: CellKind
    source: str
    # nbgrader's grade_id, or "".
    name: str
    points: float
    tags: tuple[str, ...]
    # The notebook's file name, without .ipynb.
    notebook: str
    is_code: bool
    # A release's stored stamp is made from the repr, so a new field must stay out of it.
    is_python: bool = field(repr=False)
    # Unique in the whole assignment.
    key: str
    # The cell's JSON.
    raw: dict[str, Any] = field(repr=False, compare=False)

    @property
    def is_dropped(self) -> bool:
        """Whether the instructor has taken this question out of the marks."""
        return "dropped" in self.tags

    @property
    def checked_answer(self) -> str:
        """The answer that a self-check cell belongs to."""
        return self.name.removeprefix(SELF_CHECK_PREFIX)


def read_cell(
    raw: dict[str, Any],
    place: int,
    notebook: str,
    prefix: str,
    checked: Collection[str],
    language: str = "python",
) -> Cell:
    """`checked` are the answers that hidden checks judge."""
    marks, is_code = raw["metadata"].get("nbgrader", {}), raw["cell_type"] == "code"
    kind: CellKind
    if marks.get("task"):
        kind = "task"
    elif marks.get("solution"):
        kind = "answer" if not marks.get("grade") else "code" if is_code else "written"
    elif marks.get("grade") and is_code:
        label = marks.get("grade_id", "")
        is_self_check = label.startswith(SELF_CHECK_PREFIX) and label[len(SELF_CHECK_PREFIX) :] in checked
        kind = "selfcheck" if is_self_check else "test"
    else:
        kind = "supplied" if is_code else "text"
    cell_id = raw.get("id", f"cell-{place}")
    return Cell(
        id=cell_id,
        kind=kind,
        source="".join(raw["source"]),
        name=marks.get("grade_id", ""),
        points=float(marks.get("points") or 0),
        tags=tuple(raw["metadata"].get("tags", ())),
        notebook=notebook,
        is_code=is_code,
        is_python=language.lower() == "python",
        key=prefix + cell_id,
        raw=raw,
    )


def without_markers(source: str, delimiters: tuple[str, str] = NbgraderOptions.solution) -> str:
    """A solution or model answer, less the lines that begin and end it."""
    return "\n".join(line for line in source.split("\n") if not any(each in line for each in delimiters))


def plain_self_check(name: str) -> str:
    """What the release adds below a checked answer that has no self-check in the master."""
    return f"from bvhelper import check_defined\n\ncheck_defined({json.dumps(name)})"


def due_date_cell(notice: str) -> dict[str, Any]:
    """For the top of a released notebook."""
    return {"cell_type": "markdown", "id": DUE_DATE_ID, "metadata": {}, "source": [f"**{notice}**"]}
