"""The warm parent and the worker processes, started on first use."""

import logging
import queue
import subprocess
import threading
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from autograder.engine.cores import core_for_each, usable_cores
from autograder.engine.runner import Runner
from autograder.errors import CourseError, Held
from autograder.model.assignment import Assignment
from autograder.model.results import Result
from autograder.sandbox import requests
from autograder.sandbox.launch import Confined, WarmParent, start_python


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
        self._all = [_Worker(core) for core in core_for_each(self.workers)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._closed = False
        self._is_first, self._has_answered = threading.Lock(), threading.Event()
        for worker in self._all:
            self._idle.put(worker)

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
        for _ in range(self.workers):
            self.submit(self.jobs.ready)

    def send(self, job: str, /, *args: Any, **kwargs: Any) -> Any:
        worker = self._take_worker()
        try:
            if not worker.is_running:
                with self._lock:
                    worker.start(self.start_parent())
            return worker.call(job, args, kwargs)
        finally:
            self._idle.put(worker)
            self._has_answered.set()

    def _take_worker(self) -> "_Worker":
        # For a job or two, a second worker would only slow the first one's start.
        if not self._is_first.acquire(blocking=False):
            while len(self._unfinished) <= 2 and not self._has_answered.wait(0.02):
                pass
        return self._idle.get()

    def _stop(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.stop()
        if self._parent:
            self._parent.close()


class _Worker:
    def __init__(self, core: int | None) -> None:
        self._core = core
        self._process: subprocess.Popen | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, parent: WarmParent) -> None:
        self._parent = parent
        self._connection, theirs = Pipe()
        with theirs:
            descriptors = [theirs.fileno(), parent.control.fileno()]
            core = "" if self._core is None else self._core
            self._process = start_python(
                "autograder.engine.worker", *descriptors, parent.base, core, keep=descriptors
            )

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def call(self, job: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            # Sent first, so that the worker collects the checks while the parent is still warming up.
            self._connection.send((job, args, kwargs))
            way = self._parent.wait_until_ready()
            succeeded, value, logged = self._connection.recv()
        except (EOFError, ConnectionError):
            self.stop()
            self._parent.wait_until_ready()
            raise Held("The process that ran the checks ended unexpectedly. Grade again.") from None
        for record in logged:
            logging.getLogger(record.name).handle(record)
        if not succeeded:
            self._parent.wait_until_ready()
            raise value
        if isinstance(value, Result):
            value.confinement = way
        return value
