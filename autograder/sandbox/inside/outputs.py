"""Turns what code shows into Jupyter's messages, for `Outputs` to gather."""

import ast
import contextlib
import io
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import bvhelper

from autograder.model.outputs import Item, Outputs
from autograder.syntax.magics import parse_cell

# Takes a message's type and content.
Add = Callable[[str, dict[str, Any]], None]


def send_displays(shell: Any, add: Add) -> None:
    """From now on, all that IPython displays goes to `add`."""

    def publish(data: Any, metadata: Any = None, *_: Any, update: bool = False, **more: Any) -> None:
        content = {"data": data, "metadata": metadata, "transient": more.get("transient")}
        add("update_display_data" if update else "display_data", content)

    def write_result(data: Any, metadata: Any = None) -> None:
        add("execute_result", {"data": data, "metadata": metadata})

    shell.displayhook.write_output_prompt = lambda: None
    shell.displayhook.write_format_data = write_result
    shell.display_pub.publish = publish
    shell.display_pub.clear_output = lambda wait=False: add("clear_output", {"wait": wait})
    shell.display_formatter.active_types = shell.display_formatter.format_types


def show_cell(shell: Any, source: str, with_figures: bool, trim: bool) -> list[Item]:
    """Run one cell among a checked assignment's answers. An error is given in one line, and comes last.

    With `trim`, a figure's edges fit its contents as in Jupyter, which takes a second drawing.
    """
    import matplotlib.pyplot as plt

    def as_png(figure: Any) -> tuple[bytes, dict[str, str]]:
        png = io.BytesIO()
        # Fitting letters to the pixel grid is slow, and is lost when the page scales a figure.
        with plt.rc_context({"text.hinting": "no_hinting"}):
            figure.savefig(
                png, format="png", bbox_inches="tight" if trim else None, pil_kwargs={"compress_level": 3}
            )
        return png.getvalue(), {"alt": figure.get_label()}

    def show_figures(*_: Any, **__: Any) -> None:
        for number in plt.get_fignums() if with_figures else ():
            png, details = as_png(plt.figure(number))
            shell.display_pub.publish({"image/png": png}, details)
        plt.close("all")

    outputs = Outputs()
    plt.close("all")
    send_displays(shell, outputs.add)
    shell.display_formatter.formatters["image/png"].for_type(plt.Figure, as_png)
    try:
        with contextlib.redirect_stdout(_Printer(outputs.add)), patch.object(plt, "show", show_figures):
            value = _run(source, shell.user_ns)
            # A figure that is still open is shown next.
            is_shown = value is None or any(value is plt.figure(number) for number in plt.get_fignums())
            if not is_shown and not shell.displayhook.semicolon_at_end_of_expression(source):
                shell.displayhook.write_format_data(*shell.display_formatter.format(value))
        show_figures()
    except (Exception, SystemExit) as raised:
        named = "" if isinstance(raised, bvhelper.NotYet) else f"{type(raised).__name__}: "
        outputs.add("error", {"traceback": [f"{named}{raised}".rstrip(": ")]})
    return outputs.items


def _run(source: str, names: dict[str, Any]) -> Any:
    """The value of the last statement, if it has one."""
    body = parse_cell(source, "<supplied>")
    last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
    exec(compile(ast.Module(body, []), "<supplied>", "exec"), names)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), "<supplied>", "eval"), names)
    return None


class _Printer(io.TextIOBase):
    def __init__(self, add: Add) -> None:
        self._add = add

    def write(self, text: str) -> int:
        self._add("stream", {"name": "stdout", "text": text})
        return len(text)
