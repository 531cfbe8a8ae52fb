"""A marker replies to a request, with or without a new mark, or passes it on to the staff."""

from dataclasses import dataclass, field

from autograder.course.regrades.routing import all_requests
from autograder.course.scoring.recording import amend, book_of, catch_up, keeping_deadlines
from autograder.course.scoring.stored import StoredResults
from autograder.course.standing import standings
from autograder.errors import CourseError, Outdated
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.connection import writing
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.marks import give_comment, give_mark, ticks_behind
from autograder.gradebook.marksheet import Marksheet
from autograder.gradebook.requests import latest_mark_id, save_request
from autograder.model.history import Action
from autograder.model.mark_scheme import read_scheme
from autograder.model.regrade import LONGEST_REPLY, Referral, Reply, Request
from autograder.model.rubric import Rubric, Ticks
from autograder.model.versions import stamp
from autograder.store.course import Course
from autograder.store.times import stored_now


class Closed(Outdated):
    """The request no longer waits for this person. The message says why."""


@dataclass(frozen=True)
class Entered:
    """A mark as it is in the form."""

    # The rubric's ticks, by item.
    shares: dict[str, float] = field(default_factory=dict)
    # It counts in place of the items' sum.
    typed: float | None = None
    # The comment on the student's feedback. None leaves it as it is.
    comment: str | None = None


class Case:
    """A request that waits for this person, with the mark as it stands now. Staff may take up any."""

    def __init__(self, course: Course, request_id: str, login: str, is_staff: bool) -> None:
        self.request = request = _waiting(course, request_id, login, is_staff)
        self.assignment = assignment = course.assignment(request.assignment)
        self.standing = standings(course, assignment.id, [request.student])[request.student]
        # Both are None if the assignment no longer has the question. There is then only a reply to give.
        self.question = assignment.questions.get(request.question)
        self.mark = self.standing.marks.get(request.question) if self.question else None
        self.book = book = book_of(course, assignment, [request.student])
        self.grade_id, self.ticks, self.rubric = "", None, Rubric(items=[])
        if self.question is None:
            return
        if self.mark is None or self.mark.score is None:
            raise Closed("This work has just changed, so the request cannot be answered now.")
        cell = book.scored[request.question]
        grade = book.entries[request.student].grades[cell.id]
        self.grade_id, self.ticks = grade.id, ticks_behind(book, request.question, grade)
        if self.question.is_by_hand:
            self.scheme = read_scheme(self.question, assignment.options)
            self.rubric = book.rubrics.get(cell.id) or self.scheme.rubric

    @property
    def score(self) -> float:
        """Without any extra credit, which is added to whatever is given."""
        return round((self.mark.score or 0) - self.mark.extra_credit, 6) if self.mark else 0.0

    @property
    def start(self) -> Entered:
        """The form of someone who keeps the mark."""
        if not (self.mark and self.question and self.question.is_by_hand):
            return Entered()
        ids = {item.id for item in self.rubric.items}
        shares = {item: share for item, share in (self.ticks or Ticks()).shares.items() if item in ids}
        is_their_sum = self.rubric.score(Ticks(shares=shares), self.mark.max) == self.score
        return Entered(shares, None if is_their_sum else self.score)

    @property
    def version(self) -> str:
        """Of all that a reply rests on."""
        mark, result = self.mark, self.standing.result
        facts = (
            (self.request.reason, result and result.fingerprint, self.rubric.version, self.start),
            mark and (mark.score, mark.max, mark.comment),
        )
        return stamp(facts)


def answer(
    course: Course, request_id: str, is_staff: bool, text: str, entered: Entered, seen: str = ""
) -> Reply:
    """Save the reply, any new mark and their history together. The mark is for this student alone.

    It is from the course's actor. `seen` is the `version` that their screen showed.
    """
    by = course.actor.by
    request = _waiting(course, request_id, by, is_staff)
    assignment, student = course.assignment(request.assignment), request.student
    if not text.strip():
        raise CourseError("Write a reply for the student.")
    _require_short(text)
    # What was done in formgrader goes on record first, under its own name.
    book = book_of(course, assignment, [student])
    catch_up(course, assignment, book, StoredResults(course, assignment, book))
    with writing(course) as db:
        # No other writer gets in now, so what this reads stays true.
        case = Case(course, request_id, by, is_staff)
        if seen and seen != case.version:
            raise Outdated(
                "The request, the answer, its mark or the rubric has changed since you opened the page. "
                "Here it is as it stands now."
            )
        request, mark = case.request, case.mark
        request.reply = reply = Reply(text=text, by=by, at=stored_now())
        edits = Edits()
        if mark:
            edits, reply.given = _give(Marksheet(db, assignment, request.question), case, entered, by)
            reply.old, reply.new, reply.out_of = mark.score, mark.score, mark.max
            if reply.given is not None:
                reply.mark_id = latest_mark_id(db, case.grade_id)
                reply.new = mark.score if reply.given == case.score else reply.given + mark.extra_credit
        save_request(db, request)
        action = Action(f"Answered the regrade request on {request.question}, and {reply.outcome}", student)
        note(db, course.acting(why=text), assignment.id, [*edits.actions, action], edits.changes)
    if edits.changes:
        # A late penalty can depend on the score.
        amend(course, assignment, [student], keeping_deadlines(course, assignment))
    back_up(course, SECONDS_BETWEEN_WHILE_MARKING)
    return reply


def pass_on(course: Course, request_id: str, is_staff: bool, text: str) -> None:
    """To the staff, with a note for them that may be empty."""
    by = course.actor.by
    _require_short(text)
    with writing(course) as db:
        request = _waiting(course, request_id, by, is_staff)
        request.referral = Referral(by=by, note=text)
        save_request(db, request)
        action = Action(f"Passed the regrade request on {request.question} to the staff", request.student)
        note(db, course.acting(why=text), request.assignment, [action])


def _waiting(course: Course, request_id: str, login: str, is_staff: bool) -> Request:
    if not (found := all_requests(course, id=request_id)):
        raise Closed("There is no such request.")
    request = found[0]
    if request.state == "answered" and request.reply:
        who = "You have" if request.reply.by == login else f"{request.reply.by} has"
        raise Closed(f"{who} answered this request, and {request.reply.outcome}.")
    if request.state == "withdrawn":
        raise Closed("The student has withdrawn this request.")
    if request.state == "lapsed":
        raise Closed("This request has lapsed: the work that it is about no longer counts.")
    if request.state == "paused":
        raise Closed(f"This request cannot be answered while {request.hitch}.")
    if not (is_staff or request.to == login):
        raise Closed(f"This request is with {request.to or 'the staff'}.")
    return request


def _give(sheet: Marksheet, case: Case, entered: Entered, by: str) -> tuple[Edits, float | None]:
    """Returns what was written, and the score that was given. That is None where the mark is left alone."""
    assert case.question
    assert case.mark
    student, name, points, start = case.request.student, case.question.name, case.mark.max, case.start
    comment = None if entered.comment == case.mark.comment else entered.comment
    comment = comment if name in case.book.commented else None
    # This also refuses a score that is out of range.
    ticks = case.rubric.ticks(entered.shares, entered.typed, points)
    score = case.rubric.score(ticks, points)
    is_as_served = (entered.shares, entered.typed) == (start.shares, start.typed)
    edits = Edits()
    if is_as_served or (entered.shares, score) == (start.shares, case.score):
        if comment is not None:
            give_comment(edits, case.book, student, name, by, comment)
        edits.write(sheet.db)
        return edits, None
    if case.question.is_by_hand:
        ticks.master = case.scheme.rubric.version
        return sheet.give({case.grade_id: ticks}, case.rubric, comment, by), score
    give_mark(edits, case.book, student, name, score, by, comment)
    edits.write(sheet.db)
    return edits, score


def _require_short(text: str) -> None:
    if len(text) > LONGEST_REPLY:
        raise CourseError(f"The reply has {len(text):,} characters. Shorten it to {LONGEST_REPLY:,}.")
