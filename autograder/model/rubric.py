"""A question's rubric, and the mark that its ticked items add up to."""

import re
from typing import NamedTuple, Self

from pydantic import BaseModel, model_validator

from autograder.errors import CourseError
from autograder.model.first_sentence import text_and_note
from autograder.model.versions import digest

_NUMBER = re.compile(r"[+-]?(\d{1,6}([.,]\d{0,6})?|[.,]\d{1,6})")
# How the ids of the master's items begin.
MASTER_PREFIX = "master-"


class Item(BaseModel):
    # It stays when the item is reworded or revalued.
    id: str
    # Negative for a deduction.
    points: float
    # Markdown. Students read the text, and only markers the note.
    text: str
    note: str = ""


class Ticks(BaseModel):
    """What a marker chose for one answer."""

    # By item: 1, or 0.5 for half of its points. A removed item stays here, in case it is put back.
    shares: dict[str, float] = {}
    # How far a typed score was from the items' sum. It stays when an item is revalued.
    adjustment: float = 0
    # The items that the marker had before them. None for an older mark, until the rubric next changes.
    seen: list[str] | None = None
    # Items that came later, and that staff chose not to look for in this answer.
    waived: list[str] = []
    # The version of the master's rubric at the time.
    master: str = ""

    def has_seen(self, item: Item) -> bool:
        return self.seen is None or item.id in self.seen


class Line(NamedTuple):
    """One item as a student sees it."""

    text: str
    earned: float
    worth: float


class Rubric(BaseModel):
    items: list[Item]
    # The version of the master's rubric that staff had before them when they saved this one.
    based_on: str = ""
    # The master's items at that time and, if it has changed since, today. They have this rubric's ids.
    master_then: "Rubric | None" = None
    master_now: "Rubric | None" = None
    # Those that can be put back.
    removed: list[Item] = []
    # Who last changed it.
    by: str = ""

    @model_validator(mode="after")
    def _show_only_first_sentences(self) -> Self:
        """A stored item may have more of the master's words in its text. What staff have typed stays."""
        for item in self.items:
            if any(item.id == masters_id(item.text, repeat) for repeat in range(len(self.items))):
                text, rest = text_and_note(item.text)
                if rest:
                    item.text, item.note = text, f"{rest} {item.note}".strip()
        return self

    def __str__(self) -> str:
        return "; ".join(f"{item.points:+g} “{item.text}”" for item in self.items)

    @property
    def version(self) -> str:
        return digest({"": "".join(item.model_dump_json() for item in self.items).encode()})[:16]

    @property
    def total(self) -> float:
        """The most that its items can give."""
        return round(sum(item.points for item in self.items if item.points > 0), 6)

    def falls_short_of(self, out_of: float) -> bool:
        return round(out_of - self.total, 6) > 0

    def to_look_for(self, ticks: Ticks, out_of: float) -> list[Item]:
        """The items that nobody has looked for in this answer, and that could move its mark."""
        score = self.score(ticks, out_of)
        unseen = (item for item in self.items if not ticks.has_seen(item) and item.id not in ticks.waived)
        return [item for item in unseen if (item.points > 0 and score < out_of) or item.points < 0 < score]

    def score(self, ticks: Ticks, out_of: float) -> float:
        return round(min(max(self._sum(ticks.shares) + ticks.adjustment, 0.0), out_of), 6)

    def ticks(self, shares: dict[str, float], typed: float | None, out_of: float) -> Ticks:
        """A `typed` score counts in place of the items' sum."""
        if not shares.keys() <= {item.id for item in self.items}:
            raise CourseError("An item that you ticked has been removed from the rubric. Tick again.")
        if not set(shares.values()) <= {0.5, 1}:
            raise CourseError("An item earns all of its points or half. Type any other score.")
        if typed is not None and not 0 <= typed <= out_of:
            raise CourseError(f"The score must be from 0 to {out_of:g}, and {typed:g} is not.")
        ticks = Ticks(shares=dict(sorted(shares.items())), seen=[item.id for item in self.items])
        if typed is not None and typed != self.score(ticks, out_of):
            ticks.adjustment = round(typed - self._sum(shares), 6)
        return ticks

    def lines(self, ticks: Ticks, out_of: float) -> tuple[Line, ...]:
        """The items earned and missed. A score that was only typed says nothing about them."""
        if ticks.adjustment and not any(item.id in ticks.shares for item in self.items):
            return ()
        score, worths = self.score(ticks, out_of), [item.points for item in self.items if item.points > 0]
        # In "2 points: a full proof, 1 point: a sketch", whoever has the first has not missed the second.
        are_levels = sum(worths) > out_of and out_of in worths
        lines = [
            Line(item.text, item.points * ticks.shares.get(item.id, 0), item.points)
            for item in self.items
            if item.id in ticks.shares
            or (ticks.has_seen(item) and score < out_of and item.points > (score if are_levels else 0))
        ]
        if rest := round(score - sum(line.earned for line in lines), 6):
            why = "Adjusted by your marker" if ticks.adjustment else f"Marks run from 0 to {out_of:g}"
            lines.append(Line(why, rest, rest))
        return tuple(lines)

    def _sum(self, shares: dict[str, float]) -> float:
        return sum(item.points * shares.get(item.id, 0) for item in self.items)


def masters_id(text: str, repeat: int) -> str:
    """Made from the item's text, so that a tick never moves to another item when the master is edited."""
    return MASTER_PREFIX + digest({str(repeat): text.encode(errors="replace")})[:10]


def read_points(typed: str) -> float:
    """A number as people type it.

    >>> read_points(" 1,5")
    1.5
    """
    text = typed.strip().replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text):
        raise CourseError(f"“{typed[:20]}” is not a number. Type one such as 1.5 or 1,5.")
    return float(text.replace(",", ".")) + 0.0
