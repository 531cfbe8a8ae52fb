"""Takes one request from a connection to Flask, and its answer back."""

import asyncio
import contextlib
import io
import logging
import sys
from collections.abc import Awaitable, Iterable, Iterator
from concurrent.futures import Executor
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, cast
from urllib.parse import unquote, urlsplit
from wsgiref.types import WSGIEnvironment

from flask import Flask
from tornado import httputil
from tornado.http1connection import HTTP1Connection
from tornado.iostream import IOStream, StreamClosedError
from werkzeug.test import run_wsgi_app

from autograder.site import access
from autograder.site.defences import DISK_FAULT
from autograder.site.feedback_in_parts import UNBUFFERED
from autograder.site.refusals import log_broken_upload
from autograder.site.server.capacity import Capacity
from autograder.submission.files import MAX_BYTES

# The work, and room for the names of its files.
MAX_REQUEST_BYTES = MAX_BYTES + (4 << 20)
# Enough for a form that signs someone in.
MAX_STRANGER_BYTES = 32 << 10
# A larger body goes to a temporary file.
IN_MEMORY_BYTES = 512 << 10
CHUNK_BYTES = 64 << 10

log = logging.getLogger(__name__)


class Reply(NamedTuple):
    start_line: httputil.ResponseStartLine
    headers: httputil.HTTPHeaders
    body: bytes
    # The rest of the body, where that is sent as it is made.
    later: Iterator[bytes] | None


class Visit(httputil.HTTPServerConnectionDelegate):
    """One connection, which may bring many requests."""

    def __init__(self, app: Flask, capacity: Capacity, stream: IOStream, remote: str) -> None:
        self.app, self.capacity, self.stream, self.remote = app, capacity, stream, remote

    def start_request(self, server_conn: object, request_conn: httputil.HTTPConnection) -> "Exchange":
        self.capacity.await_request(self.stream)
        return Exchange(self, request_conn)

    def on_close(self, server_conn: object) -> None:
        self.capacity.leave(self.stream)
        self.stream.close()


class Exchange(httputil.HTTPMessageDelegate):
    def __init__(self, visit: Visit, connection: httputil.HTTPConnection) -> None:
        self._app, self._capacity, self._stream = visit.app, visit.capacity, visit.stream
        self._remote, self._connection = visit.remote, connection
        self._environ: WSGIEnvironment = {}
        self._login: str | None = None
        # Closed as soon as it is known that the body will not be kept.
        self._body = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._declared = self._received = 0

    async def headers_received(
        self,
        start_line: httputil.RequestStartLine | httputil.ResponseStartLine,
        headers: httputil.HTTPHeaders,
    ) -> None:
        assert isinstance(start_line, httputil.RequestStartLine)
        if self._stream.closed():
            # Tornado would go on through whatever it had already read.
            self._body.close()
            cast(HTTP1Connection, self._connection).detach()
            return
        self._environ = _environ(start_line, headers, self._remote)
        with contextlib.suppress(ValueError):
            self._declared = int(headers.get("Content-Length", "0"))
        self._login = await self._identify()
        if self._login:
            self._capacity.recognise(self._stream)
        if self._declared > 2 * MAX_REQUEST_BYTES:
            # Too much even to wait for. Tornado then closes the connection.
            self._body.close()
            await self._answer()

    def data_received(self, chunk: bytes) -> Awaitable[None] | None:
        self._capacity.hear(self._stream)
        before, self._received = self._received, self._received + len(chunk)
        if max(self._declared, self._received) > (MAX_REQUEST_BYTES if self._login else MAX_STRANGER_BYTES):
            self._body.close()
        if self._body.closed:
            return self._capacity.discard()
        if self._login and before <= IN_MEMORY_BYTES < self._received:
            self._capacity.begin_upload(self._stream, self._login)
        try:
            self._body.write(chunk)
            self._body.flush()
        except OSError as fault:
            self._environ[DISK_FAULT] = fault
            with contextlib.suppress(OSError):
                self._body.close()
        return None

    def finish(self) -> None:
        self._capacity.answer(self._stream, self._answer())

    def on_connection_close(self) -> None:
        self._body.close()
        # One that is far too large has been answered already.
        if self._environ and self._declared <= 2 * MAX_REQUEST_BYTES:
            why = f"The upload broke off after {self._received} of {self._declared or 'its'} bytes."
            log_broken_upload(self._app, self._environ["REQUEST_METHOD"], self._path, self._login, why)

    @property
    def _path(self) -> str:
        """As the views see it."""
        return self._environ["PATH_INFO"].removeprefix(self._app.extensions["bvkit"].address.prefix)

    def _threads(self) -> Executor:
        if access.may_wait(self._app, self._environ["REQUEST_METHOD"], self._path):
            return self._capacity.for_waiting
        return self._capacity.for_members if self._login else self._capacity.for_strangers

    async def _identify(self) -> str | None:
        """Only to choose limits and threads. The site decides on rights, once the request is whole."""
        if not self._environ.keys() & {"HTTP_COOKIE", "HTTP_AUTHORIZATION"}:
            return None
        # Whatever fails here fails again in the site, which explains it.
        with contextlib.suppress(Exception):
            with self._app.request_context({**self._environ, "PATH_INFO": self._path}):
                claim = access.claim()
            self._environ[access.FAILED_CLAIM] = claim
            if (
                login := claim.login.result()
                if claim.login.done()
                else await asyncio.wrap_future(claim.login)
            ):
                del self._environ[access.FAILED_CLAIM]
                return login
        return None

    async def _answer(self) -> None:
        try:
            start_line, headers, body, later = await asyncio.wrap_future(
                self._threads().submit(self._run_site)
            )
            # HTTP/1.0 has no other way to end an answer of unknown length.
            must_close = later is not None and self._environ["SERVER_PROTOCOL"] == "HTTP/1.0"
            if not self._login:
                # On an open connection, a stranger could fill memory with answers that they never read.
                headers["Connection"] = "close"
            self._capacity.hear(self._stream)
            await self._connection.write_headers(start_line, headers, body[:CHUNK_BYTES])
            await self._write(body[CHUNK_BYTES:])
            while later and (part := await self._next_part(later)):
                await self._write(part)
            self._connection.finish()
            if must_close or not self._login:
                self._stream.close()
        except StreamClosedError:
            pass
        except Exception:
            log.exception("A request could not be answered")
            self._stream.close()

    async def _next_part(self, later: Iterator[bytes]) -> bytes:
        self._capacity.await_site(self._stream)
        try:
            return await asyncio.wrap_future(self._threads().submit(next, later, b""))
        finally:
            self._capacity.hear(self._stream)

    async def _write(self, body: bytes) -> None:
        for start in range(0, len(body), CHUNK_BYTES):
            self._capacity.hear(self._stream)
            await self._connection.write(body[start : start + CHUNK_BYTES])

    def _run_site(self) -> Reply:
        with self._body if not self._body.closed else io.BytesIO() as sent:
            if self._stream.closed() and not self._login:
                raise StreamClosedError()
            sent.seek(0)
            self._environ.update(
                {"wsgi.input": sent, "CONTENT_LENGTH": str(self._declared or self._received)}
            )
            chunks, status, given = run_wsgi_app(self._app, self._environ)
            later = iter(chunks) if UNBUFFERED in given else None
            body = next(later, b"") if later else _joined(chunks)
        headers = httputil.HTTPHeaders({"Server": "bvkit"})
        for name, value in given:
            headers.add(name, value)
        if body and not later:
            headers["Content-Length"] = str(len(body))
        code, _, reason = status.partition(" ")
        return Reply(httputil.ResponseStartLine("HTTP/1.1", int(code), reason), headers, body, later)


def _joined(chunks: Iterable[bytes]) -> bytes:
    try:
        return b"".join(chunks)
    finally:
        if hasattr(chunks, "close"):
            chunks.close()


def _environ(line: httputil.RequestStartLine, headers: httputil.HTTPHeaders, remote: str) -> WSGIEnvironment:
    """As PEP 3333 has it, but with no body yet."""
    path, _, query = line.path.partition("?")
    if not path.startswith("/"):
        with contextlib.suppress(ValueError):
            path = urlsplit(path).path
    # A name with an underscore could pass for one that the web server in front has set.
    named = {name.upper().replace("-", "_"): value for name, value in headers.items() if "_" not in name}
    # Tornado undoes the chunking.
    named.pop("TRANSFER_ENCODING", None)
    named.pop("CONTENT_LENGTH", None)
    return {
        "CONTENT_TYPE": named.pop("CONTENT_TYPE", ""),
        **{f"HTTP_{name}": value for name, value in named.items()},
        "REQUEST_METHOD": line.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "REMOTE_ADDR": remote,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": line.version,
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
