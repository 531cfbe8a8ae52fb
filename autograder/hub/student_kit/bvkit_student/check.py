"""Runs a notebook afresh, and says what is left to do in it.

`python -m bvkit_student.check NOTEBOOK HOME` prints a line of JSON for each step. It is a process of its own,
so that nothing in a notebook can hold up the student's server.
"""

import json
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import NoSuchKernel
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from .copies import original_of
from .site import Refused
from .work import work_on_screen

CELL_SECONDS = 30
_NO_CELL = "Not answered yet, and its cell is not in this notebook."
_PLACEHOLDER = re.compile(r"YOUR (ANSWER|CODE) HERE|raise NotImplementedError(\(\))?")
_UNDEFINED = re.compile(r"(\w+)'? is not defined")


def check(
    path: Path,
    progress: Callable[[int, int], None],
    unanswered: dict[str, str] | None = None,
    seconds: int = CELL_SECONDS,
) -> list[dict[str, Any]]:
    """Each problem has the place of its `cell` (or None), a `title` and a `message`.

    `unanswered` is what the grader finds blank: the words for each id. Without it, empty cells are listed.
    """
    try:
        notebook = json.loads(path.read_bytes())
        cells = [{**cell, "source": "".join(cell["source"])} for cell in notebook["cells"]]
    except (OSError, ValueError, LookupError, TypeError):
        return [{"cell": None, "title": path.name, "message": "This file cannot be read as a notebook."}]
    places = {_title(cells, at): at for at in reversed(range(len(cells)))}
    if unanswered is None:
        blank = {at: (_title(cells, at), "Nothing is written in this cell.") for at in _empty_answers(cells)}
    else:
        blank = {
            places[name]: (words, "Not answered yet.") for name, words in unanswered.items() if name in places
        }
    lost = [words for name, words in (unanswered or {}).items() if name not in places]
    kernel = notebook.get("metadata", {}).get("kernelspec", {}).get("name") or "python3"
    try:
        errors = _run(cells, kernel, path.parent, progress, seconds)
    except NoSuchKernel:
        message = f"The kernel {kernel} is not installed. Choose another under Kernel > Change Kernel."
        return [{"cell": None, "title": path.name, "message": message}]
    causes = _first_causes(cells, errors, list(blank))
    found = {at: (_title(cells, at), cause) for at, cause in causes.items()} | blank
    return [
        *({"cell": at, "title": found[at][0], "message": found[at][1]} for at in sorted(found)),
        *({"cell": None, "title": words, "message": _NO_CELL} for words in lost),
    ]


def ask_the_grader(path: Path, home: Path) -> tuple[dict[str, str] | None, str]:
    """The answers that it finds blank. If it cannot be asked, None, and a note that says so."""
    try:
        work = work_on_screen(path, home)
        notebooks = work.assignment.notebooks
        # The assignment's other notebooks have their own Check.
        files = {
            name: data
            for name, data in work.files.items()
            if name == work.main or not original_of(name, data, notebooks)
        }
        said = work.assignment.course.site.check(work.assignment.id, files)
    except (Refused, OSError) as error:
        return (
            None,
            f"The grader could not be asked what is blank, so only empty cells were looked for. {error}",
        )
    return said["names"], ""


def _nbgrader(cell: dict[str, Any]) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader") or {}


def _title(cells: list[dict[str, Any]], at: int) -> str:
    return _nbgrader(cells[at]).get("grade_id") or f"Cell {at + 1}"


def _empty_answers(cells: list[dict[str, Any]]) -> list[int]:
    """An answer whose cell was copied is blank only if every copy is."""
    copies: dict[str, list[int]] = {}
    for at, cell in enumerate(cells):
        if _nbgrader(cell).get("solution"):
            copies.setdefault(_title(cells, at), []).append(at)
    return [places[0] for places in copies.values() if all(_is_blank(cells[at]) for at in places)]


def _is_blank(cell: dict[str, Any]) -> bool:
    from nbgrader.utils import compute_checksum

    is_empty = not re.search(r"[^\s#*_]", _PLACEHOLDER.sub("", cell["source"]))
    as_released = NotebookNode(cell, metadata=NotebookNode(nbgrader={"grade_id": "", **_nbgrader(cell)}))
    return is_empty or _nbgrader(cell).get("checksum") == compute_checksum(as_released)


class _Client(NotebookClient):
    """Keeps only errors, so that endless printing fills no memory."""

    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        return super().output(outs, msg, None, cell_index) if msg["msg_type"] == "error" else None


def _run(
    cells: list[dict[str, Any]], kernel: str, folder: Path, progress: Callable[[int, int], None], seconds: int
) -> dict[int, tuple[str, str]]:
    """The kind and text of each cell's error."""
    code = [at for at, cell in enumerate(cells) if cell.get("cell_type") == "code"]
    # New cells, so that nothing depends on the metadata that copying a cell spoils.
    fresh = v4.new_notebook(cells=[v4.new_code_cell(cells[at]["source"]) for at in code])
    client = _Client(
        fresh, kernel_name=kernel, timeout=seconds, allow_errors=True, shutdown_kernel="immediate"
    )
    manager, errors = client.create_kernel_manager(), {}
    if manager.has_trait("transport_encryption"):
        # Otherwise any account on the machine can listen to the kernel.
        manager.transport_encryption = "auto"
    with client.setup_kernel(cwd=str(folder), cleanup_kc=True):
        for done, (at, cell) in enumerate(zip(code, fresh.cells, strict=True)):
            progress(done, len(code))
            try:
                client.execute_cell(cell, done)
            except CellTimeoutError:
                cause = f"It was still running after {seconds} s. Look for an endless loop in what it calls."
            except DeadKernelError:
                cause = "Python stopped here, perhaps for lack of memory."
            else:
                if cell.outputs:
                    errors[at] = cell.outputs[-1]["ename"], cell.outputs[-1]["evalue"]
                continue
            errors[at] = "", f"{cause} The cells below it were not run."
            break
    return errors


def _first_causes(
    cells: list[dict[str, Any]], errors: dict[int, tuple[str, str]], blank: list[int]
) -> dict[int, str]:
    """Leaves out the errors that only follow from an earlier one, or from a blank answer."""
    found, failed_names = {}, set[str]()
    is_stub_known = any(cells[at]["cell_type"] == "code" for at in blank)
    for at, (kind, text) in errors.items():
        undefined = _UNDEFINED.search(text)
        is_stub = kind == "NotImplementedError" or "is not written yet" in text
        follows = (undefined and undefined[1] in failed_names) or (is_stub and is_stub_known)
        if not follows:
            # The file that a syntax error names is the kernel's, and means nothing to a student.
            text = re.sub(r"\(\S+, (line \d+)\)$", r"(\1)", text)[:1000]
            # A self-check's message is already a sentence.
            found[at] = text if kind in ("", "NotYet") else f"{kind}: {text}".rstrip(": ")
        failed_names |= set(re.findall(r"\w+", cells[at]["source"])) - (
            {undefined[1]} if undefined else set()
        )
    return found


def _say(**news: Any) -> None:
    print(json.dumps(news), flush=True)


if __name__ == "__main__":
    # Leaving this way ends the kernel too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    notebook, home = (Path(argument).absolute() for argument in sys.argv[1:])
    unanswered, note = ask_the_grader(notebook, home)
    _say(problems=check(notebook, lambda done, total: _say(done=done, total=total), unanswered), note=note)
