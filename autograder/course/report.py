"""Gathers the marks for the class report."""

from collections.abc import Iterable
from datetime import datetime

from autograder.course.due_dates import follow_files
from autograder.course.quizzes.marks import quiz_ids, read_quiz
from autograder.course.scoring.rulings import ruled
from autograder.course.scoring.unplaced import current_submitters
from autograder.course.standing import standings
from autograder.gradebook.connection import reading
from autograder.gradebook.sections import students_in
from autograder.progress import with_progress
from autograder.reports.classwide import chapter, report_page, similar_work
from autograder.reports.copying.page import similar_page
from autograder.store.course import Course
from autograder.store.hand_ins import teams


def class_report(
    course: Course, ids: Iterable[str], on_site: bool = False, section: str | None = None
) -> str:
    """For staff only: it has students' ids, code and marks."""
    follow_files(course)
    with reading(course) as db:
        students = None if section is None else students_in(db, section)
    # The latest first, since that is what tomorrow's class is about.
    ids, sat = list(ids)[::-1], quiz_ids(course)
    quizzes = {
        name: found for name in ids if name in sat and (found := read_quiz(course, name, students).tallies())
    }
    ids = [name for name in ids if current_submitters(course, name) or ruled(course, name)]
    chapters = []
    for name in with_progress(ids, "Reading marks", len(ids)):
        everyone = standings(course, name, students)
        chapters.append(chapter(course.assignment(name), everyone, teams(course, name, everyone)))
    title = course.settings.id if section is None else f"{course.settings.id}, {section}"
    return report_page(title, chapters, datetime.now(course.settings.zone), on_site, quizzes)


def similar_report(course: Course, assignment_id: str) -> str:
    """For staff only. It compares the work that has been graded or held, and runs nothing."""
    everyone = standings(course, assignment_id)
    waiting = sum(standing.work.status == "ungraded" for standing in everyone.values())
    groups = similar_work(course.assignment(assignment_id), everyone, teams(course, assignment_id, everyone))
    return similar_page(assignment_id, groups, waiting)
