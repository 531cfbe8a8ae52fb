"""Sends a mark back while something puts it in doubt, and restores it once nothing does."""

import uuid

from autograder.gradebook import tables
from autograder.gradebook.book import Book
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import answers_shown, as_marked, doubts_about, ticks_behind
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
            edits.change(tables.marks, given.id, answer=as_marked(now.only(question), grade))
        return False
    edits.change(tables.grade, grade.id, manual_score=score, needs_manual_grade=False)
    why = "restored: the doubt is gone" if given.is_reopened else f"rubric changed by {by or 'staff'}"
    edits.changes.append(Change(student, question, old, out_of(score, cell.points), why))
    return False


def _label_comment(edits: Edits, book: Book, student: str, question: str, is_outdated: bool) -> None:
    cell = book.commented.get(question)
    if cell and (row := book.entries[student].comments.get(cell.id)) and row.manual_comment:
        text = EARLIER * is_outdated + row.manual_comment.removeprefix(EARLIER)
        edits.change(tables.comment, row.id, manual_comment=text)
