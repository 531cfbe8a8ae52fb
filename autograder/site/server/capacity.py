"""Shares out connections and threads, so that strangers can use up only their own."""

import asyncio
import time
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor

from tornado.iostream import IOStream

THREADS = 16
# Only one thread runs Python at a time, so each more for strangers would take a share from everyone else.
STRANGERS_THREADS = 2
WAITING_THREADS = 32
# A connection is closed once the other end has sent and taken nothing for this long.
QUIET_SECONDS = 120
# Of one person's large uploads, how many may be arriving at once. Each takes room on the disk.
MOST_UPLOADS = 8
# What the site will not keep it still reads, or the sender would never see why. All of that together is read
# at one chunk in this long, which leaves the processor to others.
_DISCARD_SECONDS = 0.001
_PARTING_SECONDS = 5


class Capacity:
    """When a group of connections is full, an old one makes way for the newcomer."""

    def __init__(self, most_strangers: int) -> None:
        self.for_members = ThreadPoolExecutor(THREADS, "member")
        self.for_strangers = ThreadPoolExecutor(STRANGERS_THREADS, "stranger")
        self.for_waiting = ThreadPoolExecutor(WAITING_THREADS, "waiting")
        self._most_strangers = most_strangers
        # When each open connection last made progress. None while it waits for the site.
        self._heard: dict[IOStream, float | None] = {}
        # An ordered set, the oldest first. Between requests every connection is a stranger's, since a web
        # server in front sends many people's requests down each.
        self._strangers: dict[IOStream, None] = {}
        self._uploads: dict[IOStream, str] = {}
        self._discarding = asyncio.Lock()
        self._answering: set[asyncio.Task[None]] = set()

    def await_request(self, stream: IOStream) -> None:
        self.leave(stream)
        self._heard[stream], self._strangers[stream] = time.monotonic(), None
        if len(self._strangers) > self._most_strangers:
            self._close(next(iter(self._strangers)))

    def recognise(self, stream: IOStream) -> None:
        self._strangers.pop(stream, None)

    def begin_upload(self, stream: IOStream, login: str) -> None:
        theirs = [other for other, sender in self._uploads.items() if sender == login]
        if len(theirs) >= MOST_UPLOADS:
            self._close(min(theirs, key=lambda other: self._heard.get(other) or 0))
        self._uploads[stream] = login

    def hear(self, stream: IOStream) -> None:
        if stream in self._heard:
            self._heard[stream] = time.monotonic()

    def await_site(self, stream: IOStream) -> None:
        """Until it is heard from again, its silence is no reason to close it."""
        if stream in self._heard:
            self._heard[stream] = None

    def answer(self, stream: IOStream, answering: Coroutine[None, None, None]) -> None:
        """The request is whole, so from now on any delay is the site's."""
        self._uploads.pop(stream, None)
        self.await_site(stream)
        self._answering.add(task := asyncio.create_task(answering))
        task.add_done_callback(self._answering.discard)

    async def discard(self) -> None:
        async with self._discarding:
            await asyncio.sleep(_DISCARD_SECONDS)

    def leave(self, stream: IOStream) -> None:
        for group in (self._heard, self._strangers, self._uploads):
            group.pop(stream, None)

    async def close_stalled(self) -> None:
        while True:
            await asyncio.sleep(QUIET_SECONDS / 10)
            cutoff = time.monotonic() - QUIET_SECONDS
            for stream in [stream for stream, at in self._heard.items() if at is not None and at < cutoff]:
                self._close(stream)

    async def clear(self) -> None:
        """Someone whose work is being stored has a few seconds in which to get their receipt."""
        for stream in list(self._strangers):
            self._close(stream)
        if self._answering:
            await asyncio.wait(self._answering, timeout=_PARTING_SECONDS)
        for stream in list(self._heard):
            self._close(stream)
        for threads in (self.for_members, self.for_strangers, self.for_waiting):
            threads.shutdown(wait=False, cancel_futures=True)

    def _close(self, stream: IOStream) -> None:
        self.leave(stream)
        stream.close()
