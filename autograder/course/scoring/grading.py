"""Grades what is new or changed.

The gradebook is committed before a result is stored, and a submission counts as graded only once both are
there. So a run that is cut short at any point is finished by the next one. A result from an older grader
stands until a regrade is asked for.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from autograder.course.scoring.batches import in_batches
from autograder.course.scoring.graded_folder import prepare_notebooks, store_result
from autograder.course.scoring.recording import (
    amend,
    answers_in,
    catch_up,
    keeping_deadlines,
    look,
    update_cells,
)
from autograder.course.scoring.renaming import follow_rename
from autograder.course.scoring.stored import StoredResults
from autograder.course.scoring.unplaced import unplaced
from autograder.course.standing import with_reopened
from autograder.engine import Runner
from autograder.errors import Held
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.book import Book, read_book
from autograder.gradebook.cells import set_cells
from autograder.gradebook.connection import reading
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import marks_of, note_new_marks
from autograder.gradebook.scores import holds, record
from autograder.model.answers import Answers
from autograder.model.assignment import Assignment
from autograder.model.results import Result
from autograder.model.settlement import Settlement
from autograder.model.versions import this_grader
from autograder.store.changes import Change, changes
from autograder.store.course import Course
from autograder.submission.files import Submission, is_named_as_notebook

BATCH = 25
BATCH_SECONDS = 2


def grade(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> dict[str, Result]:
    """Returns the result of each of `students`, or of every submitter, whether or not it is new."""
    assignment = course.assignment(assignment_id)
    with course.lock():
        # A site grades each submission as it arrives, and a copy for each would be too many.
        pause = 0 if students is None else SECONDS_BETWEEN_WHILE_MARKING
        back_up(course, pause)
        follow_rename(course, assignment)
        run = _Run(course, assignment, engine, students, force)
        book = catch_up(course, assignment, run.book, run.stored)
        results = dict(run.standing)
        if run.stale or not all(holds(book, student, result) for student, result in results.items()):
            fresh = run.grade_each(run.stale, "Grading")
            update_cells(course, assignment, run.points, may_drop_marks=force)
            book = look(course, assignment, run.students)
            lost = (run.again(s, result) for s, result in run.standing.items() if not holds(book, s, result))
            for batch in in_batches(itertools.chain(lost, fresh), BATCH, BATCH_SECONDS):
                run.keep(batch)
                results |= {each.student: each.result for each in batch}
            book = look(course, assignment, run.students)
        run.stored.remember(results)
        if book is not run.book:
            back_up(course, pause)
    for student in results.keys() & book.entries.keys():
        results[student] = with_reopened(results[student], marks_of(book, book.entries[student]))
    return dict(sorted((results | run.held).items()))


def preview(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> tuple[dict[str, Result], list[Change]]:
    """What grading would give, and who would move. It tries an older grader's results too. Writes nothing."""
    assignment = course.assignment(assignment_id)
    run = _Run(course, assignment, engine, students, force)
    older = from_older_graders(run.standing)
    fresh = {each.student: each.result for each in run.grade_each([*run.stale, *older], "Trying")}
    moved: list[Change] = []
    if run.stale:
        with reading(course) as db:
            book = read_book(db, assignment.id, assignment)
            moved += set_cells(db, book, course.id, assignment, run.points, force).changes
    for student, new in sorted(fresh.items()):
        old = run.stored[student].result
        first = Change(student, "(all)", "", new.score_in_words, "not yet graded")
        for change in changes(student, old, new) if old else [first]:
            moved.append(
                change._replace(why=f"only with --force: {change.why}") if student in older else change
            )
    return dict(sorted((run.standing | fresh | run.held).items())), moved


def from_older_graders(results: Mapping[str, Result]) -> list[str]:
    """The students whose scores came from other software than is now installed."""
    return [
        s for s, result in results.items() if result.status == "graded" and result.grader != this_grader()
    ]


def automatic_points(
    assignment: Assignment, engine: Runner, known: Iterable[Result] = ()
) -> dict[str, float]:
    """Those of each autograded question. A current result among the `known` saves loading the checks."""
    questions = {name: q.points for name, q in assignment.questions.items() if not q.is_by_hand}
    if assignment.checks:
        stated = (result.points for result in known if result.points.keys() == questions.keys())
        checked = next(stated, None) or engine.jobs.points(assignment)
        return {name: checked.get(name, points or 0.0) for name, points in questions.items()}
    return {name: points or 0.0 for name, points in questions.items()}


def as_chosen(submission: Submission, settlement: Settlement | None) -> Submission:
    """Without the other notebooks, where staff have chosen one."""
    if not (settlement and settlement.notebook and settlement.work == submission.fingerprint("")):
        return submission
    files = submission.unpacked.files.items()
    own = {
        path: content
        for path, content in files
        if path == settlement.notebook or not is_named_as_notebook(path)
    }
    return replace(submission, files=own)


class _Graded(NamedTuple):
    student: str
    result: Result
    # None for a held result.
    answers: Answers | None


class _Run:
    """One run's students, sorted into those whose result stands, those to grade, and those who cannot be."""

    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        engine: Runner,
        students: Iterable[str] | None,
        force: bool,
    ) -> None:
        self._course, self._assignment, self._engine = course, assignment, engine
        self.students = None if students is None else set(students)
        self.book = look(course, assignment, self.students)
        self.stored = StoredResults(course, assignment, self.book)
        held, strangers = unplaced(course, self.book)
        self.held = {s: result for s, result in held.items() if self.students is None or s in self.students}
        self.standing: dict[str, Result] = {}
        self.stale: list[str] = []
        for student in (s for s in course.submitters(assignment.id, self.students) if s not in strangers):
            result, is_current, has_files, _ = self.stored[student]
            if result and is_current and has_files and not force and self._is_final(student, result):
                self.standing[student] = result
            else:
                self.stale.append(student)

    @cached_property
    def points(self) -> dict[str, float]:
        return automatic_points(self._assignment, self._engine, self.standing.values())

    def grade_each(self, students: list[str], label: str) -> Iterator[_Graded]:
        """Starts at once."""
        if not students:
            return iter(())
        from autograder.progress import with_progress

        # The points are asked for first, or that job would wait behind the whole class.
        points = self._engine.submit(lambda: self.points)
        graded = self._engine.map(self._grade_one, students)
        prepare_notebooks(self._assignment)
        points.result()
        return (each for _, each in with_progress(graded, f"{label} {self._assignment.id}", len(students)))

    def again(self, student: str, result: Result) -> _Graded:
        """A result that stands, to be put into a gradebook that lacks it."""
        return self._with_answers(student, self._course.submission(student, self._assignment.id), result)

    def keep(self, batch: list[_Graded]) -> None:
        course, assignment, students = self._course, self._assignment, [each.student for each in batch]
        steps = note_new_marks, partial(self._record, batch), keeping_deadlines(course, assignment)
        amend(course, assignment, students, *steps)
        for student, result, _ in batch:
            if student not in self.standing:
                store_result(course, assignment, student, result)

    def _record(self, batch: list[_Graded], edits: Edits, book: Book) -> None:
        for student, result, answers in batch:
            record(edits, book, student, result, answers)
            edits.changes += changes(student, self.stored[student].result, result)

    def _is_final(self, student: str, result: Result) -> bool:
        settlement = self.book.settlements.get(student)
        if settlement or result.settled:
            settlement = self._settlement(student, self._course.submission(student, self._assignment.id))
            if result.settled != str(settlement or ""):
                return False
        # A hold has no score to protect, and a newer grader may get past its cause.
        return result.status == "graded" or (not result.retry and result.grader == this_grader())

    def _settlement(self, student: str, submission: Submission) -> Settlement | None:
        settlement = self.book.settlements.get(student)
        return settlement if settlement and settlement.work == submission.fingerprint("") else None

    def _grade_one(self, student: str) -> _Graded:
        assignment, submission = self._assignment, self._course.submission(student, self._assignment.id)
        settlement = self._settlement(student, submission)
        try:
            result = self._engine.jobs.grade(assignment, as_chosen(submission, settlement))
        except Held as held:
            result = Result(status="held", reason=str(held), retry=True)
        result.exercises = {
            n: verdict for n, verdict in result.exercises.items() if n in assignment.questions
        }
        if settlement:
            result = settlement.apply(result, self.points)
        result.fingerprint, result.grader = submission.fingerprint(assignment.fingerprint), this_grader()
        result.timestamp = submission.timestamp
        return self._with_answers(student, submission, result)

    def _with_answers(self, student: str, submission: Submission, result: Result) -> _Graded:
        is_graded = result.status == "graded"
        return _Graded(
            student, result, answers_in(self._assignment, submission, result) if is_graded else None
        )
