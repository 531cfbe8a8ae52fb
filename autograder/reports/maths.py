"""LaTeX as MathML, which browsers draw without a script."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

MAX_FORMULA = 4_000
# Of MathML elements. Browsers lay out deep ones very slowly.
MAX_DEPTH = 30

TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop", "linethickness"),
    *("lspace", "mathvariant", "maxsize", "minsize", "movablelimits", "notation", "rspace", "scriptlevel"),
    *("separator", "stretchy", "width", "mathcolor"),
}

# A few lines of macros can expand without end.
_DEFINES_MACRO = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator)")
# The converter lays out these environments only under the name align*. Jupyter numbers none.
_ALIGNED = re.compile(r"(\\begin|\\end)\{(?:align|aligned|eqnarray\*?|gather\*?|gathered|flalign\*?)\}")
# These say how a formula is numbered, and the converter would print them.
_LABELS = re.compile(r"\\label\{[^{}]*\}|\\notag\b")


@lru_cache(maxsize=4096)
def mathml(latex: str, block: bool) -> str:
    """A formula that cannot be converted is shown as it was typed."""
    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > MAX_FORMULA or _DEFINES_MACRO.search(latex):
        return as_typed
    try:
        latex = _LABELS.sub("", _ALIGNED.sub(r"\1{align*}", latex))
        tree = convert_to_element(latex, display="block" if block else "inline")
        _decode(tree, MAX_DEPTH)
        return tostring(tree, encoding="unicode")
    except Exception:  # Bad LaTeX raises anything from StopIteration to RecursionError.
        return as_typed


def _decode(element: Element, depth: int) -> None:
    """The converter leaves entities in its text, and its own way to print them lets tags through too."""
    if not depth:
        raise RecursionError
    element.text = element.text and html.unescape(element.text)
    for child in element:
        _decode(child, depth - 1)
