"""Gives each failed test cell a hint about the answer that made it fail, and each answer's hint only once."""

import contextlib
import functools
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.errors import Held
from autograder.judge.hints.naming import in_a_row
from autograder.model.results import Verdict
from autograder.ordinary import messages
from autograder.ordinary.hints import halts
from autograder.ordinary.hints.bench import Bench, Solved
from autograder.ordinary.hints.exercise import Exercise
from autograder.ordinary.hints.grafts import Grafts, parts_tried_by
from autograder.ordinary.hints.inquiry import Inquiry
from autograder.ordinary.hints.sheet import Part, Sheet
from autograder.ordinary.run import Run
from autograder.sandbox.host.session import Stopped
from autograder.sandbox.shared.channel import Raised
from autograder.submission import code

# Of one test's answers, so many get a hint.
MAX_HINTED = 3
# Each set of failed tests has a bench of its own, and a worker keeps what it has learnt of so many.
MAX_KEPT = 128


class Blame(NamedTuple):
    parts: list[Part]
    # Whether the test was seen to pass with the solution's in their place.
    is_shown: bool = False


class Hinter:
    """For one master notebook, for as long as the worker lives. It keeps nothing of any student's."""

    def __init__(self, solved: Solved) -> None:
        self._solved = solved
        self._parts = [parts_tried_by(solved, number) for number in range(len(solved.tests))]
        variables = {each.name for parts in self._parts for each in parts if each.form == "variable"}
        self._bench = functools.lru_cache(MAX_KEPT)(functools.partial(Bench, solved))
        self._exercise = functools.lru_cache(MAX_KEPT)(functools.partial(Exercise, variables=variables))

    def add_hints(self, run: Run, files: dict[str, bytes], verdicts: dict[int, Verdict]) -> None:
        """`verdicts` are those of the tests that lost points, by their number."""
        sheet = Sheet(run.master, run.steps, files)
        blames = {number: self._blame(number, run, sheet, verdicts) for number in sorted(verdicts)}
        told: dict[Part, Verdict] = {}
        for number, blame in blames.items():
            if (verdict := verdicts[number]).outcome == "blank" or not blame.parts:
                continue
            at = run.tests[run.master.tests[number].key]
            where, error = messages.taken_apart(verdict, run.master, run.steps[at], at, run.reports[at])
            repeated = {part: told[part] for part in blame.parts if part in told}
            hints: dict[Part, Verdict] = {}
            for part in [each for each in blame.parts if each not in told][:MAX_HINTED]:
                # An error may be that of another answer.
                hinted = verdict.model_copy(update={"message": "" if blame.parts[1:] else error})
                if not self._calls_another(part, blame, sheet, number):
                    with forgiving():
                        self._explain(part, number, blames, run, sheet, hinted)
                if hinted.diagnosis != "none":
                    told[part] = hints[part] = hinted
            self._write(verdict, number, blame, hints, repeated, (error, where))

    def _write(
        self,
        verdict: Verdict,
        number: int,
        blame: Blame,
        hints: dict[Part, Verdict],
        repeated: dict[Part, Verdict],
        ending: tuple[str, str],
    ) -> None:
        said, names, own = [], _listed(blame.parts), self._own_parts(number)
        is_earlier = blame.is_shown and all(part not in own for part in blame.parts)
        if blame.is_shown and blame.parts[1:]:
            said.append(f"This test passes once {names} are replaced by right ones, and not with fewer.")
        elif is_earlier or (blame.is_shown and own[1:] and not hints):
            earlier = ", an earlier answer" * is_earlier
            said.append(f"The fault is in {names}{earlier}: with a right one in its place, this test passes.")
        if repeated:
            opening = "" if said else f"This test tries {_listed(repeated)} too. "
            said.append(f"{opening}See the hint on {_listed(repeated) if blame.parts[1:] else 'it'} above.")
        for part, hinted in hints.items():
            # An example names its own call, which may fail for the other answer's fault.
            is_unclear = blame.parts[1:] and not hinted.message.startswith((f"`{part.name}`", "For example"))
            said.append(f"About `{part.name}`: {hinted.message}" if is_unclear else hinted.message)
        if not said:
            return
        error, where = ending
        is_told = bool(hints) and (not blame.parts[1:] or any(error[:40] in each for each in said))
        verdict.message = " ".join(filter(None, [*said, "" if is_told else error, where]))
        found = [*hints.values(), *repeated.values()]
        if is_earlier:
            verdict.diagnosis, verdict.pattern = "pattern", f"rests on a fault in {names}"
        elif named := next((each for each in found if each.diagnosis != "example"), None):
            verdict.diagnosis, verdict.pattern = named.diagnosis, named.pattern
        elif found:
            verdict.diagnosis = "example"

    def _blame(self, number: int, run: Run, sheet: Sheet, lost: dict[int, Verdict]) -> Blame:
        parts = self._parts[number]
        if lost[number].outcome == "blank" or not parts[1:]:
            return Blame(parts)
        suspected = {part for each in lost if each < number for part in self._own_parts(each)}
        own = self._own_parts(number)
        with forgiving():
            if bench := next(self._sound_benches(tuple(parts), (number,)), None):
                with bench.on_answer(sheet, may_hang=lost[number].outcome == "stopped") as session:
                    grafts = Grafts(bench, sheet, session)
                    if found := grafts.at_fault({*suspected, *own}):
                        # That error is all that can be said, and once is enough.
                        is_one = found[1:] and _has_one_error(found, run)
                        return Blame(found[:1]) if is_one else Blame(found, is_shown=True)
        return Blame(own)

    def _explain(
        self, part: Part, number: int, blames: dict[int, Blame], run: Run, sheet: Sheet, verdict: Verdict
    ) -> None:
        piece = sheet.pieces[sheet.place_of(part, sheet.test_cells[number])]
        if piece.is_untouched:
            return
        if hint := halts.syntax_error(piece.source):
            verdict.diagnosis, verdict.pattern = "pattern", hint.pattern
            verdict.message = f"{verdict.message} {hint.sentence}".strip()
            return
        # Mended code must pass the tests that this answer failed, and those of its own that it passed.
        numbers = tuple(
            each
            for each in range(len(self._parts))
            if (part in blames[each].parts if each in blames else part in self._own_parts(each))
        )
        others = {other.name for each in numbers if each in blames for other in blames[each].parts} - {
            part.name
        }
        error = run.reports[run.tests[run.master.tests[number].key]].error
        kinds = set(error.kinds if error and not others else ())
        for bench in self._sound_benches((part,), numbers, frozenset(others)):
            with Inquiry(self._exercise(bench), sheet, verdict) as inquiry:
                if inquiry.explain(kinds):
                    return

    def _sound_benches(
        self, parts: tuple[Part, ...], numbers: tuple[int, ...], avoiding: frozenset[str] = frozenset()
    ) -> Iterator[Bench]:
        """The benches on which the solution passes these tests, the cheapest first."""
        for names, is_cut in dict.fromkeys(
            [(avoiding, True), (frozenset[str](), True), (frozenset[str](), False)]
        ):
            if (bench := self._bench(parts, numbers, names, is_cut)).cost is not None:
                yield bench

    def _own_parts(self, number: int) -> list[Part]:
        """Those that a test is for: the last answer's that it rests on."""
        return [part for part in self._parts[number] if part.key == self._parts[number][-1].key]

    def _calls_another(self, part: Part, blame: Blame, sheet: Sheet, number: int) -> bool:
        """Then its own fault cannot be told apart from the other's."""
        reached = code.reached_from(
            part.name, (each.source for each in sheet.pieces[: sheet.test_cells[number]])
        )
        return blame.is_shown and any(
            other.name in reached | {part.name} for other in blame.parts[: blame.parts.index(part)]
        )


def _listed(parts: Iterable[Part]) -> str:
    return in_a_row(dict.fromkeys(f"`{part.name}`" for part in parts))


def _has_one_error(parts: list[Part], run: Run) -> bool:
    """Whether they are all of one cell, which ended in an error."""
    ended = {
        step.cell.key
        for step, report in zip(run.steps, run.reports, strict=True)
        if step.cell and report.error
    }
    return len({part.key for part in parts}) == 1 and parts[0].key in ended


@contextlib.contextmanager
def forgiving() -> Iterator[None]:
    """The student's code, a busy machine or a fault of ours may stop one hint, and nothing else."""
    try:
        yield
    except (Held, Raised, Stopped):
        pass
    except Exception:
        logging.getLogger(__name__).exception("bvkit itself failed in a hint. The score stands.")
