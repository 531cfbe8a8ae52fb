"""Inside the fork: runs the student's own notebook from the top with IPython's `run_cell`, as Jupyter does.

It differs from a kernel only at an obstacle of ours (see obstacles.py). On the student's computer that
statement ran, so the cell carries on past it, and the names that it spoils are noted.
"""

import ast
import contextlib
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

import bvhelper
import matplotlib.pyplot as plt
from IPython.core.error import UsageError

from autograder.model.forms import Form
from autograder.sandbox.channel import Channel
from autograder.sandbox.notebook import CELL, Notebook, Shell, label_cell
from autograder.sandbox.obstacles import Spoiled, obstacle_in
from autograder.sandbox.quick import ReasonToSkip, is_definition
from autograder.syntax.magics import is_inert, one_import_each
from autograder.syntax.names import Names, names_in

_ABSENT = object()
# Read before the fork is confined, which puts the kit's own files out of reach.
_HELPER = Path(bvhelper.__file__).read_bytes()
# Bounds the search for the files that a statement names, should the student have left their folder.
_MAX_FILES = 5000
_OVER_A_LIMIT = "a statement that it depends on could not be run within the limits on time and memory"


class TopDownNotebook(Notebook):
    def __init__(
        self,
        shell: Shell,
        channel: Channel,
        forms: dict[str, Form],
        folder: str,
        too_new: dict[int | str, str],
        catches_errors: bool,
    ) -> None:
        """`too_new` says, by a cell's index or a file's name, what newer syntax it has."""
        super().__init__(shell, channel, forms)
        channel.offered |= {"run_cell": self.run_cell, "turn_to": self.turn_to}
        self._shell, self._too_new, self._catches_errors = shell, too_new, catches_errors
        self._own_code = (str(Path.cwd()), CELL, "<timed", "<ipython", "<string>")
        self._spoiled = Spoiled(self._names)
        # The first obstacle that the running statement or call has met, and whether an error came of it.
        self._met: str | None = None
        self._was_cut_short = False
        # A refused command or download, which may be why a file is missing later.
        self._lost_files: str | None = None
        # A library that `%load_ext` could not find, which may be why a magic is unknown later.
        self._lost_magics: str | None = None
        self._is_in_call = False
        self._covered: dict[str, Any] = {}
        self._run_as_ipython_does = shell.run_ast_nodes
        sys.path[:] = [entry for entry in sys.path if not Path(entry).is_relative_to(Path.cwd())]
        os.chdir(folder or ".")
        # A kernel looks in its working folder after the standard library, and before other libraries.
        sys.path.insert(next((at for at, entry in enumerate(sys.path) if entry.endswith("-packages")), 0), "")
        self._adapt(shell)
        own_helper = Path("bvhelper.py")
        if own_helper.exists() and own_helper.read_bytes() != _HELPER:
            del sys.modules["bvhelper"]

    def run_cell(self, index: int, source: str, hung: list[str], reason_to_skip: ReasonToSkip) -> None:
        """`hung` are the answers that were found never to end. A student would interrupt each call."""
        self._uncover()
        self._names.update(dict.fromkeys(hung, _interrupt))
        if index in self._too_new:
            self._spoiled.after_lost(source, self._too_new[index])
            return
        shell: Any = self._shell
        label = label_cell(index, source)

        async def run_statements(body: list[ast.stmt], _: str, interactivity: str, **options: Any) -> bool:
            # A magic may run cells of its own, and those are part of its statement.
            del shell.run_ast_nodes
            body = one_import_each(body)
            for number, statement in enumerate(body):
                self._met, self._was_cut_short = None, False
                if skipped := reason_to_skip(index, number, is_definition(statement)):
                    cause = _OVER_A_LIMIT if skipped in ("time", "threads") else None
                    self._spoiled.after(names_in(statement), cause, replaces=False)
                    continue
                shown = interactivity if statement is body[-1] else "none"
                before = dict(self._names)
                with self._noticing_caught_errors():
                    failed = await self._run_as_ipython_does([statement], label, shown, **options)
                if not self._note(statement, before, failed) and failed:
                    return True
            return False

        shell.run_ast_nodes = run_statements
        # The last cell may have written a module, sooner than the folder's date can show.
        sys.path_importer_cache.pop(str(Path.cwd()), None)
        shell.run_cell(source, store_history=True)
        vars(shell).pop("run_ast_nodes", None)
        plt.close("all")

    def turn_to(self, name: str, stand_ins: list[str]) -> tuple[bool, str | None]:
        """Make ready to call an answer as it is now. Returns whether it is defined, and what spoiled it."""
        self._uncover()
        self._covered = {other: self._names.get(other, _ABSENT) for other in stand_ins}
        self._replaced = dict(self._covered)
        self._names.update({other: self._stand_in(other) for other in stand_ins})
        self._answers = {name: self._names[name]} if self._is_defined(name) else {}
        return name in self._answers, self._spoiled.cause_for([name], ignoring=stand_ins)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._met, self._is_in_call, was_in_call = None, True, self._is_in_call
        try:
            with self._shell.builtin_trap, self._noticing_caught_errors():
                return super().call(name, *args, **kwargs)
        except BaseException as error:
            self._notice(error)
            raise
        finally:
            self._report()
            self._is_in_call = was_in_call

    def _note(self, statement: ast.stmt, before: dict[str, Any], failed: bool) -> str | None:
        """Follow what a statement has done to the names, and return the obstacle that it ran into."""
        names, hidden = names_in(statement), ""
        is_star = isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
        if is_star or (names.reads & {"get_ipython", "exec"} and not is_inert(statement)):
            hidden = _code_behind(statement)
            changed = {name for name, value in self._names.items() if before.get(name, _ABSENT) is not value}
            # A module cannot read the notebook's names.
            words = set() if is_star else set(re.findall(r"\w+", hidden))
            names = Names(names.reads | words, names.binds | changed)
        # A function's body is not run by its `def`.
        is_deferred = isinstance(statement, ast.FunctionDef) and not statement.decorator_list and not failed
        cause = self._met or (None if is_deferred else self._spoiled.cause_for(names.reads))
        replaces = not failed and (is_definition(statement) or isinstance(statement, ast.Assign))
        self._spoiled.after(names, cause, replaces)
        if cause and self._was_cut_short:
            if "load_ext" in hidden:
                self._lost_magics = cause
            self._spoiled.after_lost(hidden, cause)
            if is_star and not hidden:
                self._spoiled.unknown_names = cause
        return cause

    def _notice(self, error: BaseException) -> None:
        cause = obstacle_in(error)
        if isinstance(error, SyntaxError):
            cause = self._too_new.get(Path(error.filename or "").name)
        elif isinstance(error, FileNotFoundError) or (
            isinstance(error, OSError) and "not found" in str(error)
        ):
            cause = cause or self._lost_files
        elif isinstance(error, UsageError) and "not found" in str(error):
            cause = self._lost_magics
        elif isinstance(error, MemoryError) and not self._is_in_call:
            cause = _OVER_A_LIMIT
        elif cause and cause.endswith("forbids"):
            self._lost_files = cause
        self._meet(cause)

    def _meet(self, cause: str | None) -> None:
        if cause and not self._met:
            self._met = cause
            # At once, since a call that tries again for ever never returns.
            if threading.current_thread() is threading.main_thread():
                self._report()

    def _report(self) -> None:
        if self._met and self._is_in_call:
            self._channel.call("obstacle", self._met)

    @contextlib.contextmanager
    def _noticing_caught_errors(self) -> Iterator[None]:
        """A trace function hears of each error that reaches the student's code, even one that it catches."""

        def on_call(frame: FrameType, event: str, detail: Any) -> Callable[..., Any] | None:
            if not frame.f_code.co_filename.startswith(self._own_code):
                return None
            frame.f_trace_lines = False
            return on_event

        def on_event(frame: FrameType, event: str, detail: Any) -> Callable[..., Any]:
            if event == "exception":
                self._notice(detail[1].with_traceback(detail[2]))
            return on_event

        before = sys.gettrace()
        if self._catches_errors:
            threading.settrace(on_call)
            sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(before)

    def _adapt(self, shell: Any) -> None:
        def on_error(*_: Any, **__: Any) -> None:
            if error := sys.exception():
                self._was_cut_short = True
                self._notice(error)

        def refuse(command: Any) -> int:
            self._meet(cause := f"it runs the command `{str(command)[:80]}`, which the sandbox forbids")
            # A library that was not installed is named by its own import.
            if not re.search(r"\b(pip3?|conda|mamba|ls|dir|pwd)\b", str(command)):
                self._lost_files = cause
            return 1

        def refuse_to_capture(command: str, **_: Any) -> list[str]:
            refuse(command)
            return []

        # `%cd` and `%store` keep notes in the profile's folder, which is out of reach.
        shell.db = {}
        # Nobody reads a traceback, and formatting one for the history takes a fifth of a second.
        shell.InteractiveTB.set_mode(mode="Minimal")
        shell.showtraceback = shell.showsyntaxerror = on_error
        shell.system = os.system = refuse
        shell.getoutput = refuse_to_capture

    def _uncover(self) -> None:
        """Put back what stand-ins replaced."""
        for name, value in self._covered.items():
            self._names[name] = value
            if value is _ABSENT:
                del self._names[name]
        self._covered = {}


def _code_behind(statement: ast.stmt) -> str:
    """The code that a magic, an `exec` or an `import *` may run: its strings, and the files that it names."""
    strings = [str(node.value) for node in ast.walk(statement) if isinstance(node, ast.Constant)]
    text = ast.unparse(statement)
    words = set(re.findall(r"[\w-]+", text))
    for path in islice(Path().rglob("*.*"), _MAX_FILES):
        is_module = path.suffix == ".py" and not words.isdisjoint([path.stem, path.parent.name])
        if is_module or path.name in text:
            with contextlib.suppress(OSError), path.open(errors="replace") as file:
                strings.append(file.read(200_000).replace("\\n", "\n"))
    return "\n".join(strings)


def _interrupt(*args: Any, **kwargs: Any) -> None:
    raise KeyboardInterrupt
