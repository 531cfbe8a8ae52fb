"""Calls a student's answers, and shows supplied cells. Nothing here is trusted afterwards.

quick.py and top_down.py are the two ways to run the student's cells first.
"""

import contextlib
import inspect
import tempfile
import traceback
from functools import cache
from pathlib import Path
from typing import Any

import bvhelper
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.model.forms import Form
from autograder.model.outputs import Item
from autograder.sandbox.inside.compiling import CELL
from autograder.sandbox.inside.hints.edited import Edited
from autograder.sandbox.inside.outputs import show_cell
from autograder.sandbox.shared import uses
from autograder.sandbox.shared.channel import Channel, Raised
from autograder.sandbox.shared.obstacles import obstacle_in, text_of
from autograder.sandbox.shared.wire import MAX_TEXT, Use


class Shell(InteractiveShell):
    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        # `%matplotlib inline` and its kin must not change how figures are collected.
        return None, "agg"


def new_shell(home: str) -> Shell:
    config = Config({"HistoryManager": {"enabled": False}})
    return Shell.instance(config=config, ipython_dir=home)


class Notebook:
    def __init__(self, shell: Shell, channel: Channel, forms: dict[str, Form]) -> None:
        self._channel, self._names, self._forms = channel, shell.user_ns, forms
        self._answers: dict[str, Any] = {}
        # The student's own functions that a stand-in has replaced.
        self._replaced: dict[str, Any] = {}
        self._uses = uses.Uses()
        # A stand-in may be called thousands of times, and finding these takes longer than most calls.
        self._parameters_of = cache(lambda name: inspect.getfullargspec(self._answers[name]))
        requests = (self.call, self.call_as_stand_in, self.other_library, self.show, self.record)
        channel.offered = {request.__name__: request for request in requests}
        self._edited = Edited(self._answer, self._names, self._uses)
        channel.offered |= self._edited.requests

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if self._edited.reruns and uses.is_test(args):
            return self._edited.reruns.passes(name, args[1])
        return self._uses.apply(self._answer(name), args, kwargs)

    def call_as_stand_in(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a solution, less any arguments that only the student's version takes."""
        if args and isinstance(args[0], Use):
            # The request comes from the student's fork, and other uses could run its code here.
            if not uses.is_for_a_stand_in(args[0], self._forms[name], self._answers[name]):
                raise TypeError("a stand-in cannot be used in that way")
        elif self._forms[name] == "function":
            wanted = self._parameters_of(name)
            keywords = wanted.args + wanted.kwonlyargs
            kwargs = {key: value for key, value in kwargs.items() if wanted.varkw or key in keywords}
            args = args if wanted.varargs else args[: len(wanted.args)]
        return self.call(name, *args, **kwargs)

    def other_library(self, name: str) -> str | None:
        return bvhelper.other_library(self._answer(name))

    def show(self, source: str, with_figures: bool = True, trim: bool = False) -> list[Item]:
        return show_cell(Shell.instance(), source, with_figures, trim)

    def record(self, source: str) -> tuple[list[tuple[str, Any]], str]:
        """Run a self-check cell, and return what each of its examples gave, and its error."""
        bvhelper.recording = recorded = list[tuple[str, Any]]()
        shown = self.show(source, with_figures=False)
        return recorded, "".join(item["text"] for item in shown if item["kind"] == "error")

    def _answer(self, name: str) -> Any:
        return self._answers[name]

    def _is_defined(self, name: str) -> bool:
        return name in self._names and (self._forms[name] == "variable" or callable(self._names[name]))

    def _stand_in(self, name: str) -> Any:
        """What takes an answer's place, and has the solution do its work in another fork."""

        def forward(*args: Any, **kwargs: Any) -> Any:
            if self._forms[name] == "function":
                # The student may have renamed the parameters, so pass by position.
                with contextlib.suppress(LookupError, TypeError, ValueError):
                    bound = inspect.signature(self._replaced[name]).bind(*args, **kwargs)
                    args, kwargs = bound.args, bound.kwargs
            return self._channel.call("stand_in", name, *args, **kwargs)

        return uses.stand_in(self._forms[name], forward)


def describe(error: BaseException) -> dict[str, Any]:
    """An error's kind and text, and the innermost line of the student's own cells."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 1))
    own = [(int(label[len(CELL) : -1]), line) for label, line in places if label.startswith(CELL)]
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "text": _message_of(error)[:MAX_TEXT],
        "place": own[-1] if own else None,
        "obstacle": obstacle_in(error, Path(tempfile.gettempdir())),
    }


def _message_of(error: BaseException) -> str:
    try:
        return str(error.detail if isinstance(error, Raised) else error)
    except Exception:
        # The student's own `__str__` has a bug, which does not change what was raised.
        return text_of(error)
