"""Grades one submission of an ordinary assignment."""

import contextlib
from functools import partial
from pathlib import PurePosixPath

from autograder.errors import Held
from autograder.judge.errors import stop_sentence
from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanCell, RanNotebooks, Shown
from autograder.model.results import Result, Verdict
from autograder.ordinary.files import folder_for
from autograder.ordinary.layout import Layout, solved
from autograder.ordinary.master import Master
from autograder.ordinary.scoring import Run, Scorer
from autograder.ordinary.versions import Version, versions_of
from autograder.sandbox.session import Host
from autograder.submission.choose import unread_work
from autograder.submission.files import Submission
from autograder.submission.saved_outputs import saved_cells
from autograder.submission.written import hand_marked

MAX_VERSIONS = 6
_NOT_SUBMITTED = "This notebook was not among your files."


class Grader:
    """Keeps each assignment's masters ready, for as long as the worker lives."""

    def __init__(self) -> None:
        self._masters: dict[str, dict[str, Master]] = {}
        self._solutions: dict[str, dict[str, Run]] = {}

    def grade(self, host: Host, assignment: Assignment, submission: Submission) -> Result:
        masters = self._masters_of(host, assignment)
        try:
            versions = versions_of(assignment, masters, submission)
        except Held as held:
            return Result(status="held", reason=str(held))
        chosen = {name: found[0] for name, found in versions.items() if found}
        runs = self._run(host, assignment, chosen)
        if any(
            run.failures and run.may_fork != self._solution(host, assignment, name).may_fork
            for name, run in runs.items()
        ):
            runs = self._run(host, assignment, chosen)
        by_hand = hand_marked(assignment, submission)
        result = Result(status="graded", answers=by_hand.answers, attachments=by_hand.attachments)
        result.pictures = by_hand.pictures
        result.flags = [flag for version in chosen.values() for flag in version.flags] + by_hand.flags
        result.flags += [f"notebook not submitted: {name}" for name in versions if name not in chosen]
        for name in assignment.notebooks:
            result.ran[name] = _as_cells(runs[name], chosen[name]) if name in runs else []
        try:
            result.exercises = self._verdicts(host, assignment, runs, result.flags)
        except Held as held:
            # Installing a library changes none of the course's files, so the next run must try again.
            return Result(status="held", reason=str(held), retry=True, flags=result.flags)
        for name, question in assignment.questions.items():
            if question.kind == "tested" and (run := runs.get(question.notebook)):
                tested = run.answers_for(run.tests[question.cell.key])
                result.answers[name] = "\n\n".join(run.steps[at].source for at in tested)
        for run in runs.values():
            result.helpers += [
                s.source for s in run.steps if s.role == "own" and not s.cell and s.source.strip()
            ]
        result.flags = list(dict.fromkeys(result.flags))
        if any(verdict.score < verdict.max for verdict in result.exercises.values()):
            doubt = unread_work(assignment, submission) or self._better_version(
                host, assignment, versions, result
            )
            if doubt:
                return Result(status="held", reason=doubt, flags=result.flags, exercises=result.exercises)
        return result

    def rehearse(
        self, host: Host, assignment: Assignment, submission: Submission, withheld: list[str]
    ) -> RanNotebooks:
        """Run with no hidden test and none of the `withheld` files, so that all may be shown."""
        masters = self._masters_of(host, assignment)
        versions = versions_of(assignment, masters, submission)
        chosen = {
            name: found[0].as_released(masters[name], withheld) for name, found in versions.items() if found
        }
        runs = self._run(host, assignment, chosen)
        return {name: _as_cells(run, chosen[name]) for name, run in runs.items()}

    def _masters_of(self, host: Host, assignment: Assignment) -> dict[str, Master]:
        if (key := assignment.fingerprint) not in self._masters:
            self._masters[key] = {name: Master(host, assignment, name) for name in assignment.notebooks}
        return self._masters[key]

    def _run(self, host: Host, assignment: Assignment, chosen: dict[str, Version]) -> dict[str, Run]:
        """As in nbgrader, each notebook finds the files that those before it wrote."""
        masters, runs = self._masters_of(host, assignment), {}
        written: dict[str, bytes] = {}
        for count, (name, version) in enumerate(chosen.items(), 1):
            left_out = folder_for(assignment, written)[1]
            files = version.files | {
                path: content for path, content in written.items() if path not in left_out
            }
            reports, written = masters[name].run(version.layout.steps, files, keep_files=count < len(chosen))
            runs[name] = Run(masters[name], version.layout.steps, reports)
        return runs

    def _verdicts(
        self, host: Host, assignment: Assignment, runs: dict[str, Run], flags: list[str]
    ) -> dict[str, Verdict]:
        by_key: dict[str, Verdict] = {}
        for name, run in runs.items():
            scorer = Scorer(run, partial(self._solution, host, assignment, name))
            by_key |= scorer.verdicts()
            flags += scorer.flags
        return {
            name: by_key.get(question.cell.key)
            or Verdict(score=0, max=question.cell.points, outcome="blank", message=_NOT_SUBMITTED)
            for name, question in assignment.questions.items()
            if question.kind == "tested"
        }

    def _solution(self, host: Host, assignment: Assignment, name: str) -> Run:
        if (key := assignment.fingerprint) not in self._solutions:
            masters = self._masters_of(host, assignment).values()
            versions = {m.name: Version("", Layout(solved(m.cells)), assignment.files, []) for m in masters}
            runs = self._run(host, assignment, versions)
            # Whatever a fork does differently from a kernel, it must cost nobody a mark.
            if doubted := [master for master in masters if master.is_python and runs[master.name].failures]:
                for master in doubted:
                    master.may_fork = False
                with contextlib.suppress(Held):
                    real = self._run(host, assignment, versions)
                    runs = {n: min(run, real[n], key=lambda each: each.failures) for n, run in runs.items()}
                for master in doubted:
                    master.may_fork = runs[master.name].may_fork
            self._solutions[key] = runs
        return self._solutions[key][name]

    def _better_version(
        self, host: Host, assignment: Assignment, versions: dict[str, list[Version]], result: Result
    ) -> str:
        """A choice among a student's versions stands only if no other would have earned more."""
        chosen = {name: found[0] for name, found in versions.items() if found}
        others = [(name, version) for name, found in versions.items() for version in found[1:]]
        advice = "Keep the version that the student meant, remove the others, and grade again."
        if len(others) > MAX_VERSIONS:
            return f"There are over {MAX_VERSIONS} versions of the answers. {advice}"
        for name, other in others:
            try:
                verdicts = self._verdicts(
                    host, assignment, self._run(host, assignment, chosen | {name: other}), []
                )
            except Held as held:
                return (
                    f"Another version of the answers, in {other.path}, could not be graded. {held} {advice}"
                )
            if better := [
                test for test, verdict in verdicts.items() if verdict.score > result.exercises[test].score
            ]:
                paths = " and ".join(dict.fromkeys([chosen[name].path, other.path]))
                return f"The several versions in {paths} earn different marks in {better[0]}. {advice}"
        return ""


def _as_cells(run: Run, version: Version) -> list[RanCell]:
    cells = []
    for step, report in zip(run.steps, run.reports, strict=True):
        stop = (
            [Shown(kind="error", text=stop_sentence(report.stopped, run.master.limits))]
            if report.stopped
            else []
        )
        cells.append(
            RanCell(
                source=step.source,
                is_code=step.role != "text",
                key=step.cell.key if step.cell else "",
                is_supplied=step.is_untouched,
                outputs=report.outputs + stop,
            )
        )
    if not run.master.is_run:
        saved = saved_cells(version.files.get(PurePosixPath(version.path).name, b""))
        outputs = {cell.source: cell.outputs for cell in saved}
        for cell in cells:
            cell.outputs = outputs.get(cell.source, [])
    return cells
