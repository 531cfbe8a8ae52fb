"""Runs an assignment's real checks inside a peer's kernel, as plain calls, with no pytest and no sandbox."""

import importlib
import inspect
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from bvhelper import other_library

_checks: dict[str, list[tuple[Callable[..., None], bool]]] = defaultdict(list)


def _register(name: str, numpy_only: bool, **_: Any) -> Callable[[Callable[..., None]], None]:
    return lambda check: _checks[name].append((check, numpy_only))


# A hand-written test would not import pytest, so the peers are not charged for it.
sys.modules["pytest"] = SimpleNamespace(mark=SimpleNamespace(exercise=_register), MarkDecorator=object)
importlib.import_module("hidden_checks")
Student = importlib.import_module("autograder.judge.student").Student
Uses = importlib.import_module("autograder.sandbox.shared.uses").Uses
del sys.modules["pytest"]


def require_right(name: str, function: Callable[..., Any]) -> None:
    """Raise at the first check that fails."""

    uses = Uses()

    def answer(*args: Any, **kwargs: Any) -> Any:
        return uses.apply(function, args, kwargs)

    assert _checks[name]
    for check, numpy_only in _checks[name]:
        assert not (numpy_only and other_library(function))
        fixtures = {"student": Student(answer), "rng": np.random.default_rng(0)}
        # nbgrader gives no marks to a cell that warns.
        with warnings.catch_warnings(action="ignore"):
            check(**{fixture: fixtures[fixture] for fixture in inspect.signature(check).parameters})
