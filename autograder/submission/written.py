"""Finds written answers. A blank one gets zero unseen, so any doubt sends it to a marker instead."""

from collections.abc import Iterable

from autograder.model.assignment import Assignment
from autograder.submission import code
from autograder.submission.cells import SubmittedCell

PLACEHOLDER = "YOUR ANSWER HERE"


def written_answers(
    assignment: Assignment, cells: list[SubmittedCell], origins: list[int | None]
) -> tuple[dict[str, str], list[str]]:
    """Each answer that was found, "" if it is blank, and the flags."""
    places = {cell.name: place for place, cell in enumerate(assignment.cells) if cell.kind == "written"}
    near = {name: _near(place, origins) for name, place in places.items()}
    claimed = {index for indices in near.values() for index in indices}
    answers, flags = {}, []
    for name, place in places.items():
        prose, typed = [], []
        for index in near[name]:
            cell, origin = cells[index], origins[index]
            if origin is not None and origin != place:
                prose.append(_added_text(assignment, cell, origin))
            elif origin == place or _is_prose(cell):
                prose.append(cell.source.replace(PLACEHOLDER, ""))
            elif not code.functions(cell.source):
                typed.append(cell.source)
        # Concept questions are answered with a function, and some students carry on that way.
        prose += [cell.source for cell in cells if f"def {name}(" in cell.source]
        later = (index for index in range(min(near[name], default=0), len(cells)) if index not in claimed)
        strays = (cells[i].source for i in later if origins[i] is None and not cells[i].is_code)
        if text := _joined(prose) or _joined(typed):
            answers[name] = text
        elif text := _joined(strays):
            answers[name] = text
            flags.append(f"written answer taken from further down: {name}")
        elif any(origins[index] == place or PLACEHOLDER in cells[index].source for index in near[name]):
            answers[name] = ""
        else:
            flags.append(f"written answer not found: {name}")
    return answers, flags


def _near(place: int, origins: list[int | None]) -> list[int]:
    """The answer's cell, its neighbours in the master, and new cells between them."""
    near: list[int] = []
    added: list[int] = []
    before = -1
    for index, origin in enumerate(origins):
        if origin is None:
            added.append(index)
            continue
        if before <= place <= origin:
            near += added
        if abs(origin - place) <= 1:
            near.append(index)
        added, before = [], origin
    return near + added if before <= place else near


def _added_text(assignment: Assignment, cell: SubmittedCell, origin: int) -> str:
    master = assignment.cells[origin]
    if master.kind != "text":
        return ""
    known = master.source.split("\n")
    lines = cell.source.replace(master.source.strip(), "").split("\n")
    return "\n".join(line for line in lines if line not in known).replace(PLACEHOLDER, "")


def _is_prose(cell: SubmittedCell) -> bool:
    """An answer typed into a new cell is often left as code: bare, in quotes or as comments."""
    if not cell.is_code:
        return True
    return not code.functions(cell.source) and (
        not code.statements(cell.source) or code.is_blank(cell.source)
    )


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, map(str.strip, texts))))
