"""A small assignment, and made-up results for it."""

import io
import re
from base64 import b64encode
from dataclasses import replace

from bs4 import BeautifulSoup
from hypothesis import strategies as st
from PIL import Image

from autograder.model.assignment import Assignment
from autograder.model.limits import Limits
from autograder.model.ordinary import Shown
from autograder.model.results import CheckOutcome, Result, Verdict
from autograder.model.standing import Mark, Standing

HOSTILE = [
    "<script>attack()</script>",
    "<img src=x onerror=attack()>",
    "</div></pre></textarea></style></title><script>attack()</script>",
    '"><svg onload=attack()>',
    "[link](javascript:attack()) <a href='javascript:attack()'>a</a> [near](../../api/shutdown)",
    "![remote](https://example.invalid/a.png) ![missing](attachment:gone.png)",
    r"$\text{<img src=x onerror=attack()>}$ $\text{&lt;script&gt;attack()&lt;/script&gt;}$",
    r"$\href{javascript:attack()}{x}$ $\style{position:fixed}{x}$ $\class{attack}{x}$",
    "```\n\n\n<script>attack()</script>\n\n[a](javascript:attack())\n$$\n```\n\n$$",
    "`$$` <b onclick=attack()>x</b>\r\r`\\begin{a}` ![a](attachment:x) `\\end{a}` `$$`",
    "```mermaid\n<img src=x onerror=attack()>\n```",
    "<math><mtext><table><mglyph><style><img src=x onerror=attack()>",
    '<input class="score" id="essay"><iframe src="https://example.invalid"></iframe>',
    '<div style="position:fixed;top:0;background:url(https://example.invalid/a)" class="modal" id="a">x',
    '<a href="http://a/<img src=" rel=">" onclick="a()">a</a> <img alt="<img alt=" width=" onload=a()>">',
    '![a](data:text/html;base64,PGI+) [a](data:image/svg+xml;base64,AAAA) <img src="data:image/png,">',
    '<img src="data:image/svg+xml,<svg onload=attack()>" srcset="https://example.invalid/a 2x">',
    "<link rel=stylesheet href=//example.invalid/a><style>body{display:none}</style><video src=a poster=b>",
    "%%javascript\n</script><script>attack()</script>",
    "\x00\x1b[31m\ud800\u202e\u2028 {{ 7 * 7 }}",
]
PIECES = [
    "$",
    "$$",
    "\n\n",
    "`",
    "<",
    ">",
    "\\",
    "{",
    "}",
    "\\frac",
    "^",
    "_",
    "&",
    "\\text{",
    "<b>",
    "- ",
    "|",
]
hostile_text = st.lists(st.sampled_from(HOSTILE + PIECES) | st.text(max_size=4), max_size=10).map("".join)


def cell(id, source, code=False, **marks):
    metadata = {}
    if marks:
        defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        metadata = {"nbgrader": {**defaults, "grade_id": id, **marks}}
    raw = {"id": id, "cell_type": "code" if code else "markdown", "metadata": metadata, "source": source}
    stale = {"output_type": "stream", "name": "stdout", "text": "SECRET output"}
    return raw | {"execution_count": 1, "outputs": [stale]} if code else raw


def assignment(plot="plot(bias(1, 2))", intro="# Darts and $x^2$", files=None):
    cells = [
        cell("intro", intro),
        cell("ask-bias", "## Section\n\nText.\n\n### Exercise: `bias` (2 points)\n\n```\n# no heading\n```"),
        cell("bias", "def bias(a, b):\n    return 'SECRET code'", code=True, solution=True),
        cell("check_bias", "bvhelper.check('bias')", code=True, grade=True, locked=True, points=2),
        cell("ask-pick", "### Question: which? (1 point)\n\n- **a.** $\\sigma$\n- **b.** Neither"),
        cell("pick", "def pick():\n    return 'SECRET letter'", code=True, solution=True),
        cell("plot", plot, code=True),
        cell("ask-essay", "### Written answer (2 points)\n\nWhy is that?"),
        cell("essay", "MODEL answer, with $\\mu$.\n\nRUBRIC.", solution=True, grade=True, points=2),
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return Assignment("darts", {"darts": notebook}, files or {}, {"checks.py": b""}, 1, Limits())


RIGHT = Verdict(score=2, max=2, outcome="right")
BLANK = Verdict(score=0, max=2, outcome="blank", message="Not written.")
REVERSED = Verdict(
    score=0.5,
    max=2,
    outcome="wrong",
    message="The sign is reversed in `a < b`.",
    mistake="STAFF_mistake",
    signature="STAFF_signature",
    checks=[
        CheckOutcome(name="STAFF_check_1", on="symmetric data", points=0.5, passed=True),
        CheckOutcome(name="STAFF_check_2", on="lopsided data", points=1.5, passed=False),
    ],
)


def result(bias=REVERSED, essay="Because $a^2$ grows.", code="def bias(a, b):\n    return b - a", **fields):
    return Result(
        status="graded",
        exercises={"bias": bias, "pick": Verdict(score=1, max=1, outcome="right")},
        answers={"bias": code, "pick": "def pick():\n    return 'b'", "essay": essay},
        **fields,
    )


def standing(student="s1", graded=None, marks=None, **fields):
    graded = graded or result()
    automatic = {name: Mark(verdict.score, verdict.max) for name, verdict in graded.exercises.items()}
    marks = {**automatic, "essay": Mark(None, 2), **(marks or {})}
    status = "pending" if any(mark.score is None for mark in marks.values()) else "complete"
    return replace(Standing(student, status, graded, marks), **fields)


def hostile_result(text):
    verdict = REVERSED.model_copy(update={"message": text})
    return result(verdict, essay=text, code=text, helpers=[text], flags=[text])


def png(colour, size=(4, 3)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


def outputs(text="", pngs=(), error=""):
    """What a supplied cell showed."""
    figures = [Shown(kind="display", images={"image/png": b64encode(each).decode()}) for each in pngs]
    return [Shown(kind="stdout", text=text), *figures, *[Shown(kind="error", text=error)] * bool(error)]


def parsed(html):
    return BeautifulSoup(html.encode(), "html.parser", from_encoding="utf-8")


def words(element):
    return " ".join(element.get_text().split())


def assert_inert(element):
    for tag in element.find_all():
        assert tag.name not in ("script", "iframe", "object", "embed", "form", "input", "link", "style")
        assert not [name for name in tag.attrs if name.startswith("on")]
        assert "src" not in tag.attrs or (tag.name == "img" and tag["src"].startswith("data:image/"))
        assert not re.search(r"position|url\(|margin|transform", tag.get("style", ""))
        assert tag.get("href", "#").startswith(("#", "http:", "https:", "mailto:"))
