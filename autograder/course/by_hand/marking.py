"""Gives marks by hand. It never waits for a grading run."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import EllipsisType

from autograder.course.scoring.recording import amend, book_of, catch_up, keeping_deadlines
from autograder.course.scoring.stored import StoredResults
from autograder.errors import CourseError, Outdated
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import answers_shown, give_comment, give_mark, marks_of, note_new_marks
from autograder.model.standing import Mark
from autograder.store.course import Course


@dataclass(frozen=True)
class NewMark:
    """What a person entered for one question."""

    # None withdraws their mark, and `...` leaves it as it is.
    score: float | None | EllipsisType = ...
    # None leaves it as it is.
    comment: str | None = None
    # What was on their screen. Nothing is saved over a newer one.
    answer: str | None | EllipsisType = ...
    replaces: Mark | None = None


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
    new = {question: NewMark(score, comment, answer, replaces)}
    return set_marks(course.acting(by), assignment_id, student, new)[question]


def set_marks(
    course: Course, assignment_id: str, student: str, new: Mapping[str, NewMark], work: str = ""
) -> dict[str, Mark]:
    """Save all of these, by question, or none. Returns all of the student's marks.

    `work` is the fingerprint of the result that was on the marker's screen.
    """
    assignment = course.assignment(assignment_id)

    def give(edits: Edits, book: Book) -> None:
        entry = book.entries.get(student)
        if work and entry and entry.graded and entry.graded.fingerprint != work:
            raise Outdated(f"{student}'s work has just changed. Nothing was saved. Look at it again.")
        for question, mark in new.items():
            _give(edits, book, student, question, mark, course.actor.by)

    book = book_of(course, assignment, [student])
    catch_up(course, assignment, book, StoredResults(course, assignment, book))
    book = amend(course, assignment, [student], note_new_marks, give, keeping_deadlines(course, assignment))
    back_up(course, SECONDS_BETWEEN_WHILE_MARKING)
    return marks_of(book, book.entries[student])


def _give(edits: Edits, book: Book, student: str, question: str, new: NewMark, by: str) -> None:
    if question not in book.scored:
        raise CourseError(f"{book.name} has no question {question}. It has: {', '.join(book.scored)}.")
    cell, entry = book.scored[question], book.entries.get(student)
    if entry is None or cell.id not in entry.grades:
        raise CourseError(f"{student} has no graded {book.name}. Grade it, or settle its hold, first.")
    if isinstance(new.score, int | float) and not 0 <= new.score <= cell.points:
        raise CourseError(f"A mark for {question} must be from 0 to {cell.points:g}.")
    if new.comment and question not in book.commented:
        raise CourseError(f"{question} is a test cell, and nbgrader keeps no comment for one.")
    if new.answer is not ... and new.answer != answers_shown(entry).text(question):
        raise Outdated(f"{student}'s answer to {question} has changed. Read the new one, and mark that.")
    now, old = marks_of(book, entry)[question], new.replaces
    if old and (now.score, now.reopened, now.comment) != (old.score, old.reopened, old.comment):
        raise Outdated(f"Since you saw it, {now.given_by or 'someone'} has changed this mark. Look again.")
    comment = new.comment if question in book.commented else None
    if new.score is not ...:
        give_mark(edits, book, student, question, new.score, by, comment)
    elif comment is not None and comment != now.comment:
        give_comment(edits, book, student, question, by, comment)
