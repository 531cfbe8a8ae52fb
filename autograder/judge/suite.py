"""The pytest plugin. It collects an assignment's checks once, then runs them for each submission."""

import ast
import contextlib
import copy
import hashlib
import os
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from autograder.errors import CourseError, GivingWay, Held
from autograder.judge.bank import Bank, Entry, load_bank
from autograder.judge.calls import Call, Tried, Wrong
from autograder.judge.examples import ExampleCheck
from autograder.judge.master_names import Master
from autograder.judge.memory import Memory, size_of
from autograder.judge.student import Student
from autograder.model.examples import examples_in
from autograder.sandbox.host.session import Stopped
from autograder.sandbox.shared.channel import Raised

# These print, or act on the whole process, or cost time on every check.
_UNUSED_PLUGINS = (
    "cacheprovider capture debugging doctest faulthandler junitxml legacypath logging stepwise terminal "
    "threadexception unittest unraisableexception warnings"
)
_CATCHERS = ("raises", "suppress")
_STUDENT_FAULTS = (Wrong, Raised, Stopped, AssertionError, pytest.fail.Exception, pytest.skip.Exception)


@dataclass(frozen=True)
class Check:
    item: pytest.Item
    points: float
    on: str
    numpy_only: bool

    @property
    def name(self) -> str:
        """Unique in the suite: it has the name of any class that the check is in."""
        return self.item.nodeid.partition("::")[2].replace("::", ".")


@dataclass(frozen=True)
class Trial(Tried):
    """One run of one check."""

    check: Check


class Suite:
    def __init__(self, folder: Path, master: Master | None = None) -> None:
        """Checks that use `master`, or its examples, need it."""
        self._folder, self._plugin = folder, _Plugin()
        self._at_hand = master.at_hand if master else contextlib.nullcontext
        self.examples = (
            [ExampleCheck(each, master) for each in examples_in(master.assignment.checks)] if master else []
        )
        self._plugin.examples = self.examples
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        options = ["--assert=plain", "--import-mode=importlib", "--noconftest", "-c", os.devnull]
        options += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
        options += [f"--rootdir={folder.parent}", f"--basetemp={folder / 'tmp'}", str(folder / "checks.py")]
        with self._at_hand():
            threading.Thread(target=self._plugin.hold_session, args=[options], daemon=True).start()
            self._plugin.collected.wait()
        if self._plugin.fault:
            raise CourseError(f"checks.py could not be loaded: {self._plugin.fault}")
        _require_distinct_tests(folder / "checks.py")
        self._steps, self._may_repeat = Memory(), _only_compares(folder / "checks.py")
        self.checks: dict[str, list[Check]] = {}
        for item in self._plugin.items:
            if (mark := item.get_closest_marker("exercise")) is None:
                raise CourseError(f"checks.py: {item.name} needs an @exercise line above it.")
            details = dict(mark.kwargs)
            self.checks.setdefault(details.pop("name"), []).append(Check(item, **details))

    @cached_property
    def _loaded_bank(self) -> tuple[Bank, dict[Entry, Callable[..., Any]]]:
        with self._at_hand():
            return load_bank(self._folder / "bank.py")

    @property
    def bank(self) -> Bank:
        return self._loaded_bank[0]

    def function_of(self, entry: Entry) -> Callable[..., Any]:
        return self._loaded_bank[1][entry]

    def points(self, exercise: str) -> float:
        return sum(check.points for check in self.checks.get(exercise, ()))

    def answers_beside(self, exercise: str) -> set[str]:
        """The student's other answers that this one's examples use."""
        return {name for each in self._examples_of(exercise) if each.example.points for name in each.borrowed}

    def _examples_of(self, exercise: str) -> list[ExampleCheck]:
        return [each for each in self.examples if each.example.answer == exercise]

    def shown_calls(self, exercise: str) -> list[Call]:
        """The examples that students have in their self-check."""
        shown = (each for each in self._examples_of(exercise) if not each.example.points)
        return [copy.copy(call) for each in shown if (call := each.call)]

    def run(self, exercise: str, function: Callable[..., Any], seed: str) -> Iterator[Trial]:
        for check in self.checks.get(exercise, ()):
            student, key = Student(function), (seed, check)
            with warnings.catch_warnings(action="ignore"):
                if key in self._steps:
                    failure = _repeat(self._steps[key], student)
                else:
                    failure = self._run_with_pytest(check, student, f"{seed}/{check.item.name}")
                    # A check that only compares asks every student the same, so its work is done once.
                    if self._may_repeat and not failure and len(student.steps) == len(student.calls):
                        size = size_of([(call.args, call.kwargs, call.expected) for call in student.calls])
                        self._steps.keep(key, student.steps, size)
            if isinstance(failure, GivingWay | Held):
                raise failure
            if failure and not isinstance(failure, _STUDENT_FAULTS):
                raise Held(
                    f"The check {check.name} is at fault: {_account(failure)}. Mend it and grade again."
                )
            yield Trial(student.calls, failure, check)

    def _run_with_pytest(self, check: Check, student: Student, seed: str) -> BaseException | None:
        plugin = self._plugin
        plugin.student, plugin.seed, plugin.phases = student, seed, {}
        with self._at_hand():
            check.item.ihook.pytest_runtest_protocol(item=check.item, nextitem=None)
        failure = next((error for error in plugin.phases.values() if error), None)
        if isinstance(failure, AttributeError) and failure.obj is None and student.calls:
            # The check chained calls, as in `model.fit(X, y).predict(X)`.
            last = student.calls[-1]
            if last.member and last.returned and last.got is None:
                return Wrong(f"`{last.member}` returned `None`. Is `return self` missing?")
        return failure or (None if "call" in plugin.phases else RuntimeError("it did not run"))


def _repeat(steps: list[Callable[[Student], None]], student: Student) -> BaseException | None:
    try:
        for step in steps:
            step(student)
    except (Exception, Held, Stopped) as failure:
        return failure
    return None


def _only_compares(path: Path) -> bool:
    """Whether the checks neither catch a failure nor read a clock, which would tell them of the student."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Attribute(ast.Name("student"), "raises"):
                continue
            case ast.Try() | ast.TryStar():
                return False
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.alias(name=word) if word in _CATCHERS:
                return False
            case ast.alias(name="time" | "timeit" | "datetime") | ast.ImportFrom(module="time" | "timeit"):
                return False
    return True


class _Plugin:
    student: Student
    examples: list[ExampleCheck]
    seed: str
    phases: dict[str, BaseException | None]

    def __init__(self) -> None:
        self.items: list[pytest.Item] = []
        self.fault = "pytest did not start"
        self.collected = threading.Event()

    def hold_session(self, options: list[str]) -> None:
        try:
            pytest.main(options, [self])
        finally:
            self.collected.set()

    def pytest_configure(self, config: pytest.Config) -> None:
        # pytest 8 reads this when an import fails, though the plugin that defines it is switched off.
        config.option.verbose = 0
        config.addinivalue_line("markers", "exercise: a hidden check")
        self.fault = ""

    def pytest_exception_interact(self, call: pytest.CallInfo) -> None:
        if call.when == "collect" and call.excinfo:
            self.fault = _account(call.excinfo.value.__cause__ or call.excinfo.value)

    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self.items = session.items
        self.collected.set()
        # pytest has no call that leaves a session open, so this thread holds it for as long as the worker
        # lives. tests/judge/test_suite.py pins what that relies on.
        threading.Event().wait()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> pytest.TestReport:
        # pytest's own report formats a traceback, which takes longer than most checks.
        self.phases[call.when] = call.excinfo.value if call.excinfo else None
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)  # type: ignore[arg-type]

    @pytest.fixture(name="student")
    def student_fixture(self) -> Student:
        return self.student

    @pytest.fixture(name="examples")
    def examples_fixture(self) -> list[ExampleCheck]:
        return self.examples

    @pytest.fixture
    def rng(self) -> np.random.Generator:
        # Hashed, since students' code is handed generators and could read the seed off them.
        return np.random.default_rng(int.from_bytes(hashlib.sha256(self.seed.encode()).digest()[:16]))


def _require_distinct_tests(path: Path) -> None:
    """pytest passes over a check that is misnamed, or is hidden by a later one of the same name."""
    for scope in ast.walk(ast.parse(path.read_bytes())):
        body = scope.body if isinstance(scope, ast.Module | ast.ClassDef) else []
        defined = [node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        names = [node.name for node in defined]
        for node in filter(_holds_a_check, defined):
            start = "Test" if isinstance(node, ast.ClassDef) else "test"
            if not node.name.startswith(start) or names.count(node.name) > 1:
                raise CourseError(
                    f"checks.py, line {node.lineno}: a check needs a name of its own that starts with "
                    f"{start.replace('test', 'test_')}."
                )


def _holds_a_check(node: ast.stmt) -> bool:
    is_marked = any(ast.unparse(each).startswith("exercise(") for each in getattr(node, "decorator_list", ()))
    return is_marked or (isinstance(node, ast.ClassDef) and any(map(_holds_a_check, node.body)))


def _account(error: BaseException) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if Path(frame.f_code.co_filename).name == "checks.py"]
    return f"{type(error).__name__}: {error}"[:300] + (f" (line {lines[-1]})" if lines else "")
