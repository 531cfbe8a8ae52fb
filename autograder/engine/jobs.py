"""What a worker can be asked to do."""

import socket
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.engine import drawing
from autograder.errors import CourseError, Held
from autograder.files import write_files
from autograder.judge.bank import Bank
from autograder.judge.marker import Marker
from autograder.judge.replay import transcript
from autograder.judge.suite import Suite
from autograder.model.assignment import Assignment
from autograder.model.results import Drawn, Result, Verdict
from autograder.model.versions import digest
from autograder.sandbox.session import Host, Program, Session
from autograder.submission.cells import SubmittedCell
from autograder.submission.choose import readings_of
from autograder.submission.files import Submission
from autograder.submission.reading import Reading, rebuild

MAX_RIVALS = 8


class Jobs:
    def __init__(self, control: socket.socket, base: Path) -> None:
        self._control, self._base = control, base
        self._suites: dict[str, Suite] = {}
        self._readings: dict[str, Reading] = {}
        self._on_solution: dict[tuple[str, str], Verdict] = {}
        self._expected: dict[str, Drawn] = {}

    def ready(self) -> None:
        """Does nothing. A reply shows that the worker has started."""

    def points(self, assignment: Assignment) -> dict[str, float]:
        suite = self._suite(assignment)
        return {name: suite.points(name) for name in assignment.solutions}

    def bank(self, assignment: Assignment) -> Bank:
        return self._suite(assignment).bank

    def grade(self, assignment: Assignment, submission: Submission, only: list[str] | None = None) -> Result:
        try:
            reading, *others = readings_of(assignment, submission)
        except Held as held:
            return Result(status="held", reason=str(held))
        with self._marker(assignment, submission, reading) as marker:
            verdicts = {
                name: marked.verdict for name, marked in marker.mark(only or assignment.solutions).items()
            }
        self._require_fair_checks(assignment, verdicts)
        flags = reading.flags + marker.flags
        if doubt := self._ambiguity(assignment, submission, reading, others, verdicts):
            return Result(status="held", reason=doubt, flags=flags)
        return Result(
            status="graded", flags=flags, exercises=verdicts, answers=reading.answers, helpers=reading.helpers
        )

    def grade_on_seeds(
        self, assignment: Assignment, submission: Submission, name: str, seeds: Iterable[int]
    ) -> dict[int, Verdict]:
        """The verdicts on one exercise that are not "right", by course seed."""
        verdicts = {}
        with self._marker(assignment, submission, readings_of(assignment, submission)[0]) as marker:
            for seed in seeds:
                marker.seed = f"{seed}/{assignment.id}"
                verdicts[seed] = marker.mark([name])[name].verdict
        return {seed: verdict for seed, verdict in verdicts.items() if verdict.outcome != "right"}

    def replay(self, assignment: Assignment, submission: Submission, name: str) -> str:
        reading = readings_of(assignment, submission)[0]
        with self._marker(assignment, submission, reading) as marker:
            return transcript(reading.answers.get(name, ""), marker.mark(_up_to(name, assignment))[name])

    def draw(self, assignment: Assignment, submission: Submission, stopped: list[str]) -> Drawn:
        """Run the supplied cells on a student's functions, less those that are known to hang or crash."""
        reading = readings_of(assignment, submission)[0]
        program = Program(reading.cells, reading.homes, _files(assignment, submission, reading))
        return drawing.draw(
            self._host(assignment), drawing.without(stopped, program), _experiments(assignment)
        )

    def draw_expected(self, assignment: Assignment) -> Drawn:
        if assignment.fingerprint not in self._expected:
            self._expected[assignment.fingerprint] = self.draw_solution(assignment, _experiments(assignment))
        return self._expected[assignment.fingerprint]

    def draw_solution(self, assignment: Assignment, cells: dict[str, str]) -> Drawn:
        return drawing.draw(self._host(assignment), self._solution(assignment), cells)

    def record(self, assignment: Assignment, submission: Submission, source: str) -> tuple[list[Any], str]:
        """What each example in a self-check cell gives with these answers, and the cell's error."""
        reading = readings_of(assignment, submission)[0]
        with Session(
            self._host(assignment), Program(reading.cells, reading.homes, assignment.files)
        ) as session:
            return drawing.record(session, source)

    def _require_fair_checks(self, assignment: Assignment, verdicts: dict[str, Verdict]) -> None:
        """No student loses marks to a check that the solution fails too."""
        for name, verdict in verdicts.items():
            if verdict.outcome in ("right", "blank"):
                continue
            if (key := (assignment.fingerprint, name)) not in self._on_solution:
                with self._marker(assignment, Submission(), self._solved(assignment)) as marker:
                    self._on_solution[key] = marker.mark([name])[name].verdict
            solution = self._on_solution[key]
            for theirs, its in zip(verdict.checks, solution.checks, strict=True):
                if not theirs.passed and not its.passed:
                    raise Held(
                        f"The solution of {name} fails {its.name}: {solution.message} Mend one of them."
                    )

    def _ambiguity(
        self,
        assignment: Assignment,
        submission: Submission,
        reading: Reading,
        others: list[Reading],
        verdicts: dict[str, Verdict],
    ) -> str | None:
        """A choice among a student's versions stands only if no other would have earned more."""
        short = [name for name, verdict in verdicts.items() if verdict.score < verdict.max]
        rivals = [(rival, [name]) for name in short for rival in reading.with_each_rival(name)]
        for other in others:
            if names := [name for name in short if name in other.attempted]:
                rivals.append((other, names))
        if len(rivals) > MAX_RIVALS:
            return _choose(f"There are over {MAX_RIVALS} rival versions of the answers")
        for rival, names in rivals:
            with self._marker(assignment, submission, rival) as marker:
                marked = marker.mark(_up_to(names[-1], assignment))
            if better := [name for name in names if marked[name].verdict.score > verdicts[name].score]:
                files = " and ".join(dict.fromkeys([reading.file_name, rival.file_name]))
                return _choose(f"{better[0]} has several versions in {files}, and they earn different marks")
        return None

    def _marker(self, assignment: Assignment, submission: Submission, reading: Reading) -> Marker:
        files, seed = _files(assignment, submission, reading), f"{assignment.seed}/{assignment.id}"
        return Marker(
            self._suite(assignment), self._host(assignment), reading, files, self._solution(assignment), seed
        )

    def _host(self, assignment: Assignment) -> Host:
        return Host(self._control, self._base, assignment.limits)

    def _solved(self, assignment: Assignment) -> Reading:
        if assignment.fingerprint not in self._readings:
            cells = [
                SubmittedCell(cell.source, cell.kind not in ("text", "written"), cell.id, cell.name, False)
                for cell in assignment.cells
            ]
            self._readings[assignment.fingerprint] = rebuild(assignment, "", cells)
        return self._readings[assignment.fingerprint]

    def _solution(self, assignment: Assignment) -> Program:
        solved = self._solved(assignment)
        return Program(solved.cells, solved.homes, assignment.files)

    def _suite(self, assignment: Assignment) -> Suite:
        if (key := digest(assignment.checks)) not in self._suites:
            write_files(folder := Path(tempfile.mkdtemp(prefix="checks", dir=self._base)), assignment.checks)
            try:
                self._suites[key] = Suite(folder)
            except CourseError as error:
                raise CourseError(f"{assignment.id}: {error}") from None
        if strays := self._suites[key].checks.keys() - assignment.solutions.keys():
            raise CourseError(
                f"{assignment.id}: checks.py checks {min(strays)}, but the notebook has no answer cell with "
                "that id. Add the cell, or remove the check."
            )
        return self._suites[key]


def _files(assignment: Assignment, submission: Submission, reading: Reading) -> dict[str, bytes]:
    """The assignment's data, and the student's own modules from beside the notebook."""
    folder = PurePosixPath(reading.file_name).parent
    modules = {PurePosixPath(path): content for path, content in submission.modules.items()}
    return {
        path.name: content for path, content in modules.items() if path.parent == folder
    } | assignment.files


def _experiments(assignment: Assignment) -> dict[str, str]:
    return {cell.id: cell.source for cell in assignment.of_kind("supplied") if "optional" not in cell.tags}


def _up_to(name: str, assignment: Assignment) -> list[str]:
    names = list(assignment.solutions)
    return names[: names.index(name) + 1]


def _choose(doubt: str) -> str:
    return f"{doubt}. Keep the version that the student meant, remove the others, and grade again."
