"""Tells whether a release still matches its source, without building it or loading nbgrader."""

import contextlib
import json
from pathlib import Path

from autograder.course.releasing.students_part import kept_back
from autograder.files import read_folder, write_whole
from autograder.gradebook.deadlines import due_notice
from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.model.cells import DUE_DATE_ID
from autograder.model.versions import digest, installed_at
from autograder.store import released_text
from autograder.store.course import Course


def is_stale(course: Course, assignment_id: str, dates_matter: bool = True) -> bool:
    """Whether release/ or solutions/ is missing, edited, or built from another source.

    On the site dates do not matter, since each download gets the student's own.
    """
    assignment = course.assignment(assignment_id)
    if not (stamp := _stamp_file(course, assignment)).is_file():
        return True
    # An ordinary assignment's notebooks state no date.
    notices = [] if dates_matter and assignment.checks else [_stated_notice(course, assignment)]
    notices.append(due_notice(course, assignment.id))
    return all(stamp.read_text(errors="replace") != _stamp(course, assignment, each) for each in notices)


def stamp_release(course: Course, assignment: Assignment) -> None:
    """Call this once release/ and solutions/ are written."""
    write_whole(
        _stamp_file(course, assignment), _stamp(course, assignment, _stated_notice(course, assignment))
    )


def _stated_notice(course: Course, assignment: Assignment) -> str | None:
    """The sentence about the due date that the release was built with."""
    for name in assignment.notebooks if assignment.checks else ():
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            for cell in json.loads((course.release(assignment.id) / f"{name}.ipynb").read_bytes())["cells"]:
                if cell.get("id") == DUE_DATE_ID:
                    return "".join(cell["source"]).strip("*")
    return None


def _stamp_file(course: Course, assignment: Assignment) -> Path:
    return course.root / released_text.FOLDER / f"{assignment.id}.stamp"


def _stamp(course: Course, assignment: Assignment, notice: str | None) -> str:
    """A digest of what a release was made from, and of what was made."""
    made_from = {
        "": repr((assignment.cells, notice)).encode(),
        HELPER_FILE: installed_at("bvhelper").read_bytes(),
    }
    # So a release that was built with any of this in it is built again.
    made_from |= dict.fromkeys(kept_back(course, assignment), b"")
    data = {name: content for name, content in assignment.files.items() if name != SELF_CHECK_FILE}
    made = map(read_folder, (course.release(assignment.id), course.solutions(assignment.id)))
    return digest(made_from, data, assignment.checks, *made) + "\n"
