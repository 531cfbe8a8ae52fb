"""Runs the student's own notebook from the top with IPython's `run_cell`, as Jupyter does.

It differs from a kernel only at an obstacle of ours (see obstacles.py). On the student's computer that
statement ran, so the cell carries on past it, and the names that it spoils are noted.
"""

import ast
import contextlib
import os
import re
import sys
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import bvhelper

from autograder.model.forms import Form
from autograder.sandbox.inside.compiling import label_cell
from autograder.sandbox.inside.lookout import Lookout
from autograder.sandbox.inside.notebook import Notebook, Shell
from autograder.sandbox.inside.quick import ReasonToSkip, is_definition
from autograder.sandbox.inside.spoiled import Spoiled
from autograder.sandbox.shared.channel import Channel
from autograder.sandbox.shared.obstacles import LIMITS, SLOW_STATEMENT
from autograder.syntax.magics import is_inert, one_import_each
from autograder.syntax.names import Names, names_in, words_in

_ABSENT = object()
# Read before the fork is confined, which puts the kit's own files out of reach.
_HELPER = Path(bvhelper.__file__).read_bytes()
# Bounds the search for the files that a statement names, should the student have left their folder.
_MAX_FILES = 5000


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
        self._shell, self._too_new = shell, too_new
        self._lookout, self._spoiled = Lookout(shell, too_new, catches_errors), Spoiled(self._names)
        # What stand-ins have replaced for now.
        self._displaced: dict[str, Any] = {}
        self._run_as_ipython_does = shell.run_ast_nodes
        sys.path[:] = [entry for entry in sys.path if not Path(entry).is_relative_to(Path.cwd())]
        os.chdir(folder or ".")
        # A kernel looks in its working folder after the standard library, and before other libraries.
        sys.path.insert(next((at for at, entry in enumerate(sys.path) if entry.endswith("-packages")), 0), "")
        # `%cd` and `%store` keep notes in the profile's folder, which is out of reach.
        shell.db = {}
        # Nobody reads a traceback, and formatting one for the history takes a fifth of a second.
        shell.InteractiveTB.set_mode(mode="Minimal")
        own_helper = Path("bvhelper.py")
        if own_helper.exists() and own_helper.read_bytes() != _HELPER:
            del sys.modules["bvhelper"]

    def run_cell(self, index: int, source: str, hung: list[str], reason_to_skip: ReasonToSkip) -> None:
        """`hung` are the answers that were found never to end. A student would interrupt each call."""
        self._remove_stand_ins()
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
                if skipped := reason_to_skip(index, number, is_definition(statement)):
                    cause = SLOW_STATEMENT if skipped == "time" else LIMITS.get(skipped)
                    self._spoiled.after(names_in(statement), cause, replaces=False)
                    continue
                shown = interactivity if statement is body[-1] else "none"
                before = dict(self._names)
                with self._lookout.watching():
                    failed = await self._run_as_ipython_does([statement], label, shown, **options)
                if not self._note(statement, before, failed) and failed:
                    return True
            return False

        shell.run_ast_nodes = run_statements
        # The last cell may have written a module, sooner than the folder's date can show.
        sys.path_importer_cache.pop(str(Path.cwd()), None)
        shell.run_cell(source, store_history=True)
        vars(shell).pop("run_ast_nodes", None)
        if plt := sys.modules.get("matplotlib.pyplot"):
            plt.close("all")

    def turn_to(self, name: str, stand_ins: list[str]) -> tuple[bool, str | None]:
        """Make ready to call an answer as it is now. Returns whether it is defined, and what spoiled it."""
        self._remove_stand_ins()
        self._displaced = {other: self._names.get(other, _ABSENT) for other in stand_ins}
        self._replaced = dict(self._displaced)
        self._names.update({other: self._stand_in(other) for other in stand_ins})
        self._answers = {name: self._names[name]} if self._is_defined(name) else {}
        return name in self._answers, self._spoiled.cause_for([name], ignoring=stand_ins)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        with self._shell.builtin_trap, self._lookout.watching(partial(self._channel.call, "obstacle")):
            return super().call(name, *args, **kwargs)

    def _note(self, statement: ast.stmt, before: dict[str, Any], failed: bool) -> str | None:
        """Follow what a statement has done to the names, and return the obstacle that it ran into."""
        names, hidden, scripts = names_in(statement), "", []
        is_star = isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
        if is_star or (names.reads & {"get_ipython", "exec"} and not is_inert(statement)):
            # A magic's code is a string in its statement.
            strings = [str(node.value) for node in ast.walk(statement) if isinstance(node, ast.Constant)]
            hidden = "\n".join(strings + (scripts := _files_named_in(statement)))
            changed = {name for name, value in self._names.items() if before.get(name, _ABSENT) is not value}
            # A module cannot read the notebook's names.
            words = frozenset[str]() if is_star else words_in(hidden)
            names = Names(names.reads | words, names.binds | changed)
        # A function's body is not run by its `def`.
        is_deferred = isinstance(statement, ast.FunctionDef) and not statement.decorator_list and not failed
        cause = self._lookout.met or (None if is_deferred else self._spoiled.cause_for(names.reads))
        replaces = not failed and (is_definition(statement) or isinstance(statement, ast.Assign))
        self._spoiled.after(names, cause, replaces)
        if cause and self._lookout.was_cut_short:
            if "load_ext" in hidden:
                self._lookout.lost_magics = cause
            self._spoiled.after_lost(hidden, cause)
            if (is_star or hidden.startswith("run\n")) and not scripts:
                self._spoiled.unknown_names = cause
        return cause

    def _remove_stand_ins(self) -> None:
        for name, value in self._displaced.items():
            self._names[name] = value
            if value is _ABSENT:
                del self._names[name]
        self._displaced = {}


def _files_named_in(statement: ast.stmt) -> list[str]:
    """The text of each file that a magic, an `exec` or an `import *` may run."""
    strings = []
    text = ast.unparse(statement)
    words = set(re.findall(r"[\w-]+", text))
    for path in islice(Path().rglob("*.*"), _MAX_FILES):
        is_module = path.suffix == ".py" and not words.isdisjoint([path.stem, path.parent.name])
        if is_module or path.name in text:
            with contextlib.suppress(OSError), path.open(errors="replace") as file:
                strings.append(file.read(200_000).replace("\\n", "\n"))
    return strings


def _interrupt(*args: Any, **kwargs: Any) -> None:
    raise KeyboardInterrupt
