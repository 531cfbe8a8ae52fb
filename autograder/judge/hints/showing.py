"""Writes values and calls as a student would type them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.judge.calls import Call
from autograder.judge.edits.text import printable
from autograder.judge.effects import Observed
from autograder.sandbox.shared.frames import is_labelled
from autograder.sandbox.shared.wire import Opaque

MAX_SHOWN = 400
MAX_ROWS = 9
# The same character to Python, but it does not end a quotation.
_BACKTICK = r"\x60"


def call_as_code(name: str, parameters: Sequence[str], call: Call) -> str:
    """An argument is named only where its parameter is known."""
    is_named = len(parameters) >= len(call.args) and not any(
        p.startswith("argument") and p[8:].isdigit() for p in parameters
    )
    given = [f"{parameters[at]}={as_code(v)}" if is_named else as_code(v) for at, v in enumerate(call.args)]
    given += [f"{keyword}={as_code(value)}" for keyword, value in call.kwargs.items()]
    return f"{name}({', '.join(given)})".replace("`", _BACKTICK)


def as_code(value: Any) -> str:
    if is_labelled(value) and hasattr(value, "iloc"):
        content = value.to_dict("list") if value.ndim == 2 else value.tolist()
        return f"pd.{type(value).__name__}({as_code(content)}{_index_of(value)})"
    if isinstance(value, np.ndarray):
        return f"np.array({as_code(value.tolist())})"
    if isinstance(value, np.generic):
        return as_code(value.item())
    return "np.nan" if isinstance(value, float) and value != value else _packed(value, as_code) or repr(value)


def shown(value: Any) -> str:
    """With four digits. Unlike `as_code`, it takes anything that an answer may return."""
    if isinstance(value, Observed):
        return shown((value.value, value.printed, value.arguments))
    if is_labelled(value) and hasattr(value, "iloc"):
        head = value.head(MAX_ROWS)
        content = (
            {label: column.tolist() for label, column in head.items()} if head.ndim == 2 else head.tolist()
        )
        more = " and more rows" * (len(value) > MAX_ROWS)
        return f"{type(value).__name__}({shown(content)}{_index_of(head)}){more}"
    if isinstance(value, np.ndarray) and value.size > MAX_SHOWN:
        return f"an array of shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic) or is_labelled(value):
        plain = value.tolist()
        return repr(plain) if isinstance(plain, np.generic) else shown(plain)
    if isinstance(value, float):
        return f"{round(value, 9) + 0.0:.{7 if 1e4 <= abs(value) < 1e7 else 4}g}"
    if isinstance(value, int) and value.bit_length() > 1000:
        return "a huge number"
    if isinstance(value, Opaque) or callable(value):
        return "another kind of object"
    return _packed(value, shown) or repr(value)


def quoted(value: Any) -> str:
    text = printable(shown(value).replace("`", _BACKTICK), MAX_SHOWN)
    return text if text == "another kind of object" else f"`{text}`"


def _packed(value: Any, write: Any) -> str:
    """Empty for anything but a collection."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{write(key)}: {write(value[key])}" for key in list(value)[:MAX_SHOWN]) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(write, value))[:MAX_SHOWN]) + "}" if value else "set()"
    if not isinstance(value, list | tuple):
        return ""
    items = ", ".join(map(write, value[:MAX_SHOWN]))
    return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"


def _index_of(table: Any) -> str:
    labels = table.index.tolist()
    return "" if labels == list(range(len(labels))) else f", index={shown(labels)}"
