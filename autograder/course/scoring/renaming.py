"""Lets an assignment's scores and marks follow it to a new name."""

import logging

from autograder.gradebook.book import Book, assignment_names, read_book
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.marks import answers_shown
from autograder.gradebook.renaming import rename_assignment
from autograder.model.answers import Pieces
from autograder.model.assignment import Assignment
from autograder.store.course import Course

log = logging.getLogger(__name__)


def follow_rename(course: Course, assignment: Assignment) -> None:
    """Take over the rows of an assignment that has lost its master, if it is clearly this one."""
    with reading(course) as db:
        gone = set(assignment_names(db)) - set(course.assignment_ids())
        if not gone or read_book(db, assignment.id, students=()).extensions:
            return
        books = [read_book(db, name) for name in sorted(gone)]
    alike = [book for book in books if _has_same_questions(assignment, book)]
    if len(same := [book for book in alike if _is_same_work(course, assignment, book)]) == 1:
        with writing(course) as db:
            rename_assignment(db, same[0].name, assignment.id)
        log.warning(f"{same[0].name} is now called {assignment.id}. Its marks have moved with it.")
    elif marked := [book.name for book in alike if book.marks]:
        log.warning(
            f"{marked[0]} has marks for questions like those of {assignment.id}, but for other work. "
            "They stay in the gradebook, and in exports, under that name."
        )


def _has_same_questions(assignment: Assignment, book: Book) -> bool:
    cells = {question.grade_cell for question in assignment.questions.values()}
    return 2 * len(cells.intersection(cell.name for cell in book.scored.values())) > len(book.scored)


def _is_same_work(course: Course, assignment: Assignment, book: Book) -> bool:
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
