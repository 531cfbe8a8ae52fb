"""Late penalties, by course.toml's policy or by the course's nbgrader plug-in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from autograder.errors import CourseError
from autograder.gradebook import tables
from autograder.gradebook.book import Book, Entry
from autograder.gradebook.deadlines import Deadlines, Setting
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import marks_of
from autograder.gradebook.slip_days import SlipDays
from autograder.model.results import STOCK
from autograder.model.standing import Mark, Standing
from autograder.store import config
from autograder.store.changes import ALL_QUESTIONS, Change
from autograder.store.course import Course
from autograder.store.lateness import Lateness
from autograder.store.times import to_stored


def late_plugin(course: Course) -> str:
    """The name of the one that nbgrader_config.py sets, or ""."""
    method = course.config.get("LateSubmissionPlugin", "penalty_method", "none")
    plugin = course.config.get("AssignLatePenalties", "plugin_class") or ("" if method == "none" else method)
    return getattr(plugin, "__name__", plugin)


class Penalties:
    def __init__(
        self, book: Book, deadlines: Deadlines, is_ordinary: bool, slip_days: SlipDays | None = None
    ) -> None:
        self._book, self._deadlines, self._is_ordinary = book, deadlines, is_ordinary
        self._course = course = deadlines.course
        self._has_plugin = bool(late_plugin(course))
        self._slip_days = slip_days or SlipDays(
            course, book.entries, book.term and book.term | {book.name: book}
        )
        if self._has_plugin and course.settings.late.slip_days:
            raise CourseError(
                f"Slip days cannot be used with the late plug-in that {config.FILE_NAME} sets. Remove the "
                "plug-in and set percent_per_day under [late] in course.toml, or set slip_days = 0."
            )
        if self._has_plugin and course.settings.late.percent_per_day:
            raise CourseError(
                f"There are two late policies: one in {config.FILE_NAME}, and one under [late] in "
                "course.toml. Remove one. nbgrader's 'zero' is percent_per_day = 100."
            )

    def lateness(self, student: str, timestamp: datetime | None) -> Lateness:
        """With the slip days that go to it."""
        return self._slip_days.cover(self._book.name, student, self._deadlines.lateness(student, timestamp))

    def of(self, student: str, marks: Mapping[str, Mark]) -> dict[str, float]:
        """By the id of the master's notebook, as nbgrader keeps them."""
        entry, policy = self._book.entries[student], self._course.settings.late
        if self._keeps_stock_penalty(student, entry):
            return {notebook: row.late_submission_penalty or 0.0 for notebook, row in entry.notebooks.items()}
        late, due = self.lateness(student, entry.timestamp), self._deadlines.due(student)
        # A plug-in is told of every second, as nbgrader tells it.
        by = entry.timestamp - to_stored(due) if entry.timestamp and due else late.by
        if by.total_seconds() <= 0:
            return {}
        points: dict[str, float] = defaultdict(float)
        scores: dict[str, float] = defaultdict(float)
        for name, cell in self._book.scored.items():
            points[cell.notebook_id] += cell.points
            scores[cell.notebook_id] += marks[name].score or 0.0
        if self._has_plugin:
            return {
                notebook: self._ask(student, score, by.total_seconds()) for notebook, score in scores.items()
            }
        return {notebook: late.penalty(policy, worth) for notebook, worth in points.items()}

    def set_all(
        self, edits: Edits, cause: Callable[[str], str] = lambda _: "", first_graded: Collection[str] = ()
    ) -> None:
        """Write each of the book's entries' penalties where nbgrader reads them, and record any that moves.

        `cause` says why a student's has. A first grading is no change, nor is one that a ruling overrides.
        """
        for student, entry in self._book.entries.items():
            is_late = self._deadlines.lateness(student, entry.timestamp).by or self._has_plugin
            if is_late or any(row.late_submission_penalty for row in entry.notebooks.values()):
                penalties = self.of(student, marks := marks_of(self._book, entry))
                old = round(sum(row.late_submission_penalty or 0.0 for row in entry.notebooks.values()), 4)
                new = round(sum(penalties.get(notebook, 0.0) for notebook in entry.notebooks), 4)
                if old != new and student not in first_graded and student not in self._book.rulings:
                    edits.changes.append(
                        _change(Standing(student, "pending", marks=marks), old, new, cause(student))
                    )
                for notebook, row in entry.notebooks.items():
                    if (penalty := penalties.get(notebook, 0.0)) != (row.late_submission_penalty or 0):
                        edits.change(tables.submitted_notebook, row.id, late_submission_penalty=penalty)

    def _keeps_stock_penalty(self, student: str, entry: Entry) -> bool:
        """A penalty that stock nbgrader gave stands, until the course's files say something about it."""
        is_stock = entry.graded.grader == STOCK if entry.graded else self._is_ordinary
        course = self._course
        has_own_date = self._deadlines.settings.get(student, Setting()).in_files is not None
        has_new_date = self._book.name in course.settings.due or student in self._book.deadlines_seen
        has_policy = course.settings.late.percent_per_day or course.settings.late.slip_days
        return is_stock and not (has_policy or has_own_date or has_new_date)

    def _ask(self, student: str, score: float, seconds: float) -> float:
        try:
            penalty = self._plugin.late_submission_penalty(student, score, seconds)
            return max(0.0, min(float(penalty or 0), score))
        except Exception as error:
            raise CourseError(
                f"The late plug-in that {config.FILE_NAME} sets failed for {student}: {error!r}. Mend it."
            ) from None

    @cached_property
    def _plugin(self) -> Any:
        from nbgrader.preprocessors import AssignLatePenalties

        with config.importing_from(self._course.root):
            step = AssignLatePenalties(config=self._course.nbgrader_config())
            step.init_plugin()
        return step.plugin_inst


def _change(standing: Standing, old: float, new: float, cause: str) -> Change:
    before, after = (
        f"{replace(standing, penalty=each).total:g} of {standing.out_of:g}" for each in (old, new)
    )
    why = ": ".join(filter(None, (f"late penalty from {old:g} to {new:g}", cause)))
    return Change(standing.student, ALL_QUESTIONS, before, after, why)
