"""The ways in which a student's files can be read as the assignment's notebooks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.model.assignment import Assignment
from autograder.ordinary.files import folder_for
from autograder.ordinary.layout import Layout, lay_out
from autograder.ordinary.master import Master
from autograder.submission.cells import origins
from autograder.submission.choose import choose_notebooks
from autograder.submission.files import Submission
from autograder.submission.sorting import Candidate


@dataclass(frozen=True)
class Version:
    """One way to read one of a student's notebooks."""

    path: str
    layout: Layout
    files: dict[str, bytes]
    flags: list[str]

    def as_released(self, master: Master, withheld: list[str]) -> "Version":
        """Without the hidden tests, and without the `withheld` files."""
        released = {cell.key: text for cell, text in zip(master.cells, master.released, strict=True)}
        steps = [
            replace(step, source=released[step.cell.key]) if step.cell and step.is_untouched else step
            for step in self.layout.steps
        ]
        files = {path: content for path, content in self.files.items() if path not in withheld}
        return replace(self, layout=Layout(steps), files=files)


def versions_of(
    assignment: Assignment, masters: dict[str, Master], submission: Submission
) -> dict[str, list[Version]]:
    """For each notebook, the version to grade and then any others with different code. Raises `Held`."""
    versions = {}
    for name, candidates in choose_notebooks(assignment, submission).items():
        distinct: dict[tuple[str, ...], Version] = {}
        for candidate in candidates:
            for version in _read(assignment, masters[name], submission, candidate):
                own = tuple(s.source for s in version.layout.steps if s.role == "own" and not s.is_untouched)
                if own or not distinct:
                    distinct.setdefault(own, version)
        versions[name] = list(distinct.values())
    return versions


def _read(
    assignment: Assignment, master: Master, submission: Submission, candidate: Candidate
) -> Iterator[Version]:
    files, left_out = folder_for(assignment, submission.beside(candidate.path))
    # A notebook may open itself, or another, by the name that it was released under.
    if (own_name := PurePosixPath(candidate.path).name) in files:
        files[f"{master.name}.ipynb"] = files[own_name]
    flags = candidate.flags + [f"file left out, as it would steer the tests: {path}" for path in left_out]
    places = origins(assignment.only(master.name), candidate.cells)
    layout = lay_out(master.cells, master.released, candidate.cells, places)
    yield Version(candidate.path, layout, files, flags + layout.flags)
    if layout.has_versions:
        layout = lay_out(master.cells, master.released, candidate.cells, places, first_versions=True)
        yield Version(candidate.path, layout, files, flags)
