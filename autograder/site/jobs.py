"""Runs staff's long steps in the background, one at a time for each assignment."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from autograder.errors import CourseError, Held

log = logging.getLogger(__name__)

# Most steps end within this, and then the next page already shows the outcome.
SECONDS_WAITED = 2


@dataclass
class Job:
    # Such as "Grading".
    doing: str
    lines: list[str] = field(default_factory=list)
    has_failed: bool = False
    done: threading.Event = field(default_factory=threading.Event)


class Jobs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, Job] = {}

    def start(self, assignment_id: str, doing: str, step: Callable[[], list[str]]) -> None:
        """`step` returns what to tell staff."""
        with self._lock:
            if (last := self._latest.get(assignment_id)) and not last.done.is_set():
                raise CourseError(f"{last.doing} is still going on. Try again when it has finished.")
            self._latest[assignment_id] = job = Job(doing)
        threading.Thread(target=_run, args=(job, step), daemon=True).start()
        job.done.wait(SECONDS_WAITED)

    def running(self, assignment_id: str) -> Job | None:
        job = self._latest.get(assignment_id)
        return job if job and not job.done.is_set() else None

    def take_finished(self, assignment_id: str) -> Job | None:
        """Its outcome is shown once."""
        with self._lock:
            job = self._latest.get(assignment_id)
            return self._latest.pop(assignment_id) if job and job.done.is_set() else None


def _run(job: Job, step: Callable[[], list[str]]) -> None:
    try:
        job.lines = step()
    except Exception as error:
        if not isinstance(error, CourseError | Held | OSError):
            log.exception("bvkit itself failed in: %s", job.doing)
        why = error.on_site if isinstance(error, CourseError) else error
        job.lines, job.has_failed = [f"{job.doing} did not finish. {why}"], True
    finally:
        job.done.set()
