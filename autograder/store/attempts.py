"""Puts an imported attempt in submitted/, and keeps whatever it replaces in superseded/."""

import contextlib
import shutil
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from autograder.files import read_folder, replace_folder
from autograder.store.course import Course
from autograder.submission.files import RECEIPT_FILES, TIMESTAMP_FILE, read_submission

# In a submission's folder: the LMS called it late, and gave no time.
LATE_MARK = ".late"
ATTACHMENT_FILE = ".attempt"

Outcome = Literal["new", "replaced", "unchanged", "older"]


@dataclass(frozen=True)
class Attempt:
    files: dict[str, bytes]
    # In UTC without a zone.
    timestamp: datetime | None = None
    # Canvas's number for the latest upload in it.
    attachment: int = 0
    late: bool = False

    def with_records(self) -> dict[str, bytes]:
        records = {
            TIMESTAMP_FILE: self.timestamp and f"{self.timestamp:%Y-%m-%d %H:%M:%S.%f} UTC",
            ATTACHMENT_FILE: self.attachment,
            LATE_MARK: self.late and "The LMS marked this submission late.\n",
        }
        return self.files | {name: str(value).encode() for name, value in records.items() if value}


def store(course: Course, student: str, assignment_id: str, attempt: Attempt) -> Outcome:
    folder = course.submitted(student, assignment_id)
    if not folder.exists():
        replace_folder(folder, attempt.with_records())
        return "new"
    current, shelf = _read(folder), _shelf(course, student, assignment_id)
    if attempt.files == current.files:
        attempt = replace(attempt, timestamp=attempt.timestamp or current.timestamp)
        # A late mark counts only where there is no time.
        if attempt.timestamp == current.timestamp and (attempt.timestamp or attempt.late == current.late):
            return "unchanged"
    elif _is_older(attempt, current, shelf):
        set_aside(course, student, assignment_id, attempt)
        return "older"
    # The old folder is moved, and only once the new one is complete, so a crash loses neither.
    incoming = folder.with_name(f".{folder.name}.incoming")
    replace_folder(incoming, attempt.with_records())
    shutil.move(folder, _next_place(shelf))
    incoming.rename(folder)
    return "replaced"


def set_aside(course: Course, student: str, assignment_id: str, attempt: Attempt) -> None:
    if not _is_on(shelf := _shelf(course, student, assignment_id), attempt):
        replace_folder(_next_place(shelf), attempt.with_records())


def _is_older(attempt: Attempt, current: Attempt, shelf: Path) -> bool:
    if attempt.attachment and current.attachment:
        return attempt.attachment < current.attachment
    if attempt.timestamp and current.timestamp:
        return attempt.timestamp < current.timestamp
    return _is_on(shelf, attempt)


def _read(folder: Path) -> Attempt:
    files = read_folder(folder)
    timestamp = read_submission(folder).timestamp if TIMESTAMP_FILE in files else None
    attachment = 0
    with contextlib.suppress(FileNotFoundError, ValueError):
        attachment = int((folder / ATTACHMENT_FILE).read_bytes())
    own = {name: content for name, content in files.items() if name not in RECEIPT_FILES}
    return Attempt(own, timestamp, attachment, (folder / LATE_MARK).exists())


def _shelf(course: Course, student: str, assignment_id: str) -> Path:
    return course.root / "superseded" / student / assignment_id


def _is_on(shelf: Path, attempt: Attempt) -> bool:
    return any(_read(kept).files == attempt.files for kept in shelf.glob("[!.]*/"))


def _next_place(shelf: Path) -> Path:
    shelf.mkdir(parents=True, exist_ok=True)
    taken = [int(kept.name) for kept in shelf.iterdir() if kept.name.isdecimal()]
    return shelf / str(max(taken, default=0) + 1)
