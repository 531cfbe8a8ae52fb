"""Keeps one student from using up the machine. It needs no cgroups, so it works in a container too.

The kernel limits each process's memory and each account's processes. `AccountLimits` adds what only a look at
all of an account's processes can tell.
"""

import contextlib
import os
import resource
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import psutil

from autograder.hub.system import all_processes

# The server, a kernel, and a check with its own kernel.
MOST_BUSY_THREADS = 4
_MB = 2**20
_GONE = (psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError)


def limit_this_process(memory_mb: int, processes: int, disk_mb: int) -> None:
    """For it and all that it starts. Without root, none of this can be undone."""
    limits = {
        resource.RLIMIT_DATA: memory_mb * _MB,
        resource.RLIMIT_NPROC: processes,
        resource.RLIMIT_FSIZE: disk_mb * _MB,
        resource.RLIMIT_NICE: 0,
    }
    for kind, most in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    # The site and the Hub come first for the processor, and last when the machine is out of memory.
    os.nice(5)
    Path("/proc/self/oom_score_adj").write_text("500")


class AccountLimits:
    def __init__(self, memory_mb: int) -> None:
        self._most_bytes = memory_mb * _MB
        self._seconds: dict[int, float] = {}
        self._slowed: set[int] = set()

    def enforce(self, uids: Collection[int]) -> list[int]:
        """Call it every second or so. Returns the accounts that had a process ended."""
        by_account = defaultdict(list)
        for process in all_processes("uids"):
            if process.info["uids"].real in uids:
                with contextlib.suppress(*_GONE):
                    process.info = process.as_dict(["memory_info", "cpu_times", "status", "create_time"])
                    by_account[process.uids().real].append(process)
        ended = [uid for uid, processes in by_account.items() if self._limit_memory(processes)]
        for uid, processes in by_account.items():
            self._share_processor(uid, processes)
        self._seconds = {each.pid: _seconds(each) for processes in by_account.values() for each in processes}
        return ended

    def _limit_memory(self, processes: Sequence[psutil.Process]) -> bool:
        """Ends the largest until the rest fit. The server, which saves their work, goes last."""
        # This sum is quick, and never too small.
        if sum(each.info["memory_info"].rss for each in processes) <= self._most_bytes:
            return False
        server, shares = _server(processes), {each: _share_of_memory(each) for each in processes}
        excess = sum(shares.values()) - self._most_bytes
        is_over = excess > 0
        for process in sorted(processes, key=lambda each: (each is server, -shares[each])):
            if excess > 0:
                excess -= shares[process]
                with contextlib.suppress(*_GONE):
                    process.kill()
        return is_over

    def _share_processor(self, uid: int, processes: Sequence[psutil.Process]) -> None:
        """An account that keeps many threads busy gets only the time that nobody else wants."""
        busy = {each: self._busy_threads(each, uid in self._slowed) for each in processes}
        is_greedy, server = sum(busy.values()) > MOST_BUSY_THREADS, _server(processes)
        if is_greedy or uid in self._slowed:
            for process in processes:
                _set_idle(process, is_greedy and (process is not server or busy[process] > 1))
        (self._slowed.add if is_greedy else self._slowed.discard)(uid)

    def _busy_threads(self, process: psutil.Process, is_slowed: bool) -> int:
        # Most processes have done nothing since the last look, and their threads need not be read.
        is_quiet = self._seconds.get(process.pid) == _seconds(process)
        if is_quiet and not is_slowed and process.info["status"] != psutil.STATUS_RUNNING:
            return 0
        count = 0
        for thread in _threads(process):
            with contextlib.suppress(*_GONE):
                count += psutil.Process(thread).status() == psutil.STATUS_RUNNING
        return count


def _server(processes: Sequence[psutil.Process]) -> psutil.Process:
    return min(processes, key=lambda each: (each.info["create_time"], each.pid))


def _share_of_memory(process: psutil.Process) -> int:
    """A page that several processes share, as a pool's workers do, is divided among them."""
    try:
        return process.memory_full_info().pss
    except _GONE:
        return 0
    except psutil.AccessDenied:
        # Root in a container may not look. What the process shares cannot be told, so it all counts.
        return process.info["memory_info"].rss


def _seconds(process: psutil.Process) -> float:
    return process.info["cpu_times"].user + process.info["cpu_times"].system


def _threads(process: psutil.Process) -> list[int]:
    with contextlib.suppress(*_GONE):
        return [int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()]
    return []


def _set_idle(process: psutil.Process, is_idle: bool) -> None:
    for thread in _threads(process):
        with contextlib.suppress(OSError):
            os.sched_setscheduler(thread, os.SCHED_IDLE if is_idle else os.SCHED_OTHER, os.sched_param(0))
    # Some kernels share the processor between sessions first, and a student can start many.
    with contextlib.suppress(OSError):
        Path(f"/proc/{process.pid}/autogroup").write_text("19" if is_idle else "0")
