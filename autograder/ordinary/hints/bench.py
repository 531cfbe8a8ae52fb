"""Runs some of a master's tests again, on the solution or on a student's answers, within a ration of work."""

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from autograder.model.program import Place, Program
from autograder.ordinary import cutting
from autograder.ordinary.hints.sheet import Part, Sheet
from autograder.ordinary.layout import solved
from autograder.ordinary.master import Master
from autograder.ordinary.running import without_installing
from autograder.sandbox.host.session import Host, Session, Stopped
from autograder.sandbox.inside.hints.reruns import Test
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.uses import TEST
from autograder.submission import code
from autograder.syntax.names import words_in

# What one fork's runs of the tests may cost, in lines run. About ten million take a second.
WORK = 2_000_000
# However heavy the tests are, a fork may run them this often.
FEWEST_RUNS = 4
# An answer is stopped after this many lines, or this many times the solution's if that is more.
PATIENCE, TIMES_THE_SOLUTION = 100_000, 20
# Grading may have ended before some call, so even code that is not thought to hang gets only this many.
LINES_A_CALL = 1_000_000
_RUNS_TESTS = ("failure", "passes_with_change", "passes_with_results", "assertions")


class Solved:
    """A master notebook, with the solution in place."""

    def __init__(self, master: Master, host: Host, files: dict[str, bytes]) -> None:
        self.master, self.sheet = master, Sheet(master, solved(master.cells), files)
        # A hint may quote what code returns, so only a fork that is never quoted has the withheld files.
        self.quoted_host, self.unquoted_host = host, replace(host, withheld=())
        # All that a student has been shown.
        self.words = words_in("\n".join(master.released))
        self.tests = [without_installing(test.source) for test in master.tests]


class Endless(Stopped):
    """The code ran far longer than the solution. `lines` are those that it was still running."""

    def __init__(self, lines: Any) -> None:
        super().__init__("time")
        self.lines = lines


class Rationed(Session):
    """It stops answering once the tests have been run too often, and stops a loop by counting its lines."""

    def __init__(self, host: Host, program: Program, runs: int, patience: int | None) -> None:
        super().__init__(host, program)
        self.runs, self._patience = runs, patience

    def ask(self, request: str, /, *args: Any, **kwargs: Any) -> Any:
        # Lines do not measure sleep or compiled code. A wait for a busy machine is not charged.
        if self.charged > FEWEST_RUNS * self.limits.seconds:
            raise Stopped("time")
        patience = self._patience if request in ("call", *_RUNS_TESTS) else None
        if request in _RUNS_TESTS or any(each is TEST for each in args):
            if self.runs <= 0:
                raise Stopped("time")
            self.runs -= 1
            # With right results, the tests get further than they did in grading.
            if request == "passes_with_results":
                patience = patience or LINES_A_CALL
        elif request == "call" and (args[1:] or kwargs):
            patience = patience or LINES_A_CALL
        if not patience:
            return super().ask(request, *args, **kwargs)
        steps, value, lines = super().ask("counted", patience, request, *args, **kwargs)
        if steps > patience:
            raise Endless(lines)
        return value


@dataclass(frozen=True)
class Bench:
    """Some tests, and the answers that they try, ready to be run apart from the rest of the notebook."""

    solved: Solved
    parts: tuple[Part, ...]
    # The tests' places among all of the notebook's tests.
    numbers: tuple[int, ...]
    # The tests' statements that use these names are left out.
    avoiding: frozenset[str] = frozenset()
    # Whether the notebook is cut down to what the tests rest on.
    is_cut: bool = True

    @cached_property
    def tests(self) -> list[Test]:
        """With as much of the earlier test cells as they need."""
        sheet, master, whole = self.solved.sheet, self.solved.master, self.solved.tests
        texts = dict(zip(sheet.test_cells, whole[: self.numbers[-1] + 1], strict=False))
        if self.avoiding:
            texts = dict(zip(texts, cutting.without(list(texts.values()), self.avoiding), strict=True))
        cells = [texts.get(at, piece.source) for at, piece in enumerate(sheet.pieces[: max(texts) + 1])]
        asked = {sheet.test_cells[number] for number in self.numbers}
        cut = cutting.needed(cells, (), lambda at, _: at in asked) if self.is_cut else cells
        return [
            Test(number, cells[at], master.tests[number].points, master.options.ignored_stderr)
            if at in asked
            else Test(number, cut[at])
            for number, at in enumerate(texts)
            if at in asked or (cut[at].strip() and code.statements(cut[at]))
        ]

    @cached_property
    def cost(self) -> int | None:
        """Of one run of the tests, on the solution. None if the solution does not pass them here."""
        name, most = self.parts[0].name, WORK // FEWEST_RUNS
        with self.on_solution() as session, contextlib.suppress(Raised, Stopped):
            # The first run also does the tests' importing, which is not to be counted.
            if not session.ask("failure", name, self.tests):
                return int(session.ask("cost", most, "failure", name, self.tests))
        return None

    @property
    def runs(self) -> int:
        return max(WORK // (self.cost or WORK), FEWEST_RUNS)

    @property
    def is_heavy(self) -> bool:
        return self.runs == FEWEST_RUNS

    def on_solution(self, is_quoted: bool = False) -> Session:
        host = self.solved.quoted_host if is_quoted else self.solved.unquoted_host
        return Session(host, self.program(self.solved.sheet))

    def on_answer(self, sheet: Sheet, is_quoted: bool = False, may_hang: bool = False) -> Rationed:
        host, program = (
            self.solved.quoted_host if is_quoted else self.solved.unquoted_host,
            self.program(sheet),
        )
        may_hang = may_hang or any("while" in words_in(cell) for cell in program.cells)
        patience = (
            max(PATIENCE, TIMES_THE_SOLUTION * (self.cost or 0)) if may_hang and not self.is_heavy else None
        )
        return Rationed(host, program, self.runs, patience)

    def program(self, sheet: Sheet) -> Program:
        """The notebook as far as the last test, with no hidden line."""
        slots = sheet.test_cells[: self.numbers[-1] + 1]
        pieces, names = sheet.pieces[: slots[-1] + 1], [part.name for part in self.parts]
        # Of a test cell, only what a function may read as a global is run as the notebook is loaded.
        answers = code.assigned(piece.source for piece in pieces if piece.role == "own")
        given = dict(
            zip(
                slots,
                cutting.without([pieces[at].source for at in slots], answers - self._supplied),
                strict=True,
            )
        )
        cells = [given.get(at, piece.source) for at, piece in enumerate(pieces)]
        cut = cutting.needed(cells, {*names, *self._wanted}, lambda at, _: pieces[at].is_module)
        cells = [cut[at] if self.is_cut or at in given else cell for at, cell in enumerate(cells)]
        places = {part.name: self._place_of(part, sheet) for part in self.parts}
        forms = {part.name: part.form for part in self.parts}
        return Program(cells, places, forms, sheet.files, may_show_cells=False, test_cells=slots)

    def _place_of(self, part: Part, sheet: Sheet) -> Place:
        own = sheet.place_of(part, sheet.test_cells[self.numbers[-1]])
        first = next(at for number in self.numbers if (at := sheet.test_cells[number]) > own)
        return Place(own, first - (part.form == "variable"))

    @cached_property
    def _supplied(self) -> set[str]:
        """The libraries that a student may import again."""
        return code.assigned(code.imports_in(piece.source) for piece in self.solved.sheet.pieces)

    @cached_property
    def _wanted(self) -> set[str]:
        """Only the master's own names, or a student's code could tell from what is run what the tests say."""
        known = code.assigned(piece.source for piece in self.solved.sheet.pieces if piece.role != "test")
        return cutting.names_from_above(test.source for test in self.tests) & known
