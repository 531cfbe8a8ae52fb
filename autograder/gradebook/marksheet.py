"""One question across the class, read and written without the rest of the assignment."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, case, exists, func, null, or_, select

from autograder.gradebook import tables
from autograder.gradebook.book import Book, Entry, read_cells, read_rubrics
from autograder.gradebook.connection import SEPARATOR, has_table, our_rows
from autograder.gradebook.edits import Edits
from autograder.gradebook.marks import answers_shown, give_mark, marks_of, note_new_marks, ticks_behind
from autograder.gradebook.people import is_enrolled
from autograder.gradebook.review import review_mark
from autograder.model.assignment import Assignment
from autograder.model.doubts import ANSWER_CHANGED
from autograder.model.history import FORMGRADER
from autograder.model.rubric import Rubric, Ticks
from autograder.model.versions import stamp

MOST_COMMENTS = 200
# No student's id has these, which ASCII sets aside to separate fields and records.
FIELD, RECORD = "\x1f", SEPARATOR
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
    # Why it was reopened, and what the question was worth when it was given.
    doubt: str = ""
    out_of: float = 0

    @property
    def is_for_earlier_answer(self) -> bool:
        return self.doubt.startswith(ANSWER_CHANGED)

    @property
    def version(self) -> str:
        """Changes when anyone changes the mark, but not when the rubric is revalued."""
        mark = self.ticks.model_dump_json(include={"shares", "adjustment"}) if self.ticks else self.score
        return stamp((mark, self.comment, self.is_reopened))


class Listed(NamedTuple):
    """Enough of one answer to sort and filter a class's by."""

    id: str
    student: str
    is_pending: bool
    score: float | None
    by: str | None
    # As JSON.
    ticks: str | None

    @property
    def is_sent_back(self) -> bool:
        return self.is_pending and self.score is not None

    @property
    def marker(self) -> str:
        """Who gave its score, if anyone has."""
        return "" if self.score is None else self.by or FORMGRADER

    def has(self, item_id: str) -> bool:
        return bool(self.ticks and item_id in Ticks.model_validate_json(self.ticks).shares)


class Tally(NamedTuple):
    """How often one person has given one score on a question."""

    by: str
    score: float
    marks: int
    # How many different answers those were.
    different: int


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
        query = select(records, awaiting).select_from(rows).where(*self._that_count())
        listing, pending = self.db.execute(query).one()
        return listing or "", set(pending.split(RECORD) if pending else ())

    def overview(self) -> list[Listed]:
        """The same answers as `listing`, with their marks."""
        if not self.cell:
            return []
        grade, marks, ticks, rows = tables.grade, tables.marks, tables.ticks, _with_owners()
        given: list[Any] = [null(), null()]
        if has_table(self.db, ticks):
            rows = rows.outerjoin(marks, _is_latest_mark())
            rows = rows.outerjoin(ticks, and_(ticks.c.id == grade.c.id, ticks.c.number == marks.c.number))
            given = [marks.c.given_by, ticks.c.ticks]
        whose = grade.c.id, tables.submitted_assignment.c.student_id
        query = select(*whose, _awaits(self.db), grade.c.manual_score, *given).select_from(rows)
        return list(map(Listed._make, self.db.execute(query.where(*self._that_count())).all()))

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
                doubt=mark.doubt,
                out_of=self.book.marks[grade.id].out_of if grade.id in self.book.marks else self.points,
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
        self,
        marks: Mapping[str, Ticks | None],
        rubric: Rubric,
        comment: str | None,
        by: str,
        keeps_marker: bool = False,
    ) -> Edits:
        """Mark answers, by id, or with no ticks withdraw their marks. Returns what was written."""
        edits = self._after_formgrader(marks)
        if self.rubric is None:
            self._keep_rubric(edits, rubric)
        for student, entry in self.book.entries.items():
            (grade,) = entry.grades.values()
            score = rubric.score(ticks, self.points) if (ticks := marks[grade.id]) else None
            own_comment = comment if entry.comments else None
            give_mark(edits, self.book, student, self._question, score, by, own_comment, keeps_marker)
            self._keep_ticks(edits, grade.id, ticks)
        edits.write(self.db)
        return edits

    def change_rubric(self, old: Rubric, rubric: Rubric) -> Edits:
        """Each mark that was given with the rubric follows it, or is sent back. Returns what was written."""
        assert self.cell
        book, edits, seen = self.book, self._after_formgrader(None), Edits()
        for row in book.ticks.values():
            if (ticks := Ticks.model_validate_json(row.ticks)).seen is None:
                ticks.seen = [item.id for item in old.items]
                seen.change(tables.ticks, row.id, ticks=ticks.model_dump_json())
        self._keep_rubric(seen, rubric)
        seen.write(self.db)
        read_rubrics(self.db, book)
        for student, entry in book.entries.items():
            if ticks_behind(book, self._question, entry.grades[self.cell.id]):
                review_mark(edits, book, student, self._question, answers_shown(entry), rubric.by)
        edits.write(self.db)
        return edits

    def _after_formgrader(self, ids: Collection[str] | None) -> Edits:
        """Read these answers, once what formgrader did to them is on record. The edits have its changes."""
        assert self.cell
        self._read_entries(self.cell.id, wanted := None if ids is None else set(ids))
        note_new_marks(noted := Edits(), self.book)
        if noted:
            noted.write(self.db)
            self._read_entries(self.cell.id, wanted)
        edits = Edits()
        edits.actions, edits.changes = noted.actions, noted.changes
        return edits

    def _that_count(self) -> list[ColumnElement[bool]]:
        """This question's answers, but for students who are dropped, excused or given a whole score."""
        assert self.cell
        student, rulings = tables.submitted_assignment.c.student_id, tables.rulings
        conditions = [tables.grade.c.cell_id == self.cell.id, is_enrolled(self.db, student)]
        if has_table(self.db, rulings):
            conditions.append(student.not_in(select(rulings.c.student).filter_by(assignment=self.book.name)))
        return conditions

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


def who_awaits(db: Connection, assignment: Assignment, only_sent_back: bool = False) -> dict[str, set[str]]:
    """By question, the students whose mark awaits a person."""
    names = {cell.id: name for name, cell in _cells_only(db, assignment).scored.items()}
    cell, student = tables.grade.c.cell_id, tables.submitted_assignment.c.student_id
    query = select(cell, func.aggregate_strings(student, RECORD)).select_from(_with_owners())
    if only_sent_back:
        query = query.where(tables.grade.c.manual_score.is_not(None))
    rows = db.execute(query.where(cell.in_(names), _awaits(db)).group_by(cell))
    return {names[cell_id]: set(students.split(RECORD)) for cell_id, students in rows}


def tallies(db: Connection, assignment: Assignment, students: Collection[str]) -> dict[str, list[Tally]]:
    """By hand-marked question. A blank's automatic 0, and a mark that is sent back, are left out."""
    cells, found = _cells_only(db, assignment).scored, defaultdict(list)
    names = {
        cells[name].id: name for name, q in assignment.questions.items() if q.is_by_hand and name in cells
    }
    grade, marks = tables.grade, tables.marks
    if not has_table(db, marks):
        return {}
    kind = grade.c.cell_id, marks.c.given_by, grade.c.manual_score
    query = select(*kind, func.count(), func.count(marks.c.answer.distinct())).group_by(*kind)
    query = query.select_from(_with_owners().outerjoin(marks, _is_latest_mark()))
    query = query.where(grade.c.cell_id.in_(names), grade.c.manual_score.is_not(None), ~_awaits(db))
    query = query.where(tables.submitted_assignment.c.student_id.in_(students))
    for cell_id, by, score, count, different in db.execute(query):
        found[names[cell_id]].append(Tally(by or FORMGRADER, score, count, different))
    return dict(found)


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


@cache
def _with_owners() -> Any:
    return tables.grade.join(tables.submitted_notebook).join(tables.submitted_assignment)


@cache
def _is_latest_mark() -> ColumnElement[bool]:
    """Joins a grade to the record of its present mark."""
    grade, marks, later = tables.grade, tables.marks, tables.marks.alias()
    is_replaced = exists().where(later.c.grade_id == marks.c.grade_id, later.c.number > marks.c.number)
    return and_(marks.c.grade_id == grade.c.id, marks.c.score == grade.c.manual_score, ~is_replaced)


def _awaits(db: Connection) -> ColumnElement[bool]:
    """In SQL, the marks to which `marks_of` gives no score."""
    grade, marks = tables.grade, tables.marks
    is_unmarked = and_(grade.c.manual_score.is_(None), grade.c.auto_score.is_(None))
    if not has_table(db, marks):
        return is_unmarked
    is_reopened = exists().where(_is_latest_mark(), marks.c.is_reopened).correlate(grade)
    return or_(is_unmarked, and_(grade.c.needs_manual_grade, is_reopened))
