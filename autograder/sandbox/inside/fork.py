"""The life of one fork: confine itself, then do as the judge asks until the channel closes."""

import os
import random
import socket
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from autograder.sandbox.inside.audit.answer import open_audit
from autograder.sandbox.inside.cells import open_kernel
from autograder.sandbox.inside.notebook import Shell, describe
from autograder.sandbox.inside.quick import QuickNotebook
from autograder.sandbox.inside.top_down import TopDownNotebook
from autograder.sandbox.shared.channel import Channel

if TYPE_CHECKING:
    from autograder.sandbox.confining.confine import Confinement


def serve(connection: socket.socket, shell: Shell, confinement: "Confinement") -> None:
    def enter(scratch: str, memory_mb: int, disk_mb: int) -> int:
        os.chdir(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
        sys.path.append(scratch)
        confinement.apply(Path(scratch), memory_mb, disk_mb)
        # Only now is there any way to run code.
        channel.offered = {
            "load": load,
            "open_top_down": open_top_down,
            "open_kernel": partial(open_kernel, shell, channel),
            "open_audit": partial(open_audit, shell.user_ns, channel),
        }
        return os.getpid()

    def load(forms: dict[str, Any], *args: Any) -> dict[str, Any]:
        return QuickNotebook(shell, channel, forms).load(*args)

    def open_top_down(*args: Any) -> None:
        TopDownNotebook(shell, channel, *args)

    # A module that is written twice within a second would be loaded from its first version's cache.
    sys.dont_write_bytecode = True
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    # A kernel prints any text, even half a character.
    sys.stdout = open(1, "w", errors="replace", closefd=False)  # noqa: SIM115
    # An answer that ignores its generator is still graded the same way each time.
    random.seed(0)
    np.random.seed(0)
    channel = Channel(connection, describe)
    channel.offered = {"enter": enter}
    while True:
        channel.answer()
