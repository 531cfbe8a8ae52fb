"""The warm parent: imports the libraries once, then forks for each request. It never sees a submission."""

import contextlib
import gc
import importlib
import io
import json
import os
import select
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autograder.sandbox.confine import Confinement

_KIT = Path(__file__).parents[1]
_LIBRARIES = (
    "numpy.linalg numpy.random scipy.linalg scipy.stats pandas ipywidgets sklearn.linear_model "
    "sklearn.neighbors sklearn.pipeline sklearn.preprocessing sklearn.tree"
)


def serve_forks(control: socket.socket, base: Path, confined: bool, private: list[Path]) -> None:
    import matplotlib

    try:
        confinement = _prepare([*private, base], Path(matplotlib.get_cachedir()), base) if confined else None
    except Exception as error:
        print(json.dumps(f"{error}"), flush=True)
        return
    serve = _warm_up(base, confinement)
    # Forks are never waited for: the judge watches each through its socket.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print(json.dumps(None), flush=True)
    # Standard input closes when the grader ends, however it ends.
    while sys.stdin not in select.select([control, sys.stdin], [], [])[0]:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            return
        with socket.socket(fileno=descriptors[0]) as connection, contextlib.suppress(OSError):
            if os.fork() == 0:
                try:
                    control.close()
                    serve(connection)
                finally:
                    os._exit(0)


def _prepare(private: list[Path], font_cache: Path, base: Path) -> "Confinement":
    """Build the rules, and prove in a throwaway fork that this kernel applies them."""
    if sys.platform != "linux":
        raise OSError("it needs Linux")
    from autograder.sandbox.confine import Confinement

    confinement = Confinement([*private, _KIT, _KIT.parent / "bvcore"], [font_cache])
    if (pid := os.fork()) == 0:
        try:
            confinement.apply(base, memory_mb=128, disk_mb=1)
            Path(__file__).read_bytes()
        except PermissionError as error:
            os._exit(0 if error.filename == __file__ else 1)
        finally:
            os._exit(1)
    if os.waitpid(pid, 0)[1]:
        raise OSError("the kernel did not apply the Landlock and seccomp rules")
    return confinement


def _warm_up(base: Path, confinement: "Confinement | None") -> Callable[[socket.socket], None]:
    gc.disable()
    for library in _LIBRARIES.split():
        importlib.import_module(library)
    import bvhelper
    from sklearn.neighbors import KNeighborsRegressor

    from autograder.sandbox import fork, notebook

    shell = notebook.new_shell(str(base))
    # Fonts and drawing code load on first use.
    figure, axes = bvhelper.figure()
    axes.plot([0, 1], label="bias²")
    axes.set(title="warm", xlabel="x", ylabel="y")
    axes.legend()
    figure.savefig(io.BytesIO(), format="png")
    notebook.plt.close("all")
    # scikit-learn looks for its thread pools in /proc on first use, and a fork cannot.
    KNeighborsRegressor(1, algorithm="brute").fit([[0.0]], [0.0]).predict([[0.0]])
    # Students do not have the kit, so their code must not find it here either.
    for name in [name for name in sys.modules if name.partition(".")[0] == "autograder"]:
        del sys.modules[name]
    if "site-packages" not in _KIT.parts:
        sys.path[:] = [entry for entry in sys.path if Path(entry) != _KIT.parent]
    # Frozen objects are never scanned, so their pages stay shared with each fork.
    gc.freeze()
    gc.enable()
    return lambda connection: fork.serve(connection, shell, confinement)


def main() -> None:
    descriptor, base, mode, *private = sys.argv[1:]
    try:
        serve_forks(
            socket.socket(fileno=int(descriptor)), Path(base), mode == "confined", [*map(Path, private)]
        )
    finally:
        # Forks cannot leave this process group, and they cannot catch this signal.
        shutil.rmtree(base, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)
