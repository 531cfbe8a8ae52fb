"""The warm parent and the worker processes, started on first use."""

import contextlib
import logging
import os
import subprocess
import threading
from collections.abc import Callable
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from autograder.engine.cores import core_for_each, usable_cores
from autograder.engine.lanes import LANES, Lanes, Ticket, Unwanted
from autograder.engine.runner import Need, Runner
from autograder.errors import CourseError, GivingWay, Held
from autograder.model.assignment import Assignment
from autograder.model.results import Result
from autograder.sandbox.host import requests
from autograder.sandbox.host.launch import Confined, WarmParent, start_python


class Engine(Runner):
    def __init__(
        self, private: Path | None, confined: bool = True, workers: int | None = None, trusted: bool = False
    ) -> None:
        """Students' code cannot read the `private` folder, even if it lies among the libraries.

        `trusted` code, such as the instructor's own, runs even on a machine that cannot confine it.
        """
        self._private = [private] if private else []
        self._confined: Confined = "never" if not confined else "if possible" if trusted else "always"
        super().__init__(workers or usable_cores())
        self._lock = threading.RLock()
        self._parent: WarmParent | None = None
        self._all = [[_Worker(core, lane.niceness) for core in core_for_each(self.workers)] for lane in LANES]
        self._lanes = Lanes(self._all)
        self._closed = False
        self._is_first, self._has_answered = threading.Lock(), threading.Event()

    def start_parent(self) -> WarmParent:
        """It takes longest to start, so a command may call this before it knows that there is work to do."""
        with self._lock:
            if self._closed:
                raise CourseError("Grading was stopped. Run the command again to finish.")
            self._parent = self._parent or WarmParent(self._confined, self._private)
            return self._parent

    def expect(self, assignment: Assignment) -> None:
        from autograder.submission.programs import solved

        if assignment.runs_whole:
            kind = requests.fork_for(cell.source for cell in assignment.cells if cell.is_code)
        else:
            lean = (solved(assignment.only(name)).lean for name in assignment.notebooks)
            kind = requests.fork_for((text for program in lean for text in program.code), draws=False)
        requests.prepare(self.start_parent().control, kind)

    def warm_up(self) -> None:
        """Start the processes now, while the caller has imports of its own to do."""
        for worker in self._all[0]:
            self._start(worker)
        self._has_answered.set()

    @property
    def set_aside(self) -> int:
        return self._lanes.set_aside

    def send(self, job: str, /, *args: Any, **kwargs: Any) -> Any:
        return self.send_for(Need(), job, *args, **kwargs)

    def send_for(self, need: Need, job: str, /, *args: Any, **kwargs: Any) -> Any:
        # For a job or two, a second worker would only slow the first one's start.
        if not self._is_first.acquire(blocking=False):
            while len(self._unfinished) <= 2 and not self._has_answered.wait(0.02):
                pass
        assignment = next((each for each in args if isinstance(each, Assignment)), None)
        ticket = Ticket[_Worker](
            (job, assignment and assignment.id), need.is_batch, need.is_wanted, need.is_patient
        )
        # A real kernel may need several cores.
        may_keep_to_core = need.is_batch and not (assignment and assignment.runs_whole)

        def may_go_on(seconds: float) -> bool:
            if ticket.used > LANES[0].most_seconds:
                self._has_answered.set()
            return need.is_wanted() and not self._lanes.must_give_way(ticket, ticket.used + seconds)

        self._lanes.enter(ticket)
        has_finished = False
        try:
            while True:
                self._start(worker := self._lanes.wait_for_worker(ticket))
                # While every worker is busy, no other core would be free.
                core = worker.core if may_keep_to_core and ticket.lane == 0 and self._lanes.is_full else None
                try:
                    value, has_finished = worker.call((job, args, kwargs, core), may_go_on), True
                    return value
                except GivingWay:
                    if ticket.next_lane is None:
                        raise Unwanted from None
                    self._lanes.give_way(ticket)
        finally:
            self._lanes.leave(ticket, has_finished)
            self._has_answered.set()

    def _start(self, worker: "_Worker") -> None:
        with self._lock:
            if not worker.is_running:
                worker.start(self.start_parent())

    def _stop(self) -> None:
        with self._lock:
            self._closed = True
        for lane in self._all:
            for worker in lane:
                worker.stop()
        if self._parent:
            self._parent.close()


class _Worker:
    def __init__(self, core: int | None, niceness: int) -> None:
        self.core, self._niceness = core, niceness
        self._process: subprocess.Popen | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, parent: WarmParent) -> None:
        self._parent = parent
        self._connection, theirs = Pipe()
        with theirs:
            descriptors = [theirs.fileno(), parent.control.fileno()]
            self._process = start_python(
                "autograder.engine.worker", *descriptors, parent.base, keep=descriptors
            )
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + self._niceness)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def call(self, job: tuple[Any, ...], may_go_on: Callable[[float], bool]) -> Any:
        """Raises `GivingWay` once `may_go_on` has said no. That is told the seconds that the code spends."""
        try:
            # Sent first, so that the worker collects the checks while the parent is still warming up.
            self._connection.send(job)
            way, goes_on = self._parent.wait_until_ready(), True
            while isinstance(reply := self._connection.recv(), float):
                self._connection.send(goes_on := goes_on and may_go_on(reply))
        except (EOFError, ConnectionError):
            self.stop()
            self._parent.wait_until_ready()
            raise Held("The process that ran the checks ended unexpectedly. Grade again.") from None
        except BaseException:
            # Its reply would be taken for that of the next job.
            self.stop()
            raise
        succeeded, value, logged = reply
        if not goes_on:
            # Even if a check caught that and carried on, since its verdict would be on code that was cut off.
            raise GivingWay
        for record in logged:
            logging.getLogger(record.name).handle(record)
        if not succeeded:
            self._parent.wait_until_ready()
            raise value
        if isinstance(value, Result):
            value.confinement = way
        return value
