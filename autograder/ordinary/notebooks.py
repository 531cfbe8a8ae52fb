"""Runs an assignment's notebooks in turn, each in a fork if that is as good as a real kernel."""

import contextlib
import json
from functools import cached_property

from autograder.errors import Held
from autograder.model.assignment import Assignment
from autograder.ordinary.files import folder_for, steering
from autograder.ordinary.footprint import footprint, modules_used, suits_a_fork
from autograder.ordinary.layout import Layout, solved
from autograder.ordinary.master import Master
from autograder.ordinary.run import Run
from autograder.ordinary.running import Look, starts_programs, without_installing
from autograder.ordinary.versions import Version
from autograder.sandbox.host.session import Host

# By the master notebook's name.
Runs = dict[str, Run]
Chosen = dict[str, Version]


class Notebooks:
    def __init__(self, assignment: Assignment, host: Host) -> None:
        self._assignment = assignment
        self.masters = {name: Master(host, assignment, name) for name in assignment.notebooks}

    def run(
        self, chosen: Chosen, look: Look = "plain", may_fork: bool = True, earlier: Runs | None = None
    ) -> Runs:
        """As in nbgrader, each finds the files that those before it wrote.

        A cell that had to be stopped in an `earlier` run is not waited for again.
        """
        runs: Runs = {}
        written: dict[str, bytes] = {}
        for count, (name, version) in enumerate(chosen.items(), 1):
            master, steps, files = self.masters[name], version.layout.steps, version.files | written
            if look == "restoring":
                left_out = steering(self._assignment, files)
                files = {path: content for path, content in files.items() if path not in left_out}
            modules = modules_used((step.source for step in steps if step.role != "text"), files)
            students = [without_installing(step.source) for step in steps if step.role == "own"]
            students += [text for path, text in modules.items() if path not in master.given_files]
            # The solution has no path. Whatever it uses is put to the test in a fork.
            unproven = footprint(students if version.path else ())
            forks = (
                may_fork and not starts_programs(steps) and suits_a_fork(unproven, master.footprint, files)
            )
            reports = earlier[name].reports if earlier else []
            stopped = {at: report for at, report in enumerate(reports) if report.stopped}
            ran = master.run(steps, files, count < len(chosen), forks, look, stopped)
            runs[name], written = Run(master, steps, ran.reports, students, ran.is_forked), ran.files
        return runs

    @cached_property
    def solution(self) -> Runs:
        """It is needed only once a mark is lost, or something is odd."""
        assignment = self._assignment
        # One notebook may run another.
        notebooks = {
            f"{name}.ipynb": json.dumps(each).encode() for name, each in assignment.notebooks.items()
        }
        files = folder_for(assignment, notebooks) | assignment.files
        chosen = {
            name: Version("", Layout(solved(each.cells)), files, []) for name, each in self.masters.items()
        }
        runs = self.run(chosen)
        # Whatever a fork does differently from a kernel, it must cost nobody a mark.
        if any(run.is_forked and run.lost for run in runs.values()):
            with contextlib.suppress(Held):
                real = self.run(chosen, may_fork=False)
                for name in [name for name, run in runs.items() if len(real[name].lost) < len(run.lost)]:
                    runs[name], self.masters[name].may_fork = real[name], False
        return runs
