"""The judge's handle on a student's notebook. A fork that hangs or dies is replaced by a fresh one."""

import contextlib
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from autograder.errors import Held
from autograder.files import write_files
from autograder.model.limits import Limits
from autograder.model.program import Program
from autograder.sandbox import requests
from autograder.sandbox.channel import Channel, Cut, Raised
from autograder.sandbox.scratch import remove, require_room
from autograder.sandbox.watch import INTERVAL, Watch

# After this many statements were stopped, only definitions and answer cells are run.
MAX_STOPS = 3


@dataclass(frozen=True)
class Host:
    """How to reach the warm parent."""

    control: socket.socket
    base: Path
    limits: Limits


class Stopped(BaseException):
    """The fork was ended. `cause` is time, threads, disk, crashed or garbled."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Fork(contextlib.ExitStack):
    """One confined copy of the warm parent, working in `scratch`. Closing it kills the process."""

    def __init__(
        self, host: Host, scratch: Path, supplied_bytes: int = 0, kind: bytes = requests.FULL_FORK
    ) -> None:
        super().__init__()
        require_room(scratch)
        limits, self._control = host.limits, host.control
        ours = requests.ask(host.control, kind)
        try:
            pid = Channel(ours, str).call("enter", str(scratch), limits.memory_mb, limits.disk_mb)
        except (Cut, Raised) as failure:
            ours.close()
            raise Held(f"The sandbox did not start: {failure}. Grade again.") from None
        self.enter_context(ours).settimeout(INTERVAL)
        self.watch = Watch(pid, scratch, limits, supplied_bytes)
        self.callback(_kill, self.watch.process)
        self.channel = Channel(ours, lambda error: f"{type(error).__name__}: {error}"[:500], self.watch.look)

    def was_killed(self) -> bool:
        """After its channel was cut, and before closing: whether it was killed from outside.

        Confined code can send no signal, so SIGKILL came from a person, or from a kernel short of memory.
        """
        # Its socket closes a moment before it ends.
        for _ in range(100):
            if (code := requests.exit_code(self._control, self.watch.process.pid)) is not None:
                return code == -signal.SIGKILL
            time.sleep(0.01)
        return False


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
        self._channel: Channel | None = None
        self._cleanup = contextlib.ExitStack()
        self._loaded: dict[str, tuple[bool, Any]] = {}
        self._depth = 0

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel = None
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
        while self._channel is None:
            channel = self._fork()
            self._running: tuple[int, int] | None = None
            try:
                loaded = channel.call(
                    "load", self.program.cells, self.program.places, self._stand_ins, self._may_run
                )
                self._loaded = {
                    name: (bool(loaded[name][0]), loaded[name][1]) for name in self.program.places
                }
                self._channel = channel
            except (Cut, Raised, LookupError, TypeError, ValueError) as failure:
                cause = self._end(failure if isinstance(failure, Cut) else Cut("garbled"))
                if self._running is None or self._running in stopped or len(stopped) > 2 * MAX_STOPS:
                    raise Held(
                        f"The notebook's code could not be loaded ({cause}), even with statements left out. "
                        "Open it, and remove the cells that hang or crash."
                    ) from None
                stopped[self._running] = cause
        return self._channel

    def _may_run(self, cell: int, line: int, is_definition: bool) -> bool:
        place, stopped = (int(cell), int(line)), self.program.stopped
        is_needed = is_definition or any(cell == home for home, _ in self.program.places.values())
        if place in stopped or (len(stopped) >= MAX_STOPS and not is_needed):
            return False
        self._running = place
        self._watch.lap()
        return True

    def _fork(self) -> Channel:
        scratch = Path(tempfile.mkdtemp(dir=self._host.base))
        self._cleanup.callback(remove, scratch)
        write_files(scratch, self.program.files)
        fork = self._cleanup.enter_context(
            Fork(
                self._host,
                scratch,
                sum(map(len, self.program.files.values())),
                requests.fork_for(self.program.cells),
            )
        )
        channel, self._watch = fork.channel, fork.watch
        if self._stand_in:
            channel.offered["stand_in"] = self._call_stand_in
        return channel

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
