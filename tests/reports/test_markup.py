"""Students' Markdown, maths and code are shown whole, and run nothing."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from reports.made_up import HOSTILE, assert_inert, hostile_text, parsed, words

from autograder.reports.code import code_html
from autograder.reports.markup import answer_html, master_html, message_html
from autograder.reports.pictures import among, attached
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
    assert not parsed(answer_html(text)).select("[id], [class]:not(.cut, code)")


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


@pytest.mark.parametrize(
    ("markdown", "formulas", "rest"),
    [
        (r"$\pm$5 and 2$\times$3", 2, "5 and 23"),
        ("from $5 to $10, so $x$", 1, "from $5 to $10, so"),
        (r"\$1 `$a$` [a](http://a/$b$) $\$2$", 1, "$1 $a$ a"),
        ("so\n$$\na\n+ b\n=\n\\begin{bmatrix} 1 \\end{bmatrix}\n$$\nis", 1, "so is"),
        (r"so \begin{cases} a \\ b \end{cases} is", 1, "so is"),
        ("|$|x|$|b|\n|-|-|", 1, "b"),
        ("*$a*b$* and $c_1$, $d_2$", 3, "and ,"),
        ("```\n$a$\n```\n\n    $b$", 0, "$a$ $b$"),
        ("&#xe000;7&#xe001; a", 0, "a"),
    ],
)
def test_formulas_are_found_as_in_jupyter(markdown, formulas, rest):
    page = parsed(answer_html(markdown))
    assert len([formula.extract() for formula in page.select("math")]) == formulas
    assert words(page) == rest


@pytest.mark.parametrize(
    "markdown",
    [
        "![a](attachment:a%20b.png)",
        "![a](attachment:a b.png)",
        "<center><IMG SRC='attachment:a b.png' width=50% ismap></center>",
        "![a](figures/c.png)",
        "![a](data:image/png;base64," + "A" * 10**5 + ' "title")',
        "![a][one]\n\n[one]: <data:image/jpeg;base64," + "A" * 10**5 + ">",
        '<img src="data:image/gif;base64,AAAA\nAAAA">',
        "![a](data:image/svg+xml;utf8,%3Csvg%3E%3C/svg%3E)",
    ],
    ids=range(8),
)
def test_a_picture_is_shown_however_it_is_written(markdown):
    pictures = attached({"a b.png": {"image/png": "AAAA"}, "unused": {"image/png": "BBBB"}}, markdown)
    page = parsed(answer_html(f"{markdown}\n\nAfter.", pictures + among({"c.png": b"c"}, markdown)))
    assert len(page.select('img[src^="data:image/"]')) == 1
    assert "After." in words(page) and not page.select(".cut")


def test_one_picture_or_link_used_many_times_makes_no_huge_page():
    pictures = (("attachment:a", "data:image/png;base64," + "A" * 10**6),)
    assert len(answer_html("![](attachment:a)" * 1000, pictures)) < 3 * 10**6
    assert len(answer_html(f"[a]: http://{'a' * 2000}\n\n" + "[a] " * 2000)) < 10**5
