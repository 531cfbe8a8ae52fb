"""Who moved in a regrade, and why."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from autograder.model.history import FORMGRADER
from autograder.model.results import Result, Verdict
from autograder.store.course import Course
from autograder.store.places import SCORE_CHANGES
from autograder.store.tables import write_safe_rows

# In place of a score. The first two are for one that has never had a value.
NOT_GRADED, NOT_MARKED, TO_MARK = "not graded", "not marked", "to mark"
# In place of a question, for a change to the score of the whole assignment.
ALL_QUESTIONS = "(all)"
OTHER_WORK = "the submission changed"


class Change(NamedTuple):
    student: str
    exercise: str
    old: str
    new: str
    why: str

    @property
    def by(self) -> str:
        """Who made it, if not whoever is acting now."""
        return ""


class InFormgrader(Change):
    """One that bvkit has only now noticed. nbgrader does not say who made it."""

    @property
    def by(self) -> str:
        return FORMGRADER


def out_of(score: float, points: float) -> str:
    # Not "2/3", which a spreadsheet reads as a date.
    return f"{score:g} of {points:g}"


def changes(student: str, old: Result | None, new: Result) -> Iterator[Change]:
    if old is None:
        yield Change(
            student, ALL_QUESTIONS, NOT_GRADED, new.score_in_words, new.reason or new.settled or "graded"
        )
        return
    if old.status == new.status == "held":
        return
    if old.status != new.status:
        was_other_work = old.timestamp not in (None, new.timestamp)
        why = new.reason or new.settled or (OTHER_WORK if was_other_work else "no longer held")
        yield Change(student, ALL_QUESTIONS, old.score_in_words, new.score_in_words, why)
        return
    for name in old.exercises | new.exercises:
        before, after = old.exercises.get(name), new.exercises.get(name)
        if _marks(before) == _marks(after):
            continue
        is_other_work = (old.answers, old.helpers, old.timestamp) != (new.answers, new.helpers, new.timestamp)
        if old.settled != new.settled and (new.settled or not is_other_work):
            why = new.settled or "the settlement was undone"
        elif not (before and after):
            why = "exercise added" if after else "exercise removed"
        elif old.grader == new.grader and is_other_work:
            why = OTHER_WORK
        else:
            why = "; ".join(_check_changes(before, after)) or _otherwise(old, new)
        yield Change(student, name, _marks(before), _marks(after), why)


def log_changes(course: Course, assignment_id: str, moved: Iterable[Change]) -> None:
    """Only those that move an earlier score. The history has the rest."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    moved = (change for change in moved if change.old not in (NOT_GRADED, NOT_MARKED, change.new))
    if rows := [[now, assignment_id, *change] for change in moved]:
        with SCORE_CHANGES.at(course).open("a", newline="", encoding="utf-8") as file:
            header = [] if file.tell() else [["time", "assignment", *Change._fields]]
            file.write(write_safe_rows(header + rows))


def _otherwise(old: Result, new: Result) -> str:
    return "the assignment changed" if old.grader == new.grader else f"it was last graded by {old.grader}"


def _marks(verdict: Verdict | None) -> str:
    return out_of(verdict.score, verdict.max) if verdict else ""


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
