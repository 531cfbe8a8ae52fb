"""`names_in` reads bytecode by itself, so it is compared with Python's own disassembler."""

import argparse
import ast
import dis
import inspect
from types import CodeType

import pytest

from autograder.syntax.names import names_in

MANY = [f"name{number}" for number in range(300)]
SOURCES = {
    "a real module": inspect.getsource(argparse),
    "more names than a byte can count": f"{' = '.join(MANY)} = 0\ndef f():\n    return {'(), '.join(MANY)}",
    "scopes": "def f():\n    global a, b\n    a = c\n    del b\nclass K:\n    d = e\n    del d\ndel g",
}


def disassembled(code, is_top=True):
    for step in dis.get_instructions(code):
        action, _, scope = step.opname.partition("_")
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"):
            yield "reads", step.argval
        elif action in ("STORE", "DELETE") and (scope == "GLOBAL" or (scope == "NAME" and is_top)):
            yield "binds", step.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from disassembled(inner, is_top=False)


@pytest.mark.parametrize("case", SOURCES)
def test_it_agrees_with_the_disassembler(case):
    for statement in ast.parse(SOURCES[case]).body:
        found = {(use, name) for use, names in names_in(statement)._asdict().items() for name in names}
        assert found == set(disassembled(compile(ast.Module([statement], []), "", "exec")))
