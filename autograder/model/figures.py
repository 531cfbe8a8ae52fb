"""The one check on a figure from a student's process, which could be any bytes at all."""

import struct

MAX_BYTES = 2_000_000
MAX_SIDE = 5_000
LEFT_OUT = (
    f"A figure is left out: it is not a PNG within {MAX_BYTES // 10**6} MB and {MAX_SIDE:,} pixels a side."
)

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def size_of(png: bytes) -> tuple[int, int] | None:
    """Its width and height, or None if it is not fit to show."""
    if not png.startswith(_PNG_START) or not len(_PNG_START) + 8 <= len(png) <= MAX_BYTES:
        return None
    width, height = struct.unpack_from(">II", png, len(_PNG_START))
    return (width, height) if max(width, height) <= MAX_SIDE else None
