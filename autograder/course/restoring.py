"""Brings back a backup of the gradebook, and records each score that moves with it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from autograder.course.due_dates import applying_own_change, follow_files
from autograder.course.quizzes.marks import quiz_ids, read_quiz
from autograder.course.scoring.recording import amend
from autograder.course.standing import Sheet, exported_ids
from autograder.errors import CourseError
from autograder.gradebook import backups
from autograder.gradebook.book import Book
from autograder.gradebook.connection import writing
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.marks import marks_of
from autograder.model.standing import Mark, Standing
from autograder.quiz.sitting import QUESTION
from autograder.store.changes import ALL_QUESTIONS, Change, out_of
from autograder.store.course import Course
from autograder.store.quizzes import has_templates

_CAUSE = "the gradebook was restored"


def restore(course: Course, backup: Path | None) -> tuple[Path | None, int]:
    """With None, the gradebook is emptied. Returns where the old one is, and how many scores moved."""
    with course.lock():
        with suppress(CourseError):
            follow_files(course)
        before = _everyone(course)
        replaced = backups.restore(course, backup)
        _apply_todays_dates(course)
        after = _everyone(course)
        moved = {key: list(_changes(key[1], old, after.get(key, {}))) for key, old in before.items()}
        with writing(course) as db:
            for (assignment_id, _), changes in moved.items():
                note(db, course, assignment_id, changes=changes)
    return replaced, sum(map(bool, moved.values()))


def _apply_todays_dates(course: Course) -> None:
    """It records nothing, since the history already has each change of date and the penalties it moved."""

    def unrecorded(edits: Edits, book: Book) -> None:
        applying_own_change(course, assignment)(edits, book)
        edits.changes.clear()

    for name in exported_ids(course):
        with suppress(CourseError):
            amend(course, assignment := course.assignment(name), None, unrecorded, moves_penalties=False)


def _everyone(course: Course) -> dict[tuple[str, str], dict[str, str]]:
    """By assignment and student: each mark by hand, so that it can be given again, and the total."""
    found: dict[tuple[str, str], dict[str, str]] = {}
    # A gradebook that is lost is the usual reason to restore one.
    with suppress(CourseError):
        for name in exported_ids(course):
            # One faulty master must not keep the other assignments' changes out of the history.
            with suppress(CourseError):
                found |= {(name, student): marks for student, marks in _marks_on(course, name)}
        for name in {*quiz_ids(course), *filter(partial(has_templates, course), course.assignment_ids())}:
            for student, standing in read_quiz(course, name).standings().items():
                own = found.setdefault((name, student), {})
                own[QUESTION] = "" if standing.status == "missing" else standing.in_words
    return found


def _marks_on(course: Course, assignment_id: str) -> Iterator[tuple[str, dict[str, str]]]:
    sheet = Sheet(course, assignment_id)
    book = sheet.read(None)
    for student, standing in sheet.standings(book, sheet.everyone(book) | book.entries.keys()).items():
        # Work that is held or waits to be graded shows no marks, but has them.
        marks = marks_of(book, book.entries[student]) if student in book.entries else {}
        by_hand = {question: _by_hand(mark) for question, mark in marks.items()}
        yield student, by_hand | {ALL_QUESTIONS: _total(standing)}


def _changes(student: str, old: dict[str, str], new: dict[str, str]) -> Iterator[Change]:
    for name in old | new:
        if (before := old.get(name, "")) != (after := new.get(name, "")):
            yield Change(student, name, before, after, _CAUSE)


def _by_hand(mark: Mark) -> str:
    score = mark.reopened if mark.score is None else mark.score
    return out_of(score, mark.max) if mark.by_hand and score is not None else ""


def _total(standing: Standing) -> str:
    return f"{standing.total:g}" if standing.is_graded or standing.is_final else standing.status
