"""Gives a mark by hand. It never waits for a grading run."""

import math
from types import EllipsisType

from autograder.course.scoring.recording import amend, catch_up, keeping_deadlines, look
from autograder.course.scoring.stored import StoredResults
from autograder.errors import CourseError, Outdated
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import answers_shown, give_mark, marks_of, note_new_marks
from autograder.model.standing import Mark
from autograder.store.course import Course


def set_mark(
    course: Course,
    assignment_id: str,
    student: str,
    question: str,
    score: float | None,
    *,
    by: str,
    comment: str | None = None,
    answer: str | None | EllipsisType = ...,
    replaces: Mark | None = None,
) -> Mark:
    """Mark an answer or override an automatic score, and return the mark. A score of None withdraws it.

    A comment of None stays as it is. Pass the `answer` and the mark that were on the marker's screen, and
    nothing is saved over a newer one.

        set_mark(course, "02-knn", "ang1", "why_bias", 1.5, by="ta1", comment="Say why.", replaces=shown)
    """
    assignment = course.assignment(assignment_id)

    def give(edits: Edits, book: Book) -> None:
        if question not in book.scored:
            raise CourseError(f"{book.name} has no question {question}. It has: {', '.join(book.scored)}.")
        cell, entry = book.scored[question], book.entries.get(student)
        if entry is None or cell.id not in entry.grades:
            raise CourseError(f"{student} has no graded {book.name}. Grade it, or settle its hold, first.")
        if score is not None and not (math.isfinite(score) and 0 <= score <= cell.points):
            raise CourseError(f"A mark for {question} must be from 0 to {cell.points:g}.")
        if comment and question not in book.commented:
            raise CourseError(f"{question} is a test cell, and nbgrader keeps no comment for one.")
        if answer is not ... and answer != answers_shown(entry).text(question):
            raise Outdated(f"{student}'s answer to {question} has changed. Read the new one, and mark that.")
        now = marks_of(book, entry)[question]
        if replaces and (now.score, now.reopened, now.comment) != (
            (replaces.score, replaces.reopened, replaces.comment)
        ):
            raise Outdated(f"{now.given_by or 'Someone'} has changed this mark since you saw it. Look again.")
        give_mark(edits, book, student, question, score, by, comment if question in book.commented else None)

    book = look(course, assignment, [student])
    catch_up(course, assignment, book, StoredResults(course, assignment, book))
    book = amend(course, assignment, [student], note_new_marks, give, keeping_deadlines(course, assignment))
    back_up(course, SECONDS_BETWEEN_WHILE_MARKING)
    return marks_of(book, book.entries[student])[question]
