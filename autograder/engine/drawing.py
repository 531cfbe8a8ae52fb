"""Runs supplied cells in a fork that has never seen a hidden input, and collects what they show."""

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from autograder.engine.prepared import Prepared
from autograder.judge.errors import stop_sentence
from autograder.model.assignment import Assignment
from autograder.model.figures import LEFT_OUT, size_of
from autograder.model.ordinary import Shown, error_in, failure
from autograder.model.outputs import MAX_OUTPUTS, MAX_SIZE, MAX_TEXT
from autograder.model.program import Place, Program
from autograder.model.results import Drawn, Verdict
from autograder.sandbox.host.session import Session, Stopped
from autograder.sandbox.host.top_down_session import TopDownSession
from autograder.sandbox.shared.channel import Raised
from autograder.submission.experiments import plan_experiments
from autograder.submission.files import Submission
from autograder.submission.programs import Programs

MAX_STOPS = 2
_SENT = TypeAdapter(list[Shown])
# Errors that the quick rebuild may have caused. Any other is most likely the faulty answer's own.
_OF_THE_REBUILD = ("NameError", "ModuleNotFoundError", "ImportError", "FileNotFoundError")


def draw_student(prepared: Prepared, submission: Submission, verdicts: Mapping[str, Verdict]) -> Drawn:
    drawn: Drawn = {}
    faulty = {name for name, verdict in verdicts.items() if verdict.outcome != "right" or verdict.stood_in}
    for notebook, part in prepared.parts.items():
        if faulty & part.solutions.keys():
            stopped = [
                name for name in part.solutions if name in faulty and verdicts[name].outcome == "stopped"
            ]
            drawn |= _draw_notebook(prepared, prepared.programs(submission, notebook), faulty, stopped)
    return drawn


def draw_expected(prepared: Prepared) -> Drawn:
    if prepared.expected is None:
        cells = {
            key: source for part in prepared.parts.values() for key, source in _experiments(part).items()
        }
        assignment = prepared.assignment
        files = {path: data for path, data in assignment.files.items() if path not in assignment.withheld}
        prepared.expected = draw_solution(prepared, cells, files)
    return prepared.expected


def draw_solution(prepared: Prepared, cells: dict[str, str], files: dict[str, bytes]) -> Drawn:
    """`cells` go by the key of the master's cell, and each runs in its own notebook."""
    notebook_of = {cell.key: cell.notebook for cell in prepared.assignment.cells}
    drawn: Drawn = {}
    for notebook in prepared.parts:
        own = {key: source for key, source in cells.items() if notebook_of.get(key, notebook) == notebook}
        with Session(
            replace(prepared.host, withheld=()),
            replace(prepared.solved(notebook).quick(), files=files, stopped={}),
        ) as session:
            drawn |= _show(session, own, own)
    return drawn


def draw_answer(prepared: Prepared, submission: Submission, name: str, answers: Mapping[str, str]) -> Drawn:
    """What a hand-marked answer's code shows, and each such answer above it. The experiments run too."""
    question = prepared.assignment.questions[name]
    part, cells = prepared.parts[question.notebook], {}
    experiments = _experiments(part)
    for cell in part.cells[: part.cells.index(question.cell) + 1]:
        if source := answers.get(cell.name) if cell.kind == "code" else experiments.get(cell.key):
            cells[cell.key] = source
    with Session(prepared.host, prepared.programs(submission, question.notebook).quick()) as session:
        return _show(session, cells, cells.keys() - experiments.keys(), trim=True)


def record(prepared: Prepared, submission: Submission, source: str) -> tuple[list[Any], str]:
    cells = prepared.assignment.cells
    notebook = next((cell for cell in cells if cell.source == source), cells[0]).notebook
    with Session(prepared.host, prepared.programs(submission, notebook).quick()) as session:
        try:
            return session.ask("record", source)
        except Stopped as stopped:
            return [], stop_sentence(stopped.cause, session.limits)


def _draw_notebook(prepared: Prepared, programs: Programs, faulty: set[str], stopped: list[str]) -> Drawn:
    cells, shown = plan_experiments(_experiments(programs.assignment), programs.rebuilt.cells, faulty)
    with Session(prepared.host, _without(stopped, programs.quick())) as session:
        drawn = _show(session, cells, shown)
    right = programs.assignment.solutions.keys() - faulty
    if (
        stopped
        or not any(error_in(outputs).startswith(_OF_THE_REBUILD) for outputs in drawn.values())
        or all(map(programs.independence.holds_for, right))
    ):
        return drawn
    # The error may come of a right answer that works only in the notebook as it was written.
    with TopDownSession(prepared.host, programs.top_down, programs.too_new) as top_down:
        pause, last = max((programs.rebuilt.pauses[name][-1], name) for name in right)
        top_down.turn_to(last, max(pause, *(each[0] for each in programs.rebuilt.pauses.values())), ())
        return drawn | {
            key: outputs for key, outputs in _show(top_down, cells, shown).items() if not error_in(outputs)
        }


def _experiments(part: Assignment) -> dict[str, str]:
    return {cell.key: cell.source for cell in part.of_kind("supplied") if "optional" not in cell.tags}


def _without(names: list[str], program: Program) -> Program:
    """The program with these answers replaced by functions that raise at once."""
    cells, places = list(program.cells), dict(program.places)
    for name in names:
        places[name] = Place(len(cells), len(cells))
        cells.append(f"def {name}(*args, **kwargs):\n    raise RuntimeError('{name} had to be stopped')")
    return replace(program, cells=cells, places=places)


def _show(session: Session, cells: Mapping[str, str], shown: Collection[str], trim: bool = False) -> Drawn:
    """Run the cells in order. Those that are not `shown` only compute values for the others."""
    drawn: Drawn = {}
    stops = 0
    finished: list[str] = []
    # A stop ends the fork, and the next one lacks the values that these cells had left.
    lost: list[str] = []
    for key, source in cells.items():
        if stops == MAX_STOPS:
            drawn[key] = failure("Not run, since earlier cells had to be stopped.")
            continue
        try:
            while lost:
                session.ask("show", lost.pop(0), False)
            drawn[key] = _outputs(session.ask("show", source, key in shown, trim))
            finished.append(source)
        except Raised:
            drawn[key] = _outputs(None)
        except Stopped as stopped:
            drawn[key], stops = failure(_why_stopped(stopped, session)), stops + 1
            lost = finished.copy()
    return {key: drawn[key] for key in drawn if key in shown}


def _why_stopped(stopped: Stopped, session: Session) -> str:
    if stopped.cause != "time":
        return stop_sentence(stopped.cause, session.limits)
    # An experiment calls an answer far more often than its checks do, so a slow right one can end up here.
    return (
        f"With your code this experiment takes over {session.limits.seconds:g} seconds, so it is not shown. "
        "That costs no marks. Working on whole arrays is far quicker than looping over them."
    )


def _outputs(sent: Any) -> list[Shown]:
    """The fork keeps within these limits, unless the student's code has changed it."""
    with contextlib.suppress(ValueError):
        outputs = _SENT.validate_python(sent)
        if len(outputs) <= MAX_OUTPUTS and len(_SENT.dump_json(outputs)) <= MAX_SIZE + 20 * MAX_TEXT:
            return [shown if _is_fit(shown) else failure(LEFT_OUT)[0] for shown in outputs]
    return failure("The cell's output could not be collected.")


def _is_fit(shown: Shown) -> bool:
    return "image/png" not in shown.images or bool(size_of(shown.images["image/png"]))
