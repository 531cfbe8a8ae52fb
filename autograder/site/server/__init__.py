"""Serves the site with Tornado, which can look at a request's headers before it takes the body.

One thread reads and writes every connection. A request gets a thread of its own only once it is whole.
"""

import asyncio
import contextlib
import gc
import resource
import socket
import sys
from collections.abc import Iterator

from filelock import FileLock, Timeout
from flask import Flask
from tornado.http1connection import HTTP1ConnectionParameters, HTTP1ServerConnection
from tornado.iostream import IOStream
from tornado.netutil import bind_sockets
from tornado.tcpserver import TCPServer

from autograder.errors import CourseError
from autograder.site.address import Address
from autograder.site.server.capacity import Capacity
from autograder.site.server.exchange import CHUNK_BYTES, MAX_REQUEST_BYTES, Visit
from autograder.store.course import Course
from autograder.store.links import private_folder, saved_address

__all__ = ["MAX_REQUEST_BYTES", "Server", "listen", "only_site_of"]

MAX_HEADER_BYTES = 64 << 10
OPEN_FILES = 8192
_BACKLOG = 2048
# After each query or file, a thread waits this long for one that is computing. The default is 0.005.
_SECONDS_A_TURN = 0.0005


class Server(TCPServer):
    def __init__(self, app: Flask, sockets: list[socket.socket], open_files: int) -> None:
        super().__init__(max_buffer_size=MAX_HEADER_BYTES + 3 * CHUNK_BYTES, read_chunk_size=CHUNK_BYTES)
        self._app, self._listening, self._capacity = app, sockets, Capacity(most_strangers=open_files // 4)
        self._stopping, self._loop = asyncio.Event(), asyncio.new_event_loop()

    def run(self) -> None:
        """Until it is interrupted, or `close` is called. Requests that have begun to run are finished."""
        sys.setswitchinterval(_SECONDS_A_TURN)
        # Every request stands still while the collector looks through what is loaded.
        gc.freeze()
        with (
            asyncio.Runner(loop_factory=lambda: self._loop) as runner,
            contextlib.suppress(KeyboardInterrupt),
        ):
            runner.run(self._serve())

    def close(self) -> None:
        """From any thread, or a signal's handler."""
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._stopping.set)

    def handle_stream(self, stream: IOStream, address: tuple[str, int]) -> None:
        # `exchange` limits each body, once it knows who is sending it.
        limits = HTTP1ConnectionParameters(
            chunk_size=CHUNK_BYTES, max_header_size=MAX_HEADER_BYTES, max_body_size=2 * MAX_REQUEST_BYTES
        )
        HTTP1ServerConnection(stream, limits).start_serving(
            Visit(self._app, self._capacity, stream, address[0])
        )

    async def _serve(self) -> None:
        self.add_sockets(self._listening)
        watching = asyncio.create_task(self._capacity.close_stalled())
        try:
            await self._stopping.wait()
        finally:
            self.stop()
            watching.cancel()
            await self._capacity.clear()


def listen(app: Flask, address: Address) -> Server:
    """Takes the port. `.run()` then serves."""
    host, port = address.listen_host, address.listen_port
    try:
        sockets = bind_sockets(port, host, backlog=_BACKLOG, reuse_port=address.is_port_reserved)
    except (OSError, ValueError) as error:
        raise CourseError(
            f"The site cannot listen on {host}:{port} ({error}). "
            "Stop what is using that port, or choose another with --port."
        ) from None
    return Server(app, sockets, _allow_open_files())


def _allow_open_files() -> int:
    """Each connection is an open file, and a process often starts with room for only 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        soft = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        return soft
    return OPEN_FILES


@contextlib.contextmanager
def only_site_of(course: Course) -> Iterator[None]:
    """Refuses a second site for the course, since each would allow a student's attempts in full."""
    try:
        held = FileLock(private_folder(course) / "serving.lock").acquire(timeout=3)
    except Timeout:
        raise CourseError(f"This course's site is already running, at {saved_address(course)}") from None
    with held:
        yield
