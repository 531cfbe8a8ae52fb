"""Every input that the tests give one function, so that no example is a hidden test by chance."""

from dataclasses import dataclass

from autograder.judge.calls import Call
from autograder.judge.hints.made_up import as_read
from autograder.ordinary.hints.bench import Bench
from autograder.sandbox.host.session import Session, Stopped
from autograder.sandbox.shared.channel import Raised
from autograder.syntax.names import words_in


@dataclass(frozen=True)
class TestedInputs:
    # The digest of every call's arguments, and `as_read` of the small ones.
    digests: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()
    # If not, any input may be among them.
    are_all_known: bool = False

    def may_include(self, call: Call, digest: str = "") -> bool:
        return not self.are_all_known or digest in self.digests or as_read(call) in self.texts


def tested_inputs(bench: Bench, on_solution: Session) -> TestedInputs:
    """Those of the bench's tests, and of any other test whose hidden lines name the function."""
    solved, (part,) = bench.solved, bench.parts
    naming = [number for number in range(len(solved.tests)) if part.name in _hidden_words(bench, number)]
    numbers = tuple(sorted({*bench.numbers, *naming}))
    if numbers == bench.numbers and not bench.avoiding:
        return _noted(bench, on_solution)
    wider = Bench(solved, bench.parts, numbers, is_cut=bench.is_cut)
    with wider.on_solution() as session:
        return _noted(wider, session)


def _noted(bench: Bench, session: Session) -> TestedInputs:
    try:
        noted = session.ask("inputs_in", bench.parts[0].name, bench.tests)
    except (Raised, Stopped):
        noted = None
    if noted is None:
        return TestedInputs()
    texts = frozenset(as_read(Call(*given)) for _, given in noted if given)
    return TestedInputs(frozenset(digest for digest, _ in noted), texts, are_all_known=True)


def _hidden_words(bench: Bench, number: int) -> frozenset[str]:
    sheet = bench.solved.sheet
    shown = set(sheet.pieces[sheet.test_cells[number]].source.split("\n"))
    return words_in("\n".join(line for line in bench.solved.tests[number].split("\n") if line not in shown))
