"""Runs a rebuilt notebook, and forgives much that would stop it in Jupyter."""

import ast
import builtins
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograder.sandbox.inside.compiling import CELL, code_of, label_cell
from autograder.sandbox.inside.hints import steps
from autograder.sandbox.inside.hints.reruns import Reruns
from autograder.sandbox.inside.notebook import Notebook, describe
from autograder.sandbox.shared import uses
from autograder.syntax.magics import is_inert, parse_cell

# Given a statement's cell, its number there, and whether it only defines something: why to skip it, or "".
ReasonToSkip = Callable[[int, int, bool], str]


class QuickNotebook(Notebook):
    def load(
        self,
        cells: list[str],
        places: dict[str, tuple[int, int]],
        stand_ins: list[str],
        reason_to_skip: ReasonToSkip,
        test_cells: list[int],
    ) -> dict[str, Any]:
        """Run each top-level statement by itself, so that one that fails does not take a `def` with it.

        Returns, for each answer, whether it is defined and the first error on the way to it.
        """
        self._edited.reruns = Reruns(self._names, cells, places, test_cells)
        self._channel.offered |= self._edited.reruns.requests | {"counted": self.counted, "cost": self.cost}
        variables = {name for name, form in self._forms.items() if form == "variable"}
        # Each function and class as its own cell left it, safe from later cells that reuse the name.
        fixed = {
            name: self._stand_in(name) for name in stand_ins if name not in variables or name not in places
        }
        errors: dict[str, Any] = {}
        # The notebook's names as each answer's self-check sees them.
        views: dict[str, dict[str, Any]] = {}
        for index, source in enumerate(cells):
            here = [name for name, (cell, _) in places.items() if cell == index and name not in stand_ins]
            for name in set(here) - variables:
                self._names.pop(name, None)
            for error in self._run(index, source, reason_to_skip):
                for name in here:
                    if name not in variables and self._is_defined(name):
                        fixed[name] = self._names[name]
                    elif error and not (name in fixed or self._is_defined(name)):
                        errors.setdefault(name, error)
            for name in stand_ins:
                if name in variables and index in places.get(name, ()):
                    self._names[name] = self._stand_in(name)
                elif places.get(name, (None,))[0] == index and self._names.get(name) is not fixed[name]:
                    self._replaced[name] = self._names.get(name)
            self._names.update(fixed)
            for name in [name for name, (_, last) in places.items() if last == index]:
                views[name] = dict(self._names)
                if name in variables and self._is_defined(name):
                    self._answers[name] = uses.kept(self._names[name])
        # A cell that turned warnings into errors must not fail the answers above it.
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        # A helper defined further down is in view, but not a later `sum = 0` that hides a built-in.
        later = {
            key: value for key, value in self._names.items() if callable(value) or not hasattr(builtins, key)
        }
        self._views, self._viewing = {name: later | view | fixed for name, view in views.items()}, ""
        self._answers |= fixed
        return {name: (name in self._answers, errors.get(name)) for name in places}

    def counted(self, most: int, request: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Another request, with a limit on the lines that it runs in the notebook's cells."""
        return steps.counted(lambda: self._channel.offered[request](*args, **kwargs), most, CELL)

    def cost(self, most: int, request: str, /, *args: Any, **kwargs: Any) -> int:
        return steps.cost(lambda: self._channel.offered[request](*args, **kwargs), most)

    def _answer(self, name: str) -> Any:
        if name != self._viewing:
            self._viewing = name
            self._names.clear()
            self._names.update(self._views[name])
        return self._answers[name]

    def _run(self, index: int, source: str, reason_to_skip: ReasonToSkip) -> Iterator[dict[str, Any] | None]:
        """Yield after each statement: its error, or None."""
        label = label_cell(index, source)
        try:
            statements = parse_cell(source, label)
        except Exception as error:
            yield describe(error)
            return
        for number, statement in enumerate(statements):
            try:
                if _is_instant(statement) or not reason_to_skip(index, number, is_definition(statement)):
                    exec(code_of([statement], label), self._names)
            except BaseException as error:
                # A command such as `!ls` cannot run here, and is no error of the student's.
                yield None if is_inert(statement) else describe(error)
            else:
                yield None


def is_definition(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


def _is_instant(statement: ast.stmt) -> bool:
    """Whether a statement cannot hang or crash, so that the judge need not hear of it."""
    match statement:
        case ast.FunctionDef(decorator_list=[], args=arguments):
            defaults = [*arguments.defaults, *filter(None, arguments.kw_defaults)]
            return all(isinstance(default, ast.Constant) for default in defaults)
        case ast.Import(names=names):
            return all(alias.name in sys.modules for alias in names)
        case ast.ImportFrom(module=module):
            return module in sys.modules
        case ast.Assign(targets=targets, value=ast.Constant()):
            return all(isinstance(target, ast.Name) for target in targets)
    return False
