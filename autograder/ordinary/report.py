"""What a kernel says about one cell. The student's code could have written any of it."""

from pydantic import BaseModel

from autograder.model.ordinary import Shown


class Error(BaseModel):
    # The exception's class and its bases.
    kinds: list[str]
    # For staff only: it may quote a hidden test's input.
    text: str = ""
    # The notebook's own lines in the traceback, outermost first, as (cell, line).
    places: list[tuple[int, int]] = []


class Obstacle(BaseModel):
    """What stopped code here and may not have on its author's computer, even if the error was caught."""

    # In words for staff.
    cause: str
    # In the cell that was running, or 0.
    line: int = 0
    # The file that was refused, or the library that is missing.
    path: str = ""
    library: str = ""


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
    # What was written straight to its descriptor, or by another program. Nothing tells by whose code.
    raw_stderr: str = ""
    # The tests' tools that the student's code had changed before this cell, and replaced while it ran.
    changed: list[str] = []
    replaced: list[str] = []
    # The traits of what it compared: see sandbox/refereeing/guard.py.
    compared: list[str] = []
    obstacles: list[Obstacle] = []
    # Whether it did something that may go otherwise in a fork than in a real kernel.
    wants_kernel: bool = False
    ran_program: bool = False
    # Why it had to be stopped: "time", "crashed" and so on.
    stopped: str = ""
    # Errors that were no fault of the student's, after which the rest of the cell ran.
    passed_over: list[Error] = []

    @property
    def errors(self) -> list[Error]:
        return [*self.passed_over, *([self.error] if self.error else [])]
