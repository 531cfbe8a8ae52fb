"""A backup's format: a .tar.gz with a manifest first, and then the course's folder.

Each entry is compressed by itself, which gzip allows. So entries that were packed apart can be joined.
"""

import contextlib
import gzip
import io
import os
import re
import stat
import tarfile
import zlib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import AwareDatetime, BaseModel, NonNegativeInt, StringConstraints

from autograder.errors import CourseError

FORMAT = 1
MANIFEST, FOLDER = "bvkit-backup.json", "course"
CHUNK = 1 << 20
END = gzip.compress(bytes(2 * tarfile.BLOCKSIZE), mtime=0)
# tarfile reads an entry's header into memory, however long it says that it is.
_LONGEST_HEADER = 1 << 17
_GZIP = 16 + zlib.MAX_WBITS


class _Version(BaseModel):
    """What the manifest of every format has."""

    format: int
    bvkit: Annotated[str, StringConstraints(pattern=r"^[\w.+!-]{1,50}$")]


class Manifest(_Version):
    course: str
    taken: AwareDatetime
    original: str
    # Of the entries after this one.
    entries: NonNegativeInt
    size: NonNegativeInt
    # nbgrader's options that say where things are, as they must be in a copy.
    options: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z]+\.[a-z_]+$")], str]


class Unsound(CourseError):
    """The message goes on from the file's name."""


def packed(entry: tarfile.TarInfo, content: IO[bytes] | None = None) -> Iterator[bytes]:
    """Raises EOFError if the content is shorter than the entry says."""
    packer, left = zlib.compressobj(3, wbits=_GZIP), entry.size
    yield packer.compress(entry.tobuf(tarfile.PAX_FORMAT, "utf-8"))
    while content and left:
        if not (chunk := content.read(min(left, CHUNK))):
            raise EOFError
        left -= len(chunk)
        yield packer.compress(chunk)
    yield packer.compress(bytes(-entry.size % tarfile.BLOCKSIZE)) + packer.flush()


def entry_for(name: str, about: os.stat_result, link: str = "") -> tarfile.TarInfo:
    """`name` is from the course's folder, which is itself "."."""
    entry = tarfile.TarInfo(FOLDER if name == "." else f"{FOLDER}/{name}")
    entry.mode, entry.mtime = about.st_mode & 0o777, about.st_mtime
    if link:
        entry.type, entry.linkname = tarfile.SYMTYPE, link
    elif stat.S_ISDIR(about.st_mode):
        entry.type = tarfile.DIRTYPE
    else:
        entry.size = about.st_size
    return entry


def packed_manifest(manifest: Manifest) -> bytes:
    entry, content = tarfile.TarInfo(MANIFEST), manifest.model_dump_json(indent=1).encode()
    entry.size, entry.mode, entry.mtime = len(content), 0o600, int(manifest.taken.timestamp())
    return b"".join(packed(entry, io.BytesIO(content)))


def is_a_backup(path: Path | str) -> bool:
    """By how it starts."""
    try:
        with gzip.open(path) as file:
            return file.read(len(MANIFEST) + 1) == f"{MANIFEST}\0".encode()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


class Reader:
    """Goes through a backup once, and trusts nothing in it. It is sound only if `entries` ends well."""

    def __init__(self, file: IO[bytes]) -> None:
        self._stream = _Rationed(gzip.GzipFile(fileobj=file, mode="rb"))
        foreign = "is not a file that `bvkit backup` made"
        with _failing_as(f"{foreign}, or is damaged"):
            self._tar = tarfile.open(fileobj=self._stream, mode="r|", encoding="utf-8")  # type: ignore[call-overload]  # noqa: SIM115
            first = self._tar.next()
            if not first or first.name != MANIFEST or not _is_plain(first) or first.size > _LONGEST_HEADER:
                raise Unsound(foreign)
            text = b"".join(self.content(first))
            made_by = _Version.model_validate_json(text)
            if made_by.format > FORMAT or _numbers(made_by.bvkit) > _numbers(version("bvkit")):
                raise Unsound(f"was made by a newer bvkit, {made_by.bvkit}. Install that one, or a later one")
            self.manifest = Manifest.model_validate_json(text)

    def entries(self) -> Iterator[tuple[str, tarfile.TarInfo]]:
        """Each with its path from the course's folder."""
        count, size = self.manifest.entries, self.manifest.size
        with _failing_as():
            while entry := self._next():
                top, *parts = entry.name.split("/")
                if (
                    top != FOLDER
                    or {"", ".", ".."}.intersection(parts)
                    or "\0" in entry.name + entry.linkname
                ):
                    raise Unsound(f"has a path that leads outside the course, {entry.name[:200]!r}")
                if not (entry.isdir() or (parts and (entry.issym() or _is_plain(entry)))):
                    raise Unsound(f"has {entry.name[:200]!r}, which is of a kind that no backup holds")
                count, size = count - 1, size - entry.size
                if min(count, size, entry.size) < 0:
                    raise Unsound("holds more than it says that it does")
                self._stream.allowed += entry.size
                yield "/".join(parts) or ".", entry
            # gzip compares its last checksum only at the end.
            while self._stream.read(tarfile.RECORDSIZE):
                pass
            if count or size:
                raise EOFError

    def content(self, entry: tarfile.TarInfo) -> Iterator[bytes]:
        with _failing_as():
            file = self._tar.extractfile(entry)
            while chunk := file.read(min(entry.size, CHUNK)):
                yield chunk

    def _next(self) -> Any:
        # The last entry may have been passed over, so what was allowed for it still is.
        self._stream.allowed += _LONGEST_HEADER
        # It would remember every entry.
        self._tar.members.clear()
        entry, self._stream.allowed = self._tar.next(), _LONGEST_HEADER
        return entry


class _Rationed:
    def __init__(self, file: gzip.GzipFile) -> None:
        self._file, self.allowed = file, _LONGEST_HEADER

    def read(self, size: int) -> bytes:
        self.allowed -= len(chunk := self._file.read(size))
        if self.allowed < 0:
            raise Unsound("holds more than it says that it does")
        return chunk


@contextlib.contextmanager
def _failing_as(words: str = "is damaged, or was cut short") -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError):
        raise Unsound(words) from None


def _is_plain(entry: tarfile.TarInfo) -> bool:
    return entry.isreg() and not entry.issparse()


def _numbers(version_name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version_name)[:3]]
