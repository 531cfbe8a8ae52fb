"""Writes a student's folder in autograded/: the result, and the notebooks that formgrader shows."""

import shutil
from collections.abc import Callable, Mapping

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
