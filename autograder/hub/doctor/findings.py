"""What a check reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

SET_UP_AGAIN = "Stop the Hub and run `sudo bvkit hub` again, which resets this."


@dataclass(frozen=True)
class Finding:
    # A note is something that was not checked, or that matters only on some machines.
    level: Literal["ok", "note", "FAULT"]
    text: str
    remedy: str = ""


def some(items: Sequence[object]) -> str:
    more = f" and {len(items) - 3} more" if len(items) > 3 else ""
    return ", ".join(map(str, items[:3])) + more
