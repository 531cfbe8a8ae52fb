"""Finds which of a student's answers made a test fail, by putting the solution's in their place."""

import ast
from collections.abc import Iterator, Set

from autograder.model.forms import form_of
from autograder.ordinary import cutting
from autograder.ordinary.hints.bench import Bench, Endless, Solved
from autograder.ordinary.hints.sheet import Part, Sheet
from autograder.sandbox.host.session import Session
from autograder.sandbox.inside.hints.reruns import Graft
from autograder.submission import code
from autograder.syntax.names import words_in

MAX_PARTS = 10


def parts_tried_by(solved: Solved, number: int) -> list[Part]:
    """The names of the answers that one test rests on, directly or not, in the notebook's order."""
    sheet, checked = (
        solved.sheet,
        {cell.key for cell in solved.master.cells if cell.name in solved.master.checked},
    )
    tests, end = dict(zip(sheet.test_cells, solved.tests, strict=True)), sheet.test_cells[number]
    cells = [tests.get(at, piece.source) for at, piece in enumerate(sheet.pieces[: end + 1])]
    cut = cutting.needed(cells, (), lambda at, _: at == end)
    # A module's names are read as attributes, or imported. One that no cell mentions is the solution's own.
    of_modules = code.assigned(piece.source for piece in sheet.pieces if piece.is_module)
    of_modules &= words_in("\n".join(cut)) & (solved.words | words_in("\n".join(solved.tests)))
    cut = cutting.needed(cells, of_modules, lambda at, _: at == end) if of_modules else cut
    # The student's code need not have the solution's other names.
    known = solved.words | cutting.names_from_above(solved.tests) | of_modules
    libraries = code.assigned(code.imports_in(cell) for cell in cells) - of_modules
    found: list[Part] = []
    for at, (piece, source) in enumerate(zip(sheet.pieces, cut, strict=False)):
        if piece.role == "own" and piece.key not in checked:
            touched = [
                name for each in code.statements(source) or () for name in sorted(cutting.touched_by(each))
            ]
            read = cutting.names_read(cut[at + 1 :]) | of_modules
            for name in (name for name in touched if name in known and name not in libraries):
                form = form_of(name, piece.source)
                # A variable that only its own cell reads is part of the working.
                if form != "variable" or name in read:
                    found.append(Part(name, form, piece.key))
    return list(dict.fromkeys(found))[-MAX_PARTS:]


class Grafts:
    """Its fork is given the solution's code, so nothing but a yes or a no may ever be taken from it again."""

    def __init__(self, bench: Bench, sheet: Sheet, session: Session) -> None:
        self._solved, self._tests, self._parts, self._session = (
            bench.solved,
            bench.tests,
            bench.parts,
            session,
        )
        self._defined = code.assigned(piece.source for piece in sheet.pieces)
        self._places = {
            part: sheet.place_of(part, sheet.test_cells[bench.numbers[-1]]) for part in bench.parts
        }

    def at_fault(self, suspected: Set[Part]) -> list[Part]:
        """Parts which must all be replaced for the tests to pass, and if possible only `suspected` ones."""
        tries = dict.fromkeys([tuple(part for part in self._parts if part in suspected), self._parts])
        left = next((list(parts) for parts in tries if self._passes(list(map(self._graft, parts)))), [])
        # A right version of a later answer may hide the fault of an earlier one, so it is the first to go.
        for part in sorted(left, key=lambda part: (part in suspected, -self._parts.index(part))):
            others = [each for each in left if each != part]
            if others and self._passes([self._graft(each) for each in others]):
                left = others
        return left

    def methods_at_fault(self, part: Part) -> list[str]:
        """Those of which any one is enough."""
        named = [method for method in self._methods(part) if method in self._solved.words][:MAX_PARTS]
        return [method for method in named if self._passes([self._graft(part, method)])]

    def _passes(self, grafts: list[Graft]) -> bool:
        try:
            return self._session.ask("failure", self._parts[0].name, self._tests, grafts) == ""
        except Endless:
            return False

    def _graft(self, part: Part, method: str = "") -> Graft:
        (source,) = cutting.needed([self._solution_of(part)], [part.name])
        # Where the student has no such name, it may be a helper that only the solution needs.
        others = sorted({each.name for each in self._parts} & self._defined - {part.name})
        return Graft(self._places[part], source, part.name, others, method)

    def _solution_of(self, part: Part) -> str:
        return next(piece.source for piece in self._solved.sheet.pieces if piece.key == part.key)

    def _methods(self, part: Part) -> Iterator[str]:
        for statement in code.statements(self._solution_of(part)) or ():
            if isinstance(statement, ast.ClassDef) and statement.name == part.name:
                yield from (each.name for each in statement.body if isinstance(each, ast.FunctionDef))
