"""Gives `multiprocessing` locks that need no /dev/shm, which all of a machine's users share.

Confined code cannot write there, yet even `ThreadPool` and tqdm make such locks. The warm parent imports this
file, and a confined Python program gets a copy as its `sitecustomize`, so it imports nothing of bvkit's.
"""

import _multiprocessing
import ctypes
import mmap
import sys

_named = _multiprocessing.SemLock
_pages: list[mmap.mmap] = []


class UnnamedSemaphore:
    """Lives in memory that forked children share."""

    SEM_VALUE_MAX = _named.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool):  # type: ignore[no-untyped-def]
        _pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return _named._rebuild(address, kind, maxvalue, None)


if sys.platform == "linux":
    _multiprocessing.SemLock = UnnamedSemaphore
