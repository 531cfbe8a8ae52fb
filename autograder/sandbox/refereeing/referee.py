"""Sits in the student's IPython, watches each cell, and reports how it ended.

In the run that gives the score it only watches, and calls nothing of the student's. It shares their process,
so it notices the easy ways to cheat and not a determined attack. A real kernel is sent this file's text, so
it imports only the standard library and the files that are sent with it.
"""

import ast
import builtins
import errno
import os
import stat
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from autograder.sandbox.refereeing.guard import Guard, call_of_referee, traits_of
from autograder.sandbox.refereeing.tools import Tools, tools_bound_by, variables_set_in
from autograder.sandbox.shared.obstacles import NETWORK, can_set_permissions, chain_of, obstacle_in, text_of

# A test may replace a built-in, to count or forbid its use. This file keeps to the real ones.
globals()["__builtins__"] = dict(vars(builtins))

MAX_OBSTACLES = 20
MAX_STDERR = 2000
# Python's names for what a real kernel may do and a fork may not.
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.exec"}
_BEYOND_A_FORK = {"os.kill", "os.killpg", "os.chmod", "os.chown", "os.utime", "fcntl.flock", "socket.__new__"}
_USES_THE_NETWORK = frozenset({"socket.getaddrinfo", "socket.gethostbyname"})
_IGNORED = "it sets a file's permissions or times in a way that this machine's sandbox does not allow"
_SLIPS_WITH_FILES = (errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY)


class Referee:
    def __init__(
        self, shell: Any, mentioned: list[str], students_names: list[str], given_files: list[str], look: str
    ) -> None:
        """The arguments are those of `Briefing`."""
        self._shell, self._folder, self._look = shell, Path.cwd(), look
        self._answers = set(students_names)
        self._given_files = {str(self._folder / path) for path in given_files}
        # By the file name that IPython compiled it under: a cell's number, and whether it is the student's.
        self._cells: dict[str, tuple[int, bool]] = {}
        # By the same name: the blank lines at a cell's top, which IPython drops before it numbers the rest.
        self._dropped: dict[str, int] = {}
        self._number, self._role = -1, "supplied"
        self._report = _new_report()
        self._defined: set[str] = set()
        self._is_first_tree = False
        self._diversion: _Diversion | None = None
        self._attach()
        self._tools = Tools(shell, set(mentioned), set(students_names))

    def before(self, number: int, role: str) -> None:
        """`role` is "own" for the student's code, "supplied" for the instructor's, or "test"."""
        self._number, self._role, self._report = number, role, _new_report()
        self._defined, self._is_first_tree = set(), True
        if role != "own":
            self._report["changed"] += self._tools.changes(undo=self._look == "restoring")
        # Code that can write straight to standard error's descriptor runs only in a real kernel.
        if role == "test" and hasattr(self._shell, "kernel"):
            self._diversion = _Diversion()

    def after(self) -> dict[str, Any]:
        if self._diversion:
            self._report["raw_stderr"], self._diversion = self._diversion.end(), None
        if self._role != "own":
            for name, function in self._tools.accept_changes(self._defined).items():
                is_new = name not in self._report["changed"]
                if (
                    is_new
                    and type(function) is FunctionType
                    and self._is_students(function.__code__.co_filename)
                ):
                    self._report["replaced"].append(name)
        # IPython keeps a copy of all that is printed.
        getattr(self._shell.history_manager, "outputs", {}).clear()
        return self._report

    def visit(self, tree: ast.Module) -> ast.Module:
        """IPython calls this with each cell's code."""
        if self._role == "own":
            return tree
        is_test = self._role == "test"
        self._defined |= {name for statement in tree.body for name in tools_bound_by(statement)}
        # The instructor may use a built-in's name for a variable.
        self._defined |= variables_set_in(tree) & self._tools.meanings.keys()
        shadowed = self._tools.shadowed_in(tree) if is_test else set()
        self._report["changed"] += sorted(shadowed)
        tree = Guard(shadowed if self._look == "restoring" else set(), is_test).visit(tree)
        # A magic passes its own code through here later.
        if is_test and self._is_first_tree and tree.body and isinstance(tree.body[-1], ast.Expr):
            tree.body[-1].value = call_of_referee("last", tree.body[-1].value, tree.body[-1].value)
        self._is_first_tree = False
        return tree

    def last(self, value: Any) -> Any:
        """Hands back a test's last value, and notes it if it is partial credit."""
        if (type(value) is int or type(value) is float) and not self._shell.displayhook.quiet():
            self._report["number"] = repr(value)
        return value

    def compared(self, value: Any, methods: str) -> Any:
        """Hands back what a test is about to compare, and notes what kind of thing it is."""
        if not (type(value) is int or type(value) is float or type(value) is str):
            traits = {*self._report["compared"], *traits_of(value, methods, self._is_students)}
            self._report["compared"] = sorted(traits)
        return value

    def meaning(self, name: str) -> Any:
        return self._tools.meanings[name]

    def _attach(self) -> None:
        shell, compile_cell, write = self._shell, self._shell.compile.cache, sys.stderr.write

        ignored = ("os.chmod", "os.utime") if hasattr(shell, "kernel") and not can_set_permissions() else ()

        def cache(*args: Any, **kwargs: Any) -> str:
            self._cells[name := compile_cell(*args, **kwargs)] = (self._number, self._role == "own")
            source = kwargs.get("raw_code") or ""
            self._dropped[name] = source.removesuffix(source.lstrip()).count("\n")
            return name

        def write_error(text: str) -> Any:
            if self._role == "test" and len(self._report["stderr"]) < MAX_STDERR and self._is_the_tests_own():
                self._report["stderr"] += _storable(text) if type(text) is str else ""
            return write(text)

        def audit(event: str, arguments: Any) -> None:
            if event in _STARTS_A_PROGRAM:
                self._report.update(wants_kernel=True, ran_program=True)
            elif event in _BEYOND_A_FORK:
                self._report["wants_kernel"] = True
                # A copy is as good without them.
                is_copy = _module_of(sys._getframe(1)) in ("shutil", "tempfile")
                # The grader must be able to read every file.
                is_locking = event == "os.chmod" and not arguments[1] & stat.S_IRUSR
                if (event in ignored or is_locking) and not is_copy:
                    self._note_obstacle(_IGNORED, _frames())
            elif event in _USES_THE_NETWORK:
                self._note_obstacle(NETWORK, _frames())

        shell.compile.cache, sys.stderr.write = cache, write_error  # type: ignore[method-assign]
        shell.system = self._run_command
        shell.events.register("post_run_cell", self._note_error)
        shell.ast_transformers.append(self)
        sys.addaudithook(audit)
        sys.meta_path.append(SimpleNamespace(find_spec=self._note_absent))
        if self._look == "tracing":
            threading.settrace(self._on_call)
            shell.events.register("pre_run_cell", lambda _: sys.settrace(self._on_call))
        # These end the cell, where a kernel's own would take the later tests with them.
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        vars(builtins)["__referee__"] = self

    def _run_command(self, command: str) -> None:
        """`!command`, through a pipe, since the sandbox has no terminals."""
        command = self._shell.var_expand(command, depth=1)
        pipes: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["bash", "-c", command], text=True, errors="replace", **pipes) as process:
            while process.stdout and (text := process.stdout.readline(10_000)):
                print(text, end="")
        self._shell.user_ns["_exit_code"] = process.returncode

    def _note_absent(self, name: str, *_: Any) -> None:
        """Python asks this last, so the module is nowhere. The notebook may yet catch the error."""
        frames = list(_frames())[1:]
        importer = next((frame for frame, _ in frames if "importlib" not in _module_of(frame)), None)
        # Libraries try optional imports of their own all the time.
        if importer and "." not in name and self._is_notebooks(importer.f_code.co_filename):
            self._notice(ModuleNotFoundError(name=name), frames)

    def _note_error(self, result: Any) -> None:
        errors = (result.error_before_exec, result.error_in_exec) if result else ()
        error = next((each for each in errors if isinstance(each, BaseException)), None)
        if error is None or self._report["error"]:
            return
        frames = list(traceback.walk_tb(error.__traceback__))
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        self._report["error"] = {
            "kinds": [kind.__name__ for kind in type(error).__mro__],
            "text": _storable(text_of(error)),
            "places": [self._place(file, line) for file, line in places if file in self._cells][-200:],
        }
        self._report["wants_kernel"] |= any(map(_may_be_a_forks_doing, chain_of(error)))
        self._notice(error, reversed(frames))

    def _on_call(self, frame: FrameType, event: str, detail: Any) -> Any:
        # Libraries catch errors of their own all the time, and those mean nothing.
        if not self._is_notebooks(frame.f_code.co_filename):
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, detail: Any) -> Any:
        if event == "exception":
            self._notice(detail[1].with_traceback(detail[2]), traceback.walk_stack(frame))
        return self._on_event

    def _notice(self, error: BaseException, frames: Iterable[tuple[FrameType, int]]) -> None:
        if cause := obstacle_in(error, self._folder):
            chain = list(chain_of(error))
            paths = (each.filename for each in chain if isinstance(each, OSError))
            library = next((each.name for each in chain if isinstance(each, ModuleNotFoundError)), None)
            self._note_obstacle(
                cause, frames, next((path for path in paths if type(path) is str), ""), library or ""
            )

    def _note_obstacle(
        self, cause: str, frames: Iterable[tuple[FrameType, int]], path: str = "", library: str = ""
    ) -> None:
        """`frames` start at the innermost, so the last one in this cell is a statement of its own."""
        places = (self._place(frame.f_code.co_filename, line) for frame, line in frames)
        lines = [0, *(line for cell, line in places if cell == self._number)]
        met = {
            "cause": _storable(cause),
            "line": lines[-1],
            "path": _storable(path),
            "library": _storable(library),
        }
        if met not in (known := self._report["obstacles"]) and len(known) < MAX_OBSTACLES:
            known.append(met)

    def _is_the_tests_own(self) -> bool:
        """Whether text on standard error is the test's way to fail, and not a warning or the student's."""
        return not any(
            _module_of(frame) in ("warnings", "_py_warnings")
            # ipykernel's thread, with what an earlier cell wrote to the descriptor.
            or frame.f_code.co_name == "_watch_pipe_fd"
            or self._is_students(frame.f_code.co_filename)
            # `%%time` and `exec` compile an answer under a file name of their own.
            or (
                frame.f_code.co_filename.startswith(("<timed", "<string"))
                and frame.f_code.co_name in self._answers
            )
            for frame, _ in _frames()
        )

    def _place(self, file: str, line: int) -> tuple[int, int]:
        """The cell's number, or -1, and the line as its author counts it."""
        return self._cells.get(file, (-1,))[0], line + self._dropped.get(file, 0)

    def _is_notebooks(self, file: str) -> bool:
        return file in self._cells or file.startswith(str(self._folder))

    def _is_students(self, file: str) -> bool:
        if file in self._cells:
            return self._cells[file][1]
        return self._is_notebooks(file) and file not in self._given_files


class _Diversion:
    """Takes what is written to standard error's descriptor, which a kernel would pass on at its own pace."""

    def __init__(self) -> None:
        self._file, self._original = tempfile.TemporaryFile(), os.dup(2)  # noqa: SIM115
        os.dup2(self._file.fileno(), 2)

    def end(self) -> str:
        os.dup2(self._original, 2)
        os.close(self._original)
        with self._file:
            return os.pread(self._file.fileno(), MAX_STDERR, 0).decode(errors="replace")


def _may_be_a_forks_doing(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno not in _SLIPS_WITH_FILES
    if isinstance(error, AttributeError) and type(package := getattr(error, "obj", None)) is ModuleType:
        # A kernel has loaded some parts of packages that a fork has not.
        folders = vars(package).get("__path__", ())
        return any(Path(folder, f"{error.name}{end}").exists() for folder in folders for end in ("", ".py"))
    # A kernel has its own room for memory and for calls, an event loop, and a few more magics.
    kind = type(error)
    return (
        isinstance(error, (MemoryError, RecursionError))
        or kind is RuntimeError
        or kind.__name__ == "UsageError"
    )


def _frames() -> Iterator[tuple[FrameType, int]]:
    """From the caller's outwards."""
    return traceback.walk_stack(sys._getframe(1))


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _storable(text: str) -> str:
    return text[:1000].encode(errors="replace").decode()


def _new_report() -> dict[str, Any]:
    lists: dict[str, Any] = {name: [] for name in ("changed", "replaced", "compared", "obstacles")}
    return {"error": None, "stderr": "", "wants_kernel": False, **lists}
