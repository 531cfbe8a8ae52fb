"""Shows the referee what a test compares, and calls nothing on it.

A real kernel is sent this file's text, so it imports only the standard library.
"""

import ast
import builtins
import dis
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from types import CodeType, FunctionType
from typing import Any

# A test may replace a built-in, to count or forbid its use. This file keeps to the real ones.
globals()["__builtins__"] = dict(vars(builtins))

_EQUALITY = "__eq__"
# Python also tries the other side's reflection.
_METHODS = {
    **dict.fromkeys((ast.Eq, ast.In), _EQUALITY),
    **dict.fromkeys((ast.Lt, ast.Gt), "__lt__ __gt__"),
    **dict.fromkeys((ast.LtE, ast.GtE), "__le__ __ge__"),
}
_COMPARING_CALL = re.compile("(?!.*instance).*(assert|equal|close|check|eq_)", re.IGNORECASE)
# What a test was given to compare: an object of a class that is no library's, one whose comparison the
# student wrote, and one whose comparison never looks at the other side.
HOME_MADE, OWN_COMPARISON, BLIND = "home-made", "own comparison", "blind"
# These read a class without asking its metaclass, which may be the student's.
_bases_of, _members_of = (vars(type)[name].__get__ for name in ("__mro__", "__dict__"))


class Guard(ast.NodeTransformer):
    """Passes what is compared through the referee. In a cell that is no test, it looks only at assertions."""

    def __init__(self, restored: set[str], is_checking: bool) -> None:
        """The `restored` names get the meaning that the instructor gave them."""
        self._restored, self._is_checking = restored, is_checking

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # A decorator may compile it, as numba's does, and would not know the referee.
        return node if node.decorator_list else self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        was, self._is_checking = self._is_checking, True
        self.generic_visit(node)
        self._is_checking = was
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if self._is_checking and (methods := _METHODS.get(type(node.ops[0]))):
            node.left, *node.comparators = (
                _through_referee(side, methods) for side in (node.left, *node.comparators)
            )
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        self.generic_visit(node)
        if _COMPARING_CALL.match(name) and (self._is_checking or name.startswith("assert")):
            node.args = [_through_referee(argument, _EQUALITY) for argument in node.args]
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return call_of_referee("meaning", node, ast.Constant(node.id)) if node.id in self._restored else node


def call_of_referee(method: str, at: ast.expr, *arguments: ast.expr) -> ast.expr:
    """A call of the referee, in place of the expression `at`."""
    function = ast.Attribute(ast.Name("__referee__", ast.Load()), method, ast.Load())
    return ast.fix_missing_locations(ast.copy_location(ast.Call(function, list(arguments), []), at))


def _through_referee(node: ast.expr, methods: str) -> ast.expr:
    is_known = isinstance(node, (ast.Constant, ast.Starred))
    return node if is_known else call_of_referee("compared", node, node, ast.Constant(methods))


def traits_of(value: Any, methods: str, is_students: Callable[[str], bool], depth: int = 0) -> Iterator[str]:
    """What is known of a value that is compared by these `methods`. `is_students` takes a file's name."""
    kind = type(value)
    if kind is list or kind is tuple or kind is dict:
        for item in islice(value.values() if kind is dict else value, 8 * (depth < 3)):
            yield from traits_of(item, methods, is_students, depth + 1)
        return
    if _members_of(kind).get("__module__") == "__main__":
        yield HOME_MADE
    for name in methods.split():
        method = next(
            (members[name] for members in map(_members_of, _bases_of(kind)) if name in members), None
        )
        if type(method) is FunctionType and not _is_a_stub(method.__code__):
            if is_students(method.__code__.co_filename):
                yield from (HOME_MADE, OWN_COMPARISON)
            if _ignores_the_other_side(method.__code__):
                yield BLIND


@lru_cache(maxsize=256)
def _is_a_stub(method: CodeType) -> bool:
    """Whether it can only raise, or give None, False or NotImplemented. None of those passes a test."""
    steps = list(dis.get_instructions(method))
    is_generator = any("YIELD" in step.opname for step in steps)
    # A jump brings a value of its own to the return, as in `return self or None`.
    if is_generator or any(step.opname == "RETURN_VALUE" and step.is_jump_target for step in steps):
        return False
    results = [
        step if step.opname == "RETURN_CONST" else before
        for before, step in zip(steps, steps[1:])  # noqa: B905
        if step.opname.startswith("RETURN_")
    ]
    return all(
        (step.opname.endswith("_CONST") and not step.argval)
        or (step.opname, step.argval) == ("LOAD_GLOBAL", "NotImplemented")
        for step in results
    )


@lru_cache(maxsize=256)
def _ignores_the_other_side(method: CodeType) -> bool:
    if method.co_argcount < 2:
        return False
    # From Python 3.13, one instruction may load two names.
    used = (
        step.argval if type(step.argval) is tuple else (step.argval,) for step in dis.get_instructions(method)
    )
    return not any(method.co_varnames[1] in names for names in used)
