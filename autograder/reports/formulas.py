"""Finds the formulas in Markdown as Jupyter does: first, so that a line such as "+ b" starts no list."""

import re
from html import escape

from autograder.reports.maths import MAX_FORMULA, mathml

_SOME = rf".{{1,{MAX_FORMULA}}}?"
_FOUND = re.compile(
    rf"""
    # Not formulas: code, a link's address, an escaped mark, x\[0\], "from $5 to $10" and "5$ or 10$".
      ^[ \t]*(?P<fence>`{{3,}}(?=[^`\n]*$)|~{{3,}}) .*? (?:^[ \t]*(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`+)(?!`) (?:(?!\n\n).){{1,{MAX_FORMULA}}}? (?<!`)(?P=ticks)(?!`)
    | \]\(https?://[^\s()]*\)
    | \\[$`] | \\\[[\w\s,:-]*\\\]
    | \$(?=\d[^$\\^_=]*(?:\$\d|[ ]\$[\w\\])) | (?<=\d)\$(?=[\s,.])
    # Formulas. Jupyter needs a bracket's backslash doubled, so both forms occur.
    | \$\$ (?P<dollars>(?:\\.|[^\\])+?) \$\$
    | \$ (?P<inline>(?:\\.|(?!\n[ \t]*\n)[^\\$])++) \$
    | (?P<round>\\\\?)\( (?P<inline_round>{_SOME}) (?P=round)\)
    | (?P<square>\\\\?)\[ (?P<squared>{_SOME}) (?P=square)\]
    | (?P<environment>\\begin(?P<name>\{{\w+\*?\}}) {_SOME} \\end(?P=name))
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_KINDS = ("dollars", "inline", "inline_round", "squared", "environment")
# Characters for private use, which mean nothing to Markdown.
_PLACE = re.compile("\ue000([0-9]+)\ue001")


class Formulas:
    def __init__(self, markdown: str) -> None:
        self._found: list[tuple[re.Match[str], str]] = []
        # The Markdown, with a mark in each formula's place.
        self.rest = _FOUND.sub(self._lift, markdown.replace("\ue000", "\ufffd"))

    def drawn(self, html: str) -> str:
        return _PLACE.sub(self._draw, html)

    def as_typed(self, html: str) -> str:
        """For those that turned out to be in a block of code, or in an attribute."""
        return _PLACE.sub(lambda place: escape(found[0][0]) if (found := self._at(place)) else "", html)

    def _lift(self, found: re.Match[str]) -> str:
        if not (kind := _kind(found)):
            return found[0]
        self._found.append((found, kind))
        return f"\ue000{len(self._found) - 1}\ue001"

    def _at(self, place: re.Match[str]) -> tuple[re.Match[str], str] | None:
        # An entity such as &#xe000; can spell a mark that was never made.
        return self._found[at] if (at := int(place[1][:9])) < len(self._found) else None

    def _draw(self, place: re.Match[str]) -> str:
        if not (lifted := self._at(place)):
            return ""
        found, kind = lifted
        is_quoted = found.string.startswith(">", found.string.rfind("\n", 0, found.start()) + 1)
        latex = found[kind].replace("\n>", "\n") if is_quoted else found[kind]
        return mathml(latex.strip(), block=not kind.startswith("inline"))


def disarmed(markdown: str) -> str:
    """With as many lines, but no line of a formula that Markdown could take for a heading's."""
    return _FOUND.sub(lambda found: found[0].replace("\n", "\n.") if _kind(found) else found[0], markdown)


def _kind(found: re.Match[str]) -> str:
    return next((kind for kind in _KINDS if found[kind]), "")
