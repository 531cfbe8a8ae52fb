"""Runs supplied cells in a fork that has never seen a hidden input, and collects what they show."""

from typing import Any

import numpy as np

from autograder.judge.errors import stop_sentence
from autograder.model.results import Drawn, Output
from autograder.sandbox.line import Raised
from autograder.sandbox.session import Host, Program, Session, Stopped
from autograder.sandbox.wire import MAX_FIGURES, MAX_TEXT

MAX_PNG_BYTES = 1 << 20
MAX_STOPS = 2
_PNG = b"\x89PNG\r\n\x1a\n"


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
    cells, homes = list(program.cells), dict(program.homes)
    for name in names:
        homes[name] = (len(cells), len(cells))
        cells.append(f"def {name}(*args, **kwargs):\n    raise RuntimeError('{name} had to be stopped')")
    return Program(cells, homes, program.files)


def record(session: Session, source: str) -> tuple[list[Any], str]:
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
