"""One notebook as it ran, and nbgrader's rule for what a test cell earns."""

import re
from dataclasses import dataclass
from functools import cached_property

from autograder.model.cells import Cell
from autograder.ordinary.footprint import RAW, footprint, reached_by
from autograder.ordinary.layout import Step
from autograder.ordinary.master import Master
from autograder.ordinary.report import Report


@dataclass
class Run:
    master: Master
    steps: list[Step]
    reports: list[Report]
    # The student's own cells, and the modules of theirs that are used.
    students_code: list[str]
    is_forked: bool

    @cached_property
    def tests(self) -> dict[str, int]:
        """Each test's place among the steps, by its cell's key."""
        return {step.cell.key: at for at, step in enumerate(self.steps) if step.role == "test" and step.cell}

    def report_on(self, cell: Cell) -> Report:
        found = (report for step, report in zip(self.steps, self.reports, strict=True) if step.cell == cell)
        return next(found, Report())

    def has_failed(self, test: Cell) -> bool:
        """nbgrader's rule, except that warnings and what the student's code prints fail nothing."""
        report, ignored = self.reports[self.tests[test.key]], self.master.options.ignored_stderr
        stderr = report.stderr + (
            report.raw_stderr if report.raw_stderr and self.master.may_write_raw(test) else ""
        )
        # `clear_output` takes it away, for nbgrader too. A notice stands for output that was not kept.
        stderr *= any(shown.kind in ("stderr", "notice") for shown in report.outputs)
        return report.failed or bool(stderr and not (ignored and re.search(ignored, stderr)))

    def score(self, test: Cell) -> float:
        """A test that ends in a plain number from zero up is worth that number, even above its points."""
        if self.has_failed(test):
            return 0.0
        report = self.reports[self.tests[test.key]]
        try:
            number = float(report.number or report.result or "")
        except ValueError:
            return test.points
        return number if number >= 0 else test.points

    @cached_property
    def lost(self) -> list[Cell]:
        """The tests that did not earn all their points."""
        return [test for test in self.master.tests if self.score(test) < test.points]

    def answers_for(self, test: Cell) -> list[int]:
        """The student's cells between this test, with any just above it, and the test before them."""
        found: list[int] = []
        for above in range(self.tests[test.key] - 1, -1, -1):
            step = self.steps[above]
            is_checked = step.cell is not None and step.cell.name in self.master.checked
            if (step.role == "test" or is_checked) and found:
                break
            if step.role == "own" and step.source.strip() and not is_checked:
                found.insert(0, above)
        return found

    def is_blank(self, test: Cell) -> bool:
        answers = self.answers_for(test)
        # The answer may be in a file of the student's.
        is_in_notebook = bool(answers) and not self.master.options.editable_files
        return not self.score(test) and is_in_notebook and all(self.steps[at].is_untouched for at in answers)

    def fails_by_raw_output_alone(self, test: Cell) -> bool:
        """Whether it failed only for text on the descriptor, and calls an answer that can write there."""
        report = self.reports[self.tests[test.key]]
        is_only_sign = self.has_failed(test) and not (report.failed or report.stderr)
        given = [step.source for step in self.steps if step.role in ("supplied", "test")]
        called = "\n".join([test.source, *reached_by(test.source, given)]) if is_only_sign else ""
        return is_only_sign and bool(footprint(reached_by(called, self.students_code)) & RAW)
