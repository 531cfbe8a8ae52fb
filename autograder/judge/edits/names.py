"""Edits to which variable or attribute is meant. Only hints make them."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from autograder.judge.edits.kinds import Edit
from autograder.judge.edits.text import Splices, Text, name_of
from autograder.judge.edits.watched import ValueInfo, Watched
from autograder.sandbox.inside.hints.edited import span_of

_WHOLE_NUMBER = ValueInfo("number", (), "i")


def edits(text: Text, node: ast.AST, watched: Watched) -> Iterator[Edit]:
    match node:
        case ast.Name(name, ast.Load()) if name in text.variables_at(node):
            yield from _other_variables(text, node, watched)
        case ast.Name(name, ast.Load()) if span_of(node) == watched.failed_at:
            defined = [each.name for each in text.tree.body if isinstance(each, ast.FunctionDef)]
            for other in [*text.variables_at(node), *defined, repr(name), "True", "False"]:
                yield Edit("an unknown name", (node,), _everywhere(text, name, other))
        case ast.Name(name, ast.Store()) if isinstance(text.parents[node], ast.Assign):
            yield from _own_variable(text, node)
        case ast.Attribute(ast.Name("self"), name):
            for other in _attributes(text):
                if other != name:
                    splices = text.replace(node, f"self.{other}")
                    yield Edit("a wrong variable", (node, text.around(node)), splices, swap=(name, other))
        case ast.FunctionDef(args=ast.arguments(args=given)) if isinstance(text.parents[node], ast.ClassDef):
            if not node.decorator_list and "self" not in [each.arg for each in given]:
                at = text.text.index(b"(", text.start(node)) + 1
                yield Edit("a method without self", (node,), ((at, at, "self, "),))
        case ast.Constant(str(words)) if _spells_a_value(text, node, words):
            yield Edit("quotes too many", (node,), text.replace(node, f"({words})"), swap=("quotes", ""))
        case ast.Constant(int(size)) if size > 1:
            yield from _sizes(text, node, watched, "a fixed size")
        case ast.Name(name, ast.Load()) if text.function_of(node):
            if any(each.id == name and watched.of(each) == _WHOLE_NUMBER for each in text.names):
                yield from _sizes(text, node, watched, "a size from outside")
    if isinstance(node, ast.Name) and node.id != "self" and "self" in text.variables_at(node):
        is_unset = span_of(node) == watched.failed_at or isinstance(node.ctx, ast.Store)
        if is_unset or node.id in _attributes(text):
            yield Edit("a missing self", (node,), text.wrap(node, "self.", ""), swap=(node.id, "self"))


def _sizes(text: Text, node: ast.expr, watched: Watched, kind: str) -> Iterator[Edit]:
    """A helper has its own names for the data, so like edits are known by the length that they put in."""
    last_held, seen = watched.variables(text), Counter[int]()
    for name in text.variables_at(node):
        for axis, length in enumerate(last_held[name].shape if name in last_held else ()):
            seen[length] += 1
            splices = text.replace(node, f"_np_.shape({name})[{axis}]")
            swap = text.written(node), f"{length} {seen[length]}"
            yield Edit(kind, (node, text.around(node)), splices, swap=swap)


def _spells_a_value(text: Text, node: ast.Constant, words: str) -> bool:
    """A truth value, a whole number, a variable or one of its items."""
    if isinstance(text.parents[node], ast.JoinedStr | ast.Expr):
        return False
    variable = re.fullmatch(r"(\w+)(\[-?\w+])?", words)
    is_literal = re.fullmatch(r"True|False|None|0|[1-9][0-9]*", words)
    return bool(is_literal or (variable and variable[1] in text.variables_at(node)))


def _other_variables(text: Text, node: ast.Name, watched: Watched) -> Iterator[Edit]:
    held, around, parent = watched.of(node), text.around(node), text.parents[node]
    has_failed = watched.failed_at in (
        span_of(parent if hasattr(parent, "lineno") else around),
        span_of(node),
    )
    last_held = watched.variables(text)
    for other in text.variables_at(node):
        its = last_held.get(other)
        is_alike = not held or not its or (held.type, held.axes) == (its.type, its.axes)
        if "self" not in (other, node.id) and other != node.id and (is_alike or has_failed):
            yield Edit("a wrong variable", (node, around), text.replace(node, other), swap=(node.id, other))


def _own_variable(text: Text, target: ast.Name) -> Iterator[Edit]:
    """A new name for what a loop stores in an argument, so that its next turn finds that unchanged."""
    statement, function = text.parents[target], text.function_of(target)
    is_argument = function and target.id in [each.arg for each in function.args.args]
    if is_argument and isinstance(loop := text.parents[statement], ast.For):
        later = [n for n in ast.walk(loop) if isinstance(n, ast.Name) and text.start(n) > text.end(statement)]
        splices = sum((text.replace(n, f"_{n.id}_") for n in [target, *later] if n.id == target.id), ())
        yield Edit("an argument overwritten in a loop", (statement, target), splices, swap=("", "new name"))


def _everywhere(text: Text, name: str, other: str) -> Splices:
    return sum((text.replace(n, other) for n in text.names if n.id == name), ())


def _attributes(text: Text) -> list[str]:
    found = (
        node for node in text.parents if isinstance(node, ast.Attribute) and name_of(node.value) == "self"
    )
    return list(dict.fromkeys(node.attr for node in found))
