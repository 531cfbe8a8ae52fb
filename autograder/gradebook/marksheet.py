"""One question across the class, read and written without the rest of the assignment."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, case, exists, func, or_, select

from autograder.gradebook import tables
from autograder.gradebook.book import Book, Entry, read_cells, read_rubrics
from autograder.gradebook.connection import has_table, our_rows
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import give_mark, marks_of, note_new_marks, ticks_behind
from autograder.model.assignment import Assignment
from autograder.model.rubric import Rubric, Ticks
from autograder.model.versions import digest
from autograder.store.changes import Change

MOST_COMMENTS = 200
# No student's id has these, which ASCII sets aside to separate fields and records.
FIELD, RECORD = "\x1f", "\x1e"
# With more answers than this it is quicker to read the whole class.
_MOST_NAMED = 500


@dataclass(frozen=True)
class Given:
    """What stands for one answer. Its id is the grade's, which says nothing of the student."""

    id: str
    # What a person gave, even if it was for an earlier answer.
    score: float | None
    # None for a mark that was given without the rubric.
    ticks: Ticks | None
    comment: str
    is_reopened: bool = False
    is_pending: bool = False
    extra_credit: float = 0
    by: str = ""
    at: datetime | None = None

    @property
    def version(self) -> str:
        """Changes when anyone changes the mark, but not when the rubric is revalued."""
        facts = self.ticks.model_dump_json() if self.ticks else self.score, self.comment, self.is_reopened
        return digest({"": ascii(facts).encode()})[:16]


class Marksheet:
    def __init__(self, db: Connection, assignment: Assignment, question: str) -> None:
        self.db, self._question = db, question
        self.book = book = _cells_only(db, assignment)
        # None until the assignment has been released or graded with this question.
        self.cell = book.scored.get(question)
        self.points = self.cell.points if self.cell else assignment.questions[question].points or 0.0
        book.scored = {question: self.cell} if self.cell else {}
        read_rubrics(db, book)

    @property
    def rubric(self) -> Rubric | None:
        return next(iter(self.book.rubrics.values()), None)

    def listing(self) -> tuple[str, set[str]]:
        """A record for each answer (its id, its student, what was graded), and the ids that await marking.

        The database joins them into one row. Fetching a row for each student would give way to other threads
        each time, which is slow on a busy site.
        """
        if not self.cell:
            return "", set()
        grade, submitted, graded = tables.grade, tables.submitted_assignment, tables.graded
        record, rows = grade.c.id + FIELD + submitted.c.student_id + FIELD, _with_owners()
        if has_table(self.db, graded):
            record += func.coalesce(graded.c.fingerprint + graded.c.grader, "")
            rows = rows.outerjoin(graded, graded.c.id == submitted.c.id)
        records = func.aggregate_strings(record, RECORD)
        awaiting = func.aggregate_strings(case((_awaits(self.db), grade.c.id)), RECORD)
        query = select(records, awaiting).select_from(rows).where(grade.c.cell_id == self.cell.id)
        listing, pending = self.db.execute(query).one()
        return listing or "", set(pending.split(RECORD) if pending else ())

    def read(self, ids: Collection[str] | None = None) -> dict[str, Given]:
        """These answers' marks, or the whole class's, by student. The book then has their entries."""
        if not self.cell:
            return {}
        self._read_entries(self.cell.id, None if ids is None else set(ids))
        found = {}
        for student, entry in self.book.entries.items():
            grade, mark = entry.grades[self.cell.id], marks_of(self.book, entry)[self._question]
            found[student] = Given(
                grade.id,
                grade.manual_score,
                ticks_behind(self.book, self._question, grade),
                next((row.manual_comment or "" for row in entry.comments.values()), ""),
                is_reopened=mark.reopened is not None,
                is_pending=mark.score is None,
                extra_credit=grade.extra_credit or 0,
                by=mark.given_by,
                at=mark.given_at,
            )
        return found

    def late_students(self) -> list[str]:
        """Among those who were read."""
        book = self.book
        return [
            student
            for student, entry in book.entries.items()
            if book.due
            and entry.timestamp
            and entry.timestamp > book.due + (book.extensions[student] or timedelta())
        ]

    def comments(self) -> list[tuple[str, int]]:
        """Each with the number of answers that have it, the commonest first."""
        if not (cell := self.book.commented.get(self._question)):
            return []
        text = tables.comment.c.manual_comment
        query = (
            select(text, func.count()).where(tables.comment.c.cell_id == cell.id, text != "").group_by(text)
        )
        rows = self.db.execute(query.order_by(func.count().desc(), text).limit(MOST_COMMENTS))
        return [(comment, count) for comment, count in rows]

    def give(
        self, ids: Collection[str], rubric: Rubric, ticks: Ticks | None, comment: str, by: str
    ) -> list[Change]:
        """Mark these answers, or with no ticks withdraw their marks."""
        self.read(ids)
        note_new_marks(edits := Edits(), self.book)
        edits.write(self.db)
        edits, score = Edits(), rubric.score(ticks, self.points) if ticks else None
        if self.rubric is None:
            self._keep_rubric(edits, rubric)
        for student, given in self.read(ids).items():
            has_comment = self.book.entries[student].comments
            give_mark(edits, self.book, student, self._question, score, by, comment if has_comment else None)
            self._keep_ticks(edits, given.id, ticks)
        edits.write(self.db)
        return edits.changes

    def change_rubric(self, rubric: Rubric, by: str) -> list[Change]:
        """Every mark that was given with the rubric follows. It keeps its marker, time and answer."""
        edits, kept = Edits(), {item.id for item in rubric.items}
        for student, given in self.read().items():
            if given.ticks is None:
                continue
            shares = {item: share for item, share in given.ticks.shares.items() if item in kept}
            ticks = Ticks(shares=shares, adjustment=given.ticks.adjustment)
            if (score := rubric.score(ticks, self.points)) == given.score and ticks == given.ticks:
                continue
            last = self.book.marks[given.id]
            again = {"id": uuid.uuid4().hex, "number": last.number + 1, "score": score}
            edits.add(tables.marks, **(last._asdict() | again))
            edits.change(tables.grade, given.id, manual_score=score)
            self._keep_ticks(edits, given.id, ticks)
            if score != given.score:
                old, new = (f"{each:g} of {self.points:g}" for each in (given.score, score))
                edits.changes.append(Change(student, self._question, old, new, f"rubric changed by {by}"))
        self._keep_rubric(edits, rubric)
        edits.write(self.db)
        return edits.changes

    def _keep_rubric(self, edits: Edits, rubric: Rubric) -> None:
        assert self.cell
        edits.remove(tables.rubrics, id=self.cell.id)
        edits.add(tables.rubrics, id=self.cell.id, rubric=rubric.model_dump_json())

    def _keep_ticks(self, edits: Edits, grade_id: str, ticks: Ticks | None) -> None:
        """For the mark that the same edits add."""
        last = self.book.marks.get(grade_id)
        edits.remove(tables.ticks, id=grade_id)
        if ticks:
            number = last.number + 1 if last else 1
            edits.add(tables.ticks, id=grade_id, number=number, ticks=ticks.model_dump_json())

    def _read_entries(self, cell_id: str, ids: set[str] | None) -> None:
        db, book, grade, submitted = self.db, self.book, tables.grade, tables.submitted_assignment
        chosen = (
            grade.c.id.in_(ids) if ids is not None and len(ids) <= _MOST_NAMED else grade.c.cell_id == cell_id
        )
        grades = {
            row.id: row for row in db.execute(select(grade).where(chosen)) if ids is None or row.id in ids
        }
        book.entries, owners = {}, {}
        query = select(grade.c.id.label("grade_id"), submitted).select_from(_with_owners()).where(chosen)
        for row in db.execute(query).all():
            if (own := grades.get(row.grade_id)) and own.cell_id == cell_id:
                entry = book.entries[row.student_id] = Entry(row.id, row.timestamp, grades={cell_id: own})
                owners[row.id] = owners[own.notebook_id] = entry
                book.extensions[row.student_id] = row.extension
        if cell := book.commented.get(self._question):
            comment = tables.comment
            notebooks = comment.c.notebook_id.in_(select(grade.c.notebook_id).where(chosen))
            for row in db.execute(select(comment).where(comment.c.cell_id == cell.id, notebooks)):
                if row.notebook_id in owners:
                    owners[row.notebook_id].comments[cell.id] = row
        graded, marks = tables.graded, tables.marks
        submissions = select(submitted.c.id).select_from(_with_owners()).where(chosen)
        for row in our_rows(db, graded, select(graded).where(graded.c.id.in_(submissions))):
            if row.id in owners:
                owners[row.id].graded = row
        history = select(marks).where(marks.c.grade_id.in_(select(grade.c.id).where(chosen)))
        book.marks = {row.grade_id: row for row in our_rows(db, marks, history.order_by(marks.c.number))}
        read_rubrics(db, book)


def count_answers(db: Connection, assignment: Assignment) -> dict[str, tuple[int, int]]:
    """By question that a person marks: how many answers there are, and how many await marking."""
    grade, scored = tables.grade, _cells_only(db, assignment).scored
    cells = {
        name: scored[name].id if name in scored else ""
        for name, q in assignment.questions.items()
        if q.is_by_hand
    }
    query = select(grade.c.cell_id, func.count(), func.count(case((_awaits(db), 1))))
    rows = db.execute(query.where(grade.c.cell_id.in_(cells.values())).group_by(grade.c.cell_id))
    counts = {cell: (total, pending) for cell, total, pending in rows}
    return {name: counts.get(cell, (0, 0)) for name, cell in cells.items()}


def has_unrecorded_answers(db: Connection, assignment_id: str) -> bool:
    """Whether any scores are from stock nbgrader or bvkit 0.1.0, and have no record of their answers yet."""
    submitted, graded = tables.submitted_assignment, tables.graded
    query = select(submitted.c.id).join(tables.assignment).where(tables.assignment.c.name == assignment_id)
    if has_table(db, graded):
        query = query.where(~exists().where(graded.c.id == submitted.c.id))
    return db.scalar(query.limit(1)) is not None


def _cells_only(db: Connection, assignment: Assignment) -> Book:
    book, table = Book(assignment.id, roster=set(), ever_enrolled=set()), tables.assignment
    if found := db.execute(select(table).where(table.c.name == assignment.id)).first():
        book.id, book.due = found.id, found.duedate
        read_cells(db, book, assignment)
    return book


def _with_owners() -> Any:
    return tables.grade.join(tables.submitted_notebook).join(tables.submitted_assignment)


def _awaits(db: Connection) -> ColumnElement[bool]:
    """In SQL, the marks to which `marks_of` gives no score."""
    grade, marks, later = tables.grade, tables.marks, tables.marks.alias()
    is_unmarked = and_(grade.c.manual_score.is_(None), grade.c.auto_score.is_(None))
    if not has_table(db, marks):
        return is_unmarked
    is_reopened = exists().where(
        marks.c.grade_id == grade.c.id,
        marks.c.is_reopened,
        marks.c.score == grade.c.manual_score,
        ~exists().where(later.c.grade_id == marks.c.grade_id, later.c.number > marks.c.number),
    )
    return or_(is_unmarked, and_(grade.c.needs_manual_grade, is_reopened))
