"""What the supplied cells of a checked assignment showed, beside what they show with the solution."""

import re
from dataclasses import dataclass, replace

from autograder.model.assignment import Assignment
from autograder.model.ordinary import error_in
from autograder.model.results import Drawn
from autograder.reports.outline import tasks_of
from autograder.reports.outputs import SafeOutput, safe_outputs
from autograder.reports.shown import Answer, ShownSubmission


@dataclass(frozen=True)
class Experiment:
    """Of the solution's outputs only the pictures are shown, as its numbers may answer a question."""

    # The answer above it in the notebook.
    follows: Answer
    # All but the student's pictures and error.
    printed: list[SafeOutput]
    error: str
    own: list[SafeOutput]
    expected: list[SafeOutput]
    # Every function before it passed its checks.
    after_right: bool
    # False where every answer that it uses is right, so that only the solution's figure is shown.
    was_run: bool

    @property
    def is_unwritten(self) -> bool:
        return self.error.startswith("NotImplementedError")


def shown_experiments(shown: ShownSubmission, expected: Drawn) -> list[Experiment]:
    """Those that show something, in the notebook's order."""
    expected = _without_concept_answers(expected, shown.assignment)
    answers = {answer.task.question.cell.key: answer for answer in shown.answers.values()}
    steps: list[Experiment] = []
    follows, after_right = None, True
    for cell in shown.assignment.cells:
        if answer := answers.get(cell.key):
            follows = answer
            if answer.verdict and answer.verdict.outcome != "right" and not answer.task.is_concept:
                after_right = False
        # What comes before the first answer is the same for everyone.
        elif cell.kind == "supplied" and follows:
            outputs, model = shown.outputs.get(cell.key, []), expected.get(cell.key, [])
            step = Experiment(
                follows=follows,
                printed=[output for output in outputs if not output.picture and not output.is_error],
                error=error_in(shown.drawn.get(cell.key, [])),
                own=[output for output in outputs if output.picture],
                expected=[each for each in safe_outputs([m for m in model if m.images]) if each.picture],
                after_right=after_right,
                was_run=cell.key in shown.drawn,
            )
            if step.expected or step.printed or step.own or (step.error and model):
                # Questions ask about the figures, so a blank notebook must not fetch them for a second try.
                steps.append(replace(step, expected=[]) if step.is_unwritten and not step.own else step)
    return steps


def _without_concept_answers(expected: Drawn, assignment: Assignment) -> Drawn:
    """Once any code has used a concept question's answer, a later figure could give it away."""
    concepts = [re.escape(name) for name, task in tasks_of(assignment).items() if task.is_concept]
    use = re.compile(rf"\b({'|'.join(concepts)})\b")
    safe = {}
    for cell in assignment.cells:
        if concepts and cell.kind in ("answer", "supplied") and set(use.findall(cell.source)) - {cell.name}:
            break
        if cell.key in expected:
            safe[cell.key] = expected[cell.key]
    return safe
