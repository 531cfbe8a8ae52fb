"""The explainers of a wrong answer, run on a function in this process."""

import itertools
import re
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from autograder.judge.bank import Bank, load_bank
from autograder.judge.calls import Call, Tried, Wrong
from autograder.judge.hints import WrongAnswer, add_hint
from autograder.judge.hints.evidence import Evidence
from autograder.model.program import Place, Program
from autograder.model.results import Verdict
from autograder.sandbox.shared.uses import Uses


class Fork:
    """Stands in for a session whose every call takes `cost` seconds of its own."""

    program = Program([""], {"total": Place(0, 0)}, {"total": "function"}, {})

    def __init__(self, function, cost=0):
        self.function, self.cost, self.charged, self.calls = function, cost, 0, 0

    def ask(self, request, name, /, *args):
        self.calls, self.charged = self.calls + 1, self.charged + self.cost
        return Uses().apply(self.function, args, {})

    def close(self):
        pass


def total(x):
    return np.sum(x)


def tripled(x):
    return 3 * np.sum(x)


def told(fork, **options):
    x = np.random.default_rng(0).normal(size=9)
    call = Call((x,), {}, reference=total, expected=total(x), got=fork.function(x), returned=True)
    verdict = Verdict(score=0, max=1, outcome="wrong", message=call.difference(call.got, call.expected))
    suite = SimpleNamespace(bank=Bank())
    add_hint(WrongAnswer(suite, "total", [Tried([call], Wrong())], fork, **options), verdict)
    return verdict.message


def test_the_hint_is_the_same_however_fast_the_clock_runs(monkeypatch):
    usual, hours = told(Fork(tripled)), itertools.count(step=3600)
    for clock in "monotonic", "time", "perf_counter":
        monkeypatch.setattr(time, clock, lambda: next(hours))
    assert told(Fork(tripled)) == usual and "multiplied by 3. For example" in usual


def test_an_answer_that_is_slow_in_itself_is_called_only_a_few_times():
    fork = Fork(tripled, cost=3)
    assert "For example" in told(fork) and fork.calls == 3


def test_no_relation_is_stated_where_other_results_may_be_right():
    assert "multiplied" not in told(Fork(tripled), is_strict=False)


def test_one_ways_failure_is_logged_and_costs_no_other_hint(monkeypatch, own_failures):
    monkeypatch.setattr("autograder.judge.hints.results.rearranged", lambda _: 1 / 0)
    assert "multiplied by 3" in told(Fork(tripled)) and len(own_failures) == 1
    own_failures.clear()


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parents[2].glob("autograder/checks/*/bank.py")),
    ids=lambda path: path.parent.name,
)
def test_no_known_mistake_points_off_the_page_or_reads_backwards(path):
    unclear = r"figure|dashed|(section|step) \d|\. Here (it|they) (is|divides?)\b|An array made"
    hints = [entry.hint for entry in load_bank(path)[0].entries if entry.hint]
    assert hints and not [hint for hint in hints if re.search(unclear, hint)]


def test_only_a_few_huge_results_are_kept(monkeypatch):
    kept, ask = [], Evidence.ask
    monkeypatch.setattr(Evidence, "ask", lambda *args: kept.append(ask(*args)) or kept[-1])
    assert "gives `an array of shape (600, 600)`" in told(Fork(lambda x: np.zeros((600, 600))))
    assert sum(call is not None for call in kept) == 2
