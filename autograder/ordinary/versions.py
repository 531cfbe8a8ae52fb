"""The ways in which a student's files can be read as the assignment's notebooks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from autograder.model.assignment import Assignment
from autograder.model.cells import SELF_CHECK_PREFIX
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

    def as_released(self, master: Master, withheld: tuple[str, ...]) -> "Version":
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
    versions, copies = {}, choose_notebooks(assignment, submission)
    # A notebook may open itself, or run another, by the name that it was released under.
    contents = submission.files | submission.unpacked.files
    renamed = {
        f"{name}.ipynb": contents[found[0].path]
        for name, found in copies.items()
        if found and found[0].path != f"{name}.ipynb"
    }
    for name, candidates in copies.items():
        distinct: dict[tuple[str, ...], Version] = {}
        for candidate in candidates:
            files = folder_for(assignment, submission.beside(candidate.path) | renamed)
            for version in _read(assignment.only(name), masters[name], candidate, files):
                own = tuple(s.source for s in version.layout.steps if s.role == "own" and not s.is_untouched)
                if own or not distinct:
                    distinct.setdefault(own, version)
        versions[name] = list(distinct.values())
    return versions


def _read(
    part: Assignment, master: Master, candidate: Candidate, files: dict[str, bytes]
) -> Iterator[Version]:
    # A self-check that the release added is not the student's code, and the master has no cell for it.
    added = {SELF_CHECK_PREFIX + name for name in part.solutions} - {cell.name for cell in master.cells}
    cells = [cell for cell in candidate.cells if cell.name not in added]
    places = origins(part, cells)
    layout = lay_out(master.cells, master.released, cells, places)
    yield Version(candidate.path, layout, files, candidate.flags + layout.flags)
    if layout.has_versions:
        layout = lay_out(master.cells, master.released, cells, places, first_versions=True)
        yield Version(candidate.path, layout, files, candidate.flags)
