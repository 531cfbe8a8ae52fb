"""Runs a repaired notebook from the top. A cell that hangs or crashes costs no other cell its marks."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from autograder.model.ordinary import crowded_out
from autograder.ordinary.layout import Step, is_skipped
from autograder.ordinary.report import Error, Report
from autograder.sandbox.host.session import Stopped, Unloadable
from autograder.submission import code

# How long a cell gets to obey an interrupt.
GRACE_SECONDS = 2
MAX_RESTARTS = 30
MAX_PASSED_OVER = 20
# Characters of output that are kept for one notebook.
MAX_SHOWN = 12_000_000
# Grading installs nothing. A library that is missing holds the submission, and is named.
_INSTALLING = re.compile(r"(?m)^([ \t]*)[%!].*\b(?:pip3?|conda|mamba|apt|apt-get)\b.* install\b.*$")
_COMMAND = re.compile(r"(?m)^(?:!\w|%%(?:bash|sh|script)\b)")


# Only a plain run gives a score. To see whether it can be trusted, another may undo the student's changes to
# the tests' tools, or trace the errors that the code catches.
Look = Literal["plain", "restoring", "tracing"]


class Kernel(Protocol):
    folder: Path

    def run(self, source: str, number: int, role: str) -> Report:
        """Raises `Stopped` if the kernel is gone."""


class Briefing(NamedTuple):
    """What the referee is told about a notebook."""

    # The words in the instructor's code.
    mentioned: list[str]
    # The names that the answers define.
    students_names: list[str]
    # The files in the folder that are not the student's.
    given_files: list[str]
    look: Look = "plain"


class NeedsRealKernel(Exception):
    """The code does something that may go otherwise in a fork."""


def without_installing(source: str) -> str:
    return _INSTALLING.sub(r"\1pass", source) if "install" in source else source


def starts_programs(steps: list[Step]) -> bool:
    """Whether a `!command` shows that a fork would only waste time. Other ways are caught as they happen."""
    return any(_COMMAND.search(without_installing(step.source)) for step in steps if step.role != "text")


def run_notebook(
    start: Callable[[], AbstractContextManager[Kernel]],
    steps: list[Step],
    is_python: bool,
    keep_files: bool,
    known: dict[int, Report],
) -> tuple[list[Report], dict[str, bytes]]:
    """A report for each step, and the files that the notebook leaves if `keep_files`."""
    stopped = dict(known)
    crashes = Counter[int]()
    while crashes.total() < MAX_RESTARTS:
        reports: list[Report] = []
        with start() as kernel:
            try:
                room = MAX_SHOWN
                for number, step in enumerate(steps):
                    if number not in stopped:
                        report = _run_step(kernel, step, number, is_python)
                    else:
                        report = stopped[number]
                        # An experiment that never ends must not take the functions in its cell with it.
                        if is_python and crashes[number] < 2:
                            kernel.run(code.definitions_only(step.source), number, step.role)
                    if report.stopped:
                        stopped[number] = report
                    if (room := room - sum(shown.size for shown in report.outputs)) < 0:
                        report.outputs = crowded_out(report.outputs)
                    reports.append(report)
            except Stopped as stop:
                stopped[len(reports)] = Report(failed=True, stopped=stop.cause)
                crashes[len(reports)] += 1
            else:
                return reports, _files_in(kernel.folder) if keep_files else {}
    raise Unloadable(f"The notebook crashed or hung {MAX_RESTARTS} times. Remove the cells that do so.")


def _files_in(folder: Path) -> dict[str, bytes]:
    """Hidden ones too. The sandbox makes no links, and has limited their size."""
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _run_step(kernel: Kernel, step: Step, number: int, is_python: bool) -> Report:
    if step.role == "text" or not step.source.strip() or (step.cell and is_skipped(step.cell)):
        return Report()
    source = without_installing(step.source) if is_python else step.source
    report = kernel.run(source, number, step.role)
    while step.role != "test" and report.error and len(report.passed_over) < MAX_PASSED_OVER:
        if not _is_blameless(report) or not (source := _rest(source, number, report.error)):
            break
        earlier, report = report, kernel.run(source, number, step.role)
        report.outputs[:0], report.passed_over = earlier.outputs, earlier.errors
        report.obstacles[:0] = earlier.obstacles
        report.ran_program |= earlier.ran_program
    return report


def _is_blameless(report: Report) -> bool:
    """Whether the statement may have worked for the student, who had a keyboard and other libraries."""
    kinds = report.error.kinds if report.error else []
    lacks_library = "ModuleNotFoundError" in kinds and any(each.library for each in report.obstacles)
    return lacks_library or "StdinNotImplementedError" in kinds


def _rest(source: str, number: int, error: Error) -> str:
    """The statements below the one that failed, on their own lines."""
    if not error.places or error.places[0][0] != number:
        return ""
    ends = [statement.end_lineno or 0 for statement in code.statements(source) or ()]
    end = next((end for end in ends if end >= error.places[0][1]), None)
    if end is None or end == ends[-1]:
        return ""
    return "\n" * end + "\n".join(source.split("\n")[end:])
