"""What a worker can be asked to do. Each job only hands its work to the module that does it."""

import socket
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from autograder.engine import checked, drawing, policy
from autograder.engine.prepared import Prepared
from autograder.judge.bank import Bank
from autograder.model.assignment import Assignment
from autograder.model.audit import Change, Plan, Survivor
from autograder.model.ordinary import RanNotebooks
from autograder.model.results import Drawn, Result, Verdict
from autograder.ordinary.audit.sifting import sift
from autograder.ordinary.files import folder_for
from autograder.ordinary.grading import CellGrader
from autograder.ordinary.master import Master
from autograder.sandbox.host.session import Host
from autograder.submission.files import Submission

# An assignment's id, its fingerprint, and its withheld files.
_Key = tuple[str, str, tuple[str, ...]]


class Jobs:
    def __init__(self, control: socket.socket, base: Path, spend: Callable[[float], None]) -> None:
        self._control, self._base, self._spend = control, base, spend
        self._prepared: dict[_Key, Prepared] = {}
        self._cell_graders: dict[_Key, CellGrader] = {}

    def ready(self) -> None:
        """Does nothing. A reply shows that the worker has started."""

    def points(self, assignment: Assignment) -> dict[str, float]:
        """What each autograded question is worth."""
        return {
            name: self._prepare(assignment).suite.points(name) if question.points is None else question.points
            for name, question in assignment.questions.items()
            if not question.is_by_hand
        }

    def bank(self, assignment: Assignment) -> Bank:
        return self._prepare(assignment).suite.bank

    def grade(
        self,
        assignment: Assignment,
        submission: Submission,
        only: list[str] | None = None,
        with_hints: bool = True,
    ) -> Result:
        """`with_hints` is about test cells only."""
        judges = []
        if assignment.checks:
            judges.append(partial(checked.judge, self._prepare(assignment), submission, only))
        if assignment.runs_whole and not only:
            judges.append(partial(self._cell_grader(assignment).judge, submission, with_hints))
        return policy.grade(assignment, submission, judges)

    def rehearse(self, assignment: Assignment, submission: Submission) -> RanNotebooks:
        """The cells and their outputs, from a run that a student may see all of."""
        return self._cell_grader(assignment).rehearse(submission)

    def grade_on_seeds(
        self, assignment: Assignment, submission: Submission, name: str, seeds: Iterable[int]
    ) -> dict[int, Verdict]:
        """The verdicts on one exercise that are not "right", by course seed."""
        return checked.grade_on_seeds(self._prepare(assignment), submission, name, seeds)

    def replay(self, assignment: Assignment, submission: Submission, name: str) -> str:
        """One exercise's grading, as text for staff."""
        return checked.replay(self._prepare(assignment), submission, name)

    def untried_arguments(self, assignment: Assignment, name: str) -> list[str]:
        """An exercise's array arguments that no check fills with whole numbers."""
        return checked.untried_arguments(self._prepare(assignment), name)

    def prove_examples(self, assignment: Assignment) -> None:
        """Raises `Held` if any of the master's examples would not be fair."""
        self._prepare(assignment).prove_examples()

    def plan_audit(self, assignment: Assignment, notebook: str, name: str) -> tuple[Plan, list[Change]]:
        """The changes to try on an answer that test cells judge."""
        # Grading never needs it.
        from autograder.ordinary.audit.plan import plan_for

        host = replace(self._host(assignment), withheld=())
        return plan_for(host, Master(host, assignment, notebook), _all_files(assignment), name)

    def sift(self, assignment: Assignment, plan: Plan, changes: list[Change]) -> list[Survivor]:
        """The changes that may pass the test cells, each with the assertions that would catch it."""
        return sift(replace(self._host(assignment), withheld=()), plan, _all_files(assignment), changes)

    def draw(self, assignment: Assignment, submission: Submission, verdicts: dict[str, Verdict]) -> Drawn:
        """Only the experiments that use an answer that is not right. The others show what is expected."""
        return drawing.draw_student(self._prepare(assignment), submission, verdicts)

    def draw_answer(
        self, assignment: Assignment, submission: Submission, name: str, answers: dict[str, str]
    ) -> Drawn:
        return drawing.draw_answer(self._prepare(assignment), submission, name, answers)

    def draw_expected(self, assignment: Assignment) -> Drawn:
        return drawing.draw_expected(self._prepare(assignment))

    def draw_solution(self, assignment: Assignment, cells: dict[str, str]) -> Drawn:
        return drawing.draw_solution(self._prepare(assignment), cells, assignment.files)

    def record(self, assignment: Assignment, submission: Submission, source: str) -> tuple[list[Any], str]:
        """What each example in a self-check cell gives with these answers, and the cell's error."""
        return drawing.record(self._prepare(assignment), submission, source)

    def _host(self, assignment: Assignment) -> Host:
        return Host(self._control, self._base, assignment.limits, self._spend, withheld=assignment.withheld)

    def _cell_grader(self, assignment: Assignment) -> CellGrader:
        if (key := (assignment.id, assignment.fingerprint, assignment.withheld)) not in self._cell_graders:
            self._cell_graders[key] = CellGrader(assignment, self._host(assignment))
        return self._cell_graders[key]

    def _prepare(self, assignment: Assignment) -> Prepared:
        if (key := (assignment.id, assignment.fingerprint, assignment.withheld)) not in self._prepared:
            self._prepared[key] = Prepared(assignment, self._host(assignment))
        return self._prepared[key]


def _all_files(assignment: Assignment) -> dict[str, bytes]:
    return folder_for(assignment, {}) | assignment.files
