"""Grades what is new or changed.

No lock is held while students' code runs, so a student whose result is no longer true when it comes is
started again. A result from an older grader stands until a regrade is asked for.
"""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from autograder.course.hand_in_log import tell_of_work
from autograder.course.scoring.batches import in_batches
from autograder.course.scoring.committing import Committer, Graded, as_shown
from autograder.course.scoring.graded_folder import prepare_notebooks, stamp_of
from autograder.course.scoring.recording import answers_in, book_of, catch_up
from autograder.course.scoring.renaming import follow_rename
from autograder.course.scoring.stored import StoredResults
from autograder.course.scoring.unplaced import unplaced
from autograder.engine import Need, Runner, Unwanted
from autograder.errors import CourseError, Held
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.book import read_book
from autograder.gradebook.cells import set_cells
from autograder.gradebook.connection import reading
from autograder.gradebook.scores import holds
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.model.results import Result
from autograder.model.settlement import Settlement
from autograder.model.versions import this_grader
from autograder.store.changes import ALL_QUESTIONS, Change, changes
from autograder.store.course import Course
from autograder.submission.files import Submission, is_named_as_notebook

BATCH = 25
# How long a result waits for others to be committed with: in a whole class's run, and where a person waits.
BATCH_SECONDS, PROMPT_SECONDS = 2, 0.25
# How often a run starts again on what was changed under it.
MOST_ROUNDS = 5


def grade(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> dict[str, Result]:
    """Returns the result of each of `students`, or of every submitter, whether or not it is new."""
    groups = grade_in_groups(course, assignment_id, engine, students, force)
    return dict(sorted(pair for group in groups for pair in group.items()))


def grade_in_groups(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> Iterator[dict[str, Result]]:
    """The same results, a few at a time as they are committed, so that none waits for a slow one."""
    chosen = None if students is None else set(students)
    # A site grades each submission as it arrives, and a copy for each would be too many.
    pause = 0 if chosen is None else SECONDS_BETWEEN_WHILE_MARKING
    is_batch = chosen is None or len(chosen) > BATCH
    for _ in range(MOST_ROUNDS):
        assignment = course.assignment(assignment_id)
        with course.lock(assignment.id, ()):
            back_up(course, pause)
        follow_rename(course, assignment)
        with course.lock(assignment.id, ()):
            # It may have been renamed while the lock was awaited.
            course.assignment_ids(assignment.id)
            run = _Run(course, assignment, engine, chosen, force, is_batch)
            book = catch_up(course, assignment, run.book, run.stored)
            run.stored.remember(run.standing)
        lost = {s: result for s, result in run.standing.items() if not holds(book, s, result)}
        ready = as_shown(book, {s: result for s, result in run.standing.items() if s not in lost}) | run.held
        # Work that is in the wrong place may have a result too, and its hold comes first.
        left = {*lost, *run.stale}
        if ready:
            yield ready
        for group in run.grade_and_keep(lost) if left else ():
            left -= group.keys()
            if group := {s: result for s, result in group.items() if s not in run.held}:
                yield group
        if book is not run.book or lost or run.stale:
            with course.lock(assignment.id, ()):
                run.committer.remember()
                back_up(course, pause)
        if not left:
            return
        # The settings may be what has changed, and a copy reads them again.
        course, chosen = replace(course), left
    raise CourseError(
        f"{assignment_id}, or the work of {min(left)}, kept changing while it was being graded. Grade again."
    )


def preview(
    course: Course,
    assignment_id: str,
    engine: Runner,
    students: Iterable[str] | None = None,
    force: bool = False,
) -> tuple[dict[str, Result], list[Change]]:
    """What grading would give, and who would move. It tries an older grader's results too. Writes nothing."""
    assignment = course.assignment(assignment_id)
    run = _Run(course, assignment, engine, students, force, is_batch=True)
    older = from_older_graders(run.standing)
    fresh = {each.student: each.result for each in run.grade_each([*run.stale, *older], "Trying")}
    moved: list[Change] = []
    if run.stale:
        with reading(course) as db:
            book = read_book(db, assignment.id, assignment)
            moved += set_cells(db, book, course.id, assignment, run.points, force).changes
    for student, new in sorted(fresh.items()):
        old = run.stored[student].result
        first = Change(student, ALL_QUESTIONS, "", new.score_in_words, "not yet graded")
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
        checked = next(stated, None) or engine.points(assignment)
        return {name: checked.get(name, points or 0.0) for name, points in questions.items()}
    return {name: points or 0.0 for name, points in questions.items()}


def as_chosen(submission: Submission, settlement: Settlement | None) -> Submission:
    """Without the other notebooks, where staff have chosen one."""
    if not (settlement and settlement.notebook and submission.in_force(settlement)):
        return submission
    files = submission.unpacked.files.items()
    own = {
        path: content
        for path, content in files
        if path == settlement.notebook or not is_named_as_notebook(path)
    }
    return replace(submission, files=own)


class _Run:
    """One run's students, sorted into those whose result stands, those to grade, and those who cannot be."""

    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        engine: Runner,
        students: Iterable[str] | None,
        force: bool,
        is_batch: bool,
    ) -> None:
        self._course, self._assignment, self._engine = course, assignment, engine
        self._is_batch = is_batch
        self.students = None if students is None else set(students)
        self.book = book_of(course, assignment, self.students)
        submitters = set(course.submitters(assignment.id))
        self.stored = StoredResults(course, assignment, self.book, submitters)
        held, strangers = unplaced(course, self.book, submitters, among=self.students)
        self.held = {s: result for s, result in held.items() if self.students is None or s in self.students}
        self.standing: dict[str, Result] = {}
        self.stale: list[str] = []
        self.committer = Committer(course, assignment, self.book, self.stored, may_drop_marks=force)
        for student in sorted(
            (submitters if self.students is None else submitters & self.students) - strangers
        ):
            self.committer.watch(student)
            result, is_current, has_files, _ = self.stored[student]
            if result and is_current and has_files and not force and self._is_final(result):
                self.standing[student] = result
            else:
                self.stale.append(student)
        if students is None and self.stale:
            which = "again" if force else "where its work was new or changed"
            self.committer.actions.append(Action(f"Graded the class {which}"))

    @cached_property
    def points(self) -> dict[str, float]:
        return automatic_points(self._assignment, self._engine, self.standing.values())

    def grade_each(self, students: list[str], label: str) -> Iterator[Graded]:
        """Starts at once."""
        if not students:
            return iter(())
        from autograder.progress import with_progress

        # The points are asked for first, or that job would wait behind the whole class.
        points = self._engine.submit(lambda: self.points)
        graded = self._engine.map(self._grade_latest, students)
        if self._is_batch:
            prepare_notebooks(self._assignment)
        points.result()
        shown = with_progress(graded, f"{label} {self._assignment.id}", len(students))
        return (each for _, each in shown if each)

    def grade_and_keep(self, lost: Mapping[str, Result]) -> Iterator[dict[str, Result]]:
        """`lost` are results that stand, to be put into a gradebook that lacks them."""
        course, assignment = self._course, self._assignment
        fresh, points = self.grade_each(self.stale, "Grading"), self.points
        again = (self._with_answers(s, course.submission(s, assignment.id), lost[s]) for s in lost)
        # A batch of nobody, so that a master which the gradebook refuses is reported at once.
        if self._is_batch and self.committer.commit([], points) is None:
            return
        seconds = BATCH_SECONDS if self._is_batch else PROMPT_SECONDS
        for batch in in_batches(itertools.chain(again, fresh), BATCH, seconds):
            if (committed := self.committer.commit(batch, points)) is None:
                return
            for student, result in committed.items():
                if student not in lost:
                    tell_of_work(
                        result.status, course, student, assignment.id, result.timestamp, why=result.reason
                    )
            yield committed

    def _is_final(self, result: Result) -> bool:
        # A hold has no score to protect, and a newer grader may get past its cause.
        return result.status == "graded" or (not result.retry and result.grader == this_grader())

    def _grade_latest(self, student: str) -> Graded | None:
        """None if the work has gone, or if another run has just graded it."""
        course, assignment = self._course, self._assignment
        if self._is_batch and self.committer.is_overtaken(student):
            return None
        while stamp := stamp_of(course.submitted(student, assignment.id)):
            with contextlib.suppress(Unwanted):
                return self._grade_one(student, stamp)
        return None

    def _grade_one(self, student: str, stamp: object) -> Graded:
        """Raises `Unwanted` if the work is replaced, so that mended work does not wait for its own loop."""
        assignment, folder = self._assignment, self._course.submitted(student, self._assignment.id)
        submission = self._course.submission(student, assignment.id)
        jobs = self._engine.jobs_for(Need(self._is_batch, is_wanted=lambda: stamp_of(folder) == stamp))
        settlement = submission.in_force(self.book.settlements.get(student))
        try:
            result = jobs.grade(assignment, as_chosen(submission, settlement))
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

    def _with_answers(self, student: str, submission: Submission, result: Result) -> Graded:
        is_graded = result.status == "graded"
        answers = answers_in(self._assignment, submission, result) if is_graded else None
        return Graded(student, result, answers, is_new=student not in self.standing)
