"""Finds the few small edits that make the student's own code pass every check or test.

The student is told where each slip is and of what kind, and not what to write in its place.
"""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.judge.calls import Call
from autograder.judge.diagnosis import known_mistake
from autograder.judge.edits.kinds import (
    ADDED_CASES,
    BORROWED_PARTS,
    BY_TUNING,
    OF_LAYOUT,
    TELLING,
    VAGUE,
    Edit,
)
from autograder.judge.hints import flaws
from autograder.judge.hints.chance import may_be_chance
from autograder.judge.hints.closeness import closeness
from autograder.judge.hints.evidence import Evidence, Hint, parts_of, same
from autograder.judge.hints.naming import in_a_row
from autograder.judge.hints.source import Source
from autograder.judge.hints.suspects import Slip, Suspects, for_empty_argument, literal_answers
from autograder.judge.hints.trusted import result_of
from autograder.judge.hints.trying import Outcome, Trier, is_another_result

# The search is bounded by counting, so that every worker gives the same hint. See trying.py.
WORK_FOR_SINGLES, WORK_FOR_VAGUE, WORK_FOR_CHAINS, WORK_FOR_A_LINK = 250_000, 50_000, 250_000, 100_000
MAX_SLIPS = 3
# With fewer calls than this to get right, a formula can be made to fit by luck.
ENOUGH_CASES = 5
# A slip that is one of several must account for this many wrong calls.
ENOUGH_MENDED = 2
_ENTRY_BY_ENTRY = {"sqrt", "abs", "absolute", "log", "exp", "round", "floor", "ceil", "sign", "clip"}


class Copy(NamedTuple):
    """The answer with some slips mended, and how it did."""

    slips: tuple[Slip, ...]
    outcome: Outcome


def search(evidence: Evidence) -> "Search | None":
    source, call = evidence.source, evidence.telling_call
    trial = next((trial for trial in evidence.trials if trial.failure and trial.calls), None)
    if not (source and trial) or evidence.name in literal_answers(evidence.right_code):
        return None
    if evidence.is_yes_or_no and flaws.first(evidence):
        return None
    # A method's call makes sense only after those that built its object.
    calls = [call] if call and not call.use else trial.calls
    passing = next((each for each in [*evidence.probes, *evidence.hidden] if not each.is_wrong), None)
    # Edits borrow from the solution, so the fork may from now on put nothing in a hint.
    evidence.allow_hidden_inputs()
    if not (failing := evidence.watch(calls)):
        return None
    trier = Trier(evidence, calls[-1], failing.steps)
    if not (unedited := trier.unedited(source.text.decode())):
        return None
    contrast = evidence.watch([passing]) if passing and not passing.use else None
    suspects = Suspects(source, evidence.right_code, failing, contrast)
    return Search(evidence, source, trier, suspects, Copy((), unedited))


def _rewrites_a_line(slips: tuple[Slip, ...]) -> bool:
    """A borrowed part and one more edit can turn a line into the solution's, whatever its slips were."""
    edits = (slip[0] for slip in slips)
    return any(
        # It can also take over the work of a part in another line, which then seems not to belong.
        (a.kind in BORROWED_PARTS and (a.line == b.line or b.kind.endswith("too many")))
        # A whole borrowed value can make up for nearly any other change to a formula.
        or (a.kind == "a wrong value" and b.kind in BY_TUNING | BORROWED_PARTS | {"a wrong sign"})
        for a, b in itertools.permutations(edits, 2)
    )


class Search:
    def __init__(
        self, evidence: Evidence, source: Source, trier: Trier, suspects: Suspects, start: Copy
    ) -> None:
        self._evidence, self._source, self._trier, self._start = evidence, source, trier, start
        # The names that right answers use. If these are not known, none is taken to be foreign.
        self._usual = set(re.findall(r"\w+", evidence.right_code or source.text.decode()))
        # A loop over repeats can pass by weighting its turns, which is not the slip that was made.
        looped = {node.iter for node in source.parents if isinstance(node, ast.For | ast.comprehension)}
        # Whether there are too few calls to tell a true repair from a lucky one.
        is_thin = evidence.answer.is_tested and len(trier.cases) < ENOUGH_CASES
        # A few tests can pass by luck without a step that right answers have.
        self._slips = [
            slip
            for slip in suspects.ranked(is_thin)
            if not ((is_thin or slip[0].about[0] in looped) and self._removed(slip) & self._usual)
        ]
        self._reached = [s for s in self._slips if not trier.is_by_call or suspects.is_reached(s)]
        self._seen: set[str] = set()
        self._tried: list[Copy] = []
        # A repair that shows where the fault is, but little of what it is.
        self.place: Hint | None = None

    def one_edit(self) -> Hint | None:
        exact = (slip for slip in self._reached if slip[0].kind not in VAGUE | ADDED_CASES)
        return self._hint(self._extend(self._start, exact, WORK_FOR_SINGLES))

    def edit_and_mistake(self) -> Hint | None:
        """An edit that leaves a known mistake. Most kinds of edit could have made that mistake themselves."""
        evidence, suite, before = self._evidence, self._evidence.suite, self._start.outcome.call
        mistakes = [suite.function_of(entry) for entry in suite.bank.mistakes(evidence.name)]
        for (slip,), (after, *_) in self._tried if mistakes and self._trier.is_by_call else ():
            assert before and after
            lays_out = slip[0].kind in OF_LAYOUT and closeness(after) > closeness(before)
            is_foreign = (self._removed(slip) & _ENTRY_BY_ENTRY) - self._usual
            if not (lays_out or (is_foreign and is_another_result(after, before) and after.reference)):
                continue
            got = parts_of(after.got, after)
            if after.reference and not any(same(got, parts_of(result_of(m, after), after)) for m in mistakes):
                continue
            trials = list(self._trier.trials(self._code((slip,)) or "") or ())
            entry = known_mistake(suite, evidence.name, trials) if any(t.failure for t in trials) else None
            if entry and not may_be_chance(trials):
                sentence = f"There are two mistakes. First: {self._words(slip)} Second: {entry.hint}"
                return Hint(f"{slip[0].kind} + {entry.name}", sentence, is_known=True)
        return None

    def more_edits(self) -> Hint | None:
        """Several exact edits say more than one vague one, unless they are a way round it."""
        vague = [slip for kinds in (ADDED_CASES, VAGUE) for slip in self._reached if slip[0].kind in kinds]
        single = self._extend(self._start, [*self._for_empty(self._start), *vague], WORK_FOR_VAGUE)
        if single and single.slips[0][0].kind not in VAGUE:
            return self._hint(single)
        chain = self._chain(WORK_FOR_A_LINK if single else WORK_FOR_CHAINS, is_exact=bool(single))
        hint = self._hint(chain or single)
        self.place = hint if hint and hint.is_partial else None
        return None if self.place else hint

    def one_of_several(self) -> Hint | None:
        """Among the edits that have been tried, one that mends some calls and spoils none."""
        before = self._start.outcome.right
        helpful = [
            (len(outcome.right), slips[0])
            for slips, outcome in self._tried
            if len(slips) == 1 and slips[0][0].kind in TELLING and before <= outcome.right
        ]
        count, slip = max(helpful, key=lambda pair: pair[0], default=(0, ()))
        if count < len(before) + ENOUGH_MENDED or not self._trier.spoils_nothing(self._code((slip,)) or ""):
            return None
        outcome = "With that mended, it is right on more of the inputs that were tried, but not yet on all."
        return Hint(slip[0].kind, f"{self._words(slip)} {outcome}", is_partial=True)

    def _chain(self, work: int, is_exact: bool) -> Copy | None:
        """Builds on the copy that has done best, again and again."""
        # Among so many, one may pass by a trick, such as by removing a step that right answers have.
        fair = [
            s
            for s in self._slips
            if not self._removed(s) & self._usual and not (is_exact and s[0].kind in VAGUE)
        ]
        end, allowed = self._trier.work + work, set(fair)
        singles = [
            c for c in self._tried if c.slips[0] in allowed or c.slips[0][0].kind == "an empty argument"
        ]
        waiting = [copy for copy in singles if copy.outcome.merit > self._start.outcome.merit]
        while waiting and self._trier.work < end:
            best = max(waiting, key=lambda copy: (copy.outcome.merit, -len(copy.slips)))
            waiting = [copy for copy in waiting if copy is not best]
            count, has_vague = len(self._tried), any(slip[0].kind in VAGUE for slip in best.slips)
            others = [*self._for_empty(best), *(s for s in fair if not (has_vague and s[0].kind in VAGUE))]
            if mended := self._extend(best, others, min(WORK_FOR_A_LINK, end - self._trier.work)):
                return self._without_spare_slips(mended)
            if len(best.slips) + 1 < MAX_SLIPS:
                waiting += [
                    c
                    for c in self._tried[count:]
                    if len(c.outcome.right) > len(best.outcome.right)
                    or (
                        best.outcome.call
                        and not best.outcome.call.returned
                        and c.outcome.merit > best.outcome.merit
                    )
                ]
        # Two slips in one formula may show no progress until both are mended.
        before = self._start.outcome.call
        moving = [
            c
            for c in singles
            if before
            and c.outcome.call
            and self._trier.is_by_call
            and c.slips[0][0].kind not in VAGUE
            and len(c.outcome.right) >= len(self._start.outcome.right)
            and c.outcome.call.args is before.args
            and is_another_result(c.outcome.call, before)
        ]
        for at, copy in enumerate(moving):
            if mended := self._extend(
                copy, (other.slips[0] for other in moving[:at]), end - self._trier.work
            ):
                return mended
        return None

    def _extend(self, copy: Copy, slips: Iterable[Slip], work: int) -> Copy | None:
        """The first copy with one more slip mended that passes."""
        end = self._trier.work + work
        for slip in slips:
            if self._trier.work >= end:
                break
            more = (*copy.slips, slip)
            if any((slip[0].kind, slip[0].about) == (other[0].kind, other[0].about) for other in copy.slips):
                continue
            if self._evidence.answer.is_tested and _rewrites_a_line(more):
                continue
            if self._changes_method(more):
                continue
            if not (code := self._code(more)) or code in self._seen:
                continue
            self._seen.add(code)
            if outcome := self._trier.outcome(code, copy.outcome):
                if not outcome.call:
                    return Copy(more, outcome)
                self._tried.append(Copy(more, outcome))
        return None

    def _changes_method(self, slips: tuple[Slip, ...]) -> bool:
        """A function that no right answer uses can do the work of two sound steps, which then seem slips."""
        edits = [slip[0] for slip in slips]
        return any(edit.kind.endswith("too many") for edit in edits) and any(
            edit.kind == "a wrong function" and edit.swap[1] not in self._usual for edit in edits
        )

    def _without_spare_slips(self, copy: Copy) -> Copy:
        """An edit that seemed to help may have been made needless by a later one."""
        for spare in copy.slips[:-1]:
            rest = tuple(slip for slip in copy.slips if slip is not spare)
            outcome = self._trier.outcome(self._code(rest) or "", self._start.outcome)
            if outcome and not outcome.call:
                copy = Copy(rest, outcome)
        return copy

    def _for_empty(self, copy: Copy) -> Iterator[Slip]:
        call: Call | None = copy.outcome.call
        if call and call.reference and self._trier.is_by_call and self._evidence.definition:
            yield from for_empty_argument(self._source, self._evidence.definition, call)

    def _code(self, slips: Iterable[Slip]) -> str | None:
        return self._source.spliced(tuple(s for slip in slips for edit in slip for s in edit.splices))

    def _removed(self, slip: Slip) -> set[str]:
        """The function whose call it removes, if it does."""
        edit: Edit = slip[0]
        return (
            {edit.swap[0]}
            if edit.kind == "a step too many" and isinstance(edit.about[0], ast.Call)
            else set()
        )

    def _words(self, slip: Slip) -> str:
        first, *others = slip
        words = f"In line {first.line}, {first.slip(self._source)}."
        if isinstance(first.about[0], ast.arg):
            return f"Your {first.slip(self._source).removeprefix('the ')}."
        lines = [str(line) for line in dict.fromkeys(edit.line for edit in others) if line != first.line]
        if lines:
            listed = f"{'lines' if lines[1:] else 'line'} {in_a_row(lines)}"
            return f"{words} There is a slip of the same kind in {listed}."
        return words + " That line has this slip more than once." * bool(others)

    def _hint(self, copy: Copy | None) -> Hint | None:
        if not copy:
            return None
        evidence, slips = self._evidence, sorted(copy.slips, key=lambda slip: slip[0].splices)
        places = sum(map(len, slips))
        that = "all that" if evidence.is_repacked or places > 2 else "both" if places == 2 else "that"
        form = evidence.unseen.program.forms[evidence.name]
        answer = form if form in ("function", "class") else "code"
        judge = "its tests" if evidence.answer.is_tested else "every check"
        return Hint(
            " + ".join(sorted({slip[0].kind for slip in slips})),
            f"{' '.join(map(self._words, slips))} With {that} mended, your {answer} passes {judge}.",
            is_partial=any(slip[0].kind in VAGUE for slip in slips),
        )
