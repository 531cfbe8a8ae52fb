"""Answers, from outside the confinement, the system calls that Landlock cannot judge.

It has no rule for a file's permissions or times. Before its sixth version it lets a signal reach any process,
and its first refuses every move from one folder to another. So the kernel stops such a call, and asks here.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import socket
import stat
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path

from autograder.sandbox.confining import syscalls

# The kernel's seccomp_notif and seccomp_notif_resp, and the requests that carry them.
_CALL, _REPLY = struct.Struct("QIIiIQ6q"), struct.Struct("QqiI")
_RECEIVE, _SEND, _IS_WAITING, _GO_AHEAD = 0xC0502100, 0xC0182101, 0x80082102, 1
_WORKING_FOLDER, _LONGEST_PATH, _ALLOW_TRACER = -100, 4096, 0x59616D61
_TWO_TIMES = struct.calcsize("4l")
# Plain, RENAME_NOREPLACE and RENAME_EXCHANGE. Any other would make a device.
_KINDS_OF_MOVE = (0, 1, 2)


def answer(listener: int, folder: Path, group: int = 0) -> bool:
    """Answer one call of the process `group`, which may write in `folder`. False once it has ended."""
    listening = select.poll()
    listening.register(listener, select.POLLIN)
    if not (events := dict(listening.poll(0)).get(listener, 0)) & select.POLLIN:
        return not events
    # The caller may be killed or interrupted at any moment.
    with contextlib.suppress(FileNotFoundError):
        key, thread, _, number, _, _, *arguments = _CALL.unpack(
            fcntl.ioctl(listener, _RECEIVE, bytes(_CALL.size))
        )
        if (name := syscalls.name_of(number)) in syscalls.SIGNALS:
            error = _signal(ctypes.c_int(arguments[0]).value, group)
        else:
            confirm_caller = partial(fcntl.ioctl, listener, _IS_WAITING, struct.pack("Q", key))
            act = _move if name in syscalls.MOVES else _set_details
            error = act(name, arguments, thread, folder, confirm_caller)
        fcntl.ioctl(listener, _SEND, _REPLY.pack(key, 0, -(error or 0), _GO_AHEAD if error is None else 0))
    return True


def _signal(target: int, group: int) -> int | None:
    """An error's number, or None to let the signal through to the program's own processes."""
    try:
        is_own = target in (0, -group) or (target > 0 and os.getpgid(target) == group)
    except ProcessLookupError:
        return errno.ESRCH
    return None if is_own else errno.EPERM


def _move(
    call: str, arguments: list[int], thread: int, folder: Path, confirm_caller: Callable[[], object]
) -> int | None:
    """Make a move within `folder`, and return 0 or its error's number. None leaves it to Landlock."""
    if call == "rename":
        arguments = [_WORKING_FOLDER, arguments[0], _WORKING_FOLDER, arguments[1]]
    kind = ctypes.c_uint(arguments[4]).value if call == "renameat2" else 0
    with contextlib.ExitStack() as opened:
        ends: list[int | bytes] = []
        try:
            for start, address in (arguments[:2], arguments[2:4]):
                above, name = _split(_path_at(thread, ctypes.c_int(start).value, address))
                # What is checked is the open folder, so nothing that the caller changes later can matter.
                opened.callback(os.close, descriptor := os.open(above, os.O_PATH | os.O_DIRECTORY))
                if not Path(f"/proc/self/fd/{descriptor}").readlink().is_relative_to(folder):
                    return None
                ends += [descriptor, name]
            # Had it ended, its id might have passed to another process.
            confirm_caller()
        except (OSError, ValueError, OverflowError):
            return None
        if kind not in _KINDS_OF_MOVE:
            return None
        try:
            return syscalls.call("syscall", syscalls.number_of("renameat2"), *ends, kind)
        except OSError as error:
            return error.errno


def _set_details(
    call: str, arguments: list[int], thread: int, folder: Path, confirm_caller: Callable[[], object]
) -> int | None:
    """Set the permissions or times of a file within `folder`. For any other, only report success."""
    if call == "chmod":
        arguments = [_WORKING_FOLDER, *arguments]
    elif call == "fchmod":
        arguments = [arguments[0], 0, arguments[1]]
    start, address, detail = ctypes.c_int(arguments[0]).value, *arguments[1:3]
    try:
        path = _path_at(thread, start, address) if address else f"/proc/{thread}/fd/{start}".encode()
        times = _memory_at(thread, detail, _TWO_TIMES) if call == "utimensat" and detail else None
        descriptor = os.open(path, os.O_PATH)
    except (OSError, ValueError, OverflowError) as error:
        return errno.ENOENT if isinstance(error, FileNotFoundError) else 0
    # What is checked is the open file, so nothing that the caller changes later can matter.
    opened = Path(f"/proc/self/fd/{descriptor}")
    with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
        cleanup.callback(os.close, descriptor)
        confirm_caller()
        if folder not in opened.readlink().parents:
            return 0
        if call == "utimensat":
            syscalls.call("utimensat", _WORKING_FOLDER, bytes(opened), times and times.ljust(_TWO_TIMES), 0)
        else:
            # The grader must still be able to measure, read and delete it.
            opened.chmod(detail & 0o777 | (stat.S_IRWXU if opened.is_dir() else stat.S_IRUSR))
    return 0


def _memory_at(thread: int, address: int, size: int) -> bytes:
    with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _path_at(thread: int, start: int, address: int) -> bytes:
    """The path in a caller's memory, as this process can reach it."""
    text = _memory_at(thread, address, _LONGEST_PATH)
    if not (path := text[: text.index(0)]):
        raise ValueError("an empty path")
    if path.startswith(b"/proc/self/"):
        # The C library names an open file so, and means the caller's.
        return path.replace(b"self", str(thread).encode(), 1)
    origin = "cwd" if start == _WORKING_FOLDER else f"fd/{start}"
    return path if path.startswith(b"/") else f"/proc/{thread}/{origin}/".encode() + path


def _split(path: bytes) -> tuple[bytes, bytes]:
    """The name keeps any final slash, which says that it must be a folder."""
    above, _, name = path.rstrip(b"/").rpartition(b"/")
    return above, name + b"/" * path.endswith(b"/")


class ForkSupervisor:
    """One process that answers for every fork. A program has its keeper for that."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._pid = os.fork()
            if self._pid == 0:
                try:
                    os.closerange(0, theirs.fileno())
                    os.closerange(theirs.fileno() + 1, max(map(int, os.listdir("/proc/self/fd"))) + 1)  # noqa: PTH208
                    _serve(theirs)
                finally:
                    os._exit(0)

    def admit(self) -> None:
        """Called in a fork. Where there is Yama, only an ancestor could otherwise read its memory."""
        with contextlib.suppress(OSError):
            syscalls.call("prctl", _ALLOW_TRACER, self._pid, 0, 0, 0)

    def hand_over(self, listener: int, folder: Path) -> None:
        """Called in a fork, which must keep neither descriptor."""
        with self._socket:
            socket.send_fds(self._socket, [bytes(folder)], [listener])
        os.close(listener)


def _serve(forks: socket.socket) -> None:
    folders: dict[int, Path] = {}
    waiting = select.poll()
    waiting.register(forks, select.POLLIN)
    while True:
        for source, _ in waiting.poll():
            if source == forks.fileno():
                folder, listeners, _, _ = socket.recv_fds(forks, _LONGEST_PATH, 1)
                if not listeners:
                    return
                folders[listeners[0]] = Path(os.fsdecode(folder))
                waiting.register(listeners[0], select.POLLIN)
            elif not answer(source, folders[source]):
                waiting.unregister(source)
                os.close(source)
