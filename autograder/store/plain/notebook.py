"""Expands one master into nbgrader's answer cells and our self-checks, and takes out what is for staff."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.model.examples import Example
from autograder.model.wordings import Wording
from autograder.store.plain.examples import Examples
from autograder.store.plain.lasting import with_lasting_labels
from autograder.store.plain.questions import BY_HAND, code_by_hand, given_name, text_cells
from autograder.store.plain.source import BEGIN, Raw, Source, id_for
from autograder.store.plain.statements import Statement, statements_of
from autograder.store.plain.worth import is_like_worth
from autograder.submission import code
from autograder.syntax.names import reached

_FOR_STAFF = re.compile(r"(?m)^(?:(?:from|import) autograder\b|@(?:mistake|alternative)\(|harmless\()")


@dataclass
class Expanded:
    cells: list[Raw] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    # The code of the cells that hold known mistakes and the like.
    bank: list[str] = field(default_factory=list)


@dataclass
class _Piece:
    """An answer and the lines below it, or a whole cell that has no answer."""

    cell: Source
    name: str = ""
    # The answer's own text, and its statements.
    head: str = ""
    own: list[Statement] = field(default_factory=list)
    below: list[Statement] = field(default_factory=list)
    # Whether the lines below may be examples.
    is_loose: bool = False


def expand_notebook(sources: list[Source], released: list[Wording]) -> Expanded:
    expanded, pieces = Expanded(), list[_Piece]()
    for cell in sources:
        if cell.is_code and _FOR_STAFF.search(cell.text):
            expanded.bank.append(_bank_code(cell))
        else:
            pieces += _pieces(cell, pieces)
    answers: dict[str, Statement] = {}
    for piece in (piece for piece in pieces if piece.name):
        if answers.setdefault(piece.name, piece.own[-1]) is not piece.own[-1]:
            raise piece.cell.error_at(
                piece.own[-1].first, f"two answers are called {piece.name}. Rename one."
            )
    every = [each for piece in pieces for each in (*piece.own, *piece.below)]
    examples = Examples(every, {each for piece in pieces if piece.is_loose for each in piece.below}, answers)
    named = {cell.marks.get("grade_id") for cell in sources}
    last_shown = {examples.owner(each): each for each in examples.shown}
    used = set(answers).union(*map(examples.names_used, (*examples.scored, *examples.shown)))
    used = reached(used, *(dict.fromkeys(each.binds, each.reads) for each in every if each.is_definition))
    cells, text_above, after = _Cells(), "", ""
    for piece in pieces:
        for raw in _cells_of(piece, examples, used, text_above):
            cells.add(raw, piece.cell)
            if raw["metadata"].get("nbgrader", {}).get("solution"):
                text_above = ""
            elif raw["cell_type"] == "markdown":
                text_above += "\n\n" + "".join(raw["source"])
            after = cells.made[-1]["id"]
        own = [each for each in piece.below if each in examples.scored or each in examples.shown]
        expanded.examples += [examples.example(each, after) for each in own]
        for name in (name for name, last in last_shown.items() if last in own):
            if (label := SELF_CHECK_PREFIX + name) in named:
                raise piece.cell.error_at(
                    last_shown[name].last,
                    f"{name} already has the self-check {label}. Remove that cell, or give this line points.",
                )
            check = piece.cell.part(examples.self_check(name), label, grade=True, locked=True, points=0)
            check["metadata"] = {"nbgrader": check["metadata"]["nbgrader"]}
            cells.add(check, piece.cell)
    expanded.cells = with_lasting_labels(cells.made, cells.made_up, released)
    ids = {first["id"]: last["id"] for first, last in zip(cells.made, expanded.cells, strict=True)}
    expanded.examples = [replace(each, after=ids[each.after]) for each in expanded.examples]
    bound = {name for each in every if each not in examples.scored for name in each.binds}
    expanded.bank = [_with_masters_names(text, bound) for text in expanded.bank]
    return expanded


class _Cells:
    """Gives each an id that no other has."""

    def __init__(self) -> None:
        self.made: list[Raw] = []
        # The places of those whose name or id comes from their words.
        self.made_up: set[int] = set()

    def add(self, cell: Raw, source: Source) -> None:
        marks = cell["metadata"].get("nbgrader", {})
        if (name := marks.get("grade_id")) and any(
            name == each["metadata"].get("nbgrader", {}).get("grade_id") for each in self.made
        ):
            raise source.error_at(
                next((begin for begin, _ in source.regions()), 1),
                f"two answers are called {name}. Rename one. To name one that is marked by hand, write "
                f"`### {BEGIN} its_name`.",
            )
        label = cell.get("id") or id_for("".join(cell["source"]))
        while any(label == each["id"] for each in self.made):
            label = id_for(label + "".join(cell["source"]))
        if name:
            is_by_hand = marks.get("solution") and marks.get("grade") and not source.is_graded
            is_made_up = is_by_hand and all(name != given_name(source, at) for at, _ in source.regions())
        else:
            is_made_up = label != cell.get("id")
        if is_made_up:
            self.made_up.add(len(self.made))
        self.made.append({**cell, "id": label})


def _pieces(cell: Source, above: list[_Piece]) -> Iterator[_Piece]:
    if not cell.is_code or cell.is_graded or _is_by_hand(cell):
        yield _Piece(cell)
        return
    is_python = code.statements(cell.text) is not None and not cell.text.lstrip().startswith("%%")
    if not (is_python or cell.regions() or is_like_worth(cell.text)):
        yield _Piece(cell)
        return
    statements = statements_of(cell)
    is_scored = any(each.worth for each in statements)
    if cell.marks.get("solution"):
        # Its author has said what it is, and what it is called.
        name = cell.marks.get("grade_id", "")
        count = max(
            (at for at, each in enumerate(statements, 1) if each.regions or name in each.binds), default=0
        )
        count = count if is_scored else len(statements)
        head = _text(cell, 0, statements[:count]) if is_scored and count else cell.text
        yield _Piece(cell, name * bool(count), head, statements[:count], statements[count:], is_scored)
    elif cell.regions():
        yield from _answers(cell, statements)
    else:
        match statements:
            case [*_, Statement(node=ast.Expr(ast.Call(ast.Name(called))))] if above and above[-1].is_loose:
                is_scored |= any(piece.name == called for piece in above)
        yield _Piece(cell, below=statements, is_loose=is_scored)


def _answers(cell: Source, statements: list[Statement]) -> list[_Piece]:
    """One for each `def` or `class` that holds markers, and for each pair of markers around assignments."""
    pieces: list[_Piece] = []
    waiting: list[Statement] = []
    for regions, run in groupby(statements, lambda each: each.regions):
        if not regions:
            waiting += run
            continue
        own = list(run)
        if pieces:
            # A blank, such as `total = None`, goes with the solution that follows it.
            is_blank = waiting and waiting[-1].binds & own[-1].binds
            pieces[-1].below, waiting = (waiting[:-1], waiting[-1:]) if is_blank else (waiting, [])
        start = min(regions[0][0], (waiting or own)[0].first - (waiting or own)[0].remarks.count("\n")) - 1
        head = _text(cell, start if pieces else 0, own)
        pieces.append(_Piece(cell, "", head, waiting + own, is_loose=True))
        waiting = []
    held = {region for each in statements for region in each.regions}
    if empty := [region for region in cell.regions() if region not in held]:
        raise cell.error_at(empty[0][0], "no code is between these markers. Write the solution there.")
    pieces[-1].below = waiting
    for piece in pieces:
        piece.name = _name_of(piece)
    return pieces


def _name_of(piece: _Piece) -> str:
    """What it defines. Of several names, that is the one which its examples use, or else the last."""
    solved = [each for each in piece.own if each.regions]
    names = list(dict.fromkeys(name for each in reversed(solved) for name in sorted(each.binds)))
    used = [name for name in names if any(name in each.reads for each in piece.below if each.worth)]
    if not names:
        raise piece.cell.error_at(
            solved[0].regions[0][0],
            "this solution defines no function, class or variable, so no example can judge it. Give its "
            f"result a name, or write `### {BEGIN} {BY_HAND}`.",
        )
    if len(used) > 1:
        raise piece.cell.error_at(
            solved[0].regions[0][0],
            f"this solution defines both {used[1]} and {used[0]}. Give each answer markers of its own.",
        )
    return (used or names)[0]


def _text(cell: Source, start: int, statements: list[Statement]) -> str:
    """From the line after `start` to the end of the last statement, or of its solution."""
    end = max([statements[-1].last, *(end for _, end in statements[-1].regions)])
    return "\n".join(cell.text.split("\n")[start:end])


def _cells_of(piece: _Piece, examples: Examples, used: set[str], text_above: str) -> list[Raw]:
    cell = piece.cell
    if cell.is_graded or (cell.marks.get("solution") and not piece.is_loose):
        return [cell.raw]
    if not cell.is_code:
        return text_cells(cell, text_above)
    if _is_by_hand(cell):
        return [code_by_hand(cell, text_above)]
    stays = [each for each in piece.below if each in examples.kept or not piece.is_loose]
    rest = "\n".join(each.text for each in stays) if piece.is_loose else cell.text
    if piece.name:
        text = "\n\n\n".join(filter(None, (piece.head, rest)))
        return [cell.part(text) if cell.marks.get("solution") else cell.part(text, piece.name, solution=True)]
    made = cell.part(rest)
    # Grading otherwise runs only a supplied cell's definitions.
    computed = (each for each in stays if not code.definitions_only(each.code))
    tags = made["metadata"].get("tags", [])
    if any(each.binds & used for each in computed) and "setup" not in tags:
        made["metadata"]["tags"] = [*tags, "setup"]
    return [made] if rest else []


def _is_by_hand(cell: Source) -> bool:
    return any(BY_HAND in line.partition(BEGIN)[2] for line in cell.text.split("\n"))


def _bank_code(cell: Source) -> str:
    for each in statements_of(cell):
        if each.regions or each.worth or "exercise" in each.reads:
            raise cell.error_at(
                each.first,
                "students get none of this cell, which is for known mistakes, alternatives and harmless "
                "mutants. Put answers and examples in other cells, and checks in checks.py.",
            )
    return cell.text


def _with_masters_names(text: str, bound: set[str]) -> str:
    """A cell of the master uses the notebook's names as they are."""
    used = sorted(bound & {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)})
    taken = "".join(f"{name} = getattr(_master, {name!r}, None)\n" for name in used)
    return f"from autograder.judge import alternative, harmless, master as _master, mistake\n{taken}{text}\n"
