"""A service of the Hub. It receives each submission at once, and grades it if course.toml says so."""

import contextlib
import logging
import signal
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from autograder.engine import Engine
from autograder.errors import CourseError
from autograder.hub.on_submit import grade_arrivals
from autograder.hub.receipts import Receipt, names_in, read_receipt, receive
from autograder.hub.site import Site
from autograder.store.course import Course

POLL_SECONDS = 0.5
RETRY_SECONDS = 15
# In a rush, the first to submit should not wait for the last.
BATCH = 8

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._engine: Engine | None = None
        # Saves reading old receipts. What is settled is on disk.
        self._settled: set[tuple[str, str]] = set()
        self._retry_at: dict[str, float] = defaultdict(float)

    def look(self) -> None:
        # A fresh Course reads course.toml again, so a change of setting needs no restart.
        site = Site(Course(self._root))
        receive(site)
        if site.course.settings.hub.grade_on_submit:
            self._warm_engine()
        for assignment_id, waiting in self._waiting(site).items():
            if not site.course.settings.hub.grade_on_submit:
                for receipt in waiting:
                    receipt.settle(site, "kept")
            elif time.monotonic() >= self._retry_at[assignment_id]:
                with self.surviving(assignment_id):
                    waiting.sort(key=lambda receipt: receipt.time)
                    for at in range(0, len(waiting), BATCH):
                        grade_arrivals(site, assignment_id, waiting[at : at + BATCH], self._warm_engine())

    def watch(self) -> None:
        while True:
            if time.monotonic() >= self._retry_at["the exchange"]:
                with self.surviving("the exchange"):
                    self.look()
            time.sleep(POLL_SECONDS)

    @contextlib.contextmanager
    def surviving(self, subject: str) -> Iterator[None]:
        """A fault delays only its own subject, whose submissions keep waiting."""
        try:
            yield
        except Exception as error:
            unforeseen = not isinstance(error, CourseError | OSError)
            log.error("%s: %s Trying again in %d s.", subject, error, RETRY_SECONDS, exc_info=unforeseen)
            self._retry_at[subject] = time.monotonic() + RETRY_SECONDS
            self.close()

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = None

    def _warm_engine(self) -> Engine:
        if not self._engine:
            self._engine = Engine(self._root)
            self._engine.warm_up()
        return self._engine

    def _waiting(self, site: Site) -> dict[str, list[Receipt]]:
        waiting = defaultdict(list)
        for student in names_in(site.received):
            for name in names_in(site.received / student):
                if (student, name) not in self._settled:
                    receipt = read_receipt(site, student, name)
                    if receipt.outcome == "waiting":
                        waiting[receipt.assignment].append(receipt)
                    else:
                        self._settled.add((student, name))
        return waiting


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="[%(levelname).1s %(asctime)s watcher] %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    course = Course.around(Path.cwd())
    alone = FileLock(Site(course).received / ".watcher.lock")
    with contextlib.suppress(KeyboardInterrupt), alone, contextlib.closing(Watcher(course.root)) as watcher:
        watcher.watch()


if __name__ == "__main__":
    main()
