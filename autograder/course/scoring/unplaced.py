"""Submissions that cannot be graded until staff say whose they are, or put them in their place."""

from collections import defaultdict
from typing import NamedTuple

from autograder.gradebook.book import Book
from autograder.model.results import Result
from autograder.store.course import Course
from autograder.store.misfiled import advice, strays


class Unplaced(NamedTuple):
    # Why each is held, by student. None of this is stored: it lasts as long as its cause.
    held: dict[str, Result]
    # The folders in submitted/ that are not those of a student of the course.
    strangers: set[str]


def unplaced(course: Course, book: Book) -> Unplaced:
    name, submitters = book.name, set(course.submitters(book.name))
    reasons, strangers = {}, set()
    spellings = defaultdict(set)
    for student in book.roster | submitters:
        spellings[student.casefold()].add(student)

    def usual(student: str) -> str:
        same = spellings[student.casefold()] | {student}
        return student if student in book.roster else max(same & book.roster or same)

    may_enrol = course.config.get("Autograde", "create_student", True)
    for student in submitters - book.roster:
        folder = course.shown(course.submitted(student, name))
        if (meant := usual(student)) != student:
            place = course.shown(course.submitted(meant, name))
            reasons[student if meant in submitters else meant] = (
                f"{folder} is filed under {student}, which differs from {meant} only in letter case. If "
                f"they are one student, move it to {place}. "
                f"If not, run `nbgrader db student add {student}`."
            )
        elif not may_enrol or _was_removed(course, book, student):
            reasons[student] = (
                f"{student} is {'no longer' if may_enrol else 'not'} on the roster. To grade {folder}, "
                "add them with `bvkit roster FILE`."
            )
        else:
            continue
        strangers.add(student)
    for stray in strays(course):
        if stray.assignment_id == name and stray.student and usual(stray.student) not in submitters:
            reasons[usual(stray.student)] = advice(course, stray._replace(student=usual(stray.student)))
    return Unplaced({s: Result(status="held", reason=why) for s, why in reasons.items()}, strangers)


def _was_removed(course: Course, book: Book, student: str) -> bool:
    if student in book.ever_enrolled:
        return True
    # bvkit 0.1.0 kept no such list, but enrolled everyone whom it graded.
    return bool(book.extensions and (result := course.result(student, book.name)) and result.format == 1)
