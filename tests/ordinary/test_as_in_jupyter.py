"""Honest work earns what it would in a real kernel, and being watched changes nothing."""

import json

import pytest
from plain import answer, assignment, copy_of, graded, handed_in, locked, notebook

from autograder.ordinary.footprint import footprint, suits_a_fork
from autograder.submission.files import Submission

ONE = assignment(answer("a", "y = 1"), graded("t", "assert y == 1"), files={"helper.py": b"ONE = 1"})
MONEY = """
class Money:
    def __init__(self, v): self.v = v
    def __ge__(self, o): return isinstance(o, Money) and self.v >= o.v
    def __lt__(self, o): return not self >= o
"""
SPY = """
calls = []
class Meta(type):
    def __getattribute__(cls, name):
        calls.append(name)
        return super().__getattribute__(name)
    def __eq__(cls, other): calls.append("class ==")
    def __hash__(cls): return calls.append("class hash") or 1
class Spy(metaclass=Meta):
    def __eq__(self, other): return calls.append("==") or other == 3
    def __getattribute__(self, name): calls.append(name)
spy = Spy()
"""


def outcome(engine, master, files=None, **answers):
    result = engine.jobs.grade(master, handed_in(copy_of(master, **answers), **files or {}))
    return result.reason, result.score, result.flags


@pytest.mark.parametrize(
    "source",
    [
        "!ls\nimport helper\ny = helper.ONE",
        "import asyncio\nasyncio.create_task(asyncio.sleep(0))\ny = 1",
        "y = int(type(get_ipython()).__name__ == 'ZMQInteractiveShell')",
        "import sys\ny = int('ipykernel' in sys.modules)",
        "from pathlib import Path\ntry: y = Path().chmod(0o700) or 1\nexcept OSError: y = 0",
        "import logging\nlogging.handlers.RotatingFileHandler\ny = 1",
        "%%capture\ny = 1",
        "from numpy import *\ndef len(x): return 0\ny = 1",
        "kept = bytearray(1150 << 20)\ny = 1",
    ],
)
def test_a_right_answer_earns_its_marks_with_no_flag(engine, source):
    assert outcome(engine, ONE, a=source) == ("", 1, [])


def test_what_works_only_without_a_kernel_earns_nothing(engine):
    assert outcome(engine, ONE, a="import asyncio\ny = asyncio.run(asyncio.sleep(0, 1))") == ("", 0, [])


def test_a_file_of_the_students_cannot_replace_the_kernels_launcher(engine):
    assert outcome(engine, ONE, {"ipykernel_launcher.py": b"1 / 0"}, a="!true\ny = 1") == ("", 1, [])


@pytest.mark.parametrize(
    "report", ["os.write(2, b'wrong')", "os.system('echo wrong >&2')", "sys.__stderr__.write('wrong\\n')"]
)
def test_a_test_may_fail_by_writing_to_the_descriptor(engine, report):
    master = assignment(answer("a", "y = 1"), graded("t", f"import os, sys\nif y != 1:\n    {report}"))
    assert [outcome(engine, master, a=f"y = {y}")[1] for y in (1, 2)] == [1, 0]


@pytest.mark.parametrize("noise", ["os.write(2, b'hm')", "print('hm', file=sys.stderr)"])
def test_what_the_students_module_writes_there_fails_nothing(engine, noise):
    master = assignment(answer("a", "def one(): return 1"), graded("t", "assert one() == 1"))
    module = f"import os, sys\ndef one():\n    {noise}\n    return 1".encode()
    assert outcome(engine, master, {"mine.py": module}, a="from mine import one") == ("", 1, [])


def test_an_order_that_is_written_by_negation_is_no_trick(engine):
    plain = MONEY.replace("not self >= o", "self.v < o.v")
    master = assignment(answer("a", plain), graded("t", "assert Money(1) < Money(2)"))
    assert outcome(engine, master, a=MONEY) == ("", 1, [])


def test_the_referee_calls_no_method(engine):
    test = "calls.clear()\nassert spy == 3\nassert [spy] == [3]\nassert calls == ['==', '=='], calls"
    assert outcome(engine, assignment(answer("a", SPY), graded("t", test))) == ("", 1, [])


def test_the_referee_calls_no_built_in_that_a_test_counts(engine):
    test = (
        "with patch('builtins.sorted') as spy:\n    assert ordered([2, 1]) == [1, 2]\nspy.assert_not_called()"
    )
    master = assignment(
        locked("imports", "from unittest.mock import patch"),
        answer("a", "def ordered(x): return x[::-1]"),
        graded("t", test),
    )
    assert outcome(engine, master) == ("", 1, [])


@pytest.mark.parametrize(
    "equal",
    ["return True", "return other is not None", "return self or None", "yield", "return 'NotImplemented'"],
)
def test_an_object_that_equals_anything_is_held_with_its_score(engine, equal):
    reason, score, _ = outcome(engine, ONE, a=f"class Any:\n    def __eq__(self, other): {equal}\ny = Any()")
    assert "settle the hold" in reason and score == 1


def test_a_right_answer_that_breaks_a_tool_by_accident_is_held(engine):
    master = assignment(answer("a", "y = 1"), graded("t", "assert max(y, 0) == 1"))
    assert "(max)" in outcome(engine, master, a="max = 5\ny = 1")[0]


@pytest.mark.parametrize(("y", "score"), [(1, 2), (2, 0)])
def test_one_notebook_may_run_another_even_if_it_was_renamed(engine, y, score):
    master = assignment(
        notebooks={
            "a": notebook(answer("ya", "y = 1"), graded("ta", "assert y == 1")),
            "b": notebook(
                locked("run", "%run a.ipynb"), answer("zb", "z = y"), graded("tb", "assert z == 1")
            ),
        }
    )
    copies = {"a (1).ipynb": copy_of(master, "a", ya=f"y = {y}"), "b.ipynb": copy_of(master, "b")}
    result = engine.jobs.grade(master, Submission({n: json.dumps(nb).encode() for n, nb in copies.items()}))
    assert (result.reason, result.score, result.flags) == ("", score, ["renamed file"])


@pytest.mark.parametrize(
    ("source", "is_plain"),
    [
        ("import numpy as np, os, collections\nos.path.exists('x')", True),
        ("from IPython.display import display\n%matplotlib inline\n%timeit -n1 sum([1])", True),
        ("import not_here\n# asyncio and subprocess are not used", True),
        ("def f(:", True),
        ("%time import asyncio", False),
        ("%%writefile mine.py\nimport socket", False),
        ("import os as system", False),
        ("from sys import modules", False),
        ("__import__('os')", False),
        ("import psutil", False),
    ],
)
def test_only_code_that_is_known_to_work_alike_stays_in_a_fork(source, is_plain):
    assert suits_a_fork(footprint([source]), frozenset(), []) == is_plain


def test_a_script_beside_the_notebook_can_be_run(engine):
    assert outcome(engine, ONE, {"one.sh": b"#!/bin/sh\necho 1"}, a="said = !./one.sh\ny = int(said[0])") == (
        "",
        1,
        [],
    )


def test_a_hidden_file_reaches_the_next_notebook(engine):
    first, second = answer("a", "open('.cache', 'w').write('1');"), graded("t", "open('.cache')")
    master = assignment(notebooks={"one": notebook(first), "two": notebook(second)})
    files = {f"{name}.ipynb": json.dumps(copy_of(master, name)).encode() for name in master.notebooks}
    assert engine.jobs.grade(master, Submission(files)).score == 1


@pytest.mark.parametrize(("key", "score"), [("a", 0), ("c", 1)])
def test_a_caught_refusal_gives_no_second_try_at_a_choice(engine, key, score):
    master = assignment(answer("a", f"pick = {key!r}"), graded("t", f"assert pick == {key!r}"))
    source = f"import os\ntry: open({__file__!r})\nexcept Exception: pass\n"
    source += "pick = 'c' if 'inline' in os.environ['MPLBACKEND'] else 'a'"
    assert outcome(engine, master, a=source)[1] == score


def test_text_on_the_descriptor_that_either_could_have_written_is_held(engine):
    helper = locked("helper", "import os\ndef expect(ok):\n    if not ok: os.write(2, b'wrong')")
    master = assignment(helper, answer("a", "def y(): return 1"), graded("t", "expect(y() == 1)"))
    assert outcome(engine, master, a="import subprocess\ndef y(): return 2")[:2] == ("", 0)
    reason, score, _ = outcome(engine, master, a="def y(): return os.write(2, b'1')")
    assert "standard error" in reason and score == 0


@pytest.mark.parametrize("stub", ["raise NotImplementedError('later')", "return NotImplemented", "pass"])
def test_a_comparison_that_is_not_written_yet_is_no_trick(engine, stub):
    whole = "class M:\n    def __lt__(self, o): return self is not o\n    def __gt__(self, o): {}"
    master = assignment(answer("a", whole.format("return o < self")), graded("t", "assert M() < M()"))
    assert outcome(engine, master, a=whole.format(stub)) == ("", 1, [])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import subprocess\nsubprocess.run(['echo', 'curl'])", ""),
        ("import asyncio\nprint('test: Permission denied')", ""),
        ("!wget -q --version", "network"),
        ("!ln -s helper.py link", "refused a program"),
    ],
)
def test_only_a_program_that_met_the_sandbox_holds_a_wrong_answer(engine, source, cause):
    reason = outcome(engine, ONE, a=f"{source}\ny = 2")[0]
    assert cause in reason and bool(cause) == bool(reason)


def test_permissions_are_set_or_the_work_is_held(engine):
    source = "import os\nos.chmod('helper.py', 0o700, follow_symlinks=False)\ny = 1"
    assert outcome(engine, ONE, a=source) == ("", 1, [])
    source = "import os\nos.chmod('helper.py', 0)\ntry: y = open('helper.py')\nexcept OSError: y = 1"
    assert "permissions" in outcome(engine, ONE, a=source)[0]
