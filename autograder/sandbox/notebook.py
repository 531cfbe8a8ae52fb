"""Inside the fork: runs the student's cells and calls their functions. Nothing here is trusted afterwards."""

import __future__

import ast
import builtins
import contextlib
import inspect
import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import bvhelper
import matplotlib.pyplot as plt
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.sandbox.channel import Channel, Raised
from autograder.sandbox.wire import MAX_FIGURES, MAX_TEXT

_CELL = "<cell "
# `from __future__ import annotations` would otherwise reach only its own statement.
_LAZY_HINTS = __future__.annotations.compiler_flag


class Shell(InteractiveShell):
    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        # `%matplotlib inline` and its kin must not change how figures are collected.
        return None, "agg"


def new_shell(home: str) -> Shell:
    config = Config({"HistoryManager": {"enabled": False}})
    return Shell.instance(config=config, ipython_dir=home)


class Notebook:
    def __init__(self, shell: Shell, channel: Channel) -> None:
        self._shell, self._channel, self._names = shell, channel, shell.user_ns
        # Each answer as its own cell left it, safe from later cells that reuse the name.
        self._answers: dict[str, Any] = {}
        # The notebook's names as each answer's self-check sees them, safe from later cells too.
        self._views: dict[str, dict[str, Any]] = {}
        self._viewing = ""
        # The student's own functions that a stand-in has replaced.
        self._replaced: dict[str, Any] = {}
        requests = (self.load, self.call, self.call_as_stand_in, self.other_library, self.show, self.record)
        channel.offered = {request.__name__: request for request in requests}

    def load(
        self,
        cells: list[str],
        places: dict[str, tuple[int, int]],
        stand_ins: list[str],
        may_run: Callable[[int, int, bool], bool],
    ) -> dict[str, Any]:
        """Run each top-level statement by itself, so that one that fails does not take a `def` with it.

        Returns, for each answer, whether it is defined and the first error on the way to it.
        """
        self._answers = {name: self._stand_in(name) for name in stand_ins}
        errors: dict[str, Any] = {}
        for index, source in enumerate(cells):
            here = [name for name, (home, _) in places.items() if home == index and name not in stand_ins]
            for name in here:
                self._names.pop(name, None)
            for error in self._run(source, f"{_CELL}{index}>", lambda *at, i=index: may_run(i, *at)):
                for name in here:
                    if callable(self._names.get(name)):
                        self._answers[name] = self._names[name]
                    elif error and name not in self._answers:
                        errors.setdefault(name, error)
            for name in stand_ins:
                if places.get(name, (None,))[0] == index and self._names.get(name) is not self._answers[name]:
                    self._replaced[name] = self._names.get(name)
            self._names.update(self._answers)
            self._views |= {name: dict(self._names) for name, (_, last) in places.items() if last == index}
        # A cell that turned warnings into errors must not fail the answers above it.
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        # A helper defined further down is in view, but not a later `sum = 0` that hides a built-in.
        later = {
            key: value for key, value in self._names.items() if callable(value) or not hasattr(builtins, key)
        }
        self._views = {name: later | view | self._answers for name, view in self._views.items()}
        return {name: (name in self._answers, errors.get(name)) for name in places}

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._view(name)
        return self._answers[name](*args, **kwargs)

    def call_as_stand_in(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a solution, less any arguments that only the student's version takes."""
        wanted = inspect.getfullargspec(self._answers[name])
        kwargs = {
            key: value
            for key, value in kwargs.items()
            if wanted.varkw or key in wanted.args + wanted.kwonlyargs
        }
        return self.call(name, *(args if wanted.varargs else args[: len(wanted.args)]), **kwargs)

    def other_library(self, name: str) -> str | None:
        self._view(name)
        return bvhelper.other_library(self._answers[name])

    def show(self, source: str) -> tuple[str, list[np.ndarray], str]:
        """Run a supplied cell, and return its text, its figures as PNG bytes, and its error."""
        text, error, pngs = _Bounded(), "", []
        plt.close("all")
        try:
            with contextlib.redirect_stdout(text):
                body = self._parse(source, "<supplied>")
                last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
                exec(compile(ast.Module(body, []), "<supplied>", "exec"), self._names)
                if isinstance(last, ast.Expr):
                    value = eval(compile(ast.Expression(last.value), "<supplied>", "eval"), self._names)
                    if value is not None and not plt.get_fignums():
                        print(repr(value))
            for number in plt.get_fignums()[:MAX_FIGURES]:
                png = io.BytesIO()
                plt.figure(number).savefig(png, format="png", pil_kwargs={"compress_level": 3})
                pngs.append(np.frombuffer(png.getvalue(), np.uint8))
        except (Exception, SystemExit) as raised:
            named = "" if isinstance(raised, bvhelper.NotYet) else f"{type(raised).__name__}: "
            error = f"{named}{raised}".rstrip(": ")[:MAX_TEXT]
        return text.getvalue(), pngs, error

    def record(self, source: str) -> tuple[list[tuple[str, Any]], str]:
        """Run a self-check cell, and return what each of its examples gave, and its error."""
        bvhelper.recording = recorded = list[tuple[str, Any]]()
        return recorded, self.show(source)[2]

    def _view(self, name: str) -> None:
        if name != self._viewing:
            self._viewing = name
            self._names.clear()
            self._names.update(self._views[name])

    def _run(self, source: str, label: str, may_run: Callable[[int, bool], bool]) -> Any:
        """Yield after each statement: its error, or None."""
        try:
            statements = self._parse(source, label)
        except Exception as error:
            yield describe(error)
            return
        for statement in statements:
            is_definition = isinstance(
                statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
            )
            try:
                if _is_instant(statement) or may_run(statement.lineno, is_definition):
                    exec(compile(ast.Module([statement], []), label, "exec", _LAZY_HINTS), self._names)
            except BaseException as error:
                yield describe(error)
            else:
                yield None

    def _parse(self, source: str, label: str) -> list[ast.stmt]:
        linecache.cache[label] = (len(source), None, source.splitlines(keepends=True), label)
        try:
            return ast.parse(source, label).body
        except SyntaxError:
            # IPython's syntax is rare and slow to translate. It drops leading blank lines: put them back.
            blank = source[: len(source) - len(source.lstrip())].count("\n")
            return ast.parse("\n" * blank + self._shell.transform_cell(source), label).body

    def _stand_in(self, name: str) -> Callable[..., Any]:
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            # The student may have renamed the parameters, so pass by position.
            with contextlib.suppress(LookupError, TypeError, ValueError):
                bound = inspect.signature(self._replaced[name]).bind(*args, **kwargs)
                args, kwargs = bound.args, bound.kwargs
            return self._channel.call("stand_in", name, *args, **kwargs)

        return stand_in


def _is_instant(statement: ast.stmt) -> bool:
    """Whether a statement cannot hang or crash, so that the judge need not hear of it."""
    match statement:
        case ast.FunctionDef(decorator_list=[], args=arguments):
            return all(isinstance(default, ast.Constant) for default in arguments.defaults)
        case ast.Import(names=names):
            return all(alias.name in sys.modules for alias in names)
        case ast.ImportFrom(module=module):
            return module in sys.modules
        case ast.Assign(value=ast.Constant()):
            return True
    return False


def describe(error: BaseException) -> dict[str, Any]:
    """An error's kind and text, and the innermost line of the student's own cells."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 1))
    own = [(int(label[len(_CELL) : -1]), line) for label, line in places if label.startswith(_CELL)]
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "text": str(error.detail if isinstance(error, Raised) else error)[:MAX_TEXT],
        "place": own[-1] if own else None,
    }


class _Bounded(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_TEXT - self.tell())])
        return len(text)
