"""Sends a mark back while something puts it in doubt, and restores it once nothing does."""

import uuid
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row

from autograder.gradebook import tables
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import MarkDetails, answers_shown, archive_ticks, doubts_about, ticks_behind
from autograder.model.answers import Answers, has_changed
from autograder.model.doubts import EARLIER
from autograder.store.changes import TO_MARK, Change, out_of


def review_mark(edits: Edits, book: Book, student: str, question: str, now: Answers, by: str = "") -> bool:
    """Whether it awaits marking again, given the answers `now`. `by` has just changed the rubric."""
    entry, cell = book.entries[student], book.scored[question]
    grade = entry.grades[cell.id]
    if (given := book.marks.get(grade.id)) is None:
        return False
    marked = Answers.model_validate_json(given.answer)
    is_changed = has_changed(marked, now, question)
    if is_changed != has_changed(marked, answers_shown(entry), question):
        _label_comment(edits, book, student, question, is_changed)
    if given.score is None:
        return False
    old = TO_MARK if given.is_reopened else out_of(given.score, given.out_of)
    if doubts := doubts_about(book, question, grade, now):
        if not given.is_reopened:
            edits.change(tables.marks, given.id, is_reopened=True)
            edits.change(tables.grade, grade.id, needs_manual_grade=True)
            edits.changes.append(Change(student, question, old, TO_MARK, f"reopened: {'; '.join(doubts)}"))
        return True
    ticks = ticks_behind(book, question, grade)
    score = book.rubrics[cell.id].score(ticks, cell.points) if ticks else given.score
    if score != given.score:
        # It keeps its marker, time and answer.
        again = {"id": uuid.uuid4().hex, "number": given.number + 1, "score": score, "is_reopened": False}
        edits.add(tables.marks, **(given._asdict() | again))
        edits.change(tables.ticks, grade.id, number=given.number + 1)
    elif given.is_reopened:
        edits.change(tables.marks, given.id, is_reopened=False)
    else:
        if not marked.reader and marked.text(question) is None:
            # Nothing was known of the text that it was for. From now on it is this one.
            edits.change(tables.marks, given.id, answer=MarkDetails.of(given).with_answer(now.only(question)))
        return False
    edits.change(tables.grade, grade.id, manual_score=score, needs_manual_grade=False)
    why = "restored: the doubt is gone" if given.is_reopened else f"rubric changed by {by or 'staff'}"
    edits.changes.append(Change(student, question, old, out_of(score, cell.points), why))
    return False


def recall_marks(edits: Edits, book: Book, coming: Mapping[str, Answers | None]) -> None:
    """Where an answer that was marked before is `coming` back, its mark takes the place of the later one.

    It is left reopened, for `review_mark` to restore unless the points or the rubric have changed since.
    """
    for student, now in coming.items():
        entry = book.entries.get(student)
        for question, cell in book.scored.items():
            grade = entry and entry.grades.get(cell.id)
            if now and grade and (earlier := _earlier_mark(book, question, grade.id, now)):
                _recall(edits, book, student, question, earlier)


def _earlier_mark(book: Book, question: str, grade_id: str, now: Answers) -> Row[Any] | None:
    if grade_id not in book.earlier_marks or question not in now.by_question:
        return None
    for given in (book.marks[grade_id], *reversed(book.earlier_marks[grade_id])):
        if not has_changed(marked := Answers.model_validate_json(given.answer), now, question):
            is_whole = (
                marked.by_question and given.score is not None and MarkDetails.of(given).comment is not None
            )
            return given if is_whole and given is not book.marks[grade_id] else None
    return None


def _recall(edits: Edits, book: Book, student: str, question: str, earlier: Row[Any]) -> None:
    entry, last, then = book.entries[student], book.marks[earlier.grade_id], MarkDetails.of(earlier)
    archive_ticks(edits, book, question, last)
    details = MarkDetails(extra_credit=MarkDetails.of(last).extra_credit, comment=then.comment)
    again = {"id": uuid.uuid4().hex, "number": last.number + 1, "is_reopened": True}
    again["answer"] = details.with_answer(Answers.model_validate_json(earlier.answer))
    edits.add(tables.marks, **(earlier._asdict() | again))
    edits.change(tables.grade, last.grade_id, manual_score=earlier.score, needs_manual_grade=True)
    edits.remove(tables.ticks, id=last.grade_id)
    if then.ticks:
        edits.add(tables.ticks, id=last.grade_id, number=last.number + 1, ticks=then.ticks.model_dump_json())
    if (cell := book.commented.get(question)) and (row := entry.comments.get(cell.id)):
        edits.change(tables.comment, row.id, manual_comment=then.comment or None)
    if last.score is not None and not last.is_reopened:
        why = "reopened: an answer that was marked before counts again"
        edits.changes.append(Change(student, question, out_of(last.score, last.out_of), TO_MARK, why))


def _label_comment(edits: Edits, book: Book, student: str, question: str, is_outdated: bool) -> None:
    cell = book.commented.get(question)
    if cell and (row := book.entries[student].comments.get(cell.id)) and row.manual_comment:
        text = EARLIER * is_outdated + row.manual_comment.removeprefix(EARLIER)
        edits.change(tables.comment, row.id, manual_comment=text)
