"""Starts and stops the warm parent."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from autograder.errors import CannotConfine, CourseError
from autograder.sandbox.confining import scratch

Confined = Literal["always", "if possible", "never"]
# On macOS, a fork made after numpy has used Apple's Accelerate library can crash.
FORK_IS_SAFE = sys.platform == "linux"
# Names a folder in which the chroot way keeps its links from one run to the next.
KEPT_ROOT = "BVKIT_KEPT_ROOT"
# Noted on import, before the site restricts itself to one core.
_ALL_CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
# Nothing else is passed on, so no secret is ever in the sandbox's memory.
_INHERITED = ["HOME", "PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONUSERBASE", "MPLCONFIGDIR"]
_INHERITED += ["TMPDIR", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
_INHERITED += ["JUPYTER_PATH", "JUPYTER_DATA_DIR", "XDG_DATA_HOME", "R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"]
_FIXED = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "MALLOC_ARENA_MAX": "1",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    # The list of accounts is private, so `getpass.getuser` could find no other name.
    "USER": "student",
}


def start_python(module: str, *args: object, keep: Iterable[int], pipes: bool = False) -> subprocess.Popen:
    """Run `module.main()` in a clean environment, out of reach of the terminal's Ctrl-C."""
    # Collecting garbage during imports finds none, and takes a fifth of their time.
    code = f"import gc; gc.disable(); import {module} as m; gc.freeze(); gc.enable(); m.main()"
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _FIXED
    if folders := env.get("PYTHONPATH"):
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders.split(os.pathsep)))
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", code, *map(str, args)],
        env=env,
        cwd="/",
        pass_fds=tuple(keep),
        stdin=subprocess.PIPE if pipes else subprocess.DEVNULL,
        stdout=subprocess.PIPE if pipes else subprocess.DEVNULL,
        start_new_session=True,
    )
    if _ALL_CORES:
        # The site keeps to one core, and what it starts must not.
        with contextlib.suppress(OSError):
            os.sched_setaffinity(process.pid, _ALL_CORES)
    return process


class WarmParent:
    def __init__(self, confined: Confined, private: Iterable[Path]) -> None:
        scratch.require_room(Path(tempfile.gettempdir()))
        kept = os.environ.get(KEPT_ROOT)
        outer = Path(kept or tempfile.mkdtemp(prefix="bvkit-")).resolve()
        # Holds every scratch folder.
        self.base = new_base(outer)
        # The parent removes this as it ends.
        self._made = self.base if kept else outer
        # Send one end of a socket pair here, and a fresh fork answers on it.
        self.control, theirs = socket.socketpair()
        with theirs:
            start = "fork" if FORK_IS_SAFE else "fresh"
            arguments = (theirs.fileno(), self._made, self.base, confined, start, *private)
            self._process = start_python(
                "autograder.sandbox.host.parent", *arguments, keep=[theirs.fileno()], pipes=True
            )
        self._greeting: dict[str, str] | None = None
        self._lock = threading.Lock()

    def wait_until_ready(self) -> str:
        """Returns the way in which code is confined."""
        with self._lock:
            if self._greeting is None:
                assert self._process.stdout
                self._greeting = json.loads(self._process.stdout.readline() or "{}")
        if refusal := self._greeting.get("refusal"):
            raise CannotConfine(
                f"Students' code cannot be confined on this machine, since {refusal}. Grade on Linux with "
                "libseccomp (a server, WSL2, or the image in docs/deploying.md), on a Linux cluster with "
                "--scheduler, or on Gradescope with `bvkit bundle`. For notebooks you trust, pass "
                "--unconfined."
            )
        if "way" not in self._greeting or self._process.poll() is not None:
            scratch.require_room(Path(tempfile.gettempdir()))
            cause = self._greeting.get("failure", "it was killed, perhaps for lack of memory")
            raise CourseError(
                f"The process that runs students' code has ended: {cause}. Run the command again."
            )
        return self._greeting["way"]

    def close(self) -> None:
        self.control.close()
        if self._greeting is None:
            # Nothing has run yet, so there is no need to wait for its imports.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        scratch.remove_run(self._made, self.base)


def new_base(outer: Path) -> Path:
    """A folder for one run's scratch folders. Its parent is where the chroot way builds its root."""
    outer.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root := outer / "root").mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="", dir=root))
