"""An example in released code, for an answer whose arguments or results are not plain data, such as a class.

Every value in it comes from the student's own code, in a fork that has seen nothing hidden.
"""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.edits.text import name_of, printable
from autograder.judge.errors import Fault
from autograder.judge.hints import showing
from autograder.ordinary import cutting
from autograder.ordinary.hints.exercise import Exercise, is_plain
from autograder.sandbox.host.session import Session
from autograder.submission import code
from autograder.syntax.assertions import compared_in, is_assertion
from autograder.syntax.names import names_in, words_in

MAX_LEADING, MAX_QUOTED, MAX_ENTRIES = 8, 240, 9


def from_released_code(exercise: Exercise, unseen: Session) -> str:
    """The first released statement that fails for this answer, and not for the solution."""
    tests = exercise.scripts
    failures = unseen.ask("assertions", exercise.name, tests)
    # A test that only runs the docstring's examples says less than they do.
    failures = sorted(failures, key=lambda failure: "doctest" in words_in(tests[failure[0]].source))
    for script, line, column, kind, values in failures:
        is_its_own = tests[script].number in (None, *exercise.bench.numbers)
        # A missing name may be one that a hidden line sets, or that an earlier failure left unset.
        if is_its_own and kind != "NameError" and (script, line, column) not in exercise.intended_failures:
            return _example(tests[script].source, (line, column), kind, values)
    return ""


def _example(source: str, place: tuple[int, int], kind: str, values: dict[str, Any]) -> str:
    body = code.statements(source) or []
    nodes = (node for each in body for node in ast.walk(each) if isinstance(node, ast.stmt))
    if not (statement := next((node for node in nodes if (node.lineno, node.col_offset) == place), None)):
        return ""
    sides, are_equal = compared_in(statement) if is_assertion(statement) else ([], False)
    texts = [ast.unparse(side) for side in sides]
    shown = {text: _quoted(showing.shown(value)) for text, value in values.items() if is_plain(value)}
    varying = [name for name in sorted(names_in(statement).reads) if name in shown and name not in texts]
    setting = [f"after {_quoted('; '.join(leading))}"] if (leading := _leading_to(statement, body)) else []
    setting += [f"with `{name}` as {shown[name]}" for name in varying]
    if kind != "AssertionError":
        failed = next((text for text in texts if text not in values), ast.unparse(statement))
        said = f"{_quoted(failed)} raises `{Fault.read({'kinds': [kind]}, []).kind}`"
    else:
        # A side that is written out needs no repeating.
        worked_out = [text for text, side in zip(texts, sides, strict=True) if not _is_written_out(side)]
        if not (worked_out := [text for text in worked_out if text in shown]):
            return ""
        if are_equal and len(worked_out) == 2 and (entry := _first_difference(*map(values.get, texts))):
            said = f"{_quoted(texts[0])} and {_quoted(texts[1])} should be equal, but {entry}"
        elif are_equal and len(worked_out) == 2 and shown[texts[0]] == shown[texts[1]]:
            said = f"{_quoted(texts[0])} and {_quoted(texts[1])} differ, though by too little to show here"
        else:
            said = " and ".join(f"{_quoted(text)} gives {shown[text]}" for text in worked_out)
            if are_equal and len(worked_out) == 1:
                wanted = next(text for text in texts if text != worked_out[0])
                if shown[worked_out[0]] in (_quoted(wanted), shown.get(wanted)):
                    said += " as shown here, but differs from what is wanted in its type or its last digits"
                else:
                    said += f", but should give {_quoted(wanted)}"
            elif are_equal:
                said += ", but they should be equal"
    return f"For example, {', '.join([*setting, said])}."


def _first_difference(one: Any, other: Any) -> str:
    """Of two arrays that are too large to compare by eye."""
    a, b = compare.numbers(one), compare.numbers(other)
    if a is None or b is None or a.shape != b.shape or a.size <= MAX_ENTRIES:
        return ""
    for at in map(tuple, np.argwhere(~np.isclose(a, b, 1e-3, 1e-4))[:1]):
        return f"at `{list(map(int, at))}` they hold `{showing.shown(a[at])}` and `{showing.shown(b[at])}`"
    return ""


def _leading_to(statement: ast.stmt, body: list[ast.stmt]) -> list[str]:
    """The statements above it that may bear on it. With objects, so may any use of one."""
    live, found = set(names_in(statement).reads), list[str]()
    for each in reversed(list(_above(statement, body))):
        calls = (node.func for node in ast.walk(each) if isinstance(node, ast.Call))
        used = {
            ast.unparse(each.value).partition(".")[0] for each in calls if isinstance(each, ast.Attribute)
        }
        if isinstance(each, ast.Import | ast.ImportFrom):
            continue
        if is_assertion(each):
            acting = [side for side in compared_in(each).sides if _acts_on(side, live & _made_in(body))]
            found += map(ast.unparse, reversed(acting))
        elif _seeds(each) or live & (
            cutting.touched_by(each) - used | used & _made_in(body) | names_in(each).binds
        ):
            is_simple = isinstance(each, ast.Assign | ast.AugAssign | ast.Expr)
            # A helper cannot be written on one line, and the student can read it in the test.
            if not isinstance(each, ast.FunctionDef | ast.ClassDef):
                found.append(ast.unparse(each) if is_simple else " ".join(ast.unparse(each).split()))
            live = (live - names_in(each).binds if isinstance(each, ast.Assign) else live) | names_in(
                each
            ).reads
    return found[::-1] if len(found) <= MAX_LEADING else ["...", *found[:MAX_LEADING][::-1]]


def _seeds(statement: ast.stmt) -> bool:
    """That bears on any later call, though they share no name."""
    return isinstance(statement, ast.Expr) and name_of(statement.value).endswith("seed")


def _above(statement: ast.stmt, body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for each in body:
        if any(node is statement for node in ast.walk(each)):
            inner = [child for child in ast.iter_child_nodes(each) if isinstance(child, ast.stmt)]
            is_class = isinstance(each, ast.ClassDef)
            for child in inner:
                if is_class and isinstance(child, ast.FunctionDef) and child.name == "setUp":
                    yield from child.body
            yield from _above(statement, [c for c in inner if not is_class or statement in ast.walk(c)])
            return
        yield each


def _made_in(body: list[ast.stmt]) -> set[str]:
    """Unlike a library's, these names may be of objects that a method changes."""
    nodes = (node for each in body for node in ast.walk(each))
    return {
        "self",
        *(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)),
    }


def _acts_on(side: ast.expr, names: set[str]) -> bool:
    for node in ast.walk(side):
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner) | ast.Attribute(ast.Name(owner)), method)):
                if owner in names and not method.startswith("assert"):
                    return True
            case ast.Call(ast.Name(function), args):
                if function in names or (function == "next" and names & {ast.unparse(each) for each in args}):
                    return True
    return False


def _is_written_out(side: ast.expr) -> bool:
    return not {node.id for node in ast.walk(side) if isinstance(node, ast.Name)} - {"np", "set"}


def _quoted(text: str) -> str:
    return f"`{printable(text, MAX_QUOTED)}`"
