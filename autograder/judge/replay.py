"""One exercise's grading as text for staff: the exact inputs, both outputs and the verdict."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.judge.attempt import Scored
from autograder.judge.calls import Call
from autograder.judge.errors import Fault
from autograder.sandbox.shared.frames import is_labelled
from autograder.sandbox.shared.wire import Use

MAX_OUTPUT = 20_000


def transcript(source: str, marked: Scored) -> str:
    verdict = marked.verdict
    lines = ["The student's code", textwrap.indent(source or "(none)", "    ")]
    for trial in marked.trials:
        lines += ["", f"{trial.check.name}: {'FAILED' if trial.failure else 'passed'}"]
        for call in trial.calls:
            lines += [textwrap.indent(line, "    ") for line in _lines(call)]
    if verdict.stood_in:
        lines += ["", f"The solution stood in for the student's {', '.join(verdict.stood_in)}."]
    lines += ["", f"Verdict: {verdict.score:g} of {verdict.max:g}. {verdict.message}"]
    # Control characters in the student's text must not act on the terminal.
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in "\n".join(lines))


def _lines(call: Call) -> Iterator[str]:
    if call.use:
        yield f"{call.use.action} {call.use.member}".strip()
    names = call.parameters
    for place, value in enumerate(call.args):
        yield f"input {names[place] if place < len(names) else place + 1} = {_exact(value)}"
    for name, value in call.kwargs.items():
        yield f"input {name} = {_exact(value)}"
    if call.raised:
        fault = Fault.read(call.raised.detail, [])
        yield f"student raised {fault.kind}: {fault.text}"
    else:
        yield f"student:   {_exact(call.got)[:MAX_OUTPUT] if call.returned else '(stopped)'}"
    if call.reference or call.expected is not None:
        yield f"reference: {_exact(call.expected)}"
        yield f"tolerance: rtol {call.tolerance.rtol:g}, atol {call.tolerance.atol:g}"
    else:
        yield "reference: none, since many results are right; the check tests their properties"


def _exact(value: Any) -> str:
    if isinstance(value, np.random.Generator):
        return f"Generator({value.bit_generator.state})"
    if isinstance(value, Use):
        return {"itself": "the object", "axes": "new axes"}.get(value.action, f"({value.action})")
    if is_labelled(value) and hasattr(value, "iloc"):
        return "\n" + value.to_string(float_format=lambda number: repr(float(number)))
    with np.printoptions(floatmode="unique", threshold=sys.maxsize, linewidth=110):
        return repr(value)
