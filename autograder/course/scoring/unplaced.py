"""Submissions that cannot be graded until staff say whose they are, or put them in their place."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from autograder.gradebook.book import Book
from autograder.gradebook.connection import reading
from autograder.gradebook.people import departed_ids
from autograder.model.results import Result
from autograder.store.course import Course
from autograder.store.misfiled import Stray, advice, strays


class Unplaced(NamedTuple):
    # Why each is held, by student. None of this is stored: it lasts as long as its cause.
    held: dict[str, Result]
    # The folders in submitted/ that are not those of a student of the course.
    strangers: set[str]


def current_submitters(course: Course, assignment_id: str, among: Iterable[str] | None = None) -> list[str]:
    """Those who have handed it in, less any who have left the course."""
    with reading(course) as db:
        departed = departed_ids(db)
    return [student for student in course.submitters(assignment_id, among) if student not in departed]


def unplaced(
    course: Course,
    book: Book,
    submitted: Iterable[str] | None = None,
    misfiled: list[Stray] | None = None,
    among: Iterable[str] | None = None,
) -> Unplaced:
    """The work of someone who has left the course is neither graded nor held.

    A caller that has the submitters or the `strays` at hand may give them, which saves reading them again.
    With `among`, the answer may leave out any other student.
    """
    name, submitters = book.name, set(course.submitters(book.name) if submitted is None else submitted)
    departed = book.ever_enrolled - book.roster
    if departed - book.dropped:
        # A second spelling that nbgrader has removed is still a student's, and its work is misfiled.
        enrolled = {student.casefold() for student in book.roster}
        departed = {s for s in departed if s in book.dropped or s.casefold() not in enrolled}
    reasons, strangers = {}, submitters & departed
    submitters -= departed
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
        elif not may_enrol:
            reasons[student] = f"{student} is not on the roster. To grade {folder}, add them to it."
        elif not _was_removed_long_ago(course, book, student):
            continue
        strangers.add(student)
    if misfiled is None:
        # A stray holds only a student who has no work in its place, so theirs need no search of the class.
        misfiled = [] if among is not None and submitters.issuperset(among) else strays(course)
    for stray in misfiled:
        if (
            stray.assignment_id == name
            and stray.student
            and usual(stray.student) not in submitters | departed
        ):
            reasons[usual(stray.student)] = advice(course, stray._replace(student=usual(stray.student)))
    return Unplaced({s: Result(status="held", reason=why) for s, why in reasons.items()}, strangers)


def _was_removed_long_ago(course: Course, book: Book, student: str) -> bool:
    """bvkit 0.1.0 kept no list of everyone who had been on the roster, but enrolled all whom it graded."""
    return bool(book.submitters and (result := course.result(student, book.name)) and result.format == 1)
