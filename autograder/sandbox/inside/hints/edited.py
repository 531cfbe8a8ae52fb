"""Runs an edited copy of a student's answer, or notes what its expressions hold."""

import __future__

import ast
import copy
import functools
import importlib
import itertools
import re
from collections.abc import Callable
from types import CodeType, TracebackType
from typing import Any

import numpy as np

from autograder.sandbox.inside.compiling import call_of
from autograder.sandbox.inside.hints.meter import LABEL, Meter, RanAway, power
from autograder.sandbox.inside.hints.reruns import Reruns
from autograder.sandbox.shared.uses import Uses, is_test

# Watching slows code down, so it ends after this many lines.
MAX_WATCHED = 100_000
_MAY_BE_HUGE = re.compile(r"\*\*(?! ?\(?-?\d(\.\d*)?\b)")
_NOTED = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.ListComp)
# The first line, the last line, the first column and the column after the last.
Span = tuple[Any, ...]


class Edited:
    def __init__(self, turn_to: Callable[[str], Any], names: dict[str, Any], uses: Uses) -> None:
        """`turn_to` makes `names` what they are for one answer."""
        self._turn_to, self._names, self._uses = turn_to, names, uses
        # Set where the notebook can be run again from its first cell.
        self.reruns: Reruns | None = None
        self._held: dict[Span, tuple[str, Any, str]] = {}
        self._not_finite_at: Span | None = None
        self._meter = Meter()
        requests = (self.call_edited, self.watch, self.effort)
        self.requests: dict[str, Callable[..., Any]] = {request.__name__: request for request in requests}

    def call_edited(self, name: str, source: str, most_steps: int, /, *args: Any, **kwargs: Any) -> Any:
        self._meter.lines.clear()
        self._meter.test_lines.clear()
        try:
            code = _bounded(source)
            with self._meter.counting(most_steps):
                return self._apply(name, code, args, kwargs)
        except (RanAway, RecursionError):
            self._meter.lines.clear()
        # Raised afresh, without a traceback of thousands of frames.
        raise RecursionError

    def effort(self) -> tuple[int, int, int]:
        """The work since it was last asked, and the last call's lines in the copy and in the tests."""
        meter, self._meter = self._meter, Meter()
        return meter.work, len(meter.lines), len(meter.test_lines)

    def watch(self, name: str, source: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Where the call raised and first gave NaN, what each expression last held, and the lines it ran."""
        self._held, self._not_finite_at, meter = {}, None, Meter()
        code, failed_at = _compiled(_Noting().visit(ast.parse(source))), None
        try:
            with meter.counting(MAX_WATCHED):
                self._apply(name, code, args, kwargs)
        except Exception as error:
            failed_at = _innermost(error.__traceback__)
        except RanAway:
            pass
        return failed_at, self._not_finite_at, self._held, meter.steps, sorted(meter.lines)

    def _apply(self, name: str, code: CodeType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        tools = {
            "_np_": np,
            "_copy_": copy.deepcopy,
            "_note_": self._note,
            "_power_": power,
            "_module_": importlib.import_module,
        }
        if self.reruns and is_test(args):
            return self.reruns.passes(name, args[1], code, tools)
        self._turn_to(name)
        exec(code, scope := self._names | tools)
        return self._uses.apply(scope[name], args, kwargs)

    def _note(self, span: Span, kind: str, value: Any) -> Any:
        """`kind` is the expression's class in `ast`. A name or a call may give infinity on purpose."""
        is_float = isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
        if is_float and kind in ("BinOp", "Call") and not self._not_finite_at:
            is_bad = np.isnan(value) if kind == "Call" else ~np.isfinite(value)
            self._not_finite_at = span if is_bad.any() else None
        if isinstance(value, int | float | np.number):
            self._held[span] = "number", (), "f" if isinstance(value, float | np.floating) else "i"
        elif isinstance(value, np.ndarray):
            self._held[span] = "ndarray", value.shape, value.dtype.kind
        else:
            self._held[span] = type(value).__name__, (len(value),) if type(value) in (list, tuple) else (), ""
        return value


def span_of(node: Any) -> Span:
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def _innermost(entry: TracebackType | None) -> Span | None:
    """The last piece of the watched code that a traceback passes through."""
    span = None
    while entry:
        if (code := entry.tb_frame.f_code).co_filename == LABEL:
            # Each instruction takes two bytes.
            span = next(itertools.islice(code.co_positions(), entry.tb_lasti // 2, None))
        entry = entry.tb_next
    return span


def _compiled(code: str | ast.Module) -> CodeType:
    code = code if isinstance(code, str) else ast.fix_missing_locations(code)
    return compile(code, LABEL, "exec", __future__.annotations.compiler_flag)


@functools.lru_cache(maxsize=1)
def _bounded(source: str) -> CodeType:
    """Compiled so that the meter can always cut it off."""
    source = re.sub(r"(?m)^(\s*except)\s*:", r"\1 Exception:", source)
    return _compiled(_Powers().visit(ast.parse(source)) if _MAY_BE_HUGE.search(source) else source)


class _Powers(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        is_power = isinstance(node.op, ast.Pow)
        return ast.copy_location(call_of("_power_", node.left, node.right), node) if is_power else node


class _Noting(ast.NodeTransformer):
    """Passes each expression's value through `_note_`."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            return [ast.Expr(self._noted(ast.Name(node.target.id, ast.Load()), node.target)), node]
        is_read = isinstance(node, _NOTED) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        return self._noted(node, node) if is_read else node

    def _noted(self, value: Any, place: ast.AST) -> ast.expr:
        about: Any = span_of(place), type(place).__name__
        return ast.copy_location(call_of("_note_", *map(ast.Constant, about), value), place)
