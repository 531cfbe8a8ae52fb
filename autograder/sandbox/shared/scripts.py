"""Runs the few lines of an example that is more than a call, such as one that builds and uses an object.

The same code runs beside the student's answer and beside the solution. Only the last line's value crosses.
"""

import contextlib
import io
import sys
import traceback
from dataclasses import dataclass, field
from typing import Any

from autograder.sandbox.shared.wire import Use

BEGIN, FINISH = "begin script", "finish script"
LABEL = "<example>"


@dataclass(frozen=True)
class UseOutsideAFork(Use):
    """Outside a fork, the master's names stand in for the notebook's. They never cross."""

    names: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


class Script:
    """Its two calls reply with a "missing" `Use` if a line asks an object for something that it lacks."""

    def __init__(self) -> None:
        self._scope: dict[str, Any] = {}

    def follow(self, use: Use, answer: Any, args: tuple[Any, ...]) -> Any:
        try:
            if use.action == FINISH:
                return finish(self._scope, *args)
            self._scope = begin(use, answer, *args)
            return Use("itself")
        except AttributeError as error:
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename != LABEL or not error.name or error.obj is None:
                raise
            return Use("missing", member=error.name)


def is_missing(reply: Any) -> bool:
    return isinstance(reply, Use) and reply.action == "missing"


def begin(
    use: Use,
    answer: Any,
    name: str,
    steps: list[tuple[str, bool]],
    values: dict[str, Any],
    borrowed: list[str],
) -> dict[str, Any]:
    """Run the lines that lead up to the last, each with whether it may raise. Returns their names.

    Of the notebook's own names they have only the `borrowed`, so nothing else in it can get in the way.
    """
    notebook = use.names if isinstance(use, UseOutsideAFork) else vars(sys.modules["__main__"])
    fixed = {each: notebook[each] for each in borrowed if callable(notebook.get(each))} | {name: answer}
    scope = {"__name__": "__main__", **values, **fixed}
    with contextlib.redirect_stdout(io.StringIO()):
        for code, may_raise in steps:
            with contextlib.suppress(*[Exception] * may_raise):
                exec(compile(code, LABEL, "exec"), scope)
            scope.update({each: fixed[each] for each in borrowed if each in fixed})
    return scope


def finish(scope: dict[str, Any], expression: str, with_printed: bool) -> Any:
    """The last line's value, and if asked the lines that it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        value = _detached(eval(compile(f"({expression}\n)", LABEL, "eval"), scope))
    lines = [line.rstrip() for line in printed.getvalue().rstrip().split("\n")]
    return (value, "\n".join(lines)) if with_printed else value


def _detached(value: Any) -> Any:
    """PyTorch will not make an array of a tensor that has a gradient to track."""
    if type(value) in (list, tuple):
        return type(value)(map(_detached, value))
    if isinstance(value, dict):
        return {key: _detached(item) for key, item in value.items()}
    torch = sys.modules.get("torch")
    return value.detach().cpu().numpy() if torch and isinstance(value, torch.Tensor) else value
