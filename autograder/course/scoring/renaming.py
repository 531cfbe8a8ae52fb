"""Notices that an assignment's folders were renamed by hand, and renames all the rest."""

import logging
from collections.abc import Collection

from autograder.errors import CourseError, Held
from autograder.gradebook.book import Book, assignment_names, read_book
from autograder.gradebook.connection import reading
from autograder.gradebook.marks import answers_shown
from autograder.model.answers import Pieces
from autograder.model.assignment import Assignment
from autograder.store import places
from autograder.store.course import Course
from autograder.store.former_names import current_name
from autograder.store.receipts import receipts_of
from autograder.store.released_text import released_text

log = logging.getLogger(__name__)


def follow_rename(course: Course, assignment: Assignment) -> None:
    """Take over all that an assignment with no master has left, if it is clearly this one. Hold no lock."""
    if _former_name(course, assignment, warn=True):
        _take_over(course, assignment)


def follow_renames(course: Course, orphans: Collection[str]) -> None:
    """For those of `places.orphans` whose checks have moved with their master."""
    ready = {name for name in orphans if not course.checks(name).exists()}
    for name in course.assignment_ids() if ready else ():
        old = None
        try:
            if old := _former_name(course, assignment := course.assignment(name), among=ready):
                _take_over(course, assignment)
        except (CourseError, Held) as error:
            # A faulty master is reported by whatever then needs it.
            if old:
                log.warning(f"{old} seems to be called {name} now, but its records could not follow. {error}")


def _take_over(course: Course, assignment: Assignment) -> None:
    from autograder.course.record.assignments import take_over
    from autograder.course.record.changing import changing

    with changing(course) as course:
        if old := _former_name(course, assignment):
            take_over(course, old, assignment.id)
            log.warning(f"{old} is now called {assignment.id}. Its marks have moved with it.")


def _former_name(
    course: Course, assignment: Assignment, among: set[str] | None = None, warn: bool = False
) -> str | None:
    with reading(course) as db:
        gone = {*assignment_names(db), *places.orphans(course)} - set(course.assignment_ids())
        if not (gone := gone if among is None else gone & among):
            return None
        is_graded = bool(read_book(db, assignment.id, students=()).submitters)
        books = [read_book(db, name, students=() if is_graded else None) for name in sorted(gone)]
    if is_graded:
        # An earlier bvkit moved the marks, and left the rest.
        same = [book for book in books if not book.submitters and _has_its_hand_ins(course, assignment, book)]
        return same[0].name if len(same) == 1 else None
    # A gradebook from before the rename has been restored.
    if known := [book.name for book in books if current_name(course, book.name) == assignment.id]:
        return known[0]
    alike = [book for book in books if _has_same_questions(assignment, book)]
    if len(same := [book for book in alike if _is_same_work(course, assignment, book)]) == 1:
        return same[0].name
    if warn and (marked := [book.name for book in alike if book.marks]):
        log.warning(
            f"{marked[0]} has marks for questions like those of {assignment.id}, but for other work. "
            "They stay in the gradebook, and in exports, under that name. "
            f"If it is the same assignment, run `bvkit rename {marked[0]} {assignment.id}`."
        )
    return None


def _has_same_questions(assignment: Assignment, book: Book) -> bool:
    cells = {question.grade_cell for question in assignment.questions.values()}
    shared = cells.intersection(cell.name for cell in book.scored.values())
    return not book.scored or 2 * len(shared) > len(book.scored)


def _is_same_work(course: Course, assignment: Assignment, book: Book) -> bool:
    if _has_its_hand_ins(course, assignment, book):
        return True
    if book.entries:
        return _has_its_answers(course, assignment, book)
    return not course.submitters(book.name) and _has_its_text(course, assignment, book.name)


def _has_its_hand_ins(course: Course, assignment: Assignment, book: Book) -> bool:
    """Whether work that has a receipt under the old name is now filed under this one."""
    for student in course.submitters(assignment.id):
        times = [receipt.time for receipt in receipts_of(course, student, book.name)]
        if times and course.submission(student, assignment.id).timestamp in times:
            return True
    return False


def _has_its_answers(course: Course, assignment: Assignment, book: Book) -> bool:
    """Whether most of its students' answers are now handed in under this name."""
    matches = 0
    for student in course.submitters(assignment.id, book.entries):
        shown = answers_shown(book.entries[student])
        texts = [text for name in shown.by_question if (text := shown.text(name))]
        if not texts and (old := course.result(student, book.name) or course.result(student, assignment.id)):
            texts = list(filter(None, old.answers.values()))
        found = sum(map(Pieces(course.submission(student, assignment.id).unpacked.files).holds, texts))
        # With no record of the answers, a folder that has moved is the only sign.
        has_moved = not texts and not course.submitted(student, book.name).exists()
        matches += 2 * found > len(texts) or (
            has_moved and course.autograded(student, assignment.id).exists()
        )
    return 2 * matches > len(book.entries)


def _has_its_text(course: Course, assignment: Assignment, old: str) -> bool:
    """With no work to go by: whether nine in ten of the master's cells of text were in that release."""
    released = {text for texts in released_text(course.root, course.release(old)).values() for text in texts}
    prose = {cell.source for cell in assignment.of_kind("text")}
    return bool(prose) and 10 * len(prose & released) >= 9 * len(prose)
