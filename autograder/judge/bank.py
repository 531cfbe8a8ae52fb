"""An assignment's known mistakes and valid alternatives."""

import ast
import runpy
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from autograder.errors import CourseError

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Entry:
    exercise: str
    name: str
    # None for a valid alternative.
    hint: str | None
    # The function as a student would write it, under the exercise's name.
    code: str


@dataclass
class Bank:
    entries: list[Entry] = field(default_factory=list)
    # (exercise, the line that a mutation changed) for mutants that are still right.
    harmless: set[tuple[str, str]] = field(default_factory=set)

    def mistakes(self, exercise: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.exercise == exercise and entry.hint]

    def alternatives(self, exercise: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.exercise == exercise and not entry.hint]


_functions: list[tuple[str, str | None, Any]] = []
_harmless: list[tuple[str, str]] = []


def mistake(exercise: str, hint: str) -> Callable[[F], F]:
    """Declare a wrong answer, and what to tell a student whose output matches it."""
    return _declare(exercise, hint)


def alternative(exercise: str) -> Callable[[F], F]:
    """Declare another right answer, which the checks must accept."""
    return _declare(exercise, None)


def harmless(exercise: str, line: str, reason: str) -> None:
    """Declare that the mutant of the solution with this changed line is still right."""
    if not reason.strip():
        raise ValueError("harmless() needs a reason")
    _harmless.append((exercise, line))


def load_bank(path: Path) -> tuple[Bank, dict[Entry, Callable[..., Any]]]:
    """The bank as plain data, and each entry's function."""
    _functions.clear()
    _harmless.clear()
    if not path.exists():
        return Bank(), {}
    try:
        runpy.run_path(str(path), run_name="bank")
    except Exception as error:
        raise CourseError(f"{path.name} could not be loaded: {error!r}") from None
    definitions = (node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.FunctionDef))
    by_line = {node.decorator_list[0].lineno: node for node in definitions if node.decorator_list}
    functions = {}
    for exercise, hint, function in _functions:
        if (node := by_line.get(function.__code__.co_firstlineno)) is None:
            raise CourseError(f"{path.name}: write {function.__name__} as a top-level, decorated `def`.")
        node.name, node.decorator_list = exercise, []
        functions[Entry(exercise, function.__name__, hint, ast.unparse(node))] = function
    return Bank(list(functions), set(_harmless)), functions


def _declare(exercise: str, hint: str | None) -> Callable[[F], F]:
    def declare(function: F) -> F:
        _functions.append((exercise, hint, function))
        return function

    return declare
