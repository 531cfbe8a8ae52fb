"""Puts handed-in work in submitted/, and keeps whatever it replaces in superseded/.

The work in submitted/ is the work that counts: the grader reads it, and the pages are told from it. Whoever
changes it holds `course.handing_in(student)`.
"""

import contextlib
import ctypes
import hmac
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from autograder.files import replace_folder, write_whole
from autograder.model.versions import digest
from autograder.store import places
from autograder.store.course import Course
from autograder.store.receipts import RECEIPT_MARK, confirm_placed, flush, read_record, receipts_of
from autograder.store.returned import KeptFeedback
from autograder.store.times import stored_now
from autograder.submission.files import RECEIPT_FILES, read_submission
from autograder.submission.timestamp import TIMESTAMP_FILE

# Our records in a submission's folder. The first four hold the fields of `HandIn` of the same names.
LATE_MARK = ".late"
DRAFT_MARK = ".draft"
ATTACHMENT_FILE = ".attempt"
TEAM_FILE = ".team"
# A digest of the files as they arrived, by which they are still known after staff have repaired them.
ARRIVAL_FILE = ".arrived"
# When staff chose this work. Nothing that was handed in before then takes its place.
CHOSEN_FILE = ".chosen"
# On work in superseded/ whose files are no longer those that arrived.
CHANGED_MARK = ".changed"
# These tell how far a change got before a crash. One is on the work that is being replaced, and the other on
# new work for which the old is moved away first.
_OUTGOING_MARK = ".outgoing"
_AWAITED_MARK = ".awaited"

# "updated": the same files, with another time or status. The last three were set aside: "undated" could not
# be told to be later than work with a receipt, and "overruled" came before staff chose other work.
Placement = Literal["new", "replaced", "updated", "unchanged", "older", "undated", "overruled"]
_FROM_WORKING_FOLDER, _RENAME_EXCHANGE = -100, 2


@dataclass(frozen=True)
class HandIn:
    """What a student handed in at one time."""

    files: dict[str, bytes]
    # In UTC without a zone.
    timestamp: datetime | None = None
    # Canvas's number for the latest upload in it.
    attachment: int = 0
    # The LMS called it late.
    late: bool = False
    # Uploaded to Moodle, but never confirmed as the submission.
    draft: bool = False
    # The key of its receipt, if it came through the site.
    receipt: str = ""
    # From `signed_team`. Students who have the same one handed it in together.
    team: str = ""

    @property
    def digest(self) -> str:
        return digest({name: content for name, content in self.files.items() if name not in RECEIPT_FILES})

    def records(self) -> dict[str, bytes]:
        records = {
            TIMESTAMP_FILE: self.timestamp and f"{self.timestamp:%Y-%m-%d %H:%M:%S.%f} UTC",
            ATTACHMENT_FILE: self.attachment,
            LATE_MARK: self.late and "The LMS marked this submission late.\n",
            DRAFT_MARK: self.draft and "The LMS had this as a draft.\n",
            ARRIVAL_FILE: self.digest,
            RECEIPT_MARK: self.receipt,
            TEAM_FILE: self.team,
        }
        return {name: str(value).encode() for name, value in records.items() if value}


def store(
    course: Course, student: str, assignment_id: str, work: HandIn, override: bool = False
) -> Placement:
    """For work from elsewhere. The latest counts, or with `override` even older work."""
    finish_placing(course, student, assignment_id)
    folder = course.submitted(student, assignment_id)
    if not folder.exists():
        place(course, student, assignment_id, work.files | work.records())
        return "new"
    current, earlier = read_hand_in(course, folder), superseded(course, student, assignment_id)
    times = {receipt.time for receipt in receipts_of(course, student, assignment_id)}
    has_receipt = bool(current.receipt) or current.timestamp in times
    if has_work(course, folder, work):
        is_earlier = work.timestamp and current.timestamp and work.timestamp < current.timestamp
        return "unchanged" if has_receipt and not is_earlier else _update_records(folder, work, current)
    placement: Placement = "replaced"
    if has_receipt and work.timestamp is None:
        placement = "undated"
    elif not override and _is_older(course, work, current, earlier):
        placement = "older"
    elif (chosen := _chosen_at(folder)) and (
        _is_kept_in(course, earlier, work) or (work.timestamp and work.timestamp < chosen)
    ):
        placement = "overruled"
    if placement == "replaced":
        place(course, student, assignment_id, work.files | work.records())
        if work.timestamp is None:
            # Feedback is returned on the work of one time, so that on other undated work would cover this.
            KeptFeedback(course, student, assignment_id, None).remove()
    else:
        set_aside(course, student, assignment_id, work)
    return placement


def place(
    course: Course, student: str, assignment_id: str, files: dict[str, bytes], is_chosen: bool = False
) -> None:
    """Make these files the work that counts. If it raises, the old work stands."""
    finish_placing(course, student, assignment_id)
    folder = course.submitted(student, assignment_id)
    incoming, moved = _incoming(folder), None
    chosen = {CHOSEN_FILE: stored_now().isoformat().encode()} if is_chosen else {}
    try:
        replace_folder(incoming, files | chosen)
        flush(incoming)
        if not os.path.lexists(folder):
            incoming.rename(folder)
        else:
            aside = _ready_to_supersede(course, student, assignment_id)
            if not _swap(incoming, folder):
                (incoming / _AWAITED_MARK).touch()
                moved = shutil.move(folder, aside)
                incoming.rename(folder)
    except OSError:
        if moved:
            shutil.move(moved, folder)
        shutil.rmtree(incoming, ignore_errors=True)
        raise
    # It counts now. Whatever fails from here on is done before the next change.
    with contextlib.suppress(OSError):
        flush(folder, with_contents=False)
        finish_placing(course, student, assignment_id)


def withdraw(course: Course, student: str, assignment_id: str) -> None:
    """Leave no work that counts."""
    finish_placing(course, student, assignment_id)
    _ready_to_supersede(course, student, assignment_id)
    (folder := course.submitted(student, assignment_id)).rename(_incoming(folder))
    with contextlib.suppress(OSError):
        finish_placing(course, student, assignment_id)


def finish_placing(course: Course, student: str, assignment_id: str) -> None:
    """If a change of the work that counts was cut short, complete it or clear it away."""
    folder = course.submitted(student, assignment_id)
    incoming, earlier = _incoming(folder), superseded(course, student, assignment_id)
    if _is_outgoing(incoming) and _is_spare(incoming, earlier):
        # Without its marks it is cleared away, or a student could fill the disk by undoing and putting back.
        for mark in (_AWAITED_MARK, _OUTGOING_MARK):
            (incoming / mark).unlink(missing_ok=True)
    if _is_outgoing(incoming):
        shutil.move(incoming, next_place(earlier))
    elif (incoming / _AWAITED_MARK).exists() and not os.path.lexists(folder):
        incoming.rename(folder)
    else:
        shutil.rmtree(incoming, ignore_errors=True)
    confirm_placed(course, student, assignment_id)


def earlier_folders(course: Course, student: str, assignment_id: str) -> list[Path]:
    """Of the work that was replaced or set aside."""
    kept = sorted(superseded(course, student, assignment_id).glob("[!.]*/"))
    incoming = _incoming(course.submitted(student, assignment_id))
    return [*kept, incoming] if _is_outgoing(incoming) else kept


def with_records(course: Course, folder: Path) -> dict[str, bytes]:
    """All that `place` needs to make the work in this folder count again."""
    submission = read_submission(folder, course.settings.zone)
    names = (LATE_MARK, DRAFT_MARK, ATTACHMENT_FILE, ARRIVAL_FILE, RECEIPT_MARK, TEAM_FILE)
    records = {name: read_record(folder, name).encode() for name in names if (folder / name).exists()}
    return submission.files | submission.receipt | records


def superseded(course: Course, student: str, assignment_id: str) -> Path:
    return places.SUPERSEDED.at(course, student, assignment_id)


def set_aside(course: Course, student: str, assignment_id: str, work: HandIn) -> None:
    if not _is_kept_in(course, earlier := superseded(course, student, assignment_id), work):
        replace_folder(next_place(earlier), work.files | work.records())


def has_work(course: Course, folder: Path, work: HandIn) -> bool:
    """Whether the folder has this work, as it arrived or as staff have since repaired it."""
    if not folder.is_dir():
        return False
    arrived = read_record(folder, ARRIVAL_FILE)
    if arrived == work.digest:
        return True
    kept = read_hand_in(course, folder)
    if kept.digest == work.digest:
        return True
    # With no digest on record, only Canvas's number for the upload can tell.
    return not arrived and work.attachment > 0 and work.attachment == kept.attachment


def read_hand_in(course: Course, folder: Path) -> HandIn:
    submission, attachment = (
        read_submission(folder, course.settings.zone),
        read_record(folder, ATTACHMENT_FILE),
    )
    late, draft = ((folder / mark).exists() for mark in (LATE_MARK, DRAFT_MARK))
    number = int(attachment) if attachment.isdecimal() else 0
    receipt, team = (read_record(folder, name) for name in (RECEIPT_MARK, TEAM_FILE))
    return HandIn(submission.files, submission.timestamp, number, late, draft, receipt, team)


def signed_team(course: Course, name: str) -> str:
    """nbgrader's exchange collects hidden files too, so students who copy could claim to be a team."""
    return name and f"{hmac.digest(str(course.settings.seed).encode(), name.encode(), 'sha256').hex()} {name}"


def teams(course: Course, assignment_id: str, students: Iterable[str]) -> dict[str, str]:
    """The name of the team behind each student's work that counts, where an import recorded one."""
    found = {}
    for student in students:
        record = read_record(course.submitted(student, assignment_id), TEAM_FILE)
        if (name := record.partition(" ")[2]) and record == signed_team(course, name):
            found[student] = name
    return found


def _update_records(folder: Path, work: HandIn, current: HandIn) -> Placement:
    """Leaves the student's files, and so any repair, alone."""
    if work.timestamp is None:
        # This import has no time, so keep what an earlier one recorded.
        work = replace(work, timestamp=current.timestamp, draft=current.draft)
    # A late mark counts only where there is no time.
    same_time = work.timestamp == current.timestamp and (work.timestamp or work.late == current.late)
    if same_time and work.draft == current.draft and work.team in ("", current.team):
        return "unchanged"
    records = {name: work.files[name] for name in RECEIPT_FILES if name in work.files} | work.records()
    for mark in {LATE_MARK, DRAFT_MARK} - records.keys():
        (folder / mark).unlink(missing_ok=True)
    for name, content in records.items():
        write_whole(folder / name, content)
    return "updated"


def _is_older(course: Course, work: HandIn, current: HandIn, earlier: Path) -> bool:
    if work.attachment and current.attachment:
        return work.attachment < current.attachment
    if work.timestamp and current.timestamp:
        return work.timestamp < current.timestamp
    return _is_kept_in(course, earlier, work)


def _chosen_at(folder: Path) -> datetime | None:
    try:
        return datetime.fromisoformat(read_record(folder, CHOSEN_FILE))
    except ValueError:
        return None


def _incoming(folder: Path) -> Path:
    """Holds the new work until the two are swapped, and then the old."""
    return folder.with_name(f".{folder.name}.incoming")


def _is_outgoing(folder: Path) -> bool:
    return folder.is_symlink() or (folder / _OUTGOING_MARK).exists()


def _swap(one: Path, other: Path) -> bool:
    """In one step, so that no reader and no crash finds the student with no work. Not every system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = _FROM_WORKING_FOLDER, bytes(one), _FROM_WORKING_FOLDER, bytes(other), _RENAME_EXCHANGE
    return rename is not None and rename(*arguments) == 0


def _ready_to_supersede(course: Course, student: str, assignment_id: str) -> Path:
    """Where the work that counts is to be kept."""
    folder = course.submitted(student, assignment_id)
    if not folder.is_symlink():
        (folder / _OUTGOING_MARK).touch()
        if read_hand_in(course, folder).digest != read_record(folder, ARRIVAL_FILE):
            (folder / CHANGED_MARK).touch()
    return next_place(superseded(course, student, assignment_id))


def _is_spare(folder: Path, earlier: Path) -> bool:
    """Whether it is a receipt's work, as it came, of which there is such a copy in superseded/ already."""

    def as_it_came(each: Path) -> list[str] | None:
        records = [read_record(each, name) for name in (RECEIPT_MARK, TIMESTAMP_FILE, ARRIVAL_FILE)]
        return records if all(records) and not (each.is_symlink() or (each / CHANGED_MARK).exists()) else None

    return (own := as_it_came(folder)) is not None and own in map(as_it_came, earlier.glob("[!.]*/"))


def _is_kept_in(course: Course, earlier: Path, work: HandIn) -> bool:
    return any(has_work(course, kept, work) for kept in earlier.glob("[!.]*/"))


def next_place(earlier: Path) -> Path:
    """The next numbered folder in one student's part of superseded/."""
    earlier.mkdir(parents=True, exist_ok=True)
    taken = [int(kept.name) for kept in earlier.iterdir() if kept.name.isdecimal()]
    return earlier / str(max(taken, default=0) + 1)
