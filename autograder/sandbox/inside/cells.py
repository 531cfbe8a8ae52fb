"""Runs whole cells of an ordinary notebook as a Jupyter kernel would."""

import builtins
import getpass
import io
import os
import signal
import sys
import traceback
from typing import Any

from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell

from autograder.model.outputs import Outputs
from autograder.sandbox.inside.outputs import send_displays
from autograder.sandbox.refereeing.referee import Referee
from autograder.sandbox.shared.channel import Channel

_INLINE = "module://matplotlib_inline.backend_inline"


def open_kernel(shell: InteractiveShell, channel: Channel, *watched: Any) -> None:
    """From now on this fork answers only `run`."""
    channel.offered = {"run": _Kernel(shell, watched).run}


class _Kernel:
    def __init__(self, shell: Any, watched: tuple[Any, ...]) -> None:
        from IPython.core.pylabtools import activate_matplotlib
        from matplotlib_inline.backend_inline import configure_inline_support

        self._shell, self.outputs, self._is_running = shell, Outputs(), False
        os.environ["NBGRADER_EXECUTION"] = "autograde"
        sys.argv[:] = ["ipykernel_launcher.py", "-f", "kernel.json"]
        installed = [at for at, folder in enumerate(sys.path) if folder.endswith("-packages")]
        sys.path.insert(installed[0] if installed else 0, "")
        sys.stdout, sys.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")
        builtins.input = getpass.getpass = _no_keyboard
        signal.signal(signal.SIGINT, self._interrupt)
        send_displays(shell, lambda kind, content: self.outputs.add(kind, content))
        shell.showtraceback = shell.showsyntaxerror = shell.showindentationerror = self._show_error
        # IPython would colour each traceback for its history, which takes a fifth of a second.
        shell._format_exception_for_storage = lambda error: {}
        shell.enable_matplotlib = lambda gui=None: ("inline", _INLINE)
        activate_matplotlib(_INLINE)
        configure_inline_support(shell, _INLINE)
        self._referee = Referee(shell, *watched)

    def run(self, source: str, number: int, role: str) -> dict[str, Any]:
        self.outputs = Outputs()
        self._referee.before(number, role)
        self._is_running = True
        try:
            succeeded = self._shell.run_cell(source, store_history=True).success
        except KeyboardInterrupt:
            succeeded = False
        finally:
            self._is_running = False
        return {
            **self._referee.after(),
            "failed": not succeeded or self.outputs.has_error,
            "result": self.outputs.result,
            "outputs": self.outputs.items,
        }

    def _interrupt(self, *_: object) -> None:
        if self._is_running:
            raise KeyboardInterrupt

    def _show_error(self, *_: object, **__: object) -> None:
        """Python's own traceback. IPython's takes longer than the rest of a light notebook."""
        if error := sys.exception():
            report = traceback.TracebackException.from_exception(error, limit=-20, lookup_lines=False)
            report.stack[:] = [frame for frame in report.stack if not _is_machinery(frame.filename)]
            self.outputs.add("error", {"traceback": ["".join(report.format())]})


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, kernel: _Kernel, name: str) -> None:
        self._kernel, self.name = kernel, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        self._kernel.outputs.add("stream", {"name": self.name, "text": text})
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2


def _no_keyboard(*_: object, **__: object) -> str:
    raise StdinNotImplementedError("Nobody can answer input() during grading.")


def _is_machinery(file: str) -> bool:
    return "/IPython/core/" in file or "/autograder/sandbox/" in file
