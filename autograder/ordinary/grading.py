"""Judges the test cells of one submission."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from autograder.judge.errors import stop_sentence
from autograder.model.assignment import Assignment
from autograder.model.judged import Judged, OtherVersion
from autograder.model.ordinary import RanCell, RanNotebooks, Shown
from autograder.model.results import Verdict
from autograder.ordinary import suspicion
from autograder.ordinary.blame import obstacle_to
from autograder.ordinary.files import folder_for, steering
from autograder.ordinary.notebooks import Chosen, Notebooks, Runs
from autograder.ordinary.run import Run
from autograder.ordinary.scoring import flags_of, scores_above_points, verdict_on
from autograder.ordinary.versions import Version, versions_of
from autograder.sandbox.host.session import Host, Unloadable
from autograder.submission.files import Submission
from autograder.submission.saved_outputs import saved_cells

if TYPE_CHECKING:
    from autograder.ordinary.hints.hinter import Hinter

_NOT_SUBMITTED = "This notebook was not among your files."
# Code with none of these cannot catch an obstacle's error and hide it.
_MAY_HIDE_AN_OBSTACLE = re.compile(
    r"except\s*:|except\b.*(?:Exception|(?:OS|IO|Memory|Permission|NotFound|Runtime|Attribute|Import)Error)"
    r"|suppress|Thread"
)


class CellGrader:
    """Keeps one assignment's masters ready, for as long as the worker lives."""

    def __init__(self, assignment: Assignment, host: Host) -> None:
        self._assignment, self._host = assignment, host
        self._hinters: dict[str, Hinter] = {}
        self._notebooks = Notebooks(assignment, host)
        self._questions = {name: q for name, q in assignment.questions.items() if q.kind == "tested"}

    def judge(self, submission: Submission, with_hints: bool = True) -> Judged:
        versions = versions_of(self._assignment, self._notebooks.masters, submission)
        chosen = {name: found[0] for name, found in versions.items() if found}
        judged = Judged(flags=[flag for version in chosen.values() for flag in version.flags])
        judged.flags += [f"notebook not submitted: {name}" for name in versions if name not in chosen]
        try:
            runs = self._run_for_marks(chosen)
            judged.doubts += self._suspicions(chosen, runs)
        except Unloadable as held:
            judged.doubts.append(str(held))
            return judged
        judged.verdicts = self._verdicts(runs)
        judged.ran = dict.fromkeys(versions, list[RanCell]()) | _as_cells(runs, chosen)
        for run in runs.values():
            judged.flags += flags_of(run)
            judged.doubts += scores_above_points(run)
            judged.helpers += [
                s.source for s in run.steps if s.role == "own" and not s.cell and s.source.strip()
            ]
        self._add_questions(judged, runs)
        if with_hints:
            self._add_hints(judged, runs, chosen)
        judged.other_versions = [
            OtherVersion(chosen[name].path, other.path, partial(self._try, chosen | {name: other}))
            for name, found in versions.items()
            for other in found[1:]
        ]
        return judged

    def rehearse(self, submission: Submission) -> RanNotebooks:
        """Run with no hidden test and no withheld file, so that all may be shown."""
        chosen = {
            name: found[0].as_released(self._notebooks.masters[name], self._assignment.withheld)
            for name, found in versions_of(self._assignment, self._notebooks.masters, submission).items()
            if found
        }
        return _as_cells(self._notebooks.run(chosen), chosen)

    def _add_questions(self, judged: Judged, runs: Runs) -> None:
        for name, question in self._questions.items():
            if not (run := runs.get(question.notebook)):
                continue
            test = run.master.cell_for(question.cell)
            judged.answers[name] = "\n\n".join(run.steps[at].source for at in run.answers_for(test))
            if test not in run.lost:
                continue
            solution = self._solution_of(run)
            if obstacle := obstacle_to(test, run, solution):
                judged.obstacles[name] = obstacle
            elif solution.has_failed(test) and not run.is_blank(test):
                judged.flags.append(f"the master's own answer fails this test too: {test.name}")

    def _add_hints(self, judged: Judged, runs: Runs, chosen: Chosen) -> None:
        """Only where a fork can run the solution, and for work that will not be held."""
        if judged.doubts or judged.obstacles:
            return
        for notebook, run in runs.items():
            lost = {
                run.master.tests.index(test): judged.verdicts[name]
                for name, question in self._questions.items()
                if question.notebook == notebook and (test := run.master.cell_for(question.cell)) in run.lost
            }
            if any(each.outcome != "blank" for each in lost.values()) and self._solution_of(run).is_forked:
                # A class that loses no marks never loads these.
                from autograder.ordinary.hints.bench import Solved
                from autograder.ordinary.hints.hinter import Hinter, forgiving

                with forgiving():
                    if notebook not in self._hinters:
                        files = folder_for(self._assignment, {}) | self._assignment.files
                        self._hinters[notebook] = Hinter(Solved(run.master, self._host, files))
                    self._hinters[notebook].add_hints(run, chosen[notebook].files, lost)

    def _verdicts(self, runs: Runs) -> dict[str, Verdict]:
        return {
            name: verdict_on(run, run.master.cell_for(question.cell))
            if (run := runs.get(question.notebook))
            else Verdict(score=0, max=question.cell.points, outcome="blank", message=_NOT_SUBMITTED)
            for name, question in self._questions.items()
        }

    def _solution_of(self, run: Run) -> Run:
        return self._notebooks.solution[run.master.name]

    def _try(self, chosen: Chosen) -> dict[str, Verdict]:
        return self._verdicts(self._notebooks.run(chosen))

    def _run_for_marks(self, chosen: Chosen) -> Runs:
        runs = self._notebooks.run(chosen)
        # Running the solution may show that the class belongs in a real kernel.
        if any(
            run.lost and run.is_forked and not self._solution_of(run).master.may_fork for run in runs.values()
        ):
            runs = self._notebooks.run(chosen)
        if not any(map(_may_hide_an_obstacle, runs.values())):
            return runs
        # Tracing slows the code, so the run that does it gives no score.
        traced = self._notebooks.run(chosen, "tracing", earlier=runs)
        if any(run.is_forked and not traced[name].is_forked for name, run in runs.items()):
            runs = self._notebooks.run(chosen, may_fork=False)
        for name, run in runs.items():
            for report, seen in zip(run.reports, traced[name].reports, strict=True):
                report.obstacles += seen.obstacles
        return runs

    def _suspicions(self, chosen: Chosen, runs: Runs) -> list[str]:
        found, changes = list[str](), list[str]()
        for name, run in runs.items():
            found += suspicion.odd_passes(run, self._solution_of)
            changes += steering(self._assignment, chosen[name].files)
            if changed := suspicion.changed_tools(run):
                changes += [
                    each for each in changed if each not in suspicion.changed_tools(self._solution_of(run))
                ]
        if changes:
            restored = self._notebooks.run(chosen, "restoring")
            for name, run in runs.items():
                found += suspicion.depends_on_changes(run, restored[name], list(dict.fromkeys(changes)))
        return found


def _may_hide_an_obstacle(run: Run) -> bool:
    """A fork is traced whatever it earned. To move only those that lose to a kernel would be a second try."""
    has_lost = not all(map(run.is_blank, run.lost))
    sources = run.students_code if run.is_forked else []
    if has_lost:
        sources = [*run.students_code, *(step.source for step in run.steps if step.role != "text")]
    return run.master.is_python and any(map(_MAY_HIDE_AN_OBSTACLE.search, sources))


def _as_cells(runs: Runs, chosen: Chosen) -> RanNotebooks:
    return {name: _cells_of(run, chosen[name]) for name, run in runs.items()}


def _cells_of(run: Run, version: Version) -> list[RanCell]:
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
                attachments=step.attachments,
                was_stopped=bool(report.stopped),
            )
        )
    if not run.master.is_run:
        saved = saved_cells(version.files.get(PurePosixPath(version.path).name, b""))
        outputs = {cell.source: cell.outputs for cell in saved}
        for cell in cells:
            cell.outputs = outputs.get(cell.source, [])
    return cells
