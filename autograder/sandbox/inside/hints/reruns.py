"""Runs a notebook's cells afresh, with some of nbgrader's test cells among them."""

import ast
import contextlib
import functools
import io
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from autograder.sandbox.inside.compiling import code_of, label_of
from autograder.sandbox.inside.hints import interception
from autograder.sandbox.inside.hints.assertions import Assertions
from autograder.sandbox.inside.repeating import Beginning, earns
from autograder.sandbox.shared import uses
from autograder.syntax.magics import parse_cell

_TEST = "<test>"


class Test(NamedTuple):
    # Among the notebook's test cells, or None for code that runs after the last cell.
    number: int | None
    source: str
    # None if it only prepares for the others. Then each statement runs, whatever the one before it did.
    points: float | None = None
    # Standard error that matches this fails nothing.
    harmless: str = ""


class Graft(NamedTuple):
    """A part of the solution, which takes the place of what one of the student's cells defines."""

    cell: int
    source: str
    name: str
    # The other names in `source` for which the student's own stay in force.
    others: list[str]
    # Of the class `name`. Without one, all of `name` is replaced.
    method: str = ""


class _Scope(dict[str, Any]):
    """A graft's own names, in front of the notebook's."""

    notebook: dict[str, Any]

    def __missing__(self, name: str) -> Any:
        return self.notebook[name]


class _Lost(Exception):
    """A test ended without an error, and without its points."""


class Reruns:
    def __init__(
        self,
        names: dict[str, Any],
        cells: list[str],
        places: dict[str, tuple[int, int]],
        test_cells: list[int],
    ) -> None:
        """It must be made before any cell has run."""
        self._names, self._beginning, self._places = names, Beginning(names), places
        self._cells, self._test_cells = cells, test_cells
        requests = (
            self.failure,
            self.calls_in,
            self.inputs_in,
            self.passes_with_change,
            self.passes_with_results,
            self.assertions,
        )
        self.requests: dict[str, Callable[..., Any]] = {each.__name__: each for each in requests}
        self._own_error: BaseException | None = None
        self._is_variable = False

    def passes(
        self,
        name: str,
        tests: list[Test],
        edited: CodeType | None = None,
        tools: dict[str, Any] | None = None,
    ) -> bool:
        """`edited` takes the place of the answer's cell. An error that the answer itself raises gets out."""
        if (error := self._run(name, tests, edited=edited, tools=tools)) is None:
            return True
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
        if any(file.startswith((label_of(self._places[name][0]), "<edited")) for file in files):
            raise error
        # An error after the `def` may come only from the student's trying the function out.
        if self._own_error and (self._is_variable or not isinstance(error, AssertionError | _Lost)):
            raise self._own_error
        return False

    def failure(self, name: str, tests: list[Test], grafts: Iterable[Graft] = ()) -> str:
        """The kind of error that the tests end in, or "" if they pass."""
        error = self._run(name, tests, grafts=[Graft(*each) for each in grafts])
        return "" if error is None else type(error).__name__

    def calls_in(self, name: str, tests: list[Test]) -> tuple[Any, ...]:
        """The tests' calls, the changes that would make a difference to one, and whether the tests passed."""
        recorder = interception.Recorder()
        error = self._run(name, tests, lambda function: interception.around(function, recorder))
        return recorder.calls, recorder.differences, error is None

    def inputs_in(self, name: str, tests: list[Test]) -> list[Any] | None:
        """The arguments of every call that the tests make, by its digest. None if they are not all known."""
        inputs = interception.Inputs()
        error = self._run(name, tests, lambda function: interception.around(function, inputs))
        return None if error or inputs.is_full else list(inputs.by_digest.items())

    def passes_with_change(self, name: str, tests: list[Test], change: str, only: str = "") -> bool | None:
        """Whether the tests miss a change to a variable, each call or `only` one. None if it did nothing."""
        changer = interception.Changer(change, only)
        error = self._run(name, tests, changer.applied_to)
        return error is None if changer.has_changed else None

    def passes_with_results(self, name: str, tests: list[Test], results: dict[str, Any]) -> bool:
        """Whether the tests pass if the calls with these digests give these results."""
        handle = functools.partial(interception.answering, results)
        return self._run(name, tests, lambda function: interception.around(function, handle)) is None

    def assertions(self, name: str, tests: list[Test]) -> list[Any]:
        """The statements that fail, with the values that they compared."""
        found = Assertions()
        self._run(name, tests, tools=found.tools, rewrite=found.watched)
        return found.failures

    def _run(
        self,
        name: str,
        tests: list[Test],
        replace: Callable[[Any], Any] | None = None,
        edited: CodeType | None = None,
        tools: dict[str, Any] | None = None,
        grafts: Iterable[Graft] = (),
        rewrite: Callable[[ast.stmt, int], ast.stmt] | None = None,
    ) -> BaseException | None:
        """Returns the first test's error. As in a notebook, any other cell's error ends only that cell."""
        own, self._own_error = self._places[name][0], None
        placed = {
            len(self._cells) + at if test.number is None else self._test_cells[test.number]: (at, test)
            for at, test in enumerate(Test(*each) for each in tests)
        }
        with self._afresh(tools or {}):
            for index in range(max(placed, default=-1) + 1):
                if index in placed:
                    at, test = placed[index]
                    if test.points is None:
                        self._prepare(test.source, rewrite, at)
                    elif error := _error_of(self._earn, test):
                        return error
                elif index < len(self._cells) and index not in self._test_cells:
                    if here := [graft for graft in grafts if graft.cell == index]:
                        error = _error_of(self._run_grafted, index, here)
                    else:
                        error = _error_of(self._run_cell, index, edited if index == own else None)
                    if index == own:
                        self._own_error, self._is_variable = error, not callable(self._names.get(name))
                        if replace and name in self._names:
                            self._names[name] = replace(self._names[name])
        return None

    @contextlib.contextmanager
    def _afresh(self, tools: dict[str, Any]) -> Iterator[None]:
        before = dict(self._names)
        self._beginning.restore()
        self._names.update(tools)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                yield
        finally:
            self._names.clear()
            self._names.update(before)

    def _run_grafted(self, index: int, grafts: list[Graft]) -> None:
        """A definition is replaced at once, so that the rest of its cell uses the solution's."""
        # The student's code may change in place what both start from.
        before = {each.name: uses.kept(self._names[each.name]) for each in grafts if each.name in self._names}
        waiting = list(grafts)
        try:
            for statement in parse_cell(self._cells[index]):
                exec(code_of([statement], label_of(index)), self._names)
                for graft in (each for each in grafts if each.name == getattr(statement, "name", None)):
                    self._graft(graft, {})
                    waiting = [each for each in waiting if each is not graft]
        finally:
            for graft in waiting:
                _error_of(self._graft, graft, before)

    def _graft(self, graft: Graft, before: dict[str, Any]) -> None:
        scope = _Scope(self._names | {name: value for name, value in before.items() if name == graft.name})
        scope.notebook = self._names
        for statement in parse_cell(graft.source):
            if getattr(statement, "name", None) not in graft.others:
                exec(code_of([statement], _TEST), scope)
        right = scope[graft.name]
        for name, value in list(scope.items()):
            if name in (graft.name, *graft.others) or self._names.get(name, scope) is value:
                del scope[name]
        if graft.method:
            setattr(self._names[graft.name], graft.method, vars(right)[graft.method])
        else:
            self._names[graft.name] = right

    def _run_cell(self, index: int, edited: CodeType | None) -> None:
        exec(edited or _compiled_cell(index, self._cells[index]), self._names)

    def _prepare(self, source: str, rewrite: Callable[[ast.stmt, int], ast.stmt] | None, at: int) -> None:
        rewritten = rewrite and [code_of([rewrite(each, at)], _TEST) for each in parse_cell(source, _TEST)]
        for code in rewritten or _statements(source):
            _error_of(exec, code, self._names)

    def _earn(self, test: Test) -> None:
        """By nbgrader's rule, standard error fails a test."""
        with contextlib.redirect_stderr(io.StringIO()) as written:
            has_earned = earns(test.points or 0, test.source, _TEST, self._names)
        stderr = written.getvalue()
        if not has_earned or (stderr and not (test.harmless and re.search(test.harmless, stderr))):
            raise _Lost


def _error_of(work: Callable[..., Any], *args: Any) -> BaseException | None:
    try:
        work(*args)
    except BaseException as error:
        # Neither pytest's failures nor our own limits are an Exception. Only ours end the whole run.
        if type(error).__module__.startswith("autograder.") and not isinstance(error, Exception):
            raise
        return error
    return None


@functools.cache
def _compiled_cell(index: int, source: str) -> CodeType:
    return code_of(parse_cell(source, label_of(index)), label_of(index))


@functools.lru_cache(maxsize=64)
def _statements(source: str) -> list[CodeType]:
    return [code_of([statement], _TEST) for statement in parse_cell(source, _TEST)]
