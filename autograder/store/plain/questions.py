"""Questions that a person marks, and the points that a heading states."""

import re

from autograder.model.rubric_lines import AWARD, HEADING, read_item, unlisted
from autograder.store.plain.source import BEGIN, END, Raw, Source
from autograder.store.plain.worth import is_like_worth

BY_HAND = "by hand"
_STATED = re.compile(r"\((\d+(?:\.\d+)?) (?:point|mark)s?\)")
_TITLE = re.compile(r"(?m)^#{2,6} .*$")


def text_cells(cell: Source, above: str) -> list[Raw]:
    """A Markdown cell, cut at each model answer. `above` is the text since the last question."""
    lines, cells, start = cell.text.split("\n"), [], 0
    for begin, end in [*cell.regions(), (len(lines) + 1, 0)]:
        _refuse_secrets(cell, lines, start, begin - 1)
        if text := "\n".join(lines[start : begin - 1]).strip("\n"):
            cells.append(cell.part(text))
        if end:
            model = "\n".join(lines[begin : end - 1]).strip("\n")
            cells.append(marked_by_hand(cell, begin, model, f"{above}\n\n{text}"))
        above, start = "", end
    return cells if cell.regions() else [cell.raw]


def marked_by_hand(cell: Source, begin: int, model: str, question: str) -> Raw:
    """Its points are those that its question states, or else its rubric's. `begin` is its marker's line."""
    question = last_section(question)
    entries = (unlisted(line.lstrip("# ") if cell.is_code else line) for line in model.split("\n"))
    items = [item[0] for entry in entries if AWARD.match(entry) and (item := read_item(entry))]
    stated = _STATED.findall(question)
    if not (points := float(stated[-1]) if stated else sum(item for item in items if item > 0)):
        raise cell.error_at(
            begin,
            "this answer is marked by hand and has no points. End its question with `(2 points)`."
            + " If it is code, put it in a code cell." * (not cell.is_code),
        )
    title = _TITLE.match(question)
    words = words_in(title[0] if title else question.strip().rpartition("\n\n")[2])[:5]
    name = given_name(cell, begin) or "_".join(words) or "written"
    return cell.part(model, name, solution=True, grade=True, points=points)


def given_name(cell: Source, begin: int) -> str:
    """What follows the marker in the line `begin`."""
    return "_".join(words_in(cell.text.split("\n")[begin - 1].partition(BEGIN)[2].replace(BY_HAND, "")))


def last_section(text: str) -> str:
    return text[max((title.start() for title in _TITLE.finditer(text)), default=0) :]


def code_by_hand(cell: Source, question: str) -> Raw:
    regions = cell.regions()
    for number, line in enumerate(cell.text.split("\n"), 1):
        is_solved = any(begin <= number <= end for begin, end in regions)
        if number > regions[0][1] and not is_solved and is_like_worth(line):
            raise cell.error_at(
                number,
                "this cell is marked by hand, so students would read this line. Move a rubric above "
                f"`### {END}`. For examples, take `{BY_HAND}` off the marker.",
            )
    return marked_by_hand(cell, regions[0][0], cell.text, question)


def with_points_in_headings(cells: list[Raw]) -> list[Raw]:
    """A heading over a single question gains `(0 points)`, which the release then corrects."""
    cells, asked = list(cells), 0
    for at in reversed(range(len(cells))):
        marks, text = cells[at]["metadata"].get("nbgrader", {}), "".join(cells[at]["source"])
        if marks.get("solution") or marks.get("task"):
            asked += 1
        elif cells[at]["cell_type"] == "markdown" and (titles := list(_TITLE.finditer(text))):
            start, end = titles[-1].span()
            if asked == 1 and not _STATED.search(text, start):
                cells[at] = {**cells[at], "source": f"{text[:end].rstrip()} (0 points){text[end:]}"}
            asked = 0
        elif cells[at]["cell_type"] == "markdown" and _STATED.search(text):
            # It states its own points, and so must the others under its heading.
            asked += 1
    return cells


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _STATED.sub("", text).lower())


def _refuse_secrets(cell: Source, lines: list[str], start: int, stop: int) -> None:
    """In text that students get: a rubric below a model answer, or an example that is in no code cell."""
    for number, line in enumerate(lines[start:stop], start + 1):
        if start and (HEADING.match(line) or AWARD.match(unlisted(line))):
            raise cell.error_at(number, f"students would read this rubric. Move it above `### {END}`.")
        if (comment := re.search(r"[\w)\]]\s+(#.*)", line)) and is_like_worth(comment[1]):
            raise cell.error_at(number, "students would read this example as text. Put it in a code cell.")
