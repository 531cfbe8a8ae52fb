"""The master's own names and data, for checks, the bank and examples. Its code is the instructor's."""

import ast
import contextlib
import io
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from autograder.files import write_files
from autograder.judge.set_order import with_sets_backwards
from autograder.model.assignment import Assignment
from autograder.model.examples import EXAMPLES_FILE
from autograder.model.forms import form_of
from autograder.model.regions import lines_inside
from autograder.sandbox.shared.uses import kept
from autograder.submission.code import definitions_only
from autograder.syntax.magics import is_inert, parse_cell
from autograder.syntax.names import names_in

LABEL = "<master>"
_in_use: list["Master"] = []


class Ran(NamedTuple):
    statement: ast.stmt
    # Whether it is part of a solution.
    is_secret: bool


@dataclass
class Run:
    """One notebook's cells, run as they are for the solution in a fork."""

    names: dict[str, Any] = field(default_factory=lambda: {"__name__": "__main__"})
    ran: list[Ran] = field(default_factory=list)
    # By cell id: the names once it had run, and how many statements had.
    views: dict[str, tuple[dict[str, Any], int]] = field(default_factory=dict)
    # Why each name that should have a value has none.
    failures: dict[str, str] = field(default_factory=dict)

    @contextlib.contextmanager
    def as_after(self, cell_id: str) -> Iterator[None]:
        """Meanwhile the master's functions do not see what later cells did with their names."""
        last = dict(self.names)
        self.names.update(self.views[cell_id][0])
        try:
            yield
        finally:
            self.names.update(last)


class Master:
    """Nothing runs until a name is asked for."""

    def __init__(self, assignment: Assignment, folder: Path, is_backwards: bool = False) -> None:
        """Its data files are put in `folder`. If it `is_backwards`, so are its solutions' sets."""
        self.assignment, self._folder, self._is_backwards = assignment, folder, is_backwards
        self._runs: dict[tuple[str, bool], Run] = {}
        self._modules: dict[str, ModuleType] = {}
        self._added_to_path: list[str] = []

    @cached_property
    def folder(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        write_files(self._folder, self.assignment.files)
        return self._folder.resolve()

    @contextlib.contextmanager
    def at_hand(self) -> Iterator[None]:
        """Meanwhile `master` is this one, and its data and modules are in the working folder."""
        if self in _in_use:
            yield
            return
        others_path, others_modules = sys.path[:], set(sys.modules)
        sys.modules.update(self._modules)
        sys.path += [str(self.folder), *self._added_to_path]
        _in_use.append(self)
        try:
            with (
                contextlib.chdir(self.folder),
                contextlib.redirect_stdout(io.StringIO()),
                np.errstate(**np.geterr()),
            ):
                yield
        finally:
            _in_use.pop()
            # Another assignment may have a module of the same name.
            loaded = [name for name in sys.modules.keys() - others_modules if self._has(name)]
            self._modules = {name: sys.modules.pop(name) for name in loaded}
            self._added_to_path = [each for each in sys.path if each not in (*others_path, str(self.folder))]
            sys.path[:] = others_path
            for each in self._added_to_path:
                sys.path_importer_cache.pop(each, None)

    def _has(self, module: str) -> bool:
        """Whether it was imported from this master's files."""
        spec = getattr(sys.modules[module], "__spec__", None)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return module in self._modules or any(
            place and Path(place).is_relative_to(self.folder) for place in places
        )

    def run(self, notebook: str, with_experiments: bool = False) -> Run:
        if (key := (notebook, with_experiments)) not in self._runs:
            with self.at_hand(), warnings.catch_warnings(action="ignore"):
                self._runs[key] = _run(self.assignment.only(notebook), with_experiments, self._is_backwards)
        return self._runs[key]

    def value_of(self, name: str) -> Any:
        cells = [cell for cell in self.assignment.cells if cell.is_code and name in cell.source]
        # An answer's name means the answer, whatever another notebook does with it.
        notebooks = [cell.notebook for cell in sorted(cells, key=lambda cell: cell.name != name)]
        why = f"the master defines no `{name}`"
        for with_experiments in (False, True):
            for run in (self.run(each, with_experiments) for each in dict.fromkeys(notebooks)):
                if name in run.names:
                    at = next((cell.id for cell in cells if cell.name == name and cell.id in run.views), "")
                    value = run.views[at][0].get(name) if at else run.names[name]
                    # One check must not change another's data.
                    return value if callable(value) else kept(value)
                why = f"the master's `{name}` fails: {run.failures[name]}" if name in run.failures else why
        raise AttributeError(why)


class Names:
    """`master.bias` is what the master calls `bias`, and `master / "data.csv"` is the path of its file."""

    def __init__(self, master: Master) -> None:
        self.__master = master

    def __getattr__(self, name: str) -> Any:
        # pytest looks at everything in checks.py for attributes of its own.
        if name.startswith(("__", "_pytest", "pytest")):
            raise AttributeError(name)
        return self.__master.value_of(name)

    def __truediv__(self, path: str) -> Path:
        return self.__master.folder / path


def needs_master(checks: Mapping[str, bytes]) -> bool:
    """Other checks are spared its files, and keep their working folder."""
    uses = re.compile(rb"autograder\.judge import (?:\([^)]*|.*)\bmaster\b|judge\.master\b")
    return EXAMPLES_FILE in checks or any(
        uses.search(checks[name]) for name in checks if name.endswith(".py")
    )


def names_in_use() -> Names:
    if not _in_use:
        raise ImportError("`master` is at hand only while bvkit runs an assignment's checks.py or bank.py")
    return Names(_in_use[-1])


def _run(part: Assignment, with_experiments: bool, is_backwards: bool) -> Run:
    variables = {name for name, code in part.solutions.items() if form_of(name, code) == "variable"}
    last_variable = max((at for at, cell in enumerate(part.cells) if cell.name in variables), default=-1)
    run, view = Run(), dict[str, Any]()
    for at, cell in enumerate(part.cells):
        if cell.kind in ("supplied", "answer") and cell.is_code:
            is_whole = with_experiments or cell.kind == "answer" or "setup" in cell.tags or at < last_variable
            secret = lines_inside(cell.source, part.options.solution)
            with contextlib.suppress(SyntaxError):
                for statement in parse_cell(cell.source if is_whole else definitions_only(cell.source)):
                    lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
                    _execute(run, Ran(statement, not secret.isdisjoint(lines)), is_backwards)
            view = dict(run.names)
            if cell.name in variables and cell.name in view:
                view[cell.name] = kept(view[cell.name])
        run.views[cell.id] = view, len(run.ran)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
    return run


def _execute(run: Run, ran: Ran, is_backwards: bool) -> None:
    """As in a fork, a statement that fails takes no other with it."""
    try:
        if not is_inert(ran.statement):
            is_turned = is_backwards and ran.is_secret
            statement = with_sets_backwards(ran.statement, run.names) if is_turned else ran.statement
            exec(compile(ast.Module([statement], []), LABEL, "exec"), run.names)
            run.ran.append(ran)
    except (Exception, SystemExit) as error:
        run.failures |= dict.fromkeys(names_in(ran.statement).binds, f"{type(error).__name__}: {error}")
