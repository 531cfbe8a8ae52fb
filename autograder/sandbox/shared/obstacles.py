"""Tells an obstacle of ours from a student's own error.

An obstacle is whatever stops code here that could have run on the student's computer: a missing library,
another version's feature, a limit, or something that the sandbox forbids. A real kernel is sent this file's
text, so it imports only the standard library.
"""

import contextlib
import errno
import math
import os
import re
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# What staff are told when a process is stopped. Time is left out, since code that never ends is wrong.
LIMITS = {
    "memory": "it needs more memory than `limits.memory_mb` in course.toml allows",
    "disk": "it writes more than `limits.disk_mb` in course.toml allows, or more files than the sandbox does",
    "threads": "it starts more threads than the sandbox allows",
    "processes": "it starts more processes or threads than the sandbox allows",
}
TOO_SLOW = "it takes longer than `limits.seconds` in course.toml allows"
SLOW_STATEMENT = "a statement that it depends on takes longer than `limits.seconds` in course.toml allows"
SLOW_SOLUTION = "even the solution runs out of time. Raise c.Execute.timeout in nbgrader_config.py"
TOO_MANY_STOPS = "too many statements hang or crash for the notebook to be run"
NETWORK = "it uses the network, which the sandbox forbids"
# Grading the same work with the same settings would meet these again. Any other obstacle may go when a
# library is installed, or when the machine has more to spare.
LASTING = (TOO_SLOW, SLOW_STATEMENT, SLOW_SOLUTION, TOO_MANY_STOPS, NETWORK)

# A missing module within one keystroke of these is a typo. The list is short: xarray is no typo of array.
_WELL_KNOWN = "numpy scipy sklearn pandas matplotlib bvhelper math random itertools functools collections"
# No student can import these either: bvkit itself, and nicknames of libraries.
_NEVER_THERE = {"autograder", "bvcore", "np", "pd", "plt", "pyplot", "scikit", "scikit_learn", "scikitlearn"}
_ADDED_SINCE_3_11 = """
    math.sumprod math.fma itertools.batched random.binomialvariate statistics.kde statistics.kde_random
    copy.replace typing.override typing.TypeIs typing.ReadOnly warnings.deprecated functools.Placeholder
    heapq.heapify_max heapq.heappush_max heapq.heappop_max heapq.heapreplace_max heapq.heappushpop_max
"""
# What tutorials still teach, and what works for a student whose library is older than the grader's.
_REMOVED = re.compile(
    r"`(np\.\w+)` was removed in the NumPy 2"
    r"|module 'numpy' has no attribute '(product|cumproduct|alltrue|sometrue|trapz|in1d|row_stack)'"
    r"|unexpected keyword argument '(squared|multi_class|base_estimator)'"
)
_REFUSALS = {
    errno.EPERM,
    errno.EACCES,
    errno.EROFS,
    errno.ENOSYS,
    errno.EMFILE,
    errno.ENETUNREACH,
    errno.EXDEV,
}
# A sandbox's home is its scratch folder, so only these tell that a path was meant for the student's own.
_HOME_FOLDERS = re.compile(r"(?:Desktop|Documents|Downloads|Dropbox|OneDrive[^/]*)/")
# An array larger than this is a slip in its shape, and fits on no student's computer either.
_BEYOND_ANY_COMPUTER = 64 << 30


def obstacle_in(error: BaseException, folder: Path) -> str | None:
    """The obstacle behind an error of code in `folder`, in words for staff. None if it is the code's own."""
    for each in chain_of(error):
        text = text_of(each)
        if isinstance(each, ModuleNotFoundError) and each.name and not _is_typo(each.name):
            return f"it imports `{each.name}`, which is neither installed here nor beside the notebook"
        if isinstance(each, (ImportError, AttributeError)):
            quoted = set(re.findall(r"'(\w+)'", text))
            if added := [name for name in _ADDED_SINCE_3_11.split() if quoted.issuperset(name.split("."))]:
                return f"it uses `{added[0]}`, which needs a newer Python than the grader's"
        if isinstance(each, (ImportError, AttributeError, TypeError)) and (old := _REMOVED.search(text)):
            return (
                f"it uses `{old[old.lastindex or 0]}`, which the grader's version of that library has dropped"
            )
        if isinstance(each, socket.gaierror):
            return NETWORK
        if isinstance(each, OSError) and each.errno in _REFUSALS and not _is_own_doing(each, folder):
            return f"it {_refused(each)}, which the sandbox forbids"
        # Some ways of confinement refuse such a file, and others hide it. The score must be the same.
        if elsewhere := _file_elsewhere(each, folder):
            return "it uses the file {}, which {}".format(*elsewhere)
        if limit := _limit_in(each, text):
            return LIMITS[limit]
    return None


def text_of(error: BaseException) -> str:
    """Its message, where that is plain text. `str` would call methods of the student's objects."""
    return " ".join(argument for argument in error.args if type(argument) is str)


def _is_own_doing(error: OSError, folder: Path) -> bool:
    """In its own folder, code is denied only by how it opened a file, or by the permissions that it set."""
    if error.errno != errno.EACCES or error.filename2:
        return False
    return not isinstance(error.filename, str) or (
        _is_file_in(error.filename, folder) and can_set_permissions()
    )


def _is_file_in(path: str, folder: Path) -> bool:
    return os.path.isfile(path) and Path(path).resolve().is_relative_to(folder.resolve())  # noqa: PTH113


def can_set_permissions() -> bool:
    """Only some ways of confining can allow it."""
    with contextlib.suppress(OSError), tempfile.NamedTemporaryFile() as file:
        Path(file.name).chmod(0o700)
        return bool(Path(file.name).stat().st_mode & 0o100)
    return False


def _limit_in(error: BaseException, text: str) -> str | None:
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError):
        return None if _is_beyond_any_computer(error) else "memory"
    # A library that is written in C says so in its own words.
    if number == errno.ENOMEM or re.search(r"failed to map segment|can't allocate memory|bad_alloc", text):
        return "memory"
    is_short_write = isinstance(error, OSError) and re.search(r"\d+ requested and \d+ written", text)
    if number in (errno.EFBIG, errno.ENOSPC) or is_short_write or re.search("File too large|disk I/O", text):
        return "disk"
    return "threads" if isinstance(error, RuntimeError) and "start new thread" in text else None


def chain_of(error: BaseException | None) -> Iterator[BaseException]:
    """Libraries often raise an error of their own in place of the first one."""
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__context__ if error.__cause__ is None else error.__cause__


def _refused(error: OSError) -> str:
    """What was tried, going by the library that tried it."""
    place, modules = error.__traceback__, set()
    while place:
        modules |= {(name := str(place.tb_frame.f_globals.get("__name__"))), name.partition(".")[0]}
        place = place.tb_next
    if error.filename2 and error.errno == errno.EPERM:
        return "makes a link"
    if "multiprocessing.connection" in modules:
        return "connects to another process by a socket, as `multiprocessing.Manager` does"
    if modules & {"subprocess", "multiprocessing", "pexpect", "asyncio"}:
        return "starts another process"
    if "socket" in modules:
        return "uses the network"
    return f"uses the file {error.filename}" if error.filename else f"makes a system call ({error.strerror})"


def _is_typo(name: str) -> bool:
    parent, _, _ = name.rpartition(".")
    if parent:
        # A package that is here has all its parts, unless it is only a shared prefix, such as `google`.
        package = sys.modules.get(parent)
        return bool(getattr(package, "__file__", None)) or Path(parent.partition(".")[0]).is_dir()
    own = [path.stem for path in Path().glob("*.py")]
    return name in _NEVER_THERE or any(
        _is_one_slip(name.lower(), known) for known in (*_WELL_KNOWN.split(), *own)
    )


def _is_one_slip(typed: str, meant: str) -> bool:
    """Whether they differ by one wrong, missing or extra letter, or by two neighbours that are swapped."""
    start = len(os.path.commonprefix([typed, meant]))
    typed, meant = typed[start:], meant[start:]
    is_swapped = typed == meant[:2][::-1] + meant[2:]
    return is_swapped or typed[1:] in (meant, meant[1:]) or typed == meant[1:]


def _file_elsewhere(error: BaseException, folder: Path) -> tuple[str, str] | None:
    """A file that code in `folder` did not find, and why its author's computer may have found it."""
    # numpy and `%run` give the path only in their text.
    text = text_of(error) if type(error) in (FileNotFoundError, OSError, Exception) else ""
    told = re.fullmatch(r"File `'(.*)'` not found.*|(.*) not found\.", text, re.DOTALL)
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, Path)):
        written = str(error.filename)
    elif told:
        written = told[1] or told[2] or ""
    else:
        return None
    path = Path(os.path.normpath(Path.cwd() / written.replace("\\", "/")))
    parts = path.relative_to(folder).parts if path.is_relative_to(folder) else None
    if written.startswith("/") and _HOME_FOLDERS.match(inside := "/".join(parts or ())):
        written = f"~/{inside}"
    # A library that looks for a file of its own, such as a time zone's, would not find it anywhere.
    if parts is None and "site-packages" in path.parts and path.is_relative_to(sys.prefix):
        return None
    if parts is None or re.match(r"~|[A-Za-z]:[\\/]", written):
        return written, "is outside its folder"
    with contextlib.suppress(OSError, KeyError):
        for part in parts:
            folder = {each.name.casefold(): each for each in folder.iterdir()}[part.casefold()]
        if folder != Path.cwd() / written:
            return written, "is there, but under a spelling that only Windows or macOS accepts"
    return None


def _is_beyond_any_computer(error: MemoryError) -> bool:
    # numpy's error says what was asked for.
    shape, dtype = (vars(error).get(name) for name in ("shape", "dtype"))
    return dtype is not None and math.prod(shape or ()) * dtype.itemsize > _BEYOND_ANY_COMPUTER
