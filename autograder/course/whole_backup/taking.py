"""Takes the whole course as it is at one moment, while people use it.

Files are packed with no lock held. The course is locked only to catch up with what changed meanwhile.
"""

import contextlib
import errno
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, NamedTuple

from autograder.course.record.changing import finish_change
from autograder.course.whole_backup import archive
from autograder.course.whole_backup.contents import Contents
from autograder.course.whole_backup.last import LastBackup, remember
from autograder.course.whole_backup.spool import Spool, TooMuchChanged
from autograder.errors import CourseError
from autograder.gradebook.backups import copying
from autograder.gradebook.connection import writing
from autograder.gradebook.history import note
from autograder.model.history import Action
from autograder.store.course import Course
from autograder.store.journal import finish_changes

# How much may be packed while hand-ins wait, in each try. The last try always succeeds.
BYTES_WHILE_LOCKED = (8 << 20, 8 << 20, 16 << 20, 32 << 20, 64 << 20, math.inf)
# For hand-ins, where the backup goes to the course's own disk.
ROOM_TO_LEAVE = 200 << 20
_LOOKS_AT_SOMETHING_HALF_DONE = 3


class Taken(NamedTuple):
    manifest: archive.Manifest
    size: int
    notes: list[str]


def take_backup(course: Course, to: Path | IO[bytes]) -> Taken:
    file = Path(os.path.realpath(to)) if isinstance(to, Path) else None
    folder = file.parent if file else Path(tempfile.gettempdir()).resolve()
    finish_change(course)
    contents = Contents(course, folder)
    if contents.name_of(folder):
        raise CourseError(
            f"{folder} is part of the course, so a backup there would be lost with it. "
            + ("Name a file elsewhere, best on another disk." if file else "Set TMPDIR to another folder.")
        )
    if file:
        _require_replaceable(course, file)
        _require_out_of_git(file)
    with _explained(folder), tempfile.TemporaryDirectory(prefix=".bvkit-backup-", dir=folder) as scratch:
        # In case this is killed before it can clear up.
        Path(scratch, ".gitignore").write_text("*\n")
        (draft := Path(scratch, "draft")).touch(0o600)
        manifest, size = _write(course, contents, draft), draft.stat().st_size
        with draft.open("rb") as written:
            _check(written)
            if not isinstance(to, Path):
                written.seek(0)
                shutil.copyfileobj(written, to)
                to.flush()
        if file:
            _require_replaceable(course, file)
            draft.replace(file)
            _flush_folder(folder)
    notes = [
        f"Also took {path}, as {name}."
        for path, name in contents.folders.items()
        if name != "." and path.exists()
    ]
    if left := sorted(contents.not_followed):
        more = f" and {len(left) - 5} more" if len(left) > 5 else ""
        notes.append(f"Did not follow these links or special files: {', '.join(left[:5])}{more}.")
    try:
        remember(course, LastBackup(taken=manifest.taken, file=str(file or "")))
        with writing(course) as db:
            note(db, course, "", [Action("Backed up the whole course")])
    except (CourseError, OSError) as error:
        notes.append(f"The backup is sound, but the course could not record it: {error}")
    return Taken(manifest, size, notes)


def _write(course: Course, contents: Contents, draft: Path) -> archive.Manifest:
    is_same_disk = draft.stat().st_dev == course.root.stat().st_dev
    # A gradebook that is lost is reported now, and one from an earlier bvkit is brought up to date.
    with writing(course):
        pass
    with contextlib.closing(Spool(contents, draft.parent, ROOM_TO_LEAVE * is_same_disk)) as spool:
        (gradebook := draft.with_name("gradebook")).touch(0o600)
        taken = _one_moment(course, spool, gradebook)
        spool.add(contents.gradebook, gradebook)
        gradebook.unlink()
        entries, size = spool.totals()
        manifest = archive.Manifest(
            format=archive.FORMAT,
            bvkit=version("bvkit"),
            course=course.settings.id,
            taken=taken,
            original=str(course.root),
            entries=entries,
            size=size,
            options=contents.options,
        )
        with draft.open("wb") as file:
            file.write(archive.packed_manifest(manifest))
            spool.write_to(file)
            file.write(archive.END)
            file.flush()
            os.fsync(file.fileno())
    return manifest


def _one_moment(course: Course, spool: Spool, gradebook: Path) -> datetime:
    spool.catch_up()
    spool.catch_up(every_file=True)
    for most_bytes in BYTES_WHILE_LOCKED:
        spool.catch_up()
        with contextlib.suppress(TooMuchChanged), contextlib.ExitStack() as locked:
            locked.enter_context(course.lock())
            finish_change(course, with_copies=False)
            finish_changes(course.root)
            with copying(course, gradebook):
                for _ in range(_LOOKS_AT_SOMETHING_HALF_DONE):
                    if spool.catch_up(most_bytes=most_bytes):
                        break
                taken = datetime.now(UTC)
                # Hand-ins need not wait for the gradebook to be copied.
                locked.close()
            break
    return taken


def _check(file: IO[bytes]) -> None:
    try:
        for _ in archive.Reader(file).entries():
            pass
    except archive.Unsound as error:
        raise CourseError(f"The backup, when read back, {error}. It was not kept. Check the disk.") from None


def _require_replaceable(course: Course, file: Path) -> None:
    if file.is_dir():
        raise CourseError(f"{file} is a folder. Name a file, such as {file / course.settings.id}.tar.gz.")
    if not file.parent.is_dir():
        raise CourseError(f"There is no folder {file.parent}. Make it, or name a file elsewhere.")
    if not file.exists():
        return
    if not (file.is_file() and archive.is_a_backup(file)):
        raise CourseError(f"{file} exists and is not a backup, so it was left alone. Name another file.")
    try:
        with file.open("rb") as old:
            other = archive.Reader(old).manifest.course
    except archive.Unsound as error:
        raise CourseError(f"{file} {error}. It was left alone. Name another file.") from None
    if other != course.settings.id:
        raise CourseError(f"{file} is a backup of another course, {other}. Name another file.")


def _require_out_of_git(file: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        command = ["git", "check-ignore", "--quiet", "--", f"./{file.name}"]
        # It gives 0 for a file that is ignored, and 128 outside a repository.
        if subprocess.run(command, cwd=file.parent, capture_output=True, check=False).returncode == 1:
            raise CourseError(
                f"git could take {file}, which would hold everyone's work and sign-in links. "
                "Name a file outside that repository, or one that its .gitignore lists."
            )


def _flush_folder(folder: Path) -> None:
    """So that the new name outlasts a power cut, on the disks that can promise it."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)


@contextlib.contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            advice = f"{folder} needs room for twice the backup while it is made."
        elif isinstance(error, PermissionError):
            advice = f"Run this as an account that can read the whole course and write to {folder}."
        else:
            advice = "Mend that, and run the command again."
        raise CourseError(f"No backup was made: {error}. {advice}") from None
