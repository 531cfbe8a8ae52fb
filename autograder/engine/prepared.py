"""What a worker keeps of an assignment with hidden checks, from one student to the next."""

import tempfile
from dataclasses import replace
from pathlib import Path

from autograder.errors import CourseError, Held
from autograder.files import write_files
from autograder.judge.attempt import Scored
from autograder.judge.master_names import Master, needs_master
from autograder.judge.scorer import Scorer
from autograder.judge.suite import Suite
from autograder.model.assignment import Assignment
from autograder.model.results import Drawn
from autograder.model.versions import digest
from autograder.sandbox.host.session import Host
from autograder.submission.choose import readings_of
from autograder.submission.files import Submission
from autograder.submission.programs import Programs, solved

# By the digest of their files, so that an edited notebook collects its checks again only if they use it.
_suites: dict[str, Suite] = {}


class Prepared:
    def __init__(self, assignment: Assignment, host: Host) -> None:
        self.assignment, self.host = assignment, host
        self.parts = {notebook: assignment.only(notebook) for notebook in assignment.notebooks}
        self.suite = _suite(assignment, host.base)
        self.expected: Drawn | None = None
        self._solved: dict[str, Programs] = {}
        self._on_solution: dict[str, Scored] = {}

    def notebook_of(self, answer: str) -> str:
        return next(notebook for notebook, part in self.parts.items() if answer in part.solutions)

    def programs(self, submission: Submission, notebook: str) -> Programs:
        """Of the copy of this notebook that is graded."""
        return Programs(
            self.parts[notebook], submission, readings_of(self.assignment, submission, notebook)[0]
        )

    def solved(self, notebook: str) -> Programs:
        if notebook not in self._solved:
            self._solved[notebook] = solved(self.parts[notebook])
        return self._solved[notebook]

    def scorer(self, programs: Programs, patience: float = 1) -> Scorer:
        """It allows `patience` times the limit on time."""
        limits = self.host.limits.model_copy(update={"seconds": patience * self.host.limits.seconds})
        solution = self.solved(next(iter(programs.assignment.notebooks)))
        seed = f"{self.assignment.seed}/{self.assignment.first_id}"
        return Scorer(self.suite, replace(self.host, limits=limits), programs, solution, seed)

    def on_solution(self, name: str) -> Scored:
        if name not in self._on_solution:
            with self.scorer(self.solved(self.notebook_of(name))) as scorer:
                scorer.confirm(scored := scorer.score([name]), [name])
            self._on_solution[name] = scored[name]
        return self._on_solution[name]

    def prove_examples(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.host.base) as folder:
            afresh = Master(self.assignment, Path(folder, "afresh"))
            backwards = Master(self.assignment, Path(folder, "backwards"), is_backwards=True)
            faults = [
                f"The example of {each.example.answer} in {each.example.where}"
                + f" of {each.notebook}" * (len(self.parts) > 1)
                + f" cannot be used: {fault}."
                for each in self.suite.examples
                if (fault := each.fault(afresh, backwards))
            ]
        if faults:
            raise Held("\n".join(faults))


def _suite(assignment: Assignment, base: Path) -> Suite:
    is_needed = needs_master(assignment.checks)
    if (
        key := assignment.id + assignment.fingerprint if is_needed else digest(assignment.checks)
    ) not in _suites:
        write_files(folder := Path(tempfile.mkdtemp(prefix="checks", dir=base)), assignment.checks)
        master = Master(assignment, Path(tempfile.mkdtemp(prefix="master", dir=base))) if is_needed else None
        try:
            _suites[key] = Suite(folder, master)
        except CourseError as error:
            raise CourseError(f"{assignment.id}: {error}") from None
    if strays := _suites[key].checks.keys() - assignment.solutions.keys():
        raise CourseError(
            f"{assignment.id}: checks.py checks {min(strays)}, but the notebook has no answer cell with "
            "that id. Give its 'Autograded answer' cell that id, and write the name out in @exercise."
        )
    return _suites[key]
