"""The process that starts one confined program, watches its limits, and ends all that it started."""

import contextlib
import os
import select
import shutil
import signal
import site
import socket
import stat
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import psutil

from autograder.sandbox.confining import scratch
from autograder.sandbox.confining.visible import Visible

if TYPE_CHECKING:
    from autograder.sandbox.confining.confine import Confinement

INTERVAL = 0.05
MAX_OUTPUT = 2000
# The modules of `confining/` that every confined Python loads first.
_AT_STARTUP = ("account", "semaphores")


def members(group: int) -> list[psutil.Process]:
    """Confined processes cannot leave their group."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if pid and os.getpgid(pid) == group:
                found.append(psutil.Process(pid))
    return found


def keep(connection: socket.socket, confinement: "Confinement", font_cache: Path) -> None:
    """Serves one `Enclosure`: replies with the program's id or an error, and later with how it ended."""
    # It must outlive the warm parent for long enough to tidy up.
    os.setsid()
    # The program must never hold this socket, since the worker trusts what arrives on it.
    connection.set_inheritable(False)
    caller = Connection(connection.detach())
    request = caller.recv()
    try:
        program = _Program(confinement, font_cache, **request)
    except Exception as error:
        caller.send(str(error))
        return
    try:
        try:
            caller.send(program.pid)
            cause = program.watch(caller)
        finally:
            program.end()
        caller.send((cause, program.printed.decode(errors="replace")))
    except OSError:
        # The grader has gone, and cannot remove the folder itself.
        scratch.remove(request["whole"])


class _Program:
    def __init__(
        self,
        confinement: "Confinement",
        font_cache: Path,
        argv: list[str],
        env: dict[str, str],
        readable: list[str],
        whole: Path,
        memory_mb: int,
        disk_mb: int,
    ) -> None:
        self._whole, self._memory_mb, self._disk_mb, self.printed = whole, memory_mb, disk_mb, b""
        self._confinement = confinement
        env = _make_home(whole / "home", argv[0], font_cache) | env
        supplied = [path.stat().st_size for path in whole.rglob("*")]
        self._most_bytes, self._most_files = (
            sum(supplied) + (disk_mb << 20),
            len(supplied) + scratch.MAX_FILES,
        )
        visible = confinement.visible.with_program(argv[0], readable)
        confinement.before_program(visible)
        self._output, writer = os.pipe()
        ours, theirs = socket.socketpair()
        self.pid = os.fork()
        if self.pid == 0:
            self._become(confinement, visible, argv, env, writer, theirs)
        # Landlock's rule for the program's own /proc folder lapses if the kernel drops that from its cache.
        with contextlib.suppress(OSError):
            os.open(f"/proc/{self.pid}", os.O_RDONLY)
        os.close(writer)
        theirs.close()
        _, self._listeners, _, _ = socket.recv_fds(ours, 1, 1)
        # The socket closes without a word when the program replaces the child.
        if error := ours.recv(MAX_OUTPUT):
            self.end()
            raise OSError(error.decode(errors="replace"))

    def _become(
        self,
        confinement: "Confinement",
        visible: Visible,
        argv: list[str],
        env: dict[str, str],
        output: int,
        keeper: socket.socket,
    ) -> NoReturn:
        try:
            os.setsid()
            for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (output, 1), (output, 2)):
                os.dup2(source, target)
            os.closerange(3, keeper.fileno())
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
                signal.signal(ignored, signal.SIG_DFL)
            asking = confinement.apply_to_program(self._whole, visible, self._memory_mb, self._disk_mb)
            socket.send_fds(keeper, [b" "], [asking] if asking else [])
            os.chdir(self._whole / "work")
            os.execve(argv[0], argv, env)
        except BaseException as error:
            keeper.send(f" {error}".encode(errors="replace"))
        finally:
            os._exit(1)

    def watch(self, caller: Connection) -> str:
        sources: list[Any] = [caller, self._output, *self._listeners]
        due = 0.0
        while True:
            for source in select.select(sources, [], [], INTERVAL)[0]:
                if source is caller:
                    return "killed"
                if not (self._read_output() if source == self._output else self._answer(source)):
                    sources.remove(source)
                    due = 0.0
            if time.monotonic() >= due:
                if cause := self._exit() or self._excess():
                    return cause
                due = time.monotonic() + INTERVAL

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-self.pid, 0)
        if select.select([self._output], [], [], 0)[0]:
            self._read_output()

    def _read_output(self) -> bool:
        more = os.read(self._output, 1 << 16)
        self.printed = (self.printed + more)[-MAX_OUTPUT:]
        return bool(more)

    def _answer(self, listener: int) -> bool:
        return self._confinement.supervise(listener, self._whole, self.pid)

    def _exit(self) -> str | None:
        """Collects orphans too."""
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == self.pid:
                return "killed" if os.waitstatus_to_exitcode(ended[1]) == -signal.SIGKILL else "exited"
        return None

    def _excess(self) -> str | None:
        processes = members(self.pid)
        if len(processes) > scratch.MAX_PROCESSES or _sum(processes, _threads) > scratch.MAX_TASKS:
            return "processes"
        most = (self._memory_mb + scratch.PROGRAM_MB) << 20
        # The quick measure counts shared pages once for each process, so an excess is measured again.
        if _sum(processes, _resident) > most and _sum(processes, _fair_share) > most:
            return "memory"
        if scratch.holds_too_much(
            self._whole, self._most_bytes - _deleted_bytes(processes), self._most_files
        ):
            return "disk"
        return None


def _make_home(home: Path, program: str, font_cache: Path) -> dict[str, str]:
    """Fill the program's home folder, and return its environment."""
    (startup := home / ".startup").mkdir()
    for name in _AT_STARTUP:
        shutil.copyfile(Path(scratch.__file__).with_name(f"{name}.py"), startup / f"_confined_{name}.py")
    (startup / "sitecustomize.py").write_text("".join(f"import _confined_{name}\n" for name in _AT_STARTUP))
    # Matplotlib would spend seconds listing the fonts again.
    (fonts := home / ".matplotlib").mkdir()
    for listing in font_cache.glob("fontlist*.json"):
        shutil.copyfile(listing, fonts / listing.name)
    return {name: value for name, value in os.environ.items() if name not in ("MPLBACKEND", "TMPDIR")} | {
        "HOME": str(home),
        "TMPDIR": str(home),
        "LANG": "C.UTF-8",
        "PATH": f"{Path(program).parent}:{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(startup), os.environ.get("PYTHONPATH")])),
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLCONFIGDIR": str(fonts),
        # Where there is no /proc, this tells the loader where a program's own libraries are.
        "LD_ORIGIN_PATH": str(Path(program).resolve().parent),
    }


def _sum(processes: list[psutil.Process], measure: Any) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


def _threads(process: psutil.Process) -> int:
    return process.num_threads()


def _resident(process: psutil.Process) -> int:
    return process.memory_info().rss


def _fair_share(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except (psutil.AccessDenied, AttributeError):
        return _resident(process)


def _deleted_bytes(processes: list[psutil.Process]) -> int:
    """The size of the files that they have deleted and still hold open. A pool's processes share theirs."""
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                if stat.S_ISREG((found := descriptor.stat()).st_mode) and not found.st_nlink:
                    sizes[found.st_dev, found.st_ino] = found.st_size
    return sum(sizes.values())
