"""Keeps the roster and the LMS's grades up to date, in the background.

The history says whose grades may have changed, whoever changed them. All that is still to be sent is in the
gradebook, and a start compares everything, so a restart loses nothing.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from autograder.course.quizzes.marks import now
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.history import touched_since
from autograder.gradebook.lms_grades import GradeColumn, Graded, due_columns, read_columns
from autograder.lti.columns import check_column
from autograder.lti.grades import everything_graded, queue_changes
from autograder.lti.roster import follow_roster
from autograder.lti.sending import send_batch, wait_after
from autograder.lti.sending_home import begin_if_new, is_paused
from autograder.lti.service_calls import Bound, ServiceFailure, Services, bound_course
from autograder.store import places
from autograder.store.course import Course
from autograder.store.journal import stage_reached

log = logging.getLogger(__name__)

# All in seconds.
BETWEEN_LOOKS = 5
BETWEEN_ROSTERS = 3600
# A deed that is done to files, such as returning feedback, is in the history before it is finished.
UNTIL_SECOND_LOOK = 30
# For what leaves no history, such as a mark given in formgrader. A large class waits longer.
BETWEEN_ROUNDS, LARGEST_SHARE_OF_TIME = 600, 0.01
LONGEST_GIVING_WAY = 600
REST_WHILE_DOWN = 60

# An assignment and a student. Either may be "", for all.
Touched = tuple[str, str]
_EVERYTHING: Touched = "", ""


class Follower:
    def __init__(self, course: Callable[[], Course], is_busy: Callable[[], bool] = lambda: False) -> None:
        self._course, self._is_busy = course, is_busy
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._looking, self._reading_roster = threading.Lock(), threading.Lock()
        self._services: Services | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        # Why grades could not be worked out, by the column's name, or "" for all. Staff are shown these.
        self.faults: dict[str, str] = {}
        self._seen_until: datetime = now()
        self._files: object = None
        self._second_looks: dict[Touched, float] = {}
        self._next_roster = self._next_round = self._next_sending = self._next_check = 0.0
        self._roster_failures = 0
        self._last_look = time.monotonic()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="lms", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._woken.set()
            # Whatever is cut short is sent again after the next start.
            thread.join(BETWEEN_LOOKS)

    def wake(self, with_roster: bool = False) -> None:
        self._next_sending = self._next_check = 0.0
        if with_roster:
            self._next_roster = 0.0
        self._woken.set()

    def look(self) -> None:
        """Do whatever is due. With no LMS, that is one attempt to open a file."""
        with self._looking:
            course = self._course()
            if self._must_give_way() or not (bound := bound_course(course)) or stage_reached(course):
                return
            services = self._services_for(course, bound)
            if bound.among:
                begin_if_new(course, bound)
            if bound.members and time.monotonic() >= self._next_roster:
                self.read_roster(services)
            if bound.among:
                self._follow_grades(course, services)
                self._check_doubled(course, services)
            self._last_look = time.monotonic()

    def read_roster(self, services: Services) -> None:
        """From any thread, with its own `services`."""
        with self._reading_roster:
            # Set first, so that an error in here cannot keep grades from being sent.
            self._next_roster = time.monotonic() + BETWEEN_ROSTERS
            is_read = follow_roster(self._course(), services)
            self._roster_failures = 0 if is_read else self._roster_failures + 1
            if not is_read:
                self._next_roster = time.monotonic() + wait_after(self._roster_failures).total_seconds()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self.look()
            except Exception as error:
                if not isinstance(error, CourseError | OSError):
                    log.exception("bvkit itself failed in following the LMS")
                self.faults = self.faults | {"": _in_words(error)}
                self._next_round = 0.0
                self._stopping.wait(REST_WHILE_DOWN)
            else:
                self.faults = {name: why for name, why in self.faults.items() if name}
            self._woken.wait(BETWEEN_LOOKS)
            self._woken.clear()

    def _services_for(self, course: Course, bound: Bound) -> Services:
        if self._services is None or self._services.bound != bound:
            if self._services:
                self._services.close()
            self._start_afresh()
            self._services = Services(course, bound)
        return self._services

    def _must_give_way(self) -> bool:
        is_patient = time.monotonic() - self._last_look < LONGEST_GIVING_WAY
        return self._stopping.is_set() or (is_patient and self._is_busy())

    def _follow_grades(self, course: Course, services: Services) -> None:
        """One batch at a time, so that no grade is sent long after it was worked out."""
        bound = services.bound
        while not self._must_give_way():
            with reading(course) as db:
                columns = read_columns(db, bound.among)
            stopped = {graded for graded, column in columns.items() if column.stopped}
            self._queue(course := self._course(), bound, stopped)
            if (
                time.monotonic() < self._next_sending
                or bound_course(course) != bound
                or is_paused(course, bound)
            ):
                return
            with reading(course) as db:
                due = [each for each in due_columns(db, bound.among, now()) if each not in stopped]
            if not due:
                return
            column = columns.get(due[0]) or GradeColumn(among=bound.among)
            if not send_batch(course, services, due[0], column, self._must_give_way):
                log.warning("The LMS is not taking grades. They will be tried again.")
                self._next_sending = time.monotonic() + REST_WHILE_DOWN

    def _check_doubled(self, course: Course, services: Services) -> None:
        """Staff are asked to delete a second column, until they have."""
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + BETWEEN_ROUNDS
            with reading(course) as db:
                columns = read_columns(db, services.bound.among)
            with contextlib.suppress(ServiceFailure):
                for graded in (graded for graded, column in columns.items() if column.others):
                    check_column(course, services, graded, columns[graded])

    def _queue(self, course: Course, bound: Bound, stopped: set[Graded]) -> None:
        touched, began = self._touched(course), time.thread_time()
        if not touched:
            return
        everything = everything_graded(course)
        # One that was renamed or removed would otherwise be shown until a restart.
        names = {"", *(graded.name for graded in everything)}
        self.faults = {name: why for name, why in self.faults.items() if name in names}
        for graded in everything:
            students = {student for name, student in touched if name in ("", graded.assignment)}
            if not students:
                continue
            faults = {name: why for name, why in self.faults.items() if name != graded.name}
            if self._must_give_way():
                self._look_again((graded.assignment, student) for student in students)
            elif graded not in stopped:
                try:
                    queue_changes(course, bound, graded, None if "" in students else students)
                except (CourseError, OSError) as error:
                    faults[graded.name] = _in_words(error)
                    self._look_again([(graded.assignment, "")])
            self.faults = faults
        if _EVERYTHING in touched:
            wait = max(BETWEEN_ROUNDS, (time.thread_time() - began) / LARGEST_SHARE_OF_TIME)
            self._next_round = time.monotonic() + wait

    def _touched(self, course: Course) -> set[Touched]:
        with reading(course) as db:
            news = touched_since(db, self._seen_until)
        # An event from a clock that is ahead must not hide those that follow it.
        self._seen_until = min(max(news.values(), default=self._seen_until), now())
        again = {each for each, due in self._second_looks.items() if due <= time.monotonic()}
        self._second_looks = {each: due for each, due in self._second_looks.items() if each not in again}
        self._look_again(news)
        paths = (place.at(course) for place in (places.SETTINGS, places.EXTENSIONS))
        seen, self._files = self._files, [path.stat().st_mtime_ns for path in paths if path.exists()]
        if seen not in (None, self._files):
            # The settings in hand may have been read just before that change.
            self._look_again([_EVERYTHING])
        is_round = seen != self._files or time.monotonic() >= self._next_round
        return {_EVERYTHING} if is_round else again.union(news)

    def _look_again(self, touched: Iterable[Touched]) -> None:
        self._second_looks |= dict.fromkeys(touched, time.monotonic() + UNTIL_SECOND_LOOK)


def _in_words(error: Exception) -> str:
    return error.on_site if isinstance(error, CourseError) else str(error) or type(error).__name__
