"""Connections that a running site keeps between readings. Opening one costs more than most queries do."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine.interfaces import DBAPICursor

MOST_IDLE = 4


class KeptOpen:
    def __init__(self, url: URL, file: Path | None, options: dict[str, float]) -> None:
        """`file` is None where the gradebook is on a server, which may have hung up since."""
        self._file = file
        self._engine = create_engine(
            url,
            connect_args=options,
            pool_size=MOST_IDLE,
            max_overflow=-1,
            pool_use_lifo=True,
            pool_pre_ping=file is None,
        )
        event.listen(self._engine, "after_cursor_execute", _remember_cursor)

    @contextlib.contextmanager
    def lend(self) -> Iterator[Connection]:
        about = self._file and self._file.stat()
        identity, version = (about.st_ino, (about.st_ctime_ns, about.st_size)) if about else (None, object())
        with self._engine.connect() as db:
            if db.info.get("identity", identity) != identity:
                # Another file has taken the gradebook's place.
                db.invalidate()
            if db.info.get("version") != version:
                db.info.clear()
            db.info.update(identity=identity, version=version, cursors=(cursors := list[DBAPICursor]()))
            try:
                yield db
            finally:
                # One whose rows were not all fetched would keep every writer out.
                for cursor in cursors:
                    cursor.close()

    def close(self) -> None:
        self._engine.dispose()


def _remember_cursor(db: Connection, cursor: DBAPICursor, *_: object) -> None:
    db.info.get("cursors", []).append(cursor)
