"""Sends the queued grades, and records what became of each."""

import contextlib
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from autograder.course.quizzes.marks import now
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.lms_grades import (
    Delivery,
    GradeColumn,
    Graded,
    due_deliveries,
    read_deliveries,
    save_deliveries,
)
from autograder.lti.columns import check_column, find_or_make
from autograder.lti.service_calls import ServiceFailure, Services
from autograder.lti.spec import SCORES_SCOPE
from autograder.store.course import Course

BATCH = 50
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=1)
# After this many in a row that the LMS neither took nor refused, it is taken to be down.
MOST_UNANSWERED = 3
_KIND = "application/vnd.ims.lis.v1.score+json"
_CANVAS = "https://canvas.instructure.com/lti/submission"
_MAY_BE_DELETED = 403, 404, 410


def wait_after(tries: int) -> timedelta:
    return min(FIRST_WAIT * (1 << min(tries - 1, 20)), LONGEST_WAIT)


def send_batch(
    course: Course, services: Services, graded: Graded, column: GradeColumn, must_stop: Callable[[], bool]
) -> bool:
    """Some of one column's. False if the LMS seems to be down."""
    among = services.bound.among
    with reading(course) as db:
        batch = due_deliveries(db, among, graded, now(), BATCH)
    if not column.url:
        # Grades that were to be taken back went with the column that held them.
        if not (grades := [each.grade for each in batch if each.grade]):
            _record(course, among, graded, batch, dict.fromkeys(each.account for each in batch))
            return True
        try:
            column = find_or_make(course, services, graded, grades[0].out_of)
        except ServiceFailure as failure:
            why = f"No column could be found or made. {failure}"
            _record(course, among, graded, batch, {each.account: _failed(each, why) for each in batch})
            return failure.is_refusal
    if column.stopped:
        return True
    begun = {each.account: _begun(each, column.url) for each in batch}
    _record(course, among, graded, batch, begun)
    outcomes: dict[str, Delivery | None] = {each.account: each for each in batch}
    unanswered, is_in_doubt = 0, False
    for each in batch:
        if unanswered == MOST_UNANSWERED or must_stop():
            break
        sent = begun[each.account]
        try:
            services.post(SCORES_SCOPE, _scores_url(column.url), _KIND, score_message(sent))
        except ServiceFailure as failure:
            outcomes[each.account] = _failed(each if failure.is_refusal else sent, str(failure))
            unanswered = 0 if failure.is_refusal else unanswered + 1
            is_in_doubt |= failure.status in _MAY_BE_DELETED
        else:
            outcomes[each.account], unanswered = _through(sent), 0
    _record(course, among, graded, list(begun.values()), outcomes)
    if is_in_doubt:
        # The failure is recorded, and the next try checks again.
        with contextlib.suppress(ServiceFailure):
            check_column(course, services, graded, column)
    return unanswered < MOST_UNANSWERED


def score_message(delivery: Delivery) -> dict[str, Any]:
    # An LMS refuses a time that is not after the cell's last change, so each attempt has its own.
    message: dict[str, Any] = {"userId": delivery.account, "timestamp": _written(now())}
    if (grade := delivery.grade) is None:
        return message | {
            "activityProgress": "Initialized",
            "gradingProgress": "NotReady",
            _CANVAS: {"new_submission": False},
        }
    message |= {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
    message |= {"scoreGiven": grade.score, "scoreMaximum": grade.out_of}
    # Otherwise Canvas takes every score for a new attempt, made when it arrived and so late.
    if grade.handed_in is None or grade.handed_in == delivery.told_of:
        return message | {_CANVAS: {"new_submission": False}}
    time = _written(min(grade.handed_in, now()))
    return message | {
        "submission": {"submittedAt": time},
        _CANVAS: {"new_submission": True, "submitted_at": time},
    }


def _begun(delivery: Delivery, url: str) -> Delivery:
    return delivery if delivery.url == url else delivery.but(url=url, told_of=None)


def _through(delivery: Delivery) -> Delivery | None:
    if delivery.grade is None:
        return None
    return delivery.but(due=None, failure="", tries=0, told_of=delivery.grade.handed_in)


def _failed(delivery: Delivery, why: str) -> Delivery:
    tries = delivery.tries + 1
    return delivery.but(failure=why, tries=tries, due=now() + wait_after(tries))


def _record(
    course: Course, among: str, graded: Graded, before: list[Delivery], after: Mapping[str, Delivery | None]
) -> None:
    """None forgets one. Any that was renamed, erased or changed meanwhile is left as it is."""
    if not (changed := [each for each in before if after[each.account] != each]):
        return
    with writing(course) as db:
        stored = read_deliveries(db, among, graded, {each.student for each in changed})
        new = {each.account: after[each.account] for each in changed if stored.get(each.account) == each}
        save_deliveries(db, among, graded, filter(None, new.values()), [key for key in new if not new[key]])


def _scores_url(url: str) -> str:
    """Moodle's addresses end in a query."""
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()


def _written(time: datetime) -> str:
    return time.replace(tzinfo=UTC).isoformat(timespec="milliseconds")
