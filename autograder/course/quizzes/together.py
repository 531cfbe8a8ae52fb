"""Lets a room of students share transactions.

SQLite takes one writer at a time, and each waits for the disk. So whoever's turn it is also writes for all
who are waiting, and the busier the room is, the less each change costs.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from autograder.course.quizzes.marks import QuizSheet, changing
from autograder.store.course import Course

T = TypeVar("T")
_CAUSE = "the quiz was sat on the site"


class _Queued(NamedTuple):
    student: str
    change: Callable[[QuizSheet], Any]
    outcome: Future[Any]


# Both are by course and assignment.
_waiting: dict[tuple[Path, str], list[_Queued]] = defaultdict(list)
_being_written: set[tuple[Path, str]] = set()
_turns = threading.Condition()


def change_own(course: Course, assignment_id: str, student: str, change: Callable[[QuizSheet], T]) -> T:
    """Returns once it is stored. `change` may run in another thread, and if it raises, nobody's is stored."""
    quiz, outcome = (course.root, assignment_id), Future[T]()
    with _turns:
        _waiting[quiz].append(_Queued(student, change, outcome))
        _turns.wait_for(lambda: outcome.done() or quiz not in _being_written)
        if outcome.done():
            return outcome.result()
        _being_written.add(quiz)
        batch = _waiting.pop(quiz)
    try:
        _write(course, assignment_id, batch)
    finally:
        with _turns:
            _being_written.remove(quiz)
            _turns.notify_all()
    return outcome.result()


def _write(course: Course, assignment_id: str, batch: list[_Queued]) -> None:
    try:
        with changing(course, assignment_id, {each.student for each in batch}, _CAUSE) as sheet:
            results = [each.change(sheet) for each in batch]
    except Exception as error:
        for each in batch:
            each.outcome.set_exception(error)
    else:
        for each, result in zip(batch, results, strict=True):
            each.outcome.set_result(result)
