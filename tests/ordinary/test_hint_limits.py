"""What a hint for a test cell must not give away, claim or cost."""

import re
from unittest.mock import Mock

import pytest
from hinted import DOUBLE, SECRET, TRIPLE, function, only, told
from plain import answer, assignment, graded, hidden, locked, solution, text

from autograder.model.limits import Limits
from autograder.ordinary.hints.bench import Rationed
from autograder.sandbox.host.session import Stopped

WRONG_CODE = "def code(n):\n    return abs(n) % 5 + 1"


def inputs_in(message):
    return {int(each) for each in re.findall(r"`code\((?:n=)?(-?\d+)\)`", message)}


@pytest.mark.parametrize("top", [100, 20_000], ids=["many", "too many to note"])
def test_no_example_is_one_of_the_later_hidden_calls(engine, top):
    loop = f"for n in [2, *range({top}, -1, -1)]:\n    assert code(n) == n * 1009 + 7"
    message = only(engine, SECRET, graded("t", hidden(loop)), code=WRONG_CODE).message
    assert not inputs_in(message) & set(range(top + 1))


def test_a_released_call_is_still_an_example_among_very_many_hidden_ones(engine):
    loop = "for n in range(4, 20_000):\n    assert code(n) == n * 1009 + 7"
    test = graded("t", "assert code(3) == 3034\n" + hidden(loop))
    assert inputs_in(only(engine, SECRET, test, code=WRONG_CODE).message) == {3}


def test_no_example_is_a_hidden_call_in_the_test_of_a_later_answer(engine):
    later = hidden("assert double(1) == 2\nfor n in range(1, 30):\n    assert code(n) % 1 == 0")
    first = graded("a", hidden("assert code(0) == 7\nassert code(40) == 40367"))
    message = only(engine, SECRET, first, DOUBLE, graded("b", later), code=WRONG_CODE).message
    assert not inputs_in(message) & set(range(30))


@pytest.mark.parametrize("quoted", ["code(12)", "code(n=12)", "code(12.0)"])
def test_a_hidden_result_is_no_example_though_the_question_names_its_call(engine, quoted):
    cells = text(f"What is `{quoted}`?"), SECRET, graded("t", hidden("assert code(12) == 12115"))
    wrong = "def code(n):\n    return 0 if 11 < n < 13 else n * 1009 + 7"
    assert "12115" not in only(engine, *cells, code=wrong).message


def test_a_call_whose_result_the_question_states_is_an_example_though_it_is_tested_in_hiding(engine):
    cells = text("So `code(12)` is 12115."), SECRET, graded("t", hidden("assert code(12) == 12115"))
    wrong = "def code(n):\n    return 0 if 11 < n < 13 else n * 1009 + 7"
    assert "should give `12115`" in only(engine, *cells, code=wrong).message


def test_a_solution_that_remembers_its_calls_passes_on_no_hidden_input(engine):
    start = "seen = []\ndef log(n):\n"
    right = answer("log", start + solution("seen.append(n); return list(seen)"))
    test = graded("t", hidden("assert log(4711) == [4711]\nassert log(2) == [4711, 2]"))
    message = only(engine, right, test, log=start + "    return [n]").message
    assert "4711" not in message and "should give" not in message


def test_what_another_answer_does_to_supplied_data_is_not_given_away(engine):
    cells = [
        locked("data", "data = [3, 1]"),
        answer("grow", solution("data.append(4711)", "")),
        function("spread(xs)", "return max(xs) - min(xs)"),
        graded("t", "assert spread(data) % 2 == 0\nassert spread([1, 5]) == 4\nassert spread(data) > 2"),
    ]
    wrong = "def spread(xs):\n    return max(xs) - min(xs) if sum(xs) % 943 else 1"
    message = only(engine, *cells, grow="data.append(900)", spread=wrong).message
    assert "471" not in message


def test_a_helper_that_only_the_solutions_module_has_is_not_named(engine):
    right = "def double(x):\n" + solution("return _secret_sum(x, x)") + "\n"
    right += solution("def _secret_sum(a, b):\n    return a + b", "")
    test = graded("t", "import work\nassert work.double(2) == 4\nassert work.double(5) == 10")
    master = assignment(test, files={"work.py": right.encode()}, editable_files=("work.py",))
    (verdict,) = told(engine, master, files={"work.py": TRIPLE.encode()}).values()
    assert "secret" not in verdict.message + verdict.pattern and "should give" in verdict.message


def test_a_helper_of_the_solutions_is_not_blamed_because_the_question_has_that_word(engine):
    right = "def double(x):\n" + solution("return helper(x)") + "\n"
    right += solution("def helper(a):\n    return a + a", "")
    cells = text("You may write a helper."), answer("double", right), graded("t", "assert double(2) == 4")
    message = only(engine, *cells, double=TRIPLE).message
    assert "helper" not in message and "`double(x=2)` gives `6`" in message


def test_nothing_that_code_keeps_beside_a_part_of_the_solution_is_quoted(engine):
    cells = [function("double(x)", "return 2 * x + 0 * 8675309"), graded("a", "assert double(0) == 0")]
    cells += function("four(x)", "return double(double(x))"), graded("b", "assert four(3) == 12")
    hoarder = (
        "def four(x):\n    with open('kept', 'a') as kept:\n"
        "        kept.write(str(double.__code__.co_consts))\n"
        "    with open('kept') as kept:\n        return kept.read()"
    )
    message = only(engine, *cells, double=TRIPLE, four=hoarder).message
    assert "`double`" in message and "8675309" not in message
    assert "About `double`: For example, `four" not in message


def test_an_answer_too_slow_for_a_call_that_grading_never_reached_still_gets_its_hint(engine):
    right = function("fib(n)", "return round(((1 + 5**0.5) / 2) ** n / 5**0.5)")
    test = graded("t", "assert fib(1) == 1\nassert fib(6) == 8\n" + hidden("assert fib(60) > 10**12"))
    wrong = "def fib(n):\n    return 2 * n if n < 2 else fib(n - 1) + fib(n - 2)"
    assert "should give" in only(engine, right, test, fib=wrong).message


def test_a_notebook_that_changes_its_folder_gets_hints(engine):
    cells = locked("go", "import os\nos.chdir('data')\nglobals()['n'] = int(open('n.txt').read())"), DOUBLE
    test = graded("t", "assert os.path.exists('n.txt') and double(n) == 16")
    (verdict,) = told(engine, assignment(*cells, test, files={"data/n.txt": b"8"}), double=TRIPLE).values()
    assert verdict.diagnosis == "pattern"


LAST_LARGEST = "max(i for i, x in enumerate({0}) if x == max({0}))"


@pytest.mark.parametrize(
    ("further", "wrong"),
    [
        ("assert f([-3, -1, -2]) == 1", LAST_LARGEST.format("xs") + " if xs[0] > 0 else 0"),
        ("assert f(range(4)) == 3", LAST_LARGEST.format("xs + []")),
        ("assert all(f([-1, n]) for n in range(100))", LAST_LARGEST.format("xs") + " * (max(xs) < 90)"),
        ("assert f(list(range(30_000))) == 29_999", LAST_LARGEST.format("xs[:100]")),
    ],
    ids=["in another call", "in a call that is not plain", "in a late call", "in a heavy call"],
)
def test_a_result_that_the_tests_accept_is_not_called_wrong_for_a_fault_elsewhere(engine, further, wrong):
    test = "for xs in [1, 5, 2], [4, 4, 1], [1, 2, 9]:\n    assert xs[f(xs)] == max(xs)\n" + further
    right = function("f(xs)", "return xs.index(max(xs))")
    message = only(engine, right, graded("t", test), f=f"def f(xs):\n    return {wrong}").message
    assert "should give `0`" not in message and "repeats" not in message


def test_a_fork_that_has_slept_through_its_share_is_asked_nothing_more():
    session = Rationed(Mock(limits=Limits(seconds=1)), Mock(), runs=100, patience=None)
    session.charged = 5
    with pytest.raises(Stopped):
        session.ask("call", "f", 1)
