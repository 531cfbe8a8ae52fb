"""The judge's handle on a student's notebook. A fork that hangs or dies is replaced by a fresh one."""

import contextlib
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from autograder.errors import Held
from autograder.files import write_files
from autograder.model.limits import Limits
from autograder.sandbox.line import Cut, Line, Raised
from autograder.sandbox.watch import INTERVAL, Watch

# After this many statements were stopped, only definitions and answer cells are run.
MAX_STOPS = 3


@dataclass(frozen=True)
class Host:
    """How to reach the warm parent."""

    control: socket.socket
    base: Path
    limits: Limits


@dataclass
class Program:
    cells: list[str]
    # For each answer: the cell that defines it, and the cell after which it is called.
    homes: dict[str, tuple[int, int]]
    files: dict[str, bytes]
    # Top-level statements that hung or crashed, as (cell, line), with the cause. Later forks skip them.
    stopped: dict[tuple[int, int], str] = field(default_factory=dict)


class Stopped(BaseException):
    """The fork was ended. `cause` is time, threads, disk, crashed or garbled."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Session:
    def __init__(
        self,
        host: Host,
        program: Program,
        stand_ins: Iterable[str] = (),
        stand_in: Callable[..., Any] | None = None,
    ) -> None:
        self._host, self.limits, self.program = host, host.limits, program
        self._stand_ins, self._stand_in = sorted(stand_ins), stand_in
        self._line: Line | None = None
        self._cleanup = contextlib.ExitStack()
        self._loaded: dict[str, tuple[bool, Any]] = {}
        self._depth = 0

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._line = None
        self._cleanup.close()

    def state_of(self, name: str) -> tuple[bool, Any]:
        """Whether an answer is defined, and the first error on the way to its definition."""
        if not self._loaded:
            self._open()
        return self._loaded.get(name, (False, None))

    def ask(self, request: str, /, *args: Any, **kwargs: Any) -> Any:
        """Raises `Raised` if the student's code does, and `Stopped` if the fork had to be ended."""
        line = self._open()
        # A call made from a callback is part of the call that is already being timed.
        if not self._depth:
            self._watch.start()
        self._depth += 1
        try:
            return line.call(request, *args, **kwargs)
        except Cut as cut:
            raise Stopped(self._end(cut)) from None
        finally:
            self._depth -= 1

    def _open(self) -> Line:
        stopped = self.program.stopped
        while self._line is None:
            line = self._fork()
            self._running: tuple[int, int] | None = None
            try:
                loaded = line.call(
                    "load", self.program.cells, self.program.homes, self._stand_ins, self._may_run
                )
                self._loaded = {name: (bool(loaded[name][0]), loaded[name][1]) for name in self.program.homes}
                self._line = line
            except (Cut, Raised, LookupError, TypeError, ValueError) as failure:
                cause = self._end(failure if isinstance(failure, Cut) else Cut("garbled"))
                if self._running is None or self._running in stopped or len(stopped) > 2 * MAX_STOPS:
                    raise Held(
                        f"The notebook's code could not be loaded ({cause}), even with statements left out. "
                        "Open it, and remove the cells that hang or crash."
                    ) from None
                stopped[self._running] = cause
        return self._line

    def _may_run(self, cell: int, line: int, is_definition: bool) -> bool:
        place, stopped = (int(cell), int(line)), self.program.stopped
        is_needed = is_definition or any(cell == home for home, _ in self.program.homes.values())
        if place in stopped or (len(stopped) >= MAX_STOPS and not is_needed):
            return False
        self._running = place
        self._watch.lap()
        return True

    def _fork(self) -> Line:
        limits = self._host.limits
        scratch = Path(tempfile.mkdtemp(dir=self._host.base))
        self._cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        write_files(scratch, self.program.files)
        ours, theirs = socket.socketpair()
        self._cleanup.enter_context(ours)
        with theirs:
            socket.send_fds(self._host.control, [b"f"], [theirs.fileno()])
        try:
            pid = Line(ours, str).call("enter", str(scratch), limits.memory_mb, limits.disk_mb)
        except (Cut, Raised) as failure:
            raise Held(f"The sandbox did not start: {failure}. Grade again.") from None
        self._watch = Watch(pid, scratch, limits, sum(map(len, self.program.files.values())))
        self._cleanup.callback(_kill, self._watch.process)
        ours.settimeout(INTERVAL)
        line = Line(ours, lambda error: f"{type(error).__name__}: {error}"[:500], self._watch.look)
        if self._stand_in:
            line.offered["stand_in"] = self._call_stand_in
        return line

    def _call_stand_in(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name not in self._stand_ins or not self._stand_in:
            raise NameError(name)
        return self._stand_in(name, *args, **kwargs)

    def _end(self, cut: Cut) -> str:
        self.close()
        if cut.args[0] == "busy":
            raise Held(
                "The machine was too busy to tell whether the code ends. Grade again when it is quieter."
            )
        return str(cut.args[0])


def _kill(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.kill()
