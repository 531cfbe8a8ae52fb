"""A student asks about a mark, rewords or withdraws the request, and reads the reply."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from autograder.course.exchange.choosing import Refused
from autograder.course.exchange.returning import feedback_of, grant_on
from autograder.course.regrades.routing import all_requests
from autograder.course.scoring.recording import book_of
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import Filter, note, read_history
from autograder.gradebook.requests import read_requests, save_request
from autograder.model.history import THE_STUDENT, Action, Event
from autograder.model.regrade import LONGEST_REASON, MOST_WORDINGS, Request
from autograder.model.standing import Mark
from autograder.model.versions import stamp
from autograder.store.changes import ALL_QUESTIONS, OTHER_WORK, TO_MARK
from autograder.store.course import Course
from autograder.store.work_history import work_history


class OwnMarks:
    """One student's returned marks on one assignment, and which of them they may ask about."""

    def __init__(self, course: Course, assignment_id: str, student: str) -> None:
        self.course, self.id, self.student = course, assignment_id, student
        self.policy = course.settings.regrades
        feedback = feedback_of(course, assignment_id, student)
        standing = feedback.standing if feedback and not feedback.is_unopened else None
        grant = standing and grant_on(course, assignment_id, standing)
        # Posted scores and instant feedback are not yet anyone's last word.
        self.grant = grant if grant and not grant.autograded_only else None
        self.marks: dict[str, Mark] = standing.marks if standing and self.grant else {}
        self.all = all_requests(course, assignment=assignment_id, student=student)
        self.requests = [request for request in self.all if request.state != "withdrawn"]

    @property
    def left(self) -> int:
        return max(0, self.policy.most - sum(request.counts for request in self.requests))

    def closes(self, question: str) -> datetime | None:
        """When it can no longer be asked about, in UTC without a zone. None if it never could."""
        if not (self.policy.days and self.grant and (since := self.grant.returned_at)):
            return None
        changed = last_change([event for event in self._changes if event.at > since], question)
        return (changed or since) + timedelta(days=self.policy.days)

    @cached_property
    def obstacle_to_all(self) -> str:
        """Why they cannot make a new request about any of the marks, or ""."""
        if not self.policy.days:
            return "This course takes no regrade requests on this site. Ask your instructor."
        if not self.grant:
            return "You can ask about a mark once the feedback on the work that counts has been returned."
        if not self.grant.returned_at:
            return "This feedback is not open to requests on this site. Ask your instructor."
        if not any(map(self._is_in_time, self.marks)):
            return "The time for asking about these marks has ended."
        if not self.left:
            return f"You have used all your requests for this assignment: the limit is {self.policy.most}."
        return ""

    def obstacle(self, question: str) -> str:
        """Why they cannot make a new request about it, or ""."""
        if any(request.is_open and request.question == question for request in self.requests):
            return "You have already asked about this mark. You can reword that request until it is answered."
        if self.obstacle_to_all:
            return self.obstacle_to_all
        if question not in self.marks or self.marks[question].score is None:
            return "You can ask about a mark only while it counts."
        return "" if self._is_in_time(question) else "The time for asking about this mark has ended."

    @property
    def askable(self) -> list[str]:
        return [question for question in self.marks if not self.obstacle(question)]

    def version(self, question: str) -> str:
        """Of the mark that a request would be about, and of any replies about it."""
        mark = self.marks.get(question)
        replies = [each.id for each in self.requests if each.question == question and each.reply]
        facts = self.grant and self.grant.timestamp, mark and (mark.score, mark.max), replies
        return stamp(facts)

    def _is_in_time(self, question: str) -> bool:
        return (closes := self.closes(question)) is not None and _now() <= closes

    @cached_property
    def _changes(self) -> list[Event]:
        with reading(self.course) as db:
            return read_history(db, Filter(self.id, self.student, kind="scores"))[::-1]


def last_change(events: Sequence[Event], question: str) -> datetime | None:
    """When this mark last took another value, or came back into view. The events are oldest first.

    A hand-in and its undoing do not count, or a student could open the window again at will.
    """
    found, before = None, None
    for event in (each for each in events if each.what != OTHER_WORK):
        if event.question == ALL_QUESTIONS and event.old in ("held", "excused"):
            found = event.at
        elif event.question == question:
            before = before if event.old == TO_MARK else event.old
            if event.new not in (TO_MARK, before):
                found = event.at
    return found


def ask(course: Course, assignment_id: str, student: str, question: str, reason: str, seen: str = "") -> None:
    """`seen` is the `version` that their page showed. Sending the same request twice does no harm."""
    _require_reason(reason)
    with writing(course) as db:
        own = OwnMarks(course, assignment_id, student)
        earlier = [request for request in own.all if request.question == question]
        if any(request.is_open and request.reason == reason for request in earlier):
            return
        if obstacle := own.obstacle(question):
            raise Refused(obstacle)
        if seen and seen != own.version(question):
            raise Refused("This mark has changed, or had a reply, since you opened the page. Look again.")
        # It takes the place of one that was withdrawn, so that changes of mind cannot pile up.
        old = next((request for request in earlier if request.is_withdrawn), None)
        mark, book = own.marks[question], book_of(course, course.assignment(assignment_id), students=())
        assert own.grant
        request = Request(
            id=old.id if old else uuid.uuid4().hex,
            assignment=assignment_id,
            student=student,
            question=question,
            cell=book.scored[question].id,
            work=own.grant.timestamp,
            work_key="" if own.grant.timestamp else work_history(course, student, assignment_id).counting_key,
            score=mark.score or 0.0,
            out_of=mark.max,
            reason=reason,
            asked_at=_now(),
            wordings=_next_wording(old) if old else 1,
        )
        save_request(db, request)
        action = Action(f"Asked for a regrade of {question}", student)
        note(db, course.acting(THE_STUDENT, reason), assignment_id, [action])


def reword(course: Course, student: str, request_id: str, reason: str, seen: str = "") -> None:
    """`seen` is how many `wordings` the request had on their page."""
    _require_reason(reason)
    with writing(course) as db:
        if (request := _unanswered(course, student, request_id)).is_withdrawn:
            raise Refused("You have withdrawn that request.")
        if request.reason != reason:
            _require_as_seen(request, seen)
            request.reason, request.wordings = reason, _next_wording(request)
            save_request(db, request)
            action = Action(f"Reworded the regrade request on {request.question}", student)
            note(db, course.acting(THE_STUDENT, reason), request.assignment, [action])


def withdraw(course: Course, student: str, request_id: str, seen: str = "") -> None:
    with writing(course) as db:
        if not (request := _unanswered(course, student, request_id)).is_withdrawn:
            _require_as_seen(request, seen)
            request.is_withdrawn = True
            save_request(db, request)
            action = Action(f"Withdrew the regrade request on {request.question}", student)
            note(db, course.acting(THE_STUDENT, ""), request.assignment, [action])


def note_as_read(course: Course, shown: Sequence[Request]) -> None:
    """These have been on the student's screen. A reply that came since is still new."""
    if not (replies := {request.id: request.reply for request in shown if request.has_new_reply}):
        return
    with writing(course) as db:
        for request_id, reply in replies.items():
            for request in read_requests(db, id=request_id):
                if request.reply and request.reply == reply:
                    request.reply.is_read = True
                    save_request(db, request)


def _unanswered(course: Course, student: str, request_id: str) -> Request:
    if not (found := all_requests(course, id=request_id, student=student)):
        raise Refused("You have no such request.")
    if found[0].reply:
        raise Refused("That request has been answered. The reply is beside its mark.")
    return found[0]


def _require_as_seen(request: Request, seen: str) -> None:
    if seen and seen != str(request.wordings):
        raise Refused("You have changed this request since you opened the page. Look again.")


def _require_reason(reason: str) -> None:
    if not reason.strip():
        raise Refused("Say why the mark should be looked at again.")
    if len(reason) > LONGEST_REASON:
        raise Refused(f"Your reason has {len(reason):,} characters. Shorten it to {LONGEST_REASON:,}.")


def _next_wording(request: Request) -> int:
    if request.wordings >= MOST_WORDINGS:
        raise Refused(f"You have sent this request {MOST_WORDINGS} times, which is the limit.")
    return request.wordings + 1


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
