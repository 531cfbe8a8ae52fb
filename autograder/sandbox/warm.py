"""What a process loads before it runs students' code."""

import contextlib
import gc
import importlib
import io
import shutil
import socket
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from autograder.sandbox.confine import Confinement
from autograder.sandbox.visible import KIT, Visible

_LIGHT = "autograder.sandbox.semaphores numpy.linalg numpy.random ipywidgets"
_HEAVY = """
    scipy.linalg scipy.stats pandas
    sklearn.linear_model sklearn.neighbors sklearn.pipeline sklearn.preprocessing sklearn.tree
"""


def font_cache() -> Path:
    import matplotlib

    return Path(matplotlib.get_cachedir())


def up(base: Path, confinement: Confinement) -> Callable[[socket.socket], None]:
    """Load what every fork needs. Returns what each of them runs."""
    with _shared(_LIGHT):
        import bvhelper
        import matplotlib.pyplot as plt

        # Fonts and drawing code load on first use.
        figure, axes = bvhelper.figure()
        axes.plot([0, 1], label="bias²")
        axes.set(title="warm", xlabel="x", ylabel="y")
        axes.legend()
        figure.savefig(io.BytesIO(), format="png")
        plt.close("all")
        return _server(base, confinement)


def up_fully() -> None:
    with _shared(_HEAVY):
        from sklearn.neighbors import KNeighborsRegressor

        # scikit-learn looks for its thread pools on first use.
        KNeighborsRegressor(1, algorithm="brute").fit([[0.0]], [0.0]).predict([[0.0]])


@contextlib.contextmanager
def _shared(libraries: str) -> Iterator[None]:
    gc.disable()
    for library in libraries.split():
        importlib.import_module(library)
    yield
    # Frozen objects are never scanned, so their pages stay shared with each fork.
    gc.freeze()
    gc.enable()


def serve_once(is_full: bool) -> None:
    """Stand in for one fork, where forking is unsafe."""
    # Now, so that the time is not charged to the code.
    if is_full:
        up_fully()
    _server(Path(sys.argv[2]), Confinement(Visible([], [])))(socket.socket(fileno=int(sys.argv[1])))


def _server(base: Path, confinement: Confinement) -> Callable[[socket.socket], None]:
    from autograder.sandbox import fork, notebook

    shell = notebook.new_shell(str(base))
    # A fork cannot set a file's permissions or times, and a copy is as good without them.
    shutil.copymode = shutil.copystat = lambda *_, **__: None
    # Students do not have the kit, so their code must not find it here either.
    for name in [name for name in sys.modules if name.partition(".")[0] == "autograder"]:
        del sys.modules[name]
    if "site-packages" not in KIT.parts:
        sys.path[:] = [entry for entry in sys.path if Path(entry) != KIT.parent]
    return lambda connection: fork.serve(connection, shell, confinement)
