"""The ways in which a line of a rubric is written."""

import re

from autograder.model.rubric import read_points

_WORDS = {"half a": 0.5, "half": 0.5, "½": 0.5, "1/2": 0.5, "one": 1, "two": 2, "three": 3, "four": 4}
_AMOUNT = rf"(?P<amount>{'|'.join(_WORDS)}|[-+\N{{MINUS SIGN}}]?(?:\d{{1,4}}(?:[.,]\d{{1,4}})?|\.\d{{1,4}}))"
_UNIT = r" ?(?:points?|pts?|marks?)\b"
_DASH = r"[-\N{EN DASH}\N{EM DASH}]"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        # "1 point: text", "**2 marks** for text", "(1 pt) text"
        rf"(?:award |give )?[*_(\[]*{_AMOUNT}{_UNIT}[*_)\]:.,]*(?: {_DASH}| for| if)? (?P<text>.+)",
        # "[2] text", "+1 text", "0.5: text"
        rf"(?=\[|[-+]\d|[\d.,]+:)\[?{_AMOUNT}\]?:?(?: for)? (?P<text>.+)",
        # "text (1 point)", "text: 2 marks", "text [2]", and a table's row
        rf"(?P<text>.+?)(?: [*_]*[(\[]|: | {_DASH} )[*_]*{_AMOUNT}{_UNIT}[*_)\].]*",
        rf"(?P<text>.+?) \[{_AMOUNT}\]\.?",
        # "text (0.5)". A whole number there may be an equation's.
        rf"(?P<text>.+?) \(\**(?=[-+]|\d*\.){_AMOUNT}\**\)\.?",
        rf"\| ?(?P<text>[^|]+)\| ?{_AMOUNT}(?:{_UNIT})? ?\|",
        rf"\| ?{_AMOUNT}(?:{_UNIT})? ?\|(?P<text>[^|]+)\|",
    )
]
_TOTAL = re.compile(r"\W*(in )?(total|max(imum)?|overall)\W*", re.IGNORECASE)
_TITLE = (
    r"[\W_]*(?:begin )?(?:(?:(?:grading|marking|scoring) )?rubrics?"
    r"|(?:grading|marking)(?![*_]*[:.][*_]*\s+[^\W\d])"
    r"|(?:mark(?:ing)?|grading|scoring) ?(?:scheme|guide(?:lines)?|notes?)"
    r"|(?:notes? )?(?:for|to) (?:the )?(?:marker|grader|ta)s?(?: only)?|(?:marker|grader|ta)'?s?'? notes?)"
    r"(?: \(.*\)| for (?:part |question |task )?[\w()]+)?"
)
# On a line of its own, or with a colon or in bold before the first item.
HEADING = re.compile(rf"{_TITLE}(?:[\W_]*$|[*_]*:[*_]*\s+|\.[*_]+\s+)", re.IGNORECASE)
BULLET = re.compile(r"\s*([-*+•]|\d+[.)]|\(?[a-z]\))\s+")
# "- 1 point: text" and "2 marks for text" award points, where "Plot it (1 point)" may only state them.
AWARD = re.compile(
    rf"(?:award |give )?\**{_AMOUNT}{_UNIT}\**(?::| (?:for|if|{_DASH}) )|\+[\d.]+ for ", re.IGNORECASE
)
# Points that are earned, and not plotted, anywhere in a line.
POINTS = re.compile(
    rf"(?<!\w){_AMOUNT} ?(?:pts?\b|marks?\b|points?[*_]*(?: ?[:)\]|]| (?:for|if|each|off)\b))"
    r"|^\|.*\b(?:points?|pts|marks?) ?\|",
    re.IGNORECASE,
)


def unlisted(line: str) -> str:
    return line[bullet.end() :] if (bullet := BULLET.match(line)) else line.lstrip()


def read_item(entry: str) -> tuple[float, str] | None:
    """An item's points and its words, which keep their line ends. None if it has no points."""
    lines = "\n".join(" ".join(line.split()) for line in unlisted(entry).split("\n"))
    found = next(filter(None, (form.fullmatch(lines.replace("\n", " ")) for form in _FORMS)), None)
    if not found or _TOTAL.fullmatch(found["text"]):
        return None
    points = _WORDS.get(found["amount"].lower()) or read_points(found["amount"])
    return points, lines[slice(*found.span("text"))].strip()
