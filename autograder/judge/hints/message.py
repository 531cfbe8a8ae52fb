"""Puts a message together: the cause, then the example, and last which check or test failed."""

from autograder.judge.errors import CHECK_WAS_ON, RAISED, without_advice
from autograder.judge.hints import naming
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.model.results import Verdict
from autograder.sandbox.shared.frames import is_labelled


class Message:
    """The verdict is brought up to date at each step, since the answer may hang in the next."""

    def __init__(self, verdict: Verdict, evidence: Evidence) -> None:
        self._verdict, self._evidence = verdict, evidence
        self.hints: list[Hint] = []
        # The account of a crash or a NaN. It is one of the hints, but a cause that is found later goes first.
        self.symptom: Hint | None = None
        self._calls = next((trial.calls for trial in evidence.trials if trial.failure), [])
        self._is_table = any(is_labelled(call.expected) for call in evidence.failed)
        self._example = ""
        # What the verdict said at first: that the code raised, what a check found, and what failed.
        self.crash = self._finding = ""
        if evidence.answer.is_tested:
            self._where, raised, rest = verdict.message.partition(RAISED)
            self.crash = raised + rest
        else:
            said, on, rest = verdict.message.partition(CHECK_WAS_ON)
            self._where = on + rest
            if verdict.outcome == "error":
                self.crash = said.strip()
            else:
                self._finding = said.strip()

    def show(self, example: str) -> None:
        self._example = example
        if not self.hints:
            self._verdict.diagnosis = "example"
        self.write()

    def tell(self, hint: Hint, pattern: str) -> None:
        self.hints.append(hint)
        self._verdict.diagnosis, self._verdict.pattern = "mistake" if hint.is_known else "pattern", pattern
        self.write()

    def write(self) -> None:
        hints, finding = self.hints, self._finding_to_keep()
        if self._calls and isinstance(got := self._calls[-1].got, tuple):
            finding = naming.renamed(finding, self._evidence, len(got))
        has_cause = any(not hint.is_partial for hint in hints)
        others = [hint for hint in hints if hint is not self.symptom]
        causes = [hint.sentence for hint in others]
        crash = [without_advice(self.crash) if hints else self.crash]
        crash += [self.symptom.sentence] if self.symptom else []
        is_explained = any(hint.is_known or not hint.is_partial for hint in others)
        sentences = [
            *(causes + crash if is_explained else crash + causes),
            *dict.fromkeys(hint.advice for hint in (others if is_explained else hints)),
            "" if hints else finding,
            # A plot's self-check would only repeat the hints.
            "" if hints and any(call.is_plot for call in self._calls) else self._example,
            without_advice(finding) if hints else "",
            self._where if self._evidence.answer.is_tested or not has_cause else "",
        ]
        self._verdict.message = " ".join(each.strip() for each in sentences if each)

    def _finding_to_keep(self) -> str:
        """An author's own sentence stays. A comparison is of one hidden call, and others may differ."""
        evidence, finding = self._evidence, self._finding
        if finding != evidence.first_difference:
            return "" if any(finding in hint.sentence for hint in self.hints) else finding
        # No explainer speaks of a table's labels.
        if self.hints and not self._is_table:
            return ""
        if not self._example or evidence.is_repacked:
            return finding
        if finding.endswith("wrong values."):
            return ""
        said = {call.returned and call.difference(call.got, call.expected) for call in evidence.wrong_probes}
        return finding if said == {finding} else ""
