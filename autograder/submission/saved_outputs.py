"""A notebook's cells with the outputs that were saved in it. All of it is untrusted."""

import json
from typing import Any

from autograder.model.ordinary import RanCell, Shown
from autograder.model.outputs import Outputs, in_base64
from autograder.submission.cells import storable


def saved_cells(content: bytes, is_cut: bool = False) -> list[RanCell]:
    """Each cell's key is its nbgrader id, if it has one. A file that is no sound notebook has no cells.

    In a notebook that we wrote, the output `is_cut` already, and is not to be joined up or counted again.
    """
    try:
        return [
            RanCell(
                source=storable(_text(cell["source"])),
                is_code=cell["cell_type"] == "code",
                key=storable(_text(cell.get("metadata", {}).get("nbgrader", {}).get("grade_id"))),
                outputs=_shown(cell.get("outputs") or [], is_cut),
                attachments={
                    storable(name): {media: in_base64(data) for media, data in forms.items()}
                    for name, forms in (cell.get("attachments") or {}).items()
                },
            )
            for cell in json.loads(content, strict=False)["cells"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _shown(saved: list[dict[str, Any]], is_cut: bool = False) -> list[Shown]:
    if is_cut:
        return [shown for output in saved for shown in _shown([output])]
    outputs = Outputs()
    for output in saved:
        # A saved traceback would give away the student's name in its paths.
        outputs.add(output["output_type"], output | {"text": _text(output.get("text")), "traceback": None})
    return [Shown(**item) for item in outputs.items]


def _text(lines: str | list[str] | None) -> str:
    return "".join(lines or "")
