"""Tells which of a student's notebooks are copies of one that was handed out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

_DUE_DATE_ID = "due-date"


def original_of(path: str, content: bytes, notebooks: Sequence[str]) -> str | None:
    """Which of an assignment's `notebooks` this is a copy of. None for rough work and other files."""
    file = PurePosixPath(path)
    if file.name in notebooks:
        return file.name
    if not any(cell["is_answer"] for cell in _cells(path, content)):
        return None
    alike = [
        name for name in notebooks if len(notebooks) == 1 or file.name.startswith(name[: -len(".ipynb")])
    ]
    return max(alike, key=len, default=None)


def copies_of(original: str, files: Mapping[str, bytes], notebooks: Sequence[str]) -> list[str]:
    return [path for path, content in files.items() if original_of(path, content, notebooks) == original]


def texts_in(path: str, content: bytes) -> list[str]:
    """What its cells say. Running it, or a new due date, does not change this."""
    return [cell["text"] for cell in _cells(path, content) if cell["text"] and cell["id"] != _DUE_DATE_ID]


def _cells(path: str, content: bytes) -> list[dict[str, Any]]:
    try:
        return [
            {
                "id": cell.get("id"),
                "text": "".join(cell["source"]).strip(),
                "is_answer": cell.get("metadata", {}).get("nbgrader", {}).get("solution"),
            }
            for cell in (json.loads(content)["cells"] if path.endswith(".ipynb") else [])
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
