"""Packs a course's files while they change, and then catches up by packing again only what has changed.

The packed entries and the list of them are both in temporary files, so memory holds one folder's at a time.
"""

import contextlib
import json
import math
import os
import re
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from autograder.course.whole_backup.archive import CHUNK, entry_for, packed
from autograder.course.whole_backup.contents import Contents
from autograder.errors import CourseError
from autograder.store.stamps import stamp_of_file

# What files.py calls a folder while it is being replaced.
_DRAFT = re.compile(r"\..+\.[0-9a-f]{8}")
# A small file takes about as long to pack as this many bytes of a large one.
_COST_OF_AN_ENTRY = 10_000
_TRIES_AT_A_SHRINKING_FILE = 3


class TooMuchChanged(Exception):
    """Catching up would take longer than it may."""


class _Piece(NamedTuple):
    """One packed entry."""

    stamp: str
    start: int
    length: int
    # Before it was packed.
    size: int


class _Folder(NamedTuple):
    # Which of the contents' folders it is in, and then its path's parts. The list is in this order.
    key: list[int | str]
    stamp: str
    folders: list[str]
    # `_Piece`s by name, with its own under "". They stay as JSON, since most are never looked at.
    pieces: str


class Spool:
    def __init__(self, contents: Contents, scratch: Path, room_to_leave: int) -> None:
        self._contents, self._room_to_leave, self._scratch = contents, room_to_leave, scratch
        self._data, self._list, self._next_list = (tempfile.TemporaryFile(dir=scratch) for _ in range(3))  # noqa: SIM115
        self._extra: list[_Piece] = []
        self._allowed, self._is_settled, self._unchecked = math.inf, True, 0

    def close(self) -> None:
        for file in (self._data, self._list, self._next_list):
            # On a full disk, what it had yet to write fails again.
            with contextlib.suppress(OSError):
                file.close()

    def catch_up(self, every_file: bool = False, most_bytes: float = math.inf) -> bool:
        """False if it met something half done.

        bvkit replaces files whole, which changes their folder. So looking at the folders is enough, but for
        the tables at the top of the course. `every_file` also finds what an editor has written in place.
        """
        self._allowed, self._is_settled, self._every_file = most_bytes, True, every_file
        self._old = self._listed()
        self._ahead = next(self._old, None)
        self._next_list.seek(0)
        self._next_list.truncate()
        number = 0
        while number < len(tops := list(self._contents.folders.items())):
            self._visit([number], str(tops[number][0]), tops[number][1])
            number += 1
        self._list, self._next_list = self._next_list, self._list
        return self._is_settled

    def add(self, name: str, path: Path) -> None:
        self._allowed = math.inf
        self._extra.append(self._pack_file(name, path, ""))

    def totals(self) -> tuple[int, int]:
        """How many entries there are, and their size."""
        entries = size = 0
        for piece in self._pieces():
            entries, size = entries + 1, size + piece.size
        return entries, size

    def write_to(self, file: IO[bytes]) -> None:
        self._data.flush()
        for piece in self._pieces():
            for start in range(piece.start, end := piece.start + piece.length, CHUNK):
                self._write(file, os.pread(self._data.fileno(), min(CHUNK, end - start), start))

    def _pieces(self) -> Iterator[_Piece]:
        for folder, _ in self._listed():
            yield from map(_Piece._make, json.loads(folder.pieces).values())
        yield from self._extra

    def _listed(self) -> Iterator[tuple[_Folder, bytes]]:
        self._list.seek(0)
        for line in self._list:
            about, _, pieces = line.decode().partition("\t")
            yield _Folder._make((*json.loads(about), pieces)), line

    def _visit(self, key: list[int | str], path: str, name: str) -> None:
        while self._ahead and self._ahead[0].key < key:
            self._ahead = next(self._old, None)
        folder, line = self._ahead if self._ahead and self._ahead[0].key == key else (None, b"")
        stamp = stamp_of_file(path)
        if not (folder and stamp and folder.stamp == stamp) or self._every_file or name == ".":
            try:
                folders, pieces = self._read(Path(path), name, json.loads(folder.pieces) if folder else {})
            except (FileNotFoundError, NotADirectoryError):
                # A folder such as feedback/ may be named in the configuration before it exists.
                self._is_settled &= len(key) == 1
                return
            line = f"{json.dumps([key, stamp, folders])}\t{json.dumps(pieces)}\n".encode()
        else:
            folders = folder.folders
        self._next_list.write(line)
        for each in folders:
            self._visit([*key, each], f"{path}/{each}", each if name == "." else f"{name}/{each}")

    def _read(
        self, folder: Path, name: str, before: dict[str, list[str]]
    ) -> tuple[list[str], dict[str, _Piece]]:
        own, old = folder.stat(), {each: _Piece._make(piece) for each, piece in before.items()}
        stamp, folders = f"{own.st_mode} {own.st_mtime_ns}", []
        is_same = "" in old and old[""].stamp == stamp
        pieces = {"": old[""] if is_same else self._pack(entry_for(name, own), stamp)}
        for path in sorted(folder.iterdir(), key=lambda path: path.name):
            try:
                if self._contents.leaves_out(folder, path.name, about := path.lstat()):
                    continue
                if stat.S_ISDIR(about.st_mode) and path not in self._contents.folders:
                    folders.append(path.name)
                    self._is_settled &= not _DRAFT.fullmatch(path.name)
                elif piece := self._piece(path, os.path.normpath(f"{name}/{path.name}"), about, old):
                    pieces[path.name] = piece
            except FileNotFoundError:
                self._is_settled = False
        return folders, pieces

    def _piece(self, path: Path, name: str, about: os.stat_result, old: dict[str, _Piece]) -> _Piece | None:
        source: Path | str | None = path
        if stat.S_ISLNK(about.st_mode) or stat.S_ISDIR(about.st_mode):
            source = self._contents.follow(path)
        elif not stat.S_ISREG(about.st_mode):
            self._contents.not_followed.add(name)
            return None
        if source is None or source == name:
            return None
        stamp = f"to {source}" if isinstance(source, str) else stamp_of_file(str(source))
        if stamp and path.name in old and old[path.name].stamp == stamp:
            return old[path.name]
        if isinstance(source, str):
            link = os.path.relpath(f"/{source}", Path("/", name).parent)
            return self._pack(entry_for(name, about, link), stamp)
        return self._pack_file(name, source, stamp)

    def _pack_file(self, name: str, path: Path, stamp: str) -> _Piece:
        # It may have been swapped for a link or a pipe since it was looked at.
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            for _ in range(_TRIES_AT_A_SHRINKING_FILE):
                with contextlib.suppress(EOFError):
                    file.seek(0)
                    return self._pack(entry_for(name, os.fstat(file.fileno())), stamp, file)
        raise CourseError(f"No backup was made: {path} keeps changing. Close the program that writes it.")

    def _pack(self, entry: tarfile.TarInfo, stamp: str, content: IO[bytes] | None = None) -> _Piece:
        self._allowed -= entry.size + _COST_OF_AN_ENTRY
        if self._allowed < 0:
            raise TooMuchChanged
        start = self._data.tell()
        for chunk in packed(entry, content):
            self._write(self._data, chunk)
        return _Piece(stamp, start, self._data.tell() - start, entry.size)

    def _write(self, file: IO[bytes], chunk: bytes) -> None:
        self._unchecked += file.write(chunk)
        if self._unchecked > CHUNK:
            self._unchecked = 0
            if shutil.disk_usage(self._scratch).free < self._room_to_leave:
                raise CourseError(
                    "The backup was stopped before it filled the course's own disk. Make room, or name a "
                    "file on another disk."
                )
