"""Runs a master notebook again and again, with one answer changed."""

import contextlib
import functools
import random
import signal
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from autograder.sandbox.inside.compiling import label_cell
from autograder.sandbox.inside.repeating import Beginning, earns


class TooLong(BaseException):
    pass


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Of processor time. It raises again and again, since the code may catch anything."""

    def stop(*_: object) -> None:
        raise TooLong

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextlib.contextmanager
def keeping_random_state() -> Iterator[None]:
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def succeeds(work: Callable[[], object]) -> bool:
    try:
        return work() is not False
    except TooLong:
        raise
    # Neither `exit()` nor pytest's failures raise an Exception.
    except BaseException:
        return False


class Repeatable:
    def __init__(self, names: dict[str, Any], points: dict[int, float]) -> None:
        """`points` are those of each test, by its place. No cell may have run yet."""
        self._names, self._beginning, self._points = names, Beginning(names), points
        # The processor time of the last run.
        self.seconds = 0.0

    def run(
        self,
        cells: list[str],
        required: Collection[int] = (),
        after: Callable[[int], None] = lambda place: None,
        seed: int = 0,
    ) -> list[int]:
        """The tests that earn all their points. It ends at the first `required` one that does not."""
        self._beginning.restore(seed)
        passed, began = [], time.process_time()
        for place, source in enumerate(cells):
            points, label = self._points.get(place, 0), label_cell(place, source)
            if (
                succeeds(functools.partial(earns, points, source, label, self._names))
                and place in self._points
            ):
                passed.append(place)
            elif place in required:
                break
            after(place)
        self.seconds = time.process_time() - began
        return passed
