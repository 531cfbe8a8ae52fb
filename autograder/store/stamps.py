"""Remembers what was read from files, such as a fingerprint, while their sizes and times stay the same."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from autograder.files import write_whole
from autograder.model.versions import digest
from autograder.store import places
from autograder.store.course import ANY, Course

# A larger submission is simply read.
MOST_ENTRIES = 200
_SECOND = 10**9
# How far apart two writes can be and still get the same time, where a disk keeps fractions of a second.
_TICK = _SECOND // 20
T = TypeVar("T")


class Memo(Generic[T]):
    """A file in the cache, with an entry for each student. A missing or damaged one only costs time."""

    def __init__(self, course: Course, name: str, entry: Any) -> None:
        self._path, self._adapter = places.CACHE.at(course) / f"{name}.json", _adapter(entry)
        self.known: dict[str, T] = {}
        self._is_changed = False
        with contextlib.suppress(OSError, ValueError):
            self.known = self._adapter.validate_python(json.loads(self._path.read_bytes()))

    def keep(self, student: str, entry: T) -> None:
        self.known[student], self._is_changed = entry, True

    def save(self) -> None:
        if self._is_changed:
            with contextlib.suppress(OSError):
                write_whole(self._path.with_name(".gitignore"), "*\n")
                write_whole(self._path, json.dumps(self.known, default=str))
            self._is_changed = False


class Stamps:
    def __init__(self, course: Course, assignment_id: str) -> None:
        self._folder = os.fspath(course.submitted(ANY, assignment_id))
        # The stamp, and the fingerprints that were worked out under it, by their context.
        self._memo: Memo[tuple[str, dict[str, str]]] = Memo(course, assignment_id, tuple[str, dict[str, str]])

    def fingerprint(self, student: str, context: str, work_out: Callable[[], str]) -> str:
        """`work_out` reads the submission. `context` names all else that its answer depends on."""
        stamp = stamp_of(self._folder.replace(ANY, student))
        old, found = self._memo.known.get(student, ("", {}))
        if not stamp or stamp != old:
            found = {}
        if context not in found:
            # One for each format of result is enough.
            found = dict(list(found.items())[-1:]) | {context: work_out()}
            self._memo.keep(student, (stamp, found))
        return found[context]

    def save(self) -> None:
        self._memo.save()


def stamp_of(folder: Path | str) -> str:
    """Equal only while the folder is untouched. It is "" where that cannot be told."""
    seen: list[tuple[object, ...]] = []
    try:
        for name, about in _entries(os.fspath(folder), ""):
            if _is_too_recent(about) or len(seen) == MOST_ENTRIES:
                return ""
            seen.append((name, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns))
    except OSError:
        return ""
    return digest({"": ascii(sorted(seen)).encode()})


def stamp_of_file(path: str) -> str:
    try:
        about = os.stat(path)  # noqa: PTH116
    except OSError:
        return ""
    return "" if _is_too_recent(about) else f"{about.st_ino} {about.st_size} {about.st_ctime_ns}"


def _is_too_recent(about: os.stat_result) -> bool:
    # Unlike the time of modification, this one cannot be set back.
    changed = about.st_ctime_ns
    return time.time_ns() - changed < (_TICK if changed % _SECOND else 2 * _SECOND)


@cache
def _adapter(entry: Any) -> TypeAdapter[Any]:
    return TypeAdapter(dict[str, entry])


def _entries(folder: str, name: str) -> Iterator[tuple[str, os.stat_result]]:
    yield name, os.lstat(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, f"{name}/{entry.name}")
            else:
                yield f"{name}/{entry.name}", entry.stat(follow_symlinks=False)
