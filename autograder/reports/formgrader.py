"""Cells for the notebooks that formgrader shows."""

import json
from collections.abc import Sequence
from typing import Any

from autograder.reports.outputs import SafeOutput
from autograder.reports.text import excerpt

Json = dict[str, Any]

# The classes keep MathJax out, and the overflow keeps what is inside from covering the page.
_BOX = '<div class="bvkit tex2jax_ignore mathjax_ignore" style="overflow:auto">{}</div>'
# Stock feedback would publish this notebook, model answers and all. It stops at a cell that the gradebook
# does not know, and formgrader shows nothing for an empty raw one.
_TRIPWIRE: Json = {
    "cell_type": "raw",
    "id": "bvkit-staff-only",
    "metadata": {
        "nbgrader": {
            "grade_id": "bvkit-needs-its-nbgrader_config",
            "solution": True,
            "grade": False,
            "locked": False,
            "schema_version": 3,
        }
    },
    "source": "",
}


def notebook_bytes(cells: list[Json], masters_metadata: Json) -> bytes:
    metadata = {
        key: masters_metadata[key] for key in ("kernelspec", "language_info") if key in masters_metadata
    }
    notebook = {"cells": [*cells, _TRIPWIRE], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook).encode()


def new_cell(label: str) -> Json:
    return {"id": f"bvkit-{label}", "metadata": {}}


def _kept(raw: Json) -> Json:
    """A cell's identity, without what would hide it or describes the master's own run."""
    return {
        "id": raw["id"],
        "metadata": {k: v for k, v in raw["metadata"].items() if k in ("nbgrader", "tags")},
    }


def html_cell(raw: Json, html: str) -> Json:
    """Formgrader renders Markdown and cleans nothing, but it copies a <div> on one line unchanged.

    Its search for maths and for links to files sees inside the <div>, so those characters become
    entities.
    """
    html = str(html).strip()
    for character in "\n\r$\\[":
        html = html.replace(character, f"&#{ord(character)};")
    return {**_kept(raw), "cell_type": "markdown", "source": _BOX.format(html)}


def code_cell(raw: Json, source: str, outputs: Sequence[SafeOutput] = (), more: Sequence[Json] = ()) -> Json:
    source, notice = excerpt(source)
    shown = [*([stream("stderr", notice)] if notice else []), *map(as_in_notebook, outputs), *more]
    return {**_kept(raw), "cell_type": "code", "source": source, "execution_count": None, "outputs": shown}


def as_in_notebook(output: SafeOutput) -> Json:
    media, _, data = output.picture.removeprefix("data:").partition(";base64,")
    if media in ("image/png", "image/jpeg"):
        size = {"width": output.width} if output.width else {}
        return display({media: data}, {media: {"alt": output.alt or "A figure that the code drew", **size}})
    if output.html or output.picture:
        return display({"text/html": _BOX.format(output.html or output.image())})
    return stream("stderr" if output.is_error else "stdout", output.text + "\n")


def stream(name: str, text: str) -> Json:
    return {"output_type": "stream", "name": name, "text": text}


def display(data: Json, metadata: Json | None = None) -> Json:
    return {"output_type": "display_data", "data": data, "metadata": metadata or {}}
