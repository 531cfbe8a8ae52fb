"""Changes to the gradebook, gathered as data to be previewed, or written in a few statements."""

import uuid
from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Table, bindparam, delete, insert, update

from autograder.gradebook import tables
from autograder.model.history import Action
from autograder.store.changes import Change

# A table, and the columns that its rows are given.
_Shape = tuple[Table, tuple[str, ...]]


class Edits:
    def __init__(self) -> None:
        self._added: dict[_Shape, list[dict[str, Any]]] = defaultdict(list)
        self._changed: dict[_Shape, list[dict[str, Any]]] = defaultdict(list)
        self._removed: dict[_Shape, list[dict[str, Any]]] = defaultdict(list)
        # For the history.
        self.actions: list[Action] = []
        self.changes: list[Change] = []

    def __bool__(self) -> bool:
        return bool(self._added or self._changed or self._removed)

    def add(self, table: Table, **values: Any) -> str:
        """Returns the new row's id."""
        if "id" in table.c:
            values.setdefault("id", uuid.uuid4().hex)
        self._added[table, tuple(values)].append(values)
        return str(values.get("id"))

    def change(self, table: Table, row_id: str, **values: Any) -> None:
        self._changed[table, tuple(values)].append({"row_id": row_id, **values})

    def remove(self, table: Table, **where: Any) -> None:
        self._removed[table, tuple(where)].append(where)

    def write(self, db: Connection) -> None:
        """Rows are removed before those they point to, and added after them."""
        place = {table: number for number, table in enumerate(tables.metadata.sorted_tables)}
        for (table, columns), rows in sorted(self._removed.items(), key=lambda item: -place[item[0][0]]):
            db.execute(delete(table).where(*(table.c[name] == bindparam(name) for name in columns)), rows)
        for (table, _), rows in sorted(self._added.items(), key=lambda item: place[item[0][0]]):
            db.execute(insert(table), rows)
        for (table, _), rows in self._changed.items():
            db.execute(update(table).where(table.c.id == bindparam("row_id")), rows)
