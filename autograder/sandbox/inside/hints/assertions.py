"""Runs released statements, and notes what was being compared in each one that fails."""

import ast
import contextlib
from collections.abc import Iterator
from typing import Any

from autograder.sandbox.inside.compiling import call_of
from autograder.sandbox.shared import frames, uses
from autograder.syntax.assertions import compared_in, is_assertion

MAX_FAILURES = 20


class Assertions:
    def __init__(self) -> None:
        # The script's number, the line and column, the error's kind, and the values by their code.
        self.failures: list[tuple[int, int, int, str, dict[str, Any]]] = []
        self.tools = {"_watching_": self._watching, "_compared_": self._compared}
        self._values: dict[str, Any] = {}
        self._last: BaseException | None = None

    def watched(self, statement: ast.stmt, script: int) -> ast.stmt:
        return ast.fix_missing_locations(_Watching(script).visit(statement))

    @contextlib.contextmanager
    def _watching(self, script: int, line: int, column: int, looped: dict[str, Any]) -> Iterator[None]:
        outer, self._values = self._values, {name: _plain(value) for name, value in looped.items()}
        try:
            yield
        except Exception as error:
            # An error passes through each helper of the test's. The innermost knows most.
            if error is not self._last and len(self.failures) < MAX_FAILURES:
                self.failures.append((script, line, column, type(error).__name__, self._values))
            self._last = error
            raise
        finally:
            self._values = outer

    def _compared(self, code: str, value: Any) -> Any:
        self._values[code] = _plain(value)
        return value


def _plain(value: Any) -> Any:
    return uses.MISSING if frames.holds(value, callable) else uses.kept(value)


class _Watching(ast.NodeTransformer):
    def __init__(self, script: int) -> None:
        self._script = script
        # The variables of the loops and functions around a statement, which its text alone does not explain.
        self._varying: list[str] = []
        self._sides: list[ast.expr] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            if not any(node is side for side in self._sides):
                return self.generic_visit(node)
            return call_of("_compared_", ast.Constant(ast.unparse(node)), node)
        if isinstance(node, ast.Assert | ast.Expr | ast.Assign | ast.AugAssign):
            return self._watched(node)
        outer = self._varying
        if isinstance(node, ast.For):
            self._varying = outer + [each.id for each in ast.walk(node.target) if isinstance(each, ast.Name)]
        elif isinstance(node, ast.FunctionDef):
            self._varying = [each.arg for each in node.args.args if each.arg != "self"]
        self.generic_visit(node)
        self._varying = outer
        return node

    def _watched(self, node: ast.stmt) -> ast.stmt:
        self._sides = compared_in(node).sides if is_assertion(node) else []
        looped = ast.Dict(
            [*map(ast.Constant, self._varying)], [ast.Name(n, ast.Load()) for n in self._varying]
        )
        place = map(ast.Constant, (self._script, node.lineno, node.col_offset))
        self.generic_visit(node)
        return ast.copy_location(
            ast.With([ast.withitem(call_of("_watching_", *place, looped))], [node]), node
        )
