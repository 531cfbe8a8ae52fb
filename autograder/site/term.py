"""One student's whole term, for their page under People. It has no total, since weights are the LMS's."""

from typing import NamedTuple

from autograder.course.by_hand.formgrader import follow_formgrader
from autograder.course.exchange.class_list import Row, row_of
from autograder.course.exchange.handing_out import Handout, has_passed, read_handout
from autograder.course.exchange.returning import grant_on
from autograder.course.regrades import requests_of
from autograder.course.slip_days import account_of
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import read_deadlines
from autograder.gradebook.history import Filter, read_history
from autograder.gradebook.sections import dividing_sections
from autograder.model.person import Person
from autograder.model.standing import Standing
from autograder.reports.pages import duration
from autograder.site.quizzes.staff import quiz_standing
from autograder.site.state import site
from autograder.site.work_page import standing_of

LATEST_EVENTS = 5


class Line(NamedTuple):
    row: Row
    # None while they cannot see it on the site.
    handout: Handout | None
    # Whether they could have handed it in, here or through the LMS.
    is_out: bool
    is_extended: bool
    is_past_due: bool
    # In words, once the work is graded.
    late_by: str
    quiz: Standing | None


def shown(person: Person) -> dict[str, object]:
    """For staff/term.html."""
    course = site.course
    follow_formgrader(course, student=person.id)
    with reading(course) as db:
        sections = [name for name, students in dividing_sections(db).items() if person.id in students]
        events = read_history(db, Filter(student=person.id), range(LATEST_EVENTS))
    return {
        "term": {name: _line(name, person) for name in course.assignment_ids()},
        "in_sections": sections,
        "slip_days": account_of(course, person.id),
        "requests": requests_of(course, person.id),
        "events": events,
    }


def _line(assignment_id: str, person: Person) -> Line | str:
    """A fault is returned as text, so that one unreadable assignment does not hide the rest of the page."""
    course = site.course
    try:
        standing = standing_of(assignment_id, person.id)
        with reading(course) as db:
            deadlines = read_deadlines(course, db, assignment_id, person.id)
        row = row_of(deadlines, assignment_id, person, standing, grant_on(course, assignment_id, standing))
        handout = read_handout(course, assignment_id, person.id)
        return Line(
            row,
            handout,
            is_out=bool(handout or course.submitters(assignment_id)),
            is_extended=bool(deadlines.extension(person.id)),
            is_past_due=bool(standing.due and has_passed(standing.due)),
            late_by=duration(standing.late_by) if standing.late_by and not standing.lateness_assumed else "",
            quiz=quiz_standing(assignment_id, person.id),
        )
    except CourseError as error:
        return error.on_site
