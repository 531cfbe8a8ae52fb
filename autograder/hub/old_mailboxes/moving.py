"""Moves what is in the mailboxes into the course. Any step can be repeated, and the mailboxes go last."""

import contextlib
import itertools
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.exchange.handing_out import FOLDER, handed_out_ids, open_for_handing_out
from autograder.course.exchange.receiving import collect
from autograder.course.exchange.returning import keep_returned
from autograder.files import read_folder, replace_folder, write_whole
from autograder.hub import access, accounts
from autograder.hub.folder import HubFolder
from autograder.hub.old_mailboxes.inbox import Parcel, read_parcel
from autograder.store.course import ANY, Course, names_in
from autograder.store.receipts import Receipt, keep, receipts_of
from autograder.store.returned import Grant, grants_of
from autograder.submission.files import SECRET_FILE
from autograder.submission.timestamp import TIMESTAMP_FILE

_MOST_PARCELS = 2000
_LEFT_FILE = "not-collected.txt"
# Work that got no feedback got a page that said only when it arrived. This is in no other page.
_ARRIVAL_PAGE = b"</h1><p>Your submission arrived on "


def has_mailboxes(hub: HubFolder) -> bool:
    return hub.is_set_up and (hub.root / "mailboxes").is_dir()


def carry_work(hub: HubFolder) -> None:
    """What was handed out, handed in and returned. Receipts, and so attempts, are already in the course."""
    course, outbound = hub.course, hub.root / "exchange" / hub.course.settings.id / "outbound"
    open_for_handing_out(course)
    for name in names_in(outbound / ANY):
        replace_folder(course.root / FOLDER / name, read_folder(outbound / name))
    for student in names_in(hub.root / "mailboxes" / ANY):
        mailbox = hub.root / "mailboxes" / student / course.settings.id
        _receive(course, student, mailbox / "inbound")
        for receipt in reversed(receipts_of(course, student)):
            _keep_feedback(course, receipt, mailbox / "feedback")
    for assignment_id in course.assignment_ids():
        collect(course, assignment_id)


def retire(hub: HubFolder) -> None:
    """Remove the shared formgrader's account, and the mailboxes. Homes and passwords stay as they are."""
    grader = accounts.account_name(hub, "-grader")
    if grader in accounts.own_accounts(hub):
        accounts.end_processes(hub, [grader])
        access.give_back(hub, [grader])
        access.withdraw(hub, f"u:{grader}")
        # Its terminal was everyone's, and they may have left files in its home.
        if (home := hub.homes / grader).exists():
            home.rename(hub.private / "formgrader-home")
        accounts.remove_accounts(hub, [grader])
    # Without the old secret everyone signs in again, and so changes a first password.
    for name in ("plan.json", "jupyterhub_cookie_secret"):
        (hub.private / name).unlink(missing_ok=True)
    for env in (hub.student_env, hub.staff_env):
        (env / "etc/jupyter/jupyter_server_config.py").unlink(missing_ok=True)
    shutil.rmtree(hub.root / "exchange", ignore_errors=True)
    shutil.rmtree(hub.root / "mailboxes")


def _receive(course: Course, student: str, inbound: Path) -> None:
    known, handed_out = {receipt.name for receipt in receipts_of(course, student)}, handed_out_ids(course)
    with contextlib.suppress(FileNotFoundError), os.scandir(inbound) as entries:
        for name in (entry.name for entry in itertools.islice(entries, _MOST_PARCELS)):
            # nbgrader's names are USER+ASSIGNMENT+TIME+RANDOM.
            parts = name.split("+")
            is_usable = len(parts) > 2 and name.isprintable() and len(name.encode()) < 240 and name[0] != "."
            is_new = is_usable and name not in known and parts[1] in handed_out
            if is_new and (parcel := read_parcel(inbound / name)):
                _keep(course, student, name, parts[1], parcel)


def _keep(course: Course, student: str, name: str, assignment_id: str, parcel: Parcel) -> None:
    receipt = Receipt(
        student=student,
        name=name,
        assignment=assignment_id,
        time=datetime.fromtimestamp(parcel.changed_ns / 1e9, UTC).replace(tzinfo=None),
        notebooks=[Path(path).stem for path in parcel.files if path.endswith(".ipynb") and "/" not in path],
    )
    ours = (TIMESTAMP_FILE, _LEFT_FILE)
    files = {path: data for path, data in parcel.files.items() if path.split("/")[0] not in ours}
    if parcel.left:
        files[_LEFT_FILE] = "".join(f"{line}\n" for line in parcel.left).encode()
    keep(course, receipt, files)


def _keep_feedback(course: Course, receipt: Receipt, sent: Path) -> None:
    """Every page is kept beside its receipt. Called newest first, so the student is shown the newest."""
    from nbgrader.utils import notebook_hash

    folder = receipt.folder(course)
    if not (receipt.notebooks and (secret := folder / "files" / SECRET_FILE).is_file()):
        return
    hashed = notebook_hash(
        secret=secret.read_bytes().decode("ascii", "replace"), notebook_id=receipt.notebooks[0]
    )
    if not (file := sent / f"{hashed}.html").is_file() or _ARRIVAL_PAGE in (page := file.read_bytes()):
        return
    write_whole(folder / "feedback.html", page)
    if not grants_of(course, receipt.student, receipt.assignment):
        # A receipt was settled just after its instant feedback. A later page is one that staff returned.
        settled = (folder / "receipt.json").stat().st_mtime_ns
        is_instant = receipt.outcome == "returned" and file.stat().st_mtime_ns <= settled
        granted = Grant(timestamp=receipt.time, autograded_only=is_instant)
        keep_returned(
            course, receipt.assignment, receipt.student, granted, {f"{receipt.assignment}.html": page}
        )
