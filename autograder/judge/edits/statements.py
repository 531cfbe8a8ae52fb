"""Edits to whole statements: what they do with a value, where they stand, and whether they are there."""

import ast
from collections.abc import Iterator

from autograder.judge.edits.calls import IN_PLACE
from autograder.judge.edits.kinds import Edit, For
from autograder.judge.edits.text import Splices, Text, name_of, names_in

LOOPS = (ast.For, ast.While)
EXITS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete)


def edits(text: Text, node: ast.AST) -> Iterator[Edit]:
    if not isinstance(node, ast.stmt) or is_docstring(node):
        return
    match node:
        case ast.Expr(value):
            yield from _of_unused_value(text, node, value)
        case ast.Return(ast.expr() as value):
            yield Edit("return for print", (node,), text.replace(node, f"print({text.written(value)})"))
            yield Edit("a wrong result", (node,), text.replace(value, "None"), For.TESTS)
            if any(
                isinstance(each, (ast.If, *LOOPS)) and each.lineno > node.lineno
                for each in text.block_of(node)
            ):
                yield Edit("a statement too many", (node,), text.replace(node, "pass"))
            if name_of(value).endswith(("Error", "Exception")):
                yield Edit(
                    "an error that is not raised", (node,), text.replace(node, f"raise {text.written(value)}")
                )
        case ast.Raise(ast.expr() as error):
            named = error.func if isinstance(error, ast.Call) else error
            other = "TypeError" if name_of(error) == "ValueError" else "ValueError"
            yield Edit(
                "a wrong exception", (named,), text.replace(named, other), For.WIDE, (name_of(error), other)
            )
        case ast.Assign([target], value) if _is_repeated(text, node) or isinstance(target, ast.Attribute):
            for sign in ("+=", "*=") if isinstance(target, ast.Name) else ("+=",):
                yield Edit("a total that is overwritten", (node,), text.between(target, value, "=", sign))
        case ast.AugAssign(target, _, value):
            plain = f"{text.written(target)} = ({text.written(value)})"
            yield Edit("a value that is added on", (node,), text.replace(node, plain), For.WIDE)
        case ast.Break() | ast.Continue():
            other = "continue" if isinstance(node, ast.Break) else "break"
            yield Edit("a wrong way out of a loop", (node,), text.replace(node, other), For.WIDE)
        case ast.If():
            yield from _of_branches(text, node)
        case ast.For(iter=walked) if _changes(
            text, node, text.written(getattr(getattr(walked, "func", None), "value", walked))
        ):
            yield Edit("a list changed in its loop", (walked,), text.wrap(walked, "list(", ")"))
        case ast.While():
            yield Edit("a loop for an if", (node,), ((text.start(node), text.start(node) + 5, "if"),))
        case ast.FunctionDef():
            yield from _of_function(text, node)
        case ast.ClassDef():
            yield from _of_class(text, node)
    yield from _moves(text, node)
    yield from _both_at_once(text, node)
    if _can_be_left_out(text, node):
        is_whole_block = isinstance(node, ast.If) and node.orelse
        made_for = (
            For.HINTS if is_whole_block or name_of(getattr(node, "value", node)) == "print" else For.WIDE
        )
        yield Edit("a statement too many", (node,), _left_out(text, node), made_for)


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _left_out(text: Text, node: ast.stmt) -> Splices:
    return text.replace(node, "else: pass" if text.written(node).startswith("elif") else "pass")


def _is_repeated(text: Text, node: ast.AST) -> bool:
    return any(isinstance(each, LOOPS) for each in text.above(node))


def _of_unused_value(text: Text, node: ast.Expr, value: ast.expr) -> Iterator[Edit]:
    if isinstance(value, ast.Call) and name_of(value) == "print":
        for shown in [", ".join(map(text.written, value.args)), *map(text.written, value.args[1:])]:
            if shown and text.function_of(node):
                yield Edit(
                    "print for return",
                    (node,),
                    text.replace(node, f"return ({shown})"),
                    swap=("print", "return"),
                )
        return
    if name_of(value).endswith(("Error", "Exception")):
        yield Edit("an error that is not raised", (node,), text.wrap(node, "raise ", ""))
    if name_of(value) in IN_PLACE:
        return
    if text.function_of(node):
        yield Edit("a missing return", (value,), text.wrap(node, "return ", ""), swap=("", "return"))
    if isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
        yield Edit("a wrong operator", (node,), text.between(value.left, value.comparators[0], "==", "="))
    holders = [each for each in ast.walk(value) if isinstance(each, ast.Name | ast.Attribute | ast.Subscript)]
    holders = [each for each in holders if getattr(text.parents[each], "func", None) is not each]
    for holder in list(dict.fromkeys(map(text.written, holders)))[:3]:
        yield Edit(
            "a result that is thrown away", (value,), text.wrap(node, f"{holder} = ", ""), swap=("", "=")
        )


def _of_branches(text: Text, node: ast.If) -> Iterator[Edit]:
    block, start = text.block_of(node), text.start(node)
    earlier = block[block.index(node) - 1] if block[0] is not node else None
    if isinstance(earlier, ast.If):
        yield Edit("branches that overlap", (node,), ((start, start, "el"),), swap=("if", "elif"))
    if text.written(node).startswith("elif"):
        yield Edit("a branch that is skipped", (node,), ((start, start + 2, ""),), swap=("elif", "if"))
    # The first branch of a chain, or of a row of `if`s.
    first = node
    while text.written(first).startswith("elif") and isinstance(parent := text.parents[first], ast.If):
        first = parent
    for before in reversed(block[: block.index(node)]):
        if not isinstance(before, ast.If):
            break
        first = before
    if first is not node:
        alone = ast.unparse(ast.If(node.test, node.body, []))
        if splices := text.put_before(first, alone):
            at = text.start(first)
            yield Edit("branches in the wrong order", (node,), (*splices, (at, at, "el")))
    if (
        not node.orelse
        and text.written(node).startswith("if")
        and names_in(node.test) & names_in(node.body[-1])
    ):
        yield Edit("an if for a loop", (node,), ((start, start + 2, "while"),))
    if _is_repeated(text, node) and isinstance(node.body[-1], _SIMPLE):
        yield Edit("a loop that goes on", (node,), text.put_after(node.body[-1], "break"))


def _changes(text: Text, block: ast.stmt, value: str) -> bool:
    for node in ast.walk(block):
        match node:
            case ast.Call(ast.Attribute(owner, name)) if name in IN_PLACE or name == "pop":
                pass
            case ast.Subscript(owner, _, ast.Del() | ast.Store()) | ast.AugAssign(owner):
                pass
            case _:
                continue
        if text.written(owner) == value:
            return True
    return False


def _of_function(text: Text, node: ast.FunctionDef) -> Iterator[Edit]:
    for parameter, default in zip(reversed(node.args.args), reversed(node.args.defaults), strict=False):
        if isinstance(default, ast.List | ast.Dict | ast.Set | ast.Call):
            afresh = f"if {parameter.arg} is None: {parameter.arg} = {ast.unparse(default)}"
            if splices := text.put_before(node.body[0], afresh):
                yield Edit("a shared default", (default,), splices + text.replace(default, "None"))
    required = node.args.args[: len(node.args.args) - len(node.args.defaults)]
    changed = [each for each in required if each.arg != "self" and _changes(text, node, each.arg)]
    for parameter in changed:
        yield Edit(
            "a changed argument",
            (parameter,),
            text.put_before(node.body[0], f"{parameter.arg} = _copy_({parameter.arg})"),
        )
    if not isinstance(last := node.body[-1], ast.Return | ast.Raise) and node.name != "__init__":
        for result in [*reversed(text.variables_at(last)), "False", "True"]:
            yield Edit("an end without a return", (last,), text.put_after(last, f"return {result}"))


def _of_class(text: Text, node: ast.ClassDef) -> Iterator[Edit]:
    for shared in node.body:
        match shared:
            case ast.Assign([ast.Name(name)], ast.List() | ast.Dict() | ast.Call() as value):
                own = f"own = object.__new__(cls); own.{name} = {ast.unparse(value)}; return own"
                made = text.put_after(shared, f"def __new__(cls, *args, **kwargs): {own}")
                yield Edit("state shared by all objects", (shared,), made)


def _moves(text: Text, node: ast.stmt) -> Iterator[Edit]:
    """Into a block or out of it, or past its neighbour."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Pass | ast.Import | ast.ImportFrom):
        return
    parent, block = text.parents[node], text.block_of(node)
    at = block.index(node)

    def moved(kind: str, other: ast.stmt, beside: ast.stmt, is_before: bool = False) -> Edit:
        put = (text.put_before if is_before else text.put_after)(beside, ast.unparse(node))
        is_mutant = kind != "a start inside the loop" and isinstance(other, LOOPS) and not is_before
        return Edit(
            kind, (node, other), put and put + _left_out(text, node), For.WIDE if is_mutant else For.HINTS
        )

    loop = next((each for each in text.above(node) if isinstance(each, (*LOOPS, ast.FunctionDef))), None)
    if isinstance(node, ast.Return) and isinstance(loop, LOOPS) and _ends(text, node, loop):
        yield moved("an early return", loop, loop)
        # If it is enough to repeat it after the loop, then it does no harm where it is.
        yield Edit("an end without a return", (loop,), text.put_after(loop, ast.unparse(node)))
    if isinstance(parent, (ast.If, ast.With, *LOOPS)) and node is block[-1]:
        yield moved("a statement indented too far", parent, parent)
    is_assignment = isinstance(node, ast.Assign)
    if is_assignment and isinstance(loop, LOOPS) and not names_in(node, ast.Load) & names_in(loop, ast.Store):
        yield moved("a start inside the loop", loop, loop, is_before=True)
    if isinstance(node, ast.If) and isinstance(loop, LOOPS) and node is loop.body[0] and not node.orelse:
        yield moved("a statement indented too far", loop, loop, is_before=True)
    if at and isinstance(earlier := block[at - 1], (ast.If, *LOOPS)):
        yield moved("a statement outside its block", earlier, (earlier.orelse or earlier.body)[-1])
    later = next((each for each in block[at:] if isinstance(each, LOOPS)), None)
    if isinstance(node, ast.Assign) and later and names_in(node, ast.Store) & names_in(later):
        yield moved("a statement outside its block", later, later.body[0], is_before=True)
    for after in block[at + 1 : at + 2]:
        if all(isinstance(each, (ast.If, *_SIMPLE)) for each in (node, after)) and names_in(node) & names_in(
            after
        ):
            yield moved("statements in the wrong order", after, after)


def _ends(text: Text, node: ast.stmt, loop: ast.stmt) -> bool:
    """Whether it is the loop's last statement, or in no branch."""
    return text.parents[node] is loop or text.end(node) == text.end(loop)


def _both_at_once(text: Text, node: ast.stmt) -> Iterator[Edit]:
    block = text.block_of(node)
    match block[block.index(node) :][:2]:
        case [ast.Assign([one], first), ast.Assign([other], second) as after]:
            if text.written(one) in text.written(second):
                both = "{}, {} = ({}), ({})".format(*map(text.written, (one, other, first, second)))
                splices = text.replace(node, both) + _left_out(text, after)
                yield Edit("a value overwritten too soon", (node, after), splices)


def _can_be_left_out(text: Text, node: ast.stmt) -> bool:
    """Whether it changes something that is already there."""
    if not isinstance(node, ast.Assign):
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        return is_call or isinstance(node, ast.AugAssign | ast.If | ast.Break | ast.Continue | ast.Delete)
    earlier = {
        each.arg if isinstance(each, ast.arg) else each.id
        for each in text.parents
        if isinstance(each, ast.arg | ast.Name) and each.lineno < node.lineno
    }
    return bool(names_in(node.targets[0]) & earlier)
