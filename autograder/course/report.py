"""Gathers the marks for the class report."""

from collections.abc import Iterable
from datetime import datetime

from autograder.course.standing import standings
from autograder.progress import with_progress
from autograder.reports.classwide import chapter, report_page
from autograder.store.course import Course


def class_report(course: Course, ids: Iterable[str]) -> str:
    """For staff only: it has students' ids, code and marks."""
    # The latest first, since that is what tomorrow's class is about.
    ids = [assignment_id for assignment_id in ids if course.submitters(assignment_id)][::-1]
    chapters = [
        chapter(course.assignment(assignment_id), standings(course, assignment_id))
        for assignment_id in with_progress(ids, "Reading marks", len(ids))
    ]
    return report_page(course.settings.id, chapters, datetime.now(course.settings.zone))
