"""Tells from its files' sizes and times that a folder has not changed, which saves reading it."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from autograder.model.versions import digest

# A larger folder is simply read.
MOST_ENTRIES = 200
_SECOND = 10**9
# How far apart two writes can be and still get the same time, where a disk keeps fractions of a second.
_TICK = _SECOND // 20


def stamp(folder: Path, context: str) -> str:
    """Equal only for the same `context` and an untouched folder. It is "" where that cannot be told."""
    seen = []
    try:
        for path, about in _entries(os.fspath(folder)):
            # Unlike the time of modification, this one cannot be set back.
            changed = about.st_ctime_ns
            is_too_recent = time.time_ns() - changed < (_TICK if changed % _SECOND else 2 * _SECOND)
            if is_too_recent or len(seen) == MOST_ENTRIES:
                return ""
            seen.append((path, about.st_ino, about.st_size, about.st_mtime_ns, changed))
    except OSError:
        return ""
    return digest({context: ascii(sorted(seen)).encode()})


def _entries(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    yield folder, os.lstat(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path)
            else:
                yield entry.path, entry.stat(follow_symlinks=False)
