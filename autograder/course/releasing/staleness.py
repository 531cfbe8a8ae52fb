"""Tells whether a release still matches its source, without building it or loading nbgrader."""

from pathlib import Path

from autograder.course.releasing.students_part import kept_back
from autograder.files import read_folder, write_whole
from autograder.gradebook.deadlines import due_notice
from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.model.versions import digest, installed_at
from autograder.store import released_text
from autograder.store.course import Course


def is_stale(course: Course, assignment_id: str) -> bool:
    """Whether release/ or solutions/ is missing, edited, or built from another source."""
    assignment = course.assignment(assignment_id)
    stamp = _stamp_file(course, assignment)
    return not stamp.is_file() or stamp.read_text(errors="replace") != _stamp(course, assignment)


def stamp_release(course: Course, assignment: Assignment) -> None:
    """Call this once release/ and solutions/ are written."""
    write_whole(_stamp_file(course, assignment), _stamp(course, assignment))


def _stamp_file(course: Course, assignment: Assignment) -> Path:
    return course.root / released_text.FOLDER / f"{assignment.id}.stamp"


def _stamp(course: Course, assignment: Assignment) -> str:
    """A digest of what a release was made from, and of what was made."""
    made_from = {
        "": repr((assignment.cells, due_notice(course, assignment.id))).encode(),
        HELPER_FILE: installed_at("bvhelper").read_bytes(),
    }
    # So a release that was built with any of this in it is built again.
    made_from |= dict.fromkeys(kept_back(course, assignment), b"")
    data = {name: content for name, content in assignment.files.items() if name != SELF_CHECK_FILE}
    made = map(read_folder, (course.release(assignment.id), course.solutions(assignment.id)))
    return digest(made_from, data, assignment.checks, *made) + "\n"
