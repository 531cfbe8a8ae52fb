"""Renames an assignment, changes a student's id or erases a student, in a gradebook or a copy of it."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    PrimaryKeyConstraint,
    Table,
    UniqueConstraint,
    delete,
    insert,
    select,
    update,
)

from autograder.gradebook import tables
from autograder.gradebook.connection import (
    GradebookLost,
    connect,
    file_of,
    has_table,
    lock,
    our_rows,
    sqlite_url,
)
from autograder.gradebook.lms_accounts import erase_accounts
from autograder.gradebook.places import ASSIGNMENT_COLUMNS, LOOSE_PARTS, PART_OF, STUDENT_COLUMNS
from autograder.gradebook.requests import rewrite_requests
from autograder.store.course import Course
from autograder.store.journal import NameChange
from autograder.store.places import BACKUPS

_UNIQUE = PrimaryKeyConstraint, UniqueConstraint
_DECISIONS = tables.rulings, tables.quizzes, tables.quiz_records, tables.shares
ERASED = "(erased)"


def change_rows(db: Connection, change: NameChange) -> None:
    """Safe to repeat."""
    if change.of == "assignment":
        _rename_assignment(db, change.old, change.new, change.with_notebook)
    elif change.new:
        _change_id(db, change.old, change.new)
    else:
        _erase(db, change.old, change.details)


def change_backups(course: Course, change: NameChange) -> None:
    """So that whichever is restored still fits the course. A damaged one cannot be mended, only deleted."""
    for path in _backups_with(course, change.old):
        try:
            with connect(course, sqlite_url(path)) as db:
                lock(db)
                change_rows(db, change)
                db.commit()
                _compact(db)
        except GradebookLost:
            if not change.new:
                path.unlink(missing_ok=True)


def forget_deleted_rows(course: Course) -> None:
    """SQLite keeps them in the file's free pages."""
    if file_of(course):
        with connect(course) as db:
            _compact(db)


def student_ids(db: Connection) -> set[str]:
    """Every id that any row has, whether or not they are on the roster."""
    return {
        name for column in _present(db, STUDENT_COLUMNS) for name in db.scalars(select(column).distinct())
    }


def is_in_a_backup(course: Course, student: str) -> bool:
    for path in _backups_with(course, student):
        try:
            with connect(course, sqlite_url(path)) as db:
                if student in student_ids(db):
                    return True
        except GradebookLost:
            continue
    return False


def has_submissions(db: Connection, name: str) -> bool:
    submitted = tables.submitted_assignment
    query = select(submitted.c.id).join(tables.assignment).where(tables.assignment.c.name == name)
    return db.scalar(query.limit(1)) is not None


def has_marks(db: Connection, name: str) -> bool:
    grade = tables.grade
    rows = grade.join(tables.submitted_notebook).join(tables.submitted_assignment).join(tables.assignment)
    query = select(grade.c.id).select_from(rows).where(tables.assignment.c.name == name)
    return db.scalar(query.where(grade.c.manual_score.is_not(None)).limit(1)) is not None


def is_in_history(db: Connection, what: str, since: datetime) -> bool:
    history = tables.history
    return bool(
        our_rows(db, history, select(history.c.id).where(history.c.at >= since, history.c.what == what))
    )


def without(words: Iterable[str], text: str) -> str:
    """The text with each of these whole words, in any letter case, struck out."""
    return mention_of(words).sub(ERASED, text)


def mention_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, longest_first))})(?![^\W_])", re.IGNORECASE)


def _rename_assignment(db: Connection, old: str, new: str, with_notebook: bool) -> None:
    assignment, notebook = tables.assignment, tables.notebook
    if not has_table(db, assignment):
        return
    if has_submissions(db, new) and not has_submissions(db, old):
        # It was renamed by hand, and has been graded only since.
        _delete(db, assignment, assignment.c.name == old)
    if own := db.scalar(select(assignment.c.id).where(assignment.c.name == old)):
        if has_marks(db, new):
            # Another assignment had the name when this backup was made.
            _rename_assignment(db, new, f"{new}-earlier", with_notebook=False)
        # Releasing and grading may have made rows for the new name, and can make them again.
        _delete(db, assignment, assignment.c.name == new)
        for column in _present(db, ASSIGNMENT_COLUMNS):
            # Decisions about a student stand. The rest described the rows that have just gone.
            if column.primary_key and column.table not in _DECISIONS:
                _delete(db, column.table, column == new)
        names = set(db.scalars(select(notebook.c.name).where(notebook.c.assignment_id == own)))
        if with_notebook and new not in names:
            is_its_own = (notebook.c.assignment_id == own) & (notebook.c.name == old)
            db.execute(update(notebook).where(is_its_own).values(name=new))
    _replace(db, ASSIGNMENT_COLUMNS, old, new)


def _change_id(db: Connection, old: str, new: str) -> None:
    student = tables.student
    if not has_table(db, student):
        return
    # Their submissions point to their row, so the new one must be there before they move.
    if row := db.execute(select(student).where(student.c.id == old)).first():
        db.execute(insert(student), row._asdict() | {"id": new})
    _replace(db, (column for column in STUDENT_COLUMNS if column.table is not student), old, new)
    db.execute(delete(student).where(student.c.id == old))


def _erase(db: Connection, student: str, details: list[str]) -> None:
    erase_accounts(db, student, mention_of([student, *details]))
    for column in _present(db, STUDENT_COLUMNS):
        _delete(db, column.table, column == student)
    for column in _present(db, LOOSE_PARTS):
        _delete(db, column.table, column.not_in(select(LOOSE_PARTS[column].c.id)))
    rewrite_requests(db, lambda text: without([student, *details], text))
    history = tables.history
    for (reason,) in our_rows(db, history, select(history.c.why).distinct()):
        if (struck := without([student, *details], reason)) != reason:
            db.execute(update(history).where(history.c.why == reason).values(why=struck))


def _replace(db: Connection, columns: Iterable[Column[Any]], old: str, new: str) -> None:
    for column in _present(db, columns):
        # Where both names have a row for the same thing, the new name's stands.
        for key in (each.columns for each in column.table.constraints if isinstance(each, _UNIQUE)):
            if column.name not in key:
                continue
            both = column.table.alias()
            same = (both.c[each.name] == each for each in key if each is not column)
            twin = select(both).where(both.c[column.name] == new, *same).correlate(column.table)
            db.execute(delete(column.table).where(column == old, twin.exists()))
        db.execute(update(column.table).where(column == old).values({column: new}))


def _delete(db: Connection, table: Table, condition: ColumnElement[bool]) -> None:
    """With every row that belongs to them."""
    for column in _present(db, PART_OF):
        if PART_OF[column] is table:
            _delete(db, column.table, column.in_(select(table.c.id).where(condition)))
    db.execute(delete(table).where(condition))


def _present(db: Connection, columns: Iterable[Column[Any]]) -> list[Column[Any]]:
    """An old backup lacks the newer tables."""
    return [column for column in columns if has_table(db, column.table)]


def _backups_with(course: Course, name: str) -> Iterator[Path]:
    """With the drafts and journals that a crash has left."""
    for path in sorted(BACKUPS.at(course).rglob("*")):
        try:
            is_named = path.name != ".gitignore" and path.is_file() and name.encode() in path.read_bytes()
        except FileNotFoundError:
            continue
        if is_named:
            yield path


def _compact(db: Connection) -> None:
    db.exec_driver_sql("VACUUM")
    db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
