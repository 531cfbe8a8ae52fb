"""The notebook that formgrader shows a marker."""

import json
import subprocess
import sys

import nbformat
import pytest
from hypothesis import given
from nbconvert.exporters import HTMLExporter
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension
from reports import made_up
from reports.made_up import HOSTILE, assert_inert, hostile_result, hostile_text, outputs, parsed, png, words

from autograder.model.ordinary import Shown
from autograder.model.results import Result
from autograder.reports.marking import MAX_HELPERS, marking_notebooks


def marking_notebook(assignment, result, drawn):
    return marking_notebooks(assignment, result, drawn)["darts.ipynb"]


@pytest.fixture(scope="module")
def formgrader():
    """Renders a notebook as formgrader's handler does, and gives the notebook's part of the page."""
    exporter = HTMLExporter(config=FormgradeExtension().build_extra_config())

    def show(result, drawn=None, assignment=None):
        content = marking_notebook(assignment or made_up.assignment(), result, drawn or {})
        nbformat.validate(json.loads(content))
        notebook = nbformat.reads(content.decode(), 4)
        MetadataValidator().validate_nb(notebook)
        html, _ = exporter.from_notebook_node(notebook, {"index": 0, "total": 1, "base_url": ""})
        return parsed(html).select_one("#notebook-container")

    return show


def test_a_marker_sees_the_work_the_verdicts_and_the_rubric(formgrader):
    result = made_up.result(flags=["renamed file"], helpers=["def my_helper(): ..."])
    page = formgrader(result, {"plot": outputs(text="my table", pngs=[png("red")])})
    text = words(page)
    expected = [
        "renamed file",
        "my_helper",
        "return b - a",
        "0.5 of 2 points. The sign is reversed in a < b.",
    ]
    expected += ["Not passed: lopsided data", "my table", "Because", "MODEL answer", "RUBRIC"]
    places = [text.index(phrase) for phrase in expected]
    assert places == sorted(places)
    assert [box["id"] for box in page.select("input.score")] == ["check_bias", "check_pick", "essay"]
    assert [box["id"] for box in page.select("textarea")] == ["bias-comment", "pick-comment", "essay-comment"]
    assert len(page.select("img")) == 1
    assert len(page.select("math")) == 4
    assert "$" not in text
    assert "&#" not in page.style.string


def test_it_has_no_reference_code_and_keeps_the_kernel():
    assignment = made_up.assignment()
    before = json.dumps(assignment.notebooks["darts"])
    for result in (made_up.result(), Result(status="graded"), Result(status="held")):
        content = marking_notebook(assignment, result, {})
        assert b"SECRET" not in content
        assert json.loads(content)["metadata"] == assignment.notebooks["darts"]["metadata"]
    assert json.dumps(assignment.notebooks["darts"]) == before


def assert_safe_in_formgrader(formgrader, text):
    rich = [Shown(kind="display", **{form: text}) for form in ("html", "markdown")]
    rich += [Shown(kind="display", images={"image/png": text, text: "AAAA"}), Shown(kind="notice", text=text)]
    page = formgrader(hostile_result(text), {"plot": outputs(text, [b"<svg onload=a()>"], text) + rich})
    assert len(page.select("input")) == 6
    assert len(page.select("style")) == 1
    for own in page.select(".panel-heading, style"):
        own.decompose()
    assert_inert(page)
    assert not page.select("svg")
    # Nothing closed a tag early, and nothing is left where MathJax would look.
    assert len(page.select(".nbgrader_cell > .panel-footer textarea")) == 3
    for body in page.select(".text_cell_render"):
        assert [child["class"][1] for child in body.find_all(recursive=False)] == ["tex2jax_ignore"]


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_known_attacks_are_inert_in_formgrader(formgrader, text):
    assert_safe_in_formgrader(formgrader, text)


@given(hostile_text)
def test_formgraders_markdown_pass_changes_nothing(text):
    from nbconvert.filters import markdown2html_mistune, strip_files_prefix

    cells = json.loads(marking_notebook(made_up.assignment(), hostile_result(text), {}))["cells"]
    for cell in cells:
        if cell["id"] in ("essay", "bvkit-summary"):
            assert strip_files_prefix(markdown2html_mistune(cell["source"])).split() == cell["source"].split()


def test_held_blank_and_lost_answers_are_told_apart(formgrader):
    held = words(formgrader(Result(status="held", reason="A check raised KeyError.")))
    assert "Held, with no grade. A check raised KeyError." in held
    assert "Automatic marks" not in held
    assert "This answer was not found" in held
    assert "Left blank" in words(formgrader(made_up.result(essay="")))


def test_too_much_is_cut_with_a_notice(formgrader):
    result = made_up.result(code="#" * 10**6, helpers=["x = 1"] * 500)
    text = words(formgrader(result))
    assert "of 1,000,000 characters are shown" in text
    assert f"500 cells, of which the first {MAX_HELPERS} are shown" in text


def test_the_masters_images_are_embedded(formgrader):
    intro = '![a](board.png) <img src="attachment:pasted.png"> ![c](https://example.invalid/c.png)'
    assignment = made_up.assignment(intro=intro, files={"board.png": png("red")})
    assignment.notebooks["darts"]["cells"][0]["attachments"] = {"pasted.png": {"image/png": "AAAA"}}
    images = formgrader(made_up.result(), assignment=assignment).select("img")
    assert [image.get("src", "")[:26] for image in images] == [
        "data:image/png;base64,iVBO",
        "data:image/png;base64,AAAA",
    ]


def test_workers_load_neither_nbgrader_nor_nbformat():
    code = (
        "import sys, autograder.reports.marking as m, autograder.reports.feedback; m._parts();"
        "print({'nbgrader', 'nbformat', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
