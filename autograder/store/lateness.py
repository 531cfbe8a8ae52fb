"""The late policy's arithmetic."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from autograder.store.settings import LatePolicy
from autograder.store.times import to_stored

DAY = timedelta(days=1)
MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Lateness:
    by: timedelta = timedelta()
    # The days that are charged for.
    days: int = 0
    # The LMS called it late without saying by how much, so it counts as one day.
    assumed: bool = False

    def penalty(self, policy: LatePolicy, points: float) -> float:
        return round(points * min(self.days * policy.percent_per_day, policy.cap_percent) / 100, 4)


def lateness(policy: LatePolicy, due: datetime, submitted: datetime) -> Lateness:
    """Both are in the course's zone. Only whole minutes count, so 23:59:30 meets a deadline of 23:59."""
    by = max(0, (to_stored(submitted) - to_stored(due)) // MINUTE) * MINUTE
    if by <= policy.grace_minutes * MINUTE:
        return Lateness(by)
    # By the clock on the wall, so that the night when the clocks go back does not cost a second day.
    on_the_clock = (submitted.replace(tzinfo=None) - due.replace(tzinfo=None)) // MINUTE * MINUTE
    return Lateness(by, max(1, math.ceil(on_the_clock / DAY)))


def policy_in_words(policy: LatePolicy) -> str | None:
    if not policy.percent_per_day or not policy.cap_percent:
        return None
    work = f"work more than {policy.grace_minutes:g} minutes late" if policy.grace_minutes else "late work"
    cap = f", up to {policy.cap_percent:g}%" if policy.cap_percent < 100 else ""
    return f"{work} loses {policy.percent_per_day:g}% of the assignment's points for each day begun{cap}"
