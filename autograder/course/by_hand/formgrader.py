"""Puts what was done in formgrader into the history, before that is read or the marks are exported."""

import logging

from autograder.course.scoring.recording import amend, book_of, keeping_deadlines
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.edits import Edits
from autograder.gradebook.formgrader import touched_elsewhere
from autograder.gradebook.marks import note_new_marks
from autograder.model.history import AUTOMATIC
from autograder.store.course import Course

log = logging.getLogger(__name__)


def follow_formgrader(course: Course, assignment_id: str = "", student: str = "") -> None:
    """A name that is "" matches all. It writes only when there is something for the history."""
    course = course.acting(AUTOMATIC, "")
    with reading(course) as db:
        touched = touched_elsewhere(db, assignment_id, student)
    for name, students in touched.items():
        try:
            assignment = course.assignment(name)
            note_new_marks(trial := Edits(), book_of(course, assignment, students))
            if trial.actions or trial.changes:
                amend(course, assignment, students, note_new_marks, keeping_deadlines(course, assignment))
        except (CourseError, OSError) as error:
            log.info(f"Any marks given to {name} in formgrader will be recorded later. {error}")
