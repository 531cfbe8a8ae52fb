"""Runs supplied cells in a fork that has never seen a hidden input, and collects what they show."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.engine.prepared import Prepared
from autograder.judge.errors import stop_sentence
from autograder.model.assignment import Assignment
from autograder.model.figures import LEFT_OUT, size_of
from autograder.model.program import Place, Program
from autograder.model.results import Drawn, Output, Verdict
from autograder.sandbox.channel import Raised
from autograder.sandbox.session import Session, Stopped
from autograder.sandbox.top_down_session import TopDownSession
from autograder.sandbox.wire import MAX_FIGURES, MAX_TEXT
from autograder.submission.experiments import plan_experiments
from autograder.submission.files import Submission
from autograder.submission.programs import Programs

MAX_STOPS = 2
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
        prepared.expected = draw_solution(prepared, cells, prepared.assignment.files)
    return prepared.expected


def draw_solution(prepared: Prepared, cells: dict[str, str], files: dict[str, bytes]) -> Drawn:
    """`cells` go by the key of the master's cell, and each runs in its own notebook."""
    notebook_of = {cell.key: cell.notebook for cell in prepared.assignment.cells}
    drawn: Drawn = {}
    for notebook in prepared.parts:
        own = {key: source for key, source in cells.items() if notebook_of.get(key, notebook) == notebook}
        with Session(
            prepared.host, replace(prepared.solved(notebook).quick(), files=files, stopped={})
        ) as session:
            drawn |= _show(session, own, own)
    return drawn


def draw_answer(prepared: Prepared, submission: Submission, name: str, answers: Mapping[str, str]) -> Output:
    """What one hand-marked answer's code shows, after the experiments and other such answers above it."""
    question = prepared.assignment.questions[name]
    part, cells = prepared.parts[question.notebook], {}
    experiments = _experiments(part)
    for cell in part.cells[: part.cells.index(question.cell) + 1]:
        if source := answers.get(cell.name) if cell.kind == "code" else experiments.get(cell.key):
            cells[cell.key] = source
    with Session(prepared.host, prepared.programs(submission, question.notebook).quick()) as session:
        return _show(session, cells, [question.cell.key]).get(question.cell.key, Output())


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
        or not any(output.error.startswith(_OF_THE_REBUILD) for output in drawn.values())
        or all(map(programs.independence.holds_for, right))
    ):
        return drawn
    # The error may come of a right answer that works only in the notebook as it was written.
    with TopDownSession(prepared.host, programs.top_down, programs.too_new) as top_down:
        pause, last = max((programs.rebuilt.pauses[name][-1], name) for name in right)
        top_down.turn_to(last, max(pause, *(each[0] for each in programs.rebuilt.pauses.values())), ())
        return drawn | {
            key: output for key, output in _show(top_down, cells, shown).items() if not output.error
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


def _show(session: Session, cells: Mapping[str, str], shown: Collection[str]) -> Drawn:
    """Run the cells in order. Those that are not `shown` only compute values for the others."""
    drawn: Drawn = {}
    stops = 0
    for key, source in cells.items():
        if stops == MAX_STOPS:
            drawn[key] = Output(error="Not run, since earlier cells had to be stopped.")
            continue
        try:
            drawn[key] = _output(session.ask("show", source, key in shown))
        except Raised:
            drawn[key] = _output(None)
        except Stopped as stopped:
            drawn[key], stops = Output(error=_why_stopped(stopped, session)), stops + 1
    return {key: drawn[key] for key in drawn if key in shown}


def _why_stopped(stopped: Stopped, session: Session) -> str:
    if stopped.cause != "time":
        return stop_sentence(stopped.cause, session.limits)
    # An experiment calls an answer far more often than its checks do, so a slow right one can end up here.
    return (
        f"With your code this experiment takes over {session.limits.seconds:g} seconds, so it is not shown. "
        "That costs no marks. Working on whole arrays is far quicker than looping over them."
    )


def _output(shown: Any) -> Output:
    match shown:
        case (str(text), list(figures), str(error)):
            output = Output(text=_storable(text), error=_storable(error))
            for figure in figures[:MAX_FIGURES]:
                match figure:
                    case (np.ndarray() as png, str(label)) if size_of(png.tobytes()):
                        output.pngs.append(png.tobytes())
                        output.alt_texts.append(_storable(label))
                    case _:
                        output.error = output.error or LEFT_OUT
            return output
    return Output(error="The cell's output could not be collected.")


def _storable(text: str) -> str:
    return text[:MAX_TEXT].encode(errors="replace").decode()
