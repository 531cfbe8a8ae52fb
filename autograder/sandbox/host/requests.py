"""What a worker can ask of the warm parent. Each request comes with a socket of its own for the answer."""

import contextlib
import re
import socket
import sys
from collections.abc import Iterable
from enum import IntFlag
from functools import lru_cache, reduce
from operator import or_


class Request(IntFlag):
    """A fork that has these libraries loaded. Each slows the start, and every fork that has it."""

    # numpy and IPython.
    BARE = 0
    PLOTS = 1
    PANDAS = 2
    # SciPy and scikit-learn.
    SCIENCE = 4
    # Added to any of those, it asks how an earlier fork of that kind ended, and makes no new one.
    EXIT_CODE = 8
    # Not a fork for code, but the process that starts and watches a program. See keeper.py.
    KEEPER = 16


_LIGHT = {"numpy", "pandas", "matplotlib", "ipywidgets", "IPython", "bvhelper"}
_LIGHT |= sys.stdlib_module_names - {"importlib"}
_IMPORTS = re.compile(r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([^\n;#]+))")
_SCIENCE = re.compile(r"scipy|sklearn|%run")
_PLOTS = re.compile(r"plot|pylab|seaborn|ipywidgets|hist\(|figure\(|slider\(|\bax(?:es)?[.\[]|%run")


def fork_for(cells: Iterable[str], draws: bool = True) -> Request:
    """Only a guess: any fork can still import any library, more slowly."""
    return reduce(or_, map(_libraries_for, cells), Request.PLOTS if draws else Request.BARE)


# Most cells are the same for the whole class.
@lru_cache(maxsize=256)
def _libraries_for(code: str) -> Request:
    named = (name.strip() for found in _IMPORTS.findall(code) for name in "".join(found).split(","))
    is_light = all(re.split(r"\W", name)[0] in _LIGHT for name in named) and not _SCIENCE.search(code)
    kind = Request.PANDAS if "pandas" in code else Request.BARE
    if not is_light:
        # scikit-learn loads pandas anyway.
        kind = Request.PANDAS | Request.SCIENCE
    return kind | Request.PLOTS if _PLOTS.search(code) else kind


def ask(control: socket.socket, request: Request, detail: bytes = b"") -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        if detail:
            ours.sendall(detail)
        socket.send_fds(control, [request.to_bytes()], [theirs.fileno()])
    return ours


def prepare(control: socket.socket, kind: Request) -> None:
    """Have these libraries loaded, by asking a question whose answer nobody waits for."""
    # If the parent has refused to start, the first job will say why.
    with contextlib.suppress(OSError):
        ask(control, kind | Request.EXIT_CODE, b"0").close()


def exit_code(control: socket.socket, kind: Request, pid: int) -> int | None:
    """How one of the parent's forks ended: negative for a signal, and None if it has not."""
    with ask(control, kind | Request.EXIT_CODE, str(pid).encode()) as answer:
        try:
            return int(answer.recv(16))
        except (ValueError, ConnectionError):
            return None
