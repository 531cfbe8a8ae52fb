"""A result in the form of Gradescope's results.json."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanNotebooks
from autograder.model.results import Drawn, Result, Verdict
from autograder.reports.experiments import shown_experiments
from autograder.reports.markup import message_html
from autograder.reports.outline import tasks_of
from autograder.reports.outputs import safe_outputs
from autograder.reports.pages import counted, kinds_of_input, number
from autograder.reports.shown import ShownSubmission
from autograder.reports.text import excerpt, printable

HELD = "HELD FOR STAFF"
# Gradescope documents no limit, but the page must stay quick to load.
MAX_ILLUSTRATED_BYTES = 5_000_000


@dataclass(frozen=True)
class Illustration:
    name: str
    text: str = ""
    # Each picture's caption, and its data: URI.
    pictures: list[tuple[str, str]] = field(default_factory=list)


def held(assignment: Assignment, result: Result) -> dict[str, Any]:
    """Gradescope needs a score. It hides the total from a student who has a hidden test, as this one has."""
    notebooks = ", ".join(f"{name}.ipynb" for name in assignment.notebooks)
    told = (
        "Your work was received, but it could not be graded automatically. This is not a grade of zero: it "
        f"is waiting for your instructor.\nCheck that you uploaded {notebooks}, saved with your answers and "
        "with no other versions beside it. You may submit again. If you still see this, tell your instructor."
    )
    for_staff = printable("\n".join([result.reason, *result.flags]))
    return {
        "score": 0,
        "output": told,
        "output_format": "text",
        "extra_data": _record(result),
        "tests": [
            {"name": f"{HELD}: not graded yet", "status": "failed", "output": told, "tags": ["held"]},
            {"name": "Why it is held", "status": "failed", "output": for_staff, "visibility": "hidden"},
        ],
    }


def graded(
    assignment: Assignment, result: Result, illustrations: Iterable[Illustration] = ()
) -> dict[str, Any]:
    titles = {name: task.title.striptags() for name, task in tasks_of(assignment).items()}
    tests = [
        {
            "name": titles.get(name, name),
            "score": verdict.score,
            "max_score": verdict.max,
            "status": "passed" if verdict.outcome == "right" else "failed",
            "output": _explanation(verdict),
            "extra_data": {"question": name},
        }
        for name, verdict in result.exercises.items()
    ]
    room = MAX_ILLUSTRATED_BYTES
    for illustration in illustrations:
        html = _picture_html(illustration)
        if (room := room - len(html)) < 0:
            tests.append({"name": "More figures", "output": "They are too large to show. See your notebook."})
            break
        tests.append({"name": f"{illustration.name} (no points)", "output": html})
    summary = (
        f"The autograder gave {number(result.score)} of {counted(sum(result.points.values()), 'point')}."
    )
    if by_hand := sum(q.points or 0 for q in assignment.questions.values() if q.is_by_hand):
        summary += f" Your instructor marks another {counted(by_hand, 'point')} by hand."
    return {
        "score": result.score,
        "output": summary,
        "output_format": "text",
        "test_output_format": "html",
        "extra_data": _record(result),
        "tests": tests,
    }


def unfinished(assignment: Assignment, earned: Mapping[str, Verdict], minutes: float) -> dict[str, Any]:
    """Held, with provisional marks. To show them would give the student a free try."""
    left = [name for name, q in assignment.questions.items() if not q.is_by_hand and name not in earned]
    reason = (
        f"Grading did not finish within {counted(minutes, 'minute')}. The score is only what was earned by "
        f"then. Not yet judged: {', '.join(left) or 'none'}. Raise the timeout or the container's size in "
        "the assignment's settings, bundle with a higher --minutes, and run the autograder again."
    )
    content = held(assignment, Result(status="held", reason=reason))
    told = (
        "Your work was received, but it took too long to grade in full. This is not a grade of zero: it is "
        "waiting for your instructor.\nLook for a loop that never ends, or a very slow cell. You may submit "
        "again. If you still see this, tell your instructor."
    )
    content["tests"][0]["output"] = told
    content["tests"] += [
        {"name": name, "score": verdict.score, "max_score": verdict.max, "visibility": "hidden"}
        for name, verdict in earned.items()
    ]
    return content | {"score": sum(verdict.score for verdict in earned.values()), "output": told}


def until_due(content: dict[str, Any]) -> dict[str, Any]:
    """The same results, kept from the student until uploads close. Hidden tests hide the total too."""
    told = (
        "Your work was received and graded. You will see its score and hints after the due date, or after "
        "the late due date if the assignment has one."
    )
    receipt = {"name": "Received", "status": "passed", "output": told, "visibility": "visible"}
    return content | {"output": told, "visibility": "after_due_date", "tests": [receipt, *content["tests"]]}


def experiments_of(
    assignment: Assignment, result: Result, drawn: Drawn, expected: Drawn
) -> list[Illustration]:
    """What the feedback page would show of the supplied cells."""
    steps = shown_experiments(ShownSubmission(assignment, result, drawn=drawn), expected)
    return [
        Illustration(
            f"Experiment {count}",
            "\n".join(filter(None, [*(output.text for output in step.printed), step.error])),
            [
                (caption, figure.picture)
                for caption, figures in (("With your code", step.own), ("Expected", step.expected))
                for figure in figures
            ],
        )
        for count, step in enumerate(steps, 1)
    ]


def outputs_of(ran: RanNotebooks) -> list[Illustration]:
    """The figures of an ordinary assignment's notebooks."""
    illustrations = []
    for name, cells in ran.items():
        uris = [each.picture for cell in cells for each in safe_outputs(cell.outputs) if each.picture]
        if pictures := [(f"Figure {count}", uri) for count, uri in enumerate(uris, 1)]:
            illustrations.append(Illustration(f"Figures of {name}.ipynb", pictures=pictures))
    return illustrations


def _explanation(verdict: Verdict) -> Markup:
    lines = [
        Markup("<li>Passed {} of {}: {}</li>").format(passed, tried, message_html(kind))
        for kind, passed, tried in kinds_of_input(verdict)
    ]
    html = Markup("<p>{}</p>").format(message_html(verdict.message))
    if verdict.stood_in:
        note = "<p>The solution stood in for your {}, so that a mistake there costs points only once.</p>"
        html += Markup(note).format(", ".join(verdict.stood_in))
    return html + Markup("<ul>{}</ul>").format(Markup().join(lines)) if lines else html


def _picture_html(illustration: Illustration) -> Markup:
    parts = [
        Markup('<p>{0}<br><img alt="{0}" src="{1}" style="max-width:100%"></p>').format(caption, uri)
        for caption, uri in illustration.pictures
    ]
    text = excerpt(illustration.text)[0]
    return (Markup("<pre>{}</pre>").format(text) if text else Markup()) + Markup().join(parts)


def _record(result: Result) -> dict[str, Any]:
    """Gradescope keeps this in its export, and shows it to no student."""
    flags = [printable(flag) for flag in result.flags]
    return {"status": result.status, "flags": flags, "confinement": result.confinement}
