"""Rebuilds one notebook: the master's supplied cells, with the student's answers and helper cells."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from autograder.model.assignment import Assignment
from autograder.model.cells import Cell
from autograder.model.program import Place
from autograder.submission import code
from autograder.submission.cells import SubmittedCell
from autograder.submission.written import written_answers


@dataclass
class Rebuilt:
    """One way to read a submission."""

    file_name: str
    # Code in running order. `cells` has only the definitions of supplied cells; `whole` has all of them.
    cells: list[str] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    # For each answer: the cell that defines it, and the last cell that runs before its self-check.
    places: dict[str, Place] = field(default_factory=dict)
    # Other cells with a different definition of an answer.
    other_versions: dict[str, list[int]] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    helpers: list[str] = field(default_factory=list)
    # The answers, code and written, that are not blank.
    attempted: set[str] = field(default_factory=set)
    flags: list[str] = field(default_factory=list)

    def with_each_other_version(self, name: str) -> Iterator["Rebuilt"]:
        for index in self.other_versions.get(name, ()):
            yield replace(self, places={**self.places, name: Place(index, index)})


def rebuild(assignment: Assignment, file_name: str, cells: list[SubmittedCell]) -> Rebuilt:
    origins = _origins(assignment, cells)
    builder = _Builder(assignment, Rebuilt(file_name))
    builder.lay_out(cells, origins)
    for name in assignment.solutions:
        builder.find_answer(name)
    reading = builder.finish()
    written, flags = written_answers(assignment, cells, origins)
    reading.answers |= written
    reading.attempted |= {name for name, text in written.items() if text}
    reading.flags += flags
    return reading


def _origins(assignment: Assignment, cells: list[SubmittedCell]) -> list[int | None]:
    """The place in the master that each cell came from, going by its nbgrader id, cell id or text."""
    masters = list(enumerate(assignment.cells))
    by_name = {cell.name: place for place, cell in masters if cell.name}
    by_id = {cell.id: place for place, cell in masters}
    by_text = {c.source.strip(): place for place, c in masters if c.kind not in ("answer", "written")}
    return [by_name.get(c.name, by_id.get(c.id, by_text.get(c.source.strip()))) for c in cells]


class _Builder:
    def __init__(self, assignment: Assignment, reading: Rebuilt) -> None:
        self._assignment, self._reading = assignment, reading
        # The student's own code, by its index in the reading: the answer it is labelled as, or "".
        self._own: dict[int, str] = {}
        self._was_prose: set[int] = set()
        self._self_checks: dict[str, int] = {}
        self._defining: dict[str, dict[int, bool]] = {}
        self._repairs: dict[str, list[str]] = {}

    def lay_out(self, cells: list[SubmittedCell], origins: list[int | None]) -> None:
        masters = self._assignment.cells
        unplaced = [place for place, master in enumerate(masters) if master.kind == "supplied"]

        def supply(up_to: int) -> None:
            while unplaced and unplaced[0] <= up_to:
                master = masters[unplaced.pop(0)]
                light = master.source if "setup" in master.tags else code.definitions_only(master.source)
                self._add(light, whole=master.source)

        # The first supplied cell has the imports.
        if unplaced and unplaced[0] not in origins:
            supply(unplaced[0])
        for cell, origin in zip(cells, origins, strict=True):
            master = None if origin is None else masters[origin]
            supply(-1 if origin is None else origin)
            if master and master.kind == "answer":
                self._add_own(cell, master.name)
            elif master and master.kind in ("supplied", "selfcheck"):
                if cell.source != master.source and cell.is_code:
                    self._add_edits(cell, master)
                if master.kind == "selfcheck":
                    self._self_checks[master.checked_answer] = len(self._reading.cells)
            elif cell.is_code or self._is_answer_in_prose(cell, master):
                self._add_own(cell)
        supply(len(masters))

    def find_answer(self, name: str) -> None:
        reading, defining = self._reading, self._defining.get(name, {})
        labelled = [index for index, label in self._own.items() if label == name]
        attempts = [index for index, is_attempt in defining.items() if is_attempt]
        # Code quoted in a note counts only if there is no other.
        attempts = [i for i in attempts if i in labelled or i not in self._was_prose] or attempts
        attempts = attempts or [i for i in labelled if not code.is_blank(reading.cells[i])]
        attempts = attempts or [i for i in self._own if code.borrows(reading.cells[i], name)]
        if not (candidates := attempts or list(defining) or labelled):
            self._repairs.setdefault("answer not found", []).append(name)
            return
        # As when the notebook is run from the top, the definition in force at the self-check stands.
        self_check = self._self_checks.get(name, 0)
        in_force = [index for index in candidates if index < self_check]
        home = (in_force or [index for index in candidates if index in labelled] or candidates)[-1]
        reading.places[name] = Place(home, max(home, self_check - 1))
        reading.answers[name] = reading.cells[home]
        if not attempts:
            return
        reading.attempted.add(name)
        different = {reading.cells[i]: i for i in attempts if reading.cells[i] != reading.cells[home]}
        reading.other_versions[name] = list(different.values())
        repairs = {
            "answered more than once": len(attempts) > 1,
            "answer found outside its cell": home not in labelled,
            "answer below its self-check": 0 < self_check <= home,
            "answer not in a code cell": home in self._was_prose,
        }
        for repair, was_made in repairs.items():
            if was_made:
                self._repairs.setdefault(repair, []).append(name)

    def finish(self) -> Rebuilt:
        reading = self._reading
        places = {home for home, _ in reading.places.values()}
        others = (reading.cells[index] for index in self._own if index not in places)
        reading.helpers = [source for source in others if not code.is_blank(source)]
        reading.flags += [f"{repair}: {', '.join(names)}" for repair, names in self._repairs.items()]
        return reading

    def _is_answer_in_prose(self, cell: SubmittedCell, master: Cell | None) -> bool:
        if master and (master.kind == "written" or master.source == cell.source):
            return False
        source = code.out_of_prose(cell.source)
        return bool(code.statements(source) and code.functions(source).keys() & self._assignment.solutions)

    def _add(self, source: str, whole: str | None = None) -> int:
        self._reading.cells.append(source)
        self._reading.whole.append(whole or source)
        return len(self._reading.cells) - 1

    def _add_edits(self, cell: SubmittedCell, master: Cell) -> None:
        added = code.additions(cell.source, master.source)
        if code.functions(added):
            self._add_own(replace(cell, source=added))
        else:
            # A tinkered experiment, or one from an older release, is run no more than the master's is.
            self._add(code.definitions_only(added) or code.imports_in(added), whole=added)
        # An added `%reset` belongs above the imports.
        self._add(code.imports_in(code.definitions_only(master.source)))

    def _add_own(self, cell: SubmittedCell, label: str = "") -> None:
        whole = cell.source if cell.is_code else code.out_of_prose(cell.source)
        for source in code.pieces(whole, self._assignment.solutions):
            if code.statements(source) is None:
                # Later answers may rely on them.
                self._add(code.imports_in(source))
            self._own[index := self._add(source)] = label
            if not cell.is_code:
                self._was_prose.add(index)
            for name, is_attempt in code.functions(source).items():
                self._defining.setdefault(name, {})[index] = is_attempt
