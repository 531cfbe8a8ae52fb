"""Answers that do not try to do the task: a constant, an argument, or the released tests' results."""

import ast
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from autograder.model.audit import Change
from autograder.syntax.names import names_in

_CONSTANTS = ("0", "1", "True", "False", "None", "[]", "''")
MAX_PARTS, MAX_TUPLES, MAX_HARD_CODED = 3, 64, 20


class SeenCall(NamedTuple):
    """A call that a test makes."""

    # A function, a class, or a method such as ".push".
    target: str
    # The arguments that are plain data, by name.
    data: dict[str, Any]
    # The source of each argument and of the result, where it is short.
    literals: dict[str, str | None]
    result: str | None
    # How many items the result has, if it is a tuple or a list.
    parts: int


def cheats(
    source: str,
    lines: Collection[int],
    asked: Collection[str],
    calls: Sequence[SeenCall],
    released: Sequence[SeenCall],
) -> Iterator[Change]:
    """Only these `lines` are the student's to write."""
    tree = ast.parse(source)

    def change(body: list[ast.stmt], start: int, end: int, text: str, was: str, line: int) -> Change:
        kept = body[:]
        body[start:end] = ast.parse(text).body
        code, body[:] = ast.unparse(tree), kept
        return Change("shortcut", code, text, was, line)

    for target, function in list(_functions(tree.body, asked)):
        own = [at for at, statement in enumerate(function.body) if statement.lineno in lines]
        if not (own := own[1:] if own[:1] == [0] and ast.get_docstring(function) else own):
            continue
        seen, line = [call for call in calls if call.target == target], function.body[own[0]].lineno
        shown = [call for call in released if call.target == target]
        whole, was = (function.body, own[0], own[-1] + 1), f"your code in {function.name}"
        for result in _results(seen, target):
            yield change(*whole, f"return {result}", was, line)
        for table in _hard_coded(shown):
            yield change(*whole, f"return {table}", was, line)._replace(kind="hard-coded")
        reads = (node for each in function.body[own[0] :] for node in ast.walk(each))
        read = {node.id for node in reads if isinstance(node, ast.Name)}
        for name, value in _never_varied(seen).items():
            if name in read:
                yield change(
                    function.body,
                    own[0],
                    own[0],
                    f"{name} = {value}",
                    f"the {name} that {function.name} is given",
                    line,
                )
    for at, statement in enumerate(tree.body[:]):
        match statement:
            case ast.Assign([ast.Name(name)]) if (
                name in asked
                and statement.lineno in lines
                and not any(name in names_in(later).binds for later in tree.body[at + 1 :])
            ):
                for constant in _CONSTANTS:
                    yield change(
                        tree.body,
                        at,
                        at + 1,
                        f"{name} = {constant}",
                        ast.unparse(statement),
                        statement.lineno,
                    )


def _functions(body: list[ast.stmt], asked: Collection[str]) -> Iterator[tuple[str, ast.FunctionDef]]:
    for statement in body:
        if isinstance(statement, ast.FunctionDef) and statement.name in asked:
            yield statement.name, statement
        elif isinstance(statement, ast.ClassDef) and statement.name in asked:
            yield from ((f".{m.name}", m) for m in statement.body if isinstance(m, ast.FunctionDef))


def _results(seen: Sequence[SeenCall], target: str) -> Iterator[str]:
    # A function of nothing is a constant, and may be written as one.
    if not seen or not (seen[0].literals or target.startswith(".")):
        return
    arguments, parts = [name for name in seen[0].literals if name.isidentifier()], seen[0].parts
    if all(call.result == "None" for call in seen):
        yield "None"
        return
    # 0 and False are one answer to a test, as are 1 and True.
    is_truth = seen[0].result in ("True", "False")
    yield from (each for each in _CONSTANTS if each not in (("0", "1") if is_truth else ("True", "False")))
    yield from arguments
    if seen[0].result and all(call.result == seen[0].result for call in seen):
        yield seen[0].result
    if 1 < parts <= MAX_PARTS and all(call.parts == parts for call in seen):
        matrices = [name for name in arguments if getattr(seen[0].data.get(name), "ndim", 0) == 2]
        atoms = ["1", *arguments, *(f"np.eye(len({name}))" for name in matrices[:1]), "0"]
        yield from map(", ".join, itertools.islice(itertools.product(atoms, repeat=parts), MAX_TUPLES))


def _hard_coded(released: Sequence[SeenCall]) -> Iterator[str]:
    calls = [call for call in released if call.result and call.literals and all(call.literals.values())]
    calls = [call for call in calls if call.literals.keys() == calls[0].literals.keys()][:MAX_HARD_CODED]
    if all(call.result == "None" for call in calls):
        return
    is_hashable = all(
        isinstance(call.data.get(name), int | float | str) for call in calls for name in call.literals
    )

    def key(sources: Collection[Any]) -> str:
        text = ", ".join(sources) if len(sources) == 1 else f"({', '.join(sources)})"
        return text if is_hashable else f"str({text})"

    table = {key(call.literals.values()): call.result for call in calls}
    entries = ", ".join(f"{given}: {result}" for given, result in table.items())
    yield f"{{{entries}}}[{key(calls[0].literals)}]"


def _never_varied(seen: Sequence[SeenCall]) -> dict[str, str]:
    """The numbers and options that are the same in every call. A lone argument is covered by a constant."""
    return {
        name: value
        for name, value in (seen[0].literals.items() if seen and len(seen[0].literals) > 1 else ())
        if value and isinstance(seen[0].data.get(name), int | float | str)
        if all(call.literals.get(name) == value for call in seen)
    }
