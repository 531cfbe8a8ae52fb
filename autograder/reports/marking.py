"""The notebook that formgrader shows: the master, with one student's work and verdicts in it."""

import json
from functools import cache
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.cells import SELF_CHECK_PREFIX, without_markers
from autograder.model.results import Drawn, Output, Result
from autograder.reports.figures import LEFT_OUT, figures_of
from autograder.reports.text import excerpt, sentence

MAX_HELPERS = 30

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


def marking_notebook(assignment: Assignment, result: Result, drawn: Drawn) -> bytes:
    """For staff only: it has the model answers, though no reference code."""
    # These load Jinja and the Markdown and LaTeX converters, which a run with nothing to grade never needs.
    from autograder.reports.markup import master_html
    from autograder.reports.outline import images_of, tasks_of

    parts = _parts()
    master = assignment.with_self_checks(
        assignment.id, dict.fromkeys(assignment.solutions, 0.0) | result.points
    )
    places = {cell.id: at for at, cell in enumerate(assignment.cells)}
    written = [task for task in tasks_of(assignment).values() if task.is_written]
    cells = [_html_cell(_new("summary"), parts.summary(result, written))]
    cells[0]["source"] = f"{parts.style()}\n{cells[0]['source']}"
    helpers = _helper_cells(result.helpers)
    for raw in master["cells"]:
        at = places.get(raw["id"])
        kind = "selfcheck" if at is None else assignment.cells[at].kind
        name = raw["metadata"].get("nbgrader", {}).get("grade_id", "")
        if kind == "answer":
            cells += [*helpers, _student_cell(raw, result.answers.get(name, "# No answer was found."))]
            helpers = []
        elif kind == "selfcheck":
            verdict = result.exercises.get(name.removeprefix(SELF_CHECK_PREFIX))
            shown = [_display({"text/html": str(parts.verdict(verdict))})] if verdict else []
            cells.append(_code_cell(raw, raw["source"], shown))
        elif kind == "supplied":
            cells.append(_code_cell(raw, raw["source"], _outputs(drawn.get(raw["id"], Output()))))
        elif at is None or raw["cell_type"] == "raw":
            cells.append(raw)
        elif kind == "written":
            model = master_html(without_markers(raw["source"]), images_of(assignment, at))
            cells.append(_html_cell(raw, parts.written(result.answers.get(name))))
            cells.append(_html_cell(_new(f"model-{at}"), parts.model(model)))
        else:
            cells.append(_html_cell(raw, master_html(raw["source"], images_of(assignment, at))))
    cells.append(_TRIPWIRE)
    metadata = {
        key: value for key, value in master["metadata"].items() if key in ("kernelspec", "language_info")
    }
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}).encode()


@cache
def _parts() -> Any:
    from autograder.reports.pages import templates

    return templates.get_template("marking.html").module


def _new(label: str) -> Json:
    return {"id": f"bvkit-{label}", "metadata": {}}


def _kept(raw: Json) -> Json:
    """A cell's identity, without what would hide it or describes the master's own run."""
    return {
        "id": raw["id"],
        "metadata": {k: v for k, v in raw["metadata"].items() if k in ("nbgrader", "tags")},
    }


def _html_cell(raw: Json, html: str) -> Json:
    """Formgrader renders Markdown and cleans nothing, but it copies a <div> on one line unchanged.

    Its search for maths and for links to files sees inside the <div>, so those characters become
    entities. The classes keep MathJax out, and the overflow keeps what is inside from covering the page.
    """
    html = str(html).strip()
    for character in "\n\r$\\[":
        html = html.replace(character, f"&#{ord(character)};")
    source = f'<div class="bvkit tex2jax_ignore mathjax_ignore" style="overflow:auto">{html}</div>'
    return {**_kept(raw), "cell_type": "markdown", "source": source}


def _code_cell(raw: Json, source: str, outputs: list[Json]) -> Json:
    return {**_kept(raw), "cell_type": "code", "source": source, "execution_count": None, "outputs": outputs}


def _student_cell(raw: Json, source: str) -> Json:
    shown, notice = excerpt(source)
    return _code_cell(raw, shown, [_stream("stderr", notice)] if notice else [])


def _helper_cells(helpers: list[str]) -> list[Json]:
    if not helpers:
        return []
    heading = _html_cell(_new("helpers"), _parts().helpers(len(helpers), MAX_HELPERS))
    return [
        heading,
        *(_student_cell(_new(f"helper-{i}"), code) for i, code in enumerate(helpers[:MAX_HELPERS])),
    ]


def _outputs(output: Output) -> list[Json]:
    figures = figures_of(output)
    text, notice = excerpt(output.text)
    faults = [notice, LEFT_OUT if len(figures) < len(output.pngs) else "", sentence(output.error)]
    return [
        *([_stream("stdout", text)] if text else []),
        *(_display({"image/png": f.base64}, {"image/png": {"alt": "The student's figure"}}) for f in figures),
        *(_stream("stderr", fault + "\n") for fault in faults if fault),
    ]


def _stream(name: str, text: str) -> Json:
    return {"output_type": "stream", "name": name, "text": text}


def _display(data: Json, metadata: Json | None = None) -> Json:
    return {"output_type": "display_data", "data": data, "metadata": metadata or {}}
