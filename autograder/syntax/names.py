"""Which of a notebook's names a statement reads, and which it gives a value."""

import ast
import dis
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

_READS = {"LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"}
_BINDS_ANYWHERE = {"STORE_GLOBAL", "DELETE_GLOBAL"}
# In a class's body, these bind only the class's own names.
_BINDS_AT_THE_TOP = {"STORE_NAME", "DELETE_NAME"}
_ACTIONS = {dis.opmap[name]: name for name in (_READS | _BINDS_ANYWHERE | _BINDS_AT_THE_TOP) & set(dis.opmap)}
# An accent, such as the bar of x-bar, is part of a name.
_WORD = re.compile(r"\w[\w\u0300-\u036f\u20d0-\u20f0]*")


class Names(NamedTuple):
    # Both count the bodies of its functions, but not their parameters and local variables.
    reads: frozenset[str]
    binds: frozenset[str]


@lru_cache(maxsize=4096)
def names_in(statement: ast.stmt) -> Names:
    """Goes by the compiled code, since Python's compiler knows its own rules of scope best."""
    try:
        with warnings.catch_warnings(action="ignore"):
            top = compile(ast.Module([statement], []), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        mentioned = frozenset(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
        return Names(mentioned, frozenset(filter(None, [getattr(statement, "name", "")])))
    reads, binds, waiting = set(), set(), [top]
    while waiting:
        code = waiting.pop()
        waiting += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for action, name in _uses_of_names(code):
            if action in _READS:
                reads.add(name)
            elif action in _BINDS_ANYWHERE or code is top:
                binds.add(name)
    return Names(frozenset(reads), frozenset(binds))


def _uses_of_names(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each of the `_ACTIONS`, with its name. `dis.get_instructions` takes ten times as long to say so."""
    carried = 0
    for opcode, byte in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if action := _ACTIONS.get(opcode):
            place = carried | byte
            # This one keeps a flag in its lowest bit.
            yield action, code.co_names[place >> 1 if action == "LOAD_GLOBAL" else place]
        carried = (carried | byte) << 8 if opcode == dis.EXTENDED_ARG else 0


@lru_cache(maxsize=512)
def words_in(source: str) -> frozenset[str]:
    """Every name that some code could use, even in a string or a magic, and whether or not it parses."""
    # Python takes look-alikes, such as the micro sign and mu, for one letter.
    return frozenset(_WORD.findall(unicodedata.normalize("NFKC", source)))


def reached(names: Iterable[str], *graphs: Mapping[str, Set[str]]) -> set[str]:
    """These names and all that they lead to. A graph maps a name to those that its definition reads."""
    found: set[str] = set()
    newest = set(names)
    while newest:
        found |= newest
        newest = {name for graph in graphs for key in newest & graph.keys() for name in graph[key]} - found
    return found
