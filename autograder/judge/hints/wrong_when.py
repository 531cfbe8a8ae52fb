"""Finds what sets the inputs on which an answer is wrong apart from the rest, and what it does there."""

import ast
import itertools
import math
from collections.abc import Iterator

from autograder.judge.effects import Raises
from autograder.judge.hints import runs
from autograder.judge.hints.conditions import Condition, conditions
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.judge.hints.made_up import inputs_of, with_results
from autograder.judge.hints.runs import Followed
from autograder.judge.hints.traits import is_number

# How likely it may be that some condition fits by chance.
MAX_CHANCE = 0.002
# Each condition must have been seen to hold this often.
ENOUGH = 3
MAX_CONSTANTS = 6
Places = frozenset[int]


def failing_inputs(evidence: Evidence) -> Hint | None:
    if not (evidence.failed and evidence.is_function and (tried := _tried(evidence))):
        return None
    return next(_Survey(evidence, tried).hints(), None)


def _tried(evidence: Evidence) -> list[Followed]:
    """The hidden calls, and then every made-up one. No value of any of them is shown."""
    # The examples must be made before the fork is given anything hidden.
    is_stretched = bool(evidence.wrong_probes) and all(call.is_stretched for call in evidence.wrong_probes)
    evidence.allow_hidden_inputs()
    blanks = (call for call in evidence.made_up() if is_stretched or not call.is_stretched)
    found: dict[bytes | None, Followed] = {}
    for at, call in enumerate(itertools.chain(evidence.hidden, with_results(blanks))):
        if call.key in found:
            continue
        if not (call.key and (run := runs.follow(evidence, call))):
            return []
        if at < len(evidence.hidden) and run.call.is_wrong != call.is_wrong:
            return []
        if at < len(evidence.hidden) or not run.call.is_wrong or evidence.is_beyond_doubt(run.call):
            found[call.key] = run
    return list(found.values())


class _Survey:
    def __init__(self, evidence: Evidence, tried: list[Followed]) -> None:
        self._evidence, self._tried = evidence, tried
        inputs = [inputs_of(run.call) for run in tried]
        names = {key: evidence.names[key] if isinstance(key, int) else key for each in inputs for key in each}
        # An argument that is passed now by place and now by name is one argument.
        named = [{names[key]: value for key, value in each.items()} for each in inputs]
        self._conditions = conditions(named, {name: name for name in names.values()}, self._constants())
        self._doings = [runs.doings(evidence, run) for run in tried]
        self._wrong = frozenset(at for at, run in enumerate(tried) if run.call.is_wrong)
        failed = {call.key for call in evidence.failed}
        self._failed = frozenset(at for at, run in enumerate(tried) if run.call.key in failed)

    def hints(self) -> Iterator[Hint]:
        """Those that say the most come first."""
        is_strict = self._evidence.answer.is_strict
        if is_strict and (found := self._exactly(self._wrong)):
            when = " or when ".join(each.words for each in found)
            said = [self._there(each, is_alone=len(found) == 1) for each in found]
            yield Hint(
                f"wrong when {when}", " ".join([f"{_IS_WRONG} only when {when}.", *filter(None, said)])
            )
        # An answer with several faults has several symptoms, and each may have a condition of its own.
        if told := list(itertools.islice(self._by_symptom(), 2)):
            rest = self._wrong.difference(*(each.where for each in told))
            sentences = [f"When {each.words}, {self._done(each.where)}." for each in told]
            sentences += ["It is wrong on some other inputs too."] * bool(is_strict and rest)
            yield Hint(f"fails when {told[0].words}", " ".join(sentences))
        if not is_strict:
            return
        needed = [each for each in self._conditions if self._wrong < each.where]
        for one, other in itertools.combinations(needed, 2):
            if one.where & other.where == self._wrong and self._is_beyond_chance(self._wrong, 2):
                both = Condition(f"{one.words} and {other.words}", self._wrong)
                sentence = f"{_IS_WRONG} only when {both.words}. {self._there(both, is_alone=True)}"
                yield Hint(f"wrong when {both.words}", sentence.strip())
        for each in sorted(needed, key=lambda each: len(each.where)):
            if self._is_telling(each.where):
                sentence = f"{_IS_WRONG} only when {each.words}, though not every time."
                yield Hint(f"wrong only when {each.words}", sentence)
        for doing in dict.fromkeys(doing for at in sorted(self._failed) for doing in self._doings[at]):
            where = frozenset(at for at, done in enumerate(self._doings) if doing in done)
            if "raises" not in doing and self._wrong <= where and self._is_telling(where):
                yield Hint("wrong on one path through the code", f"{_IS_WRONG} only when {doing}.")

    def _by_symptom(self) -> Iterator[Condition]:
        symptoms = {at: self._symptom(at) for at in self._wrong}
        for symptom in filter(None, dict.fromkeys(symptoms[at] for at in sorted(self._failed))):
            yield from self._exactly(frozenset(at for at in symptoms if symptoms[at] == symptom))

    def _symptom(self, at: int) -> str:
        """How one call fails. Empty if it merely gives a wrong value."""
        call = self._tried[at].call
        if isinstance(call.expected, Raises):
            return f"it should raise `{call.expected.kind}`"
        if call.raised:
            return self._doings[at][0]
        is_lost = runs.value_of(call.got) is None and runs.value_of(call.expected) is not None
        return "it returns `None`" * is_lost

    def _exactly(self, places: Places) -> list[Condition]:
        """One condition, or two, that hold in these places and in no other."""
        within = [
            each
            for each in self._conditions
            if each.where <= places and (each.is_one_input or len(each.where) >= ENOUGH)
        ]
        for count in 1, 2:
            for group in itertools.combinations(within, count):
                if frozenset().union(*(each.where for each in group)) != places:
                    continue
                # A second condition must earn its place, or it might only be mopping up.
                own = [
                    len(a.where - b.where) >= 2 or a.is_one_input for a, b in itertools.permutations(group, 2)
                ]
                is_sure = self._is_beyond_chance(places, count)
                if all(own) and (is_sure or all(each.is_one_input for each in group)):
                    return list(group)
        return []

    def _is_beyond_chance(self, places: Places, count: int) -> bool:
        """Whether so many conditions would seldom pick out just these places by luck."""
        choices = math.comb(len(self._tried), len(places))
        return math.comb(len(self._conditions), count) / choices < MAX_CHANCE

    def _is_telling(self, where: Places) -> bool:
        """For places that include all the wrong ones."""
        wrong = len(self._wrong)
        chance = len(self._conditions) * math.comb(len(where), wrong) / math.comb(len(self._tried), wrong)
        return 5 * wrong >= len(where) and chance < MAX_CHANCE

    def _there(self, condition: Condition, is_alone: bool) -> str:
        done = self._done(condition.where)
        return done and (f"Then {done}." if is_alone else f"When {condition.words}, {done}.")

    def _done(self, where: Places) -> str:
        """What the code does in all of these places."""
        first, *others = (self._doings[at] for at in sorted(where))
        shared = [doing for doing in first if all(doing in other for other in others)][-2:]
        symptoms = {self._symptom(at) for at in where}
        symptom = symptoms.pop() if len(symptoms) == 1 else ""
        if "should raise" in symptom:
            return f"{symptom}, but {shared[-1] if shared else 'does not'}"
        is_said = symptom in shared or any("without a `return`" in doing for doing in shared)
        return " and ".join(shared if is_said or not symptom else [*shared[-1:], symptom])

    def _constants(self) -> list[float]:
        nodes = ast.walk(self._evidence.definition) if self._evidence.definition else ()
        values = (getattr(node, "value", None) for node in nodes if isinstance(node, ast.Constant))
        numbers = dict.fromkeys(value for value in values if is_number(value))
        return [number for number in numbers if number and 1 < number < 1e6][:MAX_CONSTANTS]


_IS_WRONG = "Of the inputs that were tried, your function is wrong"
