"""Settles a held submission without touching the student's files."""

from collections.abc import Mapping

from autograder.course.scoring.grading import as_chosen, automatic_points, grade
from autograder.course.scoring.recording import amend, book_of
from autograder.course.scoring.unplaced import unplaced
from autograder.engine import Runner
from autograder.errors import CourseError, Held, Outdated
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.gradebook.settlements import save_settlement
from autograder.model.assignment import Assignment
from autograder.model.history import Action
from autograder.model.results import Result, Verdict
from autograder.model.settlement import Settlement, shares_of
from autograder.store.course import Course
from autograder.store.times import stored_now
from autograder.submission.files import Submission, is_named_as_notebook

_CHANGED = "The work, its scores or its settlement has just changed, so nothing was done. Look at it again."


def settle(
    course: Course,
    assignment_id: str,
    student: str,
    engine: Runner,
    *,
    by: str = "",
    accept: bool = False,
    notebook: str | None = None,
    score: float | Mapping[str, float] | None = None,
    shown: Result | None = None,
) -> Result:
    """Decide a hold, until the submission changes. With no decision, withdraw the last. Returns the result.

    `accept` lets the scores reached count. `notebook` is the path of the one to grade. `score` is a total for
    the autograded questions, or some of their scores by name, which leaves the others as they were reached.
    Pass the result that was `shown` to whoever decides, and nothing is decided about any other.

        settle(course, "02-knn", "ang1", engine, by="ta1", score={"predict": 3})
    """
    hold = _Hold(course.acting(by), course.assignment(assignment_id), student, engine)
    if shown and decided_on(shown) != decided_on(hold.result):
        raise Outdated(_CHANGED)
    if not (accept or notebook or score is not None):
        return hold.undo()
    if hold.result.status == "graded" and not hold.result.settled:
        raise CourseError(
            f"{student}'s {assignment_id} is not held. Change its marks on the site, or in formgrader."
        )
    return hold.decide(accept, notebook, score)


def decided_on(result: Result) -> object:
    """What a decision about this result rests on."""
    scores = {name: verdict.score for name, verdict in result.exercises.items()}
    return result.status, result.fingerprint, result.settled, scores


class _Hold:
    """One submission, as it is graded now. No lock is held while the student's code runs."""

    def __init__(self, course: Course, assignment: Assignment, student: str, engine: Runner) -> None:
        self._course, self._assignment, self._student, self._engine = course, assignment, student, engine
        book = book_of(course, assignment, [student])
        if student in book.ever_enrolled - book.roster:
            raise CourseError(f"{student} has left the course. Add them again first.")
        if misplaced := unplaced(course, book).held.get(student):
            raise CourseError(misplaced.reason)
        self._submission = course.submission(student, assignment.id)
        self._saved = book.settlements.get(student)
        self.result = self._grade()

    def undo(self) -> Result:
        if self._earlier is None:
            raise CourseError(f"{self._student}'s {self._assignment.id} has no settlement to undo.")
        return self._save(None, "Undid the settlement of a hold")

    def decide(self, accept: bool, notebook: str | None, score: float | Mapping[str, float] | None) -> Result:
        before, earlier = self.result, self._earlier
        points = automatic_points(self._assignment, self._engine, [before])
        # The scores that staff are looking at are those of any notebook that was chosen before.
        chosen_before = earlier.notebook if earlier else None
        new = Settlement(
            work=self._submission.fingerprint(""),
            by=self._course.actor.by,
            at=stored_now(),
            accept=accept or isinstance(score, Mapping),
            notebook=_chosen(self._submission, notebook) if notebook else chosen_before,
            questions=list(points),
            out_of=points,
        )
        if isinstance(score, int | float):
            _require_within(score, round(sum(points.values()), 6), "the autograded questions")
            reached = self._reached(new) if notebook or earlier else before.exercises
            new.total, new.scores = score, shares_of(score, points, reached)
        else:
            kept = earlier.scores if earlier and before.status == "graded" and not notebook else {}
            new.scores = kept | _checked(score or {}, points)
        if not notebook and (missing := [n for n in points if n not in before.exercises | new.scores]):
            raise CourseError(
                f"No score was reached for {', '.join(missing)}.",
                by_command="Give each a score, or give the total, with --score.",
                on_site="Give each a score, or give the total.",
            )
        after = self._save(new, _in_words(new))
        if notebook or after.settled != str(new):
            return after
        # Held code may score differently each time that it runs. What counts is what staff accepted.
        moved = {
            name: verdict.score
            for name, verdict in before.exercises.items()
            if name not in new.scores and after.exercises.get(name, verdict).score != verdict.score
        }
        pinned = new.model_copy(update={"scores": new.scores | moved})
        return self._save(pinned, "Kept the scores that were accepted") if moved else after

    @property
    def _earlier(self) -> Settlement | None:
        return self._submission.in_force(self._saved)

    def _grade(self) -> Result:
        student, name = self._student, self._assignment.id
        if (result := grade(self._course, name, self._engine, [student]).get(student)) is None:
            raise CourseError(f"{student} has not handed in {name}. Check the student's id.")
        return result

    def _reached(self, settlement: Settlement) -> dict[str, Verdict]:
        """The grader's own verdicts, which an earlier decision may have replaced."""
        work = as_chosen(self._submission, settlement)
        try:
            return self._engine.jobs.grade(self._assignment, work).exercises
        except Held:
            return {}

    def _save(self, settlement: Settlement | None, what: str) -> Result:
        course, assignment, student = self._course, self._assignment, self._student

        def save(edits: Edits, book: Book) -> None:
            if book.settlements.get(student) != self._saved:
                raise Outdated(_CHANGED)
            save_settlement(edits, book, student, settlement)
            edits.actions.append(Action(what, student))

        with course.lock(assignment.id, [student]):
            works = self._submission, course.submission(student, assignment.id)
            if any(work.fingerprint(assignment.fingerprint) != self.result.fingerprint for work in works):
                raise Outdated(_CHANGED)
            amend(course, assignment, [student], save)
        self._saved = settlement
        return self._grade()


def _in_words(settlement: Settlement) -> str:
    """For the history. It leaves out the notebook's name, which may have the student's in it."""
    if settlement.total is not None:
        return f"Settled a hold with a total of {settlement.total:g}"
    if settlement.scores:
        return "Settled a hold with " + ", ".join(f"{s:g} for {n}" for n, s in settlement.scores.items())
    return "Settled a hold with the scores reached" if settlement.accept else "Chose the notebook to grade"


def notebooks_in(submission: Submission) -> list[str]:
    return sorted(filter(is_named_as_notebook, submission.unpacked.files))


def _chosen(submission: Submission, notebook: str) -> str:
    paths = notebooks_in(submission)
    named = [path for path in paths if f"/{notebook}".endswith(f"/{path}") or path.endswith(f"/{notebook}")]
    if notebook not in paths and len(named) != 1:
        raise CourseError(f"Name one of the submitted notebooks: {', '.join(paths) or 'there are none'}.")
    return notebook if notebook in paths else named[0]


def _checked(scores: Mapping[str, float], points: Mapping[str, float]) -> dict[str, float]:
    for name, score in scores.items():
        if name not in points:
            raise CourseError(f"{name} is not an autograded question. They are: {', '.join(points)}.")
        _require_within(score, points[name], name)
    return dict(scores)


def _require_within(score: float, most: float, what: str) -> None:
    if not 0 <= score <= most:
        raise CourseError(f"The score for {what} must be from 0 to {most:g}.")
