"""Opens the gradebook, and notices when it is missing or damaged."""

import contextlib
import threading
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    URL,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Row,
    Select,
    Table,
    create_engine,
    func,
    insert,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, SAWarning
from sqlalchemy.pool import NullPool

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.kept_open import KeptOpen
from autograder.store import places
from autograder.store.course import ANY, RESULT_FILE, Course, names_in

if TYPE_CHECKING:
    from nbgrader.api import Gradebook

LOCK_WAIT_SECONDS = 20
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
# No name or id holds it.
SEPARATOR = "\x1e"
_turns: dict[URL, threading.Lock] = {}
_kept: dict[URL, KeptOpen] = {}
_parsed = lru_cache(maxsize=16)(make_url)


class GradebookLost(CourseError):
    """The gradebook is missing, empty or damaged."""

    def __init__(self, course: Course, what: str) -> None:
        way_out = (
            "`bvkit restore` brings back the newest backup."
            if backups(course)
            else "There is no backup, so put back a copy of your own."
        )
        super().__init__(
            f"The gradebook, {name_of(course)}, {what}. It held the roster and the manual marks. {way_out} "
            "To carry on without them, run `bvkit restore --empty`."
        )


def url_of(course: Course) -> URL:
    try:
        return _parsed(course.config.db_url)
    except (ArgumentError, ValueError):
        raise CourseError("CourseDirectory.db_url, in nbgrader_config.py, is not a database's URL.") from None


def sqlite_url(path: Path | None) -> URL:
    """With None, of a database in memory."""
    return URL.create("sqlite", database=str(path) if path else None)


def file_of(course: Course) -> Path | None:
    """None where the gradebook is on a server."""
    url = url_of(course)
    is_file = url.get_backend_name() == "sqlite"
    return course.root / (url.database or "").removeprefix("file:") if is_file else None


def name_of(course: Course) -> str:
    return str(file_of(course) or url_of(course).set(query={}).render_as_string(hide_password=True))


def backups(course: Course) -> list[Path]:
    """The oldest first."""
    return sorted(places.BACKUPS.at(course).glob("[!.]*.db"))


@contextlib.contextmanager
def reading(course: Course) -> Iterator[Connection]:
    """Creates and changes nothing. A course that has no gradebook yet reads as an empty one."""
    if _may_exist(course):
        kept = _kept.get(url_of(course))
        with _in_words(course), kept.lend() if kept else connect(course) as db:
            if _is_in_use(course, db):
                yield db
                return
    with connect(course, sqlite_url(None)) as db:
        create_tables(db)
        yield db


@contextlib.contextmanager
def keeping_open(course: Course) -> Iterator[None]:
    """For a process that reads the gradebook many times a second."""
    url = url_of(course)
    with _needing_a_driver(course):
        _kept[url] = KeptOpen(url, file_of(course), _options(url, LOCK_WAIT_SECONDS))
    try:
        yield
    finally:
        _kept.pop(url).close()


@contextlib.contextmanager
def writing(course: Course) -> Iterator[Connection]:
    """One transaction, committed at the end. Every other writer waits for it, so keep it short."""
    _may_exist(course)
    with _own_turn(url_of(course)), connect(course) as db:
        lock(db)
        _is_in_use(course, db)
        create_tables(db)
        if not db.scalar(select(tables.course).where(tables.course.c.id == course.id)):
            db.execute(insert(tables.course), {"id": course.id})
        yield db
        db.commit()


@contextlib.contextmanager
def _own_turn(url: URL) -> Iterator[None]:
    """Threads queue here. SQLite's waiters sleep longer and longer, so newcomers would keep passing them."""
    turn = _turns.setdefault(url, threading.Lock())
    with contextlib.ExitStack() as stack:
        # If the turn never comes, the database's own lock says what is wrong.
        if turn.acquire(timeout=LOCK_WAIT_SECONDS):
            stack.callback(turn.release)
        yield


@contextlib.contextmanager
def open_gradebook(course: Course) -> Iterator["Gradebook"]:
    """nbgrader's own interface, which takes seconds to load. Commit with `gradebook.db.commit()`."""
    from nbgrader.api import Gradebook

    # nbgrader's own table definitions cause these.
    warnings.filterwarnings("ignore", category=SAWarning)
    with writing(course):
        pass
    with _in_words(course), Gradebook(course.config.db_url, course.id) as gradebook:
        yield gradebook


@contextlib.contextmanager
def connect(course: Course, url: URL | None = None) -> Iterator[Connection]:
    """To the gradebook as it is, or to another database."""
    url = url or url_of(course)
    with _needing_a_driver(course):
        engine = _engine(url, LOCK_WAIT_SECONDS)
    with _in_words(course), engine.connect() as db:
        yield db


@contextlib.contextmanager
def _needing_a_driver(course: Course) -> Iterator[None]:
    try:
        yield
    except (ImportError, ArgumentError) as error:
        raise CourseError(
            f"{name_of(course)} needs a database driver ({error}). For PostgreSQL, install psycopg."
        ) from None


@lru_cache(maxsize=16)
def _engine(url: URL, wait: float) -> Engine:
    """It keeps no connection open, only compiled queries, which are most of a small request's time."""
    return create_engine(url, poolclass=NullPool, connect_args=_options(url, wait))


def _options(url: URL, wait: float) -> dict[str, float]:
    return {"timeout": wait} if url.get_backend_name() == "sqlite" else {}


def lock(db: Connection) -> None:
    """Keep other writers out until the transaction ends, so that what is read in it stays true."""
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("BEGIN IMMEDIATE")
    elif db.dialect.name == "postgresql":
        db.exec_driver_sql(f"SET LOCAL lock_timeout = {int(LOCK_WAIT_SECONDS * 1000)}")
        db.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('bvkit'))")
    elif has_table(db, tables.course):
        db.execute(select(tables.course).with_for_update())


def create_tables(db: Connection) -> None:
    """Make those that are missing, and migrate ours if they are from an earlier bvkit."""
    everything, version = tables.metadata.tables.values(), tables.our_version
    has_ours = any(has_table(db, table) for table in everything if table.name.startswith(tables.OURS))
    if has_ours and our_rows(db, version, select(version)) != [(tables.OUR_REVISION,)]:
        # Alembic takes a fifth of a second to load.
        from autograder.gradebook.migrations import migrate

        migrate(db)
        del db.info["tables"]
    if absent := [table for table in everything if not has_table(db, table)]:
        tables.metadata.create_all(db, absent)
        for table in tables.VERSIONS.keys() & absent:
            db.execute(insert(table), {"version_num": tables.VERSIONS[table]})
        db.info["tables"].update(table.name for table in absent)


def has_table(db: Connection, table: Table) -> bool:
    if "tables" not in db.info:
        db.info["tables"] = set(inspect(db).get_table_names())
    return table.name in db.info["tables"]


def our_rows(db: Connection, table: Table, query: Select[Any]) -> Sequence[Row[Any]]:
    """A gradebook that bvkit has only read so far lacks bvkit's tables."""
    return db.execute(query).all() if has_table(db, table) else []


def values_of(db: Connection, column: Column[str], *conditions: ColumnElement[bool]) -> set[str]:
    """Fetched as one row. On a busy site a thread waits for its turn again after every row."""
    query = select(func.aggregate_strings(column, SEPARATOR)).where(*conditions)
    return {each for (text,) in our_rows(db, column.table, query) if text for each in text.split(SEPARATOR)}


def _may_exist(course: Course) -> bool:
    path = file_of(course)
    if path is None or path.exists():
        return True
    if _has_had_one(course):
        raise GradebookLost(course, "is missing")
    return False


def _is_in_use(course: Course, db: Connection) -> bool:
    """nbgrader makes an empty gradebook in place of a missing one, which must not hide the loss."""
    if not has_table(db, tables.assignment):
        is_blank = True
    else:
        used = (db.scalar(select(table.c.id).limit(1)) for table in (tables.assignment, tables.student))
        is_blank = not has_table(db, tables.graded) and not any(used)
    if is_blank and _has_had_one(course):
        raise GradebookLost(course, "is empty")
    return not is_blank


def _has_had_one(course: Course) -> bool:
    ids = course.assignment_ids()
    return bool(backups(course)) or any(names_in(course.autograded(ANY, name) / RESULT_FILE) for name in ids)


@contextlib.contextmanager
def _in_words(course: Course) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = " ".join(str(error.orig).split())
        if getattr(error.orig, "sqlite_errorname", "").startswith(_DAMAGE):
            raise GradebookLost(course, f"is damaged ({cause})") from None
        if "no such column" in cause or "no such table" in cause:
            advice = "An older nbgrader may have made it. Copy it, and run `nbgrader db upgrade`."
        elif file_of(course):
            advice = "Close any program that is writing to it, check the disk, and run the command again."
        else:
            advice = "Check the server and CourseDirectory.db_url, and run the command again."
        raise CourseError(f"{name_of(course)} could not be used: {cause}. {advice}") from None
