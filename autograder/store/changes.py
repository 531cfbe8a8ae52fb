"""Who moved in a regrade, and why."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from autograder.model.results import Result, Verdict
from autograder.store.course import Course
from autograder.store.tables import write_safe_rows

FILE_NAME = "score-changes.csv"


class Change(NamedTuple):
    student: str
    exercise: str
    old: str
    new: str
    why: str


def changes(student: str, old: Result | None, new: Result) -> Iterator[Change]:
    """A first grading is not a change."""
    if old is None or old.status == new.status == "held":
        return
    if old.status != new.status:
        why = new.reason or new.settled or "no longer held"
        yield Change(student, "(all)", old.score_in_words, new.score_in_words, why)
        return
    for name in old.exercises | new.exercises:
        before, after = old.exercises.get(name), new.exercises.get(name)
        if _marks(before) == _marks(after):
            continue
        if old.settled != new.settled and new.settled:
            why = new.settled
        elif not (before and after):
            why = "exercise added" if after else "exercise removed"
        elif old.grader == new.grader and (old.answers, old.helpers) != (new.answers, new.helpers):
            why = "the submission changed"
        else:
            why = "; ".join(_check_changes(before, after)) or _otherwise(old, new)
        yield Change(student, name, _marks(before), _marks(after), why)


def log_changes(course: Course, assignment_id: str, moved: Iterable[Change]) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    if rows := [[now, assignment_id, *change] for change in moved]:
        with (course.root / FILE_NAME).open("a", newline="", encoding="utf-8") as file:
            header = [] if file.tell() else [["time", "assignment", *Change._fields]]
            file.write(write_safe_rows(header + rows))


def _otherwise(old: Result, new: Result) -> str:
    return "the assignment changed" if old.grader == new.grader else f"it was last graded by {old.grader}"


def _marks(verdict: Verdict | None) -> str:
    # Not "2/3", which a spreadsheet reads as a date.
    return f"{verdict.score:g} of {verdict.max:g}" if verdict else ""


def _check_changes(before: Verdict, after: Verdict) -> Iterator[str]:
    olds, news = ({check.name: check for check in verdict.checks} for verdict in (before, after))
    for name in olds | news:
        old, new = olds.get(name), news.get(name)
        if new is None:
            yield f"{name} was dropped"
        elif old is None:
            yield f"{name} was added and {'passes' if new.passed else 'fails'}"
        elif old.passed != new.passed:
            yield f"{name} now {'passes' if new.passed else 'fails'}"
        elif old.points != new.points:
            yield f"{name} is now worth {new.points:g}, not {old.points:g}"
