"""Excuses a student from an assignment, or gives them a score where nothing was handed in."""

from collections.abc import Collection

from autograder.course.scoring.recording import amend
from autograder.course.standing import read_sheet, standings
from autograder.errors import CourseError
from autograder.gradebook.book import Book
from autograder.gradebook.connection import reading
from autograder.gradebook.edits import Edits
from autograder.gradebook.people import departed_ids
from autograder.gradebook.rulings import ruled_students, save_ruling
from autograder.model.history import Action
from autograder.model.ruling import Ruling, work_in
from autograder.model.standing import Standing
from autograder.store.changes import ALL_QUESTIONS, Change
from autograder.store.course import Course


def excuse(course: Course, assignment_id: str, student: str) -> Standing:
    """They have no score, whatever they hand in. Their work and marks are kept."""
    return _rule(course, assignment_id, student, Ruling(is_excused=True), "Excused the student")


def withdraw_excusal(course: Course, assignment_id: str, student: str) -> Standing:
    if _standing(course, assignment_id, student).status != "excused":
        raise CourseError(f"{student} is not excused from {assignment_id}, so nothing was changed.")
    return _rule(course, assignment_id, student, None, "Withdrew the excusal")


def give_score(course: Course, assignment_id: str, student: str, score: float) -> Standing:
    """A final score for the whole assignment. Giving it again keeps it over work that has come in since."""
    points, found = read_sheet(course, assignment_id, [student])
    standing, most = found[student], round(sum(points.values()), 6)
    if standing.status == "excused":
        raise CourseError(
            f"{student} is excused from {assignment_id}.",
            by_command=f"Run `bvkit excuse {assignment_id} {student} --undo` first.",
            on_site="Withdraw the excusal first.",
        )
    if standing.given is None and standing.status != "missing":
        raise CourseError(f"{student} has handed in {assignment_id}. Change its marks, or settle its hold.")
    if standing.status == "ungraded":
        raise CourseError(f"{student}'s work has not been graded yet. Grade it, and look at it first.")
    if not points:
        raise CourseError(
            f"{assignment_id} has no points yet.",
            by_command=f"Run `bvkit release {assignment_id}` first.",
            on_site="Hand it out first.",
        )
    if not 0 <= score <= most:
        raise CourseError(f"The score must be from 0 to {most:g}.")
    ruling = Ruling(score=score, out_of=most, despite=work_in(standing.work.result))
    what = "Gave a score in place of the work's" if ruling.despite else "Gave a score, with nothing handed in"
    return _rule(course, assignment_id, student, ruling, what)


def withdraw_score(course: Course, assignment_id: str, student: str) -> Standing:
    if _standing(course, assignment_id, student).given is None:
        raise CourseError(f"{student} was given no score for {assignment_id}, so nothing was changed.")
    return _rule(course, assignment_id, student, None, "Withdrew the score that was given")


def ruled(course: Course, assignment_id: str, among: Collection[str] | None = None) -> dict[str, Standing]:
    """The standings of those whose own work does not decide their score."""
    with reading(course) as db:
        students = ruled_students(db, assignment_id) - departed_ids(db)
    if among is not None:
        students.intersection_update(among)
    return standings(course, assignment_id, students) if students else {}


def _standing(course: Course, assignment_id: str, student: str) -> Standing:
    return standings(course, assignment_id, [student])[student]


def _rule(course: Course, assignment_id: str, student: str, ruling: Ruling | None, what: str) -> Standing:
    assignment = course.assignment(assignment_id)
    before = _standing(course, assignment.id, student)

    def save(edits: Edits, book: Book) -> None:
        if student not in book.roster:
            raise CourseError(f"{student} is not on the roster. Check the student's id.")
        if book.rulings.get(student) == ruling:
            return
        save_ruling(edits, book, student, ruling)
        after = ruling.apply(before.work, book.points) if ruling else before.work
        edits.actions.append(Action(what, student))
        if before.in_words != after.in_words:
            edits.changes.append(
                Change(student, ALL_QUESTIONS, before.in_words, after.in_words, what.lower())
            )

    amend(course, assignment, [student], save)
    return _standing(course, assignment.id, student)
