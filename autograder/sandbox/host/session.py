"""The judge's handle on a student's notebook. A fork that hangs or dies is replaced by a fresh one."""

import contextlib
import fcntl
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import psutil

from autograder.errors import Held, Lasting
from autograder.files import write_files
from autograder.model.limits import Limits
from autograder.model.program import Program
from autograder.sandbox.confining.scratch import remove, require_room
from autograder.sandbox.host import requests
from autograder.sandbox.host.requests import Request
from autograder.sandbox.host.watch import INTERVAL, Watch
from autograder.sandbox.shared.channel import Channel, Cut, Raised

# After this many statements were stopped, only definitions and answer cells are run.
MAX_STOPS = 3
TOO_BUSY = "The machine was too busy to tell whether the code ends. Grade again when it is quieter."
KILLED = (
    "The student's process was killed from outside, most likely because this machine ran out of memory. "
    "Grade again, with fewer workers if it happens again."
)


@dataclass(frozen=True)
class Host:
    """How to reach the warm parent."""

    control: socket.socket
    base: Path
    limits: Limits
    # Told now and then how many more seconds the code has run or slept. It may raise `GivingWay`.
    spend: Callable[[float], None] = lambda seconds: None
    # Files that a session does not get. Only one whose output no student reads may clear this.
    withheld: tuple[str, ...] = ()


class Stopped(BaseException):
    """The fork was ended. `cause` is time, threads, disk, crashed or garbled."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Killed(Held):
    """The fork was killed from outside, which is no fault of the student's."""


class Unloadable(Lasting):
    """Too many of a notebook's statements hang or crash."""


class Fork(contextlib.ExitStack):
    """One confined copy of the warm parent, working in `scratch`. Closing it kills the process."""

    def __init__(
        self, host: Host, scratch: Path, supplied: Mapping[str, bytes], kind: Request = Request.BARE
    ) -> None:
        super().__init__()
        require_room(scratch)
        limits, self._control, self._kind = host.limits, host.control, kind
        ours = requests.ask(host.control, kind)
        try:
            pid = Channel(ours, str).call("enter", str(scratch), limits.memory_mb, limits.disk_mb)
        except (Cut, Raised) as failure:
            ours.close()
            raise Held(f"The sandbox did not start: {failure}. Grade again.") from None
        # It takes turns with this process, so it has the same priority and keeps to the same cores.
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, os.nice(0))
        with contextlib.suppress(AttributeError, OSError):
            os.sched_setaffinity(pid, os.sched_getaffinity(0))
        self.enter_context(ours).settimeout(INTERVAL)
        self.watch = Watch(pid, scratch, limits, supplied, host.spend)
        self.callback(_kill, self.watch.process)
        if sys.platform == "linux":
            self._end_with_this_process(pid)
        self.channel = Channel(ours, lambda error: f"{type(error).__name__}: {error}"[:500], self.watch.look)

    def hold_unless_own_fault(self, cause: str) -> None:
        """Raises `Held` if the machine is to blame for a cut channel. Call it before closing the fork."""
        if cause == "busy":
            raise Held(TOO_BUSY)
        if cause == "crashed" and self._was_killed():
            raise Killed(KILLED)

    def _end_with_this_process(self, pid: int) -> None:
        """The fork is not our child, so it would run on unwatched if this worker were killed.

        Linux can signal a process when a pipe's other end closes. Both ends stay here, out of its reach.
        """
        for end in os.pipe():
            self.callback(os.close, end)
            with contextlib.suppress(OSError):
                fcntl.fcntl(end, fcntl.F_SETOWN, pid)
                fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def _was_killed(self) -> bool:
        """A fork can send no signal, so SIGKILL came from a person, or from a kernel short of memory."""
        # Its socket closes a moment before it ends.
        for _ in range(100):
            if (code := requests.exit_code(self._control, self._kind, self.watch.process.pid)) is not None:
                return code == -signal.SIGKILL
            time.sleep(0.01)
        # If it has gone and no parent knows how, then its parent was killed, and took it along.
        return not self.watch.process.is_running() or self.watch.process.status() == psutil.STATUS_ZOMBIE


class Session:
    """Runs a notebook as `inside/quick.py` does. No fork is started until one is needed."""

    def __init__(
        self,
        host: Host,
        program: Program,
        stand_ins: Iterable[str] = (),
        stand_in: Callable[..., Any] | None = None,
    ) -> None:
        self._host, self.limits, self.program = host, host.limits, program
        self._stand_ins, self._stand_in = sorted(stand_ins), stand_in
        self._channel: Channel | None = None
        self._cleanup = contextlib.ExitStack()
        self._loaded: dict[str, tuple[bool, Any]] = {}
        self._is_loaded = False
        self._depth = 0
        # Seconds that its forks have run or slept, all told.
        self.charged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel, self._is_loaded = None, False
        self._cleanup.close()

    def state_of(self, name: str) -> tuple[bool, Any]:
        """Whether an answer is defined, and the first error on the way to its definition."""
        if not self._loaded:
            self._open()
        return self._loaded.get(name, (False, None))

    def ask(self, request: str, /, *args: Any, **kwargs: Any) -> Any:
        """Raises `Raised` if the student's code does, and `Stopped` if the fork had to be ended."""
        channel = self._open()
        # A call made from a callback is part of the call that is already being timed.
        if not self._depth:
            self._watch.start()
        self._depth += 1
        try:
            return channel.call(request, *args, **kwargs)
        except Cut as cut:
            raise Stopped(self._end(cut)) from None
        finally:
            self._depth -= 1

    def _open(self) -> Channel:
        stopped = self.program.stopped
        while not (self._channel and self._is_loaded):
            self._running: tuple[int, int] | None = None
            try:
                if self._channel is None:
                    self._channel = self._new_fork()
                    self._start(self._channel)
                self._watch.start()
                self._loaded, self._is_loaded = self._load(self._channel), True
            except (Cut, Raised, LookupError, TypeError, ValueError) as failure:
                cause = self._end(failure if isinstance(failure, Cut) else Cut("garbled"))
                if self._running is None or self._running in stopped or len(stopped) > 2 * MAX_STOPS:
                    raise Unloadable(
                        f"The notebook's code could not be loaded ({cause}), even with the statements that "
                        "hang or crash left out."
                    ) from None
                stopped[self._running] = cause
        return self._channel

    def _start(self, channel: Channel) -> None:
        """What a new fork is told before `_load`."""

    def _load(self, channel: Channel) -> dict[str, tuple[bool, Any]]:
        program = self.program
        loaded = channel.call(
            "load",
            program.forms,
            program.cells,
            program.places,
            self._stand_ins,
            self._reason_to_skip,
            program.test_cells,
        )
        return {name: (bool(loaded[name][0]), loaded[name][1]) for name in program.places}

    def _reason_to_skip(self, cell: int, number: int, is_definition: bool) -> str:
        """The fork asks before each statement, so that one that hangs or crashes is known."""
        statement, stopped = (int(cell), int(number)), self.program.stopped
        if statement in stopped:
            return stopped[statement]
        is_needed = is_definition or any(cell == place.defined_in for place in self.program.places.values())
        if len(stopped) >= MAX_STOPS and not is_needed:
            return "time"
        self._running = statement
        self._watch.lap()
        return ""

    def _new_fork(self) -> Channel:
        host, program = self._host, self.program
        scratch = Path(tempfile.mkdtemp(dir=host.base))
        self._cleanup.callback(remove, scratch)
        for path, content in program.files.items():
            if path.removeprefix(program.folder) in host.withheld:
                continue
            # A student's file may have the name of one of the assignment's folders, or the other way round.
            with contextlib.suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                write_files(scratch, {path: content})
        kind = requests.fork_for(program.code, program.may_show_cells)
        host = replace(host, spend=self._charge)
        self._fork = self._cleanup.enter_context(Fork(host, scratch, program.files, kind))
        self._watch = self._fork.watch
        if self._stand_in:
            self._fork.channel.offered["stand_in"] = self._call_stand_in
        return self._fork.channel

    def _charge(self, seconds: float) -> None:
        self.charged += seconds
        self._host.spend(seconds)

    def _call_stand_in(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name not in self._stand_ins or not self._stand_in:
            raise NameError(name)
        return self._stand_in(name, *args, **kwargs)

    def _end(self, cut: Cut) -> str:
        """Close the fork. Returns the cause if it is the code's own, and raises if it is not."""
        cause = str(cut.args[0])
        try:
            if self._channel is not None:
                self._fork.hold_unless_own_fault(cause)
        finally:
            self.close()
        return cause


def _kill(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.kill()
