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
from functools import partial
from pathlib import Path

from autograder.sandbox import confine, keeper, requests, scratch, visible, warm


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
    fresh = fresh and confinement.name == "none"
    serve = None if fresh else warm.up(base, confinement)
    keep = partial(keeper.keep, confinement=confinement, font_cache=font_cache)
    gc.enable()
    exit_codes: dict[int, int] = {}
    print(json.dumps({"way": confinement.name}), flush=True)
    # Standard input closes when the grader ends, however it ends.
    while sys.stdin not in select.select([control, sys.stdin], [], [])[0]:
        request, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            return
        with socket.socket(fileno=descriptors[0]) as connection, contextlib.suppress(OSError):
            exit_codes |= _ended()
            if request in (requests.LIGHT_FORK, requests.FULL_FORK):
                is_full = request == requests.FULL_FORK
                if serve and is_full:
                    warm.up_fully()
                pid = (
                    _in_fork(control, serve, connection) if serve else _start_fresh(base, is_full, connection)
                )
                # The kernel uses its ids again.
                exit_codes.pop(pid, None)
            elif request == requests.KEEPER:
                _in_fork(control, keep, connection)
            elif (code := exit_codes.get(int(connection.recv(16)))) is not None:
                connection.send(str(code).encode())


def _ended() -> Iterator[tuple[int, int]]:
    with contextlib.suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            yield child[0], os.waitstatus_to_exitcode(child[1])


def _in_fork(
    control: socket.socket, serve: Callable[[socket.socket], None], connection: socket.socket
) -> int:
    if (pid := os.fork()) == 0:
        try:
            control.close()
            serve(connection)
        finally:
            os._exit(0)
    return pid


def _start_fresh(base: Path, is_full: bool, connection: socket.socket) -> int:
    code = f"import autograder.sandbox.warm as m; m.serve_once({is_full})"
    command = [sys.executable, "-P", "-c", code, str(connection.fileno()), str(base)]
    connection.set_inheritable(True)
    return os.posix_spawn(sys.executable, command, os.environ)


def main() -> None:
    descriptor, made, base, confined, start, *private = sys.argv[1:]
    try:
        control = socket.socket(fileno=int(descriptor))
        control.set_inheritable(False)
        serve_forks(control, Path(base), confined, start == "fresh", [*map(Path, private)])
    except Exception as error:
        print(json.dumps({"failure": f"{type(error).__name__}: {error}"}), flush=True)
    finally:
        # Forks cannot leave this process group, and they cannot catch this signal.
        scratch.remove(Path(made))
        os.killpg(0, signal.SIGKILL)
