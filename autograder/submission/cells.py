"""Reads a notebook's cells, and nothing else in it. Any field may be missing or of the wrong type."""

import json
import re
from dataclasses import dataclass
from typing import Any

from autograder.errors import Held

MAX_CELLS = 2000
MAX_CODE = 1_000_000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class SubmittedCell:
    source: str
    is_code: bool
    id: str
    # nbgrader's grade_id, or "".
    name: str
    is_solution: bool


def read_cells(file_name: str, content: bytes) -> list[SubmittedCell]:
    def unreadable(cause: str) -> Held:
        return Held(f"{file_name} is unreadable: {cause}. Ask for the notebook again, or repair the file.")

    if not content.strip():
        raise unreadable("the file is empty")
    try:
        notebook = json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        raise unreadable(f"it is cut short or is not a notebook's JSON ({error})") from None
    if not isinstance(raws := _field(notebook, "cells"), list):
        raise unreadable("it has no list of cells")
    if len(raws) > MAX_CELLS:
        raise unreadable(f"it has over {MAX_CELLS} cells")
    cells = []
    for number, raw in enumerate(raws, 1):
        match _field(raw, "source"):
            case str(source):
                pass
            case list(lines) if all(isinstance(line, str) for line in lines):
                source = "".join(lines)
            case None if isinstance(raw, dict):
                source = ""
            case _:
                raise unreadable(f"cell {number} is damaged")
        marks = _field(_field(raw, "metadata"), "nbgrader")
        cells.append(
            SubmittedCell(
                source=_UNSTORABLE.sub("\ufffd", source).replace("\r\n", "\n").replace("\r", "\n"),
                is_code=raw.get("cell_type") not in ("markdown", "raw"),
                id=_text(raw.get("id")),
                name=_text(_field(marks, "grade_id")),
                is_solution=_field(marks, "solution") is True,
            )
        )
    if sum(len(cell.source) for cell in cells if cell.is_code) > MAX_CODE:
        raise unreadable(f"it has over {MAX_CODE:,} characters of code")
    return cells


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""
