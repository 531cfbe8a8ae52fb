"""An answer with two known mistakes at once."""

import ast
import itertools
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from autograder.judge.bank import Entry
from autograder.judge.calls import Call
from autograder.judge.hints import arguments, results
from autograder.judge.hints.evidence import Evidence, Hint, attempt, parts_of, same
from autograder.judge.hints.slips import defined_by
from autograder.judge.hints.trusted import FAILED, result_of
from autograder.judge.memory import Memory

# Two mistakes whose code differs in more places than this have too little in common to be mixed.
MAX_DIFFERENCES = 4
Predict = Callable[[Call], Any]
# Runs a function on a call, with a change to its arguments or its result.
Step = Callable[[Any, Call], Any]
_steps = Memory()
_parsed = lru_cache(maxsize=1024)(ast.parse)


def side_by_side(evidence: Evidence) -> Hint | None:
    """Two known mistakes in different parts of the result, or in different places in the code."""

    def predictions(one: Entry, other: Entry) -> Iterator[Predict]:
        first, second = map(evidence.suite.function_of, (one, other))
        yield partial(_combined, first, second, None)
        for both, neither in _mixes(one.code, other.code, first):
            if _agree(evidence, partial(result_of, neither), _right):
                yield partial(result_of, both)

    return _only_pair(evidence, predictions)


def one_upon_another(evidence: Evidence) -> Hint | None:
    """Two known mistakes whose errors add up or multiply, or of which one works on the other's result."""

    def predictions(one: Entry, other: Entry) -> Iterator[Predict]:
        first, second = map(evidence.suite.function_of, (one, other))
        yield partial(_combined, first, second, lambda a, b, right: a + b - right)
        yield partial(_combined, first, second, lambda a, b, right: np.where(a == right, b, a * b / right))
        for inner, outer in ((first, second), (second, first)):
            yield from (partial(step, inner) for step in _as_steps(evidence, outer))

    # With whole-number results, two ways to round can look like a third, so no pair is named.
    has_fractions = any((part % 1).any() for _, got in evidence.observed for part in got)
    return _only_pair(evidence, predictions) if has_fractions else None


def _only_pair(evidence: Evidence, predictions: Callable[[Entry, Entry], Iterator[Predict]]) -> Hint | None:
    found = {}
    for one, other in itertools.combinations(_visible(evidence), 2):
        if one.hint != other.hint and any(evidence.always(each) for each in predictions(one, other)):
            found[one.hint, other.hint] = one, other
    # If two pairs fit, there is no telling which of them the student's code has.
    if len(found) != 1:
        return None
    one, other = found.popitem()[1]
    sentence = f"There are two mistakes. First: {one.hint} Second: {other.hint}"
    return Hint(f"{one.name} + {other.name}", sentence, is_known=True)


def _visible(evidence: Evidence) -> list[Entry]:
    """The known mistakes that show on these inputs, and are not the whole story."""
    suite = evidence.suite
    mistakes = suite.bank.mistakes(evidence.name) if evidence.observed and evidence.is_function else []
    outputs = {entry: partial(result_of, suite.function_of(entry)) for entry in mistakes}
    return [
        e
        for e, result in outputs.items()
        if not (_agree(evidence, result, _right) or evidence.always(result))
    ]


def _right(call: Call) -> Any:
    return call.expected


def _combined(first: Any, second: Any, combine: Callable[..., Any] | None, call: Call) -> Any:
    values = (result_of(first, call), result_of(second, call), call.expected)
    if combine is None and not isinstance(call.expected, tuple):
        return FAILED
    sides: list[Any] = [parts_of(value, call) for value in values]
    parts = []
    for a, b, right in zip(*sides, strict=True):
        if same((a,), (right,)) or same((b,), (right,)):
            parts.append(b if same((a,), (right,)) else a)
        else:
            parts.append(combine(a, b, right) if combine else FAILED)
    return tuple(parts) if isinstance(call.expected, tuple) else parts[0]


def _as_steps(evidence: Evidence, mistake: Any) -> list[Step]:
    """The changes to the arguments or the result that turn the reference into this mistake."""
    key = (mistake, *evidence.names, *(call.key for call, _ in evidence.observed))
    if key not in _steps:
        steps: list[Step] = [change.applied for change in arguments.changes(evidence)]
        steps += [partial(_then, change) for change in results.VALUE_MAPS.values()]
        wrong = partial(result_of, mistake)
        _steps.keep(key, [s for s in steps if _agree(evidence, partial(_on_reference, s), wrong)], 5000)
    return list(_steps[key])


def _on_reference(step: Step, call: Call) -> Any:
    return step(call.reference, call)


def _then(change: Callable[[Any], Any], function: Any, call: Call) -> Any:
    value = result_of(function, call)
    return FAILED if isinstance(value, tuple) else change(np.asarray(value, float))


def _agree(evidence: Evidence, one: Predict, other: Predict) -> bool:
    return all(
        same(parts_of(attempt(one, call), call), parts_of(attempt(other, call), call))
        for call, _ in evidence.observed
    )


@lru_cache(maxsize=4096)
def _mixes(one: str, other: str, beside: Any) -> list[tuple[Any, Any]]:
    """Each way to deal out the differences of two functions between two new ones.

    Where one of those is right, the other has both mistakes.
    """
    tree = _parsed(one)
    spots = list(itertools.islice(_differences(tree, _parsed(other)), MAX_DIFFERENCES + 1))
    if not 2 <= len(spots) <= MAX_DIFFERENCES:
        return []

    def mixed(taken: tuple[bool, ...]) -> Any:
        chosen = {id(ours): theirs for (ours, theirs), is_taken in zip(spots, taken, strict=True) if is_taken}
        return defined_by(_swapped(tree, chosen), beside)

    made = {
        taken: mixed(taken)
        for taken in itertools.product((False, True), repeat=len(spots))
        if len(set(taken)) > 1
    }
    return [(function, made[tuple(not each for each in taken)]) for taken, function in made.items()]


def _swapped(node: Any, chosen: dict[int, Any]) -> Any:
    """A copy of a tree, with other nodes in place of those whose ids are chosen."""
    if id(node) in chosen:
        return chosen[id(node)]
    if isinstance(node, list):
        return [_swapped(item, chosen) for item in node]
    if isinstance(node, ast.AST) and node._fields:
        return type(node)(**{field: _swapped(value, chosen) for field, value in vars(node).items()})
    return node


def _differences(ours: Any, theirs: Any) -> Iterator[tuple[Any, Any]]:
    """The smallest subtrees that differ."""
    if isinstance(ours, list) and len(ours) != len(theirs):
        yield ours, theirs
    elif isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            yield from _differences(*pair)
    elif isinstance(ours, ast.AST):
        if type(ours) is type(theirs) and all(_may_descend(*pair) for pair in _fields(ours, theirs)):
            for pair in _fields(ours, theirs):
                yield from _differences(*pair)
        else:
            yield ours, theirs


def _fields(ours: ast.AST, theirs: ast.AST) -> list[tuple[Any, Any]]:
    return [(value, getattr(theirs, field)) for field, value in ast.iter_fields(ours)]


def _may_descend(ours: Any, theirs: Any) -> bool:
    # Operators are shared between all nodes, so one cannot be replaced by itself.
    if isinstance(ours, ast.expr | ast.stmt | ast.arguments) and isinstance(theirs, ast.AST):
        return True
    if isinstance(ours, list):
        return not any(isinstance(item, ast.cmpop | None) for item in ours + theirs) or ours == theirs
    return bool(ours == theirs)
