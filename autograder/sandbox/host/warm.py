"""What a process loads before it runs students' code."""

import contextlib
import gc
import importlib
import io
import platform
import shutil
import socket
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from autograder.sandbox.confining.confine import Confinement
from autograder.sandbox.confining.import_path import KIT, is_installation
from autograder.sandbox.confining.visible import Visible
from autograder.sandbox.host.requests import Request

_FOR_ALL = """
    autograder.sandbox.confining.account autograder.sandbox.confining.semaphores numpy.linalg numpy.random
"""
# In the order of loading. Plots come last, since scores seldom need them.
_STEPS = {
    Request.PANDAS: "pandas",
    Request.SCIENCE: "scipy.linalg scipy.stats sklearn.linear_model sklearn.tree",
    # An ordinary assignment needs Jupyter's inline plots, and most of its tests need the testing modules.
    Request.PLOTS: """
        ipywidgets matplotlib_inline.backend_inline IPython.core.pylabtools numpy.testing unittest.mock
    """,
}


def font_cache() -> Path:
    import matplotlib

    return Path(matplotlib.get_cachedir())


def load_basics(base: Path, confinement: Confinement) -> Callable[[socket.socket], None]:
    """Load what every fork needs. Returns what each of them runs."""
    with _loading(_FOR_ALL):
        # `platform` asks a program for this and keeps the answer. A fork can start none.
        platform.processor()
        return _server(base, confinement)


def steps_for(request: Request) -> list[Request]:
    return [step for step in _STEPS if step in request]


def load(step: Request) -> None:
    with _loading(_STEPS[step]):
        # Libraries do much on first use, which would otherwise be done again in every fork.
        if step == Request.SCIENCE:
            _fit()
        elif step == Request.PLOTS:
            _draw()


def _draw() -> None:
    import bvhelper
    import matplotlib.pyplot as plt

    figure, axes = bvhelper.figure()
    axes.plot([1, 10], label="bias²")
    axes.bar(0, 1, label="bar")
    axes.scatter(0, 1, label="points")
    # Its labels need the parser of formulas.
    axes.set(title="warm", xlabel="x", ylabel="y", yscale="log")
    axes.legend()
    figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


def _fit() -> None:
    from sklearn.linear_model import Lasso, Ridge
    from sklearn.neighbors import KNeighborsRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y = [[0.0], [1.0]], [0.0, 1.0]
    for model in (KNeighborsRegressor(1, algorithm="brute"), Lasso(), Ridge()):
        make_pipeline(StandardScaler(), model).fit(X, y).score(X, y)


@contextlib.contextmanager
def _loading(libraries: str) -> Iterator[None]:
    gc.disable()
    for library in libraries.split():
        importlib.import_module(library)
    yield
    # Frozen objects are never scanned, so their pages stay shared with each fork.
    gc.freeze()
    gc.enable()


def serve_once(kind: int) -> None:
    """Stand in for one fork, where forking is unsafe."""
    # Now, so that the time is not charged to the code.
    for step in steps_for(Request(kind)):
        load(step)
    _server(Path(sys.argv[2]), Confinement(Visible([], [])))(socket.socket(fileno=int(sys.argv[1])))


def _server(base: Path, confinement: Confinement) -> Callable[[socket.socket], None]:
    from autograder.sandbox.inside import fork, notebook

    shell = notebook.new_shell(str(base))
    # A fork cannot set a file's permissions or times, and a copy is as good without them.
    shutil.copymode = shutil.copystat = lambda *_, **__: None
    # Students do not have the kit, so their code must not find it here either.
    for name in [name for name in sys.modules if name.partition(".")[0] == "autograder"]:
        del sys.modules[name]
    if not is_installation(KIT.parent):
        sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != KIT.parent]
    return lambda connection: fork.serve(connection, shell, confinement)
