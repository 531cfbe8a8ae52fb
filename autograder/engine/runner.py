"""What the local engine and the cluster share: threads that each wait for one job."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

if TYPE_CHECKING:
    from autograder.engine.jobs import Jobs

T = TypeVar("T")
R = TypeVar("R")
# Enough jobs wait their turn to keep the workers busy while the caller loads or writes the gradebook.
_JOBS_AHEAD = 200


class Runner(ABC):
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._threads = ThreadPoolExecutor(workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def jobs(self) -> "Jobs":
        """Each of its methods runs in a worker, as in `engine.jobs.grade(...)`. Any thread may call them."""
        return cast("Jobs", _Remote(self))

    @abstractmethod
    def send(self, job: str, /, *args: Any, **kwargs: Any) -> Any:
        """Carry one call of `jobs` to a worker, and its result back."""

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
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._stop()
        self._threads.shutdown()

    @abstractmethod
    def _stop(self) -> None:
        """End every job that is still running."""


class _Remote:
    """Stands for a worker's `Jobs`, which this process never imports: that would load pytest and numpy."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def __getattr__(self, job: str) -> Callable[..., Any]:
        return partial(self._runner.send, job)
