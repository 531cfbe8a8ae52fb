"""An answer that behaves like right code with one slip in it, such as the wrong axis."""

import ast
import inspect
import re
import textwrap
import types
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from autograder.judge.edits.kinds import WRONG_AXIS
from autograder.judge.edits.mutants import mutants
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.judge.hints.trusted import result_of

# What the slip is, and the function that has it.
WithSlip = tuple[str, Callable[..., Any]]


def one_slip(evidence: Evidence) -> Hint | None:
    for words, function in slips(evidence):
        if evidence.always(partial(result_of, function)):
            return Hint(f"as if {words}", f"Your function behaves as if {words}.")
    return None


def slips(evidence: Evidence) -> list[WithSlip]:
    """The reference and the alternatives, each with one slip. Those of an axis come first."""
    if not (evidence.observed and evidence.is_function):
        return []
    found = list(_slips_of_reference(evidence.failed[0].reference))
    for entry in evidence.suite.bank.alternatives(evidence.name):
        found += _slips(entry.code, evidence.suite.function_of(entry))
    return sorted(found, key=lambda slip: slip[0] != WRONG_AXIS)


def defined_by(code: str | ast.Module, beside: Any) -> Callable[..., Any]:
    """The function that this code defines, with the global names of the function `beside`."""
    names: dict[str, Any] = {}
    exec(compile(code, "<edited>", "exec"), dict(beside.__globals__), names)
    return next(iter(names.values()))


@lru_cache(maxsize=256)
def _slips_of_reference(function: Any, depth: int = 2) -> list[WithSlip]:
    """Slips in the function itself, and in the helpers beside it that it calls."""
    if not inspect.isfunction(function) or function.__closure__ or function.__name__ == "<lambda>":
        return []
    try:
        found = list(_slips(textwrap.dedent(inspect.getsource(function)), function))
    except OSError:
        return []
    for name in function.__code__.co_names if depth else ():
        helper = function.__globals__.get(name)
        if inspect.isfunction(helper) and helper.__globals__ is function.__globals__:
            for words, edited in _slips_of_reference(helper, depth - 1):
                names = {**function.__globals__, name: edited}
                found.append(
                    (words, types.FunctionType(function.__code__, names, None, function.__defaults__))
                )
    return found


@lru_cache(maxsize=256)
def _slips(code: str, function: Any) -> list[WithSlip]:
    described = [(mutant.as_if, mutant.code) for mutant in mutants(code)]
    # A student who mixes up rows and columns does so in every call, so also flip all axes at once.
    flipped = re.sub(r"axis=([01])\b", lambda found: f"axis={1 - int(found[1])}", code)
    described += [(WRONG_AXIS, flipped)] * (code.count("axis=") > 1)
    made = [(words, defined_by(edited, function)) for words, edited in described if words]
    # A slip may divide by zero, and LAPACK must not be given the result.
    return [(words, np.errstate(divide="raise", invalid="raise")(slip)) for words, slip in made]
