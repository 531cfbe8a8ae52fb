"""Figures from a student's process, which could be any bytes at all."""

import struct
from base64 import b64encode
from dataclasses import dataclass

from autograder.model.results import Output

MAX_BYTES = 2_000_000
MAX_SIDE = 5_000
LEFT_OUT = (
    f"A figure is left out: it is not a PNG within {MAX_BYTES // 10**6} MB and {MAX_SIDE:,} pixels a side."
)

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@dataclass(frozen=True)
class Figure:
    base64: str
    width: int
    height: int

    @property
    def is_wide(self) -> bool:
        """Too wide to be read at half a page."""
        return self.width > 2 * self.height


def figures_of(output: Output) -> list[Figure]:
    """Those that are fit to show."""
    figures = []
    for png in output.pngs:
        if png.startswith(_PNG_START) and len(_PNG_START) + 8 <= len(png) <= MAX_BYTES:
            width, height = struct.unpack_from(">II", png, len(_PNG_START))
            if max(width, height) <= MAX_SIDE:
                figures.append(Figure(b64encode(png).decode(), width, height))
    return figures
