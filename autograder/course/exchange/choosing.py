"""Makes other work count: a student undoes their latest hand-in, or staff choose any."""

import contextlib

from autograder.course.slip_days import follow_slip_days
from autograder.errors import CourseError
from autograder.gradebook.history import noted
from autograder.model.history import Action
from autograder.store.course import Course
from autograder.store.hand_ins import place, withdraw
from autograder.store.receipts import Receipt
from autograder.store.returned import KeptFeedback, read_grant
from autograder.store.work_history import Work, WorkHistory, time_of, work_history, work_of

_STALE = "Your hand-ins have changed since you looked, so nothing was done. Look again."


class Refused(Exception):
    """Nothing was changed. The message is for the student."""


def why_not_undo(course: Course, history: WorkHistory) -> str:
    """Why the student may not undo the hand-in that counts, or "" if they may."""
    receipt = history.counting.receipt if history.counting else None
    not_undone = [each for each in history.receipts if each.outcome != "undone" and not each.by_staff]
    if receipt is None or history.is_chosen or not_undone[-1:] != [receipt]:
        return "Only your own latest hand-in can be undone. Ask your instructor."
    if has_been_shown(course, receipt):
        return "You have been given its marks, so it cannot be undone. Ask your instructor."
    if history.before(receipt) is None and (receipt.replaces or receipt.is_recovered):
        return "The work that it replaced cannot be found. Ask your instructor."
    return ""


def has_been_shown(course: Course, receipt: Receipt) -> bool:
    """Instant feedback is shown when the student opens it, and any other when staff return or write it."""
    kept = KeptFeedback(course, receipt.student, receipt.assignment, receipt.time)
    if time_of(course, course.feedback(receipt.student, receipt.assignment)) == receipt.time:
        return True
    return not kept.is_unopened if kept.grant else receipt.outcome == "returned"


def _staff_have_returned(course: Course, student: str, assignment_id: str, work: Work) -> bool:
    """Whether the student has more of its marks than an attempt paid for."""
    if work.time and time_of(course, course.feedback(student, assignment_id)) == work.time:
        return True
    grant = read_grant(course, student, assignment_id, work.time)
    used_an_attempt = work.receipt and work.receipt.outcome == "returned"
    return grant is not None and not (grant.autograded_only and used_an_attempt)


def undo(course: Course, assignment_id: str, student: str, key: str) -> Work | None:
    """Take back the hand-in with this key, and any attempt that it used. Returns what counts then."""
    with course.handing_in(student):
        history = work_history(course, student, assignment_id)
        if history.counting is None or history.counting.key != key:
            raise Refused(_STALE)
        if why := why_not_undo(course, history):
            raise Refused(why)
        receipt = history.counting.receipt
        assert receipt
        before = history.before(receipt)
        what = f"Undid the hand-in {_of(course, history.counting)}"
        with noted(course, assignment_id, Action(what, student)), receipt.saving_outcome(course, "undone"):
            if before:
                place(course, student, assignment_id, before.to_place(course))
            else:
                withdraw(course, student, assignment_id)
        with contextlib.suppress(OSError):
            KeptFeedback(course, student, assignment_id, receipt.time).remove()
            if before and before.receipt and before.receipt.outcome == "replaced":
                # It never had its turn to be graded.
                before.receipt.save_outcome(course, "waiting")
    follow_slip_days(course, [student], "they undid a hand-in of another assignment")
    return before


def just_undone(course: Course, history: WorkHistory) -> Receipt | None:
    """The hand-in that the student may put back, with its time: undoing can be a slip too.

    That ends when staff return the work that counts, or they could see its marks and then try the other.
    """
    for receipt in reversed(history.receipts):
        if receipt.outcome != "undone" or history.is_chosen:
            break
        if (work := history.before(receipt)) == history.counting:
            is_over = work and _staff_have_returned(course, receipt.student, receipt.assignment, work)
            return None if is_over else receipt
    return None


def put_back(course: Course, assignment_id: str, student: str, key: str) -> None:
    with course.handing_in(student):
        receipt = just_undone(course, work_history(course, student, assignment_id))
        if receipt is None or receipt.key != key:
            raise Refused(_STALE)
        work = work_of(course, receipt)
        what = f"Put back the hand-in {_of(course, work)}"
        with noted(course, assignment_id, Action(what, student)), receipt.saving_outcome(course, "waiting"):
            place(course, student, assignment_id, work.to_place(course))
    follow_slip_days(course, [student], "they put back a hand-in of another assignment")


def make_count(course: Course, assignment_id: str, student: str, key: str) -> Work:
    """For staff. The work with this key in the student's `work_history` counts, with its own time."""
    with course.handing_in(student):
        history = work_history(course, student, assignment_id)
        if (work := history.find(key)) is None:
            raise CourseError(f"{student} has no such hand-in of {assignment_id}.")
        if work is history.counting:
            return work
        what = f"Made the work {_of(course, work)} count"
        was_undone = work.receipt if work.receipt and work.receipt.outcome == "undone" else None
        saving = was_undone.saving_outcome(course, "kept") if was_undone else contextlib.nullcontext()
        with noted(course, assignment_id, Action(what, student)), saving:
            place(course, student, assignment_id, work.to_place(course), is_chosen=True)
    follow_slip_days(course, [student], "staff chose other work of theirs on another assignment")
    return work


def _of(course: Course, work: Work) -> str:
    return f"of {work.time_in_words(course)}" if work.time else "that has no time"
