"""Follows one call of an answer: what it returns, prints and changes, and which of its lines it reaches."""

import ast
from dataclasses import dataclass, replace
from typing import Any

from autograder.judge.calls import Call
from autograder.judge.effects import Observed
from autograder.judge.errors import Fault
from autograder.judge.hints.evidence import Evidence
from autograder.sandbox.shared.wire import Use


@dataclass(frozen=True)
class Followed:
    # With the answer's result.
    call: Call
    printed: str = ""
    arguments: tuple[Any, ...] = ()
    # Not those of any call that it makes of itself.
    lines: frozenset[int] = frozenset()


def follow(evidence: Evidence, call: Call) -> Followed | None:
    """None if the answer has hung, or cannot be followed."""
    if call.use or evidence.is_repacked:
        return None
    if not (asked := evidence.ask(replace(call, use=Use("follow"), effects=frozenset()))):
        return None
    match asked.got:
        case (value, str(printed), tuple(arguments), list(lines)):
            got = Observed.read((value, printed, arguments), call.effects) if call.effects else value
            reached = frozenset(line for line in lines if isinstance(line, int))
            return Followed(replace(call, got=got, returned=True, raised=None), printed, arguments, reached)
    return Followed(replace(call, got=None, returned=False, raised=asked.raised)) if asked.raised else None


def doings(evidence: Evidence, run: Followed) -> list[str]:
    """What the code did, in words that can follow "it" or stand alone, in the order of its lines."""
    if run.call.raised:
        program = evidence.unseen.program
        fault = Fault.read(run.call.raised.detail, program.cells)
        is_here = fault.cell == program.places[evidence.name].defined_in
        return [f"it raises `{fault.kind}`" + f" in line {fault.line_number}" * is_here]
    own = evidence.definition
    if not (own and run.lines and all(own.lineno <= line <= (own.end_lineno or 0) for line in run.lines)):
        return []
    statements = _statements(own)
    # With two statements on a line, the line does not say which of them ran.
    if len({each.lineno for each in statements}) < len(statements):
        return []
    reached = [each for each in statements if run.lines & set(range(each.lineno, _head_end(each) + 1))]
    found = [
        f"the loop in line {each.lineno} never runs"
        for each in reached
        if isinstance(each, ast.For | ast.While) and each.body[0] not in reached
    ]
    if exits := [each for each in reached if isinstance(each, ast.Return)]:
        if sum(isinstance(each, ast.Return) for each in statements) > 1:
            found.append(f"it leaves by the `return` in line {exits[-1].lineno}")
    elif value_of(run.call.expected) is not None and value_of(run.call.got) is None:
        found.append("it reaches its end without a `return`")
    return found


def value_of(result: Any) -> Any:
    return result.value if isinstance(result, Observed) else result


def _statements(node: ast.AST) -> list[ast.stmt]:
    """Without those of any function or class inside it."""
    found: list[ast.stmt] = []
    for child in ast.iter_child_nodes(node):
        found += [child] if isinstance(child, ast.stmt) else []
        if not isinstance(child, ast.FunctionDef | ast.ClassDef | ast.expr):
            found += _statements(child)
    return found


def _head_end(statement: ast.stmt) -> int:
    body = getattr(statement, "body", None)
    return max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno or statement.lineno
