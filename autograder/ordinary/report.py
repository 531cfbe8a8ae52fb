"""What a kernel says about one cell. The student's code could have written any of it."""

import os

from pydantic import BaseModel

from autograder.model.ordinary import Shown
from autograder.sandbox.obstacles import obstacle_in


class Error(BaseModel):
    # The exception's class and its bases.
    kinds: list[str]
    # For staff only: it may quote a hidden test's input.
    text: str = ""
    # The notebook's own lines in the traceback, outermost first, as (cell, line).
    places: list[tuple[int, int]] = []
    # The library that could not be imported.
    missing: str = ""
    # The file that the sandbox refused, or "" if it refused something else.
    denied: str | None = None
    not_found: str = ""
    # A file that was not found, and why the student's computer may have found it.
    elsewhere: tuple[str, str] | None = None
    out_of_files: bool = False

    @property
    def refused(self) -> str | None:
        """As `denied`, for every way of confining. Some hide a file where others forbid it."""
        is_hidden = self.denied is None and os.path.exists(self.not_found)  # noqa: PTH110
        return self.not_found if is_hidden else self.denied

    @property
    def lack(self) -> str | None:
        """In words, the library or other version that the student may have had. A typo is no lack."""
        if self.missing:
            return obstacle_in(ModuleNotFoundError(name=self.missing))
        may_be_a_version = {"ImportError", "AttributeError", "TypeError"} & {*self.kinds}
        return obstacle_in(ImportError(self.text)) if may_be_a_version else None


class Report(BaseModel):
    failed: bool = False
    error: Error | None = None
    # The text of the cell's last value.
    result: str | None = None
    # That value if it is a plain number, however the student's code has told IPython to show it.
    number: str = ""
    outputs: list[Shown] = []
    # What a test wrote to standard error, less warnings and what the student's code wrote.
    stderr: str = ""
    # The tests' tools that the student had replaced.
    restored: list[str] = []
    # What the student's code did that would pass any test.
    cheat: str = ""
    # Whether it tried to start a program, or to reach the network.
    programs: bool = False
    network: bool = False
    # The modules that it could not import, even if it caught the error.
    absent: list[str] = []
    # Why it had to be stopped: "time", "crashed" and so on.
    stopped: str = ""
    # Errors that were no fault of the student's, after which the rest of the cell ran.
    passed_over: list[Error] = []

    @property
    def errors(self) -> list[Error]:
        return [*self.passed_over, *([self.error] if self.error else [])]
