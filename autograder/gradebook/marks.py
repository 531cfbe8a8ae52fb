"""Reads a whole class's marks from the gradebook in a few queries."""

from collections import defaultdict
from dataclasses import replace

from nbgrader.api import (
    Assignment,
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    GradeCell,
    Notebook,
    SubmittedAssignment,
    SubmittedNotebook,
)
from sqlalchemy import func, select

from autograder.gradebook.scores import CHANGED_SINCE_MARKED, answer_of
from autograder.model.assignment import Assignment as Master
from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.model.results import Result
from autograder.model.standing import Mark


def read_points(gradebook: Gradebook, assignment: Master) -> dict[str, float]:
    """The points of each exercise and written answer, in notebook order."""
    query = (
        select(GradeCell.name, GradeCell.cell_type, GradeCell.max_score)
        .join(Notebook, Notebook.id == GradeCell.notebook_id)
        .join(Assignment, Assignment.id == Notebook.assignment_id)
        .where(Assignment.name == assignment.id)
    )
    points = {answer_of(cell): cell.max_score for cell in gradebook.db.execute(query)}
    return {cell.name: points[cell.name] for cell in assignment.cells if cell.name in points} | points


def read_marks(
    gradebook: Gradebook, assignment_id: str, points: dict[str, float], students: set[str] | None
) -> dict[str, dict[str, Mark]]:
    """By student, then by exercise in the order of `points`."""
    handed_in = (
        select(SubmittedAssignment.student_id, BaseCell.name)
        .select_from(Assignment)
        .join(SubmittedAssignment, SubmittedAssignment.assignment_id == Assignment.id)
        .join(SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
        .where(Assignment.name == assignment_id)
    )
    if students is not None:
        handed_in = handed_in.where(SubmittedAssignment.student_id.in_(students))
    comment = func.coalesce(Comment.manual_comment, Comment.auto_comment)
    comments = {
        (student, cell): text
        for student, cell, text in gradebook.db.execute(
            handed_in.add_columns(comment)
            .join(Comment, Comment.notebook_id == SubmittedNotebook.id)
            .join(BaseCell, BaseCell.id == Comment.cell_id)
            .where(comment.is_not(None))
        )
    }
    marks: dict[str, dict[str, Mark]] = defaultdict(dict)
    for student, cell, automatic, manual, extra, unconfirmed in gradebook.db.execute(
        handed_in.add_columns(
            Grade.auto_score, Grade.manual_score, Grade.extra_credit, Grade.needs_manual_grade
        )
        .join(Grade, Grade.notebook_id == SubmittedNotebook.id)
        .join(BaseCell, BaseCell.id == Grade.cell_id)
    ):
        name = cell if cell in points else cell.removeprefix(SELF_CHECK_PREFIX)
        if name in points:
            score = automatic if manual is None else manual
            marks[student][name] = Mark(
                None if score is None else score + (extra or 0.0),
                points[name],
                by_hand=manual is not None or bool(extra),
                comment=comments.get((student, name), ""),
                unconfirmed=unconfirmed,
            )
    return {
        student: {name: own.get(name) or Mark(None, points[name]) for name in points}
        for student, own in marks.items()
    }


def marks_for(result: Result, marks: dict[str, Mark] | None) -> dict[str, Mark] | None:
    """The marks that hold for this result, or None if the gradebook has another's, as an old backup would."""
    if marks is None or any(
        name not in marks or not (marks[name].by_hand or marks[name].score == verdict.score)
        for name, verdict in result.exercises.items()
    ):
        return None
    if not any(flag.startswith(CHANGED_SINCE_MARKED) for flag in result.flags):
        return marks
    # A mark that was given to an earlier answer awaits marking again.
    return {name: replace(mark, score=None) if mark.unconfirmed else mark for name, mark in marks.items()}
