"""Hints that would fit the results of a wrong answer, and yet mislead its author."""

import ast
import re

import numpy as np
from plain import answer, assignment, copy_of, graded, handed_in, hidden

from autograder.ordinary.hints import halts
from autograder.ordinary.hints.bench import Endless


def message(engine, right, test, wrong):
    master = assignment(answer("own", right), graded("test", test))
    (verdict,) = engine.jobs.grade(master, handed_in(copy_of(master, own=wrong))).exercises.values()
    assert verdict.score == 0
    return verdict.message


def test_a_return_that_does_no_harm_in_its_loop_is_not_called_early(engine):
    right = "def has_zero(xs):\n    return 0 in xs"
    wrong = """def has_zero(xs):
    for x in xs:
        if x == 0:
            return True
        elif 0 not in xs:
            return False"""
    test = "assert has_zero([3, 0]) is True and has_zero([2, 5]) is False and has_zero([]) is False"
    told = message(engine, right, test, wrong)
    assert "inside the loop" not in told and "without returning its result" in told


def test_a_triangular_argument_stays_triangular(engine):
    right = "import numpy as np\ndef apply(L, x):\n    return L @ x"
    wrong = """import numpy as np
def apply(L, x):
    return np.array([sum(L[i, j] * x[j] for j in range(i + 1) if i - j < 2) ** 3 for i in range(len(x))])"""
    test = """rng = np.random.default_rng(0)
for n in 3, 4, 5, 6:
    L, x = np.tril(rng.normal(size=(n, n))), rng.normal(size=n)
    assert np.allclose(apply(L, x), L @ x)"""
    told = message(engine, right, test, wrong)
    assert "reverse order" not in told and "added to `L`" not in told
    for rows in re.findall(r"L=np.array\((.*?)\)", told):
        assert not np.triu(ast.literal_eval(rows), 1).any()


def test_a_result_that_the_tests_would_accept_is_no_example(engine):
    right = "def halves(n):\n    return n // 2, n - n // 2"
    wrong = "def halves(n):\n    return n - n // 2, n // 2 + 0 // (n - 977)"
    test = "def check(n):\n    assert sorted(halves(n)) == [n // 2, n - n // 2]\ncheck(5)\ncheck(8)\n"
    told = message(engine, right, test + hidden("check(977)"), wrong)
    assert "ZeroDivisionError" in told and "solution gives" not in told


def test_a_relation_does_not_speak_for_calls_that_raise(engine):
    right = "def ordered(xs):\n    return sorted(xs)"
    wrong = "def ordered(xs):\n    first = xs[0]\n    return [*{*xs[1:]}, first] if first > 99 else xs"
    test = (
        "assert ordered([3, 1, 2]) == [1, 2, 3]\nassert ordered([9, 4]) == [4, 9]\nassert ordered([]) == []"
    )
    assert "Your result is always" not in message(
        engine, right.replace("sorted(xs)", "sorted(xs, key=abs)"), test, wrong
    )


def test_missing_brackets_are_not_taken_for_a_missing_comma(engine):
    told = message(
        engine,
        "def size(s):\n    return len(s)",
        "assert size('ab') == 2",
        "def size(s):\n    return int(len s)",
    )
    assert "a bracket missing" in told and "forgot a comma" not in told


def test_missing_brackets_in_a_formula_are_named(engine):
    right = "def share(a, b):\n    return a / (a + b)"
    told = message(engine, right, "assert share(1, 3) == 0.25", right.replace("(a + b)", "a + b"))
    assert "`a / a + b` are not done in the order" in told


def test_a_needed_condition_is_not_taken_out_and_put_back(engine):
    right = "def may_ride(height, is_ill):\n    return height >= 12 and not is_ill"
    wrong = "def may_ride(height, is_ill):\n    return height > 12 or is_ill == False"
    cases = [(15, False), (15, True), (12, False), (11, False), (3, True), (20, False)]
    test = "\n".join(f"assert may_ride({a}, {b}) == {a >= 12 and not b}" for a, b in cases)
    assert "does not belong" not in message(engine, right, test, wrong)


def test_a_borrowed_value_does_not_make_a_needed_one_spare(engine):
    right = "def span(xs):\n    return xs[-1] - xs[0]"
    wrong = "def span(xs):\n    low = xs[0]\n    high = xs[len(xs)]\n    return low, high"
    test = "assert span([1, 4, 9]) == 8\nassert span([2, 5]) == 3\nassert span([3, 4, 6, 10]) == 7"
    told = message(engine, right, test, wrong)
    assert "past the end" in told and "not asked for" not in told


def test_a_return_before_the_rest_is_not_said_to_need_a_print(engine):
    right = "def is_long(word):\n    return len(word) > 3"
    wrong = """def is_long(word):
    size = len(word)
    return size
    if size > 3:
        return True
    return False"""
    told = message(engine, right, "assert is_long('pear') is True\nassert is_long('fig') is False", wrong)
    assert "`return size` is a step too many" in told and "show" not in told


def test_a_root_that_ends_a_loop_early_is_not_said_to_be_spare(engine):
    right = "def is_square(n):\n    return n in [k * k for k in range(n)]"
    wrong = """def is_square(n):
    for k in range(int(n ** 0.5)):
        if k * k == n:
            return True
    return False"""
    test = "\n".join(f"assert is_square({n}) is {n in (4, 9, 16)}" for n in (4, 5, 8, 9, 12, 16))
    told = message(engine, right, test, wrong)
    assert "does not belong" not in told and "`range(int(n ** 0.5))` starts or stops" in told


def test_a_weak_test_does_not_make_what_crashes_seem_spare(engine):
    right = "def area(f, xs):\n    return sum(f(x) for x in xs)"
    wrong = "def area(f, xs):\n    return sum(f(xs + 0.5) for x in xs)"
    told = message(engine, right, "assert area(lambda x: 1, [0, 1, 2]) == 3", wrong)
    assert "does not belong" not in told and "`xs` is a list" in told


def test_a_function_that_a_test_takes_away_is_not_blamed_on_types(engine):
    right = "import math\ndef root(x):\n    return x ** 0.5"
    wrong = "import math\ndef root(x):\n    return math.cbrt(x) ** 1.5"
    test = "math.cbrt = None\nassert abs(root(4) - 2) < 1e-9"
    told = message(engine, right, test, wrong)
    assert "not a function" in told and "types that this line combines" not in told


def test_square_brackets_on_a_method_are_called_that(engine):
    right = "def doubled(xs):\n    return [2 * x for x in xs]"
    wrong = "def doubled(xs):\n    out = []\n    for x in xs:\n        out.append[x]\n    return 0"
    told = message(engine, right, "assert doubled([1, 4]) == [2, 8]", wrong)
    assert "`out.append` is a function, so it is called with round" in told and "several values" not in told


def test_a_dictionary_given_to_numpy_is_called_one(engine):
    right = "import numpy as np\ndef roots(d):\n    return sum(v ** 0.5 for v in d.values())"
    wrong = "import numpy as np\ndef roots(d):\n    return np.sqrt(d)"
    assert "`d` is a dictionary" in message(engine, right, "assert roots({'a': 4, 'b': 9}) == 5", wrong)


def test_a_sound_part_is_not_changed_to_suit_a_borrowed_one(engine):
    right = "def turned(w):\n    return w[1:] + w[0] + '!'"
    wrong = "def turned(w):\n    w = w - w[0]\n    return w + w[0] + '!'"
    test = "\n".join(f"assert turned('{w}') == '{w[1:]}{w[0]}!'" for w in ("cat", "horse", "ox", "b", "mule"))
    told = message(engine, right, test, wrong)
    assert "With both mended" not in told and "`w` is text" in told


def test_an_else_with_a_condition_is_not_said_to_lack_a_colon(engine):
    wrong = "def sign(n):\n    if n < 0:\n        return -1\n    else n > 0:\n        return 1"
    told = message(engine, "def sign(n):\n    return n // abs(n)", "assert sign(-3) == -1", wrong)
    assert "`else` takes no condition" in told and "expected ':'" not in told


def test_blank_lines_at_the_top_of_a_cell_do_not_shift_the_line_that_is_blamed(engine):
    wrong = "\n\ndef f(x):\n    y = x + 1\n    z = y + 1\n    return z / x"
    told = message(engine, "def f(x):\n    return x", "assert f(0) == 0", wrong)
    assert "at line 6 of its cell: `return z / x`" in told


def test_a_result_is_not_said_to_be_wrong_and_shown_as_the_right_one(engine):
    wrong = "import numpy as np\ndef gains(xs):\n    return np.sum(xs) > 0"
    told = message(engine, "def gains(xs):\n    return sum(xs) > 0", "assert gains([1, 2]) is True", wrong)
    assert "should give `True`" not in told and "in its type or its last digits" in told


def test_lists_in_place_of_sets_are_not_a_matter_of_capital_letters(engine):
    right = "def near(ns):\n    return {n: {n, n + 1} for n in ns}"
    test = "\n".join(f"assert near({ns}) == { {n: {n, n + 1} for n in ns} }" for ns in ([1, 2], [4], [3, 5]))
    told = message(engine, right, test, right.replace("{n, n + 1}", "[n, n + 1]"))
    assert "capital" not in told and "has the right keys, but wrong values" in told


def test_a_function_in_a_loops_condition_is_not_listed_among_its_variables():
    cell = "while i < max(xs) + math.sqrt(n):\n    j = i + 1"
    _, hint = halts.endless_loop(Endless([("<cell 0>", 1)]), [cell])
    assert hint.sentence.endswith("Nothing inside it changes `i` or `n` or `xs`.")
