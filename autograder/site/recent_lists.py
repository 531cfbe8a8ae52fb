"""Keeps a large class's list for a short while, since reading it takes a second for each 1,500 students."""

import threading
import time
from typing import NamedTuple

from autograder.course.exchange.class_list import Row, class_list
from autograder.store.course import Course

# A class of this size or less is read afresh every time.
SMALL = 300
# A list that is no longer fresh is shown while it is read again. One that is no longer usable is not.
SECONDS_FRESH, SECONDS_USABLE = 15, 600


class Counted(NamedTuple):
    rows: list[Row]
    seconds_old: float = 0


class RecentLists:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, list[Row]]] = {}
        self._reading = threading.Lock()

    def of(self, course: Course, assignment_id: str) -> Counted:
        at, rows = self._kept.get(assignment_id, (0.0, []))
        age = time.monotonic() - at
        if len(rows) <= SMALL or age > SECONDS_USABLE:
            return Counted(self.read(course, assignment_id))
        if age > SECONDS_FRESH and not self._reading.locked():
            threading.Thread(target=self.read, args=(course, assignment_id), daemon=True).start()
        return Counted(rows, age)

    def read(self, course: Course, assignment_id: str) -> list[Row]:
        with self._reading:
            at, rows = time.monotonic(), class_list(course, assignment_id)
            self._kept[assignment_id] = at, rows
        return rows
