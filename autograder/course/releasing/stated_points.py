"""Keeps true what a notebook's text says about points, and takes out the questions that were dropped."""

import re
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS, SELF_CHECK_PREFIX, Cell

_HEADING = re.compile(r"^#{1,6} .*$", re.MULTILINE)
_WORTH = re.compile(r"\(\d[\d.]* (point|mark)s?\)")
_TOTAL = re.compile(r"(Points:[* ]*)\d+(?:\.\d+)?(?:(, of which )\d+(?:\.\d+)?(?= (?:are|is) for))?")
_ASKED = (*ANSWER_KINDS, "task")


def restated(assignment: Assignment, notebook: str, points: Mapping[str, float]) -> dict[str, Any]:
    """One master notebook, as students should read it. `points` are the autograded questions'."""
    part = assignment.only(notebook)
    document = assignment.with_self_checks(notebook, points)
    by_hand = {
        name: question.points or 0.0 for name, question in part.questions.items() if question.is_by_hand
    }
    worth = {name: points[name] for name in part.questions.keys() - by_hand.keys()} | by_hand
    texts = {cell.id: cell.source for cell in part.of_kind("text", "task")}
    gone: set[str] = set()
    above: list[str] = []
    for place, cell in enumerate(part.cells):
        if cell.id in texts:
            above.append(cell.id)
        if cell.kind not in _ASKED:
            continue
        prompt = next((at for at in reversed(above) if _WORTH.search(texts[at])), None)
        if cell.is_dropped and not _is_called(cell, assignment):
            gone |= {cell.name, SELF_CHECK_PREFIX + cell.name}
            if asking := prompt or next(reversed(above), None):
                texts[asking] = _without_last_section(texts[asking])
                texts |= dict.fromkeys(above[above.index(asking) + 1 :], "")
        elif prompt and part.runs_whole:
            # Here a heading's points may be for several cells. Only hidden checks can have changed them.
            section = _section(part, place)
            if any(each.name in part.solutions for each in section):
                earned = [worth[name] for name, each in part.questions.items() if each.cell in section]
                texts[prompt] = _with_worth(texts[prompt], sum(earned) if earned else None)
        elif prompt:
            texts[prompt] = _with_worth(texts[prompt], worth.get(cell.name))
        above = []

    # Among test cells, such a line is the whole notebook's only if it is the only one.
    is_total = not part.runs_whole or len(_TOTAL.findall("\n".join(texts.values()))) == 1

    def total(stated: re.Match[str]) -> str:
        if not is_total:
            return stated[0]
        return f"{stated[1]}{sum(worth.values()):g}" + (
            f"{stated[2]}{sum(by_hand.values()):g}" if stated[2] else ""
        )

    cells = [
        {**raw, "source": _TOTAL.sub(total, texts[raw["id"]])} if raw["id"] in texts else raw
        for raw in document["cells"]
        if raw["metadata"].get("nbgrader", {}).get("grade_id") not in gone and texts.get(raw["id"]) != ""
    ]
    return {**document, "cells": cells}


def _section(part: Assignment, place: int) -> list[Cell]:
    """The cell at this place, and those below it as far as the next heading or statement of points."""

    def goes_on(cell: Cell) -> bool:
        return cell.kind not in ("text", "task") or not (
            _HEADING.search(cell.source) or _WORTH.search(cell.source)
        )

    return [part.cells[place], *takewhile(goes_on, part.cells[place + 1 :])]


def _is_called(answer: Cell, assignment: Assignment) -> bool:
    """Whether other cells need it, in which case it stays as practice."""
    own = (answer.name, SELF_CHECK_PREFIX + answer.name)
    others = (cell.source for cell in assignment.cells if cell.is_code and cell.name not in own)
    return answer.kind == "answer" and any(re.search(rf"\b{re.escape(answer.name)}\b", s) for s in others)


def _with_worth(text: str, points: float | None) -> str:
    *_, last = _WORTH.finditer(text)
    said = "not marked" if points is None else f"{points:g} {last[1]}{'' if points == 1 else 's'}"
    return f"{text[: last.start()]}({said}){text[last.end() :]}"


def _without_last_section(text: str) -> str:
    headings = list(_HEADING.finditer(text))
    return text[: headings[-1].start()].rstrip() if headings else ""
