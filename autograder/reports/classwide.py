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
from autograder.reports.quiz.tally import TemplateTally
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


def chapter(
    assignment: Assignment, by_student: Mapping[str, Standing], teams: Mapping[str, str] | None = None
) -> Chapter:
    counts = tally(tasks_of(assignment), by_student.values())
    return Chapter(assignment.id, title_of(assignment), counts, similar_work(assignment, by_student, teams))


def similar_work(
    assignment: Assignment, by_student: Mapping[str, Standing], teams: Mapping[str, str] | None = None
) -> list[Group]:
    """Work that does not count is compared too, since another student may have copied it."""
    results = {student: standing.work.result for student, standing in by_student.items()}
    answers = {student: each.answers for student, each in results.items() if each}
    return similar_groups(assignment, answers, teams)


def report_page(
    course_id: str,
    chapters: list[Chapter],
    now: datetime,
    on_site: bool = False,
    quizzes: Mapping[str, list[TemplateTally]] | None = None,
) -> str:
    """`on_site`, its advice names the site's buttons in place of commands."""
    return templates.get_template("report.html").render(
        course_id=course_id,
        chapters=chapters,
        quizzes=quizzes or {},
        now=now,
        on_site=on_site,
        code_html=code_html,
        choice_in=_choice_in,
    )


def _choice_in(code: str) -> str:
    """The letter or number that a concept answer plainly returns, or "" if the code would need running."""
    found = _ONE_RETURN.findall(code)
    return found[0].strip("\"'") if len(found) == 1 else ""
