"""Writes a student's folder in autograded/: the result, and the notebooks that formgrader shows."""

import shutil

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
    for name, content in _notebooks(assignment, result, drawn).items():
        write_whole(course.autograded(student, assignment.id) / name, content)


def prepare_notebooks(assignment: Assignment) -> None:
    """Load the pages' libraries and convert the master's text, while the first result is awaited."""
    if not assignment.runs_whole:
        _notebooks(assignment, Result(status="graded"), {})


def _notebooks(assignment: Assignment, result: Result, drawn: Drawn) -> dict[str, bytes]:
    # A run with nothing to grade never needs the pages' libraries.
    from autograder.reports.marking import marking_notebook
    from autograder.reports.ordinary_marking import marking_notebooks

    if assignment.runs_whole:
        return marking_notebooks(assignment, result)
    return {
        f"{name}.ipynb": marking_notebook(assignment.only(name), result, drawn)
        for name in assignment.notebooks
    }
