"""What a worker keeps of an assignment with hidden checks, from one student to the next."""

import tempfile
from functools import cached_property
from pathlib import Path

from autograder.errors import CourseError
from autograder.files import write_files
from autograder.judge.scorer import Scorer
from autograder.judge.suite import Suite
from autograder.model.assignment import Assignment
from autograder.model.program import Program
from autograder.model.results import Drawn, Verdict
from autograder.model.versions import digest
from autograder.sandbox.session import Host
from autograder.submission.cells import SubmittedCell
from autograder.submission.files import Submission
from autograder.submission.rebuild import Rebuilt, rebuild

# By the digest of their files: an edited notebook need not collect its checks again.
_suites: dict[str, Suite] = {}


class Prepared:
    def __init__(self, assignment: Assignment, host: Host) -> None:
        self.assignment, self.host = assignment, host
        self.suite = _suite(assignment, host.base)
        self.expected: Drawn | None = None
        self._on_solution: dict[str, Verdict] = {}

    @cached_property
    def solved(self) -> Rebuilt:
        cells = [
            SubmittedCell(cell.source, cell.is_code, cell.id, cell.name, False)
            for cell in self.assignment.cells
        ]
        return rebuild(self.assignment, "", cells)

    def solution(self) -> Program:
        return Program(self.solved.cells, self.solved.places, self.assignment.files)

    def files(self, submission: Submission, rebuilt: Rebuilt) -> dict[str, bytes]:
        return submission.beside(rebuilt.file_name) | self.assignment.files

    def scorer(self, submission: Submission, rebuilt: Rebuilt) -> Scorer:
        seed = f"{self.assignment.seed}/{self.assignment.id}"
        return Scorer(self.suite, self.host, rebuilt, self.files(submission, rebuilt), self.solution(), seed)

    def verdict_on_solution(self, name: str) -> Verdict:
        if name not in self._on_solution:
            with self.scorer(Submission(), self.solved) as scorer:
                self._on_solution[name] = scorer.score([name])[name].verdict
        return self._on_solution[name]


def _suite(assignment: Assignment, base: Path) -> Suite:
    if (key := digest(assignment.checks)) not in _suites:
        write_files(folder := Path(tempfile.mkdtemp(prefix="checks", dir=base)), assignment.checks)
        try:
            _suites[key] = Suite(folder)
        except CourseError as error:
            raise CourseError(f"{assignment.id}: {error}") from None
    if strays := _suites[key].checks.keys() - assignment.solutions.keys():
        raise CourseError(
            f"{assignment.id}: checks.py checks {min(strays)}, but the notebook has no answer cell with "
            "that id. Add the cell, or remove the check."
        )
    return _suites[key]
