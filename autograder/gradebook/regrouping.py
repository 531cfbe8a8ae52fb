"""Moves students between sections, and their dates and late penalties with them."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace

from sqlalchemy import Connection

from autograder.errors import CourseError
from autograder.gradebook.book import assignment_names, read_book
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.sections import dividing_sections, members, set_sections
from autograder.gradebook.slip_days import read_term
from autograder.gradebook.slip_penalties import move_penalties
from autograder.gradebook.terms import keep_terms
from autograder.model.history import Action
from autograder.model.sections import LONGEST_NAME, MOST_EACH, quoted
from autograder.store.course import Course

_CAUSE = "their sections changed"


def move(db: Connection, course: Course, wanted: Mapping[str, Set[str]], source: str = "") -> list[str]:
    """Give students these sections, and record it. Returns those who had others."""
    before = defaultdict(set)
    for name, students in members(db).items():
        for student in students:
            before[student].add(name)
    moved = {student: names for student, names in wanted.items() if names != before[student]}
    for student, names in moved.items():
        if len(names) > MOST_EACH or any(len(name) > LONGEST_NAME for name in names):
            raise CourseError(
                f"{student} may be in up to {MOST_EACH} sections, whose names may have {LONGEST_NAME} "
                "characters each. Nothing was changed."
            )
    if moved:
        set_sections(db, moved)
        # A class that has one section should not hear of it from every student's history.
        matters = bool(course.settings.sections or not source or dividing_sections(db))
        noted = (student for student in moved if matters or before[student])
        note(db, course, "", [Action(_in_words(before[s], moved[s]) + source, s) for s in noted])
        if course.settings.sections:
            _apply_dates(db, course, list(moved))
    return list(moved)


def _apply_dates(db: Connection, course: Course, students: list[str]) -> None:
    term = read_term(db, course, students) if course.settings.late.slip_days else None
    for name in filter(course.settings.section_dates, assignment_names(db)):
        book, edits = replace(read_book(db, name, students=students), term=term), Edits()
        keep_terms(course, not course.has_checks(name), edits, book, is_noted=True, cause=_CAUSE)
        edits.write(db)
        note(db, course, name, changes=edits.changes)
    if term:
        move_penalties(db, course, students, _CAUSE)


def _in_words(old: Set[str], new: Set[str]) -> str:
    if not new:
        return f"Took them out of {quoted(old)}"
    plural = "s" * (len(new) > 1)
    return f"Put them in the section{plural} {quoted(new)}" + f", in place of {quoted(old)}" * bool(old)
