"""What code uses of Python and of the machine, which tells whether a fork can stand in for a real kernel.

A student's code stays in a fork only if all that it uses is known to work alike in both. That is decided
before it runs, so no notebook gets a second try.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import PurePosixPath

from autograder.model.assignment import HELPER_FILE
from autograder.submission import code
from autograder.syntax.names import names_in, reached, words_in


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These write to standard error's descriptor, or start a program that may.
RAW_OUTPUT = _set("os.write os.fdopen sys.__stderr__ ctypes")
PROGRAMS = _set("subprocess multiprocessing concurrent os.system os.popen os.fork")
RAW = RAW_OUTPUT | PROGRAMS
# With these a fork could also pass what a kernel fails, so it does not help that the solution passes there.
_ONLY_IN_A_KERNEL = RAW_OUTPUT | _set("asyncio await tornado trio anyio nest_asyncio %run-notebook")
# The solution may pass for asking one thing of these, and a student ask another.
_OF_THE_SHELL = _set("get_ipython ipykernel IPython zmq os.* sys.*")
# The parts of the standard library that reach the process or the machine. The rest only computes.
_OF_THE_MACHINE = _set("""
    _thread concurrent curses faulthandler fcntl getpass grp mmap multiprocessing pdb posix pty pwd resource
    runpy select selectors socket socketserver ssl subprocess termios tkinter tty turtle webbrowser
""")
_ALIKE = _set("""
    numpy scipy pandas sklearn matplotlib mpl_toolkits seaborn statsmodels sympy networkx PIL skimage tqdm
    nose pytest dateutil pytz yaml bs4 bvhelper ipywidgets IPython.display
    os os.path os.sep os.linesep os.name os.environ os.getenv os.getcwd os.chdir os.listdir os.scandir os.walk
    os.stat os.mkdir os.makedirs os.remove os.unlink os.rmdir os.rename os.replace os.urandom os.PathLike
    sys sys.path sys.maxsize sys.float_info sys.version sys.version_info sys.platform sys.exit sys.exc_info
    sys.stdout sys.stderr sys.stdin sys.getsizeof sys.setrecursionlimit sys.intern
    %matplotlib %config %time %timeit %capture %writefile %load_ext %reload_ext %autoreload %pinfo %pinfo2
    %who %whos %reset %pwd %html %latex %markdown
""")
_RUNS_ANYTHING = _set("get_ipython exec eval __import__ import_module")
_MAGIC_CALLS = _set("run_line_magic run_cell_magic")
_MAX_MODULE = 200_000


def footprint(cells: Iterable[str]) -> frozenset[str]:
    """Such as "numpy", "os.path" and "%time"."""
    return frozenset[str]().union(*map(_uses, cells))


def reached_by(source: str, cells: Iterable[str]) -> list[str]:
    """The statements of these cells that define what `source` uses, directly or through each other."""
    cells = list(cells)
    names = reached(words_in(source), *map(code.reads_of, cells))
    body = (statement for cell in cells for statement in code.statements(cell) or ())
    return [ast.unparse(statement) for statement in body if names_in(statement).binds & names]


def modules_used(cells: Iterable[str], files: Mapping[str, bytes]) -> dict[str, str]:
    """The text of each Python file that the cells may import or run, themselves or through another."""
    words = set[str]().union(*map(words_in, cells))
    waiting = {path: PurePosixPath(path) for path in files if path.endswith(".py") and path != HELPER_FILE}
    found: dict[str, str] = {}
    while named := [path for path, file in waiting.items() if {file.stem, file.parts[0]} & words]:
        for path in named:
            del waiting[path]
            found[path] = files[path][:_MAX_MODULE].decode("utf-8-sig", "replace")
            words |= words_in(found[path])
    return found


def suits_a_fork(students: Set[str], masters: Set[str], files: Iterable[str]) -> bool:
    """The first two are footprints. The master's has its solution's, which vouches for all in it."""
    local = {PurePosixPath(path).parts[0].removesuffix(".py") for path in files if path.endswith(".py")}
    # A fork has loaded its libraries already, so a file of the same name would not hide one.
    hides_a_library = any(map(is_installed, local - sys.stdlib_module_names - {"bvhelper"}))
    if hides_a_library or (students | masters) & _ONLY_IN_A_KERNEL or students & _OF_THE_SHELL:
        return False
    return all(map(_works_alike, students - masters - local))


@cache
def is_installed(module: str) -> bool:
    if module in sys.modules or not module.isidentifier():
        return module in sys.modules
    return (spec := find_spec(module)) is not None and spec.origin is not None


def _works_alike(use: str) -> bool:
    if use in _ALIKE:
        return True
    if not use.isidentifier() or use in _RUNS_ANYTHING:
        return False
    # A library that is missing is missing from both.
    return use not in _OF_THE_MACHINE if use in sys.stdlib_module_names else not is_installed(use)


@lru_cache(maxsize=1024)
def _uses(source: str) -> frozenset[str]:
    if len(source) > code.MAX_PARSED:
        return frozenset({"exec"})
    body = code.statements(source) or ()
    return frozenset(use for statement in body for use in _uses_of(statement))


def _uses_of(top: ast.AST) -> Iterator[str]:
    waiting = [top]
    while waiting:
        match node := waiting.pop():
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments) if (
                method in _MAGIC_CALLS
                and all(isinstance(each, ast.Constant) for each in arguments)
                and arguments
            ):
                yield from _uses_of_magic(*(str(getattr(each, "value", "")) for each in arguments))
                continue
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), "system" | "getoutput")):
                yield "!"
                continue
            case ast.Attribute(ast.Name("os" | "sys" as module), name):
                yield f"{module}.{name}"
                continue
            case ast.Name("os" | "sys" as module):
                yield f"{module}.*"
            case ast.Name(word) | ast.Attribute(attr="import_module" | "get_ipython" as word) if (
                word in _RUNS_ANYTHING
            ):
                yield word
            case ast.Await() | ast.AsyncFor() | ast.AsyncWith():
                yield "await"
            case ast.Import(aliases):
                for alias in aliases:
                    is_renamed = alias.asname and alias.name in ("os", "sys")
                    yield f"{alias.name}.*" if is_renamed else _part(alias.name)
            case ast.ImportFrom(str(module), aliases):
                yield from (_part(f"{module}.{alias.name}") for alias in aliases)
        waiting += ast.iter_child_nodes(node)


def _uses_of_magic(name: str, *texts: str) -> Iterator[str]:
    yield "%run-notebook" if name == "run" and ".ipynb" in "".join(texts) else f"%{name}"
    for text in texts:
        # Its argument may be code, after options such as `-n1`.
        yield from _uses(re.sub(r"\A(?:\s*-\w+)*\s*", "", text))


def _part(dotted: str) -> str:
    """A library's name, with its next part where the parts differ in how they work."""
    library, *rest = dotted.split(".")
    is_told_apart = rest and (library in ("os", "sys") or (library, rest[0]) == ("IPython", "display"))
    return f"{library}.{rest[0]}" if is_told_apart else library
