"""Watches one fork's use of time, threads and disk from outside."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import psutil

from autograder.model.limits import Limits
from autograder.sandbox.confining.scratch import MAX_FILES, holds_too_much
from autograder.sandbox.shared.channel import Cut

INTERVAL = 0.1
MAX_THREADS = 64
# The statements of a whole notebook together get this many times the limit for one.
WHOLE_NOTEBOOK = 4
# Past this many times the limit on the clock, the machine is too busy for any verdict.
PATIENCE = 60


def wants_a_core(process: psutil.Process) -> bool:
    """Whether any of its threads is running or waiting for its turn, as opposed to sleeping."""
    if process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
        return True
    # That was only the main thread, which sleeps while a pool of threads works.
    with contextlib.suppress(OSError):
        threads = Path(f"/proc/{process.pid}/task").glob("*/stat")
        return any(file.read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D") for file in threads)
    return False


class Watch:
    """Charges processor time and sleep, but not the wait for a core, so load cannot cause a timeout."""

    def __init__(
        self,
        pid: int,
        scratch: Path,
        limits: Limits,
        supplied: Mapping[str, bytes],
        spend: Callable[[float], None],
    ) -> None:
        self.process = psutil.Process(pid)
        self._scratch, self._limits = scratch, limits
        # The fork's own processor time, as far as `spend` has been told of it.
        self._spend, self._reported = spend, 0.0
        # The files that were there at the start, and their folders, are not charged.
        self._most_bytes = sum(map(len, supplied.values())) + (limits.disk_mb << 20)
        self._most_files = sum(path.count("/") + 1 for path in supplied) + MAX_FILES
        self._looked = time.monotonic()
        self.start()

    def start(self) -> None:
        """Begin to time a call, or the loading of a notebook."""
        self._began, self._total = time.monotonic(), 0.0
        self._used: float | None = None
        self.lap()

    def lap(self) -> None:
        """Begin to time the next statement."""
        self._lap = 0.0

    def look(self, silent: bool) -> None:
        """Raises `Cut` if a limit is passed. `silent` says that nothing came for a whole interval."""
        now = time.monotonic()
        if not silent and now - self._looked < INTERVAL:
            return
        self._looked = now
        try:
            with self.process.oneshot():
                own = sum(self.process.cpu_times()[:2])
                threads, is_asleep = self.process.num_threads(), silent and not wants_a_core(self.process)
        except psutil.Error:
            # It has ended. The socket will say so, after any last reply.
            return
        # Callbacks run in this process on the student's behalf, so its time counts too.
        used = own + time.process_time()
        slept = INTERVAL if is_asleep else 0
        spent = max(0.0 if self._used is None else used - self._used, slept)
        self._used, self._lap, self._total = used, self._lap + spent, self._total + spent
        seconds = self._limits.seconds
        if self._lap > seconds or self._total > WHOLE_NOTEBOOK * seconds:
            raise Cut("time")
        if threads > MAX_THREADS:
            raise Cut("threads")
        if holds_too_much(self._scratch, self._most_bytes, self._most_files):
            raise Cut("disk")
        if now - self._began > PATIENCE * max(seconds, 5):
            raise Cut("busy")
        more, self._reported = max(own - self._reported, spent), own
        self._spend(more)
