"""Which answers the hidden checks judge. nbgrader's test cells judge the rest."""

import ast
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from autograder.model.cells import SELF_CHECK_PREFIX, Cell, read_cell


def checked_answers(notebooks: Mapping[str, dict[str, Any]], checks: Mapping[str, bytes]) -> frozenset[str]:
    """Those that checks.py names. Where no cell is a test, nothing else could judge an answer, so all."""
    if not checks:
        return frozenset()
    cells = [
        read_cell(raw, place, name, "", ())
        for name, notebook in notebooks.items()
        for place, raw in enumerate(notebook["cells"])
    ]
    answers = frozenset(cell.name for cell in cells if cell.kind == "answer")
    checked = answers & _exercises_in(checks.get("checks.py", b"")).union(self_checked(cells))
    self_checks = {SELF_CHECK_PREFIX + name for name in checked}
    has_tests = any(cell.kind == "test" and cell.name not in self_checks for cell in cells)
    return checked if has_tests else answers


def self_checked(cells: Iterable[Cell]) -> dict[str, Cell]:
    """The cells with points that call bvhelper on an answer, by that answer. They can prove nothing."""
    cells = list(cells)
    if not any("bvhelper" in cell.source for cell in cells):
        return {}
    graded = (cell for cell in cells if cell.kind in ("test", "selfcheck"))
    return {name: cell for cell in graded for name in re.findall(r"\bcheck\w*\(\s*[\"'](\w+)", cell.source)}


@lru_cache(maxsize=64)
def _exercises_in(source: bytes) -> frozenset[str]:
    """Read without running it, which only a worker does. The worker refuses any that this has missed."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return frozenset()
    names = [
        node.args[0]
        if node.args
        else next((word.value for word in node.keywords if word.arg == "name"), node)
        for node in nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "exercise"
    ]
    # A name that comes from a loop or a table is written somewhere else in the file.
    is_plain = all(isinstance(name, ast.Constant) for name in names)
    return frozenset(
        str(node.value) for node in (names if is_plain else nodes) if isinstance(node, ast.Constant)
    )
