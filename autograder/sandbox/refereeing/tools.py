"""Notices changes to what the instructor's tests rely on, and can undo them.

A real kernel is sent this file's text, so it imports only the standard library.
"""

import ast
import builtins
import contextlib
import importlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

# Where tests get their comparisons from. Of any other module, only what the instructor names is watched.
_TOOLBOXES = "math numpy numpy.linalg numpy.testing pandas.testing unittest hashlib pytest nose.tools"
# pytest obeys these, wherever they came from.
PYTEST_FILES = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini")
_SHELL_HOOKS = ("ast_transformers", "input_transformers_post")
_MISSING = object()


class Tools:
    def __init__(self, shell: Any, mentioned: set[str], students_names: set[str]) -> None:
        """`mentioned` are the words in the instructor's cells. The answers define `students_names`."""
        self._shell, self._folder, self._students_names = shell, Path.cwd(), students_names
        # What the instructor's cells mean by each name.
        built_in = {name: value for name, value in _callables(builtins).items() if name in mentioned}
        # A kernel swaps these around each cell.
        built_in = {
            name: value
            for name, value in built_in.items()
            if name not in ("input", "get_ipython", "exit", "quit")
        }
        self.meanings = {name: shell.user_ns.get(name, value) for name, value in built_in.items()}
        self._mentioned = mentioned
        owners = [*type(shell).__mro__[:-1], *_toolboxes(mentioned)]
        self._overrides = _overrides(shell)
        self._owners = [(owner, _callables(owner)) for owner in owners]
        self._owners += [(shell, self._overrides), (builtins, built_in)]
        self.accept_changes(set())

    def changes(self, undo: bool) -> list[str]:
        """The names of what has changed since the instructor's last cell."""
        names = []
        for owner, tools, name in list(self._changed_functions()):
            names.append(name)
            if undo and name in tools:
                setattr(owner, name, tools[name])
            elif undo:
                delattr(owner, name)
        for name, hooks in self._hooks.items():
            if list(map(id, current := getattr(self._shell, name))) != list(map(id, hooks)):
                names.append(name)
                current[:] = hooks if undo else current
        for name in sorted(self._pytest_files_now() - self._pytest_files):
            names.append(name)
            if undo:
                (self._folder / name).unlink()
        return names

    def accept_changes(self, defined: set[str]) -> dict[str, Any]:
        """After a cell of the instructor's, which `defined` these. Returns the functions that are new."""
        new = {}
        for owner, tools, name in list(self._changed_functions()):
            if name in vars(owner):
                new[name] = tools[name] = vars(owner)[name]
            else:
                del tools[name]
        names = self._shell.user_ns
        self.meanings.update({name: names[name] for name in defined if name in names})
        for module in (names[name] for name in defined if type(names.get(name)) is ModuleType):
            if not any(module is owner for owner, _ in self._owners):
                used = {name: value for name, value in _callables(module).items() if name in self._mentioned}
                self._owners.append((module, used))
        self._hooks = {name: list(getattr(self._shell, name)) for name in _SHELL_HOOKS}
        self._pytest_files = self._pytest_files_now()
        return new

    def shadowed_in(self, test: ast.Module) -> set[str]:
        """The test's tools, such as `assert_equal` or `abs`, whose names now hold something else."""
        nodes, names = list(ast.walk(test)), self._shell.user_ns
        variables = [node for node in nodes if isinstance(node, ast.Name)]
        bound = variables_set_in(test) | {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound |= {name for node in nodes for name in tools_bound_by(node)}
        used = {node.id for node in variables} - bound - self._students_names
        return {
            name
            for name in used & self.meanings.keys() & names.keys()
            if names[name] is not self.meanings[name]
        }

    def _changed_functions(self) -> Iterator[tuple[Any, dict[str, Any], str]]:
        for owner, tools in self._owners:
            now = vars(owner)
            yield from ((owner, tools, name) for name in tools if now.get(name, _MISSING) is not tools[name])
        added = _overrides(self._shell).keys() - self._overrides.keys()
        yield from ((self._shell, self._overrides, name) for name in added)

    def _pytest_files_now(self) -> set[str]:
        return {name for name in PYTEST_FILES if (self._folder / name).is_file()}


def variables_set_in(tree: ast.AST) -> set[str]:
    return {
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
    }


def tools_bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return [node.name]
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
    return []


def _toolboxes(mentioned: set[str]) -> Iterator[Any]:
    """Those that the instructor's cells may use are loaded now, before the student can touch them."""
    mentioned |= {name for short, name in (("np", "numpy"), ("pd", "pandas")) if short in mentioned}
    for name in _TOOLBOXES.split():
        if mentioned.issuperset(name.split(".")):
            # The notebook's own import will meet the same error, and report it.
            with contextlib.suppress(Exception):
                module = importlib.import_module(name)
                yield module.TestCase if name == "unittest" else module


def _overrides(shell: Any) -> dict[str, Any]:
    """The methods that are set on the shell itself. Its other attributes are IPython's own notes."""
    return {name: value for name, value in _callables(shell).items() if hasattr(type(shell), name)}


def _callables(owner: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if callable(value)}
