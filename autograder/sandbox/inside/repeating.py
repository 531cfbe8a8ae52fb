"""What hints and the audit share, since both run one notebook again and again."""

import ast
import functools
import os
import random
import sys
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from autograder.sandbox.inside.compiling import code_of
from autograder.syntax.magics import parse_cell


class Beginning:
    """The notebook as it is before any cell has run."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names, self._blank, self._folder = names, dict(names), Path.cwd()

    def restore(self, seed: int = 0) -> None:
        # The notebook's own dictionary is used, since a test may patch `__main__`.
        self._names.clear()
        self._names.update(self._blank)
        os.chdir(self._folder)
        random.seed(seed)
        np.random.seed(seed)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")


def earns(points: float, source: str, label: str, names: dict[str, Any]) -> bool:
    """Runs a cell. By nbgrader's rule, a last value that is a plain number is its score."""
    body, last = _compiled(source, label)
    exec(body, names)
    value: Any = eval(last, names) if last else None
    return not (type(value) in (int, float) and 0 <= value < points)


@functools.lru_cache(maxsize=1024)
def _compiled(source: str, label: str) -> tuple[CodeType, CodeType | None]:
    body = parse_cell(source, label)
    has_value = body and isinstance(body[-1], ast.Expr) and not source.rstrip().endswith(";")
    last: Any = body.pop() if has_value else None
    return code_of(body, label), last and compile(ast.Expression(last.value), label, "eval")
