"""A notebook's cells with the outputs that were saved in it. All of it is untrusted."""

import json
from typing import Any

from autograder.model.ordinary import RanCell, Shown
from autograder.submission.cells import storable


def saved_cells(content: bytes) -> list[RanCell]:
    """Each cell's key is its nbgrader id, if it has one. A file that is no sound notebook has no cells."""
    try:
        return [
            RanCell(
                source=_text(cell["source"]),
                is_code=cell["cell_type"] == "code",
                key=_text(cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")),
                outputs=list(map(_shown, cell.get("outputs") or ())),
            )
            for cell in json.loads(content)["cells"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _shown(output: dict[str, Any]) -> Shown:
    if output["output_type"] == "stream":
        return Shown(kind=_text(output["name"]), text=_text(output["text"]))
    if output["output_type"] == "error":
        return Shown(kind="error", text=f"{_text(output['ename'])}: {_text(output['evalue'])}")
    data = output["data"]
    images = {kind: _text(data[kind]) for kind in ("image/png", "image/jpeg") if kind in data}
    return Shown(
        kind="display", text=_text(data.get("text/plain")), html=_text(data.get("text/html")), images=images
    )


def _text(lines: str | list[str] | None) -> str:
    return storable("".join(lines or ""))
