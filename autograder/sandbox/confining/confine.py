"""Confinement: one of three ways to hide files, and seccomp for all else. Chosen once by a trial."""

import contextlib
import importlib
import os
import resource
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Protocol

import psutil

from autograder.sandbox.confining.scratch import PROGRAM_MB
from autograder.sandbox.confining.visible import Visible

MAX_OPEN_FILES = 32
MAX_OPEN_FILES_OF_A_PROGRAM = 256
_WAYS = ("Landlock", "Namespaces", "Chroot")
_DIE_WITH_PARENT, _ADOPT_ORPHANS, _NO_NEW_PRIVILEGES = 1, 36, 38

if sys.platform == "linux":
    # Without libseccomp nothing can confine, and `choose` says so.
    with contextlib.suppress(ImportError, RuntimeError):
        from autograder.sandbox.confining import supervisor, syscalls


class Way(Protocol):
    """One way to hide files. A fork calls `enter`, and a program's keeper the other two methods."""

    name: str
    # The system calls that it cannot judge, which the supervisor answers.
    supervised: tuple[str, ...]

    def enter(self, scratch: Path) -> None: ...

    def before_program(self, visible: Visible) -> None: ...

    def enter_program(self, scratch: Path, visible: Visible) -> None: ...


class Confinement:
    """Only the limits on memory and files, for code that is trusted."""

    name = "none"

    def __init__(self, visible: Visible) -> None:
        self.visible = visible

    def apply(self, scratch: Path, memory_mb: int, disk_mb: int) -> None:
        """Confine this fork for good."""
        _limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + (memory_mb << 20), disk_mb)
        self._enter(scratch)

    def before_program(self, visible: Visible) -> None:
        """Called in the process that is about to start a program and watch it."""

    def apply_to_program(self, scratch: Path, visible: Visible, memory_mb: int, disk_mb: int) -> int:
        """Confine this process and all that it starts. Returns a descriptor for the supervisor, or 0."""
        _limit(resource.RLIMIT_DATA, (memory_mb + PROGRAM_MB) << 20, disk_mb)
        return self._enter_program(scratch, visible)

    def supervise(self, listener: int, scratch: Path, group: int) -> bool:
        """Answer a call that is waiting on that descriptor. False once the program has ended."""
        return supervisor.answer(listener, scratch, group)

    def _enter(self, scratch: Path) -> None:
        pass

    def _enter_program(self, scratch: Path, visible: Visible) -> int:
        return 0


class _Enforced(Confinement):
    def __init__(self, visible: Visible, way: Way) -> None:
        super().__init__(visible)
        # A fork may neither signal nor set a file's permissions, so only its moves need supervising.
        moves = [name for name in way.supervised if name in syscalls.MOVES]
        self.name, self._way, self._filter = way.name, way, syscalls.for_forks(moves)
        self._supervisor = supervisor.ForkSupervisor() if moves else None

    def before_program(self, visible: Visible) -> None:
        # Older gVisors cannot. Orphans are still killed there, but not waited for.
        with contextlib.suppress(OSError):
            syscalls.call("prctl", _ADOPT_ORPHANS, 1, 0, 0, 0)
        self._filter = syscalls.for_programs(self._way.supervised)
        self._way.before_program(visible)

    def _enter(self, scratch: Path) -> None:
        syscalls.call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        self._way.enter(scratch)
        if self._supervisor:
            self._supervisor.admit()
        listener = self._seal(scratch, MAX_OPEN_FILES)
        if self._supervisor:
            self._supervisor.hand_over(listener, scratch)

    def _enter_program(self, scratch: Path, visible: Visible) -> int:
        syscalls.call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        self._way.enter_program(scratch, visible)
        return self._seal(scratch, MAX_OPEN_FILES_OF_A_PROGRAM)

    def _seal(self, scratch: Path, open_files: int) -> int:
        # The old working folder may lie outside a new root.
        os.chdir(scratch)
        syscalls.drop_capabilities()
        # Set last, since a change of user clears it.
        syscalls.call("prctl", _DIE_WITH_PARENT, int(signal.SIGKILL), 0, 0, 0)
        resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
        return self._filter.load()


def choose(visible: Visible, base: Path) -> Confinement:
    """The first way that is seen to work here. Raises OSError, with each way's reason, if none does."""
    if sys.platform != "linux":
        raise OSError("it is not Linux")
    try:
        importlib.import_module("autograder.sandbox.confining.syscalls")
    except (ImportError, RuntimeError) as error:
        raise OSError(f"libseccomp is missing ({error})") from None
    reasons = []
    for name in _WAYS:
        try:
            way = getattr(importlib.import_module(f"{__package__}.{name.lower()}"), name)
            _prove(confinement := _Enforced(visible, way(visible, base)), base)
            return confinement
        except Exception as error:
            reasons.append(f"{name.lower()} ({error})")
    raise OSError(f"none of these works: {'; '.join(reasons)}")


def _prove(confinement: Confinement, base: Path) -> None:
    """Try the rules in a throwaway fork. A kernel can accept them and still not apply them."""
    reader, writer = os.pipe()
    with tempfile.TemporaryDirectory(dir=base) as scratch, tempfile.TemporaryDirectory(dir=base) as other:
        if (pid := os.fork()) == 0:
            try:
                confinement.apply(Path(scratch), memory_mb=128, disk_mb=1)
                _try_the_walls(Path(other))
                os.write(writer, b"works")
            except Exception as error:
                os.write(writer, str(error).encode(errors="replace"))
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as answer:
            said = answer.read()
        os.waitpid(pid, 0)
    if said != "works":
        raise OSError(said or "the trial process was killed")


def _try_the_walls(other: Path) -> None:
    for needed in (os.__file__, psutil.__file__):
        Path(needed).read_bytes()
    Path("note").touch()
    for forbidden in (Path(__file__).read_bytes, (other / "note").touch, socket.socket):
        with contextlib.suppress(OSError):
            forbidden()
            raise RuntimeError("the kernel did not apply the rules")


def _limit(memory: int, most_bytes: int, disk_mb: int) -> None:
    # A kernel that runs out of memory should kill this process, and not the grader.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    for kind, most in (
        (memory, most_bytes),
        (resource.RLIMIT_FSIZE, disk_mb << 20),
        (resource.RLIMIT_CORE, 0),
    ):
        # Refused only where a lower limit is in force already, or on macOS, which has no limit on memory.
        with contextlib.suppress(ValueError):
            resource.setrlimit(kind, (most, most))
