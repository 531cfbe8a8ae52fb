"""Reads the rubric from the lines of a master's cell that students do not get."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from autograder.model.comments import comments_in
from autograder.model.first_sentence import text_and_note
from autograder.model.ordinary import NbgraderOptions
from autograder.model.question import Question
from autograder.model.regions import lines_inside, lines_of
from autograder.model.rubric import MASTER_PREFIX, Item, Rubric, masters_id
from autograder.model.rubric_lines import AWARD, BULLET, HEADING, read_item, unlisted

WHOLE_ANSWER = "A complete and correct answer"
# How alike two texts must be for one to be the other, reworded.
_REWORDED = 0.6
_LABEL = re.compile(r"\A\*\*Model answer[.:]?\*\*[.:]?\s*")


class Scheme(NamedTuple):
    # The model answer, without the rubric. A task has none.
    model: str
    rubric: Rubric
    # What the rubric says besides its items. For markers only.
    guidance: str


def read_scheme(question: Question, options: NbgraderOptions) -> Scheme:
    """A master with no items, or only deductions, gets one that is worth the whole question."""
    model, scheme = _split(question, options)
    items: list[Item] = []
    guidance = []
    for entry in _entries(scheme):
        if found := read_item(entry):
            items.append(_item(found[0], *text_and_note(found[1]), items))
        else:
            guidance.append(entry)
    if not any(item.points > 0 for item in items):
        items.insert(0, _item(question.points or 0, WHOLE_ANSWER, "", items))
    rubric = Rubric(items=items)
    rubric.based_on = rubric.version
    return Scheme(
        "" if question.kind == "task" else _LABEL.sub("", model), rubric, "\n".join(guidance).strip()
    )


def follow_master(saved: Rubric, master: Rubric) -> Rubric:
    """The master's items under the ids that marks already use, then the items that markers added."""
    likenesses: list[Callable[[Item, Item], float]] = [
        lambda old, new: _wording(old) == _wording(new),
        lambda old, new: old.id == new.id,
        lambda old, new: SequenceMatcher(None, old.text, new.text).ratio(),
    ]
    unmatched, ids = list(saved.items), dict[str, str]()
    for likeness in likenesses:
        for item in (item for item in master.items if item.id not in ids):
            scores = [likeness(old, item) for old in unmatched]
            if max(scores, default=0) >= _REWORDED:
                ids[item.id] = unmatched.pop(scores.index(max(scores))).id
    taken = {item.id for item in saved.items}
    items = [
        item.model_copy(update={"id": ids.get(item.id, item.id + "+" * (item.id in taken))})
        for item in master.items
    ]
    added = [item for item in unmatched if not item.id.startswith(MASTER_PREFIX)]
    return Rubric(items=items + added, based_on=master.version)


def is_behind(saved: Rubric, master: Rubric) -> bool:
    """Whether the master has changed since. Dividing the same words between text and note is no change."""
    said = [[(item.points, _wording(item)) for item in rubric.items] for rubric in (saved, master)]
    return saved.based_on != master.version and said[0] != said[1]


def _wording(item: Item) -> str:
    return re.sub(r"[\W_]", "", item.text + item.note).lower()


def _item(points: float, text: str, note: str, earlier: list[Item]) -> Item:
    repeat = sum(item.text == text for item in earlier)
    return Item(id=masters_id(text, repeat), points=points, text=text, note=note)


def _split(question: Question, options: NbgraderOptions) -> tuple[str, list[str]]:
    """The model answer, and the lines of the scheme."""
    cell, lines = question.cell, lines_of(question.cell, options)
    texts = [line.text for line in lines]
    words = comments_in(texts, cell.is_python) if cell.is_code else list[str | None](texts)
    inside = {number - 1 for number in lines_inside(cell.source, options.mark_scheme)}
    if not inside:
        solved = {
            at: text for at, text in enumerate(words) if lines[at].owner == "solution" and text is not None
        }
        # Inside the model answer a rubric needs a heading, or is a list of lines that begin with points.
        start = next((at for at, text in solved.items() if HEADING.match(text)), len(lines))
        inside = {at for at in solved if at >= start and (texts[at].strip() or not cell.is_code)}
        inside = inside or {
            at for at, text in solved.items() if BULLET.match(text) and AWARD.match(unlisted(text))
        }
        inside |= {at for at, line in enumerate(lines) if line.owner == "rubric"}
    kept = [at for at, text in enumerate(texts) if not any(each in text for each in options.solution)]
    scheme = [
        texts[at] if (text := words[at]) is None else _without_heading(text)
        for at in kept
        if at in inside and not any(each in texts[at] for each in options.mark_scheme)
    ]
    return "\n".join(texts[at] for at in kept if at not in inside).strip("\n"), scheme


def _without_heading(line: str) -> str:
    return line[heading.end() :] if (heading := HEADING.match(line)) else line


def _entries(lines: list[str]) -> list[str]:
    """The lines, with all that is indented under a list item joined to it."""
    entries: list[str] = []
    for line in lines:
        above = entries[-1] if entries else ""
        is_under = line.strip() and BULLET.match(above) and _indent(line) > _indent(above)
        # A list under an item says how to apply it. One under a mere title holds the items.
        if is_under and (not BULLET.match(line) or AWARD.match(unlisted(above))):
            entries[-1] += "\n" + line
        else:
            entries.append(line)
    return entries


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
