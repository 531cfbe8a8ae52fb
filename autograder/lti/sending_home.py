"""Keeps a copy of a course, or a restored gradebook, from sending old grades unasked.

The gradebook holds a stamp of one file in the course. Copying the course gives that file another stamp, and
restoring the gradebook forgets it. Either way, nothing is sent until staff say so.
"""

import contextlib
from pathlib import Path

from autograder.course.whole_backup.last import RESTORED_FILE
from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.gradebook.lms_grades import Grade, Graded
from autograder.gradebook.lms_state import read_home, save_home
from autograder.gradebook.people import enrolled_ids
from autograder.lti.columns import change_column
from autograder.lti.grades import everything_graded, wanted_grades
from autograder.lti.service_calls import Bound
from autograder.model.history import Action
from autograder.model.versions import digest
from autograder.store.course import Course
from autograder.store.links import saved_address
from autograder.store.places import SITE


def is_paused(course: Course, bound: Bound) -> bool:
    with reading(course) as db:
        home = read_home(db)
    return not _is_new(course, bound, home) and not (home and home == _stamp(course))


def begin_if_new(course: Course, bound: Bound) -> None:
    """What was returned before may be in the LMS by spreadsheet, and a second column would count twice."""
    with reading(course) as db:
        if not _is_new(course, bound, read_home(db)):
            return
        students = enrolled_ids(db)
    for graded in everything_graded(course):
        if _has_grades(course, graded, students):
            what = "Kept {} from the LMS, since they were returned before it was connected"
            change_column(
                course, graded, bound.among, what, lambda old: old if old.url else old.but(stopped="earlier")
            )
    _make_home(course, bound, [])


def resume(course: Course, bound: Bound) -> None:
    _make_home(course, bound, [Action("Let this copy of the course send grades to the LMS")])


def _make_home(course: Course, bound: Bound, actions: list[Action]) -> None:
    with writing(course) as db:
        write_whole(_marker(course), bound.key, durable=True)
        save_home(db, _stamp(course))
        note(db, course, "", actions)


def _has_grades(course: Course, graded: Graded, students: set[str]) -> bool:
    try:
        return any(isinstance(each, Grade) for each in wanted_grades(course, graded, students).values())
    except CourseError:
        return True


def _is_new(course: Course, bound: Bound, home: str) -> bool:
    """Whether staff have only just connected this LMS course."""
    try:
        return _marker(course).read_text() != bound.key
    except FileNotFoundError:
        return not home


def _stamp(course: Course) -> str:
    """The address tells apart two clones of a whole disk. `init --from-backup` writes restored.json."""
    files = (path.stat() for path in (_marker(course), SITE.at(course) / RESTORED_FILE) if path.exists())
    facts: list[object] = [(about.st_ino, about.st_mtime_ns) for about in files]
    with contextlib.suppress(CourseError):
        facts.append(saved_address(course))
    return digest({"": ascii(facts).encode()})


def _marker(course: Course) -> Path:
    return SITE.at(course) / "lti-sends-to"
