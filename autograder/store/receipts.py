"""received/STUDENT/STUDENT+ASSIGNMENT+KEY/: everything that was handed in on the site, as it arrived.

A folder starts as a draft, and is a receipt from the moment that its work is in submitted/. That is one step,
so no failure can leave a receipt for work that never came to count.
"""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, NaiveDatetime

from autograder.files import read_folder, replace_folder, write_whole
from autograder.store.course import ANY, Course, names_in
from autograder.store.places import RECEIVED, entries_of
from autograder.store.returned import read_grant

# In a submission's folder: the key of the receipt that it came with.
RECEIPT_MARK = ".receipt"
_RECEIPT_FILE = "receipt.json"
_DRAFT_MARK = ".draft"
_TIME_IN_KEY = "%Y%m%dT%H%M%S.%f"
# A key starts with a time, in our form or in that of nbgrader's exchange.
_ASSIGNMENT_AND_KEY = re.compile(r"(.+?)\+(\d{4}-?\d\d-?\d\d[T ].*)")

# "waiting": not yet dealt with. "kept": not graded on submit. "replaced": a newer one came first.
# "undone": the student took it back. Only "returned" uses up an attempt.
Fate = Literal["waiting", "kept", "replaced", "held", "graded", "returned", "undone"]


class Receipt(BaseModel):
    # These three are read from the folder's place, so that moving the folder is all that a rename takes.
    student: str = Field(default="", exclude=True)
    assignment: str = Field(default="", exclude=True)
    name: str = Field(default="", exclude=True)
    # In UTC without a zone.
    time: NaiveDatetime
    # The names of the assignment's notebooks that it has, without .ipynb.
    notebooks: list[str]
    outcome: Fate = "waiting"
    # The files that are graded as those notebooks, and other copies of them that came too.
    taken: list[str] = []
    passed_over: list[str] = []
    # The questions with no answer, and the notebooks that were not sent.
    blank: list[str] = []
    absent: list[str] = []
    size: int = 0
    # The key of the work that counted before it, or "" if none did. Older receipts do not say.
    replaces: str | None = None
    # What the student was asked about: the answers that it loses, whether it makes their work late, and
    # whether it replaces work although its answers could not be looked over.
    loses: list[str] = []
    makes_late: bool = False
    is_unchecked: bool = False
    by_staff: bool = False
    # Its file was damaged, so this is what could be told from the folder.
    is_recovered: bool = False
    # The file has not been written again since.
    is_damaged: bool = Field(default=False, exclude=True)

    @property
    def key(self) -> str:
        return split_name(self.student, self.name)[1]

    @property
    def doubts(self) -> tuple[list[str], bool, bool]:
        return self.loses, self.makes_late, self.is_unchecked

    def folder(self, course: Course) -> Path:
        return RECEIVED.at(course, self.student) / self.name

    def files(self, course: Course) -> dict[str, bytes]:
        return read_folder(self.folder(course) / "files")

    def save_outcome(self, course: Course, outcome: Fate) -> None:
        write_whole(self.folder(course) / _RECEIPT_FILE, self._with(outcome), durable=True)

    @contextlib.contextmanager
    def saving_outcome(self, course: Course, outcome: Fate) -> Iterator[None]:
        """Save it if the block succeeds. The writing comes first, so a full disk stops both."""
        write_whole(ready := self.folder(course) / ".outcome", self._with(outcome), durable=True)
        yield
        # The work has moved, and must not be reported as a failure.
        with contextlib.suppress(OSError):
            ready.replace(ready.with_name(_RECEIPT_FILE))

    def _with(self, outcome: Fate) -> str:
        return self.model_copy(update={"outcome": outcome}).model_dump_json(indent=1)


def new_name(student: str, assignment_id: str, time: datetime) -> str:
    """It has the form of the names in nbgrader's exchange."""
    return f"{student}+{assignment_id}+{time:{_TIME_IN_KEY}}+{secrets.token_hex(4)}"


def split_name(student: str, name: str) -> tuple[str, str]:
    """The assignment and the key in the name of one of this student's folders."""
    rest = name.removeprefix(f"{student}+") if name.startswith(f"{student}+") else name.partition("+")[2]
    if found := _ASSIGNMENT_AND_KEY.fullmatch(rest):
        return found[1], found[2]
    assignment_id, _, key = rest.partition("+")
    return assignment_id, key


def keep(course: Course, receipt: Receipt, files: Mapping[str, bytes], as_draft: bool = False) -> None:
    """Once this returns, the work outlives a crash or a power cut."""
    inside = {f"files/{path}": content for path, content in files.items()}
    inside[_RECEIPT_FILE] = receipt.model_dump_json(indent=1).encode()
    replace_folder(receipt.folder(course), inside | ({_DRAFT_MARK: b""} if as_draft else {}))
    flush(receipt.folder(course))


def flush(folder: Path, with_contents: bool = True) -> None:
    """Wait until a new folder, and its place in the course, are on the disk itself."""
    for path in (*(folder.rglob("*") if with_contents else ()), folder, *folder.parents[:3]):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def receipts_of(course: Course, student: str, assignment_id: str | None = None) -> list[Receipt]:
    """Oldest first."""
    found = (r for r in _all_of(course, student, assignment_id) if not _is_draft(course, r))
    return sorted(found, key=lambda receipt: (receipt.time, receipt.name))


def drafts_of(course: Course, student: str, assignment_id: str | None = None) -> list[Receipt]:
    """Work that was sent and never came to count, as while the student is asked whether they mean it."""
    return [receipt for receipt in _all_of(course, student, assignment_id) if _is_draft(course, receipt)]


def discard(course: Course, draft: Receipt) -> None:
    if _is_draft(course, draft):
        # It is hidden first, since half of it, without its mark, would pass for a receipt.
        with contextlib.suppress(OSError):
            shutil.rmtree(draft.folder(course).rename(draft.folder(course).with_name(f".{draft.key}")))


def confirm_placed(course: Course, student: str, assignment_id: str) -> None:
    """Let the receipt of the work in submitted/ stay one when that work has been replaced."""
    if key := receipt_mark(course.submitted(student, assignment_id)):
        for name in entries_of(folder := RECEIVED.at(course, student)):
            if name.endswith(key) and (mark := folder / name / _DRAFT_MARK).exists():
                mark.unlink(missing_ok=True)
                flush(mark.parent, with_contents=False)


def receipt_mark(folder: Path) -> str:
    return read_record(folder, RECEIPT_MARK)


def read_record(folder: Path, name: str) -> str:
    """One of our short notes in a submission's folder, or ""."""
    path = folder / name
    if path.is_symlink() or not path.is_file():
        return ""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(300).decode(errors="replace").strip()
    return ""


def senders(course: Course) -> list[str]:
    return names_in(RECEIVED.at(course) / ANY)


def attempts_left(course: Course, receipts: Iterable[Receipt]) -> int:
    """`receipts` are one student's, for one assignment."""
    return max(
        0, course.settings.hub.feedback_attempts - sum(each.outcome == "returned" for each in receipts)
    )


def _is_draft(course: Course, receipt: Receipt) -> bool:
    if (folder := receipt.folder(course)).exists() and not (folder / _DRAFT_MARK).exists():
        return False
    return receipt_mark(course.submitted(receipt.student, receipt.assignment)) != receipt.key


def _all_of(course: Course, student: str, assignment_id: str | None) -> Iterator[Receipt]:
    for name in entries_of(RECEIVED.at(course, student)):
        assignment, key = split_name(student, name)
        folder = RECEIVED.at(course, student) / name
        if name.startswith(".") or not key or assignment_id not in (None, assignment):
            continue
        try:
            receipt = Receipt.model_validate_json((folder / _RECEIPT_FILE).read_bytes())
        except (OSError, ValueError):
            if not (folder / "files").is_dir():
                continue
            receipt = _recovered(course, student, assignment, folder)
        receipt.student, receipt.assignment, receipt.name = student, assignment, name
        yield receipt


def _recovered(course: Course, student: str, assignment_id: str, folder: Path) -> Receipt:
    files = folder / "files"
    try:
        time = datetime.strptime(split_name(student, folder.name)[1].partition("+")[0], _TIME_IN_KEY)
    except ValueError:
        time = datetime.fromtimestamp(files.stat().st_mtime, UTC).replace(tzinfo=None)
    names = sorted(path.relative_to(files).as_posix() for path in files.rglob("*") if path.is_file())
    granted = read_grant(course, student, assignment_id, time)
    return Receipt(
        time=time,
        notebooks=[Path(name).stem for name in names if name.endswith(".ipynb")],
        taken=[name for name in names if name.endswith(".ipynb")] or names[:3],
        outcome="returned" if granted and granted.autograded_only else "kept",
        is_recovered=True,
        is_damaged=True,
    )
