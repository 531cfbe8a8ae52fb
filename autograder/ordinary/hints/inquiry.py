"""Finds what can be said of one wrong answer, given a test that it failed."""

import ast
import contextlib
import difflib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from autograder.judge.calls import Call, Remote, Tried, Wrong
from autograder.judge.effects import Observed, Raises, can_change
from autograder.judge.hints import WrongAnswer, add_hint
from autograder.judge.hints.evidence import Hint
from autograder.model.results import Verdict
from autograder.ordinary.hints import differences, examples, halts
from autograder.ordinary.hints.bench import Endless, Rationed
from autograder.ordinary.hints.exercise import Exercise, is_plain
from autograder.ordinary.hints.grafts import Grafts
from autograder.ordinary.hints.sheet import Sheet
from autograder.sandbox.host.session import Stopped
from autograder.sandbox.inside.hints.changes import changed
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.uses import TEST
from autograder.submission import code
from autograder.syntax.names import words_in

# Of the results that differ from the solution's, so many are offered to the tests one by one.
MAX_OFFERED = 4
# Once so many of the tests' calls have had to be cut short, the rest are not made.
MAX_ENDLESS = 3
_EFFECTS = {
    "arguments": Hint(
        "changes its argument",
        "Your function changes what it is given. The test passes if it is handed a copy, so leave the "
        "caller's data as it was.",
    ),
    "printed": Hint(
        "prints something", "Your function prints something. The test passes once that is silenced."
    ),
}


class Inquiry(contextlib.ExitStack):
    """It has two forks. `_seen` gets the hidden tests and files, so only `_unseen` may be quoted."""

    def __init__(self, exercise: Exercise, sheet: Sheet, verdict: Verdict) -> None:
        super().__init__()
        self._exercise, self._name, self._tests = exercise, exercise.name, exercise.bench.tests
        self._verdict, self._sheet, self._kind = verdict, sheet, ""
        on_answer = partial(exercise.bench.on_answer, sheet, may_hang=verdict.outcome == "stopped")
        self._seen: Rationed = self.enter_context(on_answer())
        self._unseen: Rationed = self.enter_context(on_answer(is_quoted=True))
        self.callback(exercise.close)
        self._function = Remote(partial(self._seen.ask, "call", self._name))

    def explain(self, kinds: set[str]) -> bool:
        """False if it does not fail here as it did in grading, with one of these `kinds` of error."""
        if self._verdict.outcome == "stopped" and self._exercise.bench.is_heavy:
            return True
        try:
            kind = self._kind = self._seen.ask("failure", self._name, self._tests)
        except Endless as stop:
            if self._verdict.outcome == "stopped":
                self._explain_endless(stop)
            return True
        if not kind or self._verdict.outcome == "stopped" or (kinds and kind not in kinds):
            return False
        verdict, exercise = self._verdict, self._exercise
        trials, is_strict = self._trials()
        finding = None if trials else self._finding()
        # The smallest edit to a stated value would spell out the right one.
        if not exercise.is_stated:
            self._add_general_hint(verdict, trials, is_strict)
        if verdict.diagnosis not in ("none", "example"):
            # A difference in form stands in for the example that a value cannot have.
            verdict.message += f" {finding.sentence}" if finding and exercise.is_value else ""
        elif finding := finding or self._method_at_fault():
            verdict.diagnosis, verdict.pattern = "pattern", finding.pattern
            verdict.message = f"{finding.sentence} {verdict.message}".strip()
        if exercise.may_have_example and not re.search(r"(?i)\bfor example\b", verdict.message):
            self._unseen.close()
            self._unseen.runs += 1
            if example := examples.from_released_code(exercise, self._unseen):
                verdict.message = f"{verdict.message} {example}".strip()
                verdict.diagnosis = "example" if verdict.diagnosis == "none" else verdict.diagnosis
        return True

    def _add_general_hint(self, verdict: Verdict, trials: list[Tried], is_strict: bool) -> None:
        exercise = self._exercise
        if not trials and exercise.bench.is_heavy and self._kind == "AssertionError":
            # It has just been seen to fail.
            trials = [
                Tried([Call((self._tests,), {}, use=TEST, expected=True, got=False, returned=True)], Wrong())
            ]
        trials = trials or [next(exercise.run(self._name, self._function, ""))]
        if any(each.failure for each in trials):
            answer = WrongAnswer(
                exercise,
                self._name,
                trials,
                self._unseen,
                exercise.solution,
                public=exercise.lessons.public,
                is_strict=is_strict,
                is_tested=True,
                may_show=exercise.lessons.may_show,
            )
            add_hint(answer, verdict)

    def _trials(self) -> tuple[list[Tried], bool]:
        """The tests' calls, if some of them surely show the fault, and whether only one result is right."""
        lessons, answered, endless = self._exercise.lessons, dict[str, Call](), 0
        if lessons.keywords and self._parameters() != _parameters_of(self._exercise.definition):
            return [], False
        for digest, call in lessons.calls.items() if self._seen.state_of(self._name)[0] else ():
            try:
                answered[digest] = call.answered_by(self._function)
            except Endless:
                if (endless := endless + 1) == MAX_ENDLESS:
                    break
        wrong = {digest: call for digest, call in answered.items() if call.is_wrong}
        is_strict = lessons.is_strict and not self._may_be_right(wrong)
        if not is_strict:
            # No test takes an error, or nothing, for a result.
            wrong = {digest: call for digest, call in wrong.items() if call.raised or call.got is None}
        if not wrong or any(map(self._lacks_a_global, wrong.values())):
            return [], is_strict
        if self._passes_on_copies(wrong):
            return [], False
        kept = (call for digest, call in answered.items() if digest in wrong or not call.is_wrong)
        return [
            Tried([call], (call.raised or Wrong()) if call.is_wrong else None) for call in kept
        ], is_strict

    def _may_be_right(self, wrong: dict[str, Call]) -> bool:
        """Whether the tests look at one of these results, and accept it though it is not the solution's."""
        if any(isinstance(call.expected, Observed) for call in wrong.values()):
            return any(map(_differs_only_by_returning, wrong.values()))
        right = {
            digest: call.expected for digest, call in wrong.items() if not isinstance(call.expected, Raises)
        }
        offered = [digest for digest in right if wrong[digest].returned and is_plain(wrong[digest].got)]
        if not offered:
            return False
        passes = partial(self._seen.ask, "passes_with_results", self._name, self._tests)
        is_light = self._seen.runs > 4 * MAX_OFFERED
        # The answer's fork is open already, but will do only if the answer has no other fault.
        with contextlib.suppress(Endless):
            if is_light and passes(right):
                return any(
                    _is_accepted(passes, right, digest, wrong[digest].got) for digest in offered[:MAX_OFFERED]
                )
        offered = offered[: MAX_OFFERED if is_light else MAX_OFFERED // 2]
        return any(
            _is_accepted(self._exercise.passes_with, right, digest, wrong[digest].got) for digest in offered
        )

    def _passes_on_copies(self, wrong: dict[str, Call]) -> bool:
        """Then the tests accept these results, and mind only what the answer did to its arguments."""
        given = (each for call in wrong.values() for each in (*call.args, *call.kwargs.values()))
        if self._exercise.bench.is_heavy or not any(map(can_change, given)):
            return False
        with contextlib.suppress(Endless):
            return self._seen.ask("passes_with_change", self._name, self._tests, "arguments") is True
        return False

    def _lacks_a_global(self, call: Call) -> bool:
        """A test may set it before the call, and then the error is not the one that cost the marks."""
        is_local = Raises("UnboundLocalError").is_met_by(call.raised)
        return Raises("NameError").is_met_by(call.raised) and not is_local and self._kind != "NameError"

    def _finding(self) -> Hint | None:
        """What `judge.hints` cannot see, since it is in no call's result."""
        exercise = self._exercise
        with contextlib.suppress(Raised, Stopped):
            is_defined, error = self._seen.state_of(self._name)
            if error or not is_defined:
                return None if error else self._misnamed()
            if exercise.is_value:
                # A cell that ended in an error has left its variables half made.
                if self._verdict.outcome == "error":
                    return None
                value = self._unseen.ask("call", self._name)
                return differences.in_form(exercise, value) if is_plain(value) else None
            if missing := self._missing_method():
                return missing
            own = self._parameters()
            for keyword in sorted(exercise.lessons.keywords & exercise.bench.solved.words):
                if own is not None and keyword not in own and self._kind == "TypeError":
                    sentence = (
                        f"The test passes `{keyword}` by name, and your `def` line has no such parameter."
                    )
                    return Hint("has other parameters than those given", sentence)
            for effect, hint in (
                _EFFECTS.items() if exercise.part.form == "function" and not exercise.bench.is_heavy else ()
            ):
                if self._seen.ask("passes_with_change", self._name, self._tests, effect) is True:
                    return hint
        return None

    def _misnamed(self) -> Hint | None:
        pieces = self._sheet.pieces
        if self._name in code.assigned(piece.source for piece in pieces):
            return None
        own = code.assigned(piece.source for piece in pieces if piece.key == self._exercise.part.key)
        unasked = {name.lower(): name for name in sorted(own - self._exercise.bench.solved.words)}
        if not (near := difflib.get_close_matches(self._name.lower(), unasked, 1, 0.75)):
            return None
        sentence = f"Your cell sets `{unasked[near[0]][:60]}`, but the test looks for `{self._name}`."
        return Hint("gives the answer another name", sentence)

    def _missing_method(self) -> Hint | None:
        """One that the student has been told of, or that Python calls, as `len` does."""
        own, right = self._definition(), self._exercise.definition
        if not (isinstance(own, ast.ClassDef) and isinstance(right, ast.ClassDef)):
            return None
        # A base or a decorator may supply it.
        if own.bases or own.decorator_list or self._kind not in ("TypeError", "AttributeError"):
            return None
        written = words_in("\n".join(piece.source for piece in self._sheet.pieces if piece.role == "own"))
        has = {node.name for node in ast.walk(own) if isinstance(node, ast.FunctionDef)}
        for name in (each.name for each in right.body if isinstance(each, ast.FunctionDef)):
            is_special = name.startswith("__") and name.endswith("__") and name != "__init__"
            is_lacking = name not in (written if is_special else has | _stored_in(own))
            is_known = is_special or (name in self._exercise.bench.solved.words and name[0] != "_")
            if is_lacking and is_known and self._exercise.failure_without(name) == self._kind:
                sentence = f"Your class has no method `{name}`, which the test needs."
                return Hint(f"lacks the method `{name}`", sentence)
        return None

    def _method_at_fault(self) -> Hint | None:
        part = self._exercise.part
        if part.form != "class":
            return None
        with contextlib.suppress(Raised, Stopped):
            methods = Grafts(self._exercise.bench, self._sheet, self._seen).methods_at_fault(part)
            if methods:
                named = " or ".join(f"`{method}`" for method in methods[:3])
                sentence = f"Look at the method {named}. With a right one in place of yours, the test passes."
                return Hint(f"has a fault in the method {named}", sentence)
        return None

    def _explain_endless(self, stop: Endless) -> None:
        verdict = self._verdict
        if not (found := halts.endless_loop(stop, self._seen.program.cells)):
            return
        (loop, hint), stopped = found, verdict.message.removesuffix(" Look for a loop that never ends.")
        verdict.diagnosis, verdict.pattern, verdict.message = (
            "pattern",
            hint.pattern,
            f"{hint.sentence} {stopped}",
        )
        example = halts.endless_example(self._exercise, self._unseen)
        slip = Verdict(score=0, max=0, outcome="wrong")
        verdict.message = " ".join(filter(None, [hint.sentence, example, stopped]))
        # Only that kind of loop is sure to be cut short in an edited copy.
        if isinstance(loop, ast.While):
            self._add_general_hint(
                slip, [Tried([Call((self._tests,), {}, use=TEST, expected=True)], Wrong())], False
            )
            verdict.message = " ".join(filter(None, [hint.sentence, slip.message, example, stopped]))

    def _parameters(self) -> list[str] | None:
        return _parameters_of(self._definition())

    def _definition(self) -> ast.stmt | None:
        program = self._seen.program
        body = code.statements(program.cells[program.places[self._name].defined_in]) or []
        return next((each for each in body[::-1] if getattr(each, "name", "") == self._name), None)


def _is_accepted(
    passes: Callable[[dict[str, Any]], Any], right: dict[str, Any], digest: str, got: Any
) -> bool:
    """By tests that look at this call's value. One that is altered only once may be right again."""
    once = changed(right[digest], "altered")
    others = once, changed(once, "altered")
    return bool(passes(right | {digest: got})) and not all(passes(right | {digest: each}) for each in others)


def _stored_in(definition: ast.stmt) -> set[str]:
    nodes = (node for node in ast.walk(definition) if isinstance(getattr(node, "ctx", None), ast.Store))
    return {getattr(node, "attr", "") or getattr(node, "id", "") for node in nodes}


def _parameters_of(definition: ast.stmt | None) -> list[str] | None:
    if not isinstance(definition, ast.FunctionDef) or definition.args.kwarg:
        return None
    return [each.arg for each in definition.args.args + definition.args.kwonlyargs]


def _differs_only_by_returning(call: Call) -> bool:
    """Where a function is to print or to change its argument, few tests look at what it returns."""
    got, expected = call.got, call.expected
    is_spare = isinstance(got, Observed) and isinstance(expected, Observed) and expected.value is None
    return is_spare and not call.differs(replace(got, value=None), expected)
