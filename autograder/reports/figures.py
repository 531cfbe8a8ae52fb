"""Figures, ready to be written into a page."""

from base64 import b64encode
from dataclasses import dataclass
from itertools import chain, repeat

from autograder.model.figures import size_of
from autograder.model.results import Output


@dataclass(frozen=True)
class Figure:
    base64: str
    width: int
    height: int
    # What it shows, in words, or "".
    alt: str

    @property
    def is_wide(self) -> bool:
        """Too wide to be read at half a page."""
        return self.width > 2 * self.height


def figures_of(output: Output) -> list[Figure]:
    """Those that are fit to show."""
    return [
        Figure(b64encode(png).decode(), *size, alt)
        for png, alt in zip(output.pngs, chain(output.alt_texts, repeat("")), strict=False)
        if (size := size_of(png))
    ]
