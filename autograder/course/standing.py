"""Where each student stands on an assignment: the gradebook's marks, joined with the stored result.

Nothing here writes.
"""

from collections.abc import Iterable, Mapping

from autograder.course.scoring.stored import StoredResults
from autograder.course.scoring.unplaced import unplaced
from autograder.errors import CourseError
from autograder.gradebook.book import Book, Entry, assignment_names, read_book
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import deadlines_in, warn_of_differences
from autograder.gradebook.marks import marks_of
from autograder.gradebook.penalties import Penalties
from autograder.gradebook.scores import holds
from autograder.model.assignment import Assignment
from autograder.model.results import STOCK, Result
from autograder.model.standing import Mark, Standing
from autograder.store.course import Course
from autograder.store.times import from_stored

_STOCK_IS_OUTDATED = "nbgrader's score may not be for all of the latest work: run `bvkit grade`"


def exported_ids(course: Course, only: str | None = None) -> list[str]:
    """`only`, or all that have been released or handed in, even if only the gradebook still knows them."""
    with reading(course) as db:
        recorded = assignment_names(db)
    if only is not None:
        return [only] if only in recorded else course.assignment_ids(only)
    return sorted({*recorded, *filter(course.submitters, course.assignment_ids())})


def standings(
    course: Course, assignment_id: str, students: Iterable[str] | None = None
) -> dict[str, Standing]:
    """For `students`, or for the roster and every submitter. Penalties follow today's settings."""
    return read_sheet(course, assignment_id, students)[1]


def read_sheet(
    course: Course, assignment_id: str, students: Iterable[str] | None = None
) -> tuple[dict[str, float], dict[str, Standing]]:
    """The points of each question, and the standings."""
    assignment, chosen = _master(course, assignment_id), None if students is None else set(students)
    with reading(course) as db:
        book = read_book(db, assignment.id if assignment else assignment_id, assignment, chosen)
    deadlines, stored = deadlines_in(course, book), StoredResults(course, assignment, book)
    penalties = Penalties(book, deadlines, assignment is None or not assignment.checks)
    submitters, (held, strangers) = set(course.submitters(book.name)), unplaced(course, book)

    def standing(student: str) -> Standing:
        due = deadlines.due(student)
        if student in held:
            return Standing(student, "held", held[student], due=due)
        result, is_current, _, reopened = stored[student]
        if student not in submitters and not (result and (assignment is None or result.grader == STOCK)):
            return Standing(student, "missing", due=due)
        if result and not is_current and result.grader == STOCK and not result.fingerprint:
            # nbgrader exported this score, so joining a course must not blank it.
            result, is_current = result.model_copy(update={"flags": [_STOCK_IS_OUTDATED]}), True
        if result is None or not is_current:
            return Standing(student, "ungraded", due=due)
        submitted_at = from_stored(result.timestamp, course.settings.zone) if result.timestamp else None
        if result.status == "held":
            return Standing(student, "held", result, submitted_at=submitted_at, due=due)
        if student not in book.entries or (assignment and not holds(book, student, result)):
            return Standing(student, "ungraded", due=due)
        marks = marks_of(book, book.entries[student], reopened)
        late = deadlines.lateness(student, result.timestamp)
        return Standing(
            student,
            "pending" if any(mark.score is None for mark in marks.values()) else "complete",
            with_reopened(result, marks),
            marks,
            submitted_at,
            late_by=late.by,
            penalty=round(sum(penalties.of(student, marks).values()), 4),
            days_late=late.days,
            lateness_assumed=late.assumed,
            due=due,
            comments=_comments(assignment, book, book.entries[student]),
        )

    if chosen is None:
        warn_of_differences(book, deadlines)
        # nbgrader's export, too, lists those whom `student_id_exclude` keeps from being graded.
        chosen = (book.roster | submitters | held.keys()) - strangers
    found = {student: standing(student) for student in sorted(chosen)}
    ruled = {s: ruling.apply(found[s], book.points) for s, ruling in book.rulings.items() if s in found}
    return book.points, found | ruled


def with_reopened(result: Result, marks: Mapping[str, Mark]) -> Result:
    """The result as it is shown, with a flag for the marks that await a person again."""
    if not (names := [name for name, mark in marks.items() if mark.reopened is not None]):
        return result
    flag = f"answer or points changed since it was marked by hand: {', '.join(names)}"
    return result.model_copy(update={"flags": [*result.flags, flag]})


def _master(course: Course, assignment_id: str) -> Assignment | None:
    """None for an ordinary assignment whose master is gone or unreadable. Its grades are still wanted."""
    try:
        assignment = course.assignment(assignment_id)
        _ = assignment.questions
    except CourseError:
        with reading(course) as db:
            is_recorded = assignment_id in assignment_names(db)
        if not is_recorded or (
            course.checks(assignment_id).exists() and course.source(assignment_id).exists()
        ):
            raise
        return None
    return assignment


def _comments(assignment: Assignment | None, book: Book, entry: Entry) -> dict[str, str]:
    if assignment is None:
        return {}
    written = {
        (cell.notebook_id, cell.name): row.manual_comment
        for cell in book.cells
        if (row := entry.comments.get(cell.id)) and row.manual_comment
    }
    return {
        cell.key: written[place]
        for cell in (assignment.of_kind("answer") if written else ())
        if cell.name not in assignment.checked
        and cell.notebook in book.notebooks
        and (place := (book.notebooks[cell.notebook].id, cell.name)) in written
    }
