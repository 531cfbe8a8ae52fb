"""Whose each line of a master's cell is. The release, feedback and the rubric all go by this."""

import re
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from autograder.model.cells import ANSWER_KINDS, Cell, CellKind
from autograder.model.comments import comments_in, end_comments, possible_comment
from autograder.model.first_sentence import TO_MARKERS
from autograder.model.ordinary import NbgraderOptions
from autograder.model.rubric_lines import AWARD, BULLET, HEADING, POINTS, read_item, unlisted

# The first three lie between nbgrader's delimiters. A "rubric" has none.
Owner = Literal["solution", "hidden test", "mark scheme", "rubric", "student"]
_CODE_STUBS = {
    "python": "# YOUR CODE HERE\nraise NotImplementedError()",
    "R": "# YOUR CODE HERE\nfail()",
    "matlab": "% YOUR CODE HERE\nerror('No Answer Given!')",
    "octave": "% YOUR CODE HERE\nerror('No Answer Given!')",
    "sas": "/* YOUR CODE HERE */\n %notImplemented;",
    "java": "// YOUR CODE HERE",
}
_TO_MARKERS = re.compile(rf"\b(?:{TO_MARKERS})", re.IGNORECASE)
_LISTED = re.compile(r"\s*[-*+•|]\s")
# Such as "## Part b", "**2.**" or "(b)".
_NEXT_PART = re.compile(r"#{1,6} |[*_]*(?:\(?[a-z]\)|(?:part|question|step|task) \w)|\*\*\d", re.IGNORECASE)
_REQUEST = re.compile(
    r".*(?:[?？]|:[*_\s]*$)|[*_]*(?:\d+[.)] )?(?:now|next|then|finally|explain|describe|discuss|compare|write"
    r"|compute|calculate|derive|prove|show|state|find|plot|draw|implement|define|fit|use|repeat|todo)\b",
    re.IGNORECASE,
)


class Line(NamedTuple):
    text: str
    owner: Owner
    # What students get of it. Code that is theirs may end in a comment that is not.
    released: str | None = None


def language_of(notebook: dict[str, Any]) -> str:
    return notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")


def lines_of(cell: Cell, options: NbgraderOptions) -> tuple[Line, ...]:
    return _lines(cell.source, cell.kind, cell.is_code, cell.is_python, options.regions)


def as_released(cell: Cell, options: NbgraderOptions, language: str, with_rubric: bool = False) -> str:
    """The cell's text as students get it, except that AUTOTEST lines are not yet expanded.

    `with_rubric` is how nbgrader alone releases it.
    """
    stub = (_CODE_STUBS | options.code_stubs).get(language, "") if cell.is_code else options.text_stub
    if cell.kind in ANSWER_KINDS and options.solution[0] not in cell.source:
        return stub
    taken_out = lines_inside(cell.source, options.hidden_tests)
    taken_out |= lines_inside(cell.source, options.mark_scheme)
    lines = []
    for number, (text, owner, released) in enumerate(lines_of(cell, options), 1):
        if options.solution[0] in text and number not in taken_out:
            lines += [text[: len(text) - len(text.lstrip())] + part for part in stub.split("\n")]
        elif with_rubric and owner in ("rubric", "student"):
            lines.append(text)
        elif released is not None:
            lines.append(released)
    return "\n".join(lines)


def lines_inside(source: str, delimiters: tuple[str, str]) -> set[int]:
    """The numbers of the lines in such regions, counting from 1, with the delimiters' own."""
    numbers, is_inside = set(), False
    for number, line in enumerate(source.split("\n"), 1):
        if is_inside or any(delimiter in line for delimiter in delimiters):
            numbers.add(number)
            is_inside = delimiters[0] in line or delimiters[1] not in line
    return numbers


@lru_cache(maxsize=4096)
def _lines(
    source: str, kind: CellKind, is_code: bool, is_python: bool, regions: tuple[tuple[str, str], ...]
) -> tuple[Line, ...]:
    texts = source.split("\n")
    if kind in ANSWER_KINDS and regions[0][0] not in source:
        return tuple(Line(text, "solution") for text in texts)
    lines = [Line(text, "student", text) for text in texts]
    names: tuple[Owner, ...] = ("solution", "hidden test", "mark scheme")
    for owner, delimiters in reversed(list(zip(names, regions, strict=True))):
        for number in lines_inside(source, delimiters):
            lines[number - 1] = Line(texts[number - 1], owner)
    if kind not in (*ANSWER_KINDS, "task"):
        return tuple(lines)
    words = comments_in(texts, is_python) if is_code else list[str | None](texts)
    ends = end_comments(texts) if is_code else {}
    outside = [at for at, line in enumerate(lines) if line.owner in ("student", "solution")]
    stretches = [list(run) for _, run in groupby(outside, lambda at: lines[at].owner)]
    for place, stretch in enumerate(stretches):
        is_below, is_last = place > 0, place == len(stretches) - 1
        # Above an autograded answer there is only its question.
        if lines[stretch[0]].owner == "solution" or (kind == "answer" and not is_below):
            continue
        own, is_rubrics_place = [words[at] for at in stretch], is_below and is_last and kind != "answer"
        rubric = _below_the_answer(own) if is_rubrics_place else _among_questions(own, is_below, is_last)
        for at in stretch[rubric]:
            if words[at] is not None and (texts[at].strip() or None not in words[at : stretch[-1] + 1]):
                lines[at] = Line(texts[at], "rubric")
        for at in stretch if is_below else ():
            if words[at] is not None:
                continue
            code, comment = ends.get(at) or (("", "") if is_python else possible_comment(texts[at]))
            if _awards(comment) or (is_rubrics_place and at in ends) or (is_last and POINTS.search(comment)):
                lines[at] = Line(texts[at], "student", code)
    return tuple(lines)


def _below_the_answer(words: list[str | None]) -> slice:
    """The rubric's place. Only code is known to be the student's here, so it starts at the first words."""
    first = next((at for at, line in enumerate(words) if line and line.strip()), None)
    if first is None:
        return slice(0)
    return slice(first if None in words[:first] else 0, None)


def _among_questions(words: list[str | None], is_below: bool, is_last: bool) -> slice:
    """Text that asks for the next solution, or sets a task, is the student's until a rubric begins."""
    lines = [line or "" for line in words]
    filled = [at for at, line in enumerate(lines) if line.strip()]
    paragraphs = [at for at in filled if at - 1 not in filled]

    def begins(at: int) -> bool:
        line = lines[at]
        if not is_below:
            # "5 points: prove that ..." can open a question.
            return (
                _awards(line)
                and not line.rstrip().endswith("?")
                and bool(at > filled[0] or BULLET.match(line) or HEADING.match(line))
            )
        # Straight after a solution an item is that solution's, unless it leads into the next.
        follows = not is_last and all(map(str.strip, lines[filled[0] : at])) and None not in words[:at]
        leads = at >= paragraphs[-1] and None not in words[at:] and not _LISTED.match(line)
        return _awards(line) or (
            (is_last or (follows and not leads)) and _has_points(line) and not _asks(line)
        )

    def resumes(at: int) -> bool:
        if any(map(_awards, lines[at:])):
            return False
        if _NEXT_PART.match(lines[at]):
            return at in paragraphs or lines[at].startswith("#")
        return at in paragraphs and _asks(lines[at]) and not any(map(_is_for_markers, lines[at:]))

    first = next(filter(begins, filled), None)
    if first is None:
        return slice(0)
    # Below a solution, what is written just above the items belongs with them, as does a table's head.
    start = max(at for at in paragraphs if at <= first) if is_below or lines[first][0] == "|" else first
    return slice(start, None if is_last else next((at for at in filled if at > first and resumes(at)), None))


def _asks(line: str) -> bool:
    return bool(_NEXT_PART.match(line) or _REQUEST.match(line))


def _awards(line: str) -> bool:
    """Whether it is a rubric's, even where a question could stand."""
    is_noted_item = _LISTED.match(line) and _has_points(line) and _TO_MARKERS.search(line)
    return bool(HEADING.match(line) or AWARD.match(unlisted(line)) or is_noted_item)


def _is_for_markers(line: str) -> bool:
    return _awards(line) or bool(_TO_MARKERS.search(line) or _LISTED.match(line))


def _has_points(line: str) -> bool:
    return bool(POINTS.search(line) or read_item(line))
