"""Grades work as it arrives, and gives feedback while the student has attempts left.

A receipt's outcome is saved last, and each step before that gives the same result when repeated. So whatever
a restart interrupts is finished afterwards, and uses one attempt.
"""

import contextlib
import logging
from collections.abc import Callable, Collection

from autograder.course.exchange.receiving import collect
from autograder.course.exchange.returning import keep_returned, without_hand_marks
from autograder.course.feedback import plain_pages
from autograder.course.hand_in_log import Event, tell
from autograder.course.scoring.grading import grade_in_groups
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.gradebook.history import noted
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.model.standing import Standing
from autograder.store.course import Course
from autograder.store.hand_ins import finish_placing
from autograder.store.receipts import Fate, Receipt, attempts_left, drafts_of, receipts_of, senders
from autograder.store.returned import Grant, KeptFeedback, read_grant
from autograder.store.work_history import time_of

log = logging.getLogger(__name__)


def unfinished(course: Course) -> set[tuple[str, str]]:
    """The assignment and student of each hand-in that has not been dealt with. For when the site starts."""
    found = set()
    for student in senders(course):
        with contextlib.suppress(OSError, CourseError):
            _mend(course, student)
        receipts = receipts_of(course, student)
        found |= {(each.assignment, student) for each in receipts if each.outcome == "waiting"}
        for assignment_id in {each.assignment for each in receipts}:
            if _is_to_be_graded(course, assignment_id, student) and _is_ungraded(
                course, assignment_id, student
            ):
                found.add((assignment_id, student))
    return found


def deal_with_arrivals(
    course: Course,
    assignment_id: str,
    students: Collection[str],
    engine: Runner,
    done: Callable[[Collection[str]], object] = lambda _: None,
) -> None:
    """For any change of these students' work. `done` is told of each group that is finished."""
    # Receipts that come while this runs have a turn of their own, unless it grades their work.
    came = {student: {each.key for each in _waiting(course, student, assignment_id)} for student in students}
    collect(course, assignment_id, [student for student in students if came[student]])
    to_grade = [student for student in students if _is_to_be_graded(course, assignment_id, student)]
    for results in grade_in_groups(course, assignment_id, engine, to_grade) if to_grade else ():
        assignment, now = course.assignment(assignment_id), standings(course, assignment_id, results)
        for student, result in results.items():
            keys = came.pop(student, set())
            with course.handing_in(student):
                for receipt in _waiting(course, student, assignment_id):
                    if receipt.key in keys or receipt.time == result.timestamp:
                        receipt.save_outcome(
                            course, fate := _fate(course, assignment, receipt, now.get(student))
                        )
                        if fate in ("returned", "replaced"):
                            event: Event = "feedback-given" if fate == "returned" else "replaced"
                            tell(event, student, assignment_id, receipt.key)
        done(list(results))
    for student, keys in came.items():
        with course.handing_in(student):
            for receipt in _waiting(course, student, assignment_id):
                if receipt.key in keys:
                    receipt.save_outcome(course, "kept")


def _fate(course: Course, assignment: Assignment, receipt: Receipt, standing: Standing | None) -> Fate:
    student, kept = receipt.student, KeptFeedback(course, receipt.student, assignment.id, receipt.time)
    if time_of(course, course.submitted(student, assignment.id)) != receipt.time:
        return "returned" if kept.grant and kept.grant.autograded_only else "replaced"
    if not course.settings.hub.grade_on_submit or standing is None or standing.status in ("excused", "given"):
        return "kept"
    if standing.status == "held":
        return "held"
    if not (standing.is_graded and standing.result and standing.result.timestamp == receipt.time):
        raise CourseError(f"{assignment.id} or the work changed while it was being graded.")
    if not attempts_left(course, receipts_of(course, student, assignment.id)):
        return "graded"
    if kept.grant is None:
        kept.save_standing(shown := without_hand_marks(assignment, standing))
        kept.set_unopened(True)
        # Figures cost far more than grading, so they are drawn when the page is opened.
        granted = Grant(timestamp=receipt.time, autograded_only=True)
        keep_returned(course, assignment.id, student, granted, plain_pages(assignment, shown))
    return "returned"


def _waiting(course: Course, student: str, assignment_id: str) -> list[Receipt]:
    return [each for each in receipts_of(course, student, assignment_id) if each.outcome == "waiting"]


def _is_to_be_graded(course: Course, assignment_id: str, student: str) -> bool:
    """Also where work that has been returned counts again, so that its feedback comes back."""
    if not (folder := course.submitted(student, assignment_id)).exists():
        return False
    is_returned = read_grant(course, student, assignment_id, time_of(course, folder))
    return course.settings.hub.grade_on_submit or is_returned is not None


def _is_ungraded(course: Course, assignment_id: str, student: str) -> bool:
    """Whether the last grading was of other work. It reads no result, since a large class has thousands."""
    graded = time_of(course, course.autograded(student, assignment_id))
    return graded is not None and graded != time_of(course, course.submitted(student, assignment_id))


def _mend(course: Course, student: str) -> None:
    """Finish what a crash cut short, and tell staff of each damaged receipt once."""
    with course.handing_in(student):
        receipts = receipts_of(course, student)
        for assignment_id in {each.assignment for each in (*receipts, *drafts_of(course, student))}:
            finish_placing(course, student, assignment_id)
        for receipt in (each for each in receipts if each.is_damaged):
            log.warning(
                "The receipt in %s was damaged. Its work is safe.", course.shown(receipt.folder(course))
            )
            what = "Made a damaged receipt again from its folder"
            with noted(course, receipt.assignment, Action(what, student)):
                receipt.save_outcome(course, receipt.outcome)
