"""Gathers results into batches, without keeping quick ones waiting for a slow one."""

import queue
import threading
import time
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


def in_batches(items: Iterator[T], most: int, seconds: float) -> Iterator[list[T]]:
    """A batch ends when it has `most` items, or `seconds` after its first."""
    arrived: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    room, is_stopped = threading.Semaphore(2 * most), threading.Event()

    def fetch() -> None:
        try:
            for item in items:
                arrived.put((item,))
                room.acquire()
                if is_stopped.is_set():
                    break
            arrived.put(None)
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    batch: list[T] = []
    deadline = 0.0
    try:
        while True:
            try:
                found = arrived.get(timeout=max(0.0, deadline - time.monotonic()) if batch else None)
            except queue.Empty:
                yield batch
                batch = []
                continue
            if not isinstance(found, tuple):
                break
            deadline = deadline if batch else time.monotonic() + seconds
            batch += found
            room.release()
            if len(batch) == most:
                yield batch
                batch = []
        if batch:
            yield batch
        if found:
            raise found
    finally:
        is_stopped.set()
        room.release()
