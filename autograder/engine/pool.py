"""The warm parent and the worker processes, started on first use."""

import queue
import threading
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from autograder.engine.cores import usable_cores
from autograder.engine.runner import Runner
from autograder.errors import CourseError, Held
from autograder.model.results import Result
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
        self._started: list[_Worker] = []
        self._idle: queue.LifoQueue[_Worker | None] = queue.LifoQueue()
        self._closed = False
        self._is_first, self._has_answered = threading.Lock(), threading.Event()
        for _ in range(self.workers):
            self._idle.put(None)

    def start_parent(self) -> WarmParent:
        """It takes longest to start, so a command may call this before it knows that there is work to do."""
        with self._lock:
            if self._closed:
                raise CourseError("Grading was stopped. Run the command again to finish.")
            self._parent = self._parent or WarmParent(self._confined, self._private)
            return self._parent

    def warm_up(self) -> None:
        """Start the processes now, while the caller has imports of its own to do."""
        for _ in range(self.workers):
            self.submit(self.jobs.ready)

    def send(self, job: str, /, *args: Any, **kwargs: Any) -> Any:
        worker = self._take_worker()
        try:
            if worker is None or worker.process.poll() is not None:
                worker = self._start_worker()
            return worker.call(job, args, kwargs)
        finally:
            self._idle.put(worker)
            self._has_answered.set()

    def _take_worker(self) -> "_Worker | None":
        """None stands for a worker that has yet to be started."""
        # For a job or two, a second worker would only slow the first one's start.
        if not self._is_first.acquire(blocking=False):
            while len(self._unfinished) <= 2 and not self._has_answered.wait(0.02):
                pass
        return self._idle.get()

    def _stop(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._started:
            worker.process.kill()
            worker.process.wait()
        if self._parent:
            self._parent.close()

    def _start_worker(self) -> "_Worker":
        with self._lock:
            self._started.append(worker := _Worker(self.start_parent()))
        return worker


class _Worker:
    def __init__(self, parent: WarmParent) -> None:
        self._parent = parent
        self._connection, theirs = Pipe()
        with theirs:
            descriptors = [theirs.fileno(), parent.control.fileno()]
            self.process = start_python(
                "autograder.engine.worker", *descriptors, parent.base, keep=descriptors
            )

    def call(self, job: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            # Sent first, so that the worker collects the checks while the parent is still warming up.
            self._connection.send((job, args, kwargs))
            way = self._parent.wait_until_ready()
            succeeded, value = self._connection.recv()
        except (EOFError, ConnectionError):
            self.process.kill()
            self.process.wait()
            self._parent.wait_until_ready()
            raise Held("The process that ran the checks ended unexpectedly. Grade again.") from None
        if not succeeded:
            self._parent.wait_until_ready()
            raise value
        if isinstance(value, Result):
            value.confinement = way
        return value
