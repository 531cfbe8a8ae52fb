"""Output is gathered and cut once, and shown in the form that Jupyter would choose."""

import json
import re
from base64 import b64decode

import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape
from reports.made_up import HOSTILE, assert_inert, parsed, words
from rich_work import drawing, picture

from autograder.model.ordinary import Shown
from autograder.model.outputs import GAP, MAX_OUTPUTS, MAX_SIZE, Outputs
from autograder.model.results import Result
from autograder.reports.formgrader import as_in_notebook
from autograder.reports.outputs import safe_output, safe_outputs
from autograder.reports.shown import ShownSubmission
from autograder.submission.saved_outputs import saved_cells

PNG = picture("red")


def gathered(*messages):
    outputs = Outputs()
    for kind, content in messages:
        outputs.add(kind, content)
    return [Shown(**item) for item in outputs.items]


def printed(text, name="stdout"):
    return "stream", {"name": name, "text": text}


def displayed(data, kind="display_data", **more):
    return kind, {"data": data, **more}


def page(*messages):
    return parsed("".join(map(escape, safe_outputs(gathered(*messages)))))


def saved(outputs):
    cell = {"cell_type": "code", "source": "", "outputs": outputs}
    return saved_cells(json.dumps({"cells": [cell]}).encode(), is_cut=True)[0].outputs


@given(st.sampled_from([1, 7, 90, 30_000]), st.integers(1, 400_000), st.sampled_from([50, 10**6]))
def test_a_long_text_keeps_its_ends_and_states_its_true_size(width, length, chunk):
    text = ("x" * width + "\n") * (length // (width + 1)) + "the end"
    (shown,) = gathered(*(printed(text[at : at + chunk]) for at in range(0, len(text), chunk)))
    if shown.text != text:
        start, notice, end = GAP.split(shown.text)
        assert text.startswith(start) and text.endswith(end) and end.endswith("the end")
        _, lines, left_out, characters = (int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", notice))
        assert (lines, characters) == (text.count("\n") + 1, len(text))
        assert left_out + len(start) + len(end) == len(text)
    # The marking screen reads it back from formgrader's notebook.
    assert safe_output(saved([as_in_notebook(safe_output(shown))])[0]).text == shown.text


def test_many_outputs_keep_the_last_the_result_and_the_error():
    lines = [printed(f"line {n}\n", ("stdout", "stderr")[n % 2]) for n in range(1000)]
    ending = [displayed({"text/plain": "42"}, "execute_result"), ("error", {"ename": "Oops", "evalue": 1})]
    outputs = gathered(*lines, *ending, *[displayed({"image/png": PNG})] * 98, printed("last"))
    texts = [shown.text for shown in outputs]
    assert len(outputs) <= MAX_OUTPUTS and (texts[0], texts[-1]) == ("line 0\n", "last")
    assert {"42", "Oops: 1", f"Left out here: {1102 - len(outputs):,} of 1,101 outputs."} <= set(texts)
    assert len(saved(list(map(as_in_notebook, safe_outputs(outputs))))) == len(outputs)


def test_large_pictures_give_way_with_a_notice():
    outputs = gathered(*(displayed({"image/png": letter * 3_000_000}) for letter in "ABCDE"))
    assert sum(shown.size for shown in outputs) <= MAX_SIZE
    assert [shown.text or shown.images["image/png"][0] for shown in outputs][-2:] == [
        "Left out here: 3 of 5 outputs.",
        "E",
    ]
    assert "left out, as it has 6.0 MB" in words(page(displayed({"image/png": "A" * 8_000_000})))


def test_a_progress_bar_shows_its_last_state_and_costs_no_room():
    steps = (printed(f"\r\x1b[32m{n}%\x1b[0m") for n in range(100_000))
    assert [shown.text for shown in gathered(printed("go\n"), *steps, printed("\r\ndone"))] == [
        "go\n99999%\r\ndone"
    ]


@pytest.mark.parametrize(
    ("data", "selector"),
    [
        ({"image/svg+xml": drawing("red"), "image/png": PNG}, 'img[src^="data:image/svg+xml;base64,PHN2"]'),
        ({"image/gif": b"GIF89a"}, 'img[src="data:image/gif;base64,R0lGODlh"]'),
        ({"text/latex": r"$\displaystyle \left[\begin{matrix}1\\2\end{matrix}\right]$"}, "math mtr + mtr"),
        ({"text/latex": "\\begin{eqnarray}\na &=& b \\label{a}\n\\end{eqnarray}"}, "math mtd + mtd"),
        ({"text/markdown": f"## A\n![a](data:image/png;base64,{'A' * 50_000})"}, "h2 + p img"),
        ({"text/html": f'<p>A <img src="data:image/png;base64,{"A" * 500_000}">'}, "p img"),
        ({"text/html": "<div><svg width='9'><circle r='1'/></svg></div>"}, "div img"),
        ({"text/html": "<div id='plot'></div><script>draw()</script>", "image/png": PNG}, "img"),
        ({"text/html": "<iframe src='a'>", "text/plain": "<IPython.lib.display.IFrame at 0x1>"}, ".cut"),
        ({"text/html": "<td>a" * 100_000, "text/plain": "a table"}, "samp"),
        ({"text/html": '<div class="sk-text-repr-fallback">Trust this notebook</div>'}, "samp"),
        ({"text/html": "<div></b>" * 30_000}, "pre"),
    ],
    ids=range(12),
)
def test_the_richest_form_that_can_be_shown_is(data, selector):
    assert page(displayed({"text/plain": "plain"} | data)).select(selector)
    safe = safe_output(gathered(displayed({"text/plain": "plain"} | data))[0])
    assert parsed(escape(safe_output(saved([as_in_notebook(safe)])[0]))).select(
        selector.replace(".cut", "em")
    )


def test_a_picture_keeps_the_width_that_was_asked_for():
    assert page(displayed({"image/png": PNG}, metadata={"image/png": {"width": 45}})).img["width"] == "45"


def test_svg_within_html_is_given_its_namespace():
    source = page(displayed({"text/html": "<svg></svg>"})).img["src"]
    assert b"xmlns=" in b64decode(source.partition(",")[2])


@pytest.mark.parametrize("media", ["text/html", "text/markdown", "text/latex", "image/svg+xml", "image/png"])
def test_no_form_runs_or_loads_anything(media):
    for text in HOSTILE:
        html = page(displayed({media: text}, metadata={"alt": text, "width": text}))
        assert_inert(html)
        assert not html.select("svg, [id]")


@pytest.mark.parametrize("first", ["", "!true\n"], ids=["fork", "kernel"])
def test_a_later_cell_updates_a_display(engine, first):
    cells = [f"{first}shown = display('old', display_id=True)", "shown.update('newer')\nshown.update('new')"]
    master = plain.assignment(*(plain.answer(f"a{at}", source) for at, source in enumerate(cells)))
    ran = engine.jobs.grade(master, plain.handed_in(plain.copy_of(master))).ran
    shown = ShownSubmission(master, Result(status="graded"), ran=ran).cells("p1")
    assert [[output.text for output in cell.outputs] for cell in shown] == [["'new'"], []]


def test_what_the_last_release_stored_is_not_cut_again():
    text = "a line\n" * 2800 + "\n[The rest is left out.]"
    stored = Shown.model_validate({"kind": "stdout", "text": text, "html": "", "images": {}})
    assert safe_output(stored).text == text


def test_a_notebook_with_too_much_output_says_so_and_keeps_its_results(engine):
    large = "for _ in 'ab': display({'image/png': 'A' * 3_500_000}, raw=True)\n6 * 7"
    master = plain.assignment(*(plain.answer(name, large) for name in "ab"))
    _, last = engine.jobs.grade(master, plain.handed_in(plain.copy_of(master))).ran["p1"]
    assert [shown.kind for shown in last.outputs] == ["notice", "result"] and last.outputs[1].text == "42"
