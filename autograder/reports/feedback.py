"""One student's feedback, as pages that need nothing else."""

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.doubts import ANSWER_CHANGED, EARLIER
from autograder.model.ordinary import RanNotebooks
from autograder.model.results import Drawn, Result
from autograder.model.standing import Standing
from autograder.reports.code import code_html
from autograder.reports.experiments import shown_experiments
from autograder.reports.outline import title_of
from autograder.reports.pages import templates
from autograder.reports.shown import Files, ShownSubmission

# Above the first of these, a page is the same whether or not the student's code has been run.
NEEDS_A_RUN = Markup("<!--from here on, the code has run-->")


def feedback_pages(
    assignment: Assignment,
    standing: Standing,
    *,
    ran: RanNotebooks | None = None,
    drawn: Drawn | None = None,
    expected: Drawn | None = None,
    files: Files = dict,
) -> dict[str, bytes]:
    """By file name. `ran` must come from a run with no hidden tests. `expected` is the solution's `drawn`."""
    if not standing.is_graded or not standing.result:
        standing = Standing(standing.student, standing.status)
    result = standing.result or Result(status="held")
    shown = ShownSubmission(assignment, result, standing, ran or {}, drawn or {}, files)
    marks = [answer.mark for answer in shown.answers.values()]
    common: dict[str, object] = {
        "standing": standing,
        "NEEDS_A_RUN": NEEDS_A_RUN,
        "EARLIER": EARLIER,
        "ANSWER_CHANGED": ANSWER_CHANGED,
        "possible": sum(mark.max for mark in marks),
        "awaited": sum(mark.max for mark in marks if mark.score is None),
    }
    if assignment.runs_whole:
        return {f"{name}.html": _notebook(shown, name, common).encode() for name in assignment.notebooks}
    page = templates.get_template("feedback.html").render(
        common,
        title=title_of(assignment),
        answers=list(shown.answers.values()),
        experiments=shown_experiments(shown, expected or {}),
        other_text=shown.other_text,
        helpers=code_html("\n\n".join(result.helpers), coloured=False) if result.helpers else "",
    )
    # One page covers every notebook. nbgrader's exchange returns it only under a notebook's name.
    name = assignment.id if assignment.id in assignment.notebooks else next(iter(assignment.notebooks))
    return {f"{name}.html": page.encode()}


def in_two_parts(page: bytes) -> tuple[bytes, bytes]:
    """What can be shown before the student's code has run, and the rest."""
    start, divider, rest = page.partition(NEEDS_A_RUN.encode())
    return start + divider, rest


def with_note(page: bytes, note: str) -> bytes:
    """Says why there are no figures, where the first would be."""
    start, rest = in_two_parts(page)
    return start + Markup('<p class="note pending">{}</p>').format(note).encode() + rest


def _notebook(shown: ShownSubmission, name: str, common: dict[str, object]) -> str:
    """The student's notebook, with the marks in it."""
    assignment = shown.assignment
    return templates.get_template("notebook_feedback.html").render(
        common,
        title=Markup.escape(assignment.id if name == assignment.id else f"{assignment.id}: {name}"),
        answers=[answer for answer in shown.answers.values() if answer.task.question.notebook == name],
        cells=shown.cells(name),
        notebooks=len(assignment.notebooks),
    )
