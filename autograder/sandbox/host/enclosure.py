"""Runs any program, such as a Jupyter kernel, with the same promises as a fork. It may start others."""

import contextlib
import os
import shutil
import signal
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import psutil

from autograder.errors import Held
from autograder.sandbox.confining import scratch
from autograder.sandbox.host import requests
from autograder.sandbox.host.keeper import members
from autograder.sandbox.host.watch import wants_a_core

if TYPE_CHECKING:
    from autograder.sandbox.host.session import Host


class Usage(NamedTuple):
    # Processor time of all its processes.
    seconds: float
    # Whether any of them is using a core or waiting for one, as opposed to sleeping.
    running: bool


class Enclosure:
    """One confined program. Its memory, disk and processes are watched; its time is the caller's to limit.

    with Enclosure(host) as box:
        write_files(box.folder, {"data/train.csv": content})
        box.start(["Rscript", "fit.R"])
        while not box.ended() and box.usage().seconds < 30:
            time.sleep(0.1)
    """

    def __init__(self, host: "Host") -> None:
        scratch.require_room(host.base)
        self._host, self._whole = host, Path(tempfile.mkdtemp(prefix="", dir=host.base))
        # Its working folder, and its HOME and TMPDIR. It can write in both.
        self.folder, self.home = self._whole / "work", self._whole / "home"
        self.folder.mkdir()
        self.home.mkdir()
        self._keeper: Connection | None = None
        self._group, self._seconds = 0, 0.0
        self._ending: tuple[str, str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None, readable: Iterable[Path | str] = ()
    ) -> None:
        """`readable` adds to the system's files and those of the installation that the program is in."""
        if not (program := shutil.which(argv[0])):
            raise Held(f"{argv[0]} is not installed on the machine that grades. Install it, and grade again.")
        request = {
            "argv": [str(Path(program).absolute()), *map(str, argv[1:])],
            "env": dict(env or {}),
            "readable": [str(Path(path).absolute()) for path in readable],
            "whole": self._whole,
            "memory_mb": self._host.limits.memory_mb,
            "disk_mb": self._host.limits.disk_mb,
        }
        try:
            self._keeper = Connection(requests.ask(self._host.control, requests.Request.KEEPER).detach())
            self._keeper.send(request)
            reply = self._keeper.recv()
        except (EOFError, OSError):
            reply = "the process that starts it has ended"
        if isinstance(reply, str):
            self._ending = ("exited", reply)
            raise Held(f"{argv[0]} did not start: {reply}. Grade again.")
        self._group = reply
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PGRP, self._group, os.nice(0))

    def ended(self) -> str | None:
        """None while it runs. Then exited, killed (by SIGKILL), or its excess: memory, disk or processes."""
        if self._keeper and not self._ending and self._keeper.poll():
            self._hear()
        return self._ending[0] if self._ending else None

    def usage(self) -> Usage:
        seconds, running = 0.0, False
        for process in members(self._group) if self._is_alive() else ():
            with contextlib.suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                running = running or wants_a_core(process)
        self._seconds = max(self._seconds, seconds)
        return Usage(self._seconds, running)

    def interrupt(self) -> None:
        if self._is_alive():
            self._signal(signal.SIGINT)

    def output(self) -> str:
        """The end of what it printed, once it has ended or been closed. Untrusted."""
        return self._ending[1] if self.ended() and self._ending else ""

    def close(self) -> None:
        """Returns when none of its processes is left."""
        if self._is_alive():
            self._signal(signal.SIGKILL)
            self._hear()
        if self._keeper:
            self._keeper.close()
        scratch.remove(self._whole)

    def _is_alive(self) -> bool:
        return bool(self._group) and not self.ended()

    def _hear(self) -> None:
        assert self._keeper
        try:
            self._ending = self._keeper.recv()
        except (EOFError, OSError):
            self._signal(signal.SIGKILL)
            self._ending = ("killed", "")

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, number)
