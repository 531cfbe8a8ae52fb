"""Reads a submitted folder into memory. It never follows a link, and never changes a file."""

import os
import re
import stat
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dateutil import parser

from autograder.errors import Held
from autograder.model.versions import digest

MAX_BYTES = 100 << 20
MAX_MODULE_BYTES = 1 << 20
MAX_NOTEBOOKS = 20
MAX_ENTRIES = 5000
MAX_DEPTH = 3
TIMESTAMP_FILE = "timestamp.txt"
SECRET_FILE = "submission_secret.txt"
# nbgrader's exchange needs these two to return feedback to the right submission.
RECEIPT_FILES = (TIMESTAMP_FILE, SECRET_FILE)
# Browsers and mail programs add an ending of their own.
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_CLUTTER = ("__MACOSX", "__pycache__", "venv", "node_modules", "Thumbs.db", "desktop.ini")


@dataclass
class Submission:
    # By path within the folder.
    notebooks: dict[str, bytes] = field(default_factory=dict)
    modules: dict[str, bytes] = field(default_factory=dict)
    receipt: dict[str, bytes] = field(default_factory=dict)
    # In UTC without a zone, as nbgrader stores it.
    timestamp: datetime | None = None
    links: list[str] = field(default_factory=list)
    # Other files, and folders that are too deep.
    unread: list[str] = field(default_factory=list)
    # Why it cannot be graded, if that is already clear.
    problem: str = ""

    def fingerprint(self, assignment_fingerprint: str) -> str:
        facts = ascii((assignment_fingerprint, self.links, self.unread, self.problem)).encode()
        return digest({"": facts}, self.notebooks, self.modules, self.receipt)


def read_submission(folder: Path) -> Submission:
    submission = Submission()
    try:
        if folder.is_symlink() or folder.parent.is_symlink():
            raise Held("The submitted folder is a link, and links are not followed. Copy the files in.")
        _read_files(folder, submission)
        submission.timestamp = _read_timestamp(submission.receipt.get(TIMESTAMP_FILE))
    except Held as held:
        submission.problem = str(held)
    except OSError as error:
        submission.problem = f"The submitted files could not be read: {error.strerror}."
    return submission


def _read_files(folder: Path, submission: Submission) -> None:
    room, seen = MAX_BYTES, 0
    for at, folders, names, descriptor in os.fwalk(folder, onerror=_raise):
        inside = Path(at).relative_to(folder)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _CLUTTER)
        if len(inside.parts) == MAX_DEPTH:
            submission.unread += [_printable(inside / name) for name in folders]
            folders.clear()
        if (seen := seen + len(folders) + len(names)) > MAX_ENTRIES:
            raise Held(f"The submission has over {MAX_ENTRIES} files. Remove all but the notebook.")
        for name in sorted(names):
            if name.startswith(".") or name in _CLUTTER:
                continue
            path = _printable(inside / name)
            if path in RECEIPT_FILES:
                kept = submission.receipt
            elif _NOTEBOOK.search(name):
                kept = submission.notebooks
            elif name.endswith(".py") and name[:-3].isidentifier():
                kept = submission.modules
            else:
                submission.unread.append(path)
                continue
            about = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
            if not stat.S_ISREG(about.st_mode):
                submission.links.append(path)
            elif kept is not submission.modules or about.st_size <= MAX_MODULE_BYTES:
                if (room := room - about.st_size) < 0:
                    raise Held(f"The submission is over {MAX_BYTES >> 20} MB. Clear the notebook's outputs.")
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with os.fdopen(os.open(name, flags, dir_fd=descriptor), "rb") as file:
                    kept[path] = file.read(about.st_size)
    if len(submission.notebooks) > MAX_NOTEBOOKS:
        raise Held(f"The submission has over {MAX_NOTEBOOKS} notebooks. Remove all but the one to grade.")


def _read_timestamp(content: bytes | None) -> datetime | None:
    if content is None:
        return None
    try:
        moment = parser.parse(content[:100].decode("utf-8-sig"))
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise Held(f"{TIMESTAMP_FILE} holds no date. Write one such as 2027-03-01 17:00:00 UTC.") from None


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _raise(error: OSError) -> None:
    raise error
