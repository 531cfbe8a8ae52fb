"""Tells a cell's comments from its code, in any language that a notebook is likely to have."""

import re

_LINE = re.compile(r"\s*(?:#+|//+|%+|--(?!\w)|;+) ?")
_PERCENT = re.compile(r"\s*%+ ")
_STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|#.*""")
_PYTHON_LINE = re.compile(r"\s*#+ ?")
_DIRECTIVE = re.compile(r'\s*#(?:include ?[<"]|define [A-Z_]|pragma |ifn?def |endif)')
_MAGIC = re.compile(r"\s*%%?(?:[a-z]|R\b)")
_BLOCKS = {"/*": "*/", "#=": "=#", "%{": "%}", "(*": "*)", "{-": "-}", "<!--": "-->"}
_QUOTES = re.compile(r"\"\"\"|'''")
# Strings are matched too, so that a # inside one is passed over.
_STRING_OR_HASH = re.compile(
    r"""(?s:(\"{3}|'{3})(?:\\.|[^\\])*?\1)|(["'])(?:\\.|[^\\\n])*?\2|(?P<comment>#.*)"""
)
_AT_THE_END = re.compile(r"""(?:"[^"]*"|'[^']*'|[^"'#])*?\S(?P<comment>\s+(?://|%|--) ?(?P<words>.*))""")


def comments_in(lines: list[str], is_python: bool) -> list[str | None]:
    """For each line, its words if it is all comment, and None if it is code. A blank line has no words."""
    found: list[str | None] = []
    closer, is_comment, last_code, depth = "", False, "", 0
    # Where % starts comments, as in MATLAB, there are no magics.
    has_magics = is_python or not any(map(_PERCENT.match, lines))
    ends = end_comments(lines)
    for at, line in enumerate(lines):
        line = ends[at][0] if at in ends and not closer and not _LINE.match(line) else line
        # Another language's comment is taken for one in Python too, unless it carries on a statement.
        is_continued = is_python and (depth > 0 or last_code.endswith("\\"))
        if not closer:
            closer, is_comment, line = _opened(line, last_code, is_continued)
        if closer:
            words, is_closed, _ = line.partition(closer)
            found.append(re.sub(r"^\s*\*(?!\S) ?", "", words) if is_comment else None)
            closer = "" if is_closed else closer
        elif _DIRECTIVE.match(line) or (has_magics and _MAGIC.match(line)):
            found.append(None)
        elif sign := (_PYTHON_LINE if is_continued else _LINE).match(line):
            found.append(line[sign.end() :])
            has_magics &= not _PERCENT.match(line)
        else:
            found.append(None if line.strip() else "")
            bare = _STRING_OR_COMMENT.sub("", line)
            depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        last_code = line.strip() if found[-1] is None else last_code
    return found


def end_comments(lines: list[str]) -> dict[int, tuple[str, str]]:
    """By a line's place: its code, and the words of the # comment that follows that code."""
    source, found = "\n".join(lines), {}
    for match in (each for each in _STRING_OR_HASH.finditer(source) if each["comment"]):
        start = source.rfind("\n", 0, match.start()) + 1
        if code := source[start : match.start()].rstrip():
            found[source.count("\n", 0, start)] = code, match["comment"].lstrip("# ")
    return found


def possible_comment(line: str) -> tuple[str, str]:
    """The same for another language's sign, which may be an operator instead."""
    found = _AT_THE_END.fullmatch(line)
    return (line[: found.start("comment")], found["words"]) if found else (line, "")


def _opened(line: str, last_code: str, is_continued: bool) -> tuple[str, bool, str]:
    """What will close the block or long string that the line opens, whether it is a comment, and the rest."""
    text = line.strip()
    for opener, closer in () if is_continued else _BLOCKS.items():
        # "#=====" is a rule, and "(*pair, 1)" is Python.
        is_apart = opener in ("/*", "<!--") or not text[len(opener) :][:1].strip()
        if text.startswith(opener) and is_apart and (closer not in text or text.endswith(closer)):
            return closer, True, text[len(opener) :].lstrip()
    quotes = None if (_PYTHON_LINE if is_continued else _LINE).match(line) else _QUOTES.search(text)
    if quotes is None:
        return "", False, line
    # A string that stands alone is a comment, unless it is a docstring or an argument.
    stands_alone = quotes.start() == 0 and not last_code.endswith(tuple(":([{,=+\\"))
    return quotes[0], stands_alone, text[quotes.end() :]
