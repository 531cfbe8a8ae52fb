"""What a hint calls a result and its parts: the docstring's names, and a list a list."""

import ast
import builtins
import re
from collections.abc import Iterable
from typing import Any

from autograder.judge import compare
from autograder.judge.hints.evidence import Evidence
from autograder.submission import code

# "Returns three numbers, (noise, bias2, variance)", but not a shape, as in "Returns an (n, p) array".
_LISTED = re.compile(
    r"\breturn[^.(]*(?<!shape )\(`?(\w+`?(?:, `?\w+`?)+)\)(?! (?:array|matri|table|tensor))", re.IGNORECASE
)
_SECTION = re.compile(r"^Returns\n-+\n((?:.+\n?)+)", re.MULTILINE)


def names_in(docstring: str) -> list[str]:
    """The names that a docstring gives to the values that its function returns."""
    if section := _SECTION.search(docstring):
        names = re.findall(r"^(\w+) ?:", section[1], re.MULTILINE)
    else:
        names = re.findall(r"\w+", listed[1]) if (listed := _LISTED.search(docstring)) else []
    are_names = all(name.isidentifier() and not isinstance(vars(builtins).get(name), type) for name in names)
    return names if are_names else []


def part_names(evidence: Evidence, count: int) -> list[str]:
    """Nothing, unless the docstring names just so many."""
    given = (
        ast.get_docstring(node)
        for node in code.statements(evidence.right_code) or ()
        if isinstance(node, ast.FunctionDef) and node.name == evidence.name
    )
    docstring, own = next(given, None), evidence.definition and ast.get_docstring(evidence.definition)
    # An ordinary master may keep its docstring inside the solution.
    if not (docstring and evidence.is_function) or (evidence.answer.is_tested and own != docstring):
        return []
    return names if len(names := names_in(docstring)) == count > 1 else []


def subject(evidence: Evidence, index: int = 0, count: int = 1) -> str:
    """One of `count` values, to begin a sentence with."""
    if count > 1:
        names = part_names(evidence, count)
        return f"Your `{names[index]}`" if names else compare.part(index)
    return "Your result" if evidence.is_function else f"The result of `{evidence.failed[0].member}`"


def impersonal(words: str) -> str:
    """For the middle of a sentence, or the class report."""
    return re.sub(r"^(Your|The)\b", "the", re.sub(r"^Your (?=`)", "", words))


def renamed(sentence: str, evidence: Evidence, count: int) -> str:
    """A comparison knows a value only by its place."""
    for index, name in enumerate(part_names(evidence, count)):
        sentence = sentence.replace(compare.part(index), f"Your `{name}`")
    return sentence


def is_list(expected: Any) -> bool:
    """Whether the right result holds lists, where it might have held arrays."""
    parts = expected if isinstance(expected, tuple) else (expected,)
    return any(isinstance(part, list) for part in parts) and not any(hasattr(part, "T") for part in parts)


def unit(expected: Any, has_rows: bool) -> str:
    """One step along the first axis of a part of the result."""
    return "row" if has_rows else "item" if is_list(expected) else "entry"


def in_a_row(things: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = things
    return f"{', '.join(others)} and {last}" if others else last


def plural(unit: str) -> str:
    return unit.replace("y", "ie") + "s"
