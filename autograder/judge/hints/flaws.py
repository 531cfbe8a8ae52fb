"""Code that cannot do what it is written to do, whatever the task.

Each sentence is a fact of the text, so it holds even where there are too many slips for a repair to be found.
"""

import ast
from collections.abc import Iterator

from autograder.judge.edits.kinds import heading
from autograder.judge.edits.statements import EXITS, LOOPS
from autograder.judge.edits.text import Text, name_of, names_in
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.submission import code

_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef)
# These work out a value and change nothing.
_PURE_FUNCTIONS = {"sorted", "reversed", "round", "abs"}
_PURE_METHODS = {"lower", "upper", "strip", "lstrip", "rstrip", "capitalize", "astype", "reshape"}
# The words for the class report, the code, and what follows it in the sentence.
Flaw = tuple[str, ast.stmt | ast.expr, str]


def first(evidence: Evidence) -> Hint | None:
    if not (source := evidence.source):
        return None
    found = list(flaws_in(source))
    if found and code.statements(evidence.right_code):
        # What right code does too is no fault in this task.
        allowed = {pattern for pattern, *_ in flaws_in(Text(evidence.right_code.encode()))}
        found = [flaw for flaw in found if flaw[0] not in allowed]
    if not found:
        return None
    pattern, node, words = min(found, key=lambda flaw: flaw[1].lineno)
    return Hint(pattern, f"In line {node.lineno}, {heading(source, node)} {words}.", is_partial=True)


def flaws_in(text: Text) -> Iterator[Flaw]:
    # What code would do if it ever ran is beside the point.
    dead = {
        inner
        for node in text.parents
        if isinstance(node, EXITS)
        for after in _after(text, node)
        for inner in ast.walk(after)
    }
    for node in (node for node in text.parents if node not in dead):
        if isinstance(node, ast.stmt):
            yield from _never_run(text, node)
            yield from _overwritten(text, node)
        match node:
            case ast.For() | ast.While():
                yield from _of_loop(text, node)
            case ast.Expr(value) if _is_pure(value) and _is_unused(text, node):
                yield "throws a result away", value, "works out a value that is neither kept nor returned"
            case ast.If(ast.BoolOp(ast.Or(), [ast.Compare(), *others]) as test):
                for bare in (each for each in others if isinstance(each, ast.Constant) and each.value):
                    words = f"is always true, since {text.quoted(bare)} is not compared with anything"
                    yield "has a condition that is always true", test, words
            case ast.Assign(value=value) | ast.Return(ast.expr() as value) if _gives_none(text, value):
                words = "works in place and gives `None`, which is then used as a value"
                yield "uses the `None` of a method that works in place", value, words
            case ast.BinOp(ast.Name(one), ast.Sub(), ast.Name(other)) if one == other:
                yield (
                    "subtracts a value from itself",
                    node,
                    "subtracts a value from itself, which leaves nothing",
                )
            case ast.Compare(ast.Call() as call, [ast.Lt() | ast.LtE()]) if name_of(call) in ("all", "any"):
                words = f"compares only `True` or `False`, as `{name_of(call)}` acts before the comparison"
                yield "compares the result of `all` or `any`", node, words


def _after(text: Text, node: ast.stmt) -> list[ast.stmt]:
    block = text.block_of(node)
    return block[block.index(node) + 1 :]


def _never_run(text: Text, node: ast.stmt) -> Iterator[Flaw]:
    """After a function's last `return` there is often just an earlier attempt."""
    if isinstance(node, EXITS) and isinstance(text.parents[node], (ast.If, *LOOPS)):
        for after in _after(text, node)[:1]:
            if isinstance(after, (ast.If, ast.Assign, ast.AugAssign, *LOOPS)):
                words = f"can never run, since it comes straight after {text.quoted(node)}"
                yield "has code that can never run", after, words


def _overwritten(text: Text, node: ast.stmt) -> Iterator[Flaw]:
    """A value that is chosen in a branch. One that is set outside any is often just a placeholder."""
    match node, text.parents[node]:
        case ast.Assign([ast.Name(name)]), ast.If() if scope := text.function_of(node):
            nodes = list(ast.walk(scope))[1:]
        case _:
            return
    # With these, the next line to run need not be the next one down.
    if any(isinstance(each, (*LOOPS, *_SCOPES, ast.Try, ast.Global, ast.Nonlocal)) for each in nodes):
        return
    for outer in (node, *text.above(node)):
        if outer is scope or not isinstance(outer, ast.stmt):
            return
        for later in _after(text, outer):
            if _reads(name, later) or isinstance(later, EXITS):
                return
            if _always_sets(name, later):
                words = f"has no effect, since `{name[:40]}` is set again from line {later.lineno} on"
                yield "overwrites a value before using it", node, words
                return


def _reads(name: str, statement: ast.stmt) -> bool:
    updated = (each.target for each in ast.walk(statement) if isinstance(each, ast.AugAssign))
    return name in names_in(statement, ast.Load) or any(name in names_in(each) for each in updated)


def _always_sets(name: str, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)]):
            return target == name
        case ast.If(_, body, others):
            return all(any(_always_sets(name, each) for each in block) for block in (body, others))
    return False


def _of_loop(text: Text, loop: ast.For | ast.While) -> Iterator[Flaw]:
    inside = [node for each in loop.body for node in ast.walk(each)]
    if any(isinstance(node, (*_SCOPES, ast.Yield, ast.Continue, ast.Try)) for node in inside):
        return
    # A `while` with nothing in it but a way out is meant as an `if`.
    is_an_if = isinstance(loop, ast.While) and isinstance(loop.body[0], EXITS)
    is_unfinished = any(isinstance(each, ast.Raise) for each in loop.body)
    if _always_leaves(loop.body) and not (is_an_if or is_unfinished):
        yield "has a loop that stops in its first turn", loop, "is always left in its first turn"
    if not isinstance(loop, ast.For) or any(isinstance(node, EXITS) for node in inside):
        return
    for node in inside:
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "remove" | "pop")) if name == text.written(
                loop.iter
            ) and name not in names_in(loop, ast.Store):
                words = f"takes items out of `{name[:40]}` while the loop runs over it, so some are skipped"
                yield "changes a list in a loop over it", node, words
            case ast.Delete([ast.Subscript(ast.Name(name))]) if text.written(loop.iter) in (
                name + view for view in ("", ".keys()", ".items()")
            ) and name not in names_in(loop, ast.Store):
                words = f"takes items out of `{name[:40]}` while the loop runs over it"
                yield "deletes from what a loop runs over", node, words
    scope = text.function_of(loop) or text.tree
    if name := _stops_short_of(text, loop, scope):
        yield "has a loop that skips its last item", loop, f"never reaches the last item of `{name[:40]}`"
    read = [each for each in ast.walk(scope) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)]
    wanted = {each.id for each in read if text.start(each) > text.end(loop)}
    for at, statement in enumerate(loop.body):
        match statement:
            case ast.Assign([ast.Name(name)], value) if name in wanted:
                # Otherwise earlier turns may count through some other variable.
                is_alone = all(_builds(name, each) for each in loop.body)
                is_fresh = not any(name in names_in(each) for each in [value, *loop.body[:at]])
                if is_alone and is_fresh and not _may_keep_state(value):
                    words = (
                        f"sets `{name[:40]}` afresh on every turn of the loop, so only the last turn counts"
                    )
                    yield "keeps only a loop's last turn", statement, words


def _stops_short_of(text: Text, loop: ast.For, scope: ast.AST) -> str:
    """The list whose items a loop counts from 1, and looks up one place back, without going one further."""
    match loop:
        case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), [ast.Constant(1), stop])):
            names = [each for each in ast.walk(scope) if isinstance(each, ast.Name)]
        case _:
            return ""
    setters = [text.parents[n] for n in names if n.id == text.written(stop) and isinstance(n.ctx, ast.Store)]
    if len(setters) == 1 and isinstance(setters[0], ast.Assign):
        stop = setters[0].value
    match stop:
        case ast.Call(ast.Name("len"), [ast.Name(name)]):
            uses = {
                ast.unparse(text.parents[parent] if each.id == counter else parent)
                for each in names
                if each.id in (counter, name) and isinstance(each.ctx, ast.Load)
                for parent in [text.parents[each]]
            }
            # Any other use of either could deal with the last item.
            is_set_once = sum(each.id == name and isinstance(each.ctx, ast.Store) for each in names) <= 1
            return name if is_set_once and uses == {f"len({name})", f"{name}[{counter} - 1]"} else ""
    return ""


def _builds(name: str, statement: ast.stmt) -> bool:
    """Whether this variable is all that it changes."""
    match statement:
        case ast.Assign([ast.Name(target)]) | ast.AugAssign(ast.Name(target)):
            return target == name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(target), "append"))):
            return target == name
        case ast.If(_, body, others):
            return all(_builds(name, each) for each in body + others)
    return False


def _may_keep_state(value: ast.expr) -> bool:
    """As a call of `next`, of a method or of the student's own function may."""
    calls = (node for node in ast.walk(value) if isinstance(node, ast.Call))
    return any(name_of(call) not in _PURE_FUNCTIONS | _PURE_METHODS | {"str", "int", "len"} for call in calls)


def _always_leaves(block: list[ast.stmt]) -> bool:
    return any(
        isinstance(each, EXITS)
        or (isinstance(each, ast.If) and _always_leaves(each.body) and _always_leaves(each.orelse))
        for each in block
    )


def _is_pure(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return name_of(value) in (_PURE_FUNCTIONS if isinstance(value.func, ast.Name) else _PURE_METHODS)
    return isinstance(value, ast.BinOp | ast.Compare)


def _is_unused(text: Text, node: ast.Expr) -> bool:
    """At the top of a cell it may be there to be shown, and in a `try` to see whether it raises."""
    return text.parents[node] is not text.tree and not any(
        isinstance(each, ast.Try | ast.With) for each in text.above(node)
    )


def _gives_none(text: Text, value: ast.expr) -> bool:
    """What is added to must be seen to be a list, since NumPy's `append` does give a value."""
    match value:
        case ast.Call(ast.Attribute(ast.Name(), "sort" | "reverse"), []):
            return not any(isinstance(node, ast.ClassDef) for node in text.parents)
        case ast.Call(ast.Attribute(ast.Name(owner), "append" | "extend" | "remove")):
            given = [
                node.value
                for node in text.parents
                if isinstance(node, ast.Assign)
                and node.value is not value
                and name_of(node.targets[0]) == owner
            ]
            is_list = [isinstance(each, ast.List | ast.ListComp) or name_of(each) == "list" for each in given]
            return bool(is_list) and all(is_list)
    return False
