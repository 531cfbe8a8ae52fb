"""The warm parent: imports the libraries once, then forks for each request. It never sees a submission."""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from autograder.sandbox.confining import confine, scratch, visible
from autograder.sandbox.host import keeper, warm
from autograder.sandbox.host.requests import Request

Serve = Callable[[socket.socket], None]


def serve_forks(control: socket.socket, base: Path, confined: str, fresh: bool, private: list[Path]) -> None:
    """`confined` is always, if possible or never. The first line printed says how that went."""
    gc.disable()
    font_cache = warm.font_cache()
    readable = visible.libraries([*private, base], [font_cache])
    confinement = confine.Confinement(readable)
    try:
        if confined != "never":
            confinement = confine.choose(readable, base)
    except OSError as error:
        if confined == "always":
            print(json.dumps({"refusal": str(error)}), flush=True)
            return
    # A fresh process has not been through the trial, so it is only for code that runs unconfined.
    serve = None if fresh and confinement.name == "none" else warm.load_basics(base, confinement)
    keep = partial(keeper.keep, confinement=confinement, font_cache=font_cache)
    gc.enable()
    print(json.dumps({"way": confinement.name}), flush=True)
    _Parent(control, base, serve, keep).run()


@dataclass
class _Parent:
    control: socket.socket
    base: Path
    # What a fork runs, or None where each needs a fresh process. And what a keeper runs.
    serve: Serve | None
    keep: Serve
    loaded: Request = Request.BARE
    # Sockets to copies of this process that have loaded more libraries, so that this one stays quick to fork.
    copies: dict[Request, socket.socket] = field(default_factory=dict)
    exit_codes: dict[int, int] = field(default_factory=dict)

    def run(self) -> None:
        # Standard input closes when the grader ends, however it ends.
        while sys.stdin not in select.select([self.control, sys.stdin], [], [])[0]:
            request, descriptors, _, _ = socket.recv_fds(self.control, 1, 1)
            if not descriptors:
                return
            self.exit_codes |= _ended()
            with socket.socket(fileno=descriptors[0]) as connection, contextlib.suppress(OSError):
                self._answer(Request(request[0]), connection)

    def _answer(self, request: Request, connection: socket.socket) -> None:
        if request == Request.KEEPER:
            self._in_fork(self.keep, connection)
        elif self.serve and (missing := warm.steps_for(request & ~self.loaded)):
            self._pass_on(missing[0], request, connection)
        elif Request.EXIT_CODE in request:
            if (code := self.exit_codes.get(int(connection.recv(16)))) is not None:
                connection.send(str(code).encode())
        elif self.serve:
            self._in_fork(self.serve, connection)
        else:
            _start_fresh(self.base, request, connection)

    def _pass_on(self, step: Request, request: Request, connection: socket.socket) -> None:
        def become_copy(control: socket.socket) -> None:
            connection.close()
            warm.load(step)
            _Parent(control, self.base, self.serve, self.keep, self.loaded | step).run()

        # A copy never writes, so its socket is readable only if it has been killed.
        if step not in self.copies or select.select([self.copies[step]], [], [], 0)[0]:
            self.copies[step], theirs = socket.socketpair()
            with theirs:
                self._in_fork(become_copy, theirs)
        socket.send_fds(self.copies[step], [request.to_bytes()], [connection.fileno()])

    def _in_fork(self, serve: Serve, connection: socket.socket) -> None:
        if (pid := os.fork()) == 0:
            try:
                self.control.close()
                for copy in self.copies.values():
                    copy.close()
                serve(connection)
            finally:
                os._exit(0)
        # Linux reuses process ids, so forget how an earlier process with this one ended.
        self.exit_codes.pop(pid, None)


def _ended() -> Iterator[tuple[int, int]]:
    with contextlib.suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            yield child[0], os.waitstatus_to_exitcode(child[1])


def _start_fresh(base: Path, kind: Request, connection: socket.socket) -> None:
    code = f"import autograder.sandbox.host.warm as m; m.serve_once({kind.value})"
    command = [sys.executable, "-P", "-c", code, str(connection.fileno()), str(base)]
    connection.set_inheritable(True)
    os.posix_spawn(sys.executable, command, os.environ)


def main() -> None:
    descriptor, made, base, confined, start, *private = sys.argv[1:]
    try:
        # A copy gets a low number. A busy site may have passed one above 1,023, which `select` refuses.
        with socket.socket(fileno=int(descriptor)) as passed:
            control = passed.dup()
        serve_forks(control, Path(base), confined, start == "fresh", [*map(Path, private)])
    except Exception as error:
        print(json.dumps({"failure": f"{type(error).__name__}: {error}"}), flush=True)
    finally:
        scratch.remove_run(Path(made), Path(base))
        # Forks cannot leave this process group, and they cannot catch this signal.
        os.killpg(0, signal.SIGKILL)
