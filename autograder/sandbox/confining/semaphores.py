"""Lets `multiprocessing` work with no socket's `connect`, and without /dev/shm, which all users share.

Even `ThreadPool` and tqdm make locks there. The warm parent imports this file, and a confined Python program
gets a copy, so it imports nothing of bvkit's.
"""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import os
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any

_IS_PROGRAM = not __package__
# A pool starts a process for each core, which on a large server would pass the limits.
_MOST_CORES = 8
_SemLock: Any = _multiprocessing.SemLock
_libc = ctypes.CDLL(None, use_errno=True)


class Semaphore(_SemLock):
    """Lives in memory that forked children share, or in a file that spawned ones can open."""

    # `multiprocessing` passes this to a spawned child, which passes it to `_rebuild`.
    handle = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        path = None
        if _IS_PROGRAM and not unlink:
            path = _shared_file(name)
            with path.open("xb") as file:
                file.truncate(mmap.PAGESIZE)
        semaphore = cls._rebuild(path, kind, maxvalue, None)
        _libc.sem_init(ctypes.c_void_p(semaphore.address), 1, value)
        if path:
            weakref.finalize(semaphore, _remove, path, os.getpid())
        return semaphore

    @classmethod
    def _rebuild(cls, path: "Path | None", kind: int, maxvalue: int, name: None) -> Any:
        address = _shared_page(path)
        semaphore = super()._rebuild(address, kind, maxvalue, None)
        semaphore.handle, semaphore.address = path, address
        return semaphore


def _shared_page(path: "Path | None") -> int:
    """Not by Python's `mmap`, which would keep a file open for each lock."""
    descriptor = os.open(path, os.O_RDWR) if path else -1
    flags = mmap.MAP_SHARED | (0 if path else mmap.MAP_ANONYMOUS)
    _libc.mmap.restype = ctypes.c_ssize_t
    size, start = ctypes.c_size_t(mmap.PAGESIZE), ctypes.c_long(0)
    address = _libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, descriptor, start)
    if path:
        os.close(descriptor)
    if address == -1:
        raise MemoryError
    return address


def _shared_file(name: str) -> Path:
    return Path(tempfile.gettempdir(), f".shared-{name.lstrip('/')}")


def _remove(path: Path, maker: int) -> None:
    if os.getpid() == maker:
        path.unlink(missing_ok=True)


def _limit_cores(name: str) -> None:
    if count := getattr(os, name, None):
        setattr(os, name, lambda: min(count() or 1, _MOST_CORES))


def _install() -> None:
    import _posixshmem

    private: Any = multiprocessing
    vars(_multiprocessing)["SemLock"] = Semaphore
    # `Value`, `Array` and `Barrier` then use the folder for temporary files, as `SharedMemory` does here.
    private.heap.Arena._dir_candidates = []
    vars(_posixshmem).update(
        shm_open=lambda name, flags, mode=0o600: os.open(_shared_file(name), flags, mode),
        shm_unlink=lambda name: _shared_file(name).unlink(),
    )
    # A fork server is reached by `connect`. Its children start afresh, just as spawned ones do.
    private.context.ForkServerProcess._Popen = staticmethod(private.context.SpawnProcess._Popen)
    _limit_cores("cpu_count")
    _limit_cores("process_cpu_count")


if sys.platform == "linux":
    _install()
