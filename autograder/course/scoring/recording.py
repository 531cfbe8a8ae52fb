"""Everything that the workflows write to the gradebook goes through here, in short transactions."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

from autograder.course.scoring.stored import StoredResults
from autograder.gradebook.backups import back_up
from autograder.gradebook.book import Book, read_book
from autograder.gradebook.cells import set_cells
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.deadlines import deadlines_in, warn_of_differences
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.marks import note_new_marks
from autograder.gradebook.rulings import moved_by_points
from autograder.gradebook.scores import note_graded, note_roster
from autograder.gradebook.slip_days import read_term
from autograder.gradebook.slip_penalties import move_penalties
from autograder.gradebook.terms import keep_terms
from autograder.model.answer_texts import answer_texts
from autograder.model.answers import Answers, Pieces, unknown_answer
from autograder.model.assignment import Assignment
from autograder.model.results import Result
from autograder.model.versions import digest
from autograder.store.course import Course
from autograder.submission.files import Submission

# Adds to the edits whatever it finds to do in the book.
Step = Callable[[Edits, Book], None]


def book_of(course: Course, assignment: Assignment, students: Collection[str] | None = None) -> Book:
    """The assignment's rows of the gradebook, with the entries of these students, or of all."""
    with reading(course) as db:
        return read_book(db, assignment.id, assignment, students)


def amend(
    course: Course,
    assignment: Assignment,
    students: Collection[str] | None,
    *steps: Step,
    moves_penalties: bool = True,
) -> Book:
    """Take the steps in one transaction, each on what the last left. Returns the book as it then is.

    If it `moves_penalties`, whatever they do to slip days reaches the students' other assignments too.
    """
    actions, changes, term = [], [], None
    has_slip_days = course.settings.late.slip_days
    with writing(course) as db:
        if has_slip_days:
            # What had moved already is recorded first, or these steps would be blamed for it.
            term = (
                move_penalties(db, course, students) if moves_penalties else read_term(db, course, students)
            )
        book = before = read_book(db, assignment.id, assignment, students)
        for step in steps:
            step(edits := Edits(), replace(book, term=term))
            if edits:
                edits.write(db)
                book = read_book(db, assignment.id, assignment, students)
            actions += edits.actions
            changes += edits.changes
        note(db, course, assignment.id, actions, changes)
        if has_slip_days and moves_penalties:
            move_penalties(db, course, students, before=before)
    return book


def register(course: Course, assignment: Assignment, points: Mapping[str, float]) -> None:
    """Tell the gradebook of a release. Once there are scores, its cells change only in a grading run."""
    if not book_of(course, assignment, students=()).submitters:
        update_cells(course, assignment, points, may_drop_marks=False)
    adopt(course, assignment.id)


def update_cells(
    course: Course,
    assignment: Assignment,
    points: Mapping[str, float],
    may_drop_marks: bool,
    students: Collection[str] = (),
) -> Book:
    """Returns the book as it then is, with the entries of `students`."""
    with reading(course) as db:
        book = read_book(db, assignment.id, assignment, students)
        if not set_cells(db, book, course.id, assignment, points, may_drop_marks):
            return book
    # The whole class's marks from formgrader must be noted against the points that they were given for.
    adopt(course, assignment.id)
    with writing(course) as db:
        book = read_book(db, assignment.id, assignment)
        edits = set_cells(db, book, course.id, assignment, points, may_drop_marks)
        edits.write(db)
        edits.changes += moved_by_points(book, read_book(db, assignment.id, assignment, ()).points)
        note(db, course, assignment.id, edits.actions, edits.changes)
    return book_of(course, assignment, students)


def adopt(course: Course, assignment_id: str) -> None:
    """Record which answer each existing mark was for. Call it before changing an assignment's files."""
    back_up(course)
    assignment = course.assignment(assignment_id)
    book = book_of(course, assignment)
    catch_up(course, assignment, book, StoredResults(course, assignment, book))


def catch_up(course: Course, assignment: Assignment, book: Book, stored: StoredResults) -> Book:
    """Take in what was done without bvkit since it last looked, and apply the deadlines.

    It is tried on `book` first, so no lock is taken for nothing, or held while a plug-in loads.
    """
    steps = _adoption(course, assignment, book, stored), keeping_deadlines(course, assignment)
    warn_of_differences(book, deadlines_in(course, book))
    trial = Edits()
    for step in steps:
        step(trial, book)
    return (
        amend(course, assignment, None if book.is_whole_class else list(book.entries), *steps)
        if trial
        else book
    )


def keeping_deadlines(course: Course, assignment: Assignment, first_graded: Collection[str] = ()) -> Step:
    """`first_graded` are those who had no score before, so that a penalty is no change of theirs."""
    return partial(keep_terms, course, not assignment.checks, first_graded=first_graded)


def answers_in(assignment: Assignment, submission: Submission, result: Result) -> Answers:
    """The record of the answers in a result that is for this very submission."""
    reader = digest({result.grader: assignment.fingerprint.encode()})
    pieces = Pieces(submission.unpacked.files)
    return pieces.answers(reader, answer_texts(assignment, result), result.attachments, result.pictures)


def _adoption(course: Course, assignment: Assignment, book: Book, stored: StoredResults) -> Step:
    """Scores from stock nbgrader or bvkit 0.1.0 come with no record of the answers. This makes one."""
    found: dict[str, tuple[Result, Answers]] = {}
    marked: dict[str, dict[str, Answers]] = {}
    for student in (student for student, entry in book.entries.items() if not entry.graded):
        result, is_current, _, reopened = stored[student]
        result = result or Result(status="held")
        submission, texts = course.submission(student, assignment.id), answer_texts(assignment, result)
        if is_current and result.status == "graded":
            found[student] = result, answers_in(assignment, submission, result)
            marked[student] = {}
        else:
            pieces = Pieces(submission.unpacked.files)
            is_same_time = submission.timestamp == book.entries[student].timestamp
            unread = pieces.answers("", dict.fromkeys(texts))
            found[student] = result, unread
            marked[student] = {
                name: pieces.earlier_answer(name, text)
                if text is not None
                else (unread.only(name) if is_same_time else unknown_answer(name))
                for name, text in texts.items()
            }
        marked[student] |= {name: unknown_answer(name) for name in reopened}

    def step(edits: Edits, book: Book) -> None:
        earlier = {}
        for student, (result, answers) in found.items():
            if (entry := book.entries.get(student)) and not entry.graded:
                note_graded(edits, entry, result, answers)
                earlier[student] = {name: answers.only(name) for name in answers.by_question} | marked[
                    student
                ]
        note_new_marks(edits, book, earlier)
        note_roster(edits, book)

    return step
