"""Scores the answers in one notebook, so that one bug costs points once and our shortcuts cost none."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from autograder.judge.attempt import Scored, attempt
from autograder.judge.hints import WrongAnswer, add_hint
from autograder.judge.suite import Suite
from autograder.model.results import Outcome
from autograder.sandbox.host.session import Host, Session, Unloadable
from autograder.sandbox.host.top_down_session import TopDownSession
from autograder.sandbox.shared.obstacles import SLOW_STATEMENT, TOO_MANY_STOPS
from autograder.submission import code
from autograder.submission.programs import Programs

StandIns = tuple[str, ...]
_FEW = 10


class Scorer(contextlib.ExitStack):
    """Owns the forks of one notebook of one submission."""

    def __init__(self, suite: Suite, host: Host, programs: Programs, solved: Programs, seed: str) -> None:
        super().__init__()
        self.seed = seed
        self._suite, self._programs, self._rebuilt = suite, programs, programs.rebuilt
        # A hint may quote what the code returns, so only the forks that score have the withheld files.
        self._host_for_hints, self._host = host, replace(host, withheld=())
        # The solution runs in a fork of its own, so the student's code sees its results and never its code.
        self._solution, lean = (
            self.enter_context(Session(self._host, replace(program, stopped={})))
            for program in (solved.quick(), solved.lean)
        )
        self._stand_in = partial(lean.ask, "call_as_stand_in")
        self._sessions: dict[tuple[bool, StandIns, bool], Session] = {}

    def score(self, names: Iterable[str]) -> dict[str, Scored]:
        """The quick pass. `confirm` must come before any loss is charged, or a choice is accepted."""
        scored: dict[str, Scored] = {}
        for name in names:
            scored[name] = _best(self._tries(name, scored, partial(self._quickly, name)))
        return scored

    def confirm(self, scored: dict[str, Scored], names: Iterable[str]) -> None:
        """Run from the top for each of these whose verdict could be another in Jupyter."""
        doubtful = [name for name in names if self._is_doubtful(name, scored[name])]
        pauses = [(cells, name) for name in doubtful for cells in self._rebuilt.pauses[name]]
        for cells, name in sorted(pauses, key=lambda pause: pause[0]):
            if scored[name].verdict.outcome != "right" or self._is_a_choice(name, scored[name]):
                scored[name] = self._confirmed(name, cells, scored)
        for each in scored.values():
            each.verdict.stood_in = [
                name for name in each.verdict.stood_in if scored[name].verdict.outcome != "right"
            ]

    def again(self, name: str, before: Scored) -> Scored:
        """Repeat the try that gave this verdict."""
        if before.after_cells is None:
            return self._quickly(name, before.stand_ins)
        return self._from_the_top(name, before.after_cells, before.stand_ins)

    def add_hint(self, name: str, scored: Scored) -> None:
        if scored.verdict.outcome == "right":
            return
        # A hint may quote what the code returns, and so must not hold a solution's final answer.
        solutions = self._programs.assignment.solutions
        stand_ins = tuple(
            other for other in scored.stand_ins if code.takes_arguments(other, solutions[other])
        )
        if scored.after_cells is None:
            unseen = self._session(scored.with_experiments, stand_ins, for_hints=True)
        else:
            unseen = self._top_down_for_hints
            self._top_down_for_hints.turn_to(name, scored.after_cells, stand_ins)
        self_check = self._programs.self_check(name)
        answer = WrongAnswer(self._suite, name, scored.trials, unseen, self._solution, self_check, self.seed)
        add_hint(replace(answer, public=self._suite.shown_calls(name)), scored.verdict)

    def _confirmed(self, name: str, cells: int, scored: dict[str, Scored]) -> Scored:
        """Its score after so many cells as they were written or, if it takes arguments, the better of two."""
        before = scored[name]
        try:
            tried = self._tries(name, scored, partial(self._from_the_top, name, cells))
        except Unloadable:
            return replace(before, obstacle=TOO_MANY_STOPS)
        now = _best(tried)
        if now.verdict.outcome == "stopped":
            self._top_down.hung.setdefault(cells, []).append(name)
        # One try that met no obstacle shows that the loss is the answer's own.
        if not all(each.obstacle for each in tried):
            now.obstacle = None
        # The better of two values would be two tries at a choice.
        if now.values and (self._is_a_value(name) or self._is_a_choice(name, now)):
            return now
        # On a tie, an answer that ran says more than an error that only the quick pass met.
        is_clearer = now.verdict.outcome == "wrong" and before.verdict.outcome != "wrong"
        # But if its cell does not parse, what ran was some other version, such as an earlier draft.
        is_clearer &= before.is_defined or not any(fault.is_of_syntax for fault in before.faults)
        better = now if (now.verdict.score, is_clearer) > (before.verdict.score, False) else before
        return replace(better, obstacle=now.obstacle or before.obstacle)

    def _tries(self, name: str, scored: dict[str, Scored], run: Callable[[StandIns], Scored]) -> list[Scored]:
        """The answer as it is, and with the solution standing in for the earlier ones that it uses."""
        order = list(scored)
        earlier = {
            other: scored[other].verdict.outcome
            for other in order[: order.index(name) if name in scored else None]
        }
        tried = []
        for stand_ins in self._stand_ins_to_try(name, earlier):
            tried.append(found := run(stand_ins))
            found.stand_ins = stand_ins
            found.verdict.stood_in = [other for other in stand_ins if earlier[other] != "right"]
            if found.verdict.outcome == "right" or (found.verdict.outcome == "stopped" and not stand_ins):
                break
            if self._is_a_choice(name, found):
                break
        return tried

    def _stand_ins_to_try(self, name: str, earlier: dict[str, Outcome]) -> Iterator[StandIns]:
        def used(among: list[str]) -> StandIns:
            is_worth_asking = among and name in self._rebuilt.attempted
            reached = code.reached_from(name, self._programs.quick().cells) if is_worth_asking else ()
            reached = {*reached, *self._suite.answers_beside(name)} if is_worth_asking else ()
            return tuple(other for other in among if other in reached)

        wrong = used([other for other, outcome in earlier.items() if outcome != "right"])
        # Do not wait a second time for a function that is known to hang.
        as_it_is: list[StandIns] = [()] if all(earlier[other] != "stopped" for other in wrong) else []
        mended = [wrong] if wrong else []
        # A function goes first without the earlier bugs, so that on a tie the verdict describes its own.
        yield from as_it_is + mended if self._is_a_value(name) else mended + as_it_is
        # A right function can also be the cause, by returning a list where this one expects an array.
        if (everything := used(list(earlier))) != wrong:
            yield everything

    def _quickly(self, name: str, stand_ins: StandIns) -> Scored:
        scored = self._attempt(name, self._session(False, stand_ins))
        # The answer may use a value that a supplied experiment computes.
        undefined = {fault.name for fault in scored.faults if fault.kind == "NameError"}
        if undefined and undefined & code.assigned(self._rebuilt.with_experiments):
            again = self._attempt(name, self._session(True, stand_ins))
            again.with_experiments = True
            return _best([again, scored])
        return scored

    def _from_the_top(self, name: str, cells: int, stand_ins: StandIns) -> Scored:
        self._top_down.turn_to(name, cells, stand_ins)
        scored = self._attempt(name, self._top_down)
        scored.after_cells, scored.obstacle = cells, scored.obstacle or self._top_down.obstacle
        # An answer that never ends is itself why the statements that call it were stopped.
        if scored.verdict.outcome == "stopped" and scored.obstacle == SLOW_STATEMENT:
            scored.obstacle = None
        return scored

    def _attempt(self, name: str, session: Session) -> Scored:
        return attempt(self._suite, name, session, self.seed, name in self._rebuilt.attempted)

    def _is_a_value(self, name: str) -> bool:
        return not code.takes_arguments(name, self._programs.assignment.solutions[name])

    def _is_a_choice(self, name: str, scored: Scored) -> bool:
        is_variable = self._programs.lean.forms[name] == "variable"
        expected = [call.expected for trial in scored.trials for call in trial.calls if call.returned]
        if not self._is_a_value(name):
            # One function may hold the letters for several parts of a question.
            return bool(expected) and all(isinstance(each, str) and len(each) == 1 for each in expected)
        # A check that only tests properties expects no particular value.
        values = [each for each in expected if each is not None] or scored.values
        return any(_can_be_guessed(v, is_variable) for v in values)

    def _is_doubtful(self, name: str, scored: Scored) -> bool:
        is_right = scored.verdict.outcome == "right"
        if is_right and not self._is_a_choice(name, scored):
            return False
        independence = self._programs.independence
        # A name that the notebook binds somewhere was missing only because of how it was run.
        missing = [fault.name for fault in scored.faults if fault.kind == "NameError"]
        missing += [] if scored.is_defined else [name]
        # Memory may have been used up by later cells.
        return (
            not independence.holds_for(name)
            or any(not each or independence.is_bound(each) for each in missing)
            or any(fault.met_obstacle or fault.kind == "MemoryError" for fault in scored.faults)
        )

    def _session(self, with_experiments: bool, stand_ins: StandIns, for_hints: bool = False) -> Session:
        if (key := (with_experiments, stand_ins, for_hints)) not in self._sessions:
            is_whole = with_experiments or for_hints
            program = self._programs.quick(with_experiments) if is_whole else self._programs.lean
            host = self._host_for_hints if for_hints else self._host
            self._sessions[key] = self.enter_context(Session(host, program, stand_ins, self._stand_in))
        return self._sessions[key]

    @cached_property
    def _top_down(self) -> TopDownSession:
        return self._new_top_down(self._host)

    @cached_property
    def _top_down_for_hints(self) -> TopDownSession:
        session = self._new_top_down(self._host_for_hints)
        session.hung = self._top_down.hung
        return session

    def _new_top_down(self, host: Host) -> TopDownSession:
        programs = self._programs
        return self.enter_context(TopDownSession(host, programs.top_down, programs.too_new, self._stand_in))


def _can_be_guessed(value: object, is_variable: bool) -> bool:
    """A letter, a number or a few of them can. What a variable has computed from data cannot."""
    if isinstance(value, np.ndarray):
        return value.size <= _FEW and _can_be_guessed(value.tolist(), is_variable)
    if isinstance(value, list | tuple | set | frozenset | dict):
        items = value.values() if isinstance(value, dict) else value
        return len(value) <= _FEW and all(_can_be_guessed(item, is_variable) for item in items)
    if isinstance(value, float) and is_variable:
        return round(value, 2) == value or float(f"{value:.3g}") == value
    return isinstance(value, str | int | float | np.generic)


def _best(tried: list[Scored]) -> Scored:
    """The first of those that earn the most."""
    return max(tried, key=lambda scored: (scored.verdict.score, scored.verdict.outcome == "right"))
