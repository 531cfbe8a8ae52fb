"""Faults in what an answer does besides work out a value: printing, changing, remembering and raising."""

import ast
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.judge.calls import Call
from autograder.judge.effects import ALL, Observed, Raises, can_change
from autograder.judge.errors import Fault
from autograder.judge.hints import runs
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.judge.hints.made_up import inputs_of, made_up, with_results
from autograder.judge.hints.relations import content_of, is_same, kind_of
from autograder.judge.hints.runs import Followed, value_of
from autograder.judge.hints.showing import shown
from autograder.judge.hints.trusted import result_of
from autograder.judge.hints.trying import STEPS_IN_A_CHECK
from autograder.sandbox.shared.wire import Opaque

# How many made-up calls are followed.
FEW = 6
_PLAIN_TYPES = (list, tuple, set, dict, str, int, float, bool)


def keeps_state(evidence: Evidence) -> Hint | None:
    """Something in the code outlives a call, and the same call gives two results."""
    if not (evidence.definition and (kept := next(_kept_between_calls(evidence), None))):
        return None
    for call in evidence.probes[-3:] or _calls_of(evidence)[:3]:
        first, second = evidence.ask(call), evidence.ask(call)
        if first and second and first.returned and second.returned and shown(first.got) != shown(second.got):
            if call.differs(call.repeat_with(call.reference), call.expected):
                return None
            sentence = f"Called twice with the same arguments, your function gives two results. {kept}"
            return Hint("keeps something between calls", sentence)
    return None


def misplaced_result(evidence: Evidence) -> Hint | None:
    """The result is printed, returned or left in an argument, and is wanted in another of those places."""
    failed = [call for call in evidence.failed if call.returned and not isinstance(call.expected, Raises)]
    if not (failed and evidence.is_function):
        return None
    if all(value_of(call.got) is None and value_of(call.expected) is not None for call in failed):
        find = _in_place_of_returning
    elif all(isinstance(call.expected, Observed) and call.expected.value is None for call in failed):
        find = _returned_instead
    else:
        return None
    probes = [
        call for call in evidence.wrong_probes if call.returned and not isinstance(call.expected, Raises)
    ]
    evidence.allow_hidden_inputs()
    followed = [runs.follow(evidence, call) for call in probes[:FEW] + failed]
    return find(evidence, [run for run in followed if run]) if all(followed) else None


def _in_place_of_returning(evidence: Evidence, followed: list[Followed]) -> Hint | None:
    if not all(run.call.returned and value_of(run.call.got) is None for run in followed):
        return None
    rights = [(run, value_of(run.call.expected)) for run in followed]
    if any(run.printed for run in followed) and all(
        _letters(run.printed) == _letters(content_of(right)) for run, right in rights
    ):
        sentence = "Your function prints its result, but should return it. Printing gives the caller `None`."
        return Hint("prints instead of returning", sentence)
    for at, name in enumerate(evidence.names):
        if all(
            _changes(run, at) or is_same(run.call.args[at], right, run.call) for run, right in rights
        ) and (
            any(_changes(run, at) for run in followed)
            and all(is_same(run.arguments[at], right, run.call) for run, right in rights)
        ):
            sentence = (
                f"Your function leaves its result in `{name}` and returns `None`, but should return it."
            )
            return Hint("changes an argument instead of returning", sentence)
    return None


def _returned_instead(evidence: Evidence, followed: list[Followed]) -> Hint | None:
    if not all(run.call.returned for run in followed):
        return None
    returns = all(value_of(run.call.got) is not None for run in followed)
    if all(run.call.expected.printed and not run.printed for run in followed):
        if returns:
            sentence = (
                "Your function returns a value and prints nothing, but the tests look at what it prints."
            )
            return Hint("returns instead of printing", sentence)
        return None
    for at, name in enumerate(evidence.names):
        if all(_should_change(run.call, at) and not _changes(run, at) for run in followed):
            how = " It returns a value instead." * returns
            if not returns and _is_assigned(evidence, name):
                how = f" `{name} = ...` only gives the name a new value, and the caller keeps the old one."
            sentence = f"Your function leaves `{name}` as it was, but should change it in place.{how}"
            return Hint(f"does not change `{name}`", sentence)
    return None


def changes_argument(evidence: Evidence) -> Hint | None:
    """It is the cause only if the tests pass once the answer is given copies."""
    if not (evidence.answer.is_tested and evidence.definition and evidence.is_function):
        return None
    if any(
        call.raised or not is_same(value_of(call.got), value_of(call.expected), call)
        for call in evidence.failed
    ):
        return None
    names = [each.arg[:40] for each in evidence.definition.args.args]
    for run in _followed(evidence):
        for at, name in enumerate(names):
            if _changes(run, at) and not _should_change(run.call, at):
                if not _passes_as(evidence, "answer(*_copy_(args), **_copy_(options))"):
                    return None
                sentence = (
                    f"Your function changes the `{name}` that it is given, but should leave it as it was."
                )
                return Hint(f"changes `{name}`", sentence, advice="Work on a copy, or build a new value.")
    return None


def wrong_type(evidence: Evidence) -> Hint | None:
    """It is the cause only if the tests pass once the result is converted."""
    if not (evidence.answer.is_tested and evidence.is_function):
        return None
    calls = [run.call for run in _followed(evidence)] if not evidence.failed else evidence.hidden
    pairs = [
        (value_of(c.got), value_of(c.expected))
        for c in calls
        if c.returned and not isinstance(c.expected, Raises)
    ]
    wanted = {type(right) for _, right in pairs}
    odd = [(got, right) for got, right in pairs if type(got) is not type(right)]
    if len(wanted) != 1 or not odd or (kind := wanted.pop()) not in _PLAIN_TYPES:
        return None
    got, right = odd[0]
    # Converting can also change the content, as `set` and `int` do.
    if not all(
        isinstance(a, Opaque)
        or sorted(content_of(a)) == sorted(content_of(b))
        or kind in (int, float, bool)
        and is_same(a, b, calls[0])
        for a, b in odd
    ):
        return None
    if not _passes_as(evidence, f"{kind.__name__}(answer(*args, **options))"):
        return None
    have, want = kind_of(got), kind_of(right)
    if have == want:
        have, want = ("a float", "an int") if kind is int else ("an int", "a float")
    sentence = f"Your result has the right content, but is {have} where {want} is wanted."
    return Hint(f"returns {have} in place of {want}", sentence)


def does_not_raise(evidence: Evidence) -> Hint | None:
    if not evidence.failed or not all(isinstance(call.expected, Raises) for call in evidence.failed):
        return None
    kinds = {call.expected.kind for call in evidence.failed}
    should = f"should raise `{kinds.pop()}`" if len(kinds) == 1 else "should raise an exception"
    faults = [
        call.raised and Fault.read(call.raised.detail, evidence.unseen.program.cells)
        for call in evidence.failed
    ]
    if all(faults) and len({fault.place for fault in faults if fault}) == 1 and (fault := faults[0]):
        where = f" in line {fault.line_number}" * bool(fault.line)
        sentence = f"Where your function {should}, it raises `{fault.kind}`{where}."
        return Hint("raises the wrong kind of exception", sentence)
    if any(faults):
        return None
    values = [value_of(call.got) for call in evidence.failed]
    if all(
        isinstance(value, Opaque) and re.search("Error$|^Exception$", value.type_name) for value in values
    ):
        return Hint(
            "returns an exception", f"Where your function {should}, it returns the exception instead."
        )
    if evidence.definition and not any(isinstance(node, ast.Raise) for node in ast.walk(evidence.definition)):
        return Hint("raises nothing", f"For some inputs your function {should}, but it has no `raise`.")
    return Hint("raises nothing", f"For some inputs your function {should}, but does not.", is_partial=True)


def _calls_of(evidence: Evidence) -> list[Call]:
    """Where every call's result is right and a test fails all the same, only the released calls are known."""
    public = evidence.answer.public
    return evidence.probes or list(itertools.islice(with_results(made_up(public, [])), 5 * FEW))[::-1]


def _followed(evidence: Evidence) -> Iterator[Followed]:
    calls = [*_calls_of(evidence)[:FEW], *evidence.answer.public[:FEW]]
    return filter(None, (runs.follow(evidence, call) for call in calls))


def _passes_as(evidence: Evidence, expression: str) -> bool:
    """Whether the tests pass if each call of the answer is replaced by this expression."""
    if not evidence.source:
        return False
    wrapped = f"{evidence.name} = (lambda answer: lambda *args, **options: {expression})({evidence.name})"
    trials = evidence.check(f"{evidence.source.text.decode()}\n{wrapped}\n", STEPS_IN_A_CHECK)
    return not any(trial.failure for trial in trials)


def _changes(run: Followed, at: int) -> bool:
    given = run.call.args[at : at + 1]
    return bool(
        given
        and can_change(given[0])
        and run.arguments[at:]
        and not is_same(run.arguments[at], given[0], run.call)
    )


def _should_change(call: Call, at: int) -> bool:
    if at not in inputs_of(call) or not can_change(call.args[at]):
        return False
    right = result_of(call.reference, replace(call, effects=ALL))
    return isinstance(right, Observed) and not is_same((right.arguments or ())[at], call.args[at], call)


def _letters(text: str) -> str:
    return re.sub(r"""[\s,'"()[\]{}:]""", "", text)


def _is_assigned(evidence: Evidence, name: str) -> bool:
    nodes = ast.walk(evidence.definition) if evidence.definition else ()
    return any(isinstance(node, ast.Assign) and name in map(ast.unparse, node.targets) for node in nodes)


def _kept_between_calls(evidence: Evidence) -> Iterator[str]:
    own: Any = evidence.definition
    changed = {name: line for name, line in map(_changed_by, ast.walk(own)) if name}
    for parameter, default in zip(own.args.args[::-1], own.args.defaults[::-1], strict=False):
        if isinstance(default, ast.List | ast.Dict | ast.Set | ast.Call) and parameter.arg in changed:
            yield (
                f"Line {changed[parameter.arg]} changes `{parameter.arg[:40]}`, whose default value is made "
                "only once and is shared by all calls."
            )
    local = {
        node.id for node in ast.walk(own) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    local |= {node.arg for node in ast.walk(own) if isinstance(node, ast.arg)}
    local -= {name for node in ast.walk(own) if isinstance(node, ast.Global) for name in node.names}
    for name, line in changed.items():
        if name not in local:
            yield f"Line {line} changes `{name[:40]}`, which lives on outside the function."


def _changed_by(node: ast.AST) -> tuple[str, int]:
    match node:
        case (
            ast.Call(
                func=ast.Attribute(
                    ast.Name(name),
                    "append" | "extend" | "add" | "update" | "insert" | "pop" | "remove" | "setdefault",
                )
            )
            | ast.Subscript(ast.Name(name), ctx=ast.Store())
            | ast.Name(name, ast.Store())
        ) if name not in ("np", "numpy"):
            return name, node.lineno
    return "", 0
