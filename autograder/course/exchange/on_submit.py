"""Grades work as it arrives, and gives feedback while the student has attempts left.

A receipt is settled last, and each step before that gives the same result when repeated. So whatever a
restart interrupts is finished afterwards, and uses one attempt.
"""

from collections.abc import Collection

from autograder.course.exchange.receiving import collect
from autograder.course.exchange.returning import grant_on, keep_returned, without_hand_marks
from autograder.course.feedback import plain_pages
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.store.course import Course
from autograder.store.receipts import Receipt, attempts_left, receipts_of, senders
from autograder.store.returned import Grant


def unfinished(course: Course) -> set[tuple[str, str]]:
    """The assignment and student of each hand-in that has not been dealt with."""
    receipts = (receipt for student in senders(course) for receipt in receipts_of(course, student))
    return {(receipt.assignment, receipt.student) for receipt in receipts if receipt.outcome == "waiting"}


def deal_with_arrivals(course: Course, assignment_id: str, students: Collection[str], engine: Runner) -> None:
    histories = {student: receipts_of(course, student, assignment_id) for student in students}
    waiting = [
        receipt for history in histories.values() for receipt in history if receipt.outcome == "waiting"
    ]
    collect(course, assignment_id, {receipt.student for receipt in waiting})
    if not course.settings.hub.grade_on_submit:
        for receipt in waiting:
            receipt.settle(course, "kept")
    elif waiting:
        entitled = {student for student, history in histories.items() if attempts_left(course, history)}
        with course.lock(assignment_id, students):
            _grade(course, assignment_id, waiting, entitled, engine)


def _grade(
    course: Course, assignment_id: str, waiting: list[Receipt], entitled: set[str], engine: Runner
) -> None:
    results = grade(course, assignment_id, engine, {receipt.student for receipt in waiting})
    assignment, now = course.assignment(assignment_id), standings(course, assignment_id, results)
    for receipt in waiting:
        standing = now.get(receipt.student)
        if standing is None or standing.status == "held":
            receipt.settle(course, "held")
        elif course.submission(receipt.student, assignment_id).timestamp != receipt.time:
            receipt.settle(course, "replaced")
        elif not standing.is_graded:
            raise CourseError(f"{assignment_id} was edited while it was being graded.")
        elif receipt.student not in entitled:
            receipt.settle(course, "graded")
        else:
            # Figures cost far more than grading, so they are drawn when the page is opened.
            pages = plain_pages(assignment, without_hand_marks(assignment, standing))
            granted = grant_on(course, assignment_id, standing) or Grant(
                timestamp=receipt.time, autograded_only=True
            )
            keep_returned(course, assignment_id, receipt.student, granted, pages)
            receipt.settle(course, "returned")
