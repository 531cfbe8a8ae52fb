"""The little of each result that decides a student's status, remembered while result.json is untouched."""

import json
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from autograder.model.results import Result
from autograder.store.course import ANY, RESULT_FILE, Course
from autograder.store.stamps import Memo, stamp_of_file

# The file's stamp, the result's fingerprint and timestamp, and the rest of its gist as JSON.
_Known = tuple[str, str, datetime | None, str]


class Score(NamedTuple):
    score: float
    max: float


class Gist(NamedTuple):
    """It stands in for a `Result`, whose names it uses."""

    fingerprint: str
    timestamp: datetime | None
    status: str
    grader: str
    settled: str
    # Only whether there are any.
    flags: bool
    exercises: dict[str, Score]
    # Only the blank ones.
    answers: dict[str, str]


class Gists:
    def __init__(self, course: Course, assignment_id: str) -> None:
        self._course, self._id = course, assignment_id
        self._file = str(course.autograded(ANY, assignment_id) / RESULT_FILE)
        self._memo: Memo[_Known] = Memo(course, f"{assignment_id}.gists", _Known)

    def of(self, student: str) -> Gist | None:
        """None if there is no result in today's format."""
        stamp = stamp_of_file(self._file.replace(ANY, student))
        old_stamp, fingerprint, timestamp, scores = self._memo.known.get(student, ("", "", None, ""))
        if not stamp or stamp != old_stamp:
            result = self._course.result(student, self._id)
            if result is None or result.format != 2:
                return None
            fingerprint, timestamp, scores = result.fingerprint, result.timestamp, _scores_in(result)
            self._memo.keep(student, (stamp, fingerprint, timestamp, scores))
        try:
            return Gist(fingerprint, timestamp, *_read_scores(scores))
        except (ValueError, TypeError, AttributeError):
            # The cache is damaged.
            return None

    def save(self) -> None:
        # A result that had only just been written could not be stamped, and by now it can.
        for student in [student for student, (stamp, *_) in self._memo.known.items() if not stamp]:
            self.of(student)
        self._memo.save()


def _scores_in(result: Result) -> str:
    scores = {name: (verdict.score, verdict.max) for name, verdict in result.exercises.items()}
    blank = [name for name, text in result.answers.items() if not text]
    return json.dumps([result.status, result.grader, result.settled, bool(result.flags), scores, blank])


@lru_cache(maxsize=1024)
def _read_scores(text: str) -> tuple[str, str, str, bool, dict[str, Score], dict[str, str]]:
    """Many students have the same."""
    status, grader, settled, flags, scores, blank = json.loads(text)
    return (
        status,
        grader,
        settled,
        flags,
        {n: Score(*each) for n, each in scores.items()},
        dict.fromkeys(blank, ""),
    )
