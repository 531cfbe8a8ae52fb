"""Returns feedback. What is returned is the right to read it: the page always has today's marks."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from autograder.course.exchange.still_working import still_working
from autograder.course.feedback import pages_of
from autograder.course.hand_in_log import tell_of_work
from autograder.course.scoring.graded_folder import still_stands
from autograder.course.standing import standings
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.gradebook.connection import writing
from autograder.gradebook.history import note, noted
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.model.standing import Mark, Standing
from autograder.model.versions import digest
from autograder.store.course import Course
from autograder.store.returned import Grant, KeptFeedback, about, as_json, grants_of, read_grant
from autograder.store.times import stored_now
from autograder.store.work_history import time_of

_WHY_LEFT_OUT = {
    "ungraded": "not graded yet",
    "held": "held",
    "pending": "awaiting marking",
    "excused": "excused",
    "given": "given a score that they can already see",
}


class Returned(NamedTuple):
    students: list[str]
    # Why, by student. Those who handed in nothing are not among them.
    left_out: dict[str, str]
    # That others can still hand in on time, or "".
    warning: str = ""

    def in_words(self) -> list[str]:
        lines = [f"Students who can now read it: {len(self.students)}.", *filter(None, [self.warning])]
        for why in dict.fromkeys(self.left_out.values()):
            names = [student for student, own in self.left_out.items() if own == why]
            lines.append(f"Left out, {why} ({len(names)}): {', '.join(names)}")
        return lines


@dataclass(frozen=True)
class Feedback:
    """What one student may read now of the feedback on one hand-in."""

    # When that work was handed in, in UTC without a zone.
    timestamp: datetime | None
    # Changes whenever its pages should.
    version: str
    # Only what the student may see. None where the work no longer counts.
    standing: Standing | None
    # It came at once, and they have not asked to see it. Until then no page shows its marks.
    is_unopened: bool = False

    @property
    def name(self) -> str:
        return about(self.timestamp)


def return_feedback(
    course: Course, assignment_id: str, students: Iterable[str] | None = None, autograded_only: bool = False
) -> Returned:
    """Let students read the feedback on their present work. It never hides what they can already read.

    With `autograded_only` it need not be marked yet, and they see no marker's mark or comment.
    """
    returned, new = Returned([], {}, still_working(course, assignment_id)), []
    for student, standing in standings(course, assignment_id, students).items():
        if standing.status == "complete" or (autograded_only and standing.is_graded):
            returned.students.append(student)
            kept = KeptFeedback(course, student, assignment_id, _timestamp(standing))
            if (
                not (old := kept.grant)
                or kept.is_unopened
                or (_falls_short(course, old) and not autograded_only)
            ):
                new.append(standing)
        elif standing.status != "missing":
            returned.left_out[student] = _WHY_LEFT_OUT[standing.status]
    if new:
        _grant_all(course, course.assignment(assignment_id), new, autograded_only)
    return returned


def keep_returned(
    course: Course, assignment_id: str, student: str, granted: Grant, pages: dict[str, bytes]
) -> None:
    """Return these very pages. They stand until they can be made afresh."""
    kept = KeptFeedback(course, student, assignment_id, granted.timestamp)
    kept.save_pages(about(granted.timestamp), pages)
    kept.save_grant(granted)


def grant_on(course: Course, assignment_id: str, standing: Standing) -> Grant | None:
    """The one that covers this very work."""
    return (
        read_grant(course, standing.student, assignment_id, _timestamp(standing))
        if standing.is_graded
        else None
    )


def feedback_of(course: Course, assignment_id: str, student: str) -> Feedback | None:
    return foremost(all_feedback(course, assignment_id, student))


def foremost(feedback: list[Feedback]) -> Feedback | None:
    """That on the work that counts, or else on the latest."""
    return next((each for each in feedback if each.standing), feedback[-1] if feedback else None)


def all_feedback(course: Course, assignment_id: str, student: str) -> list[Feedback]:
    """Oldest work first. The work that counts has none while it is held or waits to be graded again."""
    found, folder = [], course.submitted(student, assignment_id)
    for granted in grants_of(course, student, assignment_id):
        kept = KeptFeedback(course, student, assignment_id, granted.timestamp)
        if folder.exists() and time_of(course, folder) == granted.timestamp:
            standing = standings(course, assignment_id, [student]).get(student)
            if standing and standing.is_graded and _timestamp(standing) == granted.timestamp:
                shown = _as_shown(course.assignment(assignment_id), standing, granted)
                found.append(Feedback(granted.timestamp, _version(shown), shown, kept.is_unopened))
        elif last := kept.standing:
            found.append(Feedback(granted.timestamp, _version(last), None, kept.is_unopened))
        elif kept.version:
            found.append(Feedback(granted.timestamp, kept.version, None, kept.is_unopened))
    return found


def prepare_pages(course: Course, assignment_id: str, engine: Runner, students: list[str]) -> None:
    """For a class, ahead of need. A fault is reported only when someone opens that page."""
    with contextlib.suppress(CourseError, RuntimeError, OSError):
        assignment, stale = course.assignment(assignment_id), {}
        for student, standing in standings(course, assignment_id, students).items():
            if granted := grant_on(course, assignment_id, standing):
                shown = _as_shown(assignment, standing, granted)
                if KeptFeedback(course, student, assignment_id, granted.timestamp).version != _version(shown):
                    stale[student] = shown
        update_pages(course, assignment, engine, stale)


def update_pages(course: Course, assignment: Assignment, engine: Runner, shown: dict[str, Standing]) -> None:
    for student, pages, is_final in pages_of(course, assignment, engine, shown) if shown else ():
        result = shown[student].result
        # Kept pages are shown from then on, so they must be whole, and be of the work that counts.
        if is_final and result and still_stands(course, assignment, student, result):
            keep_shown(
                course, KeptFeedback(course, student, assignment.id, result.timestamp), shown[student], pages
            )


def keep_shown(
    course: Course, kept: KeptFeedback, shown: Standing, pages: dict[str, bytes] | None = None
) -> None:
    """So that it can still be read once other work counts."""
    with course.handing_in(shown.student):
        # The hand-in may have been undone meanwhile, or the student renamed.
        if kept.grant:
            kept.save_standing(shown)
            if pages:
                kept.save_pages(_version(shown), pages)


def without_hand_marks(assignment: Assignment, standing: Standing) -> Standing:
    """As it was before any marker saw it. An override of an automatic score shows."""
    by_hand = {name for name, question in assignment.questions.items() if question.is_by_hand}
    marks = {
        name: Mark(None, mark.max)
        if name in by_hand and (mark.by_hand or mark.comment or mark.score is None)
        else mark
        for name, mark in standing.marks.items()
    }
    is_pending = any(mark.score is None for mark in marks.values())
    return replace(standing, status="pending" if is_pending else "complete", marks=marks, comments={})


def _falls_short(course: Course, granted: Grant) -> bool:
    """Of a full return. An earlier bvkit kept no time of return, and regrade requests count from that."""
    return granted.autograded_only or bool(course.settings.regrades.days and not granted.returned_at)


def _as_shown(assignment: Assignment, standing: Standing, granted: Grant) -> Standing:
    return without_hand_marks(assignment, standing) if granted.autograded_only else standing


def _version(shown: Standing) -> str:
    return f"{about(_timestamp(shown))}-{digest({shown.student: as_json(shown)})[:16]}"


def _grant_all(course: Course, assignment: Assignment, new: list[Standing], autograded_only: bool) -> None:
    what = "Posted their autograded scores" if autograded_only else "Returned their feedback"
    actions, done = [Action(what, standing.student) for standing in new], 0
    try:
        with noted(course, assignment.id, *actions):
            for standing in new:
                granted = Grant(
                    timestamp=_timestamp(standing), autograded_only=autograded_only, returned_at=stored_now()
                )
                kept = KeptFeedback(course, standing.student, assignment.id, granted.timestamp)
                with course.handing_in(standing.student):
                    kept.save_standing(_as_shown(assignment, standing, granted))
                    kept.save_grant(granted)
                    kept.set_unopened(False)
                done += 1
                tell_of_work(
                    "feedback-given",
                    course,
                    standing.student,
                    assignment.id,
                    granted.timestamp,
                    by=course.actor[0],
                )
    except OSError:
        with writing(course) as db:
            note(db, course, assignment.id, actions[:done])
        raise


def _timestamp(standing: Standing) -> datetime | None:
    return standing.result.timestamp if standing.result else None
