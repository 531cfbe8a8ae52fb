"""The outputs that a student saved, for courses that mark notebooks without running them."""

import json

from autograder.model.ordinary import RanCell, Shown
from autograder.sandbox.outputs import Outputs


def add_saved_outputs(cells: list[RanCell], notebook: bytes) -> None:
    """Give each code cell the outputs that were saved with the same text. A damaged file gives fewer."""
    code = {cell.source: cell for cell in cells if cell.is_code}
    try:
        for raw in json.loads(notebook, strict=False)["cells"]:
            if cell := code.get("".join(raw["source"])):
                outputs = Outputs()
                for saved in raw.get("outputs", ()):
                    data = {media: _joined(content) for media, content in saved.get("data", {}).items()}
                    outputs.add(
                        saved["output_type"], {**saved, "text": _joined(saved.get("text")), "data": data}
                    )
                cell.outputs = [Shown(**item) for item in outputs.items]
    except (ValueError, LookupError, TypeError, AttributeError):
        return


def _joined(content: object) -> str:
    return "".join(map(str, content)) if isinstance(content, list) else str(content)
