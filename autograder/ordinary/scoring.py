"""Turns what happened in each test cell into a verdict, and notes what staff should hear of."""

import re
from collections.abc import Iterator

from autograder.model.cells import Cell
from autograder.model.results import Outcome, Verdict
from autograder.ordinary.messages import explain
from autograder.ordinary.run import Run

_NUMPY_NUMBER = re.compile(r"np\.(?:float|int)\d+\(.*\)")


def verdict_on(run: Run, test: Cell) -> Verdict:
    at, score = run.tests[test.key], min(run.score(test), test.points)
    outcome: Outcome
    if not run.has_failed(test):
        if score == test.points:
            return Verdict(score=score, max=test.points, outcome="right")
        outcome = "blank" if run.is_blank(test) else "wrong"
        message = f"This test gives partial credit, and your answer earned {score:g} of {test.points:g}."
    elif run.is_blank(test):
        outcome, message = "blank", "You have not written this answer."
    else:
        outcome, message = explain(run.master, run.steps, run.reports, at, run.answers_for(test))
    error = run.reports[at].error
    lines = [line for cell, line in error.places if cell == at] if error else []
    # For the class report, which only staff see: it may be a hidden line.
    failed = "".join(test.source.split("\n")[lines[-1] - 1 : lines[-1]]).strip()[:120] if lines else ""
    pattern = f"fails `{failed.replace('`', '')}`" if failed and outcome == "wrong" else None
    return Verdict(score=score, max=test.points, outcome=outcome, message=message, pattern=pattern)


def flags_of(run: Run) -> Iterator[str]:
    if any("StdinNotImplementedError" in e.kinds for report in run.reports for e in report.passed_over):
        yield "a call to input() was skipped"
    for report in run.reports:
        for obstacle in report.obstacles if report.errors else ():
            if obstacle.library:
                yield f"library not installed: {obstacle.library}"
            elif obstacle.path:
                yield f"refused a file: {obstacle.path}"
    for test in run.master.tests:
        result = run.reports[run.tests[test.key]].result or ""
        if not run.has_failed(test) and (result == "False" or _NUMPY_NUMBER.fullmatch(result)):
            yield f"{test.name} ends in {result}, which nbgrader's rule takes for full marks"


def scores_above_points(run: Run) -> Iterator[str]:
    for test in run.master.tests:
        if run.score(test) > test.points:
            yield (
                f"The test {test.name} ends in {run.score(test):g}, which would be its score, but it is "
                f"worth {test.points:g}. Mend the test. A `;` at its end hides a value that is no score."
            )
