"""One student's feedback, as a page that needs nothing else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.figures import LEFT_OUT
from autograder.model.results import Drawn, Output, Result, Verdict
from autograder.model.standing import Mark, Standing
from autograder.reports.code import code_html
from autograder.reports.figures import Figure, figures_of
from autograder.reports.outline import Task, tasks_of, title_of
from autograder.reports.pages import templates
from autograder.reports.state import State, state_of


@dataclass(frozen=True)
class Answer:
    task: Task
    mark: Mark
    verdict: Verdict | None
    # None if it was not found.
    text: str | None
    # Submitted files that may hold it.
    files: Sequence[str] = ()

    @property
    def state(self) -> State:
        return state_of(self.mark, self.verdict, self.text)

    @property
    def code(self) -> Markup:
        # Colouring is most of a page's cost, and right answers are folded away.
        return code_html(self.text or "", coloured=self.state != "full")


@dataclass(frozen=True)
class Experiment:
    """What a supplied cell showed. The solution's text is left out, as its numbers may answer a question."""

    text: str
    error: str
    own: list[Figure]
    expected: list[Figure]
    notice: str
    # Every function before it passed its checks.
    after_right: bool
    is_unwritten: bool
    # False where every answer that it uses is right, so that only the solution's figure is shown.
    was_run: bool


def feedback_page(assignment: Assignment, standing: Standing, drawn: Drawn, expected: Drawn) -> str:
    """`drawn` and `expected` are the supplied cells' outputs on the student's answers and on the solution."""
    is_marked = standing.status in ("pending", "complete")
    steps = (
        steps_of(assignment, standing, standing.result, drawn, expected)
        if is_marked and standing.result
        else []
    )
    answers = [step for step in steps if isinstance(step, Answer)]
    return templates.get_template("feedback.html").render(
        title=title_of(assignment),
        standing=standing,
        steps=steps,
        answers=answers,
        possible=sum(answer.mark.max for answer in answers),
        awaited=sum(answer.mark.max for answer in answers if answer.state == "pending"),
        helpers=code_html("\n\n".join(standing.result.helpers), coloured=False)
        if standing.result and standing.result.helpers
        else "",
    )


def steps_of(
    assignment: Assignment, standing: Standing, result: Result, drawn: Drawn, expected: Drawn
) -> list[Answer | Experiment]:
    """The answers and experiments, in the notebook's order."""
    tasks = tasks_of(assignment)
    expected = _without_concept_answers(expected, assignment, tasks)
    steps: list[Answer | Experiment] = []
    after_right = True
    for cell in assignment.cells:
        if cell.name in tasks and cell.name in standing.marks:
            verdict, text = result.exercises.get(cell.name), result.answers.get(cell.name)
            files = result.attachments.get(cell.name, ())
            steps.append(Answer(tasks[cell.name], standing.marks[cell.name], verdict, text, files))
            if verdict and verdict.outcome != "right" and not tasks[cell.name].is_concept:
                after_right = False
        # What comes before the first answer is the same for everyone.
        elif cell.kind == "supplied" and steps:
            own, model = drawn.get(cell.key), expected.get(cell.key, Output())
            if model.pngs or (own and (own.text.strip() or own.pngs or (own.error and model.text))):
                steps.append(_experiment(own, model, after_right))
    return steps


def _experiment(own: Output | None, model: Output, after_right: bool) -> Experiment:
    if own is None:
        return Experiment("", "", [], figures_of(model), "", after_right, is_unwritten=False, was_run=False)
    figures = figures_of(own)
    notice = LEFT_OUT if len(figures) < len(own.pngs) else ""
    # Questions ask about the figures, so a blank notebook must not fetch them before a second attempt.
    is_unwritten = own.error.startswith("NotImplementedError")
    expected = figures_of(model) if figures or not is_unwritten else []
    return Experiment(own.text, own.error, figures, expected, notice, after_right, is_unwritten, was_run=True)


def _without_concept_answers(expected: Drawn, assignment: Assignment, tasks: dict[str, Task]) -> Drawn:
    """Once any code has used a concept question's answer, a later figure could give it away."""
    concepts = [re.escape(name) for name, task in tasks.items() if task.is_concept]
    use = re.compile(rf"\b({'|'.join(concepts)})\b")
    safe = {}
    for cell in assignment.cells:
        if concepts and cell.kind in ("answer", "supplied") and set(use.findall(cell.source)) - {cell.name}:
            break
        if cell.key in expected:
            safe[cell.key] = expected[cell.key]
    return safe
