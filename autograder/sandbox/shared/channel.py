"""Calls in both directions over one socket. The judge and the sandbox each hold one end."""

import socket
from collections.abc import Callable
from typing import Any

from autograder.errors import GivingWay, Held
from autograder.sandbox.shared import wire


class Raised(Exception):
    """The function at the other end raised. `detail` is whatever that end says about it."""

    def __init__(self, detail: Any) -> None:
        super().__init__(detail)
        self.detail = detail


class Cut(BaseException):
    """The channel is no longer usable. Not an Exception, so that no callback's handler swallows it."""


class Channel:
    def __init__(
        self,
        connection: socket.socket,
        describe: Callable[[BaseException], Any],
        waiting: Callable[[bool], None] = lambda silent: None,
    ) -> None:
        # Functions that the other end may call by name at any time.
        self.offered: dict[str, Callable[..., Any]] = {}
        self._connection = connection
        self._describe = describe
        # Called around every transfer, with whether the socket's timeout passed in silence.
        self._waiting = waiting
        # The functions passed in each call that is still open, by the call's number.
        self._lent: dict[int, list[Callable[..., Any]]] = {}
        self._calls = 0

    def call(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._calls += 1
        number, packer = self._calls, wire.Packer()
        message = packer.pack(["call", number, target, args, kwargs])
        self._lent[number] = packer.functions
        try:
            self._send(message)
            while (reply := self.answer()) is None:
                pass
        finally:
            del self._lent[number]
        match reply:
            case ["return", value, list(progress)] if len(progress) == len(packer.generators):
                try:
                    for generator, reached in zip(packer.generators, progress, strict=True):
                        wire.advance(generator, reached)
                except wire.Garbled:
                    raise Cut("garbled") from None
                return value
            case ["raise", detail]:
                raise Raised(detail)
        raise Cut("garbled")

    def answer(self) -> Any:
        """Receive one message. Serve it if it is a call, and return it if not."""
        number: int | None = None
        unpacker = wire.Unpacker(lambda index: lambda *a, **k: self.call([number, index], *a, **k))
        match self._receive(unpacker):
            case ["call", int(number), target, tuple(args), dict(kwargs)]:
                try:
                    value = self._find(target)(*args, **kwargs)
                    progress = [wire.progress_of(generator) for generator in unpacker.generators]
                    reply = wire.Packer().pack(["return", value, progress])
                except (Cut, GivingWay, Held):
                    # None of these is an error for the student's code to see.
                    raise
                except BaseException as error:
                    reply = wire.Packer().pack(["raise", self._describe(error)])
                self._send(reply)
                return None
            case list(message):
                return message
        raise Cut("garbled")

    def _find(self, target: Any) -> Callable[..., Any]:
        if isinstance(target, str):
            return self.offered[target]
        number, index = target
        if number not in self._lent:
            raise RuntimeError("a function can be used only during the call that it was passed to")
        return self._lent[number][index]

    def _receive(self, unpacker: wire.Unpacker) -> Any:
        text_size, arrays_size = wire.HEADER.unpack(self._read(wire.HEADER.size))
        if text_size > wire.MAX_JSON_BYTES or arrays_size > wire.MAX_ARRAY_BYTES:
            raise Cut("garbled")
        try:
            body = memoryview(self._read(text_size + arrays_size))
            return unpacker.unpack(bytes(body[:text_size]), body[text_size:])
        except wire.Garbled:
            raise Cut("garbled") from None

    def _read(self, size: int) -> bytearray:
        buffer = bytearray(size)
        self._transfer(self._connection.recv_into, memoryview(buffer))
        return buffer

    def _send(self, message: bytes) -> None:
        self._transfer(self._connection.send, memoryview(message))

    def _transfer(self, move: Callable[[memoryview], int], rest: memoryview) -> None:
        while rest:
            try:
                moved = move(rest)
            except TimeoutError:
                self._waiting(True)
                continue
            except OSError:
                moved = 0
            if not moved:
                raise Cut("crashed")
            rest = rest[moved:]
            self._waiting(False)
