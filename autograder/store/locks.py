"""Locks on a course, an assignment or some students' work, between threads and processes alike.

Each is a range of bytes in one empty file, and a wider lock's range contains the narrower ones. The system
lets go of them when their process ends, however it ends.
"""

import contextlib
import errno
import fcntl
import os
import struct
import sys
import threading
import time
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from autograder.errors import CourseError

FILE_NAME = ".grading.lock"
# Only a thread that holds a lock and wants another can be in a deadlock, so only it ever gives up.
SECONDS_FOR_ANOTHER = 30
_SECONDS_BETWEEN_TRIES = 0.01
_SECONDS_IN_SILENCE = 1
# Only Linux has locks on ranges that keep a process's own threads apart. Elsewhere each locks everything.
_HAS_RANGES = sys.platform == "linux"
_ASSIGNMENTS, _STUDENTS = 1 << 29, 1 << 32


class Span(NamedTuple):
    start: int
    end: int
    is_shared: bool = False

    @property
    def kind(self) -> int:
        return fcntl.F_RDLCK if self.is_shared else fcntl.F_WRLCK

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


EVERYTHING = Span(0, (_ASSIGNMENTS + 1) * _STUDENTS)


def handing_in(student: str | None) -> Span:
    """These come before the first assignment's bytes."""
    if student is None:
        return Span(0, _STUDENTS)
    return Span(at := _number(student) % _STUDENTS, at + 1)


def spans_of(assignment_id: str | None, students: Collection[str] | None) -> list[Span]:
    """Two names that happen to get the same bytes only wait for each other."""
    if assignment_id is None:
        return [EVERYTHING]
    start = _STUDENTS * (1 + _number(assignment_id) % _ASSIGNMENTS)
    if students is None:
        return [Span(start, start + _STUDENTS)]
    places = {start + 1 + _number(student) % (_STUDENTS - 1) for student in students}
    # The first byte keeps the whole assignment from being locked, even where no student is named.
    return [Span(start, start + 1, is_shared=True), *(Span(at, at + 1) for at in sorted(places))]


@dataclass
class _Holder:
    descriptor: int
    spans: list[Span] = field(default_factory=list)


# By thread and file.
_holders: dict[tuple[int, Path], _Holder] = {}


@contextlib.contextmanager
def locked(root: Path, spans: list[Span]) -> Iterator[None]:
    """Takes all of them at once. A thread may take again what it holds."""
    key = threading.get_ident(), (root / FILE_NAME).resolve()
    if key not in _holders:
        _holders[key] = _Holder(os.open(key[1], os.O_RDWR | os.O_CREAT, 0o666))
    holder = _holders[key]
    before = holder.spans
    new = [
        span
        for span in (spans if _HAS_RANGES else [EVERYTHING])
        if not any(held.contains(span) for held in before)
    ]
    try:
        _wait_for(holder, new)
        holder.spans = before + new
        yield
    finally:
        holder.spans = before
        if before:
            _let_go(holder, new)
        else:
            del _holders[key]
            # Closing alone would not do, while a process that was just forked has the file open too.
            _let_go(holder, [EVERYTHING])
            os.close(holder.descriptor)


def _wait_for(holder: _Holder, spans: list[Span]) -> None:
    began, has_said = time.monotonic(), False
    while busy := next((span for span in spans if not _take(holder.descriptor, span)), None):
        _let_go(holder, spans)
        # The system wakes this one when the lock is free. A command keeps asking, so that it can say why.
        if not holder.spans and threading.current_thread() is not threading.main_thread():
            _queue_for(holder.descriptor, busy)
            continue
        waited = time.monotonic() - began
        if holder.spans and waited > SECONDS_FOR_ANOTHER:
            raise CourseError("Something else is changing this part of the course. Try again in a moment.")
        if waited > _SECONDS_IN_SILENCE and not has_said:
            print("Waiting for another change to this course to finish.", file=sys.stderr)
            has_said = True
        time.sleep(_SECONDS_BETWEEN_TRIES)


def _queue_for(descriptor: int, span: Span) -> None:
    _set(descriptor, span, span.kind, waits=True)


def _take(descriptor: int, span: Span) -> bool:
    try:
        _set(descriptor, span, span.kind)
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.EACCES):
            raise
        return False
    return True


def _let_go(holder: _Holder, spans: list[Span]) -> None:
    """Of all but the parts that the thread held before."""
    for span in spans:
        start = span.start
        for held in sorted(filter(span.contains, holder.spans)):
            if start < held.start:
                _set(holder.descriptor, Span(start, held.start), fcntl.F_UNLCK)
            if held.is_shared and not any(o.contains(held) and not o.is_shared for o in holder.spans):
                _set(holder.descriptor, held, fcntl.F_RDLCK)
            start = max(start, held.end)
        if start < span.end:
            _set(holder.descriptor, Span(start, span.end), fcntl.F_UNLCK)


def _set(descriptor: int, span: Span, kind: int, waits: bool = False) -> None:
    if _HAS_RANGES:
        # C's `struct flock`: the kind, what the start is counted from, the start, the length, and no process.
        request = struct.pack("hhqqi0q", kind, os.SEEK_SET, span.start, span.end - span.start, 0)
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLKW if waits else fcntl.F_OFD_SETLK, request)
    elif kind == fcntl.F_UNLCK:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
    else:
        fcntl.flock(descriptor, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _number(name: str) -> int:
    # Some disks take two spellings for one folder.
    return zlib.crc32(os.fsencode(name.casefold()))
