"""The ingredients of right code that a student's code lacks, spelt with the student's own variables."""

import ast
import copy
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from autograder.judge.edits.statements import EXITS, is_docstring
from autograder.judge.edits.text import Text, name_of, names_in

Node = TypeVar("Node", bound=ast.AST)
# In a step, it stands for the value that the step works on.
HOLE = "_hole_"
# The most ingredients of one sort, and ways to spell one.
MAX_OF_A_SORT, MAX_SPELLINGS = 24, 4
_WORD = re.compile(r"""\w+(?:\.\d+)?|"[^"\n]*"|'[^'\n]*'|\*\*|//|[<>=!]=|[-+*/%<>@&|~\[]""")
_COMMENT = re.compile(r'''(?s)""".*?"""|\'\'\'.*?\'\'\'|(?<!["'])#[^\n]*''')


def words_in(code: str) -> Counter[str]:
    """Its names, constants and operators."""
    return Counter(word.replace('"', "'") for word in _WORD.findall(_COMMENT.sub("", code)))


class _Right(Text):
    """Right code, taken apart once for all students."""

    def __init__(self, code: str) -> None:
        super().__init__(ast.unparse(ast.parse(code)).encode())
        self.nodes = [n for n in self.parents if not is_docstring(n) and not is_docstring(self.parents[n])]
        self.variables = {
            name for node in self.nodes if isinstance(node, ast.stmt) for name in self.variables_at(node)
        }
        self.imported = {
            alias.asname or alias.name: f"_module_({alias.name!r})"
            if isinstance(node, ast.Import)
            else f"_module_({node.module!r}).{alias.name}"
            for node in self.nodes
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }
        self.steps = [(step, node) for node in self.nodes for step in _steps_in(node)]


_taken_apart = lru_cache(maxsize=64)(_Right)


class Pantry:
    """The parts of right code that an edit may borrow: its constants, calls, conditions and steps."""

    def __init__(self, right_code: str, own: Text) -> None:
        self._right = right = _taken_apart(right_code)
        self._own, self._spellings = own, dict[tuple[ast.AST, ast.AST | None], list[str]]()
        self._origins: dict[ast.AST, ast.AST] = dict(right.steps)
        self._variables = right.variables | {
            n.id for n in own.parents if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        }
        self._variables |= {node.arg for node in own.parents if isinstance(node, ast.arg)}
        ours, theirs = self._words(own.text.decode()), self._words(right.text.decode())
        self._lacking, self._spare = theirs - ours, ours - theirs
        nodes = right.nodes
        self.calls = [node for node in nodes if isinstance(node, ast.Call)]
        self.functions = set(map(name_of, self.calls))
        self.unused_functions = self._few(call.func for call in self.calls if name_of(call) in self._lacking)
        self.constants = self._few(
            node
            for node in nodes
            if _is_constant(node) and not isinstance(right.parents[node], ast.JoinedStr)
        )
        self.steps = self._few(step for step, _ in right.steps if self._is_lacking(step))
        tests = [n.test for n in nodes if isinstance(n, ast.If | ast.While | ast.IfExp)]
        tests += [test for node in nodes if isinstance(node, ast.comprehension) for test in node.ifs]
        self.conditions = self._few(tests + [n for n in nodes if isinstance(n, ast.Compare | ast.BoolOp)])
        worked = (ast.BinOp, ast.Call, ast.Subscript, ast.IfExp, ast.ListComp, ast.Attribute)
        self.values = self._few(
            n
            for n in nodes
            if isinstance(n, worked)
            and getattr(right.parents[n], "func", None) is not n
            and isinstance(getattr(n, "ctx", ast.Load()), ast.Load)
        )
        self.guards: list[ast.If] = []
        for node in nodes:
            if isinstance(node, ast.If) and len(node.body) == 1 and isinstance(node.body[0], EXITS):
                self.guards.append(guard := ast.If(node.test, node.body, []))
                self._origins[guard] = node
        self.updates = self._few(node for node in nodes if _is_update(node) and self._is_lacking(node))
        self.errors = self._few(node for node in nodes if isinstance(node, ast.Raise))
        results = (node.value for node in nodes if isinstance(node, ast.Return) and node.value)
        self.last_results = self._few(each for each in results if len(list(ast.walk(each))) <= 6)

    def nearer(self, taken_out: str, put_in: str) -> int:
        """By how many words a change brings the code nearer to the right code. It may be negative."""
        old, new = self._words(taken_out), self._words(put_in)
        gone, come = old - new, new - old
        good = (gone & self._spare).total() + (come & self._lacking).total()
        return 2 * good - gone.total() - come.total()

    def is_most_of_answer(self, node: ast.AST) -> bool:
        """To be told that this is wrong would say nothing."""
        whole = self._own.function_of(node) or self._own.tree
        return 2 * _size(node) > sum(map(_size, whole.body)) and not any(
            isinstance(n, ast.If | ast.While) for n in self._own.above(node)
        )

    def worked_out_at(self, node: ast.AST) -> set[str]:
        return names_in(self._own.function_of(node) or self._own.tree, ast.Store) - names_in(node, ast.Store)

    def spelt(self, ingredients: Iterable[ast.AST], place: ast.AST) -> Iterator[str]:
        function = self._own.function_of(place)
        for each in ingredients:
            if (each, function) not in self._spellings:
                self._spellings[each, function] = self._spell(each, place)
            yield from self._spellings[each, function]

    def _spell(self, ingredient: ast.AST, place: ast.AST) -> list[str]:
        """A parameter is known by its position. Another variable may be any that the right code lacks."""
        right, own = self._right, self._own
        theirs, ours = right.function_of(self._origins.get(ingredient, ingredient)), own.function_of(place)
        known = dict(right.imported)
        if theirs and ours:
            known |= {a.arg: b.arg for a, b in zip(theirs.args.args, ours.args.args, strict=False)}
        variables = own.variables_at(place)
        bound = {
            n
            for each in ast.walk(ingredient)
            if isinstance(each, ast.comprehension)
            for n in names_in(each.target)
        }
        bound |= {each.arg for each in ast.walk(ingredient) if isinstance(each, ast.arg)}
        unknown = sorted((names_in(ingredient) & right.variables) - {*known, *variables, *bound})
        free = [name for name in variables if name not in known.values() and name not in names_in(ingredient)]
        looped = [_loop_variables(text) for text in (right, own)]
        choices = sorted(
            itertools.permutations(free[:8], len(unknown)) if len(unknown) <= 2 else (),
            key=lambda chosen: sum(
                (a in looped[0]) != (b in looped[1]) for a, b in zip(unknown, chosen, strict=True)
            ),
        )
        code = ast.unparse(ingredient)
        return [
            _renamed(code, known | dict(zip(unknown, chosen, strict=True)))
            for chosen in choices[:MAX_SPELLINGS]
        ]

    def _words(self, code: str) -> Counter[str]:
        words = words_in(code).items()
        return Counter(
            {word: count for word, count in words if word not in self._variables and word[0] != "_"}
        )

    def _is_lacking(self, node: ast.AST) -> bool:
        return bool(self._words(ast.unparse(node)) & self._lacking)

    def _few(self, nodes: Iterable[Node]) -> list[Node]:
        distinct = {ast.dump(node): node for node in nodes}
        return list(distinct.values())[:MAX_OF_A_SORT]


def _renamed(code: str, names: dict[str, str]) -> str:
    """Not in quotes, unless they are an f-string's, and not as an attribute or an option."""
    pieces = r"""(?<![\w])(?:'[^'\n]*'|"[^"\n]*")|(?<![\w.])\w+\b(?!=[^=])"""
    return re.sub(pieces, lambda found: names.get(found[0], found[0]), code)


def _size(node: ast.AST) -> int:
    return sum(isinstance(each, ast.expr) for each in ast.walk(node))


@lru_cache(maxsize=2)
def _loop_variables(text: Text) -> set[str]:
    loops = (node for node in text.parents if isinstance(node, ast.For | ast.comprehension))
    return {name for loop in loops for name in names_in(loop.target)}


def _is_constant(node: ast.AST) -> bool:
    match node:
        case ast.Constant() | ast.JoinedStr() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return True
    return isinstance(node, ast.List) and not node.elts


def _is_update(node: ast.AST) -> bool:
    """Whether it is a statement that changes something which is already there."""
    match node:
        case ast.Assign([ast.Name(name)], value):
            return name in names_in(value)
        case (
            ast.Assign([ast.Attribute() | ast.Subscript()])
            | ast.AugAssign()
            | ast.Expr(ast.Call())
            | ast.Delete()
        ):
            return True
    return False


def _steps_in(node: ast.AST) -> Iterator[ast.expr]:
    """The operation alone, with a hole for each value that it may be said to work on."""
    match node:
        case ast.Call(ast.Attribute(owner), args):
            operands = [owner, *args[:1]]
        case ast.Call(_, [first, *_]) if name_of(node) not in ("print", "range"):
            operands = [first]
        case ast.BinOp(left, _, right):
            operands = [left, right]
        case ast.BoolOp(values=values):
            operands = values
        case (
            ast.Subscript(inner, _, ast.Load())
            | ast.UnaryOp(ast.USub(), inner)
            | ast.List([inner])
            | ast.Attribute(inner, "values" | "index" | "real")
        ):
            operands = [inner]
        case _:
            return
    for operand in operands:
        # deepcopy's memo gives the hole as the operand's copy, which swaps it in.
        step = copy.deepcopy(node, {id(operand): ast.Name(HOLE, ast.Load())})
        # A hole for the lesser part would bring in the whole formula.
        if (
            not isinstance(operand, ast.Constant)
            and name_of(operand) not in ("np", "math", "pd")
            and _size(step) <= 8
        ):
            yield step
