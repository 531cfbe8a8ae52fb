"""A question: one thing in an assignment that earns points."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from autograder.model.cells import SELF_CHECK_PREFIX, Cell, without_markers
from autograder.model.ordinary import NbgraderOptions

# "checked" is judged from outside by hidden checks, and "tested" is one of nbgrader's test cells.
# A person marks the rest.
QuestionKind = Literal["checked", "tested", "written", "code", "task"]
_KIND_OF_CELL: dict[str, QuestionKind] = {
    "test": "tested",
    "written": "written",
    "code": "code",
    "task": "task",
}


@dataclass(frozen=True)
class Question:
    # Unique in the assignment. Results, marks and exports go by it.
    name: str
    kind: QuestionKind
    # The notebook's file name, without .ipynb.
    notebook: str
    # None for a checked question, whose points are the sum of its checks'.
    points: float | None
    # The gradebook's names for its score, and for its comment if it can have one.
    grade_cell: str
    comment_cell: str | None
    # The model answer and marking scheme, for a question that a person marks.
    rubric: str
    # In the master: the answer, the test or the task.
    cell: Cell

    @property
    def is_by_hand(self) -> bool:
        return self.kind not in ("checked", "tested")


def questions_in(
    cells: Sequence[Cell], checked: Collection[str], options: NbgraderOptions
) -> dict[str, Question]:
    """By name, in notebook order. A name that several notebooks use gets the notebook's in front."""
    asked = [cell for cell in cells if cell.kind in _KIND_OF_CELL or cell.name in checked]
    # To nbgrader, `dropped` is a tag like any other.
    asked = [cell for cell in asked if not (checked and cell.is_dropped)]
    uses = Counter(cell.name for cell in asked)
    questions = {}
    for cell in asked:
        kind = _KIND_OF_CELL.get(cell.kind, "checked")
        name = cell.name if uses[cell.name] == 1 else f"{cell.notebook}/{cell.name}"
        questions[name] = Question(
            name=name,
            kind=kind,
            notebook=cell.notebook,
            points=None if kind == "checked" else cell.points,
            grade_cell=SELF_CHECK_PREFIX + cell.name if kind == "checked" else cell.name,
            comment_cell=None if kind == "tested" else cell.name,
            rubric="" if kind in ("checked", "tested") else without_markers(cell.source, options.solution),
            cell=cell,
        )
    return questions
