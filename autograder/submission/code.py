"""What can be told about a cell's code without running it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable
from functools import lru_cache

_DEF = re.compile(r"^[ \t]*def[ \t]+(\w+)", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```.*$", re.MULTILINE)
_MAX_PARSED = 200_000


@lru_cache(maxsize=256)
def statements(source: str) -> list[ast.stmt] | None:
    """The top-level statements, with IPython's magics left out, or None if the code does not parse."""
    if len(source) > _MAX_PARSED:
        return None
    with warnings.catch_warnings(action="ignore"):
        for text in (source, _MAGIC.sub(r"\1pass", textwrap.dedent(source))):
            try:
                return ast.parse(text).body
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
    return None


def unfenced(source: str) -> str:
    return _FENCE.sub("", source)


def functions(source: str) -> dict[str, bool]:
    """Each function that the cell defines, and whether its last definition is more than a stub."""
    if (body := statements(source)) is None:
        return dict.fromkeys(_DEF.findall(source), True)
    found, waiting = {}, body[::-1]
    while waiting:
        match statement := waiting.pop():
            case ast.FunctionDef(name=name):
                found[name] = not all(map(_is_filler, statement.body))
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                found[name] = True
            case ast.If() | ast.Try() | ast.With():
                waiting += statement.body[::-1]
    return found


def is_blank(source: str) -> bool:
    if (body := statements(source)) is None:
        return False
    return all(
        all(map(_is_filler, s.body)) if isinstance(s, ast.FunctionDef) else _is_filler(s) for s in body
    )


@lru_cache(maxsize=256)
def definitions_only(source: str) -> str:
    """A supplied cell's imports, functions, classes and literal constants."""
    return "\n".join(ast.unparse(s) for s in statements(source) or () if _is_definition(s))


def additions(source: str, original: str) -> str:
    """The statements that a student added to a supplied cell."""
    if (body := statements(source)) is None:
        return source
    lines = source.split("\n")
    known = {line.strip() for line in original.split("\n")}
    spans = [
        lines[min(n.lineno for n in (s, *getattr(s, "decorator_list", ()))) - 1 : s.end_lineno] for s in body
    ]
    added = (span for span in spans if any(line.strip() not in known for line in span))
    return "\n".join(dict.fromkeys("\n".join(span) for span in added))


def assigned(cells: Iterable[str]) -> set[str]:
    """The names that running these cells may give a value."""
    return {name for source in cells for name in _uses(source)}


def reached_from(name: str, cells: Iterable[str]) -> set[str]:
    """The names that a function mentions, directly or through other functions and values."""
    graphs = [_uses(source) for source in cells]
    reached: set[str] = set()
    waiting = {name}
    while waiting:
        reached.add(current := waiting.pop())
        waiting |= {used for graph in graphs for used in graph.get(current, ()) if used not in reached}
    return reached - {name}


@lru_cache(maxsize=256)
def _uses(source: str) -> dict[str, set[str]]:
    if (body := statements(source)) is None:
        return dict.fromkeys(_DEF.findall(source), set(re.findall(r"\w+", source)))
    graph: dict[str, set[str]] = {}
    for statement in body:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            bound = {statement.name}
        else:
            bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
            bound |= {node.name for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)}
        used = {node.id for node in names}
        for name in bound:
            graph[name] = graph[name] | used if name in graph else used
    return graph


def _is_filler(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name(id=kind) | ast.Call(func=ast.Name(id=kind))):
            return kind == "NotImplementedError"
    return False


def _is_definition(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return not any(isinstance(node, ast.Call | ast.Name) for node in ast.walk(statement.value))
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
