"""What a worker can ask of the warm parent. Each request comes with a socket of its own for the answer."""

import re
import socket
import sys
from collections.abc import Iterable

# A light fork is for code that needs neither pandas, SciPy nor scikit-learn. Loading those takes most of the
# parent's start, and doubles the cost of a fork.
LIGHT_FORK, FULL_FORK, KEEPER = b"l", b"f", b"k"
ENDING_OF = {LIGHT_FORK: b"L", FULL_FORK: b"F"}
_LIGHT = {"numpy", "matplotlib", "ipywidgets", "IPython", "bvhelper", *sys.stdlib_module_names} - {
    "importlib"
}
_IMPORTS = re.compile(r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([^\n;#]+))")
_FULL = re.compile(r"pandas|scipy|sklearn|%run")


def fork_for(cells: Iterable[str]) -> bytes:
    """Only a guess: a light fork can still import any library, more slowly."""
    code = "\n".join(cells)
    named = (name.strip() for found in _IMPORTS.findall(code) for name in "".join(found).split(","))
    is_light = all(re.split(r"\W", name)[0] in _LIGHT for name in named) and not _FULL.search(code)
    return LIGHT_FORK if is_light else FULL_FORK


def ask(control: socket.socket, request: bytes, detail: bytes = b"") -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        if detail:
            ours.sendall(detail)
        socket.send_fds(control, [request], [theirs.fileno()])
    return ours


def exit_code(control: socket.socket, kind: bytes, pid: int) -> int | None:
    """How one of the parent's forks ended: negative for a signal, and None if it has not."""
    with ask(control, ENDING_OF[kind], str(pid).encode()) as answer:
        try:
            return int(answer.recv(16))
        except (ValueError, ConnectionError):
            return None
