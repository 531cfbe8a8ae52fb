"""Finds the obstacle or limit of ours, if any, that may have cost a test its marks."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from autograder.model.cells import Cell
from autograder.ordinary.report import Obstacle, Report
from autograder.ordinary.run import Run
from autograder.sandbox.shared.obstacles import LIMITS, NETWORK, SLOW_SOLUTION
from autograder.submission import code
from autograder.syntax.names import names_in, words_in
from autograder.syntax.newer import newer_syntax

_DOWNLOADS = re.compile(
    r"""(?m)(?:!|[;&|]|^|\((?:\[|f)?["'])\s*(?:(?:wget|curl|gdown)[ "']|git(?: |["'], *["'])clone)"""
)
_REFUSED_PROGRAM = re.compile(
    r"(?m)^[\w.-]+: .*(?:Operation not permitted|Permission denied|File too large)$"
)
_HOME = re.compile(r"~/|\.home\(\)|HOME")


def obstacle_to(test: Cell, run: Run, solution: Run) -> str | None:
    """In words for staff. `test` has lost marks in `run`."""
    at, is_solved = run.tests[test.key], test not in solution.lost
    is_unhindered = not any(report.obstacles for report in solution.reports)
    if is_unhindered and not solution.has_failed(test) and 0 < solution.score(test) <= run.score(test):
        return None
    for above in range(at if run.is_blank(test) else 0, at + 1):
        step, harmless = run.steps[above], _harmless(run, above, solution) if is_solved else set()
        has_passed = step.role == "test" and step.cell not in run.lost
        for obstacle in _obstacles(run, above):
            if _is_on_purpose(obstacle, run) or (has_passed and obstacle.cause not in LIMITS.values()):
                continue
            if obstacle.cause in harmless:
                # It harms only those who rely on it more than the solution does.
                used = _words(run, at, "own") - _words(solution, len(solution.steps), "own")
                matters = above < at and _is_missed(obstacle, run, above, at, used)
            elif obstacle.library and above < at and is_solved and run.master.is_python:
                used = _words(run, at, "own", "supplied", "test", but=above) | _reads(step.source)
                matters = _is_missed(obstacle, run, above, at, used)
            else:
                matters = True
            if matters:
                return obstacle.cause
    if run.fails_by_raw_output_alone(test) and not run.is_blank(test):
        return (
            "it failed only for text on standard error, which the test or the student's code may have written"
        )
    if not is_solved and not run.is_blank(test) and _shortage(run, test):
        return _shortage(solution, test)
    return None


def _harmless(run: Run, at: int, solution: Run) -> set[str]:
    """The obstacles that the solution meets in this cell too, and gets past in the same way."""
    cell, errors = run.steps[at].cell, len(run.reports[at].errors)
    same = [place for place, step in enumerate(solution.steps) if cell and step.cell == cell]
    alike = (place for place in same if len(solution.reports[place].errors) == errors)
    return {obstacle.cause for place in alike for obstacle in _obstacles(solution, place)}


def _obstacles(run: Run, at: int) -> Iterator[Obstacle]:
    report, source = run.reports[at], run.steps[at].source
    if run.steps[at].role == "text":
        return
    yield from report.obstacles
    if report.stopped in LIMITS:
        yield Obstacle(cause=LIMITS[report.stopped])
    if any("SyntaxError" in error.kinds for error in report.errors) and (newer := newer_syntax(source)):
        yield Obstacle(cause=newer)
    # Another program only says what it was refused.
    if report.ran_program and _DOWNLOADS.search(source):
        yield Obstacle(cause=NETWORK)
    elif report.ran_program and (refusal := _REFUSED_PROGRAM.search(_printed(report))):
        yield Obstacle(cause=f"the sandbox refused a program that it runs ({refusal[0][:200]})")


def _printed(report: Report) -> str:
    return "\n".join([report.raw_stderr, *(shown.text for shown in report.outputs if shown.kind != "error")])


def _is_on_purpose(obstacle: Obstacle, run: Run) -> bool:
    """Code that reaches for the course has itself to blame, and a test may ask for a file that is nowhere."""
    if not (path := obstacle.path):
        return False
    course = run.master.options.course_folder
    if course and Path(os.path.normpath(path)).is_relative_to(course):
        return True
    return not os.path.lexists(path) and any(path in test.source for test in run.master.tests)


def _is_missed(obstacle: Obstacle, run: Run, above: int, at: int, used: set[str]) -> bool:
    """Whether the obstacle kept any of the `used` names from being set."""
    if (body := code.statements(run.steps[above].source)) is None:
        return True
    # A cell carries on past a missing library, and stops at anything else.
    lost = [
        statement
        for statement in body
        if obstacle.line <= (statement.end_lineno or 0)
        and (statement.lineno <= obstacle.line or not obstacle.library or not obstacle.line)
        and not (isinstance(statement, ast.Import) and _is_another_library(statement, obstacle, body))
    ]
    names = {name for statement in lost for name in names_in(statement).binds}
    errors = (error for report in run.reports[above : at + 1] for error in report.errors)
    # Nobody can list the names that an `import *` or a magic would have set.
    is_unknown = not names and any("NameError" in error.kinds for error in errors)
    return is_unknown or bool(names & used)


def _is_another_library(statement: ast.Import, obstacle: Obstacle, body: list[ast.stmt]) -> bool:
    """Whether it is an earlier part of `import a, b`, and so had worked."""
    line = [each for each in body if isinstance(each, ast.Import) and each.lineno == statement.lineno]
    return any(each.names[0].name == obstacle.library for each in line[line.index(statement) + 1 :])


def _words(run: Run, last: int, *roles: str, but: int = -1) -> set[str]:
    steps = (step for at, step in enumerate(run.steps[: last + 1]) if step.role in roles and at != but)
    return set[str]().union(*(words_in(step.source) for step in steps))


def _reads(source: str) -> set[str]:
    return {name for statement in code.statements(source) or () for name in names_in(statement).reads}


def _shortage(run: Run, test: Cell) -> str | None:
    """What a cell down to this test lacked. It is a limit of ours only if the solution lacks it too."""
    for step, report in list(zip(run.steps, run.reports, strict=True))[: run.tests[test.key] + 1]:
        kinds = report.error.kinds if report.error else []
        if "FileNotFoundError" in kinds and _HOME.search(step.source):
            return (
                "it reads your home folder, which the sandbox hides. Put the data beside the master notebook"
            )
        if report.error and "KeyError" in kinds and "environ" in step.source:
            return f"it reads the environment variable {report.error.text}. Set it in a locked cell"
        if report.ran_program and kinds and "AssertionError" not in kinds:
            return "even the solution fails in the sandbox, where it starts another process"
        if report.stopped == "time":
            return SLOW_SOLUTION
        if report.stopped:
            return "even the solution crashes, and may need a higher `limits.memory_mb` in course.toml"
    return None
