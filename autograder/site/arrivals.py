"""Deals with hand-ins in the background, so that a receipt never waits for grading.

Each batch has a thread of its own, so no student waits for another's code. One student's are taken in turn.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection

from autograder.course.exchange.on_submit import deal_with_arrivals, unfinished
from autograder.course.hand_in_log import tell
from autograder.course.record.changing import finish_change
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.store.course import Course
from autograder.store.former_names import current_name
from autograder.store.receipts import receipt_mark

log = logging.getLogger(__name__)

SECONDS_BEFORE_RETRY = 15
BATCH = 25
# Hand-ins are each started at once, unless more than a burst of them come faster than this. That is a rush,
# in which fewer and larger batches leave more time for answering requests.
BURST, SECONDS_APART = 12, 0.5
SECONDS_FOR_A_BATCH = 0.75
# Each takes a thread, and its files are in memory.
MOST_IN_HAND = 200
_SECONDS_BETWEEN_LOOKS = 0.1

# An assignment and a student.
_Work = tuple[str, str]


class Arrivals:
    def __init__(self, course: Callable[[], Course], engine: Runner) -> None:
        self._course, self._engine = course, engine
        self._changed = threading.Condition()
        # In the order in which they came. While any waits, one thread is starting them.
        self._waiting: dict[_Work, None] = {}
        # Those that failed in a batch. Alone, one bad hand-in cannot fail the rest again.
        self._alone: set[_Work] = set()
        self._in_hand: set[_Work] = set()
        self._threads = 0
        # The earliest time for the next batch. Each student who is started makes it later.
        self._next_start = 0.0
        self._faults: dict[_Work, str] = {}

    def add(self, assignment_id: str, *students: str) -> None:
        with self._changed:
            if students and not self._waiting:
                self._in_thread(self._start_batches)
            self._waiting.update(dict.fromkeys((assignment_id, student) for student in students))
            self._changed.notify_all()

    @property
    def is_busy(self) -> bool:
        """Whether there is a rush. Slow work that nobody waits behind does not count."""
        return time.monotonic() < self._next_start

    @property
    def faults(self) -> dict[str, str]:
        """By assignment: why a hand-in of it could not be dealt with. Staff are shown this."""
        with self._changed:
            return {assignment_id: why for (assignment_id, _), why in self._faults.items()}

    def resume(self) -> None:
        """Take up whatever the last run left."""
        left = sorted(unfinished(self._course()))
        # All at once, so that they are started in batches.
        with self._changed:
            for assignment_id, student in left:
                self.add(assignment_id, student)

    def wait(self) -> None:
        """Until each has been dealt with, or has failed and waits for another try."""
        with self._changed:
            self._changed.wait_for(lambda: not self._threads)

    def _start_batches(self) -> None:
        with self._changed:
            while self._waiting:
                ready = [work for work in self._waiting if work not in self._in_hand]
                if not ready:
                    self._changed.wait()
                elif len(self._in_hand) >= min(BURST + self._engine.set_aside, MOST_IN_HAND):
                    # The workers have enough to do that is not slow, so the next batch may as well grow.
                    self._changed.wait(_SECONDS_BETWEEN_LOOKS)
                elif (early := self._next_start - time.monotonic()) > 0:
                    self._changed.wait(early)
                else:
                    self._start(ready)

    def _start(self, ready: list[_Work]) -> None:
        """A batch of each assignment, so that a rush on one keeps no other waiting."""
        batches: dict[tuple[str, str], list[str]] = {}
        for work in ready:
            batch = batches.setdefault(work if work in self._alone else (work[0], ""), [])
            if len(batch) < BATCH:
                batch.append(work[1])
                del self._waiting[work]
                self._in_hand.add(work)
        for (assignment_id, _), students in batches.items():
            self._in_thread(self._deal_with, assignment_id, students)
        now, started = time.monotonic(), sum(map(len, batches.values()))
        saved_up = max(self._next_start, now - BURST * SECONDS_APART)
        self._next_start = min(saved_up + started * SECONDS_APART, now + SECONDS_FOR_A_BATCH)

    def _deal_with(self, assignment_id: str, students: list[str]) -> None:
        left = {(assignment_id, student) for student in students}

        def done(finished: Collection[str]) -> None:
            with self._changed:
                for work in left.intersection((assignment_id, student) for student in finished):
                    left.remove(work)
                    self._in_hand.remove(work)
                    self._alone.discard(work)
                    self._faults.pop(work, None)
                self._changed.notify_all()

        name = assignment_id
        try:
            name = current_name(course := self._course(), assignment_id)
            deal_with_arrivals(course, name, students, self._engine, done)
        except Exception as error:
            self._fail(left, error, is_to_wait=len(students) == 1 and not self._was_renamed(name))
        else:
            done(students)

    def _was_renamed(self, assignment_id: str) -> bool:
        """Its work can then be graded at once, under the new name."""
        try:
            finish_change(course := self._course(), with_copies=False)
            return current_name(course, assignment_id) != assignment_id
        except (CourseError, OSError):
            return False

    def _fail(self, left: set[_Work], error: Exception, is_to_wait: bool) -> None:
        with self._changed:
            self._in_hand -= left
            self._alone |= left
            for work in sorted(left):
                if not is_to_wait:
                    self.add(*work)
                    continue
                if str(error) not in self._faults.values():
                    log.error("Hand-ins of %s are stored, but could not be graded", work[0], exc_info=error)
                if self._faults.get(work) != str(error):
                    tell("failed", work[1], work[0], self._receipt_of(*work), why=str(error))
                self._faults[work] = str(error)
                retry = threading.Timer(SECONDS_BEFORE_RETRY, self.add, work)
                retry.daemon = True
                retry.start()

    def _receipt_of(self, assignment_id: str, student: str) -> str:
        try:
            return receipt_mark(self._course().submitted(student, assignment_id))
        except (CourseError, OSError):
            return ""

    def _in_thread(self, function: Callable[..., None], *args: object) -> None:
        def run() -> None:
            try:
                function(*args)
            finally:
                with self._changed:
                    self._threads -= 1
                    self._changed.notify_all()

        threading.Thread(target=run, daemon=True).start()
        self._threads += 1
