"""Repairs one notebook: the student's cells in their order, with the tests and locked cells put back."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from autograder.model.cells import ANSWER_KINDS, Cell
from autograder.submission import code
from autograder.submission.cells import SubmittedCell

# "own" is the student's code, "supplied" is the instructor's, and "text" is not run.
Role = Literal["own", "supplied", "test", "text"]
_DEFINITION = re.compile(r"(?m)^(?:def|class) +(\w+)")


@dataclass(frozen=True)
class Step:
    source: str
    role: Role
    # The master's cell that it stands for.
    cell: Cell | None = None
    # Whether its text is the master's or the release's.
    is_untouched: bool = False
    # Pictures that the student's cell carries.
    attachments: dict[str, dict[str, str]] = field(default_factory=dict, compare=False)


@dataclass
class Layout:
    steps: list[Step]
    flags: list[str] = field(default_factory=list)
    # Whether some answer is there in several versions, of which the last stands.
    has_versions: bool = False
    # The keys of the master's cells that the student has filled in, there or in a new cell.
    answered: set[str] = field(default_factory=set)


def is_locked(cell: Cell) -> bool:
    marks = cell.raw["metadata"].get("nbgrader", {})
    return cell.kind not in ANSWER_KINDS and bool(
        marks.get("locked") or marks.get("grade") or marks.get("task")
    )


def is_skipped(cell: Cell) -> bool:
    """A self-check only helps its student, and refuses to run where nbgrader would take it for a test."""
    return cell.kind == "selfcheck" or "skip-execution" in cell.tags


def solved(masters: list[Cell]) -> list[Step]:
    return [Step(cell.source, _role(cell), cell) for cell in masters]


def lay_out(
    masters: list[Cell],
    released: list[str],
    cells: list[SubmittedCell],
    origins: list[int | None],
    first_versions: bool = False,
) -> Layout:
    """`released` is each master's text in the release, and `origins` is each cell's place in `masters`."""
    repairs: dict[str, list[str]] = defaultdict(list)
    copies: dict[int, list[int]] = defaultdict(list)
    # Each step goes where its key sorts: at a place among the student's cells, then in the master's order.
    placed: list[tuple[float, int, Step]] = []
    for index, (cell, origin) in enumerate(zip(cells, origins, strict=True)):
        if origin is None:
            placed.append((index, 0, _added(cell)))
        else:
            copies[origin].append(index)
    has_versions = False
    for place, indices in copies.items():
        master = masters[place]
        if len(indices) > 1 and master.name:
            repairs["cell duplicated"].append(master.name)
        if is_locked(master):
            # A copy of a locked cell, once typed over, is the student's own cell.
            kept = min(indices, key=lambda index: not _same(cells[index].source, released[place]))
            others = [i for i in indices if i != kept and not _same(cells[i].source, released[place])]
            placed += [(i, 0, _added(cells[i])) for i in others]
            copies[place] = [kept]
            continue
        if master.kind in ANSWER_KINDS:
            edited = [index for index in indices if not _same(cells[index].source, released[place])]
            has_versions |= master.is_code and len({cells[index].source for index in edited}) > 1
            copies[place] = (edited[:1] if first_versions and master.is_code else edited) or indices[:1]
            if master.is_code and not all(cells[index].is_code for index in copies[place]):
                repairs["answer not in a code cell"].append(master.name)
        placed += [(index, 0, _editable(master, released[place], cells[index])) for index in copies[place]]
    answered = {
        step.cell.key for *_, step in placed if step.cell and step.source.strip() and not step.is_untouched
    }
    for index, place in _strays(masters, released, cells, origins):
        answered.add(masters[place].key)
        copies[place] = sorted([*copies[place], index])
        repairs["answer found outside its cell"].append(masters[place].name)
    for place, at in _positions(masters, copies, len(cells)).items():
        master = masters[place]
        placed.append((at, place, Step(master.source, _role(master), master, is_untouched=True)))
        if master.is_code and place not in copies:
            repairs["deleted cell put back"].append(master.name)
        elif master.is_code and at != copies[place][0]:
            repairs["cell moved back into order"].append(master.name)
    steps = [step for *_, step in sorted(placed, key=lambda entry: entry[:2])]
    flags = [f"{repair}: {', '.join(names)}" for repair, names in repairs.items()]
    return Layout(steps, flags, has_versions, answered)


def _strays(
    masters: list[Cell], released: list[str], cells: list[SubmittedCell], origins: list[int | None]
) -> Iterator[tuple[int, int]]:
    """Each new cell that defines the function of a blank or lost answer, with that answer's place."""
    answered = {
        place
        for cell, place in zip(cells, origins, strict=True)
        if place is not None and not _same(cell.source, released[place])
    }
    asked = {
        name: place
        for place, master in enumerate(masters)
        if master.kind == "answer" and place not in answered
        for name in _DEFINITION.findall(released[place])
    }
    for index, (cell, origin) in enumerate(zip(cells, origins, strict=True)):
        if origin is None and cell.is_code:
            for name in _DEFINITION.findall(cell.source):
                if name in asked:
                    yield index, asked.pop(name)


def _positions(masters: list[Cell], copies: dict[int, list[int]], count: int) -> dict[int, float]:
    """Where each locked cell goes: a test after the answers above it, any other before those below it."""
    found = sorted(copies)
    answers = [(place, copies[place]) for place in found if masters[place].kind in ("answer", "code")]
    positions: dict[int, float] = {}
    last_locked = last_supplied = -1.0
    for place, master in enumerate(masters):
        if not is_locked(master):
            continue
        following = bisect_right(found, place)
        at: float
        if place in copies:
            at = copies[place][0]
        elif master.kind == "test":
            at = (copies[found[following]][0] if following < len(found) else count) - 0.5
        else:
            at = (copies[found[following - 1]][-1] if following else -1) + 0.5
        if master.kind == "test":
            at = max([at, last_locked, *(own[-1] + 0.5 for other, own in answers if other < place)])
        elif master.is_code:
            at = min([max(at, last_supplied), *(own[0] - 0.5 for other, own in answers if other > place)])
            last_supplied = at
        positions[place] = at
        last_locked = max(last_locked, at) if master.is_code else last_locked
    return positions


def _added(cell: SubmittedCell) -> Step:
    return Step(cell.source, "own" if cell.is_code else "text", attachments=cell.attachments)


def _editable(master: Cell, released: str, cell: SubmittedCell) -> Step:
    is_untouched = _same(cell.source, released)
    if master.kind in ANSWER_KINDS and master.is_code:
        source = cell.source if cell.is_code else code.out_of_prose(cell.source)
        return Step(source, "own", master, is_untouched)
    if master.kind in ANSWER_KINDS or not cell.is_code:
        return Step(cell.source, "text", master, is_untouched, cell.attachments)
    return Step(cell.source, "supplied" if is_untouched else "own", master, is_untouched)


def _role(cell: Cell) -> Role:
    if not cell.is_code:
        return "text"
    return "test" if cell.kind == "test" else "own" if cell.kind in ANSWER_KINDS else "supplied"


def _same(source: str, other: str) -> bool:
    return source.split() == other.split()
