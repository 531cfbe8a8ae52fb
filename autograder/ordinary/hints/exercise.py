"""What the tests of one answer ask of it. It is learnt once, from the solution."""

import ast
import contextlib
import copy
import itertools
import numbers
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from autograder.judge import effects
from autograder.judge.bank import Bank, Entry
from autograder.judge.calls import Call, Remote, Tried, Wrong
from autograder.judge.compare import Tolerance
from autograder.judge.effects import Observed, Raises
from autograder.judge.hints.made_up import as_read, made_up, with_results
from autograder.judge.hints.solution import Solution
from autograder.judge.hints.trusted import FAILED, result_of
from autograder.model.program import Place, Program
from autograder.ordinary import cutting
from autograder.ordinary.hints import released
from autograder.ordinary.hints.bench import Bench
from autograder.ordinary.hints.tested_inputs import TestedInputs, tested_inputs
from autograder.sandbox.host.session import Session, Stopped
from autograder.sandbox.inside.hints import changes
from autograder.sandbox.inside.hints.reruns import Graft, Test
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.frames import holds, is_labelled
from autograder.sandbox.shared.uses import TEST
from autograder.sandbox.shared.wire import Opaque, Use
from autograder.submission import code
from autograder.syntax.names import names_in, reached

# In lines run. A call that takes the solution more is not made again.
MAX_CALL_COST = 20_000
MAX_PUBLIC, MAX_COMPARED, MAX_SMALLER = 12, 8, 16
# Where results are random, edited code must pass this often, so as not to pass by luck.
REPEATS = 3
_WORKING = (
    ast.Call | ast.BinOp | ast.Compare | ast.comprehension | ast.For | ast.While | ast.Slice | ast.AugAssign
)


@dataclass
class Lessons:
    """What running the tests on the solution shows. A call is known by a digest of its arguments."""

    # The calls that the tests make with plain data, by their digests, each with the solution's result.
    calls: dict[str, Call] = field(default_factory=dict)
    # Those whose arguments students have been shown, and whose results no hidden line keeps from them.
    public: list[Call] = field(default_factory=list)
    # The parameters that the tests pass by name.
    keywords: set[str] = field(default_factory=set)
    # Whether the tests reject every change that was tried, so that only the solution's result is right.
    is_strict: bool = False
    is_random: bool = False
    tested: TestedInputs = field(default_factory=TestedInputs)

    def may_show(self, call: Call) -> bool:
        return not self.tested.may_include(call) or as_read(call) in self._public_texts

    @cached_property
    def _public_texts(self) -> set[str]:
        return set(map(as_read, self.public))


class Exercise:
    """To the hints it is a suite of checks with an empty bank."""

    bank = Bank()

    def __init__(self, bench: Bench, variables: set[str]) -> None:
        """`variables` are the answers that are values, which nothing may give away."""
        self.bench, self._variables = bench, variables
        (self.part,) = bench.parts
        self.name = self.part.name
        # Each starts a fork when it is asked something new. The first is never given a hidden line or file.
        self.solution, self._tested = bench.on_solution(is_quoted=True), bench.on_solution()
        self._reference = Solution(self, self.name, self.solution)
        self._costly: list[Call] = []
        self._minds: dict[str, bool | None] = {}

    def close(self) -> None:
        self.solution.close()
        self._tested.close()

    def run(self, exercise: str, function: Callable[..., Any], seed: str) -> Iterator[Tried]:
        """The tests as one call, made in the answer's own process."""
        tests = self.bench.tests
        if self.lessons.is_random:
            tests = tests + [test._replace(number=None) for test in tests] * (REPEATS - 1)
        call, failure = Call((tests,), {}, use=TEST, expected=True), None
        try:
            call.got, call.returned = function(TEST, tests), True
        except Raised as raised:
            call.raised = failure = raised
        yield Tried([call], failure or (None if call.got is True else Wrong()))
        # An edit can pass weak tests by a trick, such as by giving any two numbers with the right product.
        compared = list(self.lessons.calls.values())[:MAX_COMPARED] if call.got is True else []
        if not all(_is_alike(each.answered_by(Remote(function))) for each in compared):
            yield Tried([], Wrong())

    def function_of(self, entry: Entry) -> Callable[..., Any]:
        raise LookupError(entry.name)

    def minds(self, change: str) -> bool | None:
        """Whether the tests reject the solution with this change. None if it changes nothing."""
        if change not in self._minds:
            passes = self._tested.ask("passes_with_change", self.name, self.bench.tests, change)
            self._minds[change] = None if passes is None else not passes
        return self._minds[change]

    def passes_with(self, results: dict[str, Any]) -> bool:
        """Whether the solution passes if the calls with these digests give these results."""
        return bool(self._tested.ask("passes_with_results", self.name, self.bench.tests, results))

    def failure_without(self, method: str) -> str:
        """The kind of error that the tests end in if the solution's class lacks this method."""
        lacking: Any = copy.copy(self.definition)
        lacking.body = [ast.Pass() if getattr(each, "name", "") == method else each for each in lacking.body]
        cell = self.solution.program.places[self.name].defined_in
        graft = Graft(cell, ast.unparse(lacking), self.name, [])
        return str(self._tested.ask("failure", self.name, self.bench.tests, [graft]))

    @cached_property
    def is_value(self) -> bool:
        """Whether it is a variable, or a function that reads no argument. Any example would be its answer."""
        if not isinstance(definition := self.definition, ast.FunctionDef) or self.part.form == "variable":
            return self.part.form == "variable"
        given = {each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)}
        return not any(isinstance(node, ast.Name) and node.id in given for node in ast.walk(definition))

    @cached_property
    def is_stated(self) -> bool:
        """Whether it is a value that the solution only writes down, such as a choice."""
        program, definition = self.solution.program, self.definition
        body = code.statements(program.cells[program.places[self.name].defined_in]) or []
        body = definition.body if isinstance(definition, ast.FunctionDef) else body
        nodes = [node for statement in body for node in ast.walk(statement)]
        reads = any(isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) for node in nodes)
        return self.is_value and not (reads and any(isinstance(node, _WORKING) for node in nodes))

    @cached_property
    def definition(self) -> ast.stmt | None:
        program = self.solution.program
        body = code.statements(program.cells[program.places[self.name].defined_in]) or []
        return next((each for each in reversed(body) if self.name in names_in(each).binds), None)

    @cached_property
    def value(self) -> Any:
        return self._tested.ask("call", self.name)

    @cached_property
    def may_have_example(self) -> bool:
        """An object or a plot is not a value that an example could give away."""
        return not self.is_value or not is_plain(self.value)

    @cached_property
    def scripts(self) -> list[Test]:
        """The released tests and doctests, each statement to be run whatever the one before it did."""
        solved = self.bench.solved
        shown = {
            test.number: released.without_hashes(
                solved.sheet.pieces[solved.sheet.test_cells[test.number]].source, self.name
            )
            for test in self.bench.tests
            if test.number is not None
        }
        tests = [Test(number, source) for number, source in shown.items()]
        return tests + [Test(None, source) for source in released.doctests(solved, self.part)]

    @cached_property
    def intended_failures(self) -> set[tuple[Any, ...]]:
        """The places in `scripts` that fail for the solution too, as where an error is expected."""
        with self.bench.on_solution(is_quoted=True) as session:
            return {tuple(each[:3]) for each in session.ask("assertions", self.name, self.scripts)}

    @cached_property
    def lessons(self) -> Lessons:
        cells = self.solution.program.cells
        lessons = Lessons(is_random=any("random" in cell for cell in cells))
        reads = reached([self.name], *(code.reads_of(cell) for cell in cells))
        if self.part.form == "function" and not self.is_value and not reads & self._variables:
            with contextlib.suppress(Raised, Stopped):
                return self._learn(lessons.is_random)
        return lessons

    def _learn(self, may_be_random: bool) -> Lessons:
        recorded, differences, has_passed = self._tested.ask("calls_in", self.name, self.bench.tests)
        # Tests that notice being watched would seem to reject every change.
        if not has_passed:
            return Lessons(is_random=may_be_random)
        tried = {*changes.OF_MEANING, *changes.OF_PRECISION, *effects.ALL}
        self._minds |= dict.fromkeys(tried - differences)
        counting = frozenset(each for each in effects.ALL if self.minds(each))
        tolerance = self._tolerance(has_tables=holds([value for *_, value in recorded], is_labelled))
        like = Call((), {}, tolerance, reference=self._reference, effects=counting)
        calls = {
            digest: call
            for digest, args, kwargs, _, raised, value in recorded
            if (call := self._repeated(like, args, kwargs, raised, value))
        }
        # A solution that remembers its calls would carry hidden inputs into an example.
        repeats = REPEATS if may_be_random else 1
        if (may_be_random and not calls) or not all(
            self._is_steady(each, repeats) for each in calls.values()
        ):
            return Lessons(is_random=may_be_random)
        self.solution.close()
        asked = [*changes.OF_MEANING, *["noisy"] * ("printed" in counting)]
        is_strict = all(self.minds(change) is not False for change in asked)
        keywords = {name for _, _, _, by_name, _, _ in recorded for name in by_name}
        costly = list(self._costly)
        tested = tested_inputs(self.bench, self._tested)
        public = self._public(like, tested)
        smaller = self._smaller(public, [*calls.values(), *costly], tested) if is_strict and costly else []
        calls |= {str(at): call for at, call in enumerate(smaller)}
        return Lessons(calls, public + smaller, keywords, is_strict, tested=tested)

    def _smaller(self, public: list[Call], calls: list[Call], tested: TestedInputs) -> list[Call]:
        """Small calls like those that take too long to make again, since only they may show the fault."""
        blanks = (call for call in made_up(public, calls) if not tested.may_include(call))
        within_range = itertools.islice((call for call in blanks if not call.is_stretched), MAX_SMALLER)
        return list(with_results(call for call in within_range if not self._exceeds(call)))

    def _tolerance(self, has_tables: bool) -> Tolerance:
        """No stricter than the tests."""
        sizes = changes.SIZES[-2:] if self.bench.is_heavy else changes.SIZES

        def least(change: str) -> float:
            return next((by for by in sizes if self.minds(f"{change} by {by}") is not False), 0.5)

        ignoring = ("index",) if has_tables and self.minds("relabelled") is False else ()
        return Tolerance(least("scaled"), least("shifted") / 10, ignoring)

    def _repeated(self, like: Call, args: Any, kwargs: Any, raised: str, value: Any) -> Call | None:
        """The call, if it is plain and quick, and gives by itself what it gave in its script."""
        call = replace(like, args=args, kwargs=kwargs)
        if call.key is None or not is_plain((args, kwargs, value)):
            return None
        if self._exceeds(call):
            self._costly.append(call)
            return None
        if raised:
            expected = replace(call, expected=Raises(raised))
            return None if expected.answered_by(self._reference).is_wrong else expected
        call.expected = result_of(self._reference, call)
        again = call.expected.value if isinstance(call.expected, Observed) else call.expected
        # The comparison refuses a type that it does not know.
        with contextlib.suppress(TypeError):
            return None if again is FAILED or call.differs(value, again) else call
        return None

    def _exceeds(self, call: Call) -> bool:
        if (self.bench.cost or 0) <= MAX_CALL_COST:
            return False
        if not self.bench.is_heavy:
            # A first call may import something, which is not to be counted.
            result_of(self._reference, call)
        return (
            self.solution.ask("cost", MAX_CALL_COST, "call", self.name, *call.args, **call.kwargs)
            > MAX_CALL_COST
        )

    def _is_steady(self, call: Call, repeats: int) -> bool:
        turns = range(0 if isinstance(call.expected, Raises) else repeats)
        return not any(call.differs(call.repeat_with(self._reference), call.expected) for _ in turns)

    def _public(self, like: Call, tested: TestedInputs) -> list[Call]:
        program, shown = self._released_uses()
        with Session(self.bench.solved.quoted_host, program) as session:
            _, recorded, _ = session.ask("counted", 10 * MAX_CALL_COST, "calls_in", self.name, shown)
        found = []
        for digest, args, kwargs, _, raised, value in recorded[0][:MAX_PUBLIC] if recorded else ():
            # Outside a test, an error may only show that the example was not meant to be run.
            is_meant = digest in tested.digests or not raised
            call = self._repeated(like, args, kwargs, raised, value) if is_meant else None
            if call and not (tested.may_include(call, digest) and self._is_secret(digest, call)):
                found.append(call)
        return found

    def _is_secret(self, digest: str, call: Call) -> bool:
        """Whether a hidden or hashed line asserts more about this call than the released lines do."""
        sources = {test.number: test.source for test in self.scripts}
        shown = [test._replace(source=sources[test.number]) for test in self.bench.tests]
        passes = partial(self._tested.ask, "passes_with_change", self.name)
        # No released test makes it, so it is only mentioned, and perhaps without its result.
        if passes(shown, "noisy", digest) is None:
            return not released.states(self.bench.solved, call.expected)
        for change in [*changes.OF_DETAIL, *sorted(each for each in effects.ALL if self.minds(each))]:
            if passes(shown, change, digest) and (
                self.bench.is_heavy or not passes(self.bench.tests, change, digest)
            ):
                return True
        # Released lines that rest on hidden ones fail whatever the change, and so show nothing.
        return bool(self._tested.ask("failure", self.name, shown))

    def _released_uses(self) -> tuple[Program, list[Test]]:
        """The notebook as far as the answer, and every released use of it that rests on no other answer."""
        solved, own = self.bench.solved, self.solution.program.places[self.name].defined_in
        pieces = solved.sheet.pieces
        later = [
            released.without_hashes(piece.source, self.name)
            for piece in pieces[own + 1 :]
            if piece.role != "own" and not piece.is_module
        ]
        later += [*released.doctests(solved, self.part), *released.quoted_calls(solved, self.part)]
        sources = [piece.source for piece in pieces]
        solution = (code.statements(piece.source) or () for piece in pieces if piece.role == "own")
        answers = {name for body in solution for each in body for name in cutting.touched_by(each)}
        answers -= {self.name, *code.assigned(map(code.imports_in, sources))}
        # What was made above from an answer is no more public than the answer.
        above = [piece.source for piece in pieces[:own] if piece.role != "own"]
        later = cutting.without([*above, *later], answers)[len(above) :]
        # Nor is what a cell above has set, if an answer has changed it since.
        later = cutting.without(later, answers)
        cells = [
            *sources[: own + 1],
            *(piece.source for piece in pieces[own + 1 : own + 2] if piece.is_module),
        ]
        count = len(cells)

        def is_asked(at: int, statement: ast.stmt) -> bool:
            return pieces[at].is_module if at < count else self.name in ast.unparse(statement)

        cut = cutting.needed(cells + later, [self.name], is_asked)
        program = replace(
            self.solution.program, cells=cut[:count], places={self.name: Place(own, own)}, test_cells=[]
        )
        return program, [Test(None, source) for source in cut[count:] if source.strip()]


def _is_alike(call: Call) -> bool:
    """Whether its result is the solution's, but for signs and order."""
    if not call.is_wrong or not call.returned or isinstance(call.expected, Raises):
        return not call.is_wrong
    own, right = (
        list(_atoms(each.value if isinstance(each, Observed) else each)) for each in (call.got, call.expected)
    )
    sizes = [sorted(abs(each) for each in side if not isinstance(each, str)) for side in (own, right)]
    texts = [sorted(each for each in side if isinstance(each, str)) for side in (own, right)]
    return len(own) == len(right) and texts[0] == texts[1] and not call.differs(*sizes)


def _atoms(value: Any) -> Iterator[Any]:
    value = np.asarray(value).tolist() if hasattr(value, "shape") else value
    if isinstance(value, list | tuple | set | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _atoms(item)
    else:
        yield value if isinstance(value, numbers.Number) else str(value)


def is_plain(value: Any) -> bool:
    return not holds(value, lambda each: isinstance(each, Opaque | Use) or callable(each))
