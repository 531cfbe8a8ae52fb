"""Reasons for staff to look at how a test was passed. They change no score, and no student reads them."""

from collections.abc import Callable, Iterator

from autograder.ordinary.run import Run
from autograder.sandbox.refereeing.guard import BLIND, HOME_MADE, OWN_COMPARISON

_LOOK = "Read the answer, then settle the hold: give or accept the score."


def odd_passes(run: Run, solution: Callable[[Run], Run]) -> Iterator[str]:
    for test in run.master.tests:
        report = run.reports[run.tests[test.key]]
        if not run.score(test) or not (report.replaced or {OWN_COMPARISON, BLIND} & {*report.compared}):
            continue
        usual = solution(run).report_on(test)
        if replaced := [name for name in report.replaced if name not in usual.replaced]:
            how = f"the student's code replaced `{replaced[0]}` while it ran"
        elif BLIND in report.compared and BLIND not in usual.compared:
            how = "it compared an object whose comparison ignores the other side"
        elif OWN_COMPARISON in report.compared and HOME_MADE not in usual.compared:
            how = "it relied on a comparison that the student wrote, where the solution gives plain data"
        else:
            continue
        yield f"The test {test.name} earned marks, but {how}. {_LOOK}"


def changed_tools(run: Run) -> list[str]:
    return list(dict.fromkeys(name for report in run.reports for name in report.changed))


def depends_on_changes(run: Run, restored: Run, changes: list[str]) -> Iterator[str]:
    """`restored` is the same notebook, run with the `changes` undone."""
    for test in run.master.tests:
        if (score := run.score(test)) != (other := restored.score(test)):
            yield (
                f"The test {test.name} earns {score:g} as the notebook stands, and {other:g} without the "
                f"student's changes to the tests' tools ({', '.join(changes[:5])}). {_LOOK}"
            )
