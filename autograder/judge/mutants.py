"""Small mechanical changes to a solution: operators, constants, axes, functions and dropped terms."""

import ast
import contextlib
import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}
_PAIRS = "mean/sum min/max argmin/argmax minimum/maximum var/std floor/ceil ones/zeros any/all sin/cos"
_PAIRS += " idxmin/idxmax head/tail nlargest/nsmallest ffill/bfill cummin/cummax semilogx/semilogy"
_FUNCTIONS = {a: [b] for pair in _PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}
_FUNCTIONS["mean"].append("median")
_DROPPABLE = {"abs", "sqrt", "square", "exp", "log", "sort", "sorted"}
# Methods of pandas and matplotlib that a student may forget.
_FORGETTABLE = {"dropna", "fillna", "drop_duplicates", "sort_values", "legend", "set_xscale", "set_yscale"}
_FORGETTABLE |= {"set_xlabel", "set_ylabel", "xlabel", "ylabel", "xscale", "yscale", "axhline", "axvline"}
# These change how a plot looks, which no check judges.
_STYLE = {"alpha", "color", "edgecolor", "figsize", "fontsize", "linestyle", "linewidth", "loc", "ls", "lw"}
_STYLE |= {"marker", "markersize", "ms", "zorder", "frameon", "capsize", "hatch", "dpi"}
_DRAWS = re.compile(
    r"\w*(plots?|figure|scatter|barh?|hist|legend|label|title|grid|log[xy]?|[hv]lines?|between)"
)


class Mutant(NamedTuple):
    code: str
    # The line that differs from the solution.
    line: str
    before: ast.AST
    after: ast.AST
    # The keyword argument that was changed or dropped, or "".
    keyword: str


def mutants(solution: str) -> list[Mutant]:
    tree = ast.parse(solution)
    original = ast.unparse(tree).split("\n")
    found = {}
    keywords: dict[ast.AST, str | None] = {
        n.value: n.arg for n in ast.walk(tree) if isinstance(n, ast.keyword)
    }
    for node in _working_parts(tree.body):
        for replacement in _replacements(node):
            # deepcopy's memo gives the replacement as the node's copy, which swaps it in.
            code = ast.unparse(copy.deepcopy(tree, {id(node): replacement}))
            changed = [new for new, old in zip(code.split("\n"), original, strict=False) if new != old]
            if changed:
                gone = set(getattr(node, "keywords", ())) - set(getattr(replacement, "keywords", ()))
                is_same_call = getattr(node, "func", node) is getattr(replacement, "func", None)
                keyword = gone.pop().arg if gone and is_same_call else keywords.get(node)
                found[code] = Mutant(code, changed[0].strip(), node, replacement, keyword or "")
    return list(found.values())


def as_written_by_python(line: str) -> str:
    """A line in the spelling that mutants have."""
    with contextlib.suppress(SyntaxError):
        return ast.unparse(ast.parse(line.strip()))
    return line.strip()


def _working_parts(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Every node but those of a signature, which students are given, and of a plot's style."""
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield from _working_parts(statement.body)
            continue
        nodes = list(ast.walk(statement))
        skipped = {part for node in nodes for style in _styles(node) for part in ast.walk(style)}
        yield from (node for node in nodes if node not in skipped)


def _styles(node: ast.AST) -> list[ast.keyword]:
    """Only in a call that draws: elsewhere `alpha` is a penalty, and `loc` a mean."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name), keywords=keywords) if _DRAWS.fullmatch(name):
            return [keyword for keyword in keywords if keyword.arg in _STYLE]
    return []


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    def with_(**fields: Any) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp(left=left, op=op, right=right):
            yield from (with_(op=other()) for other in _OPERATORS.get(type(op), ()))
            yield from (left,) if isinstance(op, ast.Pow) else (left, right)
        case ast.AugAssign(op=op):
            yield from (with_(op=other()) for other in _OPERATORS.get(type(op), ()))
        case ast.Compare(ops=[op]):
            yield from (with_(ops=[other()]) for other in _OPERATORS.get(type(op), ()))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
            yield ast.Constant(value - 1) if value >= 1 else ast.UnaryOp(ast.USub(), ast.Constant(1 - value))
        case ast.Attribute(value=value, attr="T"):
            yield value
        case ast.Attribute(attr=name):
            yield from (with_(attr=other) for other in _FUNCTIONS.get(name, ()))
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=args, keywords=keywords):
            if name in _DROPPABLE and args:
                yield args[0]
            if name in _FORGETTABLE and isinstance(node.func, ast.Attribute):
                yield node.func.value
            for gone in (keyword for keyword in keywords if keyword not in _styles(node)):
                yield with_(keywords=[keyword for keyword in keywords if keyword is not gone])
