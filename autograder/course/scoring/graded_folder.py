"""Writes a student's folder in autograded/: the result, and the notebooks that formgrader shows."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from autograder.files import write_whole
from autograder.model.assignment import Assignment
from autograder.model.results import Drawn, Result
from autograder.store.course import RESULT_FILE, Course
from autograder.submission.timestamp import TIMESTAMP_FILE


def store_result(course: Course, assignment: Assignment, student: str, result: Result) -> None:
    """It replaces everything that was made from an earlier result, feedback included."""
    if result == course.result(student, assignment.id):
        return
    folder = course.autograded(student, assignment.id)
    shutil.rmtree(course.feedback(student, assignment.id), ignore_errors=True)
    for path in folder.glob("*"):
        if path.is_file() and path.name != RESULT_FILE:
            path.unlink()
    if result.status == "graded":
        write_notebooks(course, assignment, student, result, {})
        if result.timestamp:
            write_whole(folder / TIMESTAMP_FILE, f"{result.timestamp} UTC")
    write_whole(folder / RESULT_FILE, result.model_dump_json())


def stamp_of(path: Path) -> tuple[int, int] | None:
    """Changes when the file or folder is replaced. None if it is not there."""
    try:
        about = path.lstat()
    except OSError:
        return None
    return about.st_ino, about.st_mtime_ns


def still_stands(course: Course, assignment: Assignment, student: str, result: Result | None) -> bool:
    """Whether it is still this student's result. Ask under their lock, before storing what was made of it."""
    if result is None or not os.path.lexists(course.submitted(student, assignment.id)):
        return False
    stored = course.result(student, assignment.id)
    # An earlier format has other fingerprints, and any newer result would have replaced it.
    if stored and stored.format == result.format == 2 and basis(stored) != basis(result):
        return False
    work = course.submission(student, assignment.id)
    # Stock nbgrader's scores may have none.
    return result.fingerprint in ("", work.fingerprint(assignment.fingerprint))


def basis(result: Result) -> tuple[str, ...]:
    """What it was worked out from."""
    return result.fingerprint, result.grader, result.settled


def write_notebooks(
    course: Course, assignment: Assignment, student: str, result: Result, drawn: Drawn
) -> None:
    # A run with nothing to grade never needs the pages' libraries.
    from autograder.reports.marking import marking_notebooks

    files = files_of(course, assignment, student)
    for name, content in marking_notebooks(assignment, result, drawn, files).items():
        write_whole(course.autograded(student, assignment.id) / name, content)


def prepare_notebooks(assignment: Assignment) -> None:
    """Load the pages' libraries and convert the master's text, while the first result is awaited."""
    from autograder.reports.marking import marking_notebooks

    marking_notebooks(assignment, Result(status="graded"), {})


def files_of(course: Course, assignment: Assignment, student: str) -> Callable[[], Mapping[str, bytes]]:
    """Reads the submitted files when a page asks, which few do. Archives are opened."""
    return lambda: dict(sorted(course.submission(student, assignment.id).unpacked.files.items()))
