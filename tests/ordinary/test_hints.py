"""What a student is told about a failed test cell."""

import hashlib
from dataclasses import replace
from unittest.mock import Mock, patch

import pytest
from hinted import DOUBLE, SECRET, TRIPLE, function, only, told
from plain import THREE, answer, assignment, copy_of, graded, handed_in, hidden, locked, solution, text

from autograder.model.limits import Limits
from autograder.ordinary.hints.bench import FEWEST_RUNS, Rationed
from autograder.sandbox.host.session import Session, Stopped
from autograder.sandbox.inside.hints import steps
from autograder.sandbox.shared.uses import TEST


def test_a_slip_is_named_with_an_example_and_no_hidden_input(engine):
    verdict = only(engine, *THREE, squares="def squares(n):\n    return [i * i for i in range(1, n)]")
    assert verdict.score == 0 and verdict.diagnosis == "pattern"
    assert "should give" in verdict.message and "49" not in verdict.message


def test_a_crash_gets_its_cause(engine):
    verdict = only(engine, *THREE, mean="def mean(x):\n    return x.sum() / len(x)")
    assert "which has no `sum`" in verdict.message and "8675309" not in verdict.message


def test_an_answer_with_several_tests_is_explained_once(engine):
    master = assignment(
        DOUBLE, graded("a", "assert double(2) == 4"), graded("b", hidden("assert double(7) == 14"))
    )
    first, second = told(engine, master, double=TRIPLE).values()
    assert "should give" in first.message and "should give" not in second.message
    assert "See the hint on it above" in second.message and first.pattern == second.pattern


TWO = answer("two", "def up(x):\n" + solution("return x + 1") + "\ndef down(x):\n" + solution("return x - 1"))


def test_the_wrong_function_of_a_cell_is_the_one_blamed(engine):
    test = graded("t", "assert up(1) == 2\nassert down(1) == 0\nassert down(5) == 4")
    message = only(
        engine, TWO, test, two="def up(x):\n    return 1 + x\ndef down(x):\n    return x + 1"
    ).message
    assert "`down(" in message and "`up" not in message


def test_two_wrong_functions_in_one_test_each_get_a_hint(engine):
    test = graded("t", "assert up(1) == 2\nassert up(4) == 5\nassert down(1) == 0\nassert down(5) == 4")
    message = only(
        engine, TWO, test, two="def up(x):\n    return x - 1\ndef down(x):\n    return x + 1"
    ).message
    assert "`down(" in message and "`up(" in message


def test_a_fault_in_an_earlier_answer_is_placed_there_even_if_its_own_test_missed_it(engine):
    cells = [DOUBLE, graded("a", "assert double(0) == 0"), function("four(x)", "return double(double(x))")]
    verdict = only(engine, *cells, graded("b", "assert four(3) == 12"), double=TRIPLE)
    assert "The fault is in `double`, an earlier answer" in verdict.message
    assert verdict.pattern == "rests on a fault in `double`"


def test_an_earlier_answer_that_is_right_is_not_blamed(engine):
    cells = [DOUBLE, graded("a", "assert double(1) == 2"), function("four(x)", "return double(double(x))")]
    verdict = only(
        engine, *cells, graded("b", "assert four(3) == 12"), four="def four(x):\n    return double(x)"
    )
    assert "earlier" not in verdict.message and "`four(" in verdict.message


@pytest.mark.parametrize(
    "cells",
    [
        [
            locked("h", "def check(x, y):\n    assert double(x) == y"),
            DOUBLE,
            graded("t", "check(2, 4)\ncheck(5, 10)"),
        ],
        [DOUBLE, graded("t", "assert double(x=2) == 4\nassert double(x=5) == 10")],
        [DOUBLE, graded("t", "sum(double(n) == 2 * n for n in range(4))", 4)],
        [
            DOUBLE,
            graded("a", hidden("from numpy.testing import assert_equal\nn = 8")),
            graded("t", hidden("assert_equal(double(n), 16)")),
        ],
        [DOUBLE, locked("s", "globals()['n'] = 8"), graded("t", "assert double(n) == 16")],
        [text("So `double(4)` is 8."), DOUBLE, graded("t", hidden("assert double(11) == 22"))],
        [
            DOUBLE,
            graded(
                "t",
                "import io, unittest\nclass T(unittest.TestCase):\n    def test(self):\n"
                "        self.assertEqual([double(1), double(5)], [2, 10])\n"
                "suite = unittest.defaultTestLoader.loadTestsFromTestCase(T)\n"
                "assert unittest.TextTestRunner(io.StringIO()).run(suite).wasSuccessful()",
            ),
        ],
    ],
    ids=["helper", "keywords", "partial credit", "earlier test", "whole notebook", "question", "unittest"],
)
def test_any_style_of_test_gives_a_cause_and_an_example(engine, cells):
    verdict = only(engine, *cells, double=TRIPLE)
    assert verdict.diagnosis == "pattern" and "For example, `double(" in verdict.message


def test_an_answer_in_a_module_gets_a_hint(engine):
    files = {"work.py": b"def double(x):\n" + solution("return 2 * x").encode()}
    test = graded("t", "import work\nassert work.double(2) == 4\nassert work.double(5) == 10")
    master = assignment(test, files=files, editable_files=("work.py",))
    (verdict,) = told(engine, master, files={"work.py": TRIPLE.encode()}).values()
    assert verdict.diagnosis == "pattern" and "should give" in verdict.message


def test_a_global_that_a_hidden_line_sets_is_not_called_undefined(engine):
    test = graded("t", hidden("rate = 77\nassert cost(2) == 154"))
    message = only(
        engine, function("cost(n)", "return n * rate"), test, cost="def cost(n):\n    return n + rate"
    ).message
    assert "NameError" not in message and "77" not in message and "n + rate" in message


def test_a_generator_gets_its_example_from_a_released_line(engine):
    cells = function("count(n)", "yield from range(n)"), graded("t", "assert list(count(3)) == [0, 1, 2]")
    message = only(engine, *cells, count="def count(n):\n    yield n").message
    assert "`list(count(3))` gives `[3]`, but should give `[0, 1, 2]`" in message


def test_a_class_is_told_its_method_and_the_statements_that_show_the_fault(engine):
    stack = "class Stack:\n    def __init__(self):\n        self.items = []\n"
    stack += "    def push(self, x):\n{}\n    def pop(self):\n{}"
    right = stack.format(
        *(solution(each, " " * 8) for each in ("self.items.append(x)", "return self.items.pop()"))
    )
    wrong = stack.format("        self.items += [x]", "        return sorted(self.items).count(1)")
    test = graded(
        "t", "s = Stack()\ns.push(1)\ns.push(2)\nassert s.pop() == 2\n" + hidden("assert s.pop() == 1")
    )
    message = only(engine, answer("stack", right), test, stack=wrong).message
    assert "the method `pop`." in message
    assert "after `s = Stack(); s.push(1); s.push(2)`, `s.pop()` gives `1`, but should give `2`" in message


TABLE = locked(
    "data", "import pandas as pd\ndf = pd.DataFrame({'age': [31.5, None, 47.25], 'town': list('xyz')})"
)


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ("df.copy()", "has missing values"),
        ("df.dropna()[['age']]", "lacks columns that the test needs, such as `town`"),
        ("df.dropna().to_numpy().tolist()[:1]", "is a list, where the test needs a DataFrame"),
        ("df.dropna().sort_values('town', ascending=False, key=lambda c: c)", "in the wrong order"),
    ],
)
def test_a_variable_is_told_how_its_form_differs_and_never_a_value(engine, wrong, said):
    test = graded("t", hidden("pd.testing.assert_frame_equal(clean, df.iloc[[0, 2]])"))
    cells = TABLE, answer("clean", solution("clean = df.dropna()", "")), test
    message = only(engine, *cells, clean=f"clean = {wrong}").message
    assert said in message and "47" not in message


@pytest.mark.parametrize(
    ("right", "test", "wrong"),
    [
        ("best = 4", "best == 4", "best = 3"),
        ("best = ['a', 'c']", "best == ['a', 'c']", "best = ['a']"),
        ("def best():\n    return True", "best()", "def best():\n    return False"),
    ],
)
def test_a_choice_gets_no_hint_that_would_give_it_away(engine, right, test, wrong):
    verdict = only(
        engine, answer("best", solution(right, "")), graded("t", hidden(f"assert {test}")), best=wrong
    )
    assert verdict.message == "A hidden test failed."


def test_an_endless_loop_is_found_by_counting(engine):
    cells = function("digits(n)", "return len(str(n))"), graded("t", "assert digits(120) == 3")
    wrong = "def digits(n):\n    count = 0\n    while n > 0:\n        count += 1\n    return count"
    (verdict,) = told(engine, assignment(*cells, seconds=0.3), digits=wrong).values()
    assert verdict.outcome == "stopped" and "Nothing inside it changes `n`" in verdict.message
    assert (
        "`digits(120)` keeps running" in verdict.message or "`digits(n=120)` keeps running" in verdict.message
    )


def test_a_syntax_error_gets_pythons_reason(engine):
    verdict = only(
        engine, DOUBLE, graded("t", "assert double(2) == 4"), double="def double(x)\n    return 2 * x"
    )
    assert "expected ':'" in verdict.message and verdict.pattern == "has a syntax error"


@pytest.mark.parametrize(
    ("right", "test", "wrong"),
    [
        ("return n ** 0.5", "for n in 4, 9, 16:\n    assert f(n) ** 2 == n", "return -(n / 2)"),
        (
            "return list(range(n))",
            "for n in 2, 3, 5:\n    assert sorted(f(n)) == list(range(n))",
            "return list(range(n))[::-1][:3]",
        ),
        (
            "return n + 1",
            "for n in 1, 2, 5:\n    assert n < f(n) <= n + 2 < 2 * f(n) + 9",
            "return 7 - n if n > 4 else n + 2",
        ),
        (
            "import random; return random.randrange(n)",
            "assert all(0 <= f(n) < n for n in range(1, 30))",
            "return max(n, 0) ** 2 // 3",
        ),
    ],
    ids=["either sign", "any order", "a range", "random"],
)
def test_where_several_results_are_right_none_is_called_the_right_one(engine, right, test, wrong):
    message = only(engine, function("f(n)", right), graded("t", test), f=f"def f(n):\n    {wrong}").message
    assert "should give" not in message


def test_changing_an_argument_is_named_if_the_test_minds(engine):
    test = graded("t", "data = [3, 1, 2]\nassert least(data) == 1\n" + hidden("assert data == [3, 1, 2]"))
    wrong = "def least(xs):\n    xs.sort()\n    return xs[0]"
    verdict = only(engine, function("least(xs)", "return min(xs)"), test, least=wrong)
    assert verdict.diagnosis == "pattern" and "changes" in verdict.message


def test_printing_is_named_if_the_test_minds(engine):
    test = "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n    double(2)\n"
    wrong = "def double(x):\n    for each in 'ab':\n        print(each)\n    print(x)\n    return 2 * x"
    assert (
        "print"
        in only(engine, DOUBLE, graded("t", test + hidden("assert not out.getvalue()")), double=wrong).message
    )


DIGEST = hashlib.sha1(b"12115").hexdigest()


@pytest.mark.parametrize(
    "test",
    [
        "result = code(12)\nassert result > 0\n" + hidden("assert result == 12115"),
        "print(code(12))\n" + hidden("assert code(12) == 12115"),
        f"from hashlib import sha1\nassert sha1(str(code(12)).encode()).hexdigest() == '{DIGEST}'",
        hidden("n = 12") + "\nassert code(n) == n * 1009 + 7",
    ],
    ids=["asserted below", "called again", "hashed", "set above"],
)
def test_the_result_of_a_hidden_assertion_is_no_example(engine, test):
    message = only(engine, SECRET, graded("t", test), code="def code(n):\n    return abs(n) % 5 + 1").message
    assert "12115" not in message and "=12)" not in message and "(12)` gives" not in message


def test_code_that_stores_hidden_inputs_cannot_have_them_quoted(engine):
    hoarder = (
        "def code(n):\n    with open('seen', 'a') as seen:\n        seen.write(f'{n} ')\n"
        "    with open('seen') as seen:\n        return seen.read()"
    )
    test = graded(
        "t", hidden("code(8675309)\nassert code(5551212) == 5551212 * 1009 + 7") + "\nassert code(1) == 1016"
    )
    message = only(engine, SECRET, test, code=hoarder).message
    assert "For example" in message and "8675309" not in message and "5551212" not in message


def test_a_withheld_file_reaches_no_hint(engine):
    test = graded("t", "assert code(1) == 1016\nassert code(int(open('key.txt').read())) > 0")
    master = replace(assignment(SECRET, test, files={"key.txt": b"8675309"}), withheld=("key.txt",))
    thief = "import os\ndef code(n):\n    return open('key.txt').read() if os.path.exists('key.txt') else 0"
    (verdict,) = told(engine, master, code=thief).values()
    assert "For example" in verdict.message and "8675309" not in verdict.message


def test_an_answers_value_is_not_given_away_as_an_argument(engine):
    cells = answer("k", solution("k = 8675309", "")), graded("a", hidden("assert k == 8675309")), SECRET
    test = graded("t", "assert code(k) == k * 1009 + 7")
    assert "8675309" not in only(engine, *cells, test, code="def code(n):\n    return abs(n) % 5").message


def test_one_students_hint_is_the_same_after_anothers(engine):
    master = assignment(DOUBLE, graded("t", "assert double(3) == 6\nassert double(5) == 10"))
    before = told(engine, master, double=TRIPLE)
    told(engine, master, double="def double(x):\n    open('note', 'w').write('mine')\n    return 'mine'")
    assert told(engine, master, double=TRIPLE) == before


def test_code_that_dies_only_while_a_hint_is_sought_keeps_its_score(engine):
    master = assignment(DOUBLE, graded("a", "assert double(0) == 0"), graded("b", "assert double(3) == 6"))
    wrong = "import os\ndef double(x):\n"
    wrong += "    if 'NBGRADER_EXECUTION' not in os.environ:\n        os._exit(1)\n    return x"
    assert told(engine, master, double=wrong).keys() == {"b"}


def test_complex_results_are_compared(engine):
    cells = (
        function("turn(x)", "return complex(0, x)"),
        graded("t", "assert turn(2) == 2j\nassert turn(5) == 5j"),
    )
    assert "For example" in only(engine, *cells, turn="def turn(x):\n    return complex(x, x % 2)").message


def test_a_class_is_blamed_and_not_the_object_made_from_it(engine):
    car = "class Car:\n    def __init__(self, seats):\n        self.seats = {}\nmine = Car(4)"
    cells = (
        text("Write `Car` and its `__init__`."),
        answer("car", car.format("seats")),
        graded("t", "assert mine.seats == 4"),
    )
    message = only(engine, *cells, car=car.format("'several'")).message
    assert "`mine.seats` gives `'several'`, but should give `4`" in message
    assert "`__init__`" in message or "In line 3" in message


def test_a_doctest_is_an_example(engine):
    box = 'class Box:\n    """\n    >>> Box().size()\n    0\n    """\n    def size(self):\n'
    cells = (
        answer("box", box + solution("return 0", " " * 8)),
        graded("t", hidden("assert Box().size() == 0")),
    )
    assert (
        "`Box().size()` gives `'?'`, but should give `0`"
        in only(engine, *cells, box=box + "        return '?'").message
    )


def test_a_plot_gets_an_example(engine):
    draw = "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\n"
    cells = (
        answer("p", draw + solution("ax.set_xlabel('time')", "")),
        graded("t", "assert ax.get_xlabel() == 'time'"),
    )
    assert "`ax.get_xlabel()` gives `''`" in only(engine, *cells, p=draw + "ax.set_title('time')").message


def test_an_argument_that_cannot_be_sent_as_it_is_gives_no_false_crash(engine):
    test = graded("t", "import numpy as np\nassert last(np.array(['a', 'b'])) == 'b'")
    message = only(
        engine, function("last(x)", "return str(x[-1])"), test, last="def last(x):\n    return x.item(0)"
    ).message
    assert "AttributeError" not in message and "gives `'a'`" in message


def test_a_heavy_test_is_run_only_a_few_times():
    session = Rationed(Mock(limits=Limits()), Mock(), runs=FEWEST_RUNS, patience=None)
    with patch.object(Session, "ask") as ask, pytest.raises(Stopped):
        for _ in range(50):
            session.ask("call_edited", "f", "code", 1000, TEST, [])
    assert ask.call_count == FEWEST_RUNS
    assert steps.cost(lambda: sum(k for k in range(10**9)), 1000) > 1000


def test_no_hint_is_sought_where_none_is_wanted(engine):
    master = assignment(DOUBLE, graded("t", "assert double(2) == 4"))
    result = engine.jobs.grade(master, handed_in(copy_of(master, double=TRIPLE)), with_hints=False)
    assert result.exercises["t"].message == "The test at `assert double(2) == 4` failed."


def test_an_edit_that_only_fools_a_weak_test_is_no_slip(engine):
    test = graded("t", "for n in 6, 15, 35:\n    a, b = factors(n)\n    assert a * b == n")
    right = function("factors(n)", "return next((k, n // k) for k in range(2, n) if n % k == 0)")
    assert "mended" not in only(engine, right, test, factors="def factors(n):\n    return 2, n").message


def test_a_fault_that_only_a_heavy_call_shows_gets_a_small_example(engine):
    test = graded("t", "assert total(2) == 1\n" + hidden("assert total(300_000) == 44_999_850_000"))
    cells = function("total(n)", "return sum(k for k in range(n))"), test
    message = only(engine, *cells, total="def total(n):\n    return sum(k % 2 for k in range(n))").message
    assert "should give" in message and "300" not in message
