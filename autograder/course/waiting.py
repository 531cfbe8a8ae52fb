"""What waits for one member of the team on each assignment."""

from collections import Counter
from dataclasses import dataclass, field

from autograder.course.by_hand.progress import progress
from autograder.course.by_hand.sharing import left_in, left_to_mark
from autograder.course.standing import Sheet
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.marksheet import Marksheet, who_awaits
from autograder.model.assignment import Assignment
from autograder.store.course import Course


@dataclass(frozen=True)
class Waiting:
    # Answers that are in this person's share, or in nobody's.
    to_mark: int = 0
    # The rest is for staff alone.
    held: int = 0
    ungraded: int = 0
    # By question that a person marks.
    sent_back: dict[str, int] = field(default_factory=dict)
    # Overrides of an autograded score that are in doubt.
    overrides: int = 0
    # Why nothing could be counted.
    fault: str = ""


def waiting_work(course: Course, login: str, is_staff: bool) -> dict[str, Waiting]:
    """By assignment, without those where nothing waits. One that cannot be read hides no other."""
    found = {}
    for name in course.assignment_ids():
        try:
            if is_staff:
                found[name] = _for_staff(course, name, login)
            else:
                found[name] = Waiting(sum(left_to_mark(course, name, login).values()))
        except CourseError as error:
            found[name] = Waiting(fault=error.on_site if is_staff and course.submitters(name) else "")
    return {name: each for name, each in found.items() if each != Waiting()}


def _for_staff(course: Course, assignment_id: str, login: str) -> Waiting:
    outlines = (sheet := Sheet(course, assignment_id)).outlines()
    statuses = Counter(each.status for each in outlines.values())
    if not (statuses["pending"] and (assignment := sheet.assignment)):
        return Waiting(held=statuses["held"], ungraded=statuses["ungraded"])
    found = progress(course, assignment, outlines=outlines)
    to_mark = sum(left_in(found, course, assignment_id, login).values())
    # A mark that is sent back puts a flag on its work.
    may_have_any = any(each.is_flagged and each.status == "pending" for each in outlines.values())
    sent_back = _sent_back(course, assignment) if may_have_any else {}
    return Waiting(to_mark, found.held, found.ungraded, sent_back, len(found.overrides))


def _sent_back(course: Course, assignment: Assignment) -> dict[str, int]:
    """Counted as each question's list counts them, which is slow, so only where there are some."""
    with reading(course) as db:
        some = who_awaits(db, assignment, only_sent_back=True)
        counts = {
            name: sum(each.is_sent_back for each in Marksheet(db, assignment, name).overview())
            for name, question in assignment.questions.items()
            if question.is_by_hand and name in some
        }
    return {name: count for name, count in counts.items() if count}
