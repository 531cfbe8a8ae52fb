"""Starts and stops the warm parent."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import CannotConfine, CourseError

# Nothing else is passed on, so no secret is ever in the sandbox's memory.
_INHERITED = ["HOME", "PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONUSERBASE", "MPLCONFIGDIR"]
_INHERITED += ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
_FIXED = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "MALLOC_ARENA_MAX": "1",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


def start_python(module: str, *args: object, keep: Iterable[int], pipes: bool = False) -> subprocess.Popen:
    """Run `module.main()` in a clean environment, out of reach of the terminal's Ctrl-C."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {module} as m; m.main()", *map(str, args)],
        env={name: os.environ[name] for name in _INHERITED if name in os.environ} | _FIXED,
        cwd="/",
        pass_fds=tuple(keep),
        stdin=subprocess.PIPE if pipes else subprocess.DEVNULL,
        stdout=subprocess.PIPE if pipes else subprocess.DEVNULL,
        start_new_session=True,
    )


class WarmParent:
    def __init__(self, confined: bool, private: Iterable[Path]) -> None:
        # Holds every scratch folder. The parent removes it as it ends.
        self.base = Path(tempfile.mkdtemp(prefix="bvkit-"))
        # Send one end of a socket pair here, and a fresh fork answers on it.
        self.control, theirs = socket.socketpair()
        mode = "confined" if confined else "unconfined"
        with theirs:
            arguments = (theirs.fileno(), self.base, mode, *private)
            self._process = start_python(
                "autograder.sandbox.parent", *arguments, keep=[theirs.fileno()], pipes=True
            )
        self._greeting: bytes | None = None
        self._lock = threading.Lock()

    def wait_until_ready(self) -> None:
        with self._lock:
            if self._greeting is None:
                assert self._process.stdout
                self._greeting = self._process.stdout.readline()
        if not self._greeting or (self._greeting == b"null\n" and self._process.poll() is not None):
            raise CourseError("The process that runs students' code has ended. Run the command again.")
        if cause := json.loads(self._greeting):
            raise CannotConfine(
                f"Students' code cannot be confined on this machine: {cause}. Grading needs Linux 5.13 or "
                "later with Landlock enabled, and libseccomp. For notebooks you trust, pass --unconfined."
            )

    def close(self) -> None:
        self.control.close()
        self._process.communicate()
