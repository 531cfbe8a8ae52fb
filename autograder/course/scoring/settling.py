"""Settles a held submission without touching the student's files."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime

from autograder.course.scoring.grading import automatic_points, grade
from autograder.course.scoring.recording import amend, look
from autograder.course.scoring.unplaced import unplaced
from autograder.engine import Runner
from autograder.errors import CourseError
from autograder.gradebook.settlements import save_settlement
from autograder.model.assignment import Assignment
from autograder.model.results import Result
from autograder.model.settlement import Settlement
from autograder.store.course import Course
from autograder.submission.files import Submission, is_named_as_notebook


def settle(
    course: Course,
    assignment_id: str,
    student: str,
    engine: Runner,
    *,
    by: str,
    accept: bool = False,
    notebook: str | None = None,
    score: float | Mapping[str, float] | None = None,
) -> Result:
    """Decide a hold, until the submission changes. With no decision, withdraw the last. Returns the result.

    `accept` lets the scores reached count. `notebook` is the path of the one to grade. `score` is a total for
    the autograded questions, or some of their scores by name, which leaves the others as they were reached.

        settle(course, "02-knn", "ang1", engine, by="ta1", score={"predict": 3})
    """
    assignment = course.assignment(assignment_id)
    with course.lock(assignment.id, [student]):
        book = look(course, assignment, [student])
        if misplaced := unplaced(course, book).held.get(student):
            raise CourseError(misplaced.reason)
        if (before := grade(course, assignment.id, engine, [student]).get(student)) is None:
            raise CourseError(f"{student} has not handed in {assignment.id}. Check the student's id.")
        if before.status == "graded" and not before.settled:
            raise CourseError(f"{student}'s {assignment.id} is not held. Change a score in formgrader.")
        submission, settlement = course.submission(student, assignment.id), None
        if accept or notebook or score is not None:
            points = automatic_points(assignment, engine, [before])
            settlement = Settlement(
                work=submission.fingerprint(""),
                by=by,
                at=datetime.now(UTC).replace(tzinfo=None),
                accept=accept or isinstance(score, Mapping),
                notebook=notebook and _chosen(submission, notebook),
                scores=_scores(score, points),
                questions=list(points),
            )
            if not notebook and settlement.apply(before, points).status == "held":
                missing = ", ".join(n for n in points if n not in before.exercises | settlement.scores)
                raise CourseError(f"No score was reached for {missing}. Give the total with --score.")
        _save(course, assignment, student, settlement)
        return grade(course, assignment.id, engine, [student])[student]


def _save(course: Course, assignment: Assignment, student: str, settlement: Settlement | None) -> None:
    amend(
        course, assignment, [student], lambda edits, book: save_settlement(edits, book, student, settlement)
    )


def notebooks_in(submission: Submission) -> list[str]:
    return sorted(filter(is_named_as_notebook, submission.unpacked.files))


def _chosen(submission: Submission, notebook: str) -> str:
    paths = notebooks_in(submission)
    named = [path for path in paths if f"/{notebook}".endswith(f"/{path}") or path.endswith(f"/{notebook}")]
    if notebook not in paths and len(named) != 1:
        raise CourseError(f"Name one of the submitted notebooks: {', '.join(paths) or 'there are none'}.")
    return notebook if notebook in paths else named[0]


def _scores(score: float | Mapping[str, float] | None, points: Mapping[str, float]) -> dict[str, float]:
    if score is None:
        return {}
    if isinstance(score, Mapping):
        for name, each in score.items():
            if name not in points:
                raise CourseError(f"{name} is not an autograded question. They are: {', '.join(points)}.")
            _require_within(each, points[name], name)
        return dict(score)
    _require_within(score, most := sum(points.values()), "the autograded questions")
    return {name: round(score * worth / (most or 1), 10) for name, worth in points.items()}


def _require_within(score: float, most: float, what: str) -> None:
    if not (math.isfinite(score) and 0 <= score <= most):
        raise CourseError(f"The score for {what} must be from 0 to {most:g}.")
