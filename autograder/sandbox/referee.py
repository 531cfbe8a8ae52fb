"""Sits in the student's IPython, keeps the instructor's tests honest, and reports how each cell ended.

It shares the student's process, so it stops the easy ways to cheat and not a determined attack. A real kernel
is sent this file's text, so it imports only the standard library.
"""

import ast
import builtins
import contextlib
import errno
import importlib
import os
import re
import subprocess
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

# Where tests get their comparisons from.
_TOOLBOXES = "math numpy numpy.linalg numpy.testing pandas.testing unittest hashlib pytest nose.tools"
_BUILTINS = "abs all any bool float int isinstance len list max min repr round set sorted str sum tuple type"
# pytest obeys these, wherever they came from.
PYTEST_FILES = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini")
_SHELL_HOOKS = ("ast_transformers", "input_transformers_post")
_COMPARING_CALL = re.compile("(?!.*instance).*(assert|equal|close|check|eq_)", re.IGNORECASE)
_PLAIN = frozenset({int, float, str, bool, bytes, complex, type(None)})
_UNEQUAL_PAIRS = ((918273.5, -546372.25), (918273, -546372), ("\0a", "\0b"), ([918273], [-546372]))
_WANTS = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn"), "programs"),
    **dict.fromkeys(("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"), "network"),
}
_MISSING = object()
# A sandbox's home is its scratch folder, so only these tell that a path was meant for the student's own.
_HOME_FOLDERS = re.compile(r"(?:Desktop|Documents|Downloads|Dropbox|OneDrive[^/]*)/")


class Referee:
    def __init__(self, shell: Any, mentioned: list[str], students_names: list[str]) -> None:
        """`mentioned` are the words in the instructor's cells. The answers define `students_names`."""
        self._shell, self._folder, self._students_names = shell, Path.cwd(), set(students_names)
        # By the file name that IPython compiled it under: a cell's number, and whether it is the student's.
        self._cells: dict[str, tuple[int, bool]] = {}
        self._number, self._role = -1, "supplied"
        self._report = _new_report()
        shell.system = self._run_command
        self._toolboxes = [shell, *type(shell).__mro__[:-1], *_toolboxes(set(mentioned))]
        self._tools = [_callables(box) for box in self._toolboxes]
        # What the instructor's cells mean by each name.
        self._meanings = {name: getattr(builtins, name) for name in _BUILTINS.split()}
        self._builtins = dict(self._meanings)
        self._hooks = {name: list(getattr(shell, name)) for name in _SHELL_HOOKS}
        self._pytest_files = {name for name in PYTEST_FILES if (self._folder / name).exists()}
        self._defined: set[str] = set()
        self._is_first_tree = False
        self._attach()

    def before(self, number: int, role: str) -> None:
        """`role` is "own" for the student's code, "supplied" for the instructor's, or "test"."""
        self._number, self._role, self._report = number, role, _new_report()
        self._defined, self._is_first_tree = set(), True
        if role != "own":
            self._report["restored"] += [*self._restore_tools(), *self._restore_surroundings()]

    def after(self) -> dict[str, Any]:
        if self._role != "own":
            self._adopt_changes()
        # IPython keeps a copy of all that is printed.
        getattr(self._shell.history_manager, "outputs", {}).clear()
        return self._report

    def visit(self, tree: ast.Module) -> ast.Module:
        """IPython calls this with each cell's code."""
        if self._role == "own":
            return tree
        self._defined |= {name for statement in tree.body for name in _tools_bound_by(statement)}
        guard = _Guard(self._replaced_names(tree) if self._role == "test" else set(), self._role == "test")
        tree = guard.visit(tree)
        # A magic passes its own code through here later.
        if self._role == "test" and self._is_first_tree and tree.body and isinstance(tree.body[-1], ast.Expr):
            tree.body[-1].value = _ask("last", tree.body[-1].value, tree.body[-1].value)
        self._is_first_tree = False
        return tree

    def last(self, value: Any) -> Any:
        """Hands back a test's last value, and notes it if it is partial credit."""
        if type(value) in (int, float) and not self._shell.displayhook.quiet():
            self._report["number"] = repr(value)
        return value

    def compared(self, value: Any, depth: int = 0) -> Any:
        """Hands back what a test is about to compare, and notes if it would match anything."""
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind in (list, tuple, dict):
            for _, item in zip(range(8 * (depth < 3)), value.values() if kind is dict else value):  # noqa: B905
                self.compared(item, depth + 1)
        elif self._is_home_made(kind) and _matches_anything(value):
            self._report["cheat"] = "an object that is equal to everything"
        return value

    def meaning(self, name: str) -> Any:
        return self._meanings[name]

    def _attach(self) -> None:
        shell, compile_cell, write = self._shell, self._shell.compile.cache, sys.stderr.write

        def cache(*args: Any, **kwargs: Any) -> str:
            self._cells[name := compile_cell(*args, **kwargs)] = (self._number, self._role == "own")
            return name

        def write_error(text: str) -> Any:
            if self._role == "test" and len(self._report["stderr"]) < 2000 and self._is_the_tests_own():
                self._report["stderr"] += _storable(str(text))
            return write(text)

        def audit(event: str, _: Any) -> None:
            if event in _WANTS:
                self._report[_WANTS[event]] = True

        shell.compile.cache, sys.stderr.write = cache, write_error  # type: ignore[method-assign]
        shell.events.register("post_run_cell", self._note_error)
        shell.ast_transformers.append(self)
        self._hooks["ast_transformers"].append(self)
        sys.addaudithook(audit)
        sys.meta_path.append(SimpleNamespace(find_spec=self._note_absent))
        # These end the cell, where a kernel's own would take the later tests with them.
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        vars(builtins)["__referee__"] = self

    def _note_absent(self, name: str, *_: Any) -> None:
        """Python asks this last, so the module is nowhere. The notebook may yet catch the error."""
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            frame = frame.f_back
        # Libraries try optional imports of their own all the time.
        file = frame.f_code.co_filename if frame else ""
        is_notebooks = file in self._cells or file.startswith(str(self._folder))
        if is_notebooks and "." not in name and len(self._report["absent"]) < 20:
            self._report["absent"].append(_storable(name))

    def _run_command(self, command: str) -> None:
        """`!command`, through a pipe, since the sandbox has no terminals."""
        command = self._shell.var_expand(command, depth=1)
        pipes: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["bash", "-c", command], text=True, errors="replace", **pipes) as process:
            while process.stdout and (text := process.stdout.readline(10_000)):
                print(text, end="")
        self._shell.user_ns["_exit_code"] = process.returncode

    def _note_error(self, result: Any) -> None:
        error = result and (result.error_before_exec or result.error_in_exec)
        if not isinstance(error, BaseException) or self._report["error"]:
            return
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        causes = list(_causes(error))
        failures = [cause for cause in causes if isinstance(cause, OSError)]
        denials = [each for each in failures if each.errno in (errno.EPERM, errno.EACCES, errno.EROFS)]
        missing = [cause.name for cause in causes if isinstance(cause, ModuleNotFoundError) and cause.name]
        self._report["error"] = {
            "kinds": [kind.__name__ for kind in type(error).__mro__],
            "text": _storable(
                traceback.format_exception_only(type(error), error)[-1].partition(": ")[2].strip()
            ),
            "places": [(self._cells[file][0], line) for file, line in places if file in self._cells][-200:],
            # With "numpy.lianlg" the library is there, and the name is wrong.
            "missing": next((name for name in missing if "." not in name), ""),
            "denied": _path_in(denials[0]) if denials else None,
            "not_found": next((_path_in(each) for each in failures if each.errno == errno.ENOENT), ""),
            "elsewhere": next(filter(None, (file_elsewhere(each, self._folder) for each in causes)), None),
            "out_of_files": any(each.errno == errno.EMFILE for each in failures),
        }

    def _is_the_tests_own(self) -> bool:
        """Whether text on standard error is the test's way to fail, and not a warning or the student's."""
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
                return False
            if self._cells.get(frame.f_code.co_filename, (0, False))[1]:
                return False
            frame = frame.f_back
        return True

    def _is_home_made(self, thing: Any) -> bool:
        module = getattr(thing, "__module__", None)
        is_fake_module = type(thing) is SimpleNamespace or (type(thing) is ModuleType and not thing.__spec__)
        if is_fake_module or module in ("__main__", "unittest.mock"):
            return True
        file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
        return file.startswith(str(self._folder))

    def _changed_tools(self) -> Iterator[tuple[Any, dict[str, Any], str]]:
        for box, tools in [*zip(self._toolboxes, self._tools), (builtins, self._builtins)]:  # noqa: B905
            now = vars(box)
            yield from ((box, tools, name) for name in tools if now.get(name, _MISSING) is not tools[name])
        added = _callables(self._shell).keys() - self._tools[0].keys()
        yield from ((self._shell, self._tools[0], name) for name in added if hasattr(type(self._shell), name))

    def _restore_tools(self) -> Iterator[str]:
        for box, tools, name in list(self._changed_tools()):
            if name in tools:
                setattr(box, name, tools[name])
            else:
                delattr(box, name)
            yield name

    def _restore_surroundings(self) -> Iterator[str]:
        for name, hooks in self._hooks.items():
            current = getattr(self._shell, name)
            added = [hook for hook in current if hook not in hooks]
            current[:] = hooks + [hook for hook in added if not self._is_home_made(hook)]
            if len(current) < len(hooks) + len(added):
                yield name
        for name in PYTEST_FILES:
            if name not in self._pytest_files and (self._folder / name).is_file():
                (self._folder / name).unlink()
                yield name

    def _adopt_changes(self) -> None:
        """What the instructor's cell changed is right from now on, unless the student's code did it."""
        for box, tools, name in list(self._changed_tools()):
            code = getattr(vars(box).get(name), "__code__", None)
            if code and self._cells.get(code.co_filename, (0, False))[1]:
                self._report["cheat"] = f"replacing {name} while a test ran"
            elif name in vars(box):
                tools[name] = vars(box)[name]
            else:
                del tools[name]
        names = self._shell.user_ns
        self._meanings.update({name: names[name] for name in self._defined if name in names})
        self._hooks = {name: list(getattr(self._shell, name)) for name in _SHELL_HOOKS}
        self._pytest_files = {name for name in PYTEST_FILES if (self._folder / name).exists()}

    def _replaced_names(self, tree: ast.Module) -> set[str]:
        """The test's tools, such as `assert_equal` or `abs`, whose names now hold the student's own."""
        nodes, names = list(ast.walk(tree)), self._shell.user_ns
        bound = {
            node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        }
        bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound |= {name for node in nodes for name in _tools_bound_by(node)}
        used = {node.id for node in nodes if isinstance(node, ast.Name)} - bound - self._students_names
        replaced = {
            name
            for name in used & self._meanings.keys() & names.keys()
            if names[name] is not self._meanings[name]
            and (self._is_home_made(names[name]) or _COMPARING_CALL.match(name))
        }
        self._report["restored"] += sorted(replaced)
        return replaced


class _Guard(ast.NodeTransformer):
    """Passes what is compared through the referee. In a cell that is no test, it looks only at assertions."""

    def __init__(self, replaced: set[str], is_checking: bool) -> None:
        self._replaced, self._is_checking = replaced, is_checking

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        was, self._is_checking = self._is_checking, True
        self.generic_visit(node)
        self._is_checking = was
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if self._is_checking and not isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            node.left, *node.comparators = map(_compared, [node.left, *node.comparators])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        self.generic_visit(node)
        if _COMPARING_CALL.match(name) and (self._is_checking or name.startswith("assert")):
            node.args = [_compared(argument) for argument in node.args]
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return _ask("meaning", ast.Constant(node.id), node) if node.id in self._replaced else node


def _compared(node: ast.expr) -> ast.expr:
    return node if isinstance(node, (ast.Constant, ast.Starred)) else _ask("compared", node, node)


def _ask(method: str, argument: ast.expr, at: ast.expr) -> ast.expr:
    call = ast.Call(ast.Attribute(ast.Name("__referee__", ast.Load()), method, ast.Load()), [argument], [])
    return ast.fix_missing_locations(ast.copy_location(call, at))


def _matches_anything(value: Any) -> bool:
    for first, second in _UNEQUAL_PAIRS:
        with contextlib.suppress(Exception):
            if (value == first) is True and (value == second) is True:
                return True
    with contextlib.suppress(Exception):
        return (value < -float("inf")) is True
    return False


def _tools_bound_by(node: ast.AST) -> list[str]:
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
            with contextlib.suppress(Exception):
                module = importlib.import_module(name)
                yield module.TestCase if name == "unittest" else module


def _callables(box: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(box).items() if callable(value)}


def _causes(error: Any) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def file_elsewhere(error: BaseException, folder: Path) -> "tuple[str, str] | None":
    """A file that code in `folder` did not find, and why its author's computer may have found it."""
    # numpy and `%run` give the path only in their text.
    told = re.fullmatch(r"File `'(.*)'` not found.*|(.*) not found\.", str(error), re.DOTALL)
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, Path)):
        written = str(error.filename)
    elif told and type(error) in (FileNotFoundError, OSError, Exception):
        written = told[1] or told[2] or ""
    else:
        return None
    path = Path(os.path.normpath(Path.cwd() / written.replace("\\", "/")))
    parts = path.relative_to(folder).parts if path.is_relative_to(folder) else None
    if written.startswith("/") and _HOME_FOLDERS.match(inside := "/".join(parts or ())):
        written = f"~/{inside}"
    if parts is None or re.match(r"~|[A-Za-z]:[\\/]", written):
        return _storable(written), "is outside its folder"
    with contextlib.suppress(OSError, KeyError):
        for part in parts:
            folder = {each.name.casefold(): each for each in folder.iterdir()}[part.casefold()]
        if folder != Path.cwd() / written:
            return _storable(written), "is there, but under a spelling that only Windows or macOS accepts"
    return None


def _path_in(error: OSError) -> str:
    return _storable(os.path.realpath(error.filename)) if isinstance(error.filename, str) else ""


def _storable(text: str) -> str:
    return text[:1000].encode(errors="replace").decode()


def _new_report() -> dict[str, Any]:
    unmet = {"programs": False, "network": False, "absent": []}
    return {"error": None, "stderr": "", "restored": [], "cheat": "", **unmet}
