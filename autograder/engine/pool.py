"""The warm parent and the worker processes, started on first use."""

import itertools
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self, TypeVar

from autograder.errors import CourseError, Held
from autograder.sandbox.launch import WarmParent, start_python

T = TypeVar("T")
R = TypeVar("R")
# Enough jobs wait their turn to keep the workers busy while the caller writes the gradebook.
_JOBS_AHEAD = 32


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Engine:
    def __init__(self, private: Path | None, confined: bool = True, workers: int | None = None) -> None:
        """Students' code cannot read the `private` folder, even if it lies among the libraries."""
        self._private, self._confined = [private] if private else [], confined
        self.workers = workers or usable_cores()
        self._threads = ThreadPoolExecutor(self.workers)
        self._lock = threading.Lock()
        self._parent: WarmParent | None = None
        self._started: list[_Worker] = []
        self._idle: queue.LifoQueue[_Worker | None] = queue.LifoQueue()
        self._closed = False
        for _ in range(self.workers):
            self._idle.put(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm_up(self) -> None:
        """Start the processes now, while the caller has imports of its own to do."""
        for _ in range(self.workers):
            self.submit(self.call, "ready")

    def call(self, job: str, /, *args: Any) -> Any:
        """Run the method `job` of `engine.jobs.Jobs` in a worker. Any thread may call this."""
        worker = self._idle.get()
        try:
            if worker is None or worker.process.poll() is not None:
                worker = self._start_worker()
            return worker.call(job, args)
        finally:
            self._idle.put(worker)

    def submit(self, function: Callable[..., R], /, *args: Any) -> Future[R]:
        return self._threads.submit(function, *args)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Start at once on `function(item)`, which makes calls, and yield each as it finishes."""
        waiting = iter(items)
        running: dict[Future[R], T] = {}

        def top_up() -> None:
            room = self.workers + _JOBS_AHEAD - len(running)
            running.update({self.submit(function, item): item for item in itertools.islice(waiting, room)})

        def finished() -> Iterator[tuple[T, R]]:
            try:
                while running:
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        item = running.pop(future)
                        top_up()
                        yield item, future.result()
            finally:
                for future in running:
                    future.cancel()

        top_up()
        return finished()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._started:
            worker.process.kill()
            worker.process.wait()
        if self._parent:
            self._parent.close()
        self._threads.shutdown()

    def _start_worker(self) -> "_Worker":
        with self._lock:
            if self._closed:
                raise CourseError("Grading was stopped. Run the command again to finish.")
            self._parent = self._parent or WarmParent(self._confined, self._private)
            self._started.append(worker := _Worker(self._parent))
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

    def call(self, job: str, args: tuple[Any, ...]) -> Any:
        try:
            # Sent first, so that the worker collects the checks while the parent is still warming up.
            self._connection.send((job, args))
            self._parent.wait_until_ready()
            succeeded, value = self._connection.recv()
        except (EOFError, ConnectionError):
            self.process.kill()
            self.process.wait()
            raise Held("The process that ran the checks ended unexpectedly. Grade again.") from None
        if not succeeded:
            self._parent.wait_until_ready()
            raise value
        return value
