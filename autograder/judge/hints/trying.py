"""Tries edited copies of an answer, says how well each does, and counts the work."""

from collections.abc import Iterable
from typing import NamedTuple

from autograder.judge.calls import Call, Tried
from autograder.judge.hints.closeness import RIGHT_FORM, closeness
from autograder.judge.hints.evidence import Evidence, parts_of, same

# Work is counted in lines run and functions called. A request to the fork costs some, however little it does.
WORK_OF_A_REQUEST = 1_000
# The lines that a copy may run in one call: so many, and so many times those of the answer itself.
FREE_STEPS, TIMES_THE_STEPS, STEPS_IN_A_CHECK = 4_000, 4, 400_000
# How many calls measure a copy's progress, and how many copies that do well on them get all the checks.
MAX_CASES, MAX_CHECKED = 10, 12


class Outcome(NamedTuple):
    # The call that the copy still fails. None if it is mended.
    call: Call | None
    # The calls that it is known to get right, by their place among the cases.
    right: frozenset[int] = frozenset()
    # How far it came in the call that it fails.
    progress: tuple[float, ...] = ()

    @property
    def merit(self) -> tuple[float, ...]:
        return len(self.right), *self.progress


class Trier:
    """Where a call has one right result, a copy is given that call first. Otherwise it gets the checks."""

    def __init__(self, evidence: Evidence, call: Call, steps: int) -> None:
        self._evidence, self._call = evidence, call
        self._steps = FREE_STEPS + TIMES_THE_STEPS * steps
        self.work, self._checks_left = 0, MAX_CHECKED
        self.is_by_call = not call.use and evidence.answer.is_strict
        is_compared = self.is_by_call and call.reference
        others = evidence.hidden if evidence.answer.is_tested or not evidence.wrong_probes else []
        others = [each for each in [*others, *evidence.probes] if each is not call] if is_compared else []
        wrong, right = ([each for each in others if each.is_wrong == flag] for flag in (True, False))
        wrong = wrong[: max(MAX_CASES // 2, MAX_CASES - len(right))]
        self.cases = [call, *wrong, *right][: MAX_CASES + 1]

    def unedited(self, code: str) -> Outcome | None:
        """None unless the copy fails as the answer did, or an edit would get credit that is not its own."""
        if not self.is_by_call:
            outcome = self._by_checks(code)
        elif not (again := self._ask(self._call, code)):
            return None
        elif again.reference:
            right = frozenset(place for place, case in enumerate(self.cases) if not case.is_wrong)
            # A fault that lasts from one call to the next shows only when the checks make them all.
            self.is_by_call = again.is_wrong
            outcome = self._failed(again, right) if again.is_wrong else self._by_checks(code)
        else:
            outcome = None if self._passes(code) else self._failed(again, frozenset())
        return outcome if outcome and outcome.call else None

    def outcome(self, code: str, before: Outcome) -> Outcome | None:
        """None if the copy is of no use."""
        if not self.is_by_call:
            return self._by_checks(code)
        if not (before.call and (after := self._ask(before.call, code))):
            return None
        if after.reference is None:
            # Only the checks can tell whether a random result is right.
            is_mended = is_another_result(after, self._call) and self._passes(code)
            return Outcome(None) if is_mended else self._failed(after, before.right)
        return self._failed(after, before.right) if after.is_wrong else self._on_other_cases(code, before)

    def trials(self, code: str) -> Iterable[Tried] | None:
        self._checks_left -= 1
        return self._evidence.check(code, STEPS_IN_A_CHECK) if self._checks_left >= 0 else None

    def spoils_nothing(self, code: str) -> bool:
        """Whether the copy is right in every call in which the answer was."""
        right = (call for call in self._evidence.hidden + self._evidence.probes if not call.is_wrong)
        return all((after := self._ask(call, code)) and not after.is_wrong for call in right)

    def _on_other_cases(self, code: str, before: Outcome) -> Outcome | None:
        right, failed = set(), None
        for place in sorted(range(len(self.cases)), key=lambda place: place not in before.right):
            if not (after := self._ask(self.cases[place], code)):
                return None
            if not after.is_wrong:
                right.add(place)
            elif place in before.right:
                # It has spoilt a call that was right, which a true repair seldom does.
                return self._failed(after, before.right - {place})
            else:
                failed = failed or self._failed(after, frozenset())
        if failed:
            return failed._replace(right=frozenset(right))
        # Tests may be weak, so a copy that passes them must also agree with the solution.
        for probe in (
            probe for probe in self._evidence.probes if not any(probe is case for case in self.cases)
        ):
            if not (after := self._ask(probe, code)) or after.is_wrong:
                return self._failed(after, frozenset(right)) if after else None
        if (trials := self.trials(code)) is None:
            return None
        if not (trial := next((trial for trial in trials if trial.failure), None)):
            return Outcome(None)
        last = trial.calls[-1] if trial.calls else None
        return self._failed(last, frozenset(right)) if last and last.reference and last.is_wrong else None

    def _by_checks(self, code: str) -> Outcome | None:
        for passed, trial in enumerate(self._evidence.check(code, self._steps)):
            self.work += WORK_OF_A_REQUEST * len(trial.calls)
            if trial.failure and not trial.calls:
                return None
            if trial.failure:
                last, (_, test_lines) = trial.calls[-1], self._count()
                near = closeness(last) if last.reference else float(last.returned)
                return Outcome(last, progress=(passed, len(trial.calls), test_lines, near))
        return Outcome(None)

    def _passes(self, code: str) -> bool:
        trials = self.trials(code)
        return trials is not None and not any(trial.failure for trial in trials)

    def _ask(self, call: Call, code: str) -> Call | None:
        self.work += WORK_OF_A_REQUEST
        return self._evidence.ask(call, code, self._steps)

    def _failed(self, call: Call, right: frozenset[int]) -> Outcome:
        lines, _ = self._count()
        return Outcome(call, right, (closeness(call), 0 if call.returned else lines))

    def _count(self) -> tuple[int, int]:
        work, lines, test_lines = self._evidence.effort()
        self.work += work
        return lines, test_lines


def is_another_result(after: Call, before: Call) -> bool:
    """Whether it has the right form, and is not what the answer gave."""
    if not after.returned or closeness(after) < RIGHT_FORM:
        return False
    if got := parts_of(after.got, after):
        return same(got, got) and not same(got, parts_of(before.got, after))
    return not before.returned or after.differs(after.got, before.got)
