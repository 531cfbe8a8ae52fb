"""Tries many changes to an answer in one fork, which is far quicker than grading each."""

import ast
import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from autograder.model.audit import Assertion, Change, Plan, Survivor
from autograder.model.program import Program
from autograder.sandbox.host.session import Host, Session, Stopped, Unloadable
from autograder.sandbox.shared.channel import Channel, Raised
from autograder.sandbox.shared.wire import TooLarge
from autograder.submission import code

FAILURES = (Raised, Stopped, TooLarge, Unloadable)
# The fork stops an endless change itself. One that it cannot stop is ended after these seconds, plus this
# many times what the solution takes.
_LEAST_SECONDS, _PATIENCE = 5, 50


class AuditSession(Session):
    def __init__(self, host: Host, plan: Plan, files: dict[str, bytes]) -> None:
        super().__init__(host, Program(plan.cells, {}, {}, files, may_show_cells=False))
        self.plan = plan
        # Of the solution: the tests that it passes, the answer's lines that it runs, and its time.
        self.passed: list[int] = []
        self.lines: list[int] = []
        self.seconds = 0.0
        self._assertions: list[Assertion] | None = None

    def assertions_failed_by(self, change: Change) -> list[Assertion]:
        """Only for a change that has just passed, so that the fork is still the one that wrote them."""
        if self._assertions is None:
            # If they cannot be written, it is not tried again for each change.
            self._assertions = []
            self._assertions = [
                Assertion(text, self.plan.tests[test][0], not is_made_up, can_be_pasted)
                for test, text, is_made_up, can_be_pasted in self.ask("write_assertions", self.plan.made_up)
            ]
        return (
            [self._assertions[at] for at in self.ask("failed_assertions", change.code)]
            if self._assertions
            else []
        )

    def _load(self, channel: Channel) -> dict[str, tuple[bool, Any]]:
        plan = self.plan
        if self._assertions:
            self._assertions = None
        points = {place: points for place, (_, points) in plan.tests.items()}
        channel.call("open_audit", points, plan.place, plan.asked, plan.mentioned)
        self.passed, self.lines, self.seconds = channel.call("learn", plan.cells)
        return {}


def sift(host: Host, plan: Plan, files: dict[str, bytes], changes: Sequence[Change]) -> list[Survivor]:
    """Those that pass the tests here, and all of them if the notebook does not run in a fork."""
    if plan.seconds is None:
        return [Survivor(change) for change in changes]
    limits = host.limits.model_copy(update={"seconds": _LEAST_SECONDS + _PATIENCE * plan.seconds})
    survivors: list[Survivor] = []
    with AuditSession(replace(host, limits=limits), plan, files) as session:
        for at, change in enumerate(changes):
            try:
                if not session.ask("passes", change.code):
                    continue
            except Unloadable:
                return survivors + [Survivor(each) for each in changes[at:]]
            except FAILURES:
                continue
            # Where a test cannot run here, nothing is known of what it reaches.
            is_known = len(session.passed) == len(plan.tests)
            is_reached = not is_known or _is_reached(plan.cells[plan.place], change.line, session.lines)
            survivors.append(Survivor(change, is_reached))
            with contextlib.suppress(*FAILURES):
                survivors[-1].caught_by = session.assertions_failed_by(change)
    return survivors


def _is_reached(source: str, line: int, lines_run: Collection[int]) -> bool:
    """Python does not report every line of a long statement."""
    nodes = (node for statement in code.statements(source) or () for node in ast.walk(statement))
    spans = ((node.lineno, node.end_lineno or 0) for node in nodes if isinstance(node, ast.stmt))
    first, last = max(((first, last) for first, last in spans if first <= line <= last), default=(line, line))
    return any(first <= each <= last for each in lines_run)
