"""Reads a submitted folder into memory. It never follows a link, and never changes a file."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from autograder.errors import CourseError, Held
from autograder.model.settlement import Settlement
from autograder.model.versions import digest
from autograder.submission.archive import MAX_DEPTH, is_archive, is_litter, unpack
from autograder.submission.timestamp import TIMESTAMP_FILE, read_timestamp

MAX_BYTES = 100 << 20
MAX_ENTRIES = 5000
MAX_NESTED_ARCHIVES = 3
SECRET_FILE = "submission_secret.txt"
# nbgrader's exchange needs these two to return feedback to the right submission.
RECEIPT_FILES = (TIMESTAMP_FILE, SECRET_FILE)
# Browsers and mail programs add endings of their own, as in "ps1.ipynb (1)" and "ps1.ipynb.txt".
_NOTEBOOK_NAME = re.compile(r"\.ipynb(?![^/]*\.(?:html?|pdf|py|zip|docx)$)[^/]*$", re.IGNORECASE)


class Unpacked(NamedTuple):
    # A file from an archive has a path such as "work.zip/ps1.ipynb".
    files: dict[str, bytes]
    # Why each remaining archive could not be opened.
    unopened: dict[str, str]


@dataclass
class Submission:
    """What one student handed in. All of it is untrusted."""

    # By path within the folder, with forward slashes. Hidden files, caches and the receipt are left out.
    files: dict[str, bytes] = field(default_factory=dict)
    receipt: dict[str, bytes] = field(default_factory=dict)
    # In UTC without a zone, as nbgrader stores it.
    timestamp: datetime | None = None
    # Links and special files, which are never opened.
    links: list[str] = field(default_factory=list)
    # Files and folders that lie beyond the limits on size and depth.
    unread: list[str] = field(default_factory=list)
    # Why it cannot be graded, if that is already clear.
    problem: str = ""

    @cached_property
    def unpacked(self) -> Unpacked:
        """The files, with each archive replaced by what is in it."""
        files, unopened, room = dict(self.files), {}, MAX_BYTES
        for _ in range(MAX_NESTED_ARCHIVES):
            for path in [path for path in files if is_archive(path) and path not in unopened]:
                try:
                    inner = unpack(path, files[path], room)
                except CourseError as error:
                    unopened[path] = str(error).partition(". ")[0]
                    continue
                room -= sum(map(len, inner.values()))
                del files[path]
                files |= {f"{path}/{name}": content for name, content in inner.items()}
        too_deep = {path: f"{path} lies inside too many archives" for path in files if is_archive(path)}
        return Unpacked(files, too_deep | unopened)

    def beside(self, notebook: str) -> dict[str, bytes]:
        """What a notebook finds in and below its own folder, by path from there. It may be in an archive."""
        files = self.files if notebook in self.files else self.unpacked.files
        folder = notebook[: notebook.rfind("/") + 1]
        return {path[len(folder) :]: content for path, content in files.items() if path.startswith(folder)}

    def fingerprint(self, assignment_fingerprint: str) -> str:
        facts = ascii((assignment_fingerprint, self.links, self.unread, self.problem)).encode()
        return digest({"": facts}, self.files, self.receipt)

    def in_force(self, settlement: Settlement | None) -> Settlement | None:
        """The settlement, if it is about these very files."""
        return settlement if settlement and settlement.work == self.fingerprint("") else None


def is_named_as_notebook(path: str) -> bool:
    return bool(_NOTEBOOK_NAME.search(path))


def in_reading_order(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """As `read_submission` would meet them in a folder. Of copies that look as good, the first is graded."""
    return dict(sorted(files.items(), key=lambda file: (file[0].split("/")[:-1], file[0])))


def read_submission(folder: Path, zone: tzinfo | None = None) -> Submission:
    """`zone` is the course's. It settles a timestamp that ends in an ambiguous name, such as CST."""
    submission = Submission()
    try:
        if folder.is_symlink() or folder.parent.is_symlink():
            raise Held("The submitted folder is a link, and links are not followed. Copy the files in.")
        _read_files(folder, submission)
        if TIMESTAMP_FILE in submission.receipt:
            submission.timestamp = read_timestamp(submission.receipt[TIMESTAMP_FILE], zone)
    except Held as held:
        submission.problem = str(held)
    except OSError as error:
        submission.problem = f"The submitted files could not be read: {error.strerror}."
    return submission


class _Entry(NamedTuple):
    path: str
    name: str
    # The open folder that holds it, until the walk moves on.
    descriptor: int
    about: os.stat_result


def _read_files(folder: Path, submission: Submission) -> None:
    sizes = {}
    for entry in _walk(folder):
        if stat.S_ISREG(entry.about.st_mode):
            sizes[entry.path] = entry.about.st_size
        else:
            is_folder = stat.S_ISDIR(entry.about.st_mode)
            (submission.unread if is_folder else submission.links).append(entry.path)
    # Notebooks go first and then the smallest files, so that bulky data cannot crowd out the work.
    room = MAX_BYTES
    for path in sorted(sizes, key=lambda path: (not is_named_as_notebook(path), sizes[path])):
        if sizes[path] <= room:
            room -= sizes[path]
        elif is_named_as_notebook(path):
            raise Held(f"The notebooks are over {MAX_BYTES >> 20} MB. Clear their outputs.")
        else:
            submission.unread.append(path)
            del sizes[path]
    for entry in _walk(folder):
        if entry.path in sizes:
            kept = submission.receipt if entry.path in RECEIPT_FILES else submission.files
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(entry.name, flags, dir_fd=entry.descriptor), "rb") as file:
                kept[entry.path] = file.read(sizes[entry.path]) or b""


def _walk(folder: Path) -> Iterator[_Entry]:
    """Everything but the folders that it enters."""
    seen = 0
    for at, folders, names, descriptor in os.fwalk(folder, onerror=_raise):
        inside = PurePosixPath(Path(at).relative_to(folder))
        # A Python environment holds thousands of files, and none is the student's work.
        if inside.parts and ("pyvenv.cfg" in names or "conda-meta" in folders):
            folders.clear()
            continue
        if (seen := seen + len(folders) + len(names)) > MAX_ENTRIES:
            raise Held(f"The submission has over {MAX_ENTRIES} files. Remove those that it does not need.")
        listed = sorted(name for name in (*folders, *names) if not is_litter(name))
        folders.clear()
        for name in listed:
            about = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
            if stat.S_ISDIR(about.st_mode) and len(inside.parts) < MAX_DEPTH:
                folders.append(name)
            else:
                yield _Entry(os.fsencode(inside / name).decode(errors="replace"), name, descriptor, about)


def _raise(error: OSError) -> None:
    raise error
