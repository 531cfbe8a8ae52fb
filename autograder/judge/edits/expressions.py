"""Edits to operators, conditions, constants and bounds."""

import ast
import itertools
from collections.abc import Iterator

from autograder.judge.edits.kinds import Edit, For
from autograder.judge.edits.text import Text, name_of

# How each operator is written, then what takes its place: for everyone, in the wide audit, and only in hints.
_OPERATORS: dict[type, str] = {
    ast.Add: "+; -; ; *",
    ast.Sub: "-; +; ;",
    ast.Mult: "*; /; ; @,**,-,+",
    ast.Div: "/; *,//; ; %",
    ast.FloorDiv: "//; /; %;",
    ast.Mod: "%; ; //; /",
    ast.Pow: "**; *; ;",
    ast.MatMult: "@; *; ;",
    ast.BitXor: "^; ; ; **",
    ast.BitAnd: "&; ; |;",
    ast.BitOr: "|; ; &;",
    ast.Lt: "<; <=,>; ; >=",
    ast.LtE: "<=; <,>=; ; ==,>",
    ast.Gt: ">; >=,<; ; <=,!=",
    ast.GtE: ">=; >,<=; ; ==,<",
    ast.Eq: "==; !=; ; <=,>=,in",
    ast.NotEq: "!=; ==; ; >,<,not in",
    ast.In: "in; ; not in; ==",
    ast.NotIn: "not in; ; in; !=",
    ast.Is: "is; ; is not; ==",
    ast.IsNot: "is not; ; is; !=",
}
_KINDS = {
    **dict.fromkeys(map(frozenset, [("<", "<="), (">", ">=")]), "a wrong boundary"),
    frozenset(["+", "-"]): "a wrong sign",
    frozenset(["/", "//"]): "a wrong kind of division",
    frozenset(["&", "|"]): "and for or",
}
_HAS_PROSE = (ast.Raise, ast.Assert, ast.JoinedStr)
KIND_OF_OPTION = {"axis": "a wrong axis", "ddof": "a wrong divisor in a variance"}


def edits(text: Text, node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BinOp():
            yield from _of_arithmetic(text, node)
        case ast.AugAssign(target, op, value):
            yield from _operators(text, node, target, op, value, For.ALL)
        case ast.Compare(left, ops, others):
            for (one, other), comparison in zip(itertools.pairwise([left, *others]), ops, strict=True):
                yield from _operators(text, node, one, comparison, other, For.WIDE if ops[1:] else For.ALL)
            yield from without_step(text, node, left)
            if isinstance(ops[0], ast.In | ast.NotIn):
                yield Edit("a wrong order", (node,), text.exchange(left, others[0]))
        case ast.BoolOp():
            yield from _of_conditions(text, node)
        case ast.UnaryOp(ast.USub(), inner):
            kind, about = _role(text, node) or ("a wrong sign", node)
            yield Edit(kind, (about,), text.keep(node, inner), For.ALL)
        case ast.UnaryOp(ast.Not(), inner):
            yield Edit("a condition the wrong way round", (node,), text.keep(node, inner), For.ALL)
        case ast.UnaryOp(operand=inner) | ast.Attribute(inner, "T"):
            kind = "rows and columns swapped" if name_of(node) else "a step too many"
            yield Edit(kind, (node,), text.keep(node, inner), For.ALL, (name_of(node), ""))
        case ast.Slice(lower, upper):
            for bound in filter(None, [lower, upper]):
                yield Edit("a wrong bound", (text.around(node),), text.replace(bound, "None"))
        case ast.Subscript(inner, part, ast.Load()):
            yield from without_step(text, node, inner, For.WIDE if isinstance(part, ast.Slice) else For.HINTS)
        case ast.Tuple(items, ast.Load()) | ast.List(items, ast.Load()):
            yield from _of_items(text, node, items)
        case ast.Constant():
            yield from _of_constant(text, node)
        case ast.comprehension(ifs=conditions):
            for each in conditions:
                yield Edit("a condition too many", (each,), text.replace(each, " True "), For.WIDE)
    if isinstance(node, ast.expr) and is_condition(text, node) and not isinstance(node, ast.UnaryOp):
        made_for = For.HINTS if isinstance(node, ast.Compare | ast.BoolOp) else For.WIDE
        yield Edit("a condition the wrong way round", (node,), text.wrap(node, "(not (", "))"), made_for)
    if isinstance(node, ast.expr) and not isinstance(node, ast.Slice | ast.Tuple | ast.Starred):
        yield from _moved_by_one(text, node)


def without_step(text: Text, node: ast.expr, inner: ast.expr, made_for: For = For.HINTS) -> Iterator[Edit]:
    if isinstance(inner, ast.Constant | ast.Starred | ast.GeneratorExp | ast.Lambda):
        made_for &= For.AUDITS
    step = "**" if isinstance(getattr(node, "op", None), ast.Pow) else name_of(node)
    yield Edit("a step too many", (node,), text.keep(node, inner), made_for, (step, ""))


def _of_arithmetic(text: Text, node: ast.BinOp) -> Iterator[Edit]:
    left, op, right = node.left, node.op, node.right
    yield from _operators(text, node, left, op, right, For.ALL)
    if isinstance(op, ast.Add | ast.Sub | ast.Mult):
        kind = "a factor too many" if isinstance(op, ast.Mult) else "a term too many"
        role = _role(text, node) if isinstance(right, ast.Constant) else None
        about = (role[1],) if role else (right, node)
        yield Edit(
            role[0] if role else kind, about, text.keep(node, left), For.ALL, (text.written(right), "")
        )
        # What is subtracted would change its sign too, which is more than the words say.
        yield Edit(
            kind, (left, node), text.keep(node, right), For.AUDITS if isinstance(op, ast.Sub) else For.ALL
        )
    elif isinstance(op, ast.Div | ast.FloorDiv):
        yield Edit("a division too many", (right,), text.keep(node, left), For.ALL)
        yield Edit("a division too many", (left,), text.keep(node, right), For.AUDITS)
    else:
        yield from without_step(text, node, left, For.ALL)
        yield from without_step(text, node, right, For.HINTS if isinstance(op, ast.Pow) else For.AUDITS)
    if isinstance(op, ast.FloorDiv):
        upwards = f"(-(-({text.written(left)}) // ({text.written(right)})))"
        yield Edit("a rounding the wrong way", (node,), text.replace(node, upwards))
    if not isinstance(op, ast.Mult | ast.BitAnd | ast.BitOr):
        yield Edit("a wrong order", (node,), text.exchange(left, right))
    # Brackets around the middle operand and its other neighbour.
    if isinstance(left, ast.BinOp):
        one, other = f"({text.written(left.left)}) {_sign(left.op)}", text.written(left.right)
        regrouped = f"({one} (({other}) {_sign(op)} ({text.written(right)})))"
        yield Edit("a wrong grouping", (node,), text.replace(node, regrouped))
    if isinstance(right, ast.BinOp):
        one, other = f"({text.written(left)}) {_sign(op)}", text.written(right.left)
        regrouped = f"(({one} ({other})) {_sign(right.op)} ({text.written(right.right)}))"
        yield Edit("a wrong grouping", (node,), text.replace(node, regrouped))
    match node:
        case ast.BinOp(ast.List([ast.List() | ast.BinOp() | ast.Dict() | ast.Name() as row]), ast.Mult()):
            rows = f"[_copy_({text.written(row)}) for _ in range({text.written(right)})]"
            yield Edit("shared rows", (node,), text.replace(node, rows))


def _sign(op: ast.AST) -> str:
    return _OPERATORS.get(type(op), "<<" if isinstance(op, ast.LShift) else ">>").partition(";")[0]


def _operators(
    text: Text, node: ast.AST, left: ast.AST, op: ast.AST, right: ast.AST, most: For
) -> Iterator[Edit]:
    written, *groups = (group.strip() for group in _OPERATORS.get(type(op), ";;;").split(";"))
    usual = "a wrong comparison" if isinstance(node, ast.Compare) else "a wrong operator"
    for group, made_for in zip(groups, (For.ALL, For.WIDE, For.HINTS), strict=True):
        for other in filter(None, group.split(",")):
            splices = text.between(left, right, written, f" {other} " if other[-1].isalpha() else other)
            if isinstance(op, ast.Pow) and isinstance(node, ast.BinOp):
                splices += text.wrap(node, "(", ")")
            kind = _KINDS.get(frozenset([written, other]), usual)
            yield Edit(kind, (node,), splices, made_for & most, (written, other))


def _of_conditions(text: Text, node: ast.BoolOp) -> Iterator[Edit]:
    old, new = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
    joints = [text.between(*pair, old, new) for pair in itertools.pairwise(node.values)]
    yield Edit("and for or", (node,), sum(joints, ()), For.WIDE, (old, new))
    for each in node.values:
        rest = f" {old} ".join(f"({text.written(other)})" for other in node.values if other is not each)
        yield Edit("a condition too many", (each,), text.replace(node, rest), For.WIDE)
    if len(node.values) == 2:
        yield Edit("a wrong order", (node,), text.exchange(*node.values))
    # As in `x == 1 or 2`.
    first, bare = node.values[0], [each for each in node.values[1:] if not isinstance(each, ast.Compare)]
    if isinstance(first, ast.Compare) and bare:
        opening = f"({text.written(first.left)}) {_sign(first.ops[0])} ("
        splices = sum((text.wrap(each, opening, ")") for each in bare), ())
        yield Edit("half a comparison", (bare[0], node), splices)
    elif isinstance(last := node.values[-1], ast.Compare) and not isinstance(first, ast.Compare):
        closing = f") {_sign(last.ops[0])} ({text.written(last.comparators[0])})"
        splices = sum((text.wrap(each, "(", closing) for each in node.values[:-1]), ())
        yield Edit("half a comparison", (first, node), splices)


def _of_items(text: Text, node: ast.expr, items: list[ast.expr]) -> Iterator[Edit]:
    is_returned = isinstance(text.parents[node], ast.Return)
    if is_returned and isinstance(node, ast.Tuple):
        for kept in itertools.combinations(items, max(len(items) - 1, 1)):
            yield Edit("a value too many", (node,), text.replace(node, ", ".join(map(ast.unparse, kept))))
    if isinstance(node, ast.List) and len(items) == 1:
        yield Edit("a list too many", (node,), text.keep(node, items[0]))
    if len(items) <= 4 and not any(isinstance(each, ast.Slice | ast.Starred) for each in items):
        for pair in itertools.combinations(items, 2):
            yield Edit("a wrong order", (node,), text.exchange(*pair), For.WIDE if is_returned else For.HINTS)


def _of_constant(text: Text, node: ast.Constant) -> Iterator[Edit]:
    value, parent = node.value, text.parents[node]
    kind, about = constant_kind(text, node)
    if isinstance(value, bool):
        yield Edit(kind, about, text.replace(node, str(not value)), For.ALL, (str(value), str(not value)))
    elif isinstance(value, int | float):
        others = dict.fromkeys([value + 1, value - 1], For.ALL)
        if kind == "a wrong number":
            others = others | {each: For.HINTS for each in (value * 2, value / 2) if each not in others}
        if kind == "a wrong start":
            for extreme in "float('inf')", "float('-inf')":
                yield Edit(kind, about, text.replace(node, extreme))
        for other, made_for in others.items():
            # A length of zero would remove something, which is another kind of slip.
            if other == value or (not other and isinstance(parent, ast.Tuple) and kind == "a wrong number"):
                made_for &= For.AUDITS
            yield Edit(kind, about, text.replace(node, f"({other})"), made_for, (str(value), str(other)))
    elif isinstance(value, str) and not any(isinstance(each, _HAS_PROSE) for each in text.above(node)):
        made_for = For.HINTS if isinstance(parent, ast.Expr) else For.WIDE
        yield Edit(kind, about, text.replace(node, repr("" if value else " ")), made_for)


def constant_kind(text: Text, node: ast.expr) -> tuple[str, tuple[ast.AST, ...]]:
    """The slip that another value in this place would mend, and what its words quote."""
    if role := _role(text, node):
        return role[0], (role[1],)
    kinds = {bool: "a wrong truth value", str: "a wrong text"}
    kind = kinds.get(type(getattr(node, "value", "")), "a wrong number")
    if kind == "a wrong text" and isinstance(text.parents[node], ast.Subscript):
        kind = "a wrong key"
    return "a wrong value" if getattr(node, "value", 0) is None else kind, (node, text.around(node))


def _role(text: Text, node: ast.expr) -> tuple[str, ast.AST] | None:
    """Where a value's place says what it is for: the kind of slip, and the code that has it."""
    parent = text.parents[node]
    match parent:
        case ast.keyword(arg=str(option)) if option in KIND_OF_OPTION:
            return KIND_OF_OPTION[option], text.parents[parent]
        case ast.Slice() if node is not parent.step:
            return "a wrong bound", text.around(node)
        case ast.Call(args=args) if name_of(parent) in ("range", "arange") and node in args[:2]:
            return "a wrong bound", parent
        case ast.Subscript(slice=index) if index is node and not isinstance(getattr(node, "value", 0), str):
            return "a wrong index", parent
        case ast.Assign([target]) if isinstance(node, ast.Constant) and is_updated(text, parent, target):
            return "a wrong start", parent
        case ast.Tuple(items) if isinstance(node, ast.Constant):
            match statement := text.parents[parent]:
                case ast.Assign([ast.Tuple(targets)]) if len(targets) == len(items):
                    if is_updated(text, statement, targets[items.index(node)]):
                        return "a wrong start", statement
        case ast.Assign([ast.Subscript() as entry], ast.Constant()) if _is_added_to(text, entry):
            return "a wrong start", parent
        case ast.Return() if isinstance(node, ast.Constant):
            return "a wrong result", parent
    return None


def _is_added_to(text: Text, target: ast.expr) -> bool:
    updates = (node for node in text.parents if isinstance(node, ast.AugAssign))
    return any(text.written(node.target) == text.written(target) for node in updates)


def is_updated(text: Text, statement: ast.stmt, target: ast.expr) -> bool:
    """Whether a loop after this statement gives its target new values."""
    block, written = text.block_of(statement), text.written(target)
    loops = (each for each in block[block.index(statement) :] if isinstance(each, ast.For | ast.While))
    stored = (n for loop in loops for n in ast.walk(loop) if isinstance(getattr(n, "ctx", None), ast.Store))
    return any(text.written(node) == written for node in stored)


def _moved_by_one(text: Text, node: ast.expr) -> Iterator[Edit]:
    if (
        isinstance(node, ast.Constant)
        or not (role := _role(text, node))
        or role[0] in KIND_OF_OPTION.values()
    ):
        return
    made_for = For.WIDE if role[0] == "a wrong bound" else For.HINTS
    for step in "+ 1", "- 1":
        yield Edit(
            role[0], (role[1],), text.wrap(node, "((", f") {step})"), made_for, (text.written(node), step)
        )


def is_condition(text: Text, node: ast.expr) -> bool:
    parent = text.parents[node]
    if isinstance(parent, ast.Return):
        return isinstance(node, ast.Compare | ast.BoolOp)
    is_test = isinstance(parent, ast.If | ast.While | ast.IfExp) and parent.test is node
    return is_test or isinstance(parent, ast.BoolOp) or node in getattr(parent, "ifs", ())
