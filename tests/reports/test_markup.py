"""Students' Markdown, maths and code are shown whole, and run nothing."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from reports.made_up import HOSTILE, assert_inert, hostile_text, parsed, words

from autograder.reports.code import code_html
from autograder.reports.markup import answer_html, master_html, message_html
from autograder.reports.text import MAX_CHARACTERS, MAX_LINES

MASTERS = sorted((Path(__file__).parents[2] / "source").glob("*/*.ipynb"))


@pytest.mark.parametrize("render", [answer_html, message_html, code_html])
def test_known_attacks_are_inert(render):
    for text in HOSTILE:
        assert_inert(parsed(render(text)))


@given(hostile_text)
def test_any_text_is_inert(text):
    for render in (answer_html, message_html, code_html):
        assert_inert(parsed(render(text)))
    assert not parsed(answer_html(text)).select("[style], [id], img, div")


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("if a<b and c>d then", "if a<b and c>d then"),
        ("<!-- my answer -->", "<!-- my answer -->"),
        ("<div>\nmy answer\n</div>", "my answer"),
        (r"$\text{a<b}$", "a<b"),
        ("from $5 to $10", "from $5 to $10"),
        (r"$\frac{1}{$", r"\frac{1}{"),
        ("$x^$", "x^"),
        ("![my working](attachment:a.png)", "Picture: my working"),
        ("偏差 é 🎯", "偏差 é 🎯"),
    ],
)
def test_no_words_are_lost(markdown, shown):
    assert shown in words(parsed(answer_html(markdown)))


@pytest.mark.parametrize(
    ("markdown", "selector"),
    [
        ("so $ x^2 $ is", "math[display=inline] msup"),
        ("so\n$$\\frac{a}{b}$$\nis", "math[display=block] mfrac"),
        ("\\begin{align}\na &= b \\\\\nc &= d\n\\end{align}", "mtr + mtr"),
        ("$$\\begin{aligned} a &= b \\\\ c &= d \\end{aligned}$$", "mtr + mtr"),
        ("bias<sup>2</sup>", "sup"),
        ("|a|b|\n|-|-|\n|1|2|", "table td"),
        ("# Loud", "p strong"),
    ],
)
def test_what_students_write_is_rendered(markdown, selector):
    assert parsed(answer_html(markdown)).select(selector)


@pytest.mark.parametrize(
    "markdown",
    [
        r"$\def\a{\b\b\b\b\b\b\b\b}\def\b{\c\c\c\c\c\c\c\c}\def\c{\d\d\d\d\d\d\d\d}\a$",
        r"$\newcommand{\a}[999999999]{x}\a$",
        "$" + "{" * 900 + "x" + "}" * 900 + "$",
        "$" + "x+" * 5000 + "$",
    ],
    ids=["macros", "arguments", "nesting", "length"],
)
def test_a_formula_that_could_run_away_is_shown_as_typed(markdown):
    assert parsed(answer_html(markdown)).code.text == markdown.strip("$")


@pytest.mark.parametrize("text", ["word " * 10**6, "a\n" * 10**6], ids=["long", "tall"])
@pytest.mark.parametrize("render", [answer_html, code_html])
def test_huge_text_is_cut_with_a_notice(render, text):
    html = render(text)
    assert len(html) < MAX_CHARACTERS + 40 * MAX_LINES
    assert f"of {len(text) - 1:,} characters are shown" in html


def test_code_keeps_its_line_numbers():
    source = '\n\ndef f():\n    """a\n\n    b"""\n    return 1 < 2'
    for coloured in (True, False):
        lines = parsed(code_html(source, coloured)).select(".line")
        assert [line.text.strip() for line in lines] == [line.strip() for line in source.split("\n")]


@pytest.mark.parametrize("master", MASTERS, ids=lambda path: path.stem)
def test_all_the_maths_of_the_course_converts(master):
    cells = json.loads(master.read_bytes())["cells"]
    page = parsed("".join(master_html("".join(c["source"])) for c in cells if c["cell_type"] == "markdown"))
    assert page.select("math")
    assert "$" not in page.text
    assert "\\" not in page.text


@pytest.mark.parametrize("typed", [r"\\(x^2\\)", r"\(x^2\)", r"\\[x^2\\]", "\\[\nx^2\n\\]"])
def test_latex_brackets_are_drawn(typed):
    html = answer_html(rf"So {typed} for a\[0\].")
    assert html.count("<msup>") == 1 and "\\" not in html and "a[0]" in html
