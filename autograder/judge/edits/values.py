"""Edits that suit what an expression held. Only hints make them."""

import ast
from collections.abc import Iterator

from autograder.judge.edits.calls import IN_PLACE
from autograder.judge.edits.expressions import without_step
from autograder.judge.edits.kinds import Edit
from autograder.judge.edits.text import Text, name_of
from autograder.judge.edits.watched import ValueInfo, Watched
from autograder.sandbox.inside.hints.edited import span_of

_STEPS = {
    "upper and lower case": "lower upper casefold title capitalize",
    "spaces that are kept": "strip lstrip rstrip",
    "a text that is not split": "split splitlines",
    "a wrong type": "int float str list tuple dict bool astype tolist to_list array asarray",
    "a missing copy": "copy deepcopy",
    "a missing rounding": "round floor ceil",
    "a missing sort": "sorted sort sort_values sort_index",
    "a wrong direction": "reversed",
    "repeats that are kept": "set unique drop_duplicates",
    "missing values that are kept": "dropna fillna",
    "a sign that should not count": "abs fabs absolute",
    "a missing square or root": "sqrt square",
    "a missing sum or mean": "sum mean",
}
_KIND_OF_STEP = {name: kind for kind, names in _STEPS.items() for name in names.split()}
# What a value of each type may need to be, wherever it is used.
_TYPES = {"str": "int( float( list(", "number": "str( int(", "list": "tuple( ''.join(", "tuple": "list("}
_TYPES |= dict.fromkeys(
    ["set", "map", "filter", "zip", "range", "generator", "list_reverseiterator"], "list("
)
_TYPES |= dict.fromkeys(["dict_keys", "dict_values", "dict_items"], "list(")


def edits(text: Text, node: ast.AST, watched: Watched) -> Iterator[Edit]:
    if not is_value(text, node) or not isinstance(node, ast.expr):
        return
    failed = [
        each
        for each in (node, text.parents[node])
        if hasattr(each, "lineno") and span_of(each) == watched.failed_at
    ]
    if isinstance(node, ast.Attribute) and failed:
        yield from without_step(text, node, node.value)
    if (
        isinstance(node, ast.Call)
        and node in failed
        and (called := watched.of(node.func))
        and called.type in (*_TYPES, "dict", "ndarray", "Index")
    ):
        yield Edit("a call too many", (node.func,), text.keep(node, node.func))
    if held := watched.of(node):
        wrappers = [*_for_plain_data(text, node, held, watched), *_for_numbers(text, node, held)]
        for kind, before, after in wrappers:
            yield Edit(kind, (node,), text.wrap(node, before, after), swap=("", before + after))


def is_value(text: Text, node: ast.AST) -> bool:
    """Whether it is read, and not just to be called."""
    is_read = isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return is_read and getattr(text.parents[node], "func", None) is not node


def kind_of_step(step: ast.expr) -> str:
    """The slip of leaving out this operation."""
    match step:
        case ast.BoolOp():
            return "an incomplete condition"
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(1)):
            return "off by one"
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return "a missing term"
        case ast.BinOp(op=ast.Mult() | ast.Div()):
            return "a missing factor"
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(2 | 0.5)):
            return "a missing square or root"
        case ast.UnaryOp():
            return "a wrong sign"
        case ast.List():
            return "a wrong type"
        case ast.Subscript(slice=ast.Slice(None, None, ast.UnaryOp())):
            return "a wrong direction"
        case ast.Subscript():
            return "a whole for a part"
    return _KIND_OF_STEP.get(name_of(step), "a missing step")


def _for_plain_data(
    text: Text, node: ast.expr, held: ValueInfo, watched: Watched
) -> Iterator[tuple[str, str, str]]:
    parent = text.parents[node]
    has_failed = hasattr(parent, "lineno") and span_of(parent) == watched.failed_at
    is_result = isinstance(parent, ast.Return | ast.Assign)
    if held.type in ("method", "builtin_function_or_method", "function"):
        in_place = (
            f" or {text.written(node.value)}"
            if isinstance(node, ast.Attribute) and node.attr in IN_PLACE
            else ""
        )
        yield "a missing call", "(", f"(){in_place})"
    if has_failed or is_result or isinstance(parent, ast.AugAssign):
        yield from (("a wrong type", before, ")") for before in _TYPES.get(held.type, "").split())
    if has_failed:
        yield "a wrong type", "[", "]"
    if held.type == "dict" and _is_worked_with(node, parent, watched):
        yield "a dictionary for its values", "_np_.array(list((", ").values()))"
    if (
        isinstance(node, ast.Name)
        and is_result
        and held.type in ("list", "dict", "set", "ndarray", "DataFrame")
    ):
        yield "a missing copy", "_copy_(", ")"
    if held.type == "list" and isinstance(parent, ast.Return):
        yield "a wrong direction", "(", ")[::-1]"
    if getattr(parent, "iter", None) is node:
        for before, after in {
            "dict": [("(", ").items()"), ("(", ").values()")],
            "list": [("range(len(", "))"), ("enumerate(", ")")],
            "number": [("range(", ")")],
        }.get(held.type, ()):
            yield "a loop over the wrong thing", before, after
    if held.type == "number" and held.kind == "i" and (is_result or isinstance(parent, ast.Compare)):
        yield from (("off by one", "((", f") {step})") for step in ("+ 1", "- 1"))


def _is_worked_with(node: ast.expr, parent: ast.AST, watched: Watched) -> bool:
    """Whether it goes into arithmetic, a total or a library's function."""
    match parent:
        case ast.Call(ast.Attribute(owner), [first, *_]) if first is node:
            return watched.of(owner) == ValueInfo("module")
        case ast.Call(ast.Name("sum" | "min" | "max"), _, []):
            return True
    return isinstance(parent, ast.BinOp) and not isinstance(parent.op, ast.BitOr | ast.Mod)


def _for_numbers(text: Text, node: ast.expr, held: ValueInfo) -> Iterator[tuple[str, str, str]]:
    parent = text.parents[node]
    is_stored = isinstance(parent, ast.Assign | ast.AugAssign | ast.Return)
    is_stored |= isinstance(parent, ast.Tuple) and isinstance(text.parents[parent], ast.Return)
    is_operand = isinstance(parent, ast.BinOp | ast.Compare | ast.Call)
    if not (is_stored or is_operand or isinstance(parent, ast.Subscript)):
        return
    if held.type == "list" and (is_stored or not isinstance(parent, ast.Subscript)):
        yield "a list for an array", "_np_.array(", ")"
    if held.axes > 1 and 1 in held.shape:
        yield "a spare axis", "_np_.squeeze(", ")"
    if held.axes == 2:
        yield "rows and columns swapped", "(", ").T"
    if held.axes == 1 and isinstance(parent, ast.BinOp | ast.Compare):
        yield "a vector that needs a second axis", "(", ")[:, None]"
    is_whole = is_stored or (is_operand and (isinstance(parent, ast.Call) or not held.axes))
    if held.type in ("number", "ndarray") and held.kind == "f" and is_whole:
        yield "a sign that should not count", "abs(", ")"
        for function in "sqrt", "square":
            yield "a missing square or root", f"_np_.{function}(", ")"
        for function in ("mean", "sum") if held.axes and is_stored else ():
            yield "a missing sum or mean", f"_np_.{function}(", ")"
        if held.axes > 1:
            yield "a missing sum or mean", "(", ").sum(axis=-1)"
