"""Where a whole class stands with a quiz, and which papers it has."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from autograder.course.quizzes.marks import QuizSheet, read_quiz
from autograder.course.quizzes.printing import redraw
from autograder.errors import CourseError
from autograder.quiz.drawing import draw, generator
from autograder.quiz.paper import Item
from autograder.quiz.sitting import Record
from autograder.quiz.vocabulary import Template
from autograder.store.course import Course
from autograder.store.places import PAPERS
from autograder.store.quizzes import read_papers, templates_version


class Cover(NamedTuple):
    """As much of a paper as a list needs."""

    code: str
    drawn_from: str
    templates: frozenset[str]


# By file, with the file's state when it was read. A large class's papers take a second to read in full.
_covers: dict[str, tuple[tuple[int, int, int], list[Cover]]] = {}


def covers_of(course: Course, assignment_id: str, students: Iterable[str]) -> dict[str, list[Cover]]:
    """Oldest first, for those who have a paper. It draws none."""
    found = {}
    for student in students:
        try:
            status = (path := PAPERS.at(course, student=student, assignment=assignment_id)).stat()
        except FileNotFoundError:
            continue
        state = status.st_ino, status.st_mtime_ns, status.st_size
        old_state, covers = _covers.get(str(path), (None, []))
        if state != old_state:
            covers = [
                Cover(paper.code, paper.drawn_from, frozenset(item.template for item in paper.items))
                for paper in read_papers(course, assignment_id, student)
            ]
            _covers[str(path)] = state, covers
        if covers:
            found[student] = covers
    return found


def with_old_papers(course: Course, assignment_id: str, sheet: QuizSheet) -> list[str]:
    """Those who have still to sit a paper that was drawn before a template was changed or dropped."""
    waiting = (student for student, record in sheet.records.items() if record.may_sit)
    covers, version = covers_of(course, assignment_id, waiting), templates_version(course, assignment_id)
    return [
        student
        for student, (*_, newest) in covers.items()
        if newest.drawn_from != version or newest.templates.intersection(sheet.quiz.dropped)
    ]


def redraw_old_papers(course: Course, assignment_id: str) -> int:
    """Returns how many. One that was printed earlier can still be entered by its code."""
    with course.lock(assignment_id):
        students = with_old_papers(course, assignment_id, read_quiz(course, assignment_id))
        return len(redraw(course, assignment_id, students))


def groups_of(record: Record) -> list[str]:
    """What a list can be filtered by. The first is the student's status."""
    finished = [each for each in record.sittings.values() if not each.is_under_way]
    applies = {
        "excused": record.is_excused,
        "sitting": len(finished) < len(record.sittings),
        "look": any(each.needs_a_look for each in finished),
        "waiting": record.may_sit,
        "unreturned": any(each.is_ready_to_return for each in finished),
        "returned": any(each.is_returned for each in finished),
        "sat": bool(finished),
    }
    return [group for group, does in applies.items() if does]


@lru_cache(maxsize=512)
def sample_of(template: Template) -> Item | CourseError:
    """One of its practice questions, so that a page which is on a projector gives no paper away."""
    try:
        return draw(template, generator("sample", template.name), "practice")
    except CourseError as fault:
        return fault
