"""All the work that one student has handed in for one assignment, by any way, and which of it counts."""

import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.errors import Held
from autograder.model.versions import digest
from autograder.store.course import Course
from autograder.store.hand_ins import CHANGED_MARK, CHOSEN_FILE, HandIn, earlier_folders, with_records
from autograder.store.receipts import Receipt, read_record, receipt_mark, receipts_of
from autograder.store.times import from_stored, in_words
from autograder.submission.files import read_submission
from autograder.submission.timestamp import TIMESTAMP_FILE, read_timestamp


@dataclass(frozen=True)
class Work:
    # Names it in forms and receipts, and stays the same whether or not it counts.
    key: str
    # In UTC without a zone.
    time: datetime | None
    # Where its files are.
    folder: Path
    # None if it came another way, or if staff have changed its files or its time since it came.
    receipt: Receipt | None = None
    is_changed_by_staff: bool = False

    def files(self, course: Course) -> dict[str, bytes]:
        return self.receipt.files(course) if self.receipt else read_submission(self.folder).files

    def time_in_words(self, course: Course) -> str:
        """To the second, since several hand-ins may share a minute. It is "" if there is no time."""
        return in_words(from_stored(self.time, course.settings.zone), with_seconds=True) if self.time else ""

    def to_place(self, course: Course) -> dict[str, bytes]:
        """Its files and our records, as they are in submitted/ while it counts."""
        if self.receipt is None:
            return with_records(course, self.folder)
        hand_in = HandIn(self.files(course), self.time, receipt=self.key)
        return hand_in.files | hand_in.records()


@dataclass(frozen=True)
class WorkHistory:
    # Oldest first.
    works: list[Work]
    receipts: list[Receipt]
    # What is in submitted/, and whether staff chose it.
    counting: Work | None
    is_chosen: bool

    @property
    def counting_key(self) -> str:
        return self.counting.key if self.counting else ""

    def find(self, key: str | None) -> Work | None:
        return next((work for work in self.works if work.key == key), None)

    def number(self, work: Work) -> int:
        """Its place in the list that students and staff see."""
        return [each.key for each in self.works].index(work.key) + 1

    def before(self, receipt: Receipt) -> Work | None:
        """The work that this one took the place of."""
        if receipt.replaces is not None:
            return self.find(receipt.replaces)
        earlier = [each for each in self.receipts if each.time < receipt.time and each.outcome != "undone"]
        return self.find(earlier[-1].key) if earlier else None


def work_of(course: Course, receipt: Receipt) -> Work:
    return Work(receipt.key, receipt.time, receipt.folder(course) / "files", receipt)


def work_history(course: Course, student: str, assignment_id: str) -> WorkHistory:
    receipts, folder = receipts_of(course, student, assignment_id), course.submitted(student, assignment_id)
    works = {receipt.key: work_of(course, receipt) for receipt in receipts}
    for kept in earlier_folders(course, student, assignment_id):
        work = _identify(course, kept, receipts, may_differ=(kept / CHANGED_MARK).exists())
        works.setdefault(work.key, work)
    counting = _identify(course, folder, receipts, may_differ=True) if folder.exists() else None
    if counting:
        works[counting.key] = counting
    in_order = sorted(works.values(), key=lambda work: work.time or _first_seen(work.folder))
    return WorkHistory(in_order, receipts, counting, (folder / CHOSEN_FILE).exists())


def time_of(course: Course, folder: Path) -> datetime | None:
    """When the work in this folder was handed in. None of its files is read."""
    with contextlib.suppress(Held):
        if written := read_record(folder, TIMESTAMP_FILE):
            return read_timestamp(written.encode(), course.settings.zone)
    return None


def _identify(course: Course, folder: Path, receipts: list[Receipt], may_differ: bool) -> Work:
    """A folder is a receipt's work only while it has that work's files and time."""
    time, mark = time_of(course, folder), receipt_mark(folder)
    receipt = next((each for each in receipts if (each.key == mark if mark else each.time == time)), None)
    came = work_of(course, receipt) if receipt and receipt.time == time else None
    if came and not may_differ:
        return came
    files = read_submission(folder).files
    if came and files == read_submission(came.folder).files:
        return came
    key = digest({"": ascii(time).encode()}, files)[:16]
    return Work(key, time, folder, is_changed_by_staff=receipt is not None)


def _first_seen(folder: Path) -> datetime:
    try:
        return datetime.fromtimestamp(min(p.lstat().st_mtime for p in folder.iterdir()), UTC).replace(
            tzinfo=None
        )
    except (OSError, ValueError):
        return datetime.min
