"""Gives a student the pages of their feedback, on the work that counts or on earlier work."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from autograder.course.exchange.choosing import Refused
from autograder.course.exchange.returning import Feedback, keep_shown, update_pages
from autograder.course.feedback import draw_work, plain_pages
from autograder.course.scoring.graded_folder import files_of
from autograder.engine import Need, Runner
from autograder.errors import Held
from autograder.model.assignment import Assignment
from autograder.model.standing import Standing
from autograder.reports.feedback import feedback_pages
from autograder.store.course import Course
from autograder.store.hand_ins import earlier_folders
from autograder.store.returned import KeptFeedback
from autograder.store.work_history import time_of
from autograder.submission.files import Submission, read_submission


class Pages(NamedTuple):
    feedback: Feedback
    # By file name.
    files: dict[str, bytes]
    # Only where the figures are yet to be drawn. It gives the whole pages, or None if it cannot just now.
    draw: Callable[[Runner], dict[str, bytes] | None] | None = None


def open_feedback(course: Course, assignment_id: str, student: str, feedback: Feedback) -> Pages:
    """From here on, the student has been shown these marks. No code is run."""
    kept = KeptFeedback(course, student, assignment_id, feedback.timestamp)
    if feedback.is_unopened:
        with course.handing_in(student):
            if kept.grant is None:
                raise Refused("That hand-in has been undone.")
            kept.set_unopened(False)
    shown = feedback.standing or kept.standing
    if shown is None or kept.version == feedback.version:
        return Pages(feedback, kept.pages())
    assignment = course.assignment(assignment_id)
    if feedback.standing:
        return _on_work_that_counts(course, assignment, kept, feedback, shown)
    if (submission := _graded_files(course, assignment, shown)) is not None:
        return _on_earlier_work(course, assignment, kept, feedback, shown, submission)
    # The assignment has changed since, so only the pages of that time can be trusted.
    if not kept.version:
        raise Refused("The assignment has changed since that feedback was returned. Ask your instructor.")
    return Pages(feedback, kept.pages())


def _on_work_that_counts(
    course: Course, assignment: Assignment, kept: KeptFeedback, feedback: Feedback, shown: Standing
) -> Pages:
    def draw(engine: Runner) -> dict[str, bytes] | None:
        with contextlib.suppress(OSError):
            update_pages(course, assignment, engine, {shown.student: shown})
        return kept.pages() if kept.version == feedback.version else None

    # Marks and hints need no room on the disk.
    with contextlib.suppress(OSError):
        if kept.standing != shown:
            keep_shown(course, kept, shown)
    return Pages(feedback, plain_pages(assignment, shown, files_of(course, assignment, shown.student)), draw)


def _on_earlier_work(
    course: Course,
    assignment: Assignment,
    kept: KeptFeedback,
    feedback: Feedback,
    shown: Standing,
    submission: Submission,
) -> Pages:
    def draw(engine: Runner) -> dict[str, bytes] | None:
        try:
            pages = _pages_on(assignment, engine, shown, submission)
        except Held:
            return None
        with contextlib.suppress(OSError):
            keep_shown(course, kept, shown, pages)
        return pages

    return Pages(feedback, plain_pages(assignment, shown, submission.unpacked.files.copy), draw)


def _graded_files(course: Course, assignment: Assignment, shown: Standing) -> Submission | None:
    """The earlier work that gave this result, if the assignment is still as it was."""
    result = shown.result
    for folder in earlier_folders(course, shown.student, assignment.id):
        if result and time_of(course, folder) == result.timestamp:
            submission = read_submission(folder, course.settings.zone)
            submission.files = {
                p: data for p, data in submission.files.items() if not course.config.ignores(p)
            }
            if submission.fingerprint(assignment.fingerprint) == result.fingerprint:
                return submission
    return None


def _pages_on(
    assignment: Assignment, engine: Runner, shown: Standing, submission: Submission
) -> dict[str, bytes]:
    """For work that no longer counts, and so has nothing in autograded/."""
    assert shown.result
    files, need = submission.unpacked.files.copy, Need(is_batch=False)
    jobs = engine.jobs_for(need)
    if assignment.runs_whole:
        return feedback_pages(assignment, shown, ran=jobs.rehearse(assignment, submission), files=files)
    expected = engine.submit(jobs.draw_expected, assignment)
    drawn = draw_work(engine, need, assignment, submission, shown.result)
    return feedback_pages(assignment, shown, drawn=drawn, expected=expected.result(), files=files)
