"""Reads a notebook's cells, and nothing else in it. Any field may be missing or of the wrong type."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from autograder.errors import Held, Unreadable
from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS
from autograder.model.regions import as_released, language_of
from autograder.model.unpacking import without_unpacking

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
    # Pasted pictures: by name, the base64 text of each media type.
    attachments: dict[str, dict[str, str]] = field(default_factory=dict, compare=False)


# Choosing a notebook, running it and finding its written answers each ask for the same cells.
@lru_cache(maxsize=4)
def read_cells(file_name: str, content: bytes) -> list[SubmittedCell]:
    def unreadable(cause: str) -> Held:
        return Unreadable(
            f"{file_name} is unreadable: {cause}. Ask for the notebook again, or repair the file."
        )

    if not content.strip():
        raise unreadable("the file is empty")
    try:
        notebook = json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        raise unreadable(f"it is cut short or is not a notebook's JSON ({error})") from None
    if _field(notebook, "nbformat") in (2, 3) and "worksheets" in notebook:
        try:
            notebook = _converted(notebook)
        except Exception:  # nbformat's converters assume a sound file, and fail in any way on others.
            raise unreadable("it is in an old format, and damaged") from None
    if not isinstance(raws := _field(notebook, "cells"), list):
        raise unreadable("it has no list of cells")
    if len(raws) > MAX_CELLS:
        raise unreadable(f"it has over {MAX_CELLS} cells")
    cells = []
    for number, raw in enumerate(raws, 1):
        match _field(raw, "source"):
            case str(source):
                pass
            case list(lines) if set(map(type, lines)) <= {str}:
                source = "".join(lines)
            case None if isinstance(raw, dict):
                source = ""
            case _:
                raise unreadable(f"cell {number} is damaged")
        marks = _field(_field(raw, "metadata"), "nbgrader")
        own = without_unpacking(source := storable(source))
        if own != source and not own.strip():
            continue
        cells.append(
            SubmittedCell(
                source=own,
                is_code=raw.get("cell_type") not in ("markdown", "raw"),
                # Colab keeps the id in the metadata.
                id=_text(raw.get("id")) or _text(_field(raw.get("metadata"), "id")),
                name=_text(_field(marks, "grade_id")),
                is_solution=_field(marks, "solution") is True,
                attachments=_attachments(raw.get("attachments")),
            )
        )
    if sum(len(cell.source) for cell in cells if cell.is_code) > MAX_CODE:
        raise unreadable(f"it has over {MAX_CODE:,} characters of code")
    return cells


def origins(assignment: Assignment, cells: list[SubmittedCell]) -> list[int | None]:
    """The place in the master that each cell came from, going by its nbgrader id, cell id or text."""
    masters = list(enumerate(assignment.cells))
    by_name = {cell.name: place for place, cell in masters if cell.name}
    by_id = {cell.id: place for place, cell in masters}
    labelled = [by_name.get(cell.name, by_id.get(cell.id)) for cell in cells]
    if None not in labelled:
        return labelled
    by_text: dict[str, list[int]] = {}
    for place, master in masters:
        text = as_released(master, assignment.options, language_of(assignment.notebooks[master.notebook]))
        if text.strip():
            by_text.setdefault(text.strip(), []).append(place)
    taken, last = set(labelled), -1
    for index, cell in enumerate(cells):
        if labelled[index] is None and (places := by_text.get(cell.source.strip())):
            # Stubs and tests may all read the same, so they are matched in order.
            ahead = (place for place in places if place > last and place not in taken)
            is_given = assignment.cells[places[0]].kind not in ANSWER_KINDS
            labelled[index] = next(ahead, places[0] if is_given else None)
        if (origin := labelled[index]) is not None:
            last = origin
    return labelled


def storable(text: str) -> str:
    """With plain line ends, and no character that UTF-8 or a database would refuse."""
    if not text.isascii() or "\0" in text:
        text = _UNSTORABLE.sub("\ufffd", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _converted(notebook: Any) -> Any:
    # Slow to load, and rarely needed.
    import nbformat

    return nbformat.convert(nbformat.reader.reads(json.dumps(notebook)), 4)


def _attachments(raw: Any) -> dict[str, dict[str, str]]:
    def joined(data: Any) -> str:
        return storable("".join(map(_text, data)) if isinstance(data, list) else _text(data))

    return {
        storable(name): {storable(kind): joined(data) for kind, data in forms.items()}
        for name, forms in (raw.items() if isinstance(raw, dict) else ())
        if isinstance(forms, dict)
    }


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""
