"""Keeps copies of the gradebook, and brings one back. A copy is an SQLite file, wherever the gradebook is."""

import contextlib
import filecmp
import os
import sqlite3
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.connection import (
    GradebookLost,
    backups,
    connect,
    create_tables,
    file_of,
    has_table,
    lock,
    reading,
    sqlite_url,
)
from autograder.gradebook.history import note
from autograder.gradebook.requests import carry_requests
from autograder.model.history import Action
from autograder.store import places
from autograder.store.course import Course

# The newest ones are all kept, and of older ones each day's last.
KEPT_NEWEST = 10
KEPT_DAYS = 30
# While people mark, the gradebook changes every few seconds.
SECONDS_BETWEEN_WHILE_MARKING = 120
_ROWS_AT_A_TIME = 2000


def back_up(course: Course, unless_within: float = 0) -> None:
    """Copy the gradebook if it has changed, and the last copy is over `unless_within` seconds old."""
    path, newest = file_of(course), next(reversed(backups(course)), None)
    if newest and 0 <= time.time() - newest.stat().st_ctime < unless_within:
        return
    # A copy is given the time of the file that it was made from.
    changed = path.stat().st_mtime_ns if path and path.exists() else None
    if newest and newest.stat().st_mtime_ns == changed and not Path(f"{path}-wal").exists():
        return
    with changing_backups(course), reading(course) as db:
        if db.scalar(select(tables.student.c.id).limit(1)):
            _keep_copy(course, db, next(reversed(backups(course)), None), changed)


@contextlib.contextmanager
def copying(course: Course, target: Path) -> Iterator[None]:
    """Nobody can write to the gradebook within this. Afterwards `target` holds it as it was then."""
    with connect(course) as db, connect(course, sqlite_url(target)) as copy, connect(course) as keeping_out:
        lock(keeping_out)
        if file_of(course):
            yield
            _copy_file(db, copy)
            keeping_out.rollback()
        else:
            # A server goes on showing this connection what its first query saw, so writers need not wait.
            db.execution_options(isolation_level="REPEATABLE READ").scalar(select(tables.course.c.id))
            yield
            keeping_out.rollback()
            _copy_rows(db, copy)
            copy.commit()
    if not _is_sound(target):
        raise GradebookLost(course, "is damaged")


def changing_backups(course: Course) -> contextlib.AbstractContextManager[object]:
    """Held to make or rewrite one. Otherwise a copy that is being made could escape an erasure."""
    # It loads asyncio, which a command with nothing to copy can do without.
    from filelock import FileLock

    return FileLock(course.root / ".copies.lock")


def restore(course: Course, backup: Path | None) -> Path | None:
    """Put `backup`, or with None an empty gradebook, in place. Returns where what was there has gone."""
    if backup and not _is_sound(backup):
        raise CourseError(f"{backup} is not a sound gradebook. `bvkit restore --list` shows the backups.")
    kept = places.BACKUPS.at(course) / "replaced" / _new_name()
    kept.parent.mkdir(parents=True, exist_ok=True)
    path = file_of(course)
    if path and not _is_sound(path):
        # A journal that stayed behind would be played into the new file.
        for ending in ("-journal", "-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{path}{ending}").rename(f"{kept}{ending}")
    with connect(course) as db, connect(course, sqlite_url(None)) as source:
        if backup:
            with connect(course, sqlite_url(backup)) as file:
                _copy_file(file, source)
        # The backup may be from an earlier bvkit. It is migrated in memory, and its file stays as it is.
        create_tables(source)
        lock(db)
        if has_table(db, tables.student):
            create_tables(db)
            with connect(course, sqlite_url(kept)) as copy:
                _copy_rows(db, copy)
                copy.commit()
            _carry_over(db, source, with_class=backup is not None)
        # Without this, older marks would go to the LMS before anyone had looked at them.
        source.execute(delete(tables.lms_state))
        _copy_rows(source, db)
        what = f"Restored the gradebook from {backup.name}" if backup else "Started an empty gradebook"
        note(db, course, "", [Action(what)])
        db.commit()
    return kept if kept.exists() else None


def is_working(course: Course) -> bool:
    try:
        with reading(course):
            return (path := file_of(course)) is None or _is_sound(path)
    except GradebookLost:
        return False


def newest_sound_backup(course: Course) -> Path | None:
    return next(filter(_is_sound, reversed(backups(course))), None)


def describe(course: Course, backup: Path) -> str:
    if not _is_sound(backup):
        return "damaged"
    with connect(course, sqlite_url(backup)) as db:
        students = db.scalar(select(func.count(tables.student.c.id)))
        marks = db.scalar(select(func.count(tables.grade.c.manual_score)))
    return f"students: {students}, manual marks: {marks}"


def _keep_copy(course: Course, db: Connection, newest: Path | None, changed: int | None) -> None:
    folder = places.BACKUPS.at(course)
    folder.mkdir(exist_ok=True)
    # A course's own .gitignore may be older than this folder, which holds students' marks.
    (folder / ".gitignore").write_text("*\n")
    draft = folder / f".{uuid.uuid4().hex}"
    try:
        draft.touch(path.stat().st_mode & 0o666 if (path := file_of(course)) else 0o600)
        with connect(course, sqlite_url(draft)) as copy:
            if path:
                _copy_file(db, copy)
            else:
                db.rollback()
                _copy_rows(db.execution_options(isolation_level="REPEATABLE READ"), copy)
                copy.commit()
        if not _is_sound(draft):
            raise GradebookLost(course, "is damaged")
        is_same = newest is not None and filecmp.cmp(draft, newest, shallow=False)
        target = newest if newest and is_same else folder / _new_name()
        if changed:
            os.utime(draft, ns=(changed, changed))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    _thin_out(backups(course))


def _copy_file(db: Connection, copy: Connection) -> None:
    try:
        db.connection.driver_connection.backup(copy.connection.driver_connection)  # type: ignore[union-attr]
    except sqlite3.Error as error:
        where = Path(copy.engine.url.database).parent if copy.engine.url.database else "memory"
        raise CourseError(f"The gradebook could not be copied to {where}: {error}. Check the disk.") from None


def _copy_rows(source: Connection, target: Connection) -> None:
    create_tables(target)
    for table in reversed(tables.metadata.sorted_tables):
        if table not in tables.VERSIONS:
            target.execute(delete(table))
    for table in tables.metadata.sorted_tables:
        if table not in tables.VERSIONS and has_table(source, table):
            query = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_A_TIME)
            for rows in source.execute(query).mappings().partitions():
                target.execute(insert(table), list(map(dict, rows)))


def _carry_over(db: Connection, restored: Connection, with_class: bool) -> None:
    """Going back to older marks keeps the history, the class, its extra time, and who marks what."""
    for table in (tables.history, tables.student, tables.ever_enrolled) if with_class else (tables.history,):
        known = set(restored.scalars(select(table.c.id)))
        if rows := [row._asdict() for row in db.execute(select(table)) if row.id not in known]:
            restored.execute(insert(table), rows)
    carry_requests(db, restored)
    with_the_lms = tables.lms_accounts, tables.lms_columns, tables.lms_sent
    for table in (tables.dropped, tables.sections, tables.shares, tables.quiz_arrangements, *with_the_lms):
        restored.execute(delete(table))
        if with_class and (rows := [row._asdict() for row in db.execute(select(table))]):
            restored.execute(insert(table), rows)


def _is_sound(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("SELECT count(*) FROM grade")
            return bool(db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.Error as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise CourseError(f"{path} is locked. Close the program that is writing to it.") from None
        return False


def _thin_out(copies: list[Path]) -> None:
    last_of_day = {path.name.partition("T")[0]: path for path in copies}
    for path in set(copies[:-KEPT_NEWEST]) - set(list(last_of_day.values())[-KEPT_DAYS:]):
        path.unlink(missing_ok=True)


def _new_name() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%fZ}.db"
