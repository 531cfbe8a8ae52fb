"""Puts results into the gradebook, and tells whether it holds one."""

from autograder.gradebook import tables
from autograder.gradebook.book import Book, Entry
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import answers_shown
from autograder.gradebook.review import review_mark
from autograder.model.answers import Answers
from autograder.model.results import STOCK, Result
from autograder.store.changes import TO_MARK, Change, out_of


def holds(book: Book, student: str, result: Result) -> bool:
    """False where the gradebook has another result's scores, as it does after an older copy is restored."""
    entry = book.entries.get(student)
    if result.status == "held":
        return entry is None or all(grade.auto_score is None for grade in entry.grades.values())
    if entry is None or not book.scored.keys() >= result.exercises.keys():
        return False
    if entry.graded and entry.graded.fingerprint != result.fingerprint:
        return False
    # A run that was cut short may have left the points of a master that has since been changed back.
    if result.grader != STOCK and (
        book.has_other_points
        or any(abs(each.max - book.scored[name].points) > 1e-6 for name, each in result.exercises.items())
    ):
        return False
    return all(
        cell.id in entry.grades and entry.grades[cell.id].auto_score == _automatic_score(name, result)
        for name, cell in book.scored.items()
    )


def record(edits: Edits, book: Book, student: str, result: Result, answers: Answers | None) -> None:
    """Replace the automatic scores. Manual marks stay, and are reopened if they are now in doubt."""
    entry = book.entries.get(student)
    if student not in book.roster:
        edits.add(tables.student, id=student)
    if student not in book.ever_enrolled:
        edits.add(tables.ever_enrolled, id=student)
    # nbgrader reads a submission without scores as zero, so a held one stays only to keep what staff gave.
    if result.status == "held" and not (entry and (_has_manual_work(entry) or book.extensions[student])):
        if entry:
            _forget(edits, entry)
        return
    if entry:
        edits.change(tables.submitted_assignment, entry.id, timestamp=result.timestamp)
    else:
        owner = {"assignment_id": book.id, "student_id": student, "timestamp": result.timestamp}
        entry = Entry(edits.add(tables.submitted_assignment, **owner), result.timestamp)
    notebooks = {
        master: entry.notebooks[master].id
        if master in entry.notebooks
        else edits.add(tables.submitted_notebook, assignment_id=entry.id, notebook_id=master)
        for master in (row.id for row in book.notebooks.values())
    }
    shown = answers_shown(entry)
    for name, cell in book.scored.items():
        score, grade = _automatic_score(name, result), entry.grades.get(cell.id)
        if grade is None:
            values = {"auto_score": score, "needs_manual_grade": score is None}
            edits.add(tables.grade, notebook_id=notebooks[cell.notebook_id], cell_id=cell.id, **values)
            continue
        edits.change(tables.grade, grade.id, auto_score=score)
        # Held work has no answers to go by, so its marks stay as they are.
        is_reopened = answers is not None and review_mark(edits, book, student, name, answers)
        if is_reopened:
            edits.change(tables.submitted_notebook, notebooks[cell.notebook_id], flagged=True)
        if grade.manual_score is None:
            edits.change(tables.grade, grade.id, needs_manual_grade=score is None)
            is_by_hand = answers and name not in result.exercises
            if is_by_hand and score != grade.auto_score and result.answers.get(name) != shown.text(name):
                edits.changes.append(_blank_or_not(student, name, cell.points, is_blank=score is not None))
        elif answers:
            edits.change(tables.grade, grade.id, needs_manual_grade=is_reopened)
    for cell in book.cells:
        if cell.type != "GradeCell" and cell.id not in entry.comments:
            edits.add(tables.comment, notebook_id=notebooks[cell.notebook_id], cell_id=cell.id)
        elif (comment := entry.comments.get(cell.id)) and comment.auto_comment:
            # Stock nbgrader's "No response.", which was about the earlier submission.
            edits.change(tables.comment, comment.id, auto_comment=None)
    note_graded(edits, entry, result, answers)


def note_graded(edits: Edits, entry: Entry, result: Result, answers: Answers | None) -> None:
    """With None, the answers that were recorded before stay."""
    values = {"fingerprint": result.fingerprint, "grader": result.grader}
    if answers or not entry.graded:
        values["answers"] = (answers or Answers()).model_dump_json()
    if entry.graded:
        edits.change(tables.graded, entry.id, **values)
    else:
        edits.add(tables.graded, id=entry.id, **values)


def note_roster(edits: Edits, book: Book) -> None:
    for student in book.roster - book.ever_enrolled:
        edits.add(tables.ever_enrolled, id=student)


def _automatic_score(name: str, result: Result) -> float | None:
    if result.status == "held":
        return None
    if name in result.exercises:
        return result.exercises[name].score
    return 0.0 if result.answers.get(name) == "" else None


def _blank_or_not(student: str, name: str, points: float, is_blank: bool) -> Change:
    """A blank answer's zero is in no verdict, so comparing results misses it."""
    if is_blank:
        return Change(student, name, TO_MARK, out_of(0, points), "the answer is now blank")
    return Change(student, name, out_of(0, points), TO_MARK, "the answer is no longer blank")


def _has_manual_work(entry: Entry) -> bool:
    marked = any(grade.manual_score is not None or grade.extra_credit for grade in entry.grades.values())
    return marked or any(comment.manual_comment for comment in entry.comments.values())


def _forget(edits: Edits, entry: Entry) -> None:
    rows = {
        tables.grade: entry.grades,
        tables.comment: entry.comments,
        tables.submitted_notebook: entry.notebooks,
    }
    for table, own in rows.items():
        for row in own.values():
            edits.remove(table, id=row.id)
    for table in (tables.submitted_assignment, tables.graded):
        edits.remove(table, id=entry.id)
