"""Gives a student the pages of their feedback, on the work that counts or on earlier work."""

import contextlib
from typing import NamedTuple

from autograder.course.exchange.choosing import Refused
from autograder.course.exchange.returning import Feedback, keep_shown, update_pages
from autograder.course.feedback import plain_pages
from autograder.engine import Runner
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
    has_figures: bool = True


def open_feedback(
    course: Course, assignment_id: str, student: str, feedback: Feedback, engine: Runner | None
) -> Pages:
    """From here on, the student has been shown these marks. With no `engine`, no new figure is drawn."""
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
        # Marks and hints need no room on the disk.
        with contextlib.suppress(OSError):
            if engine:
                update_pages(course, assignment, engine, {student: shown})
            else:
                keep_shown(course, kept, shown)
        if kept.version == feedback.version:
            return Pages(feedback, kept.pages())
    elif (submission := _graded_files(course, assignment, shown)) is None:
        # The assignment has changed since, so only the pages of that time can be trusted.
        if not kept.version:
            raise Refused("The assignment has changed since that feedback was returned. Ask your instructor.")
        return Pages(feedback, kept.pages())
    elif engine:
        with contextlib.suppress(Held):
            pages = _pages_on(assignment, engine, shown, submission)
            with contextlib.suppress(OSError):
                keep_shown(course, kept, shown, pages)
            return Pages(feedback, pages)
    return Pages(feedback, plain_pages(assignment, shown), has_figures=False)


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
    files = submission.unpacked.files.copy
    if assignment.runs_whole:
        return feedback_pages(
            assignment, shown, ran=engine.jobs.rehearse(assignment, submission), files=files
        )
    expected = engine.submit(engine.jobs.draw_expected, assignment)
    drawn = engine.jobs.draw(assignment, submission, shown.result.exercises)
    by_hand = (
        q for q in assignment.questions.values() if q.kind == "code" and shown.result.answers.get(q.name)
    )
    for name in {question.notebook: question.name for question in by_hand}.values():
        drawn |= engine.jobs.draw_answer(assignment, submission, name, shown.result.answers)
    return feedback_pages(assignment, shown, drawn=drawn, expected=expected.result(), files=files)
