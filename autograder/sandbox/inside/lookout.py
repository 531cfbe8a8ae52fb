"""Notices when running code meets an obstacle of ours, even if it catches the error."""

import contextlib
import importlib.util
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType
from typing import Any

from IPython.core.error import UsageError

from autograder.sandbox.inside.compiling import CELL
from autograder.sandbox.shared.obstacles import obstacle_in


class Lookout:
    def __init__(self, shell: Any, too_new: dict[int | str, str], catches_errors: bool) -> None:
        """`catches_errors` says whether the code can hide an error. Only then is it traced, which is slow."""
        self._too_new, self._catches_errors = too_new, catches_errors
        self._folder = Path.cwd()
        self._own_code = (str(self._folder), CELL, "<timed", "<ipython", "<string>")
        # The first obstacle of the statement or call that is watched, and whether IPython showed an error.
        self.met: str | None = None
        self.was_cut_short = False
        # A library that `%load_ext` could not find, which may be why a magic is unknown later.
        self.lost_magics: str | None = None
        # A refused command or download, which may be why a file is missing later.
        self._lost_files: str | None = None
        self._report: Callable[[str], None] | None = None
        shell.showtraceback = shell.showsyntaxerror = self._on_error_shown
        # These raise nothing when they are refused.
        shell.system = os.system = self._refuse
        shell.getoutput = self._refuse_to_capture
        self._find_spec_as_python_does, importlib.util.find_spec = importlib.util.find_spec, self._find_spec

    @contextlib.contextmanager
    def watching(self, report: Callable[[str], None] | None = None) -> Iterator[None]:
        """Watch one statement, or one call of an answer, for which `report` is told of an obstacle."""
        before = sys.gettrace(), self._report
        self.met, self.was_cut_short, self._report = None, False, report
        if self._catches_errors:
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)
        try:
            yield
        except BaseException as error:
            self._notice(error)
            raise
        finally:
            sys.settrace(before[0])
            self._report = before[1]
            if self.met and report:
                report(self.met)

    def _on_call(self, frame: FrameType, event: str, detail: Any) -> Callable[..., Any] | None:
        # Libraries catch errors of their own all the time, and those mean nothing.
        if not frame.f_code.co_filename.startswith(self._own_code):
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, detail: Any) -> Callable[..., Any]:
        if event == "exception":
            self._notice(detail[1].with_traceback(detail[2]))
        return self._on_event

    def _on_error_shown(self, *_: Any, **__: Any) -> None:
        if error := sys.exception():
            self.was_cut_short = True
            self._notice(error)

    def _refuse(self, command: Any) -> int:
        self._note_obstacle(cause := f"it runs the command `{str(command)[:80]}`, which the sandbox forbids")
        # A library that was not installed is named by its own import.
        if not re.search(r"\b(pip3?|conda|mamba|ls|dir|pwd)\b", str(command)):
            self._lost_files = cause
        return 1

    def _refuse_to_capture(self, command: str, **_: Any) -> list[str]:
        self._refuse(command)
        return []

    def _find_spec(self, name: str, package: str | None = None) -> ModuleSpec | None:
        """Code may ask whether a library is there, and do something else if it is not."""
        spec = self._find_spec_as_python_does(name, package)
        if spec is None and sys._getframe(1).f_code.co_filename.startswith(self._own_code):
            self._notice(ModuleNotFoundError(name=name))
        return spec

    def _notice(self, error: BaseException) -> None:
        cause = obstacle_in(error, self._folder)
        if isinstance(error, SyntaxError):
            cause = self._too_new.get(Path(error.filename or "").name)
        elif isinstance(error, UsageError) and "not found" in str(error):
            cause = self.lost_magics
        # `%run` raises a bare Exception for a missing file.
        elif isinstance(error, FileNotFoundError) or (type(error) is Exception and "not found" in str(error)):
            cause = cause or self._lost_files
        elif cause and cause.endswith("forbids"):
            self._lost_files = cause
        self._note_obstacle(cause)

    def _note_obstacle(self, cause: str | None) -> None:
        if cause and not self.met:
            self.met = cause
            # At once, since a call that tries again for ever never returns.
            if self._report and threading.current_thread() is threading.main_thread():
                self._report(cause)
