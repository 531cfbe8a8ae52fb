"""Works out how each request stands now, and whom it waits for. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection

from autograder.course.by_hand.allotment import is_own_work
from autograder.course.standing import Outline, Sheet
from autograder.errors import CourseError
from autograder.gradebook.book import read_book
from autograder.gradebook.connection import reading
from autograder.gradebook.marksheet import Marksheet
from autograder.gradebook.requests import is_given_since, read_requests, recorded_marks
from autograder.model.regrade import Request
from autograder.store.course import Course
from autograder.store.lms_team import whole_team
from autograder.store.work_history import time_of, work_history

# For more students than this, the whole class's outlines are quicker to read than their standings.
_MOST_IN_FULL = 100
_HITCHES = {
    "held": "the work is held",
    "ungraded": "the work waits to be graded",
    "excused": "the student is excused",
    "given": "the student was given a score for the whole assignment",
}


def waiting_for(course: Course, login: str, is_staff: bool) -> list[Request]:
    """Those that have come to this person and can be answered now, the oldest first."""
    return [request for request in all_requests(course) if request.is_for(login, is_staff)]


def requests_of(course: Course, student: str) -> list[Request]:
    """All but those that they withdrew, the oldest first."""
    return [request for request in all_requests(course, student=student) if request.state != "withdrawn"]


def all_requests(course: Course, **where: str) -> list[Request]:
    """The oldest first. Choose them by `id`, `assignment` or `student`."""
    with reading(course) as db:
        found = read_requests(db, **where)
        marks = [request.reply.mark_id for request in found if request.reply and request.reply.mark_id]
        lost = set(marks) - recorded_marks(db, marks) if marks else set()
        for request in found:
            if request.reply and request.reply.mark_id in lost and is_given_since(db, request):
                lost.remove(request.reply.mark_id)
    unanswered = defaultdict(list)
    for request in found:
        if request.is_withdrawn:
            request.state = "withdrawn"
        elif request.reply and request.reply.mark_id not in lost:
            request.state = "answered"
        else:
            unanswered[request.assignment].append(request)
    for assignment_id, requests in unanswered.items():
        try:
            _route(course, assignment_id, requests)
        except CourseError:
            # One faulty master must not hide the other assignments' requests.
            for request in requests:
                request.state, request.hitch = "paused", "the assignment cannot be read"
    return found


def _route(course: Course, assignment_id: str, requests: list[Request]) -> None:
    """For those with no reply, and those whose new mark went when a backup was restored."""
    assignment, hub = course.assignment(assignment_id), whole_team(course)
    with reading(course) as db:
        book = read_book(db, assignment_id, assignment, ())
        names = {cell.id: name for name, cell in book.scored.items()}
        for request in requests:
            request.question = names.get(request.cell, request.question)
        marks = {
            name: {each.student: each for each in Marksheet(db, assignment, name).overview()}
            for name in {request.question for request in requests} & assignment.questions.keys()
        }
    outlines = _outlines(course, assignment_id, {request.student for request in requests})
    for request in requests:
        student, question = request.student, assignment.questions.get(request.question)
        mark, outline = marks.get(request.question, {}).get(student), outlines.get(student)
        if request.reply and (question is None or (mark and mark.score == request.reply.given)):
            # The mark went with its question, or the backup had the same one.
            request.state = "answered"
        elif student not in book.roster or outline is None:
            request.state, request.hitch = "paused", "the student is not on the roster"
        elif not outline.has_work or not _is_about_present_work(course, request):
            request.state = "lapsed"
        elif not outline.is_graded:
            request.state, request.hitch = "paused", _HITCHES[outline.status]
        elif question and (mark is None or mark.is_pending):
            request.state, request.hitch = "paused", "the answer waits to be marked again"
        elif question and question.is_by_hand and mark and mark.by and mark.by in hub.team:
            request.to = "" if request.referral or is_own_work(hub, mark.by, student) else mark.by


def _is_about_present_work(course: Course, request: Request) -> bool:
    if request.work_key:
        return work_history(course, request.student, request.assignment).counting_key == request.work_key
    return time_of(course, course.submitted(request.student, request.assignment)) == request.work


def _outlines(course: Course, assignment_id: str, students: Collection[str]) -> dict[str, Outline]:
    if len(students) > _MOST_IN_FULL:
        return Sheet(course, assignment_id).outlines()
    sheet = Sheet(course, assignment_id, students)
    return {s: Outline.of(each) for s, each in sheet.standings(sheet.read(students), students).items()}
