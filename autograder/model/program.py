"""A student's code, laid out for the sandbox to run."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Place(NamedTuple):
    """Where an answer is, by the index of a cell in its program."""

    defined_in: int
    # The last cell that runs before its self-check.
    checked_after: int


@dataclass
class Program:
    cells: list[str]
    places: dict[str, Place]
    files: dict[str, bytes]
    # Top-level statements that hung or crashed, as (cell, line), with the cause. Later forks skip them.
    stopped: dict[tuple[int, int], str] = field(default_factory=dict)
