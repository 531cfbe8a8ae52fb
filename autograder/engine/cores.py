"""How many cores this process may really use, and keeping to one of them."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores(system: Path = Path("/")) -> int:
    """A container sees all of its machine's cores, and may have a quota of far fewer."""
    return min([len(_allowed()) or os.cpu_count() or 1, *_quotas(system)])


def core_for_each(workers: int) -> list[int | None]:
    """None unless there is one worker for every core, since other programs would choose the same few."""
    cores = _allowed()
    return [*cores] if len(cores) == workers else [None] * workers


def any_core() -> int | None:
    """Different processes tend to get different ones."""
    return cores[os.getpid() % len(cores)] if (cores := _allowed()) else None


@contextlib.contextmanager
def keeping_to(core: int | None) -> Iterator[None]:
    """For those that take turns: a worker and its forks, or one program's threads.

    Waking one of them on another core costs more than most turns.
    """
    if core is None or core not in (before := _allowed()):
        yield
        return
    os.sched_setaffinity(0, [core])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _allowed() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def _quotas(system: Path) -> Iterator[int]:
    """Of this process's control group and of each that contains it, in version 1 or 2."""
    listing = system / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        for level in (Path(group), *Path(group).parents):
            folder = system / "sys/fs/cgroup" / controllers / level.relative_to("/")
            # No quota is written as "max" or as -1.
            with contextlib.suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield math.ceil(quota / period)
