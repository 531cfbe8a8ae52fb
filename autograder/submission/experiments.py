"""Which of the supplied experiments a student's faulty answers can change, and what those need run first."""

import ast
from collections.abc import Mapping, Set
from functools import lru_cache

from autograder.submission import code
from autograder.syntax.names import Names, names_in, reached

_DEFINITIONS = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom


def plan_experiments(
    experiments: Mapping[str, str], student_cells: list[str], faulty: Set[str]
) -> tuple[dict[str, str], set[str]]:
    """The experiments to run, in order, and the keys of those whose output can differ from the expected."""
    graphs = [code.reads_of(source) for source in student_cells]
    flows = {key: _flow(source) for key, source in experiments.items()}
    data = {name for flow in flows.values() for name in flow.binds}
    uses = {key: reached(flow.reads, *graphs) for key, flow in flows.items()}
    # A cell may change the data that it reads, if only by drawing from a generator.
    touches = {key: flow.binds | (uses[key] & data) for key, flow in flows.items()}
    affected, spoiled = set(), set(faulty)
    for key, flow in flows.items():
        if uses[key] & spoiled or "get_ipython" in uses[key]:
            affected.add(key)
            spoiled |= touches[key]
        else:
            spoiled -= flow.binds - faulty
    needed, wanted = set(), set[str]()
    for key, flow in reversed(flows.items()):
        if key in affected or touches[key] & wanted:
            needed.add(key)
            wanted = (wanted - flow.binds) | (uses[key] & data)
    return {key: source for key, source in experiments.items() if key in needed}, affected


@lru_cache(maxsize=512)
def _flow(source: str) -> Names:
    """The names that a cell takes from earlier ones, and the values that it leaves for later ones."""
    reads: set[str] = set()
    binds: set[str] = set()
    for statement in code.statements(source) or ():
        if not isinstance(statement, _DEFINITIONS):
            names = names_in(statement)
            reads |= names.reads - binds - (_loop_variables(statement))
            binds |= names.binds
    return Names(frozenset(reads), frozenset(binds))


def _loop_variables(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, ast.For):
        return set()
    return {node.id for node in ast.walk(statement.target) if isinstance(node, ast.Name)}
