"""The one check on a figure from a student's process, which could be any bytes at all."""

import binascii
import struct

MAX_SIDE = 5_000
LEFT_OUT = f"A figure is left out: it is not a PNG within {MAX_SIDE:,} pixels a side."

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def size_of(png: str) -> tuple[int, int] | None:
    """From its base64: its width and height, or None if it is not fit to show."""
    try:
        start, width, height = struct.unpack(">16sII", binascii.a2b_base64(png[:32]))
    except (ValueError, struct.error):
        return None
    return (width, height) if start == _PNG_START and max(width, height) <= MAX_SIDE else None
