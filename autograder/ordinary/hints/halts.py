"""Why code could not be read, or did not end."""

import ast
import contextlib
import itertools
import re

from autograder.judge.calls import Remote
from autograder.judge.edits.text import names_in, printable
from autograder.judge.hints.evidence import Hint
from autograder.judge.hints.made_up import made_up, with_results
from autograder.judge.hints.showing import as_code
from autograder.ordinary.hints.bench import Endless, Rationed
from autograder.ordinary.hints.exercise import Exercise
from autograder.sandbox.shared.channel import Raised
from autograder.submission import code
from autograder.syntax.magics import parse_cell

MAX_TRIED = 25


def syntax_error(source: str) -> Hint | None:
    """Python's own words are safe to quote, since none of the code has run."""
    try:
        parse_cell(source)
    except SyntaxError as error:
        # Python would ask for a colon, though the line has one.
        if error.msg == "expected ':'" and re.match(r"\s*else\s+[^\s:#].*:", error.text or ""):
            return Hint("has a syntax error", "`else` takes no condition. With one, the word is `elif`.")
        # Python guesses at a comma wherever two values stand side by side, as in `len s`.
        said = re.sub(r" \(detected at.*", "", error.msg).replace(
            "Perhaps you forgot a comma?", "Is a comma, an operator or a bracket missing?"
        )
        return Hint(
            "has a syntax error", f"Python says: {printable(said, 160).rstrip('.')}{'.' * (said[-1:] != '?')}"
        )
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


def endless_loop(stop: Endless, cells: list[str]) -> tuple[ast.While | ast.For, Hint] | None:
    """The outermost loop that was still turning."""
    for at, cell in reversed(list(enumerate(cells))):
        for node in (node for statement in code.statements(cell) or () for node in ast.walk(statement)):
            if isinstance(node, ast.While | ast.For) and (f"<cell {at}>", node.lineno) in stop.lines:
                line = printable(cell.split("\n")[node.lineno - 1].strip(), 90)
                sentence = f"In line {node.lineno}, the loop `{line}` goes on far longer than it should."
                return node, Hint("has a loop that does not end", sentence + _unchanged(node))
    return None


def endless_example(exercise: Exercise, unseen: Rationed) -> str:
    lessons = exercise.lessons
    calls = with_results(filter(lessons.may_show, made_up(lessons.public, list(lessons.calls.values()))))
    answer = Remote(lambda *args, **kwargs: unseen.ask("call", exercise.name, *args, **kwargs))
    for call in itertools.chain(lessons.public, itertools.islice(calls, MAX_TRIED)):
        try:
            with contextlib.suppress(Raised):
                call.repeat_with(answer)
        except Endless:
            given = [
                *map(as_code, call.args),
                *(f"{key}={as_code(each)}" for key, each in call.kwargs.items()),
            ]
            return f"For example, `{exercise.name}({printable(', '.join(given), 300)})` keeps running."
    return ""


def _unchanged(loop: ast.While | ast.For) -> str:
    """Says so if nothing in a `while` loop can change the variables in its condition."""
    if not isinstance(loop, ast.While):
        return ""
    functions = (node.func for node in ast.walk(loop.test) if isinstance(node, ast.Call))
    names = names_in(loop.test).difference(*map(names_in, functions))
    inside = [node for each in loop.body for node in ast.walk(each)]
    stored = {node.id for node in inside if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    may_change = (ast.Call, ast.Break, ast.Return)
    is_hidden = any(
        isinstance(node, may_change)
        or (isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load))
        for node in inside
    )
    if not names or names & stored or is_hidden:
        return ""
    return f" Nothing inside it changes {' or '.join(f'`{name[:40]}`' for name in sorted(names)[:4])}."
