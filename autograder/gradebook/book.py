"""All that the gradebook has on one assignment, read in a few queries."""

from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, and_, func, select, true

from autograder.gradebook import tables
from autograder.gradebook.connection import has_table, our_rows, values_of
from autograder.gradebook.people import dropped_ids, enrolled_ids
from autograder.gradebook.sections import members
from autograder.model.assignment import Assignment
from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.model.rubric import Rubric
from autograder.model.ruling import Ruling
from autograder.model.settlement import Settlement

# With more students than this it is quicker to read the whole class.
MOST_NAMED = 100


class BookCell(NamedTuple):
    id: str
    notebook_id: str
    name: str
    # nbgrader's: GradeCell, TaskCell or SolutionCell.
    type: str
    points: float
    cell_type: str | None


class _Scores(NamedTuple):
    """All that a book in outline has of most grades."""

    auto_score: float | None
    manual_score: float | None
    needs_manual_grade: bool
    id: str = ""


@dataclass
class Entry:
    """One student's rows. Each has the columns of its table."""

    id: str
    timestamp: datetime | None
    # Rows of submitted_notebook, by the id of the master's notebook.
    notebooks: dict[str, Row[Any]] = field(default_factory=dict)
    # By the cell's id.
    grades: dict[str, Row[Any]] = field(default_factory=dict)
    comments: dict[str, Row[Any]] = field(default_factory=dict)
    # The row of bvkit_graded. Scores from stock nbgrader or bvkit 0.1.0 have none at first.
    graded: Row[Any] | None = None


@dataclass
class Book:
    name: str
    roster: set[str]
    ever_enrolled: set[str]
    dropped: set[str] = field(default_factory=set)
    # None while the gradebook does not know the assignment.
    id: str | None = None
    due: datetime | None = None
    # Rows of notebook, by name.
    notebooks: dict[str, Row[Any]] = field(default_factory=dict)
    cells: list[BookCell] = field(default_factory=list)
    # Whether some question is worth other points here than the master states.
    has_other_points: bool = False
    # By question, in notebook order: the cell that holds its score, and the one that holds its comment.
    scored: dict[str, BookCell] = field(default_factory=dict)
    commented: dict[str, BookCell] = field(default_factory=dict)
    # By student. It has all the `submitters`, with None for those who have no extension.
    extensions: dict[str, timedelta | None] = field(default_factory=dict)
    # Rows of bvkit_deadlines, by student.
    deadlines_seen: dict[str, Row[Any]] = field(default_factory=dict)
    # The row of bvkit_terms.
    terms_seen: Row[Any] | None = None
    # The students of each section, and the rows of bvkit_section_terms by section.
    sections: dict[str, set[str]] = field(default_factory=dict)
    section_terms_seen: dict[str, Row[Any]] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    # The latest row of bvkit_marks, by the grade's id.
    marks: dict[str, Row[Any]] = field(default_factory=dict)
    # The rows before those, the oldest first.
    earlier_marks: dict[str, list[Row[Any]]] = field(default_factory=dict)
    # Rows of bvkit_ticks, by the grade's id, and the rubrics that they refer to, by the cell's.
    ticks: dict[str, Row[Any]] = field(default_factory=dict)
    rubrics: dict[str, Rubric] = field(default_factory=dict)
    settlements: dict[str, Settlement] = field(default_factory=dict)
    rulings: dict[str, Ruling] = field(default_factory=dict)
    # These two are only for slip days. By student: the time of work whose score stands if its files go.
    outlives_files: dict[str, datetime] = field(default_factory=dict)
    # Every assignment's dates and rulings, so that a writer needs no second connection to read them.
    term: "dict[str, Book] | None" = None

    @property
    def points(self) -> dict[str, float]:
        return {name: cell.points for name, cell in self.scored.items()}

    @property
    def submitters(self) -> Set[str]:
        """Everyone who has a submission in the gradebook, whether or not their entry was read."""
        return self.extensions.keys()

    @property
    def is_whole_class(self) -> bool:
        return len(self.entries) == len(self.submitters)

    def is_reopened(self, question: str, grade: Row[Any], reopened_before: Collection[str] = ()) -> bool:
        """`reopened_before` are the questions that were reopened before the gradebook recorded it."""
        # Saving a mark in formgrader clears nbgrader's "needs manual grade", which confirms it.
        if grade.manual_score is None or not grade.needs_manual_grade:
            return False
        given = self.marks.get(grade.id)
        return (
            given.is_reopened if given and given.score == grade.manual_score else question in reopened_before
        )

    def has_reopened(self, entry: Entry) -> bool:
        grades = ((name, entry.grades.get(cell.id)) for name, cell in self.scored.items())
        return any(grade and self.is_reopened(name, grade) for name, grade in grades)

    def awaits_marking(self, entry: Entry, reopened_before: Collection[str] = ()) -> bool:
        for name, cell in self.scored.items():
            grade = entry.grades.get(cell.id)
            if grade is None or (grade.auto_score is None and grade.manual_score is None):
                return True
            if grade.needs_manual_grade and self.is_reopened(name, grade, reopened_before):
                return True
        return False


def assignment_names(db: Connection) -> list[str]:
    """Those that have been released or graded."""
    has_notebook = tables.assignment.c.id.in_(select(tables.notebook.c.assignment_id))
    return sorted(db.scalars(select(tables.assignment.c.name).where(has_notebook)))


def read_book(
    db: Connection,
    name: str,
    master: Assignment | None = None,
    students: Collection[str] | None = None,
    in_outline: bool = False,
) -> Book:
    """The entries are those of `students`, or of all. With no master, questions take their cells' names.

    `in_outline` is enough to tell each one's status: it has no answers, comments or rubrics, and has the
    record of a mark only if that may be reopened.
    """
    settled, book = tables.settlements, read_dates(db, name)
    book.rulings = read_rulings(db, name)
    book.roster, book.dropped = enrolled_ids(db), dropped_ids(db)
    book.ever_enrolled = values_of(db, tables.ever_enrolled.c.id)
    for row in our_rows(db, settled, select(settled).where(settled.c.assignment == name)):
        book.settlements[row.student] = Settlement.model_validate_json(row.settlement)
    if book.id:
        read_cells(db, book, master)
        _read_entries(db, book, students, in_outline)
        if not in_outline:
            read_rubrics(db, book)
    return book


def read_rulings(db: Connection, name: str) -> dict[str, Ruling]:
    rows = our_rows(db, ruled := tables.rulings, select(ruled).where(ruled.c.assignment == name))
    return {row.student: Ruling.model_validate_json(row.ruling) for row in rows}


def read_dates(db: Connection, name: str, only: str | None = None) -> Book:
    """Only what deadlines are worked out from. Of students, it has only those with a date of their own.

    Whole sections may have one, so a page about one student asks for `only` theirs.
    """
    book = Book(name, roster=set(), ever_enrolled=set())
    seen, terms, submitted = tables.deadlines, tables.terms, tables.submitted_assignment.c
    for row in our_rows(db, terms, select(terms).where(terms.c.assignment == name)):
        book.terms_seen = row
    book.sections = members(db, only)
    query = select(own := tables.section_terms).where(own.c.assignment == name)
    book.section_terms_seen = {row.section: row for row in our_rows(db, own, query)}
    theirs = true() if only is None else seen.c.student.in_(["", only])
    for row in our_rows(db, seen, select(seen).where(seen.c.assignment == name, theirs)):
        book.deadlines_seen[row.student] = row
    if found := db.execute(select(tables.assignment).where(tables.assignment.c.name == name)).first():
        book.id, book.due = found.id, found.duedate
        extended = and_(submitted.assignment_id == book.id, submitted.extension.is_not(None))
        extended = extended if only is None else and_(extended, submitted.student_id == only)
        for student, longer in db.execute(select(submitted.student_id, submitted.extension).where(extended)):
            book.extensions[student] = longer
    return book


def read_cells(db: Connection, book: Book, master: Assignment | None) -> None:
    notebook, cell, graded, task = tables.notebook, tables.base_cell, tables.grade_cells, tables.task_cells
    rows = db.execute(select(notebook).where(notebook.c.assignment_id == book.id).order_by(notebook.c.name))
    book.notebooks = {row.name: row for row in rows}
    notebooks = {row.id: name for name, row in book.notebooks.items()}
    # `nbgrader db upgrade` leaves this table to be made by the next writer.
    of_task = select(task.c.max_score).where(task.c.id == cell.c.id).scalar_subquery()
    points = func.coalesce(graded.c.max_score, of_task if has_table(db, task) else None, 0.0)
    query = (
        select(cell.c.id, cell.c.notebook_id, cell.c.name, cell.c.type, points, graded.c.cell_type)
        .outerjoin(graded, graded.c.id == cell.c.id)
        .where(cell.c.notebook_id.in_(notebooks))
        .order_by(cell.c.name)
    )
    book.cells = [BookCell(*row) for row in db.execute(query)]
    scored = {(notebooks[c.notebook_id], c.name): c for c in book.cells if c.type != "SolutionCell"}
    commented = {(notebooks[c.notebook_id], c.name): c for c in book.cells if c.type != "GradeCell"}
    uses = Counter(name for _, name in scored)
    book.scored, book.commented = {}, {}
    for name, question in master.questions.items() if master else ():
        if own := scored.pop((question.notebook, question.grade_cell), None):
            book.scored[name] = own
            book.has_other_points |= question.points not in (None, own.points)
        if own := commented.get((question.notebook, question.comment_cell or "")):
            book.commented[name] = own
    # The master no longer has these.
    for (notebook_name, label), own in scored.items():
        if master and master.checks and own.cell_type == "code":
            label = label.removeprefix(SELF_CHECK_PREFIX)
        name = label if uses[own.name] == 1 and label not in book.scored else f"{notebook_name}/{label}"
        book.scored[name] = own
        if (notebook_name, label) in commented:
            book.commented[name] = commented[notebook_name, label]


def read_rubrics(db: Connection, book: Book) -> None:
    rubrics, ticks, grade = tables.rubrics, tables.ticks, tables.grade
    query = select(rubrics).where(rubrics.c.id.in_([cell.id for cell in book.scored.values()]))
    book.rubrics = {row.id: Rubric.model_validate_json(row.rubric) for row in our_rows(db, rubrics, query)}
    of_class = select(grade.c.id).where(grade.c.cell_id.in_(book.rubrics))
    query = select(ticks).where(ticks.c.id.in_(book.marks if len(book.entries) <= MOST_NAMED else of_class))
    book.ticks = {row.id: row for row in our_rows(db, ticks, query)} if book.rubrics else {}


def _read_entries(db: Connection, book: Book, students: Collection[str] | None, in_outline: bool) -> None:
    submitted, notebook, grade = tables.submitted_assignment, tables.submitted_notebook, tables.grade
    wanted = None if students is None else set(students)
    is_for_it = submitted.c.assignment_id == book.id
    query = select(*submitted.c["id", "student_id", "timestamp", "extension"]).where(is_for_it)
    if wanted is not None and len(wanted) <= MOST_NAMED:
        # `read_dates` has found those who have an extension.
        book.extensions = dict.fromkeys(values_of(db, submitted.c.student_id, is_for_it)) | book.extensions
        query = query.where(submitted.c.student_id.in_(wanted))
    for row_id, student, timestamp, extension in db.execute(query).all():
        book.extensions[student] = extension
        if wanted is None or student in wanted:
            book.entries[student] = Entry(row_id, timestamp)
    if not book.entries:
        return
    by_id = {entry.id: entry for entry in book.entries.values()}
    are_few = len(by_id) <= MOST_NAMED
    if not are_few and db.dialect.name == "sqlite":
        # In kilobytes. With the usual 2,000, a large class's rows are read from the file once for each cell.
        db.exec_driver_sql("PRAGMA cache_size = -64000")

    def of_entries(query: Any, column: Any, values: Collection[str]) -> Any:
        return query.where(column.in_(values)) if are_few else query

    # Each query names the master's notebooks or cells, since nbgrader's only indexes begin with those.
    query = select(notebook).where(notebook.c.notebook_id.in_([row.id for row in book.notebooks.values()]))
    owners = {}
    for row in db.execute(of_entries(query, notebook.c.assignment_id, by_id)).all():
        if entry := by_id.get(row.assignment_id):
            entry.notebooks[row.notebook_id], owners[row.id] = row, entry
    cell_ids = [cell.id for cell in book.cells]
    if in_outline:
        _read_outlines(db, book, cell_ids, owners)
    for table in () if in_outline else (grade, tables.comment):
        query = select(table).where(table.c.cell_id.in_(cell_ids))
        for row in db.execute(of_entries(query, table.c.notebook_id, owners)).all():
            if entry := owners.get(row.notebook_id):
                (entry.grades if table is grade else entry.comments)[row.cell_id] = row
    graded, marks = tables.graded, tables.marks
    of_class = select(submitted.c.id).where(submitted.c.assignment_id == book.id)
    query = select(*graded.c["id", "fingerprint"]) if in_outline else select(graded)
    for row in our_rows(db, graded, query.where(graded.c.id.in_(by_id if are_few else of_class))):
        if entry := by_id.get(row.id):
            entry.graded = row
    if not in_outline:
        grade_ids = (row.id for entry in by_id.values() for row in entry.grades.values())
        theirs = marks.c.grade_id.in_(list(grade_ids)) if are_few else marks.c.assignment == book.name
        query = select(marks).where(theirs).order_by(marks.c.number)
        for row in our_rows(db, marks, query):
            if replaced := book.marks.get(row.grade_id):
                book.earlier_marks.setdefault(row.grade_id, []).append(replaced)
            book.marks[row.grade_id] = row


def _read_outlines(db: Connection, book: Book, cell_ids: list[str], owners: dict[str, Entry]) -> None:
    """Students with the same scores in a cell share one row, which saves making tens of thousands."""
    grade, marks, may_be_reopened = tables.grade.c, tables.marks, False
    alike = grade["cell_id", "auto_score", "manual_score", "needs_manual_grade"]
    of_cells = grade.cell_id.in_(cell_ids)
    query = select(*alike, func.aggregate_strings(grade.notebook_id, ",")).where(of_cells).group_by(*alike)
    for cell_id, *scores, notebooks in db.execute(query):
        shared: Any = _Scores(*scores)
        may_be_reopened |= shared.needs_manual_grade and shared.manual_score is not None
        for notebook in notebooks.split(","):
            if entry := owners.get(notebook):
                entry.grades[cell_id] = shared
    if may_be_reopened:
        in_doubt = and_(of_cells, grade.needs_manual_grade, grade.manual_score.is_not(None))
        for row in db.execute(select(tables.grade).where(in_doubt)).all():
            if entry := owners.get(row.notebook_id):
                entry.grades[row.cell_id] = row
        given = select(*marks.c["grade_id", "score", "is_reopened"]).order_by(marks.c.number)
        given = given.where(marks.c.grade_id.in_(select(grade.id).where(in_doubt)))
        book.marks = {row.grade_id: row for row in our_rows(db, marks, given)}
