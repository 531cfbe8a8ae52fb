"""Whether the site could take a hand-in now. Anyone may ask, so the answer names only the part at fault."""

import logging
import math
import os
import shutil
import tempfile
import threading
import time
from pathlib import Path

from autograder.errors import CourseError
from autograder.gradebook.connection import file_of, reading
from autograder.store.course import Course
from autograder.store.places import RECEIVED
from autograder.submission.files import MAX_BYTES

log = logging.getLogger(__name__)

# The largest hand-in is stored twice, and passes through a temporary file.
ROOM_NEEDED = 3 * MAX_BYTES
SECONDS_KEPT = 5
SECONDS_WAITED = 3


class Health:
    """One look at a time, in a thread of its own, so that a disk or database that hangs holds up nobody."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._looking: threading.Thread | None = None
        self._began = -math.inf
        self._fault = ""

    def fault(self, course: Course) -> str:
        """What would stop a hand-in, or "" if all is well."""
        with self._lock:
            is_looking = self._looking and self._looking.is_alive()
            if not self._looking or (not is_looking and time.monotonic() - self._began >= SECONDS_KEPT):
                self._began = time.monotonic()
                self._looking = threading.Thread(target=self._look, args=[course], daemon=True)
                self._looking.start()
            looking, deadline = self._looking, self._began + SECONDS_WAITED
        looking.join(max(0, deadline - time.monotonic()))
        return "The gradebook or the disk does not answer." if looking.is_alive() else self._fault

    def _look(self, course: Course) -> None:
        fault, cause = "", ""
        for part, check in (("disk", _try_disk), ("gradebook", _try_gradebook)):
            try:
                check(course)
            except Exception as error:
                fault, cause = f"The {part} cannot be used.", str(error)
                break
        if fault != self._fault:
            log.warning(
                "%s", f"The site cannot take work. {cause}" if fault else "The site takes work again."
            )
        self._fault = fault


def _try_disk(course: Course) -> None:
    received = RECEIVED.at(course)
    for folder in (received if received.exists() else course.root, Path(tempfile.gettempdir())):
        if (free := shutil.disk_usage(folder).free) < ROOM_NEEDED:
            raise CourseError(f"{folder} has {free >> 20} MB free, and needs {ROOM_NEEDED >> 20} MB.")
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b".")


def _try_gradebook(course: Course) -> None:
    # Opening it finds one that is missing, emptied, damaged or out of reach.
    with reading(course):
        if (path := file_of(course)) and path.exists() and not os.access(path, os.W_OK):
            raise CourseError(f"{path} cannot be written.")
