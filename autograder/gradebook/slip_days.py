"""Works out where each student's slip days go. Nothing is stored: it follows from the work that counts."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from sqlalchemy import ColumnElement, Connection, or_, select, true

from autograder.gradebook import tables
from autograder.gradebook.book import MOST_NAMED, Book, assignment_names, read_dates, read_rulings
from autograder.gradebook.connection import has_table, reading
from autograder.gradebook.deadlines import Deadlines, deadlines_in
from autograder.model.results import STOCK
from autograder.store.course import Course
from autograder.store.former_names import former_names
from autograder.store.lateness import Lateness, spend
from autograder.store.work_history import time_of


def may_be_from(students: Collection[str] | None) -> ColumnElement[bool]:
    """For a query of submissions. It keeps these students', or everyone's if there are too many to list."""
    are_few = students is not None and len(students) <= MOST_NAMED
    return tables.submitted_assignment.c.student_id.in_(list(students or ())) if are_few else true()


def read_term(db: Connection, course: Course, students: Collection[str] | None) -> dict[str, Book]:
    """By assignment: its dates and rulings, and the times of their work that stock nbgrader scored."""
    term, only = {}, next(iter(students)) if students and len(students) == 1 else None
    for name in sorted({*course.assignment_ids(), *assignment_names(db)}):
        book = term[name] = replace(read_dates(db, name, only), rulings=read_rulings(db, name))
        submitted, graded = tables.submitted_assignment.c, tables.graded.c
        query = select(submitted.student_id, submitted.timestamp).where(submitted.assignment_id == book.id)
        if has_table(db, tables.graded) and course.source(name).is_dir():
            query = query.outerjoin(tables.graded, graded.id == submitted.id)
            query = query.where(or_(graded.id.is_(None), graded.grader == STOCK))
        book.outlives_files = {s: time for s, time in db.execute(query.where(may_be_from(students))) if time}
    return term


class SlipDays:
    """It reads nothing until it is asked about late work, and then remembers what it has read."""

    def __init__(
        self, course: Course, students: Collection[str] | None, term: dict[str, Book] | None = None
    ) -> None:
        """Only `students` may be asked about. Without a `term`, it is read from the gradebook."""
        self.course, self._students, self._given_term = course, students, term
        self.allowed = course.settings.late.slip_days
        self._days_late: dict[tuple[str, str], int] = {}

    def cover(self, assignment_id: str, student: str, late: Lateness) -> Lateness:
        """With as many slip days as the assignments that are due before this one leave."""
        if not (self.allowed and late.days):
            return late
        earlier = takewhile(lambda name: name != assignment_id, self.in_order(student))
        used = sum(self.days_late(name, student) for name in earlier)
        return replace(late, slip_days=spend(self.allowed, [used, late.days])[-1])

    def in_order(self, student: str) -> list[str]:
        """The assignments, as this student's slip days go to them.

        Extensions leave the order alone, or one could send its own assignment's days to another. Ties go by
        the first id, so that a rename moves no penalty.
        """

        def turn(name: str) -> tuple[float, str]:
            due = self.deadlines[name].usual_due(student)
            return due.timestamp() if due else float("inf"), (*self._former_names.get(name, ()), name)[0]

        return sorted(self.term, key=turn)

    def days_late(self, assignment_id: str, student: str) -> int:
        """Of the work that counts, whether or not it has been graded."""
        if (assignment_id, student) not in self._days_late:
            self._days_late[assignment_id, student] = self._read_days_late(assignment_id, student)
        return self._days_late[assignment_id, student]

    @cached_property
    def term(self) -> dict[str, Book]:
        if self._given_term is not None:
            return self._given_term
        with reading(self.course) as db:
            return read_term(db, self.course, self._students)

    @cached_property
    def deadlines(self) -> dict[str, Deadlines]:
        return {name: deadlines_in(self.course, book) for name, book in self.term.items()}

    @cached_property
    def _former_names(self) -> dict[str, tuple[str, ...]]:
        return former_names(self.course)

    def _read_days_late(self, assignment_id: str, student: str) -> int:
        book, folder = self.term[assignment_id], self.course.submitted(student, assignment_id)
        if student in book.rulings:
            return 0
        time = time_of(self.course, folder)
        if time is None and not folder.exists():
            time = book.outlives_files.get(student)
        return self.deadlines[assignment_id].lateness(student, time).days
