"""A master's cell as its author wrote it, with what is needed to point at one of its lines."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from autograder.errors import CourseError
from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.model.ordinary import NbgraderOptions

BEGIN, END = NbgraderOptions.solution
# A marker as it may have been meant.
ANY_MARKER = re.compile(r"(?im)^[\W_]*(?:begin|end)[ _-]*solution")
Raw = dict[str, Any]


@dataclass(frozen=True)
class Source:
    raw: Raw
    # The master, as messages name it.
    file: str
    place: int
    # The line of a text master that it starts at.
    starts_at: int | None = None

    @property
    def text(self) -> str:
        return "".join(self.raw["source"])

    @property
    def is_code(self) -> bool:
        return self.raw["cell_type"] == "code"

    @property
    def marks(self) -> Raw:
        return self.raw["metadata"].get("nbgrader", {})

    @property
    def is_graded(self) -> bool:
        """Whether nbgrader's metadata gives it points, so that it is left as it is."""
        return bool(self.marks.get("grade") or self.marks.get("task"))

    @property
    def is_test(self) -> bool:
        is_self_check = (
            self.marks.get("grade_id", "").startswith(SELF_CHECK_PREFIX) and "bvhelper" in self.text
        )
        return bool(
            self.is_code and self.marks.get("grade") and not self.marks.get("solution") and not is_self_check
        )

    def where(self, line: int) -> str:
        """`line` counts from 1 in the cell."""
        if self.starts_at is None:
            return f"cell {self.place + 1}, line {line}"
        return f"line {self.starts_at + line - 1}"

    def error_at(self, line: int, advice: str) -> CourseError:
        return CourseError(f"{self.file}, {self.where(line)}: {advice}")

    def regions(self) -> list[tuple[int, int]]:
        """The lines of each pair of solution markers."""
        regions, begun = [], None
        for number, line in enumerate(self.text.split("\n"), 1):
            if BEGIN in line and begun is None:
                begun = number
            elif END in line and begun is not None:
                regions.append((begun, number))
                begun = None
            elif BEGIN in line:
                break
            elif END in line:
                raise self.error_at(number, f"no `### {BEGIN}` is above this marker in its cell. Add one.")
            elif ANY_MARKER.match(line):
                raise self.error_at(number, f"write this marker as `### {BEGIN}` or `### {END}`.")
        if begun is not None:
            raise self.error_at(begun, f"this solution does not end. Add `### {END}` below it, in its cell.")
        return regions

    def part(self, text: str, name: str = "", **roles: Any) -> Raw:
        """A cell with some of this one's text. With a `name`, it has nbgrader's metadata and these roles."""
        cell = {**self.raw, "source": text, "metadata": dict(self.raw["metadata"])}
        if self.is_code:
            cell |= {"outputs": [], "execution_count": None}
        if name:
            usual = {"grade": False, "locked": False, "solution": False, "task": False, "schema_version": 3}
            cell["metadata"]["nbgrader"] = {**usual, "grade_id": name, **roles}
            cell["id"] = id_of_name(name)
        return cell


def id_of_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_]{1,64}", name) else id_for(name)


def id_for(text: str) -> str:
    """A cell's id is made from its text, so that adding a cell changes no other's."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]
