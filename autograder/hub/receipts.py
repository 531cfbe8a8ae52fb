"""received/STUDENT/NAME/: a copy of each submission that its student can no longer change or withdraw."""

import contextlib
import itertools
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from autograder.files import read_folder, replace_folder, write_whole
from autograder.hub.mailbox import Parcel, read_parcel
from autograder.hub.site import Site
from autograder.submission.files import SECRET_FILE, TIMESTAMP_FILE

MAX_SUBMISSIONS = 2000
LEFT_FILE = "not-collected.txt"
_RECEIPT_FILE = "receipt.json"

# "kept": not graded on submit. "replaced": a newer one came first. Only "returned" uses up an attempt.
Outcome = Literal["waiting", "kept", "replaced", "held", "graded", "returned"]


class Receipt(BaseModel):
    student: str
    # The folder's name in the inbox. The student chose it, and it says only which assignment this is.
    name: str
    assignment: str
    # In UTC without a zone.
    time: datetime
    # The student's nbgrader looks for feedback under a hash of the secret and each notebook's name.
    secret: str
    notebooks: list[str]
    left: list[str]
    outcome: Outcome = "waiting"

    def folder(self, site: Site) -> Path:
        return site.received / self.student / self.name

    def files(self, site: Site) -> dict[str, bytes]:
        return read_folder(self.folder(site) / "files")

    def settle(self, site: Site, outcome: Outcome) -> None:
        settled = self.model_copy(update={"outcome": outcome})
        write_whole(self.folder(site) / _RECEIPT_FILE, settled.model_dump_json(indent=1))


def names_in(folder: Path, at_most: int | None = None) -> list[str]:
    """The folders in it, less hidden drafts. Empty if it is missing, or an inbox that its student shut."""
    with contextlib.suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        folders = (each for each in itertools.islice(entries, at_most) if each.is_dir(follow_symlinks=False))
        return [each.name for each in folders if not each.name.startswith(".")]
    return []


def read_receipt(site: Site, student: str, name: str) -> Receipt:
    return Receipt.model_validate_json((site.received / student / name / _RECEIPT_FILE).read_bytes())


def receipts_of(site: Site, student: str, assignment_id: str) -> list[Receipt]:
    """Oldest first."""
    names = [name for name in names_in(site.received / student) if _assignment_in(name) == assignment_id]
    return sorted((read_receipt(site, student, name) for name in names), key=lambda r: (r.time, r.name))


def receive(site: Site) -> None:
    """Copy in each finished submission that is new. Who sent it is whose inbox it is in."""
    # Feedback quotes the assignment, so one that is not handed out cannot be submitted.
    handed_out = set(names_in(site.outbound))
    with FileLock(site.received / ".lock"):
        for student in names_in(site.mailboxes):
            known = set(names_in(site.received / student))
            # Both limits keep one flooded inbox from slowing everyone else.
            new = set(names_in(site.inbound(student), MAX_SUBMISSIONS)) - known
            for name in itertools.islice(new, max(0, MAX_SUBMISSIONS - len(known))):
                assignment_id = _assignment_in(name)
                if assignment_id in handed_out and (parcel := read_parcel(site.inbound(student) / name)):
                    _keep(site, student, name, assignment_id, parcel)


def _assignment_in(name: str) -> str:
    """nbgrader's names are USER+ASSIGNMENT+TIME+RANDOM."""
    parts = name.split("+")
    return parts[1] if len(parts) > 2 and name.isprintable() and len(name.encode()) < 240 else ""


def _keep(site: Site, student: str, name: str, assignment_id: str, parcel: Parcel) -> None:
    receipt = Receipt(
        student=student,
        name=name,
        assignment=assignment_id,
        time=datetime.fromtimestamp(parcel.changed_ns / 1e9, UTC).replace(tzinfo=None),
        secret=parcel.files[SECRET_FILE].decode("ascii", "replace"),
        notebooks=[Path(path).stem for path in parcel.files if path.endswith(".ipynb") and "/" not in path],
        left=parcel.left,
    )
    ours = (TIMESTAMP_FILE, LEFT_FILE)
    files = {f"files/{path}": data for path, data in parcel.files.items() if path.split("/")[0] not in ours}
    if parcel.left:
        files[f"files/{LEFT_FILE}"] = "".join(f"{line}\n" for line in parcel.left).encode()
    replace_folder(receipt.folder(site), {**files, _RECEIPT_FILE: receipt.model_dump_json(indent=1).encode()})
