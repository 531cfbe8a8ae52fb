"""What is known of one wrong answer: its hidden calls, and its results on small made-up inputs."""

import ast
import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.calls import Call, Remote, Tried
from autograder.judge.compare import Tolerance
from autograder.judge.edits.watched import Watched
from autograder.judge.effects import Observed, Raises
from autograder.judge.errors import Fault
from autograder.judge.hints.made_up import like_checks, made_up, with_results
from autograder.judge.hints.solution import Solution, compared_with
from autograder.judge.hints.source import Source
from autograder.judge.hints.trusted import FAILED, result_of
from autograder.judge.hints.wrong_answer import WrongAnswer
from autograder.sandbox.host.session import Stopped
from autograder.sandbox.shared.frames import holds, is_labelled
from autograder.sandbox.shared.uses import TEST

# Probing ends once the answer has been wrong this often, in at least this many tries.
ENOUGH_WRONG, ENOUGH_TRIES = 4, 10
# How often the answer may be called. One that is slow in itself is stopped sooner, by what the sandbox
# charges it, and that leaves out any wait for a busy machine.
MAX_REQUESTS, MAX_CHARGED = 3000, 8
# A result is huge if it has more entries than so many, and so many times those of its input and right result.
# Huge results are kept and compared like any other, but only until they add up to the last number.
FREE_ENTRIES, TIMES_THE_ENTRIES, MAX_HUGE_ENTRIES = 2_000, 20, 1_000_000
Parts = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Hint:
    # For the class report.
    pattern: str
    sentence: str
    # Whether it is made of the bank's hints.
    is_known: bool = False
    # Whether it leaves some wrong value of the result unexplained.
    is_partial: bool = False
    # What to look at. Unlike the sentence it claims nothing, and two hints may share it.
    advice: str = ""


class Evidence:
    """`hidden` are the calls that the checks made, and `failed` the wrong ones. `probes` are made up."""

    def __init__(self, answer: WrongAnswer) -> None:
        suite, name, trials, solution = answer.suite, answer.name, answer.trials, answer.solution
        self.suite, self.name, self.trials, self.solution = suite, name, trials, solution
        self.answer, self.unseen = answer, answer.unseen
        self._requests, self._charged_before = 0, self.unseen.charged
        self._huge_entries = 0
        # Whether the fork has been given a hidden input. From then on it may put no number in a hint.
        self.has_seen_hidden = False
        self._has_hung = self._ran_edits = False
        self._view: Callable[[Any], Any] | None = None
        self.alternatives = [suite.function_of(entry) for entry in suite.bank.alternatives(name)]
        compared = [call for t in trials for call in t.calls if call.reference and not call.is_plot]
        if solution and not compared:
            compared = compared_with(Solution(suite, name, solution), trials, self.alternatives)
        failed = [call for call in compared if call.is_wrong]
        # Of an object's methods, only the first that failed.
        member = failed[0].member if failed else ""
        self.hidden = [call for call in compared if call.member == member]
        self.failed = [call for call in failed if call.member == member]
        self.is_function = not member
        first = next((call for call in failed[:1] if call.returned), None)
        # What the comparison said of the first wrong result.
        self.first_difference = first and first.difference(first.got, first.expected)
        # The places of those values in the result that a hint has explained.
        self.explained: set[int] = set()
        # Whether to try every made-up input. Set it before `probes` is read.
        self.is_thorough = False

    def close(self) -> None:
        if self.has_seen_hidden or self._ran_edits:
            self.unseen.close()

    @property
    def has_numbers(self) -> bool:
        """Whether a failed call has just one right result, made of numbers, to relate the answer's to."""
        plain = (
            not call.effects and call.use != TEST and parts_of(call.expected, call) for call in self.failed
        )
        return bool(self.failed and self.answer.is_strict and all(plain))

    @cached_property
    def source(self) -> Source | None:
        if self.answer.is_tested:
            return Source.of_cell(self.name, self.unseen.program)
        return Source.of(self.name, self.unseen.program)

    @cached_property
    def right_code(self) -> str:
        """The solution and the alternatives, never to be quoted."""
        if not self.solution:
            return ""
        program, entries = self.solution.program, self.suite.bank.alternatives(self.name)
        return "\n".join([program.cells[program.places[self.name].defined_in], *(e.code for e in entries)])

    @cached_property
    def definition(self) -> ast.FunctionDef | None:
        """The student's own `def`."""
        body = self.source.tree.body if self.source else []
        return next((n for n in body if isinstance(n, ast.FunctionDef) and n.name == self.name), None)

    @cached_property
    def names(self) -> list[str]:
        """The parameters as the student knows them."""
        count = max(len(call.args) for call in self.hidden)
        own = [each.arg[:40] for each in self.definition.args.args] if self.definition else []
        names = own if len(own) >= count else self.failed[0].parameters
        return [names[place] if place < len(names) else f"argument{place + 1}" for place in range(count)]

    @property
    def is_yes_or_no(self) -> bool:
        """Then a false repair easily gets a few results right by luck."""
        return {isinstance(call.expected, bool) and not call.use for call in self.failed} == {True}

    @cached_property
    def probes(self) -> list[Call]:
        """The answer's calls on small inputs whose right result is beyond doubt, smallest first."""
        if not (self.failed and self.is_function):
            return []
        probes: list[Call] = []
        wrong = 0
        self.is_thorough |= self.is_yes_or_no
        for blank in with_results(self.made_up()):
            if blank.is_stretched and wrong:
                break
            if not _is_moderate(blank.expected):
                continue
            if (probe := self.ask(blank)) is None:
                break
            if not probe.is_wrong:
                probes.append(probe)
            elif self.is_beyond_doubt(probe):
                probes.append(probe)
                # The very smallest inputs may raise, or broadcast, where those of the checks did not.
                wrong += bool(probe.raised) == bool(self.failed[0].raised)
            if wrong >= ENOUGH_WRONG and len(probes) >= ENOUGH_TRIES and not self.is_thorough:
                break
        return probes

    def made_up(self) -> Iterator[Call]:
        """Calls on small inputs that have yet to be made."""
        shown = "\n".join(self.unseen.program.cells)
        if self.answer.is_tested:
            return filter(
                self.answer.may_show, made_up(self.answer.public, self.hidden, shown, self.right_code)
            )
        return iter(like_checks(self.failed, self.hidden, shown, self.right_code))

    @cached_property
    def wrong_probes(self) -> list[Call]:
        return [probe for probe in self.probes if probe.is_wrong]

    def is_made_up(self, call: Call) -> bool:
        return any(call is probe for probe in self.probes)

    @cached_property
    def telling_call(self) -> Call | None:
        """A call that fails as the checks did: if possible a made-up one, with sizes that all differ."""

        def merit(call: Call) -> tuple[int, ...]:
            lengths = [length for value in call.args for length in shape_of(value)]
            return -lengths.count(1), len(set(lengths))

        if self.failed:
            how = self.how_it_failed(self.failed[0])
            alike = [probe for probe in self.wrong_probes if self.how_it_failed(probe) == how]
            return max(alike, key=merit, default=self.failed[0])
        call = next((trial.calls[-1] for trial in self.trials if trial.failure and trial.calls), None)
        if not (call and self.solution) or call.use:
            return None
        # Of the solution's result, only the shape is sure to be the right one.
        return replace(call, expected=result_of(Solution(self.suite, self.name, self.solution), call))

    def how_it_failed(self, call: Call) -> Any:
        return call.raised and Fault.read(call.raised.detail, self.unseen.program.cells).place

    def ask(self, call: Call, edited: str | None = None, most_steps: int = 0) -> Call | None:
        """The call as the student's code, or an edited copy, answers it. None if hung or too huge."""
        try:
            answered = call.answered_by(self._answer(edited, most_steps))
        except Stopped:
            return None
        entries = _entries_in(answered.got) if call.reference else 0
        if entries <= FREE_ENTRIES or entries <= TIMES_THE_ENTRIES * _entries_in((call.args, call.expected)):
            return answered
        self._huge_entries += entries
        return answered if self._huge_entries <= MAX_HUGE_ENTRIES else None

    def check(self, edited: str, most_steps: int) -> Iterator[Tried]:
        """The hidden checks, run on an edited copy."""
        self.allow_hidden_inputs()
        return self.suite.run(self.name, self._answer(edited, most_steps), self.answer.seed)

    def effort(self) -> list[int]:
        """The work of edited copies since this was last asked, and the lines that the last one reached."""
        return [max(int(count), 0) for count in self._request("effort")]

    def watch(self, calls: list[Call]) -> Watched | None:
        """What the student's expressions held in the first of these calls to go wrong, or else the last."""
        if not self.source or self._has_hung:
            return None
        if not all(map(self.is_made_up, calls)):
            self.allow_hidden_inputs()
        request = partial(self._request, "watch", self.name, self.source.text.decode())
        for call in calls:
            args, kwargs = copy.deepcopy((call.args, call.kwargs))
            watched = Watched.read(request(*([call.use] if call.use else []), *args, **kwargs))
            if watched.failed_at or (watched.not_finite_at and not calls[-1].raised):
                break
        return watched

    def _answer(self, edited: str | None, most_steps: int) -> Remote:
        self._ran_edits |= edited is not None
        request = ("call", self.name) if edited is None else ("call_edited", self.name, edited, most_steps)
        view = self._view or (lambda value: value)
        return Remote(lambda *args, **kwargs: view(self._request(*request, *args, **kwargs)))

    def _request(self, /, *args: Any, **kwargs: Any) -> Any:
        """Once the code has hung or used up its share, nothing more is run."""
        self._requests += 1
        is_slow = self.unseen.charged - self._charged_before > MAX_CHARGED
        if self._has_hung or is_slow or self._requests > MAX_REQUESTS:
            raise Stopped("time")
        try:
            return self.unseen.ask(*args, **kwargs)
        except Stopped:
            self._has_hung = True
            raise

    @property
    def is_repacked(self) -> bool:
        return self._view is not None

    def look_through(self, view: Callable[[Any], Any]) -> None:
        """From now on, take each of the answer's results to be what `view` makes of it."""

        def viewed(calls: list[Call]) -> list[Call]:
            return [replace(call, got=view(call.got)) if call.returned else call for call in calls]

        self._view, self.hidden, self.probes = view, viewed(self.hidden), viewed(self.probes)
        self.failed = [call for call in self.hidden if call.is_wrong]
        for stale in "wrong_probes", "observed", "telling_call":
            vars(self).pop(stale, None)

    def to_vary(self) -> list[Call]:
        """A few wrong calls, made-up and hidden, whose arguments are plain data."""
        probes = sorted(self.wrong_probes, key=lambda probe: -sum(np.prod(shape_of(a)) for a in probe.args))
        hidden = [call for call in self.hidden_to_confirm() if call.key and not call.kwargs]
        calls = hidden[:3] + probes[:3] if hidden else []
        # The first is tried alone before the rest, and a result of zero would show nothing.
        return sorted(calls, key=lambda call: not all(p.any() for p in parts_of(call.expected, call) or ()))

    def to_repeat(self) -> list[Call]:
        """Calls to vary for a yes-or-no question, the wrong ones first."""
        calls = self.probes if self.wrong_probes else self.hidden_to_repeat()
        return sorted((call for call in calls if call.returned), key=lambda call: not call.is_wrong)

    def hidden_to_repeat(self) -> list[Call]:
        return [call for call in self.hidden_to_confirm() if call.returned]

    def hidden_to_confirm(self) -> list[Call]:
        """The failed hidden calls, which can only confirm a guess or rule it out."""
        self.allow_hidden_inputs()
        return self.failed if self.is_function else []

    def allow_hidden_inputs(self) -> None:
        """From now on the fork may know a hidden input, so it answers only yes-or-no questions."""
        assert "probes" in vars(self), "the made-up inputs go first"
        self.has_seen_hidden = True

    @cached_property
    def observed(self) -> list[tuple[Call, Parts]]:
        """Every numeric result, the wrong ones first. Empty if they are too few to prove a relation."""
        hidden = [(call, parts_of(call.got, call)) for call in self.hidden if call.returned]
        if any(got is None for _, got in hidden) or not any(call.is_wrong for call, _ in hidden):
            return []
        seen = [(call, parts_of(call.got, call)) for call in self.probes if call.returned] + hidden
        numeric = [(call, got) for call, got in seen if got and parts_of(call.expected, call)]
        # Among whole numbers, the few calls that did not raise could fit anything.
        if any(call.raised for call in self.failed + self.wrong_probes) and not _fractions(numeric):
            return []
        return sorted(numeric, key=lambda pair: not pair[0].is_wrong) if _are_enough(numeric) else []

    def always(self, predict: Callable[[Call], Any], where: Callable[[Call], bool] | None = None) -> bool:
        """Whether the answer's every result is the predicted one. `where` leaves out calls."""
        observed = [pair for pair in self.observed if where(pair[0])] if where else self.observed
        if not observed or (where and not _are_enough(observed)) or _are_constant(observed):
            return False
        return all(same(got, parts_of(attempt(predict, call), call)) for call, got in observed)

    @cached_property
    def float_places(self) -> set[int]:
        """The places of the arrays that may hold fractions. Indices and labels never do."""
        given = (pair for call in self.hidden for pair in enumerate(call.args))
        return {place for place, value in given if isinstance(value, np.ndarray) and value.dtype.kind == "f"}

    def nudged(self, call: Call) -> Iterator[Call]:
        """The call with its data moved a little, one way and then the other. That breaks a tie both ways."""
        for direction in (1, -1):
            rng, args = np.random.default_rng(0), list(call.args)
            for place in sorted(self.float_places):
                if place < len(args) and isinstance(args[place], np.ndarray):
                    args[place] = args[place] + direction * rng.uniform(-1e-10, 1e-10, args[place].shape)
            yield replace(call, args=tuple(args))

    def is_beyond_doubt(self, probe: Call) -> bool:
        """Whether all right answers agree here, and the input is not at a tie or nearly singular."""
        # The solution has been seen to raise here, as the tests expect on such inputs.
        if isinstance(probe.expected, Raises):
            return True
        # A check without a reference may accept several fits, and columns that repeat are what allows them.
        if isinstance(probe.reference, Solution) and any(map(_has_dependent_columns, probe.args)):
            return False
        loose, others = loosened(probe.tolerance), self.alternatives

        def results() -> Iterator[Any]:
            # Exact ties among single numbers are cases that a task defines.
            if any(map(shape_of, probe.args)):
                yield from (result_of(probe.reference, near) for near in self.nudged(probe))
            if self.solution:
                yield result_of(Solution(self.suite, self.name, self.solution), probe)
            # One that cannot run outside the notebook, or takes too long, has no say.
            yield from (value for other in others if (value := result_of(other, probe)) is not FAILED)

        loosely = replace(probe, tolerance=loose)
        return all(value is not FAILED and not loosely.differs(value, probe.expected) for value in results())


def loosened(tolerance: Tolerance) -> Tolerance:
    """A difference past this shows in four digits."""
    return replace(tolerance, rtol=max(tolerance.rtol, 2e-3), atol=max(tolerance.atol, 1e-3), explains=False)


def parts_of(value: Any, call: Call) -> Parts | None:
    """The value as one array, or as several where the right result has several parts."""
    if type(value) is np.ndarray and value.dtype == float and not isinstance(call.expected, tuple):
        return (value,)
    is_sequence = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    is_split = is_sequence and (isinstance(call.expected, tuple) or isinstance(value, tuple))
    if is_split and len(value) > 8:
        return None
    parts = [compare.numbers(part) for part in (value if is_split else [value])]
    return None if any(part is None for part in parts) else tuple(p for p in parts if p is not None)


def shape_of(value: Any) -> tuple[int, ...]:
    """Of a list of lists whose lengths differ, only its own length."""
    shape = attempt(np.shape, value)
    return (len(value),) if shape is FAILED else shape


def same(got: Parts | None, predicted: Parts | None) -> bool:
    if not got or not predicted or len(got) != len(predicted):
        return False
    for a, b in zip(got, predicted, strict=True):
        # Nearly every guess fails on its first number, which is far quicker to compare than all of them.
        if (a.shape != b.shape and a.size + b.size) or (a.size and not _is_near(a.item(0), b.item(0))):
            return False
        if a.size > 1:
            with np.errstate(all="ignore"):
                if not _is_near(a, b).all():
                    return False
    return True


def _is_near(got: Any, predicted: Any) -> Any:
    return (abs(got - predicted) <= 1e-4 * abs(predicted) + 1e-7) & (abs(predicted) < np.inf)


def attempt(function: Callable[..., Any], *args: Any) -> Any:
    """Most guesses do not fit most shapes."""
    try:
        with np.errstate(all="ignore"):
            return function(*args)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError):
        return FAILED


def _entries_in(value: Any) -> int:
    if isinstance(value, dict | Observed):
        value = list(value.items() if isinstance(value, dict) else vars(value).values())
    if isinstance(value, list | tuple | set):
        inner = (item for item in value if type(item) not in (int, float))
        return len(value) + sum(map(_entries_in, inner))
    if isinstance(value, np.ndarray) or is_labelled(value):
        return math.prod(filter(None, value.shape))
    return len(value) if isinstance(value, str) else 0


def _are_constant(observed: list[tuple[Call, Parts]]) -> bool:
    """Whether all entries of all results are one number. Any slip that wipes out the data would fit that."""
    return len(np.unique(np.concatenate([part.ravel() for _, got in observed for part in got]))) == 1


def _are_enough(observed: list[tuple[Call, Parts]]) -> bool:
    """Whole numbers and single numbers agree by chance too easily."""
    wrong = [(call, got) for call, got in observed if call.is_wrong]
    return len(wrong) >= ENOUGH_WRONG or _fractions(wrong) >= 3


def _fractions(observed: list[tuple[Call, Parts]]) -> int:
    return sum(int(np.count_nonzero(part % 1)) for _, got in observed for part in got)


def _has_dependent_columns(value: Any) -> bool:
    is_table = isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "if"
    return bool(is_table and np.linalg.matrix_rank(value - value.mean(axis=0)) < value.shape[1])


def _is_moderate(value: Any) -> bool:
    """Whether it is a result with no NaN, and no number too large to work out by hand."""
    if isinstance(value, tuple):
        return all(map(_is_moderate, value))
    if value is FAILED or holds(value, is_labelled):
        return value is not FAILED
    array = compare.numbers(value)
    return array is None or bool((abs(array) < 1e6).all())
