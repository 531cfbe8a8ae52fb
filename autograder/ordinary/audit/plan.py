"""Learns one answer from its solution, and lists the changes to try on it."""

import ast
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from autograder.judge.calls import Call
from autograder.judge.edits.mutants import mutants
from autograder.judge.hints.made_up import made_up
from autograder.model.audit import Change, Plan
from autograder.model.cells import Cell
from autograder.model.regions import lines_of
from autograder.ordinary import cutting
from autograder.ordinary.audit.cheats import SeenCall, cheats
from autograder.ordinary.audit.sifting import FAILURES, AuditSession
from autograder.ordinary.layout import is_skipped
from autograder.ordinary.master import Master
from autograder.ordinary.running import without_installing
from autograder.sandbox.host.session import Host
from autograder.submission import code
from autograder.syntax.magics import as_python
from autograder.syntax.names import words_in

MAX_MADE_UP = 40


def plan_for(host: Host, master: Master, files: dict[str, bytes], name: str) -> tuple[Plan, list[Change]]:
    place, answer = next((at, cell) for at, cell in enumerate(master.cells) if cell.name == name)
    tests = {at: cell for at, cell in enumerate(master.cells) if cell.kind == "test" and cell.points}
    whole = [_as_run(cell, cell.source) for cell in master.cells]
    read = cutting.names_read(whole[at] for at in tests)
    # A name that neither the stub nor a test has is the solution's own, and a student need not define it.
    defined = code.assigned([answer.source]) - code.assigned([code.imports_in(answer.source)])
    asked = defined & (_read_next(whole, place, tests) | code.functions(master.released[place]).keys())
    used = cutting.names_read([whole[place]])
    # An answer that defines nothing changes something that is there already.
    asked = asked or used & read & code.assigned(whole) - code.assigned(map(code.imports_in, whole))
    needed = cutting.needed(whole, read | asked | used)
    cut = [whole[at] if at == place or at in tests else source for at, source in enumerate(needed)]
    mentioned = words_in("\n".join([*master.released, *(whole[at] for at in tests)]))
    worth = {at: (test.name, test.points) for at, test in tests.items()}
    plan = Plan(whole, place, worth, sorted(asked), sorted(mentioned))
    calls, released = list[SeenCall](), list[SeenCall]()
    host = replace(host, limits=master.limits)
    # Without its figures and experiments a notebook is far quicker, but the tests may need them.
    for cells in dict.fromkeys([tuple(cut), tuple(whole)]):
        shown = [_as_run(tests[at], master.released[at]) if at in tests else s for at, s in enumerate(cells)]
        with AuditSession(host, replace(plan, cells=list(cells)), files) as session:
            try:
                calls, released = (
                    [SeenCall(**each) for each in session.ask("calls", c)] for c in (None, shown)
                )
            except FAILURES:
                continue
            plan = replace(session.plan, seconds=session.seconds)
            if len(session.passed) == len(tests):
                break
    plan = replace(plan, made_up=list(_inputs(calls, answer.source)))
    return plan, _changes(master, answer, plan.asked, calls, released)


def _read_next(cells: list[str], place: int, tests: Container[int]) -> set[str]:
    """The names that the tests below a cell read, before a cell that is no test sets them afresh."""
    read, replaced = set[str](), set[str]()
    for at, cell in enumerate(cells[place + 1 :], place + 1):
        if at in tests:
            read |= cutting.names_read([cell]) - replaced
        else:
            replaced |= code.assigned([cell])
    return read


def _as_run(cell: Cell, source: str) -> str:
    return "" if not cell.is_code or is_skipped(cell) else without_installing(source)


def _changes(
    master: Master, answer: Cell, asked: list[str], calls: list[SeenCall], released: list[SeenCall]
) -> list[Change]:
    source = without_installing(answer.source)
    source = source if code.statements(source, magics=False) is not None else as_python(source)
    if code.statements(source, magics=False) is None:
        return []
    own = {at for at, line in enumerate(lines_of(answer, master.options), 1) if line.owner == "solution"}
    solution = ast.unparse(ast.parse(source))
    slips = [
        Change("slip", each.code, each.line, _first_line_changed(solution, each.code), each.number)
        for each in mutants(source, wide=True, lines=own)
    ]
    found: dict[str, Change] = {}
    for change in (*cheats(source, own, asked, calls, released), *slips):
        found.setdefault(change.code, change)
    found.pop(solution, None)
    return list(found.values())


def _first_line_changed(solution: str, changed: str) -> str:
    pairs = zip(solution.split("\n"), changed.split("\n"), strict=False)
    return next((old.strip() for old, new in pairs if old != new), "")


def _inputs(calls: list[SeenCall], solution: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each function, arguments like those that the tests give it. The rest stay as a test had them."""
    for target in dict.fromkeys(call.target for call in calls if call.data):
        given = [call.data for call in calls if call.target == target and call.data]
        alike = [Call(tuple(each.values()), {}) for each in given if each.keys() == given[0].keys()]
        # Wholly new values are short to write. Those taken from the tests are the likeliest to be allowed.
        for may_borrow in ([], alike):
            for call in list(made_up(may_borrow, alike, solution, solution))[:MAX_MADE_UP]:
                yield target, dict(zip(given[0], call.args, strict=True))
        # Inputs that are like the tests' keep a number that is always 0 or 1, which hides most slips.
        for name, value in given[0].items():
            is_neutral = type(value) in (int, float) and value in (0, 1)
            if is_neutral and all(repr(each.get(name)) == repr(value) for each in given):
                yield from ((target, each | {name: value + 2}) for each in given[:3])
