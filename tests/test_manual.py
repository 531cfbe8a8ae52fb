"""The manual's links lead somewhere, and its index lists every page."""

import re
import subprocess
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1].resolve()
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """The names that a code host gives to the page's headings."""
    headings = [text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The page's links and pictures, other than those on the web."""
    found = []
    for token in (each for block in tokens(page) for each in [block, *(block.children or [])]):
        found += [token.attrs[name] for name in ("href", "src") if name in token.attrs]
        if token.type.startswith("html"):
            found += re.findall(r'(?:href|src)="([^"]+)"', token.content)
    return [link for link in found if "://" not in link]


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert not [link for link in links(page) if not leads_somewhere(link, page)]


def test_the_index_lists_every_page():
    listed = {link.partition("#")[0] for link in links(DOCS / "README.md")}
    assert {page.name for page in DOCS.glob("*.md")} - listed == {"README.md"}


def test_pages_that_code_and_messages_name_exist():
    search = [
        "grep",
        "-rIhoE",
        r"docs/[a-z-]+\.md(#[a-z-]+)?",
        "autograder",
        "bvcore",
        "deploy",
        "Dockerfile",
    ]
    named = subprocess.check_output(search, cwd=ROOT, text=True).split()
    assert not [link for link in named if not leads_somewhere(link, ROOT / "README.md")]


def test_the_readme_links_to_each_released_notebook():
    notebooks = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("release/*/*.ipynb")}
    assert notebooks and notebooks <= set(links(ROOT / "README.md"))
