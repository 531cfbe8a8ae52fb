"""Tries changes to one answer against its tests, and finds assertions that catch those which pass."""

import ast
import contextlib
import importlib
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from types import FrameType
from typing import Any

import numpy as np

from autograder.sandbox.inside.audit.assertions import Writer
from autograder.sandbox.inside.audit.literals import KEPT, Kept, is_data, literal
from autograder.sandbox.inside.audit.notebook import (
    Repeatable,
    TooLong,
    keeping_random_state,
    succeeds,
    time_limit,
)
from autograder.sandbox.inside.audit.recording import Recorder, Scene
from autograder.sandbox.inside.compiling import label_cell
from autograder.sandbox.shared.channel import Channel
from autograder.syntax.magics import parse_cell
from autograder.syntax.names import words_in

# A change is taken to be endless after this many times the solution's time, and at least these seconds.
PATIENCE, LEAST_SECONDS = 10, 0.05
MAX_ENDLESS_ASSERTIONS = 2
# The test that it follows, its code, and whether its input is made up.
_Assertion = tuple[int, str, bool]


def open_audit(names: dict[str, Any], channel: Channel, *about: Any) -> None:
    """From now on this fork answers only the audit."""
    # Now, since a time limit must not cut an import short.
    importlib.import_module("numpy.testing")
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    answer = Answer(names, *about)
    requests = (answer.learn, answer.calls, answer.passes, answer.write_assertions, answer.failed_assertions)
    channel.offered = {request.__name__: request for request in requests}


class Answer:
    def __init__(
        self,
        names: dict[str, Any],
        points: dict[int, float],
        place: int,
        asked: list[str],
        mentioned: list[str],
    ) -> None:
        """`place` is that of the answer's cell, and `asked` are the names that it must define."""
        self._names, self._tests, self._place, self._asked = names, points, place, asked
        self._notebook, self._kept = Repeatable(names, points), Kept()
        self._writer = Writer(names, self._kept, set(mentioned))
        self._assertions: list[_Assertion] = []

    def learn(self, cells: list[str]) -> tuple[list[int], list[int], float]:
        """Run the solution. Gives the tests that it passes, the answer's lines that run, and its time."""
        self._cells, self._label = cells, label_cell(self._place, cells[self._place])
        # The first run loads the libraries.
        first = self._notebook.run(cells)
        self._required = [place for place in self._notebook.run(cells) if place in first]
        seconds = self._notebook.seconds
        self._limit = max(LEAST_SECONDS, PATIENCE * seconds)
        with _lines_run(self._label) as lines:
            self._scenes = self._record(cells)
        return self._required, sorted(lines), seconds

    def calls(self, cells: list[str] | None = None) -> list[dict[str, Any]]:
        """Those that the tests make, or would make if the notebook had these cells."""
        steps = [scene.steps[-1] for scene in (self._scenes if cells is None else self._record(cells))]
        return [
            {
                "target": step.target,
                "data": {name: value for name, value in step.arguments.items() if _is_small_data(value)},
                "literals": {name.lstrip("="): literal(value) for name, value in step.arguments.items()},
                "result": literal(step.result),
                "parts": len(step.result) if isinstance(step.result, tuple | list) else 0,
            }
            for step in steps
            if not step.raised
        ]

    def passes(self, changed: str) -> bool:
        with contextlib.suppress(TooLong), time_limit(self._limit):
            return set(self._notebook.run(self._with(changed), self._required)) >= set(self._required)
        return False

    def write_assertions(
        self, made_up: list[tuple[str, dict[str, Any]]]
    ) -> list[tuple[int, str, bool, bool]]:
        """For the tests' inputs and the `made_up` ones. Each comes with whether it can be pasted."""
        scenes = list(self._scenes)
        for target, arguments in made_up:
            fitting = (each for each in self._scenes if _can_take(each, target, arguments))
            if scene := max(fitting, key=_fullness, default=None):
                scenes.append(scene.with_arguments(target, arguments, self._kept))
        tree = ast.Module(parse_cell(self._cells[self._place]), [])
        raises_at = {(self._label, node.lineno) for node in ast.walk(tree) if isinstance(node, ast.Raise)}
        unread, by_target, random = set(self._asked), defaultdict[str, list[_Assertion]](list), set[str]()

        def write(target: str, test: int, is_made_up: bool, work: Callable[[], list[str]]) -> None:
            # A made-up input can be far slower than any in the tests.
            with contextlib.suppress(Exception, TooLong), time_limit(self._limit):
                found = work()
                if _unnumbered(found) != _unnumbered(work()):
                    random.add(target)
                by_target[target] += [(test, code, is_made_up) for code in found]

        def after(place: int) -> None:
            is_test = place in self._tests and place > self._place
            with keeping_random_state():
                for name in sorted(unread & words_in(self._cells[place])) if is_test else ():
                    unread.remove(name)
                    write(name, place, False, partial(self._writer.of_variable, name))
                for scene in (each for each in scenes if each.test == place):
                    work = partial(self._writer.of_scene, scene, raises_at)
                    write(scene.steps[-1].target, place, scene.is_made_up, work)

        self._notebook.run(self._cells, after=after)
        written: dict[str, _Assertion] = {}
        # A random result that came out the same twice may not do so again.
        for assertion in (each for target in by_target if target not in random for each in by_target[target]):
            if assertion[1] not in written or not assertion[2]:
                written[assertion[1]] = assertion
        self._assertions = list(written.values())
        # The solution must pass each, whatever the order and whatever chance does.
        for seed in (1, 0):
            self._assertions.reverse()
            failed = self._failed(self._cells, seed, self._limit / 2, len(written))
            self._assertions = [each for at, each in enumerate(self._assertions) if at not in failed]
        return [(*each, KEPT not in each[1]) for each in self._assertions]

    def failed_assertions(self, changed: str) -> list[int]:
        return self._failed(self._with(changed), 0, 2 * self._limit, MAX_ENDLESS_ASSERTIONS)

    def _failed(self, cells: list[str], seed: int, seconds: float, most_endless: int) -> list[int]:
        failed, endless = list[int](), list[int]()

        def after(place: int) -> None:
            with keeping_random_state():
                for at, (test, code, _) in enumerate(self._assertions):
                    if test == place and len(endless) < most_endless:
                        try:
                            with time_limit(seconds):
                                failed.extend([] if succeeds(partial(self._writer.run, code)) else [at])
                        except TooLong:
                            endless.append(at)

        self._notebook.run(cells, after=after, seed=seed)
        return failed + endless

    def _record(self, cells: list[str]) -> list[Scene]:
        recorder = Recorder(self._names, self._kept)

        def after(place: int) -> None:
            recorder.end_cell()
            for name in self._asked if place == self._place else ():
                recorder.watch(name)
            recorder.test = place + 1 if place + 1 in self._tests else None

        self._notebook.run(cells, after=after)
        return recorder.scenes

    def _with(self, changed: str) -> list[str]:
        return [changed if place == self._place else cell for place, cell in enumerate(self._cells)]


def _unnumbered(assertions: list[str]) -> str:
    """A value that is kept twice has two numbers."""
    return re.sub(rf"{KEPT}\(\d+", "", "\n".join(assertions))


def _is_small_data(value: Any) -> bool:
    with contextlib.suppress(RecursionError):
        return is_data(value) and sys.getsizeof(value) < 100_000
    return False


def _can_take(scene: Scene, target: str, arguments: dict[str, Any]) -> bool:
    step = next((step for step in scene.steps if step.target == target), None)
    return step is not None and arguments.keys() <= step.arguments.keys() and not scene.steps[-1].raised


def _fullness(scene: Scene) -> tuple[bool, int]:
    """A changed argument shows best in a long scene that ends in a result."""
    return scene.steps[-1].result is not None, len(scene.steps)


@contextlib.contextmanager
def _lines_run(label: str) -> Iterator[set[int]]:
    lines: set[int] = set()

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != label:
            return None
        if event == "line":
            lines.add(frame.f_lineno)
        return trace

    sys.settrace(trace)
    try:
        yield lines
    finally:
        sys.settrace(None)
