"""Progress on standard error, which leaves standard output to results."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def with_progress(items: Iterable[T], label: str, total: int) -> Iterable[T]:
    console = Console(stderr=True)
    quiet = not console.is_terminal or not total
    return track(items, label, total, console=console, transient=True, disable=quiet, refresh_per_second=4)
