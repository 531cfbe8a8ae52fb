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
class Step:
    # Such as "Grading".
    doing: str
    lines: list[str] = field(default_factory=list)
    has_failed: bool = False
    done: threading.Event = field(default_factory=threading.Event)


class LongSteps:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, Step] = {}

    def start(self, assignment_id: str, doing: str, work: Callable[[], list[str]]) -> None:
        """`work` returns what to tell staff."""
        with self._lock:
            self.require_idle(assignment_id)
            self._latest[assignment_id] = step = Step(doing)
        threading.Thread(target=_run, args=(step, work), daemon=True).start()
        step.done.wait(SECONDS_WAITED)

    def running(self, assignment_id: str) -> Step | None:
        step = self._latest.get(assignment_id)
        return step if step and not step.done.is_set() else None

    def require_idle(self, assignment_id: str) -> None:
        if step := self.running(assignment_id):
            raise CourseError(f"{step.doing} is still going on. Try again when it has finished.")

    def take_finished(self, assignment_id: str) -> Step | None:
        """Its outcome is shown once."""
        with self._lock:
            step = self._latest.get(assignment_id)
            return self._latest.pop(assignment_id) if step and step.done.is_set() else None


def _run(step: Step, work: Callable[[], list[str]]) -> None:
    try:
        step.lines = work()
    except Exception as error:
        if not isinstance(error, CourseError | Held | OSError):
            log.exception("bvkit itself failed in: %s", step.doing)
        why = error.on_site if isinstance(error, CourseError) else error
        step.lines, step.has_failed = [f"{step.doing} did not finish. {why}"], True
    finally:
        step.done.set()
