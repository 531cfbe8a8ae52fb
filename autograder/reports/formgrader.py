"""Cells for the notebooks that formgrader shows."""

import json
from typing import Any

Json = dict[str, Any]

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
    entities. The classes keep MathJax out, and the overflow keeps what is inside from covering the page.
    """
    html = str(html).strip()
    for character in "\n\r$\\[":
        html = html.replace(character, f"&#{ord(character)};")
    source = f'<div class="bvkit tex2jax_ignore mathjax_ignore" style="overflow:auto">{html}</div>'
    return {**_kept(raw), "cell_type": "markdown", "source": source}


def code_cell(raw: Json, source: str, outputs: list[Json]) -> Json:
    return {**_kept(raw), "cell_type": "code", "source": source, "execution_count": None, "outputs": outputs}


def stream(name: str, text: str) -> Json:
    return {"output_type": "stream", "name": name, "text": text}


def display(data: Json, metadata: Json | None = None) -> Json:
    return {"output_type": "display_data", "data": data, "metadata": metadata or {}}
