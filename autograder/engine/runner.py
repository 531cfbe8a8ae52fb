"""What the local engine and the cluster share: threads that each wait for one job."""

import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

if TYPE_CHECKING:
    from autograder.engine.jobs import Jobs
    from autograder.model.assignment import Assignment

T = TypeVar("T")
R = TypeVar("R")
# Enough results may pile up to keep the workers busy while the caller loads or writes the gradebook.
_JOBS_AHEAD = 200
# Threads are started only as needed. There are enough that a job waits for a worker, and not for one of them.
_SPARE_THREADS = 1000
_SECONDS_BETWEEN_LOOKS = 0.05


class Need(NamedTuple):
    """How much a job's result is needed."""

    # False if a person is waiting for this very job, which then goes first.
    is_batch: bool = True
    # Asked while the job waits or runs. Once it says no, the job may be dropped, and raise `Unwanted`.
    is_wanted: Callable[[], bool] = lambda: True
    # For a batch whose order does not matter. While such a job waits, no slow one must start again for it.
    is_patient: bool = False


class Runner(ABC):
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._threads = ThreadPoolExecutor(2 * workers + _SPARE_THREADS)
        self._unfinished: set[Future[Any]] = set()
        self._points: dict[str, dict[str, float]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def jobs(self) -> "Jobs":
        """Each of its methods runs in a worker, as in `engine.jobs.grade(...)`. Any thread may call them."""
        return cast("Jobs", _Remote(self.send))

    def jobs_for(self, need: Need) -> "Jobs":
        return cast("Jobs", _Remote(partial(self.send_for, need)))

    @abstractmethod
    def send(self, job: str, /, *args: Any, **kwargs: Any) -> Any:
        """Carry one call of `jobs` to a worker, and its result back."""

    def send_for(self, need: Need, job: str, /, *args: Any, **kwargs: Any) -> Any:
        return self.send(job, *args, **kwargs)

    @property
    def set_aside(self) -> int:
        """How many jobs have proved slow, and no longer take up a place that a new one needs."""
        return 0

    def points(self, assignment: "Assignment") -> dict[str, float]:
        """Those of `jobs.points`, which are remembered so that a hand-in queues only once."""
        if assignment.fingerprint not in self._points:
            self._points[assignment.fingerprint] = self.jobs_for(Need(is_batch=False)).points(assignment)
        return dict(self._points[assignment.fingerprint])

    def expect(self, assignment: "Assignment") -> None:  # noqa: B027
        """Start to load the libraries that its answers are likely to need."""

    def submit(self, function: Callable[..., R], /, *args: Any) -> Future[R]:
        self._unfinished.add(future := self._threads.submit(function, *args))
        future.add_done_callback(self._unfinished.discard)
        return future

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Start at once on `function(item)`, which makes calls, and yield each as it finishes."""
        todo, is_stopped = list(items), threading.Event()
        done: queue.SimpleQueue[tuple[T, Future[R]] | Exception] = queue.SimpleQueue()

        def report(item: T, future: Future[R]) -> None:
            done.put((item, future))

        def start_each() -> None:
            running: set[Future[R]] = set()
            for item in todo:
                # Two for each worker keep it busy. More would only hold their files in memory.
                while len(running) >= 2 * self.workers + min(self.set_aside, _JOBS_AHEAD):
                    wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
                    running = {future for future in running if not future.done()}
                while done.qsize() >= _JOBS_AHEAD and not is_stopped.wait(_SECONDS_BETWEEN_LOOKS):
                    pass
                if is_stopped.is_set():
                    return
                try:
                    running.add(future := self.submit(function, item))
                except RuntimeError as closed:
                    done.put(closed)
                    return
                future.add_done_callback(partial(report, item))

        def finished() -> Iterator[Any]:
            try:
                yield
                for _ in todo:
                    if isinstance(found := done.get(), Exception):
                        raise found
                    yield found[0], found[1].result()
            finally:
                is_stopped.set()

        threading.Thread(target=start_each, daemon=True).start()
        # Begun here, so that it stops the rest even if the caller drops it unread.
        next(results := finished())
        return results

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._stop()
        self._threads.shutdown()

    @abstractmethod
    def _stop(self) -> None:
        """End every job that is still running."""


class _Remote:
    """Stands for a worker's `Jobs`, which this process never imports: that would load pytest and numpy."""

    def __init__(self, send: Callable[..., Any]) -> None:
        self._send = send

    def __getattr__(self, job: str) -> Callable[..., Any]:
        return partial(self._send, job)
