"""What a worker can ask of the warm parent. Each request comes with a socket of its own for the answer."""

import socket

FORK, KEEPER, ENDING = b"f", b"k", b"e"


def ask(control: socket.socket, request: bytes, detail: bytes = b"") -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        if detail:
            ours.sendall(detail)
        socket.send_fds(control, [request], [theirs.fileno()])
    return ours


def exit_code(control: socket.socket, pid: int) -> int | None:
    """How one of the parent's forks ended: negative for a signal, and None if it has not."""
    with ask(control, ENDING, str(pid).encode()) as answer:
        code = answer.recv(16)
    return int(code) if code else None
