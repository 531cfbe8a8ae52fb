"""Finishes a rename or an erasure that was cut short, or that was begun by hand."""

import contextlib
from dataclasses import replace

from autograder.errors import CourseError
from autograder.store import places
from autograder.store.course import Course
from autograder.store.journal import stage_reached


def resumed(course: Course) -> Course:
    """Every command does this first, so it loads nothing unless there is something to finish."""
    try:
        if not (places.orphans(course) or stage_reached(course)):
            return course
    except CourseError:
        # The command reports a faulty configuration in its own way.
        return course
    from autograder.course.record.changing import finish_change
    from autograder.course.scoring.renaming import follow_renames
    from autograder.gradebook.connection import GradebookLost

    # `bvkit restore` must still run.
    with contextlib.suppress(GradebookLost):
        finish_change(course)
        follow_renames(replace(course), places.orphans(course))
    return replace(course)
