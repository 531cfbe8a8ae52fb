"""One line of the site's log for each thing that happens to a hand-in. docs/serving.md lists them."""

import json
import logging
import re
from datetime import datetime
from typing import Literal

from autograder.store.course import Course
from autograder.store.receipts import receipts_of

# Only `bvkit serve` turns it on.
log = logging.getLogger(__name__)

Event = Literal[
    "received", "repeat", "refused", "asked", "cancelled", "undone", "put-back", "chosen",
    "graded", "held", "failed", "replaced", "feedback-given",
]  # fmt: skip
_PLAIN = re.compile(r"[\w.+@:-]+", re.ASCII)
_LONGEST_VALUE = 300


def tell(event: Event, student: str, assignment_id: str, receipt: str = "", **details: str) -> None:
    """`receipt` is the hand-in's key. Any value may be a stranger's text."""
    fields = {"student": student or "-", "assignment": assignment_id, "receipt": receipt or "-"}
    fields |= {name: value for name, value in details.items() if value}
    line = " ".join(f"{name}={_quoted(value)}" for name, value in fields.items())
    log.info("hand-in %s %s", event, line, extra={"event": event, "student": student})


def tell_of_work(
    event: Event, course: Course, student: str, assignment_id: str, time: datetime | None, **details: str
) -> None:
    """Of the work that was handed in at that time."""
    if log.isEnabledFor(logging.INFO):
        keys = (each.key for each in receipts_of(course, student, assignment_id) if each.time == time)
        tell(event, student, assignment_id, next(keys, ""), **details)


def _quoted(value: str) -> str:
    value = value[:_LONGEST_VALUE]
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
