"""What a process loads before it runs students' code."""

import gc
import importlib
import io
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from autograder.sandbox.confine import Confinement
from autograder.sandbox.visible import KIT, Visible

_LIBRARIES = (
    "numpy.linalg numpy.random scipy.linalg scipy.stats pandas ipywidgets sklearn.linear_model "
    "sklearn.neighbors sklearn.pipeline sklearn.preprocessing sklearn.tree"
)


def font_cache() -> Path:
    import matplotlib

    return Path(matplotlib.get_cachedir())


def up(base: Path, confinement: Confinement) -> Callable[[socket.socket], None]:
    """Load all that forks will share. Returns what each of them runs."""
    gc.disable()
    importlib.import_module("autograder.sandbox.semaphores")
    for library in _LIBRARIES.split():
        importlib.import_module(library)
    import bvhelper
    import matplotlib.pyplot as plt
    from sklearn.neighbors import KNeighborsRegressor

    # Fonts and drawing code load on first use.
    figure, axes = bvhelper.figure()
    axes.plot([0, 1], label="bias²")
    axes.set(title="warm", xlabel="x", ylabel="y")
    axes.legend()
    figure.savefig(io.BytesIO(), format="png")
    plt.close("all")
    # scikit-learn looks for its thread pools in /proc on first use, and a fork cannot.
    KNeighborsRegressor(1, algorithm="brute").fit([[0.0]], [0.0]).predict([[0.0]])
    serve = _server(base, confinement)
    # Frozen objects are never scanned, so their pages stay shared with each fork.
    gc.freeze()
    gc.enable()
    return serve


def serve_once() -> None:
    """Stand in for one fork, where forking is unsafe."""
    _server(Path(sys.argv[2]), Confinement(Visible([], [])))(socket.socket(fileno=int(sys.argv[1])))


def _server(base: Path, confinement: Confinement) -> Callable[[socket.socket], None]:
    from autograder.sandbox import fork, notebook

    shell = notebook.new_shell(str(base))
    # Students do not have the kit, so their code must not find it here either.
    for name in [name for name in sys.modules if name.partition(".")[0] == "autograder"]:
        del sys.modules[name]
    if "site-packages" not in KIT.parts:
        sys.path[:] = [entry for entry in sys.path if Path(entry) != KIT.parent]
    return lambda connection: fork.serve(connection, shell, confinement)
