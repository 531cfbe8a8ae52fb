"""The class report: one page that says what to teach again."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from markupsafe import Markup

from autograder.assignment import Assignment
from autograder.course.folder import Course
from autograder.course.standing import Standing, standings
from autograder.progress import with_progress
from autograder.reports.code import code_html
from autograder.reports.outline import tasks_of, title_of
from autograder.reports.pages import templates
from autograder.reports.tally import Tally, tally

_ONE_RETURN = re.compile(r"^[ \t]+return[ \t]+([\"']\w[\"']|-?[\d.]{1,20})[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Chapter:
    id: str
    title: Markup
    tally: Tally

    def replay(self, student: str, exercise: str) -> str:
        no_options = ["--"] if student.startswith("-") else []
        return shlex.join(["bvkit", "replay", *no_options, student, self.id, exercise])


def class_report(course: Course, ids: Iterable[str]) -> str:
    """For staff only: it has students' ids, code and marks."""
    # The latest first, since that is what tomorrow's class is about.
    ids = [assignment_id for assignment_id in ids if course.submitters(assignment_id)][::-1]
    chapters = [
        chapter(course.assignment(assignment_id), standings(course, assignment_id))
        for assignment_id in with_progress(ids, "Reading marks", len(ids))
    ]
    return report_page(course.settings.id, chapters, datetime.now(course.settings.zone))


def chapter(assignment: Assignment, by_student: Mapping[str, Standing]) -> Chapter:
    return Chapter(assignment.id, title_of(assignment), tally(tasks_of(assignment), by_student.values()))


def report_page(course_id: str, chapters: list[Chapter], now: datetime) -> str:
    return templates.get_template("report.html").render(
        course_id=course_id, chapters=chapters, now=now, code_html=code_html, choice_in=_choice_in
    )


def _choice_in(code: str) -> str:
    """The letter or number that a concept answer plainly returns, or "" if the code would need running."""
    found = _ONE_RETURN.findall(code)
    return found[0].strip("\"'") if len(found) == 1 else ""
