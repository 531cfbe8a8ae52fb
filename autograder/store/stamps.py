"""Remembers a submission's fingerprint while its files' sizes and times stay the same."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import TypeAdapter

from autograder.files import write_whole
from autograder.model.versions import digest
from autograder.store import places
from autograder.store.course import Course

# A larger submission is simply read.
MOST_ENTRIES = 200
_SECOND = 10**9
# How far apart two writes can be and still get the same time, where a disk keeps fractions of a second.
_TICK = _SECOND // 20
# By student: the stamp, and the fingerprints that were worked out under it, by their context.
_Known = dict[str, tuple[str, dict[str, str]]]


class Stamps:
    def __init__(self, course: Course, assignment_id: str) -> None:
        self._course, self._id = course, assignment_id
        self._path = places.CACHE.at(course) / f"{assignment_id}.json"
        self._known: _Known = {}
        self._is_changed = False
        # A missing or damaged file only means that the submissions are read again.
        with contextlib.suppress(OSError, ValueError):
            self._known = TypeAdapter(_Known).validate_python(json.loads(self._path.read_bytes()))

    def fingerprint(self, student: str, context: str, work_out: Callable[[], str]) -> str:
        """`work_out` reads the submission. `context` names all else that its answer depends on."""
        stamp = stamp_of(self._course.submitted(student, self._id))
        old, found = self._known.get(student, ("", {}))
        if not stamp or stamp != old:
            found = {}
        if context not in found:
            # One for each format of result is enough.
            found = dict(list(found.items())[-1:]) | {context: work_out()}
            self._known[student], self._is_changed = (stamp, found), True
        return found[context]

    def save(self) -> None:
        if self._is_changed:
            write_whole(self._path, json.dumps(self._known))
            write_whole(self._path.with_name(".gitignore"), "*\n")


def stamp_of(folder: Path) -> str:
    """Equal only while the folder is untouched. It is "" where that cannot be told."""
    seen: list[tuple[object, ...]] = []
    try:
        for name, about in _entries(os.fspath(folder), ""):
            # Unlike the time of modification, this one cannot be set back.
            changed = about.st_ctime_ns
            is_too_recent = time.time_ns() - changed < (_TICK if changed % _SECOND else 2 * _SECOND)
            if is_too_recent or len(seen) == MOST_ENTRIES:
                return ""
            seen.append((name, about.st_ino, about.st_size, about.st_mtime_ns, changed))
    except OSError:
        return ""
    return digest({"": ascii(sorted(seen)).encode()})


def _entries(folder: str, name: str) -> Iterator[tuple[str, os.stat_result]]:
    yield name, os.lstat(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, f"{name}/{entry.name}")
            else:
                yield f"{name}/{entry.name}", entry.stat(follow_symlinks=False)
