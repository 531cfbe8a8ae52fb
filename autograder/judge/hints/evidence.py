"""What is known of one wrong answer: its hidden calls, and its results on small made-up inputs."""

import ast
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.calls import Call
from autograder.judge.compare import Tolerance
from autograder.judge.hints.small_inputs import small_inputs
from autograder.judge.hints.trusted import FAILED, remembered, result_of
from autograder.judge.suite import Suite, Trial
from autograder.sandbox.channel import Raised
from autograder.sandbox.frames import holds, is_labelled
from autograder.sandbox.session import Session, Stopped

# Probing ends once the answer has been wrong this often, in at least this many tries.
ENOUGH_WRONG, ENOUGH_TRIES = 4, 10
Parts = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Hint:
    # For the class report.
    pattern: str
    sentence: str
    # Whether it is made of the bank's hints.
    is_known: bool = False


class Evidence:
    def __init__(
        self, suite: Suite, name: str, trials: list[Trial], unseen: Session, solution: Session | None
    ) -> None:
        self.suite, self.name, self.trials, self.unseen, self.solution = suite, name, trials, unseen, solution
        self._is_tainted = self._has_hung = False
        compared = [call for t in trials for call in t.calls if call.reference and not call.is_plot]
        failed = [call for call in compared if call.is_wrong]
        # Of an object's methods, only the first that failed.
        member = failed[0].member if failed else ""
        self.hidden = [call for call in compared if call.member == member]
        self.failed = [call for call in failed if call.member == member]
        self.is_function = not member
        # Whether to try every made-up input. Set it before `probes` is read.
        self.is_thorough = False

    def close(self) -> None:
        if self._is_tainted:
            self.unseen.close()

    @cached_property
    def definition(self) -> ast.FunctionDef | None:
        """The student's own `def`."""
        program = self.unseen.program
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            body = ast.parse(program.cells[program.places[self.name].defined_in]).body
            found = [node for node in body if isinstance(node, ast.FunctionDef) and node.name == self.name]
            return found[-1] if found else None
        return None

    @cached_property
    def names(self) -> list[str]:
        """The parameters as the student knows them."""
        count = max(len(call.args) for call in self.hidden)
        own = [each.arg[:40] for each in self.definition.args.args] if self.definition else []
        names = own if len(own) >= count else self.failed[0].parameters
        return [names[place] if place < len(names) else f"argument{place + 1}" for place in range(count)]

    @cached_property
    def probes(self) -> list[Call]:
        """The answer's calls on small inputs whose right result is beyond doubt, smallest first."""
        if not (self.failed and self.is_function):
            return []
        probes: list[Call] = []
        wrong = 0
        for blank in small_inputs(self.failed, self.hidden, "\n".join(self.unseen.program.cells)):
            blank = replace(blank, expected=result_of(blank.reference, blank))
            if not _is_finite(blank.expected):
                continue
            if (probe := self.ask(blank)) is None:
                break
            if not probe.is_wrong:
                probes.append(probe)
            elif self._is_beyond_doubt(probe):
                probes.append(probe)
                # The very smallest inputs may raise, or broadcast, where those of the checks did not.
                wrong += bool(probe.raised) == bool(self.failed[0].raised)
            if wrong >= ENOUGH_WRONG and len(probes) >= ENOUGH_TRIES and not self.is_thorough:
                break
        return probes

    @cached_property
    def wrong_probes(self) -> list[Call]:
        return [probe for probe in self.probes if probe.is_wrong]

    def ask(self, call: Call) -> Call | None:
        """The call as the student's code answers it, or None once that has hung."""
        if self._has_hung:
            return None
        answered = replace(call, got=None, raised=None, returned=False)
        try:
            answered.got = call.repeat_with(lambda *a, **k: self.unseen.ask("call", self.name, *a, **k))
            answered.returned = True
        except Raised as raised:
            answered.raised = raised
        except Stopped:
            self._has_hung = True
            return None
        return answered

    def to_repeat(self) -> list[Call]:
        """Calls to vary for a yes-or-no question, the wrong ones first."""
        calls = self.probes if self.wrong_probes else self.hidden_to_repeat()
        return sorted((call for call in calls if call.returned), key=lambda call: not call.is_wrong)

    def hidden_to_repeat(self) -> list[Call]:
        return [call for call in self.hidden_to_confirm() if call.returned]

    def hidden_to_confirm(self) -> list[Call]:
        """Once the fork has been given these, it answers only yes-or-no questions, and is then ended."""
        assert "probes" in vars(self), "the made-up inputs go first"
        self._is_tainted = True
        return self.failed if self.is_function else []

    @cached_property
    def observed(self) -> list[tuple[Call, Parts]]:
        """Every numeric result, the wrong ones first. Empty if they are too few to prove a relation."""
        hidden = [(call, parts_of(call.got, call)) for call in self.hidden if call.returned]
        if any(got is None for _, got in hidden) or not any(call.is_wrong for call, _ in hidden):
            return []
        seen = [(call, parts_of(call.got, call)) for call in self.probes if call.returned] + hidden
        numeric = [(call, got) for call, got in seen if got and parts_of(call.expected, call)]
        return sorted(numeric, key=lambda pair: not pair[0].is_wrong) if _are_enough(numeric) else []

    def always(self, predict: Callable[[Call], Any], where: Callable[[Call], bool] | None = None) -> bool:
        """Whether the answer's every result is the predicted one. `where` leaves out calls."""
        observed = [pair for pair in self.observed if where(pair[0])] if where else self.observed
        if not observed or (where and not _are_enough(observed)):
            return False
        return all(same(got, parts_of(attempt(predict, call), call)) for call, got in observed)

    @cached_property
    def data(self) -> set[int]:
        """The places of the arrays that may hold fractions. Indices and labels never do."""
        given = (pair for call in self.hidden for pair in enumerate(call.args))
        return {place for place, value in given if isinstance(value, np.ndarray) and value.dtype.kind == "f"}

    def nudged(self, call: Call) -> Iterator[Call]:
        """The call with its data moved a little, one way and then the other. That breaks a tie both ways."""
        for direction in (1, -1):
            rng, args = np.random.default_rng(0), list(call.args)
            for place in sorted(self.data):
                if place < len(args) and isinstance(args[place], np.ndarray):
                    args[place] = args[place] + direction * rng.uniform(-1e-10, 1e-10, args[place].shape)
            yield replace(call, args=tuple(args))

    def _is_beyond_doubt(self, probe: Call) -> bool:
        """Whether all right answers agree here, and the input is not at a tie or nearly singular."""
        bank, loose = self.suite.bank, loosened(probe.tolerance)
        others = [self.suite.function_of(entry) for entry in bank.alternatives(self.name)]

        def results() -> Iterator[Any]:
            # Exact ties among single numbers are cases that a task defines.
            if any(np.ndim(value) for value in probe.args):
                yield from (result_of(probe.reference, near) for near in self.nudged(probe))
            if solution := self.solution:
                key = (self.suite, self.name)
                yield remembered(key, probe, lambda: solution.ask("call", self.name, *probe.args))
            # One that cannot run outside the notebook, or takes too long, has no say.
            yield from (value for other in others if (value := result_of(other, probe)) is not FAILED)

        return all(
            value is not FAILED and not compare.difference(value, probe.expected, loose)
            for value in results()
        )


def loosened(tolerance: Tolerance) -> Tolerance:
    """A difference past this shows in four digits."""
    return replace(tolerance, rtol=max(tolerance.rtol, 2e-3), atol=max(tolerance.atol, 1e-3), explains=False)


def parts_of(value: Any, call: Call) -> Parts | None:
    """The value as one array, or as several where the right result has several parts."""
    is_sequence = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    is_split = is_sequence and (isinstance(call.expected, tuple) or isinstance(value, tuple))
    if is_split and len(value) > 8:
        return None
    parts = [compare.numbers(part) for part in (value if is_split else [value])]
    return None if any(part is None for part in parts) else tuple(p for p in parts if p is not None)


def same(got: Parts | None, predicted: Parts | None) -> bool:
    if not got or not predicted or len(got) != len(predicted):
        return False
    with np.errstate(all="ignore"):
        return all(
            a.shape == b.shape
            and bool((abs(a - b) <= 1e-4 * abs(b) + 1e-7).all())
            and bool(np.isfinite(b).all())
            for a, b in zip(got, predicted, strict=True)
        )


def attempt(function: Callable[..., Any], *args: Any) -> Any:
    """Most guesses do not fit most shapes."""
    try:
        with np.errstate(all="ignore"):
            return function(*args)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError):
        return FAILED


def _are_enough(observed: list[tuple[Call, Parts]]) -> bool:
    """Whole numbers and single numbers agree by chance too easily."""
    wrong = [got for call, got in observed if call.is_wrong]
    return (
        len(wrong) >= ENOUGH_WRONG
        or sum(int(np.count_nonzero(part % 1)) for got in wrong for part in got) >= 3
    )


def _is_finite(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_finite, value))
    if value is FAILED or holds(value, is_labelled):
        return value is not FAILED
    array = compare.numbers(value)
    return array is None or bool((abs(array) < 1e6).all())
