"""Compiles pieces of a notebook under names by which their errors can be traced to a cell."""

import __future__

import ast
import linecache
from types import CodeType

# How each cell's label begins.
CELL = "<cell "


def label_of(index: int) -> str:
    """The file name to compile a cell under."""
    return f"{CELL}{index}>"


def label_cell(index: int, source: str) -> str:
    """Its label, by which `inspect` and tracebacks can now find its source."""
    label = label_of(index)
    linecache.cache[label] = (len(source), None, source.splitlines(keepends=True), label)
    return label


def code_of(body: list[ast.stmt], label: str) -> CodeType:
    """Annotations are lazy, since `from __future__ import annotations` may be in an earlier statement."""
    return compile(ast.Module(body, []), label, "exec", __future__.annotations.compiler_flag)


def call_of(function: str, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function, ast.Load()), list(args), [])
