"""Commits a run's results, each only if the work, the master and any settlement are those that were graded.

The gradebook is committed before a result is stored, and a submission counts as graded only once both are
there. So a run that is cut short at any point is finished by the next one.
"""

import os
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from autograder.course.scoring.graded_folder import basis, stamp_of, store_result
from autograder.course.scoring.recording import amend, keeping_deadlines, update_cells
from autograder.course.scoring.stored import StoredResults
from autograder.course.standing import with_reopened
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import marks_of, note_new_marks
from autograder.gradebook.review import recall_marks
from autograder.gradebook.rulings import moved_by_work
from autograder.gradebook.scores import record
from autograder.model.answers import Answers
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.model.results import Result
from autograder.store.changes import changes
from autograder.store.course import RESULT_FILE, Course


class Graded(NamedTuple):
    student: str
    result: Result
    # None for a held result.
    answers: Answers | None
    # False for a result that is stored already, and that only the gradebook lacks.
    is_new: bool = True


class Committer:
    def __init__(
        self, course: Course, assignment: Assignment, book: Book, stored: StoredResults, may_drop_marks: bool
    ) -> None:
        """`book` and `stored` are as the run found them."""
        self._course, self._assignment, self._book, self._stored = course, assignment, book, stored
        self._may_drop_marks = may_drop_marks
        # For the history, with the first commit.
        self.actions: list[Action] = []
        self._stamps: dict[str, object] = {}
        self._committed: list[str] = []

    def watch(self, student: str) -> None:
        """Call it before their stored result is read."""
        self._stamps[student] = self._stamp(student)

    def is_overtaken(self, student: str) -> bool:
        """Whether another run has stored a result for them meanwhile."""
        return self._stamp(student) != self._stamps[student]

    def commit(self, batch: list[Graded], points: Mapping[str, float]) -> dict[str, Result] | None:
        """Returns the results that now count, or None if the master has changed."""
        course, assignment, students = self._course, self._assignment, [each.student for each in batch]
        with course.lock(assignment.id, students):
            if course.assignment(assignment.id).fingerprint != assignment.fingerprint:
                return None
            # Each time, since a gradebook that has been restored may have other cells.
            book = update_cells(course, assignment, points, self._may_drop_marks, students)
            results, ours = {}, []
            for each in (each for each in batch if self._is_still_true(each, book)):
                student, result = each.student, each.result
                if not self.is_overtaken(student):
                    results[student] = result
                    ours.append(each)
                elif (theirs := course.result(student, assignment.id)) and basis(theirs) == basis(result):
                    results[student] = theirs
            if ours:
                first = {s for s in results if not (old := self._stored[s].result) or old.status == "held"}
                deadlines = keeping_deadlines(course, assignment, first)
                recall = partial(recall_marks, coming={each.student: each.answers for each in ours})
                steps = note_new_marks, recall, partial(self._record, ours), deadlines
                book = amend(course, assignment, results, *steps)
            for each in (each for each in ours if each.is_new):
                store_result(course, assignment, each.student, each.result)
                self._committed.append(each.student)
        return as_shown(book, results)

    def remember(self) -> None:
        """Save the new fingerprints. Not with those of the run's start, which may name someone now erased."""
        if committed := self._course.submitters(self._assignment.id, self._committed):
            StoredResults(self._course, self._assignment, self._book, set(committed)).remember(committed)

    def _is_still_true(self, graded: Graded, now: Book) -> bool:
        course, assignment, student = self._course, self._assignment, graded.student
        work = course.submission(student, assignment.id)
        return (
            os.path.lexists(course.submitted(student, assignment.id))
            and work.fingerprint(assignment.fingerprint) == graded.result.fingerprint
            and now.settlements.get(student) == self._book.settlements.get(student)
            and (student in now.roster or student not in self._book.roster)
        )

    def _record(self, batch: list[Graded], edits: Edits, book: Book) -> None:
        edits.actions += self.actions
        self.actions = []
        for student, result, answers, _ in batch:
            record(edits, book, student, result, answers)
            old = self._stored[student].result
            edits.changes += [*changes(student, old, result), *moved_by_work(book, student, old, result)]

    def _stamp(self, student: str) -> object:
        return stamp_of(self._course.autograded(student, self._assignment.id) / RESULT_FILE)


def as_shown(book: Book, results: Mapping[str, Result]) -> dict[str, Result]:
    return {
        s: with_reopened(result, marks_of(book, book.entries[s])) if s in book.entries else result
        for s, result in results.items()
    }
