"""A student's slip days: how many are left, where the rest went, and recording the penalties they move."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace

from autograder.errors import CourseError
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.slip_days import SlipDays, read_term
from autograder.gradebook.slip_penalties import move_penalties, out_of_step
from autograder.gradebook.terms import with_todays_settings
from autograder.store.course import Course
from autograder.store.lateness import Lateness, spend
from autograder.store.settings import LatePolicy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Account:
    allowed: int
    # Of the work that counts on every assignment, in the order in which slip days are spent.
    days_late: dict[str, int]

    @property
    def spent(self) -> dict[str, int]:
        """By assignment, in that order. Those that take none are left out."""
        shares = zip(self.days_late, spend(self.allowed, self.days_late.values()), strict=True)
        return {name: days for name, days in shares if days}

    @property
    def left(self) -> int:
        return self.allowed - sum(self.spent.values())

    def percent_lost(self, assignment_id: str, policy: LatePolicy) -> float:
        late = Lateness(days=self.days_late[assignment_id], slip_days=self.spent.get(assignment_id, 0))
        return late.penalty(policy, 100)

    def if_late(self, assignment_id: str, days: int) -> "Account":
        """As it would be if work this late counted there."""
        return replace(self, days_late=self.days_late | {assignment_id: days})


def account_of(course: Course, student: str) -> Account | None:
    """None where the course has no slip days."""
    if not (slip_days := SlipDays(course, [student])).allowed:
        return None
    return Account(
        slip_days.allowed, {name: slip_days.days_late(name, student) for name in slip_days.in_order(student)}
    )


def follow_slip_days(
    course: Course, students: Collection[str] | None, cause: str = "", only: str | None = None
) -> None:
    """Record the penalties that a change of the work that counts has moved on other assignments.

    It writes only if there are any, and never fails the caller: any that must wait are found by a later call.
    """
    try:
        if course.settings.late.slip_days:
            course = with_todays_settings(course)
            with reading(course) as db:
                slip_days = SlipDays(course, students, read_term(db, course, students))
                moved = out_of_step(db, slip_days, students, only)
            if moved:
                with writing(course) as db:
                    move_penalties(db, course, set().union(*moved.values()), cause, only=only)
    except (CourseError, OSError) as error:
        log.info(f"Any penalty that slip days have moved will be recorded later. {error}")
