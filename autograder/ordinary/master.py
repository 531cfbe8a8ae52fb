"""One master notebook, made ready to run students' copies of it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS, Cell
from autograder.model.regions import as_released, language_of
from autograder.ordinary.files import folder_for, given_files
from autograder.ordinary.footprint import RAW, footprint, modules_used, reached_by, suits_a_fork
from autograder.ordinary.forked import forked_kernel
from autograder.ordinary.layout import Step
from autograder.ordinary.report import Report
from autograder.ordinary.running import (
    Briefing,
    Kernel,
    Look,
    NeedsRealKernel,
    run_notebook,
    without_installing,
)
from autograder.sandbox.host.requests import fork_for
from autograder.sandbox.host.session import Host
from autograder.submission import code
from autograder.syntax.names import words_in

T = TypeVar("T")
Start = Callable[[], AbstractContextManager[Kernel]]


class Ran(NamedTuple):
    # One for each step.
    reports: list[Report]
    # What the notebook left in its folder, if that was asked for.
    files: dict[str, bytes]
    is_forked: bool


class Master:
    def __init__(self, host: Host, assignment: Assignment, name: str) -> None:
        self.name, self.options = name, assignment.options
        notebook = assignment.notebooks[name]
        self.limits = host.limits.model_copy(update={"seconds": self.options.seconds})
        self._host = replace(host, limits=self.limits)
        self.language = language_of(notebook)
        self.is_python = self.language.lower() == "python"
        # Turned off if the solution does better in a real kernel than in a fork.
        self.may_fork = True
        self._kernel_name = notebook["metadata"].get("kernelspec", {}).get("name", "")
        self.cells = [cell for cell in assignment.cells if cell.notebook == name]
        # A test that never ran would pass, so only a notebook without one may be left unrun.
        self.is_run = self.options.execute or any(cell.kind == "test" for cell in self.cells)
        self.checked, self.given_files = assignment.checked, sorted(given_files(assignment))
        modules = modules_used(_code(self.cells), assignment.files)
        self._fork_kind = fork_for([*_code(self.cells), *modules.values()])
        self._files = assignment.files
        # What the instructor's code uses, with the solution.
        self.footprint = footprint([*map(without_installing, _code(self.cells)), *modules.values()])
        self._briefing = self._make_briefing()
        marker = self.options.autotest_options.get("autotest_delimiter", "AUTOTEST")
        if any(cell.kind == "test" and marker in cell.source for cell in self.cells):
            files = folder_for(assignment, {}) | assignment.files
            forks = suits_a_fork(frozenset(), self.footprint, files)
            sources, _ = self._with_kernel(files, partial(self._expand, notebook), forks, "plain")
            self.cells = [replace(cell, source=text) for cell, text in zip(self.cells, sources, strict=True)]
            self._briefing = self._make_briefing()
        self.tests = [cell for cell in self.cells if cell.kind == "test"]
        self.released = [as_released(cell, self.options, self.language) for cell in self.cells]

    def cell_for(self, test: Cell) -> Cell:
        """The test as it is run, with any AUTOTEST lines expanded."""
        return next(cell for cell in self.tests if cell.key == test.key)

    def may_write_raw(self, test: Cell) -> bool:
        """Whether the test, or code of the instructor's that it calls, can write to a file descriptor."""
        given = _code(cell for cell in self.cells if cell.kind not in ANSWER_KINDS)
        sources = [test.source, *reached_by(test.source, given)]
        return bool(footprint([*sources, *modules_used(sources, self._files).values()]) & RAW)

    def run(
        self,
        steps: list[Step],
        files: dict[str, bytes],
        keep_files: bool,
        may_fork: bool,
        look: Look,
        stopped: dict[int, Report],
    ) -> Ran:
        """The steps that are already known to be `stopped` are left out."""
        if not self.is_run:
            return Ran([Report() for _ in steps], {}, is_forked=False)
        work = partial(
            run_notebook, steps=steps, is_python=self.is_python, keep_files=keep_files, known=stopped
        )
        (reports, left), is_forked = self._with_kernel(files, work, may_fork and self.may_fork, look)
        return Ran(reports, left, is_forked)

    def _with_kernel(
        self, files: dict[str, bytes], work: Callable[[Start], T], may_fork: bool, look: Look
    ) -> tuple[T, bool]:
        """Also says whether a fork did the work."""
        # A worker that has only hidden checks to run never loads Jupyter.
        from autograder.ordinary.jupyter import kernel_spec, real_kernel

        spec, briefing = kernel_spec(self._kernel_name, self.language), self._briefing._replace(look=look)
        if spec is None and may_fork:
            with suppress(NeedsRealKernel):
                return work(partial(forked_kernel, self._host, files, briefing, self._fork_kind)), True
        return work(
            partial(real_kernel, self._host, files, spec, briefing if self.is_python else None)
        ), False

    def _make_briefing(self) -> Briefing:
        given = "\n".join(_code(cell for cell in self.cells if cell.kind not in ANSWER_KINDS))
        answers = _code(cell for cell in self.cells if cell.kind in ANSWER_KINDS)
        return Briefing(sorted(words_in(given)), sorted(code.assigned(answers)), self.given_files)

    def _expand(self, notebook: dict[str, Any], start: Start) -> list[str]:
        # It loads nbgrader, which takes longer than grading a small class.
        from autograder.ordinary.autotests import expanded

        with start() as kernel:
            return expanded(self.name, notebook, self.options, kernel)


def _code(cells: Iterable[Cell]) -> list[str]:
    return [cell.source for cell in cells if cell.is_code]
