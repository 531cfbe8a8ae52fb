"""Finds provisional marks, when grading in full may take too long. Short limits get past hangs."""

from collections.abc import Iterator
from dataclasses import replace

from autograder.model.assignment import Assignment

# Shares of each time limit. Most right answers need no more than the first.
_SHARES = (0.02, 0.2)
# A course may allow a cell any time at all.
_LONGEST_CELL = 30


def quick_runs(assignment: Assignment) -> Iterator[tuple[Assignment, list[str] | None]]:
    """What to grade, the quickest first: the assignment with short limits, and any questions to keep to."""
    for share in _SHARES:
        limits = assignment.limits.model_copy(update={"seconds": assignment.limits.seconds * share})
        options = replace(assignment.options, seconds=min(assignment.options.seconds, _LONGEST_CELL) * share)
        hasty = replace(assignment, limits=limits, options=options)
        # Naming them spares the hints, and the second try at a slow answer.
        if checked := [name for name, q in assignment.questions.items() if q.kind == "checked"]:
            yield hasty, checked
        if assignment.runs_whole:
            yield hasty, None
