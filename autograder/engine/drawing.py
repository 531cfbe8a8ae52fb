"""Runs supplied cells in a fork that has never seen a hidden input, and collects what they show."""

from dataclasses import replace
from typing import Any

import numpy as np

from autograder.engine.prepared import Prepared
from autograder.judge.errors import stop_sentence
from autograder.model.program import Place, Program
from autograder.model.results import Drawn, Output
from autograder.sandbox.channel import Raised
from autograder.sandbox.session import Host, Session, Stopped
from autograder.sandbox.wire import MAX_FIGURES, MAX_TEXT
from autograder.submission.choose import readings_of
from autograder.submission.files import Submission

MAX_PNG_BYTES = 1 << 20
MAX_STOPS = 2
_PNG = b"\x89PNG\r\n\x1a\n"


def draw_student(prepared: Prepared, submission: Submission, stopped: list[str]) -> Drawn:
    rebuilt = readings_of(prepared.assignment, submission)[0]
    program = Program(rebuilt.cells, rebuilt.places, prepared.files(submission, rebuilt))
    return draw(prepared.host, without(stopped, program), _experiments(prepared))


def draw_expected(prepared: Prepared) -> Drawn:
    if prepared.expected is None:
        prepared.expected = draw(prepared.host, prepared.solution(), _experiments(prepared))
    return prepared.expected


def draw_solution(prepared: Prepared, cells: dict[str, str], files: dict[str, bytes]) -> Drawn:
    return draw(prepared.host, replace(prepared.solution(), files=files), cells)


def _experiments(prepared: Prepared) -> dict[str, str]:
    cells = prepared.assignment.of_kind("supplied")
    return {cell.id: cell.source for cell in cells if "optional" not in cell.tags}


def draw(host: Host, program: Program, cells: dict[str, str]) -> Drawn:
    drawn: Drawn = {}
    stops = 0
    with Session(host, program) as session:
        for cell_id, source in cells.items():
            if stops == MAX_STOPS:
                drawn[cell_id] = Output(error="Not run, since earlier cells had to be stopped.")
                continue
            try:
                drawn[cell_id] = _output(session.ask("show", source))
            except Raised:
                drawn[cell_id] = _output(None)
            except Stopped as stopped:
                drawn[cell_id], stops = Output(error=stop_sentence(stopped.cause, host.limits)), stops + 1
    return drawn


def without(names: list[str], program: Program) -> Program:
    """The program with these answers replaced by functions that raise at once."""
    cells, places = list(program.cells), dict(program.places)
    for name in names:
        places[name] = Place(len(cells), len(cells))
        cells.append(f"def {name}(*args, **kwargs):\n    raise RuntimeError('{name} had to be stopped')")
    return Program(cells, places, program.files)


def record(prepared: Prepared, submission: Submission, source: str) -> tuple[list[Any], str]:
    rebuilt = readings_of(prepared.assignment, submission)[0]
    with Session(prepared.host, Program(rebuilt.cells, rebuilt.places, prepared.assignment.files)) as session:
        try:
            return session.ask("record", source)
        except Stopped as stopped:
            return [], stop_sentence(stopped.cause, session.limits)


def _output(shown: Any) -> Output:
    match shown:
        case (str(text), list(arrays), str(error)):
            images = (array.tobytes() for array in arrays[:MAX_FIGURES] if isinstance(array, np.ndarray))
            pngs = [image for image in images if image.startswith(_PNG) and len(image) <= MAX_PNG_BYTES]
            return Output(text=_storable(text), pngs=pngs, error=_storable(error))
    return Output(error="The cell's output could not be collected.")


def _storable(text: str) -> str:
    return text[:MAX_TEXT].encode(errors="replace").decode()
