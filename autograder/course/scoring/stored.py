"""What has been recorded for each submission, and whether it is for today's files and checks.

A result comes from result.json or, where there is none, from the scores in the gradebook.
"""

import copy
import json
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from typing import NamedTuple, cast

from autograder.gradebook.book import Book, Entry
from autograder.gradebook.marks import answers_shown
from autograder.model.answers import Pieces
from autograder.model.assignment import Assignment
from autograder.model.results import STOCK, Result, Verdict
from autograder.store import format_1
from autograder.store.course import Course
from autograder.store.gists import Gist, Gists
from autograder.store.stamps import Stamps
from autograder.submission.files import read_submission


class Stored(NamedTuple):
    result: Result | None = None
    is_current: bool = False
    # False once its folder in autograded/ has been deleted, which asks for it to be graded again.
    has_files: bool = False
    # The questions whose marks bvkit 0.1.0 had reopened.
    reopened: Sequence[str] = ()


class StoredResults:
    def __init__(
        self, course: Course, assignment: Assignment | None, book: Book, submitters: Set[str] | None = None
    ) -> None:
        """The assignment is None where only the gradebook still knows it."""
        self._course, self._assignment, self._book = course, assignment, book
        self._old = format_1.OldFingerprints(course, book.name)
        self._submitters = set(course.submitters(book.name)) if submitters is None else submitters
        self._stamps = Stamps(course, book.name)
        self._found: dict[str, Stored] = {}

    def of_book(self, book: Book) -> "StoredResults":
        """For another reading of the same assignment's rows."""
        other = copy.copy(self)
        other._book, other._found = book, {}
        return other

    def in_outline(self, student: str) -> Stored | None:
        """With a `Gist` for its result. None where only the whole of what is stored can tell."""
        if (gist := self._gists.of(student)) is None:
            is_stored = student in self._book.entries or self._course.result(student, self._book.name)
            return None if is_stored else Stored()
        return Stored(cast(Result, gist), self._is_current(student, gist), True)

    def __getitem__(self, student: str) -> Stored:
        if student not in self._found:
            self._found[student] = self._find(student)
        return self._found[student]

    def remember(self, students: Iterable[str]) -> None:
        """Save their fingerprints and gists, so that the next command or list need not read their files."""
        for student in students:
            if not self._found.get(student, Stored()).is_current:
                self._fingerprint(student)
            self._gists.of(student)
        self._stamps.save()
        self._gists.save()

    def _find(self, student: str) -> Stored:
        result, entry = self._course.result(student, self._book.name), self._book.entries.get(student)
        if result is None:
            return self._from_gradebook(student, entry) if entry else Stored()
        if result.format == 2:
            return Stored(result, self._is_current(student, result), True)
        result, reopened = format_1.convert(result)
        is_current = self._assignment is None
        if self._assignment and student in self._submitters:
            folder, old = self._course.submitted(student, self._book.name), self._old
            then = self._stamps.fingerprint(student, old.assignment, lambda: old.of(read_submission(folder)))
            is_current = result.fingerprint == then
            if is_current:
                result.fingerprint = self._fingerprint(student)
        return Stored(result, is_current, True, reopened)

    def _from_gradebook(self, student: str, entry: Entry) -> Stored:
        assignment, exercises, texts = self._assignment, {}, {}
        questions, is_whole = assignment.questions if assignment else {}, True
        for name, cell in self._book.scored.items():
            grade = entry.grades.get(cell.id)
            score, is_automatic = (
                grade and grade.auto_score,
                name in questions and not questions[name].is_by_hand,
            )
            if score is None and is_automatic and not (grade and grade.manual_score is not None):
                is_whole = False
            elif score is not None and (score or is_automatic):
                exercises[name] = Verdict(
                    score=score, max=cell.points, outcome="right" if score >= cell.points else "wrong"
                )
            elif score is not None:
                texts[name] = ""
        if not (is_whole or exercises):
            return Stored()
        result = Result(status="graded", exercises=exercises, timestamp=entry.timestamp)
        if entry.graded:
            result.fingerprint, result.grader = entry.graded.fingerprint, entry.graded.grader
            shown = answers_shown(entry)
            found = {name: text for name in self._book.scored if (text := shown.text(name))}
            is_current = self._is_for_today(student, result.fingerprint)
        else:
            result.grader = STOCK if assignment is None or assignment.runs_whole else format_1.GRADER
            found = self._answers_that_stock_graded(student) if result.grader == STOCK else {}
            is_current = is_whole and self._is_unchanged_since(student, result, found)
        result.answers = found | texts
        has_files = result.grader == STOCK and self._course.autograded(student, self._book.name).is_dir()
        return Stored(result, is_current, has_files)

    def _is_current(self, student: str, result: Result | Gist) -> bool:
        """After a restore or a full disk, its settlement may not be the one that is on record."""
        if not self._is_for_today(student, result.fingerprint):
            return False
        settlement = self._book.settlements.get(student)
        if not (settlement or result.settled) or self._assignment is None or student not in self._submitters:
            return True
        in_force = self._course.submission(student, self._book.name).in_force(settlement)
        return result.settled == str(in_force or "")

    def _is_for_today(self, student: str, fingerprint: str) -> bool:
        is_beyond_checking = self._assignment is None or student not in self._submitters
        return is_beyond_checking or fingerprint == self._fingerprint(student)

    def _is_unchanged_since(self, student: str, result: Result, answers: dict[str, str]) -> bool:
        """For scores that have no fingerprint. They are given today's if nothing shows a change."""
        if self._assignment is None or student not in self._submitters:
            return True
        submission = self._course.submission(student, self._book.name)
        if submission.timestamp and result.timestamp and submission.timestamp > result.timestamp:
            return False
        if not all(map(Pieces(submission.files).holds, answers.values())):
            return False
        result.fingerprint = submission.fingerprint(self._assignment.fingerprint)
        return True

    def _fingerprint(self, student: str) -> str:
        assert self._assignment
        course, name, master = self._course, self._book.name, self._assignment.fingerprint
        return self._stamps.fingerprint(
            student, self._context, lambda: course.submission(student, name).fingerprint(master)
        )

    @cached_property
    def _gists(self) -> Gists:
        return Gists(self._course, self._book.name)

    @cached_property
    def _context(self) -> str:
        assert self._assignment
        return f"{self._assignment.fingerprint}{self._course.config.directory['ignore']}"

    def _answers_that_stock_graded(self, student: str) -> dict[str, str]:
        """By question, or else by the cell's name."""
        answers = {}
        questions = self._assignment.questions.values() if self._assignment else ()
        names = {(question.notebook, question.cell.name): question.name for question in questions}
        for path in self._course.autograded(student, self._book.name).glob("*.ipynb"):
            try:
                for cell in json.loads(path.read_bytes())["cells"]:
                    if (marks := cell["metadata"].get("nbgrader", {})).get("solution"):
                        label = marks["grade_id"]
                        answers[names.get((path.stem, label), label)] = "".join(cell["source"])
            except (OSError, ValueError, LookupError, TypeError):
                continue
        return answers
