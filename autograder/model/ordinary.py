"""Plain data about ordinary nbgrader assignments: the course's options, and a notebook as it ran."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class NbgraderOptions:
    """What a course's nbgrader_config.py says about its notebooks. The defaults are nbgrader's."""

    # The text in the lines that begin and end each kind of region.
    solution: tuple[str, str] = ("BEGIN SOLUTION", "END SOLUTION")
    hidden_tests: tuple[str, str] = ("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
    mark_scheme: tuple[str, str] = ("BEGIN MARK SCHEME", "END MARK SCHEME")
    # What stands for a solution in the release. Code stubs are by language.
    code_stubs: dict[str, str] = field(default_factory=dict)
    text_stub: str = "YOUR ANSWER HERE"
    # For one cell.
    seconds: float = 30
    execute: bool = True
    # Standard error that matches this never fails a test.
    ignored_stderr: str = ""
    # The assignment's files in which the student's version counts.
    editable_files: tuple[str, ...] = ()
    # The text of autotests.yml, and the options of nbgrader's InstantiateTests.
    autotests: str = ""
    autotest_options: dict[str, Any] = field(default_factory=dict)
    # Code that is refused a file in this folder has itself to blame. Moving the course changes no result.
    course_folder: str = field(default="", repr=False)

    @property
    def are_from_the_course(self) -> bool:
        """False for nbgrader's defaults, which an assignment with only hidden checks usually has."""
        return bool(self.course_folder)

    @property
    def regions(self) -> tuple[tuple[str, str], ...]:
        """The delimiters of all that is kept from students."""
        return self.solution, self.hidden_tests, self.mark_scheme


class Shown(BaseModel):
    """One output of a cell, in each of the forms that a page can show. Untrusted."""

    # stdout, stderr, error, result or display; a notice of ours; or an update of an earlier cell's display.
    kind: str
    text: str = ""
    html: str = ""
    # Or LaTeX.
    markdown: str = ""
    # Base64, by media type.
    images: dict[str, str] = {}
    # The picture in words, and the width that was asked for.
    alt: str = ""
    width: int | None = None
    display_id: str = ""

    @property
    def size(self) -> int:
        """In characters."""
        return len(self.text) + len(self.html) + len(self.markdown) + sum(map(len, self.images.values()))


def failure(reason: str) -> list[Shown]:
    """The outputs of a cell that could not be run."""
    return [Shown(kind="error", text=reason)]


def crowded_out(outputs: list[Shown]) -> list[Shown]:
    """What is kept of a cell's outputs once the notebook's are too large: a short result or error."""
    ends = [shown for shown in outputs if shown.kind in ("result", "error") and len(shown.text) <= 2000]
    kept = [Shown(kind=shown.kind, text=shown.text) for shown in ends[-1:]]
    notice = Shown(kind="notice", text="This cell's output is left out, as the notebook has too much.")
    return [notice, *kept] if len(outputs) > len(kept) else kept


def error_in(outputs: list[Shown]) -> str:
    return next((shown.text for shown in outputs if shown.kind == "error"), "")


class RanCell(BaseModel):
    """One cell of a repaired notebook."""

    source: str
    is_code: bool
    # The key of the master's cell that it stands for, or "" for a cell that the student added.
    key: str = ""
    # Whether its text is the instructor's.
    is_supplied: bool = False
    outputs: list[Shown] = []
    # Pasted pictures: by name, the base64 text of each media type.
    attachments: dict[str, dict[str, str]] = {}
    was_stopped: bool = False


# By the master notebook's name.
RanNotebooks = dict[str, list[RanCell]]
