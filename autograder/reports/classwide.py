"""The class report: one page that says what to teach again."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.standing import Standing
from autograder.reports.code import code_html
from autograder.reports.copying.groups import Group, similar_groups
from autograder.reports.outline import tasks_of, title_of
from autograder.reports.pages import templates
from autograder.reports.tally import Tally, tally

_ONE_RETURN = re.compile(r"^[ \t]+return[ \t]+([\"']\w[\"']|-?[\d.]{1,20})[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Chapter:
    id: str
    title: Markup
    tally: Tally
    similar: list[Group]

    def replay(self, student: str, exercise: str) -> str:
        no_options = ["--"] if student.startswith("-") else []
        return shlex.join(["bvkit", "replay", *no_options, student, self.id, exercise])


def chapter(assignment: Assignment, by_student: Mapping[str, Standing]) -> Chapter:
    answers = {student: each.result.answers for student, each in by_student.items() if each.result}
    counts = tally(tasks_of(assignment), by_student.values())
    return Chapter(assignment.id, title_of(assignment), counts, similar_groups(assignment, answers))


def report_page(course_id: str, chapters: list[Chapter], now: datetime) -> str:
    return templates.get_template("report.html").render(
        course_id=course_id, chapters=chapters, now=now, code_html=code_html, choice_in=_choice_in
    )


def _choice_in(code: str) -> str:
    """The letter or number that a concept answer plainly returns, or "" if the code would need running."""
    found = _ONE_RETURN.findall(code)
    return found[0].strip("\"'") if len(found) == 1 else ""
